"""Making, changing and cutting links and triggers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from talend_nb.compiler.graph import Vertex
from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.language.bodies import NAME, plain_name
from talend_nb.language.model.job import TRIGGER_KINDS, Link, Trigger, port_ref
from talend_nb.language.model.values import NOWHERE, Clause, Code, Field, Input, Section
from talend_nb.language.printer import print_name
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, refusal, unused
from talend_nb.notebook.editor.lineage import mentions, sections
from talend_nb.notebook.editor.scene import has_mapper, problem, trigger_id
from talend_nb.notebook.scene.shapes import Json

NEW_OUTPUT = "+"
"""As a port: an output that a tMap is given for the purpose."""


def link(work: WorkingCopy, source: str, target: str) -> Json:
    """The rows of the port `source` become an input of `target`, or a lookup if it has its input."""
    name, _, port = source.partition(".")
    _require_linkable(work, work.known(name), work.known(target))
    if port == NEW_OUTPUT or not work.vertex(name).ports:
        source = _new_output(work, work.vertex(name))
    given, vertex = _input(work, source), work.known(target)
    assert vertex.component
    full = len(vertex.node.inputs) >= vertex.component.input_count[1]
    if not has_mapper(vertex) and any((one.source, one.port) == work.graph.port(given) for one in vertex.links):
        raise JobError(f"{target} already takes the rows of {source}")
    aliases = [one.alias for one in vertex.links]
    if find_name(name, [*aliases, *(one.source for one in vertex.links)]):
        given = replace(given, alias=unused(given.port or name, aliases))
    elif not full and (orphan := _unbound_name(work, vertex)) and orphan.casefold() != name.casefold():
        given = replace(given, alias=orphan)
    triggers = len(work.graph.triggers)
    if full:
        above = (i for i, one in enumerate(vertex.entries) if isinstance(one, Section) and one.keyword != "lookup")
        at = next(above, len(vertex.entries))
        work.set_entries(vertex, [*vertex.entries[:at], Section("lookup", given), *vertex.entries[at:]])
    else:
        with work.step() as draft:
            draft.change(vertex.node, replace(vertex.node, inputs=(*vertex.node.inputs, given)))
    if len(work.graph.triggers) < triggers:
        hint = "Rows pass only within a subjob, and a subjob cannot trigger itself."
        raise JobError(f"a trigger already runs between the subjobs of {name} and {target}", hint=hint)
    return {"lookup": full}


def first_port(work: WorkingCopy, name: str) -> str:
    vertex = work.vertex(name)
    return port_ref(name, next(iter(vertex.ports))) if vertex.ports else _new_output(work, vertex)


def switch_port(work: WorkingCopy, link: str, port: str) -> None:
    found = work.link(link)
    repoint(work, found, port_ref(found.source, port))


def make_main(work: WorkingCopy, link: str) -> None:
    """A lookup changes places with the main input, and its keys are turned round."""
    found = work.link(link)
    vertex = work.known(found.target)
    section = next(one for one in sections(vertex, "lookup") if one.subject and one.subject.span == found.span)
    main = next((one for one in vertex.links if one.role == "main"), None)
    assert section.subject
    keys = []
    for line in section.entries if main else ():
        value = line.value.text if isinstance(line, Field) and line.value else ""
        if not isinstance(line, Field) or not (main and (plain := re.fullmatch(rf"{main.alias}\.({NAME})", value))):
            raise JobError("only a lookup that is joined on plain columns can become the main input")
        keys.append(Field(plain_name(plain[1]), value=Code(f"{found.alias}.{print_name(line.name)}")))
    swapped = [replace(section, subject=old, entries=tuple(keys)) for old in vertex.node.inputs[:1]]
    with work.step() as draft:
        draft.change(vertex.node, replace(vertex.node, inputs=(replace(section.subject, span=NOWHERE),)))
        entries = [new for one in vertex.entries for new in (swapped if one is section else [one])]
        draft.change_lines(vertex.node, vertex.entries, entries)


def repoint(work: WorkingCopy, link: Link, source: str) -> None:
    """The link's rows come from another port. Expressions go on calling them what they did."""
    vertex, given = work.vertex(link.target), _input(work, source)
    others = [one for one in vertex.links if one is not link]
    clashes = find_name(given.node, [name for one in others for name in (one.alias, one.source)])
    if clashes or (given.node != link.alias and (_names(vertex, link.alias) or re.search(r"\sas\s", link.span.text))):
        given = replace(given, alias=link.alias)
    _rewire(work, {link.target: {link.span.start: given}})


def unlink(work: WorkingCopy, links: Sequence[Link]) -> None:
    changes: dict[str, dict[int, Input | None]] = {}
    for one in links:
        changes.setdefault(one.target, {})[one.span.start] = None
    _rewire(work, changes)


def _rewire(work: WorkingCopy, changes: dict[str, dict[int, Input | None]]) -> None:
    """For each component, what becomes of the inputs that are written at some places."""
    with work.step() as draft:
        for name, replacements in changes.items():
            vertex = work.vertex(name)
            inputs = tuple(new for old in vertex.node.inputs if (new := _rewired(vertex, old, replacements)))
            draft.change(vertex.node, replace(vertex.node, inputs=inputs))
            entries = list(vertex.entries)
            for section in sections(vertex, "lookup"):
                if section.subject:
                    at, subject = entries.index(section), _rewired(vertex, section.subject, replacements)
                    entries[at : at + 1] = [replace(section, subject=subject)] if subject else []
            if entries != list(vertex.entries):
                draft.change_lines(vertex.node, vertex.entries, entries)


