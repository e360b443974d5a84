"""Loops, and the way from their rounds back to rows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import count

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.paths import AnyPath, located
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Gatherer, Harmless, LoopStep
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.storage.data_sets import is_lock
from talend_nb.runtime.storage.remote import Place
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column

_OUR_OWN = (".tjob", ".ipynb_checkpoints", ".*.tjob-*")


@dataclass(frozen=True, kw_only=True)
class ListFiles(Harmless):
    """Fixes the list before the first round."""

    directory: str
    masks: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    regex: bool = False
    recursive: bool = False
    prefix: str = ""
    include: str = "files"
    case_sensitive: bool = True
    order: str = "path"
    descending: bool = False
    on_missing: str = "fail"
    on_empty: str = "skip"

    def act(self, pass_: Pass) -> None:
        folder = located(pass_, self.directory or ".")
        if not folder.is_dir() and self.on_missing == "fail":
            problem = "is not a folder" if folder.exists() else "does not exist"
            raise DataError(f"the folder {self.directory} {problem}", hint='Put a pattern such as "*.csv" in mask=.')
        if not folder.is_dir():
            pass_.session.skip(self.node, "file", f"skipped {self.directory}, which is no folder")
        paths = sorted(self.find(folder), key=str) if folder.is_dir() else []
        if not paths and self.on_empty == "fail":
            raise DataError(f"nothing in {self.directory} matches {', '.join(self.masks) or '*'}")
        if self.order != "path":
            paths.sort(key=lambda path: path.name)
        if self.order in ("size", "modified"):
            paths.sort(key=lambda path: path.stat().st_size if self.order == "size" else path.stat().st_mtime)
        pass_.session.stores.clear(self.node)
        listed = arrays.texts([os.fsencode(str(path)).hex() for path in (paths[::-1] if self.descending else paths)])
        pass_.session.stores.add(
            self.node, pa.Table.from_arrays([listed], ["path"])
        )  # in hex: a name need not be UTF-8
        pass_.session.leave(self.node, NB_FILE=0)

    def find(self, folder: AnyPath, above: str = "") -> Iterator[AnyPath]:
        for path in folder.iterdir():
            if any(fnmatchcase(path.name, mask) for mask in _OUR_OWN):
                continue
            if is_lock(path.name) and not any("~" in mask for mask in self.masks):
                continue
            is_folder, inside, prefix = path.is_dir(), f"{above}{path.name}", self.prefix or ""
            chosen = not self.masks or self._matches(path.name, self.masks)
            wanted = chosen and inside.startswith(prefix) and not self._matches(path.name, self.excluded)
            if wanted and self.include != ("files" if is_folder else "folders"):
                yield path
            may_hold = inside.startswith(prefix) or prefix.startswith(f"{inside}/")
            if is_folder and self.recursive and may_hold and not path.is_symlink():
                yield from self.find(path, f"{inside}/")

    def _matches(self, name: str, masks: tuple[str, ...]) -> bool:
        if self.regex:
            try:
                return any(re.fullmatch(mask, name, 0 if self.case_sensitive else re.IGNORECASE) for mask in masks)
            except re.error as error:
                raise JobError(f'"{error.pattern!s}" is not a regular expression: {error.msg}') from None
        fold = str if self.case_sensitive else str.lower
        return any(fnmatchcase(fold(name), fold(mask)) for mask in masks)


@dataclass(frozen=True)
class EachFile(LoopStep):
    directory: str = ""

    def rejoin(self, session: Session) -> None:
        """The saved paths hold no password."""
        if is_remote(directory := session.state.resolve(self.directory)):
            Place(directory, session.environment.logins)

    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        for number, row in enumerate(session.stores.rows(self.node, first), first + 1):
            path = os.fsdecode(bytes.fromhex(str(row["path"])))
            folder, name = os.path.split(path)
            values = {
                "CURRENT_FILE": name,
                "CURRENT_FILEPATH": path,
                "CURRENT_FILEDIRECTORY": folder,
                "CURRENT_FILEEXTENSION": os.path.splitext(name)[1][1:],
                "NB_FILE": number,
            }
            yield self.own(values)


@dataclass(frozen=True, kw_only=True)
class EachStoredRow(LoopStep):
    keys: Mapping[str, str] = field(default_factory=dict)
    """For each key of the state, the column that fills it."""
    secrets: tuple[str, ...] = ()
    """The columns that hold passwords."""

    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        for number, row in enumerate(session.stores.rows(self.node, first), first + 1):
            session.state.conceal(row[name] for name in self.secrets)
            yield {key: row[column] for key, column in self.keys.items()} | self.own({"CURRENT_ITERATION": number})

    def writes(self) -> tuple[str, ...]:
        return tuple(self.keys)


@dataclass(frozen=True, kw_only=True)
class EachValue(LoopStep):
    values: tuple[str, ...]

    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        for number, value in enumerate(session.state.resolve(self.values)[first:], first + 1):
            yield self.own({"CURRENT_VALUE": value, "CURRENT_ITERATION": number})


@dataclass(frozen=True, kw_only=True)
class Count(LoopStep):
    start: float = 1
    end: float | None = None
    step: float = 1
    condition: bool = True
    """Tested before each round, with that round's values."""

    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        start, step = (_whole(session.state.resolve(value)) for value in (self.start, self.step))
        end = None if self.end is None else _whole(session.state.resolve(self.end))
        if not step:
            raise JobError("a loop's step cannot be 0")
        for number in count(first):
            value = start + number * step
            if end is not None and (value - end) * step > 0:
                return
            values = self.own({"CURRENT_VALUE": value, "CURRENT_ITERATION": number + 1})
            before = {key: session.state.get(key) for key in values}
            session.state.update(values)
            if not session.state.resolve(self.condition):
                session.state.update(before)
                return
            yield values


def _whole(value: float | None) -> int:
    if value is None or value != int(value):
        raise JobError(f"a loop counts in whole numbers, and was given {'null' if value is None else value}")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class GatherRounds(Gatherer):
    sql: str
    """A query for the row of one round."""
    columns: tuple[Column, ...]

    def gather(self, session: Session) -> None:
        with session.cursor() as cursor:
            session.stores.add(self.node, cursor.table(self.sql))

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        yield from pass_.session.stores.all_rows(self.node, self.columns, pass_.settings.batch_rows)
        pass_.session.stores.clear(self.node)
