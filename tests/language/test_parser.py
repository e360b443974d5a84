from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import Job, JobError
from talend_nb.errors import Document
from talend_nb.language.model.job import JobModel, Node
from talend_nb.language.model.values import Code, Input, Option
from talend_nb.language.parser import parse
from talend_nb.language.printer import print_job
from tests.samples import write_samples
from tests.support import errors, job, rows

TEXT = """\
# Orders by customer
context:
    folder = "."   # where the files are
    least: decimal(10,2) = 100
context prod:
    folder = "/srv/data"

schema order:
    id: int key
    ordered: date "dd/MM/yyyy" not null

defaults tFileOutputDelimited(separator=";")

schema = tFileInputDelimited(
    path="${context.folder}/orders.csv",  # wrapped
    schema=order,
)
layout = tMap(schema as key):
    output where:
        where key.id >
            1
# a comment at the margin
        by = key.id
            + 1
        on = 'a # b'
save = tFileOutputDelimited(layout.where, path='C:\\temp "x".csv')
"""


def model_of(text):
    model, problems = parse(Document("t", text))
    assert problems == []
    return model


def test_keywords_are_contextual_and_lines_continue():
    write_samples()
    assert rows(TEXT, "layout") == [(3, "a # b"), (4, "a # b"), (5, "a # b")]
    assert rows(TEXT.replace("\n", "\r\n").replace("    ", "\t"), "layout")[0] == (3, "a # b")


def test_strings_are_raw():
    assert model_of(TEXT).node("save").option("path") == 'C:\\temp "x".csv'


def test_printing_is_stable():
    printed = print_job(model_of(TEXT))
    assert print_job(model_of(printed)) == printed
    write_samples()
    assert rows(printed, "layout") == rows(TEXT, "layout")


names = st.sampled_from(["a", "job", "schema", "as", "é_1", "context", "true_"])
scalars = st.one_of(
    st.text(st.characters(exclude_characters="\r\n", exclude_categories=["Cs"]), max_size=8),
    st.text("\"'`#(): -", max_size=6),
    st.integers(-(10**9), 10**9),
    st.booleans(),
    st.just(Decimal("1.50")),
    st.just(Code("f('#', 1)")),
)
nodes = st.builds(
    Node,
    names,
    st.just("tX"),
    st.lists(st.builds(Input, names, st.none() | names, st.none() | names), max_size=3).map(tuple),
    st.dictionaries(names, scalars | st.lists(scalars, max_size=20).map(tuple)).map(
        lambda options: tuple(Option(*item) for item in options.items())
    ),
)


@given(st.lists(nodes, max_size=3))
def test_any_model_prints_to_text_that_parses_to_it(statements):
    model = JobModel(tuple(statements))
    assert model_of(print_job(model)) == model


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.integers(0, len(TEXT)), st.integers(0, 6), st.text("()[]\"'`:=,.#*$ \n\tx1", max_size=3)),
        max_size=3,
    )
)
def test_damaged_text_gives_errors_and_never_a_crash(damage):
    text = TEXT
    for start, length, new in damage:
        text = text[:start] + new + text[start + length :]
    for error in Job(Document("t", text)).check():
        assert isinstance(error, JobError)
        assert "^" in str(error)


def test_all_errors_come_together_with_line_caret_and_fix():
    text = """\
orders = tFileInputDelimited(path="o.csv"):
    amount: int
m = tMap(orders):
    output out:
        net = orders.amout * 2
        other = uper(orders.amount)
x = tFilterRoww(orders)
y = tLogRow(orders, mod="table")
z = tLogRow(ordrs)
w = tLogRow(orders, mode="table)
"""
    with pytest.raises(JobError) as raised:
        Job.parse(text, name="daily")
    assert [error.line for error in raised.value.errors] == [5, 6, 7, 8, 9, 10]
    assert str(raised.value.errors[0]).splitlines() == [
        'daily, line 5: orders has no column "amout"',
        "        net = orders.amout * 2",
        "                     ^^^^^",
        'Did you mean "amount"?',
    ]
    for fix in ('"upper"', '"tFilterRow"', '"mode"', '"orders"', "quote is not closed"):
        assert fix in str(raised.value)


SOURCE = 'a = tFileInputDelimited(path="a.csv"):\n    n: int\n    s: varchar\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f = tFilterRow(a)\n    where n > 1", 'End it with ":"'),
        ("f = tLogRow(a\ng = tLogRow(a)", "bracket is not closed"),
        ("f = tFileOutputDelimited(a, path=out/x.csv)", "needs quotes"),
        ("f = tFileOutputDelimited(a, path=“x”)", "curly quote"),
        ("f = tFileOutputDelimited(a)", "needs path="),
        ('f = tFileOutputDelimited(a, path="${context.dir}/x")', 'no variable "dir"'),
        ('f = tFileOutputDelimited(a, path="x", encoding="utf9")', 'no encoding "utf9"'),
        ("f = tFilterRow(a):\n    where n = null", "is null"),
        ("f = tFilterRow(a):\n    where n", "must be true or false"),
        ('f = tFilterRow(a):\n    where s = "France"', "single quotes"),
        ("f = tFilterRow(a):\n    where n > (select 1)", "subquery"),
        ("f = tFilterRow(a):\n    where n > sum(n)", "tAggregateRow"),
        ("f = tFilterRow(a):\n    where n > 1 +", "not a SQL expression"),
        ("f = tFilterRow(a.rejects):\n    where true", 'Did you mean "reject"'),
        ("f = tLogRow(g)\ng = tLogRow(f)", "circle"),
        ("a = tLogRow(a)", "already the name"),
        ("schema s:\n    x: decimal", "needs its digits"),
        ("schema s:\n    x: intt", 'Did you mean "int"'),
        ('schema s:\n    x: date "YYYY-MM-dd"', "yyyy is the year"),
        ("context:\n    n: int = 1.5", "does not fit int"),
        ("context:\n    dir = 'a'\ncontext prod:\n    dirr = 'b'", 'Did you mean "dir"'),
        ("m = tMap(a):\n    output o:\n        n + 1", "needs a name"),
        ("m = tMap(a):\n    output o:\n        a.*\n        n = 1", 'two columns "n"'),
        ("m = tMap(a):\n    outptu o:\n        n", 'Did you mean "output"'),
        pytest.param("f = tFilterRow(a):\n    where " + "(" * 500 + "true" + ")" * 500, "limit", id="nesting"),
    ],
)
def test_a_mistake_gets_a_message(text, message):
    assert message in errors(SOURCE + text)


def test_an_error_is_not_repeated_by_what_depends_on_it():
    text = "m = tMap(a):\n  var:\n    v = nope\n  output o:\n    x = Var.v\nf = tFilterRow(m):\n  where x > 1"
    assert len(job(SOURCE + text).check()) == 1


def test_a_sound_part_previews_beside_a_broken_one():
    assert rows("a = tFixedFlowInput():\n  n = 1\nb = tFilterRow(a):\n  where nope", "a") == [(1,)]
