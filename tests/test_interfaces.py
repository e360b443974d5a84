"""Python, the command line and the exported script, on one job."""

import csv
import io
import json
import shutil
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

import talend_nb
from talend_nb import JobError
from tests.samples import write_samples
from tests.support import ROOT, job, python, read, rows, tjob, write

JOB = """\
context:
    folder = "out"
    least: decimal(10,2) = 100
    since: date "dd/MM/yyyy" = "01/01/2024"
    token: password = "hunter2"
context prod:
    folder = "prod"

orders = tFileInputDelimited(path="orders.csv")
customers = tFileInputDelimited(path="customers.csv")
enrich = tMap(orders):
    lookup customers(join="inner"):
        id = orders.customer_id
    output big:
        where orders.amount >= context.least and orders.ordered >= context.since
        orders.id
        orders.ordered
        name = customers.name || ' \"\"\"\\n'
    output unknown(catch="lookup"):
        orders.*
save = tFileOutputDelimited(enrich.big, path="${context.folder}/big.csv")
count = tFixedFlowInput():
    saved = save.NB_LINE
note = tFileOutputDelimited(count, path=`context.folder || '/count.csv'`)
"""
BIG = 'id,ordered,name\n1,25/03/2024,"Ada """"""\\n"\n'


@pytest.fixture(autouse=True)
def _files():
    write_samples()
    write("daily.tjob", JOB)


def logged(query):
    return list(csv.DictReader(io.StringIO(tjob("log", query, "--csv").stdout)))


def test_looking_changes_nothing():
    before, daily = sorted(Path().rglob("*")), talend_nb.load("daily.tjob")
    assert daily.check() == []
    assert daily.preview("save", rows=1).id.tolist() == [1]
    assert daily.preview("orders", rows=0).columns[0] == "id"
    assert daily.df("enrich.unknown").amount.tolist() == [Decimal("300.00")]
    assert 'LEFT JOIN "enrich lookup customers"' in daily.sql("enrich.big")
    assert (daily.text, sorted(Path().rglob("*"))) == (JOB, before)


def test_a_run_counts_every_port():
    run = talend_nb.load("daily.tjob").run(params={"least": 20})
    assert (run.state, run.rows_affected, read("out/count.csv")) == ("COMPLETED", 3, "saved\n2\n")
    assert {"orders": 4, "customers": 3, "enrich.big": 2, "enrich.unknown": 1, "save": 2}.items() <= run.counts.items()


def test_a_preview_reads_only_what_it_needs():
    endless = job("a = tFixedFlowInput(repeat=100000000000):\n  n = 1\nf = tFilterRow(a):\n  where n = 1")
    assert len(endless.preview("f", rows=5000)) == 5000


def test_check_needs_no_data_where_schemas_are_declared():
    assert job('a = tFileInputDelimited(path="nowhere.csv"):\n  n: int\nb = tSQL(a):\n  FROM a').check() == []


def test_the_script_writes_the_same_bytes_and_logs_its_run(monkeypatch):
    assert tjob("run", "daily.tjob").returncode == tjob("export", "daily.tjob", "daily.py").returncode == 0
    assert "hunter2" not in read("daily.py")
    assert "TJOB_TOKEN" in python("daily.py").stderr
    monkeypatch.setenv("TJOB_TOKEN", "x")
    result = python("-X", "importtime", "daily.py", "--context=prod", "--context_param", "least=99.99")
    assert read("prod/big.csv") == read("out/big.csv") == BIG
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert imported.isdisjoint(["IPython", "ipywidgets", "pandas"])
    assert logged("SELECT job_name, context, processing_state, rows_affected FROM job_log ORDER BY start_time")[
        ::2
    ] == [
        {"job_name": "daily", "context": context, "processing_state": "COMPLETED", "rows_affected": "2"}
        for context in ("Default", "prod")
    ]


