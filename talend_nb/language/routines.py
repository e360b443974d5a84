"""The `routine` statement."""

from __future__ import annotations

import re
from itertools import takewhile

from talend_nb.errors import Collector, DefinitionError
from talend_nb.language.bodies import comma_separated, fields
from talend_nb.language.lines import Line
from talend_nb.language.model.job import Routine
from talend_nb.language.model.values import Code, Field
from talend_nb.language.outline import OutlineItem

_EXAMPLE = 'A routine starts like this: routine Money.net(amount: double) -> double (language="python"):'
_HEADER = re.compile(
    r"""routine\s+(?P<name>(?:[^\W\d]\w*\.)?[^\W\d]\w*)\s*\((?P<parameters>(?:[^()]|\([^()]*\))*)\)
    \s*(?P<early>\(\s*\w+\s*=[^()]*\))?\s*->\s*(?P<result>.+?)\s*(?:with\s*)?(?P<late>\(\s*\w+\s*=[^()]*\))?""",
    re.VERBOSE | re.DOTALL,
)


def is_routine(item: OutlineItem) -> bool:
    return bool(re.match(r"routine\s+[^\W\d]", item.header.text))


def read_routine(item: OutlineItem) -> Routine:
    """Its options may stand in brackets of their own, before or after the result, or among the parameters."""
    header, match = item.header, _HEADER.fullmatch(item.header.text)
    if not match:
        raise DefinitionError("a routine needs a name, parameters and the type of its result", header.span, _EXAMPLE)
    if item.body is None:
        raise DefinitionError("a routine needs a body", header.span, "End this line with a colon, and indent the body.")
    listed = comma_separated(header.part(*match.span("parameters")))
    settings = [one for one in listed if re.match(r"\w+\s*=", one.text)]
    for group in ("early", "late"):
        settings += comma_separated(header.part(match.start(group) + 1, match.end(group) - 1)) if match[group] else []
    options = [Line(one, "option", _EXAMPLE) for one in settings]
    result = header.part(*match.span("result"))
    return Routine(
        match["name"],
        tuple(_field(one) for one in listed if one not in settings),
        _field(Code(f"_:{result.text}", span=result.span.part(-2, len(result.text)))),
        tuple(line.option(line.tree) for line in options),
        item.body,
        _comment(item),
        span=item.span,
        header_span=header.span,
    )


def _field(code: Code) -> Field:
    problems = Collector()
    found = fields(code, problems)
    if problems.errors or not found[0].type or found[0].value:
        raise DefinitionError("this needs a name and a type", code.span, "For example: amount: decimal(10,2)")
    return found[0]


def _comment(item: OutlineItem) -> str:
    """The comment lines just above it; or else the comment after its header, or those that open its body."""
    text, header = item.span.document.text, item.header.span
    above = text[: header.start].split("\n")[-2::-1]
    below = text[header.end : item.span.end].lstrip(": ").strip("\n").split("\n")
    for lines, order in ((above, -1), (below, 1)):
        if comments := list(takewhile(lambda line: line.strip().startswith(("#", "//")), lines))[::order]:
            return " ".join(line.strip().lstrip("#/").strip() for line in comments)
    return ""
