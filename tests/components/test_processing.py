import random
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from talend_nb import Settings
from tests.support import TINY, errors, job, read, rows, write

SOURCE = 'a = tFileInputDelimited(path="a.csv")\n'


@pytest.fixture(autouse=True)
def _file():
    write("a.csv", "id,k,amount\n1,b,1.10\n2,a,\n3,,3.00\n4,b,0.25\n5,B,7.00\n6,a,2.00\n7,,1.00\n")


def result(text, ref="x"):
    found = rows(SOURCE + text, ref)
    assert rows(SOURCE + text, ref, settings=TINY) == found
    return found


def ids(text, ref="x"):
    return [row[0] for row in result(text, ref)]


def test_a_null_condition_rejects():
    text = "x = tFilterRow(a):\n  where amount > 1\n  where id < 6"
    assert (ids(text), ids(text, "x.reject")) == ([1, 3, 5], [2, 4, 6, 7])


def test_sorting_is_stable_with_nulls_smallest():
    assert ids("x = tSortRow(a):\n  by k") == [3, 7, 5, 2, 6, 1, 4]
    assert ids("x = tSortRow(a):\n  by lower(k) DESC, -id") == [5, 4, 1, 6, 2, 7, 3]
    assert ids("x = tSortRow(a):\n  by k asc nulls last") == [5, 2, 6, 1, 4, 3, 7]
    assert ids("x = tSortRow(a):\n  by k desc nulls first") == [3, 7, 1, 4, 2, 6, 5]


def test_the_first_of_each_key_is_unique():
    text = "x = tUniqRow(a):\n  by lower(k)"
    assert (ids(text), ids(text, "x.duplicate")) == ([1, 2, 3], [4, 5, 6, 7])
    assert ids("u = tUnite(a, a as b)\nx = tUniqRow(u)") == [1, 2, 3, 4, 5, 6, 7]


def test_groups_come_in_first_seen_order():
    text = "x = tAggregateRow(a):\n by k\n n = count(*)\n total = sum(amount)\n f = first(amount)\n l = last(id)"
    assert result(text) == [
        ("b", 2, Decimal("1.35"), Decimal("1.10"), 4),
        ("a", 2, Decimal("2.00"), None, 6),
        (None, 2, Decimal("4.00"), Decimal("3.00"), 7),
        ("B", 1, Decimal("7.00"), Decimal("7.00"), 5),
    ]


def test_any_aggregate_follows_input_order():
    lines = ["s = string_agg(k, '+')", "l = list(id) filter (where id > 4)", "d = count(distinct k)", "m = median(id)"]
    assert result("x = tAggregateRow(a):\n " + "\n ".join(lines)) == [("b+a+b+B+a", [5, 6, 7], 3, 4.0)]


def test_an_average_of_decimals_stays_decimal():
    assert result("x = tAggregateRow(a):\n m = avg(amount)\n r = sum(amount) / count(*) * 2") == [
        (Decimal("2.3916666667"), Decimal("4.1"))
    ]


def test_keys_can_be_computed_and_used():
    text = "x = tAggregateRow(a):\n by id % 2 as odd, big = amount > 2\n n = count(*) + odd"
    assert result(text) == [(1, False, 3), (0, None, 1), (1, True, 3), (0, False, 2)]


def test_no_rows_give_no_groups():
    assert result("f = tFilterRow(a):\n where false\nx = tAggregateRow(f):\n n = count(*)") == []


def test_a_column_outside_the_keys_is_explained():
    assert "neither a key nor inside an aggregate" in errors(SOURCE + "x = tAggregateRow(a):\n by k\n y = amount")


def test_sums_of_doubles_are_the_same_on_any_number_of_threads():
    numbers = random.Random(1)
    frame = pd.DataFrame(
        {"k": [i % 7 for i in range(20_000)], "v": [numbers.lognormvariate(0, 9) for _ in range(20_000)]}
    )
    text = 'a = tDataFrameInput(name="df")\nx = tAggregateRow(a):\n by k\n s = sum(v)\n m = avg(v)'
    found = [
        rows(text, "x", inputs={"df": frame}, settings=Settings(threads, batch_rows=900)) for threads in (1, 2, 4, 4)
    ]
    assert found[1:] == found[:1] * 3
    assert [row[1] for row in found[0]] == pytest.approx(frame.groupby("k").v.sum().tolist())


