"""Slowly changing dimensions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.databases.base import (
    FAMILY,
    connection_of,
    connection_option,
    note_writer,
    schema_option,
    vendor_names,
)
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions.scope import find_name
from talend_nb.runtime.databases.history import Dimension, moment_of
from talend_nb.runtime.databases.write import WriteTable
from talend_nb.runtime.engine.plan import Template


@dataclass(frozen=True, kw_only=True)
class DBSCD(Component):
    """Keep a slowly changing dimension, of types 1 and 2.

    A change in a `type2` column ends the current version and starts another. A change in any other column is made in
    all versions. The current version has no end. The table is made if it is missing.
    """

    talend_name = "tDBSCD"
    step_types = (Dimension,)
    own_options = ("key", "type1", "start_from_input")
    aliases = vendor_names("SCD")
    family = FAMILY
    icon = "database"
    keys = {"NB_LINE": "int", "NB_LINE_INSERTED": "int", "NB_LINE_UPDATED": "int"}
    example = """
        connection local = sqlite(path="local.db")
        orders = tFileInputDelimited(path="orders.csv")
        history = tDBSCD(orders, connection=local, table="history", key=["id"], type2=["amount"], version="version")
    """

    connection: str = connection_option()
    table: str = option("The dimension table to update", kind="table")
    key: tuple[str, ...] = option(
        'The business key: columns that identify a record, such as ["customer_id"]', fixed=True
    )
    db_schema: str | None = schema_option()
    type0: tuple[str, ...] = option("The columns that keep their first value", (), fixed=True)
    type1: tuple[str, ...] = option(
        "Columns that are overwritten, with no history. By default, all others", (), fixed=True
    )
    type2: tuple[str, ...] = option("Columns in which a change starts a new version of the record", (), fixed=True)
    start: str = option('The table\'s column for when a version began; "" for none', "scd_start", fixed=True)
    end: str = option('The table\'s column for when a version ended; "" for none', "scd_end", fixed=True)
    start_from_input: bool = option(
        "Take each version's start from the input's column of that name, instead of the time of the run",
        False,
        fixed=True,
    )
    open_end: str | None = option(
        "The end date to give current versions instead of null, such as 2500-01-01", None, check=moment_of, fixed=True
    )
    version: str | None = option("Name of a column that numbers each record's versions", None, fixed=True)
    active: str | None = option("Name of a column that is true for the current version", None, fixed=True)
    surrogate: str | None = option("Name of a surrogate key column, which numbers all rows", None, fixed=True)
    rounding: bool = option("Round numbers and times to fit their columns, instead of refusing the row", False)
    on_error: Literal["fail", "skip"] = option(
        "For a row that the database refuses: fail stops the job, skip drops the row", "fail"
    )

    def build(self, site: Site) -> Ports:
        note_writer(site, connection := connection_of(site, self.connection))
        keys, type0, type1, type2 = (
            tuple(site.column(name, role)[0] for name in getattr(self, role))
            for role in ("key", "type0", "type1", "type2")
        )
        since = site.column(self.start, "start")[0] if self.start_from_input else None
        named = [*keys, *type0, *type1, *type2, *filter(None, [since])]
        if type2 and not self.end:
            raise DefinitionError("a history needs a column for the end of each version", site.span_of("end"))
        if not keys or len(set(named)) < len(named):
            raise DefinitionError("tDBSCD needs a key, and each column can have only one role", site.span_of("key"))
        columns = tuple(
            replace(c, key=c.name in keys, pattern=None) for c in site.input.columns if c.name in named or not type1
        )
        for role in (*["start"] * (not since), "end", "version", "active", "surrogate"):
            if (name := getattr(self, role)) and find_name(name, [column.name for column in columns]):
                raise DefinitionError(f'there is already a column "{name}"', site.span_of(role))
        given = {
            "connection": connection,
            "columns": columns,
            "type0": type0,
            "type2": type2,
            "table_action": "create_if_missing",
        }
        if not site.job.previewing:
            to = self.as_step(Dimension, now=Template("${job.started}"), since=since, **given)
            site.wiring.add(WriteTable(site.name, site.wiring.tap(site.input), to=to))
        return {"main": site.input}
