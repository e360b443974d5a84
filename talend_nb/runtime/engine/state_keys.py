"""Which keys of the state a part of a Plan reads and writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from talend_nb.runtime.engine.plan import Step, Subjob, Template, Transform, parts_of
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.types import sql


def read_by(value: object) -> set[str]:
    return set(_reads(value))


def _reads(value: object) -> Iterator[str]:
    for part in parts_of(value):
        if isinstance(part, str):
            yield from HOLE.findall(part) if isinstance(part, Template) else sql.variables_in(part)
        elif isinstance(part, Step):
            yield from part.reads()


def is_steady(keys: Iterable[str]) -> bool:
    """Whether they all have values before any component has run."""
    return all(key.startswith(("context.", "job.", "env.")) for key in keys)


def overlap(written: Iterable[str], read: Iterable[str]) -> set[str]:
    """The keys that are read and may be written. Either side may hold `owner.*`."""
    exact = set(written)
    owners = {key.partition(".")[0] for key in exact}
    return {
        key
        for key in read
        if key in exact or f"{key.partition('.')[0]}.*" in exact or (key.endswith(".*") and key[:-2] in owners)
    }


def supplied(step: Step, keys: Iterable[str]) -> set[str]:
    """Those of the keys that the step may set."""
    return overlap([f"{step.node}.*", *step.writes()], keys)


def reads_back(subjob: Subjob) -> bool:
    """Whether one step sets state for each row, and another reads it."""
    writers = [step for step in subjob.steps if isinstance(step, Transform) and step.writes()]
    return any(
        overlap(writer.writes(), read_by(other))
        for writer in writers
        for other in subjob.steps
        if other is not writer and isinstance(other, Transform) and not (writer.is_fused() and other.is_fused())
    )
