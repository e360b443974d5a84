"""The delimited sink. Lines are built on all threads, and only the columns that need quotes pay for them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.headers import is_datum
from talend_nb.runtime.connectors.options import encoding_errors_option, on_empty_option, option, option_group
from talend_nb.runtime.durability.drafts import Draft
from talend_nb.runtime.durability.streams import is_stream
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.formats.delimited.layout import NO_SEPARATOR
from talend_nb.runtime.formats.delimited.options import encoding_option, quote_of, separator_of, unescaped
from talend_nb.runtime.formats.delimited.parts import part_path, replace_old_parts
from talend_nb.runtime.formats.delimited.records import Quotes, grammar
from talend_nb.runtime.formats.text_output import TextSink, TextWriter, joined
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, kind, name_key
from talend_nb.runtime.types.spelling import Printing, Spelling
from talend_nb.runtime.values.convert import from_text, to_text
from talend_nb.secrets import without_passwords

_HEAD_SIZE = 4000


@dataclass(frozen=True)
class Style:
    """RFC 4180 by default. Null is an empty field and empty text is `""`."""

    separator: str = ","
    quoting: str = "minimal"
    line_end: str = "\n"
    quote: str = '"'
    escape: str = "double"

    def lines(self, texts: Sequence[pa.Array], plain: Sequence[bool] = ()) -> pa.Array:
        """Columns marked `plain` never need quotes."""
        plain, q = plain or [False] * len(texts), self.quote
        if self.quoting == "fields":
            fields = [text if safe else self._escaped(text) for text, safe in zip(texts, plain, strict=True)]
            fields[0] = joined([q, fields[0]])
            return joined([*fields[:-1], joined([fields[-1], q + self.line_end])], q + self.separator + q)
        fields = [text if safe else self._quoted(text) for text, safe in zip(texts, plain, strict=True)]
        if self.quoting != "none" and all(text.null_count for text in texts):  # or it would read back as a blank line
            fields[0] = pc.if_else(reduce(pc.and_, map(pc.is_null, texts)), arrays.text(q + q), fields[0])
        return joined([*fields[:-1], joined([fields[-1], self.line_end])], self.separator)

    def block(self, texts: Sequence[pa.Array], plain: Sequence[bool]) -> pa.Buffer:
        """The lines end to end. Arrow's writer is twice as fast. Told not to quote, it refuses what needs quotes."""
        if self._suits_arrow(texts, plain):
            options = pyarrow.csv.WriteOptions(
                include_header=False,
                batch_size=len(texts[0]) or 1,
                delimiter=self.separator,
                quoting_style="all_valid" if self.quoting in ("all", "fields") else "none",
            )
            texts = [text.fill_null(arrays.text("")) for text in texts] if self.quoting == "fields" else texts
            with suppress(pa.ArrowInvalid), pa.BufferOutputStream() as lines:
                pyarrow.csv.write_csv(pa.Table.from_arrays(texts, [""] * len(texts)), lines, options)
                ended = lines.getvalue()  # Arrow takes another line end only from version 26
                return ended if self.line_end == "\n" else pa.py_buffer(ended.to_pybytes().replace(b"\n", b"\r\n"))
        return arrays.text_bytes(self.lines(texts, plain))

    def header(self, columns: Sequence[Column]) -> pa.Array:
        style = replace(self, quoting="minimal") if self.quoting == "fields" else self
        return style.lines([arrays.texts([column.name]) for column in columns])

    def _suits_arrow(self, texts: Sequence[pa.Array], plain: Sequence[bool]) -> bool:
        standard = (self.quote, self.escape) == ('"', "double") and self.line_end in ("\n", "\r\n")
        if not standard or len(self.separator.encode()) > 1:
            return False
        if self.line_end != "\n" and self.quoting != "minimal" and any(arrays.holds_any(t, [b"\n"]) for t in texts):
            return False
        if self.quoting in ("fields", "none"):
            return True
        doubtful = (text for text, safe in zip(texts, plain, strict=True) if not safe and self.quoting == "minimal")
        return not all(text.null_count for text in texts) and not any(map(arrays.has_empty, doubtful))

    def _escaped(self, text: pa.Array) -> pa.Array:
        escape = "\\" if self.escape == "backslash" else self.quote
        for mark in dict.fromkeys((escape, self.quote)):
            if arrays.holds_any(text, [mark.encode()]):
                text = pc.replace_substring(text, mark, escape + mark)
        return text

    def _quoted(self, text: pa.Array) -> pa.Array:
        if self.quoting == "none":
            return text
        data = arrays.text_bytes(text).to_pybytes()
        marks = {*self.separator, self.quote, *"\n\r", *self.line_end, *"\\" * (self.escape == "backslash")}
        needs = [arrays.holding(text, mark) for mark in marks if mark.encode() in data]
        if self.quoting == "all":
            needs = [pc.is_valid(text)]
        elif arrays.has_empty(text):
            needs.append(pc.equal(text, arrays.text("")))
        if not needs:
            return text
        return pc.if_else(reduce(pc.or_, needs), joined([self.quote, self._escaped(text), self.quote]), text)


