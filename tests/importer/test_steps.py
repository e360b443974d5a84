"""Imported loops, kept rows, Java, catchers and other steps that have no files of their own."""

import re
import time

import pytest

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.importer.test_control import printed
from tests.support import read


def current(loop, type="Integer"):
    return f'(({type})globalMap.get("{loop}_CURRENT_VALUE"))'


def test_foreach_gives_its_values_in_order(capsys):
    item = Item()
    item.context(last="z")
    loop = item.add("tForeach", VALUES=[{"VALUE": q("a")}, {"VALUE": '"b" + "c"'}, {"VALUE": "context.last"}])
    item.say(current(loop, "String"), loop, "ITERATE")
    assert printed(item, capsys) == ["a", "bc", "z"]


def test_foreach_over_numbers_is_not_ready():
    item = Item()
    item.say(q("round"), item.add("tForeach", VALUES=[{"VALUE": "1"}]), "ITERATE")
    assert item.blockers() == ["tForeach: VALUES"]


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({"FROM": 1, "TO": 5, "STEP": 2, "INCREASE": True}, ["1", "3", "5"]),
        ({"FROM": "context.n", "TO": 1, "STEP": -1, "INCREASE": False}, ["3", "2", "1"]),
    ],
)
def test_a_for_loop_includes_its_end(settings, values, capsys):
    item = Item()
    item.context(n=("Integer", "3"))
    loop = item.add("tLoop", FORLOOP=True, **settings)
    item.say(current(loop), loop, "ITERATE")
    assert printed(item, capsys) == values


@pytest.mark.parametrize(("condition", "rounds"), [("i<2", 2), ("i <= 2", 3), ("i<context.n", 3), ("i<0", 0)])
def test_a_while_loop_that_counts(condition, rounds, capsys):
    item = Item()
    item.context(n=("Integer", "3"))
    loop = item.add("tLoop", WHILELOOP=True, DECLARATION="int i=0", CONDITION=condition, ITERATION="i++")
    item.say(f'globalMap.get("{loop}_CURRENT_ITERATION")', loop, "ITERATE")
    assert printed(item, capsys) == [str(n + 1) for n in range(rounds)]


def test_a_while_loop_tests_the_jobs_values_before_each_round(capsys):
    item = Item()
    item.context(n=("Integer", "1"))
    loop = item.add("tLoop", WHILELOOP=True, DECLARATION="int i=0", CONDITION="context.n < 9", ITERATION="i++")
    item.add("tJava", "", loop, "ITERATE", CODE="context.n = context.n * 3; System.out.println(context.n);")
    assert printed(item, capsys) == ["3", "9"]


def test_a_while_loop_with_a_counter_of_another_kind_is_not_ready():
    item = Item()
    loop = item.add("tLoop", WHILELOOP=True, DECLARATION="int i=1", CONDITION="i<9", ITERATION="i*=2")
    item.say(q("round"), loop, "ITERATE")
    assert "tLoop: DECLARATION" in item.blockers()


def test_the_rounds_of_a_loop_become_rows():
    item = Item()
    loop = item.add("tLoop", FORLOOP=True, FROM=1, TO=3, STEP=1)
    mapping = [{"SCHEMA_COLUMN": "square", "VALUE": f"{current(loop)} * {current(loop)}"}]
    item.save(item.add("tIterateToFlow", "square:Integer note", loop, "ITERATE", MAPPING=mapping))
    item.run()
    assert read("out.csv") == "1;\n4;\n9;\n"


def test_buffered_rows_are_read_by_position():
    item = Item()
    rows = item.rows("id:Integer name", "1;a\n2;b")
    item.add("tBufferOutput", None, rows)
    item.save(item.add("tBufferInput", "name:Integer id", rows, "SUBJOB_OK"), INCLUDEHEADER=True)
    item.run()
    assert read("out.csv") == "name;id\n1;a\n2;b\n"


def test_java_flex_keeps_its_variables_from_start_to_end(capsys):
    item = Item()
    codes = {
        "CODE_START": "int total = 0;",
        "CODE_MAIN": "total += row1.n;\nrow2.total = total;",
        "CODE_END": 'System.out.println("sum=" + total);',
    }
    rows = item.rows("n:Integer", "1\n2\n4")
    item.save(item.add("tJavaFlex", "n:Integer total:Integer", rows, DATA_AUTO_PROPAGATE=True, **codes))
    assert printed(item, capsys) == ["sum=7"]
    assert read("out.csv") == "1;1\n2;3\n4;7\n"


def test_java_flex_makes_rows_in_a_loop_that_its_start_opens():
    item = Item()
    codes = {"CODE_START": "for (int i = 0; i < 3; i++) {", "CODE_MAIN": "row1.n = i * 10;", "CODE_END": "}"}
    item.save(item.add("tJavaFlex", "n:Integer", DATA_AUTO_PROPAGATE=True, **codes))
    item.run()
    assert read("out.csv") == "0\n10\n20\n"


def test_a_library_is_named_in_a_comment_and_its_triggers_fire(capsys):
    item = Item()
    item.say(q("after"), item.add("tLibraryLoad", LIBRARY=q("commons-io.jar")))
    assert '# In Talend this loaded "commons-io.jar".' in item.outcome()[1]
    assert printed(item, capsys) == ["after"]


