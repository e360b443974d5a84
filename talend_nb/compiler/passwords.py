"""Finds the context variables that are passwords, however they were declared."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from talend_nb import secrets
from talend_nb.language.model.values import Code, Option
from talend_nb.runtime.engine.state_keys import read_by
from talend_nb.runtime.types.schema import Column

_VARIABLE = re.compile(r"(?i)\bcontext\.(\w+)")


def passwords_among(
    columns: Mapping[str, Column], values: Mapping[str, Mapping[str, str | None]], options: Iterable[Option]
) -> set[str]:
    """Those that are declared so or give an option its password, and all text that is made from one of them."""
    given = {name.casefold() for option in options for name in _given_as_password(option)}
    found = {name for name, column in columns.items() if column.type == "password" or name.casefold() in given}
    reads = {name: read_by(values[name]) for name, column in columns.items() if column.type == "varchar"}
    while more := {name for name in reads.keys() - found if any(f"context.{one}" in reads[name] for one in found)}:
        found |= more
    return {name for name in found if columns[name].type in ("varchar", "password")}


def _given_as_password(option: Option) -> Iterator[str]:
    for value in option.value if isinstance(option.value, tuple) else [option.value]:
        text = value.text if isinstance(value, Code) else value if isinstance(value, str) else ""
        if secrets.is_secret_name(option.name):
            yield from _VARIABLE.findall(text)
        for start, end in secrets.places(text, with_holes=True):
            name = re.search(r"([\w-]+)\W*$", text[:start])
            if "@" in text[end : end + 1] or (name and secrets.is_secret_name(name[1])):
                yield from _VARIABLE.findall(text[start:end])
