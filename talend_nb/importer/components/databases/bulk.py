"""Loads that Talend makes through a file. Our writers use each database's quick way by themselves."""

from __future__ import annotations

from talend_nb.importer.components.databases.connections import Server, named, server_of
from talend_nb.importer.components.databases.tables import destination, table_action_of, to_table
from talend_nb.importer.studio.part import Part, imports

_FILE_SETTINGS = """
    CREATE INCLUDEHEADER USE_FIELDS_ENCLOSURE USE_DATE_PATTERN TRAILING_NULLCOLS SET_NLS_TERRITORY PRESERVE_BLANKS
    CONVERT_COLUMN_TABLE_TO_UPPERCASE CSV_OPTIONS HEADER USE_STANDARD_CONFORMING_STRINGS CHECK_DISK_SPACE CONTAINS_NULL
    RECORD_CONTAIN_NULL DELETE_LOCALFILE LOCAL
"""
_ORACLE = {"INSERT": None, "APPEND": None, "REPLACE": "clear", "TRUNCATE": "truncate"}
"""What SQL*Loader does to the table first."""
_MYSQL = {"INSERT": "insert_ignore", "IGNORE": "insert_ignore", "REPLACE": "replace"}
"""A load from the client's own file passes over the rows whose key is there."""


def _is_file_used(part: Part) -> bool:
    path = "".join(part.raw("FILENAME", "FILE").split())
    others = (node for node in part.draft.nodes.values() if not node.type.endswith("OutputBulkExec"))
    return any("Input" in node.type and "".join(node.text("FILENAME").split()) == path for node in others)


def _actions(part: Part, server: Server) -> tuple[str | None, str]:
    """What is done with the rows, and with the table before that."""
    table_action = table_action_of(part, "TABLE_ACTION")
    asked = part.raw(setting := "ACTION" if "ACTION" in part.parameters else "DATA_ACTION").upper() or "INSERT"
    if server.is_oracle and asked in _ORACLE and (table_action == "none" or not _ORACLE[asked]):
        return "insert", _ORACLE[asked] or table_action
    action = {"INSERT": "insert", "UPDATE": "update", **(_MYSQL if server.kind == "mysql" else {})}.get(asked)
    if not action:
        part.refuse(setting)
    return action, table_action


@imports(*named("OutputBulkExec"))
def bulk_output(part: Part) -> None:
    """It becomes a tDBOutput, and no file is written. A row that the table cannot take fails the job."""
    part.ignore(_FILE_SETTINGS)
    action, table_action = _actions(part, server := server_of(part))
    if _is_file_used(part):
        part.refuse("FILENAME", "another component reads the file")
    if server.vendor == "MSSql" and (part.number("FIRST_ROW") or 1) != 1 + part.flag("INCLUDEHEADER"):
        part.refuse("FIRST_ROW")
    if part.rows("OPTIONS") or part.rows("OTHER_CONFIGURATION"):
        part.refuse("OPTIONS" if part.rows("OPTIONS") else "OTHER_CONFIGURATION")
    columns, makes = part.columns(), "create" in table_action
    fields = to_table(part, server, columns, makes, empty_is_null=server.vendor == "MSSql")
    keys = tuple(field.name for field, column in zip(fields, columns, strict=True) if column.key)
    part.write(
        becomes="tDBOutput",
        **destination(part, server),
        table_action=table_action,
        action=action,
        key=keys if makes or action == "update" else (),
        rounding=True,
    )
