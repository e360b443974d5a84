"""SQL's own syntax: arithmetic, comparisons, conditions and casts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.reachability import branch_test
from talend_nb.expressions.trees import Tree, fill
from talend_nb.expressions.types import type_of
from talend_nb.runtime.types.schema import FLOATS, decimal_digits, exact_digits, sql_type
from talend_nb.spark.expressions.casts import cast
from talend_nb.spark.expressions.terms import WHOLE, NotNative, SparkTerm, Translator, attempted, combined, native_type

Rule = Callable[[Translator, Any], SparkTerm]
_SIGNS: dict[type, str] = {
    exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=", exp.NullSafeEQ: "<=>",
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.IntDiv: "/", exp.Mod: "%", exp.And: "AND", exp.Or: "OR",
}  # fmt: skip
_ATTEMPTS = {"+": "try_add", "-": "try_subtract", "*": "try_multiply"}


def in_common_type(work: Translator, parts: Sequence[Tree]) -> list[SparkTerm]:
    """The values, in the type in which DuckDB compares them."""
    try:
        type = sql_type(type_of(trees.call("coalesce", *parts)))
    except DefinitionError:
        raise NotNative("a comparison of unlike types") from None
    if "<" in native_type(type) or (
        (decimal_digits(type) or (0,))[0] == 38 and len({type_of(part) for part in parts}) > 1
    ):
        raise NotNative(f"a comparison as {type}")  # at 38 digits, one side may not fit
    return [work.term(part, type) for part in parts]


def _compared(work: Translator, node: Tree) -> SparkTerm:
    left, right = in_common_type(work, [node.this, node.expression])
    return combined(f"({left} {_SIGNS[type(node)]} {right})", "boolean", [left, right])


def _in(work: Translator, node: Tree) -> SparkTerm:
    if not node.expressions:
        raise NotNative("IN a list")
    value, *choices = terms = in_common_type(work, [node.this, *node.expressions])
    return combined(f"({value} IN ({', '.join(map(str, choices))}))", "boolean", terms)


def _is(work: Translator, node: Tree) -> SparkTerm:
    wanted = trees.to_sql(node.expression)
    if wanted not in ("NULL", "TRUE", "FALSE"):
        raise NotNative(f"IS {wanted}")
    value = work.term(node.this, None if wanted == "NULL" else "boolean")
    return combined(f"({value} IS {'NOT ' * bool(node.args.get('negate'))}{wanted})", "boolean", [value])


def _and_or(work: Translator, node: Tree) -> SparkTerm:
    parts = [work.term(part, "boolean") for part in node.flatten()]
    return combined("(" + f" {_SIGNS[type(node)]} ".join(map(str, parts)) + ")", "boolean", parts)


def _not(work: Translator, node: Tree) -> SparkTerm:
    value = work.term(node.this, "boolean")
    return combined(f"(NOT {value})", "boolean", [value])


def _like(work: Translator, node: Tree) -> SparkTerm:
    """DuckDB has no escape character unless one is named, and Spark has the backslash."""
    text, pattern = work.term(node.this, "varchar"), work.term(node.expression, "varchar")
    sign = "NOT LIKE" if node.args.get("negate") else "LIKE"
    return combined(rf"({text} {sign} replace({pattern}, '\\', '\\\\'))", "boolean", [text, pattern])


def _concatenated(work: Translator, node: Tree) -> SparkTerm:
    if type_of(node) != "varchar":
        raise NotNative("|| on lists")
    parts = [work.term(part, "varchar") for part in (node.this, node.expression)]
    return combined(f"concat({parts[0]}, {parts[1]})", "varchar", parts)


def _arithmetic(work: Translator, node: Tree) -> SparkTerm:
    result, sign, sides = type_of(node), _SIGNS[type(node)], (node.this, node.expression)
    given = [sql_type(type_of(side)) for side in sides]
    if sign == "-" and given == ["date", "date"]:
        later, earlier = map(work.term, sides)
        return combined(f"CAST(datediff({later}, {earlier}) AS BIGINT)", result, [later, earlier])
    if not all(one in FLOATS or (exact_digits(one) and one != "hugeint") for one in (result, *given)):
        raise NotNative(f"{sign} on {' and '.join(given)}")
    if result in FLOATS:
        if isinstance(node, exp.IntDiv):
            raise NotNative("// on fractions")
        return _inexact(work, sign, *(work.term(side, result) for side in sides))
    keep_scales = sign == "*" and decimal_digits(result)
    left, right = (
        work.held(work.term(side, _as_decimal(own) if keep_scales else result))
        for side, own in zip(sides, given, strict=True)
    )
    if sign in _ATTEMPTS:
        sql = f"{_ATTEMPTS[sign]}({left}, {right})"
    elif result not in WHOLE:
        raise NotNative(f"{sign} on decimals")
    elif sign == "%":
        sql = f"try_mod({left}, {right})"
    else:
        sql = f"CASE WHEN {right} = -1 THEN try_multiply({left}, {right}) WHEN {right} <> 0 THEN {left} div {right} END"
    return attempted(work, f"try_cast({sql} AS {native_type(result)})", result, left, right)


def _as_decimal(type: str) -> str:
    return "decimal({},{})".format(*exact_digits(type) or ())


def _inexact(work: Translator, sign: str, left: SparkTerm, right: SparkTerm) -> SparkTerm:
    """Spark throws on a division by zero, where IEEE 754 gives an infinity or NaN."""
    sql = f"{left} {sign} {right}"
    if sign in "/%":
        left, right = work.held(left), work.held(right)
        by_zero = f"pow({right}, -1)" if sign == "/" else "double('NaN')"
        sql = f"CASE WHEN {right} = 0 THEN {left} * {by_zero} ELSE {left} {sign} {right} END"
    return combined(f"CAST({sql} AS {native_type(left.type)})", left.type, [left, right])


def _negated(work: Translator, node: Tree) -> SparkTerm:
    type = type_of(node)
    value = work.held(work.term(node.this, type))
    if type in WHOLE:
        return attempted(work, f"try_subtract(CAST(0 AS {native_type(type)}), {value})", type, value)
    if type in FLOATS or decimal_digits(type):
        return combined(f"(- {value})", type, [value])
    raise NotNative(f"- on {type}")


def _cast(work: Translator, node: Tree) -> SparkTerm:
    value = work.term(node.this, sql_type(type_of(node)))
    # Java may declare a column wider than it is, and widen it again before it computes.
    return cast(work, value, value.type) if value.sql.endswith("`") else value


def _try_cast(work: Translator, node: Tree) -> SparkTerm:
    value = work.term(node.this)
    result = cast(work, SparkTerm(value.sql, value.type), sql_type(type_of(node)))
    return SparkTerm(result.sql, result.type, value.fails)


def _case(work: Translator, node: Tree) -> SparkTerm:
    """A branch fails only on the rows that reach it."""
    type = sql_type(type_of(node))
    conditions = [work.term(branch_test(one), "boolean") for one in node.args["ifs"]]
    values = [work.term(one.args["true"], type) for one in node.args["ifs"]]
    last = work.term(node.args.get("default") or exp.Null(), type)
    fails = None
    if any(part.fails for part in (*conditions, *values, last)):
        conditions = [work.held(condition) for condition in conditions]
        branches = (
            f"WHEN {condition.fails} THEN true " * bool(condition.fails)
            + f"WHEN {condition} THEN {value.fails or False}"
            for condition, value in zip(conditions, values, strict=True)
        )
        fails = f"CASE {' '.join(branches)} ELSE {last.fails or False} END"
    choices = " ".join(f"WHEN {condition} THEN {value}" for condition, value in zip(conditions, values, strict=True))
    return SparkTerm(f"CASE {choices} ELSE {last} END", type, fails)


def _struct(work: Translator, node: Tree) -> SparkTerm:
    """Only the one that tells a failure from a null."""
    if [part.name for part in node.expressions] != ["v"]:
        raise NotNative("a struct")
    value = work.term(node.expressions[0].expression)
    return combined(f"named_struct('v', {value})", type_of(node), [value])


def _rewritten(template: str, **keys: str) -> Rule:
    def rule(work: Translator, node: Tree) -> SparkTerm:
        if node.args.get("symmetric"):
            raise NotNative("SYMMETRIC")
        return work.term(fill(template, **{name: node.args.get(key) or exp.Null() for name, key in keys.items()}))

    return rule


NATIVE: dict[type, Rule] = {
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ), _compared),
    **dict.fromkeys((exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod), _arithmetic),
    **dict.fromkeys((exp.And, exp.Or), _and_or),
    exp.NullSafeNEQ: _rewritten("NOT ($a IS NOT DISTINCT FROM $b)", a="this", b="expression"),
    exp.Between: _rewritten("$x >= $low AND $x <= $high", x="this", low="low", high="high"),
    exp.If: _rewritten("CASE WHEN $c THEN $a ELSE $b END", c="this", a="true", b="false"),
    exp.Paren: lambda work, node: work.term(node.this),
    exp.In: _in, exp.Is: _is, exp.Not: _not, exp.Like: _like, exp.DPipe: _concatenated, exp.Neg: _negated,
    exp.Cast: _cast, exp.TryCast: _try_cast, exp.Case: _case, exp.Struct: _struct,
}  # fmt: skip

DELEGATED: tuple[type, ...] = (
    exp.ILike, exp.Escape, exp.Pow, exp.Interval, exp.Extract, exp.Array, exp.Bracket, exp.Slice, exp.Lambda,
    exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseLeftShift, exp.BitwiseRightShift, exp.StartsWith, exp.Dot,
    exp.RegexpLike, exp.RegexpFullMatch, exp.Trim, exp.Substring, exp.StrPosition,
)  # fmt: skip
"""Syntax that is allowed, and that DuckDB computes unless the table of functions has a row for it."""

LEAVES: tuple[type, ...] = (
    exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.DataTypeParam, exp.PropertyEQ,
)  # fmt: skip
