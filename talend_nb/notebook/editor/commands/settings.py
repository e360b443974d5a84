"""What the forms edit: options, bodies and schemas."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import PurePath

from talend_nb.compiler.derive import derive_schema
from talend_nb.compiler.graph import Vertex
from talend_nb.compiler.joblets import flattened
from talend_nb.components.options import OptionSpec, options_of
from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.language.lines import literal
from talend_nb.language.model.job import Schema
from talend_nb.language.model.values import Code, Field, Name, Option, Value
from talend_nb.notebook.editor.commands.renames import rename, usual_name
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, refusal, require_plain, unused
from talend_nb.notebook.scene.shapes import Json

Typed = str | bool | Sequence[str] | None
"""A value as a form gives it. None and empty text mean that the option is not set."""
EMPTY = '""'
"""How a form shows and takes empty text, since an empty field is an option that is not set."""
NAMING_KINDS = ("schema", "component", "connection")


def set_options(work: WorkingCopy, node: str, values: Mapping[str, Typed]) -> Json | None:
    vertex = work.known(work.written(node).node.name)
    assert vertex.component
    inherited = {option.name for option in vertex.options[: len(vertex.options) - len(vertex.node.options)]}
    specs = options_of(vertex.component)
    written = {vertex.component.spellings.get(one.name, one.name): one.name for one in vertex.node.options}
    given = {written.get(name, name): value for name, value in values.items()}
    options = with_options(
        vertex.node.options, {written.get(n, n): spec for n, spec in specs.items()}, given, inherited
    )
    with work.step() as draft:
        draft.change(vertex.node, replace(vertex.node, options=options))
    path = values.get("path")
    if (
        isinstance(path, str)
        and not vertex.option("path")
        and re.fullmatch(rf"{usual_name(vertex.node.type)}\d+", node)
    ):
        # A component that has not been named yet is named after its file.
        stem = re.sub(r"\W+", "_", PurePath(path).name.partition(".")[0]).strip("_")
        if stem.isidentifier() and "$" not in PurePath(path).name and stem != "as":
            return rename(work, node, unused(stem, work.graph.vertices))
    return None


def with_options(
    options: Sequence[Option], specs: Mapping[str, OptionSpec], values: Mapping[str, Typed], inherited: set[str]
) -> tuple[Option, ...]:
    """An option that is set to its default is left out, unless the job gives its type another default."""
    found = {option.name: option for option in options}
    for name, typed in values.items():
        value = _value(specs[name], typed) if name in specs else None
        if value is None or (value == specs[name].default and name not in inherited):
            found.pop(name, None)
        else:
            found[name] = replace(found.get(name, Option(name, None)), value=value)
    return tuple(found.values())


def _value(spec: OptionSpec, typed: Typed) -> Value:
    if typed is None or isinstance(typed, bool):
        return typed
    if not isinstance(typed, str):
        return (typed[0] if len(typed) == 1 else tuple(typed)) if typed else None
    if typed == EMPTY:
        return ""
    if formula := re.fullmatch(r"`([^`]+)`", typed.strip()):
        return Code(formula[1])
    if spec.kind in ("integer", "number") and re.fullmatch(r"-?\d+(\.\d+)?", typed.strip()):
        return Decimal(typed) if "." in typed else int(typed)
    if spec.kind == "list":
        return _list(typed)
    return Name(typed) if spec.kind in NAMING_KINDS and typed.isidentifier() else typed or None


def _list(typed: str) -> Value:
    """Either in brackets, as in a job's text, or just parted by commas."""
    if not typed.lstrip().startswith("["):
        return tuple(item.strip() for item in typed.split(",") if item.strip()) or None
    try:
        return literal(Code(typed))
    except JobError as error:
        raise refusal(error) from None


def set_body(work: WorkingCopy, node: str, text: str) -> None:
    with work.step() as draft:
        draft.set_body(work.known(node).node, text)


def named_schema(work: WorkingCopy, vertex: Vertex) -> Schema | None:
    """Its schema, unless that stands in another file."""
    own = work.job.model.all(Schema)
    return next((one for one in own if one.name == vertex.option("schema")), None)


def declared_fields(work: WorkingCopy, vertex: Vertex) -> list[Field]:
    named = named_schema(work, vertex)
    return list(named.fields) if named else [entry for entry in vertex.entries if isinstance(entry, Field)]


