"""Slowly changing dimensions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime import sql
from talend_nb.runtime.connectors.databases.base import Database, Refused, Table
from talend_nb.runtime.connectors.databases.connection import Bound
from talend_nb.runtime.connectors.databases.write import Destination
from talend_nb.runtime.database import scratch
from talend_nb.runtime.schema import Column


@dataclass(frozen=True, kw_only=True)
class Dimension(Destination):
    """A change in a `type2` column starts a new version. One in any other column is made in all versions."""

    type2: tuple[str, ...]
    start: str
    end: str
    version: str | None = None
    active: str | None = None
    surrogate: str | None = None
    now: str

    def table_columns(self) -> tuple[Column, ...]:
        own = [(self.start, "timestamp"), (self.end, "timestamp"), (self.version, "int"), (self.active, "boolean")]
        return (
            *([Column(self.surrogate, "bigint", key=True)] if self.surrogate else []),
            *(replace(column, key=False) for column in self.columns),
            *(Column(name, type) for name, type in own if name),
        )

    def apply(self, database: Database, table: Table, rows: pa.Table, keys: list[str]) -> Counter[str]:
        if any(rows.column(key).null_count for key in keys):
            raise Refused("a key is null")
        done = Counter[str]()
        for part in _rounds(rows, keys):
            database.stage(database.quoted(table), part)
            done += self._merge(database, database.quoted(table), rows.column_names, keys)
        database.execute(database.drop_stage)
        return done

    def _merge(self, database: Database, target: str, names: list[str], keys: list[str]) -> Counter[str]:
        quote, done = database.quote, Counter[str]()
        now = Bound(datetime.fromisoformat(self.now).replace(tzinfo=None, microsecond=0))
        type2 = [name for name, column in zip(names, self.columns, strict=True) if column.name in self.type2]
        match = " AND ".join(f"t.{key} = s.{key}" for key in map(quote, keys))
        current = f"{match} AND t.{quote(self.end)} IS NULL"

        def differs(columns: list[str]) -> str:
            same = " AND ".join(f"(t.{n} = s.{n} OR t.{n} IS NULL AND s.{n} IS NULL)" for n in map(quote, columns))
            return f"CASE WHEN {same} THEN 0 ELSE 1 END = 1"

        if type1 := [name for name in names if name not in keys and name not in type2]:
            changes = database.copies(type1)
            done["UPDATED"] += database.execute(*database.update_sql(target, changes, f"{match} AND {differs(type1)}"))
        if type2:
            closing = {self.end: now} | ({self.active: Bound(False)} if self.active else {})
            done["UPDATED"] += database.execute(
                *database.update_sql(target, closing, f"{current} AND {differs(type2)}")
            )
        values: dict[str, str | Bound] = {**database.copies(names), self.start: now}
        if self.active:
            values[self.active] = Bound(True)
        if self.version:
            values[self.version] = (
                f"(SELECT coalesce(max(t.{quote(self.version)}), 0) + 1 FROM {target} AS t WHERE {match})"
            )
        if self.surrogate:
            last = database.cursor(f"SELECT coalesce(max({quote(self.surrogate)}), 0) FROM {target}").fetchone()[0]
            values[self.surrogate] = f"{int(last)} + row_number() OVER (ORDER BY {database.listed(keys)})"
        done["INSERTED"] = database.execute(
            f"INSERT INTO {target} ({database.listed(list(values))}) SELECT ",
            *[part for value in values.values() for part in (", ", value)][1:],
            f" FROM tjob_stage AS s WHERE NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {current})",
        )
        return done


def _rounds(rows: pa.Table, keys: list[str]) -> Iterator[pa.Table]:
    """Each key's first row, then each key's second, so that no version is skipped."""
    numbered = rows.select(keys).append_column(sql.ROW, pa.arange(0, len(rows)))
    rank = f"row_number() OVER (PARTITION BY {', '.join(map(sql.name, keys))} ORDER BY {sql.ROW})"
    ranks = scratch().table(f"SELECT {rank} FROM rows ORDER BY {sql.ROW}", {"rows": numbered}).column(0)
    for one in pc.unique(ranks):
        yield rows.filter(pc.equal(ranks, one))
