"""The scene: where each component and link lies, and what it looks like.

A node has a `name`, the name of its subjob's `box`, a `label`, a `caption` under that, a `colour`, whether it is
`active`, and either a `drawing` or a `figure` to show on its tile. A link has an `id`, a `source`, a `target`, a `kind`
and a `label`. Other keys are passed on. Colours that depend on the theme go by their names in theme.css.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from talend_nb.notebook.scene.layout import COLUMN, Point

Json = dict[str, Any]
TILE = 44
UNDER = 58
"""How far below the middle of a tile its captions end."""
MARKS = {
    "FAULTY": ("danger", "M0 -4v4.5M0 4v.1"),
    "FAILED": ("danger", "M-3 -3l6 6M3 -3l-6 6"),
    "CRASHED": ("danger", "M-3 -3l6 6M3 -3l-6 6"),
    "COMPLETED": ("success", "M-3.5 0l2.5 2.8 4.5-5.3"),
    "RUNNING": ("accent", "M-1.5 -3v6l4-3z"),
    "STOPPED": ("muted", "M-2 -2h4v4h-4z"),
    "NOTICE": ("lookup", "M0 -4v.1M0 -.5v4.5"),
}
"""The colour and the drawing of the badge for each state."""
_LINES: dict[str, Json] = {
    "main": {"colour": "link", "ink": "muted", "dashes": []},
    "lookup": {"colour": "lookup", "ink": "muted", "dashes": [6, 4]},
    "reject": {"colour": "danger", "ink": "danger", "dashes": []},
    "trigger": {"colour": "success", "ink": "success", "dashes": [2, 3]},
    "error": {"colour": "danger", "ink": "danger", "dashes": [2, 3]},
}
_BEND, _GAP = 56, 38


def arranged(nodes: Sequence[Json], links: Sequence[Json], at: Mapping[str, Point]) -> Json:
    sizes = Counter(node["box"] for node in nodes)
    lone = {node["name"] for node in nodes if sizes[node["box"]] == 1}
    bends = _bends(links, at)
    return {
        "nodes": [{**node, "x": at[node["name"]][0], "y": at[node["name"]][1]} for node in nodes],
        "links": [_link(link, at, bends[link["id"]], link["source"] in lone) for link in links],
    }


def _link(link: Json, at: Mapping[str, Point], bend: int, lone: bool) -> Json:
    """Its `route` is its start and a control point, from its source; then a control point and its end, from its target.

    The curve is two parabolas, which meet halfway between the control points.
    """
    (x1, y1), (x2, y2), side = at[link["source"]], at[link["target"]], TILE // 2
    dx, dy = x2 - x1, y2 - y1
    sideways = (lone and dx > 100) if link["kind"] == "trigger" else abs(dx) >= 70
    if sideways or abs(dy) <= 90:
        # A link that changes rows turns early, to keep clear of the caption of one that goes straight on.
        reach = side + max(14, min(50, abs(dx) // 10))
        route = [(side, 0), (reach, -bend), (-reach, -bend), (-side, 0)]
    else:
        # It leaves from under the captions, and arrives on top; or the other way round.
        out, into, pull = (UNDER, -side, 24) if dy > 0 else (-side, UNDER, -24)
        route = [(0, out), (-bend, out + pull), (-bend, into - pull), (0, into)]
    line = _LINES["error" if link.get("trigger", "").endswith("Error") else link["kind"]]
    return {**link, **line, "bend": bend, "route": route}


def _bends(links: Sequence[Json], at: Mapping[str, Point]) -> dict[str, int]:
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
    return bends


def caption(link: Json, count: int | None) -> list[str]:
    rows = "" if count is None else f"{count:,} row{'s' * (count != 1)}"
    return [line for line in (link["label"], rows) if line]
