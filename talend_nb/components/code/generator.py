"""A tJavaFlex with no input: its three parts are one program, which gives a row each time that `main` ends."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from talend_nb.components.base import Site
from talend_nb.components.code.rows import leave_effects
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java.program import OUTPUT, Program
from talend_nb.expressions.java.statements import Statements
from talend_nb.expressions.java.syntax import Syntax, parse_statements
from talend_nb.expressions.java.terms import Term
from talend_nb.expressions.java.values import as_value
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.parsing import placed
from talend_nb.language.model.values import Code, Section
from talend_nb.planner.frame import Flow
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.steps.statements import BatchQuery
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, carrier

_ROWS, _EMIT = "the rows", "E();"


class _Generating(Statements):
    """Rows gather in one list, each as JSON."""

    names: Program

    def _method_invocation(self, node: Syntax) -> Term:
        if f"{node.text};" != _EMIT:
            return super()._method_invocation(node)
        work, program, parts = self.work, self.names, []
        for number, (name, column) in enumerate((program.outputs or {}).items()):
            if value := program.values.get(OUTPUT + name):
                tree = as_value(work, value, column.type if program.closed else None).tree
                parts += [trees.text(str(number)), trees.cast(tree, "varchar")]
        row = trees.cast(trees.call("json_object", *parts), "varchar")
        return program.set(_ROWS, work.sql("list_append($l, $row)", "String[]!", l=program.values[_ROWS], row=row))


def _one_program(site: Site, parts: Mapping[str, Code | None]) -> Code:
    """The body with its headers blanked, so that places stay as they are. The line of `end:` gives the row."""
    body, sections = site.node.body, [entry for entry in site.entries if isinstance(entry, Section)]
    if body is None or list(parts) != [name for name in ("start", "main", "end") if name in parts]:
        raise DefinitionError('with no input, write "start:", "main:" and "end:" in this order', site.node.type_span)
    text = body.text
    for section in sections:
        start = section.header_span.start - body.span.start
        stand_in = _EMIT if section.keyword == "end" else ""
        text = text[:start] + re.sub(r"\w+\s*:", lambda m, s=stand_in: s.ljust(len(m[0])), text[start:], count=1)  # type: ignore[misc]
    return replace(body, text=text if "end" in parts else f"{text}\n{_EMIT}")


def generated(site: Site, parts: Mapping[str, Code | None], schema: tuple[Column, ...] | None) -> Flow:
    code, wiring = _one_program(site, parts), site.wiring
    rows, scope = site.work(wiring.start(FixedRows(site.name, output=f"{site.name} start"), [Column("row", "bigint")]))
    work = Work(scope)
    program = Program(work, site.declare_global, {column.name: column for column in schema or ()})
    program.closed, program.values[_ROWS] = schema is not None, work.sql("CAST([] AS varchar[])", "String[]!")
    with placed(code):
        _Generating(work, program).block(parse_statements(code).children)
    rows.stop_on_error()
    leave_effects(program, rows)
    columns = [replace(column, nullable=True) for column in (program.outputs or {}).values()] or [Column("row", "int")]
    listed = ", ".join(
        f"CAST(row ->> '/{n}' AS {carrier(c.type)}) AS {sql.name(c.name)}" for n, c in enumerate(columns)
    )
    input = wiring.tap(rows.flow([(Column("rows", "varchar[]"), program.values[_ROWS].tree)]))
    query = f"SELECT {listed} FROM (SELECT unnest(rows) AS row FROM {sql.name(input)})"
    return wiring.start(BatchQuery(site.name, input, query, output=site.name), columns)
