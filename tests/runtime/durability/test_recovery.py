import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.support import job, python, read, write

STEPS = """\
context:
    second = "b.csv"
    secret: password = "hunter2"
before = tPrejob()
hello = tWarn(message="prejob")
a = tFileInputDelimited(path="a.csv")
checked = tMap(a):
    output out:
        n = n * n // n
kept = tHashOutput(checked)
first = tFileOutputDelimited(a, path="log.csv", append=true)
note = tSetGlobalVar():
    day = DATE '2024-02-29'
    price = 1.50
gone = tFileDelete(path="a.csv")
again = tHashInput(source=kept)
more = tFileOutputDelimited(again, path="log.csv", append=true)
b = tFileInputDelimited(path="${context.second}")
done = tWarn(message="${a.NB_LINE} ${global.day} ${global.price}")
OnComponentOk before -> hello
OnSubjobOk a -> note
OnSubjobOk note -> gone
OnSubjobOk note -> again checkpoint
OnSubjobOk again -> b
OnSubjobOk a -> done
"""


@pytest.fixture
def failed():
    write("a.csv", "n\n1\n2\n")
    with pytest.raises(JobError, match="b.csv does not exist"):
        job(STEPS).run(params={"secret": "swordfish"})


def test_a_resumed_run_has_the_saved_state_and_appends_nothing_twice(failed):
    assert job(STEPS).checkpoint().next == "again"
    assert not any(b"swordfish" in path.read_bytes() for path in Path(".tjob").rglob("*") if path.is_file())
    with pytest.raises(JobError, match="b.csv does not exist"):
        job(STEPS).run(resume=True)
    write("c.csv", "x\n1\n")
    run = job("# moved down\n" + STEPS).run(resume=True, params={"second": "c.csv"})
    assert [message.text for message in run.messages[1:]] == ["prejob", "2 2024-02-29 1.50"]
    assert read("log.csv") == "n\n1\n2\n1\n2\n"
    with pytest.raises(JobError, match="no failed run"):
        job(STEPS).run(resume=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1.50", "1.60"),
        ("before = ", "extra = tWarn()\nbefore = "),
        (" checkpoint", " checkpoint\nRunIf a -> b when false"),
    ],
)
def test_a_change_to_the_finished_part_is_refused_and_loses_nothing(failed, old, new):
    write("b.csv", "x\n1\n")
    with pytest.raises(JobError, match="cannot be resumed"):
        job(STEPS.replace(old, new)).run(resume=True)
    assert job(STEPS.replace("${a.NB_LINE} ", "")).run(resume=True).messages[-1].text == "2024-02-29 1.50"


def test_rows_that_others_appended_since_are_kept(failed):
    write("b.csv", "x\n1\n")
    with open("log.csv", "a") as file:
        file.write("9\n")
    assert "is left as it is" in job(STEPS).run(resume=True).messages[0].text
    assert "9" in read("log.csv")


def test_a_checkpoint_of_a_newer_format_is_refused(failed):
    [path] = Path(".tjob").rglob("checkpoint.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "format": 1000}))
    with pytest.raises(JobError, match="newer talend_nb"):
        job(STEPS).run(resume=True)


INBOX = """\
start = tSetGlobalVar():
    total: bigint = 0
files = tFileList(directory="files/in")
part = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")
save = tFileOutputDelimited(part, path="files/all.csv", append=true)
kept = tHashOutput(part)
add = tSetGlobalVar():
    total = global.total + part.NB_LINE
away = tFileCopy(path="${files.CURRENT_FILEPATH}", destination="files/done", move=true)
again = tHashInput(source=kept)
sums = tAggregateRow(again):
    n = sum(n)
    rows = max(global.total)
last = tFileOutputDelimited(sums, path="files/sums.csv", append=true)
OnSubjobOk start -> files checkpoint
Iterate files -> part
OnSubjobOk part -> add
OnSubjobOk add -> away
OnSubjobOk files -> again checkpoint
"""


def fill_inbox():
    shutil.rmtree("files", ignore_errors=True)
    for number in range(40):
        write(f"files/in/{number:02}.csv", f"n\n{number}\n{number + 100}\n")


def files():
    return {path: path.read_bytes() for path in Path("files").rglob("*") if path.is_file()}


@pytest.mark.parametrize("each_round", ["", " checkpoint"])
def test_a_job_killed_at_random_moments_and_resumed_ends_with_the_same_files(each_round):
    fill_inbox()
    made = job(INBOX.replace("files -> part", f"files -> part{each_round}"))
    script = made.export("job.py")
    assert python(script).returncode == 0
    unbroken, moments, kills = files(), random.Random(5), 0
    assert read("files/sums.csv") == "n,rows\n5560,80\n"
    for _ in range(2):
        fill_inbox()
        for moved in sorted(moments.sample(range(1, 40), 3)):
            with subprocess.Popen([sys.executable, script, *["--resume"] * bool(made.checkpoint())]) as process:
                while process.poll() is None and len(list(Path("files/done").glob("*.csv"))) < moved:
                    time.sleep(0.001)
                time.sleep(moments.uniform(0, 0.02))
                process.kill()
            if not made.checkpoint():
                break
            kills += 1
        else:
            assert python(script, "--resume").returncode == 0
        assert files() == unbroken
    assert kills >= 2


@pytest.mark.parametrize("action", ["insert", "upsert"])
def test_resuming_never_doubles_rows_in_a_database(action):
    loading = job(f"""
        context:
            broken = true
        connection db = sqlite(path="db.sqlite")
        begin = tWarn(message="begin")
        rows = tFixedFlowInput():
            id = 1
        load = tDBOutput(rows, connection=db, table="t", table_action="create_if_missing", action="{action}",
            key=["id"])
        die = tDie(message="broken")
        OnSubjobOk begin -> rows checkpoint
        RunIf rows -> die when context.broken
    """)
    with pytest.raises(JobError, match="broken"):
        loading.run()
    with pytest.raises(JobError, match="could double or lose rows") if action == "insert" else nullcontext():
        loading.run(params={"broken": False}, resume=True)
    assert sqlite3.connect("db.sqlite").execute("SELECT id FROM t").fetchall() == [(1,)]
