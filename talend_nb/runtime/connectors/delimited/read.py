"""The delimited source. Blocks are cut at line ends, and parsed and typed on all threads."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.delimited.blocks import Utf8Input, line_of_bad_byte, open_text, wrong_encoding
from talend_nb.runtime.connectors.delimited.layout import Layout, find_layout
from talend_nb.runtime.connectors.delimited.options import separator_of
from talend_nb.runtime.connectors.delimited.records import Block, count_lines, grammar, repair, split
from talend_nb.runtime.connectors.reader import FileReader, bind, distinct_names, parse_texts
from talend_nb.runtime.inference import Inferred, decimal_mark_of, infer, with_date_pattern
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Batches, Task
from talend_nb.runtime.pump import Worker
from talend_nb.runtime.schema import Column, kind
from talend_nb.runtime.spelling import Spelling

_HEAD_BYTES = 128 << 10
_INFERENCE_BYTES = 2 << 20


@dataclass
class _File:
    """One file being read."""

    layout: Layout
    first_line: int
    places: Sequence[int] = ()
    columns: Sequence[Column] = ()
    spelling: Spelling = Spelling()
    unfinished: bytes = b""
    """The start of a record that the previous block's end cut through."""


@dataclass(frozen=True, kw_only=True)
class ReadDelimited(FileReader):
    separator: str | None = None
    header: int | None = None
    encoding: str = "UTF-8"
    decimal_separator: str | None = None
    dates: str = "strict"

    def infer(self, path: Path) -> Inferred:
        with open_text(path, self.encoding, self.path) as text:
            file = self._start(text)
            if not file.layout.width:
                raise DataError(f"{self.path} is empty", hint="Declare its columns, so that the job can do without.")
            samples = self._sample(text, file, _INFERENCE_BYTES)
        inferred = infer(distinct_names(file.layout.names or [""] * len(samples)), samples, self.decimal_separator)
        return replace(inferred, notices=(*self._passed_over(file), *inferred.notices))

    def read(self, path: Path, job: Pass) -> Iterator[Task]:
        total = path.stat().st_size
        with open_text(path, self.encoding, self.path) as text:
            file = self._start(text)
            if not file.layout.width:
                yield self.nothing()
                return
            for notice in self._passed_over(file):
                job.session.log(logging.INFO, self.node, notice)
            self._bind(text, file)
            for size in job.batch_sizes(job.settings.batch_bytes):
                yield partial(self._batch, file, text.block(size), final := text.at_end())
                if total:
                    job.session.run.progress[self.node] = min(1, text.file.tell() / total)
                if final:
                    return

    def _start(self, text: Utf8Input) -> _File:
        head = text.block(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
        while count_lines(head) <= (self.header or 0) and not text.at_end():
            head += text.block(len(head))
        names = [column.name for column in self.columns] if self.binding == "name" else []
        try:
            if b"\0" in head[:4]:  # UTF-16 without its mark is valid UTF-8
                raise wrong_encoding(self.path, self.encoding, 1)
            head.decode()
        except UnicodeDecodeError as error:
            raise wrong_encoding(self.path, self.encoding, 1 + line_of_bad_byte(error)) from None
        layout = find_layout(head, self.path, self.separator and separator_of(self.separator), self.header, names)
        if layout.width and self.columns and (layout.names is None or self.binding == "position"):
            layout = replace(layout, width=max(len(self.columns), layout.width if layout.names else 0))
        text.unread(head[layout.start :])
        return _File(layout, 1 + count_lines(head[: layout.start]))

    def _passed_over(self, file: _File) -> list[str]:
        title = f"{self.path}: the header is on line {file.first_line - 1}; the text above it is taken for a title"
        return [title] if file.layout.titles else []

    def _sample(self, text: Utf8Input, file: _File, size: int) -> list[pa.Array]:
        data, rules = text.block(size), grammar(file.layout.separator)
        block = Block(data) if rules.is_sound(data) else repair(data, rules, text.at_end())[0]
        text.unread(data)
        try:
            return split(block, rules, file.layout.width).sound_columns()
        except UnicodeDecodeError as error:
            raise wrong_encoding(self.path, self.encoding, file.first_line + line_of_bad_byte(error)) from None

    def _bind(self, text: Utf8Input, file: _File) -> None:
        names = file.layout.names
        by_name = names is not None and self.binding == "name"
        file.places = bind(self.columns, names or (), self.path) if by_name else range(len(self.columns))
        sample = self._sample(text, file, _HEAD_BYTES)
        pairs = [(column, sample[place]) for column, place in zip(self.columns, file.places, strict=True)]
        mark = self.decimal_separator or decimal_mark_of([v for column, v in pairs if kind(column.type) == "number"])
        file.spelling = Spelling(mark, lenient_dates=self.dates == "lenient")
        file.columns = [with_date_pattern(column, values) for column, values in pairs]

    def _batch(self, file: _File, data: bytes, final: bool, worker: Worker) -> Batches:
        rules = grammar(file.layout.separator)
        block, sound = Block(data), rules.is_sound(data)
        with worker.turn("cut"):
            if file.unfinished or not sound:
                block, file.unfinished = repair(file.unfinished + data, rules, final)
        try:
            fields = split(block, rules, file.layout.width)
        except UnicodeDecodeError as error:
            line = file.first_line + worker.advance("lines", 0) + line_of_bad_byte(error)
            raise wrong_encoding(self.path, self.encoding, line) from None
        first_line = file.first_line + worker.advance("lines", fields.line_count)
        parsed = parse_texts([fields.columns[place] for place in file.places], file.columns, file.spelling)
        secret = any(column.type == "password" for column in self.columns)
        parsed.faults |= {row: replace(fault, value=None) if secret else fault for row, fault in fields.faults.items()}
        return self.sort_out(parsed, self.path, lambda index: first_line + fields.offset(index), worker)
