"""Cuts a document that a column holds into more columns, and perhaps more rows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from talend_nb.runtime import arrays
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.plan import Batches, Transform
from talend_nb.runtime.pump import Worker
from talend_nb.runtime.schema import name_key

FAULT = "__fault"


def piece_name(name: str) -> str:
    return f"__piece {name}"


@dataclass(frozen=True, kw_only=True)
class Extract(Transform):
    """Adds each of `names` as text, and FAULT. A row in whose document nothing is found stays, with nulls."""

    output: str
    column: str
    names: tuple[str, ...]
    loop: str | None = None
    queries: Mapping[str, str] = field(default_factory=dict)

    @abstractmethod
    def parser(self) -> Callable[[str], Iterator[Mapping[str, str | None] | Fault]]: ...

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        parse, origins, rows, faults = self.parser(), [], [], []
        for index, document in enumerate(batch[self.column].to_pylist()):
            for row in (document and document.strip() and list(parse(document))) or [{}]:
                origins.append(index)
                faults.append(row.reason if isinstance(row, Fault) else None)
                rows.append({} if isinstance(row, Fault) else {name_key(key): text for key, text in row.items()})
        result = batch.take(arrays.integers(origins)).append_column(FAULT, arrays.texts(faults))
        for name in self.names:
            key = name_key(name)
            result = result.append_column(piece_name(name), arrays.texts([row.get(key) for row in rows]))
        yield {self.output: result}
