"""Talend's routines from SQL, and the job's own from both dialects."""

import runpy
from decimal import Decimal

import pytest

from talend_nb import JobError
from tests.support import ROOT, errors, job, read, rows, write

LIBRARY = """
# What is left after a discount.
routine Money.net(amount: decimal(10,2), rate: decimal(3,2)) -> decimal(12,2):
    amount * (1 - rate)    # half up

routine Text.initials(name: varchar) -> varchar (language="java"):
    if (name == null) return null;
    String result = "";
    for (String word : name.split(" ")) result += word.charAt(0);
    return result;

routine Text.title(name: varchar, times: int, language="python") -> varchar:
    name and name.title() * (2 // times)
"""


def values(expression, dialect="sql", routines='use "lib.tjob"', catch=""):
    write("lib.tjob", LIBRARY)
    write("in.csv", "name,amount,day,id\nada lovelace,10.05,2024-02-29,1\n,,,2\n")
    return job(
        f"""{routines}
r = tFileInputDelimited(path="in.csv"):
    name: varchar
    amount: decimal(10,2)
    day: date
    id: int
n = tMap(r):
    output out:
        name = nullif(name, '')
        r.amount, r.day
m = tMap(n.out as r, expressions="{dialect}"):
    output out:
        x = {expression}
"""
    )


@pytest.mark.parametrize(
    ("expression", "dialect", "expected"),
    [
        ("StringHandling.UPCASE(StringHandling.LEFT(name, length(coalesce(name, '')) - 9))", "sql", ["ADA", None]),
        ("CASE WHEN day IS NULL THEN '-' ELSE TalendDate.formatDate('d MMM', day) END", "sql", ["29 Feb", "-"]),
        ("day IS NOT NULL AND TalendDate.formatDate('yyyy', day) = '2024'", "sql", [True, False]),
        ("talendstring.talendtrim(name, 'a', 1)", "sql", ["da lovelace", None]),
        ("Mathematical.ABS(coalesce(-amount, 0))", "sql", [10.05, 0.0]),
        ("Money.net(amount, 0.1)", "sql", [Decimal("9.05"), None]),
        ("Money.net(r.amount, 0.1)", "java", [Decimal("9.05"), None]),
        ("Text.initials(name)", "sql", ["al", None]),
        ('Text.initials(r.name) + "."', "java", ["al.", "null."]),
        ("Text.title(r.name, 2)", "java", ["Ada Lovelace", None]),
    ],
)
def test_calls(expression, dialect, expected):
    assert [x for (x,) in rows(values(expression, dialect), "m")] == expected


def test_a_preview_runs_no_python_routine():
    with pytest.raises(JobError, match="needs a run"):
        values("Text.title(name, 1)").preview("m")


def test_failures_name_the_row():
    with pytest.raises(JobError, match=r"row 2 .* day = null: NullPointerException"):
        rows(values("TalendDate.formatDate('yyyy', day)"), "m")
    with pytest.raises(JobError, match=r"Text.title fails on row 1 .* ZeroDivisionError"):
        job(values("Text.title(name, 0)").text + "o = tLogRow(m.out)\n").run()


@pytest.mark.parametrize(
    ("routines", "expression", "message"),
    [
        ("", "StringHandling.UPCAS(name)", 'Did you mean "UPCASE"'),
        ("", "StringHandling.LEFT(name)", "LEFT(String? text, int count)"),
        ("routine A.f(x: int) -> int:\n    y + 1", "1", 'line 2: A.f has no column "y"'),
        ("routine A.f(x: int) -> int:\n    A.f(x)", "1", "calls itself"),
        ("routine A.f(x: int) -> int:\n    x", "A.f(name)", "cannot take (varchar)"),
        ("routine A.f(x) -> int:\n    1", "1", "needs a name and a type"),
    ],
)
def test_mistakes(routines, expression, message):
    try:
        found = errors(values(expression, routines=routines).text)
    except JobError as error:
        found = str(error)
    assert message in found


def test_random_values_differ_from_row_to_row():
    text = """
        g = tFixedFlowInput(repeat=200):
            n = Numeric.random(1, 3)
            code = TalendString.getAsciiRandomString(8)
            city = TalendDataGenerator.getUsCity()
            day = TalendDate.getRandomDate('2020-01-01', '2020-12-31')
    """
    numbers, codes, cities, days = map(set, zip(*rows(text, "g"), strict=True))
    assert numbers == {1, 2, 3}
    assert len(codes) == 200
    assert all(len(code) == 8 and code.isalnum() for code in codes)
    assert len(cities) > 10
    assert {day.year for day in days} == {2020}


def test_the_function_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "functions.py"))
    assert read(generator["PAGE"]) == generator["reference"](), "run python docs/functions.py"
