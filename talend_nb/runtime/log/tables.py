"""The layout of the run log."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import duckdb

from talend_nb.errors import JobError
from talend_nb.runtime import sql

FORMAT = 1
"""The version of the database's tables and of the journals' lines."""

Records = Mapping[str, Sequence[Mapping[str, object]]]
"""Rows by table."""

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
}


def create(database: duckdb.DuckDBPyConnection) -> None:
    statements = [f"CREATE TABLE log_format AS SELECT {FORMAT} AS version"]
    for table, columns in TABLES.items():
        declared = ", ".join(f"{sql.name(name)} {type}" for name, type in columns.items())
        statements.append(f"CREATE TABLE {table} ({declared})")
    database.execute(f"BEGIN; {'; '.join(statements)}; COMMIT")


def require_format(version: int) -> None:
    if version > FORMAT:
        raise JobError(f"the run log has format {version}, from a newer talend_nb", hint="Upgrade talend_nb.")


def check(database: duckdb.DuckDBPyConnection) -> None:
    [(version,)] = database.execute("SELECT version FROM log_format").fetchall()
    require_format(version)


def insert(database: duckdb.DuckDBPyConnection, records: Records) -> None:
    """Adds the rows of runs that the database does not have yet."""
    for table in sorted(records, key=lambda name: name == "job_log"):  # job_log last: it tells which runs are new
        rows = f"SELECT unnest(from_json(?, {sql.literal(json.dumps([TABLES[table]]))}), recursive := true)"
        database.execute(
            f"INSERT INTO {table} SELECT * FROM ({rows}) ANTI JOIN job_log USING (run_id)", [json.dumps(records[table])]
        )
