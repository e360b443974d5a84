"""A workbook's cells as Python values, by address. A formula gives its stored result."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from talend_nb.errors import DataError
from talend_nb.runtime.formats.excel.formulas import UNCALCULATED, uncalculated, uncalculated_in_ods
from talend_nb.runtime.formats.excel.moments import mend_xlsx, ods_durations
from talend_nb.runtime.formats.excel.serials import LONGEST_DURATION, Calendar, shows_only_time
from talend_nb.runtime.storage.archive_limits import check_expansion
from talend_nb.runtime.storage.input_files import LARGEST_WHOLE, too_large

Grid = list[list[Any]]
"""Rows from row 1, with cells from column A."""

OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 100_000_000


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
            ods = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
            formulas = list(uncalculated_in_ods(ods, name) if ods else uncalculated(archive, name))
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise (too_many(name) if "limit exceeded" in str(error) else _unreadable(origin, error)) from None
        height = max([sheet.total_height + 1, *(row + 1 for row, _ in formulas)])
        width = max([sheet.total_width + 1, *(column + 1 for _, column in formulas)])
        if height * width > _MOST_CELLS:
            raise too_many(name)
        try:
            rows: Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        except OverflowError:
            raise DataError(f"{origin}: the sheet {name} has a number that is too large for its time format") from None
        if durations := ods_durations(ods):
            rows = [[durations.get(cell, cell) if type(cell) is str else cell for cell in row] for row in rows]
        elif not ods:
            mend_xlsx(rows, content, archive, name)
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

    from talend_nb.runtime.formats.excel import old_records

    @cache
    def formatted() -> Any:
        return xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), formatting_info=True)

    def only_time(sheet: str, row: int, column: int) -> bool:
        style = formatted().xf_list[formatted().sheet_by_name(sheet).cell_xf_index(row, column)]
        return shows_only_time(formatted().format_map[style.format_key].format_str or "")

    def value(cell: Any, *place: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            # Reading formats takes as long again, so it is done only where the number alone does not tell.
            plain = cell.value >= LONGEST_DURATION or (0 <= cell.value < 1 and not calendar.from_1904)
            return calendar.value(cell.value, not plain and only_time(*place))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def grid(sheet: Any) -> Grid:
        plain = {xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_TEXT, xlrd.XL_CELL_NUMBER}
        rows = [
            sheet.row_values(row)
            if plain.issuperset(sheet.row_types(row))
            else [value(cell, sheet.name, row, column) for column, cell in enumerate(sheet.row(row))]
            for row in range(sheet.nrows)
        ]
        for row, column in (place for number, *place in formulas if number == sheet.number):
            rows[row][column] = UNCALCULATED
        return rows

    try:
        book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
        formulas = old_records.uncalculated(content)
    except Exception as error:  # xlrd raises whatever a damaged file leads it to
        raise _unreadable(origin, error) from None
    calendar = Calendar(bool(book.datemode), counts_back_from_1900=old_records.BY_XLWT in content)
    sheets = sorted(book.sheets(), key=lambda sheet: hidden_last and sheet.visibility > 0)
    return {sheet.name: partial(grid, sheet) for sheet in sheets}
