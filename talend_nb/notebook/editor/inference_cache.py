"""Remembers the columns that were inferred from files, so that an edit does not read every file again."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from talend_nb.compiler.build import Compiled, StandIns
from talend_nb.compiler.preview import Preview
from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.language.model.job import Context
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.engine.plan import Plan, Template
from talend_nb.runtime.engine.state import HOLE, State
from talend_nb.runtime.values.inference import Inferred


def file_stamps(environment: Environment, written: str) -> list[object]:
    """What changes when a file changes, or any that a pattern matches."""
    stamps = list[object]()
    with suppress(OSError, ValueError, JobError):
        path = str(environment.path(written))
        for file in [path] if os.path.exists(path) else sorted(glob.glob(path.replace("[", "[[]"), recursive=True)):
            status = os.stat(file)
            stamps.append((file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


class InferenceCache:
    def __init__(self) -> None:
        self.latest: dict[str, Inferred] = {}
        """By component, from the latest compilation."""
        self._cache: dict[str, tuple[object, Inferred]] = {}
        self._plan = Plan("", ())

    def compile(self, job: Job) -> Compiled:
        try:
            with self._environment(job) as environment:
                compiled = job.compile(environment)
        except JobError as error:
            return Compiled(Plan(job.name, ()), job.graph, [*job.syntax_errors, error])
        self.latest, self._plan = environment.inferred or {}, compiled.plan
        return compiled

    def preview(self, job: Job, ref: str, stand_ins: StandIns | None = None) -> Preview:
        with self._environment(job) as environment:
            return Preview(job.graph, ref, environment, stand_ins)

    def dependencies(self, job: Job) -> dict[str, object]:
        """For each reader whose file is known without a run, all that its columns depend on."""
        environment, graph, paths = job.environment(), job.graph, {}
        for name, vertex in graph.vertices.items():
            path = vertex.option("path")
            # Where there are triggers, an earlier subjob may set a variable.
            if isinstance(path, str) and not (HOLE.search(path) and graph.triggers):
                with suppress(JobError):
                    state = State(self._plan, environment.context, environment.params) if HOLE.search(path) else None
                    paths[name] = os.path.normpath(environment.path(state.resolve(Template(path)) if state else path))
        users, contexts = Counter(paths.values()), (graph.model.all(Context), self._plan.variables, environment.context)
        return {
            name: (vertex.node.type, vertex.options, vertex.entries, contexts, file_stamps(environment, path))
            for name, path in paths.items()
            # A file that the job writes has the columns of its writer.
            if users[path] == 1 and not (vertex := graph.vertices[name]).links
        }

    @contextmanager
    def _environment(self, job: Job) -> Iterator[Environment]:
        dependencies = self.dependencies(job)
        inferred = {name: found for name, (old, found) in self._cache.items() if dependencies.get(name) == old}
        try:
            yield replace(job.environment(), inferred=inferred)
        finally:
            self._cache = {
                name: (dependencies[name], found) for name, found in inferred.items() if name in dependencies
            }
