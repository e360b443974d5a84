"""Reads a text file as UTF-8 blocks that end at line ends."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime.formats.delimited.options import codec_of, keeps_ascii, unescaped
from talend_nb.runtime.formats.delimited.records import LONGEST_RECORD, count_lines
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays

BOM = b"\xef\xbb\xbf"
_LOOK_AHEAD = 4096
_LARGE = 1 << 20
_QUOTED_LINES = 200
_LINE_END = re.compile(rb"\r\n|\n|\r(?=[^\n])")
_MARKS = {
    codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF32_LE: "UTF-32", codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16", codecs.BOM_UTF16_BE: "UTF-16",
}  # fmt: skip
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, which tFileInputExcel reads, or an archive, whose name must end in .zip",
    b"\xd0\xcf\x11\xe0": "a workbook, which tFileInputExcel reads",
    b"\x1f\x8b": "packed with gzip, which is unpacked only from a file whose name ends in .gz",
    b"PAR1": "Parquet, which tFileInputParquet reads",
    b"%PDF": "a PDF document",
    **dict.fromkeys([b"BZh", b"\xfd7zX", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd"], "an archive other than gzip or zip"),
}
_STAND_INS = {"\n": "\ufdd0", "\r": "\ufdd1"}
"""For line breaks that are data, while rows end in something else. Unicode keeps these two out of all text."""


@dataclass(frozen=True, kw_only=True)
class TextFile:
    """How a file's bytes become lines. Readers take these options by inheriting them."""

    encoding: str = "UTF-8"
    encoding_errors: str = "fail"
    footer: int | None = None
    line_end: str | None = None
    blank_rows: str = "skip"

    def restored(self, text: pa.Array) -> pa.Array:
        """Values with the line ends that the file has in them."""
        swaps = {"\n": unescaped(self.line_end), **{v: k for k, v in _STAND_INS.items()}} if self.line_end else {}
        for stand_in, real in swaps.items():
            if arrays.holds_any(text, [stand_in.encode()]):
                text = pc.replace_substring(text, stand_in, real)
        return text


