"""The timestamps of Spark, Hive and Impala, which have both any year and nanoseconds. No Arrow type has both."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.types import arrays

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_LAST_MICROSECOND = 2**63 // 1000 - 1
"""That can be counted in nanoseconds, in the year 2262."""


def may_have_nanoseconds(parquet: ParquetFile) -> list[str]:
    """The names of such columns. Spark itself keeps only microseconds."""
    if b"org.apache.spark.version" in (parquet.metadata.metadata or ()):
        return []
    return [leaf.name for leaf in parquet.schema if leaf.physical_type == "INT96" and leaf.path == leaf.name]


def exact(micro: pa.Array, nano: pa.Array) -> pa.Array:
    """From a column read in both units, the values in whichever loses nothing; as text if some need each."""
    counts = micro.cast(pa.int64())
    near = pc.less(pc.abs(counts), arrays.integer(_LAST_MICROSECOND))
    finer = pc.and_(near, pc.not_equal(pc.multiply(counts, arrays.integer(1000)), nano.cast(pa.int64())))
    if not finer.true_count:
        return micro
    return pc.if_else(finer, nano.cast(pa.string()), micro.cast(pa.string())) if near.false_count else nano
