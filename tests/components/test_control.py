import io
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.samples import write_samples
from tests.support import TINY, errors, job, read, rows, tjob, write

NUMBERS = "numbers = tFixedFlowInput():\n    rows:\n        n\n" + "".join(f"        {n}\n" for n in range(1, 9))


def said(text, **choices):
    return [message.text for message in job(text).run(**choices).messages]


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_postjob_runs_after_a_failed_prejob_and_the_code_stays():
    made = job("""
        after = tPostjob()
        bye = tWarn(message="bye")
        work = tWarn(message="work")
        before = tPrejob()
        stop = tDie(code=5)
        OnComponentOk after -> bye
        OnComponentOk before -> stop
    """)
    run = made.attempt(made.environment())
    assert ([message.text for message in run.messages], run.exit_code) == (["bye"], 5)


@pytest.mark.parametrize(
    ("loop", "values"),
    [
        ("tLoop(from=3, to=-1, step=-2)", "3 1 -1"),
        ("tLoop(while=`l.CURRENT_VALUE * l.CURRENT_VALUE < 10`)", "1 2 3"),
        ("tLoop(to=0)", ""),
        ('tForeach(values=["a", 2, "${job.name}"])', "a 2 job"),
    ],
)
def test_loops(loop, values):
    assert said(f'l = {loop}\nw = tWarn(message="${{l.CURRENT_VALUE}}")\nIterate l -> w') == values.split()


def test_rounds_of_nested_loops_become_rows_that_flow_once():
    text = NUMBERS + (
        "few = tFilterRow(numbers):\n    where n < 3\neach = tFlowToIterate(few as row1):\n    twice = n * 2\n"
        'letters = tForeach(values=["a", "b"])\npairs = tIterateToFlow():\n'
        '    text = letters.CURRENT_VALUE || each.n || global."row1.n" || global.twice\n'
        'save = tFileOutputDelimited(pairs, path="out.csv")\nIterate each -> letters\nIterate letters -> pairs'
    )
    assert rows(text, "pairs") == [("a112",), ("b112",), ("a224",), ("b224",)]
    job(text).run()
    assert read("out.csv").split() == ["text", "a112", "b112", "a224", "b224"]


def test_a_failure_ends_the_loop_keeps_finished_rounds_and_fires_the_loops_trigger():
    write("in/1.csv", "n\n1\n")
    write("in/2.csv", "n\n2\nx\n")
    write("in/3.csv", "n\n3\n")
    text = """
        job(on_failure="continue")
        files = tFileList(directory="in")
        part = tFileInputDelimited(path="${files.CURRENT_FILEPATH}")
        save = tFileOutputDelimited(part, path="all.csv", append=true)
        tell = tWarn(message="${files.CURRENT_FILE}")
        Iterate files -> part
        OnSubjobError files -> tell
    """
    assert (said(text)[0], read("all.csv")) == ("2.csv", "n\n1\n")
    assert "each round replaces" in job(text.replace(", append=true", "")).notices()[0].text


def test_file_list_options():
    for name, size in {"b.CSV": 1, "a.csv": 3, "sub/c.csv": 2, "skip.csv": 1, ".a.csv.tjob-draft": 1}.items():
        write(f"in/{name}", "x" * size)

    def listed(options):
        return said(f'f = tFileList(path="in", {options})\nw = tWarn(message="${{f.CURRENT_FILE}}")\nIterate f -> w')

    assert listed('exclude="skip*"') == ["a.csv", "b.CSV"]
    assert listed('mask="?.csv", recursive=true, case_sensitive=false, order="size"') == ["b.CSV", "c.csv", "a.csv"]
    assert listed('include="folders"') == ["sub"]


def test_a_hash_keeps_the_rows_of_all_rounds():
    text = NUMBERS + (
        "l = tLoop(to=30)\nkept = tHashOutput(numbers)\n"
        "again = tHashInput(source=kept)\nIterate l -> numbers\nOnSubjobOk l -> again"
    )
    assert rows(text, "again", settings=TINY) == [(n,) for n in range(1, 9)] * 30
    assert "runs in a subjob before this one" in errors(
        "again = tHashInput(source=kept)\n" + NUMBERS + "kept = tHashOutput(numbers)"
    )


