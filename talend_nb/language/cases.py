"""The inside of a `test` block."""

from __future__ import annotations

import re
from dataclasses import replace

from talend_nb.errors import Collector, DefinitionError
from talend_nb.language.bodies import fields
from talend_nb.language.lines import literal
from talend_nb.language.model.cases import Case, CaseTable
from talend_nb.language.model.values import Code, Input
from talend_nb.language.outline import OutlineItem, outline

_EXAMPLE = (
    'A test has lines such as given orders: with rows under it, expect totals = "file.csv", or expect error "text".'
)
_TABLE = re.compile(
    r"(?P<keyword>given|expect)\s+(?P<ref>(?P<node>[\w/]+)(?:\.(?P<port>\w+))?)"
    r"(?P<unordered>\s+in\s+any\s+order)?\s*(?:=(?P<file>.*))?",
    re.S,
)
_ERROR = re.compile(r"""expect\s+error\s*(?P<text>["'].*)?""", re.S)
_ROWS = re.compile(r"^[ \t]*rows:[ \t\r]*(?:\n|\Z)", re.M)


def read_cases(name: str, block: OutlineItem, problems: Collector) -> tuple[Case, ...]:
    """One case for each instance, which starts from what the test says outside them; or just one."""
    items = outline(block.body) if block.body else []
    named = [(re.fullmatch(r"instance\s+(\w+)", item.header.text), item) for item in items]
    common = _case(Case(name, span=block.header.span), [item for match, item in named if not match], problems)
    cases: dict[str, Case] = {}
    for match, item in named:
        if match:
            start = replace(common, name=f"{name}.{match[1]}", span=item.header.span)
            if start.name in cases:
                problems.errors.append(DefinitionError(f'there are two instances "{match[1]}"', item.header.span))
            cases[start.name] = _case(start, outline(item.body) if item.body else [], problems)
    return tuple(cases.values()) or (common,)


def _case(case: Case, items: list[OutlineItem], problems: Collector) -> Case:
    for item in items:
        with problems.attempt():
            case = _with(case, item, problems)
    return case


def _with(case: Case, item: OutlineItem, problems: Collector) -> Case:
    header = item.header
    if context := re.fullmatch(r"context(?:\s+(\w+))?", header.text):
        return replace(case, context=context[1] or case.context, values=(*case.values, *fields(item.body, problems)))
    if (error := _ERROR.fullmatch(header.text)) and not item.opens:
        return replace(case, error=_text(header.part(error.start("text"))) if error["text"] else "")
    match = _TABLE.fullmatch(header.text)
    if not match or item.opens == (match["file"] is not None):
        raise DefinitionError("a test cannot use this line", header.span, _EXAMPLE)
    table = CaseTable(
        Input(match["node"], match["port"], span=header.span.part(*match.span("ref"))),
        file=None if item.opens else _text(header.part(match.start("file"))),
        rows=item.body,
        ordered=not match["unordered"],
        span=header.span,
    )
    if item.body and (rows := _ROWS.search(item.body.text)):
        above, below = _cut(item.body, 0, rows.start()), _cut(item.body, rows.end(), len(item.body.text))
        table = replace(table, fields=fields(above, problems), rows=below)
    if match["keyword"] == "given":
        return replace(case, given=(*case.given, table))
    return replace(case, expected=(*case.expected, table))


def _cut(code: Code, start: int, end: int) -> Code:
    """Unlike `Code.part`, it keeps the indentation."""
    return Code(code.text[start:end], span=code.span.part(start, end))


def _text(code: Code) -> str:
    if not isinstance(value := literal(code), str):
        raise DefinitionError("text in quotes is expected here", code.span, _EXAMPLE)
    return value
