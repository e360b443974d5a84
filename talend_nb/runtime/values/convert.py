"""Columns of text to typed columns and back. `spelling` defines the result; Arrow's casts are shortcuts to it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import JobError
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import (
    BIG_DECIMAL,
    FLOATS,
    INTEGER_DIGITS,
    MOMENTS,
    TEXTS,
    Column,
    arrow_type,
    carrier,
    decimal_digits,
    kind,
    sql_type,
)
from talend_nb.runtime.types.spelling import (
    AMBIGUOUS_COMMA,
    BLANKS,
    ISO_PATTERNS,
    PLAIN_DECIMAL,
    USUAL,
    Printing,
    Spelling,
    expectation,
    printed_sql,
    read_sql,
)
from talend_nb.runtime.values.guesses import respelt
from talend_nb.secrets import MASK, Secrets

_SHOWN_LENGTH = 80
_UNSTATED = Spelling()


@dataclass(frozen=True)
class Converted:
    """`bad` marks the rows that do not fit, whose values are null. It is None when all fit."""

    values: pa.Array
    bad: pa.Array | None


def from_text(text: pa.Array, column: Column, spelling: Spelling) -> Converted:
    if column.default is not None:
        text = arrays.without_empties(text)
        given = from_text(text, replace(column, default=None, nullable=True), spelling)
        default = from_text(arrays.texts([column.default]), replace(column, default=None), Spelling()).values[0]
        filled = given.values.fill_null(default)
        return Converted(filled if given.bad is None else arrays.where(pc.invert(given.bad), filled), given.bad)
    if decimal_digits(column.type) and (coded := arrays.repeated(text)) is not None:  # such as prices
        distinct = _converted(coded.dictionary, column, spelling)
        bad = None if distinct.bad is None else distinct.bad.take(coded.indices)
        return Converted(distinct.values.take(coded.indices), bad)
    return _converted(text, column, spelling)


def _converted(text: pa.Array, column: Column, spelling: Spelling) -> Converted:
    values = text if column.type in ("varchar", "password") else None
    if values is None:
        text = arrays.without_empties(text)
        values = quickly(text, column, spelling)
    odd = respelt(text, column, spelling.decimal_mark, plain=values is not None)
    if values is None:
        values = carefully(text, column, spelling)
        blank_is_null = kind(column.type) == "moment" if spelling.java else column.type not in TEXTS
        if values.null_count > text.null_count and blank_is_null:
            text = arrays.without_empties(pc.utf8_trim(text, BLANKS))
    if odd is not None:
        values = arrays.where(pc.invert(odd), values)
    if not column.nullable and values.null_count:
        return Converted(values, pc.is_null(values))
    if values.null_count > text.null_count:
        return Converted(values, pc.and_(pc.is_null(values), pc.is_valid(text)))
    return Converted(values, None)


def carefully(text: pa.Array, column: Column, spelling: Spelling) -> pa.Array:
    """Reads each distinct value once, by the rules of `spelling`."""
    coded = pc.dictionary_encode(text)
    query = f"SELECT CAST({read_sql('v', column, spelling)} AS {carrier(column.type)}) FROM texts"
    distinct = scratch().table(query, {"texts": pa.Table.from_arrays([coded.dictionary], ["v"])})
    return arrays.flat(distinct.column(0)).take(coded.indices)


def quickly(text: pa.Array, column: Column, spelling: Spelling) -> pa.Array | None:
    """Arrow's cast, where it is sure to agree with `carefully`; else None."""
    type = column.type
    if kind(type) == "number" and spelling.group_mark:
        text = pc.replace_substring(text, spelling.group_mark, "")
    if kind(type) == "number" and spelling.decimal_mark == ",":
        if arrays.holds_any(text, [b"."]):
            return None
        text = pc.replace_substring(text, ",", ".")
    if type == BIG_DECIMAL:
        return None if pc.match_substring_regex(text, f"^(?:{PLAIN_DECIMAL})$").false_count else text
    if type == "timestamp" and column.pattern == ISO_PATTERNS["date"]:
        days = quickly(text, replace(column, type="date"), spelling)
        return None if days is None else days.cast(arrow_type(type))
    if type in INTEGER_DIGITS and type != "hugeint":
        sure = not arrays.holds_any(text, [b"x", b"X"])
    elif digits := decimal_digits(type):
        sure = not arrays.holds_any(text, [b"e", b"E"]) and arrays.length_range(text)[1] + digits[1] <= 38
    elif type in ISO_PATTERNS:
        length = len(ISO_PATTERNS[type])
        sure = column.pattern in (None, ISO_PATTERNS[type]) and (
            arrays.length_range(text) == (length, length) and not (column.pattern and arrays.holds_any(text, [b"T"]))
        )
    else:
        sure = type in FLOATS and not arrays.holds_any(text, [b"n", b"N"] if spelling.java else [b"("])
    if not sure:
        return None
    try:
        values = text.cast(arrow_type(type))
        values.validate(full=True)  # the cast alone lets a decimal overflow
    except pa.ArrowInvalid:
        return None
    return None if type in FLOATS and pc.any(pc.is_inf(values)).as_py() else values


