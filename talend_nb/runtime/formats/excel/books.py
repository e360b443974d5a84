"""Putting cells into a workbook: a new one, streamed, or an existing one whose other sheets stay."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Protocol

from talend_nb.errors import DataError

HEAD_ROWS = 30


@dataclass(frozen=True)
class SheetLayout:
    """How some columns lie in a sheet. `left` counts from 0."""

    formats: Sequence[str | None]
    left: int = 0
    keeps: bool = False
    """Whether the cells of a sheet that is already there stay."""


class Sheet(Protocol):
    height: int
    """The rows that it had before."""
    head: Sequence[Sequence[object]]
    """The first of them."""

    def add_header(self, row: int, names: Sequence[str]) -> None: ...

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        """Text is always a text cell, even if it starts with `=`."""

    def finish(self, widths: Sequence[int]) -> None: ...


class Book(Protocol):
    most_rows: int
    most_columns: int

    @property
    def from_1904(self) -> bool:
        """Whether its days are counted from 1904, as on old Macs."""

    def sheet(self, name: str, layout: SheetLayout) -> Sheet: ...

    def save(self) -> None: ...


class _Xlsx:
    most_rows = 1_048_576
    most_columns = 16_384
    from_1904 = False


class NewBook(_Xlsx):
    def __init__(self, file: IO[bytes], folder: str):
        from xlsxwriter import Workbook

        self._book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        self._book.set_properties({"created": datetime(2000, 1, 1)})  # so that the same rows give the same bytes

    def sheet(self, name: str, layout: SheetLayout) -> Sheet:
        styles = [self._book.add_format({"num_format": code}) if code else None for code in layout.formats]
        bold = self._book.add_format({"bold": True})
        for style in filter(None, (bold, *styles)):
            style._get_xf_index()  # else styles are numbered in the order in which threads first use them
        return _NewSheet(self._book.add_worksheet(name), styles, bold, layout.left)

    def save(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def abandon(self) -> None:
        for sheet in self._book.worksheets():
            with suppress(OSError):  # on a full disk, closing fails again and would hide the first error
                sheet._opt_close()


class _NewSheet:
    height = 0
    head: Sequence[Sequence[object]] = ()

    def __init__(self, sheet: Any, styles: Sequence[Any], bold: Any, left: int):
        self._sheet = sheet
        self._styles = [*[None] * left, *styles]
        self._bold = bold
        self._left = left

    def add_header(self, row: int, names: Sequence[str]) -> None:
        for place, text in enumerate(names, self._left):
            self._sheet.write_string(row, place, text, self._bold)
        self._sheet.freeze_panes(row + 1, 0)

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        sheet, styles = self._sheet, self._styles
        writers = {str: self._text, float: sheet.write_number, bool: sheet.write_boolean}
        for number, row in enumerate(rows, first):
            for place, value in enumerate(row, self._left):
                if value is not None:
                    writers.get(type(value), sheet.write_datetime)(number, place, value, styles[place])

    def _text(self, row: int, place: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this in as markup
            self._sheet.write_rich_string(row, place, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(row, place, text)

    def finish(self, widths: Sequence[int]) -> None:
        for place, width in enumerate(widths, self._left):
            self._sheet.set_column(place, place, width)


class EditedBook(_Xlsx):
    def __init__(self, original: Path, file: IO[bytes]):
        from openpyxl import load_workbook

        self._file = file
        try:
            with zipfile.ZipFile(original) as archive:
                if any(name.startswith(("xl/charts/", "xl/media/")) for name in archive.namelist()):
                    hint = "Write to a workbook of its own, and refer to that."
                    raise DataError(f"{original.name} has charts or pictures, which would not be kept", hint=hint)
            self._book = load_workbook(original, rich_text=True)
            self.from_1904 = self._book.epoch.year == 1904
        except (zipfile.BadZipFile, KeyError) as error:
            raise DataError(f"{original.name} is not a workbook whose sheets can be kept: {error}") from None

    def sheet(self, name: str, layout: SheetLayout) -> Sheet:
        titles = [title.casefold() for title in self._book.sheetnames]
        place = titles.index(name.casefold()) if name.casefold() in titles else None
        if place is not None:
            if layout.keeps:
                return _EditedSheet(self._book[self._book.sheetnames[place]], layout)
            del self._book[self._book.sheetnames[place]]
        return _EditedSheet(self._book.create_sheet(name, place), layout)

    def save(self) -> None:
        self._book.save(self._file)


class _EditedSheet:
    def __init__(self, sheet: Any, layout: SheetLayout):
        self._sheet = sheet
        self._layout = layout
        self.height: int = sheet.max_row if next(iter(sheet.rows), None) else 0
        self.head: Sequence[Sequence[object]] = [row for row, _ in zip(sheet.values, range(HEAD_ROWS), strict=False)]

    def add_header(self, row: int, names: Sequence[str]) -> None:
        from openpyxl.styles import Font

        self.add_rows(row, [names])
        if not self.height:
            self._sheet.freeze_panes = f"A{row + 2}"
            for cell in self._sheet[row + 1]:
                cell.font = Font(bold=True)

    def add_rows(self, first: int, rows: Iterable[Sequence[object]]) -> None:
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell

        for number, row in enumerate(rows, first + 1):
            for place, value in enumerate(row):
                cell = self._sheet.cell(number, self._layout.left + place + 1)
                if isinstance(cell, MergedCell):
                    if value is not None:
                        raise DataError(f"the cell {cell.coordinate} of {self._sheet.title} is merged with another")
                elif isinstance(value, str):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
                    cell.data_type = "s"
                else:
                    own = cell.number_format if cell.number_format != "General" else self._layout.formats[place]
                    cell.value, cell.number_format = value, own or "General"

    def finish(self, widths: Sequence[int]) -> None:
        from openpyxl.utils import get_column_letter

        for place, width in enumerate(() if self.height else widths, self._layout.left + 1):
            self._sheet.column_dimensions[get_column_letter(place)].width = width
