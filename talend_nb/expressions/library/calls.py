"""Finds the function that a call means, and compiles the call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from talend_nb.errors import DefinitionError, JobError, Span, suggest
from talend_nb.expressions.java import conversions
from talend_nb.expressions.java.syntax import parse_expression
from talend_nb.expressions.java.terms import BOXES, Term
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.table import Function, JavaBody, Parameter, library
from talend_nb.expressions.scope import Scope
from talend_nb.language.model.values import NOWHERE, Code

if TYPE_CHECKING:
    from talend_nb.expressions.java.names import JavaNames

_CHANGING = {
    "StringBuilder": ("append", "setLength", "reverse"),
    "SimpleDateFormat": ("setLenient", "setTimeZone"),
    "DecimalFormat": ("setRoundingMode",),
    "Calendar": ("setTime", "add", "set"),
    "MessageDigest": ("update", "reset"),
}


def classes(scope: Scope) -> list[str]:
    return [*library(), *(name.rpartition(".")[0] for name in scope.routines)]


def is_class(name: str, scope: Scope) -> bool:
    return name in classes(scope)


def changes(type: str, name: str) -> bool:
    """Whether the method changes its object. Such a method gives the object as it then is."""
    return name in _CHANGING.get(type, ())


def call(
    work: Work,
    owner: str,
    name: str,
    this: Term | None,
    arguments: Sequence[Term] | None,
    span: Span,
    names: JavaNames | None = None,
) -> Term:
    """With no `arguments`, it reads a field."""
    if this is None and arguments is not None:
        if routines := work.scope.routines.get(f"{owner}.{name}".lstrip(".")):
            from talend_nb.expressions import routines as user

            return user.call_from_java(work, routines, arguments, names)
        if names and (result := names.stateful_call(f"{owner}.{name}", arguments)):
            return result
    functions = overloads(work.scope, BOXES.get(owner, owner), name, this is None, span)
    functions = [function for function in functions if (function.parameters is None) == (arguments is None)]
    if not functions:
        raise DefinitionError(f"{name} is {'a method' if arguments is None else 'no method'}", span, "Check the ( ).")
    return invoke(work, choose(functions, arguments or (), conversions.fits), this, arguments or ())


def overloads(scope: Scope, owner: str, name: str, static: bool, span: Span) -> list[Function]:
    known = library().get(owner, {})
    inherited = [] if static else library()["Object"].get(name, [])
    if found := [function for function in known.get(name, ()) if function.static == static] or inherited:
        return found
    if name == "new" or not (known or is_class(owner, scope) or owner == "null"):
        hint = "Cast it in SQL first." if owner.startswith("SQL") else "A routine or tPython can do it in Python."
        raise DefinitionError(f"the class {owner} is not supported{' with new' * bool(known)}", span, hint)
    own = [routine.rpartition(".")[2] for routine in scope.routines if routine.startswith(f"{owner}.")]
    choices = [key for key, functions in known.items() if key != "new" and any(f.static == static for f in functions)]
    hint_text = suggest(name, [*own, *choices], "supported ones")
    if owner == "Object":
        hint_text = 'Cast it first, as in ((String) globalMap.get("x")).'
    raise DefinitionError(f'{owner} has no supported method or field "{name}"', span, hint_text)


def parameters_for(function: Function, count: int) -> list[Parameter]:
    parameters = list(function.parameters or ())
    if parameters and parameters[-1].repeats:
        return parameters[:-1] + parameters[-1:] * (count - len(parameters) + 1)
    return parameters


def choose(
    functions: Sequence[Function], arguments: Sequence[Term], fits: Callable[[Term, str, bool], bool]
) -> Function:
    """As in Java, one that needs no boxing goes first."""
    for boxing in (False, True):
        for function in functions:
            parameters = parameters_for(function, len(arguments))
            pairs = zip(arguments, parameters, strict=False)
            if len(parameters) == len(arguments) and all(
                (boxing and not value.is_helper) if one.type == "any" else fits(value, one.type, boxing)
                for value, one in pairs
            ):
                return function
    name = functions[0].signature.partition("(")[0].lstrip(".")
    hint = f"Write {' or '.join(function.signature.lstrip('.') for function in functions[:6])}."
    if any(value.primitive == "long" for value in arguments):
        hint += f" {conversions.LONG_HINT}"
    raise DefinitionError(f"{name} cannot take ({', '.join(value.type for value in arguments)})", hint=hint)


def invoke(work: Work, function: Function, this: Term | None, arguments: Sequence[Term]) -> Term:
    def ready(value: Term, type: str, nullable: bool) -> Term:
        value = value if type == "any" else conversions.cast(work, value, type)
        return work.hold(value if nullable else work.required(value))

    parameters = parameters_for(function, len(arguments))
    values = [ready(this, function.owner.replace("Object", "any"), False)] if this else []
    values += [ready(value, one.type, one.nullable) for value, one in zip(arguments, parameters, strict=True)]
    if callable(function.body):
        return function.body(work, *values)
    parts = dict(zip(["this"] * bool(this) + [one.name for one in parameters], values, strict=True))
    if isinstance(function.body, JavaBody):
        result = evaluate(work, function.body.text, function.owner, **parts)
        result = conversions.cast(work, result, function.result)
        return replace(result, nullable=result.nullable and function.nullable)
    for condition, cause in function.throws.items():
        work.fail(condition, cause, **parts)
    return replace(work.sql(function.body, function.result, **parts), nullable=function.nullable)


def evaluate(work: Work, text: str, in_class: str = "", /, **values: Term) -> Term:
    """Compiles Java of our own. `it` stands for `this`, and a call with no class is one of `in_class`."""
    from talend_nb.expressions.java.expression import Expression
    from talend_nb.expressions.java.names import JavaNames

    names = JavaNames(
        work, {"it" if name == "this" else name: value for name, value in values.items()}, in_class, sealed=True
    )
    try:
        return Expression(work, names).value(parse_expression(Code(text, span=NOWHERE)))
    except JobError as error:
        error.span = None
        raise
