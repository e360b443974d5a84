"""Looking at, copying, moving and removing files."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.files import existing_file
from talend_nb.runtime.connectors.reader import parse_texts
from talend_nb.runtime.locks import try_lock
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Action, Harmless, SerialSource
from talend_nb.runtime.schema import Column
from talend_nb.runtime.spelling import Spelling


def located(job: Pass, path: str | None) -> Path:
    """An empty path must not pass for the working directory."""
    if not path or not path.strip():
        raise JobError("the path is empty", hint="A value that it is made from may not have been set.")
    return Path(os.path.abspath(job.session.environment.path(path)))


def existing(job: Pass, path: str) -> Path:
    """A file or a folder."""
    found = located(job, path)
    return found if found.is_dir() else existing_file(found, path)


@contextmanager
def staged(folder: Path, job: Pass, overwrite: bool = True) -> Iterator[Path]:
    """Gives an empty folder to fill. If that succeeds, its files move to the same places under `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    # The name is the same in every run of the job, so that the next one clears up after one that was killed.
    stage = folder / f".{zlib.crc32(job.session.plan.name.encode()):x}.tjob-stage"
    with ExitStack() as cleanup:
        while not cleanup.enter_context(try_lock(stage.with_name(f"{stage.name}-lock"), seconds=0.5)):
            job.session.check_stop()
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        cleanup.callback(shutil.rmtree, stage, ignore_errors=True)
        yield stage
        pairs = [(new, folder / new.relative_to(stage)) for new in sorted(stage.rglob("*"))]
        for new, target in pairs:
            if not target.parent.resolve().is_relative_to(folder.resolve()):
                raise DataError(f"{target.parent} is a link that leads out of {folder}")
            if target.exists() and new.is_dir() != target.is_dir():
                raise DataError(f"{target} is in the way: it is {'a folder' if target.is_dir() else 'a file'}")
            if not new.is_dir():
                _require_free(target, overwrite)
        for new, target in pairs:
            if new.is_dir():
                target.mkdir(exist_ok=True)
                continue
            if job.session.undo:
                job.session.undo.writing(target, new)
            os.replace(new, target)


def _require_free(target: Path, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(target):
        raise DataError(f"{target} exists already", hint="To replace it, set overwrite=true.")


def _remove(path: Path, job: Pass) -> None:
    if job.session.undo:
        job.session.undo.remove(path)
    elif path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def _require_removable(path: Path, job: Pass) -> None:
    vital = (job.session.environment.workdir, Path.home())
    if not path.is_symlink() and any(folder.resolve().is_relative_to(path.resolve()) for folder in vital):
        raise JobError(f"{path} holds the working directory or the home folder, and is not removed")


@dataclass(frozen=True, kw_only=True)
class FileExists(Harmless):
    path: str | None

    def act(self, job: Pass) -> None:
        found = bool(self.path) and os.path.exists(job.session.environment.path(self.path or ""))
        job.session.leave(self.node, EXISTS=found, FILENAME=self.path)


@dataclass(frozen=True, kw_only=True)
class CountLines(Harmless):
    path: str
    encoding: str = "UTF-8"
    ignore_empty: bool = False

    def act(self, job: Pass) -> None:
        with existing_file(located(job, self.path), self.path).open(encoding=self.encoding, errors="replace") as file:
            job.session.leave(self.node, COUNT=sum(line != "\n" or not self.ignore_empty for line in file))


@dataclass(frozen=True, kw_only=True)
class CopyFile(Action):
    path: str
    destination: str
    rename: str | None = None
    move: bool = False
    overwrite: bool = True

    def act(self, job: Pass) -> None:
        source = existing(job, self.path)
        target = self._target(source, located(job, self.destination))
        if target.resolve().is_relative_to(source.resolve()):
            raise JobError(f"{self.path} cannot be {'moved' if self.move else 'copied'} onto or into itself")
        if self.move:
            _require_removable(source, job)
        if source.is_dir():
            with staged(target, job, self.overwrite) as stage:
                shutil.copytree(source, stage, dirs_exist_ok=True)
        else:
            with staged(target.parent, job, self.overwrite) as stage:
                self._duplicate(source, stage / target.name)
        if self.move:
            _remove(source, job)
        job.session.leave(
            self.node,
            DESTINATION_FILENAME=target.name,
            DESTINATION_FILEPATH=str(target),
            SOURCE_DIRECTORY=str(source.parent),
            DESTINATION_DIRECTORY=str(target.parent),
        )

    def _target(self, source: Path, destination: Path) -> Path:
        if self.rename:
            return destination / self.rename
        is_folder = self.destination.endswith(("/", os.sep)) or destination.is_dir() or source.is_dir()
        names_file = destination.is_file() or (source.suffix and destination.suffix.lower() == source.suffix.lower())
        return destination if names_file and not is_folder else destination / source.name

    def _duplicate(self, source: Path, copy: Path) -> None:
        if self.move and not source.is_symlink():
            try:
                return os.link(source, copy)
            except OSError:  # another file system, or one without hard links
                pass
        shutil.copy2(source, copy)
        return None


@dataclass(frozen=True, kw_only=True)
class DeleteFile(Action):
    path: str
    folder: bool = False
    on_missing: str = "skip"

    def act(self, job: Pass) -> None:
        path = located(job, self.path)
        found = os.path.lexists(path)
        if not found and (self.on_missing == "fail" or "*" in self.path):
            hint = "To remove several files, iterate over them with tFileList." if "*" in self.path else None
            raise DataError(f"{self.path} does not exist", hint=hint)
        if path.is_dir() and not path.is_symlink() and not self.folder:
            raise DataError(f"{self.path} is a folder", hint="To remove it with all that it holds, set folder=true.")
        if found:
            _require_removable(path, job)
            _remove(path, job)
        status = "File deleted." if found else "File does not exist or is invalid."
        job.session.leave(self.node, DELETE_PATH=str(path), CURRENT_STATUS=status)


@dataclass(frozen=True, kw_only=True)
class TouchFile(Action):
    path: str

    def act(self, job: Pass) -> None:
        path = located(job, self.path)
        if path.exists():
            path.touch()
        else:
            job.commit.draft(path, self.node)


@dataclass(frozen=True, kw_only=True)
class TemporaryFile(Action):
    directory: str | None = None
    prefix: str = "talend_"
    suffix: str = "tmp"
    keep: bool = False

    def act(self, job: Pass) -> None:
        session = job.session
        folder = located(job, self.directory) if self.directory else None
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

    def batches(self, job: Pass) -> Iterator[pa.Table]:
        path = existing(job, self.path)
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
            with path.open("rb") as file:
                values["md5"] = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        yield parse_texts([arrays.texts([values[c.name]]) for c in self.columns], self.columns, Spelling(".")).rows
