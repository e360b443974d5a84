"""A workbook's cells as Python values, by address. A formula gives its stored result."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from datetime import time, timedelta
from functools import cache, partial
from typing import Any

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.excel.formulas import UNCALCULATED, uncalculated
from talend_nb.runtime.connectors.expansion import check_expansion
from talend_nb.runtime.connectors.files import LARGEST_WHOLE, too_large

Grid = list[list[Any]]
"""Rows from row 1, with cells from column A."""

OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 100_000_000
_LAST_DAY = 2_958_466
_LONGEST_DURATION = 20_000
"""In days. Past it a value is taken for a date unseen, since reading formats takes as long again."""


def sheets_of(content: bytes, origin: str, hidden_last: bool) -> Mapping[str, Callable[[], Grid]]:
    """The format is told from the content, since Talend writes .xls under either name."""
    return (_xls if content.startswith(OLD_FORMAT) else _zipped)(content, origin, hidden_last)


def _unreadable(origin: str, error: Exception) -> DataError:
    hint = "If it is text, read it with tFileInputDelimited. If it has a password, save it without."
    return DataError(f"{origin} cannot be read as a workbook: {error}", hint=hint)


def _zipped(content: bytes, origin: str, hidden_last: bool) -> Mapping[str, Callable[[], Grid]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def grid(name: str) -> Grid:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            formulas = list(uncalculated(archive, name))
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise (too_many(name) if "limit exceeded" in str(error) else _unreadable(origin, error)) from None
        height = max([sheet.total_height + 1, *(row + 1 for row, _ in formulas)])
        width = max([sheet.total_width + 1, *(column + 1 for _, column in formulas)])
        if height * width > _MOST_CELLS:
            raise too_many(name)
        rows: Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        if formulas:
            rows = [[*row, *[None] * width][:width] for row in [*rows, *[[]] * (height - len(rows))]]
        for row, column in formulas:
            rows[row][column] = UNCALCULATED
        return rows

    def too_many(name: str) -> DataError:
        return DataError(f"{origin}: the sheet {name} spans over {_MOST_CELLS:,} cells, which is the limit")

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_expansion(origin, len(content), unpacked := sum(entry.file_size for entry in archive.infolist()))
        if unpacked > LARGEST_WHOLE:
            raise too_large(origin)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except zipfile.BadZipFile as error:
        raise _unreadable(origin, error) from None
    except CalamineError as error:
        if "content.xml" in archive.namelist():  # all sheets of an ods are read at once, and the reason is lost
            raise DataError(f"{origin} is damaged, or spans over {_MOST_CELLS:,} cells, which is the limit") from None
        raise _unreadable(origin, error) from None
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: hidden_last and sheet.visible != SheetVisibleEnum.Visible)
    return {sheet.name: partial(grid, sheet.name) for sheet in sheets}


def _xls(content: bytes, origin: str, hidden_last: bool) -> Mapping[str, Callable[[], Grid]]:
    """calamine cannot open the .xls files that Talend writes."""
    import xlrd

    @cache
    def formatted() -> Any:
        return xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), formatting_info=True)

    def is_duration(sheet: str, row: int, column: int) -> bool:
        style = formatted().xf_list[formatted().sheet_by_name(sheet).cell_xf_index(row, column)]
        return bool(re.search(r"(?i)\[[hms]+\]", formatted().format_map[style.format_key].format_str))

    def value(cell: Any, *place: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < _LAST_DAY - 1462 * book.datemode:
            if 1 <= cell.value < _LONGEST_DURATION and is_duration(*place):
                return timedelta(days=cell.value)
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment.date() if moment.time() == time() else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def grid(sheet: Any) -> Grid:
        plain = {xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_TEXT, xlrd.XL_CELL_NUMBER}
        return [
            sheet.row_values(row)
            if plain.issuperset(sheet.row_types(row))
            else [value(cell, sheet.name, row, column) for column, cell in enumerate(sheet.row(row))]
            for row in range(sheet.nrows)
        ]

    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    except Exception as error:  # xlrd raises whatever a damaged file leads it to
        raise _unreadable(origin, error) from None
    sheets = sorted(book.sheets(), key=lambda sheet: hidden_last and sheet.visibility > 0)
    return {sheet.name: partial(grid, sheet) for sheet in sheets}
