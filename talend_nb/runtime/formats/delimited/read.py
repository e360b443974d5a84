"""The delimited source. Blocks are cut at line ends, and parsed and typed on all threads."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Literal

import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import Cells, Reading, TextReader
from talend_nb.runtime.connectors.file_reader import Progress
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import MOST_COLUMNS, too_wide
from talend_nb.runtime.connectors.stray_rows import doubt_end, doubt_repeats, doubt_start, doubt_subtotals
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Task
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.formats.delimited.blocks import TextFile, Utf8Input, line_of_bad_byte, open_text
from talend_nb.runtime.formats.delimited.layout import NO_SEPARATOR, SEPARATORS, FileLayout, find_layout
from talend_nb.runtime.formats.delimited.options import quote_of, separator_of
from talend_nb.runtime.formats.delimited.records import (
    LONGEST_RECORD,
    Block,
    Fields,
    Grammar,
    Quotes,
    Shape,
    count_lines,
    grammar,
    repair,
    split,
)
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays

_WIDE = 150
"""Past this many columns, a usual batch has too few rows to repay the calls that each column costs."""
_HEAD_BYTES = 128 << 10
_PADDING_BYTES = 8 << 10
_INFERENCE_BYTES = 2 << 20


@dataclass(eq=False)
class _File:
    """One file being read."""

    name: str
    text: Utf8Input
    layout: FileLayout
    rules: Grammar
    first_line: int
    long_separator: str | None
    """Arrow splits at one byte, so a longer separator is swapped for one that text never holds."""
    unfinished: bytes = b""
    """The start of a record that the previous block's end cut through."""

    def shortened(self, data: bytes) -> bytes:
        return _shortened(data, self.long_separator, self.name)


@option_group
class DelimitedInputOptions:
    separator: str | None = option(
        r'The text between fields, such as ";" or "\t". Detected if not given',
        None,
        kind="separator",
        check=separator_of,
    )
    header: int | None = option(
        "Number of lines before the data; the last has the column names. 0 for none. Detected if not given", None
    )
    skip: int = option("Number of rows to ignore at the very top, before the header. Blank ones count", 0)
    quote: str = option(
        'The character around quoted fields. Use "" to read quotes as ordinary text', '"', check=quote_of, fixed=True
    )
    escape: Literal["double", "backslash"] = option(
        r'How a quote is written inside a quoted field: double for "", backslash for \"', "double"
    )
    bad_quotes: Literal["reject", "forgive"] = option(
        "For misplaced quotes: reject makes a bad row; forgive drops text after a closing quote, and reads an "
        "unclosed one to the end",
        "reject",
    )
    ragged: Literal["reject", "exact", "pad", "pad_null"] = option(
        "For a row with too few or too many fields: exact makes a bad row, and so does reject unless the extra ones "
        "are empty. pad and pad_null drop extra fields, and fill missing ones as empty or null",
        "reject",
    )
    empty_text: bool = option("Read an empty field of a text column as empty text instead of null", False)


