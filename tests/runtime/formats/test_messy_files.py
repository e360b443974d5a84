"""Files as people and programs leave them: the rows of the clean file, or a message that names the cause."""

import gzip
import io
from datetime import date
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from talend_nb import DataError
from tests.support import job, rows, tjob, write

SALES = [["name", "n"], ["a", 5], ["b", 7], ["c", 9]]


def reader(kind, content, options="", body=""):
    write("a", content)
    return job(f'a = tFileInput{kind}(path="a"{options and ", "}{options}){body}')


def loaded(*arguments):
    return rows(reader(*arguments), "a")


def saved(kind, table):
    if kind == "Delimited":
        return "".join(",".join(map(str, [*row, *[""] * (len(table[0]) - len(row))])) + "\n" for row in table)
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["Delimited", "Excel"])
@pytest.mark.parametrize(
    ("table", "message", "fix"),
    [
        (SALES[1:], "looks like data.*header=0", "header=0"),
        ([*SALES[:2], *SALES[:1], *SALES[2:]], "3: this repeats the header", 'on_error="skip"'),
        ([SALES[0], ["----", "--"], *SALES[1:]], "2: ", 'on_error="skip"'),
        ([*SALES, ["", 21]], "5: this looks like a total.*footer=1", "footer=1"),
        ([*SALES, ["Total sales", 21]], "5: this looks like a total.*footer=1", "footer=1"),
        ([*SALES, ["Total", 21], [], ["Made by hand"]], "5: this looks like a total.*footer=2", "footer=2"),
        ([*SALES, [], ["Made by hand"], ["In euros"]], "6: this looks like a note.*footer=2", "footer=2"),
        ([*SALES, ["Source: the shop"]], "5: this looks like a note.*footer=1", "footer=1"),
        ([["Account", 123], ["From", "2024-01-01"], [], *SALES], "header=4", "header=4"),
        ([["# made by", "hand"], ["# in", "euros"], *SALES], "header=3", "header=3"),
    ],
)
def test_what_stands_round_a_table_never_passes_for_data_or_names(kind, table, message, fix):
    with pytest.raises(DataError, match=f"(?s){message}"):
        loaded(kind, saved(kind, table))
    assert loaded(kind, saved(kind, table), fix) == [("a", 5), ("b", 7), ("c", 9)]


@pytest.mark.parametrize("kind", ["Delimited", "Excel"])
@pytest.mark.parametrize(
    "table",
    [
        [["region", 2024], ["north", 1], ["south", 2]],
        [["region", "2024-01-31", "2024-02-29"], ["north", 1, 2]],
        [[0, 1], [5, 6]],
        [["name", "n"], ["a", 1], ["b", 2], ["", 3]],
        [*SALES, ["", 20]],
        [*SALES, ["d", ""]],
    ],
)
def test_tables_that_only_resemble_those_are_read(kind, table):
    assert loaded(kind, saved(kind, table)) == [tuple(cell or None for cell in row) for row in table[1:]]


def test_narrow_details_above_a_table_are_a_title():
    assert loaded("Delimited", "Account,123,\nFrom,today,\n,,\nk,n,note\na,5,x\n") == [("a", 5, "x")]


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("k,1990,n\nBob,1985,5\n", "header=0"),
        ("k;n\na;1.250\n", "1.250 could be thousands or a fraction"),
        ("k;n\na;1.500\nb;12\n", "1.500 could be thousands or a fraction"),
        ("k:n\na:1\nb:2\n", 'separator may be ":"'),
        ('"k,n"\n"a,1"\n"b,2"\n', "in quotes as a whole"),
        ("d\n2024-03-25\n26/03/2024\n", "no one pattern"),
        ("d\n2024-03-25\n2024-03-26\nn/a\n", 'mostly dates, but holds "n/a"'),
        ("d\n25/03/45\n", "1969 to 2068"),
        ("k,n\na  ,1\nbc ,2\n", "trim=true"),
    ],
)
def test_what_may_be_meant_otherwise_gets_a_notice(content, notice):
    assert notice in "".join(map(str, reader("Delimited", content).notices()))


