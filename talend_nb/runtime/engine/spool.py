"""Rows that wait for a later step: in memory while they are few, then in a temporary file."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.sql import ROW


def numbered(batch: pa.Table, before: int) -> pa.Table:
    """The batch with its rows numbered in the column ROW, following `before` earlier ones."""
    return unnumbered(batch).append_column(ROW, pa.arange(before + 1, before + 1 + len(batch)))


def unnumbered(batch: pa.Table) -> pa.Table:
    return batch.drop_columns(ROW) if ROW in batch.column_names else batch


class Spool(Writer):
    """Numbers the rows that it is given, and can be read any number of times."""

    def __init__(self, memory_bytes: int):
        self.count = 0
        self.bytes = 0
        self._room = memory_bytes
        self._held: list[pa.RecordBatch] = []
        self._schema: pa.Schema | None = None
        self._file: IO[bytes] | None = None
        self._spilled: list[tuple[int, int]] = []
        self._reading = threading.Lock()

    def encode(self, batch: pa.Table) -> pa.Table:
        return arrays.all_fetched(batch)

    def write(self, encoded: pa.Table) -> None:
        batch = numbered(encoded, self.count)
        if self._schema is None:
            self._schema = batch.schema
        self.count += len(batch)
        for part in (batch if batch.schema == self._schema else batch.cast(self._schema)).to_batches():
            self.bytes += part.nbytes
            if self.bytes <= self._room:
                self._held.append(part)
            else:
                self._spill(part)

    def batches(self) -> Iterator[pa.Table]:
        if not self.count:
            yield arrays.empty(self._schema)
        for part in self._parts():
            if len(part):
                yield pa.Table.from_batches([part])

    def beside(self, results: Iterator[pa.Table]) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Each batch with the same rows of a query that gives one row for each of these, in order."""
        ahead = next(results)
        for batch in self.batches():
            while len(ahead) < len(batch):
                ahead = pa.concat_tables([ahead, next(results)])
            yield batch, ahead.slice(0, len(batch))
            ahead = ahead.slice(len(batch))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._file is None:
            return pa.Table.from_batches(self._held, self._schema).__arrow_c_stream__()
        return pa.RecordBatchReader.from_batches(self._schema, self._parts()).__arrow_c_stream__()

    def discard(self) -> None:
        self._held = []
        if self._file:
            self._file.close()

    def _spill(self, part: pa.RecordBatch) -> None:
        # The file has no name, so not even a killed process leaves it behind.
        self._file = self._file or tempfile.TemporaryFile(prefix="tjob-")  # noqa: SIM115
        self._spilled.append((self._file.seek(0, os.SEEK_END), self._file.write(part.serialize())))

    def _parts(self) -> Iterator[pa.RecordBatch]:
        yield from self._held
        for offset, size in self._spilled:
            yield pa.ipc.read_record_batch(self._read(offset, size), self._schema)

    def _read(self, offset: int, size: int) -> pa.Buffer:
        assert self._file
        with self._reading:
            self._file.seek(offset)
            return pa.py_buffer(self._file.read(size))
