"""The components that reshape rows."""

import json
import random
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from talend_nb import DataError
from tests.support import TINY, errors, job, python, read, rows, write

SOURCE = 'a = tFileInputDelimited(path="a.csv")\nb = tFileInputDelimited(path="b.csv")\n'


@pytest.fixture(autouse=True)
def _files():
    write("a.csv", 'id,k,text,n\n1,x,"p, q",10\n2,y,,20\n3,x,r,\n4,x,"p, q",5\n')
    write("b.csv", "k,n,word\nx,1,ex\nz,3,zed\n")


def result(text, ref="x", column=None):
    found = rows(SOURCE + text, ref)
    assert rows(SOURCE + text, ref, settings=TINY) == found
    return found if column is None else [row[column] for row in found]


def test_join():
    text = 'x = tJoin(a, b, join="inner"):\n k = a.k'
    assert job(SOURCE + text).df("x").columns.tolist() == ["id", "k", "text", "n", "b_n", "word"]
    assert (result(text, column=0), result(text, "x.reject", 0)) == ([1, 3, 4], [2])
    assert result('x = tJoin(a, b, take=["word"]):\n k = a.k', column=4) == ["ex", None, "ex", "ex"]


def test_interval_match():
    write("b.csv", "low,high,band\n,10,small\n10,,large\n")
    text = 'x = tIntervalMatch(a, b, column="n", low="low", high="high"{})'
    assert result(text.format(""), column=4) == ["large", "large", None, "small"]
    with pytest.raises(DataError, match="differing rows of b"):
        result(text.format(", include_high=true"))


def test_replace_list():
    assert result('x = tReplaceList(a, b, column="k", search="k", replacement="word")', column=1) == [
        "ex",
        "y",
        "ex",
        "ex",
    ]


def test_filter_columns_and_replicate():
    assert result('r = tReplicate(a)\nx = tFilterColumns(r, columns=["N", "id"])')[0] == (10, 1)
    assert result('x = tFilterColumns(a, exclude=["text", "k"])')[0] == (1, 10)
    assert 'Did you mean "text"' in errors(SOURCE + 'x = tFilterColumns(a, columns=["txt"])')


def test_positions_count_only_the_rows_of_the_flow():
    assert result('f = tFilterRow(a):\n where id > 1\nx = tSampleRow(f, rows="1, 3..")', column=0) == [2, 4]
    assert rows("x = tRowGenerator(rows=7):\n square = n * n", "x", settings=TINY) == [(n * n,) for n in range(1, 8)]


def test_conversion_changes_no_value():
    write("a.csv", "n,s,d\n1.00,07,2024-03-01\n1.50,8,2024-03-02\n2.00,x,2024-03-03\n")
    text = 'x = tConvertType(a{}):\n n: int\n s: int\n d: varchar "dd.MM."'
    assert result(text.format(', on_error="skip"')) == [(1, 7, "01.03.")]
    rejected = result(text.format(""), "x.reject")
    assert [(row[1], "does not fit int" in row[3]) for row in rejected] == [("8", True), ("x", True)]
    with pytest.raises(DataError, match="row 2 of a"):
        result(text.format(""))


def test_compliance():
    text = "x = tSchemaComplianceCheck(a):\n text: varchar(3) not null\n where n > 0"
    messages = result(text, "x.reject", 4)
    for message, cause in zip(messages, ["longer than 3", "not null", "n > 0 fails", "longer than 3"], strict=True):
        assert cause in message


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('search=".", by="\\1$1"', "a\\1$1B a"),
        ('search="b", by="\\", ignore_case=true', "a.\\ a"),
        ('search="(\\w)\\.(\\w)", by="$2\\1", regex=true', "Ba a"),
        ('search="a", by="z", whole=true', "a.B a"),
        ('search="A.B A", whole=true, ignore_case=true', None),
        ('search="a", by="${context.c}"', "'.B '"),
    ],
)
def test_replace(rule, expected):
    text = f"context:\n c = \"'\"\na = tFixedFlowInput():\n s = 'a.B a'\n n = 1\nx = tReplace(a):\n replace({rule})"
    assert rows(text, "x") == [(expected, 1)]


