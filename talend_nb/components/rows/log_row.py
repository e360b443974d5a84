"""Printing rows."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.base import Output
from talend_nb.components.options import option
from talend_nb.runtime.connectors.console import PrintRows
from talend_nb.runtime.schema import Column


@dataclass(frozen=True, kw_only=True)
class LogRow(Output):
    """Print the rows when the job runs."""

    talend_name = "tLogRow"
    family = "Rows"
    icon = "console"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        show = tLogRow(orders, mode="table")
    """

    mode: Literal["basic", "table", "vertical"] = option("A line a row, one table at the end, or a box a row", "basic")
    separator: str = option("The text between fields in basic mode", "|", kind="separator")
    header: bool = option("Whether basic mode prints the column names first", False)

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> PrintRows:
        return PrintRows(
            node, input, columns=columns, mode=self.mode, separator=self.separator, header=self.header, title=self.label
        )
