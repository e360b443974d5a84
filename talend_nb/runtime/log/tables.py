"""The layout of the run log."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Mapping, Sequence

import duckdb

from talend_nb.errors import JobError
from talend_nb.runtime.types import sql

FORMAT = 1
"""The version of the database's tables and of the journals' lines."""

Records = Mapping[str, Sequence[Mapping[str, object]]]
"""Rows by table."""

_TYPES = {
    **dict.fromkeys(("system_pid", "duration", "count", "reference"), "BIGINT"),
    **dict.fromkeys(("priority", "code"), "INTEGER"),
    "moment": "TIMESTAMP",
}
_PROCESS = "moment pid father_pid root_pid system_pid project job job_repository_id job_version context origin"
CAUGHT = {
    table: {name: _TYPES.get(name, "VARCHAR") for name in names.split()}
    for table, names in {
        "logcatcher": "moment pid root_pid father_pid project job context priority type origin message code",
        "statcatcher": f"{_PROCESS} message_type message duration",
        "flowmeter": f"{_PROCESS} label count reference thresholds",
        "assertcatcher": "moment pid project job language origin status substatus description",
    }.items()
}
"""The columns of Talend's catchers, in its order."""

TABLES = {
    "job_log": {
        "run_id": "VARCHAR",
        "parent_run_id": "VARCHAR",
        "job_name": "VARCHAR",
        "context": "VARCHAR",
        "processing_state": "VARCHAR",
        "start_time": "TIMESTAMP",
        "end_time": "TIMESTAMP",
        "rows_affected": "BIGINT",
        "error_msg": "VARCHAR",
        "exit_code": "INTEGER",
    },
    **{table: CAUGHT[table] | {"run_id": "VARCHAR"} for table in ("logcatcher", "statcatcher", "flowmeter")},
    "component_log": {
        "run_id": "VARCHAR",
        "component": "VARCHAR",
        "subjob": "VARCHAR",
        "state": "VARCHAR",
        "start_time": "TIMESTAMP",
        "end_time": "TIMESTAMP",
        "passes": "BIGINT",
        "work_ms": "DOUBLE",
        "inputs": "VARCHAR[]",
        "rows_in": "BIGINT[]",
        "triggered_by": "VARCHAR[]",
    },
}


def named_in(query: str) -> list[str]:
    return [table for table in TABLES if re.search(rf"\b{table}\b", query, re.IGNORECASE)]


def declaration(table: str) -> str:
    return f"{table} ({', '.join(f'{sql.name(name)} {type}' for name, type in TABLES[table].items())})"


def create(database: duckdb.DuckDBPyConnection) -> None:
    statements = [f"CREATE TABLE log_format AS SELECT {FORMAT} AS version"]
    statements += [f"CREATE TABLE {declaration(table)}" for table in TABLES]
    database.execute(f"BEGIN; {'; '.join(statements)}; COMMIT")


def require_format(version: int) -> None:
    if version > FORMAT:
        raise JobError(f"the run log has format {version}, from a newer talend_nb", hint="Upgrade talend_nb.")


def check(database: duckdb.DuckDBPyConnection) -> None:
    [(version,)] = database.execute("SELECT version FROM log_format").fetchall()
    require_format(version)


def known_runs(database: duckdb.DuckDBPyConnection, runs: Sequence[str]) -> set[str]:
    """Those of the runs that the database has. The journal of such a run adds nothing."""
    listed = ", ".join(map(sql.literal, runs)) or "NULL"
    return {run for (run,) in database.execute(f"SELECT run_id FROM job_log WHERE run_id IN ({listed})").fetchall()}


def insert(database: duckdb.DuckDBPyConnection, records: Records, known: Container[object]) -> None:
    for table, rows in records.items():
        if new := [row for row in rows if row["run_id"] not in known]:
            # Half a surrogate pair, as from a file name that is not UTF-8, is no JSON to DuckDB.
            text = json.dumps(new, ensure_ascii=False).encode(errors="replace").decode()
            parsed = f"from_json({sql.literal(text)}, {sql.literal(json.dumps([TABLES[table]]))})"
            database.execute(f"INSERT INTO {table} SELECT unnest({parsed}, max_depth := 2)")
