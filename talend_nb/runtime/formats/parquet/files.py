"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.file_reader import FileReader, Progress, unexpected_column
from talend_nb.runtime.connectors.reader import bind, distinct_names
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.connectors.typed import columns_of, sort_out_typed
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.durability.drafts import Draft
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Sink, Task, Writer
from talend_nb.runtime.formats.parquet import int96
from talend_nb.runtime.formats.parquet.batch_sizes import rows_to_read, rows_to_write, size_of
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.values.arrow_types import PANDAS_TYPES, common_type
from talend_nb.runtime.values.inference import Inferred

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile, ParquetWriter

_ROW_GROUP = 122_880
_ROW_GROUP_BYTES = 64 << 20
_GLANCE_ROWS = 10_000
_BUFFER_BYTES = 1 << 20
_UNPACKED_BATCH = 4
"""How many times `batch_bytes` a batch may take. Rows of a usual width reach `batch_rows` first."""


@contextmanager
def opened(file: InputFile, int96_unit: str = "us", **options: Any) -> Iterator[ParquetFile]:
    from pyarrow.parquet import ParquetFile

    options |= {"pre_buffer": False, "buffer_size": _BUFFER_BYTES, "coerce_int96_timestamp_unit": int96_unit}
    with file.open() as (content, _):
        try:
            parquet = ParquetFile(source := pa.PythonFile(content, "r"), **options)
            extensions = ((field.metadata or {}).get(b"ARROW:extension:name", b"") for field in parquet.schema_arrow)
            if any(name.decode() in PANDAS_TYPES for name in extensions):
                import_module("pandas.core.arrays.arrow.extension_types")  # which makes them known to Arrow
                parquet = ParquetFile(source, **options)
        except (pa.ArrowInvalid, OSError):
            raise DataError(f"{file.name} is not a Parquet file, or is cut short") from None
        try:
            yield parquet
        except (pa.ArrowInvalid, OSError) as error:
            raise DataError(f"{file.name} is damaged: {error}") from None


@dataclass(frozen=True, kw_only=True)
class ReadParquet(FileReader):
    def infer(self, files: Sequence[InputFile]) -> Inferred:
        """The first file's columns, each wide enough for all the files."""
        schemas = {file.name: _schema_of(file) for file in files}
        names = distinct_names(schemas[files[0].name].names)
        found: dict[str, dict[pa.DataType, str]] = {name: {} for name in names}
        by_key = {name_key(name): name for name in names}
        for origin, schema in schemas.items():
            for name, type in zip(distinct_names(schema.names), schema.types, strict=True):
                if name_key(name) in by_key:
                    found[name if name in found else by_key[name_key(name)]].setdefault(type, origin)
        return Inferred(columns_of(pa.schema((name, _widest(name, types)) for name, types in found.items())))

    def names_in(self, file: InputFile) -> Sequence[str]:
        with opened(file) as parquet:
            return list(parquet.schema_arrow.names)

    def read(self, file: InputFile, pass_: Pass, progress: Progress) -> Iterator[Task]:
        with opened(file) as parquet:
            names, total, done = parquet.schema_arrow.names, parquet.metadata.num_rows, 0
            places = bind(self.columns, names, file.name, self.binding)
            if self.inferred and len(names) > len(places):
                raise unexpected_column(file.name, names[min(set(range(len(names))).difference(places))])
            wanted = None if len(set(names)) < len(names) else [names[place] for place in places]
            places = places if wanted is None else list(range(len(wanted)))
            for size, groups in _runs(file, parquet, wanted, pass_):
                for batch in _batches(file, parquet, size, groups, wanted):
                    yield partial(sort_out_typed, self, batch, places, file.name)
                    done += len(batch)
                    progress(done / total)


def _schema_of(file: InputFile) -> pa.Schema:
    """Only its values tell whether an INT96 column needs nanoseconds."""
    with opened(file) as parquet:
        schema, names = parquet.schema_arrow, int96.may_have_nanoseconds(parquet)
        for batch in islice(_batches(file, parquet, _GLANCE_ROWS, None, names), 1) if names else ():
            finer = {field.name: field for field in batch.schema if pa.types.is_timestamp(field.type)}
            schema = pa.schema(finer.get(field.name, field) for field in schema)
        return schema


def _widest(name: str, origins: Mapping[pa.DataType, str]) -> pa.DataType:
    if (type := common_type(list(origins))) is None:
        each = (f"{columns_of(pa.schema([(name, type)]))[0].type} in {origin}" for type, origin in origins.items())
        raise DataError(f'the column "{name}" is {" but ".join(each)}', hint="Declare the columns and their types.")
    return type


def _runs(
    file: InputFile, parquet: ParquetFile, names: list[str] | None, pass_: Pass
) -> Iterator[tuple[int, list[int]]]:
    """The row groups, with those together whose batches may have the same number of rows."""
    most, room = next(pass_.batch_sizes(pass_.settings.batch_rows)), pass_.settings.batch_bytes * _UNPACKED_BATCH
    paths, wanted = parquet.reader.column_paths, set(names or parquet.schema_arrow.names)
    leaves = [leaf for leaf, path in enumerate(paths) if path[0] in wanted]
    groups = range(parquet.num_row_groups) if file.row_groups is None else file.row_groups
    with opened(file, metadata=parquet.metadata, read_dictionary=leaves, arrow_extensions_enabled=False) as coded:
        for size, run in groupby(groups, lambda group: min(most, rows_to_read(coded, group, leaves, room))):
            yield size, list(run)


def _batches(
    file: InputFile, parquet: ParquetFile, size: int, groups: list[int] | None, names: list[str] | None
) -> Iterator[pa.RecordBatch]:
    batches = parquet.iter_batches(size, groups, names)
    if not (finer := [name for name in int96.may_have_nanoseconds(parquet) if name in (names or ())]):
        yield from batches
        return
    with opened(file, "ns", metadata=parquet.metadata) as again:
        for batch, nano in zip(batches, again.iter_batches(size, groups, finer), strict=True):
            for name in finer:
                batch = batch.set_column(batch.schema.get_field_index(name), name, int96.exact(batch[name], nano[name]))
            yield batch


@dataclass(frozen=True, kw_only=True)
class WriteParquet(Sink):
    path: str
    columns: tuple[Column, ...]
    compression: str = "snappy"

    def open(self, pass_: Pass) -> Writer:
        writer = _ParquetWriter(self, draft_of(pass_, self.path, self.node))
        pass_.cleanup.callback(writer.abandon)
        return writer


class _ParquetWriter(Writer):
    """A row group ends at a fixed count of rows or of their bytes, so the file does not depend on how they arrived."""

    def __init__(self, sink: WriteParquet, draft: Draft):
        self._sink = sink
        self._draft = draft
        self._file: ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0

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
        self._waiting_bytes += size_of(encoded)
        while sum(map(len, self._waiting)) >= _ROW_GROUP or self._waiting_bytes >= _ROW_GROUP_BYTES:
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
        count = rows_to_write(rows.slice(0, _ROW_GROUP), _ROW_GROUP_BYTES)
        group, self._waiting = rows.slice(0, count).combine_chunks(), [rows.slice(count)]
        self._waiting_bytes = size_of(self._waiting[0])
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
