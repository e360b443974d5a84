import json
from pathlib import Path

import duckdb
import pytest

from talend_nb import JobError, runs
from tests.support import errors, job, python, read, rows, tjob, write

FLOW = """
a = tFixedFlowInput(repeat=5):
  n = 1
few = tSampleRow(a, rows="1..2")
meter = tFlowMeter(few, label="kept", reference=a)
save = tFileOutputDelimited(meter, path="b.csv")
"""
TROUBLE = """
warn = tWarn(message="late", code=7)
die = tDie(message="gone", code=3)
OnSubjobOk warn -> die
"""


def log(query):
    return list(runs(query).itertuples(index=False, name=None))


def caught(catcher, columns):
    return f"""c = {catcher}
some = tFilterColumns(c, columns=[{columns}])
keep = tFileOutputDelimited(some, path="caught.csv", append=true, header=false, separator=",")
"""


def test_every_component_and_port_is_logged_without_wiring():
    run = job(FLOW).run()
    assert log("SELECT origin, label, count, coalesce(reference, 0) FROM flowmeter ORDER BY 1") == [
        ("a", "a", 5, 0),
        ("few", "few", 2, 0),
        ("meter", "kept", 2, 5),
        ("save", "save", 2, 0),
    ]
    assert log(
        "SELECT message_type, count(*), count(origin), count(duration) FROM statcatcher GROUP BY 1 ORDER BY 1"
    ) == [
        ("begin", 5, 4, 0),
        ("end", 5, 4, 5),
    ]
    assert log("SELECT DISTINCT run_id, pid, root_pid FROM statcatcher") == [(run.run_id,) * 3]
    assert log("SELECT inputs[1], rows_in[1], work_ms > 0 FROM component_log WHERE component = 'save'") == [
        ("meter", 2, True)
    ]


def test_a_loop_logs_totals_and_a_bounded_number_of_messages():
    job("loop = tLoop(to=1005)\nwarn = tWarn(priority=debug)\nIterate loop -> warn").run()
    assert log("SELECT count(*) FROM statcatcher WHERE origin = 'warn'") == [(2,)]
    assert log("SELECT passes FROM component_log WHERE component = 'warn'") == [(1005,)]
    assert log("SELECT message, count(*) FROM logcatcher GROUP BY 1 ORDER BY 2") == [
        ("5 more messages of the type tWarn were not kept", 1),
        ("this is a warning", 1000),
    ]


def test_messages_reach_the_log_and_a_catcher_when_the_job_fails():
    with pytest.raises(JobError, match="gone"):
        job(TROUBLE + caught("tLogCatcher()", "type, origin, priority, message, code")).run()
    assert read("caught.csv").splitlines() == ["tWarn,warn,4,late,7", "tDie,die,5,gone,3"]
    assert log("SELECT type, code FROM logcatcher ORDER BY moment") == [("tWarn", 7), ("tDie", 3)]


@pytest.mark.parametrize(
    ("text", "catcher", "columns", "expected"),
    [
        (TROUBLE, "tLogCatcher(catch_twarn=false)", "origin", ["die"]),
        (TROUBLE, "tStatCatcher(components=false)", "message_type, message", ["begin,", "end,failure"]),
        ("w = tWarn()\n", "tStatCatcher()", "origin, message_type", [",begin", "w,begin", "w,end", ",end"]),
        (FLOW, "tFlowMeterCatcher()", "label, count, reference", ["kept,2,5"]),
        ("t = tAssert(condition=`1 = 2`)\n", "tAssertCatcher()", "status, substatus", ["Failed,Test logically failed"]),
        ('a = tFileInputDelimited(path="no"):\n  n: int\n', "tLogCatcher()", "type, priority", ["Java Exception,6"]),
    ],
)
def test_catchers(text, catcher, columns, expected):
    made = job(text + caught(catcher, columns))
    made.attempt(made.environment())
    assert read("caught.csv").splitlines() == expected


def test_a_catcher_works_from_a_joblet_and_in_an_exported_script():
    inside = "".join(f"  {line}\n" for line in caught("tLogCatcher()", "message").splitlines())
    job(f"joblet logs:\n{inside}\nlogging = logs()\n{TROUBLE}").export("job.py")
    assert python("job.py").returncode == 3
    assert read("caught.csv").splitlines() == ["late", "gone"]


def test_a_catcher_does_not_catch_itself_and_its_failure_hides_no_other():
    dying = 'c = tLogCatcher()\nagain = tWarn(c)\nstop = tDie(again, message="caught ${again.origin}", code=9)\n'
    assert tjob("run", write("a.tjob", TROUBLE + dying)).returncode == 9
    assert tjob("run", write("b.tjob", "die = tDie(code=3)\n" + dying)).returncode == 3


