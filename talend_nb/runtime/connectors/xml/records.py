"""XML elements to rows of text, by XPath. Namespaces are ignored, and nothing outside the document is ever read."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from copy import deepcopy
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.java.numbers import double_text
from talend_nb.runtime.schema import name_key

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
    except (etree.XPathError, ValueError):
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
                element.set(NIL, value)


NIL = "__nil"


class Flattener:
    """Makes rows of elements. Attributes and children give columns, and nested ones such as `address.city`.

    With `java`, a path gives the first of several values, and an element that holds only others is empty.
    """

    def __init__(
        self,
        loop: str | None,
        queries: Mapping[str, str],
        names: Collection[str] = (),
        markup: Collection[str] = (),
        java: bool = False,
    ):
        self._loop = path_of(loop or "/*/*")
        self._queries = {name: path_of(query) for name, query in queries.items()}
        self._all_queried = bool(names) and all(name in queries for name in names)
        self._markup, self._java = markup, java
        self._single = set() if java else {name_key(name) for name in names if name not in queries}
        self._originals: dict[Any, Any] = {}
        """The elements as they were, with their namespaces."""

    def elements(self, root: Any) -> list[Any]:
        if self._markup:
            self._originals = dict(zip(root.iter("*"), deepcopy(root).iter("*"), strict=True))
        drop_namespaces(root)
        found = self._loop(root)
        if not isinstance(found, list) or any(isinstance(item, str) for item in found):
            raise JobError("the loop must lead to elements", hint="For example: /orders/order")
        return found

    def row(self, element: Any) -> dict[str, str | None] | Fault:
        row: dict[str, str | None] = {}
        if not self._all_queried:
            repeated: list[str] = []
            _add(row, "", element, repeated)
            for name in repeated:
                if name_key(name) in self._single and name_key(f"{name}_2") not in self._single:
                    return Fault(f'"{name}" has several values; take one with = "{name}[1]", or loop over them', name)
            if not len(element) and (element.text or "").strip():
                row[element.tag] = element.text
        for name, path in self._queries.items():
            found = path(element)
            if isinstance(found, list) and len(found) > 1 and not self._java:
                return Fault(
                    f'the path of "{name}" finds {len(found)} values; end it with [1], or loop over them', name
                )
            found = (found[0] if found else None) if isinstance(found, list) else found
            if name in self._markup and found in self._originals:
                row[name] = self.written(self._originals[found])
            else:
                row[name] = _java_text(found) if self._java else _text(found)
        return row

    def written(self, element: Any) -> str | None:
        from lxml import etree

        return str(etree.tostring(element, encoding="unicode", with_tail=False))


def _add(row: dict[str, str | None], prefix: str, element: Any, repeated: list[str]) -> None:
    for name, value in element.items():
        if name != NIL:
            row[prefix + name] = value
    repeats: dict[str, int] = {}
    for child in element:
        name = prefix + child.tag
        if name in row or name in repeats:
            repeated.append(name)
            repeats[name] = repeats.get(name, 1) + 1
            name = f"{name}_{repeats[name]}"
        if len(child):
            repeats.setdefault(name, 1)
            _add(row, name + ".", child, repeated)
            if (child.text or "").strip() or any((inner.tail or "").strip() for inner in child):
                row[name] = "".join(child.itertext())
        elif child.keys():
            row[name] = None if child.get(NIL) else child.text or ""
            _add(row, name + ".", child, repeated)
        else:
            row[name] = child.text or ""


def _text(found: Any) -> str | None:
    if found is None or isinstance(found, str):
        return found
    if isinstance(found, bool):
        return str(found).lower()
    if isinstance(found, float):
        return None if found != found else f"{found:.15g}"
    return None if found.get(NIL) else "".join(found.itertext())


def _java_text(found: Any) -> str | None:
    if isinstance(found, float):
        return double_text(found)
    if hasattr(found, "tag") and len(found) and not found.text and not any(child.tail for child in found):
        return ""
    return _text(found)
