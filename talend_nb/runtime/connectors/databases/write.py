"""Writes rows to a table, a batch at a time, in the transaction of the pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.databases.base import Database, Refused, Table
from talend_nb.runtime.connectors.databases.connection import Connection
from talend_nb.runtime.connectors.databases.links import Link
from talend_nb.runtime.connectors.databases.read import table_named
from talend_nb.runtime.connectors.typed import conform
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Action, Batches, Sink, Transform, Writer
from talend_nb.runtime.pump import Worker
from talend_nb.runtime.schema import Column, name_key

COUNTS = ("INSERTED", "UPDATED", "DELETED", "REJECTED")
ERROR_COLUMNS = (Column("errorCode"), Column("errorMessage"))
_LOGGED_SKIPS = 10


@dataclass(frozen=True, kw_only=True)
class Destination:
    connection: Connection
    table: str
    columns: tuple[Column, ...]
    db_schema: str | None = None
    table_action: str = "none"
    action: str = "insert"
    on_error: str = "fail"
    """`reject` where that port is linked; else `fail` or `skip`."""

    def table_columns(self) -> tuple[Column, ...]:
        return self.columns

    def apply(self, database: Database, table: Table, rows: pa.Table, keys: list[str]) -> Counter[str]:
        return database.apply(table, rows, self.action, keys)

    def prepare(self, database: Database, held: bool) -> Table:
        """Does the table action, and gives the table to load."""
        table, action = table_named(self.table, self.db_schema), self.table_action
        if not database.exists(table):
            if action not in ("create", "create_if_missing", "drop_if_exists_and_create"):
                hint = 'To make it, set table_action="create_if_missing" or "drop_if_exists_and_create".'
                raise JobError(f"{self.connection.name} has no table {table}", hint=hint)
            database.create(table, self.table_columns())
        elif action == "create":
            raise JobError(f"the table {table} already exists", hint='To add to it, use "create_if_missing".')
        elif action.startswith("drop"):
            return database.recreate(table, self.table_columns(), held)
        elif action in ("clear", "truncate"):
            database.clear(table, truncate=action == "truncate")
        return table


class _Load(Writer):
    def __init__(self, node: str, to: Destination, job: Pass):
        self._node, self._to, self._job = node, to, job
        self._link = Link.of(to.connection, job.session)
        self._table: Table | None = None
        self._columns: dict[str, Column] = {}
        """The table's column for each of the flow's."""
        self._keys: list[str] = []
        self._counts = Counter[str]()
        self._seen = 0

    def write(self, encoded: pa.Table) -> None:
        self.load(encoded)

    def load(self, batch: pa.Table) -> dict[int, tuple[str | None, str]]:
        """Gives the SQL state and the reason of each row that was refused."""
        to, session = self._to, self._job.session
        with self._link.using(self._job, f"cannot write to {to.table}") as database:
            table = self._table = self._table or self._start(database)
            if len(batch) and to.action == "insert" and to.table_action in ("none", "create", "create_if_missing"):
                self._link.added_to.add(to.table)
            parsed = conform([batch.column(name) for name in self._columns], list(self._columns.values()))
            refused: dict[int, Exception] = {row: Refused(fault.reason) for row, fault in parsed.faults.items()}
            if refused and to.on_error == "fail":
                hint = f"Round or convert the value first, or link {self._node}.reject to keep such rows."
                raise DataError(f"{to.table}, row {self._seen + min(refused) + 1}: {refused[min(refused)]}", hint=hint)
            places = [row for row in range(len(batch)) if row not in refused] if refused else list(range(len(batch)))
            if to.on_error != "fail" and places:
                foreseen = database.foresee(table, parsed.rows.take(arrays.integers(places)), to.action, self._keys)
                refused |= {places[row]: error for row, error in foreseen.items()}
                places = [row for row in places if row not in refused]
            if places:
                rows = parsed.rows.take(arrays.integers(places)) if refused else parsed.rows
                refused |= self._apply(database, table, rows, places)
            reasons = {row: database.explain(refused[row]) for row in sorted(refused)}
        if to.on_error == "skip":
            for row in list(reasons)[: max(0, _LOGGED_SKIPS - self._counts["REJECTED"])]:
                session.warn(self._node, f"skipped row {self._seen + row + 1}: {reasons[row][1]}")
        self._seen += len(batch)
        self._counts["REJECTED"] += len(reasons)
        session.leave(self._node, **{f"NB_LINE_{count}": self._counts[count] for count in COUNTS})
        return reasons

    def _start(self, database: Database) -> Table:
        table = self._to.prepare(database, held=bool(self._link.holder))
        found = database.columns(table)
        known = {name_key(c.name): c for c in found} | {c.name: c for c in found}
        for column in self._to.columns:
            if column.key or self._to.action != "delete":
                if not (twin := known.get(column.name) or known.get(name_key(column.name))):
                    hint = suggest(column.name, [c.name for c in found], "columns")
                    raise JobError(f'the table {self._to.table} has no column "{column.name}"', hint=hint)
                self._columns[column.name] = replace(twin, type=twin.type or column.type)
                self._keys += [twin.name] * column.key
        return table

    def _apply(self, database: Database, table: Table, rows: pa.Table, places: list[int]) -> dict[int, Exception]:
        """A batch that is refused is halved until the rows at fault are found."""
        self._job.session.check_stop()
        if self._to.on_error == "fail" or not database.has_savepoints:
            self._counts += self._to.apply(database, table, rows, self._keys)
            return {}
        database.savepoint("tjob_rows")
        faults: tuple[type[Exception], ...] = (Refused, *database.row_errors)
        try:
            self._counts += self._to.apply(database, table, rows, self._keys)
        except faults as error:
            database.release("tjob_rows", undo=True)
            if len(rows) == 1:
                return {places[0]: error.with_traceback(None)}
        else:
            database.release("tjob_rows")
            return {}
        half = len(rows) // 2
        first = self._apply(database, table, rows.slice(0, half), places[:half])
        return first | self._apply(database, table, rows.slice(half), places[half:])


@dataclass(frozen=True, kw_only=True)
class WriteTable(Sink):
    to: Destination

    def open(self, job: Pass) -> Writer:
        return _Load(self.node, self.to, job)


@dataclass(frozen=True, kw_only=True)
class WriteTableOrReject(Transform):
    """Gives the rows that were taken and those that were not. With no destination, it takes all and writes none."""

    to: Destination | None

    def gives(self) -> tuple[str, ...]:
        return (self.node, f"{self.node}.reject")

    def harmless(self) -> bool:
        return self.to is None

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        reasons, job = dict[int, tuple[str | None, str]](), worker.job
        if self.to and not job.session.environment.dry:
            with worker.turn(id(self)):
                load = job.notes[id(self)] = job.notes.get(id(self)) or _Load(self.node, self.to, job)
                reasons = load.load(batch)
                job.commit.rows_stored += len(batch) - len(reasons)
        added = [column.name for column in ERROR_COLUMNS]
        kept = [name for name in batch.column_names if name.casefold() not in map(str.casefold, added)]
        rejected = batch.select(kept).take(arrays.integers(list(reasons)))
        for place, name in enumerate(added):
            rejected = rejected.append_column(name, arrays.texts([reason[place] for reason in reasons.values()]))
        taken = batch.filter(pc.invert(arrays.marks(len(batch), reasons))) if reasons else batch
        yield dict(zip(self.gives(), (taken, rejected), strict=True))


@dataclass(frozen=True, kw_only=True)
class CreateTable(Action):
    to: Destination

    def act(self, job: Pass) -> None:
        link = Link.of(self.to.connection, job.session)
        with link.using(job, f"cannot create {self.to.table}") as database:
            self.to.prepare(database, held=bool(link.holder))
