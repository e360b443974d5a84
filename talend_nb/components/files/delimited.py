"""Delimited text files."""

from dataclasses import dataclass

from talend_nb.components.files.output import FileOutput
from talend_nb.components.inputs import LinesInput
from talend_nb.components.spelling import TextOutput
from talend_nb.runtime.formats.delimited.read import DelimitedInputOptions, ReadDelimited
from talend_nb.runtime.formats.delimited.write import DelimitedOutputOptions, WriteDelimited
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputDelimited(DelimitedInputOptions, LinesInput):
    """Read a CSV file, or any other delimited text.

    The separator, a title above the header, decimal commas and date spellings are found from the file. Blank rows are
    passed over. An empty field is null, and `""` is empty text.
    """

    talend_name = "tFileInputDelimited"
    step_types = (ReadDelimited,)
    written_by = (WriteDelimited,)
    suffixes = SUFFIXES["delimited"]
    example = """
        orders = tFileInputDelimited(path="orders.csv"):
            id: int
            ordered: date "dd/MM/yyyy"
            amount: decimal(10,2) not null
    """


@dataclass(frozen=True, kw_only=True)
class FileOutputDelimited(DelimitedOutputOptions, TextOutput, FileOutput):
    """Write a CSV file, or any other delimited text.

    The file changes only if the whole subjob succeeds. A path that ends in `.gz` or `.zip` is packed.
    """

    talend_name = "tFileOutputDelimited"
    keys = {"NB_LINE": "int", "FILE_NAME": "varchar"}
    step_types = (WriteDelimited,)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputDelimited(orders, path="out/orders.csv", separator=";")
    """
