"""Text files that are read line by line, or whole."""

from dataclasses import dataclass

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import BlankRows, LinesInput, TextInput, blank_rows_option
from talend_nb.components.options import option
from talend_nb.components.spelling import TextOutput
from talend_nb.runtime.formats import lines
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.formats.lines import PositionalInputOptions, PositionalOutputOptions


@dataclass(frozen=True, kw_only=True)
class _LineInput(LinesInput):
    header: int = option("Number of lines before the data, such as 1 for a line of column names", 0)


@dataclass(frozen=True, kw_only=True)
class FileInputPositional(PositionalInputOptions, _LineInput):
    """Read fields of fixed widths.

    Declared columns take the fields in order. With none, the header's last line names them.
    """

    talend_name = "tFileInputPositional"
    step_types = (lines.ReadPositional,)
    example = """
        stock = tFileInputPositional(path="stock.txt", widths="4,6,*"):
            id: int
            name: varchar
            price: decimal(6,2)
    """


@dataclass(frozen=True, kw_only=True)
class FileOutputPositional(PositionalOutputOptions, TextOutput, FileOutput):
    """Write fields of fixed widths, numbers to the right. A value that is too long fails the job."""

    talend_name = "tFileOutputPositional"
    step_types = (lines.WritePositional,)
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        save = tFileOutputPositional(customers, path="out/customers.txt", widths="4,20,*")
    """


@dataclass(frozen=True, kw_only=True)
class FileInputRegex(_LineInput):
    """Read the groups of a regular expression from each line. A line that does not match is a bad row."""

    talend_name = "tFileInputRegex"
    step_types = (lines.ReadRegex,)
    example = r'stock = tFileInputRegex(path="stock.txt", regex="(?<id>\d+) *(?<name>\w+) +(?<price>\S+)")'

    regex: str = option(
        r'A regular expression with a group for each column, such as "(\d+) (\w+)"', check=lines.regex_of
    )


@dataclass(frozen=True, kw_only=True)
class FileInputFullRow(_LineInput):
    """Read each line, blank ones too, as the column `line`."""

    talend_name = "tFileInputFullRow"
    step_types = (lines.ReadLines,)
    example = 'lines = tFileInputFullRow(path="stock.txt")'

    blank_rows: BlankRows = blank_rows_option("keep")


@dataclass(frozen=True, kw_only=True)
class FileInputRaw(TextInput):
    """Read each file's whole text as the column `content`."""

    talend_name = "tFileInputRaw"
    step_types = (lines.ReadRaw,)
    example = 'texts = tFileInputRaw(path="*.txt", filename="file")'

    encoding: str = encoding_option()
