"""A guess never changes a value or drops a row."""

from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import JobError
from tests.support import errors, job, read, rows, write

READ = 'src = tFileInputDelimited(path="in*.csv")\n'
COPY = READ + 'out = tFileOutputDelimited(src, path="out.csv")'


def beyond_the_sample(first, late):
    """Past 50 files, so that no inference has seen it."""
    for number in range(51):
        write(f"in{number:02}.csv", f'k,v\na,"{first}"\n' if number < 50 else f'k,v\nz,"{late}"\n')


@pytest.mark.parametrize(
    ("first", "late"),
    [
        *(("12345", late) for late in ("01220", "+4412", "(12)", "12-", "1 234", "1'234", "-012", "00", "０１")),
        *(("1.50", late) for late in ("01.50", "+1.50", "(1.50)", "1,234.50", "12E3", "1,50")),
        *(("1e-5", late) for late in ("9007199254740993", "0.1234567890123456789", "007", "NaN")),
        ("true", "1"),
    ],
)
def test_an_inferred_column_takes_only_the_spelling_of_its_sample(first, late):
    beyond_the_sample(first, late)
    with pytest.raises(JobError, match="in50.csv, line 2") as raised:
        job(COPY).run()
    declared = raised.value.hint.partition("put this under src:")[2]
    assert rows(READ[:-1] + ":" + declared, "src")[-1] == ("z", late)


@pytest.mark.parametrize(
    ("first", "late", "value"),
    [
        ("12", "-3", -3),
        ("12", "0", 0),
        ("1.50", "-0.25", Decimal("-0.25")),
        ("1.50", "\u22127", -7),
        ("(1.50)", "(2.00)", -2),
        ("1,234.50", "2,000.00", 2000),
        ("+1.50", "+2.00", 2),
        ("1e-5", "0.30000000000000004", 0.1 + 0.2),
    ],
)
def test_it_takes_a_minus_and_all_that_the_sample_had(first, late, value):
    beyond_the_sample(first, late)
    assert rows(READ, "src")[-1] == ("z", value)


@pytest.mark.parametrize("order", [1, -1])
def test_one_decimal_mark_holds_for_all_files(order):
    for number, values in enumerate(["1.500,25\n2;2,50", "1.500\n4;2.000"][::order]):
        write(f"in{number}.csv", f"id;v\n1;{values}\n")
    found = rows(READ[:-1] + ":\n  v: decimal(10,2)", "src")
    assert sorted(value for (value,) in found) == [Decimal("2.5"), 1500, Decimal("1500.25"), 2000]


@pytest.mark.parametrize(
    "content",
    [
        "host,load\n192.168.100.200,1.250\n10.100.200.150,2.500\n",
        "code,load\n555.123.456,1.250\n123.456.789,2.500\n",
        "k,phone\na,+4412345\nb,+3312345\n",
        "k,phone\na,+1.5551234567\n",
        "k,v\na,9007199254740993\nb,1e-5\n",
        "k,v\na,12345678901234567.89\nb,1e-5\n",
        "k,d\na,24/03/15\nb,24/04/01\n",
        "k,t\na,2020-01-01T20:00:00+02:00\n",
        "name,temp,rain\nOslo,n/a,-\nRome,1.5,0\nBern,2.5,3\n",
    ],
)
def test_what_a_type_would_change_is_written_back_as_it_came(content):
    write("in.csv", content)
    job(COPY).run()
    assert read("out.csv") == content


def test_an_address_is_no_number_beside_a_decimal_comma():
    write("in.csv", "host;price\n192.168.100.200;1,25\n")
    assert rows(READ, "src") == [("192.168.100.200", Decimal("1.25"))]


def test_signed_amounts_and_instants_have_their_own_order():
    write(
        "in.csv", "v,t\n+50.00,2020-01-01T20:00:00Z\n-337.49,2020-01-01T23:34:00+05:00\n+1200.00,2020-01-01T19:00:00Z\n"
    )
    assert rows(READ + "a = tAggregateRow(src):\n  top = max(v)\n  first = arg_min(v, t)", "a") == [
        (1200, Decimal("-337.49"))
    ]


