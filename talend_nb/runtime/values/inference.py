"""Types for columns of text, chosen so that no value changes: `01220` stays text and money is a decimal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.date_patterns import date_pattern
from talend_nb.runtime.types.schema import MOMENTS, Column, kind, name_key
from talend_nb.runtime.types.spelling import BLANKS, ISO_DATE, ISO_OFFSET, NEGATIVE, SIGNS, Spelling, whole_part
from talend_nb.runtime.values.convert import from_text
from talend_nb.runtime.values.guesses import marks_in, too_long_for_a_double

_ORDERS = ("dd/MM/yyyy", "MM/dd/yyyy", "yyyy/MM/dd", "dd/MM/yy", "MM/dd/yy", "yy/MM/dd")
_DAYS = (
    *(order.replace("/", mark) for order in _ORDERS for mark in "/.-"),
    "dd-MMM-yyyy", "dd MMM yyyy", "d MMMM yyyy", "MMM d, yyyy", "MMMM d, yyyy", "dd-MMM-yy",
)  # fmt: skip
_TIMES = ("", " HH:mm:ss", " HH:mm", " h:mm:ss a", " h:mm a", " HH:mm:ss.SSS", "'T'HH:mm:ss", "'T'HH:mm")
_INSTANTS = [f"yyyy-MM-dd{gap}HH:mm{rest}XXX" for gap in ("'T'", " ") for rest in (":ss", "", ":ss.SSS", ":ss.SSSSSS")]
_STRIP = "To compute with them, take it off with replace in a tMap, and declare a decimal."
STATE_MARK = 'State decimal_separator="." or ",".'
_SIGNED = "a number would lose its plus. Declare it as bigint if that is only a sign."
_ANY_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?:[ T]\d.*)?"
_ADDRESS = r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_TELEPHONE = r"\+\d{1,3}\.\d{7,}"
_GLANCE = 50
_WIDE = 12
"""The whole digits that an inferred decimal has room for, at least."""


@dataclass(frozen=True)
class Inferred:
    columns: tuple[Column, ...]
    decimal_mark: str | None = None
    notices: tuple[str, ...] = ()
    detected: Mapping[str, object] = field(default_factory=dict)
    """Reading options that were found from the file."""

    def as_data(self) -> dict[str, Any]:
        """For JSON. Checkpoints and exported scripts store this."""
        usual = asdict(Column(""))
        columns = [{k: v for k, v in asdict(one).items() if k == "name" or v != usual[k]} for one in self.columns]
        return {"columns": columns, "decimal_mark": self.decimal_mark, "detected": dict(self.detected)}

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Inferred:
        columns = (Column(**one) for one in data["columns"])
        marked = (one if one.marks is None else replace(one, marks=tuple(one.marks)) for one in columns)
        return Inferred(tuple(marked), data["decimal_mark"], (), data["detected"])


def infer(
    names: Sequence[str],
    samples: Sequence[pa.Array],
    decimal_mark: str | None = None,
    voters: Sequence[pa.Array] | None = None,
    comma_likely: bool = False,
) -> Inferred:
    """`voters` are the values that tell the decimal mark, if not all do. For `comma_likely`, see `unclear_points`."""
    present = list(map(_present, samples))
    values = list(map(_plain_numbers, present))
    telling = values if voters is None else [_plain_numbers(_present(voter)) for voter in voters]
    numbers = [v for v in telling if any(_all_match(v, _number(m)) for m in ".,") and not _may_be_codes(v)]
    mark = decimal_mark or decimal_mark_of(numbers)
    columns, notices = [], list[str]()
    for name, sample, spelt, raw in zip(names, values, present, samples, strict=True):
        if not mark and voters is None and (value := unclear_points(sample, comma_likely)):
            column = Column(name, doubt=f"{value} could be thousands or a fraction. {STATE_MARK}")
        else:
            column = _column(Column(name), sample, mark)
        if kind(column.type) in ("number", "boolean"):
            column = replace(column, marks=marks_in(spelt, column, mark))
        columns.append(column)
        notices += _notices(column, raw)
    return Inferred(tuple(columns), mark, tuple(notices))


def why_text(column: Column) -> Iterable[str]:
    """What kept it from another type, if anything did."""
    if column.doubt:
        yield f'"{column.name}" stays text: {column.doubt}'
    if column.untyped:
        yield f'"{column.name}" has no values, so it is taken for text. Declare its type if it has another.'


def _notices(column: Column, raw: pa.Array) -> Iterable[str]:
    yield from why_text(column)
    if column.type == "varchar" and _mostly(raw.drop_null(), r"(?s)\s.*\S.*|.*\S.*\s"):
        yield f'most values of "{column.name}" have spaces round them. To take them off, state trim=true.'


def unclear_points(sample: pa.Array, comma_likely: bool) -> str | None:
    """A value such as 1.500 that may well be over a thousand.

    So it is beside 12, which a program that pads fractions would have written as 12.000; and in a file of semicolons,
    which are used where a decimal comma is likely.
    """
    if not arrays.holds_any(sample, [b"."]):
        return None
    values = _present(sample)
    if not _all_match(values, r"0|-?[1-9]\d{0,2}(?:\.\d{3})*") or _all_match(values, _ADDRESS):
        return None
    padded = r".*\..*0|" if _matches(values, r"-?[1-9]\d*").true_count else ""
    unclear = r".*\..*" if comma_likely else rf"{padded}.*\..*\..*"
    return next(iter(values.filter(_matches(values, unclear))[:1].to_pylist()), None)


def decimal_mark_of(samples: Sequence[pa.Array]) -> str | None:
    """The mark that columns of numbers use, going by the values that only one mark can read."""
    votes = {".": 0, ",": 0}
    for sample in samples:
        if arrays.holds_any(sample, [b".", b","]):
            text = _plain_numbers(_present(sample))
            point, comma = _matches(text, _number(".")), _matches(text, _number(","))
            votes["."] += pc.and_not(point, comma).true_count
            votes[","] += pc.and_not(comma, point).true_count
    return None if votes["."] == votes[","] else max(votes, key=lambda mark: votes[mark])


def _may_be_codes(values: pa.Array) -> bool:
    """Such as 555.123.456: where all have as many points, those need not mark thousands."""
    return any(_all_match(values, rf"\d+(?:\.\d+){{{count}}}") for count in range(2, 6))


def with_date_pattern(column: Column, sample: pa.Array) -> Column:
    """A declared date with no pattern takes the one spelling that its values allow, if that is not ISO's."""
    if column.pattern or column.type not in MOMENTS:
        return column
    values = _present(sample)
    if not len(values) or _matches(values[:_GLANCE], f"{ISO_DATE}.*").true_count:
        return column
    readings = [found for found in _date_readings(column.name, values) if found.type in ("date", column.type)]
    return replace(column, pattern=readings[0].pattern) if len(readings) == 1 else column


