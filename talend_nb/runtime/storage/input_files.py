"""The files that a path names: one, all that match a pattern, or the members of an archive."""

from __future__ import annotations

import glob
import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import IO, NoReturn, cast

from talend_nb.errors import DataError, suggest
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.storage.archive_limits import check_expansion, checked_gzip
from talend_nb.runtime.storage.data_sets import data_among, parts_in
from talend_nb.runtime.storage.downloads import downloaded
from talend_nb.runtime.system.path_kinds import is_folder_of_parts, is_hdfs, is_remote

LARGEST_WHOLE = 2 << 30
"""The most bytes that a format which cannot be streamed may unpack to."""


@dataclass(frozen=True)
class InputFile:
    name: str
    """As it is shown to people: the path as it was written, and then an archive's member."""
    path: Path
    member: str | None = None
    copies: object = field(default=None, compare=False)
    """Keeps the local copy of a remote file from being removed."""
    row_groups: tuple[int, ...] | None = None
    """Those to read of a Parquet file, if not all."""

    def raw(self) -> AbstractContextManager[IO[bytes]]:
        return _unchanging(self.path, self.name)

    def size(self) -> int:
        return self.path.stat().st_size

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """Its unpacked content, and a function that gives the share of it that has been read."""
        with self.raw() as raw:
            size = self.size()

            def share() -> float:
                return min(1, raw.tell() / size) if size else 1

            try:
                if self.member is not None:
                    with zipfile.ZipFile(raw) as archive, archive.open(self.member) as content:
                        yield content, share
                elif self.path.suffix.lower() == ".gz":
                    yield cast(IO[bytes], checked_gzip(self.name, raw, size)), share
                else:
                    yield raw, share
            except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
                raise DataError(f"{self.name} cannot be unpacked: {error}") from None

    def read(self) -> bytes:
        with self.open() as (content, _):
            pieces = list(islice(iter(lambda: content.read(1 << 24), b""), (LARGEST_WHOLE >> 24) + 1))
        if sum(map(len, pieces)) > LARGEST_WHOLE:
            raise too_large(self.name)
        return b"".join(pieces)


class _UnreadPipe(InputFile):
    def raw(self) -> NoReturn:
        hint = "Declare its columns and run the job, or save it to a file first."
        raise DataError(f"{self.name} is a pipe, and a look at its rows would use them up", hint=hint)


@contextmanager
def _unchanging(path: Path, name: str) -> Iterator[IO[bytes]]:
    """Rows from a file that changed meanwhile are neither the old nor the new. One that is replaced whole is fine."""

    def require_same() -> None:
        now = os.fstat(file.fileno())
        if S_ISREG(now.st_mode) and (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
            raise DataError(f"{name} changed while it was being read", hint="Run the job again once it is complete.")

    with path.open("rb") as file, open(file.fileno(), "rb", closefd=False) as given:  # a reader may close what it gets
        before = os.fstat(file.fileno())
        try:
            yield given
        except DataError:
            require_same()
            raise
        require_same()


def too_large(name: str) -> DataError:
    return DataError(f"{name} holds more than {LARGEST_WHOLE >> 30} GB, which is the limit for its format")


def input_files(written: str, environment: Environment, missing_ok: bool = False) -> list[InputFile]:
    """In name order. `*`, `?` and `**` are wildcards, unless a file has that very name."""
    if is_hdfs(written):
        from talend_nb.runtime.storage.hdfs_files import hdfs_files

        found = hdfs_files(written, environment, missing_ok)
    elif is_remote(written):
        fetched = downloaded(written, environment, missing_ok)
        found = [InputFile(name, copy, copies=copies) for name, copy, copies in fetched]
    elif (path := environment.path(written)).is_dir() and is_folder_of_parts(written):
        parts = {written + part.relative_to(path).as_posix(): part for part in sorted(parts_in(path, written))}
        found = [InputFile(name, existing_file(part, name)) for name, part in parts.items()]
        if not found and not missing_ok:
            raise DataError(f"the folder {written} holds no file")
    elif not path.exists() and ("*" in written or "?" in written):
        found = _matching(written, environment, missing_ok)
    elif environment.dry and path.is_fifo():
        found = [_UnreadPipe(written, path)]
    else:
        found = [] if missing_ok and not path.exists() else [InputFile(written, existing_file(path, written))]
    return [one for file in found for one in (_members(file) if file.path.suffix.lower() == ".zip" else [file])]


def _matching(written: str, environment: Environment, missing_ok: bool) -> list[InputFile]:
    pattern = os.path.expanduser(written).replace("[", "[[]")
    names = sorted(glob.glob(pattern, root_dir=environment.workdir, recursive=True))
    found = [InputFile(name, environment.workdir / name) for name in data_among(names, written)]
    found = [file for file in found if file.path.is_file()]
    if not found and not missing_ok:
        raise DataError(f"no file matches {written}", hint=f"It was looked for under {environment.workdir}.")
    return found


def _members(file: InputFile) -> list[InputFile]:
    with file.open() as (content, _), zipfile.ZipFile(content) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    check_expansion(file.name, file.size(), sum(entry.file_size for entry in entries))
    if any(entry.flag_bits & 1 for entry in entries):
        raise DataError(f"{file.name} is encrypted")
    names = sorted(e.filename for e in entries if not e.filename.rpartition("/")[2].startswith((".", "~$")))
    if not names:
        raise DataError(f"{file.name} holds no file")
    return [replace(file, name=f"{file.name}/{name}", member=name) for name in names]


def existing_file(path: Path, written: str) -> Path:
    if path.is_dir():
        raise DataError(f"{written} is a folder, not a file", hint=f'To read its files, write "{written}/".')
    if not path.exists():
        neighbours = [other.name for other in islice(path.parent.glob("*"), 2000)]
        hint = suggest(path.name, neighbours, f"files in {path.parent}") or f"It was looked for at {path}."
        raise DataError(f"the file {written} does not exist", hint=hint)
    return path
