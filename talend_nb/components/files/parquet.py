"""Parquet files."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import FileInput
from talend_nb.components.options import option
from talend_nb.runtime.formats.parquet.files import ReadParquet, WriteParquet
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputParquet(FileInput):
    """Read a Parquet file.

    A declared type that would change a value makes that row a bad row.
    """

    talend_name = "tFileInputParquet"
    icon = "columns-in"
    step_types = (ReadParquet,)
    written_by = (WriteParquet,)
    suffixes = SUFFIXES["parquet"]
    example = 'orders = tFileInputParquet(path="orders.parquet")'


@dataclass(frozen=True, kw_only=True)
class FileOutputParquet(FileOutput):
    """Write a Parquet file."""

    talend_name = "tFileOutputParquet"
    icon = "columns-out"
    step_types = (WriteParquet,)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputParquet(orders, path="out/orders.parquet")
    """

    compression: Literal["snappy", "zstd", "gzip", "none"] = option(
        "snappy is fast, zstd and gzip make smaller files, none does not compress", "snappy"
    )
