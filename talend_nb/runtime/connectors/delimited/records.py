"""UTF-8 bytes to fields, by RFC 4180. A quote opens a field only as its first character, so inch marks are data.

Arrow's parser does the work, but it forgives too much: an unclosed quote swallows the rest of the file. So text with
quotes is first held against the grammar, which also proves that a block was cut between records.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.reader import Fault

LONGEST_RECORD = 64 << 20
LINE = re.compile(rb"[^\r\n]*(?:\r\n|\n|\r|\Z)")
_BLANKS = " \t"


class Grammar:
    """`quote` is one character, or empty for a file in which quotes are plain data."""

    def __init__(self, separator: str, quote: str):
        self.separator = separator
        self.quote = quote
        mark, q = (f"\\x{ord(character):02x}" for character in (separator, quote or '"'))
        opened = f"{q}[^{q}]*(?:{q}{q}[^{q}]*)*"
        one = rf"(?:{opened}{q}|[^{q}{mark}\r\n][^{mark}\r\n]*|)" if quote else rf"[^{mark}\r\n]*"
        record = rf"{one}(?:{mark}{one})*(?:\r\n|\n|\r)"
        self._records = rf"^(?:{record})*\z"
        self._record = re.compile(record.encode())
        self._unfinished = re.compile(rf"(?:{one}{mark})*{opened}\Z".encode())
        self._field = re.compile(rf"({one})(?:{mark}|[\r\n]|\Z)")

    def has_quotes(self, data: bytes) -> bool:
        return bool(self.quote) and self.quote.encode() in data

    def is_sound(self, data: bytes) -> bool:
        """Whether the data is whole, well-formed records."""
        if not self.has_quotes(data):
            return True
        ends = arrays.integers([0, len(data)]).buffers()[1]
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])
        return bool(pc.match_substring_regex(whole, self._records)[0].as_py())

    def scan(self, data: bytes, final: bool) -> Iterator[tuple[bytes, bool]]:
        """Each record, and whether it is well formed. It stops before one that later data may finish."""
        start = 0
        while start < len(data):
            match = self._record.match(data, start)
            if not match and not final and len(data) - start < LONGEST_RECORD and self._unfinished.match(data, start):
                return
            text = (match or LINE.match(data, start))[0]  # type: ignore[index]
            yield text, match is not None
            start += len(text)

    def fields(self, record: str) -> list[str | None]:
        """The fields of one well-formed record. One that is empty and unquoted is null."""
        values: list[str | None] = []
        for match in self._field.finditer(record):
            text = match[1]
            quoted = self.quote and text.startswith(self.quote)
            values.append(text[1:-1].replace(self.quote * 2, self.quote) if quoted else text or None)
            if not match[0].endswith(self.separator) or match.end(1) == match.end():
                break
        return values


@lru_cache(maxsize=16)
def grammar(separator: str, quote: str = '"') -> Grammar:
    return Grammar(separator, quote)


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


@dataclass
class Block:
    """Whole records. Each line that was not well formed has been emptied, and is in `broken` by its index."""

    data: bytes
    broken: dict[int, Fault] = field(default_factory=dict)


def repair(data: bytes, rules: Grammar, final: bool) -> tuple[Block, bytes]:
    """The block of whole records that the data starts with, and the rest."""
    records, broken, used = [], {}, 0
    for index, (record, sound) in enumerate(rules.scan(data, final)):
        used += len(record)
        if not sound:
            reason = "a quote is not closed, or has text after it (inside quotes, write it twice)"
            broken[index] = Fault(reason, value=record.rstrip(b"\r\n").decode(errors="replace"))
        records.append(record if sound else b"\r\n")
    return Block(b"".join(records), broken), data[used:]


@dataclass
class Fields:
    """Columns of text, without the block's blank rows."""

    columns: list[pa.Array]
    faults: dict[int, Fault]
    line_count: int
    offsets: pa.Array | None
    """Each row's line within the block, from 0; None if that is its index."""

    def offset(self, index: int) -> int:
        return index if self.offsets is None else int(self.offsets[index].as_py())