@dataclass(frozen=True, kw_only=True)
class ReadDelimited(DelimitedInputOptions, TextReader, TextFile):
    goes_on: bool = False
    """Whether it is given only a piece of a file, whose last row is therefore no total."""

    @property
    def _quotes(self) -> Quotes:
        return Quotes(self.quote, self.escape == "backslash", self.bad_quotes == "forgive")

    def sample(self, file: InputFile) -> list[Cells]:
        with open_text(file, self) as text:
            started = self._start(text, file.name)
            if not started.layout.width:
                return []
            cells = self._peek(started, _INFERENCE_BYTES)
            doubt_start(cells, self.header is not None)
            if not self.separator:
                cells.notices = [*cells.notices, *_separator_notices(cells)]
            return [cells]

    def first_rows(self, file: InputFile) -> Iterable[Cells]:
        with open_text(file, self) as text:
            started = self._start(text, file.name)
            return [self._peek(started, _HEAD_BYTES)] if started.layout.width else []

    def read(self, file: InputFile, pass_: Pass, progress: Progress) -> Iterator[Task]:
        with open_text(file, self) as text:
            started = self._start(text, file.name)
            if not started.layout.width:
                return
            head = self._peek(started, _HEAD_BYTES)
            for notice in () if self.inferred else head.notices:
                pass_.session.log(logging.INFO, self.node, notice)
            reading = self.reading(head)
            for size in pass_.batch_sizes(pass_.settings.batch_bytes * (2 if started.layout.width > _WIDE else 1)):
                yield partial(self._batch, started, reading, text.block(size), final := text.at_end())
                progress(text.share())
                if final:
                    return

    def _start(self, text: Utf8Input, name: str) -> _File:
        separator = self.separator and separator_of(self.separator)
        skipped = self._skip(text, separator)
        head = text.block(_HEAD_BYTES)
        while count_lines(head) <= (self.header or 0) and not text.at_end():
            head += text.block(len(head))
        text.decode(head, 1 + skipped)
        file = self._laid_out(text, name, head, separator)
        mark = file.layout.separator.encode()
        unquoted = re.sub(rb'"[^"]*"', b"", head[:_PADDING_BYTES].rstrip(mark))
        if not separator and file.layout.width > 1 and unquoted.count(mark) == unquoted.count(mark + b" "):
            file = self._laid_out(text, name, head, f"{file.layout.separator} ")  # typed with a space after each
        rest = file.shortened(head)[file.layout.start :]
        text.unread(rest.replace(NO_SEPARATOR.encode(), file.long_separator.encode()) if file.long_separator else rest)
        file.first_line += skipped
        return file

    def _skip(self, text: Utf8Input, separator: str | None) -> int:
        """Passes over records, which only a stated separator lets span lines. Gives the number of lines."""
        known = separator and len(separator.encode()) == 1
        rules = grammar(separator, self._quotes) if separator and known else grammar(NO_SEPARATOR, Quotes(""))
        data, left, lines = b"", self.skip, 0
        while left and not text.at_end():
            data += text.read(max(_HEAD_BYTES, len(data)))
            records = [record for record, _ in islice(rules.scan(data, text.at_end()), left)]
            passed = b"".join(records)
            data, left, lines = data[len(passed) :], left - len(records), lines + count_lines(passed)
        text.unread(data)
        return lines

    def _laid_out(self, text: Utf8Input, name: str, head: bytes, separator: str | None) -> _File:
        long = separator if separator and len(separator.encode()) > 1 else None
        head = _shortened(head, long, name)
        names = [column.name for column in self.columns] if self.binding == "name" else []
        layout = find_layout(head, name, NO_SEPARATOR if long else separator, self._quotes, self.header, names)
        if layout.width > MOST_COLUMNS:
            raise too_wide(name)
        if not layout.width and self.header == 0 and self.blank_rows != "skip":
            layout = FileLayout(NO_SEPARATOR if long else layout.separator, None, 1, 0)
        if layout.width and self.columns and (layout.names is None or self.binding == "position"):
            layout = replace(layout, width=max(len(self.columns), layout.width if layout.names else 0))
        if long and layout.names:
            layout = replace(layout, names=tuple(name.replace(NO_SEPARATOR, long) for name in layout.names))
        first_line = 1 + count_lines(head[: layout.start])
        return _File(name, text, layout, grammar(layout.separator, self._quotes), first_line, long)

    def _peek(self, file: _File, size: int) -> Cells:
        raw = file.text.block(size)
        data, final = file.shortened(raw), file.text.at_end()
        block = Block(data) if file.rules.is_sound(data) else repair(data, file.rules, final)[0]
        file.text.unread(raw)
        file.text.decode(block.data, file.first_line)
        cells = self._cells(file, self._split(block, file), file.first_line, final)
        if file.layout.titles:
            line = file.first_line - 1
            cells.notices = [f"{file.name}: the header is on line {line}; the text above it is taken for a title"]
        found = (
            {"separator": file.layout.separator.replace("\t", r"\t")} if file.layout.separator != NO_SEPARATOR else {}
        )
        cells.detected = {**found, **({"header": file.layout.header} if file.layout.header != 1 else {})}
        return cells

    def _split(self, block: Block, file: _File) -> Fields:
        shape = Shape(self.blank_rows, self.ragged, self.empty_text)
        return split(block, file.rules, file.layout.width, shape, file.layout.usual_width)

    def _cells(self, file: _File, fields: Fields, first_line: int, final: bool) -> Cells:
        columns = list(map(self.restored, fields.columns))
        if separator := file.long_separator:
            held = [arrays.holds_any(column, [NO_SEPARATOR.encode()]) for column in columns]
            columns = [
                pc.replace_substring(c, NO_SEPARATOR, separator) if h else c for c, h in zip(columns, held, strict=True)
            ]
        cells = Cells(file.name, file.layout.names, columns, lambda row: first_line + fields.offset(row), fields.faults)
        cells.comma_likely = file.layout.separator == ";"
        if self.footer is None and file.layout.names:
            if final and not self.goes_on:
                doubt_end(cells, whole=first_line == file.first_line, alone=self.reads_one_file)
            doubt_subtotals(cells)
        if self.header is None and (self.inferred or not self.columns):
            doubt_repeats(cells)
        return cells

    def _batch(self, file: _File, reading: Reading, data: bytes, final: bool, worker: Worker) -> Batches:
        data = file.shortened(data)
        block, sound = Block(data), file.rules.is_sound(data)
        with worker.turn("cut"):
            endless = self.on_error == "fail" and file.unfinished and len(file.unfinished) + len(data) >= LONGEST_RECORD
            if endless and file.rules.is_open(file.unfinished + data):
                line = file.first_line + worker.advance(file, 0)
                reason = f"a quote is not closed within {LONGEST_RECORD >> 20} MB, which is the limit"
                raise DataError(f"{file.name}, line {line}: {reason}")
            if file.unfinished or not sound:
                block, file.unfinished = repair(file.unfinished + data, file.rules, final)
        try:
            fields = self._split(block, file)
        except UnicodeDecodeError as error:
            raise file.text.wrong_encoding(
                file.first_line + worker.advance(file, 0) + line_of_bad_byte(error)
            ) from None
        return self.typed(
            self._cells(file, fields, file.first_line + worker.advance(file, fields.line_count), final), reading, worker
        )


def _separator_notices(cells: Cells) -> list[str]:
    """For a file that was read as one column, but whose lines all have some mark as often as the header has."""
    lines = [*(cells.names or ()), *(row[0] or "" for row in cells.rows(0, 20))] if len(cells.columns) == 1 else []
    for mark in ",;|\t:~^ " if len(lines) > 2 else "":
        if len(counts := {line.count(mark) for line in lines}) == 1 and min(counts) > (mark == " "):
            why = "Each line is in quotes as a whole." if mark in SEPARATORS else f'Its separator may be "{mark}".'
            return [f"{cells.origin} is read as one column. {why}"]
    return []


def _shortened(data: bytes, separator: str | None, origin: str) -> bytes:
    if separator and NO_SEPARATOR.encode() in data:
        raise DataError(f"{origin} holds the character U+001F, which a long separator cannot be read beside")
    return data.replace(separator.encode(), NO_SEPARATOR.encode()) if separator else data
