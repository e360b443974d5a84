"""What sinks write to. A draft reaches its target only when the pass commits."""

from __future__ import annotations

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from talend_nb.runtime.durability.changes import Append, Change, Replacement, beside
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.system import temporary


@dataclass(frozen=True)
class Undoable:
    """A step of a commit that only the process which took it can take back."""

    name: str
    apply: Callable[[], object]
    undo: Callable[[], object]


@dataclass(frozen=True)
class Final:
    """A step of a commit that cannot be taken back."""

    name: str
    apply: Callable[[], object]


class Draft(ABC):
    def __init__(self, target: Path, node: str, append: bool, cleanup: ExitStack):
        self.target = target
        """Where a writer finds the old content."""
        self.node = node
        self.unwanted = False
        """Set if there is to be no file at all."""
        self.appending = append and target.exists() and target.stat().st_size > 0
        self.file: BinaryIO = beside(target, "draft").open("xb")
        cleanup.callback(self._abandon)

    @abstractmethod
    def prepare(self, undo: UndoLog | None) -> Change | Undoable | Final:
        """Does all that leaves the target alone, once `file` is closed. Gives the step that remains."""

    def _abandon(self) -> None:
        with suppress(OSError):  # on a full disk, closing fails again and would hide the first error
            self.file.close()


def stand_in(cleanup: ExitStack, suffix: str = "") -> Path:
    """The `target` of a draft that is not for a local file."""
    return Path(cleanup.enter_context(temporary.folder()), f"file{suffix}")


class FileDraft(Draft):
    def __init__(self, target: Path, node: str, append: bool, cleanup: ExitStack):
        super().__init__(target, node, append, cleanup)
        if target.exists():
            copy_access(target, Path(self.file.name))

    def prepare(self, undo: UndoLog | None) -> Change:
        if self.unwanted:
            os.unlink(self.file.name)
            if undo and self.target.exists():
                undo.removing(self.target)
        elif self.appending:
            append = Append.to(self.target)
            if undo:
                undo.appending(append)
            return append
        elif undo:
            undo.writing(self.target, Path(self.file.name))
        return Replacement.of(self.target)


def copy_access(old: Path, new: Path) -> None:
    """Gives a file the owner, group, mode and access list of the one that it replaces, as far as this user may."""
    facts = old.stat()
    if hasattr(os, "chown"):
        try:
            os.chown(new, facts.st_uid, facts.st_gid)
        except OSError:
            with suppress(OSError):
                os.chown(new, -1, facts.st_gid)
    os.chmod(new, stat.S_IMODE(facts.st_mode))
    if hasattr(os, "getxattr"):
        with suppress(OSError):
            os.setxattr(new, "system.posix_acl_access", os.getxattr(old, "system.posix_acl_access"))