@pytest.mark.parametrize(
    "values",
    ["9\n10\nn/a", "$9.00\n$10.00", "05/03/2024\n01/04/2024", "25/03/99\n01/04/98", "+100\n-20", "9:30\n10:15"],
)
@pytest.mark.parametrize(
    "step",
    [
        "tSortRow(m):\n  by w desc",
        "tAggregateRow(m):\n  top = max(w)",
        "tFilterRow(m):\n  where w > '5'",
        "tAggregateRow(m):\n  top = max(nullif(trim(w), 'n/a'))",
        "tMap(m):\n  output o:\n    n = rank() over (order by w)",
    ],
)
def test_text_that_looks_like_numbers_or_dates_is_not_ordered_unasked(values, step):
    write("in.csv", f"v\n{values}\n")
    text = f"{READ}m = tMap(src):\n  output o:\n    w = v\nlast = {step}"
    assert "w looks like numbers or dates" in errors(text)
    assert errors(text.replace("w = v", "w = CAST(v AS varchar)")) == ""


@pytest.mark.parametrize(
    "content",
    [
        "Name,Phone,,\nAda,x1,,\nBo,x2,call,VIP\nCy,x3,ok,no\nDi,x4,ok,no\n",
        "Name,,\nAda,x,y\nBo,z,w\n",
        "Name,Qty,,\nAda,5,,\nBo,none,call,VIP\nCy,3,ok,no\nDi,4,ok,no\n",
        "Name,Phone,,\n\nAda,x,a,b\nBo,y,c,d\n",
        "2024-03-25T10:00:00Z,login,$12.00\n2024-03-25T11:00:00Z,logout,$13.50\n",
        "25 Mar 2024,in\n26 Mar 2024,out\n",
        "Ada,1990\nBob,1985\n",
        "Ann,n/a\nBob,6\nCy,7\n",
        "Oslo,1,2\nRome,4,9\n",
        "Oslo,n/a,5\nRome,4,9\n",
        "Ada,ada@example.org\nBo,bo@example.org\n",
        "INV-1001,open\nINV-1002,paid\n",
        "a,true\nb,false\n",
        "a,12%\nb,7%\n",
    ],
)
def test_a_line_that_may_be_data_is_never_taken_for_a_title_or_names(content):
    write("in.csv", content)
    assert "header=" in errors(READ)


def failure(text, ref):
    with pytest.raises(JobError) as raised:
        rows(text, ref)
    return str(raised.value)


def test_no_hint_advises_a_footer_that_would_drop_data():
    write("in1.csv", "k,v\na,1\nb,2\nTotal,3\n")
    assert "footer=1" in failure(READ.replace("*", "1"), "src")
    write("in2.csv", "k,v\nc,4\n")
    assert "footer=1" not in failure(READ, "src")
    write("in1.csv", "k,v\nShell,1\nEsso,2\nTotal,70\n")
    assert "footer=1" not in failure(READ.replace("*", "1"), "src")
    book = openpyxl.Workbook()
    for sheet, lines in ((book.active, [["a", 1], ["Total", 1]]), (book.create_sheet(), [["b", 2]])):
        for line in [["k", "v"], *lines]:
            sheet.append(line)
    book.save("b.xlsx")
    assert "footer=1" not in failure('x = tFileInputExcel(path="b.xlsx", sheet="*")', "x")


def test_a_subtotal_is_a_bad_row_and_a_customer_named_total_is_not():
    write("in.csv", "k,v\na,1\nb,2\nTotal,3\nc,4\nNorth Total,4\nd,5\nSubtotal,9\nTotal,77\ne,6\n")
    assert [row[0] for row in rows(READ, "src.reject")] == ["Total", "North Total", "Subtotal"]
    assert len(rows(READ.replace(")", ", footer=0)"), "src")) == 9


def test_a_column_with_no_value_takes_the_type_of_its_neighbours():
    write("in.csv", "id,q1,q2,day\n1,5,,\n")
    write("b.csv", "id,q1,q2,day\n2,,7,25/03/2024\n")
    assert rows(READ + 'u = tUnpivot(src, columns=["q2", "q1"], keep=["id"])', "u") == [(1, "q2", None), (1, "q1", 5)]
    both = READ + 'b = tFileInputDelimited(path="b.csv")\nu = tUnite(src, b)'
    assert rows(both, "u") == [(1, 5, None, None), (2, None, 7, date(2024, 3, 25))]


