"""The one place that spells names, text and types for Spark."""

from functools import cache
from typing import Any

from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.types.schema import decimal_digits, sql_type, type_name

_TYPES = {
    "varchar": "STRING", "boolean": "BOOLEAN", "tinyint": "TINYINT", "smallint": "SMALLINT", "int": "INT",
    "bigint": "BIGINT", "hugeint": "DECIMAL(38,0)", "float": "FLOAT", "double": "DOUBLE", "date": "DATE",
    "timestamp": "TIMESTAMP_NTZ", "timestamptz": "TIMESTAMP_LTZ", "null": "STRING",
    "timestamp_s": "TIMESTAMP_NTZ", "timestamp_ms": "TIMESTAMP_NTZ", "timestamp_ns": "TIMESTAMP_NTZ",
    "blob": "BINARY",
}  # fmt: skip


def name(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"


def literal(text: str) -> str:
    def spelt(character: str) -> str:
        if character in "\\'":
            return "\\" + character
        return character if character.isprintable() or character > "\uffff" else f"\\u{ord(character):04x}"

    return "'" + "".join(map(spelt, text)) + "'"


@cache
def spark_type(type: str) -> str | None:
    """Spark's name for a type of DuckDB's, or None if it has none. A time that has nanoseconds fails on the way."""
    return _spark_type(scratch().connection.sqltype(sql_type(type)))


def _spark_type(type: Any) -> str | None:
    if type.id == "list":
        item = _spark_type(type.children[0][1])
        return item and f"ARRAY<{item}>"
    if type.id == "struct":
        fields = {name(field): _spark_type(part) for field, part in type.children}
        listed = ", ".join(f"{field}: {part}" for field, part in fields.items())
        return None if None in fields.values() else f"STRUCT<{listed}>"
    text = type_name(type)
    return text.upper() if decimal_digits(text) else _TYPES.get(text)
