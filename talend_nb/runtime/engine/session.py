"""What the passes of one run, or of one preview, share."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from talend_nb.errors import Stopped
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.duck.cursors import Cursor, Workload
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.engine.plan import Plan
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.engine.stopwatch import Stopwatch
from talend_nb.runtime.engine.stores import Stores
from talend_nb.runtime.log.events import PRIORITIES, SKIPPED, Event, Skipped
from talend_nb.runtime.log.levels import RunLogger
from talend_nb.runtime.log.run import Message, Run, RunState
from talend_nb.runtime.types.zones import enter_zone, in_zone, stated_zone

if TYPE_CHECKING:
    from talend_nb.runtime.engine.meters import Meter


class Session:
    def __init__(self, plan: Plan, environment: Environment, parent: Session | None = None):
        self.plan = plan
        self.environment = environment
        self.settings = environment.settings
        self.state = State(plan, environment.context, environment.params)
        self.run = Run(
            plan.name, self.state.context, parent_run_id=environment.parent_run_id, on_stop=[self._interrupt]
        )
        self.state.set("job.run_id", self.run.run_id)
        self.state.set("job.workdir", str(environment.workdir))
        self.pool = ThreadPoolExecutor(self.settings.threads, "tjob", enter_zone, (plan.timezone or stated_zone(),))
        self.listeners: list[Callable[[Event], object]] = []
        self.root_run_id: str = parent.root_run_id if parent else self.run.run_id
        self.logger: RunLogger = RunLogger(self.run, silent=environment.dry)
        self.logger.level = parent.logger.level if parent else None
        self.stopwatch = Stopwatch()
        self.meters: dict[str, Meter] = {}
        self.caught: dict[str, list[dict[str, object]]] = {}
        """The rows that each catcher is about to give."""
        self.run_catchers: Callable[[], None] = lambda: None
        self.cleanup = ExitStack()
        """For what lives as long as the run."""
        self.resources: dict[object, Any] = {}
        """What steps open once for the run."""
        self.unfinished: list[Callable[[], bool]] = []
        """Each tells whether there is work under way that a resumed run would not find."""
        self.last_checks: list[Callable[[], object]] = []
        """Each may fail a run that has otherwise succeeded."""
        self.stores = Stores(self.settings.spool_bytes)
        self.temporary: list[str] = []
        """Files to remove when the run ends."""
        self.undo: UndoLog | None = parent.undo if parent else None
        """Is told of changes to files while the job has a checkpoint to go back to."""
        if parent:
            parent.state.secrets.update(self.state.secrets)
            self.state.secrets, self.run.stopping = parent.state.secrets, parent.run.stopping
            parent.run.on_stop.append(self.run.stop)
            self.cleanup.callback(parent.run.on_stop.remove, self.run.stop)
        self._idle: list[Cursor] = []
        self._busy: set[Cursor] = set()
        self._lock = threading.Lock()
        self.cleanup.enter_context(in_zone(plan.timezone))

    @contextmanager
    def cursor(self, purpose: Workload = "batch") -> Iterator[Cursor]:
        """A cursor that sees the job's state and that Stop interrupts."""
        with self._lock:
            cursor = self._idle.pop() if purpose == "batch" and self._idle else None
            cursor = cursor or Cursor(self.state.get, purpose, self.settings.threads, self.settings.memory_limit)
            self._busy.add(cursor)
        reusable = False
        try:
            self.check_stop()
            yield cursor
            reusable = purpose == "batch"
        finally:
            with self._lock:
                self._busy.discard(cursor)
                if reusable:
                    self._idle.append(cursor)
                else:
                    cursor.close()

    def check_stop(self) -> None:
        if self.run.stopping.is_set():
            raise Stopped("the run was stopped")

    def leave(self, node: str, **keys: object) -> None:
        """Sets a component's keys."""
        self.state.update({f"{node}.{key}": value for key, value in keys.items()})

    def emit(self, event: Event) -> None:
        """Every start, end, warning, death, failure and assertion of the run comes through here."""
        if event.message:
            event = replace(event, message=self.state.redact(event.message))
        if event.kind in ("warning", *SKIPPED):
            self.log(event.level, event.node, event.message)
        elif event.kind == "assertion" and not event.ok:
            self.log(event.level, event.node, f"this does not hold: {event.message}")
        for listener in self.listeners:
            listener(event)

    def skip(self, node: str, what: Skipped, text: str, count: int = 1) -> None:
        """Reports what a component leaves out."""
        with self._lock:
            self.run.skipped[what] += count
        self.emit(Event(what, node, text, count, PRIORITIES["warning"]))

    def mark(self, nodes: Iterable[str], state: RunState) -> None:
        """Notes that components have started or ended."""
        for node in nodes:
            self.run.nodes[node] = state
            if self.listeners:
                self.emit(Event("start" if state == "RUNNING" else "end", node, ok=state in ("RUNNING", "COMPLETED")))

    def note(self, origin: str, text: str) -> None:
        self.log(logging.INFO, origin, text)

    def warn(self, origin: str, text: str) -> None:
        self.log(logging.WARNING, origin, text)

    def log(self, level: int, origin: str, text: str) -> None:
        message = Message(level, origin, self.state.redact(text))
        self.run.messages.append(message)
        self.logger.say(level, origin, message.text)

    def print(self, text: str) -> None:
        if not self.environment.dry:
            (self.environment.output or sys.stdout.write)(self.state.redact(text))

    def close(self) -> None:
        self.pool.shutdown()
        self.cleanup.close()
        self.stores.close()
        for path in self.temporary:
            with suppress(OSError):
                Path(path).unlink()
        self.run.on_stop.clear()
        while self._idle:
            self._idle.pop().close()

    def _interrupt(self) -> None:
        with self._lock:
            for cursor in self._busy:
                with suppress(duckdb.Error):
                    cursor.connection.interrupt()
