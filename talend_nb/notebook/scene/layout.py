"""Where components stand: rows flow from left to right."""

from __future__ import annotations

from collections import defaultdict
from itertools import count

from talend_nb.compiler.graph import Graph, Vertex
from talend_nb.language.model.job import Layout

Point = tuple[int, int]
COLUMN, ROW, SUBJOB_GAP = 170, 100, 50
_WIDEST = 7
"""The columns after which triggered subjobs go on at the left."""
_WIDTH, _HEIGHT = 90, 80
"""The room that a component and its captions need."""


def pinned(graph: Graph) -> dict[str, Point]:
    """The places that the text gives."""
    positions = (position for layout in graph.model.all(Layout) for position in layout.positions)
    return {position.node: (position.x, position.y) for position in positions if position.node in graph.vertices}


def places(graph: Graph) -> dict[str, Point]:
    """A component that has no place in the text takes its tidy one, or the first that is free below it."""
    found, tidy = pinned(graph), _tidy(graph)
    if not found:
        return tidy
    for name, (x, y) in tidy.items():
        found[name] = found.get(name) or _free(found, x, y)
    return found


def beside(taken: dict[str, Point], name: str) -> Point:
    """A free place for what a component feeds."""
    return _free(taken, taken[name][0] + COLUMN, taken[name][1])


def _free(taken: dict[str, Point], x: int, y: int) -> Point:
    while any(abs(x - other[0]) < _WIDTH and abs(y - other[1]) < _HEIGHT for other in taken.values()):
        y += ROW
    return x, y


def _tidy(graph: Graph) -> dict[str, Point]:
    """What a lone component triggers stands to its right. What a larger subjob triggers stands under it."""
    grids = {group[0].node.name: _Grid(group).fill() for group in graph.subjobs()}
    widths = {leader: max(column for column, _ in cells.values()) + 1 for leader, cells in grids.items()}
    leaders = {name: leader for leader, cells in grids.items() for name in cells}
    callers: dict[str, str] = {}
    for trigger in graph.triggers:
        callers.setdefault(leaders[trigger.target], trigger.source)
    called: defaultdict[str, list[str]] = defaultdict(list)
    for leader, source in callers.items():
        called[leaders[source]].append(leader)
    found: dict[str, Point] = {}
    floors: defaultdict[int, int] = defaultdict(int)
    pending = [leader for leader in reversed(grids) if leader not in callers]
    while pending:
        leader = pending.pop()
        left, top = 0, max(floors.values(), default=0)
        if source := callers.get(leader, ""):
            preferred = _beside_caller(found[source], grids[leaders[source]], source, floors)
            left, top = preferred if preferred[0] + widths[leader] <= _WIDEST else (left, top)
        columns = range(left, left + widths[leader])
        top = max(top, *(floors[column] for column in columns))
        found |= {name: ((left + column) * COLUMN, top + row * ROW) for name, (column, row) in grids[leader].items()}
        floors |= dict.fromkeys(columns, max(found[name][1] for name in grids[leader]) + ROW + SUBJOB_GAP)
        pending += reversed(called[leader])
    return found


def _beside_caller(at: Point, cells: dict[str, Point], source: str, floors: defaultdict[int, int]) -> Point:
    """The column, and the least height, for a subjob that the component `source` triggers."""
    column, y = at[0] // COLUMN, at[1]
    if len(cells) == 1 and (floors[column + 1] <= y or floors[column] > y + ROW + SUBJOB_GAP):
        return column + 1, y
    under = y + (max(row for _, row in cells.values()) - cells[source][1] + 1) * ROW + SUBJOB_GAP
    return next(free for free in count(column) if floors[free] <= under), under


class _Grid:
    """Lays the main line of a subjob straight, and each branch on the first row that has room for all of it."""

    def __init__(self, group: list[Vertex]):
        self._sources = {vertex.node.name: [link.source for link in vertex.links] for vertex in group}
        self._targets: dict[str, list[str]] = {name: [] for name in self._sources}
        self._columns: dict[str, int] = {}
        for name, sources in self._sources.items():
            self._columns[name] = max((self._columns[source] + 1 for source in sources), default=0)
            for source in sources:
                self._targets[source].append(name)
        for name, targets in reversed(self._targets.items()):  # a lookup stands right beside its user
            if targets:
                self._columns[name] = min(self._columns[target] for target in targets) - 1
        lookups = {link.source for vertex in group for link in vertex.links if link.role == "lookup"}
        self._first = next((v.node.name for v in group if not v.links and v.node.name not in lookups), None)
        self._rows: dict[str, int] = {}
        self._free: defaultdict[int, int] = defaultdict(int)

    def fill(self) -> dict[str, Point]:
        first = self._first or next(iter(self._sources))
        pending = [(first, first)]
        while pending:
            name, anchor = pending.pop()
            if name not in self._rows:
                line = self._lay(name, anchor)
                branches = [(other, one) for one in line for other in reversed(self._targets[one])]
                branches += [(other, one) for one in reversed(line) for other in reversed(self._sources[one])]
                pending += branches
        return {name: (self._columns[name], self._rows[name]) for name in self._sources}

    def _lay(self, name: str, anchor: str) -> list[str]:
        line = [name]
        while following := next((other for other in self._targets[line[-1]] if other not in self._rows), None):
            line.append(following)
        while before := next((other for other in self._sources[line[0]] if other not in self._rows), None):
            line.insert(0, before)
        beside = self._columns[anchor]
        span = range(min(self._columns[line[0]], beside + 1), max(self._columns[line[-1]], beside - 1) + 1)
        row = max(self._rows.get(anchor, 0), *(self._free[column] for column in span))
        self._rows |= dict.fromkeys(line, row)
        self._free |= dict.fromkeys(span, row + 1)
        return line