def _present(sample: pa.Array) -> pa.Array:
    text = pc.utf8_trim(sample.drop_null(), BLANKS)
    return text.filter(pc.not_equal(text, arrays.text("")))


def _plain_numbers(values: pa.Array) -> pa.Array:
    """With every way of writing a minus sign or a digit made the usual one. `(1)` alone may be a footnote's mark."""
    data = arrays.text_bytes(values).to_pybytes()
    for sign, plain in () if data.isascii() else SIGNS.items():
        values = pc.replace_substring(values, sign, plain) if sign.encode() in data else values
    if (b"(" in data or b"-" in data) and (b"." in data or b"," in data):
        values = pc.replace_substring_regex(values, NEGATIVE, r"-\1\2")
    return values


def _matches(values: pa.Array, shape: str) -> pa.Array:
    return pc.match_substring_regex(values, f"^(?:{shape})$")


def _all_match(values: pa.Array, shape: str) -> bool:
    return len(values) > 0 and all(_matches(part, shape).false_count == 0 for part in (values[:_GLANCE], values))


def _mostly(values: pa.Array, shape: str) -> bool:
    return bool(_matches(values[:_GLANCE], shape).true_count * 2 > len(values[:_GLANCE]))


def _number(mark: str) -> str:
    return rf"[+-]?{whole_part(mark)}(?:[{mark}]\d+)?(?:[eE][+-]\d+)?"


