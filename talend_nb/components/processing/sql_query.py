"""Any DuckDB query."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import duckdb

from talend_nb.components.base import ANY_NUMBER, Component, Ports, Site
from talend_nb.errors import DefinitionError
from talend_nb.expressions.queries import with_state_bound
from talend_nb.language.model.values import Code
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.duck.cursors import Cursor, reason
from talend_nb.runtime.duck.parsed_query import computed_names, names_made_from, only_reads
from talend_nb.runtime.log.reader import offer_log
from talend_nb.runtime.steps.queries import UserQuery, look_in, table_sql
from talend_nb.runtime.types.date_patterns import common_pattern
from talend_nb.runtime.types.schema import Column, sql_type
from talend_nb.runtime.types.sql import name as quoted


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
        tables = {
            alias: tuple(Column(c.name, c.type, from_password=c.from_password) for c in flow.columns)
            for alias, flow in site.inputs.items()
        }
        query = with_state_bound(body, site.scope, tables)
        columns = _result(query, tables, body, site)
        inputs = tuple(site.wiring.tap(flow) for flow in site.inputs.values())
        step = UserQuery(site.name, inputs, site.name, query, tuple(columns), tables)
        return {"main": site.wiring.start(step, columns)}


def _like(column: Column, given: Sequence[Column], computed: set[str] | None) -> Column:
    """With the type and the pattern of an input's column of its name. A pattern that could cut a new value goes."""
    alike = [one for one in given if (one.name, sql_type(one.type)) == (column.name, column.type)]
    if not alike:
        return column
    copied = computed is not None and column.name.lower() not in computed
    patterns = [one.pattern for one in alike] + [None] * (not copied)
    doubt = alike[0].doubt if copied else None
    return Column(column.name, alike[0].type, common_pattern(column.type, patterns), doubt=doubt)


def _columns(cursor: Cursor, query: str, site: Site) -> list[Column]:
    found, computed = cursor.columns(query), computed_names(cursor.connection, query)
    given = [column for flow in site.inputs.values() for column in flow.columns]
    names = distinct_names([column.name for column in found])
    columns = [_like(Column(n, sql_type(c.type)), given, computed) for n, c in zip(names, found, strict=True)]
    pairs = [(alias, c.name) for alias, flow in site.inputs.items() for c in flow.columns if c.is_secret]
    if not pairs:
        return columns
    secret = names_made_from(cursor.connection, query, {name.lower() for pair in pairs for name in pair})

    def is_secret(column: Column) -> bool:
        """One with no name goes by its expression, and a repeated one by a number after its name."""
        name = re.sub(r"[_:]\d+$", "", column.name.lower())
        words = {name, column.name.lower(), *re.findall(r"\w+", name)}
        return not name.startswith("count(") and (secret is None or bool(secret & words))

    return [column.as_secret() if is_secret(column) else column for column in columns]


def _result(query: str, tables: dict[str, tuple[Column, ...]], body: Code, site: Site) -> list[Column]:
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
            return _columns(cursor, query, site)
        except duckdb.Error as error:
            message, _, hint = reason(error).partition("\n")
            culprit = re.search(r'"([^"]+)"|with name (\w+)', message)
            place = culprit and re.search(rf"(?<!\w){re.escape(culprit[1] or culprit[2])}(?!\w)", body.text)
            if message.startswith("Table with name"):
                hint = f"Its inputs are: {', '.join(tables) or 'none'}. List an input in the brackets of tSQL."
            span = body.span.part(*place.span()) if place else body.part(0).span
            raise DefinitionError(message, span, hint.strip() or None) from None
