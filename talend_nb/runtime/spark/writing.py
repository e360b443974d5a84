"""Sinks on Spark. Tasks write beside the target with the ordinary writer, and the driver's commit only renames."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.folders import Swap, part_name
from talend_nb.runtime.connectors.paths import located
from talend_nb.runtime.connectors.targets import draft_of
from talend_nb.runtime.duck import cursors
from talend_nb.runtime.durability.commit import Commit
from talend_nb.runtime.durability.drafts import Draft, copy_access
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import SerialSource
from talend_nb.runtime.formats.console import PrintRows
from talend_nb.runtime.formats.delimited.write import WriteDelimited
from talend_nb.runtime.spark.executors import TaskConfig
from talend_nb.runtime.spark.passes import SparkFlow, SparkPass
from talend_nb.runtime.spark.sql import name, spark_type
from talend_nb.runtime.spark.storage import require_reachable
from talend_nb.runtime.system.path_kinds import is_folder_of_parts, is_remote
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import carrier
from talend_nb.runtime.types.sql import ROW

_RESULT = ("task", "path", "message", "hint")


def write(sink: Any, flow: SparkFlow, pass_: SparkPass) -> None:
    """`sink` prints rows, or writes them to a `path`."""
    # mapInArrow takes a dot in a name for a path.
    columns = [f"CAST({name(c.name)} AS {spark_type(c.type)}) AS _{place}" for place, c in enumerate(sink.columns)]
    append = getattr(sink, "append", False)
    require_reachable(getattr(sink, "path", ""), append)
    if isinstance(sink, PrintRows) or not flow.count:
        writer = sink.open(pass_)
        schema = _schema(sink)
        rows = flow.ordered().selectExpr(*columns).toArrow() if flow.count else schema.empty_table()
        writer.write(writer.encode(_as(schema, rows)))
        writer.close()
        return
    if isinstance(sink, WriteDelimited):
        sink.require_room(pass_)
        sink = replace(sink, on_exists="write", on_empty="write")
    if is_folder_of_parts(sink.path):
        swap = Swap.of(pass_, sink.path, sink.node, append)
        parts = _written(sink, flow.ordered().selectExpr(*columns), str(swap.scratch), None, pass_)
        for number, part in enumerate(parts):
            located(pass_, part).replace(swap.new / part_name(sink.path, number))  # type: ignore[arg-type]
        return
    in_one_task = flow.rows.repartition(1).sortWithinPartitions(ROW).selectExpr(*columns)
    if is_remote(sink.path):
        swap = Swap.of(pass_, sink.path, sink.node)
        [file] = _written(sink, in_one_task, str(swap.scratch), None, pass_)
        swap.new = located(pass_, file)
        return
    draft = draft_of(pass_, sink.path, sink.node, append)
    scratch = Path(f"{draft.file.name}s")
    shutil.rmtree(scratch, ignore_errors=True)
    pass_.cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
    [file] = _written(sink, in_one_task, str(scratch), draft.target if draft.appending else None, pass_)
    draft.file.close()
    copy_access(Path(draft.file.name), Path(file))
    os.replace(file, draft.file.name)


def _schema(sink: Any) -> pa.Schema:
    """Of the rows as DuckDB would hand them over."""
    listed = (f"CAST(NULL AS {carrier(column.type)}) AS {sql.name(column.name)}" for column in sink.columns)
    return cursors.scratch().table(f"SELECT {', '.join(listed)}").schema


def _as(schema: pa.Schema, rows: Any) -> Any:
    return rows.rename_columns(schema.names).cast(schema)


def _written(sink: Any, rows: Any, scratch: str, continued: Path | None, pass_: SparkPass) -> list[str]:
    """The files of the tasks that Spark has accepted, in order. Attempts that it gave up on stay in `scratch`."""
    task = partial(_write_task, pass_.task_config, sink, _schema(sink), scratch, continued)
    results = rows.mapInArrow(task, ", ".join(f"{column} STRING" for column in _RESULT)).collect()
    results.sort(key=lambda result: int(result[0]))
    for _, path, message, hint in results:
        if message is not None:
            raise DataError(message.replace(path, sink.path), hint=hint)
    return [result[1] for result in results]


@dataclass(frozen=True, kw_only=True)
class _Given(SerialSource):
    output: str
    rows: Iterator[pa.RecordBatch]

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        return (pa.Table.from_batches([batch]) for batch in self.rows)


class _Continuing(Commit):
    """Lets the writer take its file for the continuation of another, and leaves that one alone."""

    continued: Path

    def draft(self, path: Path, node: str, append: bool = False, guarded: bool = False) -> Draft:
        seen = copy(super().draft(path, node))
        seen.target, seen.appending = self.continued, True
        return seen


def _write_task(
    task_config: TaskConfig,
    sink: Any,
    schema: pa.Schema,
    scratch: str,
    continued: Path | None,
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Runs on an executor. Each attempt has a folder of its own."""
    from pyspark import TaskContext

    if (first := next(batches, None)) is None:
        return
    failure: tuple[str | None, ...] = (None, None)
    path = f"{scratch}/{os.urandom(8).hex()}/{Path(sink.path).name}"
    source = _Given(sink.node, output=sink.input, rows=(_as(schema, batch) for batch in chain([first], batches)))
    try:
        with task_config.pass_(source, replace(sink, path=path)) as pass_:
            if continued:
                pass_.commit = commit = _Continuing(pass_.cleanup)
                commit.continued = continued
            pass_.run()
    except DataError as error:  # any other is left to Spark, which tries again
        failure = error.message, error.hint
    values = (str(TaskContext.get().partitionId()), path, *failure)
    yield pa.RecordBatch.from_arrays([arrays.texts([value]) for value in values], list(_RESULT))
