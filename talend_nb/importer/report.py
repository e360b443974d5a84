"""What an import came to."""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from talend_nb.errors import JobError

_MOST_BLOCKERS = 15


@dataclass(frozen=True)
class Problem:
    what: str
    """The component, option or call."""
    where: str
    message: str


@dataclass(frozen=True)
class ImportOutcome:
    source: str
    file: str | None
    problems: tuple[Problem, ...] = ()

    @property
    def status(self) -> Literal["ready", "partial", "failed"]:
        return "failed" if self.file is None else "partial" if self.problems else "ready"


def problem_of(error: JobError, job: str) -> Problem:
    other = error.span.document.name if error.span and error.span.document.name != job else None
    where = ", ".join(filter(None, [error.node, other, f"line {error.line}" if error.line else None]))
    what = error.subject or re.sub(r"\s+", " ", error.message.partition("\n")[0])[:100]
    return Problem(what, where or job, error.message)


@dataclass
class ImportReport:
    folder: Path
    jobs: list[ImportOutcome] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    """The environment variables that stand for passwords."""
    roots: Counter[str] = field(default_factory=Counter)
    """The starts of paths that belong to another system, with the number of files that have each."""

    def as_json(self) -> str:
        jobs = [
            {
                "source": job.source,
                "file": job.file,
                "status": job.status,
                "problems": [vars(one) for one in job.problems],
            }
            for job in self.jobs
        ]
        return json.dumps({"jobs": jobs}, indent=1, ensure_ascii=False) + "\n"

    def __str__(self) -> str:
        counts = Counter(job.status for job in self.jobs)
        total = ", ".join(f"{counts[status]:,} {status}" for status in ("ready", "partial", "failed") if counts[status])
        lines = [f"Imported {_jobs(len(self.jobs))} into {self.folder}: {total}."]
        blocked = [({problem.what for problem in job.problems}, job) for job in self.jobs if job.problems]
        ranked = Counter(what for whats, _ in blocked for what in sorted(whats)).most_common()
        if ranked:
            lines += ["", " Jobs  Alone  What holds them up"]
        for what, count in ranked[:_MOST_BLOCKERS]:
            alone = sum(whats == {what} for whats, _ in blocked)
            example = next(job.file or job.source for whats, job in blocked if what in whats)
            lines.append(f"{count:5}  {alone:5}  {what}  ({example}{', ...' * (count > 1)})")
        if ranked:
            more = f"{len(ranked) - _MOST_BLOCKERS:,} more are in --report. " * (len(ranked) > _MOST_BLOCKERS)
            lines += ["", f"{more}`tjob check FILE` shows each at its place."]
        if self.secrets:
            lines += ["", f"No password was imported. Set these in the environment: {', '.join(sorted(self.secrets))}."]
        if self.roots:
            root = self.roots.most_common(1)[0][0]
            lines += ["", f'Some paths are of Windows. To change them, import with --map-path "{root}=FOLDER".']
        return "\n".join(lines)


def _jobs(count: int) -> str:
    return f"{count:,} job{'s' * (count != 1)}"
