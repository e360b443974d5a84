"""Draws a scene as SVG. An element is plain data, so that a browser can build it without parsing text as markup."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import chain
from typing import Any

from talend_nb.notebook.scene.layout import Point
from talend_nb.notebook.scene.shapes import MARKS, TILE, UNDER, Json, caption

Element = list[Any]
"""A tag, its attributes, and then its children: elements or text."""

THEME = (files(__package__) / "theme.css").read_text(encoding="utf-8")
_PLAIN_COLOURS = dict(re.findall(r"(--tj-\w+): (#\w+);", THEME.partition("}")[0]))
_LONGEST_LABEL = 18
_PEN: Json = {"fill": "none", "stroke": "#fff", "stroke_linecap": "round", "stroke_linejoin": "round"}


def markup(element: Element | str) -> str:
    if isinstance(element, str):
        return escape("".join(filter(str.isprintable, element)))  # XML has no way to write a control character
    tag, attributes, *children = element
    written = "".join(f' {name}="{markup(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{written}>{''.join(map(markup, children))}</{tag}>"


def document(image: Element) -> str:
    """An image file, which has no theme to follow."""
    return re.sub(r'="var\((--tj-\w+)\)"', lambda found: f'="{_PLAIN_COLOURS[found[1]]}"', markup(image))


def draw(scene: Json, counts: Mapping[str, int | None]) -> Element:
    """`counts` has the rows of each link's `ref`. A node may have a `mark` from MARKS, and a `tip`."""
    at = {node["name"]: (node["x"], node["y"]) for node in scene["nodes"]}
    corners: dict[str, list[Point]] = {}
    for node in scene["nodes"]:
        x, y = at[node["name"]]
        corners.setdefault(node["box"], []).extend([(x - 78, y - 40), (x + 78, y + UNDER + 8)])
    routes = [(link, _route(link, at)) for link in scene["links"]]
    middles = [_middle(route) for _, route in routes]
    captions = [(x + 50 * side, y + 12 * side) for x, y in middles for side in (-1, 1)]
    frame = _around([*chain(*corners.values()), *captions] or [(0, 0)], 6)
    return _element(
        "svg",
        _element("rect", **frame, rx=8, fill=_colour("canvas")),
        *(
            _element("rect", **_around(box, 0), rx=8, fill=_colour("box"), stroke=_colour("border"))
            for box in corners.values()
        ),
        *(_line(link, route) for link, route in routes),
        *(_caption(link, _middle(route), counts.get(link["ref"])) for link, route in routes),
        *map(_node, scene["nodes"]),
        xmlns="http://www.w3.org/2000/svg",
        width=frame["width"],
        height=frame["height"],
        viewBox=" ".join(map(str, frame.values())),
        font_family="system-ui,sans-serif",
        text_anchor="middle",
    )


def face(node: Json) -> Element:
    """What a tile shows, and the caption under its label, around the tile's middle."""
    if "drawing" in node:
        shown = _element(
            "path", d=node["drawing"], transform="scale(1.08) translate(-12 -12)", stroke_width=1.6, **_PEN
        )
    else:
        shown = _element("text", node["figure"], y=4, font_size=12, font_weight=600, fill=_colour("text"))
    under = _element("text", node["caption"], y=UNDER - 5, font_size=10, text_anchor="middle", fill=_colour("muted"))
    return _element("g", shown, under)


def badge(mark: str) -> Element:
    colour, drawing = MARKS[mark]
    disc = _element("circle", r=9, fill=_colour(colour), stroke=_colour("box"))
    return _element("g", disc, _element("path", d=drawing, **_PEN), transform="translate(20 -20)", stroke_width=2)


def _node(node: Json) -> Element:
    label, mark, side = node["label"], node.get("mark"), TILE // 2
    if len(label) > _LONGEST_LABEL:  # names such as Talend's differ only at their end
        label = f"{label[: _LONGEST_LABEL - 5]}…{label[-4:]}"
    return _element(
        "g",
        "tip" in node and _element("title", node["tip"]),
        _element("rect", x=-side, y=-side, width=TILE, height=TILE, rx=8, fill=node["colour"]),
        _element("text", label, y=side + 17, font_size=13, font_weight=600, fill=_colour("text"), class_="name"),
        face(node),
        mark in MARKS and badge(mark),
        transform=f"translate({node['x']} {node['y']})",
        opacity=1 if node["active"] else 0.38,
        class_=f"box {mark or ''}".strip(),
    )


def _route(link: Json, at: Mapping[str, Point]) -> list[Point]:
    ends = [at[link[end]] for end in ("source", "source", "target", "target")]
    return [(x + dx, y + dy) for (x, y), (dx, dy) in zip(ends, link["route"], strict=True)]


def _middle(route: Sequence[Point]) -> Point:
    (x1, y1), (x2, y2) = route[1:3]
    return (x1 + x2) // 2, (y1 + y2) // 2


def _line(link: Json, route: Sequence[Point]) -> Element:
    last, tip = complex(*route[2]), complex(*route[3])
    heading = (tip - last) / abs(tip - last)
    head = [tip - heading * corner for corner in (1, 9 + 4j, 9 - 4j)]
    points = (*(complex(*point) for point in (*route[:2], _middle(route))), last, tip - 7 * heading, *head)
    start, *rest = (f"{point.real:.1f} {point.imag:.1f}" for point in points)
    colour, dashes = _colour(link["colour"]), " ".join(map(str, link["dashes"])) or "none"
    curve = f"M{start}Q{' '.join(rest[:4])}"
    return _element(
        "g",
        _element("path", d=curve, fill="none", stroke=colour, stroke_width=1.7, stroke_dasharray=dashes),
        _element("path", d=f"M{' '.join(rest[4:])}z", fill=colour),
    )


def _caption(link: Json, middle: Point, count: int | None) -> Element:
    lines, (x, y) = caption(link, count), middle
    width, top = 6 * max(map(len, lines), default=0) + 8, y - 6 * len(lines)
    return _element(
        "g",
        _element("rect", x=x - width // 2, y=top, width=width, height=12 * len(lines), rx=3, fill=_colour("box")),
        *(_element("text", line, x=x, y=top + 9.5 + 12 * row) for row, line in enumerate(lines)),
        font_size=10.5,
        fill=_colour(link["ink"]),
    )


def _around(points: Sequence[Point], margin: int) -> Json:
    xs, ys = zip(*points, strict=True)
    x, y = min(xs) - margin, min(ys) - margin
    return {"x": x, "y": y, "width": max(xs) + margin - x, "height": max(ys) + margin - y}


def _colour(name: str) -> str:
    return f"var(--tj-{name})"


def _element(tag: str, *children: Element | str | bool, **attributes: object) -> Element:
    named = {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()}
    return [tag, named, *filter(None, children)]
