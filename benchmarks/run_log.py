"""What logging adds to a run, and how long the console takes to read a log of --rows runs."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from harness import flags, row, scratch_folder

from talend_nb import Job
from talend_nb.notebook.monitor.views import details, overview
from talend_nb.runtime.control.runner import execute
from talend_nb.runtime.log.journal import log_path

JOB = "a = tFixedFlowInput(repeat=10):\n  n = 1\nb = tFilterRow(a):\n  where n > 0\nc = tFlowMeter(b)\n"


def milliseconds(action: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def show(case: str, time: float) -> None:
    row({"Case": case, "ms": f"{time:.0f}"})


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
            unlogged = milliseconds(lambda: execute(plan, environment.read_only()), 5 * given.rounds)
            show(f"What logging adds to a run, with {size:,} earlier runs", logged - unlogged)
        show("The console's history", milliseconds(lambda: overview(log), given.rounds))
        show("One run's details", milliseconds(lambda: details(log, [run]), given.rounds))


if __name__ == "__main__":
    main()
