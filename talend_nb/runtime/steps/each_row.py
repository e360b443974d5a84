"""Doing an action for each row of a flow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from talend_nb.runtime.engine.plan import Action, Batches, Transform
from talend_nb.runtime.engine.pump import Worker


@dataclass(frozen=True, kw_only=True)
class EachRow(Transform):
    """Passes its rows on. The action sees the current row's values as the state `alias.column`."""

    output: str
    alias: str
    action: Action
    secrets: tuple[str, ...] = ()
    """The columns that hold passwords."""

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def harmless(self) -> bool:
        return self.action.harmless()

    def writes(self) -> tuple[str, ...]:
        return (*self.action.writes(), f"{self.node}.*")

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        session = worker.pass_.session
        with worker.turn(id(self)):
            for row in batch.to_pylist():
                session.check_stop()
                session.state.conceal(row[name] for name in self.secrets)
                session.state.update({f"{self.alias}.{name}": value for name, value in row.items()})
                worker.pass_.act(self.action)
        yield {self.output: batch}
