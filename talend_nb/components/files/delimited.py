"""Delimited text files."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import LinesInput, encoding_option
from talend_nb.components.options import option
from talend_nb.components.spelling import TextOutput, encoding_errors_option, on_empty_option
from talend_nb.runtime.formats.delimited.options import quote_of, separator_of
from talend_nb.runtime.formats.delimited.read import ReadDelimited
from talend_nb.runtime.formats.delimited.write import WriteDelimited


@dataclass(frozen=True, kw_only=True)
class FileInputDelimited(LinesInput):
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
    skip: int = option("Rows to pass over unread before all else, blank ones included", 0)
    quote: str = option(
        'The character that encloses fields; "" if quotes are plain data', '"', check=quote_of, fixed=True
    )
    escape: Literal["double", "backslash"] = option("How a quote is written inside quotes", "double")
    bad_quotes: Literal["reject", "forgive"] = option(
        "With forgive, text after a closing quote is dropped, and an unclosed one takes the rest", "reject"
    )
    ragged: Literal["reject", "exact", "pad", "pad_null"] = option(
        "Rows of another width: reject allows empty extra fields, exact none; pad and pad_null cut or fill", "reject"
    )
    empty_text: bool = option("Whether an empty field of a text column is empty text rather than null", False)


@dataclass(frozen=True, kw_only=True)
class FileOutputDelimited(TextOutput, FileOutput):
    """Write a CSV file, or any other delimited text.

    The file changes only if the whole subjob succeeds. A path that ends in `.gz` or `.zip` is packed.
    """

    talend_name = "tFileOutputDelimited"
    keys = {"NB_LINE": "int", "FILE_NAME": "varchar"}
    writer = WriteDelimited
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="out/orders.csv", separator=";")
    """

    separator: str = option("The text between fields", ",", kind="separator", check=separator_of)
    header: bool = option("Whether a new file starts with the column names", True)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    check_append: bool = option("Whether an append checks the file's header, and ends its last line", True)
    quoting: Literal["minimal", "all", "fields", "none"] = option(
        "What is put in quotes: all leaves nulls bare; fields quotes them too, but names only at need", "minimal"
    )
    quote: str = option("The character that encloses fields", '"', check=quote_of, fixed=True)
    escape: Literal["double", "backslash"] = option("How a quote is written inside quotes", "double")
    line_end: str = option("The text that ends a row", r"\n", kind="separator")
    null: str = option("The text that stands for null", "")
    on_exists: Literal["write", "fail"] = option("What happens if the file is already there", "write")
    on_empty: Literal["write", "delete"] = on_empty_option()
    split_every: int | None = option("Rows in each of several files: out0.csv, out1.csv and so on", None)
