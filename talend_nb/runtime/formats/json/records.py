"""Parsed JSON to rows of text, by JSONPath. Numbers keep every digit."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from itertools import repeat
from types import NoneType
from typing import Any

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.cells import keys_of
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.types.schema import name_key

DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)


def loads(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except ArithmeticError:
        raise ValueError("a number's exponent is out of range") from None


@lru_cache(maxsize=256)
def path_of(written: str) -> Callable[[Any], list[Any]]:
    """A function that gives all that a JSONPath finds. The `$.` at its start may be left out."""
    query = "$" + written[1:] if written[:1] == "@" else written if written[:1] == "$" else f"$.{written}"
    query = re.sub(r"(?<!\.)\.(?=\[|\Z)", "", query)  # as in $.[0], which Talend allows
    plain = query.removesuffix("[*]")
    if re.fullmatch(r"\$(\.[^\W\d]\w*)*", plain):  # by far the commonest kinds, and many times faster so
        return partial(_follow if plain == query else _members, plain.split(".")[1:])
    import jsonpath

    try:
        path = jsonpath.compile(query)
    except jsonpath.JSONPathError as error:
        upwards = (
            "A path cannot go up. Loop over the outer items, and then over the inner ones with tExtractJSONFields."
        )
        hint = upwards if "../" in query else "For example: $.orders[*]"
        raise JobError(f'"{written}" is not a JSONPath: {error.args[0]}', hint=hint) from None
    return lambda value: path.findall(value) if isinstance(value, dict | list) else []


def _follow(keys: list[str], value: Any) -> list[Any]:
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return []
        value = value[key]
    return [value]


def _members(keys: list[str], value: Any) -> list[Any]:
    found = next(iter(_follow(keys, value)), None)
    return list(found.values() if isinstance(found, dict) else found if isinstance(found, list) else ())


class JsonFlattener:
    """Makes columns of documents. A nested object gives columns such as `address.city`; an array stays JSON text."""

    def __init__(self, loop: str | None, queries: Mapping[str, str], names: Iterable[str], comma: bool = False):
        """With `comma`, numbers are spelt as the text beside them is."""
        self._text = _with_comma if comma else text_of
        self.quoted: set[str] = set()
        """The columns that have held a JSON string."""
        self.faults: dict[int, Fault] = {}
        """Of the items that were last made columns, by index."""
        self._whole = frozenset(names)  # an object is kept whole only for a column of its own name
        self._by_name = {name_key(name) for name in self._whole if name not in queries}
        self._loop = path_of(loop or "$")
        self._container = path_of(re.sub(r"(\.?\[[^]]*\]|\.\*)$", "", loop or "$") or "$")
        self._queries = {name: path_of(query) for name, query in queries.items()}

    def items(self, document: Any) -> list[Any]:
        found = self._loop(document)
        return found[0] if len(found) == 1 and isinstance(found[0], list) else found

    def rows(self, document: Any) -> list[dict[str, str | None]]:
        items = self.items(document)
        rows: list[dict[str, str | None]] = [{} for _ in items]
        for name, texts in self.columns(items).items():
            for row, text in zip(rows, texts, strict=True):
                row[name] = text
        if self.faults:
            raise DataError(f"record {min(self.faults) + 1}: {self.faults[min(self.faults)].reason}")
        return rows

    def has_place_for_rows(self, document: Any) -> bool:
        """Whether the loop leads anywhere, if only to an empty array."""
        return bool(self._container(document))

    def columns(self, items: list[Any]) -> dict[str, list[str | None]]:
        columns: dict[str, list[str | None]] = {}
        self.faults = {}
        plain = set(map(type, items)) == {dict}
        self._add(columns, "", items if plain else [item if type(item) is dict else {"value": item} for item in items])
        for name, path in self._queries.items():
            columns[name] = [
                self._text(found if len(found) > 1 else next(iter(found), None)) for found in map(path, items)
            ]
        return columns

    def _add(self, columns: dict[str, list[str | None]], prefix: str, objects: list[dict[str, Any]]) -> None:
        for key in keys_of(objects):
            name, values = prefix + key, list(map(dict.get, objects, repeat(key)))
            kinds = set(map(type, values)) - {NoneType}
            if dict in kinds:
                self._add(columns, f"{name}.", [value if type(value) is dict else {} for value in values])
            if str in kinds:
                self.quoted.add(name)
            if kinds == {int}:
                values = [None if value is None else str(value) for value in values]
            elif kinds - {str}:
                if kinds == {dict} and name not in self._whole:
                    continue
                values = list(map(self._text, values))
            columns[name] = self._merged(name, columns[name], values) if name in columns else values

    def _merged(self, name: str, earlier: list[str | None], later: list[str | None]) -> list[str | None]:
        """A member called "a.b" and the b of an object "a" are one column, which cannot hold two values."""
        pairs = list(zip(earlier, later, strict=True))
        if not self._whole or name_key(name) in self._by_name:
            paths = f"""= "$['{name}']" and = "$.{name}\""""
            fault = Fault(f'"{name}" is both a name and a nested one; declare a column for each, with {paths}', name)
            self.faults |= {index: fault for index, (a, b) in enumerate(pairs) if None not in (a, b) and a != b}
        return [b if a is None else a for a, b in pairs]


def text_of(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return format(value, "f") if isinstance(value, Decimal) and abs(value.adjusted()) < 38 else _dumped(value)


def _with_comma(value: Any) -> str | None:
    return str(text_of(value)).replace(".", ",") if isinstance(value, Decimal) else text_of(value)


def _dumped(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_dumped(key)}:{_dumped(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_dumped, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