def split(block: Block, rules: Grammar, width: int) -> Fields:
    """Raises UnicodeDecodeError if the block is not UTF-8."""
    ragged: dict[int, str] = {}
    columns = _parse(block.data, rules, width, ragged)
    faults = dict(block.broken)
    breaks = {index: count_lines(text.encode()) for index, text in ragged.items()}
    if ragged:
        columns = _with_ragged(columns, ragged, rules, faults)
    offsets, line_count = None, len(columns[0])
    if rules.has_quotes(block.data) and (inner := _inner_breaks(columns, breaks)) is not None:
        ends = pc.cumulative_sum(pc.add(inner, arrays.integer(1)))
        offsets, line_count = pc.subtract(pc.subtract(ends, inner), arrays.integer(1)), ends[-1].as_py()
    if (blank := _blank_rows(columns)) is not None:
        everyone = pa.arange(0, len(blank))
        keep = pc.or_(pc.invert(blank), arrays.marks(len(blank), faults))
        moved = pc.index_in(arrays.integers(list(faults)), everyone.filter(keep)).to_pylist()
        faults = dict(zip(moved, faults.values(), strict=True))
        offsets = (everyone if offsets is None else offsets).filter(keep)
        columns = [column.filter(keep) for column in columns]
    return Fields(columns, faults, line_count, offsets)


def _parse(data: bytes, rules: Grammar, width: int, ragged: dict[int, str]) -> list[pa.Array]:
    if not data:
        return [arrays.texts([])] * width
    if data.startswith(b"\xef\xbb\xbf"):
        data = b"\xef\xbb\xbf" + data  # Arrow drops one such mark, though here it is data

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    if not data.isascii():
        data.decode()
    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=rules.separator,
            quote_char=rules.quote or False,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    return [arrays.flat(column) for column in table.columns]


def _with_ragged(
    columns: list[pa.Array], ragged: dict[int, str], rules: Grammar, faults: dict[int, Fault]
) -> list[pa.Array]:
    """Puts back the rows with too few or too many fields. Empty fields past the last column do no harm."""
    width, rows = len(columns), []
    for index, text in ragged.items():
        values = rules.fields(text)
        if not any(value and value.strip(_BLANKS) for value in values):
            values = []
        elif len(values) < width or any(value and value.strip(_BLANKS) for value in values[width:]):
            found = f"{len(values)} field{'s' * (len(values) != 1)}"
            faults[index] = Fault(f"the row has {found} where {width} are expected", value=text)
        rows.append([*values, *[None] * width][:width])
    everyone, late = pa.arange(0, len(columns[0]) + len(ragged)), arrays.integers(list(ragged))
    order = pc.inverse_permutation(pa.concat_arrays([everyone.filter(pc.invert(pc.is_in(everyone, late))), late]))
    extra = map(arrays.texts, zip(*rows, strict=True))
    return [pa.concat_arrays([column, more]).take(order) for column, more in zip(columns, extra, strict=True)]


def _inner_breaks(columns: list[pa.Array], known: dict[int, int]) -> pa.Array | None:
    """The line breaks inside each row, or None if there are none. Ragged rows' are `known` from their whole text."""
    counts = [
        pc.count_substring_regex(column, r"\r\n|\n|\r").cast(pa.int64()).fill_null(arrays.integer(0))
        for column in columns
        if arrays.holds_any(column, [b"\n", b"\r"])
    ]
    if not counts and not any(known.values()):
        return None
    total = reduce(pc.add, counts, pa.repeat(arrays.integer(0), len(columns[0])))
    return pc.replace_with_mask(total, arrays.marks(len(total), known), arrays.integers(list(known.values())))


def _blank_rows(columns: list[pa.Array]) -> pa.Array | None:
    """Rows of nothing, or of separators alone, which is how spreadsheets save an empty row."""
    if not all(column.null_count for column in columns):
        return None
    blank = reduce(pc.and_, map(pc.is_null, columns))
    return blank if blank.true_count else None
