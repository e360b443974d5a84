"""Calls of stored procedures and functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.typed import conform
from talend_nb.runtime.databases.base import as_table
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.databases.links import OpenConnection
from talend_nb.runtime.databases.read import table_named
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Transform
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class CallRoutine(Transform):
    """Calls once for each row, and puts what comes back in the row's columns."""

    connection: Connection
    name: str
    function: bool = False
    parameters: tuple[tuple[str, str], ...] = ()
    """Each is `in`, `out` or `inout`, and a column."""
    results: tuple[Column, ...] = ()
    """In the order that the database gives them."""
    output: str

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def harmless(self) -> bool:
        return False

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        with worker.turn(id(self)):
            given = batch.select(list(dict.fromkeys(name for _, name in self.parameters)))
            rows = given.to_pylist() if self.parameters else [{}] * len(batch)
            answers = [self._call(row, worker.pass_) for row in rows]
        if self.results:
            parsed = conform(as_table(answers, self.results).columns, self.results)
            if parsed.faults:
                raise DataError(f"in what {self.name} gave, {parsed.faults[min(parsed.faults)].reason}")
            for column, values in zip(self.results, parsed.rows.columns, strict=True):
                batch = batch.set_column(batch.column_names.index(column.name), column.name, arrays.flat(values))
        yield {self.output: batch}

    def _call(self, row: Mapping[str, object], pass_: Pass) -> tuple[object, ...]:
        pass_.session.check_stop()
        link, count = OpenConnection.of(self.connection, pass_.session), len(self.results)
        arguments = [(mode, None if mode == "out" else row[name]) for mode, name in self.parameters]
        with link.using(pass_, f"{self.connection.name} refused the call of {self.name}") as database:
            link.unrepeatable.add(f"the calls of {self.name} were committed")
            if link.commits_unasked and not self.function:
                link.note_committed()
            answer = database.call(table_named(self.name, None), arguments, self.function)
        if not count:
            return ()
        if len(answer) != 1:
            raise JobError(f"{self.name} gave {len(answer)} rows, not one", hint="Read its rows with tDBInput.")
        if len(answer[0]) != count:
            hint = "Name each in parameters=, or a function's value in result=."
            raise JobError(f"{self.name} gave {len(answer[0])} values, and {self.node} takes {count}", hint=hint)
        return tuple(answer[0])
