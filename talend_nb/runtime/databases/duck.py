"""DuckDB files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from talend_nb.runtime.databases.base import Batches, Database, Refused, Table
from talend_nb.runtime.databases.connection import Bound, Pasted, Query
from talend_nb.runtime.duck.cursors import job_zone, reason
from talend_nb.runtime.duck.parsed_query import only_reads
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, sql_type, type_name


class DuckDB(Database):
    marker = "?"
    users_tables = "table_catalog = current_database()"
    has_savepoints = False
    errors = (duckdb.Error,)
    row_errors = ()

    def open(self) -> None:
        # With any other settings, DuckDB refuses a file that the notebook has open too.
        self.raw = duckdb.connect(self.connection.path or "")
        self.raw.execute("SET autoinstall_known_extensions = false; SET python_enable_replacements = false")
        self.raw.execute(f"SET SESSION TimeZone = {sql.literal(job_zone())}")

    def begin(self) -> None:
        self.raw.execute("BEGIN TRANSACTION READ ONLY" if self.read_only else "BEGIN")

    def interrupt(self) -> None:
        self.raw.interrupt()

    def explain(self, error: Exception) -> tuple[str | None, str]:
        return getattr(error, "sqlstate", None), reason(error)

    def cursor(self, *query: str | Bound | Pasted) -> Any:
        return self.raw.execute(*self.render(query))

    def execute(self, *query: str | Bound | Pasted) -> int:
        result = self.cursor(*query)
        counted = result.description and result.description[0][0] == "Count"
        return sum(row[0] for row in result.fetchall()) if counted else 0

    def describe(self, query: Query) -> tuple[Column, ...]:
        if not only_reads(self.raw, self.render(query)[0]):  # a transaction that is read-only still writes files
            raise Refused("it is not one query that only reads")
        found = self.cursor("SELECT * FROM (", *query, "\n) LIMIT 0").description
        return tuple(Column(one[0], sql_type(type_name(one[1]))) for one in found)

    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        text, values = self.render(query)
        with self.raw.sql(text, params=values).to_arrow_reader(next(sizes)) as reader:
            for batch in reader:
                yield pa.Table.from_batches([batch]).rename_columns([str(n) for n in range(len(columns))])

    def _is(self, table: Table) -> str:
        schema = sql.literal(table.schema) if table.schema else "current_schema()"
        name = f"lower(table_name) = lower({sql.literal(table.name)})"
        return f"{name} AND lower(schema_name) = lower({schema}) AND database_name = current_database()"

    def exists(self, table: Table) -> bool:
        return bool(self.cursor(f"SELECT 1 FROM duckdb_tables() WHERE {self._is(table)}").fetchall())

    def type_of(self, column: Column) -> str:
        return sql_type(column.type)

    def insert(self, target: str, rows: pa.Table) -> None:
        self.raw.register("tjob_rows", rows)
        self.raw.execute(f"INSERT INTO {target} ({self.listed(rows.column_names)}) FROM tjob_rows")
        self.raw.unregister("tjob_rows")

    def foresee(self, table: Table, rows: pa.Table, action: str, keys: Sequence[str]) -> dict[int, Refused]:
        about = "constraint_type, constraint_column_names, expression"
        rules = self.cursor(f"SELECT {about} FROM duckdb_constraints() WHERE {self._is(table)}").fetchall()
        found: dict[int, Refused] = {}
        self.raw.register("tjob_rows", rows.append_column(sql.ROW, pa.arange(0, len(rows))))
        for kind, names, expression in sorted(rules, key=lambda rule: rule[0]):
            if action == "delete" or not set(names) <= set(rows.column_names):
                continue
            listed = self.listed(names)
            if kind == "NOT NULL":
                test, code = f"WHERE {listed} IS NULL", "23502"
            elif kind == "CHECK":
                test, code = f"WHERE NOT ({expression})", "23514"
            elif kind in ("PRIMARY KEY", "UNIQUE") and action == "insert":
                match = " AND ".join(f"t.{name} = s.{name}" for name in map(sql.name, names))
                whole = " AND ".join(f"{name} IS NOT NULL" for name in map(sql.name, names))
                there = f"EXISTS (FROM {self.quoted(table)} t WHERE {match})"
                repeated = f"row_number() OVER (PARTITION BY {listed} ORDER BY {sql.ROW}) > 1"
                test, code = f"WHERE {whole} QUALIFY {repeated} OR {there}", "23505"
            else:
                continue
            query = f"SELECT {sql.ROW} FROM (FROM tjob_rows WHERE {sql.ROW} NOT IN (SELECT unnest(?::BIGINT[]))) s"
            for (index,) in self.raw.execute(f"{query} {test}", [list(found)]).fetchall():
                found[index] = Refused(f"{kind} constraint failed: {expression or listed}", code)
        self.raw.unregister("tjob_rows")
        return found
