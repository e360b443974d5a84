"""The rows and the SQL of one port. Nothing here writes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from talend_nb.compiler.build import Aim, StandIns, compile_job
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.errors import JobError
from talend_nb.language.model.job import port_ref
from talend_nb.language.model.values import Input
from talend_nb.planner.fusion import flow_sql
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.control.runner import collect, watch
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.log.run import Run
from talend_nb.runtime.steps.statements import PerValue, Statement
from talend_nb.runtime.values.convert import masked


@contextmanager
def located(graph: Graph) -> Iterator[None]:
    """Points an error of the runtime at its component's line."""
    try:
        yield
    except JobError as error:
        locate(error, graph)
        raise


def locate(error: JobError, graph: Graph) -> None:
    if error.span is None and (vertex := flattened(graph).vertices.get(error.node or "")):
        error.span = vertex.node.name_span
        if told := re.match(r"line (\d+): ", error.message):  # an expression that failed on a row names its own
            whole = vertex.node.span
            lines = enumerate(re.finditer(r"(?m)^[ \t]*(.*?)\r?$", whole.text), whole.line)
            if line := next((line for number, line in lines if number == int(told[1])), None):
                error.span, error.message = whole.part(*line.span(1)), error.message[told.end() :]


class Preview:
    def __init__(self, graph: Graph, ref: str, environment: Environment, stand_ins: StandIns | None = None):
        """`stand_ins` give the rows of components above it, which are then not worked out again."""
        node, _, port = ref.partition(".")
        try:
            self.node, self.port = flattened(graph).port(Input(node, port or None))
        except JobError as error:
            error.span = None
            raise
        self.ref = port_ref(self.node, self.port)
        self._graph = graph
        self._environment = environment
        self._compiled = compile_job(
            graph, environment, Purpose.PREVIEW, Aim([(self.node, self.port)], stand_ins or {})
        ).sound()
        self.plan = self._compiled.plan
        self.notices = self._compiled.notices
        self.columns = tuple(column.as_shown() for column in self._compiled.flows[self.ref].columns)

    def rows(self, limit: int | None = None, on_start: Callable[[Run], object] | None = None) -> pa.Table:
        """The true first rows, or all. Passwords are masked."""
        with located(self._graph):
            return masked(
                collect(self.plan, self._compiled.watched[self.ref], self._environment, limit, on_start), self.columns
            )

    def stream(self, watcher: Writer, on_start: Callable[[Run], object] | None = None) -> None:
        """Gives all rows to the watcher, batch by batch."""
        with located(self._graph):
            watch(self.plan, self._compiled.watched[self.ref], self._environment, watcher, on_start=on_start)

    def sql(self) -> str:
        """The component's own queries, then the SELECT that gives the port's rows from one batch."""
        own = [
            step
            for step in self.plan.subjobs[-1].steps
            if step.node == self.node and not isinstance(step, Statement | PerValue)
        ]
        parts = [f"-- {step.gives()[0]}\n{query};" for step in own if (query := getattr(step, "sql", ""))]  # type: ignore[attr-defined]
        last = flow_sql(self._compiled.flows[self.ref])
        return "\n\n".join([*parts, f"-- {self.ref}\n{last}" if parts else last])
