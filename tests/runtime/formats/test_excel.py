import io
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from openpyxl.utils.datetime import MAC_EPOCH
from python_calamine import CalamineWorkbook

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


def styled(writer, values, format, from_1904=False):
    """A column `v`, in a.xlsx."""
    if writer == "openpyxl":
        made = openpyxl.Workbook()
        made.epoch = MAC_EPOCH if from_1904 else made.epoch
        made.active.append(["v"])
        for row, value in enumerate(values, 2):
            made.active.cell(row, 1, value).number_format = format
        made.save("a.xlsx")
    elif writer == "xlsxwriter":
        with xlsxwriter.Workbook("a.xlsx", {"date_1904": from_1904}) as made:
            made.add_worksheet().write_column(0, 0, ["v", *values], made.add_format({"num_format": format}))
    else:
        made = xlwt.Workbook()
        made.dates_1904 = from_1904
        sheet = made.add_sheet("s")
        for row, value in enumerate(["v", *values]):
            sheet.write(row, 0, value, xlwt.easyxf(num_format_str=format))
        made.save("a.xlsx")


def ods(*cells):
    made, table = OpenDocumentSpreadsheet(), Table(name="s")
    for number, cell in enumerate([{"valuetype": "string", "stringvalue": "v"}, *cells]):
        table.addElement(row := TableRow())
        row.addElement(TableCell(valuetype="string", stringvalue=f"row {number}"))
        row.addElement(TableCell(**cell))
    made.spreadsheet.addElement(table)
    made.save("a.ods")


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "xlwt"])
class TestNumbersOfDays:
    def test_early_dates(self, writer, from_1904):
        days = [date(1850, 6, 1), date(1899, 12, 28), date(1900, 2, 28), date(1903, 12, 31), date(1904, 1, 1)]
        days += [date(1, 1, 1), date(1954, 1, 1)]
        styled(writer, days, '[$-en-US]dd/mm/yyyy" hs"', from_1904)
        assert loaded() == loaded(body=":\n v: date") == [(day,) for day in days]

    def test_early_moments(self, writer, from_1904):
        moments = [datetime(1850, 6, 1, 6, 30, 15), datetime(2024, 3, 25)]
        styled(writer, moments, "yyyy-mm-dd hh:mm", from_1904)
        assert loaded() == [(moment,) for moment in moments]

    @pytest.mark.parametrize("format", ["[h]:mm", "[h]:mm:ss", "h:mm", "[mm]:ss.0"])
    def test_durations(self, writer, from_1904, format):
        hours = [0, 6, 24, 36.5, -6, -30, 2400, 24 + 0.5 / 3600]
        styled(writer, [count / 24 for count in hours], format, from_1904)
        assert loaded(body=":\n v: interval") == [(timedelta(hours=count),) for count in hours]
        assert loaded()[3:5] == [("36:30:00",), ("-06:00:00",)]


def test_dates_and_durations_of_an_ods():
    times = ({"valuetype": "time", "timevalue": text} for text in ("PT36H30M00S", "-PT01H30M00S", "P1DT2H"))
    ods(*times, {"valuetype": "string", "stringvalue": "PT5M"}, {"valuetype": "date", "datevalue": "1850-06-01"})
    assert [v for _, v in loaded(path="a.ods")] == ["36:30:00", "-01:30:00", "26:00:00", "PT5M", "1850-06-01"]


@pytest.mark.parametrize("writer", ["openpyxl", "xlwt"])
def test_early_dates_read_back_from_a_1904_workbook(writer):
    styled(writer, [date(1850, 6, 1)], "yyyy-mm-dd", from_1904=True)
    write("a.csv", "v\n25/06/1850\n25/06/1902\n25/06/2024\n")
    job('a = tFileInputDelimited(path="a.csv")\nb = tFileOutputExcel(a, path="a.xlsx", sheet="t", append=true)').run()
    assert loaded('sheet="t"') == [(date(year, 6, 25),) for year in (1850, 1902, 2024)]
    with CalamineWorkbook.from_filelike(io.BytesIO(Path("a.xlsx").read_bytes())) as written:
        assert written.get_sheet_by_name("t", load_merged_cells=False).to_python()[2] == ["1902-06-25"]


NOISY = [1000.1 - 1000, 0.1 + 0.2 - 0.3, 1000 - 1000.1, 123456.78 - 123456, 2.5]


@pytest.mark.parametrize("writer", ["openpyxl", "xlwt"])
@pytest.mark.parametrize("body", ["", ":\n v: decimal(10,2)"])
def test_the_noise_of_a_formula_is_taken_off(writer, body):
    styled(writer, NOISY, "General")
    assert loaded(body=body) == [(Decimal(text),) for text in ("0.1", "0", "-0.1", "0.78", "2.5")]


def test_noise_in_a_whole_number():
    styled("openpyxl", [(1000.1 - 1000) * 10, (1234567890.12 - 1234567890) / 0.12], "General")
    assert loaded(body=":\n v: int") == [(1,), (1,)]


@pytest.mark.parametrize("value", [1.005, 1 / 3, 0.10000001, 1e-9, 123456789012.001])
def test_a_true_fraction_is_no_noise(value):
    styled("openpyxl", [value], "0.00")
    with pytest.raises(DataError, match="row 2"):
        loaded(body=":\n v: decimal(18,2)")


@pytest.mark.parametrize("values", [[1.00000000000001], [0.5, 1e-12 / 3], [1000.1 - 1000, 1 / 3]])
def test_inferred_digits_that_may_be_meant_are_kept(values):
    styled("xlwt", values, "General")
    assert loaded() == [(Decimal(f"{value:.15g}"),) for value in values]


def test_a_formula_with_no_result_in_xls_and_ods():
    old = xlwt.Workbook()
    old.add_sheet("first").write(0, 0, "cover")
    sheet = old.add_sheet("s")
    for row, value in enumerate(["v", 1, xlwt.Formula("1+1")]):
        sheet.write(row, 1, value)
    old.save("a.xls")
    ods({"valuetype": "float", "value": 1}, {"formula": "of:=1+1"})
    for path in ("a.xls", "a.ods"):
        with pytest.raises(DataError, match=r"row 3.*no stored result"):
            loaded('sheet="s"', path=path)


def test_lock_files_are_passed_over():
    book("b.xlsx", s=[["v"], [1]])
    write("~$b.xlsx", "owner")
    write(".~lock.b.xlsx#", "owner")
    assert loaded(path="*b.xlsx*") == loaded(path="**/*.xlsx") == [(1,)]
    for mask, name in (("*.xlsx*", "b.xlsx"), ("~*", "~$b.xlsx")):
        text = f'f = tFileList(directory=".", mask="{mask}")\na = tFixedFlowInput():\n v = f.CURRENT_FILE\n'
        job(text + 'b = tFileOutputDelimited(a, path="c.csv", append=true)\nIterate f -> a').run()
        assert Path("c.csv").read_text().split()[-1] == name
    assert len(Path("c.csv").read_text().split()) == 3


def test_a_quotient_is_written_as_a_number():
    values = {"q": "1055186.2307692308", "amount": "1234567890123456.78", "huge": "12345678901234567.0000000001"}
    frame = pa.table({name: [Decimal(text)] for name, text in values.items()})
    job('a = tDataFrameInput(name="df")\nb = tFileOutputExcel(a, path="b.xlsx")').run(inputs={"df": frame})
    [_, row] = openpyxl.load_workbook("b.xlsx").active.values
    assert row == (pytest.approx(1055186.2307692308, rel=1e-15), values["amount"], values["huge"])
