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
from talend_nb.errors import JobError
from talend_nb.expressions.scope import spelt
from talend_nb.job import Job
from talend_nb.language.edits import Draft
from talend_nb.model.job import JobModel, Link
from talend_nb.model.values import Entry
from talend_nb.notebook.scene import link_id


class Bench:
    def __init__(self, job: Job, compiled: Callable[[], Compiled] | None = None):
        self.job = copy(job)
        self.compiled = compiled or (lambda: job.compile(job.environment()))
        """The job as it was before the edit, for the columns of its ports."""

    @property
    def graph(self) -> Graph:
        return self.job.graph

    @property
    def model(self) -> JobModel:
        return self.job.model

    @contextmanager
    def step(self) -> Iterator[Draft]:
        """Afterwards the model is that of the new text, and all that was taken from the old one is out of date."""
        draft, mistakes = Draft(self.model), len(self.job.syntax_errors)
        yield draft
        if (text := draft.text()) != self.job.text:
            self.job.rewrite(replace(self.job.document, text=text))
        if len(self.job.syntax_errors) > mistakes:
            raise refusal(self.job.syntax_errors[-1])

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
        if name.casefold() in RESERVED or spelt(name, self.graph.vertices):
            raise JobError(f'the name "{name}" is taken', hint="Choose another.")


def refusal(error: JobError) -> JobError:
    """An error of a text that will not be kept, and so without its place."""
    return JobError(error.message, hint=error.hint)


def require_plain(name: str) -> None:
    if not re.fullmatch(r"[^\W\d]\w*", name) or name == "as":
        raise JobError(f'"{name}" cannot be a name', hint="Use letters, digits and underscores; start with a letter.")


def unused(wish: str, taken: Iterable[str]) -> str:
    """The wish, or it with the lowest number that makes it free."""
    known = {name.casefold() for name in (*taken, *RESERVED)}
    if wish.casefold() not in known:
        return wish
    stem = wish.rstrip("0123456789")
    return next(name for number in count(2) if (name := f"{stem}{number}").casefold() not in known)
