"""Calls of routines: Talend's from SQL, and the job's own from either dialect."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from talend_nb.errors import DefinitionError, Span, Unusable
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_declared, compile_value
from talend_nb.expressions.java import conversions, decimals
from talend_nb.expressions.java.names import PRINTED, JavaNames, PrintingNames
from talend_nb.expressions.java.statements import RESULT, Statements
from talend_nb.expressions.java.syntax import parse_expression, parse_statements
from talend_nb.expressions.java.terms import BOXES, PRIMITIVES, Term, constant, from_value, java_type, sql_type_of
from talend_nb.expressions.java.values import as_value
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library import calls
from talend_nb.expressions.library.table import library
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.python import python_source
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.language.model.values import Code, Field
from talend_nb.language.outline import without_comments
from talend_nb.runtime.types.schema import Column, decimal_digits, kind, sql_type


@dataclass(frozen=True)
class UserRoutine:
    name: str
    parameters: tuple[Column, ...]
    result: Field
    language: str
    body: Code
    help: str = ""
    broken: bool = False
    """Its body has errors, which are reported in their own place."""

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'{one.name}: {one.type}' for one in self.parameters)}) -> {self.result.type}"


def call_from_sql(work: Work, name: str, values: Sequence[Value], span: Span) -> Value:
    if own := find_name(name, work.scope.routines):
        return call(work, _chosen(work.scope.routines[own], [value.type for value in values]), values)
    owner, _, method = name.rpartition(".")
    arguments = [_argument(value) for value in values]
    at = max(0, span.text.find(method))
    place = span.part(at, at + len(method))
    functions = calls.overloads(work.scope, owner, find_name(method, library().get(owner, ())) or method, True, place)
    function = calls.choose(functions, arguments, _fits)
    pairs = zip(arguments, calls.parameters_for(function, len(arguments)), strict=True)
    ready = [_loosened(work, value, parameter.type) for value, parameter in pairs]
    return as_value(work, calls.invoke(work, function, None, ready), None)


def _argument(value: Value) -> Term:
    tree = value.tree.unnest()
    if tree.is_string:
        return constant(tree.name)
    if tree.is_int and value.type == "int":
        return constant(int(trees.to_sql(tree)))
    return from_value(value)


def _fits(value: Term, type: str, loosely: bool) -> bool:
    return conversions.fits(value, type) or (loosely and _is_near(value, type))


def _is_near(value: Term, type: str) -> bool:
    """SQL has no char, makes a bigint of most whole numbers, and a decimal of 1.5."""
    near = {("String", "char"), ("char", "String"), ("long", "int"), ("short", "int"), ("BigDecimal", "double")}
    return (value.primitive, PRIMITIVES.get(type, type)) in near


def _loosened(work: Work, value: Term, type: str) -> Term:
    if not _is_near(value, type):
        return value
    boxed, value = BOXES.get(type, type), decimals.as_text(work, value)
    result = work.hold(work.sql(f"TRY_CAST($x AS {sql_type(sql_type_of(type))})", boxed, x=value))
    misfit = "length($x) <> 1" if boxed == "Character" else "$x IS NOT NULL AND $y IS NULL"
    work.fail(misfit, f"ClassCastException: a value is no {type}", x=value, y=result)
    return replace(result, nullable=value.nullable)


def call_from_java(
    work: Work, routines: Sequence[UserRoutine], arguments: Sequence[Term], caller: JavaNames | None
) -> Term:
    routine = _chosen(routines, [one.column_type for one in arguments])
    values = [as_value(work, value, one.type) for value, one in zip(arguments, routine.parameters, strict=True)]
    return from_value(call(work, routine, values, caller))


def _chosen(routines: Sequence[UserRoutine], types: Sequence[str]) -> UserRoutine:
    for likeness in (sql_type, kind):
        for routine in routines:
            pairs = zip(types, routine.parameters, strict=False)
            if len(types) == len(routine.parameters) and all(
                type == "null" or likeness(type) == likeness(one.type) for type, one in pairs
            ):
                return routine
    hint = f"It is declared as {' and '.join(routine.signature for routine in routines)}."
    raise DefinitionError(f"{routines[0].name} cannot take ({', '.join(types)})", hint=hint)


def call(work: Work, routine: UserRoutine, values: Sequence[Value], caller: JavaNames | None = None) -> Value:
    """The body is compiled in the place of each call, and sees only its parameters and the job's state.

    What it prints goes to the `caller`, if that can print.
    """
    if routine.broken:
        raise Unusable(routine.name)
    if routine in work.scope.calling:
        raise DefinitionError(f"{routine.name} calls itself", hint="Use a loop, or a function inside a Python body.")
    when = trees.all_of(work.scope.when, work.when, work.unthrown)
    scope = replace(work.scope, tables={}, when=when, locals={}, calling=(*work.scope.calling, routine))
    arguments = {
        one.name: as_declared(value, Field(one.name, one.type, nullable=one.nullable, span=routine.result.span), scope)[
            1
        ]
        for one, value in zip(routine.parameters, values, strict=True)
    }
    bodies: dict[str, Callable[..., Value]] = {
        "sql": _sql_body,
        "java": partial(_java_body, caller=caller),
        "python": _python_body,
    }
    with placed(routine.body):
        result = bodies[routine.language](routine, arguments, replace(scope, dialect=routine.language))
    return as_declared(result, replace(routine.result, value=routine.body.part(0)), scope)[1]


def _sql_body(routine: UserRoutine, arguments: dict[str, Value], scope: Scope) -> Value:
    code = replace(routine.body, text=without_comments(routine.body.text)).part(0)
    return compile_value(code, scope.with_table(routine.name, arguments))


def _java_body(routine: UserRoutine, arguments: dict[str, Value], scope: Scope, caller: JavaNames | None) -> Value:
    work, in_class = Work(scope), routine.name.rpartition(".")[0]
    names = PrintingNames(work, {name: from_value(value) for name, value in arguments.items()}, in_class)
    type = str(routine.result.type)
    statements = Statements(work, names, returns=java_type(type, routine.result.nullable))
    if re.search(r"\breturn\b", without_comments(routine.body.text, java=True)):
        statements.block(parse_statements(routine.body).children)
        result = names.values[RESULT]
    else:
        result = statements.value(parse_expression(routine.body))
    value = as_value(work, result, type)
    work.read = dict(arguments)
    work.report(routine.body.part(0))
    for channel, text in names.entries(PRINTED).items():
        if isinstance(caller, PrintingNames):
            caller.print(channel, text)
        else:
            scope.binder.say(channel, text.tree, scope.when)
    return value


def _python_body(routine: UserRoutine, arguments: dict[str, Value], scope: Scope) -> Value:
    source, tree = python_source(routine.body, in_function=True)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        lines = source.split("\n")
        start = lines[last.lineno - 1].encode()
        lines[last.lineno - 1] = (start[: last.col_offset] + b"return " + start[last.col_offset :]).decode()
        source = "\n".join(lines)
    description = json.dumps([{one.name: one.type for one in routine.parameters}, source, routine.body.span.line])
    work = Work(scope)
    texts = trees.call("list_value", *(trees.cast(value.tree, "varchar") for value in arguments.values()))
    given = work.sql("CAST($x AS varchar[])", "String[]", x=texts)
    outcome = work.hold(work.python("user_routine", "String", description, given))
    work.throw(trees.fill("starts_with($x, '!')", x=outcome.tree), trees.fill("substring($x, 2)", x=outcome.tree))
    work.read = dict(arguments)
    work.report(Code(routine.name, span=routine.result.span))
    text = work.sql("CASE WHEN starts_with($x, '=') THEN substring($x, 2) END", "String", x=outcome)
    if not (digits := decimal_digits(str(routine.result.type))):
        return Value(text.tree, "varchar")
    rounded = f"coalesce(CAST(TRY_CAST($x AS decimal(38,{digits[1]})) AS varchar), $x)"
    return Value(work.sql(rounded, "String", x=text).tree, "varchar")
