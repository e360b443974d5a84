"""What executing a job's cell does."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from talend_nb.errors import Document, JobError
from talend_nb.job import Job
from talend_nb.notebook.editor.editor import Editor
from talend_nb.notebook.editor.snapshot import Snapshot
from talend_nb.notebook.editor.text_sources import Cell, File, Script
from talend_nb.notebook.scene.shapes import Json

if TYPE_CHECKING:
    from talend_nb.notebook.editor.widget import EditorView

_PREVIEW_SECONDS = 1.0
"""How many seconds a cell waits for the rows of its static picture."""
_SNAPSHOT_ROWS = 5


class CellEditors:
    """The editors of one shell."""

    def __init__(self, shell: InteractiveShell):
        self.shell = shell
        self.views: dict[object, EditorView] = {}
        shell.events.register("post_run_cell", self._executed)

    def open_cell(self, line: str, name: str, text: str, choices: Mapping[str, Any], run: bool) -> None:
        stored_in = Cell(self._cell_id(), text)
        text = self._with_held_edits(line, self.views.get(stored_in.id or name), stored_in)
        self._show(
            Editor(Job(Document(name, text, first_line=2), **choices), stored_in), stored_in.id or name, name, run
        )

    def open_file(self, job: Job, name: str, run: bool) -> None:
        assert job.path
        path = job.path.absolute()
        editor = Editor(job, Script(path, job.text) if job.graph.packed else File(path))
        editor.sync()
        self._show(editor, (self._cell_id(), path), name, run)

    def _show(self, editor: Editor, key: object, name: str, run: bool) -> None:
        if old := self.views.pop(key, None):
            editor.history = old.editor.history.changed(old.editor.job.text, editor.job.text, typed=True)
            old.retire()
        self.shell.user_ns[name] = editor.job
        view, snapshot = None, Snapshot(editor)
        if "text/html" in self.shell.display_formatter.active_types:
            from talend_nb.notebook.editor.widget import EditorView

            view = self.views[key] = EditorView(editor, name, snapshot)
            display(view)
        ended = editor.run() if run else None
        rows = _first_rows(editor) if view and not (ended and ended.error) else None
        if view and rows:
            view.companion.setup = {**view.companion.setup, "first": rows["ref"]}
        snapshot.show(rows, errors=not run)  # those of a run are raised
        if ended and ended.error:
            ended.error.run = ended
            raise ended.error

    def _with_held_edits(self, line: str, view: EditorView | None, stored_in: Cell) -> str:
        """Edits that could not be written into the cell go into it now, unless it has been typed in since."""
        if view is None or not isinstance(before := view.editor.stored_in, Cell) or not view.editor.held:
            return stored_in.text
        held = view.editor.job.text
        if stored_in.text.strip() == before.text.strip():
            self.shell.set_next_input(f"%%tjob {line.strip()}\n{held}", replace=True)
            stored_in.text = held
        elif stored_in.text.strip() != held.strip():
            print(f"The cell and the canvas were both changed. The cell is kept; the canvas had this:\n\n{held}")
        return stored_in.text

    def _cell_id(self) -> str | None:
        kernel = getattr(self.shell, "kernel", None)
        return kernel.get_parent().get("metadata", {}).get("cellId") if kernel else None

    def _executed(self, _result: object) -> None:
        """Any cell may have changed a data frame that a job reads."""
        for view in self.views.values():
            view.editor.previews.epoch += 1


def _first_rows(editor: Editor) -> Json | None:
    """The first rows of the job's first result, if they come quickly."""
    graph, refs = editor.job.graph, editor.work().compiled().flows
    feeding = {link.source for link in graph.links}
    ends = [ref for ref in refs if ref.partition(".")[0] in graph.vertices.keys() - feeding]
    ends.sort(key=lambda ref: not graph.vertices[ref.partition(".")[0]].links)
    timer = threading.Timer(_PREVIEW_SECONDS, editor.previews.stop)
    with suppress(JobError):
        for ref in ends[:1]:
            grid = editor.grid(ref)
            timer.start()
            try:
                return grid.page(0, _SNAPSHOT_ROWS)
            finally:
                timer.cancel()
    return None
