"""Finds or starts the Spark session, and explains what it raises."""

from __future__ import annotations

import atexit
import logging
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.system.extras import library
from talend_nb.runtime.system.stopping import StopFlag

_MEANING = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.crossJoin.enabled": "true",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.icu.caseMappings.enabled": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
}
"""What the generated SQL relies on, whatever the cluster's defaults are."""
_SPEED = {
    "spark.sql.constraintPropagation.enabled": "false",  # takes exponential time on a long chain of aliases
    "spark.sql.execution.arrow.maxRecordsPerBatch": "61440",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.maxPlanStringLength": "10000",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}
_ON_THIS_MACHINE = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.log.level": "OFF",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
_starting = threading.Lock()


def session_for(master: str | None) -> Any:
    """A session with settings of its own. It stays for later runs, as Spark takes seconds to start."""
    # pyspark says so on every use of Arrow, though no row of ours goes through pandas.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
    library("pyspark", "spark")
    with _starting, explained():
        return _own(_shared(master))


def _shared(master: str | None) -> Any:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.appName("tjob")
    if master and master.startswith("sc://"):
        return _connected(master)
    try:
        running = SparkSession.active()
    except PySparkRuntimeError:
        running = None
    if running and master not in (None, actual := running.conf.get("spark.master")):
        raise JobError(f"Spark is already running on {actual}, not on {master}", hint="Stop that session first.")
    if running:
        return running
    if not master and ("PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ):
        return _closed_at_exit(builder.getOrCreate())  # spark-submit, or the variable, has named the cluster
    if (master := master or "local[*]").startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder = builder.config(map={**_ON_THIS_MACHINE, "spark.driver.memory": _heap()})
    return builder.master(master).getOrCreate()


def _heap() -> str:
    """A third of what DuckDB would take. Spark's own 1 GB is for a driver that has no tasks to run."""
    [(limit,)] = scratch().rows("SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    return f"{max(1024, limit // 3 >> 20)}m"


@cache
def _connected(address: str) -> Any:
    """`getOrCreate` would give the session that is running, even if that is on another server."""
    from pyspark.sql import SparkSession

    return _closed_at_exit(SparkSession.builder.appName("tjob").remote(address).create())


def _closed_at_exit(session: Any) -> Any:
    """Left to its destructor, a client of Spark Connect waits for threads that have gone, and Python never ends."""
    if not _is_classic(session):
        atexit.register(quietly, session.stop)
    return session


def _is_classic(session: Any) -> bool:
    return hasattr(session, "sparkContext")


@cache
def _own(shared: Any) -> Any:
    own = _closed_at_exit(shared.newSession())
    for key, value in (_MEANING | _SPEED).items():
        if own.conf.get(key).lower() != value.lower():
            own.conf.set(key, value)
    return own


@contextmanager
def cancelled_by(stopping: StopFlag, session: Any) -> Iterator[None]:
    """Ends the work that this thread gives to Spark, on a stop or a failure."""
    tag, done = f"tjob-{os.urandom(8).hex()}", threading.Event()
    if _is_classic(session):  # it lets only the same thread cancel by its tags
        context = session.sparkContext
        add, remove, cancel = context.addJobTag, context.removeJobTag, context.cancelJobsWithTag
    else:
        add, remove, cancel = session.addTag, session.removeTag, session.interruptTag

    def watch() -> None:
        """One query is several of Spark's jobs, and a single cancellation may fall between two."""
        while not done.wait(0.2):
            if stopping.is_set():
                quietly(cancel, tag)

    add(tag)
    threading.Thread(target=watch, name="tjob-stop", daemon=True).start()
    try:
        yield
    except BaseException:
        quietly(cancel, tag)
        raise
    finally:
        done.set()
        quietly(remove, tag)


def quietly(action: Callable[..., object], *arguments: object) -> None:
    """Tidying up after a lost session must not hide how it was lost."""
    with suppress(JobError), explained():
        action(*arguments)


@contextmanager
def explained(node: str | None = None) -> Iterator[None]:
    """Turns Spark's errors, which come with the stacks of two languages, into one line."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.logger import PySparkLogger

    def drop(record: logging.LogRecord) -> bool:
        return False

    loggers = [PySparkLogger.getLogger(f"{kind}QueryContextLogger") for kind in ("SQL", "DataFrame")]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    except (PySparkException, Py4JError) as error:
        text = str(error)
        if missing := re.search(r"No module named '(talend_nb|duckdb|pyarrow|pandas)", text):
            hint = 'Install "talend_nb[spark]" in the Python that spark.pyspark.python names.'
            raise JobError(f"Spark's executors do not have {missing[1]}", hint=hint, node=node) from error
        if "JAVA_GATEWAY_EXITED" in text:
            hint = "It needs Java 17 or later, on the PATH or under JAVA_HOME."
            raise JobError("Spark did not start", hint=hint, node=node) from error
        if ours := re.search(
            r"(?:talend_nb\.errors\.\w+:|\[USER_RAISED_EXCEPTION\]) (.*?)(?: SQLSTATE.*)?$", text, re.M
        ):
            raise DataError(ours[1], node=node) from error
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("An error occurred while")]
        raise JobError(f"Spark: {lines[0].lstrip(': ') if lines else type(error).__name__}", node=node) from error
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
