"""Folders of part files, as Hadoop and Spark keep a data set: a path that ends in a slash names one."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.paths import AnyPath, located, require_removable
from talend_nb.runtime.durability.changes import Change, ReplaceFolder, side_name
from talend_nb.runtime.durability.drafts import Draft, Undoable, copy_access, stand_in
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.system.path_kinds import is_folder_of_parts


def part_name(folder: str, number: int) -> str:
    """The parts of `orders.csv.gz/` end in `.csv.gz`."""
    return f"part-{number:05}{''.join(Path(folder).suffixes[-2:])}"


class Swap(Draft):
    """A folder of parts, or a file, that is made beside its target and then renamed.

    What is written to the draft's own `file` becomes the only part.
    """

    @classmethod
    def of(cls, pass_: Pass, written: str, node: str, append: bool = False) -> Swap:
        if append:
            raise JobError("rows cannot be appended to a folder of part files", hint="Write a new folder each time.")
        place = located(pass_, written)
        place = place.resolve() if isinstance(place, Path) else place
        swap = pass_.commit.add(
            place if isinstance(place, Path) else str(place), node, lambda: cls(pass_, place, written, node)
        )
        assert isinstance(swap, cls)
        return swap

    def __init__(self, pass_: Pass, place: AnyPath, written: str, node: str):
        self._place, self._folder = place, written if is_folder_of_parts(written) else None
        self._in_place = False
        # On a disk the name is fixed and locked, so that the next run clears up after one that was killed.
        mark = "parts" if isinstance(place, Path) else os.urandom(4).hex()
        self.scratch = place.parent / side_name(place.name, mark)
        self.new: AnyPath = self.scratch / "new"
        """What will take the target's place."""
        self._before: AnyPath = self.scratch / "old"
        if self._folder:
            require_removable(place, pass_)
        if isinstance(place, Path):
            pass_.commit.claim(ReplaceFolder(place), node)
        else:
            pass_.cleanup.callback(self._clear_up)
        self._require_replaceable()
        self.scratch.mkdir()
        if self._folder:
            self.new.mkdir()
        super().__init__(stand_in(pass_.cleanup), node, False, pass_.cleanup)

    def prepare(self, undo: UndoLog | None) -> Change | Undoable:
        if self._folder and not list(self.new.iterdir()):
            _put(Path(self.file.name), self.new / part_name(self._folder, 0))
        if self._folder:
            self.target.touch()
            _put(self.target, self.new / "_SUCCESS")
        self._require_replaceable()
        if not isinstance(self._place, Path):
            return Undoable(str(self._place), self._rename_on_server, self._rename_back)
        if self._place.exists():
            copy_access(self._place, Path(str(self.new)))
        return ReplaceFolder.of(self._place)

    def _rename_on_server(self) -> None:
        if self._place.exists():
            _rename(self._place, self._before)
        _rename(self.new, self._place)
        self._in_place = True

    def _rename_back(self) -> None:
        if self._in_place:
            _rename(self._place, self.new)

    def _require_replaceable(self) -> None:
        if not self._place.exists():
            return
        if self._place.is_dir() != bool(self._folder):
            hint = "A path that ends in a slash names a folder of part files."
            raise JobError(f"{self._place} is {'a file' if self._folder else 'a folder'}", hint=hint)
        for inside in self._place.iterdir() if self._folder else ():
            if inside.is_dir() or not inside.name.removeprefix(".").startswith(("part-", "_SUCCESS")):
                message = f"{self._place} is a folder with more than part files in it, such as {inside.name}"
                raise JobError(message, hint="Name a file in it, or a folder of its own for the parts.")

    def _clear_up(self) -> None:
        """What was set aside goes back, unless something has taken its place."""
        with suppress(JobError):  # a server that is out of reach must not hide the first error
            if self._before.exists() and not self._place.exists():
                _rename(self._before, self._place)
            if not isinstance(self.scratch, Path) and self.scratch.exists():
                self.scratch.remove()


def _put(local: Path, target: AnyPath) -> None:
    if isinstance(target, Path):
        shutil.move(local, target)
    else:
        target.send(local)


def _rename(source: AnyPath, target: AnyPath) -> None:
    source.replace(target)  # type: ignore[arg-type]
