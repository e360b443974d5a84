"""Collects the frames and steps of one subjob, and finishes them as its part of the Plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from talend_nb.errors import DefinitionError, Span
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.planner.boundaries import Boundary
from talend_nb.planner.frame import Flow, Frame, Names
from talend_nb.planner.fusion import direct_joins, fuse
from talend_nb.planner.layout import chain
from talend_nb.planner.lookups import Lookup, LookupJoin
from talend_nb.planner.memory import Memory
from talend_nb.planner.per_value import per_value
from talend_nb.runtime.engine.plan import Sink, Source, Step, Subjob, Transform
from talend_nb.runtime.steps.probe import Probe
from talend_nb.runtime.steps.reload import Reload
from talend_nb.runtime.steps.statements import PerValue, Statement
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.sql import ROW

if TYPE_CHECKING:
    from talend_nb.planner.grouping import Grouping


class Wiring:
    def __init__(self) -> None:
        self.names = Names()
        """Of flows."""
        self.memory = Memory()
        self.ports: dict[str, Flow] = {}
        self.totals: dict[str, tuple[str, ...]] = {}
        self._steps: list[Step] = []
        self._frames: list[Frame] = []
        self._lookups: list[tuple[Lookup, str]] = []
        self._upstream: dict[str, list[Frame]] = {}
        self._taps: dict[Flow, str] = {}
        self.groupings: list[Grouping] = []

    def at(self, span: Span, node: str | None = None) -> None:
        """Is told which text is about to be compiled. Only an engine that may refuse some of it needs to know."""

    def add(self, step: Step) -> None:
        self._steps.append(step)
        upstream = [frame for flow in _reads(step) for frame in self._upstream[flow]]
        for flow in _gives(step):
            self.names.new(flow)
            self._upstream[flow] = upstream

    def start(self, step: Source | Transform, columns: Sequence[Column]) -> Flow:
        """Adds a step, and gives the first of its flows."""
        self.add(step)
        return self.flow(step.node, step.gives()[0], columns)

    def flow(self, node: str, name: str, columns: Sequence[Column]) -> Flow:
        """One of the flows of a step that has been added."""
        given = tuple(column.name for column in columns)
        frame = Frame(self, node, name, Names(given), given, upstream=list(self._upstream[name]))
        self._frames.append(frame)
        self._upstream[name] = [frame]
        return Flow(frame, tuple(columns), tuple(trees.reference(column.name, column.type) for column in columns))

    def child(self, boundary: Boundary, node: str) -> Frame:
        name = self.names.new(f"{node} rows")
        self._frames.append(
            Frame(self, node, name, boundary.parent.names, boundary=boundary, upstream=[boundary.parent])
        )
        return self._frames[-1]

    def add_lookup(self, lookup: Lookup) -> None:
        self._lookups.append((lookup, self.tap(lookup.flow)))

    def tap(self, flow: Flow, preferred: str = "rows") -> str:
        """The name of a flow of real batches with these rows, for a step to read."""
        if flow not in self._taps:
            frame, pairs = flow.frame, zip(flow.columns, flow.trees, strict=True)
            columns = {column.name: frame.name_of(tree, column.type, column.name) for column, tree in pairs}
            if flow.condition is None and frame.given == tuple(columns) == tuple(columns.values()):
                self._taps[flow] = frame.input
            else:
                port = next((port for port, known in self.ports.items() if known is flow), preferred)
                self._taps[flow] = self.output(frame, port, columns, flow.condition)
        return self._taps[flow]

    def output(self, frame: Frame, preferred: str, columns: Mapping[str, str], condition: Tree | None) -> str:
        name = self.names.new(preferred)
        frame.output(name, columns, condition)
        self._upstream[name] = [frame]
        return name

    def finish(self, name: str) -> Subjob:
        ports = {port: self._counted(port, flow) for port, flow in self.ports.items()}
        steps = list(self._steps)
        for frame in reversed(self._frames):  # children first: they decide what their parents must give
            steps += self._frame_steps(frame)
        steps += [lookup.preparation(input) for lookup, input in self._lookups]
        return Subjob(name, _with_feeds(_in_reading_order(steps)), ports, self.totals)

    def _counted(self, port: str, flow: Flow) -> str:
        if flow.condition is None:
            return flow.frame.input
        when = trees.referenced_name(flow.condition)
        same = (name for name, output in flow.frame.outputs.items() if when and output.when == when)
        return min(same, key=lambda name: name != port, default=None) or self.output(
            flow.frame, port, {}, flow.condition
        )

    def _frame_steps(self, frame: Frame) -> list[Step]:
        steps: list[Step] = []
        wanted = set(frame.errors.values())
        for output in frame.outputs.values():
            wanted |= {*output.columns.values(), *([output.when] if output.when else [])}
        direct = direct_joins(frame)
        offered = {name for join in direct for name in join.offers}
        sources = self._per_value(frame, offered)
        computed = wanted.intersection(frame.levels) - offered - sources.keys()
        fused = fuse(frame, computed, direct, sources)
        reads = (fused.reads | (wanted - computed)) - {ROW}  # what is only copied need not pass through SQL
        sources = {name: source for name, source in sources.items() if name in reads}
        reads = (reads - sources.keys()) | set(sources.values())
        probes, reads = self._probes(frame, direct, reads)
        steps += probes
        if wanted or frame.outputs:
            rows = probes[-1].output if probes else frame.input
            node = self._doer(frame)
            if sources:
                sql, more = chain(fuse(frame, sources, direct).stages(rows)), self.names.new(f"{rows} and more")
                steps.append(PerValue(node, rows, sql, output=more, sources=sources))
                rows = more
            sql = chain(fused.stages(rows)) if fused.selects else ""
            steps.append(Statement(node, rows, sql, fused.lookups, frame.outputs, frame.errors))
        if frame.boundary:
            input = self.names.new(f"{frame.node} input")
            step, needed = frame.boundary.step(frame, input, reads)
            columns = {name: name for name in sorted(needed - {ROW})}
            frame.boundary.parent.output(input if step else frame.input, columns, frame.boundary.condition)
            steps += [step] if step else []
        return steps

    def _doer(self, frame: Frame) -> str:
        """The component that a frame's statement goes by."""
        return next(iter(frame.errors), None) or next(iter(frame.outputs)).split(".")[0].split()[0]

    def _per_value(self, frame: Frame, offered: set[str]) -> dict[str, str]:
        """The names that are computed ahead of the statement, each with the one column that it needs."""
        return per_value(frame, offered)

    def _probes(
        self, frame: Frame, joins: dict[LookupJoin, str | None], reads: set[str]
    ) -> tuple[list[Probe], set[str]]:
        """The steps for those of the joins that are used, and what is then needed of the frame's input."""
        used: list[LookupJoin] = []
        for join in reversed(joins):
            if reads.intersection(join.offers):
                used.insert(0, join)
                join.lookup.used |= reads.intersection(join.offers)
                reads = reads.difference(join.offers) | {name for name in (join.key, joins[join]) if name}
        probes, input = [], frame.input
        for join in used:
            lookup, output = join.lookup, self.names.new(f"{frame.input} with {join.lookup.alias}")
            probes.append(
                Probe(lookup.node, input, str(join.key), lookup.name, lookup.key_names[0], output, joins[join])
            )
            input = output
        return probes, reads


