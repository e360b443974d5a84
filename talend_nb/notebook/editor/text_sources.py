"""Where the text of the job that is being edited lives: in a cell, or in a file."""

from __future__ import annotations

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from talend_nb.errors import JobError
from talend_nb.language.files import split_cell
from talend_nb.runtime.durability.commit import replacing
from talend_nb.runtime.engine.passes import blame


@dataclass
class Cell:
    """Only the browser can write to a cell. Where it cannot, edits are held until the cell is executed again."""

    id: str | None
    text: str
    """What the cell was last known to hold."""


@dataclass(frozen=True)
class File:
    """A `.tjob` file. Its byte order mark, line ends and `%%tjob` line, if it has them, are kept."""

    path: Path

    def read(self) -> str:
        with blame(self.path.name):
            text = self.path.read_bytes().decode("utf-8-sig")
        cell = split_cell(text)
        return cell[1] if cell else text

    def write(self, text: str) -> None:
        path = self.path.resolve()
        if not os.access(path, os.W_OK):
            raise JobError(f"{path.name} is read-only, so it cannot be edited")
        with blame(path.name):
            old = path.read_bytes()
            head = old[: len(old) - len(self.read().encode())]
            if head.removeprefix(codecs.BOM_UTF8) and not head.endswith(b"\n"):
                head += b"\n"
            with replacing(path) as file:
                file.write(head + text.encode())


@dataclass(frozen=True)
class Script(File):
    """An exported script. What was fixed in it would not follow an edit."""

    text: str

    def read(self) -> str:
        return self.text

    def write(self, text: str) -> None:
        hint = "Edit the job in a %%tjob cell, and export it again. The job's .text gives its text."
        raise JobError(f"{self.path.name} is an exported script, so it cannot be edited", hint=hint)
