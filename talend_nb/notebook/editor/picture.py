"""What a cell shows where no kernel stands behind it: in a saved notebook, a converted one or a terminal."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape

from talend_nb.notebook.scene import svg
from talend_nb.notebook.scene.shapes import Json, caption


def picture(scene: Json, counts: Mapping[str, int], rows: Json | None, notes: Sequence[str], mark: str) -> Json:
    """A MIME bundle. A live editor hides the element that has the class `mark`."""
    text = _outline(scene, counts)
    image = b64encode(svg.document(svg.draw(scene, counts)).encode()).decode()
    parts = [f'<img src="data:image/svg+xml;base64,{image}" alt="{escape(text)}" style="max-width:100%">']
    parts += [f"<pre>{escape(note)}</pre>" for note in notes]
    parts += [_table(rows)] if rows else []
    return {"text/html": f'<div class="{mark}">{"".join(parts)}</div>', "text/plain": "\n\n".join([text, *notes])}


def _outline(scene: Json, counts: Mapping[str, int]) -> str:
    incoming: dict[str, list[str]] = {}
    for link in scene["links"]:
        said = ", ".join(caption(link, counts.get(link["ref"])))
        incoming.setdefault(link["target"], []).append(link["source"] + (f" ({said})" if said else ""))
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
