"""The XML source. It streams, unless a path looks outside the row's own element."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from talend_nb.errors import DataError, suggest
from talend_nb.runtime.connectors.cells import CellReader, Cells, record_chunks
from talend_nb.runtime.connectors.extract import Extract, Parser
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.formats.delimited.blocks import whole_text
from talend_nb.runtime.formats.xml.records import SAFE, XmlFlattener, attributes_of, drop_namespaces, without_prefixes
from talend_nb.runtime.storage.input_files import InputFile

_BLOCK = 1 << 18
_PLAIN_PATH = r"(/([\w.-]+|\*))+"
_REASONS = {
    "Excessive depth": "this is nested too deeply: 256 levels are the limit",
    "Text node too long|Buffer size limit": "a value has over 10 MB, which is the limit",
    "Invalid bytes|not proper UTF-8": "the text is not in the encoding that XML takes it for; state encoding=",
    "EntityRef": "this is not XML: an & in text must be written &amp;",
}


@dataclass(frozen=True, kw_only=True)
class ReadXml(CellReader):
    sparse = True

    loop: str | None = None
    markup: tuple[str, ...] = ()
    encoding: str | None = None
    check_loop: bool = True

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        from lxml import etree

        names, loop = [column.name for column in self.columns], without_prefixes(self.loop or "/*/*")
        flattener = XmlFlattener(self.loop, self.queries, names, self.markup, self.spelling == "java")
        local = not any(re.search(r"\.\.|::|(?<![\w\].*)])/", query) for query in self.queries.values())
        parsing = {**SAFE, "encoding": "utf-8"} if self.encoding else SAFE
        with file.open() as (content, share):
            content = io.BytesIO(whole_text(file, self.encoding).encode()) if self.encoding else content
            try:
                if local and not self.markup and re.fullmatch(_PLAIN_PATH, loop):
                    elements = _streamed(content, loop.split("/")[1:], file.name, parsing, self.check_loop)
                else:
                    data = content.read() if self.encoding else file.read()
                    found = flattener.elements(root := etree.fromstring(data, etree.XMLParser(**parsing)))
                    if self.check_loop and not found:
                        _explain_no_match(root, loop, file.name)
                    elements = iter(found)
                elements = elements if self.loop else _alike(elements, file.name)
                for cells in record_chunks(file.name, ((one.sourceline, flattener.row(one)) for one in elements)):
                    progress(share())
                    yield cells
            except etree.XMLSyntaxError as error:
                raise DataError(f"{file.name}, line {error.lineno or 1}: {_reason(error)}") from None


def _reason(error: Any) -> str:
    said = re.sub(r", line \d+, column \d+$", "", error.msg)
    return next((ours for theirs, ours in _REASONS.items() if re.search(theirs, said)), f"this is not XML: {said}")


def _alike(elements: Iterator[Any], origin: str) -> Iterator[Any]:
    """With no loop, the root's children are the rows. That is refused where they plainly are something else."""
    tags: dict[str, None] = {}
    parts: set[str] = set()
    for element in elements:
        if element.tag not in tags:
            own, path = {*dict(attributes_of(element)), *(child.tag for child in element)}, f"/*/{element.tag}"
            inner = element[0] if len(element) > 1 and len(own) == 1 else None
            if tags and own.isdisjoint(parts):
                choices = [f"/*/{next(iter(tags))}", path, *([] if inner is None else [f"{path}/{inner.tag}"]), "/*"]
            elif not tags and element.getnext() is None and inner is not None and (len(inner) or attributes_of(inner)):
                choices = [f"{path}/{inner.tag}", path]
            else:
                choices = []
            if choices:
                hint = "State " + " or ".join(f'loop="{choice}"' for choice in choices) + "."
                raise DataError(f"{origin}: it is not plain which elements are the rows", hint=hint)
            tags[element.tag] = None
            parts |= own
        yield element


def _explain_no_match(root: Any, loop: str, origin: str) -> None:
    """For a document that was read whole."""
    if re.fullmatch(_PLAIN_PATH, loop):
        _explain_no_rows(root, loop.split("/")[1:], origin)
    elif (last := re.search(r"(?:^|/)([\w.-]+)$", loop)) and not root.xpath("//*[name() = $n]", n=last[1]):
        hint = suggest(last[1], sorted({e.tag for e in root.iterdescendants("*") if len(e) or e.keys()}), "names")
        if (hint or "").startswith("Did"):
            raise DataError(f"{origin} has no element {loop}", hint=hint)


def _streamed(
    content: IO[bytes], steps: list[str], origin: str, parsing: Mapping[str, Any], checks: bool
) -> Iterator[Any]:
    """Feeds the parser a block at a time, and takes the finished elements out of the tree as it grows."""
    from lxml import etree

    loop = etree.XPath("".join("/*" if step == "*" else f"/*[local-name() = '{step}']" for step in steps))
    tag = next(element.tag for _, element in etree.iterparse(content, ("start",), **parsing))
    content.seek(0)
    parser, count, block = etree.XMLPullParser(("start",), tag=tag, **parsing), 0, b" "
    root: Any = None
    while block:
        if block := content.read(_BLOCK):
            parser.feed(block)
        else:
            parser.close()
        started = [element for _, element in parser.read_events()]
        root = started[0] if root is None and started else root
        finished = [] if root is None else loop(root)[: -1 if block else None]
        named = bool(finished) and root.xpath("boolean(//*[namespace-uri()] | //@*[namespace-uri()])")
        for element in finished:
            if named:
                drop_namespaces(element)
            yield element
            if element is not root:
                element.clear()
                element.getparent().remove(element)
        count += len(finished)
    if checks and not count and root is not None:
        _explain_no_rows(root, steps, origin)


def _explain_no_rows(root: Any, steps: list[str], origin: str) -> None:
    """A document may have no rows. If it has other elements in their place, the loop is wrong."""
    drop_namespaces(root)
    tree, loop = root.getroottree(), "/" + "/".join(steps)
    paths = dict.fromkeys(re.sub(r"\[\d+\]", "", tree.getpath(element)) for element in islice(root.iter("*"), 1000))
    hint = suggest(loop, [path for path in paths if not loop.startswith(path + "/")], "paths")
    if steps[0] not in ("*", root.tag) or any(path.count("/") >= len(steps) for path in paths):
        raise DataError(f"{origin} has no element {loop}", hint=hint)


@dataclass(frozen=True, kw_only=True)
class ExtractXml(Extract):
    def parser(self) -> Parser:
        from lxml import etree

        flattener = XmlFlattener(self.loop or "/*", self.queries, self.names, self.markup, self.spelling == "java")
        parser = etree.XMLParser(encoding="utf-8", **SAFE)

        def rows(text: str) -> list[Any]:
            try:
                return list(map(flattener.row, flattener.elements(etree.fromstring(text.strip().encode(), parser))))
            except etree.XMLSyntaxError as error:
                return [Fault(_reason(error))]

        return Parser(rows)
