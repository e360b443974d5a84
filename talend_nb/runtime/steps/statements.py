"""The steps that run generated SQL on each batch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import starmap

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError
from talend_nb.runtime.duck.cursors import ArrowRows
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Task, Transform, ready
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.spool import numbered
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.sql import ROW

_JOINED_ROWS = 2_000_000
"""About the most rows that one slice of an all-matches join should make."""
_SMALLEST_SLICE = 2048


@dataclass(frozen=True)
class Output:
    """A flow that a Statement gives. One with no columns is only counted."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """For each of its columns, the column of the SQL's result or of the input that fills it."""
    when: str | None = None
    """The boolean column that picks its rows."""

    def picked(self, rows: pa.Table) -> pa.Table:
        return rows.select(list(self.columns.values())).rename_columns(list(self.columns)) if self.columns else rows


@dataclass(frozen=True)
class _SqlTransform(Transform):
    """The SQL sees the batch, with its rows numbered, and each lookup, under the names of their flows."""

    sql: str = ""
    lookups: tuple[str, ...] = ()

    def needs(self) -> tuple[str, ...]:
        return self.lookups

    def is_fused(self) -> bool:
        return True

    def rebuilds(self, pass_: Pass) -> int:
        return sum(pass_.kept[lookup].count for lookup in self.lookups)

    def _numbered(self, batch: pa.Table, worker: Worker) -> pa.Table:
        return numbered(batch, worker.advance(id(self), len(batch)))

    def _tables(self, rows: ArrowRows, pass_: Pass) -> dict[str, ArrowRows]:
        return {self.input: rows, **{lookup: pass_.kept[lookup] for lookup in self.lookups}}

    def _has_large_lookup(self, pass_: Pass) -> bool:
        return any(pass_.kept[lookup].count > pass_.settings.large_lookup_rows for lookup in self.lookups)


