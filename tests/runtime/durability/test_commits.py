"""A subjob changes all of its targets or none, whether it fails or is killed, and touches no file of anyone else's."""

import json
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.support import job, python, read, tjob, write

ROWS = "rows = tRowGenerator(rows={}):\n    n = n\n"
IDLE = "wait = tSleep(seconds=0)"


def saving(*paths, rows=2, options=""):
    sinks = (f'save{n} = tFileOutputDelimited(rows, path="{path}"{options})\n' for n, path in enumerate(paths))
    return ROWS.format(rows) + "".join(sinks)


def contents(folder="out"):
    return {path.relative_to(folder).as_posix(): read(path) for path in Path(folder).rglob("*") if path.is_file()}


def said(run):
    return "\n".join(message.text for message in run.messages)


def killed(text, patch):
    """Runs the job in a process where `patch` arranges a call of `die`. Tells whether that came."""
    code = f"import os, shutil, talend_nb\ndef die(*_): os.kill(os.getpid(), 9)\n{patch}\n"
    result = python("-c", f"{code}talend_nb.Job.parse({text!r}).run()")
    assert result.returncode in (0, -signal.SIGKILL), result.stderr
    return bool(result.returncode)


def at_call(number, *functions):
    """Only calls that concern the folder `out` count."""
    return f"""
calls = iter(range(1, 1000))
def counted(real):
    return lambda *a, **k: die() if "/out/" in str(a) and next(calls) == {number} else real(*a, **k)
for name in {functions}:
    setattr(os, name, counted(getattr(os, name)))"""


HALFWAY = "shutil.copyfileobj = lambda a, b, n: (b.write(a.read(3)), b.flush(), die())"
APPEND = saving("out/a.csv", options=", append=true")


@pytest.fixture
def half_appended():
    write("out/a.csv", "n\n0\n")
    assert killed(APPEND, HALFWAY)
    assert read("out/a.csv") == "n\n0\n1\n2"


def test_half_an_append_is_cut_off(half_appended):
    assert "a.csv are undone" in said(job(APPEND).run())
    assert contents() == {"a.csv": "n\n0\n1\n2\n"}


@pytest.mark.parametrize(
    ("content", "in_place"),
    [("n\n0\n1\n2", False), ("n\n7\n1\n2", True), ("n\n0\n8\n9\n", True), ("n\n0\n1\n2\n3\n", True), ("n\n", True)],
)
def test_a_file_that_has_changed_since_the_kill_is_left(half_appended, content, in_place):
    write("out/a.csv" if in_place else "backup", content).replace("out/a.csv")
    assert "left as it is" in said(job(IDLE).run())
    assert contents() == {"a.csv": content}


def test_looking_recovers_nothing(half_appended):
    before = contents()
    assert (job(APPEND).check(), len(job(APPEND).preview("rows")), contents()) == ([], 2, before)


def test_a_copy_of_the_folder_does_not_lead_to_the_original(half_appended, tmp_path_factory):
    before, copy = contents(), shutil.copytree(".", tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    job(IDLE).run(workdir=copy)
    assert contents() == before


def test_a_journal_of_a_newer_format_is_refused(half_appended):
    path = Path("out/.a.csv.tjob-commit")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 1000}) + "\n")
    with pytest.raises(JobError, match="newer talend_nb"):
        job(APPEND).run()


@pytest.mark.parametrize(("found", "left"), [("n\n0\n5", "n\n0\n"), ("n\n0\n7\n", "n\n0\n7\n")])
def test_half_an_append_of_an_earlier_release(found, left):
    for name, content in {"a.csv": found, ".a.csv.tjob-size": "4\n", ".a.csv.tjob-draft": "55\n"}.items():
        write(f"out/{name}", content)
    job(APPEND).run()
    assert contents() == {"a.csv": left + "1\n2\n"}


MANY = saving("out/a.csv", "out/new.csv", "out/deep/parts.csv/") + (
    'more = tFileOutputDelimited(rows, path="out/log.csv", append=true)\n'
)
OLD = {"a.csv": "old", "log.csv": "n\n0\n", "deep/parts.csv/part-00007.csv": "old"}
NEW = dict.fromkeys(["a.csv", "new.csv", "deep/parts.csv/part-00000.csv"], "n\n1\n2\n")
NEW |= {"log.csv": "n\n0\n1\n2\n", "deep/parts.csv/_SUCCESS": ""}


def start_anew():
    shutil.rmtree("out", ignore_errors=True)
    for name, content in OLD.items():
        write(f"out/{name}", content)


