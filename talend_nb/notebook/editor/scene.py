"""A job as it is drawn, in plain data that both the canvas and the static picture read."""

from __future__ import annotations

from collections import Counter
from typing import Any

from talend_nb.compiler.graph import Graph, Vertex
from talend_nb.components.inputs import InputComponent
from talend_nb.errors import JobError, each
from talend_nb.language.model.job import JobSettings, Link, Trigger, port_ref
from talend_nb.language.model.values import Name
from talend_nb.notebook.editor.icons import look
from talend_nb.notebook.scene.layout import COLUMN, Point, places
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT

Json = dict[str, Any]
_BEND, _GAP = 56, 38


def scene(graph: Graph) -> Json:
    at = places(graph)
    boxes = {vertex.node.name: group[0].node.name for group in graph.subjobs() for vertex in group}
    sizes = Counter(boxes.values())
    triggers = [_trigger(one, at, sizes[boxes[one.source]] == 1) for one in graph.triggers]
    return {
        "nodes": [_node(vertex, at[name], boxes[name]) for name, vertex in graph.vertices.items()],
        "links": _bent([*(_link(link, graph, at) for link in graph.links), *triggers], at),
    }


def usual_context(graph: Graph) -> str:
    given = (
        one.value for settings in graph.model.all(JobSettings) for one in settings.options if one.name == "context"
    )
    return next((value.text if isinstance(value, Name) else str(value) for value in given), DEFAULT_CONTEXT)


def problem(error: JobError) -> Json:
    message = "\n".join(one.message for one in each(error))
    return {"message": message, "hint": error.hint, "line": error.line, "node": error.node, "text": str(error)}


def _node(vertex: Vertex, at: Point, box: str) -> Json:
    node, (colour, drawing) = vertex.node, look(vertex.component)
    ports = [{"name": p, "ref": port_ref(node.name, p), "reject": reject} for p, reject in vertex.ports.items()]
    return {
        "name": node.name,
        "type": node.type,
        "label": label if isinstance(label := vertex.option("label"), str) and label else node.name,
        "x": at[0],
        "y": at[1],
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


def _link(link: Link, graph: Graph, at: dict[str, Point]) -> Json:
    (x1, y1), (x2, y2) = at[link.source], at[link.target]
    reject = graph.vertices[link.source].ports.get(link.port, False)
    words = [link.port] * (link.port != "main") + ["lookup"] * (link.role == "lookup")
    return {
        "id": link_id(link),
        "source": link.source,
        "target": link.target,
        "ref": link.ref,
        "kind": "lookup" if link.role == "lookup" else "reject" if reject else "main",
        "label": " ".join(words),
        "upright": abs(y2 - y1) > 90 and abs(x2 - x1) < 70,
    }


def trigger_id(trigger: Trigger) -> str:
    return f"{trigger.kind} {trigger.source}>{trigger.target} {trigger.condition.text if trigger.condition else ''}"


def _trigger(trigger: Trigger, at: dict[str, Point], lone: bool) -> Json:
    (x1, y1), (x2, y2) = at[trigger.source], at[trigger.target]
    condition = " ".join(trigger.condition.text.split()) if trigger.condition else ""
    label = f"if {condition if len(condition) < 20 else condition[:18] + '…'}" if condition else trigger.kind
    return {
        "id": trigger_id(trigger),
        "source": trigger.source,
        "target": trigger.target,
        "ref": None,
        "kind": "trigger",
        "label": label + " ⚑" * trigger.checkpoint,
        "upright": abs(y2 - y1) > 90 and not (lone and x2 - x1 > 100),
        "trigger": trigger.kind,
        "condition": condition,
        "checkpoint": trigger.checkpoint,
    }


def _bent(links: list[Json], at: dict[str, Point]) -> list[Json]:
    """Bends a link that would lie on another, or pass through a component. A long arch clears the shorter ones."""
    seen = Counter[frozenset[str]]()
    arches: list[tuple[int, int, int, int]] = []
    bends = {}
    for link in sorted(links, key=lambda link: at[link["target"]][0] - at[link["source"]][0]):
        (x1, y1), (x2, y2) = at[link["source"]], at[link["target"]]
        long = x2 - x1 > COLUMN
        level = long and abs(y1 - y2) < 30 and any(x1 < x < x2 and abs(y - y1) < 30 for x, y in at.values())
        upright = abs(x1 - x2) < 30 and any(min(y1, y2) < y < max(y1, y2) and abs(x - x1) < 30 for x, y in at.values())
        pair = frozenset((link["source"], link["target"]))
        bend = 2 * _BEND * upright + seen[pair] * _GAP
        if level:
            under = (high for left, right, y, high in arches if left < x2 and x1 < right and abs(y - y1) < 30)
            bend = max(under, default=_BEND - _GAP) + _GAP
            arches.append((x1, x2, y1, bend))
        bends[link["id"]] = bend
        seen[pair] += 1
    return [{**link, "bend": bends[link["id"]]} for link in links]
