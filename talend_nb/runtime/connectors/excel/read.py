"""The workbook source: xlsx, xls, xlsb and ods."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import reduce
from itertools import islice
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.cells import CellReader, Cells
from talend_nb.runtime.connectors.excel.sheets import Grid, sheets_of
from talend_nb.runtime.connectors.files import InputFile
from talend_nb.runtime.connectors.headers import Header, Line, find_header

_RANGE = re.compile(r"\$?([A-Z]{1,3})\$?([1-9]\d*)?(?::\$?([A-Z]{1,3})\$?([1-9]\d*)?)?", re.IGNORECASE)
_HEAD_ROWS = 100
_COVER_ROWS = 5
_REMEMBERED_BYTES = 16 << 20

_remembered: dict[object, list[Cells]] = {}
"""The latest small workbook that was read. A job reads it once for its types, and then at once again for its rows."""


def range_of(text: str) -> tuple[slice, slice]:
    """The rows and columns of a range such as B3:F100, B3 (and all past it) or A:D."""
    match = _RANGE.fullmatch(text.strip())
    if not match:
        raise JobError(f'"{text}" is not a range', hint="Write one such as B3:F100, B3 or A:D.")
    first, last = (reduce(lambda n, c: n * 26 + ord(c) - 64, (side or "").upper(), 0) for side in match.group(1, 3))
    return slice(int(match[2] or 1) - 1, int(match[4]) if match[4] else None), slice(first - 1, last or None)


@dataclass(frozen=True, kw_only=True)
class ReadExcel(CellReader):
    unit = "row"
    native_dates = True
    sampled_chunks = None

    sheet: tuple[str, ...] = ()
    range: str | None = None
    header: int | None = None
    footer: int | None = None

    def decimal_mark(self, numbers: Sequence[pa.Array]) -> None:
        """Real numbers come with a point, so text among them must never vote for a comma."""

    def sample(self, file: InputFile) -> Iterator[Cells]:
        for cells in map(replace, super().sample(file)):
            if cells.names:
                cells.doubt_units()
            yield cells

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        content = file.read()
        names = () if self.inferred or self.binding != "name" else tuple(column.name for column in self.columns)
        key = (
            content,
            file.name,
            self.sheet,
            self.range,
            self.header,
            self.footer,
            self.decimal_separator == ",",
            names,
        )
        found = _remembered.get(key)
        if found is None:
            found = list(self._sheets(content, file.name, names))
            _remembered.clear()
            _remembered.update({key: found} if len(content) <= _REMEMBERED_BYTES else {})
        yield from found
        progress(1)

    def _sheets(self, content: bytes, origin: str, names: Sequence[str]) -> Iterator[Cells]:
        sheets = sheets_of(content, origin)
        chosen = list(dict.fromkeys(name for wish in self.sheet for name in _matching(wish, list(sheets), origin)))
        tables = ((name, self._table(sheets[name](), f"{origin}, sheet {name}", names)) for name in chosen or sheets)
        filled = ((name, cells) for name, cells in tables if cells)
        if chosen or len(sheets) == 1:
            yield from (cells for _, cells in filled)
            return
        for name, cells in islice(filled, 1):
            if not names and len(cells.columns) == 1 and len(cells.columns[0]) < _COVER_ROWS and next(filled, None):
                hint = f"State which to read with sheet=. The sheets are: {', '.join(sheets)}."
                raise DataError(f'{origin}: the first sheet, "{name}", could be a cover or the data', hint=hint)
            note = f'{origin} has {len(sheets)} sheets, of which "{name}" is read. Choose with sheet=.'
            yield replace(cells, notices=[*cells.notices, note], detected={"sheet": name, **cells.detected})

    def _table(self, grid: Grid, origin: str, names: Sequence[str]) -> Cells | None:
        rows, columns = range_of(self.range or "A1")
        top = rows.start + max(0, (self.header or 0) - 1)
        table = [
            (number, part)
            for number, row in enumerate(grid[top : rows.stop], top + 1)
            if (part := row[columns]).count(None) + part.count("") < len(part)
        ]
        table = table[: max(0, len(table) - (self.footer or 0))]
        if not table:
            return None
        header = self._header(table, origin, names)
        body = table[header.index + 1 :] if header else table
        texts = [self._texts(column) for column in zip(*(cells for _, cells in body), strict=True)]
        texts = texts or [arrays.texts([])] * len(table[0][1])
        labels = [_text(cell) or "" for cell in table[header.index][1]] if header else None
        used = [i for i, text in enumerate(texts) if text.null_count < len(text) or (labels and labels[i])]
        used = used if labels else list(range(max(used[-1] + 1, min(len(texts), len(self.columns)))))
        cells = Cells(
            origin, labels and [labels[i] for i in used], [texts[i] for i in used], [n for n, _ in body].__getitem__
        )
        if header and self.footer is None:
            cells.doubt_total()
        if header and header.index:
            cells.detected = {"header": table[header.index][0] - rows.start}
            cells.notices = [f"{origin}: the header is on row {table[header.index][0]}; the text above it is left out"]
        return cells

    def _header(self, table: Sequence[tuple[int, list[Any]]], origin: str, names: Sequence[str]) -> Header | None:
        if self.header is not None:
            return Header(0) if self.header else None
        head = [(number, [(_text(cell) or "").strip() for cell in cells]) for number, cells in table[:_HEAD_ROWS]]
        left = min(next((i for i, cell in enumerate(cells) if cell), len(cells)) for _, cells in head)
        before = [head[0][0] - 1, *(number for number, _ in head)]
        lines = [Line(tuple(cells[left:]), n, n > last + 1) for (n, cells), last in zip(head, before, strict=False)]
        found = find_header(lines, names)
        if found.doubtful:
            row = lines[found.index].end
            hint = f"State header={row} if that row has the names, or else the row that does."
            raise DataError(f"{origin}: the rows above row {row} could be a title or the header", hint=hint)
        return found

    def _texts(self, column: Sequence[object]) -> pa.Array:
        if self.decimal_separator == ",":
            column = [str(_text(cell)).replace(".", ",") if isinstance(cell, float) else cell for cell in column]
        return arrays.texts([cell or None if type(cell) is str else _text(cell) for cell in column])


def _matching(wish: str, names: Sequence[str], origin: str) -> list[str]:
    """By name, by a pattern, or by its place from 1."""
    found = [name for name in names if name.strip().casefold() == wish.strip().casefold()]
    found = found or [name for name in names if fnmatchcase(name.casefold(), wish.casefold())]
    found = found or (list(names[int(wish) - 1 : int(wish)]) if wish.isdecimal() else [])
    if not found:
        raise DataError(f'{origin} has no sheet "{wish}"', hint=suggest(wish, names, "sheets"))
    return found


def _text(cell: Any) -> str | None:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        text = f"{cell:.15g}"  # all that a spreadsheet keeps of a number: its 0.1 + 0.2 is 0.3
        return format(Decimal(text), "f") if "e" in text and 1e-20 < abs(cell) < 1e30 else text
    if cell is None or cell == "":
        return None
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell < timedelta())}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, is read as its text
