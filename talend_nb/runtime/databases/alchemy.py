"""Any database that SQLAlchemy knows. It has no bulk path, and goes row by row where keys are matched."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.databases.base import Batches, Database, Table, as_table, decimal_or_text, standard
from talend_nb.runtime.databases.connection import Bound, Pasted, Query
from talend_nb.runtime.databases.limits import Slot
from talend_nb.runtime.duck.cursors import job_zone
from talend_nb.runtime.system.extras import library
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, decimal_digits

_SAMPLE = 1000
_BY_CLASS = {
    bool: "boolean", int: "bigint", float: "double", bytes: "blob", date: "date", datetime: "timestamp", time: "time",
}  # fmt: skip
_COARSE = {
    ("mssql", "DATETIME"): 2, ("mssql", "SMALLDATETIME"): 0, ("mssql", "MONEY"): 4, ("mssql", "SMALLMONEY"): 4,
    ("oracle", "DATE"): 0, ("postgresql", "MONEY"): 2,
}  # fmt: skip
"""The digits after the point that these types are sure to keep."""
_ZONE = {
    "postgresql": "SET TIME ZONE ", "mysql": "SET time_zone = ", "mariadb": "SET time_zone = ",
    "oracle": "ALTER SESSION SET TIME_ZONE = ",
}  # fmt: skip
_READ_ONLY = {
    **dict.fromkeys(("postgresql", "mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY"),
    "sqlite": "PRAGMA query_only = ON",
}


class Alchemy(Database):
    def open(self) -> None:
        self._sa = sa = library("sqlalchemy", "sqlalchemy")
        self.errors, self.row_errors = (sa.exc.SQLAlchemyError,), (sa.exc.DataError, sa.exc.IntegrityError)
        self._savepoints: list[Any] = []
        self.reflected: dict[Table, Any] = {}
        url = sa.make_url(self.connection.url)
        try:
            self._engine = sa.create_engine(url.set(password=self.connection.password), poolclass=sa.NullPool)
        except ImportError as error:
            raise JobError(f"the driver {error.name} is not installed", hint=f"Try: pip install {error.name}") from None
        self.raw = self._engine.connect()
        if statement := _ZONE.get(self._engine.name):
            with suppress(*self.errors):  # a MySQL server without its zone tables keeps its own zone
                self.execute(statement + sql.literal(job_zone()))
            self.raw.commit()

    def explain(self, error: Exception) -> tuple[str | None, str]:
        return super().explain(getattr(error, "orig", None) or error)

    def cursor(self, *query: str | Bound | Pasted, stream: bool = False) -> Any:
        text = "".join(
            f"(:p{n})" if isinstance(p, Bound) else p.checked() if isinstance(p, Pasted) else p.replace(":", r"\:")
            for n, p in enumerate(query)
        )
        values = (self._sa.bindparam(f"p{n}", p.value) for n, p in enumerate(query) if isinstance(p, Bound))
        return self.raw.execute(self._sa.text(text).bindparams(*values), execution_options={"stream_results": stream})

    def begin(self) -> None:
        self.reflected.clear()
        if self.read_only and (statement := _READ_ONLY.get(self._engine.name)):
            self.execute(statement)
        if self._engine.name == "sqlite":  # its driver would not begin before CREATE or SAVEPOINT
            self.execute("BEGIN")

    def check(self) -> None:
        if self._engine.name in ("postgresql", "oracle"):
            self.execute("SET CONSTRAINTS ALL IMMEDIATE")

    def commit(self) -> None:
        self.raw.commit()

    def rollback(self) -> None:
        self._savepoints.clear()
        self.raw.rollback()

    def savepoint(self, name: str) -> None:
        self._savepoints.append((name, self.raw.begin_nested()))

    def release(self, name: str, undo: bool = False) -> None:
        while self._savepoints:
            latest, nested = self._savepoints.pop()
            (nested.rollback if undo else nested.commit)()
            if latest == name:
                return

    def quote(self, name: str) -> str:
        return self._engine.dialect.identifier_preparer.quote(name).replace("%%", "%")

    def describe(self, query: Query) -> tuple[Column, ...]:
        """Drivers have no common names for types, so these go by the first values."""
        with closing(self.cursor(*query, stream=True)) as result:
            names, rows = list(result.keys()), result.fetchmany(_SAMPLE)
        return tuple(Column(name, _like([r[n] for r in rows if r[n] is not None])) for n, name in enumerate(names))

    def read(self, query: Query, columns: Sequence[Column], sizes: Iterator[int]) -> Batches:
        with closing(self.cursor(*query, stream=True)) as result:
            while rows := result.fetchmany(next(sizes)):
                yield as_table(rows, columns)

    def exists(self, table: Table) -> bool:
        return self._sa.inspect(self.raw).has_table(table.name, table.schema)

    def slots(self, table: Table) -> list[Slot]:
        sa = self._sa
        found = self.reflected[table] = sa.Table(table.name, sa.MetaData(), schema=table.schema, autoload_with=self.raw)

        def slot(name: str, type: Any) -> Slot:
            if isinstance(type, sa.DateTime | sa.Time):
                digits = (type.fsp or 0) if hasattr(type, "fsp") else getattr(type, "precision", None)
                digits = _COARSE.get((self._engine.name, type.__visit_name__), digits)
                own = "" if type.timezone else "time" if isinstance(type, sa.Time) else "timestamp"
                return Slot(Column(name, own), 6 if digits is None else digits)
            if isinstance(type, sa.Numeric) and not isinstance(type, sa.Float) and type.precision:
                return Slot(Column(name, decimal_or_text(type.precision, type.scale)), type.scale or 0)
            own = "bigint" if isinstance(type, sa.Integer) else "date" if isinstance(type, sa.Date) else ""
            places = getattr(type, "precision" if type.__visit_name__ == "INTERVAL" else "scale", None)
            limited = isinstance(type, sa.VARCHAR | sa.NVARCHAR) and self._engine.name != "sqlite"
            places = _COARSE.get((self._engine.name, type.__visit_name__), places)
            return Slot(Column(name, own), places, type.length if limited else None)

        return [slot(column.name, column.type) for column in found.columns]

    def tables(self) -> list[Table]:
        inspector = self._sa.inspect(self.raw)
        return [Table(name) for name in (*inspector.get_table_names(), *inspector.get_view_names())]

    def rules(self, table: Table) -> dict[str, tuple[bool, bool]]:
        inspector = self._sa.inspect(self.raw)
        keys = inspector.get_pk_constraint(table.name, table.schema)["constrained_columns"]
        return {c["name"]: (c["name"] in keys, c["nullable"]) for c in inspector.get_columns(table.name, table.schema)}

    def create(self, table: Table, columns: Sequence[Column]) -> None:
        sa = self._sa
        types = {
            "smallint": sa.SmallInteger, "int": sa.Integer, "bigint": sa.BigInteger, "float": sa.Double,
            "double": sa.Double, "boolean": sa.Boolean, "date": sa.Date, "time": sa.Time, "timestamp": sa.DateTime,
            "timestamptz": sa.DateTime(timezone=True), "blob": sa.LargeBinary,
        }  # fmt: skip

        if self._engine.name in ("mysql", "mariadb"):  # by default they keep whole seconds
            types |= {"time": sa.dialects.mysql.TIME(fsp=6), "timestamp": sa.dialects.mysql.DATETIME(fsp=6)}

        def column(c: Column) -> Any:
            digits, text = decimal_digits(standard(c.type)), sa.Unicode(255) if c.key else sa.UnicodeText
            type = sa.Numeric(*digits) if digits else types.get(standard(c.type), text)
            return sa.Column(c.name, type, primary_key=c.key, nullable=c.nullable and not c.key, autoincrement=False)

        sa.Table(table.name, sa.MetaData(), *map(column, columns), schema=table.schema).create(self.raw)

    def recreate(self, table: Table, columns: Sequence[Column], held: bool) -> Table:
        if self._engine.name not in ("postgresql", "sqlite", "mssql"):
            hint = 'Use table_action="clear".'
            raise JobError(f"{self._engine.name} could not bring {table} back if the load failed", hint=hint)
        return super().recreate(table, columns, held)

    def insert(self, target: str, rows: pa.Table) -> None:
        [table] = (found for table, found in self.reflected.items() if self.quoted(table) == target)
        self.raw.execute(table.insert(), rows.to_pylist())

    def apply(self, table: Table, rows: pa.Table, action: str, keys: Sequence[str]) -> Counter[str]:
        target, done, run = self.reflected[table], Counter[str](), self.raw.execute
        for row in rows.to_pylist():
            match = [self._sa.false() if row[key] is None else target.c[key] == row[key] for key in keys]
            changes, found = {name: value for name, value in row.items() if name not in keys}, 0
            if action in ("delete", "replace"):
                done["DELETED"] += run(target.delete().where(*match)).rowcount
            elif action != "insert_ignore" and changes:
                found = run(target.update().where(*match).values(changes)).rowcount
                done["UPDATED"] += found
            else:
                found = len(run(target.select().where(*match)).fetchall())
            if not found and action not in ("update", "delete"):
                run(target.insert(), row)
                done["INSERTED"] += 1
        return done


def _like(values: Sequence[Any]) -> str:
    kinds = set(map(type, values))
    if Decimal in kinds and kinds <= {Decimal, int}:
        scales = (-int(value.as_tuple().exponent) for value in map(Decimal, values) if value.is_finite())
        return decimal_or_text(38, max(0, 0, *scales))
    if kinds == {datetime} and values[0].tzinfo:
        return "timestamptz"
    return (
        _BY_CLASS.get(kinds.pop(), "varchar") if len(kinds) == 1 else "double" if kinds == {int, float} else "varchar"
    )
