"""The `layout` block. It names only the components that do not stand in their tidy places."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from talend_nb.language.model.job import Layout, Position
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.scene import pinned, places
from talend_nb.notebook.scene.layout import Point


def move(work: WorkingCopy, positions: Mapping[str, Sequence[float]]) -> None:
    wanted = {work.vertex(name).node.name: (round(x), round(y)) for name, (x, y) in positions.items()}
    layouts = work.model.all(Layout)
    known = {position.node for layout in layouts for position in layout.positions}
    fresh = tuple(Position(name, *at) for name, at in wanted.items() if name not in known)
    with work.step() as draft:
        for layout in layouts:
            moved = tuple(
                replace(p, x=wanted[p.node][0], y=wanted[p.node][1]) if p.node in wanted else p
                for p in layout.positions
            )
            draft.change(layout, replace(layout, positions=moved + (fresh if layout is layouts[-1] else ())))
        if fresh and not layouts:
            draft.add(Layout(fresh))


def tidy(work: WorkingCopy) -> None:
    with work.step() as draft:
        draft.remove(*work.model.all(Layout))


def forget(work: WorkingCopy, names: Sequence[str]) -> None:
    with work.step() as draft:
        for layout in work.model.all(Layout):
            kept = tuple(position for position in layout.positions if position.node not in names)
            if kept:
                draft.change(layout, replace(layout, positions=kept))
            else:
                draft.remove(layout)


def hold(work: WorkingCopy, before: Mapping[str, Point]) -> None:
    """Once the user has arranged a job, no edit shifts the rest of it."""
    while fixed := pinned(work.graph):
        now = places(work.graph)
        shifted = {name: at for name, at in before.items() if name not in fixed and now.get(name, at) != at}
        if not shifted:
            return
        move(work, shifted)
