"""What a run has done to files since its latest checkpoint, so that a resumed run does none of it twice.

Each change is written down before it is made. It is taken back only if the file is still as the run left it.
"""

from __future__ import annotations

import filecmp
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.durability.changes import Append, link_or_copy, tail_of


class UndoLog:
    def __init__(self, folder: Path):
        self.folder = folder
        self._changes = folder / "changes.jsonl"

    def writing(self, target: Path, draft: Path) -> None:
        """Called before the draft takes the target's place."""
        new, kept = draft.stat(), self._keep(target) if target.exists() else None
        tail = tail_of(draft, new.st_size)
        self._note(kind="write", path=target, inode=new.st_ino, end=new.st_size, tail=tail, kept=kept)

    def appending(self, append: Append) -> None:
        proof = {"inode": append.inode, "device": append.device, "tail": append.tail, "added": self._keep(append.draft)}
        end = append.start + append.draft.stat().st_size
        self._note(kind="append", path=append.target, start=append.start, end=end, **proof)

    def removing(self, file: Path) -> None:
        self.moving(file, self._keep(file))

    def moving(self, source: Path, target: Path) -> None:
        self._note(kind="move", path=source, to=target)

    def remove(self, path: Path) -> None:
        """Sets the file or folder aside until the next checkpoint."""
        self.moving(path, place := self._place())
        shutil.move(path, place)

    def for_good(self, what: str) -> None:
        """Called before a change that can be neither taken back nor done twice."""
        self._note(kind="final", what=what)

    def take_back(self, warn: Callable[[str], object]) -> None:
        lines = self._changes.read_bytes().split(b"\n")[:-1] if self._changes.exists() else []
        if final := next((change for change in map(json.loads, lines) if change["kind"] == "final"), None):
            hint = "Put a checkpoint right after that step. For now, run the job anew."
            raise JobError(f"resuming could double or lose rows: after the checkpoint, {final['what']}", hint=hint)
        size = sum(len(line) + 1 for line in lines)
        restored: set[Path] = set()
        left: set[str] = set()
        for line in reversed(lines):
            change = json.loads(line)
            if not _take_back(change, restored) and change["path"] not in left:
                left.add(change["path"])
                warn(f"{change['path']} has changed since the run failed, and is left as it is")
            size -= len(line) + 1
            os.truncate(self._changes, size)
        self._changes.unlink(missing_ok=True)

    def _place(self) -> Path:
        return self.folder / os.urandom(8).hex()

    def _keep(self, file: Path) -> Path:
        link_or_copy(file, place := self._place())
        return place

    def _note(self, **change: object) -> None:
        with self._changes.open("a", encoding="utf-8") as file:
            file.write(json.dumps(change, default=str) + "\n")


def _take_back(change: dict[str, Any], restored: set[Path]) -> bool:
    """False if what the run wrote has to stay. `restored` files may have come back as copies.

    The notes of earlier releases have no `device`, `tail` or `added`.
    """
    path = Path(change["path"])
    if change["kind"] == "move":
        if os.path.lexists(change["to"]) and not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(change["to"], path)
            restored.add(path)
        return True
    if not path.exists():
        return True
    now = path.stat()
    inode, device = (None, None) if path in restored else (change["inode"], change.get("device"))
    if change["kind"] == "append":
        append, added = Append(path, change["start"], inode, device, change.get("tail")), change.get("added")
        return now.st_size <= change["end"] and append.cut_off(added and Path(added))
    kept = change["kept"]
    if inode not in (None, now.st_ino):  # the draft never took its place, or another file has since
        return bool(kept) and (not os.path.exists(kept) or filecmp.cmp(kept, path))
    if now.st_size != change["end"] or change.get("tail") not in (None, tail_of(path, now.st_size)):
        return False
    if not kept:
        path.unlink()
    elif os.path.exists(kept):
        shutil.move(kept, path)
        restored.add(path)
    return True
