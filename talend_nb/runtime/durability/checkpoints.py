"""A checkpoint on disk."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from talend_nb import __version__
from talend_nb.errors import JobError
from talend_nb.runtime.values.inference import Inferred

if TYPE_CHECKING:
    from talend_nb.runtime.config.environment import Environment

FORMAT = 2
FILE = "checkpoint.json"

_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], object]]] = {
    "decimal": (Decimal, str, Decimal),
    "timestamp": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "interval": (timedelta, lambda span: span // timedelta.resolution, lambda count: count * timedelta.resolution),
    "blob": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
    "path": (Path, str, Path),
    "list": (list, lambda items: list(map(encode, items)), lambda items: list(map(decode, items))),
    "tuple": (tuple, lambda items: list(map(encode, items)), lambda items: tuple(map(decode, items))),
    "map": (dict, lambda pairs: encode(list(pairs.items())), lambda pairs: dict(decode(pairs))),
}


def encode(value: object) -> Any:
    """Raises TypeError for a value of a type that SQL does not have."""
    if value is None or isinstance(value, str | int | float):
        return value
    for name, (kind, write, _) in _KINDS.items():
        if isinstance(value, kind):
            return [name, write(value)]
    raise TypeError(f"a {type(value).__name__} cannot be saved")


def decode(value: Any) -> Any:
    return _KINDS[value[0]][2](value[1]) if isinstance(value, list) else value


@dataclass(frozen=True)
class Checkpoint:
    """Values are held as `encode` gives them. No password is among them."""

    run_id: str
    context: str
    params: Mapping[str, Any] = field(default_factory=dict)
    path: list[list[Any]] = field(default_factory=list)
    """The kind, source, target and round of each trigger that led here. Empty at the start of the job."""
    outline: str = ""
    """A digest of the subjobs and triggers that come before."""
    finished: Mapping[str, str] = field(default_factory=dict)
    """A digest of each subjob that has run."""
    inferred: Mapping[str, Any] = field(default_factory=dict)
    """The columns that were inferred for those, whose files may since have gone."""
    initial: Mapping[str, Any] = field(default_factory=dict)
    """The context variables as they were after tPrejob."""
    state: Mapping[str, Any] = field(default_factory=dict)
    passwords: list[str] = field(default_factory=list)
    """The passwords that the finished part has set."""
    stores: Mapping[str, str] = field(default_factory=dict)
    """The file that has each store's rows."""
    temporary: list[str] = field(default_factory=list)
    undo: str = ""
    """The folder of the changes that have been made since."""
    release: str = __version__
    """The digests are of compiled steps, so they hold only for the release that made them."""
    format: int = FORMAT

    @property
    def next(self) -> str | None:
        """The component at whose subjob a resumed run starts; None for the start of the job."""
        return self.path[-1][2] if self.path else None


def folder_of(job_name: str, workdir: Path) -> Path:
    return workdir / ".tjob" / "checkpoints" / re.sub(r"\W", lambda odd: f"-{ord(odd[0]):x}-", job_name)


def read_checkpoint(folder: Path) -> Checkpoint | None:
    try:
        saved = json.loads((folder / FILE).read_bytes())
        if saved["format"] > FORMAT:
            raise JobError(f"the checkpoint has format {saved['format']}, from a newer talend_nb", hint="Upgrade it.")
        return Checkpoint(**saved, release="0.1.0") if saved["format"] == 1 else Checkpoint(**saved)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError):
        raise JobError(f"the checkpoint in {folder} cannot be read", hint="Run the job from its start.") from None


def require_checkpoint(job_name: str, workdir: Path) -> Checkpoint:
    if saved := read_checkpoint(folder_of(job_name, workdir)):
        return saved
    hint = 'Only a job with a "checkpoint" after one of its triggers can be. Run it without --resume.'
    raise JobError(f"no failed run of {job_name} in {workdir} can be resumed", hint=hint)


def as_it_was(job_name: str, environment: Environment) -> Environment:
    """For a resumed run, the choices of the failed one. Values that are given anew win."""
    if not environment.resume:
        return environment
    saved = require_checkpoint(job_name, environment.workdir)
    if environment.context not in (None, saved.context):
        raise JobError(f"the failed run had the context {saved.context}, not {environment.context}")
    inferred = {node: Inferred.from_data(one) for node, one in saved.inferred.items()}
    params = {name: decode(value) for name, value in saved.params.items()} | dict(environment.params)
    return replace(environment, context=saved.context, params=params, inferred=inferred | (environment.inferred or {}))
