"""What the console shows, read from the run log as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import duckdb

from talend_nb.notebook.monitor.scene import heat, heat_map
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.log.reader import snapshot
from talend_nb.runtime.types import sql

MOST_RUNS = 2000
_MOST_MESSAGES = 100

# A run is unusual if it is far from its job's median, both as a share of that and by the job's usual spread.
_RUNS = f"""
WITH timed AS (SELECT *, epoch(end_time - start_time) AS seconds FROM job_log),
usual AS (
    SELECT job_name, context, median(seconds) AS usual_seconds, mad(seconds) AS seconds_spread,
        median(rows_affected) AS usual_rows, mad(rows_affected) AS rows_spread
    FROM timed WHERE processing_state = 'COMPLETED' GROUP BY ALL HAVING count(*) >= 8),
latest AS (SELECT *, processing_state = 'COMPLETED' AS completed FROM timed WHERE {{}}
    ORDER BY start_time DESC LIMIT {MOST_RUNS})
SELECT latest.*, usual_seconds, usual_rows,
    abs(seconds - usual_seconds) > greatest(5 * seconds_spread, usual_seconds / 2, 1) AND completed AS odd_seconds,
    abs(rows_affected - usual_rows) > greatest(5 * rows_spread, usual_rows / 2) AND completed AS odd_rows
FROM latest LEFT JOIN usual USING (job_name, context)
ORDER BY start_time DESC"""

# Each day is split at the time of day that it is now, since that is where "the last 24 hours" or 7 days start.
_ERRORS = """
WITH seen AS (
    SELECT job AS job_name, context, type, moment, message FROM logcatcher WHERE priority >= 4
    UNION ALL
    SELECT job_name, context, 'Crash', start_time, error_msg FROM job_log WHERE processing_state = 'CRASHED')
SELECT job_name, context, type, moment::DATE AS day, count(*) AS count, left(arg_max(message, moment), 300) AS message,
    max(moment) AS latest, moment::TIME >= {now}::TIMESTAMP::TIME AS late
FROM seen WHERE {matching} GROUP BY ALL ORDER BY latest DESC LIMIT 5000"""


def _rows(log: duckdb.DuckDBPyConnection, query: str) -> list[Json]:
    return [json.loads(row) for (row,) in log.execute(f"SELECT to_json(found) FROM ({query}) AS found").fetchall()]


def overview(log: Path, filters: Mapping[str, str] | None = None) -> Json:
    """The latest runs and errors that match. The renderer filters too: here it only reaches further back."""

    def matching(*columns: str) -> str:
        tests = [f"{name} = {sql.literal(filters[name])}" for name in columns if filters and filters.get(name)]
        return " AND ".join(tests) or "true"

    now = datetime.now().isoformat(" ")
    with snapshot(log, {"job_log": "true", "logcatcher": "priority >= 4"}) as copy:
        names = "list_sort(list(DISTINCT job_name)) AS jobs, list_sort(list(DISTINCT context)) AS contexts"
        return {
            **_rows(copy, f"SELECT count(*) AS total, {names} FROM job_log")[0],
            "now": now,
            "runs": _rows(copy, _RUNS.format(matching("job_name", "context", "processing_state"))),
            "errors": _rows(copy, _ERRORS.format(now=sql.literal(now), matching=matching("job_name", "context"))),
        }


def details(log: Path, runs: Sequence[str]) -> dict[str, Json]:
    """The components, their graph and the latest messages of each run."""
    wanted = f"run_id IN ({', '.join(map(sql.literal, runs)) or 'NULL'})"
    latest = f"QUALIFY row_number() OVER (PARTITION BY run_id ORDER BY moment DESC) <= {_MOST_MESSAGES}"
    queries = {
        "components": f"FROM component_log WHERE {wanted} ORDER BY start_time",
        "messages": f"SELECT run_id, moment, type, origin, message FROM logcatcher WHERE {wanted} {latest} ORDER BY 2",
    }
    found: dict[str, Json] = {run: {part: [] for part in queries} for run in runs}
    with snapshot(log, {"component_log": wanted, "logcatcher": wanted}) as copy:
        for part, query in queries.items():
            for row in _rows(copy, query):
                found[row.pop("run_id")][part].append(row)
    for run in found.values():
        longest = max((one["work_ms"] for one in run["components"]), default=0) or 1
        run["components"] = [{**one, "heat": heat(one["work_ms"] / longest)} for one in run["components"]]
        run["graph"] = heat_map(run["components"])
    return found
