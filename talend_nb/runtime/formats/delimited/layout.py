"""Finds a file's separator and header from its first lines, or says why it cannot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.headers import Header, HeadLine, find_header, usual_width
from talend_nb.runtime.formats.delimited.records import LINE, Grammar, Quotes, count_lines, grammar

SEPARATORS = (",", ";", "\t", "|")
NO_SEPARATOR = "\x1f"
"""For a file of one column, whose values may hold any of the usual ones."""

_RECORDS = 100


@dataclass(frozen=True)
class FileLayout:
    separator: str
    names: tuple[str, ...] | None
    """The header's cells, without empty ones at its end."""
    width: int
    start: int
    """The offset of the first row of data."""
    header: int = 0
    """The line that the names start on."""
    titles: int = 0
    """Lines with text above the header that were passed over unasked."""
    usual_width: int = 1
    """How many fields most rows have."""


@dataclass(frozen=True)
class _Reading:
    """What the file is, if its separator is this one."""

    separator: str
    records: Sequence[HeadLine]
    header: int
    score: tuple[float, ...]
    doubtful: bool = False


def find_layout(
    head: bytes, origin: str, separator: str | None, quotes: Quotes, header: int | None, names: Sequence[str]
) -> FileLayout:
    """`header` counts the lines before the data. `names` are the declared columns, if they are bound by name."""
    start = 0
    for _ in range(max(0, (header or 0) - 1)):
        start = LINE.match(head, start).end()  # type: ignore[union-attr]
    if header is None and (stated := re.match(rb'"?sep=([\t -~])"?\r?\n', head)):  # Excel's own hint
        separator, start = separator or stated[1].decode(), stated.end()
    if not (best := _best_reading(head, start, origin, separator, quotes, header, names)):
        return FileLayout(separator or ",", None, 0, len(head))
    first = best.records[best.header]
    line = count_lines(head[: first.end]) - sum(count_lines(cell.encode()) for cell in first.cells)
    if best.doubtful:
        hint = f"State header={line} if that line has the names, header=1 if the first has, or header=0 if none has."
        hint += ' For a file of one column, also state a separator that it lacks, such as separator="|".'
        raise DataError(f"{origin}: the lines above line {line} could be a title or the header", hint=hint)
    usual = usual_width(best.records)
    if header == 0:
        return FileLayout(best.separator, None, usual, start, usual_width=usual)
    if not first.sound:
        raise DataError(f"{origin}, line {line}: a quote in the header is not closed")
    unnamed_data = max((r.filled for r in best.records[best.header :] if len(r.cells) == len(first.cells)), default=0)
    return FileLayout(best.separator, first.cells[:unnamed_data], unnamed_data, first.end, line, best.header, usual)


def _best_reading(
    head: bytes,
    start: int,
    origin: str,
    separator: str | None,
    quotes: Quotes,
    header: int | None,
    names: Sequence[str],
) -> _Reading | None:
    """By the separator that fits best, if none is stated."""
    marks = [separator] if separator else [mark for mark in SEPARATORS if mark.encode() in head]
    readings = [
        r
        for mark in marks
        if (r := _read(head, start, grammar(mark, quotes), header, names)) and (separator or r.score[1] > 0)
    ]
    if not (readings or separator) and (single := _read(head, start, grammar(NO_SEPARATOR, quotes), header, names)):
        readings = [single]
    if not readings:
        return None
    best, *others = sorted(readings, key=lambda reading: reading.score, reverse=True)
    if others and others[0].score == best.score:
        choices = " or ".join(f'separator="{r.separator}"'.replace("\t", r"\t") for r in (best, others[0]))
        raise DataError(f"{origin} can be split in more than one way", hint=f"State {choices}.")
    return best


def _read(head: bytes, start: int, rules: Grammar, header: int | None, names: Sequence[str]) -> _Reading | None:
    records = _records(head, start, rules)
    if not records:
        return None
    found = find_header(records if header is None else records[:1], names) if header != 0 else Header(0)
    place, doubtful, named = found.index, found.doubtful, found.named
    first = records[place]
    agree = [r.sound and r.filled <= len(first.cells) and len(r.cells) >= first.filled for r in records[place:]]
    share = round(sum(agree) / len(agree), 1) if len(first.cells) > 1 else 0
    return _Reading(rules.separator, records, place, (named, share, -doubtful, first.filled), doubtful)


def _records(head: bytes, start: int, rules: Grammar) -> list[HeadLine]:
    records, blank = [], False
    for text, sound in islice(rules.scan(head[start:], final=True), 10 * _RECORDS):
        start += len(text)
        line = text.decode(errors="replace")
        cells = tuple((cell or "").strip() for cell in (rules.fields(line) if sound else line.split(rules.separator)))
        if any(cells):
            records.append(HeadLine(cells, start, blank, sound))
        blank = not any(cells)
        if len(records) == _RECORDS:
            break
    return records
