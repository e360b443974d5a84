"""What the forms and the mapper show of one component. All of it comes from the component's declaration."""

from __future__ import annotations

import inspect
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from talend_nb.compiler.build import Compiled
from talend_nb.compiler.connections import KINDS, settings_of
from talend_nb.compiler.derive import detected_options, table_names
from talend_nb.compiler.graph import Graph, Vertex
from talend_nb.components import registry
from talend_nb.components.base import Component
from talend_nb.components.joblets import joblet_use
from talend_nb.components.options import OptionSpec, options_of
from talend_nb.errors import Document, JobError
from talend_nb.language.model.job import ConnectionDeclaration, Context, Node, Schema, port_ref
from talend_nb.language.model.values import Clause, Code, Entry, Name, Option, Section, Value
from talend_nb.language.parser import parse
from talend_nb.language.printer import print_value
from talend_nb.notebook.editor.commands.connections import own_connection
from talend_nb.notebook.editor.commands.mapping import tables
from talend_nb.notebook.editor.commands.settings import EMPTY, Typed, declared_fields, named_schema
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.completion import TYPES, expression_words
from talend_nb.notebook.editor.icons import look
from talend_nb.notebook.editor.lineage import Tables, defined_columns, tables_of, uses
from talend_nb.notebook.editor.scene import has_mapper, has_schema
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import spell

_MOST_FILES = 200


def catalog() -> list[Json]:
    """The palette."""
    return [_palette_item(name, component) for name, component in sorted(registry.all_components().items())]


def joblets(graph: Graph) -> list[Json]:
    return [_palette_item(name, joblet_use(name, len(one.inputs), one.outputs)) for name, one in graph.joblets.items()]


def _palette_item(name: str, component: type[Component]) -> Json:
    (colour, drawing), (fewest, most) = look(component), component.input_count
    about: Json = {"type": name, "family": component.family, "summary": component.summary(), "colour": colour}
    about["alias"] = name != component.talend_name
    return {**about, "drawing": drawing, "takes": most > 0, "needs": fewest > 0 or most > 1}


def contexts(graph: Graph) -> list[str]:
    return list(dict.fromkeys([DEFAULT_CONTEXT, *(one.name or DEFAULT_CONTEXT for one in graph.model.all(Context))]))


def details(work: WorkingCopy, node: str) -> Json:
    vertex, compiled = work.vertex(node), work.compiled()
    component, body = vertex.component, vertex.node.body
    if component is None:
        return {"node": node, "text": vertex.node.span.text}
    specs = _own_first(component)
    known = {*specs, *component.spellings}
    inputs = tables_of(vertex, compiled)
    inferred = work.inferences.latest.get(work.prefix + node)
    reads = has_schema(vertex)
    found = {
        "node": node,
        "help": inspect.cleandoc(component.__doc__ or ""),
        "options": _options(specs, vertex.options),
        "unknown": [one.name for one in vertex.node.options if one.name not in known],
        "connection": _connection(work, node),
        "kinds": list(KINDS),
        "columns": [name for link in vertex.links[:1] for name in inputs[link.alias]],
        "names": _names(work, node),
        "words": [asdict(word) for word in expression_words(work.job, compiled, vertex)],
        "types": TYPES,
        "detected": {name: _typed(value) for name, value in detected_options(inferred).items()} if inferred else {},
        "java": work.is_java(vertex),
        "schema": _schema(work, vertex, compiled) if reads else None,
        "mapper": _mapper(vertex, compiled, inputs, work.is_java(vertex)) if has_mapper(vertex) else None,
    }
    if component.body == "verbatim" or (component.body == "lines" and not (reads and not component.sections)):
        found["body"] = {"text": textwrap.dedent(body.text) if body else "", "example": _example_body(component)}
    return found


def _names(work: WorkingCopy, node: str) -> Json:
    """What an option of each kind may name."""
    model, vertices = work.job.graph.model, work.graph.vertices
    opened = (name for name, one in vertices.items() if _holds_connection(one) and name != node)
    return {
        "schema": [one.name for one in model.all(Schema)],
        "component": list(vertices),
        "connection": [*(one.name for one in model.all(ConnectionDeclaration)), *opened],
    }


def files(workdir: Path, typed: str) -> Json:
    """What the folder of a half-typed path holds that fits the rest of it."""
    folder, _, start = typed.rpartition("/")
    prefix = typed[: len(typed) - len(start)]
    try:
        with os.scandir(workdir / os.path.expanduser(folder or prefix)) as listing:
            found = [(not one.is_dir(), one.name) for one in listing if start.casefold() in one.name.casefold()]
    except (OSError, ValueError):
        found = []
    shown = sorted(one for one in found if not one[1].startswith(".") or start.startswith("."))[:_MOST_FILES]
    return {"files": [{"name": name, "path": prefix + name, "folder": not is_file} for is_file, name in shown]}


def database_tables(work: WorkingCopy, node: str) -> Json:
    if not (connection := _typed(work.known(node).option("connection"))):
        raise JobError("choose a connection first")
    return {"tables": table_names(work.job.graph, str(connection), work.job.environment())}


def _holds_connection(vertex: Vertex) -> bool:
    return vertex.component is not None and vertex.component.talend_name == "tDBConnection"


