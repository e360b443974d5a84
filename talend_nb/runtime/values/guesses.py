"""Holds a column whose type was inferred to the spelling of its sample, so that `01220` never becomes 1220."""

from __future__ import annotations

from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, kind
from talend_nb.runtime.types.spelling import BLANKS, GROUP_MARKS

_SURE_DIGITS = 15
_LEADING_ZERO = r"^[^0-9\x{ff10}-\x{ff19}.,\x{ff0c}\x{ff0e}]*[0\x{ff10}][0-9\x{ff10}-\x{ff19}]"


def too_long_for_a_double(decimal_mark: str) -> str:
    """A regular expression for a number with over 15 digits before its mark, or over 17 in all."""
    return rf"^[^\d{decimal_mark}]?(?:\d[^\deE{decimal_mark}]?){{16}}|^[^eE]*[1-9](?:[^\deE]?\d){{16,}}[^\deE]?[1-9]"


@lru_cache(maxsize=2)
def _marks(decimal_mark: str) -> dict[str, str]:
    """What a number may have beside its digits, a minus and a decimal mark; each with its regular expression."""
    groups = GROUP_MARKS + ("." if decimal_mark == "," else ",")
    return {
        "plus": r"^[+\x{ff0b}]",
        "brackets": r"^\(",
        "minus last": r".[-\x{2212}\x{2013}\x{ff0d}]$",
        "grouping": rf"\d[{groups}]\d",
        "exponent": "[eE]",
        "word": "(?i)nan|inf",
    }


def marks_in(sample: pa.Array, column: Column, decimal_mark: str | None) -> tuple[str, ...]:
    """For `Column.marks`. The sample's values have no blanks round them."""
    if kind(column.type) != "number" or not arrays.text_bytes(sample).to_pybytes().translate(None, b"0123456789"):
        return ()
    shapes = _marks(decimal_mark or ".").items()
    return tuple(name for name, shape in shapes if pc.match_substring_regex(sample, shape).true_count)


def respelt(text: pa.Array, column: Column, decimal_mark: str | None, plain: bool) -> pa.Array | None:
    """Marks the texts that are spelt as none of the sample was. Arrow's cast has read those that are `plain`."""
    if column.marks is None or (plain and _is_surely_alike(text, column, decimal_mark or ".")):
        return None
    found = pc.match_substring_regex(pc.utf8_trim(text, BLANKS), unseen(column, decimal_mark))
    return pc.and_kleene(found, pc.is_valid(found)) if found.true_count else None


def unseen(column: Column, decimal_mark: str | None) -> str:
    """A regular expression for such texts."""
    if column.type == "boolean":
        return "^[01]$"
    shapes = [shape for name, shape in _marks(decimal_mark or ".").items() if name not in (column.marks or ())]
    shapes += [too_long_for_a_double(decimal_mark or ".")] if column.type == "double" else []
    return "|".join(f"(?:{shape})" for shape in (_LEADING_ZERO, *shapes))


def _is_surely_alike(text: pa.Array, column: Column, decimal_mark: str) -> bool:
    """Many times faster than a regular expression."""
    if arrays.holds_any(text, [b"+", b"e", b"E", b"n", b"N"]):
        return False
    if column.type == "double" and arrays.length_range(text)[1] > _SURE_DIGITS:
        return False
    for zero in ("0", "-0") if arrays.holds_any(text, [b"-"]) else ("0",):
        if count := pc.starts_with(text, zero).true_count:
            fractions = pc.starts_with(text, zero + decimal_mark).true_count if column.type != "bigint" else 0
            if count > fractions + pc.equal(text, arrays.text(zero)).true_count:
                return False
    return True