def _fits(values: pa.Array, column: Column, mark: str | None = None) -> bool:
    return from_text(values, column, Spelling(mark)).bad is None


def _column(text: Column, values: pa.Array, mark: str | None) -> Column:
    if not len(values):
        return replace(text, untyped=True)
    if _all_match(values, "(?i:true|false)"):
        return replace(text, type="boolean")
    if _all_match(values, _number(mark or ".")):
        if _are_codes(values, mark or "."):
            return replace(text, doubt=_SIGNED if _are_signed(values) else None)
        return _numbers(text, values, mark)
    if _all_match(values, r"\d\d?:\d\d(?::\d\d)?") and 0 < _matches(values, r"\d:.*").true_count < len(values):
        return replace(text, doubt='it looks like times of day. Declare it as time "H:mm" or "H:mm:ss".')
    if _all_match(values, f"{ISO_DATE}(?:[ T].*)?"):
        return _iso(text, values)
    readings = _date_readings(text.name, values)
    if len(readings) == 1 and "yyyy" in str(readings[0].pattern):
        return readings[0]
    return replace(text, doubt=_near_dates(values, readings) or _near_numbers(values, mark))


def _near_dates(values: pa.Array, readings: Sequence[Column]) -> str | None:
    """What keeps a column that looks like dates from being dates."""
    choices = " or ".join(f'{found.type} "{found.pattern}"' for found in readings)
    if readings and "yyyy" not in choices:
        return f"its years have two digits. Declare it as {choices}, which reads them as 1969 to 2068."
    if readings:
        return f"its day and month could be either way. Declare it as {choices}."
    if not _mostly(values, _ANY_DATE):
        return None
    odd = values.filter(pc.invert(_matches(values, _ANY_DATE)))[:1].to_pylist()
    why = f'is mostly dates, but holds "{odd[0][:40]}"' if odd else "looks like dates, but no one pattern fits all"
    return f"it {why}. Declare a date to find the rows that do not fit."


def _near_numbers(values: pa.Array, mark: str | None) -> str | None:
    """What keeps a column that is mostly numbers from being numbers."""
    number = _number(mark or ".")
    if _all_match(values, rf"-?\p{{Sc}} ?{number}|{number}[ \x{{a0}}]?[\p{{Sc}}%]"):
        return f'its numbers have a unit, as in "{values[0].as_py()}". {_STRIP}'
    if not _mostly(values, number) or _are_codes(values.filter(_matches(values, number)), mark or "."):
        return None
    odd = values.filter(pc.invert(_matches(values, number)))[0].as_py()[:40]
    if _all_match(values, f"{_number('.')}|{_number(',')}"):
        return f'"{odd}" has another decimal mark than the other numbers of the file.'
    return f'it is mostly numbers, but holds "{odd}". If that means null, state nulls="{odd}".'


def _are_codes(values: pa.Array, mark: str) -> bool:
    """Whether a number would drop something of them: zeros, the plus or spaces of a telephone, an address's points."""
    if pc.match_substring_regex(values, r"^[+-]?0\d|^-0$").true_count:
        return True
    if arrays.holds_any(values, [mark.encode()]):
        return _all_match(values, _TELEPHONE)
    return bool(pc.match_substring_regex(values, r"^\+| ").true_count) or _all_match(values, _ADDRESS)


