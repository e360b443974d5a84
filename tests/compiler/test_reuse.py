import json
import os
import sysconfig
from pathlib import Path

import pytest

from talend_nb import Job, JobError, load
from talend_nb.language.printer import print_job
from tests.samples import write_samples
from tests.support import errors, job, python, read, rows, tjob, write

LIBRARY = """\
context:
    least = 50
    secret: password = "hunter2"
context prod:
    least = 200
schema order:
    id: int
    amount: decimal(10,2)
joblet Large(rows):
    f = tFilterRow(rows):
        where rows.amount > context.least
    tell = tWarn(message="kept ${f.NB_LINE_OK}")
    OnSubjobOk f -> tell
    output kept = f.filter
    output rest = f.reject
unused = tDie()
"""


def said(run):
    return [message.text for message in run.messages]


def test_use_shares_declarations_from_the_using_files_folder():
    write_samples()
    write("jobs/lib/shared.tjob", 'use "../main.tjob"\n' + LIBRARY)
    main = write(
        "jobs/main.tjob",
        'use "lib/shared.tjob"\ncontext:\n    least = 100\n'
        'orders = tFileInputDelimited(path="orders.csv", schema=order)\na = Large(orders)\nb = Large(a.rest)\n',
    )
    loaded = load(main)
    assert [row[0] for row in rows(loaded, "a.kept")] == [1, 3]
    assert [row[0] for row in rows(loaded, "a/f.filter", context="prod")] == [3]
    assert said(loaded.run()) == ["kept 2", "kept 0"]
    assert list(loaded.graph.vertices) == ["orders", "a", "b"]
    assert list(loaded.joblet("a").vertices) == ["rows", "f", "tell"]
    write("jobs/lib/shared.tjob", LIBRARY.replace(" > ", " <= "))
    assert [row[0] for row in rows(loaded, "a.kept")] == [2, 4]


def test_joblets_with_only_inputs_only_outputs_or_neither_run_where_they_are_triggered():
    write_samples()
    text = """
        joblet Greet():
            one = tWarn(message="one")
            two = tWarn(message="two")
        joblet People():
            hello = Greet()
            read = tFileInputDelimited(path="customers.csv")
            OnSubjobOk hello -> read
            output all = read
        joblet Store(rows):
            save = tFileOutputDelimited(rows, path="out.csv")
        people = People()
        store = Store(people.all)
        last = tWarn(message="last")
        first = tWarn(message="first")
        off = Greet(enabled=false)
        OnSubjobOk first -> store
        OnSubjobOk people -> last
    """
    made = job(text)
    assert said(made.run()) == ["first", "one", "two", "last"]
    assert read("out.csv") == read("customers.csv")
    assert job(print_job(made.model)).model == made.model
    assert python(made.export("x.py")).returncode == 0


def test_a_failure_inside_a_joblet_fires_its_users_trigger():
    text = (
        'job(on_failure="continue")\njoblet Bad():\n    stop = tDie()\n'
        'b = Bad()\nh = tWarn(message="handled")\nOnSubjobError b -> h'
    )
    assert said(job(text).run())[0] == "handled"


def test_a_reject_that_leaves_a_joblet_unread_still_fails():
    write("a.csv", "n\nx\n")
    text = (
        'joblet R():\n    r = tFileInputDelimited(path="a.csv"):\n'
        "        n: int\n    output ok = r\n    output bad = r.reject\nj = R()\n"
    )
    with pytest.raises(JobError, match="does not fit"):
        job(text + "show = tLogRow(j.ok)").run()
    assert job(text + "show = tLogRow(j.bad)").run().counts["j.bad"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('use "absent.tjob"', "cannot be read"),
        ("joblet A():\n    a = A()\nx = A()", "cannot use itself: A -> A"),
        ("joblet A(rows):\n    output o = rows\nx = A()", "A needs an input"),
        ("joblet A():\n    output o = nothing\nx = A()", 'no component "nothing"'),
        ("joblet A():\n    schema s:\n        a: int", "cannot stand inside a joblet"),
        ("joblet Unused():\n    a = tWarnn()", 'Did you mean "tWarn"?'),
        ('x = tRunJob(job="absent")', 'there is no job "absent"'),
        ('x = tRunJob(job="big_orders"):\n    lest = 1', 'Did you mean "least"?'),
        ('x = tRunJob(job="ping.tjob")', "in a circle: job -> ping -> pong -> ping"),
        ('x = tRunJob(job="quiet")\ny = tLogRow(x)', "returns no rows"),
    ],
)
def test_mistakes(text, message):
    write_samples()
    write("ping.tjob", 'a = tRunJob(job="pong")')
    write("pong.tjob", 'a = tRunJob(job="ping")')
    write("quiet.tjob", "a = tWarn()")
    assert message in errors(text)


