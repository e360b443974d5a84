"""The one place that quotes names and text for DuckDB."""

import re
from functools import lru_cache

ROW = "__row"
"""The column that numbers a flow's rows, from 1, while a statement works on them."""


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def literal(text: str) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted


def variable(key: str) -> str:
    """Reads a value of the job's state, such as `context.since`. The cursor binds it; it is never pasted."""
    return f"getvariable({literal(key)})"


@lru_cache(maxsize=1024)
def variables_in(sql: str) -> tuple[str, ...]:
    found = re.findall(r"getvariable\('((?:[^']|'')+)'\)", sql, re.IGNORECASE)
    return tuple(dict.fromkeys(key.replace("''", "'") for key in found))