def visible():
    return {name: content for name, content in contents().items() if ".tjob-" not in name}


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_kill_at_any_rename_is_undone_for_all_targets(workdir, elsewhere):
    write("other/in.csv", "n\n")
    other = job(saving(workdir / "out/log.csv", rows=0, options=", append=true"), workdir="other")
    for number in count(1):
        start_anew()
        if not killed(MANY, at_call(number, "replace")):
            break
        assert "are undone" in said((other if elsewhere else job(IDLE)).run())
        assert visible() == OLD
    assert (number, contents()) == (5, NEW)


def test_a_kill_after_the_point_of_no_return_is_finished():
    start_anew()
    assert killed(MANY, "import talend_nb.runtime.durability.commit_journal as j; j.CommitJournal.remove = die")
    assert "are kept" in said(job(IDLE).run())
    assert (visible(), os.listdir(".tjob/commits")) == (NEW, [])


def test_a_kill_during_the_recovery():
    start_anew()
    assert killed(MANY, HALFWAY)
    assert killed(IDLE, at_call(3, "replace"))
    job(IDLE).run()
    assert visible() == OLD


def test_recovery_leaves_a_replaced_file_that_was_edited_since():
    start_anew()
    assert killed(MANY, HALFWAY)
    write("out/a.csv", "edited")
    assert "a.csv has been changed by something else" in said(job(IDLE).run())
    assert visible() == OLD | {"a.csv": "edited"}


def test_a_folder_is_back_before_its_columns_are_inferred():
    start_anew()
    write("out/deep/parts.csv/part-00007.csv", "n\n7\n")
    assert killed(MANY, at_call(4, "replace"))
    assert job('back = tFileInputDelimited(path="out/deep/parts.csv/")').run().counts["back"] == 1


def database(name, deferred=False):
    with closing(sqlite3.connect(f"{name}.db")) as connection:
        key = " REFERENCES parent DEFERRABLE INITIALLY DEFERRED" * deferred
        connection.executescript(f"CREATE TABLE parent (n int PRIMARY KEY); CREATE TABLE t (n int{key})")
    return f'connection {name} = sqlite(path="{name}.db")\nto_{name} = tDBOutput(rows, connection={name}, table="t")\n'


def stored(name):
    with closing(sqlite3.connect(f"{name}.db")) as connection:
        return connection.execute("SELECT count(*) FROM t").fetchone()[0]


def test_a_database_that_refuses_its_commit_leaves_files_and_other_databases_alone():
    start_anew()
    with pytest.raises(JobError, match="cannot commit to second"):
        job(MANY + database("first") + database("second", deferred=True)).run()
    assert (contents(), stored("first"), stored("second")) == (OLD, 0, 0)


def test_a_file_that_cannot_be_put_in_place_leaves_the_table_alone():
    start_anew()
    text = MANY + database("first") + 'spoil = tPythonRow(rows):\n    import os; os.mkdir("out/new.csv")\n'
    with pytest.raises(JobError):
        job(text).run()
    assert (contents(), stored("first")) == (OLD, 0)


def test_a_kill_during_a_database_commit_keeps_the_files_and_says_what_is_in_doubt():
    start_anew()
    patch = "import talend_nb.runtime.databases.base as b; b.Database.commit = die"
    assert killed(MANY + database("first"), patch)
    assert "may not have committed the database first" in said(job(IDLE).run())
    assert visible() == NEW


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that takes nothing")
def test_the_error_says_what_is_committed():
    with pytest.raises(JobError, match="No space"):
        job(saving("out/a.csv", "/dev/full")).run()
    assert contents() == {}
    with pytest.raises(JobError, match=r"Committed: the database first, \S+a.csv. Not committed: /dev/full"):
        job(saving("out/a.csv", "/dev/full") + database("first")).run()
    assert (list(contents()), stored("first")) == (["a.csv"], 2)


RESUMABLE = """
context:
    fail: boolean = true
first = tSleep(seconds=0)
{}end = tDie()
OnSubjobOk first -> rows checkpoint
RunIf rows -> end when context.fail
"""


@pytest.fixture
def failed():
    write("out/a.csv", "n\n0\n")
    with pytest.raises(JobError):
        (resumable := job(RESUMABLE.format(APPEND))).run()
    return lambda: resumable.run(resume=True, params={"fail": False})


@pytest.mark.parametrize("content", ["n\n0\n8\n9\n", "n\n7\n1\n2\n"])
def test_resuming_leaves_a_file_that_was_rewritten_in_place(failed, content):
    write("out/a.csv", content)
    assert "left as it is" in said(failed())
    assert read("out/a.csv") == content + "1\n2\n"


