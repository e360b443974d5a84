"""Runs a source's tasks on a pool of threads, with turns for the work that must happen in input order."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING

from talend_nb.runtime.engine.plan import Batches, Task
from talend_nb.runtime.system.stopping import held

if TYPE_CHECKING:
    from talend_nb.runtime.engine.passes import Pass


class _Abandoned(Exception):
    """An earlier batch has failed."""


class Worker:
    """The handling of one batch."""

    def __init__(self, pass_: Pass, pump: Pump, index: int):
        self.pass_ = pass_
        self.index = index
        self.passed: set[Hashable] = set()
        self.may_return = False
        """Set once the batch has split into pieces, since a later piece may need the same turn again."""
        self._pump = pump

    @contextmanager
    def turn(self, place: Hashable) -> Iterator[None]:
        """Waits until every earlier batch has had its turn at this place, or has finished without one."""
        pump = self._pump
        with pump.changed:
            pump.changed.wait_for(lambda: pump.doomed(self) or pump.is_next(self, place))
            if pump.doomed(self):
                raise _Abandoned
        yield
        if not self.may_return:
            with pump.changed:
                self.passed.add(place)
                pump.changed.notify_all()

    def advance(self, place: Hashable, count: int) -> int:
        """Adds to a running total in input order, and returns the total before."""
        with self.turn(place):
            before = self._pump.totals[place]
            self._pump.totals[place] += count
        return before


class Pump:
    """Of the batches that fail, the earliest one's error is raised, however the threads were scheduled."""

    def __init__(self, pass_: Pass, handle: Callable[[Batches, Worker], None]):
        self.changed = threading.Condition()
        self.totals: Counter[Hashable] = Counter()
        self._pass = pass_
        self._handle = handle
        self._taking = threading.Lock()
        self._taken = 0
        self._active: list[Worker] = []
        self._failure: tuple[int, BaseException] | None = None

    def doomed(self, worker: Worker) -> bool:
        return self._failure is not None and self._failure[0] < worker.index

    def is_next(self, worker: Worker, place: Hashable) -> bool:
        return all(other.index >= worker.index or place in other.passed for other in self._active)

    def run(self, tasks: Iterator[Task], threads: int) -> None:
        head = list(islice(tasks, 2)) if threads > 1 else []
        alone = len(head) < 2
        queue = chain((head.pop(0) for _ in range(len(head))), tasks)
        if alone:
            self._work(queue)
        else:
            self._share(queue, threads)
        if self._failure:
            raise self._failure[1]

    def _share(self, tasks: Iterator[Task], threads: int) -> None:
        """An exception in the midst of waiting could leave a lock held that the workers need, so signals raise none."""
        run = self._pass.session.run
        with held():
            futures = [self._pass.session.pool.submit(self._work, tasks) for _ in range(threads)]
            try:
                while wait(futures, timeout=0.1).not_done:  # without a timeout, Windows delivers no Ctrl-C
                    if run.stopping.is_set():
                        run.stop()
            except BaseException:  # from a handler of the program's own
                run.stop()
                wait(futures)
                raise

    def _work(self, tasks: Iterator[Task]) -> None:
        while not self._failure and self._work_on_next(tasks):
            pass

    def _work_on_next(self, tasks: Iterator[Task]) -> bool:
        worker = None
        try:
            with self._taking:
                worker = Worker(self._pass, self, self._taken)
                self._taken += 1
                with self.changed:
                    self._active.append(worker)
                self._pass.session.check_stop()
                task = next(tasks, None)
            if task is None:
                return False
            batches, task = task(worker), None  # lets go of the raw input
            self._handle(batches, worker)
            return True
        except BaseException as error:
            with self.changed:
                if worker is None or not self.doomed(worker):
                    self._failure = (worker.index if worker else -1, error)
            return False
        finally:
            with self.changed:
                self._active = [other for other in self._active if other is not worker]
                self.changed.notify_all()