def test_a_preview_of_a_catcher_is_empty_and_a_wrong_reference_is_an_error():
    assert rows(TROUBLE + "c = tLogCatcher()", "c") == []
    assert 'no component "b" counts rows' in errors(FLOW.replace("reference=a", "reference=b"))


def test_children_point_to_their_parent_and_root():
    write("leaf.tjob", "w = tWarn()")
    write("middle.tjob", 'r = tRunJob(job="leaf.tjob")')
    top = job('r = tRunJob(job="middle.tjob")').run().run_id
    [(middle,)] = log(f"SELECT run_id FROM job_log WHERE parent_run_id = '{top}'")
    assert log("SELECT job, father_pid, root_pid FROM logcatcher") == [("leaf", middle, top)]


def test_what_a_catcher_wrote_survives_a_resume():
    text = 'w = tWarn()\nlate = tFileInputDelimited(path="late.csv"):\n  n: int\nOnSubjobOk w -> late checkpoint\n'
    made = job(text + caught("tLogCatcher()", "origin"))
    made.attempt(made.environment())
    write("late.csv", "n\n1\n")
    made.run(resume=True)
    assert read("caught.csv").splitlines() == ["w", "late"]


def test_a_job_sees_itself_running():
    text = "seen = tSQL():\n  SELECT processing_state, run_id = job.run_id AS mine FROM job_log ORDER BY start_time\n"
    for _ in range(2):
        job(text + 'save = tFileOutputDelimited(seen, path="seen.csv", header=false, separator=",")').run()
    assert read("seen.csv").splitlines() == ["COMPLETED,false", "RUNNING,true"]


def test_no_password_reaches_the_log_or_the_console():
    text = 'context:\n  key: password\nw = tWarn(message="${context.key}")\nd = tDie(message="${context.key}")\n'
    done = tjob("run", write("j.tjob", text), "--context_param", "key=sesame99", "--log4jLevel=TRACE")
    assert log("SELECT message FROM logcatcher") == [("********",)] * 2
    everything = [done.stderr, *(runs(f"FROM {t}").to_csv() for t in runs("SHOW TABLES").name)]
    assert "sesame99" not in "".join(everything)


def test_levels_by_flag_and_by_context():
    write("j.tjob", 'context:\n  log4jLevel = "INFO"\ncontext prod:\n  log4jLevel = "ERROR"\nw = tWarn()\n')

    def levels(*flags):
        return {line.split()[0] for line in tjob("run", "j.tjob", *flags).stderr.splitlines() if line[0] == "["}

    assert levels() == {"[INFO]", "[WARNING]"}
    assert levels("--context", "prod") == set()
    assert levels("--context", "prod", "--log4jLevel=debug") == {"[DEBUG]", "[INFO]", "[WARNING]"}
    assert 'no log level "loud"' in tjob("run", "j.tjob", "--log4jLevel=loud").stderr


def test_json_lines_from_an_exported_script():
    job(TROUBLE, name="late").export("job.py")
    events = [json.loads(line) for line in python("job.py", "--log_format", "json").stderr.splitlines()]
    assert [(event["level"], event["origin"]) for event in events] == [
        ("INFO", "late"),
        ("WARN", "warn"),
        ("ERROR", "die"),
        ("FATAL", "late"),
    ]
    assert python("job.py", "--log_format=%(origin)s!", "--log4jLevel=warn").stderr.startswith("warn!\ndie!\n")


def test_alerts_and_pruning():
    assert tjob("log", "--prune").returncode == 0
    assert not Path(".tjob").exists()
    old, new = job(FLOW).run(), job(FLOW).run()
    quiet = tjob("log", "FROM job_log WHERE exit_code > 0", "--fail-if-rows")
    assert (quiet.returncode, quiet.stdout) == (0, "")
    assert tjob("log", "FROM job_log", "--fail-if-rows").returncode == 1
    with duckdb.connect(".tjob/log.duckdb") as database:
        database.execute("UPDATE job_log SET end_time = end_time - INTERVAL 31 DAY WHERE run_id = ?", [old.run_id])
        assert "open in another program" in tjob("log", "--prune", "30").stderr
    assert tjob("log", "--prune", "30").stdout == "Removed 1 run older than 30 days\n"
    assert log("SELECT run_id FROM job_log UNION SELECT run_id FROM flowmeter") == [(new.run_id,)]
