"""Making and unpacking zip, tar and gzip files."""

from __future__ import annotations

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.paths import existing, located, on_disk, staged
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action
from talend_nb.runtime.steps.actions.loops import ListFiles

_TARS = {".tar": "w", ".tar.gz": "w:gz", ".tgz": "w:gz", ".tar.bz2": "w:bz2", ".tar.xz": "w:xz"}
_CHUNK = 1 << 20


def archive_format(name: str) -> str:
    endings = (*_TARS, ".zip", ".gz")
    if ending := next((ending for ending in endings if name.lower().endswith(ending)), None):
        return ending
    raise JobError(
        f"the name {name} does not tell the kind of archive", hint=f"End it with one of {', '.join(endings)}."
    )


@dataclass(frozen=True, kw_only=True)
class Archive(Action):
    path: str
    destination: str
    masks: tuple[str, ...] = ()
    recursive: bool = True
    overwrite: bool = True

    def act(self, pass_: Pass) -> None:
        source, target = existing(pass_, self.path), located(pass_, self.destination)
        ending = archive_format(target.name)
        if str(source) == str(target) or (ending == ".gz" and source.is_dir()):
            raise JobError(f"{self.destination} cannot hold {self.path}", hint="Give another name, such as all.zip.")
        with on_disk(source) as local:
            files = {local.name: local}
            if local.is_dir():
                found = ListFiles(self.node, directory="", masks=self.masks, recursive=self.recursive).find(local)
                names = (Path(path).relative_to(local).as_posix() for path in sorted(map(str, found)))
                files = {name: local / name for name in names if str(source / name) != str(target)}
            with staged(target.parent, pass_, self.overwrite) as stage:
                _pack(files, stage / target.name, ending, pass_)
        pass_.session.leave(self.node, ARCHIVE_FILEPATH=str(target), ARCHIVE_FILENAME=target.name, NB_FILE=len(files))


def _pack(files: dict[str, Path], target: Path, ending: str, pass_: Pass) -> None:
    if ending == ".gz":
        with next(iter(files.values())).open("rb") as plain, gzip.GzipFile(target, "wb", mtime=0) as packed:
            shutil.copyfileobj(plain, packed, _CHUNK)
        return
    mode: Any = _TARS.get(ending)
    archive: Any
    with (
        tarfile.open(target, mode, dereference=True)
        if mode
        else zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False)
    ) as archive:
        for name, path in files.items():
            pass_.session.check_stop()
            (archive.add if mode else archive.write)(path, name)


@dataclass(frozen=True)
class _Member:
    name: str
    open: Callable[[], IO[bytes] | Any] | None
    """None for a folder."""


@option_group
class UnarchiveOptions:
    path: str = option("The archive to unpack", kind="path")
    destination: str = option("The folder to unpack into", kind="path")
    password: str | None = option("The zip file's password, as \"${context.secret}\" or `env('NAME')`", None)
    overwrite: bool = option("Replace files that already exist. With false, the job fails", True)
    most_megabytes: int = option("Refuse an archive that unpacks to more than this many megabytes", 50_000)


@dataclass(frozen=True, kw_only=True)
class Unarchive(UnarchiveOptions, Action):
    """Nothing reaches the folder unless every member is a plain file or folder that stays inside it."""

    def act(self, pass_: Pass) -> None:
        archive, count = existing(pass_, self.path, folder=False), 0
        room = self.most_megabytes << 20
        pass_.session.state.conceal([self.password])
        try:
            with on_disk(archive) as source, staged(located(pass_, self.destination), pass_, self.overwrite) as stage:
                for member in self._members(source):
                    target = stage.joinpath(*self._parts(member.name))
                    (target.parent if member.open else target).mkdir(parents=True, exist_ok=True)
                    if member.open:
                        with member.open() as packed, target.open("wb") as plain:
                            while chunk := packed.read(_CHUNK):
                                pass_.session.check_stop()
                                room -= plain.write(chunk)
                                self._require_room(room)
                        count += 1
        except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DataError(f"{self.path} cannot be unpacked: {error}") from None
        pass_.session.leave(self.node, NB_FILE=count)

    def _members(self, source: Path) -> Iterator[_Member]:
        if tarfile.is_tarfile(source):
            with tarfile.open(source) as tar:
                for entry in tar:
                    if not entry.isfile() and not entry.isdir():
                        raise DataError(f'{self.path} holds "{entry.name}", which is a link or a device')
                    yield _Member(entry.name, partial(tar.extractfile, entry) if entry.isfile() else None)
        elif source.suffix.lower() == ".gz":
            yield _Member(source.stem, partial(gzip.open, source))
        else:
            with zipfile.ZipFile(source) as archive:
                self._require_room((self.most_megabytes << 20) - sum(info.file_size for info in archive.infolist()))
                archive.setpassword((self.password or "").encode())
                for info in archive.infolist():
                    yield _Member(info.filename, None if info.is_dir() else partial(archive.open, info))

    def _parts(self, name: str) -> tuple[str, ...]:
        path = PureWindowsPath(name)  # it knows both kinds of slash, and drives
        if path.anchor or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
            raise DataError(f'{self.path} holds "{name}", which would land outside {self.destination}')
        return path.parts

    def _require_room(self, room: int) -> None:
        if room < 0:
            hint = "If that is expected, raise most_megabytes."
            raise DataError(f"{self.path} unpacks to more than {self.most_megabytes:,} MB", hint=hint)
