"""Finds the formulas of an xlsx or ods workbook that have no stored result. calamine gives those as empty cells."""

from __future__ import annotations

import io
import posixpath
import re
from collections.abc import Iterator
from types import SimpleNamespace
from zipfile import ZipFile

UNCALCULATED = SimpleNamespace(value="\ufdd2")
"""Such a cell, shaped like calamine's errors. Unicode keeps this character out of all text."""

_NO_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"(?![^>]* t="str")')
_BLOCK = 1 << 22
_ODS_NO_RESULT = re.compile(rb':formula="[^"]*"[^<>]*(?:/>|></)')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def uncalculated(archive: ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    """Rows and columns, from 0."""
    if (part := part_of(archive, sheet)) not in archive.namelist():
        return
    for data in row_blocks(archive, part):
        for end in _NO_RESULT.finditer(data) if b"<f" in data else ():
            if cell := _CELL.match(data, max(0, data.rfind(b"<c ", 0, end.start()))):
                yield int(cell[2]) - 1, column_number(cell[1].decode()) - 1


def uncalculated_in_ods(cells: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    from xml.etree.ElementTree import iterparse

    name, row = None, 0
    for event, element in iterparse(io.BytesIO(cells), ("start", "end")) if _ODS_NO_RESULT.search(cells) else ():
        if (event, element.tag) == ("start", f"{_TABLE}table"):
            name, row = element.get(f"{_TABLE}name"), 0
        elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
            column = 0
            for cell in element if name == sheet else ():
                if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                    yield row, column
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()


def row_blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """An xlsx sheet's XML, cut between rows."""
    with archive.open(part) as file:
        rest = b""
        while block := file.read(_BLOCK):
            data, _, rest = (rest + block).rpartition(b"</row>")
            yield data
        yield rest


def column_number(letters: str) -> int:
    """A is 1."""
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters.upper())))


def part_of(archive: ZipFile, sheet: str) -> str:
    from xml.etree.ElementTree import ParseError, fromstring

    try:
        book, links = (fromstring(archive.read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels"))
    except (KeyError, ParseError):  # ods and xlsb have other parts
        return ""
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = (entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    link = next((value for entry in entries for name, value in entry.items() if name.endswith("}id")), None)
    return posixpath.join("xl", targets.get(link, "")).lstrip("/")
