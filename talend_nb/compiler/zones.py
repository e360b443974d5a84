"""Checks of a job's time zone."""

from __future__ import annotations

import re

from talend_nb.components.base import Notice
from talend_nb.errors import JobError, suggest
from talend_nb.runtime.duck.cursors import job_zone, scratch
from talend_nb.runtime.engine.plan import Plan, parts_of
from talend_nb.runtime.types.date_patterns import date_pattern
from talend_nb.runtime.types.schema import Column

_ZONED_SQL = re.compile(r"(?i)timestamptz\b|with time zone|\b(to_timestamp|timezone|java_(millis|date|later))\(|%z")


def require_zone(name: str) -> None:
    """DuckDB also takes abbreviations, of which some mean another zone than people think: BST is Bangladesh."""
    known = [zone for (zone,) in scratch().rows("SELECT name FROM pg_timezone_names() WHERE name LIKE '%/%'")]
    if name not in (*known, "UTC"):
        city = [zone for zone in known if zone.lower().endswith(f"/{name.lower().replace(' ', '_')}")]
        hint = suggest(city[0] if city else name, known) or ""
        hint = hint if hint.startswith("Did") else 'Name a region and a city, such as "Europe/Berlin", or "UTC".'
        raise JobError(f'there is no time zone "{name}"', hint=hint)


def zone_notices(plan: Plan) -> list[Notice]:
    """For a job that states no zone, and whose result depends on one."""
    parts: list[tuple[str, object]] = [(step.node, step) for subjob in plan.subjobs for step in subjob.steps]
    parts += [*((trigger.source, trigger) for trigger in plan.triggers), ("context", plan.variables)]
    for node, value in () if plan.timezone else parts:
        if any(map(_depends_on_zone, parts_of(value))):
            line = f'job(timezone="{job_zone()}")'
            return [Notice(node, f"this depends on the machine's time zone. For the same result anywhere, add {line}")]
    return []


def _depends_on_zone(part: object) -> bool:
    if isinstance(part, Column):
        return part.type == "timestamptz" or bool(part.pattern and date_pattern(part.pattern).has_offset)
    return isinstance(part, str) and bool(_ZONED_SQL.search(part))
