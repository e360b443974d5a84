"""What a run has done to files since its latest checkpoint, so that a resumed run does none of it twice.

Each change is written down before it is made. It is taken back only if the file is still as the run left it.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from talend_nb.errors import JobError


class UndoLog:
    def __init__(self, folder: Path):
        self.folder = folder
        self._changes = folder / "changes.jsonl"

    def writing(self, target: Path, draft: Path, appending: bool = False) -> None:
        """Called before the draft takes the target's place, or is added to its end."""
        new = draft.stat()
        if appending:
            old = target.stat()
            self._note(kind="append", path=target, inode=old.st_ino, start=old.st_size, end=old.st_size + new.st_size)
            return
        kept = self._place() if target.exists() else None
        if kept:
            try:
                os.link(target, kept)
            except OSError:  # another file system, or one without hard links
                shutil.copy2(target, kept)
        self._note(kind="write", path=target, inode=new.st_ino, end=new.st_size, kept=kept)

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
        for line in reversed(lines):
            change = json.loads(line)
            if not _take_back(change, restored):
                warn(f"{change['path']} has changed since the run failed, and is left as it is")
            size -= len(line) + 1
            os.truncate(self._changes, size)
        self._changes.unlink(missing_ok=True)

    def _place(self) -> Path:
        return self.folder / os.urandom(8).hex()

    def _note(self, **change: object) -> None:
        with self._changes.open("a", encoding="utf-8") as file:
            file.write(json.dumps(change, default=str) + "\n")


def _take_back(change: dict[str, Any], restored: set[Path]) -> bool:
    """False if rows that the run appended have to stay. `restored` files may have come back as copies."""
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
    same_file = now.st_ino == change["inode"] or path in restored
    if change["kind"] == "append":
        if same_file and change["start"] < now.st_size <= change["end"]:
            os.truncate(path, change["start"])
        return same_file and now.st_size <= change["end"]
    if same_file and now.st_size == change["end"]:
        if not change["kept"]:
            path.unlink()
        elif os.path.exists(change["kept"]):
            shutil.move(change["kept"], path)
            restored.add(path)
    return True
