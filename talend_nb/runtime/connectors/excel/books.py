"""Putting cells into a workbook: a new one, streamed, or an existing one whose other sheets stay."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Protocol

from talend_nb.errors import DataError


class Sheet(Protocol):
    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        """Text is always a text cell, even if it starts with `=`."""

    def finish(self, widths: Sequence[int]) -> None: ...


class Book(Protocol):
    def sheet(self, name: str, header: Sequence[str] | None, formats: Sequence[str | None]) -> Sheet: ...

    def save(self) -> None: ...


class NewBook:
    def __init__(self, file: IO[bytes], folder: str):
        from xlsxwriter import Workbook

        self._book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._book.set_properties({"created": datetime(2000, 1, 1)})  # so that the same rows give the same bytes

    def sheet(self, name: str, header: Sequence[str] | None, formats: Sequence[str | None]) -> Sheet:
        if name.casefold() in (sheet.name.casefold() for sheet in self._book.worksheets()):
            raise DataError(f'two inputs go to the sheet "{name}"')
        styles = [self._book.add_format({"num_format": code}) if code else None for code in formats]
        sheet, bold = self._book.add_worksheet(name), self._book.add_format({"bold": True})
        for place, text in enumerate(header or ()):
            sheet.write_string(0, place, text, bold)
        if header:
            sheet.freeze_panes(1, 0)
        for style in filter(None, styles):
            style._get_xf_index()  # else styles are numbered in the order in which threads first use them
        return _NewSheet(sheet, styles)

    def save(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def abandon(self) -> None:
        for sheet in self._book.worksheets():
            sheet._opt_close()


class _NewSheet:
    def __init__(self, sheet: Any, styles: Sequence[Any]):
        self._sheet = sheet
        self._styles = styles

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        sheet, styles = self._sheet, self._styles
        writers = {str: self._text, float: sheet.write_number, bool: sheet.write_boolean}
        for number, row in enumerate(rows, first):
            for place, value in enumerate(row):
                if value is not None:
                    writers.get(type(value), sheet.write_datetime)(number, place, value, styles[place])

    def _text(self, row: int, place: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this in as markup
            self._sheet.write_rich_string(row, place, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(row, place, text)

    def finish(self, widths: Sequence[int]) -> None:
        for place, width in enumerate(widths):
            self._sheet.set_column(place, place, width)


class EditedBook:
    def __init__(self, original: Path, file: IO[bytes]):
        from openpyxl import load_workbook

        self._file = file
        try:
            with zipfile.ZipFile(original) as archive:
                if any(name.startswith(("xl/charts/", "xl/media/")) for name in archive.namelist()):
                    hint = "Write to a workbook of its own, and refer to that."
                    raise DataError(f"{original.name} has charts or pictures, which would not be kept", hint=hint)
            self._book = load_workbook(original, rich_text=True)
        except (zipfile.BadZipFile, KeyError) as error:
            raise DataError(f"{original.name} is not a workbook whose sheets can be kept: {error}") from None

    def sheet(self, name: str, header: Sequence[str] | None, formats: Sequence[str | None]) -> Sheet:
        from openpyxl.styles import Font

        titles = [title.casefold() for title in self._book.sheetnames]
        place = titles.index(name.casefold()) if name.casefold() in titles else None
        if place is not None:
            del self._book[self._book.sheetnames[place]]
        made = self._book.create_sheet(name, place)
        sheet = _EditedSheet(made, formats)
        if header:
            sheet.add_rows(0, [header])
            made.freeze_panes = "A2"
            for cell in made[1]:
                cell.font = Font(bold=True)
        return sheet

    def save(self) -> None:
        self._book.save(self._file)


class _EditedSheet:
    def __init__(self, sheet: Any, formats: Sequence[str | None]):
        self._sheet = sheet
        self._formats = formats

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        for number, row in enumerate(rows, first + 1):
            for place, value in enumerate(row):
                cell = self._sheet.cell(number, place + 1)
                if isinstance(value, str):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
                    cell.data_type = "s"
                else:
                    cell.value, cell.number_format = value, self._formats[place] or "General"

    def finish(self, widths: Sequence[int]) -> None:
        from openpyxl.utils import get_column_letter

        for place, width in enumerate(widths, 1):
            self._sheet.column_dimensions[get_column_letter(place)].width = width
