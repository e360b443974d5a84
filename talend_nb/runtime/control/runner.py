"""Runs a Plan from start to end, and records the run."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime

import pyarrow as pa

from talend_nb.errors import JobError, Stopped
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.control.catchers import PHASE, Catchers
from talend_nb.runtime.control.control_flow import Control
from talend_nb.runtime.control.libraries import missing_libraries
from talend_nb.runtime.control.recorder import ComponentRecorder, JobRecorder
from talend_nb.runtime.durability.commit_journal import recover_in
from talend_nb.runtime.engine.passes import Enough, Pass
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT, Plan, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.log.journal import Journal, log_path
from talend_nb.runtime.log.levels import VARIABLE, RunLogger, level_of
from talend_nb.runtime.log.run import Message, Run
from talend_nb.runtime.system.stopping import answered, attached, held, listening


@listening()
def execute(plan: Plan, environment: Environment, on_start: Callable[[Run], object] | None = None) -> Run:
    """A failure of the job is not raised: it is the `error` of the Run."""
    recovered = recover_killed(plan.name, environment)
    with closing(Session(plan, environment)) as session:
        session.run.messages += recovered
        return perform(session, on_start)


def recover_killed(job_name: str, environment: Environment) -> list[Message]:
    """Settles the commits that were killed in the working directory, before anything reads their files."""
    run = Run(job_name, environment.context or DEFAULT_CONTEXT)
    if not environment.dry:
        recover_in(environment.workdir, lambda text: run.messages.append(Message(logging.WARNING, job_name, text)))
    for message in run.messages:
        RunLogger(run).say(message.level, message.origin, message.text)
    return run.messages


def perform(session: Session, on_start: Callable[[Run], object] | None = None) -> Run:
    with recorded(session.run, session.environment, session) as job:
        components = ComponentRecorder(session, job)
        session.listeners.append(components)
        try:
            if on_start:
                on_start(session.run)
            if not (session.environment.dry or session.environment.parent_run_id):
                for error in missing_libraries(session.plan):
                    raise error
            if not session.settings.log_level and (level := session.state.get(VARIABLE)):
                session.logger.level = level_of(str(level))
            session.logger.narrate(logging.INFO, session.plan.name, f"started, in the context {session.run.context}")
            with held(False), _catching(session, job, components):
                _control(session).run()
                for check in session.last_checks:
                    check()
        finally:
            components.finish()
    return session.run


@contextmanager
def _catching(session: Session, job: JobRecorder, components: ComponentRecorder) -> Iterator[None]:
    """Tells the job's catchers of its events, from its start to its end."""
    if not any(subjob.phase == PHASE for subjob in session.plan.subjobs):
        yield
        return
    catchers, start = Catchers(session, job.identity), session.run.start_time
    components.offer, session.run_catchers = catchers.offer, catchers.deliver
    catchers.offer("statcatcher", job.begin_row(None, start))
    try:
        yield
    except Stopped:
        raise
    except JobError:
        session.check_stop()
        catchers.offer("statcatcher", job.end_row(None, now := datetime.now(), False, now - start))
        Control(session).catch_after_failure()
        raise
    catchers.offer("statcatcher", job.end_row(None, now := datetime.now(), True, now - start))
    catchers.deliver()


def _control(session: Session) -> Control:
    """A child job saves no checkpoints: it is run again whole."""
    environment = session.environment
    wanted = environment.resume or any(trigger.checkpoint for trigger in session.plan.triggers)
    if not wanted or environment.parent_run_id or environment.dry:
        return Control(session)
    from talend_nb.runtime.control.recovery import Recovering

    return Recovering(session)


@contextmanager
def recorded(run: Run, environment: Environment, session: Session | None = None) -> Iterator[JobRecorder]:
    """Logs the run as RUNNING, and then with the ending that the block gives it."""
    logger, redact = (session.logger, session.state.redact) if session else (RunLogger(run, environment.dry), str)
    if environment.settings.log_level:
        logger.level = level_of(environment.settings.log_level)
    log = nullcontext() if environment.dry else Journal(log_path(environment.workdir), run)
    with attached(run.stopping), log as journal:
        recorder = JobRecorder(run, environment, journal, session.root_run_id if session else None)
        try:
            yield recorder
        except BaseException as error:
            stopped = run.stopping.is_set() and not isinstance(error, Stopped)
            run.error = _explained(KeyboardInterrupt() if stopped else error, redact)
            if isinstance(run.error, Stopped):
                run.stopping.set()
                answered()
            elif not isinstance(error, JobError):
                raise
        finally:
            run.end_time = datetime.now()
            run.exit_code = run.error.exit_code if run.error else 0
            run.state = "STOPPED" if isinstance(run.error, Stopped) else "FAILED" if run.error else "COMPLETED"
            recorder.finish()
            ending = repr(run).removeprefix(f"{run.job_name} ") + (f": {run.error.message}" if run.error else "")
            logger.narrate(logging.CRITICAL if run.state == "FAILED" else logging.INFO, run.job_name, ending)


def _explained(error: BaseException, redact: Callable[[str], str]) -> JobError:
    # DuckDB reports Ctrl-C during a query as a RuntimeError.
    if isinstance(error, KeyboardInterrupt) or (isinstance(error, RuntimeError) and "interrupted" in str(error)):
        return Stopped("the run was stopped")
    if not isinstance(error, JobError):
        error = JobError(f"{type(error).__name__}: {error}")
    error.mask(redact)
    return error


class OutputCollector(Writer):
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
    """The first rows of a flow of the plan's last subjob, or all. Nothing is written or logged."""
    collector = OutputCollector(limit)
    watch(plan, flow, environment, collector, limit is not None, on_start)
    return pa.concat_tables(collector.batches, promote_options="permissive").slice(0, limit)


def watch(
    plan: Plan,
    flow: str,
    environment: Environment,
    watcher: Writer,
    first_rows_only: bool = False,
    on_start: Callable[[Run], object] | None = None,
) -> None:
    """Gives the rows of a flow to the watcher, batch by batch, until it raises Enough."""
    from talend_nb.runtime.control.replay import replay
    from talend_nb.runtime.engine.state_keys import read_by

    with closing(Session(plan, environment.read_only())) as session, suppress(Enough):
        if on_start:
            on_start(session.run)
        try:
            replay(session, read_by(plan.subjobs[-1]))
            Pass(session, plan.subjobs[-1], {flow: watcher}, first_rows_only).run()
        except JobError as error:
            raise _explained(error, session.state.redact) from None
