"""Rows that outlive their pass: those of tHashOutput and tBufferOutput, and the lists that loops go through."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.engine.plan import SerialSource, Sink, Writer
from talend_nb.runtime.engine.spool import Spool, unnumbered
from talend_nb.runtime.types.schema import Column, carrier

if TYPE_CHECKING:
    from talend_nb.runtime.engine.passes import Pass

BUFFER = "job buffer"
"""The store that a parent job reads."""


class Stores:
    def __init__(self, memory_bytes: int):
        self.spools: dict[str, Spool] = {}
        self._memory_bytes = memory_bytes

    def add(self, name: str, batch: pa.Table) -> None:
        if name not in self.spools:
            self.spools[name] = Spool(self._memory_bytes)
        self.spools[name].write(batch)

    def clear(self, name: str) -> None:
        if spool := self.spools.pop(name, None):
            spool.discard()

    def batches(self, name: str) -> Iterator[pa.Table]:
        return map(unnumbered, self.spools[name].batches()) if name in self.spools else iter(())

    def all_rows(self, name: str, columns: Sequence[Column], size: int) -> Iterator[pa.Table]:
        """At least one batch. Small ones, as loops leave them, are joined up to about `size` rows."""
        waiting, count = list[pa.Table](), 0
        for batch in self.batches(name):
            if count >= size:
                yield pa.concat_tables(waiting).combine_chunks()
                waiting, count = [], 0
            waiting.append(batch)
            count += len(batch)
        yield pa.concat_tables(waiting).combine_chunks() if waiting else no_rows(columns)

    def rows(self, name: str, first: int = 0) -> Iterator[Mapping[str, object]]:
        for batch in self.batches(name):
            for start in range(min(first, len(batch)), len(batch), 1024):
                yield from batch.slice(start, 1024).to_pylist()
            first = max(0, first - len(batch))

    def close(self) -> None:
        for name in list(self.spools):
            self.clear(name)


def no_rows(columns: Sequence[Column]) -> pa.Table:
    nulls = ", ".join(f"CAST(NULL AS {carrier(column.type)})" for column in columns)
    return scratch().table(f"SELECT {nulls} LIMIT 0").rename_columns([column.name for column in columns])


@dataclass(frozen=True, kw_only=True)
class Keep(Sink):
    """The store changes only if the pass succeeds."""

    store: str
    append: bool = True

    def open(self, pass_: Pass) -> Writer:
        waiting, stores = Spool(pass_.settings.spool_bytes), pass_.session.stores

        def finish(failure: type[BaseException] | None, *_: object) -> None:
            if failure is None and not self.append:
                stores.clear(self.store)
            if failure is None and self.store not in stores.spools:
                stores.spools[self.store] = waiting
                return
            for batch in waiting.batches() if failure is None else ():
                stores.add(self.store, batch)
            waiting.discard()

        pass_.cleanup.push(finish)
        return waiting

    def stores(self) -> bool:
        return False

    def harmless(self) -> bool:
        return True

    def writes(self) -> tuple[str, ...]:
        return (f"stored rows.{self.store}",)


@dataclass(frozen=True, kw_only=True)
class Recall(SerialSource):
    store: str
    columns: tuple[Column, ...]
    clear: bool = False

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        yield from pass_.session.stores.all_rows(self.store, self.columns, pass_.settings.batch_rows)
        if self.clear:
            pass_.session.stores.clear(self.store)

    def reads(self) -> tuple[str, ...]:
        return (f"stored rows.{self.store}",)

    def writes(self) -> tuple[str, ...]:
        return self.reads() if self.clear else ()
