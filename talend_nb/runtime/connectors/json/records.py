"""Parsed JSON to rows of text, by JSONPath. Numbers keep every digit."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from talend_nb.errors import JobError

loads = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal).decode


@lru_cache(maxsize=256)
def path_of(query: str) -> Callable[[Any], list[Any]]:
    """A function that gives all that a JSONPath finds. The `$.` at its start may be left out."""
    query = "$" + query[1:] if query[:1] == "@" else query if query[:1] == "$" else f"$.{query}".replace("$.[", "$[")
    if re.fullmatch(r"\$(\.[^\W\d]\w*)*", query):  # by far the commonest kind, and many times faster so
        return partial(_follow, query.split(".")[1:])
    import jsonpath

    try:
        path = jsonpath.compile(query)
    except jsonpath.JSONPathError as error:
        raise JobError(f'"{query}" is not a JSONPath: {error.args[0]}', hint="For example: $.orders[*]") from None
    return lambda value: path.findall(value) if isinstance(value, dict | list) else []


def _follow(keys: list[str], value: Any) -> list[Any]:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return []
        value = value[key]
    return [value]


class Flattener:
    """Makes rows of documents. A nested object gives columns such as `address.city`; an array stays JSON text."""

    def __init__(self, loop: str | None, queries: Mapping[str, str], names: Iterable[str]):
        self.quoted: set[str] = set()
        """The columns that have held a JSON string."""
        self._whole = frozenset(names)  # an object is kept whole only for a column of its own name
        self._loop = path_of(loop or "$")
        self._container = path_of(re.sub(r"(\.?\[[^]]*\]|\.\*)$", "", loop or "$") or "$")
        self._queries = {name: path_of(query) for name, query in queries.items()}

    def rows(self, document: Any) -> Iterator[dict[str, str | None]]:
        found = self._loop(document)
        for item in found[0] if len(found) == 1 and isinstance(found[0], list) else found:
            yield self.row(item)

    def has_place_for_rows(self, document: Any) -> bool:
        """Whether the loop leads anywhere, if only to an empty array."""
        return bool(self._container(document))

    def row(self, item: Any) -> dict[str, str | None]:
        row: dict[str, str | None] = {}
        self._add(row, "", item if isinstance(item, dict) else {"value": item})
        for name, path in self._queries.items():
            found = path(item)
            row[name] = text_of(found if len(found) > 1 else found[0] if found else None)
        return row

    def _add(self, row: dict[str, str | None], prefix: str, item: dict[str, Any]) -> None:
        for key, value in item.items():
            kind = type(value)
            if kind is str:
                row[prefix + key] = value
                self.quoted.add(prefix + key)
            elif kind is int:
                row[prefix + key] = str(value)
            elif kind is dict:
                self._add(row, f"{prefix}{key}.", value)
                if prefix + key in self._whole:
                    row[prefix + key] = text_of(value)
            else:
                row[prefix + key] = text_of(value)


def text_of(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return format(value, "f") if isinstance(value, Decimal) and abs(value.adjusted()) < 38 else _dumped(value)


def _dumped(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_dumped(key)}:{_dumped(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_dumped, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
