"""Job text as it is stored: in a `.tjob` file, or in the cells of a notebook."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

from talend_nb.errors import Document, JobError, suggest

_MAGIC = re.compile(r"\s*%%tjob\b[ \t]*(?P<line>[^\r\n]*)(?:\r?\n|\Z)")


@dataclass(frozen=True)
class Stored:
    document: Document
    path: Path
    in_notebook: bool = False


def split_cell(source: str) -> tuple[str, str] | None:
    """The rest of a `%%tjob` line and the text under it; None for any other cell."""
    magic = _MAGIC.match(source)
    return (magic["line"], source[magic.end() :]) if magic else None


def read_text(path: Path) -> str:
    if path.suffix.lower() == ".pyz":
        raise JobError(f"{path} holds a compiled job, and not its text", hint=f"Run it with: python {path}")
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise JobError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise JobError(f"{path} is not UTF-8 text", hint="Save it with that encoding.") from None


def read_jobs(place: str | Path, required: bool = True) -> list[Stored]:
    """The job of a `.tjob` file, every job of a notebook, or the one that `notebook.ipynb:name` names."""
    named = re.fullmatch(r"(.*\.ipynb):(\w+)", str(place), re.IGNORECASE)
    path = Path(named[1] if named else place)
    text = read_text(path)
    if path.suffix.lower() != ".ipynb":
        cell = split_cell(text)
        return [Stored(Document(path.stem, cell[1], 2) if cell else Document(path.stem, text), path)]
    jobs = _notebook_jobs(text, path)
    if named and named[2] not in jobs:
        raise JobError(f'{path} has no job "{named[2]}"', hint=suggest(named[2], jobs, "jobs"))
    if required and not jobs:
        raise JobError(f"{path} has no %%tjob cell")
    return [Stored(job, path, True) for name, job in jobs.items() if not named or name == named[2]]


def find_jobs(folder: Path) -> list[Stored]:
    """Every job in a folder and the folders inside it that are not hidden."""
    paths = sorted([*folder.rglob("*.tjob"), *folder.rglob("*.ipynb")])
    visible = (path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    holding = (path for path in visible if path.suffix == ".tjob" or b"%%tjob" in path.read_bytes())
    return [job for path in holding for job in read_jobs(path, required=False)]


def _notebook_jobs(text: str, path: Path) -> dict[str, Document]:
    """Of two cells with one name the later wins, as it does when the notebook is run."""
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise JobError(f"{path} is not a Jupyter notebook") from None
    jobs = {}
    for line, body in filter(None, map(split_cell, cells)):
        words = re.sub(r"""--context(_param)?[ =]+(?:"[^"]*"|'[^']*'|\S)+|--\w+""", " ", line).split()
        if words:
            jobs[words[0]] = Document(words[0], body, 2)
    return jobs
