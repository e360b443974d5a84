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
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputDelimited(LinesInput):
    """Read a CSV file, or any other delimited text.

    The separator, a title above the header, decimal commas and date spellings are found from the file. Blank rows are
    passed over. An empty field is null, and `""` is empty text.
    """

    talend_name = "tFileInputDelimited"
    reader = ReadDelimited
    written_by = (WriteDelimited,)
    suffixes = SUFFIXES["delimited"]
    example = """
        orders = tFileInputDelimited(path="orders.csv"):
            id: int
            ordered: date "dd/MM/yyyy"
            amount: decimal(10,2) not null
    """

    separator: str | None = option(
        r'The text between fields, such as ";" or "\t". Detected if not given',
        None,
        kind="separator",
        check=separator_of,
    )
    header: int | None = option(
        "Number of lines before the data; the last has the column names. 0 for none. Detected if not given", None
    )
    skip: int = option("Number of rows to ignore at the very top, before the header. Blank ones count", 0)
    quote: str = option(
        'The character around quoted fields. Use "" to read quotes as ordinary text', '"', check=quote_of, fixed=True
    )
    escape: Literal["double", "backslash"] = option(
        r'How a quote is written inside a quoted field: double for "", backslash for \"', "double"
    )
    bad_quotes: Literal["reject", "forgive"] = option(
        "For misplaced quotes: reject makes a bad row; forgive drops text after a closing quote, and reads an "
        "unclosed one to the end",
        "reject",
    )
    ragged: Literal["reject", "exact", "pad", "pad_null"] = option(
        "For a row with too few or too many fields: exact makes a bad row, and so does reject unless the extra ones "
        "are empty. pad and pad_null drop extra fields, and fill missing ones as empty or null",
        "reject",
    )
    empty_text: bool = option("Read an empty field of a text column as empty text instead of null", False)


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

    separator: str = option(r'The text between fields, such as ";" or "\t"', ",", kind="separator", check=separator_of)
    header: bool = option("Start a new file with the column names", True)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    check_append: bool = option(
        "When appending, check that the file has the same header, and end its last line first", True
    )
    quoting: Literal["minimal", "all", "fields", "none"] = option(
        "Which values get quotes: minimal only those that need them, all every one but nulls, fields nulls too (but "
        "column names only if needed), none no value",
        "minimal",
    )
    quote: str = option("The character around quoted fields", '"', check=quote_of, fixed=True)
    escape: Literal["double", "backslash"] = option(
        r'How a quote is written inside a quoted field: double for "", backslash for \"', "double"
    )
    line_end: str = option(r'The text that ends a row, such as "\r\n" for Windows', r"\n", kind="separator")
    null: str = option('The text to write for null, such as "NULL"', "")
    on_exists: Literal["write", "fail"] = option(
        "If the file already exists: write goes ahead, fail stops the job", "write"
    )
    on_empty: Literal["write", "delete"] = on_empty_option()
    split_every: int | None = option("Start a new file after this many rows: out0.csv, out1.csv and so on", None)
