"""What components call to compile an expression, whatever its dialect."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import sql, trees
from talend_nb.expressions.guards import Witness, checked, fail_where
from talend_nb.expressions.scope import Inline, Scope, Value
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import declared_column
from talend_nb.model.values import Code, Field
from talend_nb.runtime.plan import Formula
from talend_nb.runtime.schema import TEXTS, Column, sql_type
from talend_nb.runtime.spelling import Spelling, expectation, read_sql, write_sql


def compile_value(code: Code, scope: Scope) -> Value:
    return sql.SqlExpression(code, scope).value(sql.parse(code))


def compile_condition(code: Code, scope: Scope) -> Tree:
    """A condition that is never null: a row for which it would be counts as failing it."""
    return trees.fill("$x IS TRUE", x=boolean(compile_value(code, scope), code))


def boolean(value: Value, code: Code) -> Tree:
    if value.type not in ("boolean", "null"):
        raise DefinitionError(f"a condition must be true or false, and this is {value.type}", code.span, "Compare it.")
    return value.tree


def compile_formula(code: Code, scope: Scope, type: str | None = None) -> tuple[Formula, str]:
    """An expression that is computed once, and its type."""
    binder = Inline()
    value = compile_value(code, replace(scope, binder=binder))
    tree = trees.cast(value.tree, type) if type and sql_type(type) != sql_type(value.type) else value.tree
    return Formula(trees.to_sql(binder.whole(tree))), type or value.type


def compile_field(field: Field, scope: Scope) -> tuple[Column, Value]:
    """The column that `name: type = expression` makes, and a reference to its value."""
    value = compile_value(field.value, scope) if field.value else Value(exp.Null(), "null")
    return as_declared(value, field, scope)


def as_declared(value: Value, field: Field, scope: Scope) -> tuple[Column, Value]:
    column = declared_column(field, value.type, value.pattern)
    if value.type == "password" and column.type in TEXTS:
        column = replace(column, type="password")
    code = field.value or Code(field.name, span=field.span)
    tree = _converted(value, column, scope, code)
    tree = scope.binder.bind(tree, column.type, scope.label)
    if not column.nullable and value.nullable:
        cause = trees.text(f"{column.name} is declared not null")
        fail_where(trees.fill("$x IS NULL", x=tree), scope, Witness(code).message(scope, cause))
    nullable = column.nullable and (value.nullable or field.type is not None)
    return replace(column, nullable=nullable), Value(tree, column.type, nullable, column.pattern)


def as_text(value: Value) -> Tree:
    """The value as a file would spell it."""
    return value.tree if value.type in TEXTS else trees.fill(write_sql("$x", value.column("")), x=value.tree)


def _converted(value: Value, column: Column, scope: Scope, code: Code) -> Tree:
    """Text is read as strictly as in a file. A number is rounded to the declared digits, and fails if too large."""
    if value.type == "null":
        return trees.cast(value.tree, column.type)
    if value.type == column.type or (value.type in TEXTS and column.type in ("varchar", "password")):
        return value.tree
    source = scope.binder.bind(value.tree, value.type, f"{scope.label} given")
    if column.type in TEXTS and value.type not in TEXTS:
        written = Value(as_text(replace(value, tree=source)), "varchar")
        return _converted(written, column, scope, code)
    message = Witness(code, {"its value": replace(value, tree=source)}).message(
        scope, trees.text(f"it does not fit {expectation(column)}")
    )
    if value.type in TEXTS:
        attempt = trees.fill(read_sql("$x", column, Spelling()), x=source)
        source = trees.fill("nullif(trim($x), '')", x=source)
    else:
        attempt = trees.fill(f"TRY_CAST($x AS {sql_type(column.type)})", x=source)
    return checked(attempt, source, column.type, scope, message)
