"""How values are spelt as text: SQL that reads each type strictly, and SQL that writes it.

DuckDB's own casts take too much: `1.5`, `1e2` and `0x1F` as integers, `1.005` as decimal(10,2), `epoch` as a date.
"""

from dataclasses import dataclass
from decimal import Decimal

from talend_nb.errors import JobError
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.date_patterns import date_pattern
from talend_nb.runtime.types.schema import (
    BIG_DECIMAL,
    FLOATS,
    MOMENTS,
    TEXTS,
    Column,
    decimal_digits,
    exact_digits,
    kind,
    sql_type,
)

JOB_ZONE = "current_setting('TimeZone')"
ISO_DATE = r"\d{4}-\d\d?-\d\d?"
ISO_TIME = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6}0*)?)?"
ISO_PATTERNS = {"date": "yyyy-MM-dd", "timestamp": "yyyy-MM-dd HH:mm:ss"}
ISO_OFFSET = r" ?(?:Z|[+-]\d\d(?::?\d\d)?)"
NATIVE_DATE = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}"
"""A date that a format holds as such, and that no lenient pattern may get at."""
AMBIGUOUS_COMMA = r"[+-]?[1-9]\d{0,2},\d{3}"
GROUP_MARKS = " '\u00a0\u202f\u2019"
NEGATIVE = r"^\(([^-+].*)\)$|^([^-+].*)-$"
"""As accountants write it: in brackets, or with the sign last."""
SIGNS = {chr(0xFEE0 + ord(plain)): plain for plain in "0123456789.,+-"} | {"\u2212": "-", "\u2013": "-"}
"""Full-width digits and typographers' minus signs."""
BLANKS = " \t\u00a0"
PLAIN_DECIMAL = r"-?[1-9]\d*(?:\.\d+)?|0(?:\.\d+)?|-0\.0*[1-9]\d*"

_PLAIN_FIELDS = frozenset(("yyyy", "MM", "M", "dd", "d", "HH", "H", "mm", "ss", "SSS"))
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
    group_mark: str | None = None
    """Is taken out of numbers wherever it stands."""
    java: bool = False
    """Whether values are read as Talend's Java reads them."""


def stated_spelling(spelling: str, dates: str, decimal_separator: str | None, thousands: str | None) -> Spelling:
    """From a component's options."""
    java, implied = spelling == "java", "," if thousands == "." else "." if thousands else None
    mark = decimal_separator or ("." if java else implied)
    return Spelling(mark, lenient_dates=dates == "lenient", group_mark=thousands, java=java)


@dataclass(frozen=True, kw_only=True)
class Printing:
    """How a sink spells numbers. Sinks take these options by inheriting them."""

    floats: str = "shortest"
    decimal_separator: str = "."
    thousands_separator: str = ""
    scales: tuple[str, ...] = ()

    def scale_of(self, column: Column) -> int | None:
        return dict(map(scale_of, self.scales)).get(column.name)


USUAL = Printing()


def scale_of(text: str) -> tuple[str, int]:
    name, _, places = text.rpartition(":")
    if not name or not places.isdecimal() or int(places) > 38:
        raise JobError(f'"{text}" is not a column and its decimal places', hint='Write one such as "amount:2".')
    return name, int(places)


def whole_part(decimal_mark: str) -> str:
    """A regular expression for digits that may be grouped in thousands."""
    marks = GROUP_MARKS + ("." if decimal_mark == "," else ",")
    return rf"(?:\d+|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+)"


def trimmed(text: str) -> str:
    return f"trim({text}, {sql.literal(BLANKS)})"