class Utf8Input:
    """A file's content as UTF-8. Bytes that its encoding does not allow stay invalid, to be found with their line."""

    def __init__(self, file: IO[bytes], share: Callable[[], float], origin: str, form: TextFile):
        self.share = share
        self._file = file
        self._origin = origin
        self._form = form
        self._held = self._unswapped = b""
        self._start = file.read(4)
        self._format = next((name for mark, name in _NOT_TEXT.items() if self._start.startswith(mark)), None)
        self._encoding = next((name for mark, name in _MARKS.items() if self._start.startswith(mark)), form.encoding)
        codec, forgiving = codec_of(self._encoding), form.encoding_errors == "replace"
        direct = codec.name in ("utf-8", "utf-8-sig") and not forgiving
        self._decoder = None if direct else codec.incrementaldecoder("replace" if forgiving else "surrogateescape")
        self._keeps_ascii = keeps_ascii(codec)
        self._ahead = self._more(_LOOK_AHEAD).removeprefix(BOM)
        if b"\0" in self._ahead[:4]:  # UTF-16 without its mark is valid UTF-8
            raise self.wrong_encoding(1)

    def read(self, size: int) -> bytes:
        """About `size` bytes, to the end of a line. The last line is given an end if it has none."""
        if size > _LARGE and (data := self._in_one_piece(size)):
            return data
        start, tail = self._ahead[: size - 1], self._ahead[size - 1 :]
        middle = b"" if tail else self._more(size - 1 - len(start))
        while not (end := _LINE_END.search(tail)) and (more := self._more(max(_LOOK_AHEAD, len(tail)))):
            tail += more
            if len(tail) > 2 * LONGEST_RECORD:
                raise DataError(f"{self._origin} has a line of over {LONGEST_RECORD >> 20} MB, which is the limit")
        cut = end.end() if end else len(tail)
        data, self._ahead = b"".join([start, middle, tail[:cut]]), tail[cut:]
        return data if not data or data.endswith((b"\n", b"\r")) else data + b"\n"

    def _in_one_piece(self, size: int) -> bytes:
        """What `read` gives, without the copy that joining pieces takes; or nothing, if the file does not allow it."""
        file, form = self._file, self._form
        if self._decoder or form.footer or form.line_end or type(file) is not io.BufferedReader or not file.seekable():
            return b""
        here = file.tell()
        start = here - len(self._ahead)
        file.seek(start + size - 1)
        end = _LINE_END.search(file.read(_LOOK_AHEAD))
        file.seek(start if end else here)
        if not end:
            return b""
        self._ahead = b""
        return file.read(size - 1 + end.end())

    def take(self, size: int) -> bytes:
        """Some bytes, wherever they end."""
        ahead = self._ahead or self._more(size)
        data, self._ahead = ahead[:size], ahead[size:]
        return data

    def unread(self, data: bytes) -> None:
        """Puts back the end of what was read."""
        self._ahead = data + self._ahead

    def block(self, size: int) -> bytes:
        """Like `read`, but goes on a little if the count of quotes suggests that a field is still open."""
        data = self.read(size)
        if b'"' not in data or pc.equal(arrays.octets(data), arrays.octets(b'"')[0]).true_count % 2 == 0:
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

    def decode(self, data: bytes, first_line: int) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise self.wrong_encoding(first_line + line_of_bad_byte(error)) from None

    def wrong_encoding(self, line: int | None) -> DataError:
        if self._format:
            return DataError(f"{self._origin} is not text, but {self._format}")
        hint = 'State the file\'s encoding, such as encoding="windows-1252" or encoding="utf-16".'
        place = f"{self._origin}, line {line}" if line else self._origin
        return DataError(f"{place}: the text is not {self._encoding}", hint=hint)

    def _more(self, size: int) -> bytes:
        """Holds back the last lines that have text, as many as the footer has, and never gives those of the file."""
        if not self._form.footer or not size:
            return self._lines(size)
        while raw := self._lines(max(size, len(self._held), _LOOK_AHEAD)):
            data = self._held + raw
            cut = len(data)
            for _ in range(self._form.footer):
                cut = _start_of_last_row(data, cut, self._form.blank_rows)
            self._held = data[cut:]
            if cut:
                return data[:cut]
        return b""

    def _lines(self, size: int) -> bytes:
        """With a line feed for each row's end, if that is stated."""
        if not self._form.line_end or not size:
            return self._raw(size)
        end = _swapped(unescaped(self._form.line_end).encode())
        while raw := self._raw(size):
            data = (self._unswapped + _swapped(raw)).replace(end, b"\n")
            cut = max(data.rfind(b"\n") + 1, len(data) - len(end) + 1)  # what follows may be the start of an end
            self._unswapped = data[cut:]
            if cut:
                return data[:cut]
        data, self._unswapped = self._unswapped, b""
        return data

    def _raw(self, size: int) -> bytes:
        while size:
            raw, self._start = self._start + self._file.read(size), b""
            if not self._decoder or (self._keeps_ascii and raw.isascii() and not self._decoder.getstate()[0]):
                return raw
            try:
                text = self._decoder.decode(raw, final=not raw)
                if text or not raw:
                    return text.encode("utf-8", "surrogateescape")
            except UnicodeError:
                raise self.wrong_encoding(None) from None
        return b""


def _swapped(data: bytes) -> bytes:
    for real, stand_in in _STAND_INS.items():
        data = data.replace(real.encode(), stand_in.encode())
    return data


def _start_of_last_row(data: bytes, end: int, blank_rows: str) -> int:
    if blank_rows == "keep":
        end -= 2 if data.endswith(b"\r\n", 0, end) else data.endswith((b"\n", b"\r"), 0, end)
    else:
        while end and data[end - 1] in (b" \t,;|\r\n" if blank_rows == "skip" else b"\r\n"):
            end -= 1
    newline = data.rfind(b"\n", 0, end)
    return max(newline, data.rfind(b"\r", newline + 1, end)) + 1


@contextmanager
def open_text(file: InputFile, form: TextFile) -> Iterator[Utf8Input]:
    with file.open() as (content, share):
        yield Utf8Input(content, share, file.name, form)


def text_lines(text: Utf8Input, size: int = 1 << 20) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines without their ends, each with the number of its first."""
    number = 1
    while data := text.read(size):
        lines = text.decode(data, number).replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
        yield number, lines
        number += len(lines)


def whole_text(file: InputFile, encoding: str) -> str:
    data = file.read()
    text = Utf8Input(io.BytesIO(data), lambda: 1, file.name, TextFile(encoding=encoding))
    return text.decode(b"".join(iter(lambda: text.take(1 << 24), b"")), 1)


def line_of_bad_byte(error: UnicodeDecodeError) -> int:
    """From 0, within the bytes that were being decoded."""
    return count_lines(error.object[: error.start])
