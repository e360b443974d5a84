"""Builds every component in turn, gathering all errors, and gives the Plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from talend_nb.compiler.declarations import Declarations
from talend_nb.compiler.graph import Graph, Vertex, phase_of
from talend_nb.components.actions import compile_test, with_row
from talend_nb.components.base import Notice, Site, Surroundings
from talend_nb.components.options import configure
from talend_nb.errors import Collector, DefinitionError, JobError, Problems, Unusable
from talend_nb.flows.frame import Flow
from talend_nb.flows.wiring import Wiring
from talend_nb.model.job import port_ref
from talend_nb.runtime.plan import Plan, Subjob, Trigger
from talend_nb.runtime.session import Environment
from talend_nb.runtime.state import State


@dataclass
class Compiled:
    """The Plan can be run only if there are no errors. `flows` has every port that could be built in spite of them."""

    plan: Plan
    errors: list[JobError] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    flows: dict[str, Flow] = field(default_factory=dict)
    watched: str = ""
    """For a preview, the flow that has the port's rows."""

    def sound(self) -> Compiled:
        if self.errors:
            raise self.errors[0] if len(self.errors) == 1 else Problems(self.errors)
        return self


def compile_job(graph: Graph, environment: Environment, preview: tuple[str, str] | None = None) -> Compiled:
    """With `preview`, a component and one of its ports, only what feeds that port is built, and no sink."""
    return _Builder(graph, environment, preview).compile()


def in_text_order(errors: list[JobError]) -> list[JobError]:
    shown = {str(error): error for error in errors if not isinstance(error, Unusable)}
    return sorted(shown.values(), key=lambda error: error.span.start if error.span else -1)


class _Builder:
    def __init__(self, graph: Graph, environment: Environment, preview: tuple[str, str] | None):
        self._graph = graph
        self._preview = preview
        problems = Collector()
        self._declared = declared = Declarations(graph, problems)
        plan = Plan(
            graph.model.document.name,
            (),
            declared.variables,
            declared.contexts,
            declared.options.context,
            on_failure=declared.options.on_failure,
        )
        self._result = Compiled(plan, [*([] if preview else graph.errors), *problems.errors])
        state = State(plan, environment.context, environment.params)
        self._job = Surroundings(
            environment, state, declared.schemas, preview is not None, self._result.notices, declared.globals
        )
        self._linked: defaultdict[str, set[str]] = defaultdict(set)
        for link in graph.links:
            if graph.vertices[link.target].active:
                self._linked[link.source].add(link.port)
        if preview:
            self._linked[preview[0]].add(preview[1])

    def compile(self) -> Compiled:
        graph, result = self._graph, self._result
        wanted = graph.upstream([self._preview[0]]) if self._preview else graph.vertices
        groups = ([v for v in group if v.node.name in wanted] for group in graph.sequence)
        subjobs = tuple(subjob for group in groups if group and (subjob := self._subjob(group)))
        if self._preview and not result.watched and not in_text_order(result.errors):
            why = "has errors" if graph.vertices[self._preview[0]].active else "is disabled"
            result.errors.append(DefinitionError(f"{self._preview[0]}, or a component that feeds it, {why}"))
        triggers = () if self._preview else tuple(self._triggers())
        result.plan, result.errors = (
            replace(result.plan, subjobs=subjobs, triggers=triggers),
            in_text_order(result.errors),
        )
        for error in result.errors:
            error.message = self._job.state.redact(error.message)
        return result

    def _triggers(self) -> Iterator[Trigger]:
        graph, problems = self._graph, Collector()
        for one in graph.triggers:
            if graph.vertices[one.source].active and graph.vertices[one.target].active:
                with problems.attempt():
                    condition = compile_test(one.condition, self._declared.scope) if one.condition else None
                    yield Trigger(one.kind, one.source, one.target, condition, one.checkpoint)
        self._result.errors += problems.errors

    def _subjob(self, group: list[Vertex]) -> Subjob | None:
        wiring, sound = Wiring(), True
        for vertex in group:
            problems = Collector()
            problems.errors += vertex.errors
            with problems.attempt():
                self._build(vertex, wiring, problems)
            for error in problems.errors:
                error.node, error.span = vertex.node.name, error.span or vertex.node.header_span
            self._result.errors += problems.errors
            sound = sound and not problems.errors
        if sound and self._preview:
            self._result.watched = wiring.tap(wiring.ports[port_ref(*self._preview)])
        return replace(wiring.finish(group[0].node.name), phase=phase_of(group)) if sound else None

    def _build(self, vertex: Vertex, wiring: Wiring, problems: Collector) -> None:
        node, flows = vertex.node, self._result.flows
        if vertex.component is None:
            raise Unusable(node.name)
        scope = replace(self._declared.scope, dialect=self._graph.dialect(vertex))
        if vertex.component.sees_row and vertex.links:
            if vertex.links[0].ref not in flows:
                raise Unusable(node.name)
            scope = with_row(scope, node.name, vertex.links[0].alias, flows[vertex.links[0].ref].columns)
        component = configure(vertex.component, node.type, vertex.options, scope, node.type_span)
        links = [link for link in vertex.links if self._graph.vertices[link.source].active or link.role == "lookup"]
        for link in links:
            if not self._graph.vertices[link.source].active:
                raise DefinitionError(f"{link.source} is disabled", link.span, "Enable it, or remove this lookup.")
        if not vertex.linked or any(link.ref not in flows for link in links):
            raise Unusable(node.name)
        inputs, lookups = ({k.alias: flows[k.ref] for k in links if k.role == role} for role in ("main", "lookup"))
        linked = frozenset(self._linked[node.name])
        site = Site(node, vertex.entries, inputs, lookups, linked, scope, wiring, self._job, problems)
        if "NB_LINE" in component.keys:
            site.total("NB_LINE", *vertex.ports)
        ports = component.build(site)
        if not problems.errors:
            built = {port_ref(node.name, port): ports[port] for port in vertex.ports}
            wiring.ports |= built
            flows |= built
