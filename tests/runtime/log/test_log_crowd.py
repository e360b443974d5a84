"""Many writers, a reader and an outside client at once, while writers are killed."""

import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from talend_nb import runs
from tests.support import job, wait_for

WRITER = """
import os, time
from pathlib import Path
from talend_nb.runtime.steps.actions.messages import LogWarning
from talend_nb.runtime.engine.plan import Plan, Subjob
from talend_nb.runtime.control.runner import execute
from talend_nb.runtime.config.environment import Environment

def tell(word, run):
    os.write(told, f"{word} {run.run_id}\\n".encode())

def started(run):
    tell("started", run)
    time.sleep(0.1)

told = os.open(f"{os.getpid()}.told", os.O_WRONLY | os.O_CREAT)
plan = Plan("crowd", (Subjob("w", (LogWarning("w", message="once", priority=2),)),))
while not Path("enough").exists():
    tell("ended", execute(plan, Environment(), started))
"""
CLIENT = """
import duckdb, itertools, os, time
for turn in itertools.takewhile(lambda _: not os.path.exists("enough"), itertools.count()):
    try:
        with duckdb.connect(".tjob/log.duckdb", read_only=bool(turn % 2)):
            time.sleep(0.2)
    except duckdb.IOException:
        pass
    time.sleep(0.2)
"""


def told(word):
    lines = [line.split() for path in Path().glob("*.told") for line in path.read_text().splitlines()]
    return {line[1] for line in lines if line[0] == word}


def test_nothing_is_lost_or_doubled():
    chance, seen = random.Random(6), {job("w = tWarn(priority=debug)").run().run_id}
    client, *writers = [subprocess.Popen([sys.executable, "-c", code]) for code in [CLIENT, *[WRITER] * 16]]
    try:
        wait_for(lambda: len(list(Path().glob("*.told"))) == 16)
        for victim in chance.sample(writers, 10):
            time.sleep(chance.random() / 5)
            victim.kill()
            expected, found = seen | told("started"), list(runs("SELECT run_id FROM job_log").run_id)
            seen = set(found)
            assert len(found) == len(seen)
            assert expected <= seen
    finally:
        Path("enough").touch()
        codes = Counter(process.wait(60) == 0 for process in [client, *writers])
    assert codes[True] == 7
    job("w = tWarn(priority=debug)").run()
    assert list(Path(".tjob").rglob("*.jsonl")) == []
    found = runs(
        "SELECT run_id, processing_state, (SELECT count(*) FROM logcatcher WHERE pid = j.run_id) FROM job_log j"
    )
    states = {run: (state, messages) for run, state, messages in found.itertuples(index=False)}
    assert len(states) == len(found)
    assert seen | told("started") <= states.keys()
    assert {states[run] for run in told("ended")} == {("COMPLETED", 1)}
    endings = Counter(state for state, _ in states.values())
    assert endings.keys() == {"COMPLETED", "CRASHED"}
    assert endings["CRASHED"] <= 10
