"""Reads files on HDFS where they lie, since they may be larger than the local disk."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.storage.downloads import matching
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.storage.remote import Place, RemotePath

_READ_AHEAD = 4 << 20


@dataclass(frozen=True, kw_only=True)
class HdfsFile(InputFile):
    """Its `path` is only for telling its format."""

    place: Place = field(compare=False)
    inside: str
    length: int

    def size(self) -> int:
        return self.length

    @contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        with self.place.connect() as remote:
            at = RemotePath(self.place, remote.store, self.inside)
            with at.asking() as store:
                file = store.open(self.inside, "rb", cache_type="none")
            with file:
                yield io.BufferedReader(_Ranges(file, at, self.length), _READ_AHEAD)


class _Ranges(io.RawIOBase):
    def __init__(self, file: Any, at: RemotePath, length: int):
        self._file, self._at, self._length = file, at, length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._length - self._file.tell()))
        with self._at.asking():
            if not 0 < len(data := self._file.read(wanted)) <= wanted and wanted:
                raise OSError("the file changed while it was read")
        buffer[: len(data)] = data
        return len(data)


def hdfs_files(url: str, environment: Environment, missing_ok: bool) -> list[InputFile]:
    place = Place(url, environment.logins)
    with place.connect() as remote:
        return [
            HdfsFile(place.name_of(one.path), Path(one.name), place=place, inside=one.path, length=one.stat().st_size)
            for one in matching(remote, missing_ok, parts=True)
        ]
