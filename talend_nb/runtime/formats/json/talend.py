"""Talend's two ways of finding values in JSON: by XPath, and by JSONPath with the values as Java prints them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from talend_nb.runtime.formats.json.records import path_of, text_of
from talend_nb.runtime.formats.xml import records as xml
from talend_nb.runtime.java.numbers import double_text

Rows = Callable[[Any], list[Any]]
_WIDENING = re.compile(r"\.\.|\.?\*|\.?\[\s*(?:[*?]|[^]'\"]*[:,]|'[^']*'\s*,)")
_LONGEST_DOUBLE = 18


def is_xpath(loop: str | None) -> bool:
    return bool(loop and loop.startswith("/"))


def check_loop(loop: str) -> None:
    (xml.path_of if is_xpath(loop) else path_of)(loop)


def rows_of(
    loop: str | None, names: Collection[str], queries: Mapping[str, str], markup: Collection[str], root: str
) -> Rows:
    """A function from a document to its rows."""
    if is_xpath(loop):
        return _by_xpath(str(loop), {name: queries.get(name, name) for name in names}, markup)
    finders = {name: _finder(queries.get(name, f"[{json.dumps(name)}]")) for name in names}
    absolute = {name for name, query in queries.items() if query.startswith("$") and root == "document"}
    items = _finder(loop or "$")

    def rows(document: Any) -> list[Any]:
        found = items(document)
        return [
            {name: _printed(find(document if name in absolute else item)) for name, find in finders.items()}
            for item in (found if isinstance(found, list) else [] if found is None else [found])
        ]

    return rows


def _finder(query: str) -> Callable[[Any], Any]:
    """A path that could find several values gives an array, unless it ends before it has widened."""
    path, widening = path_of(query), _WIDENING.search(query)
    if not widening:
        return lambda value: next(iter(path(value)), None)
    start = path_of(query[: widening.start()] or "$")
    return lambda value: path(value) if start(value) else None


def _printed(value: Any) -> str | None:
    """An array is JSON, but an object is a Java map."""
    if isinstance(value, dict):
        pairs = (f"{key}={'null' if item is None else _printed(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return value if value is None or isinstance(value, str) else _dumped(value)


def _dumped(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_dumped(key)}:{_dumped(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_dumped, value)) + "]"
    if isinstance(value, Decimal):
        return double_text(float(value)) if len(str(value)) <= _LONGEST_DOUBLE else str(value)
    return json.dumps(value, ensure_ascii=False).replace("/", r"\/")


class _Flattener(xml.XmlFlattener):
    def written(self, element: Any) -> str | None:
        whole = element.getparent() is None or (element.tag, element.getparent().tag) == ("object", "root")
        value = _value_of(element) if whole else {element.tag: _value_of(element)}
        return text_of(value)


def _by_xpath(loop: str, queries: Mapping[str, str], markup: Collection[str]) -> Rows:
    """Talend puts a document under `root` if it has no one member that could be that, and absolute paths see it."""
    from lxml import etree

    def flattener(top: str, hidden: str) -> xml.XmlFlattener:
        paths = {name: hidden + query if re.match("/[^/]", query) else query for name, query in queries.items()}
        return _Flattener(top + loop.rstrip("/"), paths, paths, markup, java=True)

    of_array, of_object, of_member = flattener("/root/object", ""), flattener("/root", ""), flattener("/root", "/root")

    def rows(document: Any) -> list[Any]:
        root = etree.Element("root")
        _fill(root, document if isinstance(document, dict) else {"object": document})
        chosen = of_array if not isinstance(document, dict) else of_member if len(root) == 1 else of_object
        return list(map(chosen.row, chosen.elements(root)))

    return rows


def _fill(element: Any, value: Any) -> None:
    """What XML cannot hold is left out, since no path could name it."""
    from lxml import etree

    if value is None:
        element.set(xml.NIL, "true")
    elif not isinstance(value, dict):
        element.text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(text_of(value)))
    for key, inner in value.items() if isinstance(value, dict) else ():
        with suppress(ValueError):
            if key == "$":
                _fill(element, inner)
            elif key.startswith("@"):
                element.set(key[1:], text_of(inner) or "")
            else:
                for item in inner if isinstance(inner, list) else [inner]:
                    _fill(etree.SubElement(element, key), item)


def _value_of(element: Any) -> Any:
    """Back as JSON, in which every value is now text, and only a repeated member is an array."""
    members: dict[str, list[Any]] = {f"@{key}": [text] for key, text in element.items() if key != xml.NIL}
    for child in element:
        members.setdefault(child.tag, []).append(_value_of(child))
    if not members:
        return element.text or None
    members |= {"$": [element.text]} if element.text else {}
    return {key: values[0] if len(values) == 1 else values for key, values in members.items()}
