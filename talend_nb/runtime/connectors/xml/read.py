"""The XML source. It streams, unless a path looks outside the row's own element."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from talend_nb.errors import DataError, suggest
from talend_nb.runtime.connectors.cells import CellReader, Cells, record_chunks
from talend_nb.runtime.connectors.extract import Extract
from talend_nb.runtime.connectors.files import InputFile
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.connectors.xml.records import SAFE, Flattener, drop_namespaces, without_prefixes


@dataclass(frozen=True, kw_only=True)
class ReadXml(CellReader):
    sparse = True

    loop: str | None = None
    queries: Mapping[str, str] = field(default_factory=dict)

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        from lxml import etree

        flattener, loop = Flattener(self.loop, self.queries), without_prefixes(self.loop or "/*/*")
        local = not any(re.search(r"\.\.|::|(?<![\w\].*)])/", query) for query in self.queries.values())
        with file.open() as (content, share):
            try:
                if local and re.fullmatch(r"(/([\w.-]+|\*))+", loop):
                    elements = _streamed(content, loop.split("/")[1:], file.name)
                else:
                    root = etree.fromstring(file.read(), etree.XMLParser(**SAFE))
                    elements = iter(flattener.elements(root))
                for cells in record_chunks(file.name, ((one.sourceline, flattener.row(one)) for one in elements)):
                    progress(share())
                    yield cells
            except etree.XMLSyntaxError as error:
                raise DataError(f"{file.name}, line {error.lineno}: this is not XML: {_reason(error)}") from None


def _reason(error: Any) -> str:
    return re.sub(r", line \d+, column \d+$", "", error.msg)


def _streamed(content: IO[bytes], steps: list[str], origin: str) -> Iterator[Any]:
    from lxml import etree

    path: list[str] = []
    others: dict[str, None] = {}
    found = False
    for event, element in etree.iterparse(content, ("start", "end"), **SAFE):
        if event == "start":
            path.append(element.tag.rpartition("}")[2])
            continue
        if len(path) <= len(steps):
            if len(path) == len(steps) and all(step in ("*", tag) for step, tag in zip(steps, path, strict=True)):
                found = True
                if element.nsmap or element.attrib:
                    drop_namespaces(element)
                yield element
            elif len(others) < 10 and (len(path) == len(steps) or steps[0] not in ("*", path[0])):
                others["/" + "/".join(path)] = None
            element.clear()
            while len(path) > 1 and element.getprevious() is not None:
                del element.getparent()[0]
        path.pop()
    if others and not found:
        raise DataError(
            f"{origin} has no element /{'/'.join(steps)}", hint=suggest("/" + "/".join(steps), others, "paths")
        )


@dataclass(frozen=True, kw_only=True)
class ExtractXml(Extract):
    def parser(self) -> Callable[[str], Iterator[Mapping[str, str | None] | Fault]]:
        from lxml import etree

        flattener, parser = Flattener(self.loop or "/*", self.queries), etree.XMLParser(encoding="utf-8", **SAFE)

        def rows(text: str) -> Iterator[Mapping[str, str | None] | Fault]:
            try:
                yield from map(flattener.row, flattener.elements(etree.fromstring(text.strip().encode(), parser)))
            except etree.XMLSyntaxError as error:
                yield Fault(f"this is not XML: {_reason(error)}")

        return rows