def read_sql(text: str, column: Column, spelling: Spelling) -> str:
    """SQL for the value that the text spells, or NULL if it spells none of the column's type."""
    type = column.type
    if spelling.group_mark and kind(type) == "number":
        text = f"replace({text}, {sql.literal(spelling.group_mark)}, '')"
    if spelling.java and (value := _as_java_reads(text, column, spelling)):
        return value
    if type in TEXTS:
        return f"CASE WHEN length({text}) = 1 THEN {text} END" if type == "char" else text
    text = trimmed(text)
    if kind(type) == "number":
        return _number(text, type, spelling.decimal_mark)
    pattern = column.pattern or ("yyyy-MM-dd" if type == "date" and spelling.lenient_dates else None)
    iso = _shaped(text, _SHAPES.get(type), f"TRY_CAST({text} AS {sql_type(type)})")
    if pattern and (type in MOMENTS or type == "time"):
        value = f"TRY_CAST({date_pattern(pattern).read(text, spelling.lenient_dates)} AS {type})"
        return f"coalesce({value}, {iso})" if spelling.iso_too else value
    return iso


def _as_java_reads(text: str, column: Column, spelling: Spelling) -> str | None:
    """None for what Java has no rule of its own for."""
    type = column.type
    if type == "char":
        return f"nullif(left({text}, 1), '')"
    if type == "boolean":
        return f"(lower(nullif({text}, '')) IN ('true', '1'))"
    if type in MOMENTS and column.pattern:
        pattern, text = date_pattern(column.pattern), f"java_trim({text})"
        value = f"python_date_field({sql.literal(column.pattern)}, {text}, {spelling.lenient_dates}, {JOB_ZONE})"
        value = f"TRY_CAST({value} AS timestamp)"
        if _PLAIN_FIELDS.issuperset(pattern.fields) and column.pattern.count("yyyy") == 1:
            usual = pattern.read(text)
            if column.pattern in ISO_PATTERNS.values():  # which Talend reads by position
                usual = f"CASE WHEN strlen({text}) = {len(column.pattern)} THEN {usual} END"
            value = f"coalesce({usual}, {value})"
        if spelling.iso_too:
            value = f"coalesce({_shaped(text, NATIVE_DATE, f'TRY_CAST({text} AS timestamp)')}, {value})"
        return f"TRY_CAST({value} AS {type})"
    if spelling.decimal_mark == ",":
        text = f"replace({text}, ',', '.')"
    if type in FLOATS:
        too_large = f"CASE WHEN java_number({text}) <> '' THEN if(java_number({text}) ^@ '-', '-inf', 'inf') END"
        return f"coalesce(TRY_CAST(java_number({text}) AS {type}), CAST({too_large} AS {type}))"
    if type == BIG_DECIMAL:
        return _plain_decimal(text)
    if digits := decimal_digits(type):
        text = _plain_decimal(text)
        return _shaped(text, rf"[^.]*\.?\d{{0,{digits[1]}}}0*", f"TRY_CAST({text} AS {type})")
    return _shaped(text, r"[+-]?\d+", f"TRY_CAST({text} AS {type})") if exact_digits(type) else None


def _plain_decimal(text: str) -> str:
    """What Java's BigDecimal reads from the text, as it prints that without an exponent."""
    return f"""CASE WHEN regexp_full_match({text}, {sql.literal(PLAIN_DECIMAL)}) THEN {text}
        WHEN java_is_decimal({text}) THEN python_number_show({text}, 'plain') END"""


def _shaped(text: str, shape: str | None, value: str) -> str:
    return f"CASE WHEN regexp_full_match({text}, {sql.literal(shape)}) THEN {value} END" if shape else value


