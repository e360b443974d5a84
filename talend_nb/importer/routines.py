"""The user's own routines: each static method of a class becomes a `routine` with a body in Java."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from talend_nb.errors import JobError
from talend_nb.expressions.java.syntax import Syntax, parse_statements, short_name
from talend_nb.expressions.java.terms import BOXES
from talend_nb.importer.studio.columns import TYPES
from talend_nb.language.model.job import Routine
from talend_nb.language.model.values import Code, Field, Option
from talend_nb.language.outline import without_comments

_SETTING = re.compile(r"(?<![\w.]){name}\s*(?:[-+*/]?=(?!=)|\+\+|--)")


def routines_of(source: str) -> list[Routine]:
    """Constants are copied into the methods that read them. Any other field is unknown there, and fails the check."""
    with suppress(JobError, RecursionError):
        source = source.replace("\r\n", "\n").replace("\r", "\n").expandtabs(4)
        classes = [one for one in parse_statements(Code(source)).children if one.kind == "class_declaration"]
        return [routine for one in classes for routine in _methods(one, without_comments(source, java=True))]
    return []


def has_plain_types(routine: Routine) -> bool:
    return all(field.type in TYPES.values() for field in (*routine.parameters, routine.result))


def _methods(owner: Syntax, source: str) -> Iterator[Routine]:
    members = [one for one in owner["body"].children if one.children and "static" in one.children[0].text.split()]
    constants = {
        name: f"{field['type'].text} {one.text};"
        for field in members
        if field.kind == "field_declaration"
        for one in field.all("declarator")
        if len(re.findall(_SETTING.pattern.format(name=re.escape(name := one["name"].text)), source)) == 1
        and one.get("value")
    }
    methods = [one for one in members if one.kind == "method_declaration" and one.get("body")]
    own = "|".join(re.escape(one["name"].text) for one in methods)
    for method in methods:
        parameters = method["parameters"].children
        if any(one.kind != "formal_parameter" for one in parameters) or method["type"].text == "void":
            continue
        body = textwrap.dedent(method["body"].text[1:-1].lstrip(" ").strip("\n").rstrip())
        body = re.sub(
            rf'("(?:\\.|[^"\\\n])*")|(?<![\w.])({own})(?=\s*\()', lambda m: m[1] or f"{owner['name'].text}.{m[2]}", body
        )
        yield Routine(
            f"{owner['name'].text}.{method['name'].text}",
            tuple(_field(one["name"].text, one["type"].text) for one in parameters),
            _field("_", method["type"].text),
            (Option("language", "java"),),
            Code("\n".join([*_needed(body, constants, {one["name"].text for one in parameters}), body])),
        )


def _needed(body: str, constants: dict[str, str], hidden: set[str]) -> list[str]:
    found: list[str] = []
    for name, line in reversed(constants.items()):
        if name not in hidden and re.search(rf"(?<![\w.]){re.escape(name)}\b", "\n".join([*found, body])):
            found.insert(0, line)
    return found


def _field(name: str, type: str) -> Field:
    type = short_name(type)
    return Field(name, TYPES.get(BOXES.get(type, type), re.sub(r"\W+", "_", type)), nullable=type not in BOXES)
