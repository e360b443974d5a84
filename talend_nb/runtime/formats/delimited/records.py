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

from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.types import arrays

LONGEST_RECORD = 64 << 20
LINE = re.compile(rb"[^\r\n]*(?:\r\n|\n|\r|\Z)")
_LINE_BREAK = re.compile("[\r\n]")
_BLANKS = " \t"
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "e": "\x1b", "v": "\v", "a": "\a"}


@dataclass(frozen=True)
class Quotes:
    mark: str = '"'
    """One character, or empty for a file in which quotes are plain data."""
    backslash: bool = False
    """Whether a backslash escapes the next character, and a doubled quote means nothing."""
    forgiving: bool = False
    """Whether text after a closing quote is dropped, and a quote that is never closed takes the rest of the file."""


@dataclass(frozen=True)
class Shape:
    """What becomes of rows that are blank or of another width, and of empty fields. See the options of these names."""

    blank_rows: str = "skip"
    ragged: str = "reject"
    empty_text: bool = False


class Grammar:
    def __init__(self, separator: str, quotes: Quotes):
        self.separator = separator
        self.quote = quote = quotes.mark
        self._backslash, self._forgiving = (bool(quote) and on for on in (quotes.backslash, quotes.forgiving))
        mark, q = (f"\\x{ord(character):02x}" for character in (separator, quote or '"'))
        rest = rf"[^{mark}\r\n]*"
        inside = f"[^{q}]*" if self._backslash else f"[^{q}]*(?:{q}{q}[^{q}]*)*"
        standard = rf"(?:{q}{inside}{q}|[^{q}{mark}\r\n]{rest}|)" if quote else rest
        self._records = rf"^(?:{standard}(?:{mark}{standard})*(?:\r\n|\n|\r))*\z"
        self._standard = re.compile(rf"{standard}(?:{mark}{standard})*(?:\r\n|\n|\r)".encode())
        if self._backslash:
            inside, bare = rf"(?:[^{q}\\]++|\\[\s\S])*", rf"(?!{q})(?:[^{mark}\r\n\\]++|\\[^\r\n]?+)*+"
        else:
            bare = f"(?!{q}){rest}" if quote else rest
        quoted = f"{q}((?>{inside})){q}{rest * self._forgiving}" if quote else "(?!)()"
        one = f"(?:{quoted}|({bare}))"
        self._record = re.compile(rf"{one}(?:{mark}{one})*(?:\r\n|\n|\r)".encode())
        self._unfinished = re.compile(rf"(?:{one}{mark})*{q}{inside}\Z".encode())
        self._field = re.compile(rf"{one}({mark}|[\r\n]|\Z)")

    @property
    def standard(self) -> Grammar:
        """The grammar of blocks that are sound or repaired."""
        return grammar(self.separator, Quotes(self.quote))

    def has_quotes(self, data: bytes) -> bool:
        return bool(self.quote) and self.quote.encode() in data

    def is_sound(self, data: bytes) -> bool:
        """Whether the data is whole records that RFC 4180 reads as this grammar does."""
        if self._backslash and b"\\" in data:
            return False
        if not self.has_quotes(data):
            return True
        if self._quotes_pair_up(data):
            return True
        ends = arrays.integers([0, len(data)]).buffers()[1]
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(data)])
        return bool(pc.match_substring_regex(whole, self._records)[0].as_py())

    def _quotes_pair_up(self, data: bytes) -> bool:
        """Whether quotes take turns at opening and closing fields. It is the usual case, and much quicker to prove."""
        octets = arrays.octets(data)
        quotes = pc.equal(octets, arrays.octets(self.quote.encode())[0])
        before = b"\n" * data.startswith(self.quote.encode()) + arrays.bytes_of(octets[:-1].filter(quotes[1:]))
        after = arrays.bytes_of(octets[1:].filter(quotes[:-1]))
        edges = f"{self.separator}\r\n{self.quote * (not self._backslash)}".encode()
        whole = len(before) == len(after) and not len(before) % 2 and data.endswith((b"\n", b"\r"))
        return whole and not (before[::2] + after[1::2]).translate(None, edges)

    def is_open(self, data: bytes) -> bool:
        """Whether the data is one record that ends inside quotes."""
        return bool(self._unfinished.match(data))

    def scan(self, data: bytes, final: bool) -> Iterator[tuple[bytes, bool]]:
        """Each record, and whether it is well formed. It stops before one that later data may finish."""
        start = 0
        while start < len(data):
            match = self._record.match(data, start)
            if not match and len(data) - start < LONGEST_RECORD and self._unfinished.match(data, start):
                if not final:
                    return
                if self._forgiving:
                    yield data[start:] + f"{self.quote}\n".encode(), True
                    return
            text = (match or LINE.match(data, start))[0]  # type: ignore[index]
            yield text, match is not None
            start += len(text)

    def fields(self, record: str) -> list[str | None]:
        """The fields of one well-formed record. One that is empty and unquoted is null."""
        if not (self.quote and self.quote in record) and not self._backslash:
            return [text or None for text in _LINE_BREAK.split(record, 1)[0].split(self.separator)]
        values: list[str | None] = []
        for match in self._field.finditer(record):
            quoted, bare, end = match.groups()
            values.append(self._unescaped(bare, False) or None if quoted is None else self._unescaped(quoted, True))
            if end != self.separator:
                break
        return values

    def standardised(self, record: bytes) -> bytes:
        """A well-formed record as RFC 4180 writes it."""
        escapes = self._backslash and b"\\" in record
        if not escapes and (not self._forgiving or self._standard.fullmatch(record)):
            return record
        q, values = self.quote, self.fields(record.decode(errors="surrogateescape"))
        fields = ("" if value is None else q + value.replace(q, q + q) + q for value in values)
        return f"{self.separator.join(fields)}\r\n".encode(errors="surrogateescape")

    def _unescaped(self, text: str, quoted: bool) -> str:
        if self._backslash:
            return re.sub(r"(?s)\\(.)", lambda pair: _ESCAPED.get(pair[1], pair[1]), text)
        return text.replace(self.quote * 2, self.quote) if quoted else text


