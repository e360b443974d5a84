"""What all databases share: transactions, standard SQL, and changes through a staging table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar

import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.databases.connection import Bound, Connection, Pasted, Query
from talend_nb.runtime.databases.limits import Slot
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column, decimal_digits
from talend_nb.runtime.types.spelling import spell

Batches = Generator[pa.Table, None, None]
_STANDARD = {
    "bigdecimal": "decimal(38,18)",
    "password": "varchar", "char": "varchar", "tinyint": "smallint", "utinyint": "smallint", "usmallint": "int",
    "uinteger": "bigint", "ubigint": "decimal(20,0)", "hugeint": "decimal(38,0)", "timestamp_s": "timestamp",
    "timestamp_ms": "timestamp", "timestamp_ns": "timestamp",
}  # fmt: skip


class Refused(Exception):
    """Rows that the database would have changed or cannot take, though its driver raised nothing."""

    def __init__(self, message: str, sqlstate: str = "22000"):
        super().__init__(message)
        self.sqlstate = sqlstate


@dataclass(frozen=True)
class Table:
    name: str
    schema: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


def standard(type: str) -> str:
    """The everyday type that holds all values of one of DuckDB's own."""
    return _STANDARD.get(type, type)


def decimal_or_text(precision: int | None, scale: int | None) -> str:
    return f"decimal({precision},{scale or 0})" if precision and 0 <= (scale or 0) <= precision <= 38 else "varchar"


def _text(value: object) -> str:
    """A small double may be a decimal that SQLite keeps, so it is written without an exponent."""
    return spell(Decimal(repr(value)) if isinstance(value, float) and 1e-38 <= abs(value) < 1e-4 else value)


def holds_bytes(column: Column) -> JobError:
    return JobError(f'column "{column.name}" holds bytes', hint="Cast it to a binary type.")


def as_table(rows: Sequence[Sequence[Any]], columns: Sequence[Column]) -> pa.Table:
    """A driver's rows as text, which is then read by the same rules as a file's."""

    def array(values: Sequence[Any], column: Column) -> pa.Array:
        if column.type == "blob":
            return pa.array([v if isinstance(v, bytes | None) else spell(v).encode() for v in values], pa.binary())
        if not set(map(type, values)) <= {str, type(None)}:
            try:
                values = [None if v is None else v.decode() if isinstance(v, bytes) else _text(v) for v in values]
            except UnicodeDecodeError:
                raise holds_bytes(column) from None
        return arrays.texts(values)

    by_column = zip(*rows, strict=True) if rows else [()] * len(columns)
    return pa.Table.from_arrays(list(map(array, by_column, columns)), [str(n) for n in range(len(columns))])


def select(rows: pa.Table, expression: Callable[[str, pa.DataType], str]) -> pa.Table:
    parts = (f"{expression(sql.name(field.name), field.type)} AS {sql.name(field.name)}" for field in rows.schema)
    return scratch().table(f"SELECT {', '.join(parts)} FROM rows", {"rows": rows})


def commas(items: Iterable[str | Bound]) -> Query:
    return tuple(part for item in items for part in (", ", item))[1:]