def _reads(step: Step) -> tuple[str, ...]:
    return ((step.input,) if isinstance(step, Transform | Sink) else ()) + step.needs()


def _gives(step: Step) -> tuple[str, ...]:
    return step.gives() if isinstance(step, Source | Transform) else ()


def _with_feeds(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Moves the steps that make a reloaded lookup inside the step that reloads it."""
    if not (reloads := [step for step in steps if isinstance(step, Reload) and not step.feed.steps]):
        return tuple(steps)
    reload, inside = reloads[0], set[int]()
    flows = {reload.lookup}
    for index, step in reversed(list(enumerate(steps))):
        if flows.intersection(_gives(step)):
            inside.add(index)
            flows.update(_reads(step))
    for index, step in enumerate(steps):  # what only counts the rows of its ports
        if isinstance(step, Statement) and step.input in flows and not any(o.columns for o in step.outputs.values()):
            inside.add(index)
    feed, rest = ([step for index, step in enumerate(steps) if (index in inside) == own] for own in (True, False))
    made = {flow for step in feed for flow in _gives(step)}
    if other := next((step for step in rest if made.intersection(_reads(step))), None):
        message = f"{reload.node} reloads a lookup whose rows also go elsewhere, to {other.node}"
        raise DefinitionError(message, None, "Give the lookup components of its own.", node=reload.node)
    if any(isinstance(step, Reload) and not step.feed.steps for step in feed):
        raise DefinitionError(f"{reload.node} reloads a lookup that has a reloaded lookup of its own", node=reload.node)
    changing = any(not step.harmless() and not hasattr(step, "path") for step in rest)  # files appear only at the end
    whole = replace(reload, feed=Subjob(reload.lookup, tuple(feed)), one_by_one=changing)
    return _with_feeds([whole if step is reload else step for step in rest])


def _in_reading_order(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Each step after those that feed it, and otherwise in the order of the job's text."""
    makers = {flow: index for index, step in enumerate(steps) for flow in _gives(step)}
    order: dict[int, None] = {}
    pending = list(reversed(range(len(steps))))
    while pending:
        missing = [makers[flow] for flow in _reads(steps[pending[-1]]) if makers[flow] not in order]
        if missing:
            pending.append(missing[0])
        else:
            order[pending.pop()] = None
    return tuple(steps[index] for index in order)
