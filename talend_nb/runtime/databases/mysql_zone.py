"""Gives a MySQL session the job's time zone. A server knows zones by name only if its zone tables were loaded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from talend_nb.runtime.duck.cursors import job_zone, scratch
from talend_nb.runtime.types import sql


@dataclass(frozen=True)
class Offset:
    """Today's, which stands in for the zone. A TIMESTAMP of another season must be moved between the two."""

    seconds: int

    @property
    def read(self) -> str:
        """SQL on the text `v`. What is no time, such as a date of zeros, stays as it is."""
        instant = f"timezone('UTC', TRY_CAST(v AS timestamp) - to_seconds({self.seconds}))"
        return f"coalesce(CAST(CAST({instant} AS timestamp) AS varchar), v)"

    @property
    def written(self) -> str:
        return f"timezone('UTC', CAST(v AS timestamptz)) + to_seconds({self.seconds})"


def enter_zone(run: Callable[[str], object], errors: tuple[type[Exception], ...]) -> Offset | None:
    try:
        run(f"SET time_zone = {sql.literal(zone := job_zone())}")
    except errors:
        [(seconds,)] = scratch().rows("SELECT timezone(now())")
        run(f"SET time_zone = '{'-' if seconds < 0 else '+'}{abs(seconds) // 3600:02}:{abs(seconds) // 60 % 60:02}'")
        return None if zone.endswith("UTC") else Offset(seconds)
    return None
