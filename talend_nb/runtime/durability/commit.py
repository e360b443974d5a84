"""The end of a pass: all of its files and databases are changed, or none.

What can fail comes first, then what can be undone, and only then what cannot.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol

from talend_nb.errors import JobError
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.durability.changes import Append, Change, Replacement, beside, listed
from talend_nb.runtime.durability.commit_journal import CommitJournal, recover, undo_all
from talend_nb.runtime.durability.drafts import Draft, FileDraft, Final, Undoable
from talend_nb.runtime.durability.streams import StreamDraft, is_stream
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.system.locks import try_lock
from talend_nb.runtime.system.stopping import held

_LOCK_SECONDS = 0.25
"""A run that looks for killed commits holds a lock for a moment."""


class Transaction(Protocol):
    """A pass's work in one database."""

    changed: bool

    @property
    def name(self) -> str: ...

    @property
    def is_final(self) -> bool:
        """Whether `keep` stores anything for good."""

    def check(self) -> None:
        """Raises what `keep` would, as far as that can be known without committing."""

    def risk(self) -> int:
        """How likely `keep` is to fail all the same. The likeliest goes first."""

    def keep(self) -> None: ...


class Owner(Protocol):
    """The run that a commit belongs to."""

    environment: Environment
    undo: UndoLog | None

    def check_stop(self) -> None: ...

    def warn(self, origin: str, text: str) -> None: ...


class PartlyCommitted(JobError):
    """A step that cannot be undone has failed after another has succeeded."""


