"""The workbook source: xlsx, xls, xlsb and ods."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime.connectors.cells import CellReader, Cells
from talend_nb.runtime.connectors.headers import Header, HeadLine, find_header
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.connectors.stray_rows import doubt_end, doubt_repeats, doubt_start, doubt_subtotals
from talend_nb.runtime.formats.excel.formulas import UNCALCULATED, column_number
from talend_nb.runtime.formats.excel.noise import NOISY_DIGITS, without_noise, without_sure_noise
from talend_nb.runtime.formats.excel.sheets import Grid, sheets_of
from talend_nb.runtime.formats.excel.texts import JAVA_DATE, date_text_of, java_text_of, text_of
from talend_nb.runtime.java.regex import regex
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import MOMENTS, Column, exact_digits, name_key
from talend_nb.runtime.values.inference import Inferred

Rows = list[tuple[int, list[Any]]]
"""Each with its number in the sheet."""

_RANGE = re.compile(r"\$?([A-Z]{1,3})\$?([1-9]\d*)?(?::\$?([A-Z]{1,3})\$?([1-9]\d*)?)?", re.IGNORECASE)
_HEAD_ROWS = 100
_COVER_ROWS = 5
_TELLING_ROWS = 5000
_REMEMBERED_BYTES = 16 << 20

_remembered: dict[object, list[Cells]] = {}
"""The latest small workbook that was read. A job reads it once for its types, and then at once again for its rows."""


def range_of(text: str) -> tuple[slice, slice]:
    """The rows and columns of a range such as B3:F100, B3 (and all past it) or A:D."""
    match = _RANGE.fullmatch(text.strip())
    if not match:
        raise JobError(f'"{text}" is not a range', hint="Write one such as B3:F100, B3 or A:D.")
    first, last = (column_number(side or "") for side in match.group(1, 3))
    return slice(int(match[2] or 1) - 1, int(match[4]) if match[4] else None), slice(first - 1, last or None)


@option_group
class ExcelInputOptions:
    sheet: tuple[str, ...] = option(
        'The sheet\'s name or number (from 1), "*" for all, a "/regex/", or a list. By default, the first', ()
    )
    range: str | None = option("The cells to read, such as B3:F100 or A:D", None, check=range_of)
    header: int | None = option(
        "Number of rows before the data; the last has the column names. 0 for none. Detected if not given", None
    )
    footer: int | None = option("Number of rows to ignore at the end of the sheet, such as 1 for a totals row", None)
    skip: int = option("Number of rows to ignore at the top, before the header", 0)
    stacked: bool = option(
        "With several sheets, apply skip only to the start and footer only to the end of them all, not to each", False
    )
    blank_rows: Literal["skip", "keep", "stop"] = option(
        "For a blank row: skip ignores it, also when counting rows; keep reads it; stop ends the sheet there", "skip"
    )
    date_texts: tuple[str, ...] = option(
        'With spelling="java", the format of date cells that are read into text columns, such as ["day:dd/MM/yyyy"]',
        (),
        check=date_text_of,
    )


@dataclass(frozen=True, kw_only=True)
class ReadExcel(ExcelInputOptions, CellReader):
    unit = "row"
    native_dates = True
    sampled_chunks = None

    def infer(self, files: Sequence[InputFile]) -> Inferred:
        """Where text has a decimal comma, real numbers must be spelt with one too before their types are found."""
        found = super().infer(files)
        again = found.decimal_mark == "," and not self.has_decimal_comma
        return replace(self, decimal_separator=",").infer(files) if again else found

    def sample(self, file: InputFile) -> Iterator[Cells]:
        for cells in super().sample(file):
            doubt_start(cells, self.header is not None)
            yield cells

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        content = file.read()
        names = () if self.inferred or self.binding != "name" else tuple(column.name for column in self.columns)
        declared = self.columns and not self.inferred
        key = (
            content,
            file.name,
            self.sheet,
            self.range,
            self.header,
            self.footer,
            self.has_decimal_comma,
            names,
            (self.skip, self.stacked, self.blank_rows),
            (self.columns, self.binding, self.date_texts) if declared or self.spelling == "java" else None,
        )
        found = _remembered.get(key)
        if found is None:
            found = list(self._sheets(content, file.name, names))
            _remembered.clear()
            _remembered.update({key: found} if len(content) <= _REMEMBERED_BYTES else {})
        for cells in map(replace, found):
            if self.header is None and (self.inferred or not self.columns):
                doubt_repeats(cells)
            self._refuse_uncalculated(cells)
            yield cells
        progress(1)

    def _refuse_uncalculated(self, cells: Cells) -> None:
        """A workbook that a program wrote has formulas without results, which must not pass for empty cells."""
        cells.columns = columns = list(cells.columns)
        for place, text in enumerate(columns):
            if (marked := pc.equal(text, arrays.text(UNCALCULATED.value))).true_count:
                columns[place] = arrays.where(pc.invert(marked), text)
                if not self.columns or self._declared(place, cells.names and cells.labels):
                    reason = "has a formula with no stored result; open the workbook in a spreadsheet and save it"
                    fault = Fault(f'column "{cells.labels[place]}" {reason}', cells.labels[place])
                    cells.faults = {**cells.faults, **dict.fromkeys(pc.indices_nonzero(marked).to_pylist(), fault)}

    def _sheets(self, content: bytes, origin: str, names: Sequence[str]) -> Iterator[Cells]:
        sheets = sheets_of(content, origin, hidden_last=self.spelling != "java")
        chosen = list(
            dict.fromkeys(name for preferred in self.sheet for name in _matching(preferred, list(sheets), origin))
        )
        parts = self._parts((self._rows(sheets[name]()) for name in chosen or sheets), self.stacked and bool(chosen))
        named = zip(chosen or sheets, parts, strict=False)
        tables = ((name, self._table(rows, f"{origin}, sheet {name}", names)) for name, rows in named)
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

    def _rows(self, grid: Grid) -> Rows:
        rows, columns = range_of(self.range or "A1")
        top = rows.start + max(0, (self.header or 0) - 1)
        table = [(number, row[columns]) for number, row in enumerate(grid[top : rows.stop], top + 1)]
        return [row for row in table if _shows_anything(row[1])] if self.blank_rows == "skip" else table

    def _parts(self, sheets: Iterable[Rows], stacked: bool) -> Iterator[Rows]:
        """What is read of each sheet."""
        sheets = list(sheets) if stacked else sheets
        before, total = 0, sum(map(len, sheets)) if stacked else 0
        for rows in sheets:
            end = (total - before if stacked else len(rows)) - (self.footer or 0)
            part = rows[max(0, self.skip - before) : max(0, end)]
            before += len(rows) * stacked
            if self.blank_rows == "stop":
                width = len(self.columns) if self.binding == "position" and self.columns else None
                for place in (place for place, (_, cells) in enumerate(part) if _is_blank(cells[:width])):
                    yield part[:place]
                    return
            yield part

    def _table(self, table: Rows, origin: str, names: Sequence[str]) -> Cells | None:
        if not table:
            return None
        header = self._header(table, origin, names)
        body = table[header.index + 1 :] if header else table
        labels = [text_of(cell) or "" for cell in table[header.index][1]] if header else None
        cells = self._cells(body, labels, len(table[0][1]), origin)
        if header and self.footer is None:
            doubt_end(cells, whole=True, alone=self.reads_one_file and not re.search(r"[*?/]", "/".join(self.sheet)))
            doubt_subtotals(cells)
        if header and header.index:
            cells.detected = {"header": table[header.index][0] - range_of(self.range or "A1")[0].start}
            cells.notices = [f"{origin}: the header is on row {table[header.index][0]}; the text above it is left out"]
        return cells

    def _cells(self, body: Rows, labels: list[str] | None, width: int, origin: str) -> Cells:
        """The rows as columns of text, without the columns that are not used."""
        columns = list(zip(*(cells for _, cells in body), strict=True)) or [()] * width
        if self.spelling == "java" and not labels and self.columns:  # a sheet may be narrower than the schema
            columns = [*columns, *[(None,) * len(body)] * len(self.columns)][: len(self.columns)]
        texts = [self._texts(cells, self._declared(place, labels)) for place, cells in enumerate(columns)]
        used = [i for i, text in enumerate(texts) if text.null_count < len(text) or (labels and labels[i])]
        used = used if labels else list(range(max(max(used, default=-1) + 1, min(len(texts), len(self.columns)))))
        cells = Cells(
            origin, labels and [labels[i] for i in used], [texts[i] for i in used], [n for n, _ in body].__getitem__
        )
        cells.typed_in = [arrays.texts([c for c in columns[i][:_TELLING_ROWS] if type(c) is str]) for i in used]
        return cells

    def _header(self, table: Rows, origin: str, names: Sequence[str]) -> Header | None:
        if self.header is not None:
            return Header(0) if self.header else None
        head = [(number, [(text_of(cell) or "").strip() for cell in cells]) for number, cells in table[:_HEAD_ROWS]]
        left = min(next((i for i, cell in enumerate(cells) if cell), len(cells)) for _, cells in head)
        before = [head[0][0] - 1, *(number for number, _ in head)]
        lines = [HeadLine(tuple(cells[left:]), n, n > last + 1) for (n, cells), last in zip(head, before, strict=False)]
        found = find_header(lines, names)
        if found.doubtful:
            row = lines[found.index].end
            hint = f"State header={row} if that row has the names, or else the row that does."
            raise DataError(f"{origin}: the rows above row {row} could be a title or the header", hint=hint)
        return found

    def _declared(self, place: int, labels: Sequence[str] | None) -> Column | None:
        if labels and self.binding == "name":
            return next((one for one in self.columns if name_key(one.name) == name_key(labels[place])), None)
        return self.columns[place] if place < len(self.columns) else None

    def _texts(self, cells: Sequence[object], column: Column | None) -> pa.Array:
        spelt: Callable[[Any], str | None] = text_of
        if self.spelling == "java" and column:
            pattern = dict(map(date_text_of, self.date_texts)).get(column.name, JAVA_DATE)
            spelt = partial(java_text_of, pattern=None if column.type in MOMENTS else pattern)
        texts = self._spelt(cells, spelt)
        if self.spelling == "java" or arrays.length_range(texts)[1] <= NOISY_DIGITS or float not in map(type, cells):
            return texts
        if self.inferred or not self.columns:
            meant = without_sure_noise(cells)
        else:
            meant = without_noise(cells, digits[1]) if column and (digits := exact_digits(column.type)) else cells
        return texts if meant is cells else self._spelt(meant, spelt)

    def _spelt(self, cells: Sequence[object], spelt: Callable[[Any], str | None]) -> pa.Array:
        if self.has_decimal_comma:
            cells = [str(spelt(cell)).replace(".", ",") if isinstance(cell, float) else cell for cell in cells]
        return arrays.texts([cell or None if type(cell) is str else spelt(cell) for cell in cells])

    def _cleaned(self, text: pa.Array, name: str) -> pa.Array:
        text = super()._cleaned(text, name)
        return arrays.without_empties(text) if self.spelling == "java" else text


def _is_blank(cells: list[Any]) -> bool:
    return cells.count(None) + cells.count("") == len(cells)


def _shows_anything(cells: list[Any]) -> bool:
    return any(cell.strip() if type(cell) is str else cell is not None for cell in cells)


def _matching(preferred: str, names: Sequence[str], origin: str) -> list[str]:
    """By name, by a pattern, by a regular expression between slashes, or by its place from 1."""
    if (
        len(preferred) > 2
        and preferred[0] == preferred[-1] == "/"
        and (found := [*filter(regex(preferred[1:-1]).python.fullmatch, names)])
    ):
        return found
    found = [name for name in names if name.strip().casefold() == preferred.strip().casefold()]
    found = found or [name for name in names if fnmatchcase(name.casefold(), preferred.casefold())]
    found = found or (list(names[int(preferred) - 1 : int(preferred)]) if preferred.isdecimal() else [])
    if not found:
        raise DataError(f'{origin} has no sheet "{preferred}"', hint=suggest(preferred, names, "sheets"))
    return found
