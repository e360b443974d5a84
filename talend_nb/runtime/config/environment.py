"""What a caller chooses about a run."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talend_nb.errors import JobError, suggest
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.config.settings import Settings
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.secrets import without_passwords

if TYPE_CHECKING:
    from talend_nb.runtime.values.inference import Inferred

ENGINES = ("duckdb", "spark")


@dataclass(frozen=True)
class Environment:
    """All that a caller chooses about a run."""

    context: str | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    inputs: Mapping[str, object] = field(default_factory=dict)
    """Data frames, or paths of files that stand in for them, by name."""
    workdir: Path = field(default_factory=Path.cwd)
    settings: Settings = field(default_factory=Settings)
    output: Callable[[str], object] | None = None
    """Takes what the job prints, instead of standard output."""
    parent_run_id: str | None = None
    calls_python: bool = False
    """Whether routines that are written in Python may be called even in a dry run."""
    purpose: Purpose = Purpose.RUN
    children: dict[object, Any] | None = None
    """Keeps the child jobs that have been compiled, for a check of many jobs while no file changes."""
    resume: bool = False
    inferred: dict[str, Inferred] | None = None
    """Keeps the columns that are inferred, by component, for the checkpoints of a run."""
    logins: dict[str, str] = field(default_factory=dict, repr=False)
    """For each user of a file server, the start of a URL with the password."""
    engine: str = "duckdb"
    master: str | None = None
    """Where Spark runs: a master's URL, or an `sc://` address of Spark Connect."""

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise JobError(f'there is no engine "{self.engine}"', hint=suggest(self.engine, ENGINES, "engines"))

    @property
    def dry(self) -> bool:
        return self.purpose is not Purpose.RUN

    def meant_for(self, purpose: Purpose) -> Environment:
        return replace(self, purpose=purpose)

    def read_only(self) -> Environment:
        """For a look at the data in the midst of anything else."""
        return self.meant_for(self.purpose.partial)

    def path(self, text: str) -> Path:
        if is_remote(text):
            hint = "Bring it here first with tFileCopy."
            raise JobError(f"{without_passwords(text)} is on a server, and a local path is needed here", hint=hint)
        return self.workdir / os.path.expanduser(text)  # Path.expanduser fails on a name such as ~$a.xlsx