def logged(capsys, **settings):
    item = Item()
    rows = item.rows("id:Integer name size:Double day:Date(dd/MM/yyyy)", "1;;10000000;31/01/2024")
    item.add("tLogRow", None, rows, FIELDSEPARATOR=q("|"), **settings)
    item.run()
    return capsys.readouterr().out


def test_logged_rows_have_talends_text(capsys):
    assert logged(capsys, BASIC_MODE=True, PRINT_HEADER=True) == "id|name|size|day\n1||10000000|31/01/2024\n"


@pytest.mark.parametrize(("mode", "line"), [("TABLE_PRINT", r"\|\s*id\s*\|\s*name"), ("VERTICAL", r"day\W+31/01/2024")])
def test_rows_are_logged_as_tables(mode, line, capsys):
    assert re.search(line, logged(capsys, **{mode: True}))


def test_a_chronometer_measures_a_sleep(capsys):
    item = Item()
    start = item.add("tChronometerStart")
    sleep = item.add("tSleep", "", start, "SUBJOB_OK", PAUSE=1)
    settings = {"SINCE_STARTER": True, "STARTER": start, "DISPLAY": True, "CAPTION": q("nap")}
    stop = item.add("tChronometerStop", "", sleep, "SUBJOB_OK", DISPLAY_COMPONENT_NAME=True, **settings)
    item.say(f'(Long)globalMap.get("{stop}_DURATION")', stop)
    before = time.time()
    *shown, milliseconds = printed(item, capsys)
    assert "nap" in " ".join(shown)
    assert 1000 <= int(milliseconds) <= (time.time() - before) * 1000


def loading(**settings):
    item = Item()
    item.context(who="nobody", n=("Integer", "1"))
    rows = item.rows("key value", " who ;Ada\nn;41\nother;x")
    item.add("tContextLoad", None, rows, LOAD_NEW_VARIABLE="Error", **settings)
    item.say("context.who + (context.n + 1)", rows)
    return item


def test_the_context_is_loaded_from_rows(capsys):
    assert printed(loading(DIEONERROR=False), capsys) == ["Ada42"]


def test_an_unknown_key_fails_a_load_that_dies_on_errors():
    with pytest.raises(JobError, match="other"):
        loading(DIEONERROR=True, DISABLE_ERROR=False).run()


def test_the_context_is_dumped_without_its_passwords(monkeypatch):
    monkeypatch.setenv("PIN", "hush-1234")
    item = Item()
    item.context(who="Ada", n=("Integer", "3"), pin=("Password", "0f3a"))
    item.save(item.add("tContextDump", "key value", HIDE_PASSWORD=False))
    item.run()
    dumped = dict(line.split(";") for line in read("out.csv").splitlines())
    assert set(dumped.pop("pin")) == {"*"}
    assert dumped == {"who": "Ada", "n": "3"}


def test_a_false_assertion_is_caught_and_does_not_fail_the_job():
    item = Item()
    item.save(item.add("tAssertCatcher", "origin status description", CATCH_TASSERT=True), APPEND=True)
    holds = item.add("tAssert", EXPRESSION="1 < 2", DESCRIPTION=q("holds"))
    item.add("tAssert", "", holds, "SUBJOB_OK", EXPRESSION='"a".equals("b")', DESCRIPTION=q("does not"))
    assert item.run().state == "COMPLETED"
    assert read("out.csv") == "tAssert_1;Ok;holds\ntAssert_2;Failed;does not\n"


@pytest.mark.parametrize(("warnings", "first"), [(True, "4;tWarn;tWarn_1;careful;42\n"), (False, "")])
def test_a_log_catcher_gets_the_kinds_that_are_ticked(warnings, first):
    item = Item()
    columns = "priority:Integer type origin message code:Integer"
    item.save(item.add("tLogCatcher", columns, CATCH_TDIE=True, CATCH_TWARN=warnings), APPEND=True)
    warn = item.add("tWarn", MESSAGE=q("careful"), CODE=42, PRIORITY=4)
    item.add("tDie", "", warn, "SUBJOB_OK", MESSAGE=q("the end"), CODE=4, PRIORITY=5)
    with pytest.raises(JobError, match="the end"):
        item.run()
    assert read("out.csv") == f"{first}5;tDie;tDie_1;the end;4\n"


def test_a_stat_catcher_gets_the_start_and_the_end_of_the_job():
    item = Item()
    item.save(item.add("tStatCatcher", "job message_type message"), APPEND=True)
    item.say(q("work"))
    item.run()
    assert read("out.csv") == "job;begin;\njob;end;success\n"


@pytest.mark.parametrize(("own", "label"), [(False, "row2"), (True, "people")])
def test_a_flow_meter_counts_for_its_catcher(own, label):
    item = Item()
    item.save(item.add("tFlowMeterCatcher", "origin label count:Integer"), "counts.csv")
    settings = {"USEROWLABEL": not own, "METTERLABEL": q("people"), "ABSOLUTE": "Absolute", "LABEL": "Count them"}
    item.save(item.add("tFlowMeter", None, item.rows("name", "a\nb"), **settings))
    item.run()
    assert (read("out.csv"), read("counts.csv")) == ("a\nb\n", f"tFlowMeter_1;{label};2\n")
