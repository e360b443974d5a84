"""The everyday lookup: one key, one match. Its index is built once, where SQL would rebuild it for each batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Task, Transform, ready
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.spool import Spool, unnumbered
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.sql import ROW

_SLOTS = 4_000_000
"""Integer keys in a range this wide, or not much wider than their number, index an array directly."""
_LARGEST = 16
"""How many times the memory of a spool a lookup may take."""


@dataclass(frozen=True)
class Probe(Transform):
    """Adds to each row the columns of the lookup's row with its key, or nulls. The lookup's keys are distinct.

    The values are only `picked`. The Statement that follows fetches them.
    """

    key: str
    lookup: str
    lookup_key: str
    output: str
    only_with: str | None = None
    """A column of an earlier inner lookup. Where that is null, the row is rejected and looks nothing up."""

    def needs(self) -> tuple[str, ...]:
        return (self.lookup,)

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def rebuilds(self, pass_: Pass) -> int:
        return 0 if self._index(pass_).is_direct else pass_.kept[self.lookup].count

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        index, keys = self._index(worker.pass_), arrays.flat(arrays.fetched(batch[self.key]))
        places = index.find(keys)
        if self.only_with and batch[self.only_with].null_count:
            places = arrays.where(pc.is_valid(arrays.flat(batch[self.only_with])), places)
        found = [arrays.picked(column, places) for column in index.rows.columns]
        yield {self.output: _beside(batch, pa.Table.from_arrays(found, index.rows.column_names))}

    def apply_to_all(self, pass_: Pass) -> Iterator[Task] | None:
        """Even a large lookup is best probed, if it has a direct index and memory can be spared."""
        lookup, settings = pass_.kept[self.lookup], pass_.settings
        if lookup.count <= settings.large_lookup_rows:
            return None
        fits = not settings.memory_limit and lookup.bytes <= _LARGEST * settings.spool_bytes
        return None if fits and _dense_range(lookup, self.lookup_key) else self._all_at_once(pass_)

    def _all_at_once(self, pass_: Pass) -> Iterator[Task]:
        key = f"input.{sql.name(self.key)}"
        key = f"CASE WHEN input.{sql.name(self.only_with)} IS NOT NULL THEN {key} END" if self.only_with else key
        query = f"""
            SELECT lookup.* EXCLUDE ({ROW}) FROM input LEFT JOIN lookup ON {key} = lookup.{sql.name(self.lookup_key)}
            ORDER BY input.{ROW}"""
        rows = pass_.kept[self.input]
        with pass_.session.cursor("whole") as cursor:
            found = cursor.stream(query, {"input": rows, "lookup": pass_.kept[self.lookup]}, pass_.settings.batch_rows)
            for batch, matches in rows.beside(found):
                yield ready({self.output: _beside(unnumbered(batch), matches)})

    def _index(self, pass_: Pass) -> _Index:
        if id(self) not in pass_.notes:
            pass_.notes[id(self)] = _Index(pass_.kept[self.lookup], self.lookup_key)
        return pass_.notes[id(self)]


def _beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(left.columns + right.columns, left.column_names + right.column_names)


def _dense_range(lookup: Spool, key: str) -> tuple[int, int] | None:
    """The least and the greatest key, if they are integers that lie close enough to index an array."""
    ends = []
    for batch in lookup.batches():
        if not pa.types.is_integer(batch[key].type) or not len(batch):
            return None
        ends += pc.min_max(batch[key].cast(pa.int64())).as_py().values()
    least, most = min(ends), max(ends)
    return (least, most) if most - least < min(_SLOTS, 64 * lookup.count + 1024) + 4 * lookup.count else None


class _Index:
    def __init__(self, lookup: Spool, key: str):
        self.rows = pa.concat_tables(map(unnumbered, lookup.batches())).combine_chunks()
        self._keys = arrays.flat(self.rows[key])
        self.find: Callable[[pa.Array], pa.Array] = self._hashed
        self.is_direct = False
        if pa.types.is_integer(self._keys.type):
            self._keys = self._keys.cast(pa.int64())
        if ends := _dense_range(lookup, key):
            self._least, self._most = map(arrays.integer, ends)
            offsets = pc.subtract(self._keys, self._least)
            self._slots = pc.inverse_permutation(offsets, max_index=ends[1] - ends[0], output_type=pa.int32())
            self.find, self.is_direct = self._direct, True

    def _hashed(self, keys: pa.Array) -> pa.Array:
        return pc.index_in(keys.cast(self._keys.type), self._keys, skip_nulls=True)

    def _direct(self, keys: pa.Array) -> pa.Array:
        keys = keys.cast(pa.int64())
        inside = pc.and_(pc.greater_equal(keys, self._least), pc.less_equal(keys, self._most))
        return self._slots.take(arrays.where(inside, pc.subtract(keys, self._least)))