def _connection(work: WorkingCopy, node: str) -> Json | None:
    if not (found := own_connection(work, node)) or not (settings := settings_of(found.type)):
        return None
    return {"name": found.name, "kind": found.type, "options": _options(_own_first(settings), found.options)}


def _own_first(component: type) -> dict[str, OptionSpec]:
    """The options that set a component apart come before those that its whole kind has."""
    specs = options_of(component)
    return {
        name: specs[name] for owner in component.__mro__ for name in inspect.get_annotations(owner) if name in specs
    }


def _options(specs: Mapping[str, OptionSpec], given: Sequence[Option]) -> list[Json]:
    values = {option.name: option.value for option in given}
    return [
        {
            "name": name,
            "help": spec.help,
            "kind": spec.kind,
            "required": spec.required,
            "choices": spec.choices,
            "default": _typed(spec.default),  # type: ignore[arg-type]
            "value": EMPTY if values.get(name) == "" else _typed(_listed(values.get(name), spec)),
        }
        for name, spec in specs.items()
    ]


def _listed(value: Value, spec: OptionSpec) -> Value:
    """A form shows a list with commas between its items, or as it is written where that would be unclear."""
    if spec.kind != "list" or value is None:
        return value
    items = value if isinstance(value, tuple) else (value,)
    plain = all(re.fullmatch(r"[^\s,\[`]([^,]*[^\s,])?", str(_typed(item))) for item in items)
    return items if plain else print_value(items)


def _typed(value: Value) -> Typed:
    if isinstance(value, Name | Code):
        return value.text if isinstance(value, Name) else f"`{value.text}`"
    if isinstance(value, tuple):
        return [str(_typed(item)) for item in value]
    return value if value is None or isinstance(value, bool) else spell(value)


def _example_body(component: type[Component]) -> str:
    model, _ = parse(Document("example", textwrap.dedent(component.example)))
    bodies = (node.body for node in model.all(Node) if node.type in component.names())
    return next((textwrap.dedent(body.text) for body in bodies if body), "")


def _schema(work: WorkingCopy, vertex: Vertex, compiled: Compiled) -> Json:
    named, fields = named_schema(work, vertex), declared_fields(work, vertex)
    columns = [
        {"name": one.name, "type": one.type or "", "pattern": one.pattern, "key": one.key, "nullable": one.nullable}
        for one in fields or _columns(compiled, vertex.node.name)
    ]
    origin = "declared" if fields else "shared" if vertex.option("schema") else "inferred"
    return {"columns": columns, "origin": origin, "name": named and named.name}


def _columns(compiled: Compiled, ref: str) -> Sequence[Column]:
    return compiled.flows[ref].columns if ref in compiled.flows else ()


def _mapper(vertex: Vertex, compiled: Compiled, inputs: Tables, java: bool) -> Json:
    errors = [error for error in compiled.errors if error.span and error.span.document == vertex.node.span.document]
    specs = vertex.component.sections if vertex.component else {}

    def expression(code: Code | None, line: Entry) -> Json:
        inside = (one for one in errors if one.span and line.span.start <= one.span.start < line.span.end)
        error = next(inside, None)
        return {
            "expression": (code.span.text or code.text) if code else "",
            "uses": uses(code.text, inputs, java) if code else [],
            "error": error and " ".join(filter(None, [f"{error.message}.", error.hint])),
        }

    def table(id: str, title: str, lines: Sequence[Entry], section: Section | None, ref: str = "") -> Json:
        owner = specs.get(section.keyword) if section else None
        types = {column.name: column.type for column in _columns(compiled, ref)}
        columns = [
            {"name": f.name, "declared": f.type, "type": types.get(f.name), **expression(f.value, one.entry)}
            for one in defined_columns(lines, inputs)
            for f in [one.field]
        ]
        clauses = [line for line in lines if isinstance(line, Clause) and line.keyword in ("where", "on", "set")]
        return {
            "id": id,
            "title": title,
            "ref": ref,
            "options": _options(options_of(owner), section.options) if owner and section else [],
            "clauses": [{"keyword": line.keyword, **expression(line.code, line)} for line in clauses],
            "columns": columns,
        }

    found, left = tables(vertex), []
    for link in vertex.links:
        section = found.get(id := f"lookup:{link.alias}") if link.role == "lookup" else None
        lines = section.entries if section else [one for one in vertex.entries if isinstance(one, Clause)]
        made = table(id if section else "main", link.alias, lines, section, link.ref)
        keys = {key["name"].casefold(): key for key in made["columns"]}
        own = [
            {**keys.pop(c.name.casefold(), {}), "name": c.name, "type": c.type} for c in _columns(compiled, link.ref)
        ]
        left.append({**made, "columns": [*own, *keys.values()]})
    variables = [table(id, "Var", one.entries, one) for id, one in found.items() if one.keyword == "var"]
    outputs = [
        table(id, one.subject.node, one.entries, one, port_ref(vertex.node.name, one.subject.node))
        for id, one in found.items()
        if one.keyword == "output" and one.subject
    ]
    return {"inputs": left, "variables": variables or [table("var", "Var", (), None)], "outputs": outputs}
