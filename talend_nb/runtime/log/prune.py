"""Forgetting old runs."""

from __future__ import annotations

from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from talend_nb.errors import JobError
from talend_nb.runtime.duck.cursors import reason
from talend_nb.runtime.log import tables
from talend_nb.runtime.log.journal import fold_into, journal_folder, writing


def prune(log: Path, days: int) -> int:
    """Removes the runs that ended more than so many days ago, and tells how many."""
    if not log.exists() and not journal_folder(log).exists():
        return 0
    now = datetime.now()
    before = [now - timedelta(days=min(days, now.toordinal() - 1))]
    old = "FROM job_log WHERE coalesce(end_time, start_time) < ?"
    try:
        with writing(log, seconds=30) as database:
            if database is None:
                raise JobError(f"the run log {log} is open in another program", hint="Close it there, and try again.")
            fold_into(database, log)
            database.begin()
            for table in tables.TABLES.keys() - {"job_log"}:
                database.execute(f"DELETE FROM {table} WHERE run_id IN (SELECT run_id {old})", before)
            [(count,)] = database.execute(f"DELETE {old}", before).fetchall()
            database.commit()
            return int(count)
    except (duckdb.Error, OSError) as error:
        raise JobError(f"the run log cannot be pruned: {reason(error)}") from None
