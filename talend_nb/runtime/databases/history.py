"""Slowly changing dimensions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import JobError
from talend_nb.runtime.databases.alchemy import Alchemy
from talend_nb.runtime.databases.base import Database, Refused, Table, commas
from talend_nb.runtime.databases.connection import Bound
from talend_nb.runtime.databases.write import Change, Destination
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, name_key


def moment_of(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None, microsecond=0)
    except ValueError:
        raise JobError(f'"{text}" is not a moment', hint="Write it as 2500-01-01 12:00:00.") from None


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
    type0: tuple[str, ...] = ()
    since: str | None = None
    """The column that holds the start of each row's version, if `now` is not it."""
    open_end: str | None = None

    def table_columns(self) -> tuple[Column, ...]:
        own = [(self.start, "timestamp"), (self.end, "timestamp"), (self.version, "int"), (self.active, "boolean")]
        return (
            *([Column(self.surrogate, "bigint", key=True)] if self.surrogate else []),
            *(replace(column, key=False) for column in self.columns),
            *(Column(name, type) for name, type in own[bool(self.since) :] if name),
        )

    def change(self, database: Database, table: Table, rows: pa.Table, keys: list[str]) -> Change:
        return partial(self._apply, database, table, rows, keys)

    def _apply(self, database: Database, table: Table, rows: pa.Table, keys: list[str]) -> Counter[str]:
        if self.since and rows.column(self._roles(rows.column_names, keys)[3][0]).null_count:
            raise Refused("the start of a version is null")
        if any(rows.column(key).null_count for key in keys):
            raise Refused("a key is null")
        done = Counter[str]()
        if isinstance(database, Alchemy):
            return sum((self._merge_row(database, table, row, keys) for row in rows.to_pylist()), done)
        for part in _rounds(rows, keys):
            database.stage(database.quoted(table), part)
            done += self._merge(database, database.quoted(table), rows.column_names, keys)
        database.execute(database.drop_stage)
        return done

    def _roles(self, names: list[str], keys: list[str]) -> list[list[str]]:
        """As the table names them: the columns of types 0, 1 and 2, and that of `since`."""
        stored = dict(zip((column.name for column in self.columns), names, strict=True))
        type0, type2, since = (
            [stored[name] for name in role if name] for role in (self.type0, self.type2, [self.since])
        )
        return [type0, [name for name in names if name not in (*keys, *type0, *type2, *since)], type2, since]

    def _merge_row(self, database: Alchemy, table: Table, row: dict[str, Any], keys: list[str]) -> Counter[str]:
        """Databases have no staging table in common, so there it goes row by row."""
        from sqlalchemy import and_, case, func, select

        target, run, done = database.reflected[table], database.raw.execute, Counter[str]()
        known = {name_key(column.name): column for column in target.columns}
        member, (type0, type1, type2, since) = [target.c[key] == row[key] for key in keys], self._roles(list(row), keys)
        moment, open_end = row[since[0]] if since else moment_of(self.now), self.open_end and moment_of(self.open_end)

        def own(name: str) -> Any:
            if name_key(name) not in known:
                raise JobError(f'the table {table} has no column "{name}"')
            return known[name_key(name)]

        def update(values: dict[Any, object], changed: list[str], *where: object) -> int:
            same = and_(*(target.c[name] == row[name] for name in changed))
            return run(target.update().where(*where, case((same, 0), else_=1) == 1).values(values)).rowcount

        def following(name: str, *where: Any) -> int:
            return (run(select(func.max(own(name))).where(*where)).scalar() or 0) + 1

        current = [*member, *([own(self.end) == (open_end or None)] if self.end else [])]
        if type1:
            done["UPDATED"] += update({name: row[name] for name in type1}, type1, *member)
        if type2:
            closing: dict[Any, object] = {own(self.end): moment}
            done["UPDATED"] += update(closing | ({own(self.active): False} if self.active else {}), type2, *current)
        if not run(target.select().where(*current)).first():
            earlier = run(target.select().where(*member)).mappings().first() if type0 else None
            new = row | ({name: earlier[name] for name in type0} if earlier else {})
            new |= {own(self.start).name: moment} if self.start else {}
            new |= {own(self.end).name: open_end} if open_end else {}
            new |= {own(self.active).name: True} if self.active else {}
            new |= {own(self.version).name: following(self.version, *member)} if self.version else {}
            new |= {own(self.surrogate).name: following(self.surrogate)} if self.surrogate else {}
            run(target.insert(), new)
            done["INSERTED"] += 1
        return done

    def _merge(self, database: Database, target: str, names: list[str], keys: list[str]) -> Counter[str]:
        quote, done = database.quote, Counter[str]()
        type0, type1, type2, since = self._roles(names, keys)
        now: str | Bound = f"s.{quote(since[0])}" if since else Bound(moment_of(self.now))
        open_end = f"'{moment_of(self.open_end)}'" if self.open_end else None
        match = " AND ".join(f"t.{key} = s.{key}" for key in map(quote, keys))
        current = f"{match} AND t.{quote(self.end)} {f'= {open_end}' if open_end else 'IS NULL'}" if self.end else match

        def differs(columns: list[str]) -> str:
            same = " AND ".join(f"(t.{n} = s.{n} OR t.{n} IS NULL AND s.{n} IS NULL)" for n in map(quote, columns))
            return f"CASE WHEN {same} THEN 0 ELSE 1 END = 1"

        if type1:
            changes = database.copies(type1)
            done["UPDATED"] += database.execute(*database.update_sql(target, changes, f"{match} AND {differs(type1)}"))
        if type2:
            closing = {self.end: now} | ({self.active: Bound(False)} if self.active else {})
            done["UPDATED"] += database.execute(
                *database.update_sql(target, closing, f"{current} AND {differs(type2)}")
            )
        values: dict[str, str | Bound] = {
            **database.copies(names),
            **({self.start: now} if self.start and not since else {}),
        }
        earlier = f"FROM {target} AS t WHERE {match}"
        for name in type0:
            first = f"(SELECT t.{quote(name)} {earlier} LIMIT 1)"
            values[name] = f"CASE WHEN EXISTS (SELECT 1 {earlier}) THEN {first} ELSE {values[name]} END"
        if open_end:
            values[self.end] = Bound(moment_of(str(self.open_end)))
        if self.active:
            values[self.active] = Bound(True)
        if self.version:
            values[self.version] = f"(SELECT coalesce(max(t.{quote(self.version)}), 0) + 1 {earlier})"
        if self.surrogate:
            last = database.cursor(f"SELECT coalesce(max({quote(self.surrogate)}), 0) FROM {target}").fetchone()[0]
            values[self.surrogate] = f"{int(last)} + row_number() OVER (ORDER BY {database.listed(keys)})"
        done["INSERTED"] = database.execute(
            f"INSERT INTO {target} ({database.listed(list(values))}) SELECT ",
            *commas(values.values()),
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
