"""The indented lines under a statement: columns, clauses and sections. Expressions in them stay text."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from talend_nb.errors import Collector, DefinitionError, suggest
from talend_nb.language.lines import Line, unquote
from talend_nb.language.model.values import Clause, Code, Entry, Field, Section
from talend_nb.language.outline import OutlineItem, outline, require_shallow

NAME = r'[^\W\d]\w*|"(?:[^"\n]|"")+"'
CLAUSES = ("where", "on", "by")

_STRING = r""""(?:[^"\n]|"")*"|'(?:[^'\n]|'')*'"""
_FIELD = re.compile(
    rf"(?P<name>{NAME})\s*(?::(?!:)(?P<declared>(?:{_STRING}|[^=\"'])*))?(?:=(?!=)(?P<value>.*))?", re.S
)
_FLAG = re.compile(rf"(?:(?P<key>\bkey)|(?P<required>\bnot\s+null)|(?P<pattern>{_STRING}))\s*\Z", re.IGNORECASE)
_CLAUSE = re.compile(rf"({'|'.join(CLAUSES)})(?=[\s(])(?!\s*[:=])|set(?=\s+global\.)", re.IGNORECASE)


def entries(
    body: Code | None, problems: Collector, sections: Collection[str] = (), java: bool = False, verbatim: bool = False
) -> tuple[Entry, ...]:
    """`sections` are the keywords that may open one. With `verbatim`, the lines under those are left as text."""
    found = []
    for item in outline(body, java) if body else ():
        with problems.attempt():
            require_shallow(item.header, java)
            keyword = re.match(r"(\w+)(?:\s+[^\W\d]|\s*\(|$)", item.header.text)
            if item.opens or (keyword and keyword[1] in sections):
                found.append(_section(item, problems, sections, java, verbatim))
            else:
                found.append(line(item.header))
    return tuple(found)


def fields(body: Code | None, problems: Collector) -> tuple[Field, ...]:
    """A body that holds only columns or variables."""
    found = entries(body, problems)
    for entry in found:
        if not isinstance(entry, Field):
            hint = 'Write name: type, and put a name with spaces in double quotes: "Order Date": date.'
            problems.errors.append(DefinitionError("this line has no type and no value", entry.span, hint))
    return tuple(entry for entry in found if isinstance(entry, Field))


def plain_name(text: str) -> str:
    return unquote(text) if text.startswith('"') else text


def _section(item: OutlineItem, problems: Collector, sections: Collection[str], java: bool, verbatim: bool) -> Entry:
    keyword = next(iter(item.header.text.split("(")[0].split()), "")
    if keyword not in sections:
        hint = suggest(keyword, sections, "sections") if item.body else "Put the column's type after the colon."
        raise DefinitionError(f'no section "{keyword}" can stand here', item.header.span, hint)
    header = Line(item.header, "section", f"A section starts like this: {keyword} name(option=value):")
    parts: list[Any] = header.tree.children
    inside = () if verbatim else entries(item.body, problems, java=java)
    subject = header.input(parts[1]) if parts[1] else None
    options = header.options(parts[2])
    return Section(keyword, subject, options, inside, item.body, span=item.span, header_span=item.header.span)


def line(code: Code) -> Entry:
    if clause := _CLAUSE.match(code.text):
        return Clause(clause[0].lower(), code.part(clause.end()), span=code.span)
    match = _FIELD.fullmatch(code.text)
    if not match or (match["declared"] is None and match["value"] is None):
        return Clause("", code, span=code.span)
    value = None if match["value"] is None else code.part(match.start("value"))
    if value and not value.text:
        raise DefinitionError(f"{match['name']} has no value after its =", code.span)
    declared = code.part(*match.span("declared")) if match["declared"] is not None else code.part(0, 0)
    flags: dict[str | None, str] = {}
    while (flag := _FLAG.search(declared.text)) and flag.lastgroup not in flags:
        flags[flag.lastgroup] = flag[0].strip()
        declared = declared.part(0, flag.start())
    if match["declared"] is not None and not declared.text:
        raise DefinitionError(f"{match['name']} has no type after its colon", code.span)
    return Field(
        plain_name(match["name"]),
        " ".join(declared.text.split()) or None,
        unquote(flags["pattern"]) if "pattern" in flags else None,
        key="key" in flags,
        nullable="required" not in flags,
        value=value,
        span=code.span,
        name_span=code.span.part(*match.span("name")),
        type_span=declared.span,
    )


def comma_separated(code: Code) -> list[Code]:
    """The items of a list such as `day desc, coalesce(a, b)`."""
    items, depth, start = [], 0, 0
    for match in re.finditer(rf"{_STRING}|[][(){{}},]", code.text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0] == "," and not depth:
            items.append(code.part(start, match.start()))
            start = match.end()
    return [item for item in (*items, code.part(start)) if item.text]
