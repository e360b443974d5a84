"""The scene of a job that is being edited."""

from __future__ import annotations

import re

from talend_nb.compiler.graph import NOT_IMPORTED, Graph, Vertex
from talend_nb.components.inputs import InputComponent
from talend_nb.errors import JobError, each
from talend_nb.language.model.job import JobSettings, Layout, Link, Trigger, port_ref
from talend_nb.language.model.values import Name
from talend_nb.notebook.editor.icons import look
from talend_nb.notebook.scene import layout
from talend_nb.notebook.scene.layout import Point
from talend_nb.notebook.scene.shapes import Json, arranged
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT

_LONGEST_TYPE = 22


def scene(graph: Graph) -> Json:
    boxes = {vertex.node.name: group[0].node.name for group in graph.subjobs() for vertex in group}
    nodes = [_node(vertex, boxes[name]) for name, vertex in graph.vertices.items()]
    return arranged(nodes, _links(graph), places(graph))


def pinned(graph: Graph) -> dict[str, Point]:
    """The places that the text gives."""
    positions = (position for block in graph.model.all(Layout) for position in block.positions)
    return {position.node: (position.x, position.y) for position in positions if position.node in graph.vertices}


def places(graph: Graph) -> dict[str, Point]:
    subjobs = ([vertex.node.name for vertex in group] for group in graph.subjobs())
    return layout.places(pinned(graph), layout.tidy(subjobs, _links(graph)))


def usual_context(graph: Graph) -> str:
    given = (
        one.value for settings in graph.model.all(JobSettings) for one in settings.options if one.name == "context"
    )
    return next((value.text if isinstance(value, Name) else str(value) for value in given), DEFAULT_CONTEXT)


def problem(error: JobError) -> Json:
    message = "\n".join(one.message for one in each(error))
    return {"message": message, "hint": error.hint, "line": error.line, "node": error.node, "text": str(error)}


def _node(vertex: Vertex, box: str) -> Json:
    node, (colour, drawing) = vertex.node, look(vertex.component)
    ports = [{"name": p, "ref": port_ref(node.name, p), "reject": reject} for p, reject in vertex.ports.items()]
    type = re.sub(r"[^\w?]", "", node.type.removesuffix(NOT_IMPORTED))
    return {
        "name": node.name,
        "type": node.type,
        "label": label if isinstance(label := vertex.option("label"), str) and label else node.name,
        "caption": type if len(type) <= _LONGEST_TYPE else f"{type[: _LONGEST_TYPE - 2]}…",
        "box": box,
        "colour": colour,
        "drawing": drawing,
        "active": vertex.active,
        "enabled": vertex.option("enabled", True) not in (False, 0),
        "ports": ports,
        "joblet": vertex.joblet is not None,
        "reads": has_schema(vertex),
        "mapper": has_mapper(vertex),
    }


def has_schema(vertex: Vertex) -> bool:
    """Whether it reads columns that can be declared."""
    return vertex.component is not None and issubclass(vertex.component, InputComponent)


def has_mapper(vertex: Vertex) -> bool:
    return vertex.component is not None and {"lookup", "output"} <= set(vertex.component.sections)


def link_id(link: Link) -> str:
    return f"{link.ref}>{link.target}:{link.alias}"


def _link(link: Link, graph: Graph) -> Json:
    reject = graph.vertices[link.source].ports.get(link.port, False)
    words = [link.port] * (link.port != "main") + ["lookup"] * (link.role == "lookup")
    return {
        "id": link_id(link),
        "source": link.source,
        "target": link.target,
        "ref": link.ref,
        "kind": "lookup" if link.role == "lookup" else "reject" if reject else "main",
        "label": " ".join(words),
    }


def trigger_id(trigger: Trigger) -> str:
    return f"{trigger.kind} {trigger.source}>{trigger.target} {trigger.condition.text if trigger.condition else ''}"


def _trigger(trigger: Trigger) -> Json:
    condition = " ".join(trigger.condition.text.split()) if trigger.condition else ""
    label = f"if {condition if len(condition) < 20 else condition[:18] + '…'}" if condition else trigger.kind
    return {
        "id": trigger_id(trigger),
        "source": trigger.source,
        "target": trigger.target,
        "ref": None,
        "kind": "trigger",
        "label": label + " ⚑" * trigger.checkpoint,
        "trigger": trigger.kind,
        "condition": condition,
        "checkpoint": trigger.checkpoint,
    }


def _links(graph: Graph) -> list[Json]:
    return [*(_link(link, graph) for link in graph.links), *map(_trigger, graph.triggers)]
