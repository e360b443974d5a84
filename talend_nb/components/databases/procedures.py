"""Stored procedures and functions."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.databases.base import FAMILY, connection_of, connection_option, note_writer, vendor_names
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_field
from talend_nb.expressions.scope import find_name
from talend_nb.expressions.types import declared_column
from talend_nb.planner.frame import Flow
from talend_nb.runtime.databases.procedures import CallRoutine
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.types.schema import carrier


@dataclass(frozen=True, kw_only=True)
class DBSP(Component):
    """Call a stored procedure or function, once or for each row of an input.

    Each parameter is a column: one of the input's, or one that a line below adds. A line with only a type starts as
    null. The rows come out with the values of `out` and `inout` parameters, and of `result`, in their columns.
    """

    talend_name = "tDBSP"
    aliases = vendor_names("SP")
    family = FAMILY
    icon = "sql"
    body = "lines"
    input_count = (0, 1)
    example = """
        connection local = sqlite(path=":memory:")
        orders = tFileInputDelimited(path="orders.csv")
        coded = tDBSP(orders, connection=local, function="printf", parameters=["layout", "id"], result="code"):
            layout = 'A-%04d'
            code: varchar
    """

    connection: str = connection_option()
    procedure: str | None = option('The procedure to call, such as "billing.close_month"', None)
    function: str | None = option("The function to call, instead of a procedure", None)
    parameters: tuple[str, ...] = option(
        'The columns to pass, in order, such as ["id", "inout total", "out tax"]', (), fixed=True
    )
    result: str | None = option("The column that receives the function's result", None, fixed=True)

    def build(self, site: Site) -> Ports:
        if bool(self.procedure) == bool(self.function):
            raise DefinitionError(f"{site.node.type} needs either procedure= or function=", site.node.type_span)
        if self.result and self.procedure:
            hint = 'Name the column among the parameters, as "out name".'
            raise DefinitionError("a procedure has no result", site.span_of("result"), hint)
        note_writer(site, connection := connection_of(site, self.connection))
        flow, parameters = _with_added_columns(site), []
        for text in self.parameters:
            mode = re.match(r"(?i)(in|out|inout)\s+(.+)", text) if not find_name(text, flow.table) else None
            name = site.column(mode[2] if mode else text, "parameters", flow)[0]
            parameters.append((mode[1].lower() if mode else "in", name))
        names = [site.column(self.result, "result", flow)[0]] if self.result else []
        names += [name for mode, name in parameters if mode != "in"]
        columns = {column.name: column for column in flow.columns}
        step = CallRoutine(
            site.name,
            site.wiring.tap(flow),
            connection=connection,
            name=self.procedure or self.function or "",
            function=bool(self.function),
            parameters=tuple(parameters),
            results=tuple(replace(columns[name], pattern=None) for name in names),
            output=site.name,
        )
        return {"main": site.wiring.start(step, flow.columns)}


def _with_added_columns(site: Site) -> Flow:
    """With no input, there is one row."""
    if site.inputs:
        rows, scope = site.work()
        pairs = {column.name: (column, tree) for column, tree in zip(site.input.columns, site.input.trees, strict=True)}
    else:
        one = FixedRows(site.name, output=f"{site.name} call")
        (rows, scope), pairs = site.work(site.wiring.start(one, ())), {}
    for field in site.assignments("tax: decimal(10,2)", required=False):
        with site.problems.attempt():
            if field.value:
                column, value = compile_field(field, scope.but(label=field.name))
                tree = value.tree
            else:
                column = declared_column(field, site.scope.dialect)
                tree = trees.cast(exp.Null(), carrier(column.type))
            pairs.pop(find_name(column.name, pairs) or "", None)
            pairs[column.name] = column, tree
    site.problems.raise_any()
    rows.stop_on_error()
    return rows.flow(pairs.values())
