"""The draft of a file on a server: a local file that is uploaded at commit."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import replace

from talend_nb.errors import JobError
from talend_nb.runtime.durability.changes import Append, Replacement
from talend_nb.runtime.durability.drafts import Draft, Final, stand_in
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.storage.remote import Place


class Upload(Draft):
    """Where there are real folders, it is sent under another name and then renamed."""

    def __init__(self, place: Place, node: str, append: bool, edits: bool, cleanup: ExitStack):
        self._place = place
        self._side: str | None = None
        with place.connect() as remote:
            local = stand_in(cleanup, remote.suffix)
            kind = remote.facts().get("type")
            if kind == "directory" or not remote.name:
                raise JobError(f"{place.name} is a folder")
            if kind and (append or edits):
                remote.download(local)
        super().__init__(local, node, append, cleanup)
        cleanup.callback(self._remove_side)

    def prepare(self, undo: UndoLog | None) -> Final:
        if not self.unwanted:
            (Append.to if self.appending else Replacement.of)(self.target).apply()
            with self._place.connect() as remote:
                if not remote.holds_objects:
                    self._side = (side := remote.beside()).path
                    side.send(self.target)
        return Final(self._place.name, self._publish)

    def _publish(self) -> None:
        with self._place.connect() as remote:
            if self._side:
                replace(remote, path=self._side).replace(remote)
            elif not self.unwanted:
                remote.send(self.target)
            elif remote.exists():
                remote.unlink()
        self._side = None

    def _remove_side(self) -> None:
        if self._side:
            with suppress(JobError), self._place.connect() as remote:
                replace(remote, path=self._side).unlink()
