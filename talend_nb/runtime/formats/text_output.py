"""What the sinks of text formats share: encodings, compression and appending."""

from __future__ import annotations

import gzip
import io
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Sink, Writer
from talend_nb.runtime.formats.delimited.options import codec_of, keeps_ascii
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column, sql_type


def joined(pieces: list[pa.Array | str], separator: str = "") -> pa.Array:
    """Text for each row, of columns and constants end to end. A null adds nothing."""
    parts = [arrays.text(piece) if isinstance(piece, str) else piece for piece in (*pieces, separator)]
    return pc.binary_join_element_wise(*parts, null_handling="replace")


def each_row(batch: pa.Table, columns: Sequence[Column], expression: Callable[[list[str]], str]) -> pa.Array:
    """Computes SQL for each row. `expression` makes it from the SQL of the columns' values."""
    values = [f"CAST({sql.name(column.name)} AS {sql_type(column.type)})" for column in columns]
    return arrays.flat(scratch().table(f"SELECT {expression(values)} FROM rows", {"rows": batch}).column(0))


@dataclass(frozen=True, kw_only=True)
class TextSink(Sink):
    """A path that ends in .gz or .zip is packed."""

    path: str
    columns: tuple[Column, ...]
    encoding: str = "UTF-8"
    encoding_errors: str = "fail"
    append: bool = False


class TextWriter(Writer):
    """`write` takes UTF-8. What is appended starts after a `line_end`. A file that is `guarded` needs no lock."""

    def __init__(
        self,
        sink: TextSink,
        pass_: Pass,
        unknown_characters: str = "strict",
        line_end: str = "\n",
        guarded: bool = False,
    ):
        self._path, self._encoding = sink.path, sink.encoding
        codec, path = codec_of(sink.encoding), Path(sink.path)
        self._packing, self._suffix = ExitStack(), path.suffix.lower()
        if sink.append and self._suffix == ".zip":
            raise JobError("rows cannot be appended to a zip file", hint="Use .gz, or a plain file.")
        self.draft = draft_of(pass_, sink.path, sink.node, sink.append, guarded=guarded)
        unknown_characters = "replace" if sink.encoding_errors == "replace" else unknown_characters
        self._keeps_ascii = keeps_ascii(codec)
        self._encoder = None if codec.name == "utf-8" else codec.incrementalencoder(unknown_characters)
        self._file = self._packed(self.draft.file, path.stem)
        pass_.cleanup.callback(self._abandon)
        if self.draft.appending:
            self._follow(line_end)

    def write(self, encoded: pa.Buffer | bytes) -> None:
        try:
            if self._encoder and not (self._keeps_ascii and bytes(encoded).isascii()):
                encoded = self._encoder.encode(str(encoded, "utf-8"))
            self._file.write(encoded)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            message = f'{self._path}: {self._encoding} has no "{character}" (U+{ord(character):04X})'
            raise DataError(message, hint='Write the file with encoding="UTF-8".') from None

    def close(self) -> None:
        self._packing.close()

    def existing_start(self, size: int) -> str:
        """The start of the file that is being appended to."""
        opener = gzip.open if self._suffix == ".gz" else open
        with opener(self.draft.target, "rt", encoding=self._encoding, errors="replace", newline="") as file:
            return str(file.read(size)).removeprefix("\ufeff")

    def _packed(self, file: IO[bytes], name: str) -> IO[bytes]:
        """With no timestamp, so that the same rows give the same bytes."""
        if self._suffix == ".gz":
            return cast(IO[bytes], self._packing.enter_context(gzip.GzipFile("", "wb", 4, file, mtime=0)))
        if self._suffix == ".zip":
            archive, entry = self._packing.enter_context(zipfile.ZipFile(file, "w")), zipfile.ZipInfo(name)
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            return self._packing.enter_context(archive.open(entry, "w", force_zip64=True))
        return file

    def _abandon(self) -> None:
        with suppress(OSError):
            self._packing.close()

    def _follow(self, line_end: str) -> None:
        """Adds no second byte order mark, and starts on a line of its own."""
        if self._encoder:
            self._encoder.setstate(0)
        ends = tuple(self._encoder.encode(end) if self._encoder else end.encode() for end in (line_end, "\n", "\r"))
        with self.draft.target.open("rb") as raw:
            raw.seek(max(0, raw.seek(0, io.SEEK_END) - max(map(len, ends))))
            if self._suffix != ".gz" and not raw.read().endswith(ends):
                self._file.write(ends[0])
