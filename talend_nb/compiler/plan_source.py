"""Writes a Plan as Python that builds it again, for a `.pyz` export. That holds the very runtime which it imports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

from talend_nb.runtime.engine.plan import Plan

_MAIN = """
from talend_nb.runtime.control.startup import connect_ahead, tune_garbage_collection

tune_garbage_collection()
connect_ahead()  # DuckDB starts while the rest is imported

from talend_nb.runtime.control.command_line import main
{lines}

raise SystemExit(main({plan}))
"""


def plan_source(plan: Plan) -> str:
    """Each dataclass gets a line and a name of its own, so that nothing is nested deeply or written twice."""
    imports: dict[type, str] = {}
    names: dict[str, str] = {}

    def named(kind: type) -> str:
        return imports.setdefault(kind, f"{kind.__name__}_{len(imports)}")

    def source(value: object) -> str:
        if is_dataclass(value):
            given = (f"{one.name}={source(getattr(value, one.name))}" for one in fields(value) if one.name != "doubt")
            return names.setdefault(f"{named(type(value))}({', '.join(given)})", f"part_{len(names)}")
        if isinstance(value, str) and type(value) is not str:
            return f"{named(type(value))}({str.__repr__(value)})"
        if isinstance(value, tuple):
            return f"({''.join(f'{source(item)}, ' for item in value)})"
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{source(key)}: {source(item)}' for key, item in value.items())}}}"
        if value is None or isinstance(value, str | int | float):
            return repr(value)
        raise TypeError(f"a Plan cannot hold {value!r}")

    whole = source(plan)
    lines = [f"from {kind.__module__} import {kind.__name__} as {name}" for kind, name in imports.items()]
    return _MAIN.format(lines="\n".join([*lines, *(f"{name} = {call}" for call, name in names.items())]), plan=whole)
