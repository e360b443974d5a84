"""XML elements to rows of text, by XPath. Namespaces are ignored, and nothing outside the document is ever read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.reader import Fault

SAFE = {
    "resolve_entities": "internal",
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
}


def without_prefixes(query: str) -> str:
    return re.sub(r"""("[^"]*"|'[^']*')|(?<![\w.-])[^\W\d][\w.-]*:(?!:)""", lambda match: match[1] or "", query)


def path_of(query: str) -> Any:
    from lxml import etree

    try:
        path = etree.XPath(without_prefixes(query), smart_strings=False, regexp=False)
        path(etree.Element("trial"))
    except etree.XPathError:
        raise JobError(f'"{query}" is not an XPath', hint="For example: /orders/order, name, @id or ../@day") from None
    return path


def drop_namespaces(root: Any) -> None:
    for element in root.iter("*"):
        if element.tag[0] == "{":
            element.tag = element.tag.partition("}")[2]
        for name in [name for name in element.keys() if name[0] == "{"]:  # noqa: SIM118
            value = element.attrib.pop(name)
            if not name.startswith("{http://www.w3.org/2001/XMLSchema-instance}"):
                element.set(name.partition("}")[2], value)
            elif name.endswith("}nil") and value == "true":
                element.set(_NIL, value)


_NIL = "__nil"


class Flattener:
    """Makes rows of elements. Attributes and children give columns, and nested ones such as `address.city`."""

    def __init__(self, loop: str | None, queries: Mapping[str, str]):
        self._loop = path_of(loop or "/*/*")
        self._queries = {name: path_of(query) for name, query in queries.items()}

    def elements(self, root: Any) -> list[Any]:
        drop_namespaces(root)
        found = self._loop(root)
        if not isinstance(found, list) or any(isinstance(item, str) for item in found):
            raise JobError("the loop must lead to elements", hint="For example: /orders/order")
        return found

    def row(self, element: Any) -> dict[str, str | None] | Fault:
        row: dict[str, str | None] = {}
        _add(row, "", element)
        if not len(element) and (element.text or "").strip():
            row[element.tag] = element.text
        for name, path in self._queries.items():
            found = path(element)
            if isinstance(found, list) and len(found) > 1:
                return Fault(
                    f'the path of "{name}" finds {len(found)} values; end it with [1], or loop over them', name
                )
            row[name] = _text((found[0] if found else None) if isinstance(found, list) else found)
        return row


def _add(row: dict[str, str | None], prefix: str, element: Any) -> None:
    for name, value in element.items():
        if name != _NIL:
            row[prefix + name] = value
    repeats: dict[str, int] = {}
    for child in element:
        name = prefix + child.tag
        if name in row or name in repeats:
            repeats[name] = repeats.get(name, 1) + 1
            name = f"{name}_{repeats[name]}"
        if len(child):
            repeats.setdefault(name, 1)
            _add(row, name + ".", child)
            if (child.text or "").strip() or any((inner.tail or "").strip() for inner in child):
                row[name] = "".join(child.itertext())
        elif child.keys():
            row[name] = None if child.get(_NIL) else child.text or ""
            _add(row, name + ".", child)
        else:
            row[name] = child.text or ""


def _text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found
    if isinstance(found, bool):
        return str(found).lower()
    if isinstance(found, float):
        return None if found != found else f"{found:.15g}"
    return None if found.get(_NIL) else "".join(found.itertext())
