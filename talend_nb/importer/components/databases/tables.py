"""Reading, writing and making tables, and other statements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from talend_nb.importer.components.databases.connections import Server, named, server_of
from talend_nb.importer.components.databases.queries import query_of
from talend_nb.importer.studio.columns import Fields, field_of, lax
from talend_nb.importer.studio.items import TalendColumn
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Field
from talend_nb.runtime.types.schema import ANY_DECIMAL

_TABLE_ACTIONS = {
    "CREATE_IF_NOT_EXISTS": "create_if_missing", "CREATE_IF_NOT_EXIST": "create_if_missing",
    "DROP_IF_EXIST_CREATE": "drop_if_exists_and_create", "TRUNCATE_REUSE_STORAGE": "truncate",
}  # fmt: skip
_UPSERTS = ("INSERT_OR_UPDATE", "UPDATE_OR_INSERT", "SINGLE_INSERT_OR_UPDATE", "INSERT_ON_DUPLICATE_KEY_UPDATE")
_TUNING = (
    "USE_BATCH USE_BATCH_SIZE USE_BATCH_AND_USE_CONN EXTENDINSERT ENABLE_DEBUG_MODE SAVE_POINT USE_CURSOR ENABLE_STREAM"
)


def stored_field(column: TalendColumn) -> Field:
    """A database gives each of its decimals the same places, so a plain decimal is exact, and quicker."""
    field = lax(field_of(column))
    return replace(field, type=f"decimal(38,{column.precision})") if _has_places(column) else field


def _has_places(column: TalendColumn) -> bool:
    return column.type == "BigDecimal" and 0 <= column.precision <= 18


@imports(*named("Input"))
def table_input(part: Part) -> None:
    """A decimal with more places than its column's precision fails the job."""
    part.ignore(_TUNING)
    server, (body, query), fields = server_of(part), query_of(part), tuple(map(stored_field, part.columns()))
    schema = part.schema(fields := fields or (Field("column1", "varchar"),))
    part.write(
        body,
        becomes="tDBInput",
        connection=server.connection,
        query=query,
        schema=schema,
        columns="position",
        rounding=True,
    )
    trimmed = part.ticked("TRIM_COLUMN", "TRIM") if not part.flag("TRIM_ALL_COLUMN") else [f.name for f in fields]
    texts = (field.name for field in fields if field.type == "varchar" and field.name in trimmed)
    part.gives(fields, sources={name: f"StringHandling.TRIM({name})" for name in texts})


@imports(*named("Row"))
def statement(part: Part) -> None:
    part.ignore(_TUNING)
    server, (body, query) = server_of(part), query_of(part)
    if part.links("REJECT"):
        part.refuse("REJECT", "linked")
    part.write(body, becomes="tDBRow", connection=server.connection, query=query, on_error=part.on_error())


def table_action_of(part: Part, name: str) -> str:
    action = part.raw(name).upper() or "NONE"
    return _TABLE_ACTIONS.get(action, action.lower())


def destination(part: Part, server: Server) -> dict[str, Any]:
    """SQLAlchemy takes a name in lower case for one that Oracle does not mind the case of."""
    table = part.text("TABLE")
    own = part.text("ALTERNATE_SCHEMA") if part.flag("USE_ALTERNATE_SCHEMA") else server.schema
    lowered = part.flag("CONVERT_COLUMN_TABLE_TO_LOWERCASE") | server.is_oracle
    table, own = (one.lower() if lowered and isinstance(one, str) and "${" not in one else one for one in (table, own))
    return {"connection": server.connection, "table": table, "db_schema": own}


def in_table(column: TalendColumn, given: Field | None, server: Server, makes: bool) -> Field:
    """The column as it goes to the database: by its name there, and with the type that a new table is to have."""
    name = (column.db_name or column.name).strip('`"[]')
    field = replace(field_of(column), name=name.lower() if server.is_oracle and makes else name)
    if column.type == "BigDecimal" and makes and _has_places(column):
        digits = column.length if column.precision < column.length <= 38 else 38
        return replace(field, type=f"decimal({digits},{column.precision})")
    if column.type == "BigDecimal" and makes:
        return replace(field, type=given.type if given and given.type != "bigdecimal" else ANY_DECIMAL)
    if column.type == "Date" and makes and column.db_type in ("DATE", "TIME") and not server.is_oracle:
        return replace(field, type=column.db_type.lower(), pattern=None)
    return field


def to_table(
    part: Part, server: Server, columns: Sequence[TalendColumn], makes: bool, empty_is_null: bool = False
) -> Fields:
    """Gives the input the table's columns."""
    fields = tuple(in_table(column, part.row.get(column.name), server, makes) for column in columns)
    sources = {
        field.name: column.name * (column.name in part.row) for field, column in zip(fields, columns, strict=True)
    }
    texts = (field.name for field in fields if empty_is_null and field.type == "varchar" and sources[field.name])
    sources |= {name: f'"".equals({sources[name]}) ? null : {sources[name]}' for name in texts}
    part.inputs[0] = part.fitted(part.input, fields, "in", sources)
    return fields


