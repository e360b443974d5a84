"""Tells a table's data from what stands round it: titles, the header, a row of units, a total."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from talend_nb.runtime.schema import name_key

_DATUM = re.compile(r"\s*[-+]?\d[\d.,/: -]*\s*")
_AMOUNT = re.compile(r"[^\w]*\d[\d.,' \u00a0\u202f]*[^\w]*")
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


def is_total(cells: Sequence[str | None]) -> bool:
    """Whether a last row has a word such as Total, and otherwise nothing but numbers."""
    filled = [text for cell in cells if (text := (cell or "").strip())]
    return len(filled) > 1 and bool(_TOTAL.fullmatch(filled[0])) and all(map(_AMOUNT.fullmatch, filled[1:]))


def is_second_header(rows: Sequence[Sequence[str | None]]) -> bool:
    """Whether the first row has only words, such as units, above columns of numbers or dates."""
    first, *rest = [[(cell or "").strip() for cell in row] for row in rows]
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
    if not index or header.after_blank:
        return Header(index)
    if header.has_data:  # the first row of data, or a header of years under a title
        return Header(index, doubtful=True) if padded and lines[index - 1].count == 1 < count - 1 else Header(0)
    return Header(index, doubtful=not (padded or any(line.has_data for line in lines[index + 1 :])))
