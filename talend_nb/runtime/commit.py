"""Atomic output. Sinks write drafts beside their targets, and the pass puts them all in place, or none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from talend_nb.errors import JobError
from talend_nb.runtime.locks import try_lock
from talend_nb.runtime.undo import UndoLog


class Commit:
    def __init__(self, cleanup: ExitStack):
        self._cleanup = cleanup
        self._drafts: dict[Path | str, Draft] = {}
        self.transactions: list[Callable[[], object]] = []
        """Each commits a database. They go before the files, since they are the likelier to fail."""
        self.rows_stored = 0
        """Rows that steps other than sinks have written."""

    def draft(self, path: Path, node: str, append: bool = False, guarded: bool = False) -> Draft:
        """One that is `guarded` by the lock of another takes none, since each lock holds a file open."""
        target = Path(os.path.realpath(path))
        if path.exists() and not path.is_file():
            raise JobError(f"{path} is {'a folder' if target.is_dir() else 'not a regular file'}")
        if target.exists() and not os.access(target, os.W_OK):
            raise JobError(f"{path} is read-only")
        try:
            return self.add(target, node, lambda: Draft(target, node, append, self._cleanup, guarded))
        except OSError as error:  # it would name a side file
            raise JobError(f"{path} cannot be written: {error.strerror}") from error

    def add(self, target: Path | str, node: str, make: Callable[[], Draft]) -> Draft:
        if target in self._drafts:
            hint = "Give each its own path, or join their rows with tUnite."
            raise JobError(f"{self._drafts[target].node} and {node} both write {target}", hint=hint)
        self._drafts[target] = make()
        return self._drafts[target]

    def apply(self, undo: UndoLog | None = None) -> None:
        for draft in self._drafts.values():
            draft.file.close()
            if undo and draft.unwanted and draft.target.exists():
                undo.remove(draft.target)
            elif undo and not draft.unwanted:
                undo.writing(draft.target, Path(draft.file.name), draft.appending)
        for commit in self.transactions:
            commit()
        with ExitStack() as rollback:
            for draft in self._drafts.values():
                rollback.callback(draft.undo)
                draft.apply()
            for draft in self._drafts.values():
                draft.publish()
            rollback.pop_all()
        for draft in self._drafts.values():
            draft.confirm()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is whole."""
    with ExitStack() as cleanup:
        commit = Commit(cleanup)
        yield commit.draft(path, path.name).file
        commit.apply()


class Draft:
    """The side files have fixed names, so that the next run clears up after one that was killed."""

    def __init__(self, target: Path, node: str, append: bool, cleanup: ExitStack, guarded: bool = False):
        self.target = target
        self.node = node
        self._draft, self._old, self._size, lock = (
            target.with_name(f".{target.name[:200]}.tjob-{end}") for end in ("draft", "old", "size", "lock")
        )
        self._placed = False
        self.unwanted = False
        """Set if there is to be no file at all."""
        target.parent.mkdir(parents=True, exist_ok=True)
        if not guarded and not cleanup.enter_context(try_lock(lock)):
            raise JobError(f"another run is writing {target}", hint="Wait for it to end, or write somewhere else.")
        self._truncate()
        self._remove_side_files()
        cleanup.callback(self._remove_side_files)
        self.appending = append and target.exists() and target.stat().st_size > 0
        self.file: BinaryIO = self._draft.open("xb")
        cleanup.callback(self._abandon)
        if target.exists():
            shutil.copymode(target, self._draft)

    def apply(self) -> None:
        if self.appending:
            self._size.write_text(f"{self.target.stat().st_size}\n")
            with self._draft.open("rb") as rows, self.target.open("ab") as target:
                shutil.copyfileobj(rows, target, 1 << 20)
            return
        if self.target.exists():
            try:
                os.link(self.target, self._old)
            except OSError:  # a file system without hard links
                shutil.copy2(self.target, self._old)
        if self.unwanted:
            self.target.unlink(missing_ok=True)
        else:
            os.replace(self._draft, self.target)
        self._placed = True

    def publish(self) -> None:
        """Does what cannot be undone, once all drafts have been applied."""

    def undo(self) -> None:
        self._truncate()
        if self._placed and self._old.exists():
            os.replace(self._old, self.target)
        elif self._placed:
            self.target.unlink(missing_ok=True)

    def confirm(self) -> None:
        self._size.unlink(missing_ok=True)

    def _truncate(self) -> None:
        """Undoes an append that was begun and not confirmed."""
        with suppress(FileNotFoundError):
            size = self._size.read_text()
            if size.endswith("\n") and self.target.exists() and self.target.stat().st_size > int(size):
                os.truncate(self.target, int(size))
            self._size.unlink()

    def _abandon(self) -> None:
        with suppress(OSError):  # on a full disk, closing fails again and would hide the first error
            self.file.close()

    def _remove_side_files(self) -> None:
        self._draft.unlink(missing_ok=True)
        self._old.unlink(missing_ok=True)
