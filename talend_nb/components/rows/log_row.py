"""Printing rows."""

from dataclasses import dataclass

from talend_nb.components.spelling import TextOutput
from talend_nb.runtime.formats.console import PrintOptions, PrintRows
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class LogRow(PrintOptions, TextOutput):
    """Print the rows when the job runs."""

    talend_name = "tLogRow"
    step_types = (PrintRows,)
    family = "Rows"
    icon = "console"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        show = tLogRow(orders, mode="table")
    """

    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> PrintRows:
        return self.as_step(PrintRows, node=node, input=input, columns=columns, title=self.label)