CHILD = """\
context:
    file = "absent.csv"
    tag = "none"
    secret: password = "hunter2"
context prod:
    tag = "prod"
rows = tFileInputDelimited(path="${context.file}")
tagged = tMap(rows):
    output out:
        rows.id
        tag = context.tag
result = tBufferOutput(tagged)
"""
PARENT = """\
context:
    tag = "parent"
context prod:
files = tFileList(directory="data", mask="cust*")
child = tRunJob(job="child"):
    file = files.CURRENT_FILEPATH
save = tFileOutputDelimited(child, path="out.csv", header=false)
Iterate files -> child
"""


def test_a_child_gets_values_returns_rows_and_is_logged_under_its_parent():
    write_samples()
    parent = job(PARENT, inputs={"child": Job.parse(CHILD, "child")})
    assert rows(parent, "child")[0] == (10, "none")
    run = parent.run(context="prod")
    assert read("out.csv") == "10,prod\n20,prod\n30,prod\n"
    logged = tjob("log", "SELECT parent_run_id FROM job_log WHERE job_name = 'child'", "--csv").stdout
    assert logged.split() == ["parent_run_id", run.run_id]
    write("child.tjob", CHILD)
    assert rows(PARENT.replace('"child"', '"child", transmit_context=true'), "child")[0] == (10, "parent")


def test_a_childs_death_is_its_parents_unless_it_is_told_otherwise():
    write("child.tjob", 'stop = tDie(message="no", code=12)')
    with pytest.raises(JobError, match="child failed at stop: no") as failure:
        job('a = tRunJob(job="child")').run()
    assert failure.value.run.exit_code == 12
    text = 'a = tRunJob(job="child", die_on_child_error=false)\nb = tWarn(message="${a.CHILD_RETURN_CODE}")'
    assert said(job(text).run())[-1] == "12"


def test_a_bundle_runs_with_only_duckdb_and_pyarrow_and_holds_the_child_but_no_secret():
    write_samples()
    cells = [{"cell_type": "code", "source": f"%%tjob {n}\n{t}"} for n, t in (("parent", PARENT), ("child", CHILD))]
    write("book.ipynb", json.dumps({"cells": cells}))
    for name in ("job.py", "job.pyz"):
        assert tjob("export", "book.ipynb:parent", name).returncode == 0
    Path("book.ipynb").unlink()
    assert "hunter2" not in read("job.py")
    Path("libraries").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if path.name.lstrip("_").startswith(("duckdb", "pyarrow")):
            Path("libraries", path.name).symlink_to(path)
    bare = {"env": {**os.environ, "PYTHONPATH": "libraries", "TJOB_SECRET": "x"}}
    assert python("-S", "-c", "import filelock", **bare).returncode == 1
    result = python("-S", "job.pyz", "--context", "prod", **bare)
    assert (result.returncode, "WARNING" in result.stderr) == (0, False), result.stderr
    assert read("out.csv") == "10,prod\n20,prod\n30,prod\n"


def test_shared_routines_work_and_a_joblet_keeps_the_dialect_of_its_file():
    write(
        "lib.tjob",
        "routine Maths.twice(n: int) -> int:\n    n * 2\n"
        "joblet Half(rows):\n    m = tMap(rows):\n        output out:\n            half = Maths.twice(rows.n) / 4\n"
        '    tell = tWarn(message="${rows.NB_LINE} row")\n    RunIf m -> tell when rows.NB_LINE = 1\n    output m\n',
    )
    text = 'job(expressions="java")\nuse "lib.tjob"\na = tFixedFlowInput():\n    n = 7 / 2\nh = Half(a)'
    assert rows(text, "h") == [(1.5,)]
    assert said(job(text).run()) == ["1 row"]


@pytest.mark.parametrize(
    "call", ['tRunJob(job="child"):\n v = context.v', 'tRunJob(job="child", transmit_context=true)']
)
def test_a_null_reaches_a_child_as_null(call):
    write("child.tjob", 'context:\n v = "own"\na = tFixedFlowInput():\n v = context.v\nb = tBufferOutput(a)')
    assert rows(f"context:\n v: varchar\nchild = {call}", "child") == [(None,)]
