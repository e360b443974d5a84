"""The JSON source. JSON Lines and a top-level array are streamed; any other document is read whole."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import CellReader, Cells, Record, record_chunks
from talend_nb.runtime.connectors.delimited.blocks import TextFile, Utf8Input, open_text, text_lines, whole_text
from talend_nb.runtime.connectors.extract import Extract, Parser
from talend_nb.runtime.connectors.files import InputFile
from talend_nb.runtime.connectors.json.records import Flattener, loads
from talend_nb.runtime.connectors.reader import Fault

_HEAD_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class ReadJson(CellReader):
    unit = "record"
    sparse = True

    loop: str | None = None
    queries: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "UTF-8"

    def decimal_mark(self, numbers: object) -> None:
        """JSON's own numbers have a point."""

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        flattener = Flattener(self.loop, self.queries, (column.name for column in self.columns))
        with open_text(file, TextFile(encoding=self.encoding)) as text:
            try:
                for cells in record_chunks(file.name, self._records(file, text, flattener), flattener.columns):
                    progress(text.share())
                    yield replace(cells, quoted=frozenset(flattener.quoted), notices=self._loop_notice(cells))
            except RecursionError:
                raise DataError(f"{file.name} is nested too deeply") from None

    def _loop_notice(self, cells: Cells) -> list[str]:
        single = zip(cells.names or (), cells.columns, strict=True) if not self.loop else ()
        lists = [name for name, text in single if len(text) == 1 and (text[0].as_py() or "").startswith("[{")]
        return [f'the whole file is one row. For a row per item, state loop="$.{name}[*]".' for name in lists[:1]]

    def _records(self, file: InputFile, text: Utf8Input, flattener: Flattener) -> Iterator[Record]:
        head = text.take(_HEAD_BYTES) + text.take(_HEAD_BYTES)
        text.unread(head)
        lines = [line for line in head.split(b"\n", 20)[:20] if line.strip()]
        if not lines and text.at_end():
            return
        by_suffix = file.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        if by_suffix or (len(lines) > 1 and not isinstance(_parsed(lines[0].decode(errors="replace")), Fault)):
            yield from _line_records(text, flattener, plain=not self.loop)
        elif head.lstrip().startswith(b"[") and self.loop in (None, "$", "$[*]", "$.*", "$.[*]"):
            yield from enumerate(_array_items(file, text, self.encoding), 1)
        else:
            document = _document(file, self.encoding)
            if not flattener.has_place_for_rows(document):
                raise DataError(f"{file.name} has nothing at {self.loop}", hint="Check the path's spelling and case.")
            yield from enumerate(flattener.items(document), 1)


def _parsed(text: str) -> Any:
    try:
        return loads(text)
    except (ValueError, RecursionError) as error:
        return Fault(f"this is not JSON: {getattr(error, 'msg', error)}", value=text)


def _line_records(text: Utf8Input, flattener: Flattener, plain: bool) -> Iterator[Record]:
    for first, lines in text_lines(text):
        if plain and all(line[:1] == "{" and line[-1] == "}" for line in lines):  # one call is much quicker than many
            objects = _parsed(f"[{','.join(lines)}]")
            if isinstance(objects, list) and len(objects) == len(lines):
                yield from enumerate(objects, first)
                continue
        for number, line in enumerate(lines, first):
            if line.strip():
                yield from ((number, item) for item in _items(line, flattener))


def _items(text: str, flattener: Flattener) -> list[Any]:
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


class _Bytes:
    def __init__(self, text: Utf8Input):
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.take(size)


def _array_items(file: InputFile, text: Utf8Input, encoding: str) -> Iterator[Any]:
    import ijson

    given = count()
    try:
        for item, _ in zip(ijson.items(_Bytes(text), "item"), given, strict=False):
            yield item
    except (ijson.JSONError, UnicodeDecodeError):
        # Python's parser names the line, and also takes the NaN that many programs write.
        yield from _document(file, encoding)[next(given) :]


@dataclass(frozen=True, kw_only=True)
class ExtractJson(Extract):
    def parser(self) -> Parser:
        flattener = Flattener(self.loop, self.queries, self.names)
        return Parser(lambda text: _items(text, flattener), flattener.columns)
