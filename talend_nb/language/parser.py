"""Job text to model."""

from __future__ import annotations

import re
from typing import Any

from talend_nb.errors import Collector, DefinitionError, Document, JobError, Span
from talend_nb.language.bodies import fields
from talend_nb.language.lines import Line
from talend_nb.language.outline import Item, outline
from talend_nb.language.triggers import TRIGGER_EXAMPLE, read_trigger
from talend_nb.model.job import Context, Defaults, JobModel, Layout, Node, Position, Schema, Settings, Statement
from talend_nb.model.values import Code

LONGEST_TEXT = 5_000_000
UNREADABLE = "?"
"""The type of a component whose line could not be parsed. It keeps its name, so that its users are not blamed."""

_EXAMPLE = 'A component is written like this: name = tType(input, option="value")'


def parse(document: Document) -> tuple[JobModel, list[JobError]]:
    """The model of all that could be read, and the mistakes in the rest."""
    if len(document.text) > LONGEST_TEXT:
        error = DefinitionError(f"{document.name} has more than {LONGEST_TEXT:,} characters, which is the limit")
        return JobModel((), document), [error]
    problems = Collector()
    statements = read_statements(Code(document.text, span=Span(document, 0, len(document.text))), problems)
    return JobModel(statements, document), problems.errors


def read_statements(code: Code, problems: Collector) -> tuple[Statement, ...]:
    statements = []
    for item in outline(code):
        try:
            statements.append(_statement(item, problems))
        except JobError as error:
            problems.errors.append(error)
            if named := re.match(r"([^\W\d]\w*)\s*=", item.header.text):
                name = item.header.span.part(*named.span(1))
                statements.append(
                    Node(named[1], UNREADABLE, span=item.span, header_span=item.header.span, name_span=name)
                )
    return tuple(statements)


def _statement(item: Item, problems: Collector) -> Statement:
    is_trigger = re.match(r"(?i)(On(Subjob|Component)\w*|RunIf|Iterate)\s+\w", item.header.text)
    line = Line(item.header, "statement", TRIGGER_EXAMPLE if is_trigger else _EXAMPLE)
    parts: list[Any] = line.tree.children
    places: dict[str, Any] = {"span": item.span, "header_span": item.header.span}
    match line.tree.data:
        case "node":
            places |= {"name_span": line.span(parts[0]), "type_span": line.span(parts[1])}
            return Node(str(parts[0]), str(parts[1]), *line.arguments(parts[2]), item.body, **places)
        case "context":
            return Context(parts[1] and str(parts[1]), fields(item.body, problems), **places)
        case "schema":
            return Schema(str(parts[1]), fields(item.body, problems), **places)
        case "layout":
            return Layout(_positions(item.body, problems), **places)
    if item.body:
        raise DefinitionError("this statement takes no indented lines", item.header.span)
    if line.tree.data == "trigger":
        return read_trigger(line, item)
    if line.tree.data == "settings":
        return Settings(line.options(parts[1]), **places)
    return Defaults(str(parts[1]), line.options(parts[2]), type_span=line.span(parts[1]), **places)


def _positions(body: Code | None, problems: Collector) -> tuple[Position, ...]:
    positions = []
    for item in outline(body) if body else ():
        with problems.attempt():
            name, x, y = map(str, Line(item.header, "position", "A position is written name = x, y").tree.children)
            positions.append(Position(name, round(float(x)), round(float(y)), span=item.header.span))
    return tuple(positions)
