"""Other ways of making one row of several."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.components.processing.aggregate_row import AggregateRow
from talend_nb.components.processing.spreading import separator_tree
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_text
from talend_nb.expressions.guards import FailureContext, fail_where
from talend_nb.expressions.scope import Scope, Value, require_no_secret
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.language.bodies import plain_name
from talend_nb.language.model.values import Clause
from talend_nb.planner.grouping import Grouping
from talend_nb.planner.rows import Rows
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.connectors.reader import distinct_names
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.convert import to_text
from talend_nb.runtime.values.inference import Inferred

_MOST_VALUES = 1000
_NULLS = {"null": None, "'null'": "null"}
"""How a pivot tells a null from the text null."""


@dataclass(frozen=True, kw_only=True)
class Denormalize(Component):
    """Join the values of some columns, over the rows that agree on all the others. Nulls are left out."""

    talend_name = "tDenormalize"
    family = "Processing"
    icon = "unite"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        pairs = tFilterColumns(orders, columns=["customer_id", "id"])
        lists = tDenormalize(pairs, column="id")
    """

    column: tuple[str, ...] = option(
        "The column whose values are joined into one text, or a list of columns", fixed=True
    )
    separator: str = option("The text between values", ";", kind="separator")
    distinct: bool = option("Leave out repeated values", False, fixed=True)
    null: str | None = option("The text to write for a null. By default, nulls are left out", None, fixed=True)

    def build(self, site: Site) -> Ports:
        joined = {site.column(name, "column")[0] for name in self.column}
        rows, _ = site.work()
        grouping, columns = Grouping(rows), []
        separator = separator_tree(self.separator)
        for name, value in site.input.table.items():
            if name not in joined:
                columns.append((value.column(name), grouping.key(value.tree, value.type, name)))
                continue
            text = (
                as_text(value) if self.null is None else trees.call("coalesce", as_text(value), trees.text(self.null))
            )
            text = rows.bind(text, "varchar", f"{site.name}.{name}")
            if self.distinct:
                items = grouping.aggregate(trees.call("list", text), name)
                firsts = "list_filter($items, lambda item, place: list_position($items, item) = place)"
                tree = trees.call(
                    "list_aggregate", trees.fill(firsts, items=items), trees.text("string_agg"), separator
                )
            else:
                tree = grouping.aggregate(trees.call("string_agg", text, separator), name)
            columns.append((Value(tree, "varchar").made_from([value]).column(name), tree))
        groups, _ = site.work(grouping.result())
        return {"main": groups.flow((c, groups.bind(tree, c.type, f"{site.name}.{c.name}")) for c, tree in columns)}


@dataclass(frozen=True, kw_only=True)
class AggregateSortedRow(AggregateRow):
    """Like tAggregateRow, but a group is a run of neighbouring rows with the same keys."""

    talend_name = "tAggregateSortedRow"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        visits = tAggregateSortedRow(orders):
            by customer_id
            total = sum(amount)
    """

    def group_further(self, rows: Rows, grouping: Grouping, keys: list[Tree]) -> None:
        before = [
            rows.window(trees.fill("lag($k) OVER ()", k=k), type_of(k), None, f"{rows.node} before") for k in keys
        ]
        changes = (trees.fill("$a IS DISTINCT FROM $b", a=a, b=b) for a, b in zip(keys, before, strict=True))
        starts = rows.flag(trees.any_of(*changes), f"{rows.node} starts")
        assert starts
        running = trees.fill("count(nullif($x, false)) OVER (ROWS UNBOUNDED PRECEDING)", x=starts)
        grouping.key(rows.window(running, "bigint", None, f"{rows.node} run"), "bigint", f"{rows.node} run")


class _Distinct(Writer):
    def __init__(self, column: Column):
        self._column = column
        self._found: pa.Array | None = None

    def write(self, encoded: pa.Table) -> None:
        values = arrays.flat(encoded[self._column.name])
        self._found = pc.unique(values if self._found is None else pa.concat_arrays([self._found, values]))
        if len(self._found) > _MOST_VALUES:
            raise DefinitionError(f'"{self._column.name}" has over {_MOST_VALUES:,} values, which is the limit')

    def texts(self) -> list[str | None]:
        assert self._found is not None
        [texts] = to_text(pa.Table.from_arrays([self._found.sort()], [self._column.name]), [self._column])
        return list(dict.fromkeys(texts.to_pylist()))


@dataclass(frozen=True, kw_only=True)
class Pivot(AggregateRow):
    """Group rows by the `by` line, with a column for each value of the `on` column.

    Unless `values` lists them, they are found by reading the whole input when the job is compiled, and sorted. A row
    with any other value fails the job. With several result lines, columns are named `value_line`.
    """

    talend_name = "tPivot"
    aliases = ("tPivotRow",)
    icon = "pivot"
    keywords = ("by", "on")
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        wide = tPivot(orders):
            by ordered
            on customer_id
            total = sum(amount)
    """

    values: tuple[str, ...] = option(
        'The values that become columns, such as ["Q1", "Q2"]. Write "null" for a null, and "\'null\'" for that word',
        (),
        fixed=True,
    )

    def slices(self, site: Site, rows: Rows, scope: Scope) -> Mapping[str, Tree | None]:
        ons = [entry.code for entry in site.entries if isinstance(entry, Clause) and entry.keyword == "on"]
        if len(ons) != 1:
            raise DefinitionError(
                "tPivot needs one line that names a column", site.node.type_span, "For example: on month"
            )
        name = plain_name(ons[0].text.removeprefix(f"{next(iter(site.inputs))}."))
        value = scope.bare(name, ons[0].span)
        require_no_secret(value.type, name, ons[0].span)
        values = [_NULLS.get(value, value) for value in dict.fromkeys(self.values)]
        values = values or _values_found(value.column(site.column(name, "")[0]), site)
        text = rows.bind(as_text(value), "varchar", f"{site.name} on")
        known = trees.call("list_value", *(trees.text(one) for one in values if one is not None))
        unknown = trees.fill(f"coalesce(NOT list_contains($known, $x), {None not in values})", known=known, x=text)
        message = FailureContext(ons[0], {name: value}).message(scope, trees.text("the pivot has no column for it"))
        fail_where(unknown, scope, message)
        spelling = {meant: word for word, meant in _NULLS.items() if None in values}
        titles = distinct_names([spelling.get(one) or str(one) for one in values])
        tests = (
            trees.fill("$a IS NULL", a=text)
            if one is None
            else trees.fill("($a = $b) IS TRUE", a=text, b=trees.text(one))
            for one in values
        )
        return {title: rows.flag(test, title) for title, test in zip(titles, tests, strict=True)}


def _values_found(column: Column, site: Site) -> list[str | None]:
    """An export fixes them, as it does inferred types."""
    if fixed := site.job.inferred.get(site.name):
        return cast(list[str | None], fixed.detected["values"])
    site.job.look(site.name, watcher := _Distinct(column))
    if site.job.environment.purpose is Purpose.EXPORT:
        site.job.inferred[site.name] = Inferred((), detected={"values": watcher.texts()})
    return watcher.texts()
