"""Statements and transactions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.actions import Once, OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.databases.base import (
    FAMILY,
    connection_of,
    connection_option,
    note_writer,
    query_option,
    statements_of,
    vendor_names,
)
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.runtime.databases.statements import EndTransaction, HoldTransaction, RunStatements
from talend_nb.runtime.engine.plan import Action

_EXAMPLE = """
    connection local = sqlite(path="local.db")
    begin = tDBConnection(connection=local)
    orders = tFileInputDelimited(path="orders.csv")
    load = tDBOutput(orders, connection=local, table="orders", table_action="create_if_missing")
    keep = tDBCommit(connection=local, close=false)
    undo = tDBRollback(connection=local)
    finish = tDBClose(connection=local)
    OnSubjobOk begin -> orders
    OnSubjobOk orders -> keep
    OnSubjobError orders -> undo
    OnSubjobOk keep -> finish
"""


@dataclass(frozen=True, kw_only=True)
class DBRow(OnceOrEachRow):
    """Run SQL statements, once or for each row of an input.

    `:context.x` and `:input.column` are bound as parameters.
    """

    talend_name = "tDBRow"
    aliases = vendor_names("Row")
    family = FAMILY
    icon = "sql"
    body = "verbatim"
    keys = {"NB_LINE_AFFECTED": "int", "QUERY": "varchar"}
    example = """
        connection local = sqlite(path="local.db")
        note = tDBRow(connection=local):
            CREATE TABLE IF NOT EXISTS runs (job TEXT);
            INSERT INTO runs VALUES (:job.name)
    """

    connection: str = connection_option()
    query: str | None = query_option()
    on_error: Literal["fail", "skip"] = option(
        "If a statement fails: fail stops the job, skip goes on (not possible on DuckDB)", "fail"
    )

    def action(self, site: Site) -> Action:
        note_writer(site, connection := connection_of(site, self.connection))
        if not (statements := statements_of(site, connection, self.query)):
            raise DefinitionError(f"{site.node.type} needs SQL under it", site.node.type_span)
        return RunStatements(site.name, connection=connection, statements=statements, on_error=self.on_error)


@dataclass(frozen=True, kw_only=True)
class _OnConnection(Once):
    family = FAMILY
    icon = "database"
    example = _EXAMPLE

    connection: str = connection_option()


@dataclass(frozen=True, kw_only=True)
class DBConnection(_OnConnection):
    """Hold a connection's transaction open across subjobs, until tDBCommit or tDBRollback."""

    talend_name = "tDBConnection"
    step_types = (HoldTransaction,)
    aliases = vendor_names("Connection")

    auto_commit: bool = option("Only connect, and let each subjob commit its own work", False)

    def action(self, site: Site) -> Action:
        return self.as_step(HoldTransaction, node=site.name, connection=connection_of(site, self.connection))


@dataclass(frozen=True, kw_only=True)
class DBCommit(_OnConnection):
    """Commit the transaction that a tDBConnection holds."""

    talend_name = "tDBCommit"
    aliases = vendor_names("Commit")

    close: bool = option("Close the connection afterwards. With false, a new transaction is held open", True)

    def action(self, site: Site) -> Action:
        return EndTransaction(
            site.name, connection=connection_of(site, self.connection), outcome="commit", close=self.close
        )


@dataclass(frozen=True, kw_only=True)
class DBRollback(_OnConnection):
    """Undo the transaction that a tDBConnection holds."""

    talend_name = "tDBRollback"
    aliases = vendor_names("Rollback")

    close: bool = option("Close the connection afterwards. With false, a new transaction is held open", True)

    def action(self, site: Site) -> Action:
        connection = connection_of(site, self.connection)
        if sum(known is connection for known in site.job.connections.values()) < 2:  # a tDBConnection is another name
            hint = f"Start the job with tDBConnection(connection={connection.name})."
            raise DefinitionError(
                "there is nothing to roll back: each subjob commits its own work", site.node.type_span, hint
            )
        return EndTransaction(site.name, connection=connection, outcome="rollback", close=self.close)


@dataclass(frozen=True, kw_only=True)
class DBClose(_OnConnection):
    """Close a connection. It fails if that would lose uncommitted work."""

    talend_name = "tDBClose"
    aliases = vendor_names("Close")

    def action(self, site: Site) -> Action:
        return EndTransaction(site.name, connection=connection_of(site, self.connection))
