"""Reading, writing and making tables."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

from talend_nb.components.actions import Once
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.control.loops import iterate_over, row_keys
from talend_nb.components.databases.base import (
    FAMILY,
    connection_of,
    connection_option,
    note_writer,
    query_option,
    schema_option,
    statements_of,
    vendor_names,
)
from talend_nb.components.inputs import InputComponent, declared_schema
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, JobError
from talend_nb.runtime.connectors.reader import Reader
from talend_nb.runtime.databases.read import ReadDatabase
from talend_nb.runtime.databases.write import (
    COUNTS,
    ERROR_COLUMNS,
    CreateTable,
    Destination,
    WriteTable,
    WriteTableOrReject,
)
from talend_nb.runtime.engine.plan import Action
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred

TableAction = Literal[
    "none", "create", "create_if_missing", "drop_create", "drop_if_exists_and_create", "clear", "truncate",
    "create_if_not_exists",
]  # fmt: skip
DataAction = Literal[
    "insert", "update", "upsert", "delete", "insert_ignore", "replace", "insert_or_update", "update_or_insert",
    "insert_on_duplicate_key_update",
]  # fmt: skip
_KEYLESS = {"mysql": ("insert_ignore", "replace"), "postgres": ("insert_ignore",), "sqlite": ("insert_ignore",)}
"""The actions that can go by the table's own unique keys."""
_SAME = {
    "create_if_not_exists": "create_if_missing",
    **dict.fromkeys(("insert_or_update", "update_or_insert", "insert_on_duplicate_key_update"), "upsert"),
}


@dataclass(frozen=True, kw_only=True)
class DBInput(InputComponent):
    """Read the rows of a query, or of a whole table.

    The body is SQL in the database's own dialect. `:context.x` and `:node.KEY` are bound as parameters. An Iterate
    that starts here has a round for each row, which it reads as `name.column`.
    """

    talend_name = "tDBInput"
    own_options = ("columns", "query")
    aliases = vendor_names("Input")
    family = FAMILY
    icon = "database-in"
    body = "verbatim"
    step_types = (ReadDatabase,)
    keys = {**InputComponent.keys, "QUERY": "varchar", "CURRENT_ITERATION": "int"}
    iterates = True
    example = """
        context:
            least = 2
        connection local = sqlite(path=":memory:")
        numbers = tDBInput(connection=local):
            SELECT column1 AS n FROM (VALUES (1), (2), (3)) WHERE n >= :context.least
    """

    connection: str = connection_option()
    table: str | None = option("A table to read in full, instead of a query", None, kind="table")
    db_schema: str | None = schema_option()
    columns: Literal["name", "position"] = option(
        "Match the schema's columns to the query's by name, or by position from the left", "name"
    )
    query: str | None = query_option()
    rounding: bool = option(
        "Convert numbers to the declared type even if digits are lost: 1.9 becomes the int 1", False
    )

    def step(self, site: Site, **given: Any) -> Reader:
        connection = connection_of(site, self.connection)
        queries = statements_of(site, connection, self.query)
        if len(queries) > 1 or not (queries or self.table):
            hint = 'Write one SELECT under it, or give table="name". tDBRow runs other statements.'
            raise DefinitionError(f"{site.node.type} needs one query", site.node.type_span, hint)
        query = queries[0] if queries else ()
        return super().step(site, connection=connection, query=query, binding=self.columns, **given)

    def build(self, site: Site) -> Ports:
        ports = super().build(site)
        if site.loops:
            iterate_over(ports["main"], row_keys(site, site.name, ports["main"].columns), site)
        return ports

    def infer(self, step: ReadDatabase, site: Site) -> Inferred:
        site.job.state.conceal([step.connection.password])
        try:
            return step.infer(site.job.environment)
        except JobError as error:
            if f"connection {step.connection.name}" in site.job.written:
                error.hint = "If this job makes the table, run it once, or declare the columns with schema=."
            raise

    def settle(self, step: Any, inferred: Inferred) -> Reader:
        """A table's keys count only once they are written into the job."""
        return replace(step, columns=tuple(Column(c.name, c.type) for c in inferred.columns), inferred=True)