@lru_cache(maxsize=16)
def grammar(separator: str, quotes: Quotes | None = None) -> Grammar:
    return Grammar(separator, quotes or Quotes())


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
        records.append(rules.standardised(record) if sound else b"\r\n")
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


def split(block: Block, rules: Grammar, width: int, shape: Shape, usual_width: int) -> Fields:
    """Raises UnicodeDecodeError if the block is not UTF-8. Rows of the `usual_width` are the quick ones."""
    ragged: dict[int, str] = {}
    rules, faults = rules.standard, dict(block.broken)
    columns = _parse(block.data, rules, usual_width if shape.ragged.startswith("pad") else width, shape, ragged)
    padding = arrays.text("" if shape.empty_text and shape.ragged != "pad_null" else None)
    columns += [pa.repeat(padding, len(columns[0]))] * (width - len(columns))
    breaks = {index: count_lines(text.encode()) for index, text in ragged.items()}
    if ragged:
        columns = _with_ragged(columns, ragged, rules, shape, faults)
    offsets, line_count = None, len(columns[0])
    if rules.has_quotes(block.data) and (inner := _inner_breaks(columns, breaks)) is not None:
        ends = pc.cumulative_sum(pc.add(inner, arrays.integer(1)))
        offsets, line_count = pc.subtract(pc.subtract(ends, inner), arrays.integer(1)), ends[-1].as_py()
    blank = _blank_rows(columns, shape.empty_text)
    if blank is not None and shape.blank_rows != "skip":
        empty = [index for index, (record, _) in enumerate(rules.scan(block.data, True)) if record[:1] in b"\r\n"]
        blank = arrays.marks(len(blank), empty)
        if shape.blank_rows == "keep":  # such a row has one field, but Arrow has given it all
            if shape.ragged == "pad_null":
                columns[1:] = [arrays.where(pc.invert(blank), column) for column in columns[1:]]
            elif shape.ragged == "exact" and width > 1:
                faults = {index: _miscounted(1, width, "") for index in empty} | faults
            blank = None
    columns = columns[:width]
    if blank is not None:
        everyone = pa.arange(0, len(blank))
        keep = pc.or_(pc.invert(blank), arrays.marks(len(blank), faults))
        moved = pc.index_in(arrays.integers(list(faults)), everyone.filter(keep)).to_pylist()
        faults = dict(zip(moved, faults.values(), strict=True))
        offsets = (everyone if offsets is None else offsets).filter(keep)
        columns = [column.filter(keep) for column in columns]
    return Fields(columns, faults, line_count, offsets)


def _parse(data: bytes, rules: Grammar, width: int, shape: Shape, ragged: dict[int, str]) -> list[pa.Array]:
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
            strings_can_be_null=not shape.empty_text,
            quoted_strings_can_be_null=False,
        ),
    )
    return [arrays.flat(column) for column in table.columns]


def _with_ragged(
    columns: list[pa.Array], ragged: dict[int, str], rules: Grammar, shape: Shape, faults: dict[int, Fault]
) -> list[pa.Array]:
    """Puts back the rows with too few or too many fields. Empty fields past the last column do no harm."""
    width, rows = len(columns), []
    for index, text in ragged.items():
        values = rules.fields(text)
        if shape.blank_rows == "skip" and not any(value and value.strip(_BLANKS) for value in values):
            values = []
        elif shape.ragged == "exact" or (
            shape.ragged == "reject"
            and (len(values) < width or any(value and value.strip(_BLANKS) for value in values[width:]))
        ):
            faults[index] = _miscounted(len(values), width, text)
        row = [*values, *[None] * width][:width]
        present = len(values) if shape.ragged == "pad_null" else width
        rows.append([value or "" for value in row[:present]] + row[present:] if shape.empty_text else row)
    everyone, late = pa.arange(0, len(columns[0]) + len(ragged)), arrays.integers(list(ragged))
    order = pc.inverse_permutation(pa.concat_arrays([everyone.filter(pc.invert(pc.is_in(everyone, late))), late]))
    extra = map(arrays.texts, zip(*rows, strict=True))
    return [pa.concat_arrays([column, more]).take(order) for column, more in zip(columns, extra, strict=True)]


def _miscounted(found: int, width: int, text: str) -> Fault:
    return Fault(f"the row has {found} field{'s' * (found != 1)} where {width} are expected", value=text)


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


def _blank_rows(columns: list[pa.Array], empty_text: bool) -> pa.Array | None:
    """Rows of nothing, or of separators alone, which is how spreadsheets save an empty row."""
    if not all(column.null_count or (empty_text and arrays.has_empty(column)) for column in columns):
        return None
    if empty_text:
        columns = [arrays.without_empties(column) for column in columns]
    blank = reduce(pc.and_, map(pc.is_null, columns))
    return blank if blank.true_count else None
