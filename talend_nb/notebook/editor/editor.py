"""The editor apart from its widgets: it owns the job and the undo stack, and answers the browser's named requests."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from talend_nb.compiler.build import Compiled
from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.language.model.job import Layout
from talend_nb.notebook.editor import commands, details, validation
from talend_nb.notebook.editor.commands import clipboard, contexts, links
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.completion import TYPES, functions
from talend_nb.notebook.editor.grid import Grid
from talend_nb.notebook.editor.history import History
from talend_nb.notebook.editor.inference_cache import InferenceCache
from talend_nb.notebook.editor.lineage import trace
from talend_nb.notebook.editor.previews import Previews
from talend_nb.notebook.editor.runs import WatchedRun
from talend_nb.notebook.editor.scene import problem, scene, usual_context
from talend_nb.notebook.editor.text_sources import Cell, File
from talend_nb.notebook.scene import svg
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.log.run import Run


class Editor:
    """`publish` is told of each new `scene` and `progress`, perhaps on another thread."""

    def __init__(self, job: Job, stored_in: Cell | File):
        self.job, self.stored_in = job, stored_in
        self.publish: Callable[[str, Json], object] = lambda name, value: None
        self.history = History()
        self.inferences = InferenceCache()
        self.previews = Previews(self.inferences)
        self.watched: WatchedRun | None = None
        self._inside: tuple[str, ...] = ()
        self._compiled: tuple[object, Compiled] | None = None
        self._editing, self._compiling = threading.RLock(), threading.Lock()

    @property
    def held(self) -> bool:
        """Whether there are edits that the browser could not write into the cell."""
        return isinstance(self.stored_in, Cell) and self.stored_in.text != self.job.text

    def work(self) -> WorkingCopy:
        """A working copy of the job as it is now, which any thread may read or change."""
        with self._editing:
            return WorkingCopy(self.job, self._inside, self.inferences, self._compile)

    def scene(self) -> Json:
        with self._editing:
            work = self.work()
            drawn = scene(work.graph)
            return {
                "nodes": [{**node, "face": svg.markup(svg.face(node))} for node in drawn["nodes"]],
                "links": drawn["links"],
                "inside": work.inside,
                "joblets": details.joblets(work.graph),
                "logic": _fingerprint(self.job),
                "contexts": details.contexts(self.job.graph),
                "context": self.job.choices.get("context") or usual_context(self.job.graph),
                "spark": self.job.choices.get("engine") == "spark",
                "held": self.job.text if self.held else None,
                "undo": bool(self.history.past),
                "redo": bool(self.history.future),
            }

    def findings(self) -> Json:
        """The job's errors and notices, each with the component on the canvas that it concerns."""
        work, checkpoint = self.work(), None
        compiled, nodes = work.compiled(), [vertex.node for vertex in work.graph.vertices.values()]
        errors = [{**problem(error), "node": work.local(error.node)} for error in compiled.errors]
        for found, error in zip(errors, compiled.errors, strict=True):
            if not error.node and (span := error.span) and span.document == work.model.document:
                found["node"] = next((n.name for n in nodes if n.span.start <= span.start <= n.span.end), None)
        notices = [{"node": work.local(one.node), "message": one.text} for one in compiled.notices]
        with suppress(JobError):
            checkpoint = work.job.checkpoint()
        return {"errors": errors, "notices": notices, "resume": checkpoint and checkpoint.next}

    def sync(self, cell: str | None = None) -> Json:
        """Takes over what was typed into the cell, or saved to the file."""
        with self._editing:
            if self._adopt(cell):
                self.publish("scene", self.scene())
            return {}

    def edit(self, command: str, values: Json, cell: str | None = None) -> Json:
        """`cell` is what the cell holds, where the browser can tell. The browser then writes the new `text` into it."""
        with self._editing:
            try:
                self._adopt(cell)
                work, result = self.work(), {}
                if command in ("undo", "redo"):
                    history, text = getattr(self.history, command)(self.job.text)
                    work.rewrite(text)
                else:
                    result = commands.apply(work, command, values)
                    history = self.history.changed(self.job.text, work.job.text)
                self._store(work.job, written=cell is not None)
                self.history = history
                return {**result, "text": self.job.text}
            finally:
                self.publish("scene", self.scene())

    def enter(self, inside: list[str]) -> Json:
        """Shows the inside of a joblet, by the names of the components that lead to it; with none, the job."""
        self._inside = tuple(inside)
        self.publish("scene", self.scene())
        return {}

    def choose_context(self, context: str) -> Json:
        self.job.choices = {**self.job.choices, "context": context}
        self.publish("scene", self.scene())
        return {}

    def link_choices(self, source: str, target: str) -> Json:
        return links.choices(self.work(), source, target)

    def copy(self, nodes: list[str]) -> Json:
        return {"text": clipboard.copied(self.work(), nodes)}

    def details(self, node: str) -> Json:
        return details.details(self.work(), node)

    def variables(self) -> Json:
        return {**contexts.table(self.work()), "types": TYPES}

    def try_expression(self, **values: Any) -> Json:
        return validation.try_expression(self.work(), **values)

    def try_body(self, node: str, text: str) -> Json:
        return validation.try_body(self.work(), node, text)

    def files(self, typed: str) -> Json:
        return details.files(self.job.environment().workdir, typed)

    def tables(self, node: str) -> Json:
        return details.database_tables(self.work(), node)

    def functions(self, java: bool) -> Json:
        return {"words": [asdict(word) for word in functions(java)]}

    def grid(self, ref: str) -> Grid:
        work = self.work()
        return self.previews.grid(work.job, work.prefix + ref)

    def rows(self, ref: str, start: int = 0, size: int = 50, **view: Any) -> Json:
        return self.grid(ref).page(max(0, start), min(size, 500), **view)

    def profiles(self, ref: str, exact: bool) -> Json:
        return self.grid(ref).profiles(exact)

    def sql(self, ref: str) -> Json:
        return {"sql": self.grid(ref).preview.sql()}

    def lineage(self, ref: str, column: str) -> Json:
        work = self.work()
        return trace(work.graph, work.compiled(), ref, column)

    def refresh(self) -> Json:
        self.previews.clear()
        return {}

    def run(self, capture: bool = False, resume: bool = False) -> Run:
        with self._editing:
            if self.watched and not self.watched.done.is_set():
                raise JobError(f"{self.job.name} is already running")
            about = {"logic": _fingerprint(self.job)}
            self.watched = watched = WatchedRun(self.work().job, lambda state: self.publish("progress", state | about))
        self.previews.stop()
        try:
            return watched.execute(capture, resume)
        finally:
            self.previews.epoch += 1

    def last_run(self) -> Run | None:
        """The latest run, if it has ended and the job has not changed since."""
        watched = self.watched
        return (
            watched.run
            if watched and watched.done.is_set() and _fingerprint(watched.job) == _fingerprint(self.job)
            else None
        )

    def start(self, resume: bool = False) -> Json:
        """Runs the job for the toolbar. A failure is part of its progress."""
        with suppress(JobError):
            self.run(capture=True, resume=resume)
        return {}

    def stop(self) -> Json:
        if self.watched:
            self.watched.stop()
        return {}

    def export(self, path: str, overwrite: bool = False) -> Json:
        job = self.work().job
        if job.environment().path(path).exists() and not overwrite:
            return {"exists": True}
        job.export(job.environment().path(path))
        return {"path": path}

    def close(self) -> None:
        self.publish = lambda name, value: None
        self.stop()
        self.previews.clear()

    def _compile(self, job: Job) -> Compiled:
        with self._compiling:
            key = _fingerprint(job), job.graph.model.shared, self.previews.epoch, self.inferences.dependencies(job)
            if self._compiled is None or self._compiled[0] != key:
                compiled = self.inferences.compile(job)
                self._compiled = (*key[:-1], self.inferences.dependencies(job)), compiled
            return self._compiled[1]

    def _store(self, job: Job, written: bool) -> None:
        if isinstance(self.stored_in, File):
            if job.text != self.job.text:
                self.stored_in.write(job.text)
        elif written:
            self.stored_in.text = job.text
        # The notebook's variable holds this very Job, so it is changed in place.
        vars(self.job).update(vars(job))

    def _adopt(self, cell: str | None) -> bool:
        text = self.stored_in.read() if isinstance(self.stored_in, File) else cell
        if text is None:
            return False
        if isinstance(self.stored_in, Cell):
            self.stored_in.text = text
        if text == self.job.text:
            return False
        self.history = self.history.changed(self.job.text, text, typed=True)
        self.job.rewrite(replace(self.job.document, text=text))
        return True


def _fingerprint(job: Job) -> str:
    """Changes with all that a job's rows and errors depend on: its context, and its text less a layout at the end."""
    last = job.model.statements[-1] if job.model.statements else None
    end = last.span.start if isinstance(last, Layout) and not job.syntax_errors else None
    return str(hash((job.text[:end].rstrip(), job.choices.get("context"))))
