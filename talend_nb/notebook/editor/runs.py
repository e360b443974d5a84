"""A run that is watched while it goes."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.notebook.editor.scene import problem
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.log.run import Run

_TICK = 0.15
_MOST_OUTPUT = 200_000
_MOST_MESSAGES = 200


class WatchedRun:
    """`report` is given the run's state several times a second, and once more at its end."""

    def __init__(self, job: Job, report: Callable[[Json], object]):
        self.run: Run | None = None
        self.done = threading.Event()
        self.job, self._report = job, report
        self._stopping = False
        self._output = ""
        self._flowing: dict[str, tuple[float, float, int]] = {}
        """For each port: when its rows began, when its count last rose, and that count."""
        self._ticked = 0.0

    def execute(self, capture: bool = False, resume: bool = False) -> Run:
        """With `capture`, what the job prints goes into the report instead of to standard output."""
        ticker = threading.Thread(target=self._tick, name="tjob-progress", daemon=True)
        ticker.start()
        failure = None
        try:
            environment = replace(self.job.environment(resume=resume), output=self._print if capture else None)
            self.run = self.job.attempt(environment, self._started)
            return self.run
        except BaseException as error:
            failure = error if isinstance(error, JobError) else JobError(f"{type(error).__name__}: {error}")
            raise
        finally:
            self.done.set()
            ticker.join()
            self._report(self._ending(failure))

    def stop(self) -> None:
        self._stopping = True
        if self.run:
            self.run.stop()

    def _started(self, run: Run) -> None:
        self.run = run
        if self._stopping:
            run.stop()

    def _print(self, text: str) -> None:
        if len(self._output) < _MOST_OUTPUT:
            self._output = (self._output + text)[:_MOST_OUTPUT]

    def _tick(self) -> None:
        self._report(self._state())
        while not self.done.wait(_TICK):
            self._report(self._state())

    def _state(self) -> Json:
        run = self.run or Run(self.job.name, "")
        counts, shares = run.counts.copy(), list(run.progress.values())
        unfinished = [share for share in shares if share < 1]
        return {
            "state": "RUNNING",
            "seconds": run.seconds,
            "counts": counts,
            "rates": self._rates(counts, run.seconds),
            "nodes": run.nodes.copy(),
            "share": min(unfinished) if unfinished else None,
        }

    def _rates(self, counts: dict[str, int], now: float) -> dict[str, float]:
        """Rows per second while each port's rows flowed, where that took long enough to tell."""
        for port, count in counts.items():
            began, _, known = self._flowing.get(port, (self._ticked, now, 0))
            if count > known:
                self._flowing[port] = began, now, count
        self._ticked = now
        flowing = self._flowing.items()
        return {port: count / (rose - began) for port, (began, rose, count) in flowing if rose - began > 1.5 * _TICK}

    def _ending(self, failure: JobError | None) -> Json:
        run = self.run or Run(self.job.name, "")
        error = failure or run.error
        messages = [
            {"level": logging.getLevelName(one.level), "origin": one.origin, "text": one.text}
            for one in run.messages[-_MOST_MESSAGES:]
        ]
        return {
            **self._state(),
            "state": "FAILED" if failure else run.state,
            "written": run.rows_affected,
            "error": error and problem(error),
            "messages": messages,
            "output": self._output + "\n… (the rest is not shown)" * (len(self._output) >= _MOST_OUTPUT),
        }
