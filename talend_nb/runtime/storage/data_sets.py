"""The names in a data set's folder, as Hadoop, Hive and Spark give them: parts, marks, and `year=2023` folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from talend_nb.errors import DataError

if TYPE_CHECKING:
    from talend_nb.runtime.storage.remote import RemotePath

_Path = TypeVar("_Path", Path, "RemotePath")

_NULL = "__HIVE_DEFAULT_PARTITION__"
_PARTITION = re.compile(r"([^=]+)=([^=]*)")
_MARK = re.compile(r"_(SUCCESS.*|(common_|spark_)?metadata|temporary|delta_log|(started|committed)_\d+)")
_LOCK = re.compile(r"~\$.*|\.~lock\..*#")


def is_lock(name: str) -> bool:
    """Excel and LibreOffice keep such a file beside a workbook that is open."""
    return bool(_LOCK.fullmatch(name))


def is_partition(name: str) -> bool:
    return bool(_PARTITION.fullmatch(name))


def is_part(name: str) -> bool:
    """Beside its parts, a data set has marks such as _SUCCESS, hidden checksums, and folders of unfinished work."""
    return not (name.startswith(".") or is_lock(name) or (name.startswith("_") and not is_partition(name)))


def parts_in(folder: _Path, written: str) -> Iterator[_Path]:
    """The files of a data set, local or remote, at any depth of partitions."""
    for entry in folder.iterdir():
        if entry.name == "_delta_log":
            hint = "Read it with the deltalake package, and pass its rows to a tDataFrameInput."
            raise DataError(f"{written} is a Delta table, whose files may hold rows that were deleted", hint=hint)
        if not is_part(entry.name):
            continue
        if not entry.is_dir():
            yield entry
        elif is_partition(entry.name):
            yield from parts_in(entry, written)
        else:
            hint = 'To read all depths, end with "/**/part-*".'
            raise DataError(f"{written} has a folder in it, {entry.name}", hint=hint)


def below(written: str, name: str) -> list[str]:
    """The folders and the file of a name, from where the path as it was written stops spelling them out."""
    fixed = list(takewhile(lambda step: "*" not in step and "?" not in step, steps_of(os.path.expanduser(written))))
    return steps_of(os.path.expanduser(name))[len(fixed) :]


def data_among(names: Sequence[str], pattern: str) -> list[str]:
    """Of a pattern's matches. Outside a data set, a name that starts with `_` may well be data."""
    found = {name: below(pattern, name) for name in names}
    in_data_set = any(is_partition(step) for steps in found.values() for step in steps[:-1])
    spelt_out = [step for step in steps_of(pattern) if not is_part(step)]

    def is_hidden(step: str) -> bool:
        if is_part(step) or any(fnmatchcase(step, preferred) for preferred in spelt_out):
            return False
        return in_data_set or not step.startswith("_") or bool(_MARK.fullmatch(step))

    return [name for name in names if not any(map(is_hidden, found[name]))]


def partition_of(steps: Sequence[str]) -> dict[str, str | None]:
    """The values that the folders above a file give its rows."""
    matches = filter(None, map(_PARTITION.fullmatch, steps[:-1]))
    return {unquote(match[1]): None if match[2] == _NULL else unquote(match[2]) for match in matches}


def steps_of(path: str) -> list[str]:
    return [step for step in path.replace(os.sep, "/").split("/") if step]
