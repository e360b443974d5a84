"""Writes rows to a table, a batch at a time, in the transaction of the pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime.connectors.typed import as_servers_round, conform
from talend_nb.runtime.databases.base import Database, Refused, Table
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.databases.limits import Slot
from talend_nb.runtime.databases.links import OpenConnection
from talend_nb.runtime.databases.read import table_named
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Batches, Sink, Transform, Writer
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.values.convert import hiding, secrets_in

COUNTS = ("INSERTED", "UPDATED", "DELETED", "REJECTED")
ERROR_COLUMNS = (Column("errorCode"), Column("errorMessage"))
Change = Callable[[], Counter[str]]


@dataclass(frozen=True, kw_only=True)
class Destination:
    connection: Connection
    table: str
    columns: tuple[Column, ...]
    db_schema: str | None = None
    table_action: str = "none"
    action: str = "insert"
    rounding: bool = False
    on_error: str = "fail"
    """`reject` where that port is linked; else `fail` or `skip`."""

    def table_columns(self) -> tuple[Column, ...]:
        return self.columns

    def change(self, database: Database, table: Table, rows: pa.Table, keys: list[str]) -> Change:
        """Does nothing with the connection yet, so any thread may call it."""
        if self.action != "insert":
            return partial(database.apply, table, rows, self.action, keys)
        send = database.inserter(database.quoted(table), rows)
        return lambda: send() or Counter(INSERTED=len(rows))

    def statement(self) -> str:
        """What is done with each row, as SQL."""
        names = [column.name for column in self.columns]
        where = " AND ".join(f"{column.name} = ?" for column in self.columns if column.key)
        if self.action == "delete":
            return f"DELETE FROM {self.table} WHERE {where}"
        if self.action == "update":
            changes = ", ".join(f"{column.name} = ?" for column in self.columns if not column.key)
            return f"UPDATE {self.table} SET {changes} WHERE {where}"
        return f"INSERT INTO {self.table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"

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


@dataclass(frozen=True)
class _Fitted:
    """A batch with the table's types."""

    rows: pa.Table
    refused: dict[int, Exception]
    change: Change | None
    given: pa.Table


