"""Values that pass from row to row: sequences, running variables, and the state that rows write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree, names_in, to_sql
from talend_nb.planner.boundaries import Boundary, Whole
from talend_nb.planner.frame import Frame
from talend_nb.planner.layout import indent, select
from talend_nb.runtime.engine.plan import Step
from talend_nb.runtime.java.objects import EVERY_GLOBAL
from talend_nb.runtime.steps.stateful import Carry, Draw, Effects, Remember, Sequences
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import sql_type
from talend_nb.runtime.types.sql import ROW

if TYPE_CHECKING:
    from talend_nb.planner.rows import Rows


@dataclass(eq=False)
class _Drawing(Boundary):
    draws: list[Draw] = field(default_factory=list)

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        read = {name for draw in self.draws for name in (draw.name, draw.start, draw.step, draw.when) if name}
        needed = read | wanted - {draw.column for draw in self.draws}
        return Sequences(child.node, input, child.input, tuple(self.draws)), needed


@dataclass(eq=False)
class _Remembering(Boundary):
    effects: Effects

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        read = {name for write in self.effects.writes for name in (write.value, write.when) if name}
        return Remember(child.node, input, child.input, self.effects), {*wanted, *read, *self.effects.printed.values()}


@dataclass(eq=False)
class _Carrying(Boundary):
    """By column name: each value for the first row, and how a row's leads to the next row's."""

    first: dict[str, Tree] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    following: dict[str, Tree] = field(default_factory=dict)
    lets: dict[str, Tree] = field(default_factory=dict)
    """What those trees use, as far as it depends on a carried value. The child computes it again for all rows."""

    def step(self, child: Frame, input: str, wanted: set[str]) -> tuple[Step | None, set[str]]:
        if not wanted & self.first.keys():
            return None, wanted
        nexts = {name: self.following.get(name, trees.reference(name, type)) for name, type in self.types.items()}
        used = names_in(*nexts.values(), *self.lets.values())
        reads, carried = used - self.lets.keys() - self.first.keys(), ", ".join(map(sql.name, self.first))
        columns = {ROW: f"{ROW} + 1"} | {name: to_sql(trees.cast(nexts[name], self.types[name])) for name in nexts}
        rows = f"SELECT CAST(1 AS bigint) AS {ROW}, {carried} FROM before\nUNION ALL\n"
        if used & self.first.keys():
            walk = indent(rows + select(columns, self._walk()))
            batch = ", ".join([ROW, *map(sql.name, sorted(reads))])
            query = f"WITH RECURSIVE given AS MATERIALIZED (SELECT {batch} FROM batch), walk AS (\n{walk}\n)\nFROM walk"
        else:
            query = rows + select(columns, "FROM batch")
        first = select({name: to_sql(trees.cast(tree, self.types[name])) for name, tree in self.first.items()}, "")
        shared = tuple(name for name, tree in self.first.items() if sql.variables_in(to_sql(tree)))
        step = Carry(child.node, input, child.input, first.strip(), f"{query}\nORDER BY {ROW}", shared)
        return step, reads | wanted - self.first.keys()

    def _walk(self) -> str:
        levels: dict[str, int] = {}
        for name, tree in self.lets.items():
            levels[name] = 1 + max(levels.get(other, 0) for other in names_in(tree))
        source = f"FROM walk JOIN given USING ({ROW})"
        for level in range(1, max(levels.values(), default=0) + 1):
            lets = (f"{to_sql(tree)} AS {sql.name(name)}" for name, tree in self.lets.items() if levels[name] == level)
            source = f"FROM (SELECT *, {', '.join(lets)}\n{source})"
        return source


def _lineage(frame: Frame) -> Iterator[Frame]:
    """The frame and those before it, back to where rows last waited for all the others."""
    yield frame
    while frame.boundary and not isinstance(frame.boundary, Whole):
        yield (frame := frame.boundary.parent)


def _stream(frame: Frame) -> Frame:
    return list(_lineage(frame))[-1]


def _frames_since(boundary: Boundary, frame: Frame) -> list[Frame] | None:
    """From the cut's child down to the frame; None if the cut is not on the frame's way."""
    frames = list(_lineage(frame))
    return next((frames[index::-1] for index, one in enumerate(frames) if one.boundary is boundary), None)


def _hoist(
    boundary: Boundary, frames: list[Frame], names: set[str], carried: Iterable[str] = ()
) -> dict[str, Tree] | None:
    """Moves what the names need to before the cut, and gives what must stay because it uses a carried value.

    None if they need something that no plain SQL in these frames gives, such as a lookup's column.
    """
    if any(type(frame.boundary) not in (Boundary, _Drawing, _Carrying, _Remembering) for frame in frames):
        return None
    owners = {name: frame for frame in frames for name in frame.lets}
    later = (
        {name for frame in frames for name in (*frame.levels, *_given_by(frame.boundary))} - owners.keys() - {*carried}
    )
    later |= {name for frame in frames[1:] for name, tree in frame.lets.items() if ROW in names_in(tree)}
    needed, pending = set(), set(names)
    while pending:
        if (name := pending.pop()) in later:
            return None
        if name in owners and name not in needed:
            needed.add(name)
            pending |= names_in(owners[name].lets[name])
    staying: dict[str, Tree] = {}
    for name, owner in owners.items():
        if name in needed and names_in(owner.lets[name]) & {*carried, *staying}:
            staying[name] = owner.lets[name]
        elif name in needed:
            boundary.parent.define(name, owner.lets.pop(name))
            del owner.levels[name]
    return staying


def _given_by(boundary: Boundary | None) -> Iterable[str]:
    if isinstance(boundary, _Drawing):
        return [draw.column for draw in boundary.draws]
    return boundary.first if isinstance(boundary, _Carrying) else ()


class Memory:
    """Of one subjob. Components are built in the order in which a row meets them, and so read and write in it."""

    def __init__(self) -> None:
        self.expected: set[str] = set()
        """The keys that rows of this subjob write."""
        self._current: dict[str, tuple[Frame, Tree]] = {}
        self._carried: dict[str, tuple[_Carrying, str]] = {}
        self._drawn: dict[tuple[Frame, str], _Drawing] = {}

    def recall(self, rows: Rows, key: str, type: str) -> Tree | None:
        changing = [one for one in self.expected if one.startswith("global.")]
        if changing and (key == EVERY_GLOBAL or (EVERY_GLOBAL in changing and key.startswith("global."))):
            message = "globalMap cannot be read here: the same rows change it, and a key is computed"
            raise DefinitionError(message, hint="Read it in a later subjob, or use a lookup.")
        if key not in self.expected:
            return None
        if key in self._current:
            frame, tree = self._current[key]
            if frame in _lineage(rows.frame):
                return tree
            if _stream(frame) is _stream(rows.frame):
                raise _tangled(key)
            if key not in self._carried or self._carried[key][1] in self._carried[key][0].following:
                return None
        packed = trees.fill(f"java_object({sql.variable(key)})")
        return self.carry(rows, key, "varchar" if type == "Object" else type, packed if type == "Object" else None)

    def carry(self, rows: Rows, key: str, type: str, first: Tree | None = None) -> Tree:
        """The value that the row before left. The first row sees `first`, or else the job's state."""
        own = (frame.boundary for frame in _lineage(rows.frame) if frame.node == rows.node)
        boundary = next((boundary for boundary in own if isinstance(boundary, _Carrying)), None) or _Carrying(
            rows.frame, None
        )
        if not boundary.first:
            rows.follow(boundary)
        name = rows.frame.names.new(f"{key} before")
        boundary.first[name], boundary.types[name] = trees.state(key, type) if first is None else first, sql_type(type)
        self._carried[key], self._current[key] = (boundary, name), (rows.frame, trees.reference(name, type))
        return self._current[key][1]

    def write(self, rows: Rows, values: Mapping[str, Tree]) -> None:
        """Sets keys on every row of the frame."""
        for key, tree in values.items():
            if key in self._current and self._current[key][0] not in _lineage(rows.frame):
                if _stream(self._current[key][0]) is _stream(rows.frame):
                    raise _tangled(key)
                self._carried.pop(key, None)
            if key in self._carried:
                self._pass_on(key, rows.frame, tree)
            self._current[key] = rows.frame, tree

    def _pass_on(self, key: str, frame: Frame, tree: Tree) -> None:
        boundary, name = self._carried[key]
        frames = _frames_since(boundary, frame) or []
        if (reached := trees.all_of(*(one.boundary.condition for one in frames if one.boundary))) is not None:
            before = boundary.following.get(name, trees.reference(name, boundary.types[name]))
            tree = trees.fill("CASE WHEN $c THEN $a ELSE $b END", c=reached, a=tree, b=before)
        if not frames or (lets := _hoist(boundary, frames, names_in(tree), boundary.first)) is None:
            hint = "Put the lookup or the sequence in an earlier component than the first one that reads it."
            raise DefinitionError(f"{key} passes from row to row by way of a lookup or a sequence", hint=hint)
        every = boundary.lets | lets
        boundary.lets = {name: every[name] for one in frames for name in one.lets if name in every}
        boundary.following[name] = tree

    def remember(self, rows: Rows, effects: Effects) -> None:
        rows.follow(_Remembering(rows.frame, None, effects))

    def draw(self, rows: Rows, arguments: tuple[Tree, Tree, Tree], when: Tree | None) -> Tree:
        """Calls on one sequence must share a step, which alone can take turns between them."""
        types = ("varchar", "int", "int")
        names = [rows.frame.name_of(tree, type, "sequence") for tree, type in zip(arguments, types, strict=True)]
        place = _stream(rows.frame), to_sql(arguments[0])
        boundary = self._drawn.get(place) or rows.frame.boundary
        frames = _frames_since(boundary, rows.frame) if isinstance(boundary, _Drawing) else None
        counts = trees.all_of(*(one.boundary.condition for one in frames or () if one.boundary), when)
        flag = [] if counts is None else [rows.frame.name_of(trees.fill("$x IS TRUE", x=counts), "boolean", "drawn?")]
        if not isinstance(boundary, _Drawing) or not frames or _hoist(boundary, frames, {*names, *flag}) is None:
            if place in self._drawn:
                hint = "Give each use its own name, or draw the number once and pass it on."
                raise DefinitionError(
                    "this sequence is also drawn from in another branch, or before a lookup", hint=hint
                )
            rows.follow(boundary := _Drawing(rows.frame, None))
        self._drawn[place] = boundary
        boundary.draws.append(Draw(rows.frame.names.new("sequence"), *names, *flag))
        return trees.reference(boundary.draws[-1].column, "int")


def _tangled(key: str) -> DefinitionError:
    hint = "Use it along one branch only, or pass the value on as a column."
    return DefinitionError(f"{key} changes from row to row in another branch of this flow", hint=hint)
