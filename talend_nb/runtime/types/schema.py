"""Columns and their types. A type is DuckDB's name for it in lower case, or `char`, `password`, `bigdecimal`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from talend_nb.runtime.types import sql

INTEGER_DIGITS = {
    "tinyint": 3, "utinyint": 3, "smallint": 5, "usmallint": 5, "int": 10, "uinteger": 10,
    "bigint": 19, "ubigint": 20, "hugeint": 38,
}  # fmt: skip
TEXTS = ("varchar", "char", "password")
BIG_DECIMAL = "bigdecimal"
"""A number that keeps its own scale, as Java's does. It travels as its plain digits."""
ANY_DECIMAL = "decimal(38,18)"
"""What SQL makes of a number whose scale is not known."""
QUOTIENT_SCALE = 10
"""The places that a division of decimals gives, at least."""
FLOATS = ("float", "double")
MOMENTS = ("date", "timestamp", "timestamptz", "timestamp_s", "timestamp_ms", "timestamp_ns")

_SHORT_NAMES = {
    "integer": "int",
    "timestamp with time zone": "timestamptz",
    "time with time zone": "timetz",
    '"null"': "null",
}
_ARROW = {
    "varchar": pa.string(), "boolean": pa.bool_(), "float": pa.float32(), "double": pa.float64(),
    "tinyint": pa.int8(), "smallint": pa.int16(), "int": pa.int32(), "bigint": pa.int64(),
    "utinyint": pa.uint8(), "usmallint": pa.uint16(), "uinteger": pa.uint32(), "ubigint": pa.uint64(),
    "date": pa.date32(), "timestamp": pa.timestamp("us"), "time": pa.time64("us"),
}  # fmt: skip
_LOST_IN_ARROW = re.compile(r"(uuid|timetz|bit|bignum|uhugeint|json|ENUM\(.*\))")


@dataclass(frozen=True)
class Column:
    """`pattern` is a date pattern in Java's letters. `default` is the text that stands in for an empty field."""

    name: str
    type: str = "varchar"
    pattern: str | None = None
    key: bool = False
    nullable: bool = True
    default: str | None = None
    marks: tuple[str, ...] | None = None
    """Of a number or a boolean that was inferred from text: the spellings in its sample, of those in `guesses`."""
    from_password: bool = False
    """Whether it was made from a password, though it is no text: a list of them, or a PIN as a number."""
    doubt: str | None = field(default=None, compare=False)
    """Why it was left as text though it looks like numbers or dates. Its order as text would then mislead."""
    untyped: bool = field(default=False, compare=False)
    """Whether it is text only since it had no value to tell its type."""

    @property
    def is_secret(self) -> bool:
        return self.type == "password" or self.from_password

    def as_secret(self) -> Column:
        """For one that is made from a secret. A yes or no tells nothing."""
        if self.type in TEXTS:
            return replace(self, type="password")
        return replace(self, from_password=self.type != "boolean")

    def as_shown(self) -> Column:
        return Column(self.name, "password") if self.from_password else self


def type_name(duckdb_type: object) -> str:
    """Our spelling of a type that DuckDB reports. Field names and enum members keep their case."""
    text = str(duckdb_type)
    if text.startswith(("STRUCT", "ENUM", "MAP", "UNION")):
        return text
    return _SHORT_NAMES.get(text.lower(), text.lower())


def sql_type(type: str) -> str:
    return "varchar" if type in (*TEXTS, BIG_DECIMAL, "null") else type


def decimal_digits(type: str) -> tuple[int, int] | None:
    """The precision and scale of a decimal type."""
    match = re.fullmatch(r"decimal\((\d+),(\d+)\)", type)
    return (int(match[1]), int(match[2])) if match else None


def exact_digits(type: str) -> tuple[int, int] | None:
    """The precision and scale of a decimal or integer type."""
    return (INTEGER_DIGITS[type], 0) if type in INTEGER_DIGITS else decimal_digits(type)


def kind(type: str) -> str:
    """Types of one kind compare without a guess: `number`, `text`, `moment`, or else the type itself."""
    if type in (*FLOATS, BIG_DECIMAL) or exact_digits(type):
        return "number"
    if type in TEXTS:
        return "text"
    return "moment" if type in MOMENTS else type


def carrier(type: str) -> str:
    """The type in which values travel between steps, since Arrow has no exact twin of some of DuckDB's."""
    if type == "hugeint":
        return "decimal(38,0)"
    return "varchar" if _LOST_IN_ARROW.fullmatch(type) else sql_type(type)


def arrow_type(type: str) -> pa.DataType | None:
    """The Arrow type of an everyday type."""
    digits = decimal_digits(carrier(type))
    return pa.decimal128(*digits) if digits else _ARROW.get(carrier(type))


def exact_select(columns: Sequence[Column]) -> str:
    """A select list that gives columns that came through Arrow their own types again."""
    return ", ".join(f"CAST({sql.name(c.name)} AS {sql_type(c.type)}) AS {sql.name(c.name)}" for c in columns)


def carried_select(columns: Sequence[Column]) -> str:
    """A select list that readies columns for Arrow."""
    return ", ".join(f"CAST({sql.name(c.name)} AS {carrier(c.type)}) AS {sql.name(c.name)}" for c in columns)


def name_key(name: str) -> str:
    """What two spellings of one column name have in common."""
    plain = name if name.isascii() else re.sub("[\u200b\u2060\ufeff]", "", unicodedata.normalize("NFC", name))
    return " ".join(plain.split()).casefold()
