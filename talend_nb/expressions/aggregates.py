"""Calls that see many rows: aggregates and window functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.database import scratch

ORDER_MATTERS = frozenset(
    {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg", "mode",
     "arg_min", "arg_max", "min_by", "max_by", "argmin", "argmax", "arg_min_null", "arg_max_null", "first_value",
     "last_value", "nth_value"}
)  # fmt: skip
_BY_POSITION = frozenset({"row_number", "lag", "lead", "ntile"})
_EVERYDAY = ORDER_MATTERS | {"sum", "count", "avg", "mean", "min", "max", "median", "count_if", "bool_and", "bool_or"}
_WRAPPERS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
_SYNTAX = (*_WRAPPERS, exp.Window, exp.Where, exp.Order, exp.Ordered, exp.Distinct)


@cache
def _catalogue() -> frozenset[str]:
    query = """
        WITH plain AS (SELECT DISTINCT function_name AS name FROM duckdb_functions() WHERE function_type = 'aggregate')
        FROM plain UNION SELECT unnest(['geomean', 'geometric_mean', 'wavg', 'weighted_avg', 'json_group_array',
            'json_group_object'])"""
    return frozenset(name for (name,) in scratch().rows(query))


def core(tree: Tree) -> Tree:
    """The call itself, without OVER, FILTER and the like."""
    while isinstance(tree, (exp.Window, *_WRAPPERS)):
        tree = tree.this
    return tree


def is_aggregate(tree: Tree, scalars: frozenset[str] = frozenset()) -> bool:
    """`scalars` are names that need no look-up in DuckDB's catalogue, which takes a while."""
    name = "" if isinstance(tree, exp.Window) else trees.called(core(tree))
    return bool(name) and name not in scalars and (name in _EVERYDAY or name in _catalogue())


def map_arguments(tree: Tree, convert: Callable[[Tree], Tree]) -> Tree:
    """A copy of an aggregate or window call in which each per-row expression has been converted."""
    tree = tree.copy()
    function = core(tree)

    def visit(node: Tree) -> None:
        for part in list(node.iter_expressions()):
            if part is function or isinstance(part, _SYNTAX):
                visit(part)
            elif any(isinstance(leaf, exp.Column | exp.Anonymous) for leaf in part.walk()) and not _is_constant(part):
                part.replace(convert(part.copy()))

    visit(tree)
    return tree


def _is_constant(tree: Tree) -> bool:
    """Some arguments, such as a separator or a frame's bounds, must stay constants."""
    calls = {trees.called(node) for node in tree.find_all(exp.Anonymous)}
    return isinstance(tree, exp.WindowSpec) or (calls <= {"getvariable"} and not tree.find(exp.Column))


def in_input_order(tree: Tree, row: Tree) -> Tree:
    """An aggregate or window call that breaks every tie by the rows' order."""
    tree = tree.copy()
    function = core(tree)
    name = trees.called(function)
    keys = []
    if isinstance(tree, exp.Window):
        spec, order = tree.args.get("spec"), tree.args.get("order")
        keys = [key.copy() for key in order.expressions] if order else []
        if name in _BY_POSITION or (spec and str(spec.args.get("kind")).upper() == "ROWS"):
            tree.set("order", exp.Order(expressions=[*keys, exp.Ordered(this=row.copy())]))
            return tree
    if name in ORDER_MATTERS and function.expressions and not tree.find(exp.WithinGroup):
        last = function.expressions[-1]
        if not isinstance(last, exp.Order):
            last = last.replace(exp.Order(this=last.copy(), expressions=keys))
        if distinct := function.find(exp.Distinct):  # DuckDB lets these be ordered by their argument alone
            last.set("expressions", last.expressions or [exp.Ordered(this=distinct.expressions[0].copy())])
        else:
            last.append("expressions", exp.Ordered(this=row.copy()))
    return tree


def renamed(tree: Tree, function: str) -> Tree:
    """The same call of another function."""
    tree = tree.copy()
    core(tree).set("this", function)
    return tree
