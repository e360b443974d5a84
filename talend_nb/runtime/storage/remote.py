"""Files and folders on servers, through fsspec."""

from __future__ import annotations

import json
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from talend_nb.errors import JobError
from talend_nb.runtime.storage import webhdfs
from talend_nb.runtime.system.extras import library
from talend_nb.secrets import without_passwords

_TIMEOUT = 60
_OWN = ("sftp", "ftp", "s3", "webhdfs", "swebhdfs")
_NO_LIBHDFS = "hdfs:// needs Hadoop's own client, with HADOOP_HOME, JAVA_HOME and CLASSPATH set. webhdfs:// does not."
_TIMES = ("mtime", "LastModified", "last_modified", "modificationTime", "modify", "created")


class Place:
    """A URL. Its path is taken letter for letter, as a local one is.

    `logins` keeps the passwords that a run has given, so that the paths which it lists need not hold them.
    """

    def __init__(self, url: str, logins: dict[str, str]):
        scheme, _, rest = url.partition("://")
        server, _, path = rest.partition("/")
        self.scheme, self.name = scheme.lower(), without_passwords(url)
        login, at, host = server.rpartition("@")
        self.root = f"{self.scheme}://{host}"
        self.account = f"{self.scheme}://{login.partition(':')[0]}{at}{host}"
        if ":" in login:
            logins[self.account] = server
        self._server, self._logins = logins.get(self.account, server), logins
        try:
            parts = urlsplit(f"//{self._server}")
            self.host, self.port = parts.hostname, parts.port
        except ValueError:
            parts, self.host = None, None
        if not parts or (not self.host and self.scheme in _OWN):
            hint = f"Write {scheme}://user:${{context.password}}@host/folder/file."
            raise JobError(f"an address that starts with {scheme}:// names no server", hint=hint)
        if self.scheme in ("http", "https"):
            raise JobError(f"{self.name} is on the web", hint="Download it with tFileFetch, and use its PATH.")
        self.user, self.password = (part and unquote(part) for part in (parts.username, parts.password))
        self.top = self.host or "" if self.scheme == "s3" else "" if self.scheme in _OWN else self._top()
        """What the file system calls the root of the URL, such as a bucket."""
        self.path = f"{self.top}/{path}"

    def _top(self) -> str:
        from fsspec.core import strip_protocol

        with self.explained():
            return strip_protocol(f"{self.root}/").rstrip("/")

    def keep_options(self, options: dict[str, Any]) -> None:
        """Those of its account's login that a URL has no room for."""
        self._logins[f"{self.account} options"] = json.dumps(options)

    def name_of(self, path: str) -> str:
        return self.root + path.removeprefix(self.top)

    @contextmanager
    def explained(self, name: str | None = None) -> Iterator[None]:
        try:
            yield
        except JobError:
            raise
        except Exception as error:  # each library has errors of its own, with no common base
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            reason = re.sub(r"(?<=delegation=)[^&\s]+", "***", reason)  # WebHDFS has its token in each URL
            hint = "Check the server's key, and add it to ~/.ssh/known_hosts." if "known_hosts" in reason else None
            hint = _NO_LIBHDFS if "libhdfs" in reason or "libjvm" in reason else hint
            raise JobError(f"{name or self.name}: {reason}", hint=hint) from None

    def open(self, cleanup: ExitStack) -> Any:
        """An fsspec file system."""
        with self.explained():
            return getattr(self, f"_{self.scheme}" if self.scheme in _OWN else "_other")(cleanup)

    @contextmanager
    def connect(self) -> Iterator[RemotePath]:
        with ExitStack() as cleanup:
            self.leave_home(store := self.open(cleanup))
            yield RemotePath(self, store, self.path)

    def leave_home(self, store: Any) -> None:
        """On FTP and SFTP, `/~/` stands for the folder that a login starts in. What follows may be absolute itself."""
        if self.scheme in ("ftp", "sftp") and f"{self.path}/".startswith("/~/"):
            with self.explained():
                home = store.ftp.pwd() if self.scheme == "ftp" else store.ftp.normalize(".")
            self.path = posixpath.normpath(posixpath.join(home, self.path[3:]))

    def _other(self, cleanup: ExitStack) -> Any:
        import fsspec

        return fsspec.url_to_fs(f"{self.scheme}://{self._server}/", skip_instance_cache=True)[0]

    def _webhdfs(self, cleanup: ExitStack) -> Any:
        options = json.loads(self._logins.get(f"{self.account} options", "{}"))
        return webhdfs.client(self.scheme, self.host, self.port, user=self.user, password=self.password, **options)

    _swebhdfs = _webhdfs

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


