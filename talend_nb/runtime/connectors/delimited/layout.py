"""Finds a file's separator and header from its first lines, or says why it cannot."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.delimited.records import LINE, count_lines, grammar
from talend_nb.runtime.schema import name_key

SEPARATORS = (",", ";", "\t", "|")
NO_SEPARATOR = "\x1f"
"""For a file of one column, whose values may hold any of the usual ones."""

_RECORDS = 100
_DATUM = re.compile(r"\s*[-+]?\d[\d.,/: -]*\s*")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: tuple[str, ...] | None
    """The header's cells, without empty ones at its end."""
    width: int
    start: int
    """The offset of the first row of data."""
    titles: int = 0
    """Lines with text above the header that were passed over unasked."""


@dataclass(frozen=True)
class _Record:
    cells: tuple[str, ...]
    end: int
    sound: bool
    after_blank: bool

    @property
    def filled(self) -> int:
        """Its width without empty cells at the end."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def has_data(self) -> bool:
        return any(_DATUM.fullmatch(cell) for cell in self.cells)


@dataclass(frozen=True)
class _Reading:
    """What the file is, if its separator is this one."""

    separator: str
    records: Sequence[_Record]
    header: int
    score: tuple[float, ...]
    doubtful: bool = False


def find_layout(head: bytes, origin: str, separator: str | None, header: int | None, names: Sequence[str]) -> Layout:
    """`header` counts the lines before the data. `names` are the declared columns, if they are bound by name."""
    start = 0
    for _ in range(max(0, (header or 0) - 1)):
        start = LINE.match(head, start).end()  # type: ignore[union-attr]
    if header is None and (stated := re.match(rb'"?sep=([\t -~])"?\r?\n', head)):  # Excel's own hint
        separator, start = separator or stated[1].decode(), stated.end()
    marks = [separator] if separator else [mark for mark in SEPARATORS if mark.encode() in head]
    readings = [r for mark in marks if (r := _read(head, start, mark, header, names)) and (separator or r.score[1] > 0)]
    if not readings and (single := _read(head, start, NO_SEPARATOR, header, names)):
        readings = [single]
    if not readings:
        return Layout(separator or ",", None, 0, len(head))
    best, *others = sorted(readings, key=lambda reading: reading.score, reverse=True)
    if others and others[0].score == best.score:
        choices = " or ".join(f'separator="{r.separator}"'.replace("\t", r"\t") for r in (best, others[0]))
        raise DataError(f"{origin} can be split in more than one way", hint=f"State {choices}.")
    first = best.records[best.header]
    if best.doubtful:
        line = count_lines(head[: first.end])
        hint = f"State header={line} if that line has the names; else header=1 and the separator."
        raise DataError(f"{origin}: the lines above line {line} could be a title or the header", hint=hint)
    if header == 0:
        return Layout(best.separator, None, _usual_width(best.records), start)
    if not first.sound:
        raise DataError(f"{origin}, line {count_lines(head[: first.end])}: a quote in the header is not closed")
    unnamed_data = max((r.filled for r in best.records[best.header :] if len(r.cells) == len(first.cells)), default=0)
    return Layout(best.separator, first.cells[:unnamed_data], unnamed_data, first.end, best.header)


def _read(head: bytes, start: int, separator: str, header: int | None, names: Sequence[str]) -> _Reading | None:
    records = _records(head, start, separator)
    if not records:
        return None
    place, doubtful, named = 0, False, 0
    if names and header != 0:
        wanted = set(map(name_key, names))
        hits = [len(wanted.intersection(map(name_key, r.cells))) for r in records[: None if header is None else 1]]
        named = max(hits)
        place = hits.index(named)
    elif header is None:
        place, doubtful = _header_place(records)
    first = records[place]
    agree = [r.sound and r.filled <= len(first.cells) and len(r.cells) >= first.filled for r in records[place:]]
    share = round(sum(agree) / len(agree), 1) if len(first.cells) > 1 else 0
    return _Reading(separator, records, place, (named, share, -doubtful, first.filled), doubtful)


def _records(head: bytes, start: int, separator: str) -> list[_Record]:
    rules, records, blank = grammar(separator), [], False
    for text, sound in islice(rules.scan(head[start:], final=True), 10 * _RECORDS):
        start += len(text)
        line = text.decode(errors="replace")
        cells = tuple((cell or "").strip() for cell in (rules.fields(line) if sound else line.split(separator)))
        if any(cells):
            records.append(_Record(cells, start, sound, blank))
        blank = not any(cells)
        if len(records) == _RECORDS:
            break
    return records


def _usual_width(records: Sequence[_Record]) -> int:
    widths = Counter(len(record.cells) for record in records)
    return max(widths, key=lambda width: (widths[width], width))


def _header_place(records: Sequence[_Record]) -> tuple[int, bool]:
    """Passes over titles: lines that fill too few cells to be the header. Also says if that is only a guess."""
    width = _usual_width(records)
    full = max(record.filled for record in records if len(record.cells) == width)

    def is_title(record: _Record) -> bool:
        return record.filled < full and (len(record.cells) < full or record.filled <= max(1, full // 2))

    place = next(index for index, record in enumerate(records) if not is_title(record))
    names = records[place]
    if not place or (names.has_data and not names.after_blank):
        return 0, False
    padded = all(len(title.cells) == len(names.cells) for title in records[:place])
    return place, not (padded or names.after_blank or any(record.has_data for record in records[place + 1 :]))
