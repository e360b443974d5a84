"""Mends calamine's dates and times: it takes any xlsx date before day 1 for a time, and leaves ods durations text."""

from __future__ import annotations

import io
import re
from datetime import date, datetime, time, timedelta
from typing import Any
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from talend_nb.runtime.formats.excel.formulas import part_of, row_blocks
from talend_nb.runtime.formats.excel.serials import Calendar, shows_only_time

_STYLES = "xl/styles.xml"
_TIME_FORMATS = {"18", "19", "20", "21", "45", "46", "47"}
"""The built-in ones, by number."""
_DURATION_FORMAT = 46
_DAYS = {date, datetime}
_XLSXWRITER = re.compile(rb'rupBuild="4505".*calcId="124519"', re.DOTALL)
_ODS_DURATION = re.compile(rb""":time-value=["']((-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)["']""")


def mend_xlsx(rows: list[list[Any]], content: bytes, archive: ZipFile, sheet: str) -> None:
    """Reads the sheet a second time for the numbers, but only if some may have been lost."""
    from python_calamine import CalamineWorkbook

    early = {type(c) for row in rows for c in row if type(c) is time or (type(c) in _DAYS and c.year <= 1904)}
    if not early or not {_STYLES, part := part_of(archive, sheet)}.issubset(archive.namelist()):
        return
    book = archive.read("xl/workbook.xml")
    calendar = Calendar(bool(re.search(rb"""date1904=["'](1|true)""", book)), bool(_XLSXWRITER.search(book)))
    if early == {time} and not calendar.from_1904 and not any(b"v>-" in data for data in row_blocks(archive, part)):
        return
    plain = CalamineWorkbook.from_filelike(_restyled(content)).get_sheet_by_name(sheet, load_merged_cells=False)
    for row, numbers in zip(rows, plain.to_python(skip_empty_area=False), strict=False):
        for place, (cell, number) in enumerate(zip(row, numbers, strict=False)):
            if type(cell) in early and isinstance(number, timedelta):
                row[place] = calendar.value(number / timedelta(days=1), only_time=True)
            elif type(cell) in early and isinstance(number, float):
                row[place] = calendar.value(number, only_time=False)


def _restyled(content: bytes) -> io.BytesIO:
    """The workbook with its times styled as durations, and all else as plain numbers."""
    with ZipFile(copy := io.BytesIO(content), "a") as archive:
        styles = fromstring(archive.read(_STYLES))
        own = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
        used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/*"))
        times = (shows_only_time(own[number]) if number in own else number in _TIME_FORMATS for number in used)
        plain = "".join(f'<xf numFmtId="{_DURATION_FORMAT if is_time else 0}"/>' for is_time in times)
        archive.filelist.remove(archive.NameToInfo.pop(_STYLES))  # so that nothing else has to be packed again
        archive.writestr(_STYLES, f"<styleSheet><cellXfs>{plain}</cellXfs></styleSheet>")
    return io.BytesIO(copy.getvalue())


def ods_durations(cells: bytes) -> dict[str, time | timedelta | date | float]:
    """By the text that calamine may give for them, such as PT36H30M00S."""
    found = {}
    for text, sign, *parts in set(_ODS_DURATION.findall(cells)):
        days = sum(float(part or 0) / in_a_day for part, in_a_day in zip(parts, (1, 24, 1440, 86_400), strict=True))
        found[text.decode()] = Calendar().value(-days if sign else days, only_time=True)
    return found