def test_a_union_binds_by_name_and_widens():
    write("b.csv", "AMOUNT,id,k\n0.125,8,z\n")
    assert result('b = tFileInputDelimited(path="b.csv")\nx = tUnite(b, a)')[:2] == [
        (Decimal("0.125"), 8, "z"),
        (Decimal("1.1"), 1, "b"),
    ]


def test_a_union_that_would_lose_digits_names_the_cast():
    text = SOURCE + "b = tMap(a):\n output o:\n  id\n  k\n  amount = amount::double\nx = tUnite(a, b)"
    assert "CAST(b.amount AS decimal(18,2))" in errors(text)


def test_a_union_does_not_invent_columns_unasked():
    text = "b = tMap(a):\n output o:\n  id\n  k\nx = tUnite(a, b{})"
    assert 'b has no column "amount"' in errors(SOURCE + text.format(""))
    assert result(text.format(', on_missing="null"'))[-1] == (7, None, None)


def test_sql_sees_its_inputs_and_binds_the_context():
    text = """context:\n  k = "b' OR '1'='1"\n  n = 3
x = tSQL(a as t):
    # a comment
    SELECT t.id, 'context.k # kept' AS s FROM t JOIN t AS u USING (id) WHERE t.k = context.k OR t.id = :context.n;"""
    assert result(text) == [(3, "context.k # kept")]


def test_sql_cannot_write():
    assert "one query that reads" in errors(SOURCE + "x = tSQL(a):\n  COPY a TO 'stolen.csv'")


def test_a_soft_cast_over_a_scan_keeps_its_row():
    write("b.csv", "v\n1\nx\n3\n")
    query = "SELECT TRY_CAST(v AS int) AS v FROM read_csv('b.csv', all_varchar=true)"
    assert result(f"x = tSQL():\n  {query}") == [(1,), (None,), (3,)]


def test_types_that_arrow_lacks_survive_every_kind_of_step():
    values = "uuid '00000000-0000-0000-0000-000000000001' AS u, 'b'::enum('b','a') AS e, timetz '01:02:03+02' AS t"
    text = f"s = tSQL():\n  SELECT {values}, [1,2] AS l, {{'A': 1}} AS st, 5::hugeint AS h\no = tSortRow(s):\n by e\n"
    text += 'x = tMap(o):\n output out:\n  o.*\n  a = o.st.A\nw = tFileOutputDelimited(x, path="x.csv")'
    relation = job(text).relation("x")
    assert [str(type) for type in relation.types][:3] == ["UUID", "ENUM('b', 'a')", "TIME WITH TIME ZONE"]
    assert relation.count("*").fetchall() == relation.count("*").fetchall() == [(1,)]
    job(text).run()
    assert read("x.csv").splitlines()[1] == "00000000-0000-0000-0000-000000000001,b,01:02:03+02,\"[1, 2]\",{'A': 1},5,1"


def test_fixed_rows():
    assert (
        rows("x = tFixedFlowInput(repeat=2):\n n = 1 + 1\n d: date = '2024-01-31'", "x") == [(2, date(2024, 1, 31))] * 2
    )
    table = 'x = tFixedFlowInput():\n rows:\n  code,text\n  01,"a, b"\n  02,\n'
    assert rows(table, "x") == [("01", "a, b"), ("02", None)]
    assert "line 5" in errors("x = tFixedFlowInput():\n n: int\n rows:\n  n\n  1.5")


def test_printing_rows(capsys):
    job(SOURCE + 'f = tFilterRow(a):\n where id < 3\nx = tLogRow(f)\ny = tLogRow(f, mode="table")').run()
    assert capsys.readouterr().out.splitlines() == [
        "1|b|1.10", "2|a|", ".--+-+------.", "|     y     |", "|=-+-+-----=|", "|id|k|amount|", "|=-+-+-----=|",
        "|1 |b|1.10  |", "|2 |a|null  |", "'--+-+------'",
    ]  # fmt: skip


def test_a_disabled_component_takes_what_it_feeds_with_it():
    text = SOURCE + 'f = tFilterRow(a, enabled=false):\n where nonsense\nx = tFileOutputDelimited(f, path="x.csv")\n'
    run = job(text + 'u = tUnite(f, a)\ny = tFileOutputDelimited(u, path="y.csv")').run()
    assert (run.rows_affected, "x" in run.counts) == (7, False)