def misfit(text: str | None, column: Column, spelling: Spelling = _UNSTATED) -> str:
    """Why a text that `from_text` marked is bad."""
    if not column.nullable and not (text or "").strip(BLANKS):
        return "is empty, but is declared not null"
    text = text or ""
    shown = MASK if column.type == "password" else text[:_SHOWN_LENGTH] + "..." * (len(text) > _SHOWN_LENGTH)
    if column.marks is not None and from_text(arrays.texts([text]), replace(column, marks=None), spelling).bad is None:
        return f'holds "{shown}", which is not spelt like the values from which {column.type} was inferred'
    if kind(column.type) == "number" and re.fullmatch(AMBIGUOUS_COMMA, text.strip()):
        return f'holds "{shown}", which is ambiguous: state decimal_separator="." or ","'
    reason = f'holds "{shown}", which does not fit {expectation(column)}'
    if kind(column.type) == "number" and re.fullmatch(r"-?[\d.]+,\d\d?|-?[1-9]\d{0,2}(\.\d{3})+", text.strip()):
        return f"{reason}; check decimal_separator"
    if column.type in MOMENTS and not column.pattern and re.match(r"\d\d?[-/.]\w+[-/.]\d", text.strip()):
        return f'{reason}; state its pattern, as in {column.type} "dd/MM/yy"'
    return reason


def to_text(table: pa.Table, columns: Sequence[Column], printing: Printing = USUAL) -> list[pa.Array]:
    """Each column as text. Nulls stay null."""
    texts = [arrays.flat(values) for values in table.columns]
    dates = {index: arrays.repeated(texts[index]) for index, column in enumerate(columns) if column.type in MOMENTS}
    for index, coded in dates.items():
        if coded is not None:
            [distinct] = _printed([coded.dictionary], [columns[index]], printing)
            texts[index] = distinct.take(coded.indices)
    rest = [index for index in range(len(texts)) if dates.get(index) is None]
    for index, text in zip(rest, _printed([texts[i] for i in rest], [columns[i] for i in rest], printing), strict=True):
        texts[index] = text
    return texts


def _printed(texts: list[pa.Array], columns: Sequence[Column], printing: Printing) -> list[pa.Array]:
    slow = {f"c{index}": index for index, column in enumerate(columns) if not _prints_alike(column, printing)}
    if slow:
        spelt = (
            printed_sql(f"CAST({name} AS {sql_type(columns[index].type)})", columns[index], printing)
            for name, index in slow.items()
        )
        rows = pa.Table.from_arrays([texts[index] for index in slow.values()], list(slow))
        result = scratch().table(f"SELECT {', '.join(spelt)} FROM rows", {"rows": rows})
        for index, values in zip(slow.values(), result.columns, strict=True):
            texts[index] = arrays.flat(values)
    texts = list(map(_cast_to_text, texts))
    return [
        _marked(text, printing) if kind(c.type) == "number" else text for text, c in zip(texts, columns, strict=True)
    ]


def _cast_to_text(values: pa.Array) -> pa.Array:
    if pa.types.is_decimal128(values.type) and values.type.precision <= 18:
        values = values.cast(pa.decimal64(values.type.precision, values.type.scale))  # which prints faster
    return values if values.type == pa.string() else values.cast(pa.string())


def _marked(numbers: pa.Array, printing: Printing) -> pa.Array:
    """With the sink's marks in place of the comma and the point."""
    swaps = [(".", printing.decimal_separator)]
    if printing.thousands_separator:
        swaps = [(",", "\0"), *swaps, ("\0", printing.thousands_separator)]
    for old, new in swaps:
        numbers = numbers if old == new else pc.replace_substring(numbers, old, new)
    return numbers


def _prints_alike(column: Column, printing: Printing) -> bool:
    """Whether Arrow prints the column as `printed_sql` does. Past six places it gives decimals an exponent."""
    if kind(column.type) == "number" and (printing.thousands_separator or printing.scale_of(column) is not None):
        return False
    if digits := decimal_digits(column.type):
        return digits[1] <= 6
    if column.type == "date":
        return column.pattern in (None, "yyyy-MM-dd")
    return column.type in (*TEXTS, *INTEGER_DIGITS, BIG_DECIMAL, "boolean")


def secrets_in(table: pa.Table, columns: Sequence[Column]) -> Secrets:
    """For a message about these rows that another program has worded."""
    return Secrets(value for column in columns if column.is_secret for value in table[column.name].to_pylist())


@contextmanager
def hiding(table: pa.Table, columns: Sequence[Column]) -> Iterator[None]:
    """Masks the rows' secrets in an error."""
    try:
        yield
    except JobError as error:
        error.mask(secrets_in(table, columns).masked)
        raise


def masked(table: pa.Table, columns: Sequence[Column]) -> pa.Table:
    """The rows as they may be shown."""
    for index, column in enumerate(columns):
        if column.is_secret:
            table = table.set_column(index, column.name, pa.repeat(arrays.text(MASK), len(table)))
    return table