def as_csv(rows: pa.Table, columns: Sequence[Column]) -> str:
    """A header line and the rows, with commas."""
    parts = Style().header(columns), Style().lines(to_text(rows, columns))
    return "".join(str(arrays.text_bytes(part), "utf-8") for part in parts)


@option_group
class DelimitedOutputOptions:
    separator: str = option(r'The text between fields, such as ";" or "\t"', ",", kind="separator", check=separator_of)
    header: bool = option("Start a new file with the column names", True)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    check_append: bool = option(
        "When appending, check that the file has the same header, and end its last line first", True
    )
    quoting: Literal["minimal", "all", "fields", "none"] = option(
        "Which values get quotes: minimal only those that need them, all every one but nulls, fields nulls too (but "
        "column names only if needed), none no value",
        "minimal",
    )
    quote: str = option("The character around quoted fields", '"', check=quote_of, fixed=True)
    escape: Literal["double", "backslash"] = option(
        r'How a quote is written inside a quoted field: double for "", backslash for \"', "double"
    )
    line_end: str = option(r'The text that ends a row, such as "\r\n" for Windows', r"\n", kind="separator")
    null: str = option('The text to write for null, such as "NULL"', "")
    on_exists: Literal["write", "fail"] = option(
        "If the file already exists: write goes ahead, fail stops the job", "write"
    )
    on_empty: Literal["write", "delete"] = on_empty_option()
    split_every: int | None = option("Start a new file after this many rows: out0.csv, out1.csv and so on", None)


@dataclass(frozen=True, kw_only=True)
class WriteDelimited(DelimitedOutputOptions, TextSink, Printing):
    def open(self, pass_: Pass) -> Writer:
        if is_remote(self.path) and self.on_empty != "write":
            raise JobError("on_empty is for local files only")
        name = (
            without_passwords(self.path)
            if is_remote(self.path)
            else pass_.session.environment.path(self.path).absolute().as_posix()
        )
        pass_.session.leave(self.node, FILE_NAME=name)
        splits = self.split_every and (is_remote(self.path) or not is_stream(Path(name)))
        return _DelimitedWriter(self if splits else replace(self, split_every=None), pass_)

    def require_room(self, pass_: Pass) -> None:
        if self.on_exists == "fail":
            from talend_nb.runtime.connectors.paths import located

            if located(pass_, self.path).exists():
                raise JobError(f"{self.path} already exists", hint='Remove it first, or leave out on_exists="fail".')


