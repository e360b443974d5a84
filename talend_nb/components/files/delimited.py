"""Delimited text files."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import TextInput, encoding_option
from talend_nb.components.options import option
from talend_nb.runtime.connectors.delimited.options import quote_of, separator_of
from talend_nb.runtime.connectors.delimited.read import ReadDelimited
from talend_nb.runtime.connectors.delimited.write import WriteDelimited


@dataclass(frozen=True, kw_only=True)
class FileInputDelimited(TextInput):
    """Read a CSV file, or any other delimited text.

    The separator, a title above the header, decimal commas and date spellings are found from the file. Blank rows are
    passed over. An empty field is null, and `""` is empty text.
    """

    talend_name = "tFileInputDelimited"
    reader = ReadDelimited
    written_by = (WriteDelimited,)
    suffixes = (".csv", ".tsv", ".txt")
    example = """
        orders = tFileInputDelimited(path="orders.csv"):
            id: int
            ordered: date "dd/MM/yyyy"
            amount: decimal(10,2) not null
    """

    separator: str | None = option(
        "The text between fields; found if not given", None, kind="separator", check=separator_of
    )
    header: int | None = option("Lines before the data, the last with the names; 0 for none; found if not given", None)
    footer: int = option("Lines of text to leave out at the end", 0)
    encoding: str = encoding_option()
    quote: str = option(
        'The character that encloses fields; "" if quotes are plain data', '"', check=quote_of, fixed=True
    )


@dataclass(frozen=True, kw_only=True)
class FileOutputDelimited(FileOutput):
    """Write a CSV file, or any other delimited text.

    The file changes only if the whole subjob succeeds. A path that ends in `.gz` or `.zip` is packed.
    """

    talend_name = "tFileOutputDelimited"
    writer = WriteDelimited
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="out/orders.csv", separator=";")
    """

    separator: str = option("The text between fields", ",", kind="separator", check=separator_of)
    header: bool = option("Whether a new file starts with the column names", True)
    encoding: str = encoding_option()
    append: bool = option("Add to the file instead of replacing it", False)
    quoting: Literal["minimal", "all", "none"] = option("Which fields are put in quotes", "minimal")
    line_end: str = option("The text that ends a row", r"\n", kind="separator")
    null: str = option("The text that stands for null", "")
    decimal_separator: Literal[".", ","] = option("The decimal mark", ".")
