"""How Talend's tMap is imported."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from talend_nb.importer.studio.columns import Fields, assignment, blank, field_of, is_decimal, lax
from talend_nb.importer.studio.draft import Feed
from talend_nb.importer.studio.items import Element, TalendColumn, attribute, children, is_set
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import options_from
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Section
from talend_nb.language.printer import print_name
from talend_nb.runtime.types.schema import ANY_DECIMAL

_MATCHES = {"UNIQUE_MATCH": "last", "LAST_MATCH": "last", "FIRST_MATCH": "first", "ALL_MATCHES": "all"}
_RELOADS = {"RELOAD": "each_row", "CACHE_OR_RELOAD": "each_key"}
Known = Mapping[str, Field]
"""The columns that expressions can name, by `link.column`."""


@imports("tMap")
def mapper(part: Part) -> None:
    """The filter of a lookup is not tested on a row that has no match, where Talend's may throw."""
    part.ignore("LKUP_PARALLELIZE CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL")
    data = part.node.data
    if data is None or not part.inputs:
        part.refuse("MAP", "no mapping")
        part.write(becomes="tMap")
        return
    tables = {attribute(table, "name"): table for table in children(data, "inputTables")}
    lines: list[Entry] = list(_filter(part, tables.get(part.input.link)))
    known = {f"{part.input.link}.{field.name}": field for field in part.input.fields}
    lookups = {feed.link: feed for feed in part.lookups}
    for name in (name for name in tables if name in lookups):
        lines.append(_lookup(part, tables[name], lookups[name], known))
        known |= {f"{name}.{field.name}": field for field in lookups[name].fields}
    if variables := tuple(_variables(part, data)):
        lines.append(Section("var", entries=variables))
    outputs = list(_outputs(part, data, known))
    nothing = Section("output", Input("out"), entries=(Clause("", Code(f"{part.input.link}.*")),))
    part.write([*lines, *([section for section, _ in outputs] or [nothing])], becomes="tMap")
    for section, fields in outputs:
        for wire in part.outputs:
            if section.subject and section.subject.node in (wire.table, wire.name):
                part.draft.feeds[wire] = Feed(Input(part.name, section.subject.node), fields, wire.name)


def _filter(part: Part, table: Element) -> Iterator[Clause]:
    is_on = table is not None and is_set(table, "activateExpressionFilter")
    if is_on and (java := part.expression(attribute(table, "expressionFilter"))):
        yield Clause("where", Code(java))


def _expressions(part: Part, table: Element) -> dict[str, str]:
    entries = children(table, "mapperTableEntries")
    return {attribute(entry, "name"): part.expression(attribute(entry, "expression")) for entry in entries}


def _lookup(part: Part, table: Element, feed: Feed, known: Known) -> Section:
    columns, match = {field.name: field for field in feed.fields}, _MATCHES.get(attribute(table, "matchingMode"))
    keys = {name: java for name, java in _expressions(part, table).items() if java and match and name in columns}
    inner, wheres = is_set(table, "innerJoin"), tuple(_filter(part, table))
    reload = _RELOADS.get(attribute(table, "lookupMode"))
    sets = [_setting(part, pair) for pair in children(table, "globalMapKeysValues")] if reload else []
    if _is_in_loop(part, feed):
        part.refuse("LOOKUP", "in a loop")
    nulls = any(columns[name].nullable for name in keys)
    feed, keys = _by_value(part, feed, keys, known)
    options = options_from(
        join="inner" if inner else None,
        match=match if keys else "all",
        nulls_match=nulls or None,
        reload=reload if sets or reload == "each_row" else None,
        keep_unmatched=False if wheres and not keys and not inner else None,
    )
    lines: tuple[Entry, ...] = (*sets, *(Field(name, value=Code(java)) for name, java in keys.items()), *wheres)
    return Section("lookup", feed.named, options, lines)


