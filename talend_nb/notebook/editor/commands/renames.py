"""Renaming a component, and all that refers to it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from talend_nb.compiler.graph import Vertex
from talend_nb.components.options import options_of
from talend_nb.errors import Span
from talend_nb.expressions.scope import find_name
from talend_nb.language.bodies import plain_name
from talend_nb.language.edits import TextEdits
from talend_nb.language.model.job import Context, Defaults, JobletOutput, JobSettings, Layout, Test, Trigger
from talend_nb.language.model.values import Input
from talend_nb.language.outline import without_comments
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.lineage import mentions
from talend_nb.notebook.scene.shapes import Json


def usual_name(type: str) -> str:
    """`input` for tFileInputDelimited, `filter` for tFilterRow."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z]*", type)]
    ends = [word for word in words if word in ("input", "output")]
    return "_".join(ends or [word for word in words if word != "row"]) or "step"


def rename(work: WorkingCopy, node: str, name: str) -> Json:
    renamed = work.written(node)
    if name.casefold() != node.casefold():
        work.require_free(name)
    keys = renamed.component.keys if renamed.component else ()
    with work.step() as draft:
        draft.replace(renamed.node.name_span, name)
        for vertex in work.graph.vertices.values():
            if node.casefold() in vertex.node.span.text.casefold():
                _follow(draft, vertex, node, name, keys, work.is_java(vertex))
        for statement in (work.joblet or work.job.model).statements:
            for span in _plain_references(statement, node):
                draft.replace(span, name)
            if isinstance(statement, Trigger | Context | Defaults | JobSettings):
                for span in _qualifiers(statement.span, node, keys, False, work.graph.dialect() == "java"):
                    draft.replace(span, name)
    return {"select": [name]}


def inputs_of(vertex: Vertex) -> list[Input]:
    return [*vertex.node.inputs, *(vertex.component.lookup_inputs(vertex.entries) if vertex.component else ())]


def ports_named(statement: object) -> list[Input]:
    """The ports that a test, or the output of a joblet, refers to."""
    if isinstance(statement, Test):
        tables = (table for case in statement.cases for table in (*case.given, *case.expected))
        return list({table.port.span: table.port for table in tables}.values())
    return [statement.source] if isinstance(statement, JobletOutput) else []


def _plain_references(statement: object, node: str) -> Iterator[Span]:
    if isinstance(statement, Trigger):
        yield from (span for span in (statement.source_span, statement.target_span) if find_name(span.text, [node]))
    elif isinstance(statement, Test | JobletOutput):
        named = (one for one in ports_named(statement) if find_name(one.node.partition("/")[0], [node]))
        yield from (one.span.part(0, len(node)) for one in named)
    elif isinstance(statement, Layout):
        yield from (one.span.part(0, len(node)) for one in statement.positions if one.node == node)


def _follow(draft: TextEdits, vertex: Vertex, old: str, new: str, keys: Collection[str], java: bool) -> None:
    as_input = _rename_inputs(draft, vertex, old, new)
    _rename_in_options(draft, vertex, old, new)
    node, inputs = vertex.node, inputs_of(vertex)
    for place in [option.value_span for option in node.options] + ([node.body.span] if node.body else []):
        for span in _qualifiers(place, old, keys, as_input, java):
            if not any(one.span.start <= span.start < one.span.end for one in inputs):
                draft.replace(span, new)


def _rename_inputs(draft: TextEdits, vertex: Vertex, old: str, new: str) -> bool:
    """Returns whether expressions must now call an input by the new name."""
    component = vertex.component
    own = [one for one in inputs_of(vertex) if find_name(one.node, [old])]
    bare = [one for one in own if not one.alias]
    # Code names its inputs in ways of its own, so there the old name stays as an alias.
    verbatim = component is not None and (component.body == "verbatim" or component.verbatim_sections)
    taken = find_name(new, [one.alias for one in vertex.links if one.source != old or one.alias != old])
    aliased = len(bare) == 1 and bool(verbatim or taken)
    for one in own:
        draft.replace(one.span, new + one.span.text[len(one.node) :] + f" as {old}" * (aliased and not one.alias))
    return len(bare) == 1 and not aliased


def _rename_in_options(draft: TextEdits, vertex: Vertex, old: str, new: str) -> None:
    for option in vertex.options[len(vertex.options) - len(vertex.node.options) :]:
        spec = options_of(vertex.component).get(option.name) if vertex.component else None
        if spec and spec.kind in ("component", "connection") and find_name(str(vertex.option(option.name)), [old]):
            draft.replace(option.value_span, new)


def _qualifiers(place: Span, name: str, keys: Collection[str], as_input: bool, java: bool) -> Iterator[Span]:
    """Where the name stands before one of its keys; with `as_input`, before anything."""
    text = without_comments(place.text, java)
    found = {
        mention.span("first")
        for mention in mentions(text, java)
        if mention["second"] and find_name(plain_name(mention["first"]), [name])
        if as_input or find_name(mention["second"], keys)
    }
    quoted = rf"\$\{{\s*({re.escape(name)})\.|\"({re.escape(name)})_(?:{'|'.join(keys) or '$^'})\""
    found |= {match.span(match.lastindex or 0) for match in re.finditer(quoted, text, re.IGNORECASE)}
    return (place.part(*span) for span in found)
