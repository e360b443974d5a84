"""Turns the events of a run into rows: for the run log, and for the job's own catchers."""

from __future__ import annotations

import logging
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.log.events import PRIORITIES, SKIPPED, Event, EventKind
from talend_nb.runtime.log.journal import Journal
from talend_nb.runtime.log.levels import TRACE
from talend_nb.runtime.log.run import Run, counted

MOST_MESSAGES = 1000
"""How many messages of one type the log keeps for one run. Catchers get them all."""
TYPES = {"warning": "tWarn", "death": "tDie", "failure": "Java Exception", "assertion": "tAssert"}
TYPES |= {kind: f"Skipped {kind}" for kind in SKIPPED}

Row = dict[str, object]


def _milliseconds(span: timedelta) -> int:
    return round(span.total_seconds() * 1000)


class JobRecorder:
    """Records what even a run that could not be compiled has: its start, its end and its error."""

    def __init__(self, run: Run, environment: Environment, journal: Journal | None, root: str | None = None):
        self.run = run
        self._journal = journal
        self._messages: Counter[str] = Counter()
        self._unlisted: Counter[tuple[EventKind, str]] = Counter()
        """What each component skipped after the log had its fill."""
        self.identity: Row = {
            "pid": run.run_id,
            "father_pid": run.parent_run_id or run.run_id,
            "root_pid": root or run.run_id,
            "system_pid": os.getpid(),
            "project": environment.workdir.name,
            "job": run.job_name,
            "context": run.context,
        }
        self.write("statcatcher", self.begin_row(None, run.start_time))

    def write(self, table: str, row: Row, key: str | None = None) -> None:
        if self._journal:
            self._journal.write(table, {"run_id": self.run.run_id, **self.identity, **row}, key)

    def begin_row(self, node: str | None, moment: datetime) -> Row:
        return {"moment": moment, "origin": node, "message_type": "begin"}

    def end_row(self, node: str | None, moment: datetime, ok: bool, span: timedelta) -> Row:
        ending = {"message": "success" if ok else "failure", "duration": _milliseconds(span)}
        return {"moment": moment, "origin": node, "message_type": "end", **ending}

    def message_row(self, event: Event) -> Row:
        said = {"type": TYPES[event.kind], "origin": event.node, "message": event.message, "code": event.code}
        return {"moment": event.moment, "priority": event.priority, **said}

    def keep(self, event: Event) -> None:
        self._messages[event.kind] += 1
        if self._messages[event.kind] <= MOST_MESSAGES:
            self.write("logcatcher", self.message_row(event))
        elif event.kind in SKIPPED:
            self._unlisted[event.kind, event.node] += event.code

    def finish(self) -> None:
        run, now = self.run, self.run.end_time or datetime.now()
        if (error := run.error) and run.state == "FAILED" and not self._messages["failure"] + self._messages["death"]:
            self.keep(Event("failure", error.node or run.job_name, error.message, error.exit_code, PRIORITIES["fatal"]))
        for (what, node), count in self._unlisted.items():
            rest = Event(what, node, f"skipped {counted(count, f'more {what}')}", count, PRIORITIES["warning"])
            self.write("logcatcher", self.message_row(rest))
        for kind, count in self._messages.items():
            if count > MOST_MESSAGES and kind not in SKIPPED:
                text = f"{count - MOST_MESSAGES} more messages of the type {TYPES[kind]} were not kept"
                row = {"moment": now, "priority": PRIORITIES["info"], "type": "Note", "message": text}
                self.write("logcatcher", row)
        self.write("statcatcher", self.end_row(None, now, not run.error, now - run.start_time))


@dataclass
class _Total:
    """One component, over all its passes."""

    first: datetime
    started: datetime
    ended: datetime | None = None
    span: timedelta = timedelta()
    passes: int = 0
    written: int = 0
    ok: bool = True


