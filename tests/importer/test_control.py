"""The order of events in imported jobs, their contexts and their children."""

import pytest

from talend_nb import JobError, load
from tests.importer.studio import Item, q
from tests.support import read, write


def printed(item, capsys, **choices):
    item.run(**choices)
    return capsys.readouterr().out.split()


def test_subjobs_run_as_they_were_made_between_the_prejob_and_the_postjob(capsys):
    item = Item()
    item.say(q("post"), item.add("tPostjob"), "COMPONENT_OK")
    later = item.say(q("later"))
    first = item.say(q("first"))
    item.say(q("second"))
    item.link(first, later, "SUBJOB_OK")
    item.link(first, item.say(q("if")), "RUN_IF", CONDITION="1 < 2 // surely\n;")
    item.say(q("pre"), item.add("tPrejob"), "COMPONENT_OK")
    assert printed(item, capsys) == ["pre", "first", "if", "later", "second", "post"]


def test_a_failure_ends_only_its_own_chain(capsys):
    item = Item()
    item.say(q("never"), item.add("tDie", MESSAGE=q("no ") + " + jobName", CODE=7))
    item.say(q("other"))
    with pytest.raises(JobError, match="no job"):
        item.run()
    assert capsys.readouterr().out == "other\n"


def test_deactivated_components_are_left_out_or_pass_rows_on():
    item = Item()
    source = item.rows("a", "1\n2")
    item.save(item.add("tSampleRow", after=source, RANGE=q("1"), ACTIVATE=False, DUMMY=True))
    item.link(source, item.add("tMongoDBOutput", ACTIVATE=False), ACTIVATE=False)
    item.add("tLogRow", "a")
    outcome, text = item.outcome()
    assert outcome.status == "ready"
    assert "tMongoDBOutput_1, tLogRow_1" in text
    item.run()
    assert read("out.csv") == "1\n2\n"


def test_what_follows_a_union_gets_the_rows_of_every_round():
    write("data/a.csv", "1\n"), write("data/b.csv", "2\n"), write("data/c.txt", "3\n")
    item = Item()
    files = item.add("tFileList", DIRECTORY=q("data"), FILES=[{"FILEMASK": q(r".*\.csv")}], GLOBEXPRESSIONS=False)
    source = item.read("", "n:Integer", FILENAME='((String)globalMap.get("tFileList_1_CURRENT_FILEPATH"))')
    item.link(files, source, "ITERATE")
    item.save(item.add("tUnite", after=source))
    item.run()
    assert read("out.csv") == "1\n2\n"


def test_iterate_may_leave_any_component(capsys):
    item = Item()
    each = item.add("tFlowToIterate", after=item.rows("name", "a\nb"), DEFAULT_MAP=True)
    item.say(q("!"), item.say('globalMap.get("row1.name")', each, "ITERATE"), "ITERATE")
    item.say(q("row"), item.rows("n", "1\n2"), "ITERATE")
    assert printed(item, capsys) == ["a", "!", "b", "!", "row", "row"]


def test_kept_rows_are_read_by_place():
    item = Item()
    source = item.rows("a n:Integer", "x;1")
    again = item.add("tHashInput", "b m:Integer", LIST=item.add("tHashOutput", after=source), LINK_WITH=True)
    item.link(source, again, "SUBJOB_OK")
    item.save(again, INCLUDEHEADER=True)
    item.run()
    assert read("out.csv") == "b;m\nx;1\n"


def test_a_key_that_we_do_not_set_keeps_the_job_from_ready():
    item = Item()
    item.say('globalMap.get("tMsgBox_1_RESULT")', item.add("tMsgBox", MESSAGE=q("hello")))
    assert item.blockers() == ["tMsgBox: RESULT"]


def test_context_values_may_be_bare_or_quoted(capsys):
    item = Item(default_context="My Dev")
    values = {"a": '"x\\\\y"', "b": "C:\\temp", "c": "${HOME}", "n": ("Integer", "x"), "on": ("Boolean", "TRUE")}
    item.context("My Dev", **values, day=("Date", "dd/MM/yyyy;31/01/2024"))
    item.context("Prod", **values | {"n": ("Integer", '"7"')}, day=("Date", ""))
    words = ["context.a", "context.b", "context.c", "context.n", "context.on"]
    item.say(' + " " + '.join([*words, '(context.day == null ? "-" : TalendDate.formatDate("MMdd", context.day))']))
    assert printed(item, capsys) == ["x\\y", "C:\\temp", "${HOME}", "null", "true", "0131"]
    assert printed(item, capsys, context="Prod")[3:] == ["7", "true", "-"]


