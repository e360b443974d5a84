"""Imported Excel components."""

from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
import xlwt
from openpyxl import Workbook

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.support import read


def book(**sheets):
    made = Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    made.save("in.xlsx")


def rows_of(schema, **settings):
    item = Item()
    usual = {"FILENAME": q("in.xlsx"), "VERSION_2007": True, "ALL_SHEETS": True, "HEADER": 1}
    item.save(item.add("tFileInputExcel", schema, **usual | settings))
    item.run()
    return read("out.csv").splitlines()


def test_the_header_and_footer_are_those_of_all_sheets_together_unless_they_affect_each():
    book(a=[["name"], ["a1"], [], ["a2"]], b=[["name"], ["b1"], ["end"]])
    assert rows_of("name more", FOOTER=1) == ["a1;", ";", "a2;", "name;", "b1;"]
    assert rows_of("name", FOOTER=1, AFFECT_EACH_SHEET=True) == ["a1", "", "b1"]
    assert rows_of("name", HEADER=5) == ["b1", "end"]
    assert rows_of("name", STOPREAD_ON_EMPTYROW=True) == ["a1"]
    assert rows_of("name", GENERATION_MODE="EVENT_MODE") == ["a1", "a2", "name", "b1", "end"]


def test_sheets_go_by_name_by_place_from_zero_or_by_regex():
    book(jan=[["j"]], feb=[["f"]], q1=[["1"]], q2=[["2"]])
    sheets = [
        {"SHEETNAME": name, "USE_REGEX": regex} for name, regex in (("1", ""), (q(r"q\d"), True), (q("jan"), False))
    ]
    assert rows_of("name", HEADER=0, ALL_SHEETS=False, SHEETLIST=sheets) == ["f", "1", "2", "j"]


def test_cells_become_values_as_in_talend():
    book(a=[["x"], ["skipped", 2.0, 1 / 3, date(2024, 3, 1), datetime(2024, 3, 1, 9, 5), "31-02-2024", "#N/A"]])
    schema = "whole:Integer third day:String moment:Date(dd-MM-yyyy_HH:mm) text:Date(dd-MM-yyyy) error"
    dates = [{"SCHEMA_COLUMN": "day", "CONVERTDATE": True, "PATTERN": q("dd.MM.yy")}]
    found = rows_of(schema, FIRST_COLUMN=2, CONVERTDATETOSTRING=True, DATESELECT=dates)
    assert found == ["2;0.3333333333333333;01.03.24;01-03-2024_09:05;02-03-2024;"]
    [plain] = rows_of("day", FIRST_COLUMN=4)
    assert plain.startswith("Fri Mar 01 00:00:00 ")
    assert plain.endswith(" 2024")


def test_a_row_that_does_not_fit_is_dropped_and_a_missing_file_fails():
    book(a=[["n"], [1.5], [None, "x"], [3]])
    assert rows_of("n:Integer!") == ["3"]
    with pytest.raises(JobError, match=r"none\.xlsx"):
        rows_of("n", FILENAME=q("none.xlsx"))


def save(path, content, schema="id:Integer name", **settings):
    item = Item()
    usual = {"FILENAME": q(path), "SHEETNAME": q("One"), "INCLUDEHEADER": True, "VERSION_2007": path.endswith("x")}
    item.add("tFileOutputExcel", after=item.rows(schema, content), **usual | settings)
    item.run()
    sheets = pd.read_excel(path, None, header=None, engine="calamine") if Path(path).exists() else {}
    return {name: sheet.fillna("").values.tolist() for name, sheet in sheets.items()}


@pytest.mark.parametrize("path", ["out.xls", "out.xlsx"])
def test_sheets_are_added_replaced_and_appended_to(path):
    head, adding = ["id", "name"], {"APPEND_FILE": True, "APPEND_SHEET": True}
    assert save(path, "", DELETE_EMPTYFILE=True) == {}
    assert save(path, "1;=a", DELETE_EMPTYFILE=True, **adding) == {"One": [head, [1, "=a"]]}
    save(path, "2;é", **adding)
    both = save(path, "3;c\n4;d", SHEETNAME=q("Two"), APPEND_FILE=True)
    assert both == {"One": [head, [1, "=a"], [2, "é"]], "Two": [head, [3, "c"], [4, "d"]]}
    assert save(path, "5;e", SHEETNAME=q("Two"), APPEND_FILE=True)["Two"] == [head, [5, "e"]]
    placed = {"FIRST_CELL_Y_ABSOLUTE": True, "FIRST_CELL_X": 1, "FIRST_CELL_Y": 1, "INCLUDEHEADER": False}
    assert save(path, "6;f", **adding, **placed)["One"] == [[*head, ""], [1, 6, "f"], [2, "é", ""]]
    assert Path(path).read_bytes().startswith(b"PK") == path.endswith("x")


@pytest.mark.parametrize("path", ["out.xls", "out.xlsx"])
def test_decimals_are_rounded_numbers_and_dates_are_dates(path):
    found = save(path, "1.005;01/03/2024;true", "x:BigDecimal(2) day:Date(dd/MM/yyyy) ok:Boolean")
    assert found["One"][1] == [1.01, datetime(2024, 3, 1), True]


def test_an_old_workbook_with_formulas_is_left_as_it_is():
    made = xlwt.Workbook()
    made.add_sheet("Sums").write(0, 0, xlwt.Formula("1+1"))
    made.save("out.xls")
    before = Path("out.xls").read_bytes()
    with pytest.raises(JobError, match="has formulas"):
        save("out.xls", "1;a", APPEND_FILE=True)
    assert Path("out.xls").read_bytes() == before
