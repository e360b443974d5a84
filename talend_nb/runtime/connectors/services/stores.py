"""Rows on servers. A file is read from a local copy, and written as one that is uploaded at commit."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from talend_nb.errors import DataError, JobError
from talend_nb.runtime import temporary
from talend_nb.runtime.changes import Append, Replace
from talend_nb.runtime.connectors.data_sets import data_among, parts_in
from talend_nb.runtime.connectors.services.places import Place, RemotePath
from talend_nb.runtime.drafts import Draft, Final, stand_in
from talend_nb.runtime.session import Environment, is_folder_of_parts, is_remote
from talend_nb.runtime.undo import UndoLog

if TYPE_CHECKING:
    from talend_nb.runtime.passes import Pass


class Copies:
    """A folder that lasts for as long as anything refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=temporary.home()))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def downloaded(url: str, environment: Environment, missing_ok: bool) -> list[tuple[str, Path, Copies]]:
    """The name and the local copy of each file that a URL or a pattern names."""
    place, copies, found = Place(url, environment.logins), Copies(), []
    with place.connect() as remote:
        for index, one in enumerate(matching(remote, missing_ok, parts=is_folder_of_parts(url))):
            one.download(local := copies.folder / f"{index}{one.suffix}")
            found.append((place.name_of(one.path), local, copies))
    return found


def matching(remote: RemotePath, missing_ok: bool, parts: bool) -> list[RemotePath]:
    """The file, or those that match a pattern, in name order. With `parts`, a folder stands for its part files."""
    name = remote.place.name
    if "*" in remote.path or "?" in remote.path:
        with remote.asking() as store:
            matches = store.glob(remote.path.replace("[", "[[]"), detail=True)
        found = [replace(remote, path=path, listed=matches[path]) for path in data_among(list(matches), remote.path)]
        found = [one for one in found if not one.is_dir()]
    elif (facts := remote.facts()).get("type") != "directory":
        found = [replace(remote, listed=facts)] if facts else []
    elif parts:
        found = list(parts_in(remote, name))
    else:
        raise DataError(f"{name} is a folder, not a file", hint='To read its files, end the path with "/*".')
    if not found and not missing_ok:
        raise DataError(f"no file matches {name}")
    return sorted(found, key=lambda one: one.path)


def draft_of(
    job: Pass, written: str, node: str, append: bool = False, edits: bool = False, guarded: bool = False
) -> Draft:
    """A draft of a local or a remote file. One that `edits` reads the old file as its `target`."""
    if is_folder_of_parts(written) and not edits:
        from talend_nb.runtime.connectors.folders import Swap

        return Swap.of(job, written, node, append)
    if not is_remote(written):
        return job.commit.draft(job.session.environment.path(written), node, append, guarded)
    if append and job.session.undo:
        hint = "Append to a local file, or write a new file each time."
        raise JobError("an append to a file on a server cannot be taken back to a checkpoint", hint=hint)
    place = Place(written, job.session.environment.logins)
    return job.commit.add(place.name_of(place.path), node, lambda: _Upload(place, node, append, edits, job.cleanup))


class _Upload(Draft):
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
            (Append.to if self.appending else Replace.of)(self.target).apply()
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
