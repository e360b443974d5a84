"""Model to job text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal

from talend_nb.errors import DefinitionError
from talend_nb.language.model.job import (
    ConnectionDeclaration,
    Context,
    Defaults,
    Joblet,
    JobletOutput,
    JobModel,
    JobSettings,
    JobStatement,
    Layout,
    Node,
    Position,
    Routine,
    Schema,
    Test,
    Trigger,
    Use,
)
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Name, Option, Value

INDENT = "    "
_WIDTH = 110


def print_job(model: JobModel) -> str:
    """One-line statements of a kind stay together; all others are set apart."""
    text, previous = "", None
    for statement in model.statements:
        printed = print_statement(statement)
        kind = None if "\n" in printed else type(statement)
        text += ("\n" if text and (kind is None or kind is not previous) else "") + printed + "\n"
        previous = kind
    return text


def print_statement(statement: JobStatement) -> str:
    match statement:
        case Node():
            header = _call(f"{statement.name} = {statement.type}", statement.inputs, statement.options)
            return block(header, [textwrap.dedent(statement.body.text)]) if statement.body else header
        case Trigger():
            condition = f" when {_continued(statement.condition)}" if statement.condition else ""
            ending = condition + " checkpoint" * statement.checkpoint
            return f"{statement.kind} {statement.source} -> {statement.target}{ending}"
        case Use():
            return f"use {print_value(statement.path)}"
        case Joblet():
            inside = print_job(JobModel(statement.statements)).rstrip("\n")
            return block(f"joblet {statement.name}({', '.join(statement.inputs)})", [inside])
        case JobletOutput():
            return f"output {statement.name} = {statement.source.ref}"
        case Test():
            return block(f"test {statement.name}", [textwrap.dedent(statement.body.text)] if statement.body else [])
        case Context():
            return block(f"context {statement.name or ''}".strip(), map(print_entry, statement.variables))
        case Schema():
            header = f"schema {statement.name}"
            header = _call(header, (), statement.options) if statement.options else header
            return block(header, map(print_entry, statement.fields)) if statement.fields else header
        case Routine():
            return _routine(statement)
        case ConnectionDeclaration():
            return _call(f"connection {statement.name} = {statement.type}", (), statement.options)
        case JobSettings():
            return _call("job", (), statement.options)
        case Defaults():
            return _call(f"defaults {statement.type}", (), statement.options)
        case Layout():
            return block("layout", map(print_position, statement.positions))
    raise TypeError(statement)


def _routine(routine: Routine) -> str:
    result = print_entry(routine.result).partition(":")[2].strip()
    header = f"routine {routine.name}({', '.join(map(print_entry, routine.parameters))}) -> {result}"
    header = _call(f"{header} ", (), routine.options) if routine.options else header
    body = textwrap.dedent(routine.body.text)
    comment = f"# {routine.help}\n" * bool(routine.help and not body.startswith(("#", "//")))
    return comment + block(header, [body])


def block(header: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{header}:", *(textwrap.indent(line, INDENT) for line in lines)])


def print_body(entries: Iterable[Entry]) -> Code | None:
    """Entries as the body of a Node."""
    text = textwrap.indent("\n".join(map(print_entry, entries)), INDENT)
    return Code(text) if text else None


def print_entry(entry: Entry) -> str:
    if isinstance(entry, Clause):
        return f"{entry.keyword} {_continued(entry.code)}".lstrip()
    if isinstance(entry, Field):
        flags = [entry.pattern and print_value(entry.pattern), "key" * entry.key, "not null" * (not entry.nullable)]
        declared = ": " + " ".join(filter(None, [entry.type, *flags])) if entry.type else ""
        return print_name(entry.name) + declared + (f" = {_continued(entry.value)}" if entry.value else "")
    header = f"{entry.keyword} {print_input(entry.subject)}" if entry.subject else entry.keyword
    return block(_call(header, (), entry.options) if entry.options else header, map(print_entry, entry.entries))


def print_position(position: Position) -> str:
    return f"{position.node} = {position.x}, {position.y}"


def print_input(input: Input) -> str:
    return f"{input.ref} as {input.alias}" if input.alias else input.ref


def print_option(option: Option) -> str:
    return f"{option.name}={print_value(option.value)}"


def print_name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'


def print_value(value: Value) -> str:
    if isinstance(value, str):
        if "\n" in value or "\r" in value:
            raise DefinitionError("a value in quotes cannot hold a line break")
        return f"'{value}'" if '"' in value and "'" not in value else '"' + value.replace('"', '""') + '"'
    if isinstance(value, Name):
        return value.text
    if isinstance(value, Code):
        return f"`{value.text}`"
    if isinstance(value, tuple):
        return f"[{', '.join(map(print_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def _call(head: str, inputs: Sequence[Input], options: Sequence[Option]) -> str:
    arguments = [*map(print_input, inputs), *map(print_option, options)]
    line = f"{head}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{head}(", *(f"{INDENT}{argument}," for argument in arguments), ")"])


def _continued(code: Code) -> str:
    return f"\n{INDENT}".join(line.strip() for line in code.text.splitlines() if line.strip())
