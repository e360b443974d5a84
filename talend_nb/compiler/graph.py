"""The shape of a job: its components, ports, links and subjobs. Finding it needs no data, and survives errors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from talend_nb.compiler.schemas import Schemas
from talend_nb.compiler.triggers import sound_triggers
from talend_nb.components import registry
from talend_nb.components.base import ANY_NUMBER, Component
from talend_nb.components.joblets import JobletInput, joblet_use
from talend_nb.errors import Collector, DefinitionError, JobError, suggest
from talend_nb.expressions.scope import find_name
from talend_nb.language.bodies import entries
from talend_nb.language.library import Library, stamp, with_its_defaults
from talend_nb.language.model.job import Defaults, Joblet, JobModel, JobSettings, Link, Node
from talend_nb.language.model.values import Entry, Input, Name, Option, Value
from talend_nb.language.parser import UNREADABLE, parse_shared
from talend_nb.language.scripts import PackedJob
from talend_nb.runtime.control.order import Order
from talend_nb.runtime.engine import plan
from talend_nb.runtime.engine.plan import Plan, Subjob

MOST_COMPONENTS = 5000
NOT_IMPORTED = "_of_Talend"
"""Ends the type of a component that was kept as Talend had it."""
RESERVED = ("context", "job", "global", "var")


@dataclass
class Vertex:
    node: Node
    component: type[Component] | None = None
    options: tuple[Option, ...] = ()
    """Its type's defaults, then its schema's, then its own."""
    entries: tuple[Entry, ...] = ()
    ports: dict[str, bool] = field(default_factory=dict)
    """For each port, whether it carries rejects."""
    links: list[Link] = field(default_factory=list)
    """Those that come in."""
    errors: list[JobError] = field(default_factory=list)
    linked: bool = True
    """Whether all its inputs were found."""
    active: bool = True
    joblet: Joblet | None = None
    """The joblet that it uses."""
    owners: Mapping[str, str] = field(default_factory=dict)
    """For a copy of a joblet's component, the full names of that joblet's components."""
    dialect: str = ""
    """For such a copy, the dialect of the joblet's file."""

    def option(self, name: str, default: Value = None) -> Value:
        value = next((option.value for option in reversed(self.options) if option.name == name), default)
        return value.text if isinstance(value, Name) else value