def test_points_that_may_mark_thousands_are_asked_about():
    content, body = "k;n\na;1.500\nb;12\n", ":\n n: decimal(8,2)"
    with pytest.raises(DataError, match="thousands or a fraction"):
        loaded("Delimited", content, "", body)
    assert loaded("Delimited", content, 'decimal_separator=","', body) == [(1500,), (12,)]
    assert loaded("Delimited", content, 'thousands_separator="."') == [("a", 1500), ("b", 12)]


def test_text_with_a_decimal_comma_never_changes_real_numbers():
    both, body = [(Decimal("1.125"), Decimal("2.5"))], ":\n w: decimal(9,3)\n m: decimal(9,3)"
    sheet, document = saved("Excel", [["w", "m"], [1.125, "2,5"]]), '[{"w": 1.125, "m": "2,5"}]'
    assert loaded("Excel", sheet) == both
    assert loaded("JSON", document) == [(Decimal("1.125"), "2,5")]
    for option in ('decimal_separator=","', 'thousands_separator="."'):
        assert loaded("Excel", sheet, option, body) == loaded("JSON", document, option, body) == both
    assert loaded("Excel", saved("Excel", [["w", "m"], [2.5, "1,500"]])) == [(Decimal("2.5"), "1,500")]


def test_names_are_bound_whatever_is_unseen_in_them():
    assert loaded("Delimited", "\u200bid,na\u0308me\n1,a\n", "", ":\n id: int\n n\u00e4me: varchar") == [(1, "a")]


def test_a_formula_with_no_result_is_no_empty_cell():
    content = saved("Excel", [["a", "b"], [1, 5], [" "], [2, "=A4*2"], ["=A4+1"]])
    with pytest.raises(DataError, match='row 4: column "b" has a formula with no stored result'):
        loaded("Excel", content)
    assert loaded("Excel", content, 'on_error="skip"', ":\n a: int") == [(1,), (2,)]
    with xlsxwriter.Workbook("b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", 1, 2])
        sheet.write_column("B1", ["b", "x"])
        sheet.write_formula("B3", "=1+1", None, 2)
    assert rows('a = tFileInputExcel(path="b.xlsx")', "a") == [(1, "x"), (2, "2")]


@pytest.mark.parametrize(
    ("value", "style", "expected"),
    [
        (1.5, "[h]:mm", "36:00:00"),
        (100, "dd/mm/yyyy", date(1900, 4, 9)),
        (20240325, "dd/mm/yyyy", 20240325),
        (-5, "dd/mm/yyyy", date(1899, 12, 26)),
    ],
)
def test_xls_cells_that_are_styled_as_dates(value, style, expected):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("s")
    sheet.write(0, 0, "v")
    sheet.write(1, 0, value, xlwt.easyxf(num_format_str=style))
    book.save(content)
    assert loaded("Excel", content.getvalue()) == [(expected,)]


