import csv
import io
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import DataError, JobError, Settings
from talend_nb.runtime.formats.delimited.records import grammar
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.convert import carefully, quickly
from tests.support import TINY, job, read, rows, tjob, write

CLEAN = [(1, "Ada", Decimal("1000.25")), (2, "Bob", Decimal("3.50"))]
DECLARED = ":\n id: int\n name: varchar\n amount: decimal(10,2)"


def loaded(content, options="", body="", ref="a", small_batches=True):
    write("a.csv", content)
    text = f'a = tFileInputDelimited(path="a.csv"{options and ", "}{options}){body}'
    found = rows(text, ref)
    assert not small_batches or rows(text, ref, settings=TINY) == found
    return found


def copied(content):
    write("a.csv", content)
    job('a = tFileInputDelimited(path="a.csv")\nb = tFileOutputDelimited(a, path="b.csv")').run()
    return read("b.csv")


@pytest.mark.parametrize("body", ["", DECLARED], ids=["inferred", "declared"])
@pytest.mark.parametrize(
    "content",
    [
        "id,name,amount\n1,Ada,1000.25\n2,Bob,3.50",
        "id,name,amount\r\n1,Ada,1000.25\n2,Bob,3.50\r\n",
        "id,name,amount\r1,Ada,1000.25\r2,Bob,3.50\r",
        "\ufeffid\tname\tamount\n1\tAda\t1000.25\n2\tBob\t3.50\n",
        '\ufeff"id"|"name"|"amount"\n"1"|"Ada"|"1000.25"\n"2"|"Bob"|"3.50"\n',
        "\n\nid,name,amount\n\n1,Ada,1000.25\n,,\n  \n2,Bob,3.50\n\n",
        "Sales, by person\n\nid,name,amount\n1,Ada,1000.25\n2,Bob,3.50\n",
        "Sales report;;\nid;name;amount\n1;Ada;1.000,25\n2;Bob;3,50\n",
        "Sales report\nMade today\nid,name,amount\n1,Ada,1000.25\n2,Bob,3.50\n",
        "id,name,amount,\n1,Ada,1000.25,\n2,Bob,3.50,\n",
        "id,name,amount\n1,Ada,1000.25,\n2,Bob,3.50,\n",
        ' ID , Name,AMOUNT\n1,Ada,"1,000.25"\n2,Bob, 3.50 \n',
        'id, name, amount\n1, "Ada", 1000.25\n2, Bob, ３.５０\n',
        "sep=;\nid;name;amount\n1;Ada;1 000,25\n2;Bob;3,5\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content, body):
    assert loaded(content, body=body) == CLEAN


def test_declared_columns_are_bound_by_name():
    assert loaded("amount,extra,NAME,id\n1000.25,x,Ada,1\n3.5,y,Bob,2\n", body=DECLARED) == CLEAN
    assert loaded("a,b,c\n1,Ada,1000.25\n2,Bob,3.5\n", 'columns="position"', DECLARED) == CLEAN
    assert loaded("1,Ada,1000.25\n2,Bob,3.5\n", "header=0", DECLARED) == CLEAN
    assert loaded("x\n\nid,name,amount\n1,Ada,1000.25\n2,Bob,3.5\n", "header=3") == CLEAN
    with pytest.raises(DataError, match=r'(?s)no column "amount".*Did you mean "amout"'):
        loaded("id,name,amout\n1,Ada,1\n", body=DECLARED)


@pytest.mark.parametrize(
    "content",
    [
        "zip,country,amount,code\n01220,NA,12345678901234567.89,41_10_1\n99999,#N/A,0.01,0x1F\n",
        "big,phone,flag\n123456789012345678901234567890,+4912,yes\n1,0301,no\n",
        "day,old,either\n25/03/2024,1800-01-01,05/03/24\n01/04/2024,2024-02-29,06/03/24\n",
        'a,b\n"x\ny","say ""hi"""\n"",\n',
        "t,u\n2024-01-01T10:00:00,2024-01-01 10:00:00+02:00\n",
        'name\n"Smith, John"\nPlain\n',
        "code\n1e5\n12E3\n",
    ],
)
def test_with_no_schema_nothing_changes(content):
    assert copied(content) == content


def test_negative_numbers_as_accountants_write_them():
    assert loaded("k,v\na,(1.50)\nb,2.00-\nc,\u22123\n") == [("a", Decimal("-1.5")), ("b", -2), ("c", -3)]


def test_inferred_types():
    found = loaded("n,money,day,at,flag\n1,2.5,25/03/2024,2024-01-02 03:04:05,true\n")
    assert found == [(1, Decimal("2.5"), date(2024, 3, 25), datetime(2024, 1, 2, 3, 4, 5), True)]


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("d\n05/03/24\n", "dd/MM/yy"),
        ("n\n1\n2\nTotal\n", 'holds "Total"'),
        ("n\n$1.50\n", "unit"),
        ('n,m\n"1,000",x\n', "decimal_separator"),
    ],
)
def test_what_is_ambiguous_stays_text_with_a_notice(content, notice):
    assert isinstance(loaded(content)[0][0], str)
    assert notice in str(job('a = tFileInputDelimited(path="a.csv")').notices()[0])