def _rewired(vertex: Vertex, old: Input, replacements: dict[int, Input | None]) -> Input | None:
    if old.span.start in replacements:
        new = replacements[old.span.start]
        return new and replace(new, span=old.span)
    link = next((one for one in vertex.links if one.span.start == old.span.start), None)
    # It goes by its port's name only while its component gives several of the inputs.
    return replace(old, alias=link.alias) if link and not old.alias and link.alias != link.source else old


def _input(work: WorkingCopy, ref: str) -> Input:
    node, _, port = ref.partition(".")
    node, port = work.graph.port(Input(node, port or None))
    return Input(node, None if port == "main" else port)


def _require_linkable(work: WorkingCopy, source: Vertex, target: Vertex) -> None:
    assert target.component
    first, second, most = source.node.name, target.node.name, target.component.input_count[1]
    if source is target:
        raise JobError("a component cannot feed itself")
    if not source.ports and not has_mapper(source):
        raise JobError(f"{first} gives no rows")
    if not most:
        raise JobError(f"{second} is a {target.node.type}, which takes no input")
    if second in work.graph.upstream([first]):
        raise JobError(f"{second} already feeds {first}, so rows would go round in a circle")
    if len(target.node.inputs) >= most and not has_mapper(target):
        raise JobError(f"{second} already has its input", hint="Join flows with a tMap, or stack them with tUnite.")


def _new_output(work: WorkingCopy, vertex: Vertex) -> str:
    name = unused("out", vertex.ports)
    main = next((one.alias for one in vertex.links if one.role == "main"), None)
    lines = (Clause("", Code(f"{main}.*")),) if main else ()
    work.set_entries(vertex, [*vertex.entries, Section("output", Input(name), entries=lines)])
    return f"{vertex.node.name}.{name}"


def _names(vertex: Vertex, alias: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w.]){re.escape(alias)}\b", vertex.node.span.text.partition(")")[2]))


def _unbound_name(work: WorkingCopy, vertex: Vertex) -> str | None:
    """The one name that a tMap's expressions use for an input which it no longer has."""
    if not has_mapper(vertex):
        return None
    known = {"var", "context", "job", "global", "error", *(one.alias.casefold() for one in vertex.links)}
    lines = (line for one in vertex.entries for line in (one.entries if isinstance(one, Section) else [one]))
    found = {
        mention["first"]
        for line in lines
        for mention in mentions(line.span.text, work.is_java(vertex))
        if mention["second"] and not mention["call"] and not mention["second"].isupper()
    }
    orphans = [name for name in found if name.casefold() not in known]
    return orphans[0] if len(orphans) == 1 else None


def trigger(work: WorkingCopy, kind: str, source: str, target: str, condition: str | None = None) -> None:
    last = next(reversed(work.model.all(Trigger)), None)
    count = len(work.graph.triggers)
    with work.step() as draft:
        draft.add(Trigger(kind, source, target, Code(condition or "true") if kind == "RunIf" else None), last)
    _require_triggers(work, count + 1)


def change_trigger(work: WorkingCopy, link: str, **changes: Any) -> None:
    """Sets its `condition` or its `checkpoint`."""
    if not (old := next((one for one in work.graph.triggers if trigger_id(one) == link), None)):
        raise JobError("that trigger is not there any more")
    condition = Code(changes["condition"]) if "condition" in changes else old.condition
    count = len(work.graph.triggers)
    with work.step() as draft:
        draft.change(old, replace(old, condition=condition, checkpoint=changes.get("checkpoint", old.checkpoint)))
    _require_triggers(work, count)


def _require_triggers(work: WorkingCopy, count: int) -> None:
    if len(work.graph.triggers) < count:
        # With no error of its own, its line has run on from an unfinished one above.
        raise refusal((work.graph.errors or work.job.syntax_errors or [JobError("the line above is not finished")])[-1])


def choices(work: WorkingCopy, source: str, target: str) -> Json:
    """The ports and triggers that could join two components, and why the others cannot."""
    found: Json = {"ports": [], "triggers": [], "no_ports": None, "no_triggers": None}
    component = work.vertex(target).component
    found["optional"] = component is not None and component.input_count == (0, 1)
    vertex, used = work.vertex(source), {one.ref for one in work.graph.links}
    for port in [*vertex.ports, *[NEW_OUTPUT] * has_mapper(vertex)] or ["main"]:
        try:
            link(work.copy(), ref := port_ref(source, port), target)
            found["ports"].append({"name": port, "ref": ref, "reject": vertex.ports.get(port), "used": ref in used})
        except JobError as error:
            found["no_ports"] = problem(error)
    for kind in TRIGGER_KINDS:
        try:
            trigger(work.copy(), kind, source, target)
            found["triggers"].append(kind)
        except JobError as error:
            found["no_triggers"] = found["no_triggers"] or problem(error)
    return found
