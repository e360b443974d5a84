"""Builds every component in turn, gathering all errors, and gives the Plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from talend_nb.compiler.children import find_child
from talend_nb.compiler.declarations import Declarations
from talend_nb.compiler.graph import Graph, Vertex, phase_of
from talend_nb.compiler.joblets import flattened
from talend_nb.compiler.paths import overwrite_notices, path_notices
from talend_nb.components.actions import compile_test, with_row
from talend_nb.components.base import Notice, Ports, Site, Surroundings
from talend_nb.components.options import configure
from talend_nb.errors import Collector, DefinitionError, JobError, Problems, Unusable, each
from talend_nb.expressions.scope import Scope
from talend_nb.expressions.types import CHECK_THE_TYPES
from talend_nb.language.model.job import Link, port_ref
from talend_nb.planner.frame import Flow
from talend_nb.planner.wiring import Wiring
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.control.replay import needed_before_last, replay
from talend_nb.runtime.control.runner import watch
from talend_nb.runtime.engine.plan import Marker, Plan, Subjob, SubjobTrigger, Unfinished, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.engine.state_keys import is_steady, read_by, reads_back
from talend_nb.runtime.engine.stores import BUFFER
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.zones import in_zone
from talend_nb.runtime.values.inference import Inferred, why_text

_DEEPEST_CHILD = 16

Port = tuple[str, str]
StandIns = Mapping[str, Mapping[str, FixedRows]]

_MOST_ERRORS = 500


@dataclass
class Compiled:
    """The Plan can be run only if there are no errors. `flows` has every port that could be built in spite of them."""

    plan: Plan
    graph: Graph
    errors: list[JobError] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    flows: dict[str, Flow] = field(default_factory=dict)
    watched: dict[str, str] = field(default_factory=dict)
    """For each port that was asked for, the flow that has its rows."""
    inferred: dict[str, Inferred] = field(default_factory=dict)
    children: dict[str, Compiled] = field(default_factory=dict)
    """By the component that runs each."""

    def sound(self) -> Compiled:
        if self.errors:
            _raise(self.errors)
        return self


@dataclass(frozen=True)
class Aim:
    """Which part of a job is compiled. The environment says what for."""

    ports: Sequence[Port] = ()
    """Those to watch."""
    stand_ins: StandIns = field(default_factory=dict)
    """The components that a test replaces, with the rows of their ports."""
    due: tuple[str, State] | None = None
    """A subjob that has waited for its data and whose turn has come, and the state of the run."""
    ancestors: tuple[Graph, ...] = ()


def compile_job(graph: Graph, environment: Environment, purpose: Purpose, aim: Aim | None = None) -> Compiled:
    engine = "duckdb" if purpose.is_test or purpose.is_partial else environment.engine
    return _Builder(graph, replace(environment, purpose=purpose, engine=engine), aim or Aim()).compile()


def in_text_order(errors: list[JobError]) -> list[JobError]:
    shown = {_identity(error): error for error in errors if not isinstance(error, Unusable)}
    return sorted(shown.values(), key=lambda error: error.span.start if error.span else -1)[:_MOST_ERRORS]


def _identity(error: JobError) -> object:
    span = error.span
    return error.message, error.hint, (span.document.name, span.start, span.end) if span else error.node


def _raise(errors: list[JobError]) -> NoReturn:
    raise errors[0] if len(errors) == 1 else Problems(errors)


class _Builder:
    def __init__(self, graph: Graph, environment: Environment, aim: Aim):
        self.original, self._graph = graph, (flat := flattened(graph))
        self.aim, self.purpose = aim, environment.purpose
        problems = Collector()
        self._declared = declared = Declarations(flat, problems)
        options = declared.options
        name = graph.model.document.name
        plan = Plan(name, (), declared.variables, declared.contexts, options.context, on_failure=options.on_failure)
        plan = replace(plan, engine=environment.engine, timezone=options.timezone)
        self._result = Compiled(
            plan, graph, [*(flat.library_errors if self.purpose.is_partial else flat.errors), *problems.errors]
        )
        self._result.inferred = {} if environment.inferred is None else environment.inferred
        self._result.inferred.update(graph.packed.inferred if graph.packed else {})
        self.children = self._result.children
        self.job = Surroundings(
            environment,
            State(plan, environment.context, environment.params),
            declared.schemas,
            notices=self._result.notices,
            known=declared.known,
            inferred=self._result.inferred,
            foresee=self._foresee,
            look=self._look,
            connections=declared.connections,
            child=lambda name, node: _Child(find_child(name, node, graph, environment), self),
        )
        for one in (one for vertex in flat.vertices.values() for one in vertex.options):
            self.job.state.secrets.find_in(str(one.value))
        self._subjobs: list[Subjob] = []
        self._current = Subjob("", ())
        self._linked = self._linked_ports()
        self._excused: list[JobError] = []
        """The errors of the subjobs that are left until their turn."""
        self._keys_unknown = False
        """Whether one of those may set values that later subjobs name."""

    def compile(self) -> Compiled:
        with in_zone(self._result.plan.timezone):
            return self._compile()

    def _compile(self) -> Compiled:
        graph, result, aim = self._graph, self._result, self.aim
        waiting = {node for node, _ in aim.ports}
        for node in waiting:
            if not graph.vertices[node].active:
                raise DefinitionError(f"{node}, or a component that feeds or triggers it, is disabled")
        for group in graph.sequence:
            watched = waiting.intersection(vertex.node.name for vertex in group)
            waiting -= watched
            last = bool(watched) and not waiting and self.purpose.is_partial
            self._subjobs.append(self._subjob(group, watched, last))
            if last or (aim.due and aim.due[0] == self._subjobs[-1].name):
                break
        problems = Collector()
        result.plan = self._plan(self._subjobs, problems)
        result.errors += () if self.purpose.is_partial else problems.errors
        result.errors = in_text_order([*result.errors, *self._excused] if in_text_order(result.errors) else [])
        for node, port in aim.ports:
            if port_ref(node, port) not in result.watched and not result.errors:
                result.errors.append(DefinitionError(f"{node}, or a component that it depends on, has errors"))
        for error in result.errors:
            error.mask(self.job.state.redact)
        result.notices[:] = [Notice(one.node, self.job.state.redact(one.text)) for one in result.notices]
        return result

    def _linked_ports(self) -> defaultdict[str, set[str]]:
        """A joblet's output counts as read only if its user reads it, so that no reject goes unseen."""
        linked: defaultdict[str, set[str]] = defaultdict(set)
        for node, port in self.aim.ports:
            linked[node].add(port)
        for vertex in reversed(self._graph.order):
            for link in vertex.links if vertex.active else ():
                if not (vertex.joblet and vertex.ports) or link.alias in linked[vertex.node.name]:
                    linked[link.source].add(link.port)
        return linked

    def _plan(self, subjobs: Sequence[Subjob], problems: Collector) -> Plan:
        nodes, triggers = {node for subjob in subjobs for node in subjob.nodes}, []
        for one in self._graph.triggers:
            if one.source in nodes and one.target in nodes:
                with problems.attempt():
                    scope = self._scope(self._graph.vertices[one.source]).after(one.source)
                    condition = compile_test(one.condition, scope) if one.condition else None
                    triggers.append(SubjobTrigger(one.kind, one.source, one.target, condition, one.checkpoint))
        return replace(self._result.plan, subjobs=tuple(subjobs), triggers=tuple(triggers))

    def _foresee(self, value: Any) -> Any:
        """The value as the current subjob would first find it."""
        if self.aim.due and self.aim.due[0] == self._current.name:
            return self.aim.due[1].resolve(value)
        if self.purpose is Purpose.OFFLINE_CHECK:
            raise _needs_data()
        keys = read_by(value)
        if keys and self._subjobs:
            plan = self._plan([*self._subjobs, self._current], Collector())
            try:
                if needed_before_last(plan, keys):
                    with closing(Session(plan, self.job.environment.read_only())) as session:
                        try:
                            replay(session, keys)
                        finally:
                            self.job.state.secrets.update(session.state.secrets)
                        return session.state.resolve(value)
            except JobError:
                # A run looks again when the values are there. A check makes do with the declared ones.
                if self.purpose.waits_for_data or not is_steady(keys):
                    raise
        return self.job.state.resolve(value)

    def _look(self, node: str, watcher: Writer) -> None:
        link, environment = self._graph.vertices[node].links[0], self.job.environment
        if self.purpose is Purpose.OFFLINE_CHECK:
            raise _needs_data()
        aim = replace(self.aim, ports=[(link.source, link.port)], due=None)
        try:
            compiled = compile_job(
                self.original, replace(environment, inferred=self.job.inferred), self.purpose.partial, aim
            ).sound()
            watch(compiled.plan, compiled.watched[link.ref], environment, watcher)
        except JobError as error:
            error.awaits_data = True
            raise

    def _subjob(self, group: list[Vertex], watched: set[str], last: bool) -> Subjob:
        names = [vertex.node.name for vertex in group]
        self._current = outline = Subjob(names[0], (), dict.fromkeys(names, ""), phase=phase_of(group))
        fed = {link.source for vertex in group for link in vertex.links}
        wanted = self._graph.upstream(watched if last else {*names} - fed | watched, self.aim.stand_ins)
        job = self.job if last else replace(self.job, environment=self.job.environment.meant_for(self.purpose.whole))
        wiring, matters = self._wiring(), bool(watched) or not self.purpose.is_partial
        errors = self._build_all(group, wanted, wiring, job)
        if errors:
            return self._unfinished(group, errors, matters)
        for node, port in self.aim.ports:
            if node in watched and (ref := port_ref(node, port)) in wiring.ports:
                self._result.watched[ref] = wiring.tap(wiring.ports[ref])
        links = tuple((link.ref, vertex.node.name) for vertex in group for link in vertex.links)
        try:
            subjob = replace(wiring.finish(outline.name), phase=outline.phase, links=links)
        except DefinitionError as error:
            error.span = self._graph.vertices[error.node or outline.name].node.header_span
            return self._unfinished(group, [error], matters)
        self.job.note_files(subjob.steps)
        self.job.notices.extend(overwrite_notices(subjob, self._graph))
        if self.job.environment.engine == "spark":
            from talend_nb.compiler.spark import for_spark

            subjob, errors = for_spark(subjob, group, wiring, self.job)
        return self._unfinished(group, errors, True) if errors else replace(subjob, row_by_row=reads_back(subjob))

    def _build_all(self, group: list[Vertex], wanted: set[str], wiring: Wiring, job: Surroundings) -> list[JobError]:
        errors: list[JobError] = []
        for vertex in group:
            if vertex.component:
                vertex.component.announce(vertex.entries, self._declared.scope)
            if vertex.component and vertex.node.name in wanted:
                scope = replace(self._scope(vertex), dialect=self._graph.dialect(vertex))
                wiring.memory.expected |= vertex.component.row_writes(vertex.node, vertex.entries, scope)
        for vertex in group:
            name, problems = vertex.node.name, Collector()
            wiring.at(vertex.node.header_span, name)
            with problems.attempt():
                if name in wanted:
                    self._build(vertex, wiring, job, problems)
                else:
                    wiring.add(Marker(name))
            for error in problems.errors:
                error.node, error.span = name, error.span or vertex.node.header_span
                error.hint = self._why_text(error, vertex) or error.hint
            errors += problems.errors
            if problems.errors and self._loops(name):
                self._declared.scope.unfinished.update([name, *(link.source for link in vertex.links)])
        return errors

    def _why_text(self, error: JobError, vertex: Vertex) -> str | None:
        """The likely cause of an error about types: a column that it names was left as text, or has no values."""
        if error.hint != CHECK_THE_TYPES or not error.span:
            return None
        flows = (self._result.flows[link.ref] for link in vertex.links if link.ref in self._result.flows)
        named = [one for flow in flows for one in flow.columns if one.name.casefold() in error.span.text.casefold()]
        return next((cause for one in named for cause in why_text(one)), None)

    def _loops(self, name: str) -> bool:
        return any(t.kind == "Iterate" and t.source == name for t in self._graph.triggers)

    def _wiring(self) -> Wiring:
        if self.job.environment.engine != "spark":
            return Wiring()
        from talend_nb.spark.planner.wiring import SparkWiring

        return SparkWiring()

    def _unfinished(self, group: list[Vertex], errors: list[JobError], wanted: bool) -> Subjob:
        outline, graph = self._current, self._graph
        self.job.broken.update(outline.nodes)
        steered = bool(graph.triggers or self.job.written) or self._result.plan.on_failure == "continue"
        gathers = any(vertex.component and vertex.component.needs_loop for vertex in group)
        shown = in_text_order(errors)
        excused = self._keys_unknown or all(error.awaits_data for error in shown)
        can_wait = self.purpose.waits_for_data and steered and not gathers and excused
        if can_wait:
            self._keys_unknown |= any(v.component and v.component.sees_row for v in group)
            self._keys_unknown |= any(map(self._loops, outline.nodes))
            self._excused += errors

        def finish(session: Session) -> Subjob:
            if not can_wait or self.aim.due:
                _raise(shown or [DefinitionError(f"{outline.name} depends on a component that has errors")])
            environment = replace(session.environment, inferred=self.job.inferred)
            compiled = compile_job(
                self.original, environment, self.purpose, replace(self.aim, due=(outline.name, session.state))
            )
            return compiled.plan.subjobs[-1].finished(session)

        if wanted and not can_wait:
            self._result.errors += errors
        return replace(outline, steps=(Unfinished(outline.name, finish),))

    def _scope(self, vertex: Vertex) -> Scope:
        """Inside a joblet, its components go by their own names."""
        scope = self._declared.scope
        if not vertex.owners:
            return scope
        local = {name: self.job.known.setdefault(actual, {}) for name, actual in vertex.owners.items()}
        return replace(scope, state={**scope.state, **local}, owners=vertex.owners, dialect=vertex.dialect)

    def _build(self, vertex: Vertex, wiring: Wiring, job: Surroundings, problems: Collector) -> None:
        node, flows = vertex.node, self._result.flows
        if node.name in self.aim.stand_ins:
            ports: Ports = {
                port: wiring.start(rows, rows.columns) for port, rows in self.aim.stand_ins[node.name].items()
            }
            wiring.totals[f"{node.name}.NB_LINE"] = tuple(port_ref(node.name, port) for port in ports)
        else:
            problems.errors += vertex.errors
            ports = self._component(vertex, wiring, job, problems)
        if not problems.errors:
            built = {port_ref(node.name, port): ports[port] for port in vertex.ports if port in ports}
            wiring.ports |= built
            flows |= built

    def _component(self, vertex: Vertex, wiring: Wiring, job: Surroundings, problems: Collector) -> Ports:
        node, flows = vertex.node, self._result.flows
        if vertex.component is None or (vertex.joblet and vertex.errors):
            raise Unusable(node.name)
        scope = replace(self._scope(vertex), dialect=self._graph.dialect(vertex))
        if vertex.component.sees_row and vertex.links:
            if vertex.links[0].ref not in flows:
                raise Unusable(node.name)
            scope = with_row(scope, node.name, vertex.links[0].alias, flows[vertex.links[0].ref].columns)
        component = configure(vertex.component, node.type, vertex.options, scope, node.type_span)
        if component.needs_loop and not any(
            t.kind == "Iterate" and t.target == node.name for t in self._graph.triggers
        ):
            raise DefinitionError(
                f"no loop leads to {node.name}", node.name_span, f"Add Iterate a_loop -> {node.name}."
            )
        links = self._usable_links(vertex)
        inputs, lookups = ({k.alias: flows[k.ref] for k in links if k.role == role} for role in ("main", "lookup"))
        linked = frozenset(self._linked[node.name])
        site = Site(node, vertex.entries, inputs, lookups, linked, scope, wiring, job, problems, self._loops(node.name))
        if "NB_LINE" in component.keys and vertex.ports:
            site.total("NB_LINE", *vertex.ports)
        elif "NB_LINE" in component.keys and links:
            wiring.totals[f"{node.name}.NB_LINE"] = tuple(link.ref for link in links)
        for notice in path_notices(component, site):
            site.notice(notice)
        return component.build(site)

    def _usable_links(self, vertex: Vertex) -> list[Link]:
        links = [link for link in vertex.links if self._graph.vertices[link.source].active or link.role == "lookup"]
        for link in links:
            if not self._graph.vertices[link.source].active:
                raise DefinitionError(f"{link.source} is disabled", link.span, "Enable it, or remove this lookup.")
        if not vertex.linked or any(link.ref not in self._result.flows for link in links):
            raise Unusable(vertex.node.name)
        return links