def test_a_late_misfit_is_loaded_or_named():
    assert loaded("v\n" + "12\n" * 30_000 + "11.0.1\n", small_batches=False)[-1] == ("11.0.1",)
    with pytest.raises(DataError, match=r'a.csv, line 900002: column "v" holds "11.0.1"'):
        loaded("v\n" + "123456789012345678\n" * 900_000 + "11.0.1\n")


@pytest.mark.parametrize(
    ("type", "value"),
    [
        *(("int", value) for value in ("1.5", "1e2", "0x1F", "1_000", "NA", "3000000000", "1,000")),
        *(("decimal(9,2)", value) for value in ("0.005", "50000000", "1e-3", ".", "1" * 45)),
        *(("date", value) for value in ("2025-05-55", "2024-02-30", "epoch", "2024-01-01 10:00:00")),
        *(('date "MM/dd/yyyy"', value) for value in ("2024-01-02", "1/2/24", "13/01/2024")),
        ("boolean", "yes"),
        ("double", "1e999"),
        ("char", "ab"),
        ("int not null", ""),
    ],
)
def test_a_value_that_does_not_fit_is_rejected(type, value):
    content, body = f"k;v\n1;{value}\n", f":\n k: int\n v: {type}"
    [(k, v, _, file, line, column, raw)] = loaded(content, body=body, ref="a.reject")
    assert (k, v, file, line, column, raw or "") == (1, None, "a.csv", 2, "v", value)
    with pytest.raises(DataError, match='a.csv, line 2: column "v"'):
        loaded(content, body=body)


def test_a_column_that_nothing_uses_is_still_checked():
    with pytest.raises(DataError, match="line 2"):
        loaded("a,b\n1,x\n", body=":\n a: int\n b: int\nm = tMap(a):\n output o:\n  a.a", ref="m")


def test_skipped_rows_are_counted_and_logged():
    write("a.csv", "v\n1\nx\n2\n")
    run = job('a = tFileInputDelimited(path="a.csv", on_error="skip"):\n v: int').run()
    assert (run.counts["a"], run.counts["a.reject"]) == (2, 1)
    assert "line 3" in run.messages[0].text


def test_lenient_dates_roll_over_only_when_asked():
    assert loaded("d\n30/02/2024\n", 'dates="lenient"', ':\n d: date "dd/MM/yyyy"') == [(date(2024, 3, 1),)]


def test_lines_are_counted_through_quoted_breaks_and_blank_rows():
    content = 'a,b\n1,"x\ny"\n\n2\n3,"open\n4,z,extra\nbad,"p\r\nq"\n5,5" pipe\n6,"a"b\n'
    found = loaded(content, body=":\n a: int\n b: varchar", ref="a.reject")
    assert [row[4] for row in found] == [5, 6, 7, 8, 11]


def test_an_unclosed_quote_swallows_nothing():
    content, body = 'a,b\n1,"open\n2,x\n3,y\n', ":\n a: int\n b: varchar"
    assert loaded(content, 'on_error="skip"', body) == [(2, "x"), (3, "y")]
    with pytest.raises(DataError, match="line 2: a quote is not closed"):
        loaded(content, body=body)


def test_a_footer_is_named():
    with pytest.raises(DataError, match="line 4: the row has 1 field where 3"):
        loaded("id,name,amount\n1,Ada,1\n2,Bob,2\nSource: somewhere\n")


def test_another_encoding_is_named_and_then_read():
    content = "id,name\n1,a\n2,5 €\n".encode("cp1252")
    with pytest.raises(JobError, match=r"(?s)line 3.*encoding="):
        loaded(content)
    assert loaded(content, 'encoding="windows-1252"')[1] == (2, "5 €")
    assert loaded("id,name\r\n1,€\r\n".encode("utf-16"), 'encoding="utf-16"') == [(1, "€")]


def test_missing_and_empty_files():
    assert rows('a = tFileInputDelimited(path="no.csv", on_missing="skip"):\n v: int', "a") == []
    assert loaded("", body=":\n v: int") == loaded("v\n") == []
    with pytest.raises(DataError, match=r'(?s)A.csv does not exist.*"a.csv"'):
        rows('a = tFileInputDelimited(path="A.csv"):\n v: int', "a")


def test_dates_and_numbers_do_not_depend_on_the_host(monkeypatch):
    write("a.csv", content := "d,n\n1800-01-01,125.00\n2024-03-31,0.50\n")
    write("j.tjob", 'a = tFileInputDelimited(path="a.csv")')
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    monkeypatch.setenv("LC_NUMERIC", "de_DE.UTF-8")
    assert tjob("preview", "j.tjob", "a", "--csv").stdout == content


