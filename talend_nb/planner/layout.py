"""Lays out generated SQL so that people can read it."""

import textwrap
from collections.abc import Mapping, Sequence

from talend_nb.runtime.types import sql

_WIDTH = 100


def select(columns: Mapping[str, str], rest: str) -> str:
    """A SELECT of expressions by name. Columns that are only passed on share lines."""
    lines, sharing = list[str](), False
    for name, expression in columns.items():
        plain = expression in (sql.name(name), name) or (expression.endswith(f".{sql.ROW}") and name == sql.ROW)
        item = expression if plain else f"{expression} AS {sql.name(name)}"
        if plain and sharing and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
        sharing = plain
    return (f"SELECT {lines[0]}" if len(lines) == 1 else "SELECT\n    " + ",\n    ".join(lines)) + f"\n{rest}"


def stage_name(number: int) -> str:
    return sql.name(f"step {number}")


def chain(stages: Sequence[str]) -> str:
    """Each SELECT reads the one before it, by its `stage_name`."""
    *earlier, last = stages
    named = [f"{stage_name(number)} AS (\n{indent(stage)}\n)" for number, stage in enumerate(earlier, 1)]
    return f"WITH {', '.join(named)}\n{last}" if named else last


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")
