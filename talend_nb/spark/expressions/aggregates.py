"""The aggregates and window functions that a job may use on Spark. Where order counts, it is that of the rows."""

from __future__ import annotations

from sqlglot import exp

from talend_nb.expressions import aggregates, trees
from talend_nb.expressions.trees import Tree, to_sql
from talend_nb.expressions.types import type_of
from talend_nb.runtime.spark.sql import name
from talend_nb.runtime.types.schema import FLOATS, exact_digits, kind, sql_type
from talend_nb.runtime.types.sql import ROW
from talend_nb.spark.expressions.translate import Refusal, Translation, require_type

_NUMERIC = {
    "sum": "sum", "avg": "avg", "mean": "avg", "stddev": "stddev_samp", "stddev_samp": "stddev_samp",
    "stddev_pop": "stddev_pop", "median": "median",
}  # fmt: skip
_ANY = {"count": "count", "min": "min", "max": "max", "bool_and": "bool_and", "bool_or": "bool_or"}
_ORDERED = ("first", "last", "any_value", "list", "array_agg", "string_agg")
_RANKS = ("row_number", "rank", "dense_rank")
AGGREGATES = (*_ANY, "count_if", *_NUMERIC, *_ORDERED)
WINDOWS = (*_RANKS, "lag", "lead", "count", "sum", "avg", "min", "max")


def aggregate(work: Translation, call: Tree, type: str) -> str:
    """Spark's SQL for a call whose arguments are values of the rows."""
    function, only = call, "true"
    if isinstance(call, exp.Filter):
        function, only = call.this, _value(work, call.expression.this)
    if (called := trees.called(function)) not in AGGREGATES:
        called = trees.called(aggregates.core(call))
        raise Refusal(f"the aggregate {called}" + " in this form" * (called in AGGREGATES), called)
    if called in _ORDERED:
        return f"CAST({_in_order(work, function, only)} AS {require_type(type)})"
    sql = _unordered(work, function) + f" FILTER (WHERE {only})" * (function is not call)
    return f"CAST({sql} AS {require_type(type)})"


def window(work: Translation, tree: Tree) -> str:
    type = require_type(type_of(tree))
    node = tree.this.unnest() if isinstance(tree, exp.Cast) else tree
    function, spec, order = node.this, node.args.get("spec"), node.args.get("order")
    called = trees.called(aggregates.core(node))
    extras = {key for key, value in node.args.items() if value} - {"this", "partition_by", "order", "spec", "over"}
    if (
        called not in WINDOWS
        or function is not aggregates.core(node)
        or extras
        or function.find(exp.Distinct, exp.Order)
    ):
        raise Refusal(f"the window function {called}" + " in this form" * (called in WINDOWS), called)
    call = (
        f"{called}()" if called in _RANKS else (_shifted if called in ("lag", "lead") else _unordered)(work, function)
    )
    parts = [_value(work, key) for key in node.args.get("partition_by") or ()]
    keys = [
        f"{name(key)} {_direction(down, first)}"
        for key, down, first in sort_keys(work, order.expressions if order else [])
    ]
    clauses = [f"PARTITION BY {', '.join(parts)}" * bool(parts), f"ORDER BY {', '.join(keys)}" * bool(keys)]
    if called in _RANKS and not keys:
        raise Refusal(f"{called} with no ORDER BY", called)
    return f"CAST({call} OVER ({' '.join([*clauses, _frame(spec) if spec else '']).strip()}) AS {type})"


def _shifted(work: Translation, function: Tree) -> str:
    called, (value, *rest) = trees.called(function), function.expressions
    if rest and not (rest[0].is_int and rest[0].to_py() >= 0):
        raise Refusal(f"{called} with a computed distance", called)
    default = [_value(work, trees.cast(one, type_of(value))) for one in rest[1:]]
    return f"{called}({', '.join([_value(work, value), *map(to_sql, rest[:1]), *default])})"


def sort_keys(work: Translation, order: list[Tree]) -> list[tuple[str, bool, bool]]:
    for key in order:
        if "<" in require_type(type := type_of(key.this)):
            raise Refusal(f"a sort by {type}")
    return [(work.column(key.this), bool(key.args.get("desc")), bool(key.args.get("nulls_first"))) for key in order]


def _direction(down: bool, nulls_first: bool) -> str:
    return f"{'DESC' if down else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"


def _frame(spec: Tree) -> str:
    bounds = [spec.args.get("start"), spec.args.get("end")]
    counted = [bound for bound in bounds if isinstance(bound, exp.Expr)]
    unit = str(spec.args.get("kind")).upper()
    if (
        spec.args.get("exclude")
        or unit not in ("ROWS", "RANGE")
        or not all(unit == "ROWS" and b.is_int for b in counted)
    ):
        raise Refusal("this frame of a window", unit)
    return to_sql(spec)


def _value(work: Translation, tree: Tree) -> str:
    return name(work.column(tree))


def _unordered(work: Translation, function: Tree) -> str:
    called, arguments = trees.called(function), function.expressions
    if called == "count" and (not arguments or isinstance(arguments[0], exp.Star)):
        return "count(*)"
    distinct = isinstance(arguments[0], exp.Distinct)
    argument, *others = arguments[0].expressions if distinct else arguments
    if others or isinstance(argument, exp.Order) or "<" in require_type(type := sql_type(type_of(argument))):
        raise Refusal(f"{called} in this form", called)
    value = _value(work, argument)
    if called == "count_if":  # DuckDB's is null if every value is
        called, value = "sum", f"CAST({_value(work, trees.cast(argument, 'boolean'))} AS INT)"
    elif called in _NUMERIC and (wider := _computed_as(function, type)):
        value = f"CAST({value} AS {wider})"
    return f"{(_NUMERIC | _ANY)[called]}({'DISTINCT ' * distinct}{value})"


def _computed_as(function: Tree, type: str) -> str | None:
    """The type in which Spark must take a numeric aggregate's values, if it is not their own."""
    called, digits = trees.called(function), exact_digits(type)
    if called == "sum" and type == "boolean":
        return "INT"
    if kind(type) != "number" or (called == "median" and type_of(function) != "double"):
        raise Refusal(f"{called} of {type}", called)
    if called != "sum" or type in FLOATS:
        return "DOUBLE"
    return f"DECIMAL(38,{digits[1]})" if digits and type not in ("tinyint", "smallint", "int") else None


def _in_order(work: Translation, function: Tree, only: str) -> str:
    called, arguments = trees.called(function), function.expressions
    if function.find(exp.Order, exp.Distinct):
        raise Refusal(f"{called} with ORDER BY or DISTINCT; sort or reduce the rows before", called)
    text = called == "string_agg"
    value = _value(work, trees.cast(arguments[0], "varchar") if text else arguments[0])
    counted = f"{only} AND {value} IS NOT NULL" if text or called == "any_value" else only
    if called in ("first", "last", "any_value"):
        return f"{'max' if called == 'last' else 'min'}_by({value}, CASE WHEN {counted} THEN {ROW} END)"
    pairs = f"collect_list(CASE WHEN {counted} THEN named_struct('at', {ROW}, 'v', {value}) END)"
    items = f"sort_array({pairs}).v"
    if text:
        separator = work.term(arguments[1] if len(arguments) > 1 else trees.text(","), "varchar").sql
        items = f"array_join({items}, first({separator}))"
    return f"CASE WHEN bool_or({counted}) THEN {items} END"
