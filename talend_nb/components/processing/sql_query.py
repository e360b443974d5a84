"""Any DuckDB query."""

import re
from contextlib import closing
from dataclasses import dataclass

import duckdb

from talend_nb.components.base import ANY_NUMBER, Component, Ports, Site
from talend_nb.errors import DefinitionError
from talend_nb.expressions.queries import with_state_bound
from talend_nb.model.values import Code
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.database import Cursor, reason
from talend_nb.runtime.log.reader import offer_log
from talend_nb.runtime.queries import UserQuery, look_in, table_sql
from talend_nb.runtime.read_only import only_reads
from talend_nb.runtime.schema import Column, sql_type
from talend_nb.runtime.sql import name as quoted


@dataclass(frozen=True, kw_only=True)
class Sql(Component):
    """Run any DuckDB query over its inputs, each of which is a table of that name.

    `context.x` is bound, never pasted. The query runs on one thread, so that its rows come in the same order each time.
    """

    talend_name = "tSQL"
    family = "Processing"
    icon = "sql"
    input_count = (0, ANY_NUMBER)
    body = "verbatim"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        customers = tFileInputDelimited(path="customers.csv")
        best = tSQL(orders as o, customers):
            SELECT name, sum(amount) AS total
            FROM o JOIN customers ON o.customer_id = customers.id
            GROUP BY name ORDER BY total DESC LIMIT 3
    """

    def build(self, site: Site) -> Ports:
        body = site.node.body
        if body is None:
            raise DefinitionError(
                "tSQL needs a query", site.node.type_span, 'End the line with ":" and indent it below.'
            )
        tables = {alias: tuple(Column(c.name, c.type) for c in flow.columns) for alias, flow in site.inputs.items()}
        query = with_state_bound(body, site.scope, tables)
        found = _result(query, tables, body, site)
        origins = {(c.name, sql_type(c.type)): c for flow in reversed(list(site.inputs.values())) for c in flow.columns}
        columns = []
        for name, column in zip(distinct_names([column.name for column in found]), found, strict=True):
            like = origins.get((name, column.type), Column(name, sql_type(column.type)))
            columns.append(Column(name, like.type, like.pattern))
        inputs = tuple(site.wiring.tap(flow) for flow in site.inputs.values())
        step = UserQuery(site.name, inputs, site.name, query, tuple(columns), tables)
        return {"main": site.wiring.start(step, columns)}


def _result(query: str, tables: dict[str, tuple[Column, ...]], body: Code, site: Site) -> tuple[Column, ...]:
    with closing(Cursor(site.job.state.peek, "user")) as cursor:
        try:
            if not only_reads(cursor.connection, query):
                hint = "Use a sink to write. For PIVOT, list the values: ON column IN ('a', 'b')."
                raise DefinitionError("tSQL takes one query that reads", body.part(0).span, hint)
            look_in(cursor, str(site.job.environment.workdir))
            for alias, columns in tables.items():
                nulls = ", ".join(f"NULL AS {quoted(column.name)}" for column in columns)
                cursor.rows(table_sql(alias, columns, f"(SELECT {nulls}) LIMIT 0"))
            offer_log(cursor.connection, query, tables, None)
            return cursor.columns(query)
        except duckdb.Error as error:
            message, _, hint = reason(error).partition("\n")
            culprit = re.search(r'"([^"]+)"|with name (\w+)', message)
            place = culprit and re.search(rf"(?<!\w){re.escape(culprit[1] or culprit[2])}(?!\w)", body.text)
            if message.startswith("Table with name"):
                hint = f"Its inputs are: {', '.join(tables) or 'none'}. List an input in the brackets of tSQL."
            span = body.span.part(*place.span()) if place else body.part(0).span
            raise DefinitionError(message, span, hint.strip() or None) from None
