"""What xlrd does not tell of an .xls workbook, from its records."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator

from xlrd.compdoc import CompDoc

FORMULA = 0x0006
BY_XLWT = b"\x5c\0\x70\0None "
"""The record of the author, as only xlwt writes it."""
_SHEET = 0x0085
_CALCULATED_BY = 0x01C1
_EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"


def records(content: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The place, the kind and the data of each."""
    stream, start, size = CompDoc(content, logfile=io.StringIO()).locate_named_stream("Workbook")
    at = start
    while at + 4 <= start + size:
        kind, length = struct.unpack_from("<HH", stream, at)
        yield at - start, kind, stream[at + 4 : at + 4 + length]
        at += 4 + length


def uncalculated(content: bytes) -> list[tuple[int, int, int]]:
    """The sheet, row and column of each formula with no stored result, from 0.

    The format has no mark for that, so programs store empty text. That is a true result only in a workbook that was
    calculated: one that says so, or has some other result.
    """
    sheets: dict[int, int] = {}
    found, sheet = [], 0
    for at, kind, data in records(content) if _EMPTY_RESULT in content else ():
        sheet = sheets.get(at, sheet)
        if kind == _SHEET and data[5:6] == b"\0":  # not a chart or a macro
            sheets[int.from_bytes(data[:4], "little")] = len(sheets)
        elif kind == FORMULA and data[6:14] == _EMPTY_RESULT:
            row, column = struct.unpack_from("<HH", data)
            found.append((sheet, row, column))
        elif kind in (FORMULA, _CALCULATED_BY):
            return []
    return found