@dataclass(frozen=True)
class Statement(_SqlTransform):
    """A run of row-wise components, fused. The SQL gives one row for each input row, with all that they compute."""

    outputs: Mapping[str, Output] = field(default_factory=dict)
    errors: Mapping[str, str] = field(default_factory=dict)
    """For each component that can fail on a row, the column that then holds the message."""

    def gives(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        batch = result = self._numbered(batch, worker)
        if self.sql:
            batch, shown = self._for_sql(batch)
            with worker.pass_.session.cursor() as cursor:
                result = cursor.table(self.sql, self._tables(shown, worker.pass_))
            if not result[ROW].equals(batch[ROW]):  # joins keep no order, even on one thread
                places = pc.subtract(arrays.flat(result[ROW]), batch[ROW][0])
                result = result.take(pc.inverse_permutation(places))
        yield self._route(batch, result)

    def apply_to_all(self, pass_: Pass) -> Iterator[Task] | None:
        return self._all_at_once(pass_) if self._has_large_lookup(pass_) else None

    def _for_sql(self, batch: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The batch with the picked columns that the SQL names fetched, and the same with nulls for the others."""
        shown = batch
        for place, column in enumerate(batch.schema):
            if pa.types.is_dictionary(column.type):
                if sql.name(column.name) in self.sql:
                    batch = batch.set_column(place, column.name, values := arrays.fetched(batch[place]))
                else:
                    values = pa.nulls(len(batch), column.type.value_type)
                shown = shown.set_column(place, column.name, values)
        return batch, shown

    def _all_at_once(self, pass_: Pass) -> Iterator[Task]:
        def task(batch: pa.Table, result: pa.Table) -> Task:
            return lambda worker: self._route(batch, result)

        rows = pass_.kept[self.input]
        with pass_.session.cursor("whole") as cursor:
            results = cursor.stream(f"{self.sql}\nORDER BY {ROW}", self._tables(rows, pass_), pass_.settings.batch_rows)
            yield from starmap(task, rows.beside(results))

    def _route(self, batch: pa.Table, result: pa.Table) -> Batches:
        columns = dict(zip(batch.column_names + result.column_names, batch.columns + result.columns, strict=True))
        self._fail_on_first_error(columns)
        wanted: dict[str | None, dict[str, None]] = {}  # outputs with one condition share its filtering
        for output in self.outputs.values():
            wanted.setdefault(output.when, {}).update(dict.fromkeys(output.columns.values()))
        masks = {when: arrays.flat(arrays.fetched(columns[when])) for when in wanted if when}
        counts = {when: masks[when].true_count if when else len(batch) for when in wanted}
        for name in {name for own in wanted.values() for name in own}:
            if sum(counts[when] for when, own in wanted.items() if name in own) > len(batch):
                columns[name] = arrays.fetched(columns[name])  # once, for outputs that have rows in common
        kept = {}
        for when, own in wanted.items():
            rows = pa.Table.from_arrays([columns[name] for name in own], list(own)) if own else batch.select([ROW])
            if when:
                rows = rows.filter(masks[when]) if own else rows[: counts[when]]
            kept[when] = arrays.all_fetched(rows)
        return {flow: output.picked(kept[output.when]) for flow, output in self.outputs.items()}

    def _fail_on_first_error(self, columns: Mapping[str, pa.ChunkedArray]) -> None:
        named = ((node, arrays.fetched(columns[name])) for node, name in self.errors.items())
        failures = [
            (arrays.first_true(pc.is_valid(messages)) or 0, rank, node, messages)
            for rank, (node, messages) in enumerate(named)
            if messages.null_count < len(messages)
        ]
        if failures:
            row, _, node, messages = min(failures)
            raise DataError(messages[row].as_py(), node=node)


@dataclass(frozen=True)
class PerValue(_SqlTransform):
    """Adds columns that each depend on one column alone. Where its values repeat, the SQL sees each of them once."""

    output: str = ""
    sources: Mapping[str, str] = field(default_factory=dict)
    """For each new column, the one that it depends on."""

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        given = {name: arrays.flat(arrays.fetched(batch[name])) for name in dict.fromkeys(self.sources.values())}
        coded = {name: found for name, values in given.items() if (found := arrays.repeated(values)) is not None}
        given |= {name: found.dictionary for name, found in coded.items()}
        length = max(map(len, given.values()))
        padded = [pa.chunked_array([one, pa.nulls(length - len(one), one.type)]) for one in given.values()]
        rows = numbered(pa.Table.from_arrays(padded, list(given)).combine_chunks(), 0)
        with worker.pass_.session.cursor() as cursor:
            result = cursor.table(self.sql, {self.input: rows})
        made = [
            arrays.picked(result[n], coded[s].indices) if s in coded else result[n] for n, s in self.sources.items()
        ]
        yield {self.output: pa.Table.from_arrays(batch.columns + made, [*batch.column_names, *self.sources])}


@dataclass(frozen=True)
class BatchQuery(_SqlTransform):
    """Any query over one batch, such as a partial aggregate. It may give any number of rows."""

    output: str = ""

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        with worker.pass_.session.cursor() as cursor:
            result = cursor.table(self.sql, self._tables(self._numbered(batch, worker), worker.pass_))
        yield {self.output: result}


@dataclass(frozen=True)
class JoinAll(BatchQuery):
    """A join that gives a row for every match. Batches are sliced by the lookup's fan-out, and results streamed."""

    keys: tuple[str, ...] = ()
    """The lookup's key columns."""

    def multiplies(self) -> bool:
        return True

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        pass_ = worker.pass_
        batch, size = self._numbered(batch, worker), self._slice_rows(pass_)
        with pass_.session.cursor() as cursor:
            for start in range(0, len(batch) or 1, size):
                tables = self._tables(batch.slice(start, size), pass_)
                for result in cursor.stream(self.sql, tables, pass_.settings.batch_rows):
                    yield {self.output: result}

    def apply_to_all(self, pass_: Pass) -> Iterator[Task] | None:
        return self._all_at_once(pass_) if self.keys and self._has_large_lookup(pass_) else None

    def _all_at_once(self, pass_: Pass) -> Iterator[Task]:
        with pass_.session.cursor("whole") as cursor:
            for result in cursor.stream(
                self.sql, self._tables(pass_.kept[self.input], pass_), pass_.settings.batch_rows
            ):
                yield ready({self.output: result})

    def _slice_rows(self, pass_: Pass) -> int:
        if id(self) not in pass_.notes:
            groups = f"SELECT count(*) AS n FROM lookup GROUP BY ({', '.join(map(sql.name, self.keys))})"
            with pass_.session.cursor() as cursor:
                query = f"SELECT greatest(max(n), 1), greatest(avg(n), 1) FROM ({groups})"
                [(most, mean)] = cursor.rows(query, {"lookup": pass_.kept[self.lookups[0]]})
            # One crowded key must not shrink every slice to nothing.
            pass_.notes[id(self)] = max(1, _JOINED_ROWS // most, min(_SMALLEST_SLICE, int(_JOINED_ROWS / mean)))
        return int(pass_.notes[id(self)])
