"""Derives a named schema, with its reading options, from a sample of the data."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import PurePath
from typing import cast

from talend_nb.compiler.build import Aim, compile_job
from talend_nb.compiler.declarations import Declarations
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.components import registry
from talend_nb.components.inputs import FileInput
from talend_nb.components.options import options_of
from talend_nb.errors import Collector, JobError, suggest
from talend_nb.expressions.scope import find_name
from talend_nb.language.model.job import Schema
from talend_nb.language.model.values import Field, Option, Value
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.databases.read import tables_of
from talend_nb.runtime.engine.plan import Plan
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.values.inference import Inferred

_NOT_ABOUT_THE_FORMAT = (
    "path", "name", "schema", "label", "enabled", "filename", "limit", "on_error", "on_missing", "max_rejects",
    "connection", "table", "db_schema",
)  # fmt: skip


def reader_for(path: str) -> str:
    """The component that usually reads a file of this name."""
    suffix = PurePath(re.sub(r"(?i)\.(gz|zip)$", "", path)).suffix.lower()
    readers = (found for found in registry.all_components().values() if issubclass(found, FileInput))
    return next((reader.talend_name for reader in readers if suffix in reader.suffixes), "tFileInputDelimited")


def schema_name_for(path: str) -> str:
    name = re.sub(r"\W+", "_", PurePath(path).name.partition(".")[0]).strip("_").lower()
    return name if name.isidentifier() else f"file_{name}"


def inferred_for(graph: Graph, node: str, environment: Environment) -> Inferred:
    """What a reader that declares no columns finds in its data."""
    found: dict[str, Inferred] = {}
    compile_job(graph, replace(environment, inferred=found), Purpose.PREVIEW, Aim([(node, "main")])).sound()
    if node not in found:
        raise JobError(f"{node} infers no columns", hint="Take its declared ones away first.")
    return found[node]


def detected_options(inferred: Inferred) -> dict[str, Value]:
    mark = {"decimal_separator": ","} if inferred.decimal_mark == "," else {}
    return cast(dict[str, Value], {**inferred.detected, **mark})


def derive_schema(graph: Graph, node: str, name: str, environment: Environment) -> tuple[Schema, Inferred]:
    """The schema that says all that a reader was told or has found about its data."""
    inferred, vertex = inferred_for(graph, node, environment), graph.vertices[node]
    assert vertex.component
    values = detected_options(inferred) | {option.name: option.value for option in vertex.options}
    wanted = [key for key in options_of(vertex.component) if key in values and key not in _NOT_ABOUT_THE_FORMAT]
    fields = tuple(Field(c.name, c.type, c.pattern, c.key, c.nullable) for c in inferred.columns)
    return Schema(name, fields, tuple(Option(key, values[key]) for key in wanted)), inferred


def table_names(graph: Graph, connection: str, environment: Environment) -> list[str]:
    """The tables and views of one of the job's connections."""
    problems = Collector()
    declared = Declarations(flat := flattened(graph), problems)
    if not (found := declared.connections.get(find_name(connection, declared.connections) or "")):
        missing = JobError(
            f'there is no connection "{connection}"', hint=suggest(connection, declared.connections, "connections")
        )
        raise next(iter([*flat.library_errors, *problems.errors]), missing)
    plan = Plan(graph.model.document.name, (), declared.variables, declared.contexts, declared.options.context)
    state = State(plan, environment.context, environment.params)
    state.conceal([(found := state.resolve(found)).password])
    try:
        return list(map(str, tables_of(found, environment)))
    except JobError as error:
        error.mask(state.redact)
        raise
