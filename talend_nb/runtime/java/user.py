"""Routines whose bodies are Python."""

import json
import textwrap
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from talend_nb.runtime.system.user_code import compiled, described
from talend_nb.runtime.types.schema import FLOATS, INTEGER_DIGITS, decimal_digits, kind
from talend_nb.runtime.types.spelling import spell

_READERS: dict[str, Callable[[str], object]] = {
    "boolean": "true".__eq__, "date": date.fromisoformat, "time": time.fromisoformat,
    **dict.fromkeys(FLOATS, float), **dict.fromkeys(INTEGER_DIGITS, int),
}  # fmt: skip


def definition(parameters: list[str], body: str) -> str:
    return f"def routine({', '.join(parameters)}):\n{textwrap.indent(body, ' ')}"


def _reader(type: str) -> Callable[[str], object]:
    return _READERS.get(type) or (
        Decimal if decimal_digits(type) else datetime.fromisoformat if kind(type) == "moment" else str
    )


@lru_cache(maxsize=64)
def _routine(description: str) -> tuple[Callable[..., object], list[Callable[[str], object]]]:
    parameters, body, line = json.loads(description)
    names: dict[str, Any] = {"Decimal": Decimal}
    exec(compiled(definition(list(parameters), body), max(1, line - 1)), names)
    return names["routine"], list(map(_reader, parameters.values()))


def sql_routine(description: str, arguments: list[str | None]) -> str | None:
    """The result as text after `=`, or what went wrong after `!`."""
    function, readers = _routine(description)
    try:
        result = function(
            *(None if text is None else read(text) for read, text in zip(readers, arguments, strict=True))
        )
    except (Exception, SystemExit) as error:
        return f"!{described(error)}"
    return None if result is None else f"={spell(result)}"
