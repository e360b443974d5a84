"""Rows that are written in the job itself."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.connectors.reader import parse_texts
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import SerialSource
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling


@dataclass(frozen=True, kw_only=True)
class FixedRows(SerialSource):
    """With no columns it gives `repeat` rows for a later statement to fill."""

    output: str
    columns: tuple[Column, ...] = ()
    rows: tuple[tuple[str | None, ...], ...] = ()
    repeat: int = 1

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        content = self._content() if self.columns else pa.Table.from_arrays([arrays.integers([0])], ["row"])
        total, start = len(content) * max(0, self.repeat), 0
        for size in pass_.batch_sizes(pass_.settings.batch_rows):
            numbers, length = pa.arange(start, min(total, start + size)), arrays.integer(len(content) or 1)
            yield content.take(pc.subtract(numbers, pc.multiply(pc.divide(numbers, length), length)))
            start += size
            if start >= total:
                return

    def _content(self) -> pa.Table:
        texts = [arrays.texts([row[place] for row in self.rows]) for place in range(len(self.columns))]
        return parse_texts(texts, self.columns, Spelling(".")).rows  # the job's check has seen that they fit