@dataclass(frozen=True, kw_only=True)
class DBOutput(Component):
    """Insert, update or delete the rows of a table.

    All is committed when the subjob has succeeded, or nothing is. A value that the table would round or cut is refused.
    """

    talend_name = "tDBOutput"
    step_types = (Destination,)
    own_options = ("key",)
    aliases = vendor_names("Output")
    family = FAMILY
    icon = "database-out"
    ports = ("main", "reject")
    keys = {"NB_LINE": "int", **{f"NB_LINE_{count}": "int" for count in COUNTS}, "QUERY": "varchar"}
    spellings = {"data_action": "action", "keys": "key"}
    example = """
        connection local = sqlite(path="local.db")
        orders = tFileInputDelimited(path="orders.csv")
        load = tDBOutput(orders, connection=local, table="orders", table_action="create_if_missing")
    """

    connection: str = connection_option()
    table: str = option("The table to write", kind="table")
    db_schema: str | None = schema_option()
    table_action: TableAction = option(
        "What to do to the table first: none; create it; create_if_missing (or create_if_not_exists); drop_create, "
        "which needs it to exist; drop_if_exists_and_create; or empty it with clear (DELETE) or truncate",
        "none",
    )
    action: DataAction = option(
        "What to do with each row: insert, update or delete it. If its key exists, upsert updates that row, "
        "insert_ignore keeps it and replace replaces it. The other choices are Talend's names for upsert",
        "insert",
    )
    key: tuple[str, ...] = option(
        'The columns that identify a row, such as ["id"]. By default, the schema\'s keys', (), fixed=True
    )
    rounding: bool = option("Round numbers and times to fit their columns, instead of refusing the row", False)
    on_error: Literal["fail", "skip"] = option(
        "For a refused row, if the reject port is not linked: fail stops the job, skip drops the row", "fail"
    )

    def build(self, site: Site) -> Ports:
        to, columns = self._destination(site), site.input.columns
        note_writer(site, to.connection)
        input, looking = site.wiring.tap(site.input), site.job.previewing or site.job.environment.purpose.is_test
        if to.on_error == "fail" and not looking:
            site.wiring.add(WriteTable(site.name, input, to=to))
        if looking and to.on_error != "fail":
            site.notice("only a run writes, so here the database refuses no row")
        # With nothing to reject, this step only gives the ports their flows.
        step = WriteTableOrReject(site.name, input, to=None if looking or to.on_error == "fail" else to)
        main, added = site.wiring.start(step, columns), {column.name.casefold() for column in ERROR_COLUMNS}
        rejected = (*(column for column in columns if column.name.casefold() not in added), *ERROR_COLUMNS)
        return {"main": main, "reject": site.wiring.flow(site.name, step.gives()[1], rejected)}

    def _destination(self, site: Site) -> Destination:
        columns, action = site.input.columns, _SAME.get(self.action, self.action)
        if keys := {site.column(name, "key")[0] for name in self.key}:
            columns = tuple(replace(column, key=column.name in keys) for column in columns)
        goes_by_table = action in _KEYLESS.get(connection_of(site, self.connection).kind, ())
        if action != "insert" and not goes_by_table and not any(column.key for column in columns):
            hint = 'Give key=["id"], or mark a column as key in the schema.'
            raise DefinitionError(f"{self.action} needs a key", site.span_of("action"), hint)
        if action == "update" and all(column.key for column in columns):
            raise DefinitionError("every column is a key, so there is nothing to update", site.span_of("action"))
        return self.as_step(
            Destination,
            connection=connection_of(site, self.connection),
            columns=tuple(replace(column, pattern=None) for column in columns),
            table_action=_SAME.get(self.table_action, self.table_action),
            action=action,
            on_error="reject" if "reject" in site.linked else self.on_error,
        )


@dataclass(frozen=True, kw_only=True)
class CreateTableComponent(Once):
    """Make a table with the given columns."""

    talend_name = "tCreateTable"
    step_types = (Destination,)
    own_options = ("schema", "table_action")
    family = FAMILY
    icon = "database"
    body = "lines"
    example = """
        connection local = sqlite(path="local.db")
        make = tCreateTable(connection=local, table="payments"):
            id: int key
            amount: decimal(10,2) not null
    """

    connection: str = connection_option()
    table: str = option("The table to make")
    db_schema: str | None = schema_option()
    schema: str | None = option("Name of a schema with the columns, instead of lines below", None, kind="schema")
    table_action: TableAction = option(
        "If the table exists: create fails, create_if_missing (or create_if_not_exists) keeps it, "
        "drop_if_exists_and_create replaces it. drop_create, clear, truncate and none need it to exist, as in "
        "tDBOutput",
        "create",
    )

    def action(self, site: Site) -> Action:
        if not (columns := declared_schema(site, self.schema)):
            raise DefinitionError("tCreateTable needs columns", site.node.type_span, "For example: id: int key")
        note_writer(site, connection := connection_of(site, self.connection))
        action = _SAME.get(self.table_action, self.table_action)
        return CreateTable(
            site.name, to=self.as_step(Destination, connection=connection, columns=columns, table_action=action)
        )
