"""The steps whose work on a row depends on the rows before it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.engine.plan import Batches, Transform
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.spool import numbered, unnumbered
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.java import files
from talend_nb.runtime.java.objects import EVERY_GLOBAL, unpacked
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.sql import ROW


@dataclass(frozen=True)
class _InOrder(Transform):
    """Takes one batch at a time, in input order, and adds columns to it."""

    output: str

    def is_fused(self) -> bool:
        return True

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        with worker.turn(id(self)):
            added = self._columns(batch, worker)
        for name, values in added.items():
            batch = batch.append_column(name, values)
        yield {self.output: batch}

    def _columns(self, batch: pa.Table, worker: Worker) -> Mapping[str, pa.Array]:
        raise NotImplementedError


@dataclass(frozen=True)
class Draw:
    """One call of Numeric.sequence: the column to fill, and those that hold its arguments and pick its rows."""

    column: str
    name: str
    start: str
    step: str
    when: str | None = None


@dataclass(frozen=True)
class Sequences(_InOrder):
    """Draws numbers row by row, and within a row in the order of `draws`."""

    draws: tuple[Draw, ...] = ()

    def reads(self) -> tuple[str, ...]:
        return ("sequence.*",)

    writes = reads

    def _columns(self, batch: pa.Table, worker: Worker) -> Mapping[str, pa.Array]:
        state = worker.pass_.session.state
        numbers = self._at_once(batch, state) or self._row_by_row(batch, state)
        return {
            draw.column: values.cast(pa.int32(), safe=False) for draw, values in zip(self.draws, numbers, strict=True)
        }

    def _at_once(self, batch: pa.Table, state: State) -> list[pa.Array] | None:
        """Running sums, where each call has one sequence to itself."""
        columns = [[batch[name] for name in (draw.name, draw.start, draw.step)] for draw in self.draws]
        distinct = [[pc.unique(column).to_pylist() for column in three] for three in columns]
        if any(len(values) != 1 or None in values for three in distinct for values in three):
            return None
        if len({names[0] for names, *_ in distinct}) < len(self.draws):
            return None
        numbers = []
        for draw, ([name], [start], [step]) in zip(self.draws, distinct, strict=True):
            taken = arrays.flat(batch[draw.when]) if draw.when else None
            counts = pa.arange(1, len(batch) + 1) if taken is None else pc.cumulative_sum(taken.cast(pa.int64()))
            last: Any = state.get(f"sequence.{name}")
            before = start - step if last is None else last
            numbers.append(pc.add(pc.multiply(counts, arrays.integer(step)), arrays.integer(before)))
            if count := counts[-1].as_py():
                state.set(f"sequence.{name}", _wrapped(before + count * step))
        return numbers

    def _row_by_row(self, batch: pa.Table, state: State) -> list[pa.Array]:
        def calls(draw: Draw) -> Iterator[tuple[Any, ...]]:
            taken = batch[draw.when].to_pylist() if draw.when else [True] * len(batch)
            return zip(taken, *(batch[name].to_pylist() for name in (draw.name, draw.start, draw.step)), strict=True)

        last: dict[str, Any] = {}
        numbers: list[list[int]] = [[] for _ in self.draws]
        for row in zip(*map(calls, self.draws), strict=True):
            for column, (taken, name, start, step) in zip(numbers, row, strict=True):
                if taken:
                    before = last[name] if name in last else state.get(f"sequence.{name}")
                    last[name] = start if before is None else _wrapped(before + step)
                column.append(last[name] if taken else 0)
        state.update({f"sequence.{name}": value for name, value in last.items()})
        return list(map(arrays.integers, numbers))


def _wrapped(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


@dataclass(frozen=True)
class Carry(_InOrder):
    """Gives each row the values that the row before it left behind.

    `first` selects them for the first row. `sql` sees them as `before`, with the batch as `batch`, and gives them for
    every row and for one more.
    """

    first: str = ""
    sql: str = ""
    shared: tuple[str, ...] = ()
    """Those that are values of the job's state."""

    def _columns(self, batch: pa.Table, worker: Worker) -> Mapping[str, pa.Array]:
        pass_ = worker.pass_
        with pass_.session.cursor() as cursor:
            before = pass_.notes.get(id(self))
            if before is None or pass_.row_by_row:  # other steps may then set the job's state between rows
                fresh = cursor.table(self.first)
                own = [] if before is None else [name for name in fresh.column_names if name not in self.shared]
                before = pa.table(
                    {name: (pass_.notes[id(self)] if name in own else fresh)[name] for name in fresh.column_names}
                )
            values = cursor.table(self.sql, {"before": before, "batch": numbered(unnumbered(batch), 0)})
        values = values.drop_columns([ROW])
        pass_.notes[id(self)] = values.slice(len(batch))
        return {name: values[name].slice(0, len(batch)) for name in values.column_names}


@dataclass(frozen=True)
class Write:
    """A key of the job's state, the column with its new value, and the one that tells whether it is set at all."""

    key: str
    value: str
    when: str | None = None


@dataclass(frozen=True)
class Effects:
    """Where a table holds what Java code has done, apart from making rows."""

    writes: tuple[Write, ...] = ()
    printed: Mapping[str, str] = field(default_factory=dict)
    """The column of text for `out`, for `err`, and for each level of the log; and of orders for PUTS and FILES."""

    def apply(self, rows: pa.Table, node: str, session: Session) -> None:
        for channel, column in self.printed.items():
            texts = rows[column].drop_null().to_pylist()
            if channel == PUTS:
                for name, value in map(json.loads, "".join(texts).split("\n")[:-1]):
                    session.state.set(f"global.{name}", unpacked(value))
            elif channel == FILES:
                files.write("".join(texts), session.environment.workdir)
            else:
                _show(channel, texts, node, session)
        for write in self.writes:
            values = rows[write.value].filter(rows[write.when]) if write.when else rows[write.value]
            if len(values):
                value = values[-1].as_py()
                session.state.set(write.key, unpacked(value) if write.key.startswith("global.") else value)

    @property
    def keys(self) -> tuple[str, ...]:
        return (*(write.key for write in self.writes), *[EVERY_GLOBAL] * (PUTS in self.printed))


PUTS, FILES = "puts", "files"
LOG_LEVELS = {"trace": 5, "debug": 10, "info": 20, "warn": 30, "error": 40, "fatal": 50}


def _show(channel: str, texts: Sequence[str], node: str, session: Session) -> None:
    if channel == "out":
        if text := "".join(texts):
            session.print(text)
        return
    for line in "".join(texts).splitlines():
        session.log(LOG_LEVELS.get(channel, LOG_LEVELS["warn"]), node, line)


@dataclass(frozen=True)
class Remember(_InOrder):
    """Prints what the rows print, and leaves the state as the last of them does."""

    effects: Effects = Effects()

    def writes(self) -> tuple[str, ...]:
        return self.effects.keys

    def _columns(self, batch: pa.Table, worker: Worker) -> Mapping[str, pa.Array]:
        self.effects.apply(batch, self.node, worker.pass_.session)
        return {}
