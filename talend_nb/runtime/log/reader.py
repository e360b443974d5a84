"""Reading the run log: the journals first and then the database, so that a run being folded is never missed."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.database import connect, reason
from talend_nb.runtime.log import tables
from talend_nb.runtime.log.journal import database_turn, read_journals

RECENT_RUNS = """
SELECT run_id, job_name, context, processing_state, start_time, end_time, rows_affected, error_msg
FROM job_log ORDER BY start_time DESC LIMIT 20"""


def query_log(log: Path, query: str | None = None) -> pa.Table:
    """Runs the query on a snapshot in memory, so it cannot change the log or keep a writer waiting."""
    try:
        with closing(connect()) as snapshot:
            tables.create(snapshot)
            journals = read_journals(log, running_too=True)
            for name, rows in _stored(log).items():
                snapshot.from_arrow(rows).insert_into(name)
            tables.insert(snapshot, journals.records)
            statements = snapshot.extract_statements(query or RECENT_RUNS)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise JobError("the run log takes one query that reads, such as SELECT * FROM job_log")
            return snapshot.sql(query or RECENT_RUNS).to_arrow_table()
    except (duckdb.Error, OSError) as error:
        raise JobError(f"the run log cannot answer: {reason(error)}") from None


def _stored(log: Path) -> dict[str, pa.Table]:
    if not log.exists():
        return {}
    with ExitStack() as stack:
        with suppress(PermissionError):  # someone who may only read the log takes no turn
            stack.enter_context(database_turn(log, seconds=10))
        database = stack.enter_context(closing(_open(log, stack)))
        tables.check(database)
        return {name: database.table(name).to_arrow_table() for name in tables.TABLES}


def _open(log: Path, stack: ExitStack) -> duckdb.DuckDBPyConnection:
    try:
        return duckdb.connect(log, read_only=True)
    except duckdb.ConnectionException:  # this process has it open for writing: share that
        return duckdb.connect(log)
    except duckdb.IOException:  # another process has: read a copy
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tjob-"))
        copy = shutil.copy(log, folder)
        with suppress(FileNotFoundError):
            shutil.copy(log.with_name(log.name + ".wal"), folder)
        return duckdb.connect(copy, read_only=True)
