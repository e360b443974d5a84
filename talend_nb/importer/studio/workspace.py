"""Finds the items of a workspace, an export or a single job, and tells which of them count."""

from __future__ import annotations

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from talend_nb.errors import JobError
from talend_nb.importer.studio.items import (
    LARGEST_ITEM,
    TalendParameter,
    attribute,
    children,
    is_set,
    name_of,
    parameters_of,
    parse_xml,
)

_FOLDERS = ("process", "process_mr", "process_storm", "joblets", "context", "metadata", "code", "sqlPatterns")
"""Those at the top of a project."""
_KINDS = {
    "job": rb"<(?:\w+:)?ProcessType\b",
    "joblet": rb"<(?:\w+:)?JobletProcess\b",
    "context": rb"<(?:\w+:)?ContextType\b",
    "metadata": rb"<TalendMetadata:",
    "routine": rb"\bpackage\s+routines\s*;",
}
_VERSIONED = re.compile(r"(?P<label>.*?)(?:_(?P<version>\d{1,9}\.\d{1,9}))?\.item", re.IGNORECASE | re.DOTALL)
_GLANCE = 8192
_MOST_FILES = 200_000

Read = Callable[..., bytes]
"""Gives a file's bytes, or as many of the first as it is asked for."""


@dataclass(frozen=True)
class Item:
    path: PurePosixPath
    """From the top of what is imported."""
    kind: str
    label: str
    version: tuple[int, ...]
    project: PurePosixPath
    read: Read = field(compare=False)
    id: str = ""
    deleted: bool = False
    about: str = ""
    default_context: str = ""

    @property
    def folder(self) -> PurePosixPath:
        """Where Studio's tree shows it, within its kind."""
        parts = self.path.parent.relative_to(self.project).parts
        return PurePosixPath(*parts[1:]) if parts and parts[0] in _FOLDERS else PurePosixPath(*parts)


class Workspace:
    def __init__(self, files: Mapping[PurePosixPath, Read]):
        self._files = files
        self.items = [item for path in sorted(files) if (item := self._item(path))]

    @staticmethod
    def at(source: Path) -> Workspace:
        """Of a folder or a zip file."""
        if source.is_dir():
            return Workspace(_folder_files(source))
        if not source.exists():
            raise JobError(f"{source} does not exist")
        if not zipfile.is_zipfile(source):
            raise JobError(
                f"{source} cannot be imported", hint="Give a workspace's folder, a zip file or an .item file."
            )
        return Workspace(_archive_files(source))

    @staticmethod
    def around(path: Path) -> tuple[Workspace, Item]:
        """One job, and the project that it lies in: its child jobs and routines are there."""
        path = path.resolve()
        top = next((one.parent for one in path.parents if one.name in _FOLDERS and _is_project(one.parent)), None)
        files = _folder_files(top or path.parent, deep=bool(top))
        place = PurePosixPath(path.relative_to(top or path.parent).as_posix())
        workspace = Workspace(files | {place: partial(_read_file, path)})
        _read_file(path, 1)
        job = next((item for item in workspace.items if item.path == place and item.kind == "job"), None)
        if job is None:
            hint = "Jobs are the .item files in a project's folder process."
            raise JobError(f"{path.name} is not a Talend job", hint=hint)
        return workspace, job

    @cached_property
    def current(self) -> list[Item]:
        """The newest version of each item that is not in the recycle bin."""
        newest: dict[object, Item] = {}
        for item in sorted(self.items, key=lambda item: (not item.deleted, item.version)):
            newest[item.kind, item.path.parent, item.label] = item
        return sorted((item for item in newest.values() if not item.deleted), key=lambda item: item.path)

    @cached_property
    def _known_as(self) -> Mapping[tuple[str, str], list[Item]]:
        known = defaultdict(list)
        for item in self.items:
            for name in {item.id, item.label} - {""}:
                known[item.kind, name].append(item)
        return known

    def find(self, user: Item, kind: str, id: str = "", label: str = "", version: str = "") -> Item | None:
        """By its id, or else its label. That in the user's own project goes first, and then the nearest."""
        by_id = self._known_as.get((kind, id.rpartition(":")[2]), [])
        found = [*by_id, *self._known_as.get((kind, label), [])]
        found = [item for item in found if _version(version) in ((), item.version) and not item.deleted]

        def nearness(item: Item) -> tuple[object, ...]:
            shared = shared_depth([item.path, user.path])
            return item.project == user.project, item in by_id, item.project == user.project or shared, item.version

        return max(found, key=nearness, default=None)

    def project_settings(self, item: Item, section: str) -> Mapping[str, TalendParameter]:
        """Those of the file talend.project, which a job may follow instead of its own."""
        path = item.project / "talend.project"
        with suppress(JobError):
            if path in self._files:
                found = parse_xml(self._files[path](), str(path)).iter(f"{{*}}{section}")
                holders = (holder for one in found for holder in children(one, "parameters"))
                return {name: value for holder in holders for name, value in parameters_of(holder).items()}
        return {}

    def _item(self, path: PurePosixPath) -> Item | None:
        named = _VERSIONED.fullmatch(path.name)
        if not named or "sqlPatterns" in path.parts or path.parts[-3:-1] == ("routines", "system"):
            return None
        try:
            start = self._files[path](_GLANCE)
        except JobError:
            start = b""
        kind = next((kind for kind, mark in _KINDS.items() if re.search(mark, start)), None)
        if kind is None and "process" not in path.parts:  # there, what cannot be read is reported as a failed job
            return None
        inside = (one for one in path.parents if one.name in _FOLDERS)
        project = next((one.parent for one in inside if one.parent / "talend.project" in self._files), None)
        project = project or next((one.parent for one in path.parents if one.name in _FOLDERS), path.parent)
        item = Item(path, kind or "job", named["label"], _version(named["version"]), project, self._files[path])
        with suppress(JobError):
            if (beside := path.with_suffix(".properties")) in self._files:
                return _described(item, parse_xml(self._files[beside](), str(beside)))
        return item


