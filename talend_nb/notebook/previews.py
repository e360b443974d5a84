"""Keeps the rows of the ports that were looked at, for as long as nothing that feeds them changes."""

from __future__ import annotations

import glob
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.model.job import Layout, Node
from talend_nb.notebook.grid import Grid
from talend_nb.runtime.plan import Action, Plan, Source
from talend_nb.runtime.session import Environment
from talend_nb.runtime.state import State

_MOST_PORTS = 12
_MOST_ROWS = 20_000_000


@dataclass(frozen=True)
class _Kept:
    grid: Grid
    logic: object
    stamps: list[object]


class Previews:
    def __init__(self) -> None:
        self.epoch = 0
        """Raise it when a source that is no file may have changed, such as a data frame."""
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    def grid(self, job: Job, ref: str) -> Grid:
        """Work on any other port is given up."""
        logic, environment = _logic(job, ref), job.environment()
        kept = self._kept.get(ref)
        if not kept or kept.logic != logic or kept.stamps != self._stamps(kept.grid.preview.plan, environment):
            preview = job.port(ref)
            kept = _Kept(Grid(preview), logic, self._stamps(preview.plan, environment))
        with self._lock:
            rival = self._kept.get(ref)
            if rival and (rival.logic, rival.stamps) == (kept.logic, kept.stamps):
                kept = rival
            self.stop(but=kept.grid)
            self._kept.pop(ref, None)
            while self._kept and (len(self._kept) >= _MOST_PORTS or self._rows() > _MOST_ROWS):
                del self._kept[next(iter(self._kept))]
            self._kept[ref] = kept
        return kept.grid

    def stop(self, but: Grid | None = None) -> None:
        for kept in list(self._kept.values()):
            if kept.grid is not but:
                kept.grid.stop()

    def clear(self) -> None:
        with self._lock:
            self.stop()
            self._kept.clear()

    def _rows(self) -> int:
        return sum(kept.grid.total or 0 for kept in self._kept.values())

    def _stamps(self, plan: Plan, environment: Environment) -> list[object]:
        state = State(plan, environment.context, environment.params)
        stamps: list[object] = [environment.workdir]
        for step in (step for subjob in plan.subjobs for step in subjob.steps if isinstance(step, Source | Action)):
            files: list[object] = []
            with suppress(JobError):
                if isinstance(path := getattr(step, "path", None), str):
                    files += _file_stamps(str(environment.path(state.resolve(path))))
            # A step that only reworks other flows changes when they do.
            stamps.append(files or (None if step.needs() else self.epoch))
        return stamps


def _file_stamps(pattern: str) -> Iterator[object]:
    for path in [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True)):
        with suppress(OSError):
            status = os.stat(path)
            yield path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _logic(job: Job, ref: str) -> object:
    """All of the job that can touch the port's rows."""
    graph, name = job.graph, ref.partition(".")[0]
    feeding = graph.upstream([name]) if name in graph.vertices else set(graph.vertices)
    for group in takewhile(lambda group: all(vertex.node.name != name for vertex in group), graph.sequence):
        feeding.update(vertex.node.name for vertex in group)  # a preview may replay any earlier subjob
    statements = [
        statement
        for statement in (*graph.model.shared, *job.model.statements)
        if not isinstance(statement, Layout) and (not isinstance(statement, Node) or statement.name in feeding)
    ]
    # Whether a reject port is linked decides whether a bad row fails.
    rejects = {link.ref for link in graph.links if link.source in feeding and graph.vertices[link.target].active}
    rejects = {one for one in rejects if graph.vertices[one.partition(".")[0]].ports.get(one.partition(".")[2])}
    return statements, rejects, job.choices.get("context"), job.choices.get("params")
