"""The XML sinks: a flat one that streams, and one that builds a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.formats.text_output import TextSink, TextWriter, joined
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.spelling import Printing
from talend_nb.runtime.values.convert import to_text

_NAME = r"[^\W\d][\w.-]*"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ATTRIBUTE_ESCAPES = {**_ESCAPES, '"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def element_name_of(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise JobError(f'"{name}" cannot name an XML element', hint="Use letters, digits, _, - and a point.")
    return name


def elements_of(path: str) -> list[str]:
    return list(map(element_name_of, path.split("/")))


def tag_of(tag: str) -> str:
    return element_name_of(tag.removeprefix("@"))


def steps_of(path: str) -> tuple[str, ...]:
    """The parts of a path such as orders/order/@id."""
    *elements, last = path.strip("/").split("/")
    element_name_of(last.removeprefix("@") if elements else last)
    return (*map(element_name_of, elements), last)


@dataclass(frozen=True, kw_only=True)
class _XmlSink(TextSink, Printing):
    nulls: str = "omit"
    on_empty: str = "write"


class _XmlWriter(TextWriter):
    def __init__(self, sink: _XmlSink, pass_: Pass):
        super().__init__(sink, pass_, unknown_characters="xmlcharrefreplace")
        self._columns, self._printing = sink.columns, sink
        self.draft.unwanted = sink.on_empty == "delete"
        TextWriter.write(self, f'<?xml version="1.0" encoding="{sink.encoding}"?>\n'.encode())

    def texts(self, batch: pa.Table) -> list[pa.Array]:
        texts = to_text(batch, self._columns, self._printing)
        if len(batch):
            self.draft.unwanted = False
        for column, text in zip(self._columns, texts, strict=True):
            if pc.match_substring_regex(text, _FORBIDDEN).true_count:
                hint = "Take such characters out first, for example with regexp_replace."
                raise DataError(f'a value of "{column.name}" has a control character, which XML cannot hold', hint=hint)
        return texts


@option_group
class XmlOutputOptions:
    root: str = option(
        'The outermost element, such as "orders", or nested ones, such as "shop/orders"', "root", check=elements_of
    )
    row: str = option("The name of each row's element", "row", check=element_name_of)
    tags: tuple[str, ...] = option(
        'Element names for all the columns, in order, such as ["@id", "total"]; @ makes an attribute',
        (),
        check=tag_of,
        fixed=True,
    )


@dataclass(frozen=True, kw_only=True)
class WriteXml(XmlOutputOptions, _XmlSink):
    def open(self, pass_: Pass) -> Writer:
        return _FlatWriter(self, pass_)


def _tag_for(name: str) -> str:
    if re.fullmatch(_NAME, name):
        return name
    name = re.sub(r"[^\w.-]+", "_", name).strip("_")
    return name if re.match(_NAME, name) else f"_{name}"


class _FlatWriter(_XmlWriter):
    def __init__(self, sink: WriteXml, pass_: Pass):
        super().__init__(sink, pass_)
        self._roots, self._row = elements_of(sink.root), element_name_of(sink.row)
        self._keeps_nulls = sink.nulls == "empty"
        self._tags = sink.tags or distinct_names([_tag_for(column.name) for column in sink.columns])
        self.write("".join(f"<{root}>\n" for root in self._roots).encode())

    def encode(self, batch: pa.Table) -> pa.Buffer:
        attributes, elements = list[pa.Array](), list[pa.Array]()
        for tag, text in zip(self._tags, self.texts(batch), strict=True):
            is_attribute = tag.startswith("@")
            for character, entity in (_ATTRIBUTE_ESCAPES if is_attribute else _ESCAPES).items():
                if arrays.holds_any(text, [character.encode()]):
                    text = pc.replace_substring(text, character, entity)
            whole = joined([f' {tag[1:]}="', text, '"'] if is_attribute else [f"    <{tag}>", text, f"</{tag}>\n"])
            whole = whole if self._keeps_nulls else arrays.where(pc.is_valid(text), whole)
            (attributes if is_attribute else elements).append(whole)
        return arrays.text_bytes(joined([f"  <{self._row}", *attributes, ">\n", *elements, f"  </{self._row}>\n"]))

    def close(self) -> None:
        self.write("".join(f"</{root}>\n" for root in reversed(self._roots)).encode())
        super().close()


@dataclass(frozen=True, kw_only=True)
class WriteXmlTree(_XmlSink):
    """Each column is named by its path. Each row makes a `loop` element.

    Rows share an element above that for as long as they agree on all the values that belong to it.
    """

    loop: str
    groups: str = "all"

    def open(self, pass_: Pass) -> Writer:
        return _TreeWriter(self, pass_)


class _TreeWriter(_XmlWriter):
    def __init__(self, sink: WriteXmlTree, pass_: Pass):
        super().__init__(sink, pass_)
        self._loop = steps_of(sink.loop)
        self._levels: list[list[tuple[int, tuple[str, ...]]]] = [[] for _ in self._loop]
        """For each element down to the loop's, the columns that belong to it, with their paths from it."""
        self._runs, self._keeps_nulls = sink.groups == "runs", sink.nulls == "empty"
        self._first_lines: dict[int, int] = {}
        """For each of those, the first column that lies further in. Its own later columns come after the rows."""
        for place, column in enumerate(sink.columns):
            steps = steps_of(column.name)
            depth = max(n for n in range(1, len(self._loop) + 1) if steps[:n] == self._loop[:n])
            self._levels[depth - 1].append((place, steps[depth:]))
            self._first_lines = dict.fromkeys(range(depth - 1), place) | self._first_lines
        self._trailers: dict[Any, Any] = {}
        self._made: dict[tuple[object, ...], Any] = {}
        self._root: Any = None

    def encode(self, batch: pa.Table) -> list[tuple[str | None, ...]]:
        return list(zip(*(text.to_pylist() for text in self.texts(batch)), strict=True))

    def write(self, encoded: Any) -> None:
        for row in encoded:
            parent, key = None, tuple[object, ...]()
            for depth, level in enumerate(self._levels):
                key = (*key, () if self._runs and not depth else tuple(row[place] for place, _ in level))
                if depth == len(self._levels) - 1:
                    self._element(parent, depth, row)
                else:
                    if key not in self._made:
                        if self._runs:
                            self._made = {known: made for known, made in self._made.items() if len(known) <= depth}
                        self._made[key] = self._element(parent, depth, row)
                    parent = self._made[key]

    def _element(self, parent: Any, depth: int, row: tuple[str | None, ...]) -> Any:
        from lxml import etree

        if parent is None and self._root is not None:
            raise DataError(f"the values of the root element {self._loop[0]} differ between rows")
        made = etree.Element(self._loop[0]) if parent is None else etree.SubElement(parent, self._loop[depth])
        if parent in self._trailers:
            self._trailers[parent].addprevious(made)
        self._root = made if parent is None else self._root
        for place, steps in self._levels[depth]:
            attribute = steps[-1][1:] if steps and steps[-1][0] == "@" else None
            if (value := row[place]) is not None or (self._keeps_nulls and not attribute):
                holder, before = made, len(made)
                for step in steps[: -1 if attribute else None]:
                    holder = etree.SubElement(holder, step) if (known := holder.find(step)) is None else known
                if attribute:
                    holder.set(attribute, value)
                else:
                    holder.text = value or None
                if len(made) > before and place > self._first_lines.get(depth, place):
                    self._trailers.setdefault(made, made[-1])
        return made

    def close(self) -> None:
        from lxml import etree

        root = etree.Element(self._loop[0]) if self._root is None else self._root
        super().write(etree.tostring(root, encoding="utf-8", pretty_print=True))
        super().close()