def _number(text: str, type: str, decimal_mark: str | None) -> str:
    mark = decimal_mark or "."
    text = f"translate({text}, {sql.literal(''.join(SIGNS))}, {sql.literal(''.join(SIGNS.values()))})"
    text = f"regexp_replace({text}, {sql.literal(NEGATIVE)}, '-\\1\\2')"
    whole, point = whole_part(mark), f"[{mark}]"
    groups = GROUP_MARKS + ("." if mark == "," else ",")
    ungrouped = f"translate({text}, {sql.literal(mark + groups)}, '.')"
    plain = f"TRY_CAST({ungrouped} AS {type})"
    finite = rf"[+-]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
    if type == BIG_DECIMAL:
        value = _shaped(text, finite, _plain_decimal(ungrouped))
    elif digits := decimal_digits(type):
        fraction = rf"\d{{0,{digits[1]}}}0*"
        value = _shaped(text, rf"[+-]?(?:{whole}(?:{point}{fraction})?|{point}{fraction})", plain)
        scientific = _shaped(text, rf"[+-]?\d+(?:{point}\d*)?[eE][+-]?\d\d?", _scientific(text, mark, type, digits[1]))
        value = f"coalesce({value}, {scientific})"
    elif type in FLOATS:
        value = f"coalesce({_shaped(text, finite, f'CASE WHEN isfinite({plain}) THEN {plain} END')}, "
        value += _shaped(text, "(?i)[+-]?(?:nan|inf|infinity)", f"TRY_CAST({text} AS {type})") + ")"
    else:
        value = _shaped(text, f"[+-]?{whole}", plain)
    if decimal_mark:
        return value
    return f"CASE WHEN NOT regexp_full_match({text}, {sql.literal(AMBIGUOUS_COMMA)}) THEN {value} END"


def _scientific(text: str, mark: str, type: str, scale: int) -> str:
    """1.5e-05 as a decimal, if none of its digits is lost. DuckDB's own cast rounds before it shifts them."""
    sign, whole, fraction, power = (
        f"regexp_extract({text}, '(-?)([0-9]+)[{mark}]?([0-9]*)[eE](.*)', {group})" for group in (1, 2, 3, 4)
    )
    digits = f"(repeat('0', 100) || {whole} || {fraction} || repeat('0', 100))"
    point = f"(100 + length({whole}) + TRY_CAST({power} AS int))"
    plain = f"{sign} || '0' || ltrim({digits}[:{point}], '0') || '.' || rtrim({digits}[{point} + 1:], '0')"
    return _shaped(plain, rf"[^.]*\.\d{{0,{scale}}}", f"TRY_CAST({plain} AS {type})")


def write_sql(value: str, column: Column, floats: str = "shortest") -> str:
    """SQL for a value's text: dates in the column's pattern, decimals in plain digits."""
    if column.type in FLOATS and floats != "shortest":
        text = f"java_{column.type}_text({value})"
        plain = f"CASE WHEN contains({text}, 'E') THEN python_number_show({text}, 'plain') ELSE {text} END"
        return text if floats == "java" else plain
    if column.pattern and column.type in MOMENTS:
        return date_pattern(column.pattern).write(value)
    if column.pattern and column.type == "time":
        return date_pattern(column.pattern).write(f"(DATE '1970-01-01' + {value})")
    if (digits := decimal_digits(column.type)) and digits[0] == digits[1] < 38:
        value = f"CAST({value} AS decimal(38,{digits[1]}))"  # or 0.5 is written as .5
    return f"CAST({value} AS varchar)"


def printed_sql(value: str, column: Column, printing: Printing) -> str:
    """As `write_sql`, with a sink's scales and thousands, and still with a decimal point."""
    text, places = write_sql(value, column, printing.floats), printing.scale_of(column)
    if places is not None:
        wide = Column("", f"decimal(38,{places})")
        rounded = write_sql(f"TRY_CAST({text} AS {wide.type})", wide)
        text = f"coalesce({rounded}, python_number_show(python_number_set_scale({text}, {places}, 4), 'plain'))"
    if printing.thousands_separator and kind(column.type) == "number":
        parts = (f"regexp_extract({text}, '^(-?)([0-9]*)(.*)', {group})" for group in (1, 2, 3))
        text = "{} || java_grouped({}) || {}".format(*parts)
    return text


def expectation(column: Column) -> str:
    """What a column's text should have been, for messages."""
    return f'{column.type} "{column.pattern}"' if column.pattern else column.type


def spell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return format(value, "f") if isinstance(value, Decimal) else str(value)
