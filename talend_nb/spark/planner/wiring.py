"""Builds a subjob for DuckDB as ever, for previews, and then again as steps for Spark."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from talend_nb.errors import JobError, Span
from talend_nb.expressions import trees
from talend_nb.expressions.types import type_of
from talend_nb.planner.boundaries import Boundary, Expansion, Unnesting, Whole
from talend_nb.planner.frame import Frame
from talend_nb.planner.fusion import fuse
from talend_nb.planner.grouping import Grouping
from talend_nb.planner.lookups import Lookup, LookupJoin
from talend_nb.planner.wiring import Wiring
from talend_nb.runtime.engine.plan import Action, LoopStep, Sink, Source, Step, Subjob, Transform
from talend_nb.runtime.formats.console import PrintRows
from talend_nb.runtime.formats.delimited.read import ReadDelimited
from talend_nb.runtime.formats.delimited.write import WriteDelimited
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.formats.json.read import ReadJson
from talend_nb.runtime.formats.json.write import WriteJson
from talend_nb.runtime.formats.parquet.files import ReadParquet, WriteParquet
from talend_nb.runtime.spark import stages
from talend_nb.runtime.spark.sql import name
from talend_nb.runtime.spark.stages import Pipeline
from talend_nb.runtime.steps.queries import Concatenate
from talend_nb.runtime.steps.statements import Output
from talend_nb.runtime.types.schema import FLOATS
from talend_nb.runtime.types.sql import ROW
from talend_nb.spark.expressions import aggregates
from talend_nb.spark.expressions.translate import Refusal, Translation, in_duckdb, require_type
from talend_nb.spark.planner.failure_messages import message_of, needs

_SHARED_STEPS = (
    ReadDelimited, ReadJson, ReadParquet, FixedRows, WriteDelimited, WriteJson, WriteParquet, PrintRows, Concatenate,
)  # fmt: skip
_IN_ORDER = (ROW, False, False)


class SparkWiring(Wiring):
    def __init__(self) -> None:
        super().__init__()
        self.refusals: list[JobError] = []
        self._place: tuple[str, Span] | None = None
        self._places: dict[Hashable, tuple[str, Span]] = {}
        self._headers: dict[str, Span] = {}

    def at(self, span: Span, node: str | None = None) -> None:
        """Whatever has been made since the last call came from the text that was named then."""
        self._record_places()
        if node:
            self._headers[node] = span
        if node or (self._place and span.text):
            self._place = (node or self._place[0], span)  # type: ignore[index]

    def steps(self, subjob: Subjob) -> tuple[Step, ...]:
        """Those of a finished subjob. They can be run only if there are no `refusals`."""
        self._record_places()
        makers = {flow: step for step in subjob.steps if isinstance(step, Source | Transform) for flow in step.gives()}
        steps: list[Step] = []
        for step in self._steps:
            with self._placing_refusals(step.node):
                steps += self._own(step)
        for grouping in self.groupings:
            steps.append(self._group(grouping, makers[grouping.output].node))
        for frame in self._frames:
            maker = makers.get(frame.input)
            if frame.boundary and frame.input not in frame.boundary.parent.outputs and maker:
                with self._placing_refusals(frame.node):
                    steps.append(
                        self._boundary(
                            frame, frame.boundary, maker.input if isinstance(maker, Transform) else maker.needs()[0]
                        )
                    )
            if frame.outputs or frame.errors:
                steps.append(self._frame(frame))
        steps += [self._lookup(lookup, input) for lookup, input in self._lookups]
        return () if self.refusals else _in_order(steps, list(makers))

    def _own(self, step: Step) -> list[Step]:
        if type(step) in _SHARED_STEPS:
            for column in getattr(step, "columns", ()):
                require_type(column.type, f' of the column "{column.name}"')
            return [step]
        if isinstance(step, Action | LoopStep) or any(step in grouping.steps for grouping in self.groupings):
            return []
        raise Refusal("this component as it is used here")

    def _frame(self, frame: Frame) -> Pipeline:
        numbered, with_messages = needs(frame)
        work, wanted = Translation(with_messages), set(frame.errors.values())
        for output in frame.outputs.values():
            wanted |= {*output.columns.values(), *([output.when] if output.when else [])}
        for _, lets, joins in fuse(frame, wanted).selects:
            for join in joins:
                with self._placing_refusals(join.lookup.node, join.lookup):
                    _join(work, join)
            for column, tree in lets.items():
                with self._placing_refusals(frame.node, (frame.names, column)):
                    work.define(column, tree)
        messages = {node: in_duckdb(message_of(frame, column)) for node, column in frame.errors.items()}
        failing = {"errors": frame.errors, "messages": messages}
        return _pipeline(work, self._doer(frame), frame.input, frame.outputs, numbered=numbered, **failing)

    def _boundary(self, frame: Frame, boundary: Boundary, input: str) -> Pipeline:
        work, columns = Translation(), list(boundary.parent.outputs[input].columns)
        if type(boundary) is Whole:
            for column, tree in boundary.windows.items():
                if trees.names_in(tree) <= {ROW, *columns}:  # the others are not used
                    with self._placing_refusals(frame.node, (frame.names, column)):
                        work.add_sql(column, aggregates.window(work, tree))
                        columns.append(column)
            order = aggregates.sort_keys(work, list(boundary.order))
            keys = [*order, _IN_ORDER] if order else []
        elif type(boundary) is Unnesting:
            work.then(stages.Explode(name(work.column(boundary.items)), boundary.name, position := work.new_name()))
            columns, keys = [*columns, boundary.name], [_IN_ORDER, (position, False, False)]
        elif type(boundary) is Expansion:
            with self._placing_refusals(frame.node, boundary.lookup):
                work.then(stages.JoinStage(boundary.lookup.name, work.condition(boundary.on)))
            columns, keys = (
                columns + _lookup_columns(boundary.lookup),
                [_IN_ORDER, (work.column(boundary.lookup.position), False, False)],
            )
        else:
            with self._placing_refusals(frame.node, boundary):
                raise Refusal("a sequence, or a value that passes from row to row")
            keys = []
        if keys:
            work.then(stages.Sort(tuple(keys), tuple(columns)))
        return _pipeline(work, frame.node, input, {frame.input: _all(columns)})

    def _group(self, grouping: Grouping, node: str) -> Pipeline:
        work, keys, calls = Translation(), {}, {}
        for column, tree in grouping.keys.items():
            value = name(work.column(tree))
            if type_of(tree) in FLOATS:  # as a key, Spark turns -0.0 into 0.0
                keys[work.new_name()], calls[column] = value, f"min_by({value}, {ROW})"
            else:
                keys[column] = value
        for column, call in grouping.calls.items():
            with self._placing_refusals(node, (grouping, column)):
                calls[column] = aggregates.aggregate(work, call, grouping.types[column])
        work.then(stages.Group(keys, calls))
        return _pipeline(work, node, grouping.input, {grouping.output: _all([*keys, *calls])})

    def _lookup(self, lookup: Lookup, input: str) -> Pipeline:
        """Of rows that share a key it keeps only those that can match, as `Lookup.preparation` does."""
        work, errors = Translation(), {}
        keys, every = list(map(name, lookup.keys)), [name(column.name) for column in lookup.flow.columns]
        if keys and not lookup.nulls_match:
            work.then(stages.Where(" AND ".join(f"{key} IS NOT NULL" for key in keys)))
        if lookup.match == "unique" or (lookup.match != "all" and not lookup.has_condition):
            group = f"PARTITION BY {', '.join(every if lookup.has_condition else keys) or 'true'}"
            pick = f"{'max' if lookup.match == 'last' else 'min'}({ROW}) OVER ({group}) = {ROW}"
            work.add_sql(picked := work.new_name(), pick)
            if checks := lookup.match == "unique" and not lookup.has_condition:
                least, most = (f"{end}(struct({', '.join(every)})) OVER ({group})" for end in ("min", "max"))
                work.add_sql(differ := work.new_name(), f"NOT ({least} <=> {most})")
            work.then(stages.Where(name(picked)))
            if checks:
                errors[lookup.node] = work.column(trees.only_when(trees.reference(differ, "boolean"), lookup.complaint))
        if lookup.one_row:
            work.add_sql(several := work.new_name(), "count(*) OVER () > 1")
            errors[lookup.node] = work.column(trees.only_when(trees.reference(several, "boolean"), lookup.complaint))
        columns = {}
        for column in _lookup_columns(lookup):
            with self._placing_refusals(lookup.node, (lookup, column)):
                columns[column] = work.column(lookup.values[column])
        failing = {"errors": errors, "messages": {lookup.node: in_duckdb(lookup.complaint)}, "hint": lookup.hint}
        return _pipeline(work, lookup.node, input, {lookup.name: Output(columns)}, **failing if errors else {})

    def _record_places(self) -> None:
        if self._place:
            for part in self._plan_parts():
                self._places.setdefault(part, self._place)

    def _plan_parts(self) -> Iterator[Hashable]:
        for frame in self._frames:
            windows = frame.boundary.windows if isinstance(frame.boundary, Whole) else ()
            yield from ((frame.names, column) for column in (*frame.lets, *windows))
            yield from [frame.boundary] if frame.boundary else ()
        for grouping in self.groupings:
            yield from ((grouping, column) for column in grouping.calls)
        for lookup, _ in self._lookups:
            yield lookup
            yield from ((lookup, column) for column in lookup.values)

    @contextmanager
    def _placing_refusals(self, node: str, part: Hashable = None) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            refusal.node, span = self._places.get(part) or (node, self._headers.get(node))
            word = span and refusal.word and re.search(rf"(?i)\b{re.escape(refusal.word)}\b", span.text)
            refusal.span = span.part(*word.span()) if span and word else span
            self.refusals.append(refusal)


def _pipeline(work: Translation, node: str, input: str, outputs: dict[str, Output], **more: Any) -> Pipeline:
    return Pipeline(node, input, work.stages(), outputs, constants=work.constants, **more)


def _all(columns: Iterable[str]) -> Output:
    return Output({column: column for column in columns})


def _lookup_columns(lookup: Lookup) -> list[str]:
    needed = {*lookup.used, *lookup.key_names, *trees.names_in(lookup.position)}
    return [column for column in lookup.values if column in needed]


def _join(work: Translation, join: LookupJoin) -> None:
    work.then(stages.JoinStage(join.lookup.name, work.condition(join.condition)))
    if join.count:
        position, matches = name(work.column(join.lookup.position)), f"OVER (PARTITION BY {ROW})"
        pick = f"{'max' if join.lookup.match == 'last' else 'min'}({position}) {matches} <=> {position}"
        work.add_sql(join.count, f"nullif(count({position}) {matches}, 0)")
        work.add_sql(picked := work.new_name(), pick)
        work.then(stages.Where(name(picked)))


def _in_order(steps: list[Step], flows: list[str]) -> tuple[Step, ...]:
    """Each after those that feed it, and otherwise as on DuckDB. Sinks come last, once no row can fail."""

    def gives(step: Step) -> list[str]:
        return list(step.outputs if isinstance(step, Pipeline) else step.gives() if isinstance(step, Source) else ())

    def rank(step: Step) -> tuple[bool, int]:
        return isinstance(step, Sink), min((flows.index(f) for f in gives(step) if f in flows), default=len(flows))

    ordered: list[Step] = []
    given, waiting = set[str](), sorted(steps, key=rank)
    while waiting:
        step = next(
            one for one in waiting if given.issuperset([*one.needs(), *([one.input] if hasattr(one, "input") else [])])
        )
        waiting = [other for other in waiting if other is not step]
        ordered.append(step)
        given.update(gives(step))
    return tuple(ordered)
