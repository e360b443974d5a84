"""Rows as Python users want them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from talend_nb.runtime.log.journal import log_path
from talend_nb.runtime.log.reader import query_log
from talend_nb.runtime.types.schema import Column, exact_select

if TYPE_CHECKING:
    import pandas as pd


def to_pandas(rows: pa.Table, columns: Sequence[Column] = ()) -> pd.DataFrame:
    """No value changes: decimals are Decimal objects, and integers with nulls do not become floats."""
    import pandas as pd

    for index, column in enumerate(columns):
        if column.type == "hugeint":  # a sum of integers, which nearly always fits
            with suppress(pa.ArrowInvalid):
                rows = rows.set_column(index, column.name, rows.column(index).cast(pa.int64()))
    frame = rows.to_pandas(integer_object_nulls=True)
    for index, values in enumerate(rows.columns):
        if values.null_count and (pa.types.is_integer(values.type) or pa.types.is_boolean(values.type)):
            nullable = "boolean" if values.type == pa.bool_() else str(values.type).replace("u", "U").replace("i", "I")
            frame.isetitem(index, pd.array(frame.iloc[:, index], dtype=nullable))
    return frame


def to_relation(rows: pa.Table, columns: Sequence[Column]) -> duckdb.DuckDBPyRelation:
    """On DuckDB's default connection, so that `duckdb.sql` can name it."""
    return duckdb.from_arrow(rows).project(exact_select(columns))


def runs(sql: str | None = None, workdir: str | Path | None = None) -> pd.DataFrame:
    """The rows of a query of the run log; by default, the latest runs."""
    return to_pandas(query_log(log_path(Path(workdir or Path.cwd())), sql))
