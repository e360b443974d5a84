"""Rows that are written in the job."""

import re
from dataclasses import dataclass, replace

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import computed_columns, schema_columns
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, JobError
from talend_nb.expressions.scope import Value
from talend_nb.language.model.values import Code, Field, Section
from talend_nb.planner.frame import Flow
from talend_nb.runtime.connectors.reader import bind, distinct_names, parse_texts
from talend_nb.runtime.formats.delimited.options import separator_of
from talend_nb.runtime.formats.delimited.records import grammar
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.inference import infer

_EXAMPLE = 'name = expression, or "rows:" with a header line and rows under it'


@dataclass(frozen=True, kw_only=True)
class FixedFlowInput(Component):
    """Give rows that are written in the job: one row of expressions, or a small table.

    Each line is `name = expression`. Or else a `rows:` section holds delimited text with a header line, whose types
    are inferred unless the lines above it or `schema=` declare them.
    """

    talend_name = "tFixedFlowInput"
    family = "Rows"
    icon = "pin"
    input_count = (0, 0)
    body = "lines"
    sections = {"rows": None}
    verbatim_sections = True
    example = """
        stamp = tFixedFlowInput():
            job = job.name
            day: date = current_date
        rates = tFixedFlowInput():
            rows:
                currency,rate
                EUR,1.00
                USD,0.92
    """

    repeat: int = option("How many times to repeat the rows", 1)
    schema: str | None = option("Name of a schema with the columns of the rows section", None, kind="schema")
    separator: str = option("The character between fields in the rows section", ",", check=separator_of, fixed=True)

    def build(self, site: Site) -> Ports:
        fields = [entry for entry in site.entries if isinstance(entry, Field)]
        tables = [entry for entry in site.entries if isinstance(entry, Section) and entry.body]
        for entry in site.entries:
            if not isinstance(entry, Field) and entry not in tables[:1]:
                site.unexpected(entry, _EXAMPLE)
        if tables and tables[0].body:
            declared = (
                site.schema(self.schema) if self.schema else schema_columns(fields, site.scope.dialect, site.problems)
            )
            site.problems.raise_any()
            step = self._table(site, tables[0].body, declared)
            return {"main": site.wiring.start(step, [replace(column, default=None) for column in step.columns])}
        return {"main": computed_rows(site, fields, self.repeat)}

    def _table(self, site: Site, body: Code, columns: tuple[Column, ...]) -> FixedRows:
        rules = grammar(separator_of(self.separator))
        header, *lines = [body.part(*line.span()) for line in re.finditer(r"(?m)^[ \t]*[^\s#].*$", body.text)] or [body]
        names = distinct_names([name or "" for name in rules.fields(header.text)])
        table = [rules.fields(line.text) for line in lines]
        for line, cells in zip(lines, table, strict=True):
            if not rules.is_sound(f"{line.text}\n".encode()):
                raise DefinitionError("a quote in this row is not closed", line.span)
            if len(cells) != len(names):
                raise DefinitionError(f"this row has {len(cells)} fields where {len(names)} are expected", line.span)
        texts = [arrays.texts([cells[place] for cells in table]) for place in range(len(names))]
        columns = columns or infer(names, texts, ".").columns
        try:
            places = bind(columns, names, "the header")
        except JobError as error:
            raise DefinitionError(error.message, header.span) from None
        for row, fault in sorted(
            parse_texts([texts[place] for place in places], columns, Spelling(".")).faults.items()
        ):
            raise DefinitionError(fault.reason, lines[row].span)
        rows = tuple(tuple(cells[place] for place in places) for cells in table)
        return FixedRows(site.name, output=site.name, columns=columns, rows=rows, repeat=self.repeat)


def computed_rows(site: Site, fields: list[Field], count: int) -> Flow:
    """Rows of expressions, which may use `n`, the row's number."""
    if not fields:
        raise DefinitionError("there are no columns", site.node.type_span, "Add a line: name = expression")
    step = FixedRows(site.name, output=f"{site.name} rows", repeat=count)
    rows, scope = site.work(site.wiring.start(step, [Column("row", "bigint")]))
    made = computed_columns(
        fields, scope.with_table("this", {"n": Value(rows.position(), "bigint", False)}), site.problems
    )
    rows.stop_on_error()
    return rows.flow((column, value.tree) for column, value in made)
