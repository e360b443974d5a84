"""Reads a text file as UTF-8 blocks that end at line ends."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.delimited.options import codec_of
from talend_nb.runtime.connectors.delimited.records import LONGEST_RECORD, count_lines

_LOOK_AHEAD = 4096
_QUOTED_LINES = 200


class Utf8Input:
    """A file's content as UTF-8. Bytes that its encoding does not allow stay invalid, to be found with their line."""

    def __init__(self, file: BinaryIO, encoding: str, origin: str):
        self.file = file
        self._origin = origin
        self._encoding = encoding
        self._ahead = b""
        direct = codec_of(encoding).name in ("utf-8", "utf-8-sig")
        self._text = None if direct else io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")

    def read(self, size: int) -> bytes:
        """About `size` bytes, to the end of a line. The last line is given an end if it has none."""
        parts, self._ahead = [self._ahead[:size]], self._ahead[size:]
        if len(parts[0]) < size:
            parts = [parts[0] + self._more(size - len(parts[0]))]
        while parts[-1] and not parts[-1].endswith(b"\n"):
            more = self._ahead or self._more(_LOOK_AHEAD * len(parts) ** 2)
            end = 0 if parts[-1].endswith(b"\r") and not more.startswith(b"\n") else _line_end(more)
            self._ahead = b"" if end is None else more[end:]
            parts.append(more[:end] if more or parts[-1].endswith(b"\r") else b"\n")
            if sum(map(len, parts[1:])) > LONGEST_RECORD:
                raise DataError(f"{self._origin} has a line of over {LONGEST_RECORD >> 20} MB, which is the limit")
        return b"".join(part for part in parts if part)

    def unread(self, data: bytes) -> None:
        self._ahead = data + self._ahead

    def block(self, size: int) -> bytes:
        """Like `read`, but goes on a little if the count of quotes suggests that a field is still open."""
        data = self.read(size)
        if b'"' not in data or data.count(b'"') % 2 == 0:
            return data
        lines: list[bytes] = []
        while len(lines) < _QUOTED_LINES and (line := self.read(1)):
            lines.append(line)
            if line.count(b'"') % 2:
                break
        return b"".join([data, *lines])

    def at_end(self) -> bool:
        self._ahead = self._ahead or self._more(1)
        return not self._ahead

    def _more(self, size: int) -> bytes:
        try:
            return self._text.read(size).encode("utf-8", "surrogateescape") if self._text else self.file.read(size)
        except UnicodeError:
            raise wrong_encoding(self._origin, self._encoding, None) from None


def _line_end(data: bytes) -> int | None:
    ends = [found + 1 for found in (data.find(b"\n"), data.find(b"\r")) if found >= 0]
    return min(ends, default=None)


@contextmanager
def open_text(path: Path, encoding: str, origin: str) -> Iterator[Utf8Input]:
    with path.open("rb") as file:
        yield Utf8Input(file, encoding, origin)


def wrong_encoding(origin: str, encoding: str, line: int | None) -> DataError:
    hint = 'State the file\'s encoding, such as encoding="windows-1252" or encoding="utf-16".'
    return DataError(f"{origin}{f', line {line}' if line else ''}: the text is not {encoding}", hint=hint)


def line_of_bad_byte(error: UnicodeDecodeError) -> int:
    """From 0, within the bytes that were being decoded."""
    return count_lines(error.object[: error.start])
