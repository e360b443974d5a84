"""Joblets: a component whose type is the name of one, and the joblet itself."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from talend_nb.errors import JobError
from talend_nb.importer.studio.draft import Feed, identifier
from talend_nb.importer.studio.items import TalendNode
from talend_nb.importer.studio.part import IMPORTERS, Importer, Part
from talend_nb.importer.studio.workspace import Item
from talend_nb.language.model.job import Joblet, JobletOutput, JobStatement
from talend_nb.language.model.values import Input

if TYPE_CHECKING:
    from talend_nb.importer.jobs import JobTranslator

_EDGES = ("INPUT", "OUTPUT", "TRIGGER_INPUT", "TRIGGER_OUTPUT")
_DEEPEST = 32


def joblet_importer(node: TalendNode, writer: JobTranslator) -> Importer | None:
    if node.type in _EDGES:
        return _edge
    known = node.type in IMPORTERS or len(writer.outer) >= _DEEPEST
    item = None if known else writer.repository.workspace.find(writer.draft.item, "joblet", label=node.type)
    return partial(_use, item, writer) if item and item not in writer.outer else None


def _edge(part: Part) -> None:
    part.ignore(" ".join(part.parameters))
    if part.node.type == "INPUT":
        for wire in part.outputs:
            part.draft.feeds[wire] = Feed(Input(part.name), part.fields(), wire.name)
    elif part.node.type == "OUTPUT":
        part.fit()


def _use(item: Item, writer: JobTranslator, part: Part) -> None:
    try:
        inner = writer.joblet(item)
    except JobError as error:
        part.refuse("JOBLET", error.message)
        part.write()
        return
    edges = {kind: [one for one in inner.parts.values() if one.node.type == kind] for kind in _EDGES}
    if len(edges["TRIGGER_INPUT"]) > 1 or len(edges["TRIGGER_OUTPUT"]) > 1:
        part.refuse("TRIGGER", "several ways in or out")
    writer.adopt(inner, _definition(item, inner, edges))
    links = {feed.link: feed for feed in (*part.inputs, *part.lookups)}
    named = [links.get(part.raw(f"{one.name}:CONNECTION")) for one in edges["INPUT"]]
    feeds = [feed for feed in named if feed] if all(named) else list(links.values())
    fitted = (part.fitted(feed, one.fields(), one.name) for feed, one in zip(feeds, edges["INPUT"], strict=False))
    part.write(inputs=[feed.ref for feed in fitted], becomes=identifier(item.label))
    for one in edges["OUTPUT"]:
        part.gives(one.input.fields, one.node.name if len(edges["OUTPUT"]) > 1 else "", one.name)


def _definition(item: Item, inner: JobTranslator, edges: dict[str, list[Part]]) -> Joblet:
    """Its subjobs run in turn where it is triggered, so the links from its way in and to its way out are not needed."""
    ends = {one.name for kind in ("TRIGGER_INPUT", "TRIGGER_OUTPUT") for one in edges[kind]}
    triggers = [one for one in inner.triggers() if not (one.kind.endswith("Ok") and {one.source, one.target} & ends)]
    statements: list[JobStatement] = [node for part in inner.parts.values() for node in part.statements]
    statements += [JobletOutput(one.name, replace(one.input.ref, alias=None)) for one in edges["OUTPUT"]]
    return Joblet(identifier(item.label), tuple(one.name for one in edges["INPUT"]), (*statements, *triggers))
