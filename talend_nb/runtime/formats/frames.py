"""Data frames that the caller hands to the job, or files that stand in for them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.connectors.reader import Reader, bind
from talend_nb.runtime.connectors.typed import columns_of, sort_out_typed
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Task
from talend_nb.runtime.formats.delimited.read import ReadDelimited
from talend_nb.runtime.formats.parquet.files import ReadParquet
from talend_nb.runtime.formats.suffixes import SUFFIXES
from talend_nb.runtime.storage.input_files import input_files
from talend_nb.runtime.values.inference import Inferred


@dataclass(frozen=True, kw_only=True)
class ReadFrame(Reader):
    name: str

    def infer(self, environment: Environment) -> Inferred:
        found = self._find(environment)
        if isinstance(found, pa.Table):
            return Inferred(columns_of(found.schema))
        return found.infer(input_files(found.path, environment.read_only()))

    def tasks(self, pass_: Pass) -> Iterator[Task]:
        found = self._find(pass_.session.environment)
        if not isinstance(found, pa.Table):
            yield from found.tasks(pass_)
            return
        places, start = bind(self.columns, found.column_names, self.name), 0
        for size in pass_.batch_sizes(pass_.settings.batch_rows):
            yield partial(sort_out_typed, self, found.slice(start, size), places, self.name)
            start += size
            pass_.session.run.progress[self.node] = min(1, start / (len(found) or 1))
            if start >= len(found):
                return

    def _find(self, environment: Environment) -> pa.Table | ReadDelimited | ReadParquet:
        if self.name not in environment.inputs:
            hint = f'Define it in the notebook, or pass inputs={{"{self.name}": ...}} or --input {self.name}=FILE.'
            raise DataError(f'there is no data frame "{self.name}"', hint=hint)
        given = environment.inputs[self.name]
        if isinstance(given, Path):
            reader = ReadParquet if given.suffix.lower() in SUFFIXES["parquet"] else ReadDelimited
            return reader(
                self.node, path=str(given), columns=self.columns, on_error=self.on_error, max_rejects=self.max_rejects
            )
        return to_arrow(given, self.name)


def to_arrow(frame: Any, name: str) -> pa.Table:
    """Takes pandas frames and anything that speaks Arrow, such as Polars frames. An index of data becomes columns."""
    pandas = sys.modules.get("pandas")
    try:
        if pandas and isinstance(frame, pandas.DataFrame):
            frame = _with_index(frame)
            values = [pa.array(_typed(column), from_pandas=True) for _, column in frame.items()]
            return pa.Table.from_arrays(values, [str(label) for label in frame.columns])
        if hasattr(frame, "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(frame).read_all()
    except (pa.ArrowException, ValueError, OverflowError) as error:
        hint = 'Give each column one type, for example with .astype("string").'
        raise DataError(f'the data frame "{name}" cannot be read: {error.args[0]}', hint=hint) from None
    raise DataError(f'"{name}" is a {type(frame).__name__}, not a data frame')


def _typed(column: Any) -> Any:
    """Arrow takes no sparse column, and periods or intervals only in a column of their own type."""
    import pandas

    if isinstance(column.dtype, pandas.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pandas.CategoricalDtype) and isinstance(column.cat.categories, pandas.PeriodIndex):
        return column.astype(column.cat.categories.dtype)
    found = pandas.api.types.infer_dtype(column.dropna()) if column.dtype == object else None
    if found in ("period", "interval"):
        return column.map(str, na_action="ignore")
    if found in ("date", "datetime", "mixed"):  # Arrow would give all the type of the first, and cut the others
        kinds = {
            isinstance(value, datetime) and (value.tzinfo is None,)
            for value in column.dropna()
            if isinstance(value, date)
        }
        if len(kinds) > 1:
            raise ValueError(f'"{column.name}" mixes dates with times, or times that have a zone with others')
    return column


def _with_index(frame: Any) -> Any:
    """Whole numbers with no name only count rows. An index that is also a column is not added again."""
    index = frame.index
    if index.nlevels == 1 and index.name is None and index.inferred_type in ("integer", "empty"):
        return frame
    levels = [
        level
        for level, name in enumerate(index.names)
        if name not in frame or not frame[name].equals(index.get_level_values(level).to_series(index))
    ]
    return frame.reset_index(levels, allow_duplicates=True) if levels else frame
