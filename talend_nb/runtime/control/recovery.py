"""Saving checkpoints while a job runs, and going on from the latest."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from talend_nb import __version__
from talend_nb.errors import JobError
from talend_nb.runtime.control.control_flow import Control, Turn
from talend_nb.runtime.control.order import ERROR_KINDS
from talend_nb.runtime.durability.checkpoints import (
    FILE,
    Checkpoint,
    decode,
    encode,
    folder_of,
    read_checkpoint,
    require_checkpoint,
)
from talend_nb.runtime.durability.undo import UndoLog
from talend_nb.runtime.engine.plan import LoopStep, Subjob, SubjobTrigger
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.spool import Spool
from talend_nb.runtime.engine.state_keys import read_by
from talend_nb.runtime.system.locks import try_lock
from talend_nb.secrets import places

_AFRESH = "Undo the change, or run the job from its start, without --resume."
_RANDOM = re.compile(r"\b\w*(random|uuid)\w*\(", re.IGNORECASE)
_LINK = (
    "Trigger(kind={0.kind!r}, source={0.source!r}, target={0.target!r}, condition={0.condition!r}, checkpoint=False)"
)
"""Part of the checkpoint's format: stored digests were made of this very text."""


def _digest(text: str) -> str:
    """The line numbers in the messages of SQL are no part of the logic."""
    return hashlib.sha256(re.sub(r"\bline \d+: ", "", text).encode(errors="replace")).hexdigest()


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise JobError(f"the job's checkpoint cannot be written or read: {error}") from None


