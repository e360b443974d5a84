"""The scene of a run, from its rows of `component_log`: the log has no job text, and so no types or places."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

from talend_nb.notebook.scene.layout import tidy
from talend_nb.notebook.scene.shapes import Json, arranged
from talend_nb.notebook.scene.svg import Element, draw


def heat_map(components: Sequence[Json]) -> Element:
    """Each tile has the colour and the share of the time that its component worked."""
    total = sum(one["work_ms"] for one in components) or 1
    nodes = {one["component"]: _node(one, total) for one in components}
    links = [link for one in components for link in _links(one) if link["source"] in nodes]
    sources: dict[str, list[str]] = {name: [] for name in nodes}
    for link in links:
        sources[link["target"]] += [link["source"]] * (link["kind"] != "trigger")
    # The log does not tell lookups from main inputs, but the main one comes first.
    later = {source for own in sources.values() for source in own[1:]}
    subjobs: dict[str, list[str]] = {node["box"]: [] for node in nodes.values()}
    for name in sorted(
        TopologicalSorter(sources).static_order(), key=lambda name: bool(sources[name]) or name in later
    ):
        subjobs[nodes[name]["box"]].append(name)
    counts = {ref: rows for one in components for ref, rows in zip(one["inputs"], one["rows_in"], strict=True)}
    return draw(arranged(list(nodes.values()), links, tidy(subjobs.values(), links)), counts)


def heat(share: float) -> str:
    return f"color-mix(in srgb, var(--tj-heat) {round(12 + share * 63)}%, var(--tj-canvas))"


def _node(one: Json, total: float) -> Json:
    name, spent = one["component"], one["work_ms"]
    return {
        "name": name,
        "label": name,
        "box": one["subjob"] or name,
        "caption": f"{spent / 1000:,.1f} s" if spent >= 1000 else f"{spent:.{int(spent < 10)}f} ms",
        "figure": f"{spent / total:.0%}",
        "colour": one["heat"],
        "active": True,
        "mark": one["state"],
        "tip": f"{name}: {one['state']}",
    }


def _links(one: Json) -> Iterator[Json]:
    ends = [*(("main", ref) for ref in one["inputs"]), *(("trigger", name) for name in one["triggered_by"])]
    for number, (kind, ref) in enumerate(ends):
        source, _, port = ref.partition(".")
        link = {"id": f"{one['component']} {number}", "source": source, "target": one["component"], "label": port}
        yield {**link, "kind": "reject" if port == "reject" else kind, "ref": ref if kind == "main" else None}
