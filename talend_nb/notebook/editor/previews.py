"""Keeps the rows of the ports that were looked at, for as long as nothing that feeds them changes."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import dataclass

from talend_nb.compiler.build import StandIns
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.preview import Preview
from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.notebook.editor.grid import Grid
from talend_nb.notebook.editor.inference_cache import InferenceCache, file_stamps
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.control.replay import needed_before_last
from talend_nb.runtime.engine.plan import Action, Marker, Source, Step
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.engine.state_keys import read_by
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.steps.reload import Reload
from talend_nb.runtime.types.schema import FLOATS

_MOST_PORTS = 12
_MOST_ROWS = 20_000_000


@dataclass
class _Cached:
    grid: Grid
    graph: Graph
    """The last one that it is known to hold for."""
    stamps: list[object]
    fed: bool = False
    """Whether other grids have been looked at for rows to start from."""


class Previews:
    def __init__(self, inferences: InferenceCache):
        self.epoch = 0
        """Raise it when a source that is no file may have changed, such as a data frame."""
        self._inferences = inferences
        self._cache: dict[str, _Cached] = {}
        self._lock = threading.Lock()

    def grid(self, job: Job, ref: str) -> Grid:
        """Work on any other port is given up."""
        cached = self._current(job, ref)
        if cached.grid.total is None and not cached.fed:
            cached.fed = True
            if stand_ins := self._stand_ins(job, cached.grid.preview):
                with suppress(JobError):
                    cached.grid.feed = self._inferences.preview(job, ref, stand_ins)
        with self._lock:
            self.stop(but=cached.grid)
            self._cache.pop(ref, None)
            while self._cache and (len(self._cache) >= _MOST_PORTS or self._rows() > _MOST_ROWS):
                del self._cache[next(iter(self._cache))]
            self._cache[ref] = cached
        return cached.grid

    def stop(self, but: Grid | None = None) -> None:
        for cached in list(self._cache.values()):
            if cached.grid is not but:
                cached.grid.stop()

    def clear(self) -> None:
        with self._lock:
            self.stop()
            self._cache.clear()
            self.epoch += 1

    def _current(self, job: Job, ref: str) -> _Cached:
        """What is cached for the port if that is still valid, and else a fresh grid."""
        environment, cached = job.environment(), self._cache.get(ref)
        if cached and cached.graph is job.graph and cached.stamps == self._stamps(cached.grid.preview, environment):
            return cached
        preview = self._inferences.preview(job, ref)
        stamps, cached = self._stamps(preview, environment), self._cache.get(ref)
        if cached and cached.stamps == stamps and _signature(cached.grid.preview) == _signature(preview):
            cached.graph = job.graph
            return cached
        return _Cached(Grid(preview), job.graph, stamps)

    def _stand_ins(self, job: Job, preview: Preview) -> StandIns:
        """The nearest components above the port whose rows are all at hand."""
        graph, found = job.graph, dict[str, dict[str, FixedRows]]()
        holders = {cached.grid.preview.node for cached in list(self._cache.values()) if cached.grid.total is not None}
        if preview.node not in graph.vertices or not _depends_only_on_rows(preview):
            return {}
        for name in (one.node.name for one in reversed(graph.order) if one.node.name in holders):
            below = graph.upstream([preview.node], found) - found.keys()
            links = (link for other in below for link in graph.vertices[other].links if link.source == name)
            with suppress(JobError):
                if sources := self._sources(job, {link.port: link.ref for link in links}):
                    found[name] = sources
        return found

    def _sources(self, job: Job, refs: dict[str, str]) -> dict[str, FixedRows]:
        """The rows of each port, if those of all are cached whole and hold no masked value."""
        if not all(ref in self._cache for ref in refs.values()):
            return {}
        grids = {port: self._current(job, ref).grid for port, ref in refs.items()}
        masked = any(column.type == "password" for grid in grids.values() for column in grid.preview.columns)
        if masked or any(grid.total is None for grid in grids.values()):
            return {}
        return {port: grid.as_source() for port, grid in grids.items()}

    def _rows(self) -> int:
        return sum(cached.grid.total or 0 for cached in self._cache.values())

    def _stamps(self, preview: Preview, environment: Environment) -> list[object]:
        state, steps = State(preview.plan, environment.context, environment.params), _steps(preview)
        stamps: list[object] = [environment.workdir, environment.context, environment.params]
        for step in steps:
            files: list[object] = []
            if isinstance(step, Source | Action) and isinstance(path := getattr(step, "path", None), str):
                with suppress(JobError):
                    files = file_stamps(environment, state.resolve(path))
            # A step that only reworks other flows changes when they do.
            reads = isinstance(step, Reload) or (isinstance(step, Source) and not step.needs())
            stamps.append(files or (self.epoch if reads else None))
        return [*stamps, self.epoch if _earlier(preview) else None]


def _depends_only_on_rows(preview: Preview) -> bool:
    """State passes between components apart from their rows, and a sum of doubles depends on the batches."""
    stateful = _earlier(preview) or any(step.writes() for step in _steps(preview))
    return not stateful and not any(column.type in FLOATS for column in preview.columns)


def _earlier(preview: Preview) -> set[str]:
    return needed_before_last(preview.plan, read_by(preview.plan.subjobs[-1])) if preview.plan.subjobs[1:] else set()


def _steps(preview: Preview) -> list[Step]:
    """Those that the port's rows depend on."""
    names = {*_earlier(preview), preview.plan.subjobs[-1].name}
    steps = (step for subjob in preview.plan.subjobs if subjob.name in names for step in subjob.steps)
    return [step for step in steps if not isinstance(step, Marker)]


def _signature(preview: Preview) -> object:
    plan = preview.plan
    triggers = plan.triggers if _earlier(preview) else ()
    return preview.ref, preview.columns, _steps(preview), triggers, plan.variables, plan.default_context
