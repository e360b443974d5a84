"""Whatever goes wrong in a run, there is a clear message, whole targets, no stray file and a true log record."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from talend_nb import JobError, runs
from tests.support import TINY, job, read, tjob, wait_for, write

WRITERS = {
    "out/all.csv": "tFileOutputDelimited",
    "out/all.parquet": "tFileOutputParquet",
    "out/all.xlsx": "tFileOutputExcel",
    "out/all.json": "tFileOutputJSON",
    "out/all.xml": "tFileOutputXML",
}
ENDLESS = """
rows = tRowGenerator(rows=20000000000):
    id = n
    text = md5(n::varchar)
"""


@pytest.fixture(autouse=True)
def spare(workdir, monkeypatch):
    """The folder for temporary files."""
    (workdir / "spare").mkdir()
    monkeypatch.setenv("TMPDIR", str(workdir / "spare"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a limit on file size would leave Python's caches cut short


def assert_nothing_changed(*states, path="out/all.csv"):
    assert (read(path), os.listdir("out"), os.listdir("spare")) == ("old\n", [Path(path).name], [])
    assert list(runs("SELECT processing_state FROM job_log ORDER BY start_time")["processing_state"]) == list(states)


@contextmanager
def writing(source=ENDLESS, last="rows", options="", begun=lambda: any(Path("out").glob(".*draft"))):
    """A process that has begun to write out/all.csv, and would never end."""
    write("out/all.csv", "old\n")
    write("long.tjob", f'{source}save = tFileOutputDelimited({last}, path="out/all.csv"{options})\n')
    command = [sys.executable, "-m", "talend_nb", "run", "long.tjob"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(begun)
            yield process
        finally:
            process.kill()


def small_disk(size=1_500_000):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("path", WRITERS)
def test_a_full_disk(path):
    write(path, "old\n")
    write("big.tjob", ENDLESS.replace("20000000000", "100000") + f'save = {WRITERS[path]}(rows, path="{path}")\n')
    result = tjob("run", "big.tjob", preexec_fn=small_disk)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "File too large" in result.stderr
    assert_nothing_changed("FAILED", path=path)


def test_a_folder_that_cannot_be_made():
    write("out/all.csv", "old\n")
    text = """
        rows = tRowGenerator(rows=5):
            id = n
        first = tFileOutputDelimited(rows, path="out/all.csv")
        second = tFileOutputDelimited(rows, path="out/all.csv/inside/more.csv")
    """
    with pytest.raises(JobError, match="second.*\n?.*all.csv/inside"):
        job(text).run()
    assert_nothing_changed("FAILED")


@pytest.mark.skipif(not Path("/sys/kernel").is_dir(), reason="it needs a folder that even root cannot write to")
def test_a_folder_that_cannot_be_written():
    with pytest.raises(JobError) as raised:
        job('rows = tRowGenerator():\n    id = n\nsave = tFileOutputDelimited(rows, path="/sys/kernel/a.csv")').run()
    assert "/sys/kernel" in str(raised.value)
    assert "tjob-" not in str(raised.value)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("sorts", [False, True])
def test_an_interrupt(how, sorts):
    source = ENDLESS + "sorted = tSortRow(rows):\n    by text\n" * sorts
    with writing(source, "sorted" if sorts else "rows") as process:
        process.send_signal(how)
        said = process.communicate(timeout=30)[1]
    assert (process.returncode, "Traceback" in said, "stopped" in said) == (130, False, True)
    assert_nothing_changed("STOPPED")


@pytest.mark.parametrize("options", ["", ", append=true, header=false"])
def test_after_a_kill_the_next_run_clears_up(options):
    def has_put_rows_aside():
        return any(path.is_file() and path.stat().st_size > 1000 for path in Path("spare").rglob("*"))

    source = ENDLESS + 'book = tFileOutputExcel(rows, path="all.xlsx")\n'
    with writing(source, options=options, begun=has_put_rows_aside) as process:
        process.kill()
    assert read("out/all.csv") == "old\n"
    write(
        "short.tjob",
        'r = tRowGenerator(rows=0):\n    old = n\nsave = tFileOutputDelimited(r, path="out/all.csv", append=true)',
    )
    assert tjob("run", "short.tjob").returncode == 0
    assert_nothing_changed("CRASHED", "COMPLETED")


def test_the_temporary_files_of_a_run_are_private_and_safe_from_others():
    with writing():
        (home,) = Path("spare").iterdir()
        assert tjob("run", "long.tjob").returncode == 1
        assert (list(Path("spare").iterdir()), home.stat().st_mode & 0o777) == ([home], 0o700)


def test_two_runs_on_one_output():
    with writing() as first:
        second = tjob("run", "long.tjob")
        first.send_signal(signal.SIGINT)
        first.communicate(timeout=30)
    assert (second.returncode, "another run is writing" in second.stderr) == (1, True)
    assert_nothing_changed("STOPPED", "FAILED")


@pytest.mark.parametrize("change", ['"a").write("9,z\\n" * 3)', '"r+").truncate(9000)', '"r+").write("id,note\\n7")'])
def test_an_input_that_changes_during_the_run(change):
    write("out/all.csv", "old\n")
    write("in.csv", "id,note\n" + f"1,{'x' * 8000}\n" * 200)
    text = f"""
        rows = tFileInputDelimited(path="in.csv"):
            id: int
            note: varchar
        meddle = tPythonRow(rows):
            if not globalMap.get("done"):
                globalMap["done"] = True
                open("in.csv", {change}
        save = tFileOutputDelimited(meddle, path="out/all.csv")
    """
    with pytest.raises(JobError, match="in.csv changed while it was being read"):
        job(text, settings=TINY).run()
    assert_nothing_changed("FAILED")


@pytest.mark.parametrize(("options", "expected"), [("", "n\n2\n4\n"), (", append=true", "n\n1\n2\n2\n4\n")])
def test_an_output_that_is_also_the_input(options, expected):
    write("out/all.csv", "n\n1\n2\n")
    text = f"""
        rows = tFileInputDelimited(path="out/all.csv")
        twice = tFilterColumns(rows):
            n = n * 2
        save = tFileOutputDelimited(twice, path="out/../out/all.csv"{options})
    """
    job(text, settings=TINY).run()
    assert (read("out/all.csv"), os.listdir("out")) == (expected, ["all.csv"])


def test_a_pipe_is_read_once():
    write("inferred.tjob", 'rows = tFileInputDelimited(path="/dev/stdin")\nshow = tLogRow(rows)\n')
    write("declared.tjob", read("inferred.tjob").replace('")', '"):\n    n: int'))
    assert tjob("run", "declared.tjob", input="n\n1\n2\n").stdout == "1\n2\n"
    assert "is a pipe" in tjob("run", "inferred.tjob", input="n\n1\n2\n").stderr


@pytest.mark.parametrize("path", ["out/job.py", "out/job.pyz"])
def test_an_export_to_a_full_disk(path):
    write(path, "old\n")
    write("say.tjob", "say = tWarn()\n")
    assert "File too large" in tjob("export", "say.tjob", path, preexec_fn=partial(small_disk, 100)).stderr
    assert (read(path), len(os.listdir("out"))) == ("old\n", 1)