class _Load(Writer):
    def __init__(self, node: str, to: Destination, pass_: Pass):
        self._node, self._to, self._pass = node, to, pass_
        self._link = OpenConnection.of(to.connection, pass_.session)
        self._started: tuple[Database, Table] | None = None
        self._slots: dict[str, Slot] = {}
        """The table's column for each of the flow's."""
        self._keys: list[str] = []
        self._counts = Counter[str]()
        self._seen = 0
        pass_.session.leave(node, QUERY=to.statement())

    def encode(self, batch: pa.Table) -> pa.Table | _Fitted:
        """Once the table is known, the next batch is made ready while the database takes this one."""
        return self._fit(batch, *self._started) if self._started else batch

    def write(self, encoded: pa.Table | _Fitted) -> None:
        refused = self.load(encoded)
        self._pass.commit.rows_stored -= len(refused)

    def _fit(self, batch: pa.Table, database: Database, table: Table) -> _Fitted:
        slots = list(self._slots.values())
        loosening = as_servers_round if self._to.rounding else None
        parsed = conform([batch.column(name) for name in self._slots], [slot.column for slot in slots], loosening)
        refused: dict[int, Exception] = {}
        for slot, values in zip(slots, parsed.rows.columns, strict=True):
            refused |= {row: Refused(reason) for row, reason in slot.spoilt(arrays.flat(values)).items()}
        refused |= {row: Refused(fault.reason) for row, fault in parsed.faults.items()}
        whole = len(batch) and not refused and self._to.on_error == "fail"
        rows = pa.Table.from_arrays(list(map(Slot.to_send, slots, parsed.rows.columns)), parsed.rows.column_names)
        return _Fitted(rows, refused, self._to.change(database, table, rows, self._keys) if whole else None, batch)

    def load(self, given: pa.Table | _Fitted) -> dict[int, tuple[str | None, str]]:
        """Gives the SQL state and the reason of each row that was refused."""
        to, session = self._to, self._pass.session
        original = given.given if isinstance(given, _Fitted) else given
        with hiding(original, to.columns), self._link.using(self._pass, f"cannot write to {to.table}") as database:
            table = self._started[1] if self._started else self._start(database)
            self._started = database, table
            fitted = given if isinstance(given, _Fitted) else self._fit(given, database, table)
            batch, refused = fitted.rows, fitted.refused
            if len(batch) and to.action == "insert" and to.table_action in ("none", "create", "create_if_missing"):
                self._link.unrepeatable.add(f"rows were committed to {to.table}")
            if refused and to.on_error == "fail":
                hint = f"Round or convert the value first, or link {self._node}.reject to keep such rows."
                raise DataError(f"{to.table}, row {self._seen + min(refused) + 1}: {refused[min(refused)]}", hint=hint)
            if fitted.change:
                self._counts += fitted.change()
            elif places := [row for row in range(len(batch)) if row not in refused]:
                foreseen = database.foresee(table, batch.take(arrays.integers(places)), to.action, self._keys)
                refused |= {places[row]: error for row, error in foreseen.items()}
                if places := [row for row in places if row not in refused]:
                    refused |= self._apply(database, table, batch.take(arrays.integers(places)), places)
            reasons = {row: database.explain(refused[row]) for row in sorted(refused)}
        for row, (state, reason) in reasons.items():
            reasons[row] = state, secrets_in(original.slice(row, 1), to.columns).masked(reason)
        if to.on_error == "skip":
            rows = list(reasons)
            self._pass.skipped.add(
                self._node, len(rows), lambda rank: f"row {self._seen + rows[rank] + 1}: {reasons[rows[rank]][1]}"
            )
        self._seen += len(batch)
        self._counts["REJECTED"] += len(reasons)
        session.leave(self._node, **{f"NB_LINE_{count}": self._counts[count] for count in COUNTS})
        return reasons

    def _start(self, database: Database) -> Table:
        table = self._to.prepare(database, held=bool(self._link.holder))
        found = {slot.column.name: slot for slot in database.slots(table)}
        known = {name_key(name): slot for name, slot in found.items()} | found
        for column in self._to.columns:
            if column.key or self._to.action != "delete":
                if not (twin := known.get(column.name) or known.get(name_key(column.name))):
                    hint = suggest(column.name, found, "columns")
                    raise JobError(f'the table {self._to.table} has no column "{column.name}"', hint=hint)
                own = replace(twin.column, type=twin.column.type or column.type)
                self._slots[column.name] = replace(twin, column=own, places=None if self._to.rounding else twin.places)
                self._keys += [own.name] * column.key
        return table

    def _apply(self, database: Database, table: Table, rows: pa.Table, places: Sequence[int]) -> dict[int, Exception]:
        """A batch that is refused is halved until the rows at fault are found."""
        self._pass.session.check_stop()
        if not database.has_savepoints:
            self._counts += self._to.change(database, table, rows, self._keys)()
            return {}
        database.savepoint("tjob_rows")
        faults: tuple[type[Exception], ...] = (Refused, *database.row_errors)
        try:
            self._counts += self._to.change(database, table, rows, self._keys)()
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

    def open(self, pass_: Pass) -> Writer:
        return _Load(self.node, self.to, pass_)


@dataclass(frozen=True, kw_only=True)
class WriteTableOrReject(Transform):
    """Gives the rows that were taken and those that were not. With no destination, it takes all and writes none."""

    to: Destination | None

    def gives(self) -> tuple[str, ...]:
        return (self.node, f"{self.node}.reject")

    def harmless(self) -> bool:
        return self.to is None

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        reasons, pass_ = dict[int, tuple[str | None, str]](), worker.pass_
        if self.to and not pass_.session.environment.dry:
            with worker.turn(id(self)):
                load = pass_.notes[id(self)] = pass_.notes.get(id(self)) or _Load(self.node, self.to, pass_)
                reasons = load.load(batch)
                pass_.commit.rows_stored += len(batch) - len(reasons)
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

    def act(self, pass_: Pass) -> None:
        link = OpenConnection.of(self.to.connection, pass_.session)
        with link.using(pass_, f"cannot create {self.to.table}") as database:
            self.to.prepare(database, held=bool(link.holder))
