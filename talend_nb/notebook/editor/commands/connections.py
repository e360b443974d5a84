"""The connections that the forms of database components make and edit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from talend_nb.compiler.connections import settings_of
from talend_nb.components.options import options_of
from talend_nb.errors import JobError
from talend_nb.language.model.job import ConnectionDeclaration, Node
from talend_nb.notebook.editor.commands.settings import Typed, set_options, with_options
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, unused


def own_connection(work: WorkingCopy, node: str) -> ConnectionDeclaration | None:
    """The component's connection, unless that stands in another file or is of no known kind."""
    name = str(work.known(node).option("connection", "")).casefold()
    own = work.job.model.all(ConnectionDeclaration)
    return next((one for one in own if one.name.casefold() == name and settings_of(one.type)), None)


def add_connection(work: WorkingCopy, node: str, kind: str) -> None:
    work.known(node)
    taken = [*work.job.graph.vertices, *(one.name for one in work.job.graph.model.all(ConnectionDeclaration))]
    name = unused("db", taken)
    with work.step() as draft:
        draft.add_before(ConnectionDeclaration(name, kind), work.joblet or work.job.model.all(Node)[0])
    set_options(work, node, {"connection": name})


def set_connection(work: WorkingCopy, node: str, values: Mapping[str, Typed]) -> None:
    if not (old := own_connection(work, node)) or not (settings := settings_of(old.type)):
        raise JobError(f"the connection of {node} is not declared in this job")
    with work.step() as draft:
        draft.change(old, replace(old, options=with_options(old.options, options_of(settings), values, set())))
