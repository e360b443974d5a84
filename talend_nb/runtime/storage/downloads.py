"""Local copies of the files on a server that a URL or a pattern names."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path

from talend_nb.errors import DataError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.storage.data_sets import data_among, parts_in
from talend_nb.runtime.storage.remote import Place, RemotePath
from talend_nb.runtime.system import temporary
from talend_nb.runtime.system.path_kinds import is_folder_of_parts


class Copies:
    """A folder that lasts for as long as anything refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=temporary.root()))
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
