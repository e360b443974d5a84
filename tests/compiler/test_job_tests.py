import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.samples import write_samples
from tests.support import ROOT, job, read, tjob, write

JOB = """\
context:
    least = 0
orders = tFileInputDelimited(path="absent.csv")
good = tFilterRow(orders):
    where amount > context.least
save = tFileOutputDelimited(good, path="out.csv")
none = tDie(message="no good orders")
clear = tFileDelete(path="keep.txt")
OnSubjobOk orders -> clear
RunIf orders -> none when save.NB_LINE = 0
"""
GIVEN = "test t:\n    given orders:\n        id,amount\n        1,-5\n        2,1.5\n        3,20\n"


def outcome(rest, head=JOB + GIVEN):
    [found] = job(head + rest).test()
    return found


def test_instances_share_what_stands_above_them_and_nothing_is_touched():
    write("keep.txt", "")
    write("expected.csv", "id;amount\r\n3;20,00\r\n")
    text = (
        JOB
        + GIVEN
        + """\
    instance all:
        expect save:
            id,amount
            2,1.50
            3,20
        expect good.reject:
            id
            1
    instance large:
        context:
            least = 10
        expect good = "expected.csv"
    instance nothing:
        given orders:
            id,amount
            1,-1
        expect error "no good"
"""
    )
    assert [(o.name, o.state, o.report) for o in job(text).test()] == [
        (f"t.{n}", "passed", "") for n in ("all", "large", "nothing")
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["expected.csv", "keep.txt"]


def test_the_diff_shows_only_the_rows_that_differ():
    assert outcome(
        "    expect good:\n        id,amount\n        2,1.5\n        3,21\n        4,\n"
    ).report.splitlines() == [
        "good has 2 rows, and should have 3",
        "            row  id  amount",
        "- expected  2    3   21.0",
        "+ found     2    3   20.0",
        "- expected  3    4   null",
    ]


@pytest.mark.parametrize(
    ("rest", "state", "text"),
    [
        ("    expect good:\n        id\n        3\n        2\n", "failed", "in another order"),
        ("    expect good in any order:\n        id\n        3\n        2\n", "passed", ""),
        ("    expect good:\n        id\n        2\n        x\n", "failed", "x"),
        ("    expect good:\n        id\n", "failed", "should have 0"),
        ('    expect error "boom"\n', "failed", "did not fail"),
        ("    expect good:\n        idd\n", "broken", 'Did you mean "id"?'),
        ("    expect goood:\n        id\n", "broken", 'Did you mean "good"?'),
        ('    expect good = "nowhere.csv"\n', "broken", "does not exist"),
        ("", "broken", "expects nothing"),
    ],
)
def test_verdicts(rest, state, text):
    found = outcome(rest)
    assert found.state == state
    assert text in found.report


def test_given_keeps_declared_types_and_may_replace_any_component():
    text = """\
a = tFileInputDelimited(path="absent.csv"):
    code: varchar
    day: date "dd/MM/yyyy"
    other: int
b = tSortRow(a):
    by code
c = tMap(b):
    output out:
        size = length(code)
        next = day + 1
        other
test t:
    given b:
        code,day
        123,2024-02-28
    expect c:
        size,next,other
        3,29/02/2024,
"""
    assert outcome("", text).state == "passed"


def test_a_captured_test_passes_without_the_files_and_fails_when_the_logic_changes():
    write_samples()
    write("customers.csv", 'id,name\n10,"# a, ""b""\n\n c"\n20," x "\n30,\n')
    text = """\
orders = tFileInputDelimited(path="orders.csv")
customers = tFileInputDelimited(path="customers.csv")
enrich = tMap(orders):
    lookup customers:
        id = orders.customer_id
    output out:
        customers.name
        orders.ordered
        net = orders.amount * (1 - orders.discount)
        stamp = now()
"""
    captured = job(text).capture_test("enrich")
    Path("orders.csv").unlink()
    Path("customers.csv").unlink()
    assert outcome(captured, text).report == ""
    assert "108.0000" in outcome(captured, text.replace("1 - ", "1 + ")).report


def test_the_command_walks_folders_and_writes_junit():
    write("jobs/a.tjob", JOB + GIVEN + "    expect good:\n        id\n        2\n        3\n")
    write("jobs/deep/b.tjob", JOB + GIVEN + "    expect good:\n        id\n        <2>\n")
    write("jobs/c.tjob", "x = tLogRow(")
    result = tjob("test", "jobs", "--junit", "reports/jobs.xml")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "1 passed, 2 failed")
    root = ElementTree.parse("reports/jobs.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "<2>" in root.find("testsuite[@name='b']/testcase/failure").text
    assert tjob("test", "jobs/a.tjob").returncode == 0


def test_the_manuals_tests_pass():
    write_samples()
    [text] = re.findall(r"```tjob\n(.*?)```", read(ROOT / "docs" / "testing.md"), re.S)
    assert [outcome.state for outcome in job(text).test()] == ["passed", "passed"]


def test_check_finds_a_slip_in_a_test_but_a_run_goes_on():
    made = job("a = tFixedFlowInput():\n    n = 1\ntest t:\n    expect aa:\n        n\n")
    assert [error.message for error in made.check()] == ['there is no component "aa"']
    assert made.run().state == "COMPLETED"


def test_a_file_left_by_an_earlier_run_does_not_stand_in_for_what_the_test_would_write():
    write("out.csv", "id,amount\n9,9\n")
    text = JOB + 'back = tFileInputDelimited(path="out.csv")\n' + GIVEN
    found = outcome("    expect back:\n        id\n        9\n", text)
    assert (found.state, '"given back:"' in found.report) == ("broken", True)
