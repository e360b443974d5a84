"""Where components stand: rows flow from left to right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

Point = tuple[int, int]
Links = Sequence[Mapping[str, Any]]
"""Those of a scene: each has a `source`, a `target` and a `kind`."""
COLUMN, ROW, SUBJOB_GAP = 170, 100, 50
_WIDEST = 7
"""The columns after which triggered subjobs go on at the left."""
_WIDTH, _HEIGHT = 90, 80
"""The room that a component and its captions need."""


def places(pinned: Mapping[str, Point], tidy: dict[str, Point]) -> dict[str, Point]:
    """A component that is not pinned takes its tidy place, or the first that is free below it."""
    if not pinned:
        return tidy
    found = dict(pinned)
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


def tidy(subjobs: Iterable[Sequence[str]], links: Links) -> dict[str, Point]:
    """What a lone component triggers stands to its right. What a larger subjob triggers stands under it.

    Within a subjob, each component comes after those that feed it.
    """
    grids = _grids(subjobs, links)
    widths = {leader: max(column for column, _ in cells.values()) + 1 for leader, cells in grids.items()}
    leaders = {name: leader for leader, cells in grids.items() for name in cells}
    callers: dict[str, str] = {}
    for link in links:
        if link["kind"] == "trigger":
            callers.setdefault(leaders[link["target"]], link["source"])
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


def _grids(subjobs: Iterable[Sequence[str]], links: Links) -> dict[str, dict[str, Point]]:
    """For each subjob, by its first component: the column and the row of each component in it."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for link in links:
        sources[link["target"]] += [link["source"]] * (link["kind"] != "trigger")
    lookups = {link["source"] for link in links if link["kind"] == "lookup"}
    return {group[0]: _Grid({name: sources[name] for name in group}).fill(lookups) for group in subjobs}


def _beside_caller(at: Point, cells: dict[str, Point], source: str, floors: defaultdict[int, int]) -> Point:
    """The column, and the least height, for a subjob that the component `source` triggers."""
    column, y = at[0] // COLUMN, at[1]
    if len(cells) == 1 and (floors[column + 1] <= y or floors[column] > y + ROW + SUBJOB_GAP):
        return column + 1, y
    under = y + (max(row for _, row in cells.values()) - cells[source][1] + 1) * ROW + SUBJOB_GAP
    return next(free for free in count(column) if floors[free] <= under), under


class _Grid:
    """Lays the main line of a subjob straight, and each branch on the first row that has room for all of it."""

    def __init__(self, feeding: dict[str, list[str]]):
        self._sources = feeding
        self._targets: dict[str, list[str]] = {name: [] for name in self._sources}
        self._columns: dict[str, int] = {}
        for name, sources in self._sources.items():
            self._columns[name] = max((self._columns[source] + 1 for source in sources), default=0)
            for source in sources:
                self._targets[source].append(name)
        for name, targets in reversed(self._targets.items()):  # a lookup stands right beside its user
            if targets:
                self._columns[name] = min(self._columns[target] for target in targets) - 1
        self._rows: dict[str, int] = {}
        self._free: defaultdict[int, int] = defaultdict(int)

    def fill(self, lookups: set[str]) -> dict[str, Point]:
        # A run that stopped early has logged only some of a subjob, which need not hang together.
        starts = sorted((name for name, sources in self._sources.items() if not sources), key=lookups.__contains__)
        pending = [(name, name) for name in reversed(starts)]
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