def _described(item: Item, properties: Iterable[object]) -> Item:
    for element in properties:
        if name_of(element) == "Property":
            about = "\n".join(filter(None, (attribute(element, name).strip() for name in ("purpose", "description"))))
            item = replace(item, id=attribute(element, "id"), about=about)
        elif name_of(element) == "ItemState":
            item = replace(item, deleted=is_set(element, "deleted"))
        elif name_of(element) == "ContextItem":
            item = replace(item, default_context=attribute(element, "defaultContext"))
    return item


def shared_depth(paths: Iterable[PurePosixPath]) -> int:
    """How many folders they all start with."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*(path.parts for path in paths), strict=False))))


def _version(text: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]{1,9}", text or "")))


def _is_project(folder: Path) -> bool:
    return (folder / "talend.project").exists() or (folder / "process").is_dir()


def _matters(name: str) -> bool:
    return name.lower().endswith((".item", ".properties", "talend.project"))


def _limited(content: bytes, name: object) -> bytes:
    if len(content) > LARGEST_ITEM:
        raise JobError(f"{name} is larger than {LARGEST_ITEM >> 20} MB, which is the limit")
    return content


def _read_file(path: Path, most: int = LARGEST_ITEM + 1) -> bytes:
    try:
        with path.open("rb") as file:
            return _limited(file.read(min(most, path.stat().st_size)), path.name)
    except OSError as error:
        raise JobError(f"{path} cannot be read: {error.strerror}") from None


def _folder_files(top: Path, deep: bool = True) -> dict[PurePosixPath, Read]:
    files: dict[PurePosixPath, Read] = {}
    for folder, inside, names in os.walk(top):
        inside[:] = [name for name in inside if deep and not name.startswith(".")]
        for path in (Path(folder, name) for name in names if _matters(name)):
            files[PurePosixPath(path.relative_to(top).as_posix())] = partial(_read_file, path)
    return files


def _archive_files(source: Path) -> dict[PurePosixPath, Read]:
    """Nothing is unpacked to disk, and `..` in a member's name is dropped."""

    def read(member: zipfile.ZipInfo, most: int = LARGEST_ITEM + 1) -> bytes:
        try:
            with archive.open(member) as file:
                return _limited(file.read(most), member.filename)
        except Exception as error:  # zipfile raises whatever a damaged or locked member leads it to
            raise JobError(f"{member.filename} cannot be read: {error}") from None

    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise JobError(f"{source} cannot be read: {error}") from None
    members = [member for member in archive.infolist() if _matters(member.filename)]
    if len(members) > _MOST_FILES:
        raise JobError(f"{source} holds more than {_MOST_FILES:,} items, which is the limit")
    paths = ([part for part in re.split(r"[/\\]", one.filename) if part not in ("", ".", "..")] for one in members)
    return {PurePosixPath(*parts): partial(read, member) for parts, member in zip(paths, members, strict=True)}