class _DelimitedWriter(Writer):
    def __init__(self, sink: WriteDelimited, pass_: Pass):
        self._sink, self._pass = sink, pass_
        quoting = sink.quoting if sink.quote else "none"
        self._style = Style(separator_of(sink.separator), quoting, unescaped(sink.line_end), sink.quote, sink.escape)
        marks = {*self._style.separator, *self._style.line_end, sink.quote}
        usual = marks <= set(";\t|,\r\n\"'") - {sink.decimal_separator, *sink.thousands_separator}
        usual = usual and sink.quoting != "all" and not sink.null
        self._plain = [
            usual and kind(c.type) in ("number", "moment", "boolean") and not c.pattern for c in sink.columns
        ]
        self._rows = 0
        self._drafts: list[Draft] = []
        self._file = self._open()

    def encode(self, batch: pa.Table) -> tuple[int, pa.Array | pa.Buffer]:
        texts = to_text(batch, self._sink.columns, self._sink)
        if self._sink.null:
            texts = [text.fill_null(arrays.text(self._sink.null)) for text in texts]
        return len(batch), (self._style.lines if self._sink.split_every else self._style.block)(texts, self._plain)

    def write(self, encoded: tuple[int, pa.Array | pa.Buffer]) -> None:
        (count, lines), most = encoded, self._sink.split_every
        if not most:
            self._file.write(lines)
            self._rows += count
        while most and len(lines):
            if self._rows and not self._rows % most:
                self._file.close()
                self._file.draft.file.close()
                self._file = self._open()
            part = lines[: most - self._rows % most]
            self._file.write(arrays.text_bytes(part))
            self._rows += len(part)
            lines = lines[len(part) :]

    def close(self) -> None:
        draft = self._file.draft
        self._file.close()
        if self._sink.on_empty == "delete" and not self._rows:
            draft.unwanted = not (self._sink.append and draft.target.exists())
        if self._sink.split_every and not self._sink.append:
            draft.file.close()
            replace_old_parts(self._sink.path, self._drafts, self._pass, may_remove=self._sink.on_exists != "fail")

    def _open(self) -> TextWriter:
        sink = self._sink
        if sink.split_every:
            sink = replace(sink, path=part_path(sink.path, len(self._drafts)))
        line_end = self._style.line_end if sink.check_append else ""
        file = TextWriter(sink, self._pass, line_end=line_end, guarded=self._rows > 0)
        self._drafts.append(file.draft)
        sink.require_room(self._pass)
        if sink.header and not file.draft.appending:
            file.write(arrays.text_bytes(self._style.header(sink.columns)))
        elif sink.header and sink.check_append:
            start = file.existing_start(sum(2 * len(column.name) + 64 for column in sink.columns) + _HEAD_SIZE)
            start = start.replace(line_end or "\n", "\n")
            self._require_same_columns(start, sink.path)
            if any(column.pattern for column in sink.columns):
                self._require_same_dates(start.split("\n")[1:-1], sink.path)
        return file

    def _fields(self, text: str) -> list[str]:
        """Of the first record."""
        separator, quotes = self._style.separator, Quotes(self._style.quote, self._style.escape == "backslash")
        found = grammar(NO_SEPARATOR, quotes).fields(text.replace(separator, NO_SEPARATOR))
        return [(field or "").replace(NO_SEPARATOR, separator) for field in found]

    def _require_same_dates(self, lines: Sequence[str], path: str) -> None:
        """A pattern comes from each run's input, and 04/05 must not mean two days in one file."""
        rows = [row for row in map(self._fields, lines) if len(row) == len(self._sink.columns)]
        for place, column in enumerate(self._sink.columns):
            dates = arrays.texts([row[place] for row in rows if column.pattern and is_datum(row[place])])
            if len(dates) and (bad := from_text(dates, column, Spelling()).bad) is not None:
                message = f'{path} has {dates.filter(bad)[0]} in "{column.name}", and would now get {column.pattern}'
                raise DataError(message, hint="Declare the file's pattern for that column in a tMap.")

    def _require_same_columns(self, first: str, path: str) -> None:
        if list(map(name_key, self._fields(first))) != [name_key(column.name) for column in self._sink.columns]:
            hint = "Append the same columns with the same separator, or set header=false if it has no header."
            shown = first.partition("\n")[0][:200].strip()
            raise DataError(f"{path} starts with other columns: {shown}", hint=hint)
