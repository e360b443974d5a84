"""Statements that give no rows, and transactions that outlast a pass."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

from talend_nb.runtime.databases.base import Database
from talend_nb.runtime.databases.connection import Connection, Query, as_text
from talend_nb.runtime.databases.links import OpenConnection
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action

_WRITES_NOTHING = re.compile(r"(?i)\s*(SET|SHOW|USE|PRAGMA|ANALYZE|LOCK)\b")
_STAYS_IN_TRANSACTION = re.compile(r"(?i)\s*(INSERT|UPDATE|DELETE|MERGE|REPLACE|SELECT|WITH|SET|SHOW|USE)\b")
_COMMITS = re.compile(r"(?i)\s*(COMMIT|END)\b")


@dataclass(frozen=True, kw_only=True)
class RunStatements(Action):
    connection: Connection
    statements: tuple[Query, ...]
    on_error: str = "fail"

    def act(self, pass_: Pass) -> None:
        link = OpenConnection.of(self.connection, pass_.session)
        with link.using(pass_, f"{self.connection.name} refused the statement") as database:
            changed = 0
            for statement in self.statements:
                pass_.session.leave(self.node, QUERY=(text := as_text(statement)).strip())
                if not _WRITES_NOTHING.match(text):
                    link.unrepeatable.add(f"the statements of {self.node} were committed")
                if _COMMITS.match(text) or (link.commits_unasked and not _STAYS_IN_TRANSACTION.match(text)):
                    link.note_committed()
                changed += (
                    database.execute(*statement)
                    if self.on_error == "fail"
                    else self._attempt(database, statement, pass_)
                )
        pass_.notes[self.node, "changed"] = total = pass_.notes.get((self.node, "changed"), 0) + changed
        pass_.commit.rows_stored += changed
        pass_.session.leave(self.node, NB_LINE_AFFECTED=total)

    def _attempt(self, database: Database, statement: Query, pass_: Pass) -> int:
        """A statement that is refused spoils nothing else in the transaction."""
        if not database.has_savepoints:
            return database.execute(*statement)
        database.savepoint("tjob_statement")
        changed, refusal = 0, None
        try:
            changed = database.execute(*statement)
        except database.errors as error:
            pass_.session.check_stop()
            pass_.session.leave(self.node, ERROR_MESSAGE=(refusal := database.explain(error)[1]))
            pass_.session.skip(self.node, "action", f"skipped a statement: {refusal}")
        with suppress(*database.errors):  # the statement may have committed, which ends all savepoints
            database.release("tjob_statement", undo=refusal is not None)
        return changed


@dataclass(frozen=True, kw_only=True)
class HoldTransaction(Action):
    connection: Connection
    auto_commit: bool = False

    def act(self, pass_: Pass) -> None:
        link = OpenConnection.of(self.connection, pass_.session)
        link.open()
        link.holder = link.holder or (None if self.auto_commit else self.node)


@dataclass(frozen=True, kw_only=True)
class EndTransaction(Action):
    connection: Connection
    outcome: str | None = None
    """`commit` or `rollback`. With neither, there must be nothing to lose."""
    close: bool = True

    def act(self, pass_: Pass) -> None:
        link = OpenConnection.of(self.connection, pass_.session)
        if self.outcome == "commit":
            link.commit()
        elif self.outcome is None:
            link.require_settled()
        link.rollback()
        if self.close:
            link.holder = None
            link.close()
