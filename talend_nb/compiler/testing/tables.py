"""The rows of `given` and `expect`, as text and then as typed values."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from talend_nb.errors import DefinitionError, JobError, Span
from talend_nb.language.model.cases import CaseTable
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.connectors.typed import columns_of
from talend_nb.runtime.engine.passes import blame
from talend_nb.runtime.formats.delimited.records import grammar
from talend_nb.runtime.formats.suffixes import SUFFIXES
from talend_nb.runtime.storage.input_files import existing_file
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, kind
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.convert import Converted, from_text, to_text
from talend_nb.runtime.values.inference import decimal_mark_of, with_date_pattern

_RECORD = re.compile(r'(?:(?<![^,;|\t\n])"(?:[^"]|"")*"|[^\n])+')


@dataclass(frozen=True)
class Texts:
    names: list[str]
    columns: list[pa.Array]
    span: Span

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def read_texts(table: CaseTable, folders: Sequence[Path]) -> Texts:
    """A file is looked for in each folder in turn."""
    if table.file is None:
        return _parsed(textwrap.dedent(table.rows.text) if table.rows else "", table.span, comments=True)
    path = next((folder / table.file for folder in folders if (folder / table.file).exists()), folders[0] / table.file)
    try:
        with blame(""):
            existing_file(path, table.file)
            if path.suffix.lower() not in SUFFIXES["parquet"]:
                return _parsed(path.read_bytes().decode("utf-8-sig"), table.span, comments=False)
            from pyarrow.parquet import ParquetFile

            rows = ParquetFile(path).read()
            return Texts(rows.column_names, to_text(rows, columns_of(rows.schema)), table.span)
    except UnicodeDecodeError:
        raise DefinitionError(f"{table.file} is not UTF-8 text", table.span) from None
    except JobError as error:
        raise DefinitionError(error.message, table.span, error.hint) from None


def _parsed(text: str, span: Span, comments: bool) -> Texts:
    records = [record.removesuffix("\r") for record in _RECORD.findall(text) if record.strip()]
    records = [record for record in records if not (comments and record.lstrip().startswith("#"))]
    if not records:
        return Texts([], [], span)
    rules = grammar(max(",;\t|", key=re.sub('"[^"]*"', "", records[0]).count))
    header, *rows = map(rules.fields, records)
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise DefinitionError(f"row {number} has {len(row)} fields where the header has {len(header)}", span)
    columns = [arrays.texts([row[place] for row in rows]) for place in range(len(header))]
    return Texts(distinct_names([name or "" for name in header]), columns, span)


def converted(text: pa.Array, column: Column) -> Converted:
    """Dates may be written in the column's pattern or in a usual one, and numbers with either decimal mark."""
    column = replace(column, nullable=True, default=None)
    spelling = Spelling((decimal_mark_of([text]) if kind(column.type) == "number" else None) or ".", iso_too=True)
    values = from_text(text, column, spelling)
    if values.bad is not None and kind(column.type) == "moment":
        return from_text(text, with_date_pattern(replace(column, pattern=None), text), spelling)
    return values


def plain(column: Column) -> Column:
    return Column(column.name, column.type)
