"""Parquet files."""

from dataclasses import dataclass
from typing import Any, Literal

from talend_nb.components.base import Output
from talend_nb.components.inputs import FileInput
from talend_nb.components.options import option
from talend_nb.runtime.connectors.parquet import ReadParquet, WriteParquet
from talend_nb.runtime.schema import Column


@dataclass(frozen=True, kw_only=True)
class FileInputParquet(FileInput):
    """Read a Parquet file.

    A declared type that would change a value makes that row a bad row.
    """

    talend_name = "tFileInputParquet"
    icon = "columns-in"
    example = 'orders = tFileInputParquet(path="orders.parquet")'

    def reader(self, **common: Any) -> ReadParquet:
        return ReadParquet(**common)


@dataclass(frozen=True, kw_only=True)
class FileOutputParquet(Output):
    """Write a Parquet file."""

    talend_name = "tFileOutputParquet"
    family = "Files"
    icon = "columns-out"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputParquet(orders, path="out/orders.parquet")
    """

    path: str = option("The file to write; missing folders are made", kind="path")
    compression: Literal["snappy", "zstd", "gzip", "none"] = option("How its pages are compressed", "snappy")

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> WriteParquet:
        return WriteParquet(node, input, path=self.path, columns=columns, compression=self.compression)
