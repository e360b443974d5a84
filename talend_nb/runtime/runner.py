"""Runs a Plan from start to end, and records the run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime

import pyarrow as pa

from talend_nb.errors import JobError, Stopped
from talend_nb.runtime.control import Control
from talend_nb.runtime.log.journal import Journal, log_path
from talend_nb.runtime.passes import Enough, Pass
from talend_nb.runtime.plan import Plan, Writer
from talend_nb.runtime.run import Run
from talend_nb.runtime.session import Environment, Session


def execute(plan: Plan, environment: Environment, on_start: Callable[[Run], object] | None = None) -> Run:
    """A failure of the job is not raised: it is the `error` of the Run."""
    session = Session(plan, environment)
    with closing(session), recorded(session.run, environment, session.state.redact):
        if on_start:
            on_start(session.run)
        session.state.load()
        Control(session).run()
    return session.run


@contextmanager
def recorded(run: Run, environment: Environment, redact: Callable[[str], str] = str) -> Iterator[None]:
    """Logs the run as RUNNING, and then with the ending that the block gives it."""
    with Journal(log_path(environment.workdir), run):
        try:
            yield
        except BaseException as error:
            run.error = _explained(error, redact)
            if not isinstance(error, JobError | KeyboardInterrupt) and not isinstance(run.error, Stopped):
                raise
        finally:
            run.end_time = datetime.now()
            run.exit_code = run.error.exit_code if run.error else 0
            run.state = "STOPPED" if isinstance(run.error, Stopped) else "FAILED" if run.error else "COMPLETED"


def _explained(error: BaseException, redact: Callable[[str], str]) -> JobError:
    # DuckDB reports Ctrl-C during a query as a RuntimeError.
    if isinstance(error, KeyboardInterrupt) or (isinstance(error, RuntimeError) and "interrupted" in str(error)):
        return Stopped("the run was stopped")
    if not isinstance(error, JobError):
        error = JobError(f"{type(error).__name__}: {error}")
    error.message, error.hint = redact(error.message), error.hint and redact(error.hint)
    error.args, error.__cause__, error.__context__ = (error.message,), None, None
    return error


class _Collector(Writer):
    def __init__(self, limit: int | None):
        self.batches: list[pa.Table] = []
        self._limit = limit
        self._count = 0

    def write(self, encoded: pa.Table) -> None:
        self.batches.append(encoded)
        self._count += len(encoded)
        if self._limit is not None and self._count >= self._limit:
            raise Enough


def collect(
    plan: Plan,
    flow: str,
    environment: Environment,
    limit: int | None = None,
    on_start: Callable[[Run], object] | None = None,
) -> pa.Table:
    """The first rows of a flow of the plan's last subjob, or all. The plan has no sinks, and nothing is logged."""
    collector = _Collector(limit)
    watch(plan, flow, environment, collector, limit is not None, on_start)
    return pa.concat_tables(collector.batches, promote_options="permissive").slice(0, limit)


def watch(
    plan: Plan,
    flow: str,
    environment: Environment,
    watcher: Writer,
    glimpse: bool = False,
    on_start: Callable[[Run], object] | None = None,
) -> None:
    """Gives the rows of a flow to the watcher, batch by batch, until it raises Enough."""
    with closing(Session(plan, environment)) as session, suppress(Enough):
        if on_start:
            on_start(session.run)
        try:
            Pass(session, plan.subjobs[-1], {flow: watcher}, glimpse).run()
        except JobError as error:
            raise _explained(error, session.state.redact) from None
