"""Options. A dataclass field made with `option` gives the checks, the form, the completion and the reference."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from talend_nb.errors import Collector, DefinitionError, JobError, Span, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_formula
from talend_nb.expressions.scope import Inline, Scope, find_name
from talend_nb.language.model.values import Code, Name, Option, Value
from talend_nb.runtime.connectors.options import option as option
from talend_nb.runtime.engine.confined_paths import as_path
from talend_nb.runtime.engine.plan import Formula, Secret, Template
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.spelling import spell
from talend_nb.secrets import is_secret_name

T = TypeVar("T")

_KINDS: dict[object, str] = {str: "text", int: "integer", bool: "boolean", float: "number", tuple: "list"}
_TALENDS = ("SCHEMA", "CONNECTION", "LOOP", "ROOT", "VALUES", "LIMIT", "REGEX")
"""Settings that an import keeps in capitals, and that are no misspelling of our options."""
_SQL_TYPES = {"integer": "bigint", "boolean": "boolean", "number": "double"}
_READS_A_SECRET = re.compile(r"(?i)\b(context\.|env\()")
"""An error in any other expression would repeat what may be the password itself."""
_EXPECTED = {
    "integer": "a whole number from 0",
    "number": "a number",
    "boolean": "true or false",
    "list": 'a list, such as ["a", "b"]',
}


@dataclass(frozen=True)
class OptionSpec:
    name: str
    help: str
    kind: str
    default: object
    required: bool
    choices: tuple[str, ...]
    check: Callable[[Any], object] | None
    fixed: bool


@cache
def options_of(owner: type[Any]) -> dict[str, OptionSpec]:
    """Required options first, and those that every component has last."""
    hints, specs = get_type_hints(owner), []
    for one in fields(owner):
        hint, about = hints[one.name], one.metadata
        if get_origin(hint) in (Union, UnionType):
            [hint] = (part for part in get_args(hint) if part is not NoneType)
        choices = get_args(hint) if get_origin(hint) is Literal else ()
        kind = about["kind"] or ("choice" if choices else _KINDS[get_origin(hint) or hint])
        required = one.default is MISSING
        default = None if required else one.default
        fixed = about["fixed"] or kind in ("choice", "schema")
        specs.append(OptionSpec(one.name, about["help"], kind, default, required, choices, about["check"], fixed))
    specs.sort(key=lambda spec: (not spec.required, spec.name in ("label", "expressions", "enabled")))
    return {spec.name: spec for spec in specs}


def configure(owner: type[T], title: str, given: Sequence[Option], scope: Scope, span: Span) -> T:
    """An instance with the options that the text gives. Of two with one name, the later wins."""
    specs, values, problems = options_of(cast(type, owner)), {}, Collector()
    for one in given:
        with problems.attempt():
            if (
                one.name not in specs
                and one.name.isupper()
                and (one.name in _TALENDS or not find_name(one.name, specs))
            ):
                advice = "Do what it did in another way, and then take it out."
                error = DefinitionError(f"Talend's setting {one.name} of {title} has no twin here", one.span, advice)
                raise error.about(f"{title}: {one.name}")
            if one.name not in specs:
                hint = suggest(one.name, specs, "options")
                raise DefinitionError(f'{title} has no option "{one.name}"', one.span.part(0, len(one.name)), hint)
            values[one.name] = _value(specs[one.name], one.value, one.value_span, scope)
    for spec in specs.values():
        if spec.required and spec.name not in values and not problems.errors:
            problems.errors.append(DefinitionError(f"{title} needs {spec.name}=", span, f"{spec.name}: {spec.help}."))
    problems.raise_any()
    return owner(**values)


def _value(spec: OptionSpec, value: Value, span: Span, scope: Scope) -> object:
    if value is None and not spec.required:
        return spec.default
    if spec.kind == "list":
        item = OptionSpec(spec.name, spec.help, "text", None, True, (), spec.check, spec.fixed)
        return tuple(_value(item, one, span, scope) for one in (value if isinstance(value, tuple) else (value,)))
    if isinstance(value, Code) or (isinstance(value, str) and HOLE.search(value)):
        if spec.fixed:
            raise DefinitionError(f"{spec.name} cannot be computed", span, "Write its value out.")
        try:
            computed = dynamic(value, span, scope, _SQL_TYPES.get(spec.kind, "varchar"))
        except JobError:
            if isinstance(value, Code) and is_secret_name(spec.name) and not _READS_A_SECRET.search(value.text):
                hint = "Write `env('NAME')` or `context.name`. The value itself would stand in double quotes."
                raise DefinitionError(f"what {spec.name} has in backticks is no expression", span, hint) from None
            raise
        return as_path(computed, scope.dialect == "java") if spec.kind == "path" else computed
    constant = _constant(spec, value.text if isinstance(value, Name) else value, span)
    try:
        if spec.check:
            spec.check(constant)
    except JobError as error:
        raise DefinitionError(error.message, span, error.hint) from None
    return constant


def _constant(spec: OptionSpec, value: Value, span: Span) -> object:
    if spec.kind == "choice":
        if isinstance(value, str) and (choice := find_name(value, spec.choices)):
            return choice
        raise DefinitionError(f"{spec.name} cannot be {span.text}", span, suggest(str(value), spec.choices))
    if spec.kind == "boolean" and isinstance(value, int) and value in (0, 1):
        return bool(value)
    if spec.kind == "integer" and isinstance(value, int) and value >= 0:
        return int(value)
    if spec.kind == "number" and isinstance(value, int | Decimal):
        return float(value)
    if spec.kind not in _EXPECTED and isinstance(value, str | int | Decimal) and not isinstance(value, bool):
        return Secret(spell(value)) if value and is_secret_name(spec.name) else spell(value)
    raise DefinitionError(f"{spec.name} takes {_EXPECTED.get(spec.kind, 'text in quotes')}", span, f"{spec.help}.")


def dynamic(value: Code | str, span: Span, scope: Scope, type: str = "varchar") -> Template | Formula:
    """A value that is worked out when the job runs: an expression in backticks, or text with `${...}` in it."""
    if isinstance(value, Code):
        return compile_formula(value, scope, type)[0]
    problems, inline = Collector(), replace(scope, binder=Inline())

    def named(hole: re.Match[str]) -> str:
        start = max(0, span.text.find(hole[1]))
        place, (owner, dot, name) = span.part(start, start + len(hole[1])), hole[1].partition(".")
        if owner == "env" and owner not in scope.state and name.isidentifier():
            return hole[0]
        with problems.attempt():
            if not dot:
                hint = f"Write ${{context.{owner}}} for a context variable."
                raise DefinitionError(f"{hole[0]} does not say whose value it is", place, hint)
            [key] = sql.variables_in(trees.to_sql(inline.member(owner, name, place, place).tree))
            return f"${{{key}}}"
        return ""

    text = HOLE.sub(named, value)
    problems.raise_any()
    if type == "varchar":
        return Template(text)
    if whole := HOLE.fullmatch(text):
        return Formula(trees.to_sql(trees.state(whole[1], type)))
    raise DefinitionError("a number cannot be made of pieces of text", span, "Write an `expression` in backticks.")
