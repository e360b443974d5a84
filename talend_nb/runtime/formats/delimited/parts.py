"""The numbered files of `split_every`. Those of an earlier, longer run must not stay beside the new ones."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.paths import AnyPath, located, on_disk
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.durability.changes import listed, side_name
from talend_nb.runtime.durability.drafts import Draft
from talend_nb.runtime.engine.passes import Pass

FORMAT = 1
"""Of the hidden record beside the parts, which has the hash of each."""
_WIDEST_GAP = 100
"""A file whose number is further from the last part's is no part, as sales2024.csv is none beside sales0.csv."""


def part_path(path: str, number: int) -> str:
    return str(number).join(os.path.splitext(path))


def replace_old_parts(path: str, drafts: Sequence[Draft], pass_: Pass, may_remove: bool) -> None:
    """Adds the record of the drafts, and the removal of the parts that they do not replace, to the commit."""
    name, node = os.path.basename(path), drafts[0].node
    start, record = path.removesuffix(name), side_name(name, "split")
    folder = located(pass_, part_path(path, 0)).parent
    names = _names_in(folder)
    recorded = _recorded(folder / record) if record in names else {}
    new = {part_path(name, n): _hash(Path(one.file.name)) for n, one in enumerate(drafts) if not one.unwanted}
    old = _left_over(name, len(drafts), names, recorded)
    ours = [one for one in old if may_remove and one in recorded and _is_unchanged(folder / one, recorded[one])]
    if unknown := set(old).difference(ours):
        # The first part of o1.csv has the name of the eleventh of o.csv.
        for other in (one for one in names if one.endswith(".tjob-split") and one != record):
            unknown.difference_update(_recorded(folder / other))
    if unknown:
        found = listed([one for one in old if one in unknown])
        message = f"{folder} holds {found}, which would pass for part of the new output"
        hint = "Move or remove such files. A run removes only the unchanged parts that an earlier one has recorded."
        raise JobError(message, hint=hint)
    for one in ours:
        draft = draft_of(pass_, start + one, node, guarded=True)
        draft.unwanted = True
        draft.file.close()
    draft = draft_of(pass_, start + record, node, guarded=True)
    draft.file.write(json.dumps({"format": FORMAT, "parts": new}).encode())
    draft.unwanted = not new


def _names_in(folder: AnyPath) -> list[str]:
    if not folder.is_dir():
        return []
    return os.listdir(folder) if isinstance(folder, Path) else [one.name for one in folder.iterdir()]


def _left_over(name: str, count: int, names: Iterable[str], recorded: dict[str, str]) -> list[str]:
    pattern = re.compile("([1-9][0-9]*)".join(map(re.escape, os.path.splitext(name))))
    found, last = [], count - 1
    for number, one in sorted((int(match[1]), match[0]) for match in map(pattern.fullmatch, names) if match):
        if number >= count and (one in recorded or number <= last + _WIDEST_GAP):
            found.append(one)
            last = number
    return found


def _recorded(record: AnyPath) -> dict[str, str]:
    """One that is damaged, or from a newer release, proves nothing."""
    with on_disk(record) as local:
        try:
            content = json.loads(local.read_bytes())
            return dict(content["parts"]) if content["format"] == FORMAT else {}
        except (ValueError, LookupError, TypeError):
            return {}


def _is_unchanged(part: AnyPath, digest: str) -> bool:
    if part.is_symlink() or not part.is_file():
        return False
    with on_disk(part) as local:
        return _hash(local) == digest


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