def _is_in_loop(part: Part, lookup: Feed) -> bool:
    draft = part.draft
    [source] = (wire.source for wire in draft.into(part.node.name, "lookup") if draft.feeds.get(wire) is lookup)
    return bool(draft.into(draft.head(source, "main"), "Iterate"))


def _setting(part: Part, pair: Element) -> Clause:
    key = literal_text(attribute(pair, "name")) or attribute(pair, "name")
    return Clause("set", Code(f"global.{print_name(key)} = {part.expression(attribute(pair, 'expression')) or 'null'}"))


def _by_value(part: Part, feed: Feed, keys: dict[str, str], known: Known) -> tuple[Feed, dict[str, str]]:
    """A bigdecimal key tells 1.5 from 1.50. Where Talend's does not, a plain decimal is compared in its place."""
    by_value = part.flag("CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL")
    added, compared = {}, {}
    for field in (field for field in feed.fields if field.name in keys):
        java, name = keys[field.name], field.name
        types = {field.type, known[java].type if java in known else "bigdecimal"}
        if is_decimal(field) and "bigdecimal" in types and (by_value or len(types) > 1):
            java = f"({java}) == null ? null : ({java}).setScale(18)"
            if field.type == "bigdecimal":
                added[name := f"{name}_key"] = field.name
        compared[name] = java
    if added:
        feed = part.fitted(feed, (*feed.fields, *(Field(name, ANY_DECIMAL) for name in added)), feed.link, added)
    return feed, compared


def _variables(part: Part, data: Element) -> Iterator[Field]:
    for table in children(data, "varTables"):
        for entry in children(table, "mapperTableEntries"):
            type = attribute(entry, "type", "id_String").removeprefix("id_")
            field = replace(
                field_of(TalendColumn(attribute(entry, "name"), type, is_set(entry, "nullable"))), pattern=None
            )
            java = part.expression(attribute(entry, "expression"))
            yield replace(field, value=Code(java)) if java else blank(field)


def _outputs(part: Part, data: Element, known: Known) -> Iterator[tuple[Section, Fields]]:
    """Talend computes only those that are linked. Rows with errors are lost if nothing takes them."""
    wires = {name: wire for wire in part.outputs for name in (wire.name, wire.table)}
    forgiving, caught = not part.flag("DIE_ON_ERROR", True), False
    for table in children(data, "outputTables"):
        name, errors = attribute(table, "name"), is_set(table, "isErrorRejectTable")
        if attribute(table, "isJoinTableOf") in wires:
            part.refuse("JOIN_TABLE", name)
        if name not in wires:
            continue
        catch = ("filter",) * is_set(table, "reject") + ("lookup",) * is_set(table, "rejectInnerJoin")
        expressions = _expressions(part, table)
        if errors:
            catch, caught = ("error",), True
            expressions |= {"errorMessage": "error.errorMessage", "errorStackTrace": "error.errorMessage"}
        pairs = [
            assignment(
                lax(field),
                java := re.sub(r"^(\w+) ?\. ?(\w+)$", r"\1.\2", expressions.get(field.name, "")),
                known.get(java),
            )
            for field in part.wanted(wires[name])
        ]
        lines = (*_filter(part, table), *_starred([line for line, _ in pairs], known))
        options = options_from(catch=catch[0] if len(catch) == 1 else catch or None)
        yield Section("output", Input(name), options, lines), tuple(field for _, field in pairs)
    if forgiving and not caught:
        yield Section("output", Input("ErrorReject"), options_from(catch="error")), ()


def _starred(lines: Sequence[Field | Clause], known: Known) -> list[Field | Clause]:
    """A run that copies all the columns of one input is written `row1.*`."""
    shortened = list(lines)
    for link in dict.fromkeys(name.partition(".")[0] for name in known):
        run = [Clause("", Code(name)) for name in known if name.startswith(f"{link}.")]
        if len(run) > 2 and run[0] in shortened:
            start = shortened.index(run[0])
            if shortened[start : start + len(run)] == run:
                shortened[start : start + len(run)] = [Clause("", Code(f"{link}.*"))]
    return shortened