@dataclass(frozen=True)
class RemotePath:
    """A path on an open connection, with those of pathlib's methods that the file components use.

    It avoids fsspec's `rm`, `get` and `put`, which take `[` and `*` in a name for a pattern.
    """

    place: Place
    store: Any
    path: str
    listed: dict[str, Any] | None = field(default=None, compare=False)
    """What its folder's listing said of it."""

    def __str__(self) -> str:
        return self.place.account + (self.path.removeprefix(self.place.top) or "/")

    def __truediv__(self, name: str | Path) -> RemotePath:
        return self._at(posixpath.normpath(f"{self.path.rstrip('/')}/{Path(name).as_posix()}"))

    def _at(self, path: str) -> RemotePath:
        return RemotePath(self.place, self.store, path)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path).suffix

    @property
    def parent(self) -> RemotePath:
        return self._at(posixpath.dirname(self.path) or self.path)

    @property
    def is_top(self) -> bool:
        return self.path.rstrip("/") == self.place.top

    @property
    def holds_objects(self) -> bool:
        """Such a store, S3 for one, has no real folders, and shows a file only once it is whole."""
        return bool(self.store.async_impl)

    @contextmanager
    def asking(self) -> Iterator[Any]:
        with self.place.explained(str(self)):
            self.store.invalidate_cache()
            yield self.store

    def facts(self) -> dict[str, Any]:
        """Empty if it is missing. fsspec's `exists` takes any failure for absence, and a file could then be lost."""
        if self.listed and not _is_link(self.listed):
            return self.listed
        with self.asking() as store, suppress(FileNotFoundError):
            return store.info(self.path)
        return {}

    def exists(self) -> bool:
        return bool(self.facts())

    def is_dir(self) -> bool:
        return self.facts().get("type") == "directory"

    def is_file(self) -> bool:
        return self.facts().get("type", "directory") != "directory"

    def is_symlink(self) -> bool:
        if self.listed or self.holds_objects or self.is_top:
            return _is_link(self.listed or {})
        return any(other.name == self.name and other.is_symlink() for other in self.parent.iterdir())

    def stat(self) -> os.stat_result:
        facts = self.facts()
        when = next((facts[name] for name in _TIMES if facts.get(name)), 0)
        if isinstance(when, str):  # an FTP server that has no MLSD gives no year
            digits = when[:14].isdigit()
            when = datetime.strptime(when[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC) if digits else 0
        seconds = when.timestamp() if isinstance(when, datetime) else when / 1000 if when > 1e11 else when
        mode = facts["mode"] if isinstance(facts.get("mode"), int) else 0
        mode |= stat.S_IFDIR if facts.get("type") == "directory" else stat.S_IFREG
        times = {"st_mtime": seconds, "st_mtime_ns": round(seconds * 1000) * 1_000_000}
        return os.stat_result((mode, 0, 0, 0, 0, 0, int(facts.get("size") or 0), 0, int(seconds), 0), times)

    def iterdir(self) -> list[RemotePath]:
        with self.asking() as store:
            entries = [(posixpath.basename(entry["name"]), entry) for entry in store.ls(self.path, detail=True)]
        return [replace(self / name, listed=entry) for name, entry in entries if name not in ("", ".", "..")]

    def download(self, local: Path) -> None:
        """A folder comes with all that it holds."""
        if self.is_dir():
            local.mkdir()
            for inside in self.iterdir():
                inside.download(local / inside.name)
            return
        with self.asking() as store:
            (store.ftp.get if self.place.scheme == "sftp" else store.get_file)(self.path, str(local))

    def mkdir(self, exist_ok: bool = True) -> None:
        if not self.holds_objects and not self.is_top and not self.is_dir():
            self.parent.mkdir()
            with self.asking() as store:
                store.mkdir(self.path, create_parents=False)

    def beside(self) -> RemotePath:
        """A name to send a file under, until it is whole."""
        return self.parent / f".{self.name[:200]}.tjob-{os.urandom(4).hex()}"

    def send(self, local: Path) -> None:
        self.parent.mkdir()
        with self.asking() as store:
            if self.place.scheme == "sftp":
                store.ftp.put(str(local), self.path)
            else:
                store.put_file(str(local), self.path)

    def upload(self, local: Path) -> None:
        """The file appears whole, or not at all."""
        if self.holds_objects:
            return self.send(local)
        side = self.beside()
        try:
            side.send(local)
            return side.replace(self)
        except BaseException:
            with suppress(JobError):
                side.unlink()
            raise

    def replace(self, target: RemotePath) -> None:
        """Renames it, on a server that has folders."""
        there = target.exists()
        with target.asking() as store:
            if self.place.scheme == "sftp" and there:  # the plain rename of SFTP replaces nothing
                store.ftp.chmod(self.path, store.ftp.stat(target.path).st_mode & 0o777)
                store.ftp.posix_rename(self.path, target.path)
            elif self.place.scheme in ("sftp", "ftp"):
                store.ftp.rename(self.path, target.path)
            elif there:  # nor does that of HDFS
                store.mv(target.path, old := target.beside().path)
                try:
                    store.mv(self.path, target.path)
                except BaseException:
                    store.mv(old, target.path)
                    raise
                store.rm_file(old)
            else:
                store.mv(self.path, target.path)

    def unlink(self) -> None:
        with self.asking() as store:
            (store.ftp.remove if self.place.scheme == "sftp" else store.rm_file)(self.path)

    def remove(self) -> None:
        """A folder goes with all that it holds, but a link goes alone."""
        if not self.is_dir() or self.is_symlink():
            return self.unlink()
        for inside in self.iterdir():
            inside.remove()
        if self._at(self.path).exists():
            with self.asking() as store:
                store.rm_file(f"{self.path}/") if self.holds_objects else store.rmdir(self.path)
        return None


def _is_link(facts: dict[str, Any]) -> bool:
    return facts.get("type") == "link" or bool(facts.get("islink"))
