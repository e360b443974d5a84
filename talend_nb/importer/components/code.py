"""How Talend's components that hold Java are imported. Their imports are left out: an unknown class fails the check."""

from __future__ import annotations

import re

from talend_nb.importer.studio.columns import lax
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.outline import without_comments
from talend_nb.language.printer import block


@imports("tJava")
def java(part: Part) -> None:
    part.write(part.code("CODE"))


def _distant_links(part: Part, code: str) -> set[str]:
    """Talend's code can read any link of its subjob. Ours would take such a name for that of the output."""
    draft, named = (
        part.draft,
        set(re.findall(r"(?<![\w.])(\w+)\s*\.", re.sub(r'"(?:\\.|[^"\\\n])*"', "", without_comments(code, java=True)))),
    )
    distant = (wire for wire in draft.wires if wire.carries_rows and part.node.name not in (wire.source, wire.target))
    return named & {wire.name for wire in distant if draft.nodes[wire.target].type != "tFlowToIterate"}


def _rows(part: Part, code: str, propagate: bool) -> None:
    fields = tuple(map(lax, part.fields()))
    if distant := _distant_links(part, code):
        part.refuse("CODE", f"reads the link {min(distant)}, which is not its own")
    if propagate and fields == part.input.fields:
        part.write(code)
    else:
        part.write(code, schema=part.schema(fields) if fields else None, propagate=propagate or not fields)
    part.gives(fields or part.input.fields)


@imports("tJavaRow")
def java_row(part: Part) -> None:
    """A column that is not assigned is blank, where Talend keeps its value from the row before."""
    _rows(part, part.code("CODE"), propagate=False)


@imports("tJavaFlex")
def java_flex(part: Part) -> None:
    part.ignore("Version_V2_0 Version_V3_2 Version_V4.0")
    codes = {name: part.code(f"CODE_{name.upper()}") for name in ("start", "main", "end")}
    sections = [block(name, [code]) for name, code in codes.items() if code.strip()]
    _rows(part, "\n".join(sections), propagate=part.flag("DATA_AUTO_PROPAGATE") and bool(part.inputs))


@imports("tLibraryLoad")
def library_load(part: Part) -> None:
    """Nothing is loaded. A job that uses the library's classes is not ready."""
    part.remarks.append(f"In Talend this loaded {part.raw('LIBRARY')}.")
    part.write(becomes="tJava")


@imports("tMsgBox")
def message_box(part: Part) -> None:
    """The message is printed, and nothing waits for a click."""
    part.allow("BUTTONS", "0")
    message = part.java("MESSAGE") or '""'
    part.write(f"System.out.println({message});", becomes="tJavaRow" if part.inputs else "tJava")
