"""The editor without its looks: it owns the job and the undo stack, and answers the browser's named requests."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from talend_nb.compiler.build import Compiled
from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.model.job import Layout
from talend_nb.notebook import commands, details, trials
from talend_nb.notebook.commands import clipboard, links
from talend_nb.notebook.commands.bench import Bench
from talend_nb.notebook.completion import functions
from talend_nb.notebook.homes import Cell, File
from talend_nb.notebook.lineage import trace
from talend_nb.notebook.previews import Previews
from talend_nb.notebook.runs import Watched
from talend_nb.notebook.scene import Json, problem, scene, usual_context
from talend_nb.runtime.plan import Plan
from talend_nb.runtime.run import Run

_UNDO_DEPTH = 200


class Editor:
    """`publish` is told of each new `scene`, `findings` and `progress`, perhaps on another thread."""

    def __init__(self, job: Job, home: Cell | File):
        self.job, self.home = job, home
        self.publish: Callable[[str, Json], object] = lambda name, value: None
        self.previews = Previews()
        self.watched: Watched | None = None
        self._past: list[str] = []
        self._future: list[str] = []
        self._typing = False
        self._compiled: tuple[object, Compiled] | None = None
        self._editing, self._compiling = threading.RLock(), threading.Lock()

    @property
    def held(self) -> bool:
        """Whether there are edits that the browser could not write into the cell."""
        return isinstance(self.home, Cell) and self.home.text != self.job.text

    def snapshot(self) -> Job:
        """The job as it is now, for work on another thread."""
        with self._editing:
            return copy(self.job)

    def scene(self) -> Json:
        with self._editing:
            return {
                **scene(self.job.graph),
                "text": self.job.text,
                "logic": str(hash(self._logic(self.job))),
                "context": self.job.choices.get("context") or usual_context(self.job.graph),
                "held": self.held,
                "undo": bool(self._past),
                "redo": bool(self._future),
            }

    def compiled(self) -> tuple[Job, Compiled]:
        job = self.snapshot()
        with self._compiling:
            key = self._logic(job), self.previews.epoch
            if self._compiled is None or self._compiled[0] != key:
                try:
                    self._compiled = key, job.compile(job.environment())
                except JobError as error:
                    self._compiled = key, Compiled(Plan(job.name, ()), [*job.syntax_errors, error])
            return job, self._compiled[1]

    def findings(self) -> Json:
        job, compiled = self.compiled()
        nodes = [vertex.node for vertex in job.graph.vertices.values()]
        errors = [problem(error) for error in compiled.errors]
        for found, error in zip(errors, compiled.errors, strict=True):
            if not error.node and (span := error.span) and span.document == job.document:
                found["node"] = next((n.name for n in nodes if n.span.start <= span.start <= n.span.end), None)
        return {"errors": errors, "notices": [{"node": one.node, "message": one.text} for one in compiled.notices]}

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
                past, future, result = self._past, self._future, {}
                if command == "undo" and past:
                    text, past, future = past[-1], past[:-1], [*future, self.job.text]
                    job = self._rewritten(text)
                elif command == "redo" and future:
                    text, past, future = future[-1], [*past, self.job.text], future[:-1]
                    job = self._rewritten(text)
                else:
                    bench = self._bench()
                    result = {} if command in ("undo", "redo") else commands.apply(bench, command, values)
                    if (job := bench.job).text != self.job.text:
                        past, future = [*past[-_UNDO_DEPTH:], self.job.text], []
                self._store(job, written=cell is not None)
                self._past, self._future, self._typing = past, future, False
                return {**result, "text": self.job.text}
            finally:
                self.publish("scene", self.scene())

    def link_choices(self, source: str, target: str) -> Json:
        return links.choices(self._bench(), source, target)

    def copy(self, nodes: list[str]) -> Json:
        return {"text": clipboard.copied(self._bench(), nodes)}

    def details(self, node: str) -> Json:
        job, compiled = self.compiled()
        return details.details(Bench(job, lambda: compiled), node)

    def try_expression(self, **values: Any) -> Json:
        return trials.try_expression(self._bench(), **values)

    def try_body(self, node: str, text: str) -> Json:
        return trials.try_body(self._bench(), node, text)

    def files(self, typed: str) -> Json:
        return details.files(self.job.environment().workdir, typed)

    def functions(self, java: bool) -> Json:
        return {"words": [asdict(word) for word in functions(java)]}

    def choose_context(self, context: str) -> Json:
        self.job.choices = {**self.job.choices, "context": context}
        self.publish("scene", self.scene())
        return {}

    def refresh(self) -> Json:
        self.previews.clear()
        self.previews.epoch += 1
        return {}

    def rows(self, ref: str, start: int = 0, size: int = 50, **view: Any) -> Json:
        return self.previews.grid(self.snapshot(), ref).page(max(0, start), min(size, 500), **view)

    def profiles(self, ref: str, exact: bool) -> Json:
        return self.previews.grid(self.snapshot(), ref).profiles(exact)

    def sql(self, ref: str) -> Json:
        return {"sql": self.previews.grid(self.snapshot(), ref).preview.sql()}

    def lineage(self, ref: str, column: str) -> Json:
        job, compiled = self.compiled()
        return trace(job.graph, compiled, ref, column)

    def run(self, capture: bool = False) -> Run:
        with self._editing:
            if self.watched and not self.watched.done.is_set():
                raise JobError(f"{self.job.name} is already running")
            about = {"logic": str(hash(self._logic(self.job)))}
            self.watched = watched = Watched(self.snapshot(), lambda state: self.publish("progress", state | about))
        self.previews.stop()
        try:
            return watched.go(capture)
        finally:
            self.previews.epoch += 1

    def start(self) -> Json:
        """Runs the job for the toolbar. A failure is part of its progress."""
        with suppress(JobError):
            self.run(capture=True)
        return {}

    def stop(self) -> Json:
        if self.watched:
            self.watched.stop()
        return {}

    def export(self, path: str, overwrite: bool = False) -> Json:
        if Path(path).expanduser().exists() and not overwrite:
            return {"exists": True}
        return {"path": str(self.snapshot().export(path))}

    def close(self) -> None:
        self.publish = lambda name, value: None
        self.stop()
        self.previews.clear()

    def _bench(self) -> Bench:
        return Bench(self.snapshot(), lambda: self.compiled()[1])

    def _store(self, job: Job, written: bool) -> None:
        if isinstance(self.home, File):
            if job.text != self.job.text:
                self.home.write(job.text)
        elif written:
            self.home.text = job.text
        # The notebook's variable holds this very Job, so it is changed in place.
        vars(self.job).update(vars(job))

    def _adopt(self, cell: str | None) -> bool:
        text = self.home.read() if isinstance(self.home, File) else cell
        if text is None:
            return False
        if isinstance(self.home, Cell):
            self.home.text = text
        if text == self.job.text:
            return False
        # A spell of typing is one step to undo. IPython ends a cell with a line break, which is none.
        if not self._typing and text.rstrip() != self.job.text.rstrip():
            self._past, self._future, self._typing = [*self._past[-_UNDO_DEPTH:], self.job.text], [], True
        self.job.rewrite(replace(self.job.document, text=text))
        return True

    def _rewritten(self, text: str) -> Job:
        job = self.snapshot()
        job.rewrite(replace(job.document, text=text))
        return job

    @staticmethod
    def _logic(job: Job) -> tuple[str, object]:
        """What the findings depend on: the context, and the text less a layout at its end."""
        last = job.model.statements[-1] if job.model.statements else None
        end = last.span.start if isinstance(last, Layout) and not job.syntax_errors else None
        return job.text[:end].rstrip(), job.choices.get("context")
