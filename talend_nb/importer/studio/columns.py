"""Talend's columns as ours."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from talend_nb.errors import JobError
from talend_nb.importer.studio.items import TalendColumn
from talend_nb.importer.studio.java import literal_text
from talend_nb.language.model.values import Clause, Code, Field
from talend_nb.runtime.types.date_patterns import date_pattern

TYPES = {
    "String": "varchar", "Integer": "int", "Long": "bigint", "Short": "smallint", "Byte": "tinyint", "Float": "float",
    "Double": "double", "Boolean": "boolean", "Character": "char", "Date": "timestamp", "byte[]": "blob",
    "Document": "varchar", "BigDecimal": "bigdecimal",
}  # fmt: skip
BLANKS = {
    **dict.fromkeys(("int", "bigint", "smallint", "tinyint", "float", "double"), "0"),
    "boolean": "false",
    "char": "' '",
}
"""What a column that cannot be null holds when nothing has filled it."""
_USUAL_PATTERN = "dd-MM-yyyy"

Fields = tuple[Field, ...]


def field_of(column: TalendColumn) -> Field:
    """Only Java's primitives cannot be null, whatever a schema says. A type that we lack keeps its name."""
    type = TYPES.get(column.type, column.type)
    if column.type == "Object":  # it can only be passed on or printed, since a cast of it fails the check
        type = "blob" if re.search("BLOB|BINARY|BYTEA|IMAGE|RAW", column.db_type) else "varchar"
    pattern = None
    if column.type == "Date":
        pattern = literal_text(column.pattern) or re.sub(r"\s+", " ", column.pattern.strip('" ')) or _USUAL_PATTERN
    return Field(column.name, type, pattern, nullable=column.nullable or type not in BLANKS)


def fields_of(columns: Sequence[TalendColumn]) -> Fields:
    return tuple(map(field_of, columns))


def is_decimal(field: Field) -> bool:
    return "decimal" in (field.type or "")


def lax(field: Field) -> Field:
    """Without a pattern that we cannot use. That matters only where dates are read or written as text."""
    try:
        date_pattern(field.pattern or _USUAL_PATTERN).require_sql()
    except JobError:
        return replace(field, pattern=None)
    return field


def blank(field: Field) -> Field:
    """The line for a column that nothing fills."""
    return replace(field, value=Code("null" if field.nullable else BLANKS[str(field.type)]))


def assignment(wanted: Field, java: str, source: Field | None = None) -> tuple[Field | Clause, Field]:
    """The shortest line that fills a column, and the column as it then is. `source` is the one that `java` names."""
    if not java or java == "null":
        return blank(wanted), wanted
    if source and wanted.type == "bigdecimal" and is_decimal(source):
        wanted = replace(wanted, type=source.type)
    if source and replace(source, name=wanted.name) == wanted:
        return Clause("", Code(java)) if source.name == wanted.name else Field(wanted.name, value=Code(java)), wanted
    return replace(wanted, value=Code(java)), wanted