@pytest.mark.parametrize(
    ("kind", "content", "options", "message"),
    [
        ("Delimited", saved("Excel", SALES), "", "tFileInputExcel"),
        ("Delimited", gzip.compress(b"a\n1\n"), "", "ends in .gz"),
        ("JSON", r'[{"a": "\ud83d"}]', "", "half of a character"),
        ("JSON", '[{"a": 1e999999999999999999999}]', "", "out of range"),
        ("Properties", r"a=\ud83d", "", "half of a character"),
        ("XML", '<r><rows><x a="1"/><x a="2"/></rows></r>', "", r'loop="/\*/rows/x"'),
        ("XML", '<r><made>today</made><x a="1"/></r>', "", r'loop="/\*/x"'),
        ("XML", '<r><row a="1"/></r>', 'loop="//Row"', 'Did you mean "row"'),
        ("XML", "<r><x><a>1</a><a>2</a></x></r>", "", "several values"),
        ("XML", "<r><x><a>Köln</a></x></r>".encode("cp1252"), "", "encoding="),
        ("XML", "<r><x><a>A & B</a></x></r>", "", "&amp;"),
        ("Positional", "1\tAda\t5\n", 'widths="4,6,*"', "line 1: the line has a tab"),
        ("LDIF", "dn: cn=a\na:: @@\n", "", "not Base64"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_cause_is_named(kind, content, options, message):
    with pytest.raises(DataError, match=message):
        loaded(kind, content, options, ":\n a: varchar")


def test_a_damaged_parquet_file_is_named():
    content = io.BytesIO()
    pq.write_table(pa.table({"a": range(5000)}), content)
    with pytest.raises(DataError, match="a is damaged"):
        loaded("Parquet", b"PAR1" + b"\xff" * 400 + content.getvalue()[404:])


def test_records_without_values_are_still_rows():
    body = ":\n a: int"
    assert loaded("JSON", "[{}, {}]", "", body) == loaded("XML", "<r><x/><x/></r>", "", body) == [(None,), (None,)]


def test_a_path_that_finds_nothing_is_logged():
    run = reader("XML", "<r><x><a>1</a></x></r>", "", ':\n a: int = "A"').run()
    assert 'the path of "a" finds nothing' in run.messages[0].text


def test_fixed_widths_in_characters_or_in_bytes():
    expected = [("Zoë", 1234), ("Bob", 5678)]
    for content in ("Zoë  1234\nBob  5678\n", "Zoë 1234\nBob  5678\n"):
        assert loaded("Positional", content, 'widths="5,4"') == expected
    with pytest.raises(DataError, match="line 3: this looks like a total"):
        loaded("Positional", "name  n\na     1\nTotal 1\n", 'widths="6,*", header=1')


def test_what_ldapsearch_prints():
    content = "# extended LDIF\n\ndn: cn=a\ncn: a\n\n# search result\nsearch: 2\nresult: {}\n\n# numEntries: 1\n"
    assert loaded("LDIF", content.format("0 Success")) == [("cn=a", "a")]
    with pytest.raises(DataError, match="line 6"):
        loaded("LDIF", content.format("4 Size limit exceeded"))


def test_edifact_wrapped_anywhere_or_joined():
    text, body = "UNA:+.? 'UNH+1+ORDERS'LIN+1++Bob?'s pen'UNT+3+1'", ':\n item = "LIN.3"'
    for width in range(10, 30):
        wrapped = "".join(f"{text[start : start + width]}\r\n" for start in range(0, len(text), width))
        assert loaded("EDIFACT", wrapped * 2, 'loop="LIN"', body) == [("Bob's pen",)] * 2
    assert loaded("EDIFACT", "UNA:+.? \nUNH+1\nLIN+1++pen\nUNT+3+1\n", 'loop="LIN"', body) == [("pen",)]


def test_a_derived_schema_keeps_the_decimal_mark_that_thousands_need():
    write("a.xlsx", saved("Excel", [["w", "n"], ["1,234.5", "1,200"]]))
    text = tjob("schema", "a.xlsx", "--name", "s").stdout + '\na = tFileInputExcel(path="a.xlsx", schema=s)'
    assert rows(text, "a") == [(Decimal("1234.5"), 1200)]


def test_a_schema_is_not_derived_from_data_taken_for_names():
    write("a.csv", "1,Ada,3.5\n2,Bob,4.5\n")
    assert "header=0" in tjob("schema", "a.csv").stderr
    assert "column3: decimal" in tjob("schema", "a.csv", "header=0").stdout


@pytest.mark.parametrize(("stated", "separator"), [("=", "="), (r"\t", "\t"), ("::", "::")])
def test_a_context_file_is_split_at_the_first_separator(stated, separator):
    value = rf"http://h/p?user=admin{separator}C:\temp"
    write("a.cfg", f"url{separator}{value}\r\n")
    text = f'context:\n url = ""\nload = tContextLoad(path="a.cfg", separator="{stated}")\ndump = tContextDump()'
    assert rows(text, "dump") == [("url", value)]
