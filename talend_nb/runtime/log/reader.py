"""Reading the run log: the journals first and then the database, so that a run being folded is never missed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.duck.cursors import connect, reason
from talend_nb.runtime.duck.parsed_query import only_reads
from talend_nb.runtime.log import tables
from talend_nb.runtime.log.file import open_to_read
from talend_nb.runtime.log.journal import database_turn, read_journals

RECENT_RUNS = """
SELECT run_id, job_name, context, processing_state, start_time, end_time, rows_affected, error_msg
FROM job_log ORDER BY start_time DESC LIMIT 20"""


def query_log(log: Path, query: str | None = None) -> pa.Table:
    query = query or RECENT_RUNS
    with snapshot(log, dict.fromkeys(tables.named_in(query) or tables.TABLES, "true")) as copy:
        if not only_reads(copy, query):
            raise JobError("the run log takes one query that reads, such as SELECT * FROM job_log")
        return copy.sql(query).to_arrow_table()


@contextmanager
def snapshot(log: Path, wanted: Mapping[str, str]) -> Iterator[duckdb.DuckDBPyConnection]:
    """A copy in memory, so that a query cannot change the log or keep a writer waiting."""
    try:
        with closing(connect()) as copy:
            tables.create(copy)
            fill(copy, log, wanted)
            yield copy
    except (duckdb.Error, OSError) as error:
        raise JobError(f"the run log cannot answer: {reason(error)}") from None


def fill(copy: duckdb.DuckDBPyConnection, log: Path, wanted: Mapping[str, str]) -> None:
    """`wanted` has, for each table to fill, a condition that spares reading rows that are not needed."""
    journals, known = read_journals(log, running_too=True), set[str]()
    if log.exists():
        with ExitStack() as stack:
            with suppress(PermissionError):  # someone who may only read the log takes no turn
                stack.enter_context(database_turn(log, seconds=10))
            database = open_to_read(log, stack)
            tables.check(database)
            known = tables.known_runs(database, journals.runs)
            stored = {name: database.sql(f"FROM {name} WHERE {when}").to_arrow_table() for name, when in wanted.items()}
        for name, rows in stored.items():
            copy.from_arrow(rows).insert_into(name)
    tables.insert(copy, {name: rows for name, rows in journals.records.items() if name in wanted}, known)


def offer_log(cursor: duckdb.DuckDBPyConnection, query: str, taken: Iterable[str], log: Path | None) -> None:
    """Makes the log's tables that a job's query names, unless an input has the name. With no log, they are empty."""
    names = set(tables.named_in(query)).difference(name.lower() for name in taken)
    for name in names:
        cursor.execute(f"CREATE TEMP TABLE {tables.declaration(name)}")
    if names and log:
        fill(cursor, log, dict.fromkeys(names, "true"))