def _needs_data() -> JobError:
    error = JobError("its columns are not declared")
    error.awaits_data = True
    return error


class _Child:
    """A job that a tRunJob is about to compile."""

    def __init__(self, graph: Graph, parent: _Builder):
        self._graph, self._parent = graph, parent
        self._ancestors = (*parent.aim.ancestors, parent.original)
        chain = " -> ".join(one.model.document.name for one in (*self._ancestors, graph))
        if any(
            (one.model.document.text, one.folder) == (graph.model.document.text, graph.folder)
            for one in self._ancestors
        ):
            raise DefinitionError(f"jobs run each other in a circle: {chain}")
        if len(self._ancestors) > _DEEPEST_CHILD:
            raise DefinitionError(f"jobs run each other more than {_DEEPEST_CHILD} deep, which is the limit")
        self._declared = Declarations(flattened(graph), Collector())
        self.variables = {variable.column.name: variable.column for variable in self._declared.variables}

    def compile(self, context: str | None, params: Mapping[str, object], site: Site) -> tuple[Plan, tuple[Column, ...]]:
        parent, unknown = self._parent, list[JobError]()
        if not parent.purpose.is_test and (declared := self._unaided(context, params, site)):
            return declared
        values = dict(self._foreseen(params, site, unknown))
        environment = self._environment(context and site.now(context), values)
        builder = _Builder(self._graph, environment, Aim(ancestors=self._ancestors))
        builder.job.written.update(parent.job.files_for_others())
        compiled = builder.compile()
        returned = self._accept(builder, compiled, site)
        # Columns that were inferred without the values that the child will be given may be the wrong ones.
        if unknown and builder.job.inferred and parent.purpose.waits_for_data:
            unknown[0].awaits_data = True
            raise unknown[0]
        if builder.job.broken and site.linked and not returned:
            compile_job(self._graph, environment, Purpose.CHECK, Aim(ancestors=self._ancestors)).sound()
        return compiled.plan, returned

    def _environment(self, context: str | None, values: Mapping[str, object]) -> Environment:
        job = self._parent.job
        context = context or (job.state.context if job.state.context in self._declared.contexts else None)
        return replace(
            job.environment, context=context, params=values, inferred=None, purpose=self._parent.purpose.whole
        )

    def _accept(self, builder: _Builder, compiled: Compiled, site: Site) -> tuple[Column, ...]:
        job = self._parent.job
        job.written.update(builder.job.files_for_others())
        job.notices.extend(Notice(site.name, f"in {compiled.plan.name}, {notice}") for notice in compiled.notices)
        self._parent.children[site.name] = compiled.sound()
        return builder.job.stores.get(BUFFER, (BUFFER, ()))[1]

    def _unaided(
        self, context: str | None, params: Mapping[str, object], site: Site
    ) -> tuple[Plan, tuple[Column, ...]] | None:
        """A child that declares all its columns needs none of its values, and so no earlier subjob is replayed."""
        job, values = self._parent.job, dict[str, object]()
        for name, formula in params.items():
            with suppress(JobError):
                values |= {name: job.state.resolve(formula)} if is_steady(read_by(formula)) else {}
        environment = self._environment(context and job.settled(context), values).meant_for(Purpose.OFFLINE_CHECK)
        kept = {} if environment.children is None else environment.children
        key = self._graph.model.document, self._graph.folder.resolve(), environment.context, repr(values)
        if key not in kept:
            builder = _Builder(self._graph, environment, Aim(ancestors=self._ancestors))
            kept[key] = builder, builder.compile()
        builder, compiled = kept[key]
        compiled = replace(compiled, errors=[copy(one) for error in compiled.errors for one in each(error)])
        if any(error.awaits_data for error in compiled.errors) and self._parent.purpose is not Purpose.OFFLINE_CHECK:
            return None
        return compiled.plan, self._accept(builder, compiled, site)

    def _foreseen(
        self, params: Mapping[str, object], site: Site, unknown: list[JobError]
    ) -> Iterator[tuple[str, object]]:
        for name, formula in params.items():
            try:
                yield name, site.now(formula)
            except JobError as error:
                unknown += each(error)
