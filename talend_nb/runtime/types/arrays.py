"""Small Arrow helpers. `pa.array` and `pa.scalar` import pandas, which takes longer than a small job does."""

from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

_FEW = 200
_SAMPLE = 4096


def integers(values: Sequence[int]) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(array("q", values))])


def texts(values: Sequence[str | None]) -> pa.Array:
    if len(values) > _FEW:  # one join and one split beat encoding each value
        has_nulls = None in values
        joined = "\0".join(["\1" if value is None else value for value in values] if has_nulls else values)  # type: ignore[arg-type]
        if joined.count("\0") == len(values) - 1 and "\1" not in values:
            split = pc.split_pattern(texts([joined]), "\0").flatten()
            return where(pc.not_equal(split, text("\1")), split) if has_nulls else split
    encoded = [(value or "").encode() for value in values]
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    valid = integers([value is not None for value in values]).cast(pa.bool_()).buffers()[1]
    return pa.Array.from_buffers(
        pa.string(), len(values), [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


@lru_cache(maxsize=256)
def text(value: str | None) -> pa.Scalar:
    return texts([value])[0]


def integer(value: int) -> pa.Scalar:
    return integers([value])[0]


def flat(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def empty(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)


def text_bytes(values: pa.Array) -> pa.Buffer:
    """The values of a string array end to end, without a copy."""
    if not len(values):
        return pa.py_buffer(b"")
    _, offsets, data = values.buffers()
    ends = memoryview(offsets)[: 4 * (values.offset + len(values) + 1)].cast("i")
    return data.slice(ends[values.offset], ends[-1] - ends[values.offset])


def octets(data: bytes) -> pa.Array:
    return pa.Array.from_buffers(pa.uint8(), len(data), [None, pa.py_buffer(data)])


def bytes_of(values: pa.Array) -> bytes:
    """The reverse of `octets`."""
    return values.buffers()[1].slice(values.offset, len(values)).to_pybytes() if len(values) else b""


def holds_any(values: pa.Array, pieces: Sequence[bytes]) -> bool:
    """False only if no value holds any of the pieces. Many times faster than testing each value."""
    data = text_bytes(values).to_pybytes()
    return any(all(byte in data for byte in piece) and piece in data for piece in pieces)  # a byte is found faster


def length_range(values: pa.Array) -> tuple[int, int]:
    """The fewest and most bytes in a value, leaving out nulls; (1, 1) if all are null."""
    ends = pc.min_max(pc.binary_length(values)).as_py()
    return (1, 1) if ends["min"] is None else (ends["min"], ends["max"])


def has_empty(values: pa.Array) -> bool:
    """Whether any value is empty text."""
    return pc.binary_length(values).cast(pa.bool_()).false_count > 0


def without_empties(values: pa.Array) -> pa.Array:
    """With null for empty text."""
    return where(pc.not_equal(values, text("")), values) if has_empty(values) else values


def repeated(values: pa.Array) -> pa.DictionaryArray | None:
    """The values by their distinct ones, null among them, if the first few suggest that those are far fewer."""
    if len(values) < _SAMPLE or len(pc.unique(values[:_SAMPLE])) > _SAMPLE * 3 // 4:
        return None
    return pc.dictionary_encode(values, null_encoding="encode")


def picked(values: pa.Array | pa.ChunkedArray, places: pa.Array) -> pa.DictionaryArray:
    """Stands for `values.take(places)` until it is `fetched`, so that rows which are dropped first cost nothing."""
    return pa.DictionaryArray.from_arrays(places, flat(values), safe=False)


def fetched(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_dictionary(column.type):
        return column
    return pa.chunked_array([one.dictionary.take(one.indices) for one in column.chunks], column.type.value_type)


def all_fetched(rows: pa.Table) -> pa.Table:
    if not any(map(pa.types.is_dictionary, rows.schema.types)):
        return rows
    return pa.Table.from_arrays(list(map(fetched, rows.columns)), rows.column_names)


def holding(values: pa.Array, piece: str) -> pa.Array:
    """Which values hold the piece. Twice as fast as Arrow's own search."""
    return pc.not_equal(pc.binary_length(pc.replace_substring(values, piece, "")), pc.binary_length(values))


def first_true(mask: pa.Array | pa.ChunkedArray) -> int | None:
    found = pc.indices_nonzero(flat(mask))
    return found[0].as_py() if len(found) else None


def where(mask: pa.Array, values: pa.Array) -> pa.Array:
    """The values, with null wherever the mask is not true."""
    return pc.if_else(mask, values, pa.nulls(1, values.type)[0])


def marks(length: int, indices: Iterable[int]) -> pa.Array:
    """A mask that is true at the indices."""
    return pc.is_in(pa.arange(0, length), integers(list(indices)))
