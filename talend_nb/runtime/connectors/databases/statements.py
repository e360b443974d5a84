"""Statements that give no rows, and transactions that outlast a pass."""

from __future__ import annotations

from dataclasses import dataclass

from talend_nb.runtime.connectors.databases.connection import Connection, Query
from talend_nb.runtime.connectors.databases.links import Link
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Action


@dataclass(frozen=True, kw_only=True)
class RunStatements(Action):
    connection: Connection
    statements: tuple[Query, ...]

    def act(self, job: Pass) -> None:
        link = Link.of(self.connection, job.session)
        with link.using(job, f"{self.connection.name} refused the statement") as database:
            changed = sum(database.execute(*statement) for statement in self.statements)
        job.notes[self.node, "changed"] = total = job.notes.get((self.node, "changed"), 0) + changed
        job.commit.rows_stored += changed
        job.session.leave(self.node, NB_LINE_AFFECTED=total)


@dataclass(frozen=True, kw_only=True)
class HoldTransaction(Action):
    connection: Connection
    auto_commit: bool = False

    def act(self, job: Pass) -> None:
        link = Link.of(self.connection, job.session)
        link.open()
        link.holder = link.holder or (None if self.auto_commit else self.node)


@dataclass(frozen=True, kw_only=True)
class EndTransaction(Action):
    connection: Connection
    outcome: str | None = None
    """`commit` or `rollback`. With neither, there must be nothing to lose."""
    close: bool = True

    def act(self, job: Pass) -> None:
        link = Link.of(self.connection, job.session)
        if self.outcome == "commit":
            link.commit()
        elif self.outcome is None:
            link.require_settled()
        link.rollback()
        if self.close:
            link.holder = None
            link.close()