class Graph:
    def __init__(
        self, model: JobModel, path: Path | None = None, folder: Path | None = None, packed: PackedJob | None = None
    ):
        """The files that the job names are looked for in the folder of `path`, or else in `folder`.

        The job of an exported script looks for none: they are `packed` with it.
        """
        self.path, self.packed = path, packed
        self.folder = (path.parent if path else folder or Path()).resolve()
        problems = Collector()
        library = Library(problems)
        if path:
            library.stamps[path.resolve()] = stamp(path)  # it may be used back
        self.model = model = library.joined(model, self.folder, packed.uses if packed else None)
        self.used = library.models
        self.library_errors = problems.errors
        self._stamps = library.stamps
        self.vertices: dict[str, Vertex] = {}
        self.errors = list(self.library_errors)
        """Those that belong to no one component."""
        nodes = model.all(Node)
        if len(nodes) > MOST_COMPONENTS:
            self.errors.append(DefinitionError(f"a job can have {MOST_COMPONENTS:,} components at most"))
            nodes = []
        self.schema_problems = Collector()
        self.schemas = Schemas(model, self.schema_problems)
        self.joblets = self._read_joblets()
        self._defaults = self._read_defaults()
        self._settings = {option.name: option.value for s in model.all(JobSettings) for option in s.options}
        taken = set(RESERVED)
        for node in nodes:
            if node.name.casefold() in taken:
                why = "is reserved" if node.name.casefold() in RESERVED else "is already the name of a component"
                self.errors.append(DefinitionError(f'"{node.name}" {why}', node.name_span, "Choose another name."))
            else:
                taken.add(node.name.casefold())
                self.vertices[node.name] = self._vertex(node)
        for vertex in self.vertices.values():
            self._link(vertex)
        self.order = self._order()
        """Every component after those that feed it."""
        problems = Collector()
        self.triggers = sound_triggers(self, problems)
        """Those that have no errors, in the order of the text."""
        self.errors += problems.errors
        self.arrange()

    @staticmethod
    def unpacked(job: PackedJob) -> Graph:
        model, errors = parse_shared(job.document)
        graph = Graph(model, packed=job)
        graph.errors += errors
        return graph

    def arrange(self) -> None:
        """Works out what follows from the components, links and triggers."""
        self.order = self._order()
        for vertex in self.order:
            self._settle_activity(vertex)
        self.sequence = self._sequence()
        """The active subjobs, in the order in which each can first run."""

    def is_stale(self) -> bool:
        """Whether a file that it uses has changed."""
        return any(stamp(path) != known for path, known in self._stamps.items())

    def inside(self, joblet: Joblet) -> Graph:
        """The graph of a joblet's components, with one of the type INPUT for each of its inputs."""
        places: dict[str, Any] = dict.fromkeys(("span", "header_span", "name_span", "type_span"), joblet.header_span)
        inputs = (Node(name, JobletInput.talend_name, **places) for name in joblet.inputs)
        statements = (*(joblet.defaults or ()), *inputs, *joblet.statements)
        return Graph(JobModel(statements, joblet.span.document, tuple(self.joblets.values())), folder=self.folder)

    @property
    def links(self) -> list[Link]:
        return [link for vertex in self.vertices.values() for link in vertex.links]

    def dialect(self, vertex: Vertex | None = None) -> str:
        value = (
            (vertex and (vertex.option("expressions") or vertex.dialect)) or self._settings.get("expressions") or "sql"
        )
        return str(value.text if isinstance(value, Name) else value).lower()

    def port(self, input: Input) -> tuple[str, str]:
        """The component and port that a reference means."""
        name = find_name(input.node, self.vertices)
        if name is None:
            hint = suggest(input.node, self.vertices, "components")
            raise DefinitionError(f'there is no component "{input.node}"', input.span.part(0, len(input.node)), hint)
        vertex = self.vertices[name]
        port = find_name(input.port, vertex.ports) if input.port else next(iter(vertex.ports), None)
        if port is None and (
            vertex.component is None
            or vertex.errors
            or (not vertex.ports and vertex.component.ports and not vertex.component.sees_row)
        ):
            return name, input.port or "main"  # its own errors say why
        if port is None:
            problem = f'has no port "{input.port}"' if vertex.ports else "gives no rows"
            raise DefinitionError(f"{name} {problem}", input.span, suggest(input.port or "", vertex.ports, "ports"))
        return name, port

    def subjobs(self) -> list[list[Vertex]]:
        """The groups that data links join, in text order; within each, in `order`."""
        leader = {name: name for name in self.vertices}

        def find(name: str) -> str:
            while leader[name] != name:
                leader[name] = name = leader[leader[name]]
            return name

        for link in self.links:
            leader[find(link.target)] = find(link.source)
        groups: dict[str, list[Vertex]] = {find(name): [] for name in self.vertices}
        for vertex in self.order:
            groups[find(vertex.node.name)].append(vertex)
        return list(groups.values())

    def _sequence(self) -> list[list[Vertex]]:
        """Also disables what only disabled components trigger."""
        groups = {group[0].node.name: group for group in self.subjobs()}
        outlines = []
        for name, group in groups.items():
            ports = dict.fromkeys((vertex.node.name for vertex in group), "")
            outlines.append(Subjob(name, (), ports, phase=phase_of(group)))
        wires = [plan.SubjobTrigger(t.kind, t.source, t.target) for t in self.triggers]
        everything = Order(Plan("", tuple(outlines), triggers=tuple(wires)))
        phases = sorted({outline.phase for outline in outlines}, key=lambda p: (p != "prejob", p != "main", p))
        roots = [root for phase in phases for root in everything.roots(phase)]
        live = tuple(wire for wire in wires if self._passes_on(wire))
        reached = [groups[s.name] for s in Order(Plan("", tuple(outlines), triggers=live)).reached(roots)]
        alive = {vertex.node.name for group in reached for vertex in group}
        for name, vertex in self.vertices.items():
            vertex.active &= name in alive
        return [active for group in reached if (active := [vertex for vertex in group if vertex.active])]

    def _passes_on(self, trigger: plan.SubjobTrigger) -> bool:
        return self.vertices[trigger.source].active and self.vertices[trigger.target].active

    def upstream(self, names: Iterable[str], ends: Container[str] = ()) -> set[str]:
        """The components, and all that feed them, going no further back than the `ends`."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [link.source for link in self.vertices[name].links if name not in ends]
        return found

    def _read_joblets(self) -> dict[str, Joblet]:
        joblets: dict[str, Joblet] = {}
        for joblet in self.model.all(Joblet):
            if joblet.name in joblets or registry.find(joblet.name):
                kind = "joblet" if joblet.name in joblets else "component type"
                message = f'"{joblet.name}" is already the name of a {kind}'
                self.errors.append(DefinitionError(message, joblet.header_span, "Choose another name."))
            else:
                joblets[joblet.name] = with_its_defaults(joblet, self.model) if joblet.defaults is None else joblet
        return joblets

    def _component(self, node: Node) -> type[Component] | None:
        if joblet := self.joblets.get(node.type):
            return joblet_use(joblet.name, len(joblet.inputs), joblet.outputs)
        if node.type == JobletInput.talend_name and node.type_span == node.header_span:
            return JobletInput
        return None if node.type == UNREADABLE else registry.find(node.type)

    def _read_defaults(self) -> dict[type[Component], list[Option]]:
        defaults: defaultdict[type[Component], list[Option]] = defaultdict(list)
        for statement in self.model.all(Defaults):
            if component := registry.find(statement.type):
                defaults[component] += statement.options
            else:
                self.errors.append(_unknown_type(statement))
        return defaults

    def _vertex(self, node: Node) -> Vertex:
        component = self._component(node)
        if component is None:
            return Vertex(
                node,
                options=node.options,
                errors=[] if node.type == UNREADABLE else [_unknown_type(node, self.joblets)],
            )
        carried = self.schemas.reading_options(node.option("schema"), component)
        given = (*self._defaults.get(component, ()), *carried, *node.options)
        options = tuple(replace(one, name=component.spellings.get(one.name, one.name)) for one in given)
        vertex, problems = Vertex(node, component, options, joblet=self.joblets.get(node.type)), Collector()
        if component.body == "lines":
            java = self.dialect(vertex) == "java"
            vertex.entries = entries(node.body, problems, component.sections, java, component.verbatim_sections)
        elif component.body == "none" and node.body:
            problems.errors.append(DefinitionError(f"{node.type} takes no indented lines", node.body.part(0).span))
        vertex.errors = problems.errors
        if node.inputs or not component.sees_row or component.gives_rows_alone:
            vertex.ports = component.port_roles(vertex.entries)
        return vertex

    def _link(self, vertex: Vertex) -> None:
        node, component, problems = vertex.node, vertex.component, Collector()
        mains = node.inputs[: component.main_inputs if component else None]
        lookups = [*node.inputs[len(mains) :], *(component.lookup_inputs(vertex.entries) if component else ())]
        for role, input in [*(("main", one) for one in mains), *(("lookup", one) for one in lookups)]:
            with problems.attempt():
                source, port = self.port(input)
                alias = input.alias or _alias(source, port, [*mains, *lookups])
                if find_name(alias, (link.alias for link in vertex.links)) or alias.casefold() in RESERVED:
                    hint = f"Give it another name: {input.ref} as other."
                    raise DefinitionError(f'the name "{alias}" is already in use here', input.span, hint)
                vertex.links.append(Link(source, port, node.name, alias, role, span=input.span))
        fewest, most = component.input_count if component else (0, ANY_NUMBER)
        if len(node.inputs) < fewest:
            hint = f"Name it first in the brackets: {node.type}(orders, ...)."
            problems.errors.append(
                DefinitionError(
                    f"{node.type} needs {'an input' if fewest == 1 else f'{fewest} inputs'}", node.type_span, hint
                )
            )
        elif len(node.inputs) > most:
            hint = "Join flows with a lookup in a tMap, or with tUnite." if most else "An option is written name=value."
            amount = {0: "no input", 1: "one input"}.get(most, f"{most} inputs")
            problems.errors.append(DefinitionError(f"{node.type} takes {amount}", node.inputs[most].span, hint))
        vertex.linked = not problems.errors
        vertex.errors += problems.errors

    def _order(self) -> list[Vertex]:
        while True:
            sources = {name: [link.source for link in vertex.links] for name, vertex in self.vertices.items()}
            try:
                TopologicalSorter(sources).prepare()
                break
            except CycleError as error:
                cycle = error.args[1]
                vertex = self.vertices[cycle[1]]
                link = next(link for link in vertex.links if link.source == cycle[0])
                vertex.links.remove(link)
                vertex.linked = False
                vertex.errors.append(DefinitionError(f"rows go round in a circle: {' -> '.join(cycle)}", link.span))
        order: dict[str, Vertex] = {}
        pending = list(reversed(self.vertices))
        while pending:
            if missing := [source for source in sources[pending[-1]] if source not in order]:
                pending.append(missing[0])
            else:
                name = pending.pop()
                order[name] = self.vertices[name]
        return list(order.values())

    def _settle_activity(self, vertex: Vertex) -> None:
        feeding = [self.vertices[link.source].active for link in vertex.links if link.role == "main"]
        vertex.active &= vertex.option("enabled", True) not in (False, 0) and (any(feeding) or not feeding)


def phase_of(group: list[Vertex]) -> str:
    return next((v.component.phase for v in group if v.component and v.component.phase != "main"), "main")


def _alias(source: str, port: str, inputs: list[Input]) -> str:
    """An input goes by its component's name, or by its port's if that component gives several of the inputs."""
    return port if sum(one.node == source and not one.alias for one in inputs) > 1 else source


def _unknown_type(statement: Node | Defaults, joblets: Iterable[str] = ()) -> DefinitionError:
    hint = suggest(statement.type, [*registry.all_components(), *joblets], "components")
    message, type = f'there is no component type "{statement.type}"', statement.type.removesuffix(NOT_IMPORTED)
    if type != statement.type:
        message, hint = (
            f"Talend's {type} could not be imported",
            "Its settings stand under it. Write it anew from them.",
        )
    return DefinitionError(message, statement.type_span, hint).about(type)
