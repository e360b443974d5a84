from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt

from talend_nb import DataError, JobError
from tests.support import TINY, job, rows, write


def book(path="a.xlsx", **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, table in sheets.items():
        sheet = made.create_sheet(name)
        for row in table:
            sheet.append(row)
    Path(path).parent.mkdir(exist_ok=True)
    made.save(path)


def loaded(options="", body="", ref="a", path="a.xlsx"):
    return rows(f'a = tFileInputExcel(path="{path}"{options and ", "}{options}){body}', ref)


def test_cells_as_people_fill_them():
    table = [["day", "rare", "mixed", "zip", "sum"], [date(2024, 3, 25), None, "n/a", "01220", 0.1 + 0.2]]
    book(s=[*table, *[[date(2024, 3, 26), None, 12, "99999", 1]] * 2000, [None, 7.25]])
    found = loaded()
    assert found[:2] == [
        (date(2024, 3, 25), None, "n/a", "01220", Decimal("0.3")),
        (date(2024, 3, 26), None, "12", "99999", 1),
    ]
    assert found[-1] == (None, Decimal("7.25"), None, None, None)


def test_a_formula_gives_its_stored_result_and_an_error_is_not_a_blank():
    with xlsxwriter.Workbook("a.xlsx") as made:
        sheet = made.add_worksheet("s")
        sheet.write("A1", "v")
        sheet.write_formula("A2", "=6*7", None, 42)
        sheet.write_formula("A3", "=1/0", None, "#DIV/0!")
    assert loaded('nulls="#DIV/0!"') == [(42,), (None,)]
    with pytest.raises(DataError, match=r'a.xlsx, sheet s, row 3: column "v" holds "#DIV/0!"'):
        loaded(body=":\n v: int")


@pytest.mark.parametrize("body", ["", ':\n id: int\n day: date "dd/MM/yyyy"\n note: varchar'])
def test_titles_margins_and_blank_rows(body):
    book(
        s=[
            [],
            [None, "Sales report"],
            [None, " ID", "Day", "note"],
            [None, 1, date(2024, 3, 25)],
            [],
            [None, 2, None, "x"],
        ]
    )
    assert loaded(body=body) == [(1, date(2024, 3, 25), None), (2, None, "x")]


def test_a_header_of_years_under_a_title_is_asked_about():
    book(s=[["Sales"], ["region", 2023, 2024], ["north", 1, 2]])
    with pytest.raises(DataError, match="header=2"):
        loaded()
    assert loaded("header=2") == [("north", 1, 2)]


def test_a_cover_sheet_is_asked_about():
    book(Cover=[["Exported by"], ["the shop"]], Data=[["a", "b"], [1, 2]])
    with pytest.raises(DataError, match="Cover, Data"):
        loaded()


def test_sheets_ranges_and_footers():
    book(Empty=[], Jan=[["v", "w"], [1, 2], ["total", 2]], Feb=[["W", "V"], [4, 3], [4, "total"]])
    assert loaded("footer=1") == loaded('sheet=" jan", range="A1:B2"') == [(1, 2)]
    assert loaded('sheet="*", footer=1') == [(1, 2), (3, 4)]
    assert loaded('sheet=3, range="A2:A3", header=0') == [(4,), (4,)]
    with pytest.raises(DataError, match='Did you mean "Feb"'):
        loaded('sheet="Febr"')


def test_a_pattern_reads_every_workbook_in_name_order_with_types_from_all():
    book("in/b.xlsx", s=[["v"], [2.5]])
    book("in/a.xlsx", s=[["v"], [1]])
    write("in/~$a.xlsx", "Excel's lock file")
    assert loaded('filename="file"', path="in/*.xlsx") == [(1, "in/a.xlsx"), (Decimal("2.5"), "in/b.xlsx")]


def test_xls_under_any_name_and_ods():
    old = xlwt.Workbook()
    sheet = old.add_sheet("s")
    for place, (name, value) in enumerate({"n": 12, "d": date(2024, 3, 25), "b": True}.items()):
        sheet.write(0, place, name)
        sheet.write(1, place, value, xlwt.easyxf(num_format_str="dd/mm/yyyy" if name == "d" else "General"))
    old.save("a.xlsx")
    pd.DataFrame({"n": [12], "d": [date(2024, 3, 25)], "b": [True]}).to_excel("a.ods", index=False)
    assert loaded() == loaded(path="a.ods") == [(12, date(2024, 3, 25), True)]


def test_what_is_no_workbook_gets_a_message():
    write("a.xlsx", "v\n1\n")
    with pytest.raises(DataError, match="tFileInputDelimited"):
        loaded()


VALUES = {
    "text": ("=1+1", "=1+1"),
    "markup": ("<r><t>x</t></r>", "<r><t>x</t></r>"),
    "code": ("007", "007"),
    "money": (Decimal("12.50"), 12.5),
    "long": (12345678901234567, "12345678901234567"),
    "day": (date(2024, 3, 25), datetime(2024, 3, 25)),
    "old": (date(1800, 1, 1), "1800-01-01"),
    "at": (datetime(2024, 3, 25, 1, 2, 3), datetime(2024, 3, 25, 1, 2, 3)),
    "clock": (time(1, 2), time(1, 2)),
    "flag": (False, False),
}


@pytest.mark.parametrize("keep", ["false", "true"])
def test_what_is_written_reads_back_through_openpyxl(keep):
    book("b.xlsx", Notes=[["=A2", "kept"]], One=[["old"]] * 9)
    frame = pa.table({name: [value, None] for name, (value, _) in VALUES.items()})
    text = (
        f'a = tDataFrameInput(name="df")\nb = tFileOutputExcel(a as One, a as Two, path="b.xlsx", keep_sheets={keep})'
    )
    assert job(text).run(inputs={"df": frame}).rows_affected == 4
    written = openpyxl.load_workbook("b.xlsx")
    assert written.sheetnames == ["Notes"] * (keep == "true") + ["One", "Two"]
    assert list(written["One"].values)[:2] == [tuple(VALUES), tuple(cell for _, cell in VALUES.values())]
    assert (written["Two"]["A2"].data_type, written["Two"]["D2"].number_format) == ("s", "0.00")
    assert written["Two"].column_dimensions["H"].width > 19
    assert keep == "false" or written["Notes"]["A1"].value == "=A2"


def test_the_same_rows_give_the_same_bytes():
    make = job("a = tRowGenerator(rows=20):\n n\x20= n\n d = DATE '2024-01-01'\nb = tFileOutputExcel(a, path='b.xlsx')")
    make.run()
    first = Path("b.xlsx").read_bytes()
    make.run(settings=TINY)
    assert Path("b.xlsx").read_bytes() == first


def test_text_that_a_cell_cannot_hold_fails():
    with pytest.raises(JobError, match="32,767"):
        job("a = tFixedFlowInput():\n s = repeat('x', 40000)\nb = tFileOutputExcel(a, path='b.xlsx')").run()
    assert not Path("b.xlsx").exists()