cells = st.text(alphabet='ab,"\n\r é', max_size=6)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(cells, cells), max_size=12), st.integers(1, 60), st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_no_cut_changes_a_record(table, size, end, inch_marks):
    """Python's csv module writes the file; inch marks are added, unquoted, as people type them."""
    expected, text = [], io.StringIO(newline="")
    text.write(f"n,a,b{end}")
    for number, (a, b) in enumerate(table):
        csv.writer(text, lineterminator=end, quoting=csv.QUOTE_NONNUMERIC).writerow([number, a, b])
        text.write(f'{number},5" pipe,x{end}' * inch_marks)
        expected += [(number, a, b)] + [(number, '5" pipe', "x")] * inch_marks
    write("a.csv", text.getvalue())
    source = 'a = tFileInputDelimited(path="a.csv"):\n n: int\n a: varchar\n b: varchar'
    assert rows(source, "a", settings=Settings(threads=3, batch_bytes=size)) == expected


@settings(max_examples=100)
@given(st.text(alphabet='a,"\n\r', min_size=10, max_size=60), st.integers(1, 30))
def test_any_bytes_give_the_same_rows_and_rejects_however_they_are_cut(text, size):
    write("a.csv", "a,b\n" + text)
    source = job(
        'a = tFileInputDelimited(path="a.csv", separator=",", header=1, on_error="skip"):\n a: varchar\n b: varchar'
    )
    for ref in ("a", "a.reject"):
        assert rows(source, ref, settings=Settings(threads=3, batch_bytes=size)) == rows(source, ref)


numbers = st.one_of(
    st.text("0123456789+-.,eExX _", min_size=1, max_size=12),
    st.from_regex(r"-?[0-9]{1,40}(\.[0-9]{0,4})?", fullmatch=True),
)
moments = st.from_regex(r"[0-9]{4}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9])?", fullmatch=True)


@settings(max_examples=600)
@given(
    st.one_of(
        st.tuples(
            st.sampled_from(["int", "bigint", "utinyint", "decimal(9,2)", "decimal(38,4)", "double", "float"]), numbers
        ),
        st.tuples(st.sampled_from(["date", "timestamp"]), moments),
    ),
    st.sampled_from([None, ".", ","]),
)
def test_the_fast_path_agrees_with_the_careful_one(case, mark):
    arguments = arrays.texts([case[1]]), Column("v", case[0]), Spelling(mark)
    fast = quickly(*arguments)
    assert fast is None or fast.equals(carefully(*arguments))


@pytest.mark.parametrize("body", ["", DECLARED], ids=["inferred", "declared"])
@pytest.mark.parametrize("total", ["Total,,1003.75", ',Grand total:,"$1,003.75"'])
def test_a_total_never_passes_for_data(total, body):
    content = f"id,name,amount\n1,Ada,1000.25\n2,Bob,3.50\n{total}\n"
    with pytest.raises(DataError, match=r"line 4: this looks like a total.*footer=1"):
        loaded(content, body=body)
    assert loaded(content, "footer=1", body) == CLEAN
    assert len(loaded(content, "footer=0")) == 3


@pytest.mark.parametrize("units", [",,EUR", "no.,full name,EUR"])
def test_a_row_of_units_is_a_bad_row(units):
    content = f"id,name,amount\n{units}\n1,Ada,1000.25\n2,Bob,3.50\n"
    with pytest.raises(DataError, match="line 2"):
        loaded(content)
    assert loaded(content, 'on_error="skip"') == CLEAN


def test_a_nul_in_the_header_is_no_part_of_a_name():
    assert copied("a,bcde\0\n1,2\n") == "a,bcde\n1,2\n"


@settings(max_examples=1000, deadline=None, derandomize=True)
@given(st.text('a,""\n', max_size=10))
def test_a_block_is_sound_just_if_each_record_is(text):
    data, rules = f"{text}\n".encode(), grammar(",")
    assert rules.is_sound(data) == all(sound for _, sound in rules.scan(data, final=True))


def test_large_blocks_lose_no_line():
    content = "n,text\r\n" + "".join(f'{n},"a\r\n{n}"\r\n' for n in range(200_000))
    write("a.csv", content)
    found = rows('a = tFileInputDelimited(path="a.csv")', "a", settings=Settings(batch_bytes=1_100_000))
    assert found == [(n, f"a\r\n{n}") for n in range(200_000)]


def test_prices_that_repeat_are_read_and_rejected_row_by_row():
    prices = ["1.50", "", "2", "1.005", " 3.25 ", "x"] * 1000
    content = "id,price\n" + "".join(f"{n},{price}\n" for n, price in enumerate(prices))
    body = ":\n id: int\n price: decimal(6,2)\nbad = tLogRow(a.reject)"
    good = {"1.50": Decimal("1.5"), "": None, "2": Decimal(2), " 3.25 ": Decimal("3.25")}
    assert loaded(content, body=body, small_batches=False) == [(n, good[p]) for n, p in enumerate(prices) if p in good]
    rejects = loaded(content, body=body, ref="a.reject", small_batches=False)
    assert [(row[0], row[-1]) for row in rejects] == [(n, p) for n, p in enumerate(prices) if p not in good]
