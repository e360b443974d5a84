"""Putting cells into an .xls workbook, which is built in memory."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import xlrd
import xlwt
from xlutils.copy import copy

from talend_nb.errors import DataError
from talend_nb.runtime.formats.excel.books import HEAD_ROWS, Sheet, SheetLayout
from talend_nb.runtime.formats.excel.old_records import FORMULA, records

_NOT_COPIED = {FORMULA: "formulas", 0x005D: "charts, pictures or notes"}
"""By the numbers of their records."""


class OldBook:
    most_rows = 65_536
    most_columns = 256

    def __init__(self, original: Path | None, file: IO[bytes]):
        self._file = file
        self._book, self._sheets = xlwt.Workbook(), {}
        if original:
            try:
                content = original.read_bytes()
                read = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
                lost = next((_NOT_COPIED[kind] for _, kind, _ in records(content) if kind in _NOT_COPIED), None)
            except Exception as error:  # xlrd raises whatever a damaged file leads it to
                raise DataError(f"{original.name} is not a workbook whose sheets can be kept: {error}") from None
            if lost:
                raise DataError(f"{original.name} has {lost}, which would not be kept", hint="Save it as .xlsx.")
            self._book, self._sheets = copy(read), {sheet.name.lower(): sheet for sheet in read.sheets()}

    @property
    def from_1904(self) -> bool:
        return bool(self._book.dates_1904)

    def sheet(self, name: str, layout: SheetLayout) -> Sheet:
        if name.lower() not in self._sheets:
            return _OldSheet(self._book.add_sheet(name), layout, None)
        sheet = self._book.get_sheet(name)
        if not layout.keeps:
            sheet.rows.clear()
            sheet.merged_ranges.clear()
        return _OldSheet(sheet, layout, self._sheets[name.lower()] if layout.keeps else None)

    def save(self) -> None:
        self._book.save(self._file)


class _OldSheet:
    def __init__(self, sheet: Any, layout: SheetLayout, kept: Any):
        self._sheet = sheet
        self._left = layout.left
        self._styles = [xlwt.easyxf(num_format_str=code) for code in layout.formats]
        self.height: int = kept.nrows if kept is not None else 0
        self.head: Sequence[Sequence[object]] = [kept.row_values(row) for row in range(min(self.height, HEAD_ROWS))]

    def add_header(self, row: int, names: Sequence[str]) -> None:
        bold = xlwt.easyxf("font: bold on")
        for place, name in enumerate(names, self._left):
            self._sheet.write(row, place, name, bold)

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        for number, values in enumerate(rows, first):
            row = self._sheet.row(number)
            for place, value in enumerate(values):
                row.write(self._left + place, value, self._styles[place])

    def finish(self, widths: Sequence[int]) -> None:
        for place, width in enumerate(() if self.height else widths, self._left):
            self._sheet.col(place).width = width * 256
