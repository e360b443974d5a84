"""Marks the rows of a table that look like something else than data, so that none passes for data unseen."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import Cells
from talend_nb.runtime.connectors.headers import is_data, is_datum, is_second_header, is_total
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.types import arrays

_HEAD_ROWS = 20
_TAIL_ROWS = 12
_MOST_SUBTOTALS = 10_000
_NOTE = re.compile(r"(?i)\*+ ?\w+ |(sources?|notes?|quelle|fuente) ?: ")
_SUBTOTAL = r"(?i)^(sub-?total|zwischensumme|sous-total|total)\b|\btotal$"
_SUBTOTAL_BYTES = [b"otal", b"OTAL", b"summe", b"SUMME"]
_PLAINLY_SUBTOTAL = re.compile(r"(?i)(sub-?total|zwischensumme|sous-total)\b")

Row = Sequence[str | None]


def doubt_start(cells: Cells, header_stated: bool) -> None:
    """For a table with names whose types are to be inferred, and which a stray row would all turn into text."""
    head = cells.rows(0, _HEAD_ROWS)
    if not head or not cells.names:
        return
    if not header_stated and is_data(cells.names, head):
        line = cells.detected.get("header", 1)
        hint = f"State header=0 if there are no names, or header={line} if these are the names."
        raise DataError(f"{cells.origin}: the first row looks like data rather than names", hint=hint)
    if not header_stated and any(map(is_datum, cells.names)):
        notice = f"{cells.origin}: some names are numbers or dates. If that row is data, state header=0."
        cells.notices = [*cells.notices, notice]
    if is_second_header(head):
        line, cells.faults = cells.place_of(0), {0: Fault("this looks like more of the header"), **cells.faults}
        fix = f'If it has the names, state header={line}; to leave out just that row, on_error="skip", max_rejects=1.'
        fix += " If it is data, state nulls= or declare the columns."
        cells.notices = [*cells.notices, f"{cells.origin}: row {line} looks like units or a second header. {fix}"]


def doubt_subtotals(cells: Cells) -> None:
    """Their amounts would count twice. A row that says only Total may be a customer, so it must also add up."""
    found = {}
    for column in cells.columns[:2] if len(cells.columns) > 1 else ():
        if not arrays.holds_any(column, _SUBTOTAL_BYTES):
            continue
        named = pc.indices_nonzero(pc.match_substring_regex(column, _SUBTOTAL)).to_pylist()
        for before, index in pairwise([-1, *named[:_MOST_SUBTOTALS]]):
            label, *amounts = (cell for cell in cells.rows(index, 1)[0] if cell)
            plainly = _PLAINLY_SUBTOTAL.match(label)
            if is_total(["Total", *amounts]) and (
                plainly or _adds_up(cells, index, before + 1, 1 + (" " not in label))
            ):
                fault = Fault("this looks like a subtotal: link reject to set it aside, or keep it with footer=0")
                found[index] = fault
    cells.faults = {**found, **cells.faults}


def doubt_repeats(cells: Cells) -> None:
    """Files that were joined, and reports with pages, have their header again among the rows."""
    if not cells.names or len(cells.names) < 2 or not cells.names[1]:
        return
    alike = pc.equal(cells.columns[1], arrays.text(cells.names[1]))  # the first may have a byte order mark
    for index in pc.indices_nonzero(alike).to_pylist() if alike.true_count else ():
        if [(cell or "").strip("\ufeff ") for cell in cells.rows(index, 1)[0]] == [n.strip() for n in cells.names]:
            cells.faults = {index: Fault("this repeats the header; state header= if it is data"), **cells.faults}


def doubt_end(cells: Cells, whole: bool, alone: bool) -> None:
    """A total that passed for data would be counted twice, and a note as a row.

    `whole` says that all rows are here, and `alone` that the reader has no other file or sheet.
    """
    tail = cells.rows(-_TAIL_ROWS, _TAIL_ROWS)
    if len(cells.columns) < 2 or not tail:
        return
    length, notes = len(cells.columns[0]), 0
    while notes < len(tail) - 1 and _is_lone_text(tail[-1 - notes]):
        notes += 1
    last = length - 1 - notes
    if is_total(tail[-1 - notes]) or (whole and _is_sum(cells, last)):
        first, what = last, "a total"
        alone = alone and not (whole and _adds_up(cells, last, 0, 1) is False)  # then it may be somebody's name
    else:
        rows = range(last + 1, length)
        first = next((index for index in rows if _starts_notes(cells, index)), length)
        what = "a note under the table"
    # A footer is cut off each file and sheet, also those that end with data.
    leave = f"leave it out with footer={length - first}" if alone else "link reject to set it aside"
    fault = Fault(f"this looks like {what}: {leave}, or keep it with footer=0")
    cells.faults = {**dict.fromkeys(range(first, length), fault), **cells.faults}


def _is_lone_text(row: Row) -> bool:
    return bool(row[0]) and not any(row[1:]) and not is_datum(row[0] or "")


def _starts_notes(cells: Cells, index: int) -> bool:
    """Whether it reads like a note, or is set off from rows that are not set off from each other."""
    if _NOTE.match(cells.columns[0][index].as_py()):
        return True
    if index < 2 or any("\n" in cell or "\r" in cell for cell in cells.rows(index - 1, 1)[0] if cell):
        return False
    earlier, before, own = (cells.place_of(index - back) for back in (2, 1, 0))
    return own - before > 1 == before - earlier


def _is_sum(cells: Cells, index: int) -> bool:
    """Whether a row has the sums of three or more above it, and no label or one such as "Total sales"."""
    [row] = cells.rows(index, 1)
    words = [cell for cell in row if cell and math.isnan(_number(cell))]
    labelled = len(words) == 1 and re.search(_SUBTOTAL, words[0])
    return bool((labelled or not (words or row[0])) and _adds_up(cells, index, 0, 3))


def _adds_up(cells: Cells, index: int, start: int, fewest: int) -> bool | None:
    """Whether a row's numbers are the sums of those from `start`. None if that cannot be told."""
    [row] = cells.rows(index, 1)
    totals = {place: value for place, cell in enumerate(row) if cell and not math.isnan(value := _number(cell))}
    for place, total in totals.items():
        above = [value for cell in cells.columns[place][start:index].to_pylist() if cell and (value := _number(cell))]
        if len(above) < fewest or not total or math.isnan(sum(above)):
            return None
        if not math.isclose(sum(above), total, rel_tol=1e-9):
            return False
    return bool(totals) or None


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else math.nan
