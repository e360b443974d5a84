"""Runs each component's importer, and keeps as it is what has none."""

from __future__ import annotations

import json
import pkgutil
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import import_module

from talend_nb.compiler.graph import NOT_IMPORTED
from talend_nb.components import registry
from talend_nb.importer import components
from talend_nb.importer.job_graph import as_pass_through, deletes_old_output
from talend_nb.importer.studio.draft import Feed, JobDraft, identifier
from talend_nb.importer.studio.items import TalendNode
from talend_nb.importer.studio.part import IMPORTERS, Importer, Part
from talend_nb.importer.studio.secrets import REDACTED, is_secret, scrubbed
from talend_nb.language.model.values import Input, Option

_UNWANTED = ("", '""', "false")


@cache
def importers() -> dict[str, Importer]:
    """Ours, and those of the packages that add components."""
    for module in pkgutil.walk_packages(components.__path__, f"{components.__name__}."):
        import_module(module.name)
    registry.load_plugins()
    return IMPORTERS


def imported(node: TalendNode, draft: JobDraft, importer: Importer | None = None) -> Part:
    if not node.active:
        part = Part(as_pass_through(node, bool(draft.into(node.name, "main"))), draft)
        part.remarks.append(f"A deactivated {node.type}, which only passes on what comes to it.")
    else:
        part = Part(node, draft)
    if deletes_old_output(draft, node.name):
        part.remarks.append("Nothing triggers this, so it is put before the component that writes the same file.")
    (importer or importers().get(part.node.type, _not_imported))(part)
    if part.inputs:
        part.gives(part.input.fields)
    elif not all(wire in draft.feeds for wire in part.outputs):
        part.gives_one_row()
    _loop(part)
    refused = part.leftovers()
    label = (Option("label", part.label),) if part.label else ()
    for place, statement in enumerate(part.statements):
        if statement.name == part.name:
            has_label = any(one.name == "label" for one in statement.options)  # a tFlowMeter's goes into its rows
            options = (*statement.options, *(() if has_label else label), *refused)
            part.statements[place] = replace(statement, options=options)
    return part


def _loop(part: Part) -> None:
    """In Talend, Iterate can leave any component: once for each of its rows, or else just once."""
    draft, name = part.draft, part.node.name
    own = next((one for one in part.statements if one.name == part.name), None)
    component = registry.find(own.type) if own else None
    if not draft.out_of(name, "Iterate") or name in draft.loops or component is None or component.iterates:
        return
    if component.ports and (part.inputs or not component.sees_row) and part.node.type != "tRunJob":
        alias = next((wire.name for wire in part.outputs), None)
        draft.loops[name] = part.add("each", "tFlowToIterate", [replace(part.own, alias=alias)])
    else:
        draft.loops[name] = ""


def _not_imported(part: Part) -> None:
    """Its type is unknown to the check, which fails there. Its settings stand under it."""
    feeds = [*part.inputs, *part.lookups]
    lines = "\n".join(_settings(part))
    part.ignore(" ".join(part.parameters))
    part.write(lines, [feed.named for feed in feeds], becomes=identifier(part.node.type) + NOT_IMPORTED)
    for wire in part.outputs:
        port = None if wire.connector == "FLOW" and len(part.outputs) == 1 else identifier(wire.name)
        part.draft.feeds[wire] = Feed(Input(part.name, port), part.wanted(wire), wire.name)


def _settings(part: Part) -> Iterator[str]:
    for name, parameter in part.parameters.items():
        if name == "PROPERTIES" and parameter.value.startswith("{"):
            with suppress(ValueError, RecursionError):
                yield from _stored(json.loads(parameter.value), "")
        elif parameter.shown and (parameter.rows or parameter.value not in _UNWANTED) and name not in _PLAIN:
            yield f"{name} = " + "\n    ".join(part.verbatim(name).splitlines())
    for table in part.node.tables:
        if table.columns:
            yield f"{table.name or table.connector}: " + ", ".join(f"{c.name} {c.type}" for c in table.columns)


_PLAIN = ("UNIQUE_NAME", "CONNECTION_FORMAT", "LABEL", "COMMENT")


def _stored(blob: object, path: str) -> Iterator[str]:
    """Newer components keep all their settings in one JSON document."""
    if isinstance(blob, dict):
        if isinstance(value := blob.get("storedValue"), str | int) and value not in (*_UNWANTED, False):
            text = REDACTED if is_secret(path) or re.search("ENCRYPT", str(blob.get("flags"))) else scrubbed(str(value))
            yield f"{path.lstrip('.')} = {' '.join(text.split())}"
        for key, inner in blob.items():
            yield from _stored(inner, f"{path}.{key}") if not key.startswith("@") and key != "storedValue" else ()
