"""How Talend's tXMLMap is imported: each document that it reads is cut into columns, and the rest is a tMap."""

from __future__ import annotations

import posixpath
import re
from copy import deepcopy
from dataclasses import replace

from talend_nb.importer.components.processing.map import mapper
from talend_nb.importer.studio.columns import field_of
from talend_nb.importer.studio.draft import Feed, identifier, unused
from talend_nb.importer.studio.items import Element, TalendColumn, attribute, children, is_set
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Code, Input
from talend_nb.language.printer import print_value

_REFERENCE = re.compile(r"\[(\w+\.\w+:/[^\]\s]*)\]")
_TAGS = {"inputTrees": "inputTables", "outputTrees": "outputTables", "nodes": "mapperTableEntries"}
_EXPRESSIONS = ("expression", "expressionFilter")


@imports("tXMLMap")
def xml_mapper(part: Part) -> None:
    """It can read a document with one loop, but make none. Paths match names in any namespace."""
    part.ignore("KEEP_ORDER_FOR_DOCUMENT")
    if part.node.data is None:
        mapper(part)
        return
    data = deepcopy(part.node.data)
    texts = [attribute(one, name) for one in data.iter("{*}*") for name in _EXPRESSIONS]
    wanted, columns = {path for text in texts for path in _REFERENCE.findall(text)}, dict[str, str]()
    for tree in children(data, "inputTrees"):
        for document in (one for one in children(tree, "nodes") if children(one, "children")):
            _extract(part, attribute(tree, "name"), document, wanted, columns)
    _check_outputs(part, data)
    for element in list(data.iter("{*}*")):
        element.tag = _TAGS.get(element.tag.rpartition("}")[2], element.tag)
        for name in (name for name in _EXPRESSIONS if element.get(name)):
            element.set(name, _REFERENCE.sub(lambda found: columns.get(found[1], "null"), element.get(name)))
    if wanted - columns.keys():
        part.refuse("MAP", f"its tree has no {min(wanted - columns.keys())}")
    part.node = replace(part.node, data=data)
    mapper(part)


def _check_outputs(part: Part, data: Element) -> None:
    """Refuses those that make a document, and marks the one for errors as a tMap does."""
    linked = {name for wire in part.outputs for name in (wire.name, wire.table)}
    for tree in children(data, "outputTrees"):
        if attribute(tree, "name") in linked and any(children(one, "children") for one in children(tree, "nodes")):
            part.refuse("XML_OUTPUT", attribute(tree, "name"))
        if is_set(tree, "errorReject"):
            tree.set("isErrorRejectTable", "true")


def _extract(part: Part, link: str, document: Element, wanted: set[str], columns: dict[str, str]) -> None:
    """Adds to `columns` the Java for each path that is read."""
    nodes = list(document.iter("{*}children"))
    read, loops = [one for one in nodes if attribute(one, "xpath") in wanted], [n for n in nodes if is_set(n, "loop")]
    feed = next((one for one in (*part.inputs, *part.lookups) if one.link == link), None)
    if feed is None or not loops:
        return
    if len(loops) > 1 or any(attribute(one, "expression") for one in nodes):
        part.refuse("MAP", f"{link} has several loops, or a key in its document")
    loop, taken, lines = _path(loops[0]), {field.name.casefold() for field in feed.fields}, []
    for node in read or loops[:1]:
        name = unused(identifier(attribute(node, "name").rpartition(":")[2]), taken)
        type = attribute(node, "type", "id_String").removeprefix("id_")
        field = field_of(TalendColumn(name, type, pattern=attribute(node, "pattern")))
        lines.append(replace(field, value=Code(print_value(posixpath.relpath(_path(node), loop)))))
        columns[attribute(node, "xpath")] = f"{link}.{name}"
    options = {"loop": loop, "no_match": None if is_set(loops[0], "optional") else "drop", "spelling": "java"}
    lenient = "lenient" if any(line.pattern for line in lines) else None
    name = part.add(
        link, "tExtractXMLField", [feed.ref], lines, column=attribute(document, "name"), **options, dates=lenient
    )
    _replace_feed(part, feed, Feed(Input(name), (*feed.fields, *(replace(line, value=None) for line in lines)), link))


def _replace_feed(part: Part, feed: Feed, made: Feed) -> None:
    part.inputs, part.lookups = (
        [made if one is feed else one for one in feeds] for feeds in (part.inputs, part.lookups)
    )
    part.draft.feeds |= {wire: made for wire, one in part.draft.feeds.items() if one is feed}


def _path(node: Element) -> str:
    return "/" + attribute(node, "xpath").partition(":/")[2]
