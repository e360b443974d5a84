"""Text files that are read line by line, or whole."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import BlankRows, LinesInput, TextInput, blank_rows_option, encoding_option
from talend_nb.components.options import option
from talend_nb.components.spelling import TextOutput, encoding_errors_option
from talend_nb.runtime.formats import lines


@dataclass(frozen=True, kw_only=True)
class _LineInput(LinesInput):
    header: int = option("Lines to pass over at the start", 0)


@dataclass(frozen=True, kw_only=True)
class FileInputPositional(_LineInput):
    """Read fields of fixed widths.

    Declared columns take the fields in order. With none, the header's last line names them.
    """

    talend_name = "tFileInputPositional"
    reader = lines.ReadPositional
    example = """
        stock = tFileInputPositional(path="stock.txt", widths="4,6,*"):
            id: int
            name: varchar
            price: decimal(6,2)
    """

    widths: str = option('Characters in each field, such as "5,10,*"; the star takes the rest', check=lines.widths_of)
    trim: bool = option("Take the padding off text", True)
    long_lines: Literal["reject", "cut"] = option("What becomes of a line that is longer than its fields", "reject")
    empty_text: bool = option("Whether a blank field of a text column is text rather than null", False)


@dataclass(frozen=True, kw_only=True)
class FileOutputPositional(TextOutput, FileOutput):
    """Write fields of fixed widths, numbers to the right. A value that is too long fails the job."""

    talend_name = "tFileOutputPositional"
    writer = lines.WritePositional
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        save = tFileOutputPositional(customers, path="out/customers.txt", widths="4,20,*")
    """

    widths: str = option('Characters in each field, such as "5,10,*"; the star sets no limit', check=lines.widths_of)
    align: tuple[str, ...] = option("left, right or center, for all fields or for each", (), check=lines.side_of)
    padding: tuple[str, ...] = option("The character that fills fields, for all or each", (), check=lines.padding_of)
    keep: tuple[str, ...] = option(
        "What stays of a value that is too long: all, left, right or center", (), check=lines.part_of
    )
    header: bool = option("Whether a new file starts with the column names", False)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    line_end: str = option("The text that ends a row", r"\n", kind="separator")


@dataclass(frozen=True, kw_only=True)
class FileInputRegex(_LineInput):
    """Read the groups of a regular expression from each line. A line that does not match is a bad row."""

    talend_name = "tFileInputRegex"
    reader = lines.ReadRegex
    example = r'stock = tFileInputRegex(path="stock.txt", regex="(?<id>\d+) *(?<name>\w+) +(?<price>\S+)")'

    regex: str = option("A regular expression with a group, named or not, for each column", check=lines.regex_of)


@dataclass(frozen=True, kw_only=True)
class FileInputFullRow(_LineInput):
    """Read each line, blank ones too, as the column `line`."""

    talend_name = "tFileInputFullRow"
    reader = lines.ReadLines
    example = 'lines = tFileInputFullRow(path="stock.txt")'

    blank_rows: BlankRows = blank_rows_option("keep")


@dataclass(frozen=True, kw_only=True)
class FileInputRaw(TextInput):
    """Read each file's whole text as the column `content`."""

    talend_name = "tFileInputRaw"
    reader = lines.ReadRaw
    example = 'texts = tFileInputRaw(path="*.txt", filename="file")'

    encoding: str = encoding_option()
