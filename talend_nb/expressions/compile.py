"""What components call to compile an expression, whatever its dialect."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from talend_nb.errors import DefinitionError, JobError
from talend_nb.expressions import trees
from talend_nb.expressions.guards import FailureContext, checked, fail_where
from talend_nb.expressions.nested import Nested
from talend_nb.expressions.parsing import parse, placed
from talend_nb.expressions.scope import CONDITION, Inline, Scope, Value
from talend_nb.expressions.sql import SqlExpression
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import declared_column
from talend_nb.language.model.values import Code, Field
from talend_nb.runtime.engine.plan import Formula
from talend_nb.runtime.types.schema import (
    ANY_DECIMAL,
    BIG_DECIMAL,
    FLOATS,
    INTEGER_DIGITS,
    TEXTS,
    Column,
    kind,
    sql_type,
)
from talend_nb.runtime.types.spelling import expectation, read_sql, write_sql
from talend_nb.runtime.values.guesses import unseen
from talend_nb.runtime.values.inference import STATE_MARK

_JAVA_MARKS = re.compile(r"\?.*:|&&|\bnew \w|\bglobalMap\.|\.equals\(", re.DOTALL)
_ENVIRONMENT = re.compile(r"""env\(\s*["']\w+["']\s*(,\s*["'][^"'\\]*["']\s*)?\)""")
_JAVA_HINT = 'This reads as Java: set expressions="java" on the component, or write job(expressions="java").'


def compile_value(code: Code, scope: Scope, wanted: str | None = None) -> Value:
    """`wanted` is the type that the value will be given, or CONDITION."""
    if scope.dialect == "java" and _ENVIRONMENT.fullmatch(code.text):
        code = replace(code, text=code.text.replace('"', "'"))
    elif scope.dialect == "java":
        from talend_nb.expressions.java.values import compile_java

        with placed(code):
            return compile_java(code, scope, wanted)
    try:
        return SqlExpression(code, scope).value(parse(code))
    except DefinitionError as error:
        if _is_java(code, scope):
            error.hint = f"{error.hint or ''} {_JAVA_HINT}".strip()
        raise


def _is_java(code: Code, scope: Scope) -> bool:
    """Whether text that fails as SQL is sound Java, or has marks of Java and parses as such."""
    from talend_nb.expressions.java.syntax import parse_expression
    from talend_nb.expressions.java.values import compile_java

    with suppress(JobError, RecursionError):
        parse_expression(code)
        return bool(_JAVA_MARKS.search(code.text) or compile_java(code, replace(scope, binder=Nested()), None))
    return False


def compile_condition(code: Code, scope: Scope) -> Tree:
    """A condition that is never null: a row for which it would be counts as failing it."""
    return trees.fill("$x IS TRUE", x=boolean(compile_value(code, scope, CONDITION), code))


def boolean(value: Value, code: Code) -> Tree:
    if value.type not in ("boolean", "null"):
        raise DefinitionError(f"a condition must be true or false, and this is {value.type}", code.span, "Compare it.")
    return value.tree


def compile_formula(code: Code, scope: Scope, type: str | None = None) -> tuple[Formula, str]:
    """An expression that is computed once, and its type."""
    binder = Nested() if scope.dialect == "java" else Inline()
    value = compile_value(code, replace(scope, binder=binder), type)
    tree = value.tree
    if type and sql_type(type) != sql_type(value.type):
        tree = trees.cast(_rounded(tree, value.type, type), type)
    return Formula(trees.to_sql(binder.whole(tree))), type or value.type


def compile_field(field: Field, scope: Scope) -> tuple[Column, Value]:
    """The column that `name: type = expression` makes, and a reference to its value."""
    wanted = declared_column(field, scope.dialect).type if field.type else None
    value = compile_value(field.value, scope, wanted) if field.value else Value(exp.Null(), "null")
    return as_declared(value, field, scope)


def as_declared(value: Value, field: Field, scope: Scope) -> tuple[Column, Value]:
    column = declared_column(field, scope.dialect, value.type, value.pattern)
    column = column.as_secret() if value.is_secret else column
    code = field.value or Code(field.name, span=field.span)
    tree = _converted(value, column, scope, code)
    tree = scope.binder.bind(tree, column.type, scope.label)
    if not column.nullable and value.nullable:
        cause = trees.text(f"{column.name} is declared not null")
        fail_where(trees.fill("$x IS NULL", x=tree), scope, FailureContext(code).message(scope, cause))
    nullable = column.nullable and (value.nullable or field.type is not None)
    column = replace(column, nullable=nullable)
    if not field.type:
        column = replace(column, doubt=value.doubt, untyped=value.untyped or value.type == "null")
    return column, replace(Value.of(column, tree), collation=value.collation if column.type in TEXTS else None)


def as_common(value: Value, column: Column, scope: Scope) -> Tree:
    """A value for the column that `common_column` gave. One that was `untyped` may have some text after all."""
    if value.untyped and value.type in TEXTS and column.type not in TEXTS:
        column = replace(column, marks=() if kind(column.type) in ("number", "boolean") else None)
        return _converted(value, column, scope, Code(column.name))
    return value.tree if sql_type(value.type) == sql_type(column.type) else trees.cast(value.tree, column.type)


def as_text(value: Value) -> Tree:
    """The value as a file would spell it."""
    return value.tree if value.type in TEXTS else trees.fill(write_sql("$x", value.column("")), x=value.tree)


def _rounded(tree: Tree, type: str, wanted: str) -> Tree:
    """Halves go away from zero. DuckDB's cast takes those of a float to the even neighbour."""
    return trees.call("round", tree) if type in FLOATS and wanted in INTEGER_DIGITS else tree


def _converted(value: Value, column: Column, scope: Scope, code: Code) -> Tree:
    """Text is read as strictly as in a file. A number is rounded to the declared digits, and fails if too large."""
    if value.type == "null":
        return trees.cast(value.tree, column.type)
    if value.type == column.type or (value.type in TEXTS and column.type in ("varchar", "password")):
        return value.tree
    source = scope.binder.bind(value.tree, value.type, f"{scope.label} given")
    if column.type in (*TEXTS, BIG_DECIMAL) and value.type not in TEXTS:
        written = Value(as_text(replace(value, tree=source)), "varchar")
        if (value.type, column.type) == (ANY_DECIMAL, BIG_DECIMAL):  # its zeros say nothing of its scale
            written = Value(trees.fill("rtrim(rtrim($x, '0'), '.')", x=written.tree), "varchar")
        return _converted(written, column, scope, code)
    message = FailureContext(code, {"its value": replace(value, tree=source)}).message(
        scope, trees.text(f"it does not fit {expectation(column)}")
    )
    if value.type in TEXTS:
        if kind(column.type) == "number" and STATE_MARK in (value.doubt or "") and not scope.spelling.decimal_mark:
            raise DefinitionError(f"{code.text} cannot be read as a number", code.span, f"In its reader, {value.doubt}")
        attempt = trees.fill(read_sql("$x", column, scope.spelling), x=source)
        if column.marks is not None:
            odd = trees.text(unseen(column, scope.spelling.decimal_mark))
            attempt = trees.only_when(trees.fill("NOT regexp_matches(trim($x), $odd)", x=source, odd=odd), attempt)
        blank_is_null = not scope.spelling.java or kind(column.type) == "moment"
        source = trees.fill("nullif(trim($x), '')" if blank_is_null else "nullif($x, '')", x=source)
    else:
        attempt = trees.fill(f"TRY_CAST($x AS {sql_type(column.type)})", x=_rounded(source, value.type, column.type))
    return checked(attempt, source, column.type, scope, message)
