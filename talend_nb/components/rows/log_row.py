"""Printing rows."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.options import option
from talend_nb.components.spelling import TextOutput
from talend_nb.runtime.formats.console import PrintRows
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class LogRow(TextOutput):
    """Print the rows when the job runs."""

    talend_name = "tLogRow"
    family = "Rows"
    icon = "console"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        show = tLogRow(orders, mode="table")
    """

    mode: Literal["basic", "table", "vertical"] = option(
        "basic prints a line for each row, table one table at the end, vertical a box for each row", "basic"
    )
    separator: str = option("The text between fields in basic mode", "|", kind="separator")
    header: bool = option("In basic mode, print the column names first", False)

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> PrintRows:
        return self.as_step(PrintRows, node=node, input=input, columns=columns, title=self.label)