@imports(*named("Output"))
def table_output(part: Part) -> None:
    """All of a subjob's rows are committed together. A new table has our types, with no limit on the length of text.
    A value that does not fit makes a bad row, also where MySQL's INSERT IGNORE would cut it. With additional columns,
    it becomes a tDBRow for each row.
    """
    part.ignore(f"{_TUNING} USE_TIMESTAMP_FOR_DATE_TYPE TRIM_CHAR IDENTITY_INSERT CONVERT_COLUMN_TABLE_TO_UPPERCASE")
    server, table_action = server_of(part), table_action_of(part, "TABLE_ACTION")
    action = part.raw("DATA_ACTION").upper()
    goes_by_table = action in ("INSERT_IGNORE", "REPLACE") and server.kind == "mysql"
    action = "upsert" if action in _UPSERTS else action.lower().replace("if_not_exist", "ignore") or "insert"
    makes = "create" in table_action
    columns, keys = _written(part, "insert" if goes_by_table else action, makes)
    columns = _without_identity(part, columns, action, makes)
    if part.rows("ADD_COLS") and action == "insert" and table_action == "none" and not part.links("REJECT"):
        _insert_with_sql(part, server, columns)
        return
    _refuse_unsupported(part, action, keys)
    fields = to_table(part, server, columns, makes) if columns and part.inputs else part.input.fields
    names = {column.name: field.name for column, field in zip(columns, fields, strict=False)}
    needs_key = makes or not (action == "insert" or goes_by_table)
    part.write(
        becomes="tDBOutput",
        **destination(part, server),
        table_action=table_action,
        action=action,
        key=tuple(names.get(column.name, column.name) for column in keys) if needs_key else (),
        rounding=True,
        on_error=part.on_error(),
    )
    part.rejects(part.input.fields, Field("errorCode", "varchar"), Field("errorMessage", "varchar"), sources=names)
    part.gives(part.input.fields, sources=names)


def _refuse_unsupported(part: Part, action: str, keys: list[TalendColumn]) -> None:
    for table in ("ADD_COLS", *["DUPLICATED_KEYS"] * (action == "upsert")):
        if part.rows(table):
            part.refuse(table)
    if part.flag("SUPPORT_NULL_WHERE") and action != "insert" and any(column.nullable for column in keys):
        part.refuse("SUPPORT_NULL_WHERE")


def _without_identity(part: Part, columns: list[TalendColumn], action: str, makes: bool) -> list[TalendColumn]:
    """The database numbers that column by itself."""
    if not part.flag("SPECIFY_IDENTITY_FIELD") or (part.flag("IDENTITY_INSERT") and not makes):
        return columns
    own = [column for column in columns if column.name == part.raw("IDENTITY_FIELD")]
    is_key = action != "insert" and any(column.key for column in own)
    if makes or (own and (part.outputs or (is_key and action not in ("update", "delete")))):
        part.refuse("SPECIFY_IDENTITY_FIELD")
    return [column for column in columns if is_key or column not in own]


def _insert_with_sql(part: Part, server: Server, columns: Sequence[TalendColumn]) -> None:
    """An additional column has SQL for its value. Where it replaces a column, `?` is that column's value."""
    values = {c.name: (c.db_name or c.name, f":{part.input.link}.{c.name}") for c in columns}
    pairs = dict(values)
    for place, row in enumerate(part.rows("ADD_COLS")):
        name, sql = (literal_text(row.get(cell, "")) for cell in ("NAME", "SQL"))
        replaced = values.get(row.get("REFCOL", "")) if row.get("POS") == "REPLACE" else None
        if not name or not sql or ("?" in sql and not replaced):
            part.refuse("ADD_COLS")
        elif replaced:
            pairs.pop(row["REFCOL"], None)
        pairs[str(place)] = str(name), str(sql).replace("?", replaced[1] if replaced else "?")
    table = joined(server.schema, "." if server.schema else "", part.text("TABLE"))
    if not isinstance(table, str):
        part.refuse("TABLE")
    names, given = (", ".join(listed) for listed in zip(*pairs.values(), strict=True))
    sql = f"INSERT INTO {table} ({names})\nVALUES ({given})"
    part.write(sql, becomes="tDBRow", connection=server.connection, on_error=part.on_error())


def _written(part: Part, action: str, makes: bool) -> tuple[list[TalendColumn], list[TalendColumn]]:
    """The columns that go to the table, and its keys."""
    columns = list(part.columns())
    if not part.flag("USE_FIELD_OPTIONS"):
        return columns, [column for column in columns if column.key]
    named_keys = part.ticked("FIELD_OPTIONS", "DELETE_KEY" if action == "delete" else "UPDATE_KEY")
    keys = [c for c in columns if (c.key if action == "insert" else c.name in named_keys)]
    inserted = set(part.ticked("FIELD_OPTIONS", "INSERTABLE"))
    updated = {*part.ticked("FIELD_OPTIONS", "UPDATABLE"), *named_keys}
    kept = {"insert": inserted, "delete": set(named_keys)}.get(action, updated)
    if (action == "upsert" and inserted != updated) or ((makes or part.outputs) and len(kept) < len(columns)):
        part.refuse("FIELD_OPTIONS")
    return [column for column in columns if column.name in kept], keys


_DATABASE_TYPES = {
    "MYSQL": ("Mysql", "MYSQL"), "POSTGRE": ("Postgresql", "POSTGRE"), "DBORACLE": ("Oracle", "ORACLE"),
    "MSSQL": ("MSSql", "MSSQL"), "DB2": ("DB2", "DB2"), "REDSHIFT": ("Redshift", "REDSHIFT"),
}  # fmt: skip


@imports("tCreateTable")
def create_table(part: Part) -> None:
    """The table has our types, with no limit on the length of text."""
    part.ignore("CASESENSITIVE VERTICA_USE_CASCADE VERTICA_CREATE_PROJECTION")
    if part.raw("DBTYPE") not in _DATABASE_TYPES:
        part.refuse("DBTYPE")
    vendor, ending = _DATABASE_TYPES.get(part.raw("DBTYPE"), _DATABASE_TYPES["MYSQL"])
    server = server_of(part, vendor, f"CONNECTION_{ending}")
    fields = [
        replace(in_table(column, None, server, True), pattern=None, key=column.key, nullable=column.nullable)
        for column in part.columns()
    ]
    part.write(fields, **destination(part, server), table_action=table_action_of(part, "TABLEACTION"))
