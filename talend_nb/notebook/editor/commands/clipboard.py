"""Copy and paste. What is copied is job text, so it can be pasted into a cell as well as onto a canvas."""

from __future__ import annotations

from collections.abc import Sequence

from talend_nb.errors import Document, JobError
from talend_nb.expressions.scope import find_name
from talend_nb.job import Job
from talend_nb.language.files import split_cell
from talend_nb.language.model.job import JobStatement, Node, Schema, Trigger
from talend_nb.notebook.editor.commands import positions
from talend_nb.notebook.editor.commands.renames import rename
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, unused
from talend_nb.notebook.editor.scene import pinned, places
from talend_nb.notebook.scene.layout import ROW, SUBJOB_GAP
from talend_nb.notebook.scene.shapes import Json


def copied(work: WorkingCopy, nodes: Sequence[str]) -> str:
    """The components, the schemas that they name and the triggers between them."""
    schemas = {work.vertex(name).option("schema") for name in nodes}

    def wanted(one: JobStatement) -> bool:
        if isinstance(one, Trigger):
            return one.source in nodes and one.target in nodes
        return one.name in schemas if isinstance(one, Schema) else isinstance(one, Node) and one.name in nodes

    return _joined([statement for statement in work.model.statements if wanted(statement)]) + "\n"


def paste(work: WorkingCopy, text: str) -> Json:
    """Components whose names are taken get others. Inputs from outside the pasted text stay as they are."""
    clip = WorkingCopy(Job(Document("pasted", (split_cell(text) or ("", text))[1])))
    if clip.job.syntax_errors or not clip.graph.vertices:
        raise JobError("the clipboard holds no components")
    for name in list(clip.graph.vertices):
        if find_name(name, work.graph.vertices):
            rename(clip, name, unused(name, [*work.graph.vertices, *clip.graph.vertices]))
    known = {schema.name for schema in work.model.all(Schema)}
    statements = [
        one
        for one in clip.model.statements
        if isinstance(one, Node | Trigger) or (isinstance(one, Schema) and one.name not in known)
    ]
    arranged = places(work.graph) if pinned(work.graph) else None
    with work.step() as draft:
        draft.add_text(_joined(statements))
    if arranged:
        left, below = min(x for x, _ in arranged.values()), max(y for _, y in arranged.values()) + ROW
        tidy = places(clip.graph)
        positions.move(work, {name: (left + x, below + SUBJOB_GAP + y) for name, (x, y) in tidy.items()})
    return {"select": list(clip.graph.vertices)}


def _joined(statements: Sequence[JobStatement]) -> str:
    texts = [statement.span.text for statement in statements]
    return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)
