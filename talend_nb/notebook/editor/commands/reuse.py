"""Test cases, and the outputs of a joblet."""

from __future__ import annotations

from talend_nb.errors import JobError
from talend_nb.language.model.job import JobletOutput
from talend_nb.language.model.values import Input
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, refusal, require_plain


def add_test(work: WorkingCopy, node: str) -> None:
    """A `test` block with the component's present input and output."""
    try:
        text = work.job.capture_test(work.vertex(node).node.name)
    except JobError as error:
        raise refusal(error) from None
    with work.step() as draft:
        draft.add_text(text.strip("\n"))


def expose(work: WorkingCopy, source: str, name: str) -> None:
    """Makes a port inside a joblet one of the joblet's own, or the source of one that it has."""
    require_plain(name)
    node, _, port = source.partition(".")
    old = next((one for one in work.model.all(JobletOutput) if one.name == name), None)
    with work.step() as draft:
        if old:
            draft.replace(old.source.span, source)
        else:
            draft.add(JobletOutput(name, Input(node, port or None)))
