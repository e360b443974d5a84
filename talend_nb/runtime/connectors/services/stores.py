"""Files on SFTP, FTP and S3. A file is read from a local copy, and written as one that is uploaded at commit."""

from __future__ import annotations

import os
import posixpath
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from talend_nb.errors import DataError, JobError, without_passwords
from talend_nb.runtime.commit import Draft
from talend_nb.runtime.connectors.services.libraries import library
from talend_nb.runtime.session import is_remote

if TYPE_CHECKING:
    from talend_nb.runtime.passes import Pass

_TIMEOUT = 60


class Place:
    """A URL of a file. Its path is taken letter for letter, as a local one is."""

    def __init__(self, url: str):
        scheme, _, rest = url.partition("://")
        server, _, path = rest.partition("/")
        self.scheme, self.name = scheme.lower(), without_passwords(url)
        try:
            parts = urlsplit(f"//{server}")
            self.host, self.port = parts.hostname, parts.port
        except ValueError:
            self.host = None
        if not self.host:
            hint = f"Write {scheme}://user:${{context.password}}@host/folder/file."
            raise JobError(f"an address that starts with {scheme}:// names no server", hint=hint)
        self.user, self.password = (part and unquote(part) for part in (parts.username, parts.password))
        self.root = f"{self.scheme}://{server.rpartition('@')[2]}"
        self.path = f"{self.host}/{path}" if self.scheme == "s3" else f"/{path}"

    def name_of(self, path: str) -> str:
        return f"s3://{path}" if self.scheme == "s3" else self.root + path

    @contextmanager
    def connect(self) -> Iterator[Any]:
        """An fsspec file system."""
        try:
            with ExitStack() as cleanup:
                yield getattr(self, f"_{self.scheme}")(cleanup)
        except JobError:
            raise
        except Exception as error:  # each library has errors of its own, with no common base
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            hint = "Check the server's key, and add it to ~/.ssh/known_hosts." if "known_hosts" in reason else None
            raise JobError(f"{self.name}: {reason}", hint=hint) from None

    def _s3(self, cleanup: ExitStack) -> Any:
        return library("s3fs", "s3").S3FileSystem(key=self.user, secret=self.password, skip_instance_cache=True)

    def _ftp(self, cleanup: ExitStack) -> Any:
        from fsspec.implementations.ftp import FTPFileSystem

        login = {"username": self.user, "password": self.password}
        store = FTPFileSystem(self.host, self.port or 21, **login, timeout=_TIMEOUT, skip_instance_cache=True)
        cleanup.callback(store.ftp.close)
        return store

    def _sftp(self, cleanup: ExitStack) -> Any:
        client = cleanup.enter_context(library("paramiko", "sftp").SSHClient())
        from fsspec.implementations.sftp import SFTPFileSystem

        class Verified(SFTPFileSystem):
            """fsspec's own never reads known_hosts. A new client rejects any key that is not there."""

            def _connect(self) -> None:
                client.load_system_host_keys()
                client.connect(self.host, **self.ssh_kwargs)
                self.client, self.ftp = client, client.open_sftp()
                self.ftp.get_channel().settimeout(_TIMEOUT)

        keys = not self.password
        login = {"username": self.user, "password": self.password, "allow_agent": keys, "look_for_keys": keys}
        return Verified(self.host, port=self.port or 22, **login, timeout=_TIMEOUT, skip_instance_cache=True)

    def kind(self, store: Any) -> str | None:
        """fsspec's `exists` takes any failure for absence, and an append would then replace the file."""
        try:
            return store.info(self.path)["type"]
        except FileNotFoundError:
            return None

    def download(self, store: Any, path: str, local: Path) -> None:
        if self.scheme == "sftp":
            store.ftp.get(path, str(local))
        else:
            store.get_file(path, str(local))


class Copies:
    """A folder that lasts for as long as anything refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="tjob-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def downloaded(url: str, missing_ok: bool) -> list[tuple[str, Path, Copies]]:
    """The name and the local copy of each file that a URL or a pattern names."""
    place, copies, found = Place(url), Copies(), []
    with place.connect() as store:
        if "*" in place.path or "?" in place.path:
            matches = store.glob(place.path.replace("[", "[[]"), detail=True)
            paths = sorted(path for path, about in matches.items() if about["type"] != "directory")
            paths = [path for path in paths if not posixpath.basename(path).startswith((".", "~$"))]
        elif (kind := place.kind(store)) == "directory":
            raise DataError(f"{place.name} is a folder, not a file", hint='To read its files, end the path with "/*".')
        else:
            paths = [place.path] if kind else []
        for index, path in enumerate(paths):
            local = copies.folder / f"{index}{Path(path).suffix}"
            place.download(store, path, local)
            found.append((place.name_of(path), local, copies))
    if not found and not missing_ok:
        raise DataError(f"no file matches {place.name}")
    return found


def draft_of(job: Pass, written: str, node: str, append: bool = False, edits: bool = False) -> Draft:
    """A draft of a local or a remote file. One that `edits` reads the old file as its `target`."""
    if not is_remote(written):
        return job.commit.draft(job.session.environment.path(written), node, append)
    if append and job.session.undo:
        hint = "Append to a local file, or write a new file each time."
        raise JobError("an append to a file on a server cannot be taken back to a checkpoint", hint=hint)
    place = Place(written)
    return job.commit.add(place.name_of(place.path), node, lambda: _Upload(place, node, append, edits, job.cleanup))


class _Upload(Draft):
    """S3 shows an object only once it is whole. Elsewhere, it is sent under another name and then renamed."""

    def __init__(self, place: Place, node: str, append: bool, edits: bool, cleanup: ExitStack):
        self._place, self._sent = place, False
        folder, name = posixpath.split(place.path)
        self._side = posixpath.join(folder, f".{name[:200]}.tjob-{os.urandom(4).hex()}")
        local = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tjob-")), f"file{Path(name).suffix}")
        with place.connect() as store:
            kind = place.kind(store)
            if kind == "directory" or not name:
                raise JobError(f"{place.name} is a folder")
            if kind and (append or edits):
                place.download(store, place.path, local)
        super().__init__(local, node, append, cleanup)

    def apply(self) -> None:
        super().apply()
        if self._place.scheme != "s3":
            with self._place.connect() as store:
                store.makedirs(posixpath.dirname(self._side), exist_ok=True)
                self._sent = True
                if self._place.scheme == "sftp":
                    store.ftp.put(str(self.target), self._side)
                else:
                    store.put_file(str(self.target), self._side)

    def publish(self) -> None:
        place = self._place
        with place.connect() as store:
            if place.scheme == "s3":
                store.put_file(str(self.target), place.path)
            elif place.scheme == "sftp" and place.kind(store):  # the plain rename of SFTP replaces nothing
                store.ftp.chmod(self._side, store.ftp.stat(place.path).st_mode & 0o777)
                store.ftp.posix_rename(self._side, place.path)
            else:
                store.ftp.rename(self._side, place.path)
        self._sent = False

    def undo(self) -> None:
        if self._sent:
            with suppress(JobError), self._place.connect() as store:
                store.rm(self._side)
