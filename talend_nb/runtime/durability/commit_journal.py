"""The journal of a commit, from which a later run finishes or undoes one that was killed.

It lies beside the commit's first target. The other targets, and the working directory, have a pointer to it. Its first
line lists the changes. A second line marks the point of no return; it and any later one list the steps that are left.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.durability.changes import Append, Change, ReplaceFolder, Replacement, beside, listed
from talend_nb.runtime.system.locks import try_lock

FORMAT = 1
Warn = Callable[[str], object]
_KINDS: dict[str, type[Change]] = {"append": Append, "replace": Replacement, "folder": ReplaceFolder}
_NAMES = {kind: name for name, kind in _KINDS.items()}


class CommitJournal:
    def __init__(self, changes: Sequence[Change], workdir: Path | None):
        self._changes = changes
        self._id = os.urandom(8).hex()
        self._path, *self._pointers = (beside(change.target, "commit") for change in changes)
        self._in_workdir = workdir and _pointers_in(workdir) / self._id
        self._first_line = 0

    def begin(self, locked: Collection[Path]) -> None:
        """`locked` are the targets whose locks the run holds. They guard the others."""
        changes = [
            vars(one)
            | {"target": _way(self._path, one.target), "kind": _NAMES[type(one)], "locked": one.target in locked}
            for one in self._changes
        ]
        self._first_line = _add(self._path, {"format": FORMAT, "id": self._id, "changes": changes})
        for pointer in self._pointers:
            self._point(pointer)
        if self._in_workdir:
            with suppress(OSError):  # a job needs no right to write there
                self._in_workdir.parent.mkdir(parents=True, exist_ok=True)
                self._point(self._in_workdir)

    def keep(self, left: Sequence[str]) -> None:
        """From now on the files stay. `left` names what is still to be committed."""
        _add(self._path, {"left": left})

    def turn_back(self) -> None:
        if self._first_line:
            os.truncate(self._path, self._first_line)

    def remove(self) -> None:
        for path in (*reversed(self._pointers), self._path, self._in_workdir):
            with suppress(OSError):
                if path:
                    path.unlink()

    def _point(self, pointer: Path) -> None:
        _add(pointer, {"format": FORMAT, "id": self._id, "journal": _way(pointer, self._path)})


def recover(target: Path, held: Collection[Path], warn: Warn) -> bool:
    """Settles the killed commit that the target was part of, if any. False if another run is at work on its files.

    `held` are the targets whose locks the caller holds.
    """
    marker = beside(target, "commit")
    if not marker.exists():
        return True
    if journal := _journal_of(marker):
        return _settle(journal, held, warn, seconds=1)
    with ExitStack() as locks:
        if target not in held and not locks.enter_context(try_lock(beside(target, "lock"))):
            return False
        if _lines(marker):
            warn(f"a run was killed while it wrote {target}, and its journal is gone, so the file is left as it is")
        marker.unlink(missing_ok=True)
    return True


def recover_in(workdir: Path, warn: Warn) -> None:
    """Settles the commits of the runs that were killed in a working directory."""
    with suppress(OSError):
        for pointer in sorted(_pointers_in(workdir).iterdir()):
            try:
                journal = _journal_of(pointer)
                # One that is still empty may be in the making.
                if _settle(journal, (), warn, seconds=0) if journal else _lines(pointer):
                    pointer.unlink(missing_ok=True)
            except (OSError, JobError) as error:
                warn(f"the files of a run that was killed cannot be put in order: {error}")


def undo_all(changes: Sequence[Change], warn: Warn) -> list[Change]:
    """Gives those that could be undone."""
    undone = []
    for change in reversed(changes):
        if change.undo():
            undone.append(change)
        else:
            warn(f"{change.target} has been changed by something else, and is left as it is: check it")
    return undone[::-1]


def _settle(journal: Path, held: Collection[Path], warn: Warn, seconds: float) -> bool:
    with ExitStack() as locks:
        seen = _lines(journal)[:1]
        for change, locked in _changes(journal, seen):
            lock = beside(change.target, "lock")
            if locked and change.target not in held and not locks.enter_context(try_lock(lock, seconds)):
                return False
        lines = _lines(journal)
        if not lines or lines[:1] != seen:  # its own run, or another, has just settled it
            return True
        changes = [change for change, _ in _changes(journal, lines)]
        if len(lines) > 1:
            left = lines[-1]["left"]
            doubt = f". It may not have committed {listed(left)}: check that" if left else ""
            warn(f"a run was killed as it finished its commit, so its changes to {_names(changes)} are kept{doubt}")
        elif undone := undo_all(changes, warn):
            warn(f"a run was killed during its commit, so its changes to {_names(undone)} are undone")
        for change in reversed(changes):
            change.clear()
            beside(change.target, "commit").unlink()
    return True


def _changes(journal: Path, lines: list[dict[str, Any]]) -> Iterable[tuple[Change, bool]]:
    """Those whose targets still point to this journal, and whether each has a lock of its own."""
    for entry in map(dict, lines[0]["changes"] if lines else ()):
        target, kind, locked = _end(journal, entry.pop("target")), _KINDS[entry.pop("kind")], entry.pop("locked")
        if _id_of(beside(target, "commit")) == lines[0]["id"]:
            yield kind(target, **entry), locked


def _journal_of(marker: Path) -> Path | None:
    for first in _lines(marker)[:1]:
        journal = _end(marker, first.get("journal", marker.name))
        if _id_of(journal) == first["id"]:
            return journal
    return None


def _id_of(marker: Path) -> str | None:
    return next((line["id"] for line in _lines(marker)), None)


def _lines(path: Path) -> list[dict[str, Any]]:
    """A line that the kill has cut short was never acted on."""
    try:
        lines = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
        newer = bool(lines) and lines[0]["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, LookupError, TypeError):
        raise JobError(f"{path} is damaged", hint="Check the files beside it, and then remove it.") from None
    if newer:
        raise JobError(f"{path} was left by a newer talend_nb", hint="Run a job here with that version.")
    return lines


def _add(path: Path, line: dict[str, Any]) -> int:
    with path.open("ab") as file:
        return file.write(json.dumps(line).encode() + b"\n")


def _way(start: Path, end: Path) -> str:
    """Relative, so that a folder can be moved, and a copy of it does not lead to the original."""
    return os.path.relpath(end, start.parent) if start.drive == end.drive else str(end)


def _end(start: Path, way: str) -> Path:
    return Path(os.path.normpath(start.parent / way))


def _pointers_in(workdir: Path) -> Path:
    return Path(os.path.realpath(workdir / ".tjob" / "commits"))


def _names(changes: Iterable[Change]) -> str:
    return listed([str(change.target) for change in changes])
