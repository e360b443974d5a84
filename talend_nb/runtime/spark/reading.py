"""Sources on Spark. Each task reads its splits, and gives their rows, their rejects and a report on each."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.cells import TextReader
from talend_nb.runtime.connectors.file_reader import FileReader
from talend_nb.runtime.connectors.reader import reject_columns
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Source, Task
from talend_nb.runtime.engine.pump import Pump, Worker
from talend_nb.runtime.engine.spool import Spool
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.spark.executors import TaskConfig, arrow_schema, for_spark
from talend_nb.runtime.spark.passes import SparkFlow, SparkPass
from talend_nb.runtime.spark.splits import Split, SplitContent, Unsplittable, content_of, splits_of, without_total_row
from talend_nb.runtime.spark.sql import name, spark_type
from talend_nb.runtime.spark.stages import Rows
from talend_nb.runtime.spark.storage import require_reachable
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.sql import ROW

_BATCHES_IN_A_SPLIT = 8
_LINE = "errorLine"
_REPORT = -1
"""In place of a flow's index."""


@dataclass
class SplitReport:
    split: int
    counts: list[int] = field(default_factory=list)
    """Of each flow."""
    lines: int = 0
    messages: list[tuple[int, str]] = field(default_factory=list)
    failure: tuple[str, str | None] | None = None


def read(step: Source, pass_: SparkPass) -> dict[str, SparkFlow]:
    most = pass_.settings.batch_bytes * _BATCHES_IN_A_SPLIT
    splits = [Split()]
    if isinstance(step, FileReader):
        require_reachable(step.path)
        files = step.files(pass_)
        step = step.settled(files) if isinstance(step, TextReader) else step
        splits = [Split()] if step.limit is not None else [p for file in files for p in splits_of(step, file, most)]
    rows, reports = _scan(step, splits, most, pass_)
    if doubtful := {splits[one.split].file for one in reports if one.failure and splits[one.split].span}:
        whole = (Split(split.file, size=most) if split.file in doubtful else split for split in splits)
        splits = list(dict.fromkeys(whole))
        rows.unpersist()
        rows, reports = _scan(step, splits, most, pass_)
    for report in reports:
        if report.failure:
            raise DataError(report.failure[0], hint=report.failure[1])
    flows = {flow: _flow(rows, index, step, splits, reports) for index, flow in enumerate(step.gives())}
    if isinstance(step, FileReader):
        _log_messages(step, splits, reports, pass_)
        if (rejects := flows[step.gives()[1]]).count:
            [[column]] = rejects.rows.where(f"{ROW} = 1").select("errorColumn").collect()
            step.judge(rejects.count, partial(_described, step, rejects), Worker(pass_, Pump(pass_, print), 0), column)
    return flows


def _columns(step: Source) -> list[Sequence[Column]]:
    """Of each flow."""
    if isinstance(step, FileReader):
        return [(*step.columns, *([Column(step.filename)] if step.filename else ())), reject_columns(step.columns)]
    assert isinstance(step, FixedRows)
    return [step.columns]


def _slots(step: Source) -> dict[tuple[str, str], str]:
    """The flows travel in one table, and share the columns that they have in common."""
    known = dict.fromkeys((column.name, column.type) for columns in _columns(step) for column in columns)
    return {column: f"c{index}" for index, column in enumerate(known)}


