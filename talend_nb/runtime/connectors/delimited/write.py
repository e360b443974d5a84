"""The delimited sink. Lines are built on all threads, and only the columns that need quotes pay for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.delimited.layout import NO_SEPARATOR
from talend_nb.runtime.connectors.delimited.options import separator_of, unescaped
from talend_nb.runtime.connectors.delimited.records import grammar
from talend_nb.runtime.connectors.text_output import TextSink, TextWriter, joined
from talend_nb.runtime.convert import to_text
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Writer
from talend_nb.runtime.schema import Column, kind, name_key


@dataclass(frozen=True)
class Style:
    """RFC 4180 by default. Null is an empty field and empty text is `""`."""

    separator: str = ","
    quoting: str = "minimal"
    line_end: str = "\n"

    def lines(self, texts: Sequence[pa.Array], plain: Sequence[bool] = ()) -> pa.Buffer:
        """Columns marked `plain` never need quotes."""
        plain = plain or [False] * len(texts)
        fields = [text if safe else self._quoted(text) for text, safe in zip(texts, plain, strict=True)]
        if self.quoting != "none" and all(text.null_count for text in texts):  # or it would read back as a blank line
            fields[0] = pc.if_else(reduce(pc.and_, map(pc.is_null, texts)), arrays.text('""'), fields[0])
        return arrays.text_bytes(joined([*fields[:-1], joined([fields[-1], self.line_end])], self.separator))

    def header(self, columns: Sequence[Column]) -> pa.Buffer:
        return self.lines([arrays.texts([column.name]) for column in columns])

    def _quoted(self, text: pa.Array) -> pa.Array:
        if self.quoting == "none":
            return text
        data = arrays.text_bytes(text).to_pybytes()
        needs = [pc.match_substring(text, mark) for mark in {*self.separator, *'"\n\r'} if mark.encode() in data]
        if self.quoting == "all":
            needs = [pc.is_valid(text)]
        elif arrays.has_empty(text):
            needs.append(pc.equal(text, arrays.text("")))
        if not needs:
            return text
        escaped = pc.replace_substring(text, '"', '""') if b'"' in data else text
        return pc.if_else(reduce(pc.or_, needs), joined(['"', escaped, '"']), text)


def as_csv(rows: pa.Table, columns: Sequence[Column]) -> str:
    """A header line and the rows, with commas."""
    return "".join(str(part, "utf-8") for part in (Style().header(columns), Style().lines(to_text(rows, columns))))


@dataclass(frozen=True, kw_only=True)
class WriteDelimited(TextSink):
    separator: str = ","
    header: bool = True
    quoting: str = "minimal"
    line_end: str = r"\n"
    null: str = ""
    decimal_separator: str = "."

    def open(self, job: Pass) -> Writer:
        return _Writer(self, job)


class _Writer(TextWriter):
    def __init__(self, sink: WriteDelimited, job: Pass):
        self._sink = sink
        self._style = Style(separator_of(sink.separator), sink.quoting, unescaped(sink.line_end))
        super().__init__(sink, job)
        usual = self._style.separator in (";", "\t", "|") or (self._style.separator, sink.decimal_separator) == (
            ",",
            ".",
        )
        usual = usual and sink.quoting != "all" and not sink.null
        self._plain = [
            usual and kind(c.type) in ("number", "moment", "boolean") and not c.pattern for c in sink.columns
        ]
        if sink.header and self.draft.appending:
            self._require_same_columns()
        elif sink.header:
            self.write(self._style.header(sink.columns))

    def encode(self, batch: pa.Table) -> pa.Buffer:
        sink, texts = self._sink, to_text(batch, self._sink.columns)
        if sink.decimal_separator != ".":
            numeric = (kind(column.type) == "number" for column in sink.columns)
            texts = [pc.replace_substring(t, ".", ",") if n else t for t, n in zip(texts, numeric, strict=True)]
        if sink.null:
            texts = [text.fill_null(arrays.text(sink.null)) for text in texts]
        return self._style.lines(texts, self._plain)

    def _require_same_columns(self) -> None:
        first, separator = self.existing_start(), self._style.separator
        found = grammar(NO_SEPARATOR).fields(first.replace(separator, NO_SEPARATOR))
        names = [name_key((name or "").replace(NO_SEPARATOR, separator)) for name in found]
        if names != [name_key(column.name) for column in self._sink.columns]:
            hint = "Append the same columns with the same separator, or set header=false if it has no header."
            shown = first.partition("\n")[0][:200].strip()
            raise DataError(f"{self._sink.path} starts with other columns: {shown}", hint=hint)
