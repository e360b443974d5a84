"""Grouping."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import COLLATED, keys_by, named, require_distinct
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions import aggregates, trees
from talend_nb.expressions.aggregates import Call
from talend_nb.expressions.compile import as_declared, compile_field
from talend_nb.expressions.guards import NULL_IN_NULL_OUT
from talend_nb.expressions.parsing import parse, placed
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.sql import SqlExpression, computed, only_counts
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.language.bodies import NAME, plain_name
from talend_nb.language.model.values import Clause, Code, Field
from talend_nb.planner.grouping import Grouping
from talend_nb.planner.rows import Rows
from talend_nb.runtime.types.schema import ANY_DECIMAL, FLOATS

_EXAMPLE = "by country, or total = sum(amount)"
_PICKING = ("min", "max", "first", "last", "any_value")


@dataclass(frozen=True, kw_only=True)
class AggregateRow(Component):
    """Group rows, and compute sums, counts or any other DuckDB aggregate.

    `by` lists the keys; an expression takes a name, as in `by year(day) as year`. Groups come in the order in which
    they were first seen, and `first`, `last`, `list` and `string_agg` follow the input's order. As in Talend, no rows
    give no groups.
    """

    talend_name = "tAggregateRow"
    family = "Processing"
    icon = "sigma"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        totals = tAggregateRow(orders):
            by customer_id
            orders = count(*)
            mean: decimal(10,2) = avg(amount)
    """

    keywords: ClassVar[tuple[str, ...]] = ("by",)

    exact: bool = option("Sum and average floats as decimals, so that 0.1 + 0.2 is exactly 0.3", False, fixed=True)

    def group_further(self, rows: Rows, grouping: Grouping, keys: list[Tree]) -> None:
        """May add keys that are no columns."""

    def slices(self, site: Site, rows: Rows, scope: Scope) -> Mapping[str, Tree | None]:
        """The subsets of each group that the lines are computed for, by the name that their columns take."""
        return {"": None}

    def build(self, site: Site) -> Ports:
        if not site.entries:
            raise DefinitionError(f"{site.node.type} has nothing to do", site.node.type_span, f"Add a line: {_EXAMPLE}")
        rows, scope = site.work()
        grouping, lines, results = Grouping(rows), [], []
        keys, sources = _keys(site, rows, scope, grouping)
        self.group_further(rows, grouping, sources)
        slices = self.slices(site, rows, scope)
        for entry in site.entries:
            with site.problems.attempt():
                line = named(entry.code) if isinstance(entry, Clause) and not entry.keyword else entry
                if isinstance(line, Field) and line.value:
                    lines.append((line, line.value))
                elif not (isinstance(entry, Clause) and entry.keyword in self.keywords):
                    site.unexpected(entry, _EXAMPLE)
        for (title, only), (line, code) in product(slices.items(), lines):
            with site.problems.attempt():
                name = line.name if only is None else title if len(lines) == 1 else f"{title}_{line.name}"
                results.append(
                    (replace(line, name=name), code, *_aggregated(name, code, scope, grouping, only, self.exact))
                )
        site.problems.raise_any()

        groups, outer = site.work(grouping.result())
        outer = outer.with_table(next(iter(site.inputs)), {field.name: value for field, value in keys.items()})
        made = [(field, value.column(field.name), value) for field, value in keys.items()]
        for field, code, tree, read in results:
            with site.problems.attempt():
                _require_grouped(tree, code, outer)
                place = outer.but(label=f"{site.name}.{field.name}")
                value = SqlExpression(code, place).value(tree)
                made.append((field, *as_declared(_like(value, parse(code), read), field, place)))
        require_distinct(((column, field.span) for field, column, _ in made), site.problems)
        groups.stop_on_error()
        return {"main": groups.flow((column, value.tree) for _, column, value in made)}


def _keys(site: Site, rows: Rows, scope: Scope, grouping: Grouping) -> tuple[dict[Field, Value], list[Tree]]:
    """Groups by the `by` lines. Gives each key's value in a group, and its value in an input row."""
    keys, sources = {}, []
    for code in keys_by(entry for entry in site.entries if isinstance(entry, Clause) and entry.keyword == "by"):
        with site.problems.attempt():
            field = _key_field(code)
            column, value = compile_field(field, scope.but(label=f"{site.name}.{field.name}"))
            given = parse(field.value) if field.value and field.value.text.startswith("'") else exp.Null()
            if given.is_string and find_name(given.name, site.input.table):  # other text is a label
                Value(given, "varchar").require_varying(code.span)
            key = value.as_key()
            sources.append(rows.bind(key.tree, key.type, column.name))
            tree = grouping.key(sources[-1], key.type, column.name)
            if value.collation:  # the group goes by its first spelling
                tree = grouping.aggregate(trees.call("first", value.tree), column.name)
            keys[field] = replace(value, tree=tree)
    return keys, sources


def _key_field(code: Code) -> Field:
    if assigned := re.match(rf"({NAME})\s*=(?!=)", code.text):
        return Field(plain_name(assigned[1]), value=code.part(assigned.end()), span=code.span)
    if collation := COLLATED.search(code.text):
        return replace(named(code.part(0, collation.start())), value=code)
    return named(code)


def _aggregated(
    name: str, code: Code, scope: Scope, grouping: Grouping, only: Tree | None, exact: bool
) -> tuple[Tree, list[Value]]:
    """The expression with a reference in place of each aggregate call, and the values that those read."""
    expression = SqlExpression(code, scope.but(when=only, label=f"{scope.label}.{name} input"))

    def compute(call: Tree) -> Tree:
        return grouping.aggregate(call, name)

    def substitute(node: Tree) -> Tree | None:
        if isinstance(node.parent, exp.Window) and node.arg_key == "this":
            return None
        if not aggregates.is_aggregate(node, NULL_IN_NULL_OUT):
            return None
        call = Call.of(expression.resolve(node)).with_values(expression.argument)
        call = replace(call, only=trees.all_of(call.only, only))
        adds = exact and call.name in ("sum", "avg") and not call.distinct
        if adds and [type_of(value) in FLOATS for value in call.arguments] == [True]:
            printed = trees.fill(f"CAST(CAST($x AS varchar) AS {ANY_DECIMAL})", x=call.arguments[0])
            call = replace(call, arguments=[expression.argument(printed)])
            return trees.fill("CAST(CAST($x AS varchar) AS double)", x=computed(call, compute))
        return computed(call, compute)

    with placed(code):
        return trees.replace(parse(code), substitute), list(expression.failure_context.values.values())


def _like(value: Value, tree: Tree, read: list[Value]) -> Value:
    """With what it keeps of the values that were aggregated."""
    if trees.called(tree) in _PICKING and len(read) == 1:
        value = replace(value, pattern=value.pattern or read[0].pattern, doubt=read[0].doubt)
    return value if only_counts(tree) else value.made_from(read)


def _require_grouped(tree: Tree, code: Code, scope: Scope) -> None:
    [keys] = scope.tables.values()
    for column in tree.find_all(exp.Column):
        unknown = not trees.referenced_name(column) and not trees.referenced_name(column.parent or column)
        if (
            unknown
            and not find_name(column.name, keys)
            and not find_name(column.name, scope.state.get(column.table, ()))
        ):
            hint = f"Add it to the by line, or write first({column.name}) or sum({column.name})."
            raise DefinitionError(f'"{column.name}" is neither a key nor inside an aggregate', code.span, hint)
