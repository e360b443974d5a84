"""Frames, and the Flows that are views of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.scope import Value
from talend_nb.expressions.sql import VOLATILE
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.steps.statements import Output
from talend_nb.runtime.types.schema import Column, carrier, sql_type
from talend_nb.runtime.types.sql import ROW

if TYPE_CHECKING:
    from talend_nb.planner.boundaries import Boundary
    from talend_nb.planner.lookups import LookupJoin
    from talend_nb.planner.wiring import Wiring

ROW_NUMBER = trees.reference(ROW, "bigint")


class Names:
    """Hands out names that DuckDB can tell apart."""

    def __init__(self, taken: Iterable[str] = ()):
        self._taken = {name.casefold() for name in (ROW, *taken)}

    def new(self, preferred: str) -> str:
        name = next(
            n
            for n in (preferred if i == 1 else f"{preferred} {i}" for i in count(1))
            if n.casefold() not in self._taken
        )
        self._taken.add(name.casefold())
        return name


@dataclass(eq=False)
class Frame:
    wiring: Wiring
    node: str
    input: str
    """The flow whose batches it works on."""
    names: Names
    given: tuple[str, ...] = ()
    """The columns of that flow, for a frame that has no parent."""
    boundary: Boundary | None = None
    upstream: list[Frame] = field(default_factory=list)
    lets: dict[str, Tree] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    """Of the names that were bound."""
    joins: list[LookupJoin] = field(default_factory=list)
    levels: dict[str, int] = field(default_factory=dict)
    """For each name defined here, the first nested SELECT that can use it."""
    outputs: dict[str, Output] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    _known: dict[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Frame:
        return self.boundary.parent.root if self.boundary else self

    def level_for(self, names: Iterable[str]) -> int:
        return max((self.levels.get(name, 0) for name in names), default=0)

    def bind(self, tree: Tree, type: str, label: str) -> Tree:
        """A reference to the tree's value. Equal trees are computed once, unless they are random."""
        if trees.referenced_name(tree) is not None and sql_type(trees.known_type(tree) or "") == sql_type(type):
            return tree
        if carrier(type) != sql_type(type) or isinstance(tree, exp.Null):
            tree = trees.cast(tree, carrier(type))
        key = trees.to_sql(tree)
        if key not in self._known or trees.called(tree.this if isinstance(tree, exp.Cast) else tree) in VOLATILE:
            self._known[key] = name = self.names.new(label)
            self.types[name] = type
            if not any(join.adopt(name, tree, self) for join in self.joins):
                self.define(name, tree)
        return trees.reference(self._known[key], type)

    def define(self, name: str, tree: Tree) -> None:
        self.lets[name] = tree
        self.levels[name] = self.level_for(trees.names_in(tree)) + 1

    def name_of(self, tree: Tree, type: str, label: str) -> str:
        name = trees.referenced_name(self.bind(tree, type, label))
        assert name is not None
        return name

    def output(self, flow: str, columns: Mapping[str, str], condition: Tree | None) -> None:
        when = None if condition is None else self.name_of(condition, "boolean", f"{flow}?")
        self.outputs[flow] = Output(columns, when)

    def depends_on(self, other: Frame) -> bool:
        seen, pending = {self}, [self]
        while pending:
            fresh = set(pending.pop().upstream) - seen
            seen |= fresh
            pending += fresh
        return other in seen


@dataclass(frozen=True, eq=False)
class Flow:
    """The rows of a frame for which `condition` holds, with some of its values as columns."""

    frame: Frame
    columns: tuple[Column, ...]
    trees: tuple[Tree, ...]
    condition: Tree | None = None

    @property
    def table(self) -> dict[str, Value]:
        return {column.name: Value.of(column, tree) for column, tree in zip(self.columns, self.trees, strict=True)}
