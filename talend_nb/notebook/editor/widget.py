"""The editor as widgets: ipycytoscape draws the graph, and a companion adds all the rest."""

from __future__ import annotations

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets
import traitlets
from ipycytoscape import CytoscapeWidget

from talend_nb.errors import JobError, Stopped
from talend_nb.notebook.editor.details import catalog
from talend_nb.notebook.editor.editor import Editor
from talend_nb.notebook.editor.scene import problem
from talend_nb.notebook.editor.snapshot import Snapshot
from talend_nb.notebook.editor.text_sources import Cell
from talend_nb.notebook.scene import svg
from talend_nb.notebook.scene.shapes import MARKS, TILE, Json

_IN_ORDER = ("sync", "edit", "link_choices", "copy", "enter", "variables", "choose_context", "refresh", "stop")
"""Requests that are answered in order, on the kernel's thread."""
_IN_BACKGROUND = (
    "findings",
    "rows",
    "profiles",
    "sql",
    "lineage",
    "start",
    "export",
    "details",
    "files",
    "tables",
    "functions",
    "try_expression",
    "try_body",
)
"""Those that read data, and so are answered on other threads."""


@cache
def _assets(suffix: str) -> dict[str, str]:
    folder = files(__package__) / "static"
    found = sorted((path for path in folder.iterdir() if path.name.endswith(suffix)), key=lambda path: path.name)
    return {path.name: path.read_text(encoding="utf-8") for path in found}


def _script() -> str:
    """anywidget takes one module, so a loader carries the others as text."""
    modules = dict(_assets(".js"))
    loader = modules.pop("loader.js")
    return f"{loader}\nexport default async () => (await load({json.dumps(modules)}, 'main.js')).default();"


class Companion(anywidget.AnyWidget):
    _esm = _script()
    _css = "\n".join([svg.THEME, *_assets(".css").values()])

    setup = traitlets.Dict().tag(sync=True)
    scene = traitlets.Dict().tag(sync=True)
    progress = traitlets.Dict().tag(sync=True)


class _Canvas(CytoscapeWidget):
    @traitlets.observe("graph")
    def _close_replaced(self, change: traitlets.Bunch) -> None:
        """ipycytoscape makes a second graph as it starts, and would leave the first open for good."""
        if isinstance(change.old, ipywidgets.Widget):
            change.old.close()


class EditorView(ipywidgets.Box):
    def __init__(self, editor: Editor, variable: str, snapshot: Snapshot):
        self.editor = editor
        self._snapshot = snapshot
        stored_in = editor.stored_in
        where = {"cell": stored_in.id} if isinstance(stored_in, Cell) else {"file": stored_in.path.name}
        setup: Json = {
            "name": editor.job.name,
            "variable": variable,
            "mark": snapshot.mark,
            "catalog": catalog(),
            **where,
        }
        setup |= {"tile": TILE, "badges": {mark: svg.markup(svg.badge(mark)) for mark in MARKS}}
        self.companion = Companion(setup=setup, scene=editor.scene())
        # Its Node and Edge widgets cannot carry an editor, so its graph stays empty and the companion fills the canvas.
        self.canvas = _Canvas(
            cytoscape_layout={"name": "preset", "fit": False},
            cytoscape_style=[],
            box_selection_enabled=True,
            auto_unselectify=False,
        )
        super().__init__([self.companion, self.canvas])
        self.add_class("tj-root")
        self._workers = ThreadPoolExecutor(8, thread_name_prefix="tjob-editor")
        self._publishing = threading.Lock()
        editor.publish = self._publish
        self.companion.on_msg(self._receive)

    def retire(self) -> None:
        self.editor.close()
        self._workers.shutdown(wait=False, cancel_futures=True)
        for widget in (self, self.companion, self.canvas):
            widget.close()
            widget.layout.close()
        self.canvas.graph.close()

    def __repr__(self) -> str:
        return f"<Editor of {self.editor.job.name}>"

    def _publish(self, name: str, value: Json) -> None:
        with self._publishing:
            setattr(self.companion, name, value)

    def _receive(self, _widget: object, request: Json, _buffers: object) -> None:
        if request["name"] in _IN_BACKGROUND:
            self._workers.submit(self._answer, request)
        elif request["name"] in _IN_ORDER:
            self._answer(request)

    def _answer(self, request: Json) -> None:
        reply: dict[str, Any]
        try:
            reply = {"result": getattr(self.editor, request["name"])(**request["arguments"])}
        except JobError as error:
            reply = {"error": {**problem(error), "stopped": isinstance(error, Stopped)}}
        except Exception as error:  # the browser would wait for ever, and the traceback would reach no cell
            reply = {"error": problem(JobError(f"{type(error).__name__}: {error}"))}
        self.companion.send({"id": request["id"], **reply})
        if request["name"] == "findings":  # asked for after every edit and every run
            self._snapshot.refresh()