def test_normalize_and_back():
    text = 'x = tNormalize(a, column="text", trim=true)\n'
    assert [(row[0], row[2]) for row in result(text)] == [(1, "p"), (1, "q"), (2, None), (3, "r"), (4, "p"), (4, "q")]
    assert result(text + 'y = tDenormalize(x, column="text", separator=", ")', "y") == result("", "a")
    twice = 'c = tFilterColumns(a, columns=["k", "text"])\nx = tDenormalize(c, column="text", distinct=true)'
    assert result(twice) == [("x", "p, q;r"), ("y", None)]


def test_split_row():
    text = "x = tSplitRow(a):\n row:\n  id\n  v = n\n row:\n  id\n  v = 0.5\n  extra = k"
    assert result(text)[:3] == [(1, Decimal(10), None), (1, Decimal("0.5"), "x"), (2, Decimal(20), None)]


def test_runs_of_equal_keys():
    assert result("x = tAggregateSortedRow(a):\n by k\n c = count(*)") == [("x", 1), ("y", 1), ("x", 2)]


def test_pivot_and_unpivot_agree_with_pandas():
    dice = random.Random(3)
    frame = pd.DataFrame(
        [(dice.choice("abc"), dice.choice([2, 10, 7]), dice.randrange(9)) for _ in range(60)], columns=list("gmv")
    )
    text = 'a = tDataFrameInput(name="df")\np = tPivot(a):\n by g\n on m\n total = sum(v)\nu = tUnpivot(p, keep="g")'
    pivot = job(text, inputs={"df": frame}, settings=TINY)
    expected = frame.pivot_table(index="g", columns="m", values="v", aggfunc="sum")
    assert pivot.df("p").set_index("g").sort_index().to_dict() == expected.rename(columns=str).to_dict()
    assert sorted(rows(pivot, "u")) == sorted((g, str(m), v) for (g, m), v in expected.stack().items())


def test_a_value_that_an_exported_pivot_has_no_column_for_fails():
    job(SOURCE + 'x = tPivot(a):\n on k\n s = sum(n)\n c = count(*)\nw = tFileOutputDelimited(x, path="x.csv")').export(
        "x.py"
    )
    assert python("x.py").returncode == 0
    assert read("x.csv") == "x_s,x_c,y_s,y_c\n15,3,20,1\n"
    write("a.csv", "id,k,text,n\n1,new,,1\n")
    assert 'k = "new": the pivot has no column for it' in python("x.py").stderr


@pytest.mark.parametrize(
    ("call", "values"),
    [
        ('tExtractDelimitedFields(a, column="s", separator="|"', ["ab|12", "ab|x", "ab|1|2"]),
        ('tExtractRegexFields(a, column="s", regex="([a-z]+)-(\\w+)"', ["ab-12", "ab-x", "12"]),
        ('tExtractPositionalFields(a, column="s", widths="3,2"', ["ab 12", "ab x", "ab 123"]),
        ('tExtractJSONFields(a, column="s"', ['{"p": "ab", "q": 12}', '{"q": "x"}', "{"]),
        ('tExtractXMLField(a, column="s"', ['<r p="ab"><q>12</q></r>', "<r><q>x</q></r>", "<r>"]),
    ],
)
def test_extraction(call, values):
    inputs = {"df": pd.DataFrame({"s": [*values, None]})}
    extraction = job(
        f'a = tDataFrameInput(name="df")\nx = {call}, on_error="skip"):\n p: varchar\n q: int', inputs=inputs
    )
    assert rows(extraction, "x") == [(values[0], "ab", 12), (None, None, None)]
    assert [row[0] for row in rows(extraction, "x.reject")] == values[1:]


def test_a_document_can_give_several_rows():
    text = """a = tFixedFlowInput():\n s = '{"l": [{"d": {"on": "25/03/2024"}}, {}]}'\n"""
    text += 'x = tExtractJSONFields(a, column="s", loop="l"):\n day: date "dd/MM/yyyy" = "d.on"'
    assert [row[1] for row in rows(text, "x")] == [date(2024, 3, 25), None]


def test_a_row_as_json():
    assert json.loads(result('x = tWriteJSONField(a, column="j")', column=4)[1]) == {
        "id": 2,
        "k": "y",
        "text": None,
        "n": 20,
    }
