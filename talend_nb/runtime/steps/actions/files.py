"""Looking at, copying, moving and removing files."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.paths import (
    AnyPath,
    existing,
    is_there,
    is_within,
    is_within_by_another_name,
    located,
    matching,
    note_gone,
    on_disk,
    remove,
    require_removable,
    require_room,
    staged,
)
from talend_nb.runtime.connectors.reader import parse_texts
from talend_nb.runtime.durability.streams import Stream, is_stream
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Harmless, SerialSource
from talend_nb.runtime.formats.delimited.options import codec_of
from talend_nb.runtime.storage.remote import RemotePath
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling


@dataclass(frozen=True, kw_only=True)
class FileExists(Harmless):
    path: str | None

    def act(self, pass_: Pass) -> None:
        path = located(pass_, self.path) if self.path and self.path.strip() else None
        if isinstance(path, RemotePath):
            pass_.session.leave(self.node, EXISTS=path.exists(), FILENAME=str(path))
        else:
            pass_.session.leave(self.node, EXISTS=bool(path and os.path.exists(path)), FILENAME=self.path)


@option_group
class CountOptions:
    path: str = option("The file whose lines are counted", kind="path")
    encoding: str = option("The file's character encoding, such as UTF-8 or windows-1252", "UTF-8", check=codec_of)
    ignore_empty: bool = option("Do not count empty lines", False)


@dataclass(frozen=True, kw_only=True)
class CountLines(CountOptions, Harmless):
    def act(self, pass_: Pass) -> None:
        with (
            on_disk(existing(pass_, self.path, folder=False)) as path,
            path.open(encoding=self.encoding, errors="replace") as file,
        ):
            pass_.session.leave(self.node, COUNT=sum(line != "\n" or not self.ignore_empty for line in file))


@option_group
class CopyOptions:
    path: str = option("The file or folder to copy", kind="path")
    destination: str = option("The folder to copy into, or a new file path with the same extension", kind="path")
    rename: str | None = option('A new name for the copy, such as "orders-old.csv"', None)
    move: bool = option("Remove the original after copying", False)
    overwrite: bool = option("Replace a file that already exists. With false, the copy fails", True)
    mask: tuple[str, ...] = option('If path is a folder, take only the files that match, such as "*.csv"', ())
    keep: Literal["existing", "same_size"] | None = option(
        "Files at the destination to leave alone: existing for all, same_size for those as large as the original", None
    )
    on_error: Literal["fail", "skip"] = option(
        "If a copy fails: fail stops the job, skip goes on without that file", "fail"
    )


@dataclass(frozen=True, kw_only=True)
class CopyFile(CopyOptions, Action):
    def act(self, pass_: Pass) -> None:
        pass_.session.leave(self.node, NB_FILE=0)
        with pass_.tolerating(self.node, self.on_error, "file"):
            sources = matching(pass_, self.path, self.mask, self.node) if self.mask else [existing(pass_, self.path)]
            if self.rename and len(sources) > 1:
                raise JobError(f"{len(sources)} files match, and cannot all be named {self.rename}")
            count = 0
            for source in sources:
                with pass_.tolerating(self.node, self.on_error, "file"):
                    target = self._target(source, located(pass_, self.destination))
                    if not self._stays(source, target):
                        self._transfer(source, target, pass_)
                        pass_.session.leave(self.node, NB_FILE=(count := count + 1))

    def _stays(self, source: AnyPath, target: AnyPath) -> bool:
        if not (self.keep and target.is_file()):
            return False
        return self.keep == "existing" or source.stat().st_size == target.stat().st_size

    def _transfer(self, source: AnyPath, target: AnyPath, pass_: Pass) -> None:
        if is_within(target, source) or (self.move and is_within_by_another_name(target, source)):
            raise JobError(f"{self.path} cannot be {'moved' if self.move else 'copied'} onto or into itself")
        if self.move:
            require_removable(source, pass_)
        if not (self.move and self._renamed(source, target, pass_)):
            self._copy(source, target, pass_)
            if self.move:
                remove(source, pass_)
        pass_.session.leave(
            self.node,
            DESTINATION_FILENAME=target.name,
            DESTINATION_FILEPATH=str(target),
            SOURCE_DIRECTORY=str(source.parent),
            DESTINATION_DIRECTORY=str(target.parent),
        )

    def _target(self, source: AnyPath, destination: AnyPath) -> AnyPath:
        if self.rename:
            return destination / self.rename
        if isinstance(destination, Path) and is_stream(destination):
            return destination
        is_folder = self.mask or self.destination.endswith(("/", os.sep)) or destination.is_dir() or source.is_dir()
        names_file = destination.is_file() or (source.suffix and destination.suffix.lower() == source.suffix.lower())
        return destination if names_file and not is_folder else destination / source.name

    def _renamed(self, source: AnyPath, target: AnyPath, pass_: Pass) -> bool:
        """Moves a file within a server, if that can be done without fetching it."""
        if not (isinstance(source, RemotePath) and isinstance(target, RemotePath) and source.store is target.store):
            return False
        if source.holds_objects or source.is_dir():
            return False
        require_room(target, False, self.overwrite)
        target.parent.mkdir()
        note_gone(source, pass_)
        source.replace(target)
        return True

    def _copy(self, source: AnyPath, target: AnyPath, pass_: Pass) -> None:
        if source.is_dir():
            with staged(target, pass_, self.overwrite, self.move) as stage, on_disk(source) as folder:
                shutil.copytree(folder, stage, dirs_exist_ok=True)
            target.mkdir(exist_ok=True)
        elif isinstance(target, Path) and is_stream(target):
            with on_disk(source) as file:
                Stream(target, pass_.cleanup, pass_.session.check_stop).send(file)
        else:
            with staged(target.parent, pass_, self.overwrite, self.move) as stage:
                self._duplicate(source, stage / target.name)

    def _duplicate(self, source: AnyPath, copy: Path) -> None:
        if isinstance(source, RemotePath):
            return source.download(copy)
        if self.move and not source.is_symlink():
            try:
                return os.link(source, copy)
            except OSError:  # another file system, or one without hard links
                pass
        shutil.copy2(source, copy)
        return None


@option_group
class DeleteOptions:
    path: str = option("The file or folder to remove", kind="path")
    folder: bool = option("Allow removing a folder, with everything in it", False)
    on_missing: Literal["skip", "warn", "fail"] = option(
        "If it does not exist: skip goes on, warn also logs a warning, fail stops the job", "skip"
    )
    mask: tuple[str, ...] = option('If path is a folder, take only the files that match, such as "*.csv"', ())


@dataclass(frozen=True, kw_only=True)
class DeleteFile(DeleteOptions, Action):
    def act(self, pass_: Pass) -> None:
        if self.mask:
            for path in (paths := matching(pass_, self.path, self.mask, self.node)):
                remove(path, pass_)
            return pass_.session.leave(self.node, NB_FILE=len(paths))
        path = located(pass_, self.path)
        found = is_there(path)
        if not found and (self.on_missing == "fail" or "*" in self.path):
            hint = (
                'To remove several files, give their folder and mask="*.csv", or iterate over them with tFileList.'
                if "*" in self.path
                else None
            )
            raise DataError(f"{self.path} does not exist", hint=hint)
        if path.is_dir() and not path.is_symlink() and not self.folder:
            raise DataError(f"{self.path} is a folder", hint="To remove it with all that it holds, set folder=true.")
        if not found and self.on_missing == "warn":
            pass_.session.warn(self.node, f"{self.path} was not there to remove")
        if found:
            require_removable(path, pass_)
            remove(path, pass_)
        status = "File deleted." if found else "File does not exist or is invalid."
        return pass_.session.leave(self.node, DELETE_PATH=str(path), CURRENT_STATUS=status, NB_FILE=int(found))


@dataclass(frozen=True, kw_only=True)
class TouchFile(Action):
    path: str

    def act(self, pass_: Pass) -> None:
        path = located(pass_, self.path)
        if isinstance(path, RemotePath):
            with staged(path.parent, pass_) as stage:  # few servers can set a file's time
                path.download(stage / path.name) if path.is_file() else (stage / path.name).touch()
        elif path.exists():
            path.touch()
        else:
            pass_.commit.draft(path, self.node)


@dataclass(frozen=True, kw_only=True)
class TemporaryFile(Action):
    directory: str | None = None
    prefix: str = "talend_"
    suffix: str = "tmp"
    keep: bool = False

    def act(self, pass_: Pass) -> None:
        session = pass_.session
        folder = session.environment.path(self.directory).absolute() if self.directory else None
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        handle, path = tempfile.mkstemp(f".{self.suffix.lstrip('.')}" if self.suffix else "", self.prefix, folder)
        os.close(handle)
        if not self.keep:
            session.temporary.append(path)
        session.leave(self.node, FILEPATH=path)


@dataclass(frozen=True, kw_only=True)
class DescribeFile(SerialSource):
    path: str
    columns: tuple[Column, ...]

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        path = existing(pass_, self.path)
        facts = path.stat()
        values = {
            "abs_path": str(path),
            "dirname": str(path.parent),
            "basename": path.name,
            "mode_string": stat.filemode(facts.st_mode),
            "size": str(facts.st_size),
            "mtime": str(facts.st_mtime_ns // 1_000_000),
            "mtime_string": datetime.fromtimestamp(facts.st_mtime).isoformat(" ", "seconds"),
        }
        if self.columns[-1].name == "md5":
            with on_disk(path) as local, local.open("rb") as file:
                values["md5"] = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        yield parse_texts([arrays.texts([values[c.name]]) for c in self.columns], self.columns, Spelling(".")).rows
