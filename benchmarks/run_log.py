"""What logging adds to a run, and how long the console takes to read a log of --rows runs."""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import duckdb
from harness import flags, scratch_folder

from talend_nb import Job
from talend_nb.notebook.monitor.views import details, overview
from talend_nb.runtime.log.journal import log_path
from talend_nb.runtime.runner import execute

JOB = "a = tFixedFlowInput(repeat=10):\n  n = 1\nb = tFilterRow(a):\n  where n > 0\nc = tFlowMeter(b)\n"


def milliseconds(action: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def grow(log: Path, run: str, runs: int) -> None:
    """Copies one run's rows, as 50 jobs that take turns each minute."""
    timed = (
        ", 'job' || n % 50 AS job_name, start_time - to_minutes(n) AS start_time, end_time - to_minutes(n) AS end_time"
    )
    with duckdb.connect(log) as database:
        for table in ("job_log", "statcatcher", "flowmeter", "component_log"):
            changed = f"left(md5(n::VARCHAR), 16) AS run_id{timed if table == 'job_log' else ''}"
            copies = f"FROM range({runs}) AS copies(n), {table} WHERE run_id = '{run}' ORDER BY n"
            database.execute(f"INSERT INTO {table} SELECT {table}.* REPLACE ({changed}) {copies}")


def main() -> None:
    given = flags(__doc__, 100_000)
    with scratch_folder() as folder:
        job, log = Job.parse(JOB), log_path(folder)
        environment, run = job.environment(), job.run().run_id
        plan = job.compile(environment).sound().plan
        for size in (0, given.rows):
            grow(log, run, size)
            logged = milliseconds(lambda: execute(plan, environment), 5 * given.rounds)
            unlogged = milliseconds(lambda: execute(plan, replace(environment, dry=True)), 5 * given.rounds)
            print(f"With {size:,} earlier runs, logging adds {logged - unlogged:.0f} ms to a run (goal: 30)")
        print(f"The console's history takes {milliseconds(lambda: overview(log), given.rounds):.0f} ms (goal: 1000)")
        print(f"One run's details take {milliseconds(lambda: details(log, [run]), given.rounds):.0f} ms")


if __name__ == "__main__":
    main()
