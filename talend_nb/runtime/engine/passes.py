"""One pass of one subjob: the unit that commits whole or not at all."""

from __future__ import annotations

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

import duckdb
import pyarrow as pa

from talend_nb.errors import DataError, JobError, Stopped
from talend_nb.runtime.duck.cursors import reason
from talend_nb.runtime.durability.commit import Commit, PartlyCommitted
from talend_nb.runtime.engine.plan import Action, Batches, Sink, Source, Step, Subjob, Task, Transform, Writer
from talend_nb.runtime.engine.pump import Pump, Worker
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.skips import SkippedRows
from talend_nb.runtime.engine.spool import Spool, unnumbered
from talend_nb.runtime.log.events import Skipped
from talend_nb.runtime.system.stopping import held

_FIRST_BATCH_SHARE = 1 / 64
_LOOKUP_ROWS_PER_BATCH = 100_000
_LARGEST_GROWTH = 4


class Enough(Exception):
    """Raised by a watcher that has seen all the rows that it wants."""


@contextmanager
def blame(node: str) -> Iterator[None]:
    """Turns what libraries and the system raise into a JobError that names the component."""
    try:
        yield
    except JobError as error:
        error.node = error.node or node
        raise
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        raise JobError(f"{error.strerror or reason(error)}{where}", node=node) from error
    except (duckdb.Error, pa.ArrowException) as error:
        raise DataError(reason(error), node=node) from error


