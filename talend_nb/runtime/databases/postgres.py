"""PostgreSQL, through COPY both ways."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

from talend_nb.runtime.databases.base import Batches, Database, Table, decimal_or_text, select
from talend_nb.runtime.databases.connection import Bound, Query
from talend_nb.runtime.databases.limits import Slot
from talend_nb.runtime.duck.cursors import job_zone
from talend_nb.runtime.system.extras import library
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column

_BY_OID = {
    16: "boolean", 17: "blob", 20: "bigint", 21: "smallint", 23: "int", 700: "float", 701: "double", 1082: "date",
    1083: "time", 1114: "timestamp", 1184: "timestamptz", 2950: "uuid",
}  # fmt: skip
_NUMERIC, _VARCHAR = 1700, 1043


class Postgres(Database):
    types = {
        "varchar": "text", "float": "real", "double": "double precision", "blob": "bytea",
        **{n: n for n in ("smallint", "int", "bigint", "boolean", "date", "time", "timestamp", "timestamptz", "uuid")},
    }  # fmt: skip
    drop_stage = "DROP TABLE IF EXISTS pg_temp.tjob_stage"

    def open(self) -> None:
        psycopg, to = library("psycopg", "postgres"), self.connection
        self._driver = psycopg
        self.errors = (psycopg.Error,)
        self.row_errors = (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.RaiseException)
        self.raw = psycopg.connect(
            host=to.host,
            port=to.port,
            dbname=to.database,
            user=to.user,
            password=to.password,
            connect_timeout=to.timeout,
            client_encoding="utf8",
            autocommit=True,
            cursor_factory=psycopg.ClientCursor,
        )
        self.execute("SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex")
        self.execute(f"SET TIME ZONE {sql.literal(job_zone())}")

    def begin(self) -> None:
        self.execute("BEGIN READ ONLY" if self.read_only else "BEGIN")

    def check(self) -> None:
        self.execute("SET CONSTRAINTS ALL IMMEDIATE")

    def risk(self) -> int:
        return 0

    def interrupt(self) -> None:
        self.raw.cancel()

    def explain(self, error: Exception) -> tuple[str | None, str]:
        code, text = super().explain(error)
        if (about := getattr(error, "diag", None)) and about.message_primary:
            text = ". ".join(filter(None, [about.message_primary, about.message_detail]))
        return code, text

    def _fields(self, query: Query) -> Any:
        return self.cursor("SELECT * FROM (", *query, "\n) AS q LIMIT 0").description

    def describe(self, query: Query) -> tuple[Column, ...]:
        fields = self._fields(query)
        types = [_type(field) for field in fields]
        # A sum or an average has no declared scale, so that of its first values is taken.
        if self.read_only and (
            loose := [n for n, f in enumerate(fields) if f.type_code == _NUMERIC and not f.precision]
        ):
            scales, names = (f"max(scale(c{n}))" for n in loose), (f"c{n}" for n in range(len(fields)))
            sample = "(SELECT * FROM (", *query, f"\n) AS q LIMIT 1000) AS q({', '.join(names)})"
            found = self.cursor(f"SELECT {', '.join(scales)} FROM ", *sample).fetchone()
            for place, scale in zip(loose, found, strict=True):
                types[place] = decimal_or_text(38, 10 if scale is None else scale)
        return tuple(Column(field.name, type) for field, type in zip(fields, types, strict=True))

    def slots(self, table: Table) -> list[Slot]:
        result = self.cursor(f"SELECT * FROM {self.quoted(table)} LIMIT 0")
        return [self._slot(field, result.pgresult.fmod(place)) for place, field in enumerate(result.description)]

    def _slot(self, field: Any, modifier: int) -> Slot:
        column, about = Column(field.name, _type(field)), self.raw.adapters.types.get(field.type_code)
        name = about.name if about else ""  # for an array, that of its items
        if name == "money":
            return Slot(column, self.cursor("SELECT scale(0::money::numeric)").fetchone()[0])
        if name == "numeric" and modifier >= 0:
            return Slot(column, (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400)  # eleven bits with a sign
        if name.startswith(("time", "interval")):
            return Slot(column, min(6, modifier & 0xFFFF))
        return Slot(column, length=modifier - 4 if field.type_code == _VARCHAR and modifier >= 0 else None)

    def call(self, routine: Table, arguments: Sequence[tuple[str, object]], function: bool) -> Sequence[Sequence[Any]]:
        given = [Bound(value) for mode, value in arguments if not function or mode != "out"]
        cursor = self.cursor("SELECT * FROM " if function else "CALL ", *self.invocation(routine, given))
        if not cursor.description:
            return [()]
        plain = [field.type_code in _BY_OID for field in cursor.description]  # JSON and arrays stay as text
        return [
            [value if plain[place] else cursor.pgresult.get_value(index, place) for place, value in enumerate(row)]
            for index, row in enumerate(cursor.fetchall())
        ]

    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        types = {str(n): pa.bool_() if c.type == "boolean" else pa.string() for n, c in enumerate(columns)}
        parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        converting = csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        )
        blobs = {f'"{n}"' for n, column in enumerate(columns) if column.type == "blob"}
        with self.raw.cursor().copy(*self.render(("COPY (", *query, "\n) TO STDOUT (FORMAT csv)"))) as copy:
            # Arrow drops a byte order mark at the start, so a row of nulls goes first.
            for block in self._blocks(copy, b"," * (len(columns) - 1) + b"\n", sizes):
                reading = csv.ReadOptions(column_names=list(types), block_size=len(block) + 1, use_threads=False)
                rows = csv.read_csv(pa.py_buffer(block), reading, parsing, converting).slice(1)
                yield select(rows, lambda n, _: f"unhex({n}[3:])" if n in blobs else n) if blobs else rows

    def _blocks(self, copy: Any, start: bytes, sizes: Iterator[int]) -> Iterator[bytearray]:
        """Takes the rows that have arrived straight from libpq, which is several times as fast as `copy.read`."""
        connection, size = self.raw.pgconn, 0
        take = connection.get_copy_data
        while size >= 0:
            block = bytearray(start)
            for _ in range(next(sizes)):
                size, line = take(1)
                if size <= 0 and (size or not (line := copy.read())):
                    size = -1
                    break
                block += line
            if len(block) > len(start):
                yield block
        for result in list(iter(connection.get_result, None)):
            if result.status != self._driver.pq.ExecStatus.COMMAND_OK:
                raise self._driver.errors.error_from_result(result)

    def exists(self, table: Table) -> bool:
        return self.cursor("SELECT to_regclass(", Bound(self.quoted(table)), ")").fetchone()[0] is not None

    def clear(self, table: Table, truncate: bool) -> None:
        self.execute(f"{'TRUNCATE' if truncate else 'DELETE FROM'} {self.quoted(table)}")

    def insert(self, target: str, rows: pa.Table) -> None:
        self.inserter(target, rows)()

    def inserter(self, target: str, rows: pa.Table) -> Callable[[], None]:
        texts = select(rows, lambda n, type: rf"'\x' || hex({n})" if pa.types.is_binary(type) else f"{n}::varchar")
        block = pa.BufferOutputStream()
        csv.write_csv(texts, block, csv.WriteOptions(include_header=False))
        statement = f"COPY {target} ({self.listed(rows.column_names)}) FROM STDIN (FORMAT csv)"

        def send() -> None:
            with self.raw.cursor().copy(statement) as copy:
                copy.write(memoryview(block.getvalue()))

        return send


def _type(field: Any) -> str:
    if field.type_code == _NUMERIC:
        return decimal_or_text(field.precision, field.scale)
    return _BY_OID.get(field.type_code, "varchar")