def _scan(step: Source, splits: Sequence[Split], most: int, pass_: SparkPass) -> tuple[Rows, list[SplitReport]]:
    slots = "".join(f", {slot} {spark_type(type)}" for (_, type), slot in _slots(step).items())
    schema = f"flow BIGINT, split BIGINT, place BIGINT, report STRING{slots}"
    reader = replace(step, on_error="reject", max_rejects=None) if isinstance(step, FileReader) else step
    tasks = max(1, min(len(splits), -(-sum(max(split.size, most // 16) for split in splits) * 2 // most)))
    scan = partial(_read_splits, pass_.task_config, reader, splits, arrow_schema(schema))
    rows = pass_.cached(pass_.spark.range(0, len(splits), 1, tasks).mapInArrow(scan, schema))
    reports = (SplitReport(**json.loads(text)) for [text] in rows.where(f"flow = {_REPORT}").select("report").collect())
    return rows, sorted(reports, key=lambda report: report.split)


def _flow(rows: Rows, index: int, step: Source, splits: Sequence[Split], reports: Sequence[SplitReport]) -> SparkFlow:
    def plus(column: str, amounts: Sequence[int]) -> str:
        return f"{column} + array({', '.join(f'{n}L' for n in amounts)})[split]" if any(amounts) else column

    *before, count = accumulate((report.counts[index] for report in reports), initial=0)
    slots = _slots(step)
    columns = {column.name: slots[column.name, column.type] for column in _columns(step)[index]}
    if index:
        lines, so_far = [], defaultdict[InputFile | None, int](int)
        for split, report in zip(splits, reports, strict=True):
            lines.append(so_far[split.file])
            so_far[split.file] += report.lines
        columns[_LINE] = plus(columns[_LINE], lines)
    listed = (f"{value} AS {name(column)}" for column, value in {ROW: plus("place", before), **columns}.items())
    return SparkFlow(rows.where(f"flow = {index}").selectExpr(*listed), count, numbered=True, in_order=True)


def _log_messages(step: Source, splits: Sequence[Split], reports: Sequence[SplitReport], pass_: SparkPass) -> None:
    """What holds for a file is what all its splits say."""
    said: dict[InputFile | None, list[tuple[int, str]]] = {}
    for split, report in zip(splits, reports, strict=True):
        said[split.file] = [one for one in said.get(split.file, report.messages) if one in report.messages]
    for level, text in (message for messages in said.values() for message in messages):
        pass_.session.log(level, step.node, text)


def _described(step: Source, rejects: SparkFlow, rank: int) -> str:
    [row] = rejects.rows.where(f"{ROW} = {rank + 1}").select("errorFile", _LINE, "errorMessage").collect()
    return f"{row[0]}, {getattr(step, 'unit', 'row')} {row[1]}: {row[2]}"


@dataclass(frozen=True, kw_only=True)
class _OneFile(Source):
    reader: FileReader
    file: list[InputFile]
    """In a list, which the pass leaves as it is."""

    def gives(self) -> tuple[str, ...]:
        return self.reader.gives()

    def tasks(self, pass_: Pass) -> Iterator[Task]:
        return self.reader.tasks_on(self.file, pass_)


def _read_splits(
    task_config: TaskConfig, step: Source, splits: Sequence[Split], schema: pa.Schema, numbers: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs on an executor."""
    for number in (number for batch in numbers for number in batch.column(0).to_pylist()):
        report = SplitReport(number)
        try:
            for flow, rows in _read_split(task_config, step, splits[number], report):
                yield from _packed(schema, flow, number, rows)
        except JobError as error:
            report.failure = error.message, error.hint
        except Unsplittable:
            report.failure = "", None
        except OSError as error:
            report.failure = f"an executor cannot read {error.filename or 'a file'}: {error.strerror or error}", None
        yield from _packed(schema, _REPORT, number, pa.table({"report": arrays.texts([json.dumps(asdict(report))])}))


def _read_split(
    task_config: TaskConfig, step: Source, split: Split, report: SplitReport
) -> Iterator[tuple[int, pa.Table]]:
    content = content_of(split, step) if split.file and isinstance(step, FileReader) else None
    slots = _slots(step)
    with ExitStack() as cleanup:

        def spooled(file: InputFile | None, goes_on: bool) -> list[Spool]:
            spools = {flow: Spool(task_config.environment.settings.spool_bytes) for flow in step.gives()}
            for spool in spools.values():
                cleanup.callback(spool.discard)
            source = step
            if file and isinstance(step, FileReader):
                source = _OneFile(step.node, reader=without_total_row(step) if goes_on else step, file=[file])
            with task_config.pass_(source, watchers=spools) as pass_:
                pass_.run()
                report.messages = [(one.level, one.text) for one in pass_.session.run.messages if file]
            if split.span and any(map(_has_open_quote, spools[step.gives()[1]].batches())):
                raise Unsplittable
            return list(spools.values())

        dropped = [spool.count for spool in spooled(content.head, True)] if content and content.head else [0, 0]
        for flow, spool in enumerate(spooled(content.file, content.goes_on) if content else spooled(None, False)):
            report.counts.append(spool.count - dropped[flow])
            for batch in spool.batches():
                yield flow, _own_rows(batch, dropped[flow], content if flow else None, _columns(step)[flow], slots)
    report.lines = content.lines if content else 0


def _has_open_quote(rejects: pa.Table) -> bool:
    """Such a row may be a sound one that was cut in two."""
    of_rows = rejects["errorMessage"].filter(pc.is_null(rejects["errorColumn"]))
    return bool(pc.any(pc.match_substring(of_rows, "quote")).as_py())


def _own_rows(
    batch: pa.Table,
    dropped: int,
    shifted: SplitContent | None,
    columns: Sequence[Column],
    slots: dict[tuple[str, str], str],
) -> pa.Table:
    if not len(batch):
        return batch
    batch = batch.slice(max(0, dropped + 1 - batch[ROW][0].as_py()))
    values = {slots[column.name, column.type]: batch[column.name] for column in columns}
    if shifted:
        values[slots[_LINE, "bigint"]] = pc.subtract(batch[_LINE], arrays.integer(shifted.head_lines))
    return pa.table({"place": pc.subtract(batch[ROW], arrays.integer(dropped)), **values})


def _packed(schema: pa.Schema, flow: int, split: int, rows: pa.Table) -> list[pa.RecordBatch]:
    if not (count := len(rows)):
        return []
    known = dict(zip(rows.column_names, rows.columns, strict=True))
    known |= {"flow": pa.repeat(arrays.integer(flow), count), "split": pa.repeat(arrays.integer(split), count)}
    columns = [
        for_spark(known[one.name], one.type) if one.name in known else pa.nulls(count, one.type) for one in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema).to_batches()
