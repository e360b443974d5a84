"""XML elements to rows of text, by XPath. Elements' namespaces are ignored, and only the document is ever read."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from copy import deepcopy
from itertools import count
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.java.numbers import double_text
from talend_nb.runtime.types.schema import name_key

SAFE = {
    "resolve_entities": "internal",
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
}


_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_NAME = r"[^\W\d][\w.-]*"
_STEP = re.compile(
    rf"""("[^"]*"|'[^']*')|(?:@|attribute::)\s*(?:({_NAME}):)?({_NAME}(?![\w.(-])|\*)|(?<![\w.-]){_NAME}:(?!:)"""
)


def without_prefixes(query: str) -> str:
    """The XPath for a tree whose elements have lost their namespaces, and that needs no prefix to be declared."""
    return _STEP.sub(lambda match: _attribute_step(match[2], match[3]) if match[3] else match[1] or "", query)


def _attribute_step(prefix: str | None, name: str) -> str:
    """An element may have both `type` and `xsi:type`. Where it lacks the very name, another prefix will do."""
    if name == "*":
        return f"@*[starts-with(name(), '{prefix}:')]" if prefix else f"@*[namespace-uri() != '{_XSI}']"
    if prefix == "xsi":
        meant = f"namespace-uri() = '{_XSI}' or name() = 'xsi:{name}'"
    elif prefix:
        meant = f"name() = '{prefix}:{name}' or not(../namespace::{prefix})"
    else:
        meant = f"not(namespace-uri()) or not(../@{name}) and namespace-uri() != '{_XSI}'"
    return f"@*[local-name() = '{name}'][{meant}]"


def path_of(query: str) -> Any:
    from lxml import etree

    try:
        path = etree.XPath(without_prefixes(query), smart_strings=False, regexp=False)
        path(etree.Element("trial"))
    except (etree.XPathError, ValueError):
        raise JobError(f'"{query}" is not an XPath', hint="For example: /orders/order, name, @id or ../@day") from None
    return path


def _finder(query: str) -> Any:
    """An attribute of the very name is by far the commonest path, and is found many times faster without XPath."""
    path = path_of(query)
    if not re.fullmatch(f"@{_NAME}", query):
        return path
    return lambda element: path(element) if (value := element.get(query[1:])) is None else value


def drop_namespaces(root: Any) -> None:
    for element in root.iter("*"):
        if element.tag[0] == "{":
            element.tag = element.tag.partition("}")[2]
        if element.get(f"{{{_XSI}}}nil") in ("true", "1"):
            element.set(NIL, "true")


def attributes_of(element: Any) -> list[tuple[str, str]]:
    """Those that hold data. A name keeps its prefix only beside another of the same name."""
    found: list[tuple[str, str]] = element.items()
    for name, _ in found:
        if name[0] == "{" or name == NIL:
            break
    else:
        return found
    prefixes = {uri: prefix for prefix, uri in element.nsmap.items() if prefix}
    split = [(*name.lstrip("{").rpartition("}")[::2], value) for name, value in found if name != NIL]
    names = [name for uri, name, _ in split if uri != _XSI]
    return [
        (f"{prefixes.get(uri, 'xml')}:{name}" if uri and names.count(name) > 1 else name, value)
        for uri, name, value in split
        if uri != _XSI
    ]


NIL = "__nil"


class XmlFlattener:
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
        self._queries = {name: _finder(query) for name, query in queries.items()}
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
    for name, value in attributes_of(element):
        if (name := prefix + name) in row:  # as the child <a.b> is beside <a b="">
            repeated.append(name)
            name = next(other for number in count(2) if (other := f"{name}_{number}") not in row)
        row[name] = value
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
