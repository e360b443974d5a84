"""A signal ends a run as STOPPED, whatever is made of its exception, and tears no commit."""

import os
import signal
from pathlib import Path

import pytest

from talend_nb import JobError, runs
from tests.support import TINY, job, python, read, tjob, write

SIGNAL = """
    import os, time
    try:
        os.kill(os.getpid(), {number})
        time.sleep(0.3)
    except KeyboardInterrupt:
        {reaction}
"""
HANDLED = 'job(on_failure="continue")\nhandler = tFileTouch(path="handled")\nOnSubjobError work -> handler\n'
ROWS = "rows = tRowGenerator(rows=9):\n    n = n\n"


def states():
    return set(runs("SELECT processing_state FROM job_log")["processing_state"])


@pytest.fixture(autouse=True)
def usual_handler():
    """A shell starts its background commands with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize("reaction", ["raise ValueError('broken')", "pass"])
@pytest.mark.parametrize("work", ["work = tPython():", ROWS + "work = tPythonRow(rows):", "child"])
def test_sigterm_is_no_failure_to_handle(work, reaction):
    code = SIGNAL.format(number=int(signal.SIGTERM), reaction=reaction)
    write("child.tjob", f"{HANDLED}work = tPython():{code}")
    write(
        "j.tjob",
        HANDLED + ('work = tRunJob(job="child.tjob", die_on_child_error=false)' if work == "child" else work + code),
    )
    result = tjob("run", "j.tjob")
    assert (result.returncode, states(), Path("handled").exists()) == (130, {"STOPPED"}, False), result.stderr


def test_a_command_that_dies_of_the_same_signal():
    write("j.tjob", HANDLED + """work = tSystem(command="sh -c 'kill -TERM 0'", on_error="ignore")""")
    assert (tjob("run", "j.tjob", start_new_session=True).returncode, states()) == (130, {"STOPPED"})


@pytest.mark.parametrize("settings", [None, TINY])
def test_ctrl_c_in_python(settings):
    code = SIGNAL.format(number=int(signal.SIGINT), reaction="raise OSError('broken')")
    with pytest.raises(JobError) as raised:
        job(f"{HANDLED}{ROWS}work = tPythonRow(rows):{code}").run(settings=settings)
    assert (raised.value.exit_code, states(), Path("handled").exists()) == (130, {"STOPPED"}, False)


def test_a_tolerated_action_does_not_swallow_it(monkeypatch):
    def copy(*_):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise OSError("broken") from None

    write("a", "")
    monkeypatch.setattr("shutil.copy2", copy)
    with pytest.raises(JobError, match="stopped"):
        job('copy = tFileCopy(path="a", destination="out", on_error="skip")').run()


def test_a_commit_that_has_begun_is_finished(monkeypatch):
    real = os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: (real(a, b), signal.raise_signal(signal.SIGINT)))
    sinks = "".join(f'{name} = tFileOutputDelimited(rows, path="out/{name}")\n' for name in "ab")
    with pytest.raises(JobError, match="stopped") as raised:
        job(ROWS + sinks).run()
    assert (sorted(os.listdir("out")), read("out/a"), raised.value.run.rows_affected) == (["a", "b"], read("out/b"), 18)


def test_a_program_that_sigterm_would_have_killed_still_ends():
    text = "work = tPython():" + SIGNAL.format(number=int(signal.SIGTERM), reaction="pass")
    result = python("-c", f"import talend_nb\ntalend_nb.Job.parse({text!r}).run()")
    assert (result.returncode, states()) == (-signal.SIGTERM, {"STOPPED"})
