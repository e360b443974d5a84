"""Tells a table's data from what stands round it: titles, the header, a row of units, a total."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from talend_nb.runtime.types.schema import name_key

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SIGN = "[$€£¥₹]"
_KINDS = {
    "moment": rf"\d+(?:[-/:]\d|\.\d\d?\.\d)[\d.,/: +T-]*(?:Z|[ap]m|UTC|GMT)?"
    rf"|(?:\d\d?[ -]{_MONTH}[ -]|{_MONTH} \d\d?, )\d\d+(?: [\d:]+(?: ?[ap]m)?)?",
    "number": rf"[-+(]?{_SIGN}? ?[-+]?\.?\d[\d.,/:' \u00a0\u202f-]*(?:e[-+]\d+)? ?(?:{_SIGN}|%)?\)?",
    "boolean": "true|false",
    "address": r"[\w.+-]+@[\w-]+\.[\w.-]+|https?://\S+",
    "code": r"[a-z]{1,5}[-_]?\d{3,}[\w-]*|[\da-f]{8}-[\da-f-]{27}|(?=.*\d)[\da-f]{16,}",
}
_KIND = re.compile("|".join(f"(?P<{name}>{shape})" for name, shape in _KINDS.items()), re.IGNORECASE)
_MISSING = re.compile(
    r"(?i)#?n[./]?[ad]\.?|nan|null|none|nil|missing|unknown|tb[acd]|\\N|#\w+[!?/].*|[-?.x\u2013\u2014]"
)
_NO_NAME = re.compile(r"(?i)#?n/a|nan|null|\\N|-")
_YEAR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])?")
_AMOUNT = re.compile(r"[^\w]*\d[\d.,' \u00a0\u202f]*[^\w]*")
_MOST_DETAILS = 30
_TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis)( général)? ?:?")


@dataclass(frozen=True)
class HeadLine:
    """A row that is not blank. Its cells are stripped."""

    cells: tuple[str, ...]
    end: int
    """Where the rows after it start."""
    after_blank: bool
    sound: bool = True

    @property
    def filled(self) -> int:
        """Its width without empty cells at the end."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def count(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_data(self) -> bool:
        return any(map(is_datum, self.cells))


@dataclass(frozen=True)
class Header:
    index: int
    named: int = 0
    """How many of the declared names it has."""
    doubtful: bool = False
    """Whether what stands above it could as well be the header, or data."""


def _kind(text: str) -> str | None:
    """What it looks like, if not like a word."""
    found = _KIND.fullmatch(text.strip())
    return found.lastgroup if found else None


def is_datum(text: str) -> bool:
    """Whether it is a number, a date or a time."""
    return _kind(text) in ("moment", "number")


def _values(cells: Sequence[str | None]) -> list[str]:
    """Without those that are empty, or that stand for no value as n/a does."""
    return [text for cell in cells if (text := (cell or "").strip()) and not _MISSING.fullmatch(text)]


def _above_data(row: Sequence[str | None], below: Sequence[Sequence[str | None]]) -> list[tuple[str, list[str]]]:
    """The values of a row that stand above nothing but numbers, dates or the like; each with those."""
    columns = ([cells[place] for cells in below if place < len(cells)] for place in range(len(row)))
    pairs = ((_values([cell]), _values(column)) for cell, column in zip(row, columns, strict=True))
    return [(own[0], values) for own, values in pairs if own and values and all(map(_kind, values))]


