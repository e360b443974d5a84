"""How many rows to read or write at once, so that long values do not fill the memory."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

if TYPE_CHECKING:
    from pyarrow.parquet import ColumnChunkMetaData, ParquetFile

_GLANCE_ROWS = 100
_FEW_ROWS = 1024
_SHORT = 17, 63
"""Lengths to which no writer cuts the values in its statistics."""
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def rows_to_read(coded: ParquetFile, group: int, leaves: Sequence[int], room: int) -> int:
    """The rows of a row group that take about `room` bytes. `coded` gives text as dictionaries.

    The footer has only the stored size, in which a value that a dictionary holds counts once however often it is used.
    """
    about = coded.metadata.row_group(group)
    chunks = {leaf: about.column(leaf) for leaf in leaves}
    rows = about.num_rows or 1
    stored = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks.values()) / rows
    usual = longest = 0.0
    if texts := [leaf for leaf, one in chunks.items() if _may_expand(one)]:
        glance = next(coded.reader.iter_batches(_GLANCE_ROWS, [group], texts, use_threads=False), None)
        found = [leaf for column in (glance.columns if glance else ()) for leaf in _leaves(column)]
        for leaf, values in zip(texts, found, strict=False):
            if types.is_dictionary(values.type) and len(lengths := pc.binary_length(values.dictionary)):
                in_a_row = chunks[leaf].num_values / rows
                usual += in_a_row * max(pc.mean(lengths).as_py(), pc.mean(lengths.take(values.indices)).as_py() or 0)
                longest += in_a_row * pc.max(lengths).as_py()
    # One long value may be in every row or in just one, and then must not make the batches tiny.
    return max(1, int(min(room / max(stored, usual, 1), max(_FEW_ROWS, room / max(longest, 1)))))


def _may_expand(chunk: ColumnChunkMetaData) -> bool:
    """Not so if its least and greatest values are short, and the stored size has room for one such in each row."""
    if chunk.physical_type != "BYTE_ARRAY" or not any("DICTIONARY" in encoding for encoding in chunk.encodings):
        return False
    if not (known := chunk.statistics) or not known.has_min_max:
        return True
    length = max(len(known.min_raw), len(known.max_raw))
    return not _SHORT[0] <= length <= min(_SHORT[1], chunk.total_uncompressed_size / (chunk.num_values or 1))


def rows_to_write(rows: pa.Table, room: int) -> int:
    """The fewest rows that fill `room` bytes, or else all."""
    if size_of(rows) < room:
        return len(rows)
    return bisect_left(range(len(rows)), room, 1, key=lambda count: size_of(rows.slice(0, count)))


def size_of(rows: pa.Table) -> int:
    """The bytes of its text and lists. Unlike `nbytes`, it does not depend on how the rows are cut into chunks."""
    varying = (column for column in rows.columns if not types.is_primitive(column.type))
    leaves = (leaf for column in varying for chunk in column.chunks for leaf in _leaves(chunk))
    return sum((pc.sum(pc.binary_length(one)).as_py() or 0) if one.type in _TEXTS else 8 * len(one) for one in leaves)


def _leaves(values: pa.Array) -> list[pa.Array]:
    """The plain values inside nested ones, in the order of a Parquet file's columns."""
    if isinstance(values, pa.ExtensionArray):
        return _leaves(values.storage)
    if types.is_map(values.type):
        values = values.cast(pa.list_(values.type.field(0)))
    if types.is_struct(values.type):
        return [leaf for field in values.flatten() for leaf in _leaves(field)]
    return _leaves(values.flatten()) if hasattr(values.type, "value_field") else [values]