def change_field(work: WorkingCopy, node: str, column: str | None, changes: Json) -> None:
    """Sets parts of a column of the schema, such as its `type`; or with no `column`, adds one."""
    fields = _fields_to_change(work, node, column)
    if any(part in changes and not changes[part].strip() for part in ("name", "type")):
        raise JobError("a column needs a name and a type")
    parts: Json = {part: None if value == "" else value for part, value in changes.items()}
    added = [] if column else [Field(unused("column1", [field.name for field in fields]), "varchar")]
    _set_fields(work, node, [*(replace(field, **parts) if field.name == column else field for field in fields), *added])


def remove_field(work: WorkingCopy, node: str, column: str) -> None:
    _set_fields(work, node, [field for field in _fields_to_change(work, node, column) if field.name != column])


def raise_field(work: WorkingCopy, node: str, column: str) -> None:
    fields = _fields_to_change(work, node, column)
    at = [field.name for field in fields].index(column)
    fields.insert(max(0, at - 1), fields.pop(at))
    _set_fields(work, node, fields)


def _fields_to_change(work: WorkingCopy, node: str, column: str | None) -> list[Field]:
    """Inferred columns are written out first."""
    if not declared_fields(work, work.known(node)) and node in work.compiled().flows:
        infer_schema(work, node)
    fields = declared_fields(work, work.known(node))
    if column and column not in [field.name for field in fields]:
        raise JobError(f'there is no column "{column}" here any more')
    return fields


def _set_fields(work: WorkingCopy, node: str, fields: Sequence[Field]) -> None:
    vertex = work.known(node)
    if named := named_schema(work, vertex):
        with work.step() as draft:
            draft.change(named, replace(named, fields=tuple(fields)))
    elif vertex.component and vertex.component.body == "verbatim":  # its lines are a query
        if fields:
            name = unused(f"{node}_schema", [schema.name for schema in work.job.graph.model.all(Schema)])
            with work.step() as draft:
                draft.add_before(Schema(name, tuple(fields)), work.joblet or vertex.node)
            set_options(work, node, {"schema": name})
    else:
        work.set_entries(vertex, [*fields, *(entry for entry in vertex.entries if not isinstance(entry, Field))])


def infer_schema(work: WorkingCopy, node: str) -> None:
    """Writes the types that the data has now into the text."""
    blank, vertex = work.copy(), work.known(node)
    set_options(blank, node, {"schema": None, **({"filename": None} if vertex.option("filename") else {})})
    # Columns that say where their values are found have to stay.
    if not (getattr(vertex.component, "check_query", None) and any(f.value for f in declared_fields(work, vertex))):
        _set_fields(blank, node, [])
    compiled = blank.copy().compiled()
    if node not in compiled.flows:
        errors = (error for error in compiled.errors if work.local(error.node) == node)
        raise refusal(next(errors, JobError(f"{node} is disabled, or depends on a component that has errors")))
    columns = compiled.flows[node].columns
    old = {field.name: field for field in declared_fields(work, vertex)}
    if vertex.option("schema") and not named_schema(work, vertex):
        set_options(work, node, {"schema": None})
    inferred = blank.inferences.latest.get(blank.prefix + node)
    rules = {c.name: Field(c.name, key=c.key, nullable=c.nullable) for c in inferred.columns} if inferred else {}
    old = rules | old
    _set_fields(work, node, [replace(old.get(c.name, Field(c.name)), type=c.type, pattern=c.pattern) for c in columns])


def name_schema(work: WorkingCopy, node: str, name: str) -> None:
    """Makes the component's columns a schema that others can use too. A derived one has its reading options."""
    require_plain(name)
    if find_name(name, [schema.name for schema in work.job.graph.model.all(Schema)]):
        raise JobError(f'there is already a schema "{name}"')
    vertex = work.known(node)
    schema = Schema(name, tuple(declared_fields(work, vertex)))
    if not schema.fields:
        try:
            schema, _ = derive_schema(flattened(work.job.graph), work.prefix + node, name, work.job.environment())
        except JobError as error:
            raise refusal(error) from None
    with work.step() as draft:
        draft.add_before(schema, work.joblet or vertex.node)
    _set_fields(work, node, [])
    set_options(work, node, {**{option.name: None for option in schema.options}, "schema": name})
