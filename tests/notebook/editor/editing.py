"""An editor as the browser drives it, with a cell that takes every edit."""

import textwrap

from talend_nb import Job
from talend_nb.errors import Document
from talend_nb.notebook.editor.editor import Editor
from talend_nb.notebook.editor.text_sources import Cell


def editor_of(text, **choices):
    text = text if "\r" in text else textwrap.dedent(text).lstrip("\n")  # which may drop a blank line's \r
    return Editor(Job(Document("job", text, 2), **choices), Cell("cell", text))


def edit(editor, command, **values):
    return editor.edit(command, values, editor.job.text)["text"]


def link_between(editor, source, target):
    return next(one["id"] for one in editor.scene()["links"] if (one["source"], one["target"]) == (source, target))
