"""A copy of the job to work on, so that an edit of several steps is made whole or not at all."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import count

from talend_nb.compiler.build import Compiled
from talend_nb.compiler.graph import RESERVED, Graph, Vertex
from talend_nb.compiler.preview import Preview
from talend_nb.components.joblets import JobletInput
from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.job import Job
from talend_nb.language.edits import TextEdits
from talend_nb.language.model.job import Joblet, JobModel, Link
from talend_nb.language.model.values import Entry
from talend_nb.notebook.editor.inference_cache import InferenceCache
from talend_nb.notebook.editor.scene import link_id


class WorkingCopy:
    """`inside` leads to the joblet that is being worked on: each name is that of a component which uses one."""

    def __init__(
        self,
        job: Job,
        inside: Sequence[str] = (),
        inferences: InferenceCache | None = None,
        compile: Callable[[Job], Compiled] | None = None,
    ):
        job.graph  # noqa: B018 - so that the copies share it
        self.job, self._original = copy(job), copy(job)
        self.inside = tuple(inside)
        self.inferences = inferences or InferenceCache()
        self._compile = compile or self.inferences.compile
        self._focus()

    def copy(self) -> WorkingCopy:
        return WorkingCopy(self.job, self.inside, self.inferences)

    @property
    def model(self) -> JobModel:
        return self.graph.model

    @property
    def prefix(self) -> str:
        return "".join(f"{name}/" for name in self.inside)

    def local(self, node: str | None) -> str | None:
        """The component here that is, or holds, one of the whole job's."""
        return node.removeprefix(self.prefix).partition("/")[0] if node and node.startswith(self.prefix) else None

    def compiled(self) -> Compiled:
        """The job as it was before the edit, with its ports under the names that they have here."""
        whole = self._compile(self._original)
        inner = {ref.removeprefix(self.prefix): flow for ref, flow in whole.flows.items() if self.local(ref)}
        return replace(whole, flows=inner)

    def preview(self, ref: str) -> Preview:
        return self.inferences.preview(self.job, self.prefix + ref)

    def rewrite(self, text: str) -> None:
        if text != self.job.text:
            self.job.rewrite(replace(self.job.document, text=text))
            self._focus()

    @contextmanager
    def step(self) -> Iterator[TextEdits]:
        """Afterwards the model is that of the new text, and all that was taken from the old one is out of date."""
        if self.joblet and self.joblet.span.document != self.job.document:
            file = self.joblet.span.document.name
            raise JobError(f"this joblet is defined in {file}", hint=f"Edit it there, such as with %tjob load {file}.")
        draft, mistakes = TextEdits(self.job.model, self.joblet), len(self.job.syntax_errors)
        yield draft
        self.rewrite(draft.text())
        if len(self.job.syntax_errors) > mistakes:
            raise refusal(self.job.syntax_errors[-1])

    def _focus(self) -> None:
        self.graph: Graph = self.job.graph
        self.joblet: Joblet | None = None
        for depth, name in enumerate(self.inside):
            if not (joblet := name in self.graph.vertices and self.graph.vertices[name].joblet):
                self.inside = self.inside[:depth]
                break
            self.graph, self.joblet = self.graph.inside(joblet), joblet

    def written(self, name: str) -> Vertex:
        """A component that has a line of its own, as the input of a joblet has not."""
        if (vertex := self.vertex(name)).component is JobletInput:
            raise JobError(f"{name} is an input of the joblet", hint="Those are named on the joblet's first line.")
        return vertex

    def vertex(self, name: str) -> Vertex:
        if name not in self.graph.vertices:
            raise JobError(f'there is no component "{name}" any more')
        return self.graph.vertices[name]

    def known(self, name: str) -> Vertex:
        """A component whose line can be read, and whose type exists."""
        vertex = self.vertex(name)
        if vertex.component is None:
            raise JobError(f"the line of {name} has a mistake", hint="Put it right in the text first.")
        return vertex

    def link(self, id: str) -> Link:
        if not (found := next((link for link in self.graph.links if link_id(link) == id), None)):
            raise JobError("that link is not there any more")
        return found

    def is_java(self, vertex: Vertex) -> bool:
        return self.graph.dialect(vertex) == "java"

    def set_entries(self, vertex: Vertex, entries: Sequence[Entry]) -> None:
        with self.step() as draft:
            draft.change_lines(vertex.node, vertex.entries, entries)

    def require_free(self, name: str) -> None:
        require_plain(name)
        if name.casefold() in RESERVED or find_name(name, self.graph.vertices):
            raise JobError(f'the name "{name}" is taken', hint="Choose another.")


def refusal(error: JobError) -> JobError:
    """An error of a text that will not be kept, and so without its place."""
    return JobError(error.message, hint=error.hint)


def require_plain(name: str) -> None:
    if not re.fullmatch(r"[^\W\d]\w*", name) or name == "as":
        raise JobError(f'"{name}" cannot be a name', hint="Use letters, digits and underscores; start with a letter.")


def unused(preferred: str, taken: Iterable[str]) -> str:
    """The preferred name, or that with the lowest number that makes it free."""
    known = {name.casefold() for name in (*taken, *RESERVED)}
    if preferred.casefold() not in known:
        return preferred
    stem = preferred.rstrip("0123456789")
    return next(name for number in count(2) if (name := f"{stem}{number}").casefold() not in known)
