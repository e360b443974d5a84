"""The workbook sink. Each sheet is a step; those of one component share a workbook."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import isfinite
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Sink, Writer
from talend_nb.runtime.formats.excel.books import Book, EditedBook, NewBook, SheetLayout
from talend_nb.runtime.formats.excel.read import range_of
from talend_nb.runtime.formats.excel.sheets import OLD_FORMAT
from talend_nb.runtime.system import temporary
from talend_nb.runtime.system.extras import Libraries, library
from talend_nb.runtime.types.schema import QUOTIENT_SCALE, Column, decimal_digits, kind, name_key
from talend_nb.runtime.types.spelling import Printing
from talend_nb.runtime.values.convert import to_text

_LONGEST_TEXT = 32_767
_MEASURED_ROWS = 1000
_FOR_XLS = (("xlwt", "xls"), ("xlutils", "xls"))
_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss"}


def sheet_name_of(name: str) -> str:
    if not re.fullmatch(r"[^][:*?/\\]{1,31}", name) or "'" in (name[0], name[-1]):
        raise JobError(f'"{name}" cannot name a sheet', hint=r"Use up to 31 characters, and none of [ ] : * ? / \.")
    return name


@dataclass(frozen=True, kw_only=True)
class WriteSheet(Sink):
    path: str
    sheet: str
    columns: tuple[Column, ...]
    header: bool = True
    keep_sheets: bool = False
    append: bool = False
    first_cell: str | None = None
    format: str | None = None
    on_empty: str = "write"
    scales: tuple[str, ...] = ()

    def open(self, pass_: Pass) -> Writer:
        if (key := (self.node, "workbook")) not in pass_.notes:
            pass_.notes[key] = _Shared(self, pass_)
        return _SheetWriter(self, pass_.notes[key])

    def libraries(self) -> Libraries:
        is_old = self.format == "xls" if self.format else self.path.lower().endswith(".xls")
        return super().libraries() + (_FOR_XLS if is_old else ())


def format_of(path: str, format: str | None) -> str:
    if not format and not path.lower().endswith((".xlsx", ".xls")):
        raise JobError(f"{path} cannot be written", hint="End the path in .xlsx or .xls, or state the format.")
    return format or path.lower().rpartition(".")[2]


class _Shared:
    def __init__(self, sink: WriteSheet, pass_: Pass):
        is_old, edits = format_of(sink.path, sink.format) == "xls", sink.keep_sheets or sink.append
        self.draft = draft = draft_of(pass_, sink.path, sink.node, edits=edits)
        original = draft.target if edits and draft.target.exists() else None
        if original:
            with original.open("rb") as file:
                is_old = file.read(len(OLD_FORMAT)) == OLD_FORMAT
        draft.unwanted = sink.on_empty == "delete" and not original
        self.book: Book
        if is_old:
            for needed in _FOR_XLS:
                library(*needed)
            from talend_nb.runtime.formats.excel.old_books import OldBook

            self.book = OldBook(original, draft.file)
        elif original:
            self.book = EditedBook(original, draft.file)
        else:
            self.book = NewBook(draft.file, pass_.cleanup.enter_context(temporary.folder()))
            pass_.cleanup.callback(self.book.abandon)
        self.lock = threading.Lock()
        self.open_sheets: set[str] = set()


class _SheetWriter(Writer):
    def __init__(self, sink: WriteSheet, shared: _Shared):
        self._sink = sink
        self._shared = shared
        self._widths = [len(column.name) + 2 for column in sink.columns]
        self._measured = 0
        top, left = (part.start for part in range_of(sink.first_cell or "A1"))
        if left + len(sink.columns) > shared.book.most_columns:
            raise DataError(f"a sheet has room for {shared.book.most_columns:,} columns")
        if sink.sheet.casefold() in shared.open_sheets:
            raise DataError(f'two inputs go to the sheet "{sink.sheet}"')
        shared.open_sheets.add(sink.sheet.casefold())
        layout = SheetLayout(list(map(_format, sink.columns)), left, sink.append)
        self._sheet = shared.book.sheet(sheet_name_of(sink.sheet), layout)
        self._rows: int = top if sink.first_cell else self._sheet.height
        if sink.header and (sink.first_cell or not self._rows):
            self._make_room(1)
            self._sheet.add_header(self._rows, [column.name for column in sink.columns])
            self._rows += 1
        elif sink.header:
            self._require_same_columns()

    def _require_same_columns(self) -> None:
        names = [name_key(column.name) for column in self._sink.columns]
        rows = ([name_key("" if cell is None else str(cell)) for cell in row] for row in self._sheet.head)
        if not any(row[: len(names)] == names for row in rows):
            hint = "Append the same columns in the same order, or set header=false if it has no header."
            raise DataError(f'the sheet "{self._sink.sheet}" of {self._sink.path} has other columns', hint=hint)

    def _make_room(self, rows: int) -> None:
        if self._rows + rows > (most := self._shared.book.most_rows):
            raise DataError(f"a sheet has room for {most:,} rows", hint="Write a delimited or Parquet file.")

    def write(self, encoded: pa.Table) -> None:
        columns, texts = self._sink.columns, to_text(encoded, self._sink.columns, Printing(scales=self._sink.scales))
        self._make_room(len(encoded))
        for place, text in enumerate(texts if self._measured < _MEASURED_ROWS else ()):
            self._widths[place] = max([self._widths[place], *map(len, text[:_MEASURED_ROWS].drop_null().to_pylist())])
        first = date(1904, 1, 2) if self._shared.book.from_1904 else date(1900, 3, 1)
        cells = [_cells(*parts, first) for parts in zip(encoded.columns, texts, columns, strict=True)]
        with self._shared.lock:
            self._sheet.add_rows(self._rows, zip(*cells, strict=True))
            self._shared.draft.unwanted &= not len(encoded)
        self._rows += len(encoded)
        self._measured += len(encoded)

    def close(self) -> None:
        self._sheet.finish([min(60, max(8, width + 2)) for width in self._widths])
        self._shared.open_sheets.remove(self._sink.sheet.casefold())
        if not self._shared.open_sheets:
            self._shared.book.save()


def _format(column: Column) -> str | None:
    if column.type in _FORMATS and re.fullmatch(r"[yMdHms/.:\- ]+", column.pattern or ""):
        return str(column.pattern).lower()
    if digits := decimal_digits(column.type):
        return f"0.{'0' * digits[1]}".rstrip(".")
    return "0" if column.type in ("bigint", "hugeint") else _FORMATS.get(column.type)


def _cells(values: pa.ChunkedArray, texts: pa.Array, column: Column, first: date) -> Sequence[object]:
    """What a spreadsheet cannot hold exactly goes in as text: over 15 digits, or a date before its `first`."""
    spelt = texts.to_pylist()
    if kind(column.type) == "number":
        return [text and _number(text, column) for text in spelt]
    if column.type in (*_FORMATS, "boolean"):
        return [str(value) if _is_before(value, first) else value for value in values.to_pylist()]
    if any(text and len(text) > _LONGEST_TEXT for text in spelt):
        raise DataError(f'a value of "{column.name}" is longer than the {_LONGEST_TEXT:,} characters that a cell holds')
    return list(spelt)


def _number(text: str, column: Column) -> float | str:
    number = float(text)
    exact = len(text) <= 15 or column.type in ("double", "float") or Decimal(f"{number:.15g}") == Decimal(text)
    quotient = len(text.partition(".")[2]) >= QUOTIENT_SCALE and abs(number) < 1e15  # whose end is rounded already
    return number if (exact or quotient) and isfinite(number) else text


def _is_before(value: Any, first: date) -> bool:
    return isinstance(value, date) and value.toordinal() < first.toordinal()
