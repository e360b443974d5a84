"""Opening the log's DuckDB file, which a client in this process or another may have open."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import duckdb

from talend_nb.runtime.duck.cursors import connect
from talend_nb.runtime.system import temporary
from talend_nb.runtime.types import sql

_opening = threading.Lock()


@cache
def _instance(_process: int) -> duckdb.DuckDBPyConnection:
    """Starting one takes ten times as long as attaching the log. It is not the jobs', so it cannot spoil theirs."""
    return connect(threads=1)


def log_instance() -> duckdb.DuckDBPyConnection:
    with _opening:
        return _instance(os.getpid())


@contextmanager
def _attached(file: Path, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    name = f"log_{os.urandom(8).hex()}"
    try:
        with closing(log_instance().cursor()) as cursor:
            # With no TYPE, DuckDB peeks into the file; a process that closes a file loses its POSIX locks on that.
            cursor.execute(f"ATTACH {sql.literal(str(file))} AS {name} (TYPE duckdb, READ_ONLY {read_only})")
            try:
                with closing(cursor.cursor()) as database:  # closing it ends a transaction that failed
                    yield database.execute(f"USE {name}")
            finally:
                cursor.execute(f"DETACH {name}")
    except duckdb.FatalException:
        _instance.cache_clear()
        raise


def open_to_write(log: Path, stack: ExitStack) -> duckdb.DuckDBPyConnection | None:
    """None if someone has it open."""
    try:
        return stack.enter_context(_attached(log, read_only=False))
    except (duckdb.IOException, duckdb.ResourceInUseException) as error:
        if "not a valid DuckDB" in str(error) or not os.access(log, os.W_OK):
            raise
        return None


def open_to_read(log: Path, stack: ExitStack) -> duckdb.DuckDBPyConnection:
    """The file, or a copy if someone has it open."""
    try:
        # Only asking to write reveals a read-only client in this process, whose lock would go when we close the file.
        with suppress(duckdb.IOException), _attached(log, read_only=False):
            pass
        return stack.enter_context(_attached(log, read_only=True))
    except (duckdb.IOException, duckdb.ResourceInUseException) as error:
        folder = stack.enter_context(temporary.folder())
        if isinstance(error, duckdb.IOException):
            shutil.copy(log, folder)
        else:  # the client is in this process, and must keep its lock
            code = "import shutil, sys; shutil.copy(*sys.argv[1:])"
            subprocess.run([sys.executable, "-I", "-c", code, log, folder], capture_output=True)
    with suppress(FileNotFoundError):
        shutil.copy(log.with_name(log.name + ".wal"), folder)
    return stack.enter_context(_attached(Path(folder, log.name), read_only=True))
