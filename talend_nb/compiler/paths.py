"""Notices about paths that may not do what was meant."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from talend_nb.compiler.graph import Graph
from talend_nb.components.base import Component, Notice, Site
from talend_nb.components.options import options_of
from talend_nb.runtime.engine.plan import Formula, Gatherer, Subjob
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.engine.state_keys import is_steady, read_by

_NOT_ON_WINDOWS = re.compile(r'[<>:"|]|(?<![^/])(?:con|prn|aux|nul|com\d|lpt\d)(?![^./])|(?<=[^./])[. ](?=/|$)', re.I)


def path_notices(component: Component, site: Site) -> Iterator[str]:
    for spec in options_of(type(component)).values():
        written = getattr(component, spec.name)
        if spec.kind == "path" and isinstance(written, str):
            known = site.job.settled(written)
            text = known or ("" if isinstance(written, Formula) else HOLE.sub("x", written))
            if "://" in text:
                continue
            shown = site.job.state.redact(known or written)
            if problem := _one_system(text):
                yield f"the path {shown} {problem}"
            elif known and (actual := _as_on_disk(site.job.environment.workdir, Path(os.path.expanduser(known)))):
                yield f"the path {shown} is {actual} on disk; letter case counts on Linux"


def overwrite_notices(subjob: Subjob, graph: Graph) -> Iterator[Notice]:
    repeated = any(trigger.kind == "Iterate" and trigger.target in subjob.nodes for trigger in graph.triggers)
    if repeated and not any(isinstance(step, Gatherer) for step in subjob.steps):
        for step in subjob.steps:
            same_file = hasattr(step, "path") and is_steady(read_by(step.path))
            if same_file and getattr(step, "append", None) is False:
                yield Notice(step.node, "each round replaces the file of the one before; append=true keeps all rows")


def _one_system(path: str) -> str | None:
    if re.match(r"[A-Za-z]:[/\\]|\\\\", path):
        return "works only on Windows; a relative path, or a context variable for each machine, works everywhere"
    if "\\" in path:
        return "works only on Windows; with / in place of \\ it works everywhere"
    if found := _NOT_ON_WINDOWS.search(path):
        return f'does not work on Windows, because of "{found[0]}"'
    return None


def _as_on_disk(workdir: Path, path: Path) -> Path | None:
    """The path with the letter case that the disk has, if that is another."""
    actual = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        with suppress(OSError, ValueError):
            names = os.listdir(workdir / actual)
            part = part if part in names else next((name for name in names if name.casefold() == part.casefold()), part)
        actual /= part
    return actual if actual.parts != path.parts else None
