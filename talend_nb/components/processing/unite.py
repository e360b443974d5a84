"""Putting flows end to end."""

from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from talend_nb.components.base import ANY_NUMBER, Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_common
from talend_nb.expressions.scope import Scope, Table, Value, find_name
from talend_nb.expressions.types import common_column
from talend_nb.runtime.steps.queries import Concatenate
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class Unite(Component):
    """Give the rows of several inputs, one input after another.

    A column takes the type that holds all its inputs' values. If there is none, the job must cast them first.
    """

    talend_name = "tUnite"
    family = "Processing"
    icon = "unite"
    input_count = (1, ANY_NUMBER)
    example = """
        january = tFileInputDelimited(path="orders.csv")
        february = tFileInputParquet(path="orders.parquet")
        both = tUnite(january, february)
    """

    columns: Literal["name", "position"] = option(
        "Match the inputs' columns by name, or by position from the left", "name"
    )
    on_missing: Literal["fail", "null"] = option(
        "If an input lacks a column: fail is an error, null fills it with nulls", "fail"
    )

    def build(self, site: Site) -> Ports:
        tables = self._paired(site)
        names = {name.casefold(): name for table in reversed(tables.values()) for name in table}
        ordered = dict.fromkeys(names[name.casefold()] for table in tables.values() for name in table)
        columns = []
        for name in ordered:
            with site.problems.attempt():
                columns.append(self._column(name, tables, site))
        site.problems.raise_any()
        inputs = []
        for alias, flow in site.inputs.items():
            rows, scope = site.work(flow)
            parts = [(c, rows.bind(_fitted(tables[alias], c, scope), c.type, f"{site.name}.{c.name}")) for c in columns]
            rows.stop_on_error()
            inputs.append(site.wiring.tap(rows.flow(parts), f"{site.name} from {alias}"))
        return {"main": site.wiring.start(Concatenate(site.name, tuple(inputs), site.name), columns)}

    def _paired(self, site: Site) -> dict[str, Table]:
        tables: dict[str, Table] = {alias: flow.table for alias, flow in site.inputs.items()}
        if self.columns == "name":
            return tables
        names = list(site.input.table)
        for alias, table in tables.items():
            if len(table) != len(names):
                raise DefinitionError(f"{alias} has {len(table)} columns where the first input has {len(names)}")
        return {alias: dict(zip(names, table.values(), strict=True)) for alias, table in tables.items()}

    def _column(self, name: str, tables: dict[str, Table], site: Site) -> Column:
        values: dict[str, Value] = {}
        for alias, table in tables.items():
            if found := find_name(name, table):
                values[alias] = table[found]
            elif self.on_missing == "fail":
                hint = f'{suggest(name, table, "columns")} Rename or drop it in a tMap, or set on_missing="null".'
                raise DefinitionError(f'{alias} has no column "{name}"', site.node.header_span, hint)
        aliases = list(values)

        def clash(type: str, index: int) -> DefinitionError:
            alias = aliases[index]
            message = f'"{name}" is {type} in {aliases[0]} and {values[alias].type} in {alias}'
            doubts = (f"In {one} it stays text: {value.doubt}" for one, value in values.items() if value.doubt)
            hint = next(
                doubts, f"Make them alike in a tMap first, such as with {name} = CAST({alias}.{name} AS {type})."
            )
            return DefinitionError(f"{message}, and no type holds both exactly", site.node.header_span, hint)

        return common_column([value.column(name) for value in values.values()], clash)


def _fitted(table: Table, column: Column, scope: Scope) -> trees.Tree:
    return as_common(table.get(find_name(column.name, table) or "", Value(exp.Null(), "")), column, scope)