def test_context_values_are_taken_whole_and_stay_text():
    write("j.tjob", 'context:\n  a = ""\n  b = ""\nx = tFixedFlowInput():\n  a = context.a\n  b = context.b')
    result = tjob(
        "preview", "j.tjob", "x", "--csv", "--context_param", "a=a,b=c'); --", "--context_param", r"b=C:\temp"
    )
    assert result.stdout == 'a,b\n"a,b=c\'); --",C:\\temp\n'


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--context", "prd"], 'Did you mean "prod"?'),
        (["--context_param", "lest=1"], 'Did you mean "least"?'),
        (["--context_param", "least=abc"], "does not fit decimal(10,2)"),
    ],
)
def test_a_wrong_context_fails_before_anything_is_written(flags, message):
    result = tjob("run", "daily.tjob", *flags)
    assert (result.returncode, Path("out").exists()) == (1, False)
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_password_reaches_no_message_log_or_row():
    text = 'context:\n  p: password = "hunter2"\na = tFileInputDelimited(path="${context.p}.csv")'
    for body in ("", ":\n  n: int"):
        with pytest.raises(JobError, match="does not exist") as raised:
            job(text + body).run()
        assert "hunter2" not in str(raised.value)
    assert "hunter2" not in json.dumps(logged("FROM job_log"))
    assert "is a password" in str(
        job('context:\n  p: password = "x"\na = tFixedFlowInput():\n  p = context.p').check()[0]
    )


def test_an_error_on_a_passwords_line_does_not_show_it():
    for line in ('p: password = "hunter2" oops', 'p: password = "hunter2'):
        [error] = job(f"context:\n  {line}").check()
        assert "hunter2" not in str(error)


def test_environment_variables(monkeypatch):
    monkeypatch.setenv("PLACE", "here")
    text = "context:\n  a = `env('PLACE')`\n  b = \"${context.a}/x\"\nx = tFixedFlowInput():\n  b = context.b"
    assert rows(text, "x") == [("here/x",)]
    monkeypatch.delenv("PLACE")
    with pytest.raises(JobError, match="PLACE is not set"):
        rows(text, "x")


def test_a_file_stands_in_for_a_data_frame():
    write("j.tjob", 'a = tDataFrameInput(name="df")\nb = tFileOutputDelimited(a, path="b.csv")')
    talend_nb.load("j.tjob").export("j.py", inputs={"df": pd.DataFrame({"id": [1], "name": ["x"]})})
    assert python("j.py", "--input", "df=customers.csv").returncode == 0
    assert read("b.csv") == "id,name\n10,Ada\n20,Blaise\n30,Carl\n"


def test_a_notebook_runs_in_its_own_folder():
    shutil.copytree(ROOT / "notebooks" / "data", "nb/data")
    shutil.copy(ROOT / "notebooks" / "quickstart.ipynb", "nb")
    assert tjob("check", "nb/quickstart.ipynb", "daily.tjob").returncode == 0
    assert tjob("run", "nb/quickstart.ipynb:delays").returncode == 0
    flights = pd.read_csv("nb/data/flights.csv").merge(pd.read_csv("nb/data/airlines.csv")).dropna()
    expected = flights.groupby("name").arr_delay.mean()
    found = pd.read_csv("nb/out/delays.csv").set_index("airline").mean_delay
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=0.051)


def test_check_reports_with_an_exit_code():
    write("bad.tjob", "a = tLogRow(b)")
    result = tjob("check", "daily.tjob", "bad.tjob", "missing.tjob")
    assert (result.returncode, result.stdout) == (1, "daily: no errors\n")
    assert "bad, line 1" in result.stderr
    assert "missing.tjob cannot be read" in result.stderr


def test_a_value_of_several_lines_stays_in_its_column_of_a_printed_table():
    write("lines.tjob", "one = tFixedFlowInput():\n    a = 'x' || chr(10) || 'yy'\n    b = 'z'\n")
    assert tjob("preview", "lines.tjob", "one").stdout.splitlines()[3:5] == ["|x |z|", "|yy| |"]
