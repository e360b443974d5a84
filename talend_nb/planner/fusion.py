"""Writes a frame as one SQL statement, with only the values that are used."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from talend_nb.expressions.trees import Tree, fill, names_in, referenced_name, replace, to_sql
from talend_nb.planner.frame import Flow, Frame
from talend_nb.planner.layout import chain, select, stage_name
from talend_nb.planner.lookups import LookupJoin
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.sql import ROW


@dataclass(frozen=True)
class Fused:
    selects: list[tuple[list[str], dict[str, Tree], list[LookupJoin]]]
    """For each nested SELECT: the names that it passes on, what it computes, and its joins."""
    reads: set[str]
    """The columns that it needs from its input."""

    @property
    def lookups(self) -> tuple[str, ...]:
        return tuple(join.lookup.name for *_, joins in self.selects for join in joins)

    def stages(self, input: str) -> list[str]:
        stages = []
        for number, (passed, lets, joins) in enumerate(self.selects):
            rows = stage_name(number) if number else sql.name(input)
            source = rows
            for join in joins:
                source = join.with_pick(source, rows)
            clauses = "\n".join([f"FROM {source}", *(join.clause for join in joins)])
            row = f"{rows}.{ROW}" if joins else ROW  # lookups number their rows too
            columns = {ROW: row} | {name: sql.name(name) for name in passed}
            stages.append(select(columns | {name: _spelt(tree, row) for name, tree in lets.items()}, clauses))
        return stages


def direct_joins(frame: Frame) -> dict[LookupJoin, str | None]:
    """The joins that a Probe can do ahead of the statement, each with the column that its rows must have."""
    direct: dict[LookupJoin, str | None] = {}
    for join in frame.joins:
        gate = None if join.when is None else frame.lets.get(referenced_name(join.when) or "")
        earlier = [other.lookup.key_names[0] for other in direct if other.lookup.found == gate]
        at_hand = join.key not in frame.levels or any(join.key in other.offers for other in direct)
        if join.key and at_hand and (join.when is None or earlier):
            direct[join] = earlier[0] if earlier else None
    return direct


def fuse(
    frame: Frame, wanted: Collection[str], done: Collection[LookupJoin] = (), known: Collection[str] = ()
) -> Fused:
    """Nested SELECTs that give the wanted names. They are written last to first, so each knows what is needed of it.

    The joins that are `done` and the names that are `known` are found in the input.
    """
    needed, depth = set(wanted), frame.level_for(wanted) + 1
    bodies: list[tuple[list[str], dict[str, Tree], list[LookupJoin]]] = []
    for level in reversed(range(depth)):
        lets = {name: tree for name, tree in frame.lets.items() if name in needed and frame.levels[name] == level + 1}
        lets = {name: tree for name, tree in lets.items() if name not in known}
        passed = sorted(needed - lets.keys() - {ROW})
        needed = (needed - lets.keys()) | names_in(*lets.values())
        joins: list[LookupJoin] = []
        for join in reversed(frame.joins):
            if join.level == level and join not in done and needed.intersection(join.offers):
                joins.insert(0, join)
                needed |= join.reads
                join.lookup.used |= needed.intersection(join.offers)
                needed.difference_update(join.offers)
        if lets or joins:
            bodies.insert(0, (passed, lets, joins))
    return Fused(bodies, needed - {ROW})


def _spelt(tree: Tree, row: str) -> str:
    return to_sql(replace(tree, lambda node: fill(row) if referenced_name(node) == ROW else None))


def flow_sql(flow: Flow) -> str:
    """A query for just this flow's rows, to show to people."""
    stages = fuse(flow.frame, names_in(*flow.trees, flow.condition)).stages(flow.frame.input)
    rest = f"FROM {stage_name(len(stages)) if stages else sql.name(flow.frame.input)}"
    rest += "" if flow.condition is None else f"\nWHERE {to_sql(flow.condition)}"
    columns = {column.name: to_sql(tree) for column, tree in zip(flow.columns, flow.trees, strict=True)}
    return chain([*stages, select(columns, rest)])
