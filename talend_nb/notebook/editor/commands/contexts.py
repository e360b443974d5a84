"""The job's context variables, as a table with a column for each context."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.language.lines import literal
from talend_nb.language.model.job import Context, Node
from talend_nb.language.model.values import Code, Field
from talend_nb.language.printer import print_value
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, require_plain
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT

_AS_TYPED = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d{1,30})?|true|false|null|`[^`]+`|\"[^\"]*\"")
"""Anything else that is typed into the table is text."""


def table(work: WorkingCopy) -> Json:
    """Only the job's own blocks: those of files that it uses are edited there."""
    variables: dict[str, Json] = {}
    for context in work.job.model.all(Context):
        for field in context.variables:
            row = variables.setdefault(field.name, {"name": field.name, "type": None, "values": {}})
            row["type"] = row["type"] or field.type
            row["values"][_name(context)] = _shown(field.value) if field.value else ""
    return {"variables": list(variables.values())}


def add_context(work: WorkingCopy, name: str) -> None:
    require_plain(name)
    if find_name(name, [DEFAULT_CONTEXT, *map(_name, work.job.graph.model.all(Context))]):
        raise JobError(f'there is already a context "{name}"')
    _add(work, Context(name, ()))


def set_variable(work: WorkingCopy, name: str, context: str, value: str | None = None, type: str | None = None) -> None:
    """Sets its value in a context, or its type. With no value in a named context, it has that of the default one."""
    blocks = [block for block in work.job.model.all(Context) if _name(block) == context]
    block = next((one for one in blocks if any(f.name == name for f in one.variables)), blocks[0] if blocks else None)
    old = next((field for field in block.variables if field.name == name), None) if block else None
    new = _changed(old or Field(name), context, value, type)
    kept = [new] if new.value or new.type else []
    if block:
        fields = [one for field in block.variables for one in (kept if field is old else [field])]
        with work.step() as draft:
            draft.change(block, replace(block, variables=(*fields, *([] if old else kept))))
    elif kept:
        _add(work, Context(None if context == DEFAULT_CONTEXT else context, (new,)))


def _changed(field: Field, context: str, value: str | None, type: str | None) -> Field:
    if value is not None:
        text = value if _AS_TYPED.fullmatch(value) else print_value(value)
        field = replace(field, value=Code(text) if value else None)
    if type is not None:
        field = replace(field, type=type.strip() or None)
    if not field.value and not field.type and context == DEFAULT_CONTEXT:
        return replace(field, value=Code('""'))
    return field


def remove_variable(work: WorkingCopy, name: str) -> None:
    with work.step() as draft:
        for block in work.job.model.all(Context):
            draft.change(block, replace(block, variables=tuple(f for f in block.variables if f.name != name)))


def _add(work: WorkingCopy, context: Context) -> None:
    if work.joblet:
        raise JobError("a context belongs to the job", hint="Leave the joblet first.")
    others, nodes = work.job.model.all(Context), work.job.model.all(Node)
    with work.step() as draft:
        if nodes and not others:
            draft.add_before(context, nodes[0])
        else:
            draft.add(context, others[-1] if others else None)


def _name(context: Context) -> str:
    return context.name or DEFAULT_CONTEXT


def _shown(code: Code) -> str:
    with suppress(JobError):
        if isinstance(value := literal(code), str) and value and not _AS_TYPED.fullmatch(value):
            return value
    return code.text
