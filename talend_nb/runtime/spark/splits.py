"""Cuts files into splits that executors read side by side, each with the ordinary reader.

A split of text is read behind the file's own first lines, so that every split finds the same header, separator and
spellings. The rows of those lines are then dropped. Where a cut falls is a guess, which the reading proves or refutes.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import MISSING, dataclass, fields, replace
from itertools import pairwise
from typing import IO

from talend_nb.runtime.connectors.file_reader import FileReader
from talend_nb.runtime.formats.delimited.options import codec_of, keeps_ascii
from talend_nb.runtime.formats.delimited.read import ReadDelimited
from talend_nb.runtime.formats.delimited.records import count_lines
from talend_nb.runtime.formats.json.read import ReadJson
from talend_nb.runtime.formats.parquet.files import ReadParquet, opened
from talend_nb.runtime.storage.input_files import InputFile

_HEAD_BYTES, _HEAD_LINES = 512 << 10, 6000
"""More than any reader looks at to learn how a file is written."""
_LONGEST_LINE = 1 << 20
_ROW_BY_ROW = {
    "node", "columns", "on_error", "max_rejects", "path", "on_missing", "binding", "filename", "inferred", "encoding",
    "decimal_separator", "thousands_separator", "dates", "spelling", "trim", "trim_columns", "nulls", "separator",
    "header", "skip", "quote", "ragged", "empty_text", "blank_rows", "encoding_errors", "queries", "footer",
}  # fmt: skip
"""The options that leave each record to itself. With any other, a file is read whole."""
_UNAMBIGUOUS_QUOTE = re.compile(rb'[,;\t|\n](?P<opens>")[^,;\t|\r\n"]|[^,;\t|\n"](?P<closes>")[,;\t|\r\n]')


class Unsplittable(Exception):
    """The file has to be read whole."""


@dataclass(frozen=True)
class Split:
    """With no `file` it is all that a source gives, and with no `span` a whole file."""

    file: InputFile | None = None
    span: tuple[int, int] | None = None
    """Bytes of text, before they are moved to line ends; or row groups."""
    size: int = 0


@dataclass(frozen=True)
class SplitContent:
    file: InputFile
    head: InputFile | None = None
    """The lines that the file starts with and that are not this split's own."""
    head_lines: int = 0
    lines: int = 0
    """This split's own, where later splits need to know."""
    goes_on: bool = False
    """Whether the file has more text."""


def splits_of(step: FileReader, file: InputFile, most: int) -> list[Split]:
    size = file.size()
    if size <= most or file.member or file.path.suffix.lower() == ".gz" or not _is_splittable(step, file):
        return [Split(file, size=size)]
    count = -(-size // most)
    if isinstance(step, ReadParquet):
        with opened(file) as parquet:
            start, end = 0, parquet.num_row_groups
    else:
        start, end = 0, size
    cuts = dict.fromkeys(start + (end - start) * index // count for index in range(count + 1))
    return [Split(file, span, size // count) for span in pairwise(cuts)] or [Split(file, size=size)]


def _is_splittable(step: FileReader, file: InputFile) -> bool:
    for one in fields(step):
        default = one.default if one.default_factory is MISSING else one.default_factory()
        if one.name not in _ROW_BY_ROW and getattr(step, one.name) != default:
            return False
    if isinstance(step, ReadDelimited):
        return keeps_ascii(codec_of(step.encoding)) and (step.header or 0) + step.skip < 100 and not step.footer
    if isinstance(step, ReadJson):
        return keeps_ascii(codec_of(step.encoding)) and file.path.suffix.lower() in (".jsonl", ".ndjson")
    return isinstance(step, ReadParquet)


def content_of(split: Split, step: FileReader) -> SplitContent:
    file = split.file
    assert file
    if split.span is None:
        return SplitContent(file)
    if isinstance(step, ReadParquet):
        with opened(file) as parquet:
            rows = sum(parquet.metadata.row_group(group).num_rows for group in range(*split.span))
        return SplitContent(replace(file, row_groups=tuple(range(*split.span))), lines=rows)
    quoted = isinstance(step, ReadDelimited) and step.quote == '"'
    with file.raw() as raw:
        head = b"".join(_head(raw, quoted))
        start, end = (_cut(raw, place, quoted) if place > len(head) else len(head) for place in split.span)
        if end < start or (end == start and split.span[0] and end == file.size()):
            raise Unsplittable
        raw.seek(start)
        own = raw.read(end - start)
        goes_on = bool(raw.read(1))
    whole = _InMemoryFile(file.name, file.path, data=head + own)
    if not split.span[0]:
        return SplitContent(whole, lines=count_lines(whole.data), goes_on=goes_on)
    return SplitContent(
        whole, _InMemoryFile(file.name, file.path, data=head), count_lines(head), count_lines(own), goes_on
    )


def without_total_row(step: FileReader) -> FileReader:
    """The reader for text whose last row is not the file's, and so is no total."""
    return replace(step, goes_on=True) if isinstance(step, ReadDelimited) else step


def _line(raw: IO[bytes]) -> bytes:
    if len(line := raw.readline(_LONGEST_LINE)) == _LONGEST_LINE:
        raise Unsplittable
    return line


def _head(raw: IO[bytes], quoted: bool) -> Iterator[bytes]:
    size = lines = quotes = 0
    while size < _HEAD_BYTES or lines < _HEAD_LINES or (quoted and quotes % 2 and lines < 2 * _HEAD_LINES):
        if not (line := _line(raw)):
            return
        size, lines, quotes = size + len(line), lines + bool(line.strip()), quotes + line.count(b'"')
        yield line


def _cut(raw: IO[bytes], place: int, quoted: bool) -> int:
    """The start of the next line that seems to lie outside quotes."""
    raw.seek(place - 1)
    place += len(_line(raw)) - 1
    ahead = b"\n" + raw.read(1 << 16) if quoted else b""
    if not (quote := _UNAMBIGUOUS_QUOTE.search(ahead)):
        return place
    inside = (ahead.count(b'"', 0, quote.start() + 1) + bool(quote["closes"])) % 2
    raw.seek(place)
    for _ in range(1000):
        if not inside or not (line := _line(raw)):
            break
        place, inside = place + len(line), (inside + line.count(b'"')) % 2
    return place


@dataclass(frozen=True)
class _InMemoryFile(InputFile):
    data: bytes = b""

    def raw(self) -> AbstractContextManager[IO[bytes]]:
        return io.BytesIO(self.data)

    def size(self) -> int:
        return len(self.data)
