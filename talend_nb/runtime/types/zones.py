"""The time zone of the job that a thread works for. Every cursor follows it, so jobs in one process can differ."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_zone: ContextVar[str | None] = ContextVar("zone", default=None)


def stated_zone() -> str | None:
    """None stands for the machine's."""
    return _zone.get()


def enter_zone(zone: str | None) -> None:
    _zone.set(zone)


@contextmanager
def in_zone(zone: str | None) -> Iterator[None]:
    """With None the zone stays, so that a child job takes its parent's."""
    before = stated_zone()
    enter_zone(zone or before)
    try:
        yield
    finally:
        enter_zone(before)
