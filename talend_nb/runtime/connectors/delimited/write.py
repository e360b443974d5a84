"""The delimited sink. Lines are built on all threads, and only the columns that need quotes pay for them."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime import arrays
from talend_nb.runtime.commit import Draft
from talend_nb.runtime.connectors.delimited.options import codec_of, separator_of
from talend_nb.runtime.connectors.delimited.records import grammar
from talend_nb.runtime.convert import to_text
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Sink, Writer
from talend_nb.runtime.schema import Column, kind, name_key


def lines(texts: Sequence[pa.Array], separator: str, plain: Sequence[bool] = (), end: str = "\n") -> pa.Buffer:
    """RFC 4180 lines. Null is an empty field and empty text is `""`. Columns marked `plain` never need quotes."""
    plain = plain or [False] * len(texts)
    fields = [text if safe else _quoted(text, separator) for text, safe in zip(texts, plain, strict=True)]
    if all(text.null_count for text in texts):  # a row of nulls alone would read back as a blank line
        fields[0] = pc.if_else(reduce(pc.and_, map(pc.is_null, texts)), arrays.text('""'), fields[0])
    fields[-1] = pc.binary_join_element_wise(fields[-1], arrays.text(""), arrays.text(end), null_handling="replace")
    return arrays.text_bytes(pc.binary_join_element_wise(*fields, arrays.text(separator), null_handling="replace"))


def _quoted(text: pa.Array, separator: str) -> pa.Array:
    special = [separator, '"', "\n", "\r"]
    data = arrays.text_bytes(text).to_pybytes()
    needs = [pc.match_substring(text, mark) for mark in special if mark.encode() in data]
    if not arrays.length_range(text)[0]:
        needs.append(pc.equal(text, arrays.text("")))
    if not needs:
        return text
    quote, escaped = arrays.text('"'), pc.replace_substring(text, '"', '""') if b'"' in data else text
    return pc.if_else(reduce(pc.or_, needs), pc.binary_join_element_wise(quote, escaped, quote, arrays.text("")), text)


def header_line(names: Sequence[str], separator: str) -> pa.Buffer:
    return lines([arrays.texts([name]) for name in names], separator)


def as_csv(rows: pa.Table, columns: Sequence[Column]) -> str:
    """A header line and the rows, with commas."""
    parts = header_line([column.name for column in columns], ","), lines(to_text(rows, columns), ",")
    return "".join(str(part, "utf-8") for part in parts)


@dataclass(frozen=True, kw_only=True)
class WriteDelimited(Sink):
    path: str
    columns: tuple[Column, ...]
    separator: str = ","
    header: bool = True
    encoding: str = "UTF-8"
    append: bool = False

    def open(self, job: Pass) -> Writer:
        draft = job.commit.draft(job.session.environment.path(self.path), self.node, self.append)
        return _Writer(replace(self, separator=separator_of(self.separator)), draft)


class _Writer(Writer):
    def __init__(self, sink: WriteDelimited, draft: Draft):
        self._sink = sink
        self._file = draft.file
        codec = codec_of(sink.encoding)
        self._encoder = None if codec.name == "utf-8" else codec.incrementalencoder()
        usual = sink.separator in ",;\t|"
        self._plain = [
            usual and kind(c.type) in ("number", "moment", "boolean") and not c.pattern for c in sink.columns
        ]
        if draft.appending:
            self._follow(draft)
        elif sink.header:
            self.write(header_line([column.name for column in sink.columns], sink.separator))

    def encode(self, batch: pa.Table) -> pa.Buffer:
        return lines(to_text(batch, self._sink.columns), self._sink.separator, self._plain)

    def write(self, encoded: pa.Buffer) -> None:
        try:
            self._file.write(self._encoder.encode(str(encoded, "utf-8")) if self._encoder else encoded)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            message = f'{self._sink.path}: {self._sink.encoding} has no "{character}" (U+{ord(character):04X})'
            raise DataError(message, hint='Write the file with encoding="UTF-8".') from None

    def _follow(self, draft: Draft) -> None:
        """Prepares to add to a file: no second byte order mark, the same columns, and a line of its own."""
        sink = self._sink
        if self._encoder:
            self._encoder.setstate(0)
        if sink.header:
            with draft.target.open(encoding=sink.encoding, errors="replace", newline="") as file:
                first = file.read(1 << 20).removeprefix("\ufeff")
            found = [name_key(name or "") for name in grammar(sink.separator).fields(first)]
            if found != [name_key(column.name) for column in sink.columns]:
                hint = "Append the same columns with the same separator, or set header=false if it has no header."
                raise DataError(f"{sink.path} starts with other columns: {first.splitlines()[0][:200]}", hint=hint)
        ends = tuple(self._encoder.encode(end) if self._encoder else end.encode() for end in "\n\r")
        with draft.target.open("rb") as raw:
            raw.seek(max(0, raw.seek(0, io.SEEK_END) - 4))
            if not raw.read().endswith(ends):
                self._file.write(ends[0])