def test_resuming_takes_back_an_append_that_an_earlier_release_noted(failed):
    note = {"kind": "append", "path": os.path.abspath("out/a.csv"), "inode": os.stat("out/a.csv").st_ino}
    [changes] = Path(".tjob").rglob("changes.jsonl")
    changes.write_text(json.dumps(note | {"start": 4, "end": 8}) + "\n")
    failed()
    assert read("out/a.csv") == "n\n0\n1\n2\n"


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "link.csv"])
def test_redirected_output_is_appended_to(path):
    os.symlink("/dev/stdout", "link.csv")
    write("j.tjob", saving(path, "/dev/null", "/dev/null"))
    with write("job.log", "earlier\n").open("a") as log:
        subprocess.run([sys.executable, "-m", "talend_nb", "run", "j.tjob"], stdout=log, check=True)
    assert read("job.log") == "earlier\nn\n1\n2\n"


def test_standard_streams_that_are_pipes():
    write("j.tjob", saving("/dev/stdout", "/dev/stderr", rows=50_000, options=", append=true"))
    result, rows = tjob("run", "j.tjob"), "n\n" + "".join(f"{n + 1}\n" for n in range(50_000))
    assert (result.stdout, result.stderr[: len(rows)]) == (rows, rows)


@pytest.mark.parametrize(("path", "message"), [("/dev/fd/3", "/dev/fd/3"), ("/dev/fd/99", "cannot be written")])
def test_a_descriptor_that_the_caller_did_not_open_is_refused(path, message):
    write("j.tjob", saving(path))
    result = tjob("run", "j.tjob")
    assert (result.returncode, message in result.stderr) == (1, True)


@pytest.mark.parametrize("text", [saving("pipe"), 'copy = tFileCopy(path="in.csv", destination="pipe")'])
def test_a_named_pipe_is_written_to(text):
    write("in.csv", "n\n1\n2\n")
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read, "pipe")
        job(text).run()
    assert (reading.result(), Path("pipe").is_fifo()) == ("n\n1\n2\n", True)


@pytest.mark.parametrize("text", [saving("a.csv"), 'copy = tFileCopy(path="in.csv", destination="a.csv")'])
def test_a_replaced_file_keeps_its_owner_and_mode(text):
    write("in.csv", "n\n1\n2\n")
    write("a.csv", "old").chmod(0o640)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("a.csv", *owner)
    job(text).run()
    facts = os.stat("a.csv")
    assert (read("a.csv"), facts.st_uid, facts.st_gid, stat.S_IMODE(facts.st_mode)) == ("n\n1\n2\n", *owner, 0o640)


def test_a_symbolic_link_is_followed_and_a_hard_link_is_reported():
    os.link(write("out/real.csv", "old"), "out/twin.csv")
    os.symlink("real.csv", "out/link.csv")
    assert "hard links" in said(job(saving("out/link.csv")).run())
    assert (Path("out/link.csv").is_symlink(), read("out/real.csv"), read("out/twin.csv")) == (True, "n\n1\n2\n", "old")


def split(rows, options="", path="out/o.csv"):
    return saving(path, rows=rows, options=f", split_every=1{options}")


def test_old_parts_of_a_split_go():
    write("out/o2024.csv", "no part")
    job(split(3)).run()
    job(split(1)).run()
    assert sorted(visible()) == ["o0.csv", "o2024.csv"]
    job(split(0, ', on_empty="delete"')).run()
    assert list(contents()) == ["o2024.csv"]


@pytest.mark.parametrize("name", ["o1.csv", "o7.csv"])
def test_a_part_that_is_not_provably_ours_is_refused(name):
    job(split(3)).run()
    write(f"out/{name}", "n\n9\n")
    before = contents()
    with pytest.raises(JobError, match=f"holds {name}, which"):
        job(split(1)).run()
    assert contents() == before


def test_the_parts_of_another_split_are_no_obstacle():
    job(split(1, path="out/o1.csv")).run()
    job(split(1)).run()
    assert sorted(visible()) == ["o0.csv", "o10.csv"]


def test_old_parts_come_back_if_the_commit_is_killed():
    job(split(3)).run()
    before = contents()
    assert killed(split(1), at_call(2, "replace"))
    assert sorted(visible()) == ["o0.csv"]
    job(IDLE).run()
    assert {name: content for name, content in contents().items() if "lock" not in name} == before
