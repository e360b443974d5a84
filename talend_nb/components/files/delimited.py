"""Delimited text files."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from talend_nb.components.base import Output
from talend_nb.components.inputs import FileInput
from talend_nb.components.options import option
from talend_nb.runtime.connectors.delimited.options import codec_of, separator_of
from talend_nb.runtime.connectors.delimited.read import ReadDelimited
from talend_nb.runtime.connectors.delimited.write import WriteDelimited
from talend_nb.runtime.inference import Inferred
from talend_nb.runtime.schema import Column


@dataclass(frozen=True, kw_only=True)
class FileInputDelimited(FileInput):
    """Read a CSV file, or any other delimited text.

    The separator, a title above the header, decimal commas and date spellings are found from the file. Blank rows are
    passed over. An empty field is null, and `""` is empty text.
    """

    talend_name = "tFileInputDelimited"
    icon = "file-in"
    example = """
        orders = tFileInputDelimited(path="orders.csv"):
            id: int
            ordered: date "dd/MM/yyyy"
            amount: decimal(10,2) not null
    """

    separator: str | None = option(
        "The character between fields; found if not given", None, kind="separator", check=separator_of
    )
    header: int | None = option(
        "Lines before the data, of which the last has the names; 0 for none; found if not given", None
    )
    encoding: str = option("The file's character encoding", "UTF-8", check=codec_of)
    decimal_separator: Literal[".", ","] | None = option("The decimal mark; found if not given", None)
    dates: Literal["strict", "lenient"] = option("With lenient, 30 February rolls over into March", "strict")

    def reader(self, **common: Any) -> ReadDelimited:
        return ReadDelimited(
            separator=self.separator,
            header=self.header,
            encoding=self.encoding,
            decimal_separator=self.decimal_separator,
            dates=self.dates,
            **common,
        )

    def settle(self, step: Any, inferred: Inferred) -> Any:
        return replace(step, columns=inferred.columns, decimal_separator=inferred.decimal_mark)


@dataclass(frozen=True, kw_only=True)
class FileOutputDelimited(Output):
    """Write a CSV file, or any other delimited text.

    Fields are quoted only where they need it. The file changes only if the whole subjob succeeds.
    """

    talend_name = "tFileOutputDelimited"
    family = "Files"
    icon = "file-out"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="out/orders.csv", separator=";")
    """

    path: str = option("The file to write; missing folders are made", kind="path")
    separator: str = option("The character between fields", ",", kind="separator", check=separator_of)
    header: bool = option("Whether a new file starts with the column names", True)
    encoding: str = option("The file's character encoding", "UTF-8", check=codec_of)
    append: bool = option("Add to the file instead of replacing it", False)

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> WriteDelimited:
        return WriteDelimited(
            node,
            input,
            path=self.path,
            columns=columns,
            separator=self.separator,
            header=self.header,
            encoding=self.encoding,
            append=self.append,
        )
