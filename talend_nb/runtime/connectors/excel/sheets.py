"""A workbook's cells as Python values, by address. A formula gives its stored result."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable, Mapping
from datetime import time
from functools import partial
from typing import Any

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.files import LARGEST_WHOLE, too_large

Grid = list[list[Any]]
"""Rows from row 1, with cells from column A."""

OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 200_000_000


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
        except CalamineError as error:
            raise _unreadable(origin, error) from None
        if sheet.total_height * sheet.total_width > _MOST_CELLS:
            raise DataError(f"{origin}: the sheet {name} spans over {_MOST_CELLS:,} cells, which is the limit")
        return sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_WHOLE:
                raise too_large(origin)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _unreadable(origin, error) from None
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: hidden_last and sheet.visible != SheetVisibleEnum.Visible)
    return {sheet.name: partial(grid, sheet.name) for sheet in sheets}


def _xls(content: bytes, origin: str, hidden_last: bool) -> Mapping[str, Callable[[], Grid]]:
    """calamine cannot open the .xls files that Talend writes."""
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment.date() if moment.time() == time() else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def grid(sheet: Any) -> Grid:
        return [list(map(value, row)) for row in sheet.get_rows()]

    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    except Exception as error:  # xlrd raises whatever a damaged file leads it to
        raise _unreadable(origin, error) from None
    sheets = sorted(book.sheets(), key=lambda sheet: hidden_last and sheet.visibility > 0)
    return {sheet.name: partial(grid, sheet) for sheet in sheets}
