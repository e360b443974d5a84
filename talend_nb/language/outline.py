"""Cuts text into logical lines by its indentation, so that a mistake in one statement hides none in the next."""

from __future__ import annotations

import re
from dataclasses import dataclass

from talend_nb.errors import DefinitionError, Span
from talend_nb.language.model.values import Code

DEEPEST_NESTING = 64

_LINE = re.compile(r"(?P<indent>[ \t]*)(?P<text>[^\n]*?)[ \t\r]*(?:\n|\Z)")
_RAW = re.compile(r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`|(?P<comment>(?:\#|--(?=\s))[^\n]*)|(?P<bracket>[][(){}])""")
_JAVA = re.compile(
    r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|(?P<comment>(?:\#|//)[^\n]*|/\*(?s:.*?)\*/)|(?P<bracket>[][(){}])"""
)


@dataclass(frozen=True)
class OutlineItem:
    """A logical line without its closing colon, and the lines that are indented under that colon."""

    header: Code
    opens: bool
    body: Code | None
    span: Span


def without_comments(text: str, java: bool = False) -> str:
    """The text with spaces where its comments were."""
    pattern = _JAVA if java else _RAW
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match["comment"] else match[0], text)


def nesting(text: str, java: bool = False) -> tuple[int, int]:
    """How many brackets are open at the end of the text, and the most that were open at once."""
    depth = deepest = 0
    for match in (_JAVA if java else _RAW).finditer(text):
        if match["bracket"]:
            depth += 1 if match["bracket"] in "([{" else -1
            deepest = max(deepest, depth)
    return depth, deepest


def require_shallow(code: Code, java: bool = False) -> None:
    if nesting(code.text, java)[1] > DEEPEST_NESTING:
        raise DefinitionError(f"brackets are nested more than {DEEPEST_NESTING} deep, which is the limit", code.span)


def outline(code: Code, java: bool = False) -> list[OutlineItem]:
    """The items of a text whose lines still have their indentation."""
    lines = [line for line in _LINE.finditer(code.text) if line["text"]]
    items, index = [], 0
    while index < len(lines):
        first = lines[index]
        if not without_comments(first["text"], java).strip():
            index += 1
            continue
        start, (end, index) = first.start("text"), _logical_line(lines, index, java)
        header = Code(without_comments(code.text[start:end], java), span=code.span.part(start, end)).part(0)
        opens, body = header.text.endswith(":"), None
        if opens:
            header, inside = header.part(0, -1), index
            while index < len(lines) and (_indent(lines[index]) > _indent(first) or lines[index]["text"][0] == "#"):
                index += 1
            if deeper := [line for line in lines[inside:index] if _indent(line) > _indent(first)]:
                top, end = deeper[0].start(), deeper[-1].end("text")
                body = Code(code.text[top:end], span=code.span.part(top, end))
        items.append(OutlineItem(header, opens, body, code.span.part(start, end)))
    return items


def _logical_line(lines: list[re.Match[str]], index: int, java: bool) -> tuple[int, int]:
    """Where the logical line that starts at `index` ends in the text, and the index of the line after it."""
    first, index = lines[index], index + 1
    text = without_comments(first["text"], java)
    end, depth = first.end("text"), nesting(text, java)[0]
    while index < len(lines) and (depth > 0 or not text.rstrip().endswith(":")):
        more = without_comments(lines[index]["text"], java)
        if more.strip():
            wrapped = depth > 0 and not re.match(r"[^\W\d]\w*\s*=\s*\w+\s*\(|(context|schema|layout)\b.*:", more)
            continues = (wrapped and not first["indent"]) or more[0] in ")]"
            if _indent(lines[index]) <= _indent(first) and not continues:
                break
            text, end, depth = more, lines[index].end("text"), depth + nesting(more, java)[0]
        index += 1
    return end, index


def _indent(line: re.Match[str]) -> int:
    return len(line["indent"].expandtabs(4))