def test_state_that_a_flow_sets_and_reads_goes_row_by_row():
    text = (
        "start = tSetGlobalVar():\n    total: bigint = 0\n"
        + NUMBERS
        + (
            "before = tMap(numbers):\n    output out:\n        n\n        before = global.total\n"
            "add = tSetGlobalVar(before):\n    total = global.total + n\n"
            "after = tMap(add):\n    output out:\n        before\n        after = global.total\n"
        )
    )
    expected = [(n * (n - 1) // 2, n * (n + 1) // 2) for n in range(1, 9)]
    assert rows(text, "after") == rows(text, "after", settings=TINY) == expected


CONTEXT = 'context:\n    limit: int = 1\n    url = ""\n    secret: password\n'


def test_context_load_and_dump():
    write("a.cfg", "# note\nlimit=7\nurl=x?a=b\nsecret=hunter2\nlimt=1\n")
    text = CONTEXT + 'load = tContextLoad(path="a.cfg")\ndump = tContextDump()\nw = tWarn(message="${context.secret}")'
    assert rows(text, "dump") == [("limit", "7"), ("url", "x?a=b"), ("secret", "********")]
    assert said(text) == ['there is no context variable "limt". Did you mean "limit"?', "********"]
    write("a.cfg", "limit=many")
    with pytest.raises(JobError, match="many"):
        said(text)


def test_a_context_file_gives_way_to_a_parameter():
    write("j.tjob", CONTEXT + 'w = tWarn(message="${context.limit} ${context.url}")')
    write("a.cfg", "limit=7\nurl=file\n")
    assert "7 flag" in tjob("run", "j.tjob", "--context_file", "a.cfg", "--context_param", "url=flag").stderr


def test_a_value_is_one_argument_of_a_command(capsys):
    write("show.py", "import sys; print(sys.argv[1:]); sys.exit(len(sys.argv) == 2)")
    text = (
        f"context:\n    v = \"a b; echo 'c' $HOME\"\n"
        f's = tSystem(command=\'"{sys.executable}" show.py x${{context.v}} "y z"\')'
    )
    job(text).run()
    assert capsys.readouterr().out.strip() == repr(["xa b; echo 'c' $HOME", "y z"])
    with pytest.raises(JobError, match="ended with code 1"):
        job(text.replace(' "y z"', "")).run()
    assert "needs a shell" in errors('s = tSystem(command="ls | wc")')


def test_copy_move_touch_count_and_delete():
    write_samples()
    text = """
        a = tFileCopy(path="orders.csv", destination="out/v1.0")
        b = tFileCopy(path="orders.csv", destination="out/new.csv")
        c = tFileCopy(path="data", destination="out", move=true)
        d = tFileTouch(path="out/ready")
        e = tFileDelete(path="out/data/orders.csv")
        f = tFileRowCount(path="out/new.csv")
        g = tCreateTemporaryFile(directory="out")
        facts = tFileProperties(path="out/ready", md5=true)
        w = tWarn(facts, message="${f.COUNT} ${facts.size} ${facts.md5}")
    """
    assert said(text) == ["5 0 d41d8cd98f00b204e9800998ecf8427e"]
    assert names("out") == ["data/customers.csv", "new.csv", "ready", "v1.0/orders.csv"]
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('tFileDelete(path="data")', "is a folder"),
        ('tFileDelete(path=".", folder=true)', "is not removed"),
        ('tFileDelete(path="", folder=true)', "is empty"),
        ('tFileCopy(path="orders.csv", destination=".", move=true)', "itself"),
        ('tFileCopy(path="orders.csv", destination="data", move=true, overwrite=false)', "exists already"),
    ],
)
def test_nothing_is_lost_to_a_slip(line, message):
    write_samples()
    with pytest.raises(JobError, match=message):
        job(f"x = {line}").run()
    assert Path("orders.csv").exists()
    assert names("data") == ["customers.csv", "orders.csv"]


@pytest.mark.parametrize("ending", ["zip", "tar.gz"])
def test_archives_round_trip(ending):
    write("in/a.txt", "a")
    write("in/é/b.txt", "b")
    job(
        f'a = tFileArchive(path="in", destination="x.{ending}")\n'
        f'b = tFileUnarchive(path="x.{ending}", destination="out")'
    ).run()
    assert (names("out"), read("out/é/b.txt")) == (["a.txt", "é/b.txt"], "b")


@pytest.mark.parametrize("name", ["../evil", "a/../../evil", "..\\evil", "link/evil", "tar link", "large"])
def test_an_archive_that_would_escape_or_is_too_large_is_refused_whole(name):
    Path("out").mkdir()
    Path("out/link").symlink_to(Path.cwd())
    if name == "tar link":
        with tarfile.open("x.zip", "w") as tar:
            tar.addfile(tarfile.TarInfo("good"), io.BytesIO())
            (link := tarfile.TarInfo("up")).type, link.linkname = tarfile.SYMTYPE, ".."
            tar.addfile(link)
    else:
        with zipfile.ZipFile("x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("good", "")
            archive.writestr(name, "x" * (2 << 20 if name == "large" else 1))
    with pytest.raises(JobError, match="outside|link|more than"):
        job('b = tFileUnarchive(path="x.zip", destination="out", most_megabytes=1)').run()
    assert ([path.name for path in Path("out").iterdir()], Path("evil").exists()) == (["link"], False)


def test_waiting_for_files_gives_a_round_for_each_change():
    write("in/old.csv", "")
    text = """
        watch = tWaitForFile(directory="in", mask="*.csv", event="any", present=true, once=false, seconds=0,
                             max_looks=5)
        move = tFileCopy(path="in/old.csv", destination="in", rename="new.csv", move=true)
        seen = tIterateToFlow():
            name = watch.FILENAME
            gone = watch.DELETED_FILE IS NOT NULL
        first = tJava()
        save = tFileOutputDelimited(seen, path="out.csv", header=false)
        Iterate watch -> first
        Iterate watch -> seen
        RunIf first -> move when watch.PRESENT_FILE IS NOT NULL
    """
    job(text).run()
    assert read("out.csv") == "old.csv,false\nnew.csv,false\nold.csv,true\n"


def test_what_reads_a_loops_row_is_not_blamed_for_the_loops_input():
    found = errors("""
        rows = tFileInputDelimited(path="absent.csv")
        each = tFlowToIterate(rows)
        tell = tWarn(message="${each.id} ${rows.name}")
        Iterate each -> tell
    """)
    assert "absent.csv" in found
    assert "has no key" not in found
