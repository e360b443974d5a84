"""The JSON source. JSON Lines and a top-level array are streamed; any other document is read whole."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import CellReader, Cells, Record, record_chunks
from talend_nb.runtime.connectors.extract import TOO_DEEP, Extract, Parser
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.formats.delimited.blocks import TextFile, Utf8Input, open_text, text_lines, whole_text
from talend_nb.runtime.formats.json import talend
from talend_nb.runtime.formats.json.records import DECODER, JsonFlattener, loads
from talend_nb.runtime.storage.input_files import InputFile

_HEAD_BYTES = 1 << 20
_LONGEST_ITEM = 256 << 20
"""Past this, the file is read whole, or refused as too large for that."""
_SPACE = " \t\r\n"
_BEFORE_ITEM = re.compile(rf"[\[,][{_SPACE}]*")
_AFTER_ITEM = re.compile(rf"[{_SPACE}]*(?=[,\]])")


@dataclass(frozen=True, kw_only=True)
class ReadJson(CellReader):
    unit = "record"
    sparse = True

    loop: str | None = None
    encoding: str = "UTF-8"
    markup: tuple[str, ...] = ()
    root: str = "item"

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        try:
            yield from self._chunks(file, progress)
        except RecursionError:
            raise DataError(f"{file.name} is {TOO_DEEP}") from None

    def _chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        if rows := _talend_rows(self, [column.name for column in self.columns]):
            yield from record_chunks(file.name, enumerate(rows(_document(file, self.encoding)), 1))
            return
        flattener = JsonFlattener(
            self.loop, self.queries, (column.name for column in self.columns), self.has_decimal_comma
        )
        with open_text(file, TextFile(encoding=self.encoding)) as text:
            for cells in record_chunks(file.name, self._records(file, text, flattener), flattener.columns):
                progress(text.share())
                cells.faults = {**cells.faults, **flattener.faults}
                yield replace(cells, quoted=frozenset(flattener.quoted), notices=self._loop_notice(cells), typed_in=())

    def _loop_notice(self, cells: Cells) -> list[str]:
        single = zip(cells.names or (), cells.columns, strict=True) if not self.loop else ()
        lists = [name for name, text in single if len(text) == 1 and (text[0].as_py() or "").startswith("[{")]
        return [f'the whole file is one row. For a row per item, state loop="$.{name}[*]".' for name in lists[:1]]

    def _records(self, file: InputFile, text: Utf8Input, flattener: JsonFlattener) -> Iterator[Record]:
        head = text.take(_HEAD_BYTES) + text.take(_HEAD_BYTES)
        text.unread(head)
        lines = [line for line in head.split(b"\n", 20)[:20] if line.strip()]
        if not lines and text.at_end():
            return iter(())
        by_suffix = file.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        by_suffix = by_suffix and not head.lstrip().startswith(b"[")
        if by_suffix or (len(lines) > 1 and not isinstance(_parsed(lines[0].decode(errors="replace")), Fault)):
            return chain.from_iterable(_line_records(text, flattener, plain=not self.loop))
        if head.lstrip().startswith(b"[") and self.loop in (None, "$", "$[*]", "$.*", "$.[*]"):
            return enumerate(chain.from_iterable(_array_items(file, text, self.encoding)), 1)
        document = _document(file, self.encoding)
        if not flattener.has_place_for_rows(document):
            raise DataError(f"{file.name} has nothing at {self.loop}", hint="Check the path's spelling and case.")
        return enumerate(flattener.items(document), 1)


def _talend_rows(step: ReadJson | ExtractJson, names: Sequence[str]) -> talend.Rows | None:
    if talend.is_xpath(step.loop) and not names:
        raise DataError("with an XPath as the loop, the columns must be declared")
    if talend.is_xpath(step.loop) or (step.spelling == "java" and names):
        return talend.rows_of(step.loop, names, step.queries, step.markup, step.root)
    return None


def _parsed(text: str) -> Any:
    try:
        return loads(text)
    except RecursionError:
        return Fault(f"this is {TOO_DEEP}", value=text)
    except ValueError as error:
        return Fault(f"this is not JSON: {getattr(error, 'msg', error)}", value=text)


def _line_records(text: Utf8Input, flattener: JsonFlattener, plain: bool) -> Iterator[Iterable[Record]]:
    for first, lines in text_lines(text):
        if plain and all(line[:1] == "{" and line[-1] == "}" for line in lines):  # one call is much quicker than many
            objects = _parsed(f"[{','.join(lines)}]")
            if isinstance(objects, list) and len(objects) == len(lines):
                yield enumerate(objects, first)
                continue
        for number, line in enumerate(lines, first):
            if line.strip():
                yield [(number, item) for item in _items(line, flattener)]


def _items(text: str, flattener: JsonFlattener) -> list[Any]:
    document = _parsed(text)
    return [document] if isinstance(document, Fault) else flattener.items(document)


def _document(file: InputFile, encoding: str) -> Any:
    try:
        return loads(whole_text(file, encoding))
    except json.JSONDecodeError as error:
        raise DataError(
            f"{file.name}, line {error.lineno}, column {error.colno}: this is not JSON: {error.msg}"
        ) from None
    except ValueError as error:
        raise DataError(f"{file.name}: {error}") from None


def _array_items(file: InputFile, text: Utf8Input, encoding: str) -> Iterator[list[Any]]:
    """Runs of the items of the array that the file holds."""
    decode, rest, given = codecs.getincrementaldecoder("utf-8")().decode, "", 0
    with suppress(UnicodeDecodeError):
        while len(rest) < _LONGEST_ITEM and (data := text.take(max(_HEAD_BYTES, len(rest)))):
            items, rest = _whole_items(rest + decode(data))
            given += len(items)
            yield items
        if given and rest.strip(_SPACE) == "]":
            return
    yield _document(file, encoding)[given:]  # which names the line of whatever is wrong


def _whole_items(text: str) -> tuple[list[Any], str]:
    """The items that the text is sure to hold whole, and the rest. It starts at the `[` or `,` before an item."""
    items, at = [], len(text) - len(text.lstrip(_SPACE))
    last = text.rfind("},")
    if last > at and text[at] != "]" and isinstance(run := _parsed(f"[{text[at + 1 : last + 1]}]"), list):
        items, at = run, last + 1  # one call is much quicker than many
    with suppress(ValueError, ArithmeticError):
        while start := _BEFORE_ITEM.match(text, at):
            item, end = DECODER.raw_decode(text, start.end())
            if not (after := _AFTER_ITEM.match(text, end)):
                break
            items.append(item)
            at = after.end()
    return items, text[at:]


@dataclass(frozen=True, kw_only=True)
class ExtractJson(Extract):
    root: str = "item"

    def parser(self) -> Parser:
        if rows := _talend_rows(self, self.names):
            return Parser(lambda text: [found] if isinstance(found := _parsed(text), Fault) else rows(found))
        flattener = JsonFlattener(self.loop, self.queries, self.names)
        dotted = any("." in name and name not in self.queries for name in self.names)

        def checked(item: Any) -> Any:
            if dotted and not isinstance(item, Fault):
                flattener.columns([item])
                return flattener.faults.get(0, item)
            return item

        return Parser(lambda text: list(map(checked, _items(text, flattener))), flattener.columns)
