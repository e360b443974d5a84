"""The workbook sink. Each sheet is a step; those of one component share a workbook."""

from __future__ import annotations

import re
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import isfinite
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.excel.books import Book, EditedBook, NewBook
from talend_nb.runtime.connectors.services.stores import draft_of
from talend_nb.runtime.convert import to_text
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Sink, Writer
from talend_nb.runtime.schema import Column, decimal_digits, kind

_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_MEASURED_ROWS = 1000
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

    def open(self, job: Pass) -> Writer:
        if len(self.columns) > _MOST_COLUMNS:
            raise DataError(f"a sheet has room for {_MOST_COLUMNS:,} columns")
        if (key := (self.node, "workbook")) not in job.notes:
            job.notes[key] = _Shared(self, job)
        return _SheetWriter(self, job.notes[key])


class _Shared:
    def __init__(self, sink: WriteSheet, job: Pass):
        if not sink.path.lower().endswith(".xlsx"):
            raise JobError(f"{sink.path} cannot be written", hint="Workbooks are written as .xlsx; end the path so.")
        draft = draft_of(job, sink.path, sink.node, edits=sink.keep_sheets)
        self.book: Book
        if sink.keep_sheets and draft.target.exists():
            self.book = EditedBook(draft.target, draft.file)
        else:
            self.book = NewBook(draft.file, job.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tjob-")))
            job.cleanup.callback(self.book.abandon)
        self.lock = threading.Lock()
        self.open_sheets = 0


class _SheetWriter(Writer):
    def __init__(self, sink: WriteSheet, shared: _Shared):
        self._sink = sink
        self._shared = shared
        self._rows = int(sink.header)
        self._widths = [len(column.name) + 2 for column in sink.columns]
        names = [column.name for column in sink.columns] if sink.header else None
        self._sheet = shared.book.sheet(sheet_name_of(sink.sheet), names, list(map(_format, sink.columns)))
        shared.open_sheets += 1

    def write(self, encoded: pa.Table) -> None:
        columns, texts = self._sink.columns, to_text(encoded, self._sink.columns)
        if self._rows + len(encoded) > _MOST_ROWS:
            raise DataError(f"a sheet has room for {_MOST_ROWS:,} rows", hint="Write a delimited or Parquet file.")
        for place, text in enumerate(texts if self._rows < _MEASURED_ROWS else ()):
            self._widths[place] = max([self._widths[place], *map(len, text[:_MEASURED_ROWS].drop_null().to_pylist())])
        cells = [_cells(*parts) for parts in zip(encoded.columns, texts, columns, strict=True)]
        with self._shared.lock:
            self._sheet.add_rows(self._rows, zip(*cells, strict=True))
        self._rows += len(encoded)

    def close(self) -> None:
        self._sheet.finish([min(60, max(8, width + 2)) for width in self._widths])
        self._shared.open_sheets -= 1
        if not self._shared.open_sheets:
            self._shared.book.save()


def _format(column: Column) -> str | None:
    if column.type in _FORMATS and re.fullmatch(r"[yMdHms/.:\- ]+", column.pattern or ""):
        return str(column.pattern).lower()
    if digits := decimal_digits(column.type):
        return f"0.{'0' * digits[1]}".rstrip(".")
    return "0" if column.type in ("bigint", "hugeint") else _FORMATS.get(column.type)


def _cells(values: pa.ChunkedArray, texts: pa.Array, column: Column) -> Sequence[object]:
    """What a spreadsheet cannot hold exactly goes in as text: over 15 digits, or a date before March 1900."""
    spelt = texts.to_pylist()
    if kind(column.type) == "number":
        return [text and _number(text, column) for text in spelt]
    if column.type in (*_FORMATS, "boolean"):
        return [text if _is_too_early(value) else value for value, text in zip(values.to_pylist(), spelt, strict=True)]
    if any(text and len(text) > _LONGEST_TEXT for text in spelt):
        raise DataError(f'a value of "{column.name}" is longer than the {_LONGEST_TEXT:,} characters that a cell holds')
    return list(spelt)


def _number(text: str, column: Column) -> float | str:
    number = float(text)
    exact = len(text) <= 15 or column.type in ("double", "float") or Decimal(f"{number:.15g}") == Decimal(text)
    return number if exact and isfinite(number) else text


def _is_too_early(value: Any) -> bool:
    return isinstance(value, date) and (value.year, value.month) < (1900, 3)
