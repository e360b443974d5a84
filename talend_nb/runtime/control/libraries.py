"""Finds the optional libraries that a Plan needs and lacks, without importing any."""

from collections.abc import Iterator
from importlib.util import find_spec

from talend_nb.errors import JobError
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.engine.plan import Plan, Step, parts_of
from talend_nb.runtime.system.extras import not_installed


def missing_libraries(plan: Plan) -> Iterator[JobError]:
    """One error for each component and extra. What a child job lacks is charged to the component that runs it."""
    seen = set()
    for step in (step for subjob in plan.subjobs for step in subjob.steps):
        for name, extra in _needed(step):
            if (step.node, extra) not in seen and find_spec(name) is None:
                seen.add((step.node, extra))
                error = not_installed(name, extra)
                error.node = step.node
                yield error


def _needed(value: object) -> Iterator[tuple[str, str]]:
    for part in parts_of(value):
        if isinstance(part, Step | Connection):
            yield from part.libraries()
        elif isinstance(part, Plan):
            yield from _needed(part.subjobs)