class ComponentRecorder:
    """A component's rows are written after its first pass and when the run ends, so a loop writes no more."""

    def __init__(self, session: Session, job: JobRecorder):
        self.offer: Callable[[str, Row], None] | None = None
        """Takes each row that a catcher may want, with the name of its table."""
        self._session = session
        self._job = job
        self._totals: dict[str, _Total] = {}
        self._lock = threading.Lock()
        self._subjob_of = {node: subjob for subjob in session.plan.subjobs for node in subjob.nodes}
        self._triggers: defaultdict[str, list[str]] = defaultdict(list)
        for trigger in session.plan.triggers:
            self._triggers[trigger.target].append(trigger.source)

    def __call__(self, event: Event) -> None:
        with self._lock:
            if event.kind == "start":
                self._start(event)
            elif event.kind == "end":
                self._end(event)
            else:
                self._message(event)

    def finish(self) -> None:
        for node, total in self._totals.items():
            if total.passes > total.written:
                self._write(node, total)

    def _start(self, event: Event) -> None:
        node, moment = event.node, event.moment
        if node not in self._totals:
            self._totals[node] = _Total(moment, moment)
            self._job.write("statcatcher", self._job.begin_row(node, moment))
            self._write_component(node, self._totals[node])
        self._totals[node].started, self._totals[node].ended = moment, None
        self._session.logger.say(logging.DEBUG, node, "started")
        if self.offer:
            self.offer("statcatcher", self._job.begin_row(node, moment))

    def _end(self, event: Event) -> None:
        session, node = self._session, event.node
        if node not in self._totals or self._totals[node].ended:  # its subjob could not even be built
            self._start(event)
        total = self._totals[node]
        span = event.moment - total.started
        total.ended, total.span, total.passes = event.moment, total.span + span, total.passes + 1
        total.ok &= event.ok
        if total.passes == 1:
            self._write(node, total)
        if session.logger.wants(logging.DEBUG):
            session.logger.say(logging.DEBUG, node, f"{session.run.nodes[node]} in {_milliseconds(span)} ms")
            for port, count in self._counts(node).items():
                session.logger.say(TRACE, port, f"{count} rows so far")
        if self.offer:
            self.offer("statcatcher", self._job.end_row(node, event.moment, event.ok, span))
            if event.ok and node in session.meters:
                row = self._meter_row(node, lambda name: session.state.get(f"{name}.NB_LINE"))
                self.offer("flowmeter", {"moment": event.moment, **row})

    def _message(self, event: Event) -> None:
        asserts = event.kind == "assertion"
        if not (asserts and event.ok):
            self._job.keep(event)
        if event.kind in ("death", "failure"):
            self._session.logger.narrate(event.level, event.node, event.message)
        if self.offer and not asserts:
            self.offer("logcatcher", self._job.message_row(event))
        if self.offer and event.kind not in ("warning", *SKIPPED):
            why = "--" if event.ok else "Test logically failed" if asserts else "Job execution error"
            verdict = {"status": "Ok" if event.ok else "Failed", "substatus": why, "description": event.message}
            about = {"moment": event.moment, "language": "java", "origin": event.node, "type": TYPES[event.kind]}
            self.offer("assertcatcher", {**about, **verdict})

    def _counts(self, node: str) -> dict[str, int]:
        return {port: n for port, n in self._session.run.counts.items() if port.partition(".")[0] == node}

    def _meter_row(self, node: str, count: Callable[[str], object]) -> Row:
        meter, redact = self._session.meters[node], self._session.state.redact
        texts = {"label": redact(meter.label), "thresholds": meter.thresholds and redact(meter.thresholds)}
        return {"origin": node, "count": count(node), "reference": meter.reference and count(meter.reference), **texts}

    def _write(self, node: str, total: _Total) -> None:
        job, moment, total.written = self._job, total.ended or datetime.now(), total.passes
        job.write("statcatcher", job.end_row(node, moment, total.ok, total.span), node)
        for port, count in self._counts(node).items():
            row: Row = {"origin": node, "label": port, "count": count}
            if node in self._session.meters:
                row = self._meter_row(node, lambda name: sum(self._counts(name).values()))
            job.write("flowmeter", {"moment": moment, **row}, port)
        self._write_component(node, total)

    def _write_component(self, node: str, total: _Total) -> None:
        session, subjob = self._session, self._subjob_of.get(node)
        links = subjob.links if subjob else ()
        row: Row = {
            "component": node,
            "subjob": subjob and subjob.name,
            "state": session.run.nodes[node],
            "start_time": total.first,
            "end_time": total.ended,
            "passes": total.passes,
            "work_ms": round(session.stopwatch.seconds[node] * 1000, 3),
            "inputs": [port for port, target in links if target == node],
            "triggered_by": self._triggers[node],
            "rows_in": [session.run.counts.get(port) for port, target in links if target == node],
        }
        self._job.write("component_log", row, node)