def test_such_a_column_that_has_a_value_after_all_keeps_it_or_fails():
    write("b.csv", "k,v\nb,7\n")
    both = READ + 'b = tFileInputDelimited(path="b.csv")\nu = tUnite(src, b)'
    beyond_the_sample("", "12")
    assert rows(both, "u")[-2:] == [("z", 12), ("b", 7)]
    beyond_the_sample("", "012")
    with pytest.raises(JobError, match="012"):
        rows(both, "u")


@settings(max_examples=10)
@given(st.lists(st.tuples(st.decimals(-999, 999, places=3), st.integers(-9, 14)), min_size=1, max_size=30))
def test_a_declared_decimal_takes_an_exponent_where_no_digit_is_lost(numbers):
    texts = [f"{digits}e{power:+03}" for digits, power in numbers]
    write("in.csv", "v\n" + "\n".join(texts))
    fitting = [(n,) for n in map(Decimal, texts) if abs(n) < 10**12 and n == round(n, 6)]
    assert rows(READ[:-2] + ', on_error="skip", footer=0):\n  v: decimal(18,6)', "src") == fitting


def test_trimming_keeps_the_doubt():
    write("in.csv", "v\n9\n10\nn/a\n")
    assert "would be ordered as text" in errors(f"{READ}s = tSortRow(src):\n  by coalesce(trim(v), '0')")


def test_a_declared_number_does_not_settle_the_decimal_mark():
    write("in.csv", "id;v\n1;1.500\n2;2.000\n")
    assert "State decimal_separator" in errors(f"{READ}m = tMap(src):\n  output o:\n    n: int = v")


@pytest.mark.parametrize("test", ["d > '01/04/24'", "d in ('1-4-24')", "d between '01/04/24'::date and d"])
def test_a_date_is_not_compared_with_a_year_of_two_digits(test):
    write("in.csv", "d,code\n25/03/2024,x\n")
    assert "can be read as several dates" in errors(f"{READ}f = tFilterRow(src):\n  where {test}")
    assert errors(f"{READ}f = tFilterRow(src):\n  where code = '01/04/24' or d > '2024/04/01'") == ""


@pytest.mark.parametrize(
    ("sink", "later", "message"),
    [
        ('Delimited(src, path="h.csv"', "n,d\n2,03/25/2024\n", 'has 25/03/2024 in "d"'),
        ('Excel(src, path="h.xlsx"', "d,n\n26/03/2024,2\n", "has other columns"),
        ('Excel(src, path="h.xls"', "d,n\n26/03/2024,2\n", "has other columns"),
    ],
)
def test_an_append_does_not_change_what_a_column_means(sink, later, message):
    text = f"{READ}out = tFileOutput{sink}, append=true)"
    for first in ("n,d\n1,25/03/2024\n", "N,D\n1,26/03/2024\n"):
        write("in.csv", first)
        job(text).run()
    write("in.csv", later)
    with pytest.raises(JobError, match=message):
        job(text).run()


def test_a_pattern_does_not_read_the_last_run_s_output():
    write("in1.csv", "n\n1\n")
    text = COPY.replace("out.csv", "in_all.csv")
    job(text).run()
    with pytest.raises(JobError, match="also matches in_all"):
        job(text).run()
    assert read("in_all.csv") == "n\n1\n"


@pytest.mark.parametrize("other", [date(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)])
def test_a_frame_s_times_are_not_cut_to_fit_the_first(other):
    frame = pd.DataFrame({"t": pd.Series([other, datetime(2024, 1, 1, 10, 30)], dtype=object)})
    with pytest.raises(JobError, match="mixes dates with times"):
        rows('t = tDataFrameInput(name="t")', "t", inputs={"t": frame})


@pytest.mark.parametrize(("values", "cause"), [("9\n10\nn/a\n", 'state nulls="n/a"'), ("", "has no values")])
@pytest.mark.parametrize("step", ["tAggregateRow(src):\n  s = sum(v)", "tMap(src):\n  output o:\n    s = v * 2"])
def test_computing_with_text_says_why_it_is_text(values, cause, step):
    write("in.csv", f"v\n{values}")
    assert cause in errors(f"{READ}last = {step}")
