"""SQLite files."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

from talend_nb.runtime.databases.base import Batches, Database, Refused, Table, as_table, decimal_or_text, select
from talend_nb.runtime.databases.connection import Bound, Query
from talend_nb.runtime.databases.limits import Slot
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import spell

_SAMPLE = 1000
_DECLARED = {
    "INT": "bigint", "CHAR|TEXT|CLOB": "varchar", "REAL|FLOA|DOUB": "double", "BOOL": "boolean",
    "TIMESTAMPTZ": "timestamptz", "DATETIME|TIMESTAMP": "timestamp", "DATE": "date", "TIME": "time",
}  # fmt: skip


class SQLite(Database):
    marker = "?"
    types = {
        "varchar": "TEXT", "smallint": "SMALLINT", "int": "INT", "bigint": "BIGINT", "float": "REAL", "double": "REAL",
        **{name: name.upper() for name in ("boolean", "date", "time", "timestamp", "timestamptz", "blob")},
    }  # fmt: skip
    errors = (sqlite3.Error,)
    row_errors = (sqlite3.IntegrityError, sqlite3.DataError)

    def open(self) -> None:
        path = self.connection.path or ""
        uri = path if path == ":memory:" else Path(path).absolute().as_uri() + "?mode=ro" * self.read_only
        self.raw = sqlite3.connect(
            uri, timeout=self.connection.timeout, isolation_level=None, check_same_thread=False, uri=True
        )
        self.raw.execute("PRAGMA foreign_keys = ON")

    def risk(self) -> int:
        """A broken reference that was there before does not fail a commit, so only the commit can tell."""
        broken = """
            SELECT 1 FROM sqlite_master AS t, pragma_foreign_key_check(t.name) WHERE t.type = 'table'
            AND (t.sql LIKE '%deferred%' OR (SELECT * FROM pragma_defer_foreign_keys)) LIMIT 1"""
        with suppress(sqlite3.OperationalError):  # a key that refers to no index cannot be checked
            return 1 + len(self.raw.execute(broken).fetchall())
        return 1

    def interrupt(self) -> None:
        self.raw.interrupt()

    def explain(self, error: Exception) -> tuple[str | None, str]:
        code, text = super().explain(error)
        return "23000" if isinstance(error, sqlite3.IntegrityError) else code, text

    def render(self, query: Query) -> tuple[str, list[object]]:
        text, values = super().render(query)
        return text, [_parameter(value) for value in values]

    def describe(self, query: Query) -> tuple[Column, ...]:
        """Only a view tells the declared types of a query's columns. Computed ones go by their first values."""
        self.execute("CREATE TEMP VIEW tjob_view AS ", *("NULL" if isinstance(p, Bound) else p for p in query))
        try:
            found = [(row[1], _type(row[2])) for row in self.cursor("PRAGMA temp.table_info(tjob_view)").fetchall()]
        finally:
            self.execute("DROP VIEW tjob_view")
        sample = []
        if not all(type for _, type in found):
            with closing(self.cursor(*query)) as cursor:
                sample = cursor.fetchmany(_SAMPLE)
        return tuple(Column(name, type or _like([row[n] for row in sample])) for n, (name, type) in enumerate(found))

    def slots(self, table: Table) -> list[Slot]:
        return [Slot(Column(name, _type(type) or "")) for name, type in self._declared(table)]

    def tables(self) -> list[Table]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_'"
        return [Table(name) for (name,) in self.cursor(query).fetchall()]

    def rules(self, table: Table) -> dict[str, tuple[bool, bool]]:
        query = 'SELECT name, pk, "notnull" FROM pragma_table_info(?, ?)'
        found = self.raw.execute(query, [table.name, table.schema or "main"])
        return {name: (key > 0, not required) for name, key, required in found}

    def _declared(self, table: Table) -> list[tuple[str, str]]:
        query = "SELECT name, type FROM pragma_table_info(?, ?)"
        return self.raw.execute(query, [table.name, table.schema or "main"]).fetchall()

    def exists(self, table: Table) -> bool:
        return bool(self._declared(table))

    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        with closing(self.cursor(*query)) as cursor:
            while rows := cursor.fetchmany(next(sizes)):
                yield as_table(rows, columns)

    def delete_sql(self, target: str, match: str) -> str:
        keys = re.findall(r't\.("(?:[^"]|"")*") = s\.\1', match)
        return f"DELETE FROM {target} WHERE ({', '.join(keys)}) IN (SELECT {', '.join(keys)} FROM tjob_stage)"

    def insert(self, target: str, rows: pa.Table) -> None:
        columns = []
        for field, stored in zip(rows.schema, select(rows, _stored).columns, strict=True):
            values = stored.to_pylist()
            if pa.types.is_floating(field.type) and any(value != value for value in values):
                raise Refused(f'column "{field.name}" holds NaN, which SQLite would store as null')
            columns.append([value and _exact(value) for value in values] if pa.types.is_decimal(field.type) else values)
        query = f"INSERT INTO {target} ({self.listed(rows.column_names)}) VALUES ({', '.join('?' * len(columns))})"
        self.raw.executemany(query, zip(*columns, strict=True))


def _stored(name: str, type: pa.DataType) -> str:
    native = pa.types.is_signed_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_binary
    return name if any(test(type) for test in native) else f"CAST({name} AS varchar)"


def _exact(decimal: str) -> object:
    """SQLite turns a decimal into a double even if that loses digits, but it leaves bytes alone."""
    if len(decimal) <= 15 or (Decimal(repr(float(decimal))) == Decimal(decimal) and abs(float(decimal)) < 1e15):
        return float(decimal)
    whole = int(number := Decimal(decimal))
    return whole if whole == number and abs(whole) < 2**63 else decimal.encode()


def _parameter(value: object) -> object:
    if isinstance(value, Decimal):
        return _exact(spell(value))
    return value if isinstance(value, int | float | str | bytes | None) else spell(value)


def _type(declared: str) -> str | None:
    if digits := re.match(r"(?i)(?:DECIMAL|NUMERIC)\s*\(\s*(\d+)\s*(?:,\s*(\d+))?", declared):
        return decimal_or_text(int(digits[1]), int(digits[2] or 0))
    return next((type for pattern, type in _DECLARED.items() if re.search(pattern, declared.upper())), None)


def _like(values: Sequence[object]) -> str:
    kinds = {type(value) for value in values if value is not None}
    return (
        "bigint"
        if kinds == {int}
        else "blob"
        if kinds == {bytes}
        else "double"
        if kinds and kinds <= {int, float}
        else "varchar"
    )