def test_the_implicit_context_is_loaded_before_all_else(capsys):
    write("values.cfg", "who=loaded\nunknown=1\n")
    implicit = {"IMPLICIT_TCONTEXTLOAD": True, "FROM_FILE_FLAG_IMPLICIT_CONTEXT": True, "FIELDSEPARATOR": q("=")}
    item = Item(IMPLICIT_TCONTEXTLOAD_FILE=q("values.cfg"), **implicit)
    item.context(who="old")
    item.say("context.who", item.add("tPrejob"), "COMPONENT_OK")
    assert printed(item, capsys) == ["loaded"]


def test_logs_go_to_the_files_that_the_job_names():
    logs = {"ON_LOGCATCHER_FLAG": True, "ON_FILES_FLAG": True, "FILE_PATH": q("logs"), "FILENAME_LOGS": q("job.txt")}
    item = Item(**logs)
    item.add("tWarn", MESSAGE=q("careful"), CODE=42, PRIORITY=4)
    item.run()
    assert read("logs/job.txt").endswith(";4;tWarn;tWarn_1;careful;42\n")


def child_that_greets():
    child = Item()
    child.context(who="nobody")
    child.add(
        "tBufferOutput",
        after=child.add("tFixedFlowInput", "text", VALUES=[{"SCHEMA_COLUMN": "text", "VALUE": "context.who"}]),
    )
    child.say('"hello:" + context.who')
    child.store("child", folder="shop/process/parts", id="_child")


def run_child(item, after=None, schema="", **settings):
    link = {
        "PROCESS": "renamed",
        "PROCESS__PROCESS_TYPE_PROCESS": "SHOP:_child",
        "PROCESS__PROCESS_TYPE_VERSION": "Latest",
    }
    return item.add("tRunJob", schema, after, **link, **settings)


def test_a_child_is_found_by_its_id_and_runs_for_each_row(capsys):
    child_that_greets()
    item = Item()
    values = [{"PARAM_NAME_COLUMN": name, "PARAM_VALUE_COLUMN": "row1.name"} for name in ("who", "gone")]
    item.say(q("done"), run_child(item, item.rows("name", "a\nb"), CONTEXTPARAMS=values), "COMPONENT_OK")
    assert printed(item, capsys) == ["hello:a", "hello:b", "done"]
    assert item.outcome()[0].status == "ready"
    load("imported/job.tjob").run()
    assert capsys.readouterr().out.split() == ["hello:a", "hello:b", "done"]


def test_children_chained_by_empty_rows_run_once_each_and_may_return_rows(capsys):
    child_that_greets()
    item = Item()
    run_child(item, run_child(item))
    item.save(run_child(item, schema="greeting", PROPAGATE_CHILD_RESULT=True))
    assert printed(item, capsys) == ["hello:nobody"] * 3
    assert read("out.csv") == "nobody\n"


def test_parallel_branches_run_before_the_one_that_waits(capsys):
    item = Item()
    start = item.add("tParallelize", WAIT_FOR="All")
    for word, link in (("last", "SYNCHRONIZE"), ("a", "PARALLELIZE"), ("b", "PARALLELIZE")):
        item.say(q(word), start, link)
    item.run()
    assert capsys.readouterr().out == "a\nb\nlast\n"


def test_a_file_that_is_there_ends_the_wait(capsys):
    write("in/a.csv", "")
    item = Item()
    wait = item.add("tWaitForFile", DIRECTORY=q("in"), FILEMASK=q("*.csv"), INCLUDE_PRESENT=True, THEN="exitloop")
    item.say('globalMap.get("tWaitForFile_1_FILENAME")', wait, "ITERATE")
    item.run()
    assert capsys.readouterr().out == "a.csv\n"


def test_an_infinite_loop_runs_until_the_job_dies(capsys):
    item = Item()
    step = item.say('Numeric.sequence("s", 1, 1)', item.add("tInfiniteLoop", WAIT_MS=1), "ITERATE")
    item.link(
        step,
        item.add("tDie", MESSAGE=q("enough")),
        "RUN_IF",
        CONDITION='(Integer)globalMap.get("tInfiniteLoop_1_CURRENT_ITERATION") == 2',
    )
    with pytest.raises(JobError, match="enough"):
        item.run()
    assert capsys.readouterr().out == "1\n2\n"
