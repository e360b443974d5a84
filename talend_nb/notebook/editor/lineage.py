"""Which input columns an expression reads, and so where a column comes from."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot.errors import SqlglotError
from sqlglot.lineage import lineage

from talend_nb.compiler.build import Compiled
from talend_nb.compiler.graph import Graph, Vertex
from talend_nb.components.columns import STAR, named
from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.language.bodies import NAME, comma_separated, plain_name
from talend_nb.language.model.job import port_ref
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Section
from talend_nb.language.printer import print_name
from talend_nb.notebook.editor.scene import link_id
from talend_nb.notebook.scene.shapes import Json

Tables = Mapping[str, Sequence[str]]
"""Column names, by the name of their input."""
Use = tuple[str, str]

_JAVA_NAME = r"[^\W\d]\w*"
_TEXTS = {False: r"'(?:[^']|'')*'", True: r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""}


def mentions(text: str, java: bool) -> Iterator[re.Match[str]]:
    """Each `first` or `first.second` that stands outside quoted text and is no call."""
    name = _JAVA_NAME if java else NAME
    pattern = rf"{_TEXTS[java]}|(?<![\w.])(?P<first>{name})(?:\s*\.\s*(?P<second>{name}|\*))?(?P<call>\s*\()?"
    return (found for found in re.finditer(pattern, text) if found["first"] and (found["second"] or not found["call"]))


def uses(text: str, tables: Tables, java: bool) -> list[Use]:
    found = []
    for mention in mentions(text, java):
        first = plain_name(mention["first"])
        if mention["second"] and (owner := find_name(first, tables)):
            candidates = [(owner, find_name(plain_name(mention["second"]), tables[owner]))]
        else:
            candidates = [(owner, find_name(first, columns)) for owner, columns in tables.items() if owner != "Var"]
        found += [(owner, column) for owner, column in candidates if column][:1]
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Defined:
    """A column and the line that makes it, which may make others too."""

    field: Field
    entry: Entry


def defined_columns(entries: Sequence[Entry], tables: Tables) -> Iterator[Defined]:
    for entry in entries:
        if isinstance(entry, Field):
            yield Defined(entry, entry)
        elif isinstance(entry, Clause) and entry.keyword in ("", "by"):
            star = STAR.fullmatch(entry.code.text)
            for part in [entry.code] if star else comma_separated(entry.code):
                yield from (Defined(field, entry) for field in _fields(part, tables))


def _fields(code: Code, tables: Tables) -> Iterator[Field]:
    if star := STAR.fullmatch(code.text):
        owner = find_name(plain_name(star["owner"] or next(iter(tables), "")), tables)
        excluded = [plain_name(part.text) for part in comma_separated(Code(star["excluded"] or ""))]
        for name in tables[owner] if owner else ():
            if not find_name(name, excluded):
                yield Field(name, value=Code(f"{owner}.{print_name(name)}"))
    elif assigned := re.match(rf"({NAME})\s*=(?!=)", code.text):
        yield Field(plain_name(assigned[1]), value=code.part(assigned.end()))
    else:
        with suppress(JobError):
            yield named(code)


def sections(vertex: Vertex, keyword: str) -> list[Section]:
    return [entry for entry in vertex.entries if isinstance(entry, Section) and entry.keyword == keyword]


def variables(vertex: Vertex) -> list[Field]:
    return [entry for section in sections(vertex, "var") for entry in section.entries if isinstance(entry, Field)]


def tables_of(vertex: Vertex, compiled: Compiled) -> dict[str, list[str]]:
    flows = {link.alias: compiled.flows.get(link.ref) for link in vertex.links}
    tables = {alias: [column.name for column in flow.columns] if flow else [] for alias, flow in flows.items()}
    return {**tables, "Var": [field.name for field in variables(vertex)]}


def trace(graph: Graph, compiled: Compiled, ref: str, column: str) -> Json:
    """The components and links that a column came through, and the columns where it began."""
    node, _, port = ref.partition(".")
    pending = [(*graph.port(Input(node, port or None)), column)]
    seen, nodes, links, origins = set(), dict[str, list[str]](), set(), []
    while pending:
        if (place := pending.pop(0)) in seen:
            continue
        seen.add(place)
        name, port, column = place
        vertex = graph.vertices[name]
        nodes.setdefault(name, []).append(column)
        read = _read(vertex, port, column, tables_of(vertex, compiled), graph.dialect(vertex) == "java")
        if not read and (not vertex.links or len(seen) > 1):
            origins.append(f"{port_ref(name, port)}.{column}")
        for link in vertex.links:
            for source in (source for alias, source in read if alias == link.alias):
                links.add(link_id(link))
                pending.append((link.source, link.port, source))
    return {"nodes": nodes, "links": sorted(links), "origins": origins}


def _read(vertex: Vertex, port: str, column: str, tables: Tables, java: bool) -> list[Use]:
    if vertex.component and vertex.component.body == "verbatim" and vertex.node.body and not java:
        with suppress(SqlglotError):
            return _queried(vertex.node.body.text, column, tables)
    outputs = [section for section in sections(vertex, "output") if section.subject and section.subject.node == port]
    for one in defined_columns(outputs[0].entries if outputs else vertex.entries, tables):
        if one.field.name.casefold() == column.casefold() and one.field.value:
            return _through_variables(uses(one.field.value.text, tables, java), vertex, tables, java)
    return (
        []
        if outputs
        else [(link.alias, name) for link in vertex.links if (name := find_name(column, tables[link.alias]))]
    )


def _through_variables(found: list[Use], vertex: Vertex, tables: Tables, java: bool) -> list[Use]:
    for field in reversed(variables(vertex)):  # a variable reads only those above it
        if ("Var", field.name) in found and field.value:
            found = found + uses(field.value.text, tables, java)
    return [use for use in found if use[0] != "Var"]


def _queried(query: str, column: str, tables: Tables) -> list[Use]:
    schema = {print_name(alias): dict.fromkeys(names, "varchar") for alias, names in tables.items() if names}
    leaves = [node for node in lineage(column, query, schema, dialect="duckdb").walk() if not node.downstream]
    found = [(find_name(leaf.source.name, tables), plain_name(leaf.name.partition(".")[2])) for leaf in leaves]
    return [(owner, known) for owner, name in found if owner and (known := find_name(name, tables[owner]))]
