"""Changes to local files that can be taken back, also by a later process.

Each knows enough to prove that a file is still as it left it, and touches no other.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

_CHUNK = 1 << 20
_TAIL = 1 << 16


def side_name(name: str, purpose: str) -> str:
    """Of a hidden file that belongs to another. It is the same in every run, so that the next one finds it."""
    if len(spelt := os.fsencode(name)) > 200:
        name = name[:40] + hashlib.sha256(spelt).hexdigest()[:32]
    return f".{name}.tjob-{purpose}"


@lru_cache(maxsize=64)
def beside(target: Path, purpose: str) -> Path:
    return target.with_name(side_name(target.name, purpose))


def listed(names: Sequence[str]) -> str:
    """For a message. A split can have thousands of parts."""
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def link_or_copy(source: Path, copy: Path) -> None:
    try:
        os.link(source, copy)
    except OSError:  # another file system, or one without hard links
        shutil.copy2(source, copy)


def tail_of(path: Path, end: int) -> str:
    """A hash of the last bytes before `end`."""
    with path.open("rb") as file:
        start = file.seek(max(0, end - _TAIL))
        return hashlib.sha256(file.read(end - start)).hexdigest()


def _stamp(path: Path) -> str | None:
    """Outlasts a rename, but no write. That of a folder covers its files."""
    try:
        facts = path.lstat()
    except FileNotFoundError:
        return None
    if not stat.S_ISDIR(facts.st_mode):
        return f"{facts.st_dev} {facts.st_ino} {facts.st_size} {facts.st_mtime_ns}"
    inside = [(one.name, _stamp(one)) for one in sorted(path.iterdir())]
    return hashlib.sha256(ascii((facts.st_dev, facts.st_ino, inside)).encode()).hexdigest()


@dataclass(frozen=True)
class Change(ABC):
    target: Path

    @property
    def draft(self) -> Path:
        return beside(self.target, "draft")

    @abstractmethod
    def apply(self) -> None: ...

    @abstractmethod
    def undo(self) -> bool:
        """Takes back as much as was applied. False if something else has changed the target, which then stays."""

    def clear(self) -> None:
        """Removes its side files, after which it cannot be undone."""
        self.draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Append(Change):
    start: int
    inode: int | None = None
    device: int | None = None
    tail: str | None = None
    """With `inode` and `device`, None where an earlier release has not noted it."""

    @classmethod
    def to(cls, target: Path) -> Append:
        facts = target.stat()
        return cls(target, facts.st_size, facts.st_ino, facts.st_dev, tail_of(target, facts.st_size))

    def apply(self) -> None:
        with self.draft.open("rb") as rows, self.target.open("ab") as target:
            shutil.copyfileobj(rows, target, _CHUNK)

    def undo(self) -> bool:
        return self.cut_off(self.draft)

    def cut_off(self, added: Path | None) -> bool:
        """Only if it is the same file, its old end is unchanged, and all that follows is the start of `added`."""
        if not self.target.exists():
            return True
        now = self.target.stat()
        if self.inode not in (None, now.st_ino) or self.device not in (None, now.st_dev) or now.st_size < self.start:
            return False
        if self.tail not in (None, tail_of(self.target, self.start)):
            return False
        if now.st_size > self.start:
            if added and not self._goes_on_as(added):
                return False
            os.truncate(self.target, self.start)
        return True

    def _goes_on_as(self, added: Path) -> bool:
        if not added.exists():
            return False
        with self.target.open("rb") as target, added.open("rb") as rows:
            target.seek(self.start)
            return all(piece == rows.read(len(piece)) for piece in iter(lambda: target.read(_CHUNK), b""))


@dataclass(frozen=True)
class Replacement(Change):
    """Of a file by its draft, or by nothing if there is no draft."""

    before: str | None = None
    after: str | None = None
    """With `before`, the target's stamp. None if it does not exist."""

    @classmethod
    def of(cls, target: Path) -> Self:
        return cls(target, _stamp(target), _stamp(cls(target).draft))

    @property
    def old(self) -> Path:
        return beside(self.target, "old")

    def apply(self) -> None:
        if self.before:
            link_or_copy(self.target, self.old)
        self.apply_for_good()

    def apply_for_good(self) -> None:
        if self.after:
            os.replace(self.draft, self.target)
        else:
            self.target.unlink(missing_ok=True)

    def undo(self) -> bool:
        if (now := _stamp(self.target)) == self.before:
            return True
        if now != self.after or (self.before and not self.old.exists()):
            return False
        if self.before:
            os.replace(self.old, self.target)
        else:
            self.target.unlink()
        return True

    def clear(self) -> None:
        super().clear()
        self.old.unlink(missing_ok=True)


@dataclass(frozen=True)
class ReplaceFolder(Replacement):
    """It takes two renames, and between them there is no target."""

    @property
    def draft(self) -> Path:
        return beside(self.target, "parts") / "new"

    @property
    def old(self) -> Path:
        return self.draft.with_name("old")

    def apply(self) -> None:
        if self.before:
            os.replace(self.target, self.old)
        os.replace(self.draft, self.target)

    def undo(self) -> bool:
        if _stamp(self.target) == self.after:
            os.replace(self.target, self.draft)
        self._put_back()
        return _stamp(self.target) == self.before

    def clear(self) -> None:
        if self.draft.exists():
            self._put_back()
        shutil.rmtree(self.draft.parent, ignore_errors=True)

    def _put_back(self) -> None:
        if not self.target.exists():
            with suppress(FileNotFoundError):
                os.replace(self.old, self.target)
