"""The ways in which a child frame gets its rows from its parent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from talend_nb.expressions.trees import Tree, names_in, to_sql
from talend_nb.expressions.types import type_of
from talend_nb.planner.frame import Frame
from talend_nb.planner.layout import select
from talend_nb.planner.lookups import Lookup
from talend_nb.runtime.engine.plan import Step
from talend_nb.runtime.steps.queries import Query
from talend_nb.runtime.steps.reload import LOAD, Reload
from talend_nb.runtime.steps.statements import BatchQuery, JoinAll
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.sql import ROW


@dataclass(eq=False)
class Boundary:
    """Hands the rows over as they are, to start a new statement."""

    parent: Frame
    condition: Tree | None

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        """The step that gives the child's input from the flow `input`, and the parent's names that it needs."""
        return None, wanted


@dataclass(eq=False)
class Whole(Boundary):
    """Computes window functions over all rows, or sorts them."""

    windows: dict[str, Tree] = field(default_factory=dict)
    order: Sequence[Tree] = ()
    serial: bool = False

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        windows = {name: tree for name, tree in self.windows.items() if name in wanted}
        carried = wanted - windows.keys()
        columns = {name: sql.name(name) for name in sorted(carried)} | {n: to_sql(t) for n, t in windows.items()}
        order = ", ".join([*map(to_sql, self.order), ROW])
        query = select(columns or {ROW: ROW}, f"FROM {sql.name(input)}\nORDER BY {order}")
        step = Query(child.node, (input,), child.input, query, serial=self.serial)
        return step, carried | names_in(*windows.values(), *self.order)


@dataclass(eq=False)
class Unnesting(Boundary):
    """Gives each row once for every item of a list."""

    items: Tree
    name: str

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        carried = wanted - {self.name}
        columns = {name: sql.name(name) for name in sorted(carried)} | {self.name: f"unnest({to_sql(self.items)})"}
        query = select(columns, f"FROM {sql.name(input)}")
        return BatchQuery(child.node, input, query, output=child.input), carried | names_in(self.items)


@dataclass(eq=False)
class Expansion(Boundary):
    """Gives each row once for every match in a lookup, in the lookup's order, or once if it has none."""

    lookup: Lookup
    on: Tree

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        lookup, rows = self.lookup, sql.name(input)
        needed = wanted | names_in(self.on, lookup.position)
        lookup.used |= needed.intersection(lookup.values)
        rest = [
            f"FROM {rows}",
            f"LEFT JOIN {sql.name(lookup.name)} ON {lookup.condition_sql(self.on)}",
            f"ORDER BY {rows}.{ROW}, {to_sql(lookup.position)}",
        ]
        query = select({name: sql.name(name) for name in sorted(wanted)} or {ROW: f"{rows}.{ROW}"}, "\n".join(rest))
        step = JoinAll(child.node, input, query, (lookup.name,), child.input, tuple(lookup.key_names))
        return step, needed.difference(lookup.values)


@dataclass(eq=False)
class Reloading(Boundary):
    """Joins each row to a load of the lookup that is made for it."""

    lookup: Lookup
    on: Tree
    keys: Mapping[str, str]
    when: str | None
    cached: bool
    count: str | None

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        lookup, rows, loads = self.lookup, sql.name(input), sql.name(self.lookup.name)
        needed = (wanted - {self.count}) | names_in(self.on, lookup.position)
        lookup.used |= needed.intersection(lookup.values)
        position, each = to_sql(lookup.position), f"PARTITION BY {rows}.{ROW}"
        pick = f"QUALIFY row_number() OVER ({each} ORDER BY {position}{' DESC' * (lookup.match == 'last')}) = 1"
        rest = [
            f"FROM {rows}",
            f"LEFT JOIN {loads} ON {rows}.{LOAD} = {loads}.{LOAD} AND {to_sql(self.on)}",
            *([pick] if self.count else []),
            f"ORDER BY {rows}.{ROW}, {position}",
        ]
        columns = {n: f"count({position}) OVER ({each})" if n == self.count else sql.name(n) for n in sorted(wanted)}
        step = Reload(
            child.node,
            input,
            sql=select(columns or {ROW: f"{rows}.{ROW}"}, "\n".join(rest)),
            lookup=lookup.name,
            columns=tuple(Column(name, type_of(lookup.values[name])) for name in lookup.offered),
            output=child.input,
            keys=self.keys,
            when=self.when,
            cached=self.cached,
        )
        return step, needed.difference(lookup.values) | {*self.keys.values(), *filter(None, [self.when])}
