"""Calls that see many rows: aggregates and window functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.duck.cursors import scratch

_EVERYDAY = frozenset(
    {"sum", "count", "avg", "mean", "min", "max", "median", "count_if", "bool_and", "bool_or", "first", "last",
     "any_value", "list", "array_agg", "string_agg", "arg_min", "arg_max", "percentile_cont", "percentile_disc"}
)  # fmt: skip
_NULLS = (exp.IgnoreNulls, exp.RespectNulls)
_WRAPPERS = (exp.Filter, exp.WithinGroup, *_NULLS)
_BOUNDS = ("start", "end")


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


@dataclass(frozen=True)
class Over:
    partition: Sequence[Tree] = ()
    order: Sequence[Tree] = ()
    frame: Tree | None = None


@dataclass(frozen=True)
class Call:
    """`name(DISTINCT arguments ORDER BY order IGNORE NULLS) FILTER (WHERE only) OVER (over)`, taken apart."""

    name: str
    arguments: Sequence[Tree] = ()
    distinct: bool = False
    order: Sequence[Tree] = ()
    nulls: type[Tree] | None = None
    only: Tree | None = None
    over: Over | None = None

    @staticmethod
    def of(tree: Tree) -> Call:
        """A clause that has no place here is an error, so that none is ever left out."""
        if isinstance(tree, exp.Window):
            inner, partition, order, frame, _ = trees.parts(tree, "this", "partition_by", "order", "spec", "over")
            return replace(Call.of(inner), over=Over(partition or (), _keys(order), frame))
        if isinstance(tree, exp.Filter):
            inner, where = trees.parts(tree, "this", "expression")
            return replace(Call.of(inner), only=trees.parts(where, "this")[0])
        if isinstance(tree, exp.WithinGroup):
            inner, order = trees.parts(tree, "this", "expression")
            return Call.of(inner)._within_group(_keys(order))
        if isinstance(tree, _NULLS):
            return replace(Call.of(tree.this), nulls=type(tree))
        if not trees.called(tree):
            raise DefinitionError("only an aggregate or a window function can stand before OVER or FILTER")
        call = Call(trees.called(tree), trees.parts(tree, "this", "expressions")[1] or ())
        while call.arguments and isinstance(call.arguments[-1], (exp.Order, *_NULLS)):  # they hang on the last argument
            *others, last = call.arguments
            call = replace(call, order=_keys(last)) if isinstance(last, exp.Order) else replace(call, nulls=type(last))
            call = replace(call, arguments=[*others, last.this] if last.this else others)
        if len(call.arguments) == 1 and isinstance(call.arguments[0], exp.Distinct):
            return replace(call, arguments=trees.parts(call.arguments[0], "expressions")[0], distinct=True)
        return call

    def _within_group(self, order: Sequence[Tree]) -> Call:
        """As DuckDB reads it: the sort key of a percentile or a mode is what it is computed of."""
        if self.order:
            raise DefinitionError(f"{self.name} has both ORDER BY and WITHIN GROUP")
        arguments = self.arguments or [key.this for key in order]
        return replace(self, name=self.name.replace("percentile_", "quantile_"), arguments=arguments, order=order)

    def tree(self) -> Tree:
        arguments = [argument.copy() for argument in self.arguments]
        if self.distinct:
            arguments = [exp.Distinct(expressions=arguments)]
        if self.order:
            arguments.append(_order(self.order, arguments.pop() if arguments else None))
        if self.nulls:
            arguments.append(self.nulls(this=arguments.pop() if arguments else None))
        tree: Tree = exp.Anonymous(this=self.name, expressions=arguments)
        if self.only:
            tree = exp.Filter(this=tree, expression=exp.Where(this=self.only.copy()))
        if over := self.over:
            partition, frame = [key.copy() for key in over.partition], over.frame and over.frame.copy()
            order = _order(over.order) if over.order else None
            tree = exp.Window(this=tree, partition_by=partition, order=order, spec=frame, over="OVER")
        return tree

    def with_values(self, convert: Callable[[Tree], Tree]) -> Call:
        """The call with each expression that may differ from row to row converted."""

        def value(part: Tree) -> Tree:
            return part if _is_constant(part) else convert(part.copy())

        def within(node: Tree, *slots: str) -> Tree:
            node = node.copy()
            for slot in slots:
                if isinstance(part := node.args.get(slot), exp.Expr):
                    node.set(slot, value(part))
            return node

        arguments, order = list(map(value, self.arguments)), [within(key, "this") for key in self.order]
        if over := self.over:
            keys = [within(key, "this") for key in over.order]
            over = Over(list(map(value, over.partition)), keys, over.frame and within(over.frame, *_BOUNDS))
        return replace(self, arguments=arguments, order=order, only=self.only and value(self.only), over=over)


def _keys(order: Tree | None) -> Sequence[Tree]:
    keys = trees.parts(order, "this", "expressions")[1] if order else ()
    for key in keys:
        trees.parts(key, "this", "desc", "nulls_first")
    return keys


def _order(keys: Sequence[Tree], after: Tree | None = None) -> Tree:
    return exp.Order(this=after, expressions=[key.copy() for key in keys])


def _is_constant(tree: Tree) -> bool:
    """Some arguments, such as a separator or a fraction, must stay constants."""
    calls = {trees.called(node) for node in tree.find_all(exp.Anonymous)}
    return calls <= {"getvariable"} and not tree.find(exp.Column)
