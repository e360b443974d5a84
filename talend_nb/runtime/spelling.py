"""How values are spelt as text: SQL that reads each type strictly, and SQL that writes it.

DuckDB's own casts take too much: `1.5`, `1e2` and `0x1F` as integers, `1.005` as decimal(10,2), `epoch` as a date.
"""

from dataclasses import dataclass

from talend_nb.runtime import sql
from talend_nb.runtime.dates import date_pattern
from talend_nb.runtime.schema import FLOATS, MOMENTS, TEXTS, Column, decimal_digits, exact_digits, sql_type

ISO_DATE = r"\d{4}-\d\d?-\d\d?"
ISO_TIME = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6}0*)?)?"
ISO_OFFSET = r" ?(?:Z|[+-]\d\d(?::?\d\d)?)"
AMBIGUOUS_COMMA = r"[+-]?[1-9]\d{0,2},\d{3}"
GROUP_MARKS = " '\u00a0\u202f\u2019"
NEGATIVE = r"^\(([^-+].*)\)$|^([^-+].*)-$"
"""As accountants write it: in brackets, or with the sign last."""
SIGNS = {chr(0xFEE0 + ord(plain)): plain for plain in "0123456789.,+-"} | {"\u2212": "-", "\u2013": "-"}
"""Full-width digits and typographers' minus signs."""
BLANKS = " \t\u00a0"

_SHAPES = {
    "date": rf"{ISO_DATE}(?:[ T]00:00(?::00(?:\.0+)?)?)?",
    "timestamp": f"{ISO_DATE}(?:[ T]{ISO_TIME})?",
    "timestamptz": f"{ISO_DATE}(?:[ T]{ISO_TIME}(?:{ISO_OFFSET})?)?",
    "time": ISO_TIME,
    "boolean": "(?i)true|false|1|0",
}


@dataclass(frozen=True)
class Spelling:
    """How one source spells its values. With no known `decimal_mark` it is a point, and `1,000` is refused."""

    decimal_mark: str | None = None
    lenient_dates: bool = False
    iso_too: bool = False
    """Whether an ISO date is taken beside the column's pattern."""


def whole_part(decimal_mark: str) -> str:
    """A regular expression for digits that may be grouped in thousands."""
    marks = GROUP_MARKS + ("." if decimal_mark == "," else ",")
    return rf"(?:\d+|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+)"


def trimmed(text: str) -> str:
    return f"trim({text}, {sql.literal(BLANKS)})"


def read_sql(text: str, column: Column, spelling: Spelling) -> str:
    """SQL for the value that the text spells, or NULL if it spells none of the column's type."""
    type = column.type
    if type in TEXTS:
        return f"CASE WHEN length({text}) = 1 THEN {text} END" if type == "char" else text
    text = trimmed(text)
    if type in FLOATS or exact_digits(type):
        return _number(text, type, spelling.decimal_mark)
    pattern = column.pattern or ("yyyy-MM-dd" if type == "date" and spelling.lenient_dates else None)
    iso = _shaped(text, _SHAPES.get(type), f"TRY_CAST({text} AS {sql_type(type)})")
    if pattern and (type in MOMENTS or type == "time"):
        value = f"TRY_CAST({date_pattern(pattern).read(text, spelling.lenient_dates)} AS {type})"
        return f"coalesce({value}, {iso})" if spelling.iso_too else value
    return iso


def _shaped(text: str, shape: str | None, value: str) -> str:
    return f"CASE WHEN regexp_full_match({text}, {sql.literal(shape)}) THEN {value} END" if shape else value


def _number(text: str, type: str, decimal_mark: str | None) -> str:
    mark = decimal_mark or "."
    text = f"translate({text}, {sql.literal(''.join(SIGNS))}, {sql.literal(''.join(SIGNS.values()))})"
    text = f"regexp_replace({text}, {sql.literal(NEGATIVE)}, '-\\1\\2')"
    whole, point = whole_part(mark), f"[{mark}]"
    groups = GROUP_MARKS + ("." if mark == "," else ",")
    plain = f"TRY_CAST(translate({text}, {sql.literal(mark + groups)}, '.') AS {type})"
    if digits := decimal_digits(type):
        fraction = rf"\d{{0,{digits[1]}}}0*"
        value = _shaped(text, rf"[+-]?(?:{whole}(?:{point}{fraction})?|{point}{fraction})", plain)
    elif type in FLOATS:
        finite = rf"[+-]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
        value = f"coalesce({_shaped(text, finite, f'CASE WHEN isfinite({plain}) THEN {plain} END')}, "
        value += _shaped(text, "(?i)[+-]?(?:nan|inf|infinity)", f"TRY_CAST({text} AS {type})") + ")"
    else:
        value = _shaped(text, f"[+-]?{whole}", plain)
    if decimal_mark:
        return value
    return f"CASE WHEN NOT regexp_full_match({text}, {sql.literal(AMBIGUOUS_COMMA)}) THEN {value} END"


def write_sql(value: str, column: Column) -> str:
    """SQL for a value's text: dates in the column's pattern, decimals in plain digits."""
    if column.pattern and column.type in MOMENTS:
        return date_pattern(column.pattern).write(value)
    if column.pattern and column.type == "time":
        return date_pattern(column.pattern).write(f"(DATE '1970-01-01' + {value})")
    if (digits := decimal_digits(column.type)) and digits[0] == digits[1] < 38:
        value = f"CAST({value} AS decimal(38,{digits[1]}))"  # or 0.5 is written as .5
    return f"CAST({value} AS varchar)"


def expectation(column: Column) -> str:
    """What a column's text should have been, for messages."""
    return f'{column.type} "{column.pattern}"' if column.pattern else column.type
