"""Fits rows that already have types, from Parquet or a data frame, to a schema without changing a value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.reader import Fault, Parsed, Reader, distinct_names, parse_texts
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.engine.plan import Batches
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import (
    ANY_DECIMAL,
    BIG_DECIMAL,
    FLOATS,
    INTEGER_DIGITS,
    TEXTS,
    Column,
    arrow_type,
    carrier,
    kind,
    sql_type,
)
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.arrow_types import known_type, known_values
from talend_nb.runtime.values.convert import to_text


def columns_of(schema: pa.Schema) -> tuple[Column, ...]:
    rows = arrays.empty(pa.schema(zip(distinct_names(schema.names), map(known_type, schema.types), strict=True)))
    columns = scratch().columns("FROM rows", {"rows": rows})
    return tuple(Column(column.name, untyped=True) if column.type == "null" else column for column in columns)


Loosening = Callable[[str, str], str | None]
"""Given a value's type and its column's, SQL on `v` for a conversion that may change the value, or None."""


def as_servers_round(found: str, wanted: str) -> str | None:
    near = kind(wanted) == "number" or (kind(found) == "moment" and wanted in ("date", "time"))
    return f"TRY_CAST(v AS {sql_type(wanted)})" if near else None


def as_jdbc_reads(found: str, wanted: str) -> str | None:
    """A float takes the nearest value, and a whole number drops a fraction."""
    if wanted in INTEGER_DIGITS and found not in INTEGER_DIGITS and kind(found) in ("number", "text"):
        return f"TRY_CAST(trunc(TRY_CAST(v AS {ANY_DECIMAL})) AS {wanted})"
    return f"TRY_CAST(v AS {wanted})" if wanted in FLOATS else None


def conform(values: Sequence[pa.Array], columns: Sequence[Column], loosening: Loosening | None = None) -> Parsed:
    fitted = [_fit(arrays.flat(array), column, loosening) for array, column in zip(values, columns, strict=True)]
    faults = {row: fault for one in reversed(fitted) for row, fault in one.faults.items()}
    return Parsed(pa.Table.from_arrays([one.rows.column(0) for one in fitted], [c.name for c in columns]), faults)


def _fit(values: pa.Array, column: Column, loosening: Loosening | None) -> Parsed:
    try:
        values = known_values(values)
    except pa.ArrowInvalid:
        raise DataError(f'column "{column.name}" has a number inside it that does not fit {column.type}') from None
    rows, faults = pa.Table.from_arrays([values], ["v"]), {}
    if values.type != arrow_type(column.type) or column.type in ("char", "uuid", "json", BIG_DECIMAL):
        [found] = columns_of(rows.schema)
        loose = loosening(found.type, column.type) if loosening else None
        as_text = found.type in TEXTS or (column.type in (*TEXTS, BIG_DECIMAL) and found.type != column.type)
        if as_text and not loose:
            [text] = to_text(
                scratch().table(f"SELECT CAST(v AS {carrier(found.type)}) FROM rows", {"rows": rows}), [found]
            )
            return parse_texts([text], [column], Spelling("."))
        cast = loose or f"TRY_CAST(v AS {sql_type(column.type)})"
        misfit = f"{cast} IS NULL" if loose else f"v IS DISTINCT FROM TRY_CAST({cast} AS {found.type})"
        changed = f"CASE WHEN {misfit} THEN CAST(v AS varchar) END"
        changed = "NULL" if found.type == column.type else changed
        query = f"SELECT CAST({cast} AS {carrier(column.type)}), {changed} FROM rows"
        values, misfits = map(arrays.flat, scratch().table(query, {"rows": rows}).columns)
        bad = pc.is_valid(misfits)
        for row, text in zip(pc.indices_nonzero(bad).to_pylist(), misfits.drop_null().to_pylist(), strict=True):
            faults[row] = Fault(
                f'column "{column.name}" holds {text}, which does not fit {column.type}', column.name, text
            )
        if faults:
            values = pc.if_else(bad, pa.nulls(len(values), values.type), values)
    if column.default is not None and values.null_count:
        values = values.fill_null(parse_texts([arrays.texts([None])], [column], Spelling()).rows.column(0)[0])
    if not column.nullable and values.null_count:
        empty = Fault(f'column "{column.name}" is null, but is declared not null', column.name)
        faults = dict.fromkeys(pc.indices_nonzero(pc.is_null(values)).to_pylist(), empty) | faults
    return Parsed(pa.Table.from_arrays([values], [column.name]), faults)


def sort_out_typed(
    reader: Reader,
    batch: pa.Table | pa.RecordBatch,
    places: Sequence[int],
    origin: str,
    worker: Worker,
    loosening: Loosening | None = None,
) -> Batches:
    """The task for one batch of a typed source."""
    before = worker.advance(("rows", origin), len(batch))
    parsed = conform([batch.column(place) for place in places], reader.columns, loosening)
    return reader.sort_out(parsed, origin, lambda index: before + index + 1, worker, unit="row")