def is_data(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> bool:
    """Whether what was taken for names has numbers and dates just where the rows have. Years may be names."""
    pairs = _above_data(names, rows)
    if not pairs:
        return bool(_above_data(["0" if _NO_NAME.fullmatch(name) else "" for name in names], rows))
    if not all(_kind(name) in map(_kind, values) for name, values in pairs):
        return False
    years = all(_YEAR.fullmatch(name) and not all(map(_YEAR.fullmatch, values)) for name, values in pairs)
    counted = [name for name in names if name] == [str(n) for n in range(len(names) - (not names[0]))]  # as pandas has
    return not years and not (counted and len(names) > 1)


def is_total(cells: Sequence[str | None]) -> bool:
    """Whether a last row has a word such as Total, and otherwise nothing but numbers."""
    filled = [text for cell in cells if (text := (cell or "").strip())]
    return len(filled) > 1 and bool(_TOTAL.fullmatch(filled[0])) and all(map(_AMOUNT.fullmatch, filled[1:]))


def is_second_header(rows: Sequence[Sequence[str | None]]) -> bool:
    """Whether the first row has only words, such as units, above columns of numbers or dates."""
    first, *rest = [[(cell or "").strip() for cell in row] for row in rows]
    if any(first) and all(re.fullmatch(r"(:?-{2,}:?|={2,})?", cell) for cell in first) and sum(map(bool, first)) > 1:
        return True  # a rule, as query tools draw one
    if len(rest) < 2 or any(map(is_datum, first)):
        return False
    words = [word for word, values in _above_data(first, rest) if all(map(is_datum, values))]
    alone = 0 < len(words) == len(_values(first)) < len(first)
    return alone or len(set(words)) > 1  # one word throughout is likelier to stand for null


def usual_width(lines: Sequence[HeadLine]) -> int:
    widths = Counter(len(line.cells) for line in lines)
    return max(widths, key=lambda width: (widths[width], width))


def find_header(lines: Sequence[HeadLine], names: Sequence[str]) -> Header:
    """The line with most of the declared names; or else the first that fills too many cells to be a title."""
    if names:
        wanted = set(map(name_key, names))
        hits = [len(wanted.intersection(map(name_key, line.cells))) for line in lines]
        return Header(hits.index(max(hits)), max(hits))
    width = usual_width(lines)
    usual = [line for line in lines if len(line.cells) == width]
    filled, count = max(line.filled for line in usual), max(line.count for line in usual)

    def is_title(line: HeadLine) -> bool:
        sparse = line.count < count and line.count <= max(1, count // 2)
        return len(line.cells) < filled or (sparse and (line.filled < filled or count > 2 == line.count + 1))

    index = next(index for index, line in enumerate(lines) if not is_title(line))
    header, padded = lines[index], all(len(title.cells) >= filled for title in lines[:index])
    if later := _under_details(lines, index, count):
        return Header(later, doubtful=header.count == count)
    if not index or (header.after_blank and all(_is_caption(title) for title in lines[:index])):
        return Header(index)
    if header.has_data:  # the first row of data, or a header of years under a title
        return Header(index, doubtful=True) if padded and lines[index - 1].count == 1 < count - 1 else Header(0)
    return Header(index, doubtful=not _is_surely_header(lines, index))


def _is_caption(line: HeadLine) -> bool:
    """One text, or a label with its value. Two words side by side may be names."""
    return line.count == 1 or line.has_data or any(cell.endswith(":") for cell in line.cells)


def _is_surely_header(lines: Sequence[HeadLine], index: int) -> bool:
    """Whether it has a word above a column of data, and no line just above it has such data there too."""
    header, below = lines[index], [line.cells for line in lines[index + 1 :]]
    words = {word for word, _ in _above_data(header.cells, below) if not _kind(word)}
    above = [] if header.after_blank else [line for line in lines[1:index] if not line.cells[0].endswith(":")]
    places = [place for place, cell in enumerate(header.cells) if cell in words]
    return any(not any(_kind("".join(line.cells[place : place + 1])) for line in above) for place in places)


def _under_details(lines: Sequence[HeadLine], first: int, count: int) -> int | None:
    """A later line of words above nothing but data, which a blank row or comment marks set off from all before it.

    A bank's statement starts so, with lines such as `Account,123` that would pass for a table.
    """
    index = max((index for index, line in enumerate(lines) if not line.has_data), default=0)
    line, below = lines[index], lines[index + 1 :]
    if not first < index < _MOST_DETAILS or not below or not len(set(_values(line.cells))) == count > 1:
        return None
    if all(above.cells[0].startswith("#") for above in lines[:index]) and not line.cells[0].startswith("#"):
        return index
    return index if line.after_blank and not any(row.after_blank for row in below[1:]) else None
