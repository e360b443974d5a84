"""The output that holds a job's static picture, and updates it after each edit and run."""

from __future__ import annotations

import os
import threading

from IPython.display import DisplayHandle

from talend_nb.notebook.editor.editor import Editor
from talend_nb.notebook.editor.picture import picture
from talend_nb.notebook.editor.scene import scene
from talend_nb.notebook.scene.shapes import Json


class Snapshot:
    def __init__(self, editor: Editor):
        self.mark = f"tj-snapshot-{os.urandom(6).hex()}"
        """The class by which a live editor hides it."""
        self._editor = editor
        self._handle = DisplayHandle()
        self._shown: tuple[str, object] | None = None
        self._lock = threading.Lock()

    def show(self, rows: Json | None, errors: bool) -> None:
        with self._lock:
            self._handle.display(self._bundle(rows, errors), raw=True)

    def refresh(self) -> None:
        """Looking around changes nothing in the notebook: only an edit or a run does."""
        with self._lock:
            if self._shown not in (None, self._version()):
                self._handle.update(self._bundle(None, errors=True), raw=True)

    def _version(self) -> tuple[str, object]:
        return self._editor.job.text.rstrip(), self._editor.last_run()

    def _bundle(self, rows: Json | None, errors: bool) -> Json:
        editor, self._shown = self._editor, self._version()
        work, run = editor.work(), editor.last_run()
        compiled = work.compiled()
        notes = [str(error) for error in compiled.errors] * errors + [f"Note: {one}" for one in compiled.notices]
        return picture(
            scene(work.job.graph), run.counts if run else {}, rows, notes + [repr(run)] * bool(run), self.mark
        )
