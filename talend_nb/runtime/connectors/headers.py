"""Tells a table's data from what stands round it: titles, the header, a row of units, a total."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from talend_nb.runtime.schema import name_key

_DATUM = re.compile(r"\s*[-+]?\d[\d.,/: -]*\s*")
_AMOUNT = re.compile(r"[^\w]*\d[\d.,' \u00a0\u202f]*[^\w]*")
_MOST_DETAILS = 30
_TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis)( général)? ?:?")


@dataclass(frozen=True)
class Line:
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
        return any(_DATUM.fullmatch(cell) for cell in self.cells)


@dataclass(frozen=True)
class Header:
    index: int
    named: int = 0
    """How many of the declared names it has."""
    doubtful: bool = False
    """Whether what stands above it could as well be the header."""


def is_datum(text: str) -> bool:
    """Whether it is a number, a date or a time."""
    return bool(_DATUM.fullmatch(text))


def is_data(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> bool:
    """Whether what was taken for names has numbers and dates just where the rows have. Years and the like are names."""
    below = ([cell for cell in column if cell] for column in zip(*rows, strict=True))
    pairs = [
        (name.strip(), cells)
        for name, cells in zip(names, below, strict=False)
        if name and cells and all(map(is_datum, cells))
    ]
    if not pairs or not all(is_datum(name) and _is_moment(name) == _is_moment(cells[0]) for name, cells in pairs):
        return False
    if not all(name.isdecimal() and len(name) < 20 for name, _ in pairs):
        return True
    numbers = [int(name) for name, _ in pairs]
    side_by_side = [name for name, _ in pairs] == [name.strip() for name in names[-len(pairs) :]]
    counted = len(numbers) > 1 and side_by_side and numbers == sorted(set(numbers))
    counted = counted and (len(pairs) < len(names) or numbers == list(range(len(names))))
    return not (counted or all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])?", name) for name, _ in pairs))


def _is_moment(text: str) -> bool:
    return bool(re.match(r"\s*\d+([-/:]\d|\.\d\d?\.\d)", text))


def is_total(cells: Sequence[str | None]) -> bool:
    """Whether a last row has a word such as Total, and otherwise nothing but numbers."""
    filled = [text for cell in cells if (text := (cell or "").strip())]
    return len(filled) > 1 and bool(_TOTAL.fullmatch(filled[0])) and all(map(_AMOUNT.fullmatch, filled[1:]))


def is_second_header(rows: Sequence[Sequence[str | None]]) -> bool:
    """Whether the first row has only words, such as units, above columns of numbers or dates."""
    first, *rest = [[(cell or "").strip() for cell in row] for row in rows]
    if any(first) and all(re.fullmatch(r"(:?-{2,}:?|={2,})?", cell) for cell in first) and sum(map(bool, first)) > 1:
        return True  # a rule, as query tools draw one
    if len(rest) < 2 or any(map(_DATUM.fullmatch, first)):
        return False
    below = [[cell for cell in column if cell] for column in zip(*rest, strict=True)]
    odd = [bool(cells) and all(map(_DATUM.fullmatch, cells)) for cell, cells in zip(first, below, strict=True) if cell]
    words = {cell for cell in first if cell}  # one word throughout is likelier to stand for null
    return (len(words) > 1 and sum(odd) > 1) or (0 < len(odd) < len(first) and all(odd))


def usual_width(lines: Sequence[Line]) -> int:
    widths = Counter(len(line.cells) for line in lines)
    return max(widths, key=lambda width: (widths[width], width))


def find_header(lines: Sequence[Line], names: Sequence[str]) -> Header:
    """The line with most of the declared names; or else the first that fills too many cells to be a title."""
    if names:
        wanted = set(map(name_key, names))
        hits = [len(wanted.intersection(map(name_key, line.cells))) for line in lines]
        return Header(hits.index(max(hits)), max(hits))
    width = usual_width(lines)
    usual = [line for line in lines if len(line.cells) == width]
    filled, count = max(line.filled for line in usual), max(line.count for line in usual)

    def is_title(line: Line) -> bool:
        sparse = line.count < count and line.count <= max(1, count // 2)
        return len(line.cells) < filled or (sparse and (line.filled < filled or count > 2 == line.count + 1))

    index = next(index for index, line in enumerate(lines) if not is_title(line))
    header, padded = lines[index], all(len(title.cells) >= filled for title in lines[:index])
    if later := _under_details(lines, index, count):
        return Header(later, doubtful=header.count == count)
    if not index or header.after_blank:
        return Header(index)
    if header.has_data:  # the first row of data, or a header of years under a title
        return Header(index, doubtful=True) if padded and lines[index - 1].count == 1 < count - 1 else Header(0)
    return Header(index, doubtful=not (padded or any(line.has_data for line in lines[index + 1 :])))


def _under_details(lines: Sequence[Line], first: int, count: int) -> int | None:
    """A later line of words above nothing but data, which a blank row or comment marks set off from all before it.

    A bank's statement starts so, with lines such as `Account,123` that would pass for a table.
    """
    index = max((index for index, line in enumerate(lines) if not line.has_data), default=0)
    line, below = lines[index], lines[index + 1 :]
    if not first < index < _MOST_DETAILS or not below or not len(set(line.cells) - {""}) == count > 1:
        return None
    if all(above.cells[0].startswith("#") for above in lines[:index]) and not line.cells[0].startswith("#"):
        return index
    return index if line.after_blank and not any(row.after_blank for row in below[1:]) else None
