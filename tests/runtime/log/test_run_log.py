import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

from talend_nb import JobError, runs
from tests.support import job, python, tjob, write

JOB = 'a = tFixedFlowInput(repeat=3):\n  n = 1\nb = tFileOutputDelimited(a, path="b.csv")\nc = tLogRow(a)'


def logged(columns="processing_state"):
    return tjob("log", f"SELECT {columns} FROM job_log ORDER BY start_time", "--csv").stdout.splitlines()[1:]


def test_a_run_is_running_from_its_start_and_has_one_record():
    seen, copy = [], job(JOB, name="copy")
    copy.attempt(copy.environment(), lambda run: seen.extend(logged()))
    assert seen == ["RUNNING"]
    assert logged("job_name, processing_state, rows_affected, exit_code, end_time >= start_time") == [
        "copy,COMPLETED,3,0,true"
    ]


def test_a_failure_is_recorded_with_its_message():
    for body in ("", ":\n  n: int"):
        with pytest.raises(JobError):
            job(f'a = tFileInputDelimited(path="no.csv"){body}').run()
    assert logged("processing_state, exit_code, error_msg LIKE '%no.csv does not exist%'") == ["FAILED,1,true"] * 2


def test_it_is_a_plain_duckdb_file_with_a_format_version(monkeypatch):
    monkeypatch.setenv("TJOB_LOG", "elsewhere/runs.duckdb")
    job(JOB).run()
    with duckdb.connect("elsewhere/runs.duckdb", read_only=True) as log:
        assert log.sql("SELECT count(*), any_value(version) FROM job_log, log_format").fetchall() == [(1, 1)]
        [(tags,)] = log.sql("SELECT tags FROM duckdb_databases() WHERE database_name = 'runs'").fetchall()
        assert tags["storage_version"].startswith("v1.0.0")
    assert not Path(".tjob").exists()


@pytest.mark.parametrize("read_only", [True, False])
def test_a_client_that_holds_the_file_blocks_nobody(read_only):
    job(JOB).run()
    code = f"import duckdb; log = duckdb.connect('.tjob/log.duckdb', read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        job(JOB).run()
        assert logged() == ["COMPLETED"] * 2
        client.communicate(b"\n")
    job(JOB).run()
    assert logged() == ["COMPLETED"] * 3
    assert list(Path(".tjob").rglob("*.jsonl")) == []


@pytest.mark.parametrize("how", ["connect", "read only", "attach"])
def test_a_client_in_the_same_process_blocks_nobody_and_keeps_its_lock(how, caplog):
    job(JOB).run()
    path = ":memory:" if how == "attach" else ".tjob/log.duckdb"
    with duckdb.connect(path, read_only=how == "read only") as client:
        if how == "attach":
            client.execute("ATTACH '.tjob/log.duckdb' AS mine")
        job(JOB).run()
        assert list(runs().processing_state) == ["COMPLETED"] * 2
        assert "lock" in python("-c", "import duckdb; duckdb.connect('.tjob/log.duckdb')").stderr
    assert caplog.text == ""


def test_a_damaged_log_only_warns_and_spoils_no_other(caplog, monkeypatch):
    write(".tjob/log.duckdb", "not a database" * 1000)
    duckdb.connect("other.duckdb").close()
    for count, path in enumerate([".tjob/log.duckdb", "other.duckdb"], 1):
        monkeypatch.setenv("TJOB_LOG", path)
        assert job(JOB).run().state == "COMPLETED"
        assert caplog.text.count("cannot be written") == count
    monkeypatch.setenv("TJOB_LOG", "sound.duckdb")
    job(JOB).run()
    assert duckdb.connect("sound.duckdb").sql("SELECT count(*) FROM job_log").fetchall() == [(1,)]


def test_threads_write_at_once():
    with ThreadPoolExecutor(6) as pool:
        done = list(pool.map(lambda _: job("w = tWarn(priority=debug)").run().run_id, range(18)))
    assert sorted(runs("FROM logcatcher").run_id) == sorted(done)


def test_a_log_that_cannot_be_written_only_warns(caplog):
    write(".tjob", "a file in the folder's place")
    assert job(JOB).run().state == "COMPLETED"
    assert "cannot be written" in caplog.text


def test_a_query_cannot_change_the_log():
    job(JOB).run()
    written = Path(".tjob/log.duckdb").stat().st_mtime_ns
    assert tjob("log", "DELETE FROM job_log").returncode == 1
    assert logged() == ["COMPLETED"]
    assert Path(".tjob/log.duckdb").stat().st_mtime_ns == written
