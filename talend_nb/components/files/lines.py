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
    header: int = option("Number of lines before the data, such as 1 for a line of column names", 0)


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

    widths: str = option(
        'Width of each field in characters, such as "5,10,*"; * takes the rest of the line', check=lines.widths_of
    )
    trim: bool = option("Remove the spaces that pad text values", True)
    long_lines: Literal["reject", "cut"] = option(
        "For a line longer than the widths: reject makes a bad row, cut ignores the rest", "reject"
    )
    empty_text: bool = option("Read a blank field of a text column as text instead of null", False)


@dataclass(frozen=True, kw_only=True)
class FileOutputPositional(TextOutput, FileOutput):
    """Write fields of fixed widths, numbers to the right. A value that is too long fails the job."""

    talend_name = "tFileOutputPositional"
    writer = lines.WritePositional
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        save = tFileOutputPositional(customers, path="out/customers.txt", widths="4,20,*")
    """

    widths: str = option('Width of each field in characters, such as "5,10,*"; * is any width', check=lines.widths_of)
    align: tuple[str, ...] = option(
        "left, right or center: one for all fields, or a list with one for each", (), check=lines.side_of
    )
    padding: tuple[str, ...] = option(
        'The fill character, such as "0": one for all fields, or one for each', (), check=lines.padding_of
    )
    keep: tuple[str, ...] = option(
        "The part to keep of a value that is too long: all, left, right or center. By default, the job fails",
        (),
        check=lines.part_of,
    )
    header: bool = option("Start a new file with the column names", False)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    line_end: str = option(r'The text that ends a row, such as "\r\n" for Windows', r"\n", kind="separator")


@dataclass(frozen=True, kw_only=True)
class FileInputRegex(_LineInput):
    """Read the groups of a regular expression from each line. A line that does not match is a bad row."""

    talend_name = "tFileInputRegex"
    reader = lines.ReadRegex
    example = r'stock = tFileInputRegex(path="stock.txt", regex="(?<id>\d+) *(?<name>\w+) +(?<price>\S+)")'

    regex: str = option(
        r'A regular expression with a group for each column, such as "(\d+) (\w+)"', check=lines.regex_of
    )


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
