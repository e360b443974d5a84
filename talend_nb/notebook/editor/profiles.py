"""What a column holds: its nulls, distinct values, range and distribution."""

from __future__ import annotations

import duckdb

from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.types.schema import BIG_DECIMAL, Column, kind
from talend_nb.runtime.types.spelling import write_sql

_BINS = 14
_COMMONEST = 6


def profile(cursor: duckdb.DuckDBPyConnection, table: str, name: str, column: Column) -> Json:
    def text(value: str) -> str:
        return f"left({write_sql(value, column)}, 80)"

    order = f"{name}::DOUBLE" if column.type == BIG_DECIMAL else name
    ends = f"arg_min({name}, {order}) a, arg_max({name}, {order}) z"
    figures = f"SELECT count(*) - count({name}) n, count(DISTINCT {name}) d, {ends} FROM {table}"
    nulls, distinct, low, high = cursor.execute(f"SELECT n, d, {text('a')}, {text('z')} FROM ({figures})").fetchall()[0]
    found = {"nulls": nulls, "distinct": distinct, "min": low, "max": high}
    if kind(column.type) in ("number", "moment") and distinct > _COMMONEST:
        return {**found, "bins": _bins(cursor, table, f"epoch({name})" if kind(column.type) == "moment" else name)}
    counted = f"SELECT {name} v, count(*) n FROM {table} WHERE {name} IS NOT NULL GROUP BY v ORDER BY n DESC, v"
    return {**found, "top": cursor.execute(f"SELECT {text('v')}, n FROM ({counted} LIMIT {_COMMONEST})").fetchall()}


def _bins(cursor: duckdb.DuckDBPyConnection, table: str, value: str) -> list[int]:
    """Counts in bins of equal width. Values are halved so that the widest range of doubles does not overflow."""
    counts = dict(
        cursor.execute(f"""
        WITH numbers AS NOT MATERIALIZED (FROM (SELECT {value}::DOUBLE / 2 x FROM {table}) WHERE isfinite(x))
        SELECT least(floor(coalesce((x - a) / nullif(z - a, 0), 0) * {_BINS}), {_BINS - 1})::INT, count(*)
        FROM numbers, (SELECT min(x) a, max(x) z FROM numbers) GROUP BY ALL""").fetchall()
    )
    return [counts.get(index, 0) for index in range(_BINS)]
