"""Puts a copy of a joblet's components in the place of each of its uses. Inside `good`, `f` becomes `good/f`."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

from talend_nb.compiler.graph import MOST_COMPONENTS, Graph, Vertex, phase_of
from talend_nb.components.joblets import JobletUse
from talend_nb.errors import Collector, DefinitionError
from talend_nb.language.model.job import Joblet, JobletOutput, Link, Node, Trigger

_DEEPEST = 32


def flattened(graph: Graph, inside: tuple[str, ...] = ()) -> Graph:
    """The graph that is compiled. `inside` names the joblets that it lies in."""
    if not any(vertex.joblet for vertex in graph.vertices.values()):
        return graph
    flat = copy(graph)
    flat.vertices, flat.triggers, flat.errors = {}, list(graph.triggers), list(graph.errors)
    for name, original in graph.vertices.items():
        flat.vertices[name] = vertex = replace(original, errors=list(original.errors))
        if vertex.joblet and vertex.active and not vertex.errors:
            problems = Collector()
            with problems.attempt():
                _expand(vertex, vertex.joblet, graph, flat, inside)
            vertex.errors += problems.errors
    flat.arrange()
    _add_entries(graph, flat)
    flat.arrange()
    return flat


def _expand(use: Vertex, joblet: Joblet, graph: Graph, flat: Graph, inside: tuple[str, ...]) -> None:
    if joblet.name in inside:
        raise DefinitionError(f"a joblet cannot use itself: {' -> '.join((*inside, joblet.name))}", use.node.type_span)
    if len(inside) >= _DEEPEST:
        raise DefinitionError(f"joblets are nested more than {_DEEPEST} deep, which is the limit", use.node.type_span)
    inner = flattened(graph.inside(joblet), (*inside, joblet.name))
    if len(flat.vertices) + len(inner.vertices) > MOST_COMPONENTS:
        raise DefinitionError(f"with its joblets, a job can have {MOST_COMPONENTS:,} components at most")
    prefix, given = f"{use.node.name}/", dict(zip(joblet.inputs, use.links, strict=True))
    outputs = []
    for output in (one for one in joblet.statements if isinstance(one, JobletOutput)):
        source, port = inner.port(output.source)
        outputs.append(Link(prefix + source, port, use.node.name, output.name, span=output.span))
    names = {name: name for name in inner.vertices}
    for name, vertex in inner.vertices.items():
        links = [replace(link, source=prefix + link.source, target=prefix + name) for link in vertex.links]
        flat.vertices[prefix + name] = replace(
            vertex,
            node=replace(vertex.node, name=prefix + name),
            links=[replace(given[name], target=prefix + name)] if name in given else links,
            owners={local: prefix + actual for local, actual in (vertex.owners or names).items()},
            dialect=vertex.dialect or inner.dialect(),
        )
    flat.triggers += [replace(t, source=prefix + t.source, target=prefix + t.target) for t in inner.triggers]
    flat.errors += inner.errors
    use.links = outputs or use.links


def _add_entries(graph: Graph, flat: Graph) -> None:
    """A subjob whose joblets hold several gets a component that runs those in turn, and takes over its triggers."""
    leader = {v.node.name: group[0].node.name for group in flat.subjobs() for v in group}
    outer = {v.node.name: group[0].node.name for group in graph.subjobs() for v in group}
    called = {leader[t.target] for t in flat.triggers[len(graph.triggers) :]}
    parts: dict[str, list[str]] = {}
    for group in flat.subjobs():
        name = group[0].node.name
        if phase_of(group) == "main" or name in outer:
            parts.setdefault(outer[name.partition("/")[0]], []).append(name)
    entries = {
        first: f"{first}/(start)" for first, members in parts.items() if len(members) > 1 or members[0] in called
    }
    for index, trigger in enumerate(graph.triggers):
        whole = trigger.kind.startswith("OnSubjob") or graph.vertices[trigger.source].joblet
        source = entries.get(outer[trigger.source], trigger.source) if whole else trigger.source
        flat.triggers[index] = replace(
            trigger, source=source, target=entries.get(outer[trigger.target], trigger.target)
        )
    vertices: dict[str, Vertex] = {}
    for name, vertex in flat.vertices.items():
        if (entry := entries.get(outer.get(name, ""))) and entry not in vertices:
            vertices[entry] = Vertex(
                Node(entry, "joblet", span=vertex.node.span, name_span=vertex.node.name_span), JobletUse
            )
            flat.triggers += [Trigger("Call", entry, part) for part in parts[outer[name]] if part not in called]
        vertices[name] = vertex
    flat.vertices = vertices
