"""Where a run's time goes."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, TypeVar

from talend_nb.runtime.engine.plan import Step, Task

T = TypeVar("T")


class Stopwatch:
    """Adds up seconds of work over all threads. Work that is timed inside other work counts only for the inner."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """By component. Those that share some work share its time evenly."""
        self._thread = threading.local()
        self._lock = threading.Lock()

    def time(self, nodes: tuple[str, ...], work: Callable[..., T], *arguments: Any) -> T:
        thread = self._thread
        outer, thread.inner, start = getattr(thread, "inner", 0.0), 0.0, perf_counter()
        try:
            return work(*arguments)
        finally:
            whole = perf_counter() - start
            with self._lock:
                for node in nodes:
                    self.seconds[node] += (whole - thread.inner) / len(nodes)
            thread.inner = outer + whole

    def tasks(self, step: Step, tasks: Iterator[Task]) -> Iterator[Task]:
        """Times both the making and the doing of each task."""
        nodes = (step.node,)

        def timed(task: Task) -> Task:
            return lambda worker: self.time(nodes, task, worker)

        return map(timed, iter(lambda: self.time(nodes, next, tasks, None), None))
