"""Reads the rows of a query."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from talend_nb.errors import DataError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.connectors.reader import Reader, bind, distinct_names
from talend_nb.runtime.connectors.typed import as_jdbc_reads, sort_out_typed
from talend_nb.runtime.databases.base import Batches, Database, Table
from talend_nb.runtime.databases.connection import Connection, Query, as_text
from talend_nb.runtime.databases.links import OpenConnection, connect, explained
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Task
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred


def table_named(name: str, schema: str | None) -> Table:
    if schema is None and name.count(".") == 1:
        schema, name = name.split(".")
    return Table(name, schema or None)


@dataclass(frozen=True, kw_only=True)
class ReadDatabase(Reader):
    connection: Connection
    query: Query = ()
    table: str | None = None
    db_schema: str | None = None
    binding: str = "name"
    inferred: bool = False
    rounding: bool = False

    def _query(self, database: Database) -> Query:
        return self.query or (f"SELECT * FROM {database.quoted(table_named(self.table or '', self.db_schema))}",)

    def infer(self, environment: Environment) -> Inferred:
        database = connect(self.connection, environment.read_only())
        with closing(database), explained(database, f"{self.connection.name} refused the query"):
            database.begin()
            found = database.describe(self._query(database))
            rules = {} if self.query else database.rules(table_named(self.table or "", self.db_schema))
        columns = []
        for name, column in zip(distinct_names([column.name for column in found]), found, strict=True):
            key, nullable = rules.get(column.name, (False, True))
            columns.append(Column(name, column.type, key=key, nullable=nullable))
        return Inferred(tuple(columns))

    def tasks(self, pass_: Pass) -> Iterator[Task]:
        origin, places = f"the query on {self.connection.name}", list[int]()

        def start(database: Database) -> Batches:
            pass_.session.leave(self.node, QUERY=as_text(query := self._query(database)))
            found = database.describe(query)
            names = distinct_names([column.name for column in found])
            if self.inferred and len(names) > len(self.columns):
                hint = f"Run the job again, or declare the columns of {self.node}."
                raise DataError(f"{origin} has more columns than when the job was compiled", hint=hint)
            places.extend(bind(self.columns, names, origin, self.binding))
            blobs = {place for place, column in zip(places, self.columns, strict=True) if column.type == "blob"}
            if self.connection.kind in ("sqlite", "sqlalchemy"):  # their descriptions go by a sample
                found = tuple(replace(c, type="blob" if n in blobs else "varchar") for n, c in enumerate(found))
            return database.read(query, found, pass_.batch_sizes(max(1, pass_.settings.batch_rows // 2)))

        empty, link = True, OpenConnection.of(self.connection, pass_.session)
        for batch in link.stream(pass_, f"{self.connection.name} refused the query", start):
            empty = False
            yield partial(
                sort_out_typed, self, batch, places, origin, loosening=as_jdbc_reads if self.rounding else None
            )
        if empty:
            yield self.nothing()


def tables_of(connection: Connection, environment: Environment) -> list[Table]:
    database = connect(connection, environment.read_only())
    with closing(database), explained(database, f"cannot list the tables of {connection.name}"):
        database.begin()
        return sorted(database.tables(), key=lambda table: (table.schema or "", table.name.casefold()))
