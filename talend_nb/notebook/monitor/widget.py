"""The console as a widget. A thread watches the log, so it stays live while a cell runs."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from pathlib import Path

import anywidget

from talend_nb.errors import JobError
from talend_nb.job import Job
from talend_nb.notebook.monitor.page import SCRIPT, STYLE
from talend_nb.notebook.monitor.views import details, overview
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.log.journal import journal_folder

_PAUSE = 1.0


class Monitor(anywidget.AnyWidget):
    _esm = SCRIPT
    _css = STYLE

    def __init__(self, log: Path, variables: Mapping[str, object]):
        """A failed run can be resumed if its job is among the `variables`."""
        super().__init__()
        self._log_file = log
        self._variables = variables
        self._request: Json = {}
        self._asked = threading.Event()
        self._watching: threading.Event | None = None
        self._shown_in = 0
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<Monitor of {self._log_file.name}>"

    def _receive(self, _widget: object, request: Json, _buffers: object) -> None:
        self._shown_in += {"open": 1, "close": -1}.get(request["name"], 0)
        if request["name"] == "resume":
            threading.Thread(target=self._resume, args=[request["run"]], name="tjob-resume", daemon=True).start()
        elif request["name"] in ("open", "look"):
            self._request = request
            self._asked.set()
        if self._shown_in > 0 and not self._watching:
            self._watching = threading.Event()
            threading.Thread(target=self._watch, args=[self._watching], name="tjob-monitor", daemon=True).start()
        elif self._shown_in <= 0 and self._watching:
            self._watching.set()
            self._watching = None

    def _watch(self, ended: threading.Event) -> None:
        seen, pause = None, 0.0
        while not ended.is_set() and self.comm:
            asked, pause = self._asked.wait(pause), _PAUSE
            self._asked.clear()
            start = time.monotonic()
            try:
                stamp = self._log_file.stat().st_mtime_ns if self._log_file.exists() else 0
                if asked or stamp != seen or any(journal_folder(self._log_file).glob("*.jsonl")):
                    seen = stamp
                    self.send({"view": self._view(self._request)})
            except (JobError, OSError) as error:
                self.send({"problem": str(error)})
            pause = max(pause, 4 * (time.monotonic() - start))  # a large log must not starve the jobs

    def _view(self, request: Json) -> Json:
        view, run = overview(self._log_file, request.get("filters")), request.get("run")
        view["details"] = details(self._log_file, [run]) if run else {}
        return view | {"resumable": run if run and self._resumable(run) else None}

    def _resumable(self, run: str) -> Job | None:
        jobs = (value for value in list(self._variables.values()) if isinstance(value, Job))
        return next((job for job in jobs if (saved := job.checkpoint()) and saved.run_id == run), None)

    def _resume(self, run: str) -> None:
        try:
            if not (job := self._resumable(run)):
                raise JobError("this run can no longer be resumed")
            job.attempt(job.environment(resume=True))
        except JobError as error:
            self.send({"problem": str(error)})
