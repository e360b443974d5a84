"""The JSON sink."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.formats.text_output import TextSink, TextWriter, each_row
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import FLOATS, Column, kind
from talend_nb.runtime.types.spelling import write_sql


def object_sql(columns: Sequence[Column], values: Sequence[str], floats: str = "shortest") -> str:
    """SQL for a JSON object. Decimals keep every digit, dates their pattern, and NaN is the text "nan"."""
    pieces = []
    for place, (column, value) in enumerate(zip(columns, values, strict=True)):
        text = write_sql(value, column, floats)
        if column.type in FLOATS:
            text = f"CASE WHEN isfinite({value}) THEN {text} ELSE CAST(to_json({text}) AS varchar) END"
        elif kind(column.type) != "number" and column.type not in ("boolean", "json"):
            text = f"to_json({text if column.pattern else value})"
        key = ("," if place else "{") + json.dumps(column.name, ensure_ascii=False) + ":"
        pieces += [sql.literal(key), f"coalesce(CAST({text} AS varchar), 'null')"]
    return f"concat({', '.join(pieces)}, '}}')"


@dataclass(frozen=True, kw_only=True)
class WriteJson(TextSink):
    lines: bool | None = None
    root: str | None = None
    floats: str = "shortest"

    def open(self, pass_: Pass) -> Writer:
        return _JsonWriter(self, pass_)


class _JsonWriter(TextWriter):
    def __init__(self, sink: WriteJson, pass_: Pass):
        by_suffix = sink.path.lower().rstrip("/").removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        self._lines = by_suffix if sink.lines is None else sink.lines
        if sink.append and not self._lines:
            raise JobError("rows can be appended only to JSON Lines", hint="Set lines=true, or end the path in .jsonl.")
        super().__init__(sink, pass_)
        self._sink = sink
        self._first = True
        if not self._lines:
            super().write(f"{{{json.dumps(sink.root, ensure_ascii=False)}: [".encode() if sink.root else b"[")

    def encode(self, batch: pa.Table) -> pa.Buffer:
        frame = "{} || chr(10)" if self._lines else "',' || chr(10) || {}"
        columns, floats = self._sink.columns, self._sink.floats
        text = each_row(batch, columns, lambda values: frame.format(object_sql(columns, values, floats)))
        return arrays.text_bytes(text)

    def write(self, encoded: pa.Buffer) -> None:
        if len(encoded):
            super().write(encoded.slice(self._first and not self._lines))
            self._first = False

    def close(self) -> None:
        if not self._lines:
            super().write(b"\n]}\n" if self._sink.root else b"\n]\n")
        super().close()
