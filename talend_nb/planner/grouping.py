"""Aggregation. Where every function allows, each batch is reduced by itself and only the partial results are merged."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from talend_nb.expressions import aggregates, tie_breaking, trees
from talend_nb.expressions.trees import Tree, to_sql
from talend_nb.expressions.types import type_of
from talend_nb.planner.frame import ROW_NUMBER, Flow, Names
from talend_nb.planner.layout import select
from talend_nb.planner.rows import Rows
from talend_nb.runtime.engine.plan import Step
from talend_nb.runtime.steps.queries import Query
from talend_nb.runtime.steps.statements import BatchQuery
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import FLOATS, Column, carrier, kind, sql_type
from talend_nb.runtime.types.sql import ROW

_MERGED_BY = {
    "count": "sum", "count_if": "sum", "sum": "sum", "min": "min", "max": "max", "bool_and": "bool_and",
    "bool_or": "bool_or",
}  # fmt: skip
_FIRST = "__first"


class Grouping:
    """Groups come out in the order in which they were first seen. No rows give no groups."""

    def __init__(self, rows: Rows):
        self._rows = rows
        self._names = Names([_FIRST])
        self.keys: dict[str, Tree] = {}
        self.calls: dict[str, Tree] = {}
        self.types: dict[str, str] = {}
        self.input = self.output = ""
        """The flows before and after it, once it has a result."""
        self.steps: list[Step] = []
        rows.frame.wiring.groupings.append(self)

    def key(self, tree: Tree, type: str, label: str) -> Tree:
        """A reference, valid in the result, to a value that the rows are grouped by."""
        return self._add(self.keys, self._rows.bind(tree, type, label), type, label)

    def aggregate(self, call: Tree, label: str) -> Tree:
        """A reference, valid in the result, to an aggregate of references."""
        type, function = type_of(call), aggregates.core(call)
        if type == "hugeint" and (trees.called(function) == "count_if" or _sums_small_integers(function)):
            type = "bigint"
        return self._add(self.calls, call, type, label)

    def result(self) -> Flow:
        rows, wiring = self._rows, self._rows.frame.wiring
        rows.stop_on_error()
        used = sorted(trees.names_in(*self.keys.values(), *self.calls.values()))
        input = wiring.output(rows.frame, f"{rows.node} input", {name: name for name in used}, rows.condition)
        self.input, self.output = input, wiring.names.new(f"{rows.node} groups")
        keys = {name: to_sql(tree) for name, tree in self.keys.items()}
        calls = {name: to_sql(tie_breaking.in_input_order(call, ROW_NUMBER)) for name, call in self.calls.items()}
        first, mergeable = ROW, all(map(_is_mergeable, self.calls.values()))
        if mergeable:
            partial = self._select(keys | calls | {_FIRST: f"min({ROW})"}, input, list(keys.values()))
            step = BatchQuery(rows.node, input, partial, output=wiring.names.new(f"{rows.node} partial"))
            wiring.add(step)
            self.steps.append(step)
            input, first, keys = step.output, _FIRST, {name: sql.name(name) for name in keys}
            calls = {name: _merged(name, call) for name, call in self.calls.items()}
        query = self._select(keys | calls, input, list(keys.values())) + f"\nORDER BY min({first})"
        serial = any(self.types[name] in FLOATS or not _is_orderly(call) for name, call in self.calls.items())
        columns = [Column(name, self.types[name]) for name in keys | calls]
        self.steps.append(merge := Query(rows.node, (input,), self.output, query, serial=serial))
        return wiring.start(merge, columns)

    def _add(self, where: dict[str, Tree], tree: Tree, type: str, label: str) -> Tree:
        name = next((name for name, known in where.items() if known == tree), None) or self._names.new(label)
        where[name], self.types[name] = tree, type
        return trees.reference(name, type)

    def _select(self, columns: dict[str, str], input: str, keys: Sequence[str]) -> str:
        def carried(name: str, expression: str) -> str:
            type = self.types.get(name, "varchar")
            widens = type == "bigint" and name in self.calls
            return f"CAST({expression} AS {carrier(type)})" if widens or carrier(type) != sql_type(type) else expression

        grouping = f"GROUP BY {', '.join(keys)}" if keys else "HAVING count(*) > 0"
        return select({name: carried(name, e) for name, e in columns.items()}, f"FROM {sql.name(input)}\n{grouping}")


def _sums_small_integers(function: Tree) -> bool:
    types = {trees.known_type(node) for node in function.walk()} - {None}
    return trees.called(function) == "sum" and types <= {"int", "smallint", "tinyint", "boolean"}


def _is_mergeable(call: Tree) -> bool:
    function = aggregates.core(call)
    if function.find(exp.Distinct, exp.Order, exp.Collate) or len(function.expressions) > 1:
        return False
    name = trees.called(function)
    return (name in _MERGED_BY or (name in ("first", "last") and call is function)) and kind(type_of(call)) in (
        "number", "text", "moment", "boolean",
    )  # fmt: skip


def _is_orderly(call: Tree) -> bool:
    """Whether its result cannot depend on how the rows are shared among threads."""
    name = trees.called(aggregates.core(call))
    return name in (*_MERGED_BY, "first", "last", "list", "string_agg") and not tie_breaking.leaves_ties(call)


def _merged(name: str, call: Tree) -> str:
    function = trees.called(aggregates.core(call))
    if function in _MERGED_BY:
        return f"{_MERGED_BY[function]}({sql.name(name)})"
    return f"{function}({sql.name(name)} ORDER BY {_FIRST})"
