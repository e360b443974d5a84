"""Java expressions as components see them."""

from __future__ import annotations

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java import decimals
from talend_nb.expressions.java.conversions import cast, printed
from talend_nb.expressions.java.expression import Expression
from talend_nb.expressions.java.names import JavaNames
from talend_nb.expressions.java.syntax import parse_expression
from talend_nb.expressions.java.terms import Term, from_value, java_type
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.scope import CONDITION, Scope, Value
from talend_nb.language.model.values import Code
from talend_nb.runtime.types.schema import BIG_DECIMAL, TEXTS, kind


def compile_java(code: Code, scope: Scope, wanted: str | None) -> Value:
    """`wanted` is the type that the value will be given, if that is known."""
    scope.binder.at(code.span)
    work = Work(scope)
    result = Expression(work, JavaNames(work)).value(parse_expression(code))
    if wanted == CONDITION and result.primitive in ("boolean", "Object"):
        result = cast(work, result, "boolean")
    same = [value for value in work.read.values() if from_value(value).tree == result.tree]
    value = (
        same[0] if same and (wanted not in TEXTS or kind(result.sql) != "number") else as_value(work, result, wanted)
    )
    work.report(code)
    return value.made_from(work.read.values())


def as_value(work: Work, result: Term, wanted: str | None) -> Value:
    """The value for a column. Text for a column of text is Java's, except a date's, which has its pattern."""
    if result.is_helper or result.type in ("List", "BigInteger"):
        raise DefinitionError(f"a {result.type} is not a value that a column can hold")
    if result.type == "byte[]":
        return Value(trees.call("unhex", result.tree), "blob")
    if result.type == "Object" and wanted and wanted not in TEXTS and kind(wanted) != "number":
        result = cast(work, result, java_type(wanted))
    if result.type == "Object" or (wanted in TEXTS and result.primitive in ("float", "double", "BigDecimal")):
        result = printed(work, result)
    if result.type == "BigDecimal" and wanted == BIG_DECIMAL:
        with work.under(work.sql("$x IS NOT NULL", "boolean", x=(result := work.hold(result)))):
            return Value(decimals.printed(work, result, "plain").tree, BIG_DECIMAL)
    if result.type == "BigDecimal":
        result = decimals.for_column(work, result, wanted)
    return Value(result.tree, result.sql)
