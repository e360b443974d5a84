"""A lookup that is loaded again for each row, or for each key, of the flow that looks into it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Subjob, Transform, Writer
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.spool import numbered
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, arrow_type

LOAD = "__load"
"""The column, in the rows and in the lookup, that tells which load they belong to."""
_MOST_CACHED = 50_000
_MOST_JOINED = 100_000


class _KeptLoads(Writer, list[pa.Table]):
    def write(self, encoded: pa.Table) -> None:
        self.append(encoded)


@dataclass(frozen=True, kw_only=True)
class Reload(Transform):
    """For a row it sets `keys`, and runs `feed` to get the flow `lookup`. The SQL joins rows to their own loads."""

    sql: str
    lookup: str
    columns: tuple[Column, ...]
    """Those of the lookup."""
    output: str
    keys: Mapping[str, str] = field(default_factory=dict)
    """For each key of the state, the column that fills it."""
    when: str | None = None
    """The column that picks the rows which look anything up."""
    cached: bool = False
    feed: Subjob = field(default_factory=lambda: Subjob("", ()))
    one_by_one: bool = False
    """Whether the subjob may change what the feed reads, so that each row must go all the way before the next."""

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def harmless(self) -> bool:
        return all(step.harmless() for step in self.feed.steps)

    def writes(self) -> tuple[str, ...]:
        return tuple(self.keys)

    def multiplies(self) -> bool:
        return True

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        pass_, batch = worker.pass_, numbered(batch, 0)
        with worker.turn(id(self)):
            columns = [batch[name].to_pylist() for name in self.keys.values()]
            wanted = batch[self.when].to_pylist() if self.when else [True] * len(batch)
            loads: dict[int, pa.Table] = {}
            tags, size = list[int](), 0
            for row in range(len(batch)):
                pass_.session.check_stop()
                found = self._load(tuple(values[row] for values in columns), pass_) if wanted[row] else None
                if found is not None and id(found) not in loads:
                    loads[id(found)], size = found, size + len(found) + 1
                tags.append(id(found))
                if row + 1 < len(batch) and (self.one_by_one or size > _MOST_JOINED):
                    yield from self._joined(batch.slice(row + 1 - len(tags), len(tags)), tags, loads, pass_)
                    loads, tags, size = {}, [], 0
            yield from self._joined(batch.slice(len(batch) - len(tags)), tags, loads, pass_)

    def _load(self, values: tuple[object, ...], pass_: Pass) -> pa.Table:
        pass_.session.state.update(dict(zip(self.keys, values, strict=True)))
        cache, key = pass_.notes.setdefault((self.output, "loads"), {}), repr(values)
        if (found := cache.get(key)) is None:
            pass_.run_inside(self.feed, self.lookup, kept := _KeptLoads())
            found = pa.concat_tables(kept)
            if self.cached and (len(found) or not self.one_by_one):  # what is missing may be about to be inserted
                cache[key] = found
                if len(cache) > _MOST_CACHED:
                    del cache[next(iter(cache))]
        return found

    def _joined(self, rows: pa.Table, tags: list[int], loads: dict[int, pa.Table], pass_: Pass) -> Iterator[Batches]:
        parts = [load.append_column(LOAD, arrays.integers([tag] * len(load))) for tag, load in loads.items()]
        lookup = pa.concat_tables(parts).combine_chunks() if parts else arrays.empty(self._schema())
        tables = {self.input: rows.append_column(LOAD, arrays.integers(tags)), self.lookup: lookup}
        with pass_.session.cursor() as cursor:
            for result in cursor.stream(self.sql, tables, pass_.settings.batch_rows):
                yield {self.output: result}

    def _schema(self) -> pa.Schema:
        return pa.schema([*((column.name, arrow_type(column.type)) for column in self.columns), (LOAD, pa.int64())])