def _are_signed(values: pa.Array) -> bool:
    """Whether whole numbers with a plus are unlike telephone numbers."""
    return _all_match(values, r"0|[+-]?[1-9]\d{0,5}") or (
        _all_match(values, r"0|[+-]?[1-9]\d*") and arrays.holds_any(values, [b"-"])
    )


def _numbers(text: Column, values: pa.Array, mark: str | None) -> Column:
    type = _number_type(values, mark or ".")
    if type and _fits(values, replace(text, type=type), mark):
        return replace(text, type=type)
    if type and not mark and arrays.holds_any(values, [b","]):
        return replace(text, doubt=f"a value such as 1,000 could be a thousand or one. {STATE_MARK}")
    return replace(text, doubt="no type holds all the digits of its numbers. Declare bigdecimal, or double to round.")


def _number_type(values: pa.Array, mark: str) -> str | None:
    if arrays.holds_any(values, [b"e", b"E"]):
        return None if pc.match_substring_regex(values, too_long_for_a_double(mark)).true_count else "double"
    whole, scale = arrays.length_range(values)[1], 0
    if arrays.holds_any(values, [mark.encode()]):
        parts = pc.extract_regex(values, rf"-?(?P<whole>[^{mark}]*)[{mark}]?(?P<fraction>\d*)")
        whole, scale = (arrays.length_range(parts.field(part))[1] for part in ("whole", "fraction"))
    if not scale and whole <= 18:
        return "bigint"
    if whole + scale > 38:
        return None
    return f"decimal({18 if max(whole + 3, _WIDE) + scale <= 18 else 38},{scale})"


def _iso(text: Column, values: pa.Array) -> Column:
    offsets = pc.extract_regex(values, f":.*?(?P<offset>{ISO_OFFSET})$").flatten()[0]
    if _all_match(values, ISO_DATE):
        column = replace(text, type="date")
    elif offsets.null_count == len(values):
        column = _spelt(replace(text, type="timestamp"), values, [f"yyyy-MM-dd{time}" for time in _TIMES[2:]])
    elif offsets.null_count:
        return replace(text, doubt="only some of its times have an offset. Declare timestamptz to take the job's zone.")
    elif len(pc.unique(offsets)) == 1:
        return text  # which sorts by time, and is written back with its own offset
    else:
        column = _spelt(replace(text, type="timestamptz"), values, _INSTANTS)
    bad = from_text(values, column, Spelling()).bad
    if bad is None:
        return column
    return replace(text, doubt=f'"{values.filter(bad)[0].as_py()[:40]}" is not a {column.type}.')


def _spelt(column: Column, values: pa.Array, patterns: Sequence[str]) -> Column:
    """With the first pattern that all the values have, if any."""
    return replace(column, pattern=next((one for one in patterns if _all_match(values, date_pattern(one).shape)), None))


def _date_readings(name: str, values: pa.Array) -> list[Column]:
    """The spellings under which every value is a date."""
    if not _all_match(values, r"\w{1,9}[-/. ]\w{1,9}(?:[-/. ]|, )\d{2,4}(?:[ T]\d.*)?"):
        return []
    values = pc.unique(values)
    days = [day for day in _DAYS if _all_match(values[:1], date_pattern(day).shape + "(?:[ T].*)?")]
    candidates = (Column(name, "timestamp" if time else "date", day + time) for day in days for time in _TIMES)
    found = [c for c in candidates if _all_match(values, date_pattern(str(c.pattern)).shape) and _fits(values, c)]
    if len(found) > 1 and all("MMM" in str(column.pattern) for column in found):
        return found[:1]  # "May" is both a short and a full name
    return found


def keeping_text(columns: Sequence[Column], quoted: Iterable[str], has_dates: bool) -> tuple[Column, ...]:
    """What a format marks as text stays text. One that has no dates of its own, such as JSON, must quote them."""
    texts = set(map(name_key, quoted))
    return tuple(
        Column(c.name, doubt=c.doubt) if name_key(c.name) in texts and (has_dates or kind(c.type) != "moment") else c
        for c in columns
    )
