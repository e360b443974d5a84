"""What a job leaves out reaches its summary, its log and its catcher, with true totals."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from talend_nb import runs
from tests.support import TINY, job, read, write

READ = 'work = tFileInputDelimited(path="in.csv", on_error="skip"):\n    n: int\n'
TEXTS = 'texts = tFileInputDelimited(path="in.csv"):\n    n: varchar\n'
DATABASE = 'connection db = sqlite(path="t.db")\n'


@pytest.fixture(autouse=True)
def data():
    write("in.csv", "n\n1\n" + "x\n" * 25 + "2\n")
    with closing(sqlite3.connect("t.db")) as connection:
        connection.execute("CREATE TABLE t (n int)")


def totals():
    return runs("SELECT origin, type, sum(code)::int FROM logcatcher GROUP BY ALL").values.tolist()


@pytest.mark.parametrize(
    ("text", "what", "count", "summary"),
    [
        (READ + 'save = tFileOutputDelimited(work, path="o.csv")', "row", 25, "2 rows written, 25 rows skipped"),
        (TEXTS + 'work = tConvertType(texts, on_error="skip"):\n    n: int', "row", 25, "25 rows skipped"),
        (
            DATABASE + TEXTS + 'work = tDBOutput(texts, connection=db, table="t", on_error="skip")',
            *("row", 25, "2 rows written, 25 rows skipped"),
        ),
        (
            DATABASE + 'work = tDBRow(connection=db, on_error="skip"):\n    SELEC 1',
            "action",
            1,
            "1 action skipped",
        ),
        ('work = tFileInputDelimited(path="gone", on_missing="skip"):\n    n: int', "file", 1, "1 file skipped"),
        ('work = tFileCopy(path="gone", destination="out", on_error="skip")', "file", 1, "1 file skipped"),
        ('work = tContextLoad(path="gone", on_missing="skip")', "file", 1, "1 file skipped"),
        ('work = tFileList(directory="gone", on_missing="skip")', "file", 1, "1 file skipped"),
        (f"loop = tLoop(start=1, end=100)\n{READ}Iterate loop -> work", "row", 2500, "2,500 rows skipped"),
    ],
)
def test_totals(text, what, count, summary):
    run = job(text).run(settings=None if "tLoop" in text else TINY)
    assert repr(run).endswith(summary)
    assert (run.skipped, totals()) == ({what: count}, [["work", f"Skipped {what}", count]])
    assert list(runs("SELECT error_msg FROM job_log")["error_msg"]) == [summary.rpartition("written, ")[2]]


def test_rows_that_go_to_a_reject_port_are_not_skipped():
    run = job(READ + 'bad = tFileOutputDelimited(work.reject, path="bad.csv")').run()
    assert (run.skipped, totals()) == ({}, [])


@pytest.mark.parametrize(
    ("start", "options", "caught"),
    [
        ("", "", True),
        ("", "catch_twarn=false", False),
        ('job(expressions="java")\n', "", False),
        ('job(expressions="java")\n', "catch_skipped=true", True),
    ],
)
def test_a_catcher_hears_of_them_unless_it_is_talends(start, options, caught):
    job(f'{start}{READ}all = tLogCatcher({options})\nkeep = tFileOutputDelimited(all, path="log.csv")').run()
    assert Path("log.csv").exists() == caught
    assert not caught or ("line 3" in read("log.csv") and "15 more rows, 25 in all" in read("log.csv"))