class Commit:
    def __init__(self, cleanup: ExitStack, session: Owner | None = None):
        self.transactions: list[Transaction] = []
        self.rows_stored = 0
        """What to add to the rows that reached sinks, to get those that were written."""
        self.under_way = False
        """Set once a stop must no longer interrupt the databases."""
        self._cleanup = cleanup
        self._session = session
        self._drafts: dict[Path | str, Draft] = {}
        self._locked: set[Path] = set()
        self._changes: list[Change] = []
        self._undoable: list[Undoable] = []
        self._final: list[Final] = []
        self._unsettled = False
        """Set if undoing has failed. The journal and the side files then stay for the next run."""

    def draft(self, path: Path, node: str, append: bool = False, guarded: bool = False) -> Draft:
        """One that is `guarded` by the lock of another takes none, since each lock holds a file open."""

        def make() -> Draft:
            self.claim(Replacement(target), node, guarded)
            if not append and target.exists() and target.stat().st_nlink > 1:
                self._warn(node, f"{path} has other names (hard links), and they keep its old content")
            return FileDraft(target, node, append, self._cleanup)

        try:
            if is_stream(path):
                key = f"{path} for {node}"
                return self.add(key, node, lambda: StreamDraft(path, node, self._cleanup, self._check_stop))
            target = Path(os.path.realpath(path))
            if os.path.exists(target) and (target.is_dir() or not os.access(target, os.W_OK)):
                raise JobError(f"{path} is {'a folder' if target.is_dir() else 'read-only'}")
            return self.add(target, node, make)
        except OSError as error:  # it would name a side file
            raise JobError(f"{path} cannot be written: {error.strerror}") from error

    def writer_of(self, path: Path) -> str | None:
        """The component that writes the local file in this pass."""
        draft = self._drafts.get(Path(os.path.realpath(path)))
        return draft.node if draft else None

    def add(self, target: Path | str, node: str, make: Callable[[], Draft]) -> Draft:
        if target in self._drafts:
            hint = "Give each its own path, or join their rows with tUnite."
            raise JobError(f"{self._drafts[target].node} and {node} both write {target}", hint=hint)
        self._drafts[target] = make()
        return self._drafts[target]

    def claim(self, change: Change, node: str, guarded: bool = False) -> None:
        """Locks a local target for the pass, and clears up after a run that was killed while it wrote there."""
        target = change.target
        target.parent.mkdir(parents=True, exist_ok=True)
        if not guarded:
            with held():  # or the lock's file could be left behind
                locked = self._cleanup.enter_context(try_lock(beside(target, "lock"), _LOCK_SECONDS))
            self._check_stop()
            if not locked:
                raise _busy(target)
            self._locked.add(target)
        self.recover(target, node)
        change.clear()
        self._cleanup.callback(self._clear, change)

    def recover(self, target: Path, node: str) -> None:
        if not recover(target, self._locked, lambda text: self._warn(node, text)):
            raise _busy(target)
        if (note := beside(target, "size")).exists():  # all that releases before the journal kept of an append
            if (size := note.read_text()).endswith("\n"):
                undo_all([Append(target, int(size))], lambda text: self._warn(node, text))
            note.unlink()

    def prepare(self) -> None:
        """Does all that can fail and changes no target."""
        for draft in self._drafts.values():
            draft.file.close()
        for transaction in self.transactions:
            transaction.check()
        for draft in self._drafts.values():
            self._check_stop()
            step = draft.prepare(self._session.undo if self._session else None)
            if isinstance(step, Change):
                self._changes.append(step)
            elif isinstance(step, Undoable):
                self._undoable.append(step)
            else:
                self._final.append(step)
        storing = [transaction for transaction in self.transactions if transaction.is_final]
        if len(storing) > 1:
            storing.sort(key=lambda transaction: -transaction.risk())
        self._final[:0] = [Final(transaction.name, transaction.keep) for transaction in storing]

    def apply(self) -> None:
        self.under_way = True
        self._check_stop()
        changes = self._changes
        if len(changes) != 1 or type(changes[0]) is not Replacement or self._undoable or self._final:
            workdir = self._session.environment.workdir if self._session else None
            self._apply(CommitJournal(changes, workdir) if changes else None)
        elif self.transactions:
            self._apply(None)
        else:
            changes[0].apply_for_good()

    def _apply(self, journal: CommitJournal | None) -> None:
        names = [step.name for step in self._final]
        reading = [transaction for transaction in self.transactions if not transaction.changed]
        lasting = [transaction for transaction in self.transactions if transaction.changed and not transaction.is_final]
        done, begun = 0, 0
        try:
            if journal:
                journal.begin(self._locked)
            for change in self._changes:
                begun += 1
                change.apply()
            for undoable in self._undoable:
                undoable.apply()
            for transaction in reading:  # its locks may be in the way of another
                transaction.keep()
            if journal:
                journal.keep(names)
            for step in self._final:
                step.apply()
                done += 1
                if journal:
                    with suppress(OSError):
                        journal.keep(names[done:])
            for transaction in lasting:
                transaction.keep()
        except BaseException as error:
            if not done:
                self._undo(self._changes[:begun], journal)
            elif isinstance(error, JobError | OSError):
                raise self._partly(error, done) from error
            raise
        finally:
            if journal and not self._unsettled:
                for change in self._changes:
                    self._clear(change)
                journal.remove()

    def _clear(self, change: Change) -> None:
        if not self._unsettled:
            with suppress(OSError):
                change.clear()

    def _undo(self, changes: list[Change], journal: CommitJournal | None) -> None:
        origin = next(iter(self._drafts.values())).node if self._drafts else ""
        try:
            if journal:
                journal.turn_back()
            undo_all(changes, lambda text: self._warn(origin, text))
        except OSError as error:
            self._unsettled = True
            self._warn(origin, f"the files could not all be put back, and the next run will try again: {error}")
        for step in reversed(self._undoable):
            try:
                step.undo()
            except JobError as error:
                self._warn(origin, f"{step.name} could not be put back: {error.message}")

    def _partly(self, error: JobError | OSError, done: int) -> PartlyCommitted:
        kept = [step.name for step in self._final[:done]] + [step.name for step in self._undoable]
        kept += [str(change.target) for change in self._changes]
        lost = [step.name for step in self._final[done:]]
        reason = error.message if isinstance(error, JobError) else error.strerror or str(error)
        message = f"{reason.rstrip('.')}. Committed: {listed(kept)}. Not committed: {listed(lost) or 'nothing'}"
        return PartlyCommitted(message, hint="Running the subjob again would repeat what is committed.")

    def _check_stop(self) -> None:
        if self._session:
            self._session.check_stop()

    def _warn(self, origin: str, text: str) -> None:
        if self._session:
            self._session.warn(origin, text)


def _busy(target: Path) -> JobError:
    return JobError(f"another run is writing {target}", hint="Wait for it to end, or write somewhere else.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is whole."""
    with ExitStack() as cleanup:
        commit = Commit(cleanup)
        yield commit.draft(path, path.name).file
        commit.prepare()
        commit.apply()
