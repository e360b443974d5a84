"""Java in its place in a job: dialects, names, lookups and messages."""

import pytest

from talend_nb import JobError
from talend_nb.notebook.editor.completion import complete_cell
from tests.support import errors, job, rows, write

HEAD = """job(expressions="java")
context:
    stem = "look"
    home = `env('PATH')`
l = tFileInputDelimited(path=`context.stem + "xup.csv".substring(1)`):
    id: int
    k: int not null
    flag: boolean not null
    boxed: int
row1 = tFileInputDelimited(path="in.csv"):
    id: int
    name: varchar
    "Amount (€)": decimal(6,2)
    class: varchar
"""


@pytest.fixture(autouse=True)
def files():
    write("in.csv", "id,name,Amount (€),class\n1, Ann ,1.50,x\n2,Bo,2.25,y\n")
    write("lookup.csv", "id,k,flag,boxed\n1,7,true,3\n")


def mapped(expression, variable="v = 1"):
    lookup = "    lookup l:\n        id = row1.id\n"
    return f"{HEAD}m = tMap(row1):\n{lookup}    var:\n        {variable}\n    output out:\n        x = {expression}\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('l.k + 1 + " " + l.flag + " " + l.boxed', ["8 true 3", "1 false null"]),
        ('row1."Amount (€)" + row1.class;', ["1.50x", "2.25y"]),
        ('"a#b//c" /* no */ + "\\"\\n" // no', ['a#b//c"\n'] * 2),
        ('row1.name.trim() == "Ann"', [True, False]),
        ("row1.id == 1 ? out.x = 5 : 6", [5, 6]),
        ("input_row.id", [1, 2]),
        (" : ".join(f'row1.id == {n} ? "v{n}"' for n in range(60)) + ' : ""', ["v1", "v2"]),
        (" + ".join(["row1.id"] * 300), [300, 600]),
    ],
    ids=range(8),
)
def test_values(expression, expected):
    assert [x for (x,) in rows(mapped(expression), "m")] == expected


def test_a_variable_may_assign_to_itself():
    assert rows(mapped("Var.n", "n: int not null = row1.id > 0 ? ++Var.n : (Var.n = 0)"), "m") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("expression", "marked", "message"),
    [
        ("row1.nam.trim()", "nam", 'Did you mean "name"'),
        ("row1.name.trimm()", "trimm", 'Did you mean "trim"'),
        ('"é" + (row1.name > "a")', ">", "a.compareTo(b) > 0"),
        ("row1.name + 'ab'", "'ab'", 'Write "ab"'),
        ("Mine.f(1)", "Mine", "routine Mine.f"),
        ("java.time.LocalDate.now()", "now", "LocalDate is not supported"),
        ("row1.name.concat(c -> c)", "c -> c", "a lambda is not supported"),
        ("row1.name.substring(1L)", "row1.name.substring(1L)", "intValue()"),
        ('row1.name.matches("\\\\X")', 'row1.name.matches("\\\\X")', "not supported"),
        ("context.stem = row1.name", "context.stem", "cannot assign"),
    ],
)
def test_refusals_have_a_place(expression, marked, message):
    [error] = job(mapped(expression)).check()
    assert error.span.text == marked
    assert message in str(error)


def test_a_failure_names_the_expression_and_its_values():
    wanted = (
        r"l.boxed \+ row1.id fails on row 2 of row1, where l.boxed = null, row1.id = 2: NullPointerException: l.boxed"
    )
    with pytest.raises(JobError, match=wanted):
        rows(mapped("l.boxed + row1.id"), "m")


def test_one_component_can_have_the_other_dialect():
    text = HEAD + 'f = tFilterRow(row1, expressions="sql"):\n    where '
    assert len(rows(text + "id / 2 = 0.5", "f")) == 1
    assert "This reads as Java" in errors(text + 'row1.name != null && row1.name.equals("a")')
    assert "Java" not in errors(text + "nam = 1")


def test_everyday_expressions_are_plain_sql():
    everyday = 'row1.name.trim().toUpperCase().replaceAll("\\\\s+", "").split(",")[0] + row1.id * 1.5'
    assert "python" not in job(mapped(everyday)).sql("m")
    assert "python_regex_replace(" in job(mapped('row1.name.replaceAll("a(?=b)", "")')).sql("m")


def test_completion_offers_routines_with_their_help():
    cell = "%%tjob j\n# Twice as much.\nroutine My.twice(x: int) -> int:\n    x * 2\nf = tFixedFlowInput():\n    a = "
    for typed, help in (("My.t", "Twice as much."), ("StringHandling.UP", "In capitals")):
        _, [word] = complete_cell(cell + typed, len(cell + typed), {})
        assert help in word.help
