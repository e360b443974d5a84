"""The `var` sections of a tMap."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp

from talend_nb.components.base import Site
from talend_nb.errors import DefinitionError, JobError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_field
from talend_nb.expressions.java.terms import BOXES, blank, java_type
from talend_nb.expressions.scope import BROKEN, Scope, Value, find_name
from talend_nb.expressions.types import declared_column
from talend_nb.language.model.values import Field, Section
from talend_nb.planner.rows import Rows

_USE = re.compile(r"""\bVar\s*\.\s*(?:(\w+)|"([^"]+)")|'[^']*'|"(?:\\.|[^"\\])*\"""", re.IGNORECASE)


def with_variables(sections: Sequence[Section], site: Site, rows: Rows, scope: Scope) -> Scope:
    """A variable that is read before its own line is a running one: it gives its value from the row before."""
    fields: dict[str, Field] = {}
    for entry in (entry for section in sections for entry in section.entries):
        if not isinstance(entry, Field) or not entry.value:
            site.unexpected(entry, "net = orders.amount * 0.8")
        elif find_name(entry.name, fields):
            site.problems.errors.append(DefinitionError(f'there are two variables "{entry.name}"', entry.name_span))
        else:
            fields[entry.name] = entry
    running = _read_early(fields)
    variables = dict.fromkeys(running, BROKEN)
    scope = scope.with_table("Var", variables)
    if running:
        rows.narrow()
    for name in running:
        with site.problems.attempt():
            variables[name] = _previous(fields[name], site, rows)
    for name, field in fields.items():
        value, previous = BROKEN, variables.get(name)
        with site.problems.attempt():
            value = _compiled(field, site, rows, scope.but(label=f"Var.{name}"))
            if previous and previous is not BROKEN:
                fine = rows.unfailed(None)
                kept = trees.fill("if($c, $a, $b)", c=fine, a=value.tree, b=previous.tree) if fine else value.tree
                site.wiring.memory.write(rows, {f"{site.name} Var.{name}": kept})
        variables[name] = value
    return scope


def written_by(field: Field, scope: Scope) -> set[str]:
    """The keys of the job's state that a variable's Java sets on the side."""
    if scope.dialect != "java" or not field.value or not re.search(r"\b(context|globalMap)\b", field.value.text):
        return set()
    from talend_nb.expressions.java.program import written_keys
    from talend_nb.expressions.java.syntax import parse_expression

    with suppress(JobError):  # compiling it reports that
        return written_keys(parse_expression(field.value), scope)
    return set()


def _compiled(field: Field, site: Site, rows: Rows, scope: Scope) -> Value:
    if not written_by(field, scope):
        return compile_field(field, scope)[1]
    from talend_nb.components.code.rows import field_with_effects

    return field_with_effects(field, site, rows, scope)


def _read_early(fields: dict[str, Field]) -> list[str]:
    waiting, early = dict(fields), {}
    for name, field in fields.items():
        for use in _USE.finditer(field.value.text if field.value else ""):
            if found := find_name(use[1] or use[2] or "", waiting):
                early[found] = True
        del waiting[name]
    return list(early)


def _previous(field: Field, site: Site, rows: Rows) -> Value:
    """For the first row it is null, or Talend's blank if it is declared not null."""
    if not field.type:
        message = f"Var.{field.name} is read before it is set, so it runs from row to row and needs a type"
        raise DefinitionError(message, field.name_span, f"Write {field.name}: int not null = ... to start from 0.")
    column = declared_column(field, site.scope.dialect)
    type = java_type(column.type, column.nullable)
    zero = not column.nullable and (type in BOXES or type == "BigDecimal")
    first = blank(type if type in BOXES else "int").tree if zero else exp.Null()
    tree = site.wiring.memory.carry(rows, f"{site.name} Var.{field.name}", column.type, first)
    return Value(tree, column.type, not zero, column.pattern)
