"""What a cell shows where no kernel stands behind it: in a saved notebook, a converted one or a terminal."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape

from talend_nb.notebook.editor.scene import Json

_INK = {"main": "#7c8595", "lookup": "#2f7fd8", "reject": "#d9534a", "trigger": "#2e9e5b"}
_DASHES = {"lookup": "6 4", "trigger": "2 4"}
_RADIUS = 24


def picture(scene: Json, counts: Mapping[str, int], rows: Json | None, notes: Sequence[str], mark: str) -> Json:
    """A MIME bundle. A live editor hides the element that has the class `mark`."""
    text = _outline(scene, counts)
    image = b64encode(svg(scene, counts).encode()).decode()
    parts = [f'<img src="data:image/svg+xml;base64,{image}" alt="{escape(text)}" style="max-width:100%">']
    parts += [f"<pre>{escape(note)}</pre>" for note in notes]
    parts += [_table(rows)] if rows else []
    return {"text/html": f'<div class="{mark}">{"".join(parts)}</div>', "text/plain": "\n\n".join([text, *notes])}


def svg(scene: Json, counts: Mapping[str, int]) -> str:
    nodes = {node["name"]: node for node in scene["nodes"]}
    boxes: dict[str, list[Json]] = {}
    for node in nodes.values():
        boxes.setdefault(node["box"], []).append(node)
    left, top, width, height = _around(list(nodes.values()) or [{"x": 0, "y": 0}], 10)
    shapes = [f'<rect x="{left}" y="{top}" width="{width}" height="{height}" rx="8" fill="#fff"/>']
    for members in boxes.values():
        x, y, across, down = _around(members, 0)
        shapes.append(f'<rect x="{x}" y="{y}" width="{across}" height="{down}" rx="10" fill="#f3f5f9"/>')
    shapes += [_link(link, nodes, counts.get(link["ref"])) for link in scene["links"]]
    shapes += map(_node, nodes.values())
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="{left} {top} {width} {height}" font-family="system-ui,sans-serif" text-anchor="middle">'
        f"{''.join(shapes)}</svg>"
    )


def _around(nodes: list[Json], margin: int) -> tuple[int, int, int, int]:
    xs, ys = [node["x"] for node in nodes], [node["y"] for node in nodes]
    left, top = min(xs) - 70 - margin, min(ys) - 44 - margin
    return left, top, max(xs) + 70 + margin - left, max(ys) + 68 + margin - top


def _node(node: Json) -> str:
    return (
        f'<g transform="translate({node["x"]} {node["y"]})" opacity="{1 if node["active"] else 0.35}">'
        f'<rect x="-22" y="-22" width="44" height="44" rx="10" fill="{node["colour"]}"/>'
        f'<path transform="translate(-12 -12)" d="{node["drawing"]}" fill="none" stroke="#fff" stroke-width="1.7" '
        'stroke-linecap="round" stroke-linejoin="round"/>'
        f'<text y="39" font-size="13" font-weight="600" fill="#1f2430">{_printable(node["label"])}</text>'
        f'<text y="53" font-size="10" fill="#6b7280">{_printable(node["type"])}</text></g>'
    )


def _printable(text: str) -> str:
    """XML has no way to write a control character."""
    return escape("".join(filter(str.isprintable, text)))


def _link(link: Json, nodes: Mapping[str, Json], count: int | None) -> str:
    source, target, ink = nodes[link["source"]], nodes[link["target"]], _INK[link["kind"]]
    x1, y1, x2, y2 = source["x"] + _RADIUS, source["y"], target["x"] - _RADIUS, target["y"]
    reach, bend = max(40, abs(x2 - x1) // 2), link["bend"]
    if link.get("upright") and y2 > y1:
        x1, y1, x2, y2 = source["x"], y1 + 58, target["x"], y2 - _RADIUS
        course, arrow = f"C{x1 - bend} {y1 + 30} {x2 - bend} {y2 - 30} {x2} {y2 - 6}", "l-4 -8h8z"
        middle = f'x="{(x1 + x2) // 2 - bend * 3 // 4}" y="{(y1 + y2) // 2}"'
    else:
        course, arrow = f"C{x1 + reach} {y1 - bend} {x2 - reach} {y2 - bend} {x2 - 6} {y2}", "l-8 -4v8z"
        middle = f'x="{(x1 + x2) // 2}" y="{(y1 + y2) // 2 - bend * 3 // 4 - 6}"'
    return (
        f'<path d="M{x1} {y1}{course}" fill="none" '
        f'stroke="{ink}" stroke-width="1.6" stroke-dasharray="{_DASHES.get(link["kind"], "none")}"/>'
        f'<path d="M{x2} {y2}{arrow}" fill="{ink}"/>'
        f'<text {middle} font-size="11" fill="#4b5563" stroke="#f3f5f9" stroke-width="4" paint-order="stroke">'
        f"{_printable(_caption(link, count))}</text>"
    )


def _caption(link: Json, count: int | None) -> str:
    rows = "" if count is None else f"{count:,} row{'s' * (count != 1)}"
    return ", ".join(filter(None, [link["label"], rows]))


def _outline(scene: Json, counts: Mapping[str, int]) -> str:
    incoming: dict[str, list[str]] = {}
    for link in scene["links"]:
        caption = _caption(link, counts.get(link["ref"]))
        incoming.setdefault(link["target"], []).append(link["source"] + (f" ({caption})" if caption else ""))
    lines = [
        f"{node['name']}: {node['type']}" + (f" <- {', '.join(links)}" if (links := incoming.get(node["name"])) else "")
        for node in scene["nodes"]
    ]
    return "\n".join(lines) or "An empty job"


def _table(rows: Json) -> str:
    head = "".join(f"<th>{escape(c['name'])}<br><small>{escape(c['type'])}</small></th>" for c in rows["columns"])
    cells = (("<i>null</i>" if cell is None else escape(cell) for cell in row) for row in rows["rows"])
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in cells)
    # The classes keep MathJax from reading "$5 to $6" as a formula.
    return (
        f'<p>First rows of <b>{escape(rows["ref"])}</b></p><table class="tex2jax_ignore mathjax_ignore">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )
