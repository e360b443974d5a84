"""The subjobs that start at a catcher. They run between passes, so what they write outlives a pass that fails."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from talend_nb.runtime.control.control_flow import Control
from talend_nb.runtime.control.recorder import TYPES, Row
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import SerialSource
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.log.events import SKIPPED
from talend_nb.runtime.log.tables import CAUGHT
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, arrow_type, type_name

PHASE = "catcher"


def caught_columns(table: str) -> tuple[Column, ...]:
    return tuple(
        Column(name, type_name(type), "yyyy-MM-dd HH:mm:ss" if type == "TIMESTAMP" else None)
        for name, type in CAUGHT[table].items()
    )


@dataclass(frozen=True, kw_only=True)
class Catch(SerialSource):
    table: str
    ignored: tuple[str, ...] = ()
    """Values of `type` that it leaves out."""
    components: bool = True
    """Whether it takes the rows of components, and not only the job's own."""
    skips: bool = False
    """Whether it takes the rows about what was skipped."""

    def takes(self, row: Row) -> bool:
        if row.get("type") in [TYPES[kind] for kind in SKIPPED]:
            return self.skips
        return row.get("type") not in self.ignored and (self.components or row["origin"] is None)

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        rows, columns = pass_.session.caught.pop(self.node, []), caught_columns(self.table)
        values = [
            arrays.texts([None if (value := row.get(c.name)) is None else str(value) for row in rows]) for c in columns
        ]
        typed = [texts.cast(arrow_type(c.type)) for texts, c in zip(values, columns, strict=True)]
        yield pa.Table.from_arrays(typed, [column.name for column in columns])


class Catchers:
    def __init__(self, session: Session, identity: Row):
        self._session = session
        self._identity = identity
        self._control = Control(session)
        self._waiting: defaultdict[str, list[Row]] = defaultdict(list)
        self._delivering = False

    def offer(self, table: str, row: Row) -> None:
        if not self._delivering:  # a catcher that caught its own events would never end
            self._waiting[table].append(self._identity | row)

    def deliver(self) -> None:
        """Runs each catcher that has rows, and then raises the first failure among them."""
        if self._delivering or not self._waiting:
            return
        session, control = self._session, self._control
        waiting, self._waiting = self._waiting, defaultdict(list)
        undo, session.undo, self._delivering = session.undo, None, True
        try:
            for subjob in control.order.roots(PHASE):
                steps = [step for step in control.finished(subjob).steps if isinstance(step, Catch)]
                session.caught = {step.node: list(filter(step.takes, waiting[step.table])) for step in steps}
                if any(session.caught.values()):
                    control.run_roots([subjob])
        finally:
            session.undo, self._delivering = undo, False
        failures, control.failures = control.failures, []
        if failures:
            raise failures[0]
