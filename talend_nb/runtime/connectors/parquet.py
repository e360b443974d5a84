"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.commit import Draft
from talend_nb.runtime.connectors.file_reader import FileReader, Progress, unexpected_column
from talend_nb.runtime.connectors.files import InputFile
from talend_nb.runtime.connectors.reader import bind
from talend_nb.runtime.connectors.services.stores import draft_of
from talend_nb.runtime.connectors.typed import columns_of, sort_out_typed
from talend_nb.runtime.database import scratch
from talend_nb.runtime.inference import Inferred
from talend_nb.runtime.passes import Pass
from talend_nb.runtime.plan import Sink, Task, Writer
from talend_nb.runtime.schema import Column

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile, ParquetWriter

_ROW_GROUP = 122_880
_GLANCE_ROWS = 10_000


@contextmanager
def opened(file: InputFile) -> Iterator[ParquetFile]:
    from pyarrow.parquet import ParquetFile

    with file.open() as (content, _):
        try:
            parquet = ParquetFile(content, pre_buffer=False)
        except (pa.ArrowInvalid, OSError):
            raise DataError(f"{file.name} is not a Parquet file, or is cut short") from None
        try:
            yield parquet
        except (pa.ArrowInvalid, OSError) as error:
            raise DataError(f"{file.name} is damaged: {error}") from None


@dataclass(frozen=True, kw_only=True)
class ReadParquet(FileReader):
    def infer(self, files: Sequence[InputFile]) -> Inferred:
        with opened(files[0]) as parquet:
            return Inferred(columns_of(parquet.schema_arrow))

    def read(self, file: InputFile, job: Pass, progress: Progress) -> Iterator[Task]:
        with opened(file) as parquet:
            names, total, done = parquet.schema_arrow.names, parquet.metadata.num_rows, 0
            places = bind(self.columns, names, file.name, self.binding)
            if self.inferred and len(names) > len(places):
                raise unexpected_column(file.name, names[min(set(range(len(names))).difference(places))])
            wanted = None if len(set(names)) < len(names) else [names[place] for place in places]
            places = places if wanted is None else list(range(len(wanted)))
            size = next(job.batch_sizes(job.settings.batch_rows))
            for batch in parquet.iter_batches(size, file.row_groups, wanted):
                yield partial(sort_out_typed, self, batch, places, file.name)
                done += len(batch)
                progress(done / total)


@dataclass(frozen=True, kw_only=True)
class WriteParquet(Sink):
    path: str
    columns: tuple[Column, ...]
    compression: str = "snappy"

    def open(self, job: Pass) -> Writer:
        writer = _Writer(self, draft_of(job, self.path, self.node))
        job.cleanup.callback(writer.abandon)
        return writer


class _Writer(Writer):
    """Row groups have a fixed size, so the bytes do not depend on how the rows arrived."""

    def __init__(self, sink: WriteParquet, draft: Draft):
        self._sink = sink
        self._draft = draft
        self._file: ParquetWriter | None = None
        self._waiting: list[pa.Table] = []

    def encode(self, batch: pa.Table) -> pa.Table:
        if not any(column.type in ("uuid", "json") for column in self._sink.columns):
            return batch
        exact = {"uuid": _uuids, "json": lambda text: text.cast(pa.json_())}
        values = [
            exact.get(c.type, lambda same: same)(v) for c, v in zip(self._sink.columns, batch.columns, strict=True)
        ]
        return pa.Table.from_arrays(values, batch.column_names)

    def write(self, encoded: pa.Table) -> None:
        self._waiting.append(encoded.cast(self._waiting[0].schema) if self._waiting else encoded)
        while sum(map(len, self._waiting)) >= _ROW_GROUP:
            self._write_group()

    def close(self) -> None:
        if not self._file or any(map(len, self._waiting)):
            self._write_group()
        assert self._file
        self._file.close()

    def abandon(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()

    def _write_group(self) -> None:
        from pyarrow.parquet import ParquetWriter

        rows = pa.concat_tables(self._waiting)
        group, self._waiting = rows.slice(0, _ROW_GROUP).combine_chunks(), [rows.slice(_ROW_GROUP)]
        self._file = self._file or ParquetWriter(
            self._draft.file, group.schema, compression=self._sink.compression, use_dictionary=_repetitive(group)
        )
        if len(group):
            self._file.write_table(group)


def _repetitive(rows: pa.Table) -> list[str] | bool:
    """The columns that are worth a dictionary. On values that hardly repeat, it costs time and space."""
    if any(pa.types.is_nested(type) or isinstance(type, pa.BaseExtensionType) for type in rows.schema.types):
        return True
    glance = rows.slice(0, _GLANCE_ROWS)
    return [name for name in rows.column_names if len(glance[name].unique()) <= 0.98 * len(glance)]


def _uuids(text: pa.ChunkedArray) -> pa.ChunkedArray:
    query = "SELECT unhex(replace(v, '-', '')) FROM rows"
    raw = scratch().table(query, {"rows": pa.Table.from_arrays([text], ["v"])}).column(0)
    return raw.cast(pa.binary(16)).cast(pa.uuid())
