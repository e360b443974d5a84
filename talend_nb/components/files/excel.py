"""Workbooks."""

from dataclasses import dataclass
from typing import Any, Literal

from talend_nb.components.base import ANY_NUMBER, Component, Ports, Site
from talend_nb.components.inputs import TextInput
from talend_nb.components.options import option
from talend_nb.components.spelling import RoundsValues
from talend_nb.errors import DefinitionError
from talend_nb.runtime.connectors.options import on_empty_option
from talend_nb.runtime.formats.excel.read import ExcelInputOptions, ReadExcel, range_of
from talend_nb.runtime.formats.excel.write import WriteSheet, sheet_name_of
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputExcel(ExcelInputOptions, TextInput):
    """Read a sheet of an xlsx, xls or ods workbook.

    A title above the header is found, and types are inferred from all rows. A formula gives its stored result, and an
    error such as `#N/A` is read as that text.
    """

    talend_name = "tFileInputExcel"
    icon = "sheet-in"
    step_types = (ReadExcel,)
    written_by = (WriteSheet,)
    suffixes = SUFFIXES["excel"]
    example = 'orders = tFileInputExcel(path="orders.xlsx", sheet="Orders")'

    def writer_among(self, sinks: list[Any]) -> Any:
        named = [sink for sink in sinks if self.sheet == (sink.sheet,) or not (self.sheet or sink.keep_sheets)]
        return named[0] if named and not (self.range or self.skip or named[0].first_cell) else None


@dataclass(frozen=True, kw_only=True)
class FileOutputExcel(RoundsValues, Component):
    """Write an xlsx or xls workbook, with a sheet for each input, named as the input is.

    Numbers and dates are real ones, and text stays text even if it starts with `=`. What a spreadsheet cannot hold
    exactly is written as text: more than 15 digits, or a date before March 1900. A decimal of 10 or more places, as a
    division gives, is rounded to a number instead. The first input's rows are passed on.
    """

    talend_name = "tFileOutputExcel"
    step_types = (WriteSheet,)
    own_options = ("sheet",)
    family = "Files"
    icon = "sheet-out"
    input_count = (1, ANY_NUMBER)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        customers = tFileInputDelimited(path="customers.csv")
        book = tFileOutputExcel(orders as Orders, customers as Customers, path="out/report.xlsx")
    """

    path: str = option("The workbook to write. Missing folders are created", kind="path")
    sheet: tuple[str, ...] = option(
        "The sheets' names, one for each input. By default, the inputs' names", (), check=sheet_name_of
    )
    header: bool = option("Start each sheet with the column names", True)
    keep_sheets: bool = option("If the workbook exists, keep its other sheets", False)
    append: bool = option("If the sheet exists, add the rows below its own. Other sheets are kept too", False)
    first_cell: str | None = option(
        "The cell to start writing at, such as B3. Cells in the way are overwritten", None, check=range_of
    )
    format: Literal["xlsx", "xls"] | None = option(
        "The format of a new workbook: xlsx, or the older xls. By default, the path's extension", None
    )
    on_empty: Literal["write", "delete"] = on_empty_option()

    def build(self, site: Site) -> Ports:
        if self.sheet and len(self.sheet) != len(site.inputs):
            raise DefinitionError(f"give one sheet for each of the {len(site.inputs)} inputs", site.span_of("sheet"))
        self.check_scales(site, [column for flow in site.inputs.values() for column in flow.columns])
        sheets = self.sheet or [alias[:31] for alias in site.inputs]
        for sheet, flow in zip(sheets, site.inputs.values(), strict=True):
            if not site.job.previewing:
                input = site.wiring.tap(flow)
                site.wiring.add(
                    self.as_step(WriteSheet, node=site.name, input=input, sheet=sheet, columns=flow.columns)
                )
        return {"main": site.input}
