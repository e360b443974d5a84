"""A pass whose rows Spark moves. The driver learns counts and messages, and commits as ever."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from talend_nb.errors import DataError
from talend_nb.runtime.engine.passes import Pass, blame
from talend_nb.runtime.engine.plan import Action, LoopStep, Sink, Source, Step, Subjob
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.spark.cluster import cancelled_by, explained, quietly, session_for
from talend_nb.runtime.spark.executors import TaskConfig
from talend_nb.runtime.spark.sql import name
from talend_nb.runtime.spark.stages import Pipeline, Rows, Sort
from talend_nb.runtime.steps.queries import Concatenate
from talend_nb.runtime.steps.statements import Output
from talend_nb.runtime.types.sql import ROW

_BUCKET_BITS = 20


@dataclass(frozen=True)
class SparkFlow:
    rows: Rows
    count: int
    numbered: bool = False
    """Whether ROW counts 1, 2, 3. If not, it only rises."""
    in_order: bool = False
    """Whether the partitions, end to end, already hold the rows by ROW."""

    def ordered(self) -> Rows:
        return self.rows if self.in_order else self.rows.orderBy(ROW)

    def port(self, output: Output, counts: Mapping[str, int]) -> SparkFlow:
        """The rows and columns that leave by an output. `counts` has the number of rows for each `when`."""
        rows, count = (
            (self.rows.where(name(output.when)), counts[output.when]) if output.when else (self.rows, self.count)
        )
        columns = (f"{name(given)} AS {name(column)}" for column, given in output.columns.items())
        return SparkFlow(rows.selectExpr(ROW, *columns), count, self.numbered and count == self.count, self.in_order)


class SparkPass(Pass):
    def __init__(self, session: Session, subjob: Subjob):
        rowless = tuple(step for step in subjob.steps if isinstance(step, Action | LoopStep))
        super().__init__(session, replace(subjob, steps=(*rowless, *subjob.spark)))
        self.flows: dict[str, SparkFlow] = {}
        self.task_config = TaskConfig.of(session)

    def cached(self, rows: Rows) -> Rows:
        """The rows, computed once for this pass."""
        self.cleanup.callback(quietly, rows.unpersist)
        return rows.persist()

    def _carries_rows(self, step: Step) -> bool:
        return not isinstance(step, Action | LoopStep)

    def _move_rows(self, steps: list[Step]) -> None:
        run = self.session.run
        self.spark = session_for(self.session.environment.master)
        run.counts.update({port: run.counts.get(port, 0) for port in self._subjob.ports})
        with cancelled_by(run.stopping, self.spark):
            for step in steps:
                self.session.check_stop()
                with blame(step.node), explained(step.node):
                    self._note(self._time((step.node,), self._do, step))

    def _note(self, flows: dict[str, SparkFlow]) -> None:
        self.flows |= flows
        self._counts.update({name: flow.count for name, flow in flows.items()})
        for port, flow in self._subjob.ports.items():
            if flow in flows:
                self.session.run.counts[port] += flows[flow].count

    def _do(self, step: Step) -> dict[str, SparkFlow]:
        from talend_nb.runtime.spark import reading, writing

        if isinstance(step, Pipeline):
            return self._pipeline(step)
        if isinstance(step, Concatenate):
            return {step.output: self._united([self.flows[flow] for flow in step.inputs])}
        if isinstance(step, Source):
            return reading.read(step, self)
        assert isinstance(step, Sink)
        writing.write(step, self.flows[step.input], self)
        return {}

    def _pipeline(self, step: Pipeline) -> dict[str, SparkFlow]:
        source = _numbered(self.flows[step.input]) if step.numbered else self.flows[step.input]
        picks = list(dict.fromkeys(output.when for output in step.outputs.values() if output.when))
        used = [column for output in step.outputs.values() for column in output.columns.values()]
        staged = self._staged(step, source.rows)
        rows = staged.select(*map(name, dict.fromkeys([ROW, *used, *picks, *step.errors.values()])))
        if step.stages and not isinstance(step.stages[-1], Sort):
            rows = self.cached(rows)
        same_rows = all(stage.keeps_rows for stage in step.stages)
        total, counts = source.count, {}
        if picks or step.errors or not same_rows:
            failed = " OR ".join(f"{name(column)} IS NOT NULL" for column in step.errors.values()) or "false"
            figures = [f"min(CASE WHEN {failed} THEN {ROW} END)", "count(*)", *(f"count_if({name(p)})" for p in picks)]
            first_failure, total, *picked = rows.selectExpr(*figures).collect()[0]
            if first_failure is not None:
                raise self._failure(step, source, staged, first_failure)
            counts = dict(zip(picks, picked, strict=True))
        in_order = reduce(lambda ordered, stage: stage.leaves_in_order(ordered, self), step.stages, source.in_order)
        whole = SparkFlow(rows, total, source.numbered and same_rows, in_order)
        return {flow: whole.port(output, counts) for flow, output in step.outputs.items()}

    def _staged(self, step: Pipeline, rows: Rows) -> Rows:
        from pyspark.sql.functions import lit

        if step.constants:
            rows = rows.withColumns({column: lit(text).cast("string") for column, text in step.constants.items()})
        for stage in step.stages:
            rows = stage.apply(rows, self)
        return rows

    def _failure(self, step: Pipeline, source: SparkFlow, staged: Rows, row: int) -> DataError:
        """Words the failure of one row, which is all that the driver sees of the data."""
        inputs = {*step.errors.values(), *(column for _, read in step.messages.values() for column in read)} - {ROW}
        number = row if source.numbered else source.rows.where(f"{ROW} <= {row}").count()
        found = staged.where(f"{ROW} = {row}").selectExpr(f"{number}L AS {ROW}", *map(name, inputs)).toArrow()
        for node, column in step.errors.items():
            if found[column].null_count < len(found):
                with self.session.cursor() as cursor:
                    [(message,)] = cursor.rows(f"SELECT {step.messages[node][0]} FROM failed", {"failed": found})
                return DataError(message, hint=step.hint, node=node)
        return DataError("a row failed on a random value", node=step.node)

    def _united(self, flows: Sequence[SparkFlow]) -> SparkFlow:
        parts, before = [], 0
        for flow in flows:
            rows = _numbered(flow).rows
            parts.append(rows.withColumn(ROW, rows[ROW] + before))
            before += flow.count
        return SparkFlow(reduce(lambda above, below: above.unionByName(below), parts), before, numbered=True)


def _numbered(flow: SparkFlow) -> SparkFlow:
    """Rows are numbered within buckets, on all executors. Only the buckets' sizes meet in one place."""
    if flow.numbered or not flow.count:
        return flow
    rows = flow.rows.selectExpr("*", f"shiftright({ROW}, {_BUCKET_BITS}) AS __bucket")
    sizes = rows.groupBy("__bucket").count()
    starts = sizes.selectExpr("__bucket", "sum(count) OVER (ORDER BY __bucket) - count AS __before").hint("broadcast")
    number = f"__before + row_number() OVER (PARTITION BY __bucket ORDER BY {ROW}) AS {ROW}"
    columns = [name(column) for column in flow.rows.columns if column != ROW]
    return SparkFlow(rows.join(starts, "__bucket").selectExpr(number, *columns), flow.count, numbered=True)