class Pass:
    """`watchers` are given the rows of flows, and may raise Enough."""

    def __init__(
        self,
        session: Session,
        subjob: Subjob,
        watchers: Mapping[str, Writer] | None = None,
        first_rows_only: bool = False,
    ):
        self.session = session
        self.settings = session.settings
        self.cleanup = ExitStack()
        self.commit = Commit(self.cleanup, session)
        self.skipped = SkippedRows(session)
        self.cleanup.callback(self.skipped.finish)
        self.outermost = self
        """The pass that commits."""
        self.kept: dict[str, Spool] = {}
        self.notes: dict[object, Any] = {}
        """What steps work out once for the pass."""
        self.row_by_row = subjob.row_by_row
        self._subjob = subjob
        self._time = session.stopwatch.time
        self._watchers = watchers or {}
        self._first_rows_only = first_rows_only
        self._counts: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._ports: defaultdict[str, list[str]] = defaultdict(list)
        self._complete: set[str] = set()
        self._transforms: defaultdict[str, list[Transform]] = defaultdict(list)
        self._writers: defaultdict[str, list[tuple[str, Writer]]] = defaultdict(list)
        self._waiting: list[Source | Transform] = []
        self._growth = 1.0
        self._ramp = False

    def run(self) -> None:
        """A signal may break off the work on the rows, but neither the commit nor the clearing up."""
        with held():
            self._run()

    def _run(self) -> None:
        nodes = self._subjob.nodes
        self.session.mark(nodes, "RUNNING")
        try:
            with self.cleanup:
                with held(False):
                    steps = self._prepare()
                with blame(self._subjob.name):
                    self.commit.apply()
        except BaseException as error:
            stopped = self.session.run.stopping.is_set()
            failed = [error.node] if isinstance(error, JobError) and error.node and not stopped else []
            self.session.mark((node for node in nodes if node not in failed), "STOPPED")
            self.session.mark(failed, "FAILED")
            if stopped:
                raise Stopped(error.message if isinstance(error, PartlyCommitted) else "the run was stopped") from None
            raise
        self._publish(steps)
        self.session.mark(nodes, "COMPLETED")

    def _prepare(self) -> list[Step]:
        """Does all but commit, and gives the steps that carried rows."""
        self.session.check_stop()
        for step in self._subjob.steps:
            if isinstance(step, Action):
                self.act(step)
        steps = [self._resolved(step) for step in self._subjob.steps if self._carries_rows(step)]
        self._move_rows(steps)
        self.session.check_stop()
        with blame(self._subjob.name):
            self.commit.prepare()
        return steps

    def run_inside(self, subjob: Subjob, flow: str, watcher: Writer) -> None:
        """Runs some of its own steps anew, on this thread, as part of its transaction and its counts."""
        inner = Pass(self.session, replace(subjob, ports=self._subjob.ports), {**self._watchers, flow: watcher})
        inner.outermost, inner.settings = self.outermost, replace(self.settings, threads=1)
        inner._counts, inner._counting, inner.skipped = self._counts, self._counting, self.skipped
        with inner.cleanup:
            inner._connect([inner._resolved(step) for step in subjob.steps])
            while inner._waiting:
                inner._pump(inner._next())

    def act(self, action: Action) -> None:
        if action.harmless() or not self.session.environment.dry:
            with blame(action.node):
                self._time((action.node,), self.session.state.resolve(action).act, self)

    @contextmanager
    def tolerating(self, node: str, on_error: str, what: Skipped = "action") -> Iterator[None]:
        """An action's failure within it is only a warning, if that is what its option says."""
        try:
            with blame(node):
                yield
        except JobError as error:
            if on_error == "fail":
                raise
            self.session.check_stop()
            self.session.skip(node, what, f"skipped: {error.message}")
            self.session.leave(node, ERROR_MESSAGE=self.session.state.redact(error.message))

    def batch_sizes(self, usual: int) -> Iterator[int]:
        """Sizes for the current source's batches. They never depend on the number of threads."""
        full = usual * self._growth
        for index in count():
            yield max(1, int(min(full, usual * _FIRST_BATCH_SHARE * 4 ** min(index, 8)) if self._ramp else full))

    def _move_rows(self, steps: list[Step]) -> None:
        """Takes every row to the sinks' drafts, and counts each flow's. Only this differs on another engine."""
        self._connect(steps)
        while self._waiting:
            self._pump(self._next())
        for writers in self._writers.values():
            for node, writer in writers:
                with blame(node):
                    self._time((node,), writer.close)

    def _carries_rows(self, step: Step) -> bool:
        if isinstance(step, Sink):
            return step.harmless() or not self.session.environment.dry
        return isinstance(step, Source | Transform)

    def _resolved(self, step: Step) -> Step:
        with blame(step.node):
            return self.session.state.resolve(step)

    def _connect(self, steps: list[Step]) -> None:
        for port, flow in self._subjob.ports.items():
            self._ports[flow].append(port)
            self.session.run.counts.setdefault(port, 0)
        for flow, watcher in self._watchers.items():
            self._writers[flow].append((flow, watcher))
        for step in steps:
            for flow in step.needs():
                self._keep(flow, step.node)
            if isinstance(step, Source):
                self._waiting.append(step)
            elif isinstance(step, Transform):
                self._transforms[step.input].append(step)
            elif isinstance(step, Sink):
                with blame(step.node):
                    self._writers[step.input].append((step.node, step.open(self)))

    def _keep(self, flow: str, node: str) -> None:
        if flow not in self.kept:
            self.kept[flow] = spool = Spool(self.settings.spool_bytes)
            self.cleanup.callback(spool.discard)
            self._writers[flow].append((node, spool))

    def _can_start(self, step: Step) -> bool:
        return self._complete.issuperset(step.needs())

    def _downstream(self, step: Source | Transform) -> Iterator[Transform]:
        for flow in step.gives():
            for transform in self._transforms[flow]:
                yield transform
                yield from self._downstream(transform)

    def _next(self) -> Source | Transform:
        """Lookups go before the flows that look into them, so that those can stream."""
        possible = [step for step in self._waiting if self._can_start(step)]
        step = next((s for s in possible if all(map(self._can_start, self._downstream(s)))), possible[0])
        self._waiting = [other for other in self._waiting if other is not step]
        return step

    def _hold_back(self, step: Source | Transform) -> None:
        """Keeps the rows for later wherever they would reach a step that cannot take them as they come."""
        for flow in step.gives():
            for transform in list(self._transforms[flow]):
                if self._can_start(transform) and transform.apply_to_all(self) is None:
                    self._hold_back(transform)
                else:
                    self._transforms[flow].remove(transform)
                    self._keep(flow, transform.node)
                    self._waiting.append(transform)

    def _pump(self, step: Source | Transform) -> None:
        self._hold_back(step)
        streaming = [step, *self._downstream(step)]
        flows = [flow for one in streaming for flow in one.gives()]
        lookup_rows = sum(transform.rebuilds(self) for transform in self._downstream(step))
        self._growth = min(_LARGEST_GROWTH, max(1, lookup_rows // _LOOKUP_ROWS_PER_BATCH))
        self._ramp = self._first_rows_only and any(flow in self._watchers for flow in flows)
        with blame(step.node):
            tasks = step.tasks(self) if isinstance(step, Source) else step.apply_to_all(self) or self._replay(step)
            try:
                pump = Pump(self, self._start)
                timed = self.session.stopwatch.tasks(step, iter(tasks))
                pump.run(timed, 1 if self._ramp or self._subjob.row_by_row else self.settings.threads)
            finally:
                if isinstance(tasks, Generator):
                    tasks.close()
        self._complete.update(flows)

    def _start(self, batches: Batches, worker: Worker) -> None:
        if not self._subjob.row_by_row:
            self._deliver(batches, worker)
            return
        for flow, batch in batches.items():
            for start in range(len(batch) or 1):
                self.session.check_stop()
                self._deliver({flow: batch.slice(start, 1)}, worker)

    def _replay(self, step: Transform) -> Iterator[Task]:
        def task(batch: pa.Table) -> Task:
            def apply(worker: Worker) -> Batches:
                self._apply(step, batch, worker)
                return {}

            return apply

        batches = map(unnumbered, self.kept[step.input].batches())
        if self._subjob.row_by_row:
            return (task(batch.slice(start, 1)) for batch in batches for start in range(len(batch) or 1))
        return map(task, batches)

    def _apply(self, step: Transform, batch: pa.Table, worker: Worker) -> None:
        worker.may_return |= step.multiplies()
        with blame(step.node):
            doers = (step.is_fused() and self._subjob.doers.get(step.input)) or (step.node,)
            results = iter(self._time(doers, step.apply, batch, worker))
            while (batches := self._time(doers, next, results, None)) is not None:
                self.session.check_stop()
                self._start(batches, worker)

    def _deliver(self, batches: Batches, worker: Worker) -> None:
        run = self.session.run
        with self._counting:
            for flow, batch in batches.items():
                self._counts[flow] += len(batch)
                for port in self._ports[flow]:
                    run.counts[port] += len(batch)
        for flow, batch in batches.items():
            for transform in self._transforms[flow]:
                self._apply(transform, batch, worker)
            for node, writer in self._writers[flow]:
                with blame(node):
                    encoded = self._time((node,), writer.encode, batch)
                    with worker.turn(id(writer)):
                        self._time((node,), writer.write, encoded)

    def _publish(self, steps: list[Step]) -> None:
        stored = (step.input for step in steps if isinstance(step, Sink) and step.stores())
        self.session.run.rows_affected += self.commit.rows_stored + sum(self._counts[flow] for flow in stored)
        for key, ports in self._subjob.totals.items():
            self.session.state.set(key, sum(self._counts[self._subjob.ports[port]] for port in ports))
