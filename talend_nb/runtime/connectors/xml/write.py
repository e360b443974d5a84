"""The XML sinks: a flat one that streams, and one that builds a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError
from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.connectors.text_output import TextSink, TextWriter, joined
from talend_nb.runtime.convert import to_text
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Writer
from talend_nb.runtime.spelling import Printing

_NAME = r"[^\W\d][\w.-]*"
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def element_name_of(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise JobError(f'"{name}" cannot name an XML element', hint="Use letters, digits, _, - and a point.")
    return name


def steps_of(path: str) -> tuple[str, ...]:
    """The parts of a path such as orders/order/@id."""
    *elements, last = path.strip("/").split("/")
    element_name_of(last.removeprefix("@") if elements else last)
    return (*map(element_name_of, elements), last)


@dataclass(frozen=True, kw_only=True)
class _XmlSink(TextSink, Printing):
    pass


class _XmlWriter(TextWriter):
    def __init__(self, sink: _XmlSink, job: Pass):
        super().__init__(sink, job, unknown_characters="xmlcharrefreplace")
        self._columns, self._printing = sink.columns, sink
        TextWriter.write(self, f'<?xml version="1.0" encoding="{sink.encoding}"?>\n'.encode())

    def texts(self, batch: pa.Table) -> list[pa.Array]:
        texts = to_text(batch, self._columns, self._printing)
        for column, text in zip(self._columns, texts, strict=True):
            if pc.match_substring_regex(text, _FORBIDDEN).true_count:
                hint = "Take such characters out first, for example with regexp_replace."
                raise DataError(f'a value of "{column.name}" has a control character, which XML cannot hold', hint=hint)
        return texts


@dataclass(frozen=True, kw_only=True)
class WriteXml(_XmlSink):
    root: str = "root"
    row: str = "row"

    def open(self, job: Pass) -> Writer:
        return _FlatWriter(self, job)


class _FlatWriter(_XmlWriter):
    def __init__(self, sink: WriteXml, job: Pass):
        super().__init__(sink, job)
        self._root, self._row = element_name_of(sink.root), element_name_of(sink.row)
        names = (re.sub(r"[^\w.-]+", "_", column.name).strip("_") for column in sink.columns)
        self._tags = distinct_names([name if re.match(_NAME, name) else f"_{name}" for name in names])
        self.write(f"<{self._root}>\n".encode())

    def encode(self, batch: pa.Table) -> pa.Buffer:
        elements = []
        for tag, text in zip(self._tags, self.texts(batch), strict=True):
            for character, entity in _ESCAPES.items():
                if arrays.holds_any(text, [character.encode()]):
                    text = pc.replace_substring(text, character, entity)
            elements.append(arrays.where(pc.is_valid(text), joined([f"    <{tag}>", text, f"</{tag}>\n"])))
        return arrays.text_bytes(joined([f"  <{self._row}>\n", *elements, f"  </{self._row}>\n"]))

    def close(self) -> None:
        self.write(f"</{self._root}>\n".encode())
        super().close()


@dataclass(frozen=True, kw_only=True)
class WriteXmlTree(_XmlSink):
    """Each column is named by its path. Each row makes a `loop` element.

    Rows share an element above that for as long as they agree on all the values that belong to it.
    """

    loop: str

    def open(self, job: Pass) -> Writer:
        return _TreeWriter(self, job)


class _TreeWriter(_XmlWriter):
    def __init__(self, sink: WriteXmlTree, job: Pass):
        super().__init__(sink, job)
        self._loop = steps_of(sink.loop)
        self._levels: list[list[tuple[int, tuple[str, ...]]]] = [[] for _ in self._loop]
        """For each element down to the loop's, the columns that belong to it, with their paths from it."""
        for place, column in enumerate(sink.columns):
            steps = steps_of(column.name)
            depth = max(n for n in range(1, len(self._loop) + 1) if steps[:n] == self._loop[:n])
            self._levels[depth - 1].append((place, steps[depth:]))
        self._made: dict[tuple[object, ...], Any] = {}
        self._root: Any = None

    def encode(self, batch: pa.Table) -> list[tuple[str | None, ...]]:
        return list(zip(*(text.to_pylist() for text in self.texts(batch)), strict=True))

    def write(self, encoded: Any) -> None:
        for row in encoded:
            parent, key = None, tuple[object, ...]()
            for depth, level in enumerate(self._levels):
                key = (*key, tuple(row[place] for place, _ in level))
                if depth == len(self._levels) - 1:
                    self._element(parent, depth, row)
                else:
                    if key not in self._made:
                        self._made[key] = self._element(parent, depth, row)
                    parent = self._made[key]

    def _element(self, parent: Any, depth: int, row: tuple[str | None, ...]) -> Any:
        from lxml import etree

        if parent is None and self._root is not None:
            raise DataError(f"the values of the root element {self._loop[0]} differ between rows")
        made = etree.Element(self._loop[0]) if parent is None else etree.SubElement(parent, self._loop[depth])
        self._root = made if parent is None else self._root
        for place, steps in self._levels[depth]:
            if (value := row[place]) is not None:
                holder, attribute = made, steps[-1][1:] if steps and steps[-1][0] == "@" else None
                for step in steps[: -1 if attribute else None]:
                    holder = etree.SubElement(holder, step) if (known := holder.find(step)) is None else known
                if attribute:
                    holder.set(attribute, value)
                else:
                    holder.text = value
        return made

    def close(self) -> None:
        from lxml import etree

        root = etree.Element(self._loop[0]) if self._root is None else self._root
        super().write(etree.tostring(root, encoding="utf-8", pretty_print=True))
        super().close()
