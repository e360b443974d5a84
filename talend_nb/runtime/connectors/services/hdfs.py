"""HDFS: logging in once for a run, and reading files where they lie, since they may be larger than the local disk."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, urlsplit

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.files import InputFile
from talend_nb.runtime.connectors.services.places import Place, RemotePath
from talend_nb.runtime.connectors.services.stores import matching
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Harmless
from talend_nb.runtime.session import Environment, is_hdfs

_READ_AHEAD = 4 << 20


def check_uri(uri: str) -> None:
    if not is_hdfs(uri) or urlsplit(uri).path.strip("/"):
        hint = "Write webhdfs://namenode:9870, swebhdfs://namenode:9871 or hdfs://namenode:8020."
        raise JobError("this is not the address of a name node", hint=hint)


@dataclass(frozen=True, kw_only=True)
class ConnectToHdfs(Harmless):
    """Leaves a URI with no secret in it, under which later steps find the login."""

    uri: str
    user: str | None = None
    password: str | None = None
    token: str | None = None
    kerberos: bool = False
    ca_file: str | None = None

    def act(self, job: Pass) -> None:
        check_uri(self.uri)
        environment, (scheme, _, server) = job.session.environment, self.uri.rstrip("/").partition("://")
        if self.password and not self.user:
            raise JobError("a password needs a user")
        if self.user:
            login = ":".join(quote(part, safe="") for part in (self.user, self.password) if part)
            server = f"{login}@{server.rpartition('@')[2]}"
        job.session.state.conceal([self.password, self.token])
        place = Place(f"{scheme}://{server}/", environment.logins)
        trusted = self.ca_file and str(environment.path(self.ca_file))
        options = {"token": self.token, "kerberos": self.kerberos, "session_verify": trusted}
        place.keep_options({name: value for name, value in options.items() if value})
        with place.connect() as root:
            if not root.is_dir():
                raise JobError(f"{place.account} does not answer as a name node does")
        job.session.leave(self.node, URI=place.account)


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
