"""One component's work on the rows of a flow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from talend_nb.errors import Span
from talend_nb.expressions import tie_breaking, trees
from talend_nb.expressions.scope import Value
from talend_nb.expressions.trees import Tree
from talend_nb.planner.boundaries import Boundary, Expansion, Reloading, Unnesting, Whole
from talend_nb.planner.frame import ROW_NUMBER, Flow
from talend_nb.planner.lookups import Lookup, LookupJoin
from talend_nb.runtime.steps.stateful import Effects
from talend_nb.runtime.types.schema import FLOATS, Column, carrier, sql_type

_DEEPEST_FUSION = 40
"""Planning time grows faster than the nesting of a statement, and DuckDB limits that nesting."""


@dataclass(frozen=True)
class Joined:
    found: Tree
    count: Tree | None
    """The number of matches, where one of several had to be picked."""


def _plain_key(lookup: Lookup, keys: Sequence[tuple[str, Value]]) -> str | None:
    """The one column that is matched on, if Arrow compares it just as SQL would."""
    if len(keys) != 1 or lookup.has_condition or lookup.nulls_match:
        return None
    [(name, value)] = keys
    types = {sql_type(value.type), sql_type(lookup.table[name].type)}
    alike = types <= {"tinyint", "smallint", "int", "bigint"} or types in ({"varchar"}, {"date"})
    return trees.referenced_name(value.tree) if alike else None


class Rows:
    """The Binder of a component's expressions. It moves on to a child frame whenever the work calls for one."""

    per_row = True

    def __init__(self, flow: Flow, node: str):
        self.frame = flow.frame
        self.condition = flow.condition
        self.node = node
        self.catches = False
        """Whether failed rows are set aside, and so must not count in windows."""
        self._errors: list[Tree] = []
        self._windows: Whole | None = None
        if self.frame.level_for(self.frame.lets) > _DEEPEST_FUSION:
            self._move(Boundary(self.frame, self.condition))

    def at(self, span: Span) -> None:
        self.frame.wiring.at(span)

    def active(self, when: Tree | None) -> Tree | None:
        return trees.all_of(self.condition, when)

    def bind(self, tree: Tree, type: str, label: str) -> Tree:
        return self.frame.bind(tree, type, label)

    def flag(self, condition: Tree | None, label: str) -> Tree | None:
        """A reference to a condition that is never null."""
        return None if condition is None else self.bind(condition, "boolean", f"{label}?")

    def fail(self, condition: Tree, message: Tree, label: str) -> None:
        self._errors.append(self.bind(trees.only_when(condition, message), "varchar", f"{label} error"))

    def row_words(self) -> list[Tree]:
        root = self.frame.root
        # Every frame numbers its own rows, so a child needs the root's numbers under another name.
        number = (
            root.bind(trees.cast(ROW_NUMBER, "bigint"), "bigint", "row number") if self.frame.boundary else ROW_NUMBER
        )
        return [trees.text(" on row "), number, trees.text(f" of {root.input}")]

    def error(self) -> Tree | None:
        """The message of the row's first failure so far; None if nothing can have failed."""
        if len(self._errors) > 1:
            self._errors = [self.bind(trees.call("coalesce", *self._errors), "varchar", f"{self.node} error")]
        return self._errors[0] if self._errors else None

    def take_error(self) -> Tree | None:
        """Like `error`, for a component that deals with failed rows itself."""
        error, self._errors = self.error(), []
        return error

    def stop_on_error(self) -> None:
        """Makes the job fail on the earliest row that has failed."""
        if (error := self.take_error()) is not None:
            if earlier := self.frame.errors.get(self.node):
                error = trees.call("coalesce", trees.reference(earlier, "varchar"), error)
            self.frame.errors[self.node] = self.frame.name_of(error, "varchar", f"{self.node} error")

    def keep(self, condition: Tree, label: str) -> None:
        """Leaves all other rows out of the rest of the work."""
        self.stop_on_error()
        self.condition = self.flag(self.active(condition), label)

    def flow(self, columns: Iterable[tuple[Column, Tree]], when: Tree | None = None, label: str = "") -> Flow:
        """Some of the rows, as a port gives them. Make flows last, since the frame may change until then."""
        pairs = list(columns)
        condition = self.flag(self.active(when), label or self.node)
        return Flow(self.frame, tuple(column for column, _ in pairs), tuple(tree for _, tree in pairs), condition)

    def passing(self, flow: Flow, when: Tree | None = None, label: str = "") -> Flow:
        """Some of the rows, with the columns that they came with."""
        return self.flow(zip(flow.columns, flow.trees, strict=True), when, label)

    def window(self, tree: Tree, type: str, when: Tree | None, label: str) -> Tree:
        tree = tie_breaking.in_input_order(tree, ROW_NUMBER)
        if (counted := self.flag(self.unfailed(when), f"{label} counts")) is not None:
            tree.set("partition_by", [counted.copy(), *(tree.args.get("partition_by") or ())])
        if self._windows is None or self.frame.boundary is not self._windows or not self._lift(trees.names_in(tree)):
            self._windows = Whole(self.frame, self.condition)
            self._move(self._windows)
        name = self.frame.names.new(label)
        self._windows.windows[name] = tree if carrier(type) == sql_type(type) else trees.cast(tree, carrier(type))
        self._windows.serial |= type in FLOATS or tie_breaking.leaves_ties(tree)
        return trees.reference(name, type)

    def position(self) -> Tree:
        """Each row's place in the flow, from 1."""
        self.narrow()
        name = self.frame.names.new(f"{self.node} position")
        self.frame.define(name, ROW_NUMBER)
        return trees.reference(name, "bigint")

    def unnest(self, items: Tree, type: str, label: str) -> Tree:
        """Repeats each row for every item of a list, and gives the item. A row with an empty list is dropped."""
        name = self.frame.names.new(label)
        self._move(Unnesting(self.frame, self.condition, items, name))
        return trees.reference(name, type)

    def sequence(self, name: Tree, start: Tree, step: Tree, when: Tree | None) -> Tree:
        return self.frame.wiring.memory.draw(self, (name, start, step), self.active(self.unfailed(when)))

    def say(self, channel: str, text: Tree, when: Tree | None) -> None:
        said = trees.only_when(self.active(self.unfailed(when)), text)
        printed = {channel: self.frame.name_of(said, "varchar", f"{self.node} {channel}")}
        self.frame.wiring.memory.remember(self, Effects((), printed))

    def recall(self, key: str, type: str) -> Tree | None:
        return self.frame.wiring.memory.recall(self, key, type)

    def unfailed(self, when: Tree | None) -> Tree | None:
        """Those of the rows that have not been set aside for an error."""
        error = self.error() if self.catches else None
        return when if error is None else trees.all_of(when, trees.fill("$x IS NULL", x=error))

    def follow(self, boundary: Boundary) -> None:
        """Moves on to a frame that has the same rows."""
        self.frame = self.frame.wiring.child(boundary, self.node)

    def narrow(self) -> None:
        """Moves on to a frame that has only the rows that count."""
        if self.condition is not None:
            self._move(Boundary(self.frame, self.condition))

    def sort(self, order: Sequence[Tree]) -> None:
        """Equal rows keep their order."""
        self.stop_on_error()
        self._move(Whole(self.frame, self.condition, order=order))

    def lookup(self, flow: Flow, alias: str, match: str, nulls_match: bool) -> Lookup:
        """A lookup whose columns can be used in the condition that `join` is then given."""
        name = self.frame.wiring.names.new(f"{self.node} lookup {alias}")
        lookup = Lookup(self.node, alias, flow, name, match, nulls_match)
        lookup.enter(self.frame)
        return lookup

    def join(self, lookup: Lookup, keys: Sequence[tuple[str, Value]], on: Tree | None, when: Tree | None) -> Joined:
        """Left-joins the lookup to the rows for which `when` holds. `keys` pair its columns with values of the rows."""
        if lookup.flow.frame.depends_on(self.frame):  # these rows have to wait until the lookup is complete
            self._move(Boundary(self.frame, self.condition))
        lookup.keys, lookup.has_condition = list(dict.fromkeys(name for name, _ in keys)), on is not None
        plain_key, gate = _plain_key(lookup, keys), when
        if keys and not lookup.nulls_match and on is None:  # a null key keeps it a plain hash join
            (name, value), *others = keys
            keys, when = [(name, replace(value, tree=trees.only_when(when, value.tree))), *others], None
        tests = [self._key_test(lookup, name, value) for name, value in keys]
        # Other flows share this frame. Their rows may match harmlessly, except where matching is costly.
        wanted = self.flag(self.active(when) if on is not None else when, f"{lookup.alias} wanted")
        condition = trees.all_of(*tests, on, wanted) or exp.true()
        self.frame.wiring.add_lookup(lookup)
        count = None
        if lookup.reload:
            count = (
                self.frame.names.new(f"{lookup.alias} matches") if on is not None and lookup.match != "all" else None
            )
            sets = {key: self.frame.name_of(value.tree, value.type, key) for key, value in lookup.sets.items()}
            alive = None if gate is None else self.frame.name_of(gate, "boolean", f"{lookup.alias} wanted")
            self._move(
                Reloading(
                    self.frame, self.condition, lookup, condition, sets, alive, lookup.reload == "each_key", count
                )
            )
        elif lookup.match == "all":
            self._move(Expansion(self.frame, self.condition, lookup, condition))
        else:
            count = self.frame.names.new(f"{lookup.alias} matches") if on is not None else None
            level = self.frame.level_for(trees.names_in(condition)) + (on is not None)
            self.frame.joins.append(join := LookupJoin(lookup, condition, level, count, plain_key, gate))
            self.frame.levels |= dict.fromkeys(join.offers, level)
        self.frame.upstream.append(lookup.flow.frame)
        return Joined(lookup.found, trees.reference(count, "bigint") if count else None)

    def _key_test(self, lookup: Lookup, name: str, value: Value) -> Tree:
        test = "$a IS NOT DISTINCT FROM $b" if lookup.nulls_match else "$a = $b"
        return trees.fill(test, a=self.bind(value.tree, value.type, f"{lookup.alias} key"), b=lookup.table[name].tree)

    def _move(self, boundary: Boundary) -> None:
        self.frame, self.condition = self.frame.wiring.child(boundary, self.node), None

    def _lift(self, names: set[str]) -> bool:
        """Moves values to before the latest windows, so that one pass over the rows serves the next window too."""
        assert self._windows
        frame, parent, pending, moved = self.frame, self._windows.parent, set(names), set()
        while pending:
            name = pending.pop()
            if name in self._windows.windows or any(name in join.offers for join in frame.joins):
                return False
            if name in frame.lets and name not in moved:
                moved.add(name)
                pending |= trees.names_in(frame.lets[name])
        for name in [name for name in frame.lets if name in moved]:
            parent.define(name, frame.lets.pop(name))
            del frame.levels[name]
        return True
