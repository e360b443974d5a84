"""Job text to model."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from talend_nb.errors import Collector, DefinitionError, Document, JobError, Span
from talend_nb.language.bodies import fields
from talend_nb.language.cases import read_cases
from talend_nb.language.lines import Line, unquote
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
    Schema,
    Test,
    Trigger,
    Use,
)
from talend_nb.language.model.values import Code, Input
from talend_nb.language.outline import OutlineItem, outline
from talend_nb.language.routines import is_routine, read_routine
from talend_nb.language.triggers import TRIGGER_EXAMPLE, read_trigger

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


def parse_shared(document: Document) -> tuple[JobModel, list[JobError]]:
    """For a text that many jobs use or run. Errors are changed by those who report them, and so are never shared."""
    return (model, []) if (model := _sound(document)) else parse(document)


@lru_cache(maxsize=128)
def _sound(document: Document) -> JobModel | None:
    model, errors = parse(document)
    return None if errors else model


def read_statements(code: Code, problems: Collector, in_joblet: bool = False) -> tuple[JobStatement, ...]:
    statements = []
    for item in outline(code):
        try:
            statements.append(_in_its_place(item, problems, in_joblet))
        except JobError as error:
            problems.errors.append(error)
            if named := re.match(r"([^\W\d]\w*)\s*=", item.header.text):
                name = item.header.span.part(*named.span(1))
                statements.append(
                    Node(named[1], UNREADABLE, span=item.span, header_span=item.header.span, name_span=name)
                )
    return tuple(statements)


def _in_its_place(item: OutlineItem, problems: Collector, in_joblet: bool) -> JobStatement:
    misplaced = DefinitionError(
        "this cannot stand inside a joblet", item.header.span, "Move it out, to the left margin."
    )
    if in_joblet and re.match(r"joblet\s+\w", item.header.text):
        raise misplaced
    statement = _statement(item, problems)
    if in_joblet and not isinstance(statement, Node | Trigger | JobletOutput | Defaults | Layout):
        raise misplaced
    if isinstance(statement, JobletOutput) and not in_joblet:
        raise DefinitionError("an output stands inside a joblet or a tMap", item.header.span, "Indent it.")
    return statement


def _joblet(line: Line, item: OutlineItem, problems: Collector) -> Joblet:
    parts: list[Any] = line.tree.children
    inputs, options = line.arguments(parts[2])
    if odd := [*options, *(one for one in inputs if one.port or one.alias)]:
        hint = "Settings come from context variables."
        raise DefinitionError("a joblet's brackets hold only names for its inputs", odd[0].span, hint)
    statements = read_statements(item.body, problems, in_joblet=True) if item.body else ()
    outputs = [one for one in statements if isinstance(one, JobletOutput)]
    for place, output in enumerate(outputs):
        if output.name.casefold() in (other.name.casefold() for other in outputs[:place]):
            problems.errors.append(DefinitionError(f'there are two outputs "{output.name}"', output.span))
    names = tuple(one.node for one in inputs)
    return Joblet(str(parts[1]), names, statements, item.body, span=item.span, header_span=item.header.span)


def _statement(item: OutlineItem, problems: Collector) -> JobStatement:
    if is_routine(item):
        return read_routine(item)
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
            return Schema(str(parts[1]), fields(item.body, problems), line.options(parts[2]), **places)
        case "joblet":
            return _joblet(line, item, problems)
        case "test":
            return Test(str(parts[1]), item.body, read_cases(str(parts[1]), item, problems), **places)
        case "layout":
            return Layout(_positions(item.body, problems), **places)
    if item.body:
        raise DefinitionError("this statement takes no indented lines", item.header.span)
    if line.tree.data == "trigger":
        return read_trigger(line, item)
    if line.tree.data == "connection":
        places["type_span"] = line.span(parts[2])
        return ConnectionDeclaration(str(parts[1]), str(parts[2]), line.options(parts[3]), **places)
    if line.tree.data == "use":
        return Use(unquote(parts[1]), **places)
    if line.tree.data == "output":
        source = line.input(parts[2]) if parts[2] else Input(str(parts[1]), span=line.span(parts[1]))
        return JobletOutput(str(parts[1]), source, **places)
    if line.tree.data == "settings":
        return JobSettings(line.options(parts[1]), **places)
    return Defaults(str(parts[1]), line.options(parts[2]), type_span=line.span(parts[1]), **places)


def _positions(body: Code | None, problems: Collector) -> tuple[Position, ...]:
    positions = []
    for item in outline(body) if body else ():
        with problems.attempt():
            name, x, y = map(str, Line(item.header, "position", "A position is written name = x, y").tree.children)
            positions.append(Position(name, round(float(x)), round(float(y)), span=item.header.span))
    return tuple(positions)
