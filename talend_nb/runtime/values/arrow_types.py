"""Arrow types as a job takes them: a stand-in for each that DuckDB lacks, and one type for parts that differ."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa
from pyarrow import types

from talend_nb.runtime.types import arrays

PANDAS_TYPES = ("pandas.period", "pandas.interval")
"""What is stored of these means nothing without pandas: February 2024 is 649."""

_MOST_DIGITS = 38
_MOST_PLACES, _USUAL_PLACES = 28, 18
_INTEGER_DIGITS = {8: 3, 16: 5, 32: 10, 64: 20}


def known_type(type: pa.DataType) -> pa.DataType:
    """The nearest type that DuckDB has. That of a very wide decimal may not hold every value."""
    if types.is_float16(type):
        return pa.float32()
    if types.is_decimal256(type):
        crowded = type.precision > _MOST_DIGITS and type.scale > _MOST_PLACES
        return pa.decimal128(min(type.precision, _MOST_DIGITS), _USUAL_PLACES if crowded else type.scale)
    if getattr(type, "extension_name", None) in PANDAS_TYPES:
        return pa.string()
    if types.is_dictionary(type):
        return type if (inner := known_type(type.value_type)) == type.value_type else inner
    fields = [type.field(place) for place in range(type.num_fields)]
    if (known := [field.with_type(known_type(field.type)) for field in fields]) == fields:
        return type
    if types.is_map(type):
        return pa.map_(*known[0].type)
    return pa.struct(known) if types.is_struct(type) else pa.list_(known[0])


def known_values(values: pa.Array) -> pa.Array:
    """In a type that DuckDB has, or as text where that type may be too small, so that each row is judged alone."""
    if (type := known_type(values.type)) == values.type:
        return values
    if types.is_dictionary(values.type):
        return known_values(values.dictionary).take(values.indices)
    if type == pa.string():
        labels = values.to_pandas()
        return arrays.texts([None if gap else str(label) for label, gap in zip(labels, labels.isna(), strict=True)])
    if types.is_decimal(type) and values.type.precision > _MOST_DIGITS:
        texts = (None if value is None else format(value, "f") for value in values.to_pylist())
        return arrays.texts([text.rstrip("0").rstrip(".") if text and "." in text else text for text in texts])
    return values.cast(type)


def common_type(found: Sequence[pa.DataType]) -> pa.DataType | None:
    """The type that is wide enough for all, if they are of one kind. Text holds anything."""
    plain = (known_type(type.value_type if types.is_dictionary(type) else type) for type in found)
    unlike = [type for type in dict.fromkeys(plain) if not types.is_null(type)]
    if len(unlike) < 2:
        return unlike[0] if unlike else pa.null()
    if any(type in (pa.string(), pa.large_string(), pa.string_view()) for type in unlike):
        return pa.string()
    schemas = [pa.schema([("v", _comparable(type, unlike))]) for type in unlike]
    try:
        return known_type(pa.unify_schemas(schemas, promote_options="permissive").types[0])
    except pa.ArrowException:
        return None


def _comparable(type: pa.DataType, others: Sequence[pa.DataType]) -> pa.DataType:
    """Left to itself, Arrow would pick too narrow a type for these, or none."""
    if types.is_floating(type):
        return pa.float64()
    if types.is_integer(type) and any(types.is_decimal(other) or types.is_uint64(other) for other in others):
        return pa.decimal128(_INTEGER_DIGITS[type.bit_width], 0)
    if types.is_date(type) and any(map(types.is_timestamp, others)):
        return pa.timestamp("us")
    return pa.timestamp(type.unit, "UTC") if types.is_timestamp(type) and type.tz else type
