"""Paths that values from rows must not lead out of the folder that the job's text names."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import TypeVar, cast

from talend_nb.errors import JobError
from talend_nb.runtime.engine.plan import Formula, Template

T = TypeVar("T")

_SLASHES = ("/", "\\")
_FULL = re.compile(r"(?i)[/\\]|~[\w.-]*([/\\]|$)|[a-z][a-z0-9+.-]*:[/\\]")
_FOUND_BY_THE_RUN = re.compile(r"(FILEPATH|DIRECTORY|DELETE_PATH)$")
_RISKY = re.compile(r"(?<![^/\\.])\.|\.(?![^/\\.])|%")
"""A dot that could become part of `..`, or an escape that could hide one."""
_MARK = "§"


class Confined:
    """An option that is a path. The rule holds for every value but those of the context, the environment and `job`."""

    def may_start(self, key: str, value: str, rest: str) -> bool:
        """Whether a value that is a full path, or that climbs, may be the start of this one."""
        if not rest:
            return True
        if _climbs(value):
            return False
        is_folder = value.endswith(_SLASHES) or rest.startswith(_SLASHES)
        return is_folder or bool(_FOUND_BY_THE_RUN.search(key)) or os.path.exists(value)

    def check(self, path: str, values: Mapping[str, str], filled_with: Callable[[str, str], str]) -> None:
        """`filled_with` gives the path as it would be if a key had another value.

        What differs then is what that value has put in, however an expression has worked on it.
        """
        if not _FULL.match(path) and ".." not in re.split(r"[/\\]", path):
            return
        for key, value in values.items():
            if not _RISKY.search(value) and not any(slash in value for slash in (*_SLASHES, "~")):
                continue
            try:
                other = filled_with(key, _MARK + _RISKY.sub("_", value) + _MARK)
            except JobError:
                if _climbs(value):
                    raise _refusal(key, value, "its folder") from None
                continue
            if other != path:
                self._check_part(key, value, path, other)

    def _check_part(self, key: str, value: str, path: str, other: str) -> None:
        start = _alike(path, other)
        end = len(path) - _alike(path[start:][::-1], other[start:][::-1])
        folder = path[: max(path.rfind(slash, 0, start) for slash in _SLASHES) + 1]
        part = path[len(folder) : end] + re.split(r"[/\\]", path[end:])[0]
        if start:
            leaves = _climbs(part)
        else:
            leaves = bool(_climbs(part) or _FULL.match(part)) and not self.may_start(key, path[:end], path[end:])
        if leaves:
            raise _refusal(key, value, folder or "its folder")


class _Name(Confined):
    """What is joined to the folder of another option."""

    def may_start(self, key: str, value: str, rest: str) -> bool:
        return False


class _Java(Confined):
    """Talend's jobs keep the starts of their paths in globalMap."""

    def may_start(self, key: str, value: str, rest: str) -> bool:
        return True


class PathTemplate(Confined, Template): ...


class PathFormula(Confined, Formula): ...


class NameTemplate(_Name, Template): ...


class NameFormula(_Name, Formula): ...


class JavaPathTemplate(_Java, Template): ...


class JavaPathFormula(_Java, Formula): ...


def as_path(value: T, java: bool = False) -> T:
    return _marked(value, JavaPathTemplate, JavaPathFormula) if java else _marked(value, PathTemplate, PathFormula)


def as_name(value: T) -> T:
    return _marked(value, NameTemplate, NameFormula)


def _marked(value: T, template: type[Template], formula: type[Formula]) -> T:
    if isinstance(value, tuple):
        return cast(T, tuple(_marked(one, template, formula) for one in value))
    if isinstance(value, Template | Formula):
        return cast(T, (template if isinstance(value, Template) else formula)(value))
    return value


def _alike(one: str, other: str) -> int:
    """How many characters they start with in common."""
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def _climbs(text: str) -> bool:
    """Windows, and servers that run on it, take both slashes."""
    spellings = (text, text.replace("\\", "/"))
    return any(posixpath.normpath(one.lstrip("/")).partition("/")[0] == ".." for one in spellings)


def _refusal(key: str, value: str, folder: str) -> JobError:
    hint = "If that is meant, keep the folder in a context variable, or make the whole path one value."
    return JobError(f'{key} is "{value[:200]}", which would lead the path out of {folder}', hint=hint)