class Database(ABC):
    """An open connection, for one thread at a time."""

    marker: ClassVar[str] = "%s"
    types: ClassVar[Mapping[str, str]] = {}
    """Its names for our types. It keeps any other as `varchar`."""
    has_savepoints: ClassVar[bool] = True
    drop_stage: ClassVar[str] = "DROP TABLE IF EXISTS tjob_stage"
    usual_schema: ClassVar[str] = "current_schema()"
    users_tables: ClassVar[str] = "table_schema NOT IN ('pg_catalog', 'information_schema')"
    errors: tuple[type[Exception], ...]
    row_errors: tuple[type[Exception], ...]
    """Those that a row's values cause."""
    raw: Any

    def __init__(self, connection: Connection, read_only: bool):
        self.connection = connection
        self.read_only = read_only

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def describe(self, query: Query) -> tuple[Column, ...]: ...

    @abstractmethod
    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        """`columns` are as described. Values may come as text."""

    @abstractmethod
    def exists(self, table: Table) -> bool: ...

    @abstractmethod
    def insert(self, target: str, rows: pa.Table) -> None: ...

    def inserter(self, target: str, rows: pa.Table) -> Callable[[], None]:
        """Does the part of an insert that needs no connection, on any thread, and gives the rest."""
        return partial(self.insert, target, rows)

    def call(self, routine: Table, arguments: Sequence[tuple[str, object]], function: bool) -> Sequence[Sequence[Any]]:
        """Each argument is `in`, `out` or `inout`, with its value. Gives the result and the `out` values, as a row."""
        if any(mode != "in" for mode, _ in arguments):
            raise JobError("out parameters need a procedure on a postgres or mysql connection")
        invoked = self.invocation(routine, [Bound(value) for _, value in arguments])
        cursor = self.cursor("SELECT " if function else "CALL ", *invoked)
        return cursor.fetchall() if function else [()]

    def invocation(self, routine: Table, arguments: Sequence[str | Bound]) -> Query:
        """The name is not quoted, so that it is found as it would be in the user's own SQL."""
        return Pasted(str(routine)), "(", *commas(arguments), ")"

    def explain(self, error: Exception) -> tuple[str | None, str]:
        """The SQL state and the reason."""
        return getattr(error, "sqlstate", None), " ".join(str(error).split())

    def interrupt(self) -> None:  # noqa: B027
        """Called from another thread."""

    def render(self, query: Query) -> tuple[str, list[object]]:
        def text(part: str | Bound | Pasted) -> str:
            if isinstance(part, str):
                return part.replace("%", "%%") if self.marker == "%s" else part
            return self.marker if isinstance(part, Bound) else part.checked()

        return "".join(map(text, query)), [part.value for part in query if isinstance(part, Bound)]

    def cursor(self, *query: str | Bound | Pasted) -> Any:
        cursor = self.raw.cursor()
        cursor.execute(*self.render(query))
        return cursor

    def execute(self, *query: str | Bound | Pasted) -> int:
        """Gives the number of rows that it changed."""
        return max(0, self.cursor(*query).rowcount)

    def begin(self) -> None:
        self.execute("BEGIN")

    def check(self) -> None:  # noqa: B027
        """Raises what a commit would, where the database can tell without committing."""

    def risk(self) -> int:
        """How likely a commit is to fail after `check`: 0 if that found all, 1 if not, 2 if it is expected to."""
        return 1

    def commit(self) -> None:
        self.execute("COMMIT")

    def rollback(self) -> None:
        self.execute("ROLLBACK")

    def savepoint(self, name: str) -> None:
        self.execute(f"SAVEPOINT {name}")

    def release(self, name: str, undo: bool = False) -> None:
        if undo:
            self.execute(f"ROLLBACK TO SAVEPOINT {name}")
        self.execute(f"RELEASE SAVEPOINT {name}")

    def close(self) -> None:
        self.raw.close()

    def quote(self, name: str) -> str:
        return sql.name(name)

    def quoted(self, table: Table) -> str:
        return ".".join(self.quote(part) for part in (table.schema, table.name) if part)

    def listed(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.quote, names))

    def slots(self, table: Table) -> list[Slot]:
        return [Slot(column) for column in self.describe((f"SELECT * FROM {self.quoted(table)}",))]

    def tables(self) -> list[Table]:
        """With views, and without the database's own. Those of the usual schema are given without it."""
        listed = f"SELECT table_name, NULLIF(table_schema, {self.usual_schema}) FROM information_schema.tables"
        return [Table(*row) for row in self.cursor(f"{listed} WHERE {self.users_tables}").fetchall()]

    def rules(self, table: Table) -> dict[str, tuple[bool, bool]]:
        """For each column, whether it is in the primary key, and whether it may be null."""
        own = " WHERE table_name = ", Bound(table.name), " AND table_schema = COALESCE(", Bound(table.schema)
        where = *own, f", {self.usual_schema})"
        primary = "SELECT constraint_name FROM information_schema.table_constraints", *where
        used = "SELECT column_name FROM information_schema.key_column_usage", *where, " AND constraint_name IN ("
        keys = {name for (name,) in self.cursor(*used, *primary, " AND constraint_type = 'PRIMARY KEY')").fetchall()}
        found = self.cursor("SELECT column_name, is_nullable FROM information_schema.columns", *where).fetchall()
        return {name: (name in keys, nullable == "YES") for name, nullable in found}

    def type_of(self, column: Column) -> str:
        type = standard(column.type)
        return type.upper() if decimal_digits(type) else self.types.get(type, self.types["varchar"])

    def definition(self, table: Table, columns: Sequence[Column]) -> str:
        parts = [f"{self.quote(c.name)} {self.type_of(c)}{' NOT NULL' * (c.key or not c.nullable)}" for c in columns]
        if keys := [column.name for column in columns if column.key]:
            parts.append(f"PRIMARY KEY ({self.listed(keys)})")
        return f"CREATE TABLE {self.quoted(table)} ({', '.join(parts)})"

    def create(self, table: Table, columns: Sequence[Column]) -> None:
        self.execute(self.definition(table, columns))

    def recreate(self, table: Table, columns: Sequence[Column], held: bool) -> Table:
        """Gives the table to load. `held` says that the transaction outlasts the pass."""
        self.execute(f"DROP TABLE {self.quoted(table)}")
        self.create(table, columns)
        return table

    def clear(self, table: Table, truncate: bool) -> None:
        self.execute(f"DELETE FROM {self.quoted(table)}")

    def foresee(self, table: Table, rows: pa.Table, action: str, keys: Sequence[str]) -> dict[int, Refused]:
        """For one without savepoints: the rows that it would refuse."""
        return {}

    def stage(self, target: str, rows: pa.Table) -> None:
        """Puts the rows in the table tjob_stage, with the types of the target."""
        self.execute(self.drop_stage)
        self.execute(
            f"CREATE TEMPORARY TABLE tjob_stage AS SELECT {self.listed(rows.column_names)} FROM {target} LIMIT 0"
        )
        self.insert("tjob_stage", rows)

    def copies(self, names: Sequence[str]) -> dict[str, str]:
        return {name: f"s.{self.quote(name)}" for name in names}

    def assignments(self, changes: Mapping[str, str | Bound], prefix: str = "") -> Query:
        return tuple(part for name, new in changes.items() for part in (", ", f"{prefix}{self.quote(name)} = ", new))[
            1:
        ]

    def update_sql(self, target: str, changes: Mapping[str, str | Bound], match: str) -> Query:
        return f"UPDATE {target} AS t SET ", *self.assignments(changes), f" FROM tjob_stage AS s WHERE {match}"

    def delete_sql(self, target: str, match: str) -> str:
        return f"DELETE FROM {target} AS t USING tjob_stage AS s WHERE {match}"

    def keyless_sql(self, action: str, into: str) -> str:
        """An insert that goes by the table's own unique keys."""
        return f"INSERT INTO {into} WHERE true ON CONFLICT DO NOTHING"

    def apply(self, table: Table, rows: pa.Table, action: str, keys: Sequence[str]) -> Counter[str]:
        """Does a data action that goes by keys, with the outcome of going row by row, and counts it."""
        target, names, done = self.quoted(table), self.listed(rows.column_names), Counter[str]()
        if not keys:
            self.stage(target, rows)
            changed = self.execute(self.keyless_sql(action, f"{target} ({names}) SELECT {names} FROM tjob_stage"))
            self.execute(self.drop_stage)
            return Counter(INSERTED=min(changed, len(rows)), DELETED=max(0, changed - len(rows)))
        self.stage(target, _one_for_each_key(rows, keys, first=action == "insert_ignore"))
        match = " AND ".join(f"t.{key} = s.{key}" for key in map(self.quote, keys))
        others = [name for name in rows.column_names if name not in keys]
        if action in ("delete", "replace"):
            done["DELETED"] = self.execute(self.delete_sql(target, match))
        if action in ("update", "upsert") and others:
            done["UPDATED"] = self.execute(*self.update_sql(target, self.copies(others), match))
        if action not in ("update", "delete"):
            new = f"SELECT {names} FROM tjob_stage AS s WHERE NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {match})"
            done["INSERTED"] = self.execute(f"INSERT INTO {target} ({names}) {new}")
        if action == "upsert":
            done["UPDATED"] = len(rows) - done["INSERTED"]
        self.execute(self.drop_stage)
        return done


def _one_for_each_key(rows: pa.Table, keys: Sequence[str], first: bool) -> pa.Table:
    """A null key matches nothing, so such rows all stay."""
    names = [sql.name(key) for key in keys]
    wanted = f"{sql.ROW} = {'min' if first else 'max'}({sql.ROW}) OVER (PARTITION BY {', '.join(names)})"
    nulls = " OR ".join(f"{name} IS NULL" for name in names)
    numbered = rows.select(keys).append_column(sql.ROW, pa.arange(0, len(rows)))
    query = f"SELECT {sql.ROW} FROM rows QUALIFY {wanted} OR {nulls} ORDER BY 1"
    return rows.take(scratch().table(query, {"rows": numbered}).column(0))
