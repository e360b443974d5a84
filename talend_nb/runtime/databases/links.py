"""A run's open connections, and whose transaction each is in."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module

import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.databases.base import Batches, Database, Refused
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.spool import Spool, unnumbered
from talend_nb.runtime.system.stopping import held

_CLASSES = {
    "duckdb": "duck.DuckDB",
    "sqlite": "sqlite.SQLite",
    "postgres": "postgres.Postgres",
    "mysql": "mysql.MySQL",
    "sqlalchemy": "alchemy.Alchemy",
}


def connect(connection: Connection, environment: Environment, create: bool = False) -> Database:
    """It is read-only if the environment is dry. Only with `create` is a missing file made."""
    if connection.path not in (None, ":memory:"):
        path = environment.path(connection.path or "")
        if not path.exists() and (environment.dry or not create):
            raise JobError(f"the database {connection.path} does not exist")
        path.parent.mkdir(parents=True, exist_ok=True)
        connection = replace(connection, path=str(path))
    module, name = _CLASSES[connection.kind].split(".")
    database: Database = getattr(import_module(f"{__package__}.{module}"), name)(connection, environment.dry)
    with explained(database, f"cannot connect to {connection.name}"):
        database.open()
    return database


@contextmanager
def explained(database: Database, what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(error, (Refused, *getattr(database, "errors", ()))):
            raise
        raise JobError(f"{what}: {database.explain(error)[1]}") from None


class OpenConnection:
    """Its transaction ends with each pass, unless a tDBConnection holds it."""

    def __init__(self, connection: Connection, session: Session):
        self.connection = connection
        self.holder: str | None = None
        self.changed = False
        """Whether the transaction has written."""
        self.unrepeatable: set[str] = set()
        """What the transaction has done that must not be done twice."""
        self._session = session
        self._database: Database | None = None
        self._lock = threading.RLock()
        self._begun = self._lost = False
        self._pass: Pass | None = None
        self._park: Callable[[], None] | None = None
        session.state.conceal([connection.password])
        session.cleanup.callback(self.close)
        session.run.on_stop.append(self._interrupt)
        session.unfinished.append(self._in_transaction)
        session.last_checks.append(self.require_settled)

    @staticmethod
    def of(connection: Connection, session: Session) -> OpenConnection:
        if connection not in session.resources:
            session.resources[connection] = OpenConnection(connection, session)
        return session.resources[connection]

    def open(self, create: bool = True) -> Database:
        self._database = self._database or connect(self.connection, self._session.environment, create)
        return self._database

    @contextmanager
    def using(self, pass_: Pass, what: str, writes: bool = True) -> Iterator[Database]:
        with self._lock, explained(database := self.open(writes), what):
            if self._park:
                self._park()
            if not self._begun:
                database.begin()
                self._begun = True
            if self._pass is None:
                if self.holder and database.has_savepoints:
                    database.savepoint("tjob_pass")
                self._pass = pass_ = pass_.outermost
                pass_.commit.transactions.append(self)
                pass_.cleanup.callback(self._undo, self.changed)
            self.changed |= writes
            yield database

    def stream(self, pass_: Pass, what: str, start: Callable[[Database], Batches]) -> Iterator[pa.Table]:
        """A connection does one thing at a time: if another component needs it, the rest of the rows are put aside."""

        batches: Batches

        def park() -> None:
            nonlocal batches
            self._park, spool = None, Spool(pass_.settings.spool_bytes)
            pass_.cleanup.callback(spool.discard)
            for batch in batches:
                pass_.session.check_stop()
                spool.write(batch)
            batches = (unnumbered(batch) for batch in (spool.batches() if spool.count else ()))

        with self.using(pass_, what, writes=False) as database:
            batches, self._park = start(database), park
        try:
            while True:
                with self._lock, explained(database, what):
                    batch = next(batches, None)
                    if batch is None:
                        self._park = None if self._park is park else self._park
                        return
                yield batch
        finally:
            with self._lock, suppress(*database.errors):
                if self._park is park and self.changed:
                    self._park = None
                    for _ in batches:  # the only way to get the connection back with its transaction
                        pass
                elif self._park is park:
                    batches.close()
                    self.close()

    @property
    def name(self) -> str:
        return f"the database {self.connection.name}"

    @property
    def is_final(self) -> bool:
        return self.changed and not self.holder

    def check(self) -> None:
        if self.is_final and self._database:
            with explained(self._database, f"cannot commit to {self.connection.name}"):
                self._database.check()

    def risk(self) -> int:
        with explained(database := self.open(), f"cannot commit to {self.connection.name}"):
            return database.risk()

    def keep(self) -> None:
        if not self.holder:
            self.commit()
        elif (database := self.open()).has_savepoints:
            with explained(database, self.connection.name), suppress(*database.errors if self.commits_unasked else ()):
                database.release("tjob_pass")
        self._pass = None

    @property
    def commits_unasked(self) -> bool:
        """Whether a user's statement may have ended the transaction, and its savepoints with it."""
        return (self.connection.url or self.connection.kind).startswith(("mysql", "mariadb", "oracle"))

    def _undo(self, changed_before: bool) -> None:
        if self._pass is None:
            return
        self._pass = None
        if self.holder and self._database and self._database.has_savepoints:
            with suppress(*self._database.errors):
                self._database.release("tjob_pass", undo=True)
                self.changed = changed_before
                return
        lost = self._lost or changed_before
        self.rollback()
        self._lost = lost

    def commit(self) -> None:
        if self._lost:
            raise JobError(f"the transaction of {self.holder} cannot be committed: a failure has rolled it back")
        self.note_committed()
        if self._begun and self._database:
            with held(), explained(self._database, f"cannot commit to {self.connection.name}"):
                self._database.commit()
        self._begun = self.changed = False

    def note_committed(self) -> None:
        """Called before whatever may commit."""
        if self.unrepeatable and (undo := self._session.undo):
            undo.for_good(f"{min(self.unrepeatable)} in {self.connection.name}")
        self.unrepeatable.clear()

    def rollback(self) -> None:
        self.unrepeatable.clear()
        if self._begun and self._database:
            try:
                self._database.rollback()
            except self._database.errors:
                self.close()
        self._begun = self.changed = self._lost = False

    def _in_transaction(self) -> bool:
        """A resumed run holds a transaction again only if tPrejob does that."""
        subjobs = self._session.plan.subjobs
        return self.changed or any(self.holder in one.nodes and one.phase != "prejob" for one in subjobs)

    def require_settled(self) -> None:
        if self.changed:
            hint = "Trigger a tDBCommit after the last component that writes."
            message = f"what was written to {self.connection.name} was never committed, and is rolled back"
            raise JobError(message, hint=hint, node=self.holder)

    def close(self) -> None:
        database, self._database, self._park, self._begun = self._database, None, None, False
        if database:
            with suppress(*database.errors):
                database.close()

    def _interrupt(self) -> None:
        pass_ = self._pass
        if (database := self._database) and not (pass_ and pass_.commit.under_way):
            with suppress(*database.errors):
                database.interrupt()