class Recovering(Control):
    def __init__(self, session: Session):
        super().__init__(session)
        self._folder = folder_of(session.plan.name, session.environment.workdir)
        self._variables = {f"context.{variable.column.name}": variable for variable in session.plan.variables}
        self._passwords = {key for key, variable in self._variables.items() if variable.is_secret}
        self._saved = Checkpoint(session.run.run_id, session.state.context)
        self._undo: UndoLog | None = None
        self._finished: dict[str, str] = {}
        self._initial: dict[str, object] = {}
        self._files: dict[str, tuple[Spool, int, str]] = {}
        self._outlines: dict[tuple[SubjobTrigger, ...], str] = {}
        self._resumed: list[Turn] = []

    def run(self) -> None:
        session = self.session
        with _disk():
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            alone = session.cleanup.enter_context(try_lock(self._folder.with_suffix(".lock")))
            if not alone and session.environment.resume:
                raise JobError(f"{session.plan.name} is still running, and cannot be resumed")
            if session.environment.resume:
                self._take_up()
            elif alone:
                self._discard()
        if not alone:
            session.warn(session.plan.name, "another run of this job is going on, so this one saves no checkpoints")
            return Control(session).run()
        try:
            super().run()
        except BaseException:
            session.temporary[:] = set(session.temporary).difference(self._saved.temporary)
            raise
        return self._discard()

    def run_main(self) -> None:
        state, roots = self.session.state, self.order.roots("main")
        self._initial = {key: state.get(key) for key in self._variables}
        with _disk():
            if self._resumed:
                self._restore()
                roots = roots[roots.index(self.order.subjob_of[self._resumed[0].trigger.source]) :]
            else:
                self._save()
        try:
            self.run_roots(roots, self._resumed)
        finally:
            self._undo = self.session.undo = None

    def run_pass(self, subjob: Subjob) -> None:
        handling = any(turn.trigger.kind in ERROR_KINDS for turn in self.path)
        self.session.undo = None if handling else self._undo
        super().run_pass(subjob)
        if self._undo and subjob.name not in self._finished:
            self._finished[subjob.name] = self._logic(self.finished(subjob))

    def arriving(self) -> None:
        # After a failure that the job goes on from, a later checkpoint would skip the part that failed.
        wanted = self.path[-1].trigger.checkpoint and self._undo and not self.troubled
        if wanted and not any(under_way() for under_way in self.session.unfinished):
            with _disk():
                self._save()

    def _logic(self, subjob: Subjob) -> str:
        read = sorted(read_by(subjob) & (self._variables.keys() - self._passwords))
        return _digest(repr((subjob, [self._variables[key] for key in read])))

    def _outline(self, path: Sequence[Turn]) -> str:
        """Changes if a subjob or a trigger is added to, or taken from, the part that a resumed run passes over."""
        triggers = tuple(turn.trigger for turn in path)
        if triggers and triggers not in self._outlines:
            order, roots = self.order, self.order.roots("main")
            root, passed = order.subjob_of[triggers[0].source], list[SubjobTrigger]()
            for trigger in triggers:
                subjob = order.subjob_of[trigger.source]
                siblings = [one for group in order.inner(subjob) for one in group] + order.after(subjob)
                passed += siblings[: siblings.index(trigger)]
            skipped = order.reached([*roots[: roots.index(root)], *(order.subjob_of[t.target] for t in passed)])
            passed += [trigger for subjob in skipped for trigger in order.leaving(subjob)]
            links = ", ".join(_LINK.format(t) for t in (*triggers, *passed) if t.kind not in ERROR_KINDS)
            self._outlines[triggers] = _digest(f"([{links}], {[subjob.name for subjob in skipped]})")
        return self._outlines.get(triggers, "")

    def _save(self) -> None:
        session, undo = self.session, f"since-{os.urandom(8).hex()}"
        values = session.state.values()
        nodes = {node for name in self._finished for node in self.order.subjob_of[name].nodes}
        try:
            saved = Checkpoint(
                session.run.run_id,
                session.state.context,
                params={
                    k: encode(v) for k, v in session.environment.params.items() if f"context.{k}" not in self._passwords
                },
                path=[[turn.trigger.kind, turn.trigger.source, turn.trigger.target, turn.round] for turn in self.path],
                outline=self._outline(self.path),
                finished=dict(self._finished),
                inferred={
                    node: one.as_data() for node, one in (session.environment.inferred or {}).items() if node in nodes
                },
                initial=self._hidden(self._initial),
                state=self._hidden(values),
                passwords=sorted(key for key in self._passwords if values.get(key) != self._initial[key]),
                temporary=list(session.temporary),
                undo=undo,
            )
        except TypeError as error:
            raise JobError(f"the job's state cannot be kept at this checkpoint: {error}") from None
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / undo).mkdir()
        self._saved = replace(saved, stores={name: self._file_of(name) for name in session.stores.spools})
        (draft := self._folder / "draft").write_text(json.dumps(vars(self._saved)), encoding="utf-8")
        os.replace(draft, self._folder / FILE)
        self._undo = UndoLog(self._folder / undo)
        for path in self._folder.iterdir():
            if path.name not in (FILE, undo, *self._saved.stores.values()):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _hidden(self, values: dict[str, object]) -> dict[str, Any]:
        """Where text holds a password, it gets the name of that variable instead. Nothing is masked: this is data."""
        state, hidden = self.session.state, {}
        for key, value in values.items():
            if isinstance(value, str) and places(value) and self._comes_back(key, value):
                continue
            if key not in self._passwords and (not key.startswith("job.") or key == "job.started"):
                if isinstance(value, str):
                    for name in self._passwords:
                        value = str(value).replace(str(state.get(name)), f"\0{name}\0") if state.get(name) else value
                hidden[key] = encode(value)
        return hidden

    def _comes_back(self, key: str, value: object) -> bool:
        """Whether it is a context variable that a resumed run works out again by itself."""
        return key in self._initial and self._initial[key] == value

    def _shown(self, saved: Any) -> object:
        value = decode(saved)
        for name in self._passwords if isinstance(value, str) else ():
            value = value.replace(f"\0{name}\0", str(self.session.state.get(name)))
        return value

    def _file_of(self, name: str) -> str:
        spool = self.session.stores.spools[name]
        if self._files.get(name, ())[:2] != (spool, spool.count):
            file, batches = f"rows-{os.urandom(8).hex()}.arrow", self.session.stores.batches(name)
            first = next(batches)
            with pa.ipc.new_stream(str(self._folder / file), first.schema) as writer:
                writer.write_table(first)
                for batch in batches:
                    writer.write_table(batch)
            self._files[name] = spool, spool.count, file
        return self._files[name][2]

    def _take_up(self) -> None:
        """Refuses before anything is touched; else puts files back as they were at the checkpoint."""
        session, name = self.session, self.session.plan.name
        saved = require_checkpoint(name, session.environment.workdir)
        self._require_same_job(saved)
        for key in saved.passwords:
            if (variable := key.removeprefix("context.")) not in session.environment.params:
                hint = f"Give it with --context_param {variable}=..., or load it under tPrejob."
                raise JobError(f"{key} was set before the checkpoint, and a password is never saved", hint=hint)
        session.state.restore({"job.started": saved.state["job.started"]})
        session.state.load()
        self._saved = saved
        if self._finished != saved.finished:
            session.warn(name, f"talend_nb {saved.release} ran the finished part, so edits to it cannot be noticed")
        session.temporary += saved.temporary
        UndoLog(self._folder / saved.undo).take_back(lambda text: session.warn(name, text))
        session.note(name, f"resumes run {saved.run_id} at {saved.next or 'its start'}")

    def _require_same_job(self, saved: Checkpoint) -> None:
        """Finds the way to the checkpoint in the job as it is now."""
        order, name = self.order, self.session.plan.name
        changed = JobError(
            f"{name} cannot be resumed: the triggers or subjobs before its checkpoint have changed", hint=_AFRESH
        )
        for kind, source, target, number in saved.path:
            subjob = order.subjob_of.get(source)
            leaving = [*order.leaving(subjob), *order.after(subjob)] if subjob else []
            if not (same := [t for t in leaving if (t.kind, t.source, t.target) == (kind, source, target)]):
                raise changed
            self._resumed.append(Turn(same[0], number))
        if self._resumed and order.subjob_of[self._resumed[0].trigger.source] not in order.roots("main"):
            raise changed
        # Another release may have compiled the same condition to other SQL.
        passed = (t for node in saved.finished if node in order.subjob_of for t in order.leaving(order.subjob_of[node]))
        comparable = saved.release == __version__ or not any(t.condition for t in passed)
        if comparable and self._outline(self._resumed) != saved.outline:
            raise changed
        for node, digest in saved.finished.items():
            if node in order.subjob_of:
                self._finished[node] = self._logic(self.finished(order.subjob_of[node]))
            if node not in order.subjob_of or (self._finished[node] != digest and saved.release == __version__):
                message = f"{name} cannot be resumed: the subjob of {node} has changed since it ran"
                raise JobError(message, hint=_AFRESH, node=node)

    def _restore(self) -> None:
        """A context variable that now starts with another value, as when a mistake has been put right, keeps that."""
        session, saved = self.session, self._saved
        corrected = {
            key
            for key, value in self._initial.items()
            if key in saved.initial and self._shown(saved.initial[key]) != value
            if not _RANDOM.search(repr(self._variables[key].values)) or key[8:] in session.environment.params
        }
        session.state.restore({key: self._shown(value) for key, value in saved.state.items() if key not in corrected})
        for turn in self._resumed:
            for step in self.order.subjob_of[turn.trigger.source].steps:
                if isinstance(step, LoopStep):
                    step.rejoin(session)
        session.stores.close()
        for name, file in saved.stores.items():
            with pa.OSFile(str(self._folder / file)) as source, pa.ipc.open_stream(source) as reader:
                session.stores.add(name, pa.Table.from_batches([], reader.schema))
                for batch in reader:
                    session.stores.add(name, pa.Table.from_batches([batch]))
        self._undo = UndoLog(self._folder / saved.undo)

    def _discard(self) -> None:
        with suppress(JobError):
            for path in saved.temporary if (saved := read_checkpoint(self._folder)) else ():
                Path(path).unlink(missing_ok=True)
        with suppress(OSError):
            (self._folder / FILE).unlink()  # first, so that half a folder is never resumed from
        shutil.rmtree(self._folder, ignore_errors=True)
