"""Finds out whether a frame's rows depend on their exact numbers, or on the messages of failures.

Both are costly on Spark, and usually matter only on the row that fails the job.
"""

from __future__ import annotations

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.planner.frame import Frame
from talend_nb.runtime.types.sql import ROW


def needs(frame: Frame) -> tuple[bool, bool]:
    """Whether it needs the numbers, and whether it needs the messages."""
    names = [name for out in frame.outputs.values() for name in (*out.columns.values(), out.when) if name]
    # With each tree, whether its value is read, and not only whether it is null.
    pending: list[tuple[Tree, bool]] = [(join.condition, True) for join in frame.joins]
    pending += [(trees.reference(name, "varchar"), True) for name in names]
    pending += [(trees.reference(name, "varchar"), False) for name in frame.errors.values()]
    seen: set[tuple[str, bool]] = set()
    with_messages = False
    while pending:
        tree, read = pending.pop()
        if name := trees.referenced_name(tree):
            if (name, read) not in seen and name in frame.lets:
                pending.append((frame.lets[name], read))
            seen.add((name, read))
        elif read or not tree.meta.get("message"):
            with_messages |= bool(tree.meta.get("message"))
            pending += _parts(tree, read)
    return (ROW, True) in seen, with_messages


def _parts(tree: Tree, read: bool) -> list[tuple[Tree, bool]]:
    """Each part, and whether its value is read."""
    if isinstance(tree, exp.Is) and isinstance(tree.expression, exp.Null):
        return [(tree.this, False)]
    if isinstance(tree, exp.If):
        return [(part, read or part is tree.this) for part in tree.iter_expressions()]
    is_choice = trees.called(tree) == "coalesce" or (isinstance(tree, exp.Case) and tree.this is None)
    return [(part, read or not (is_choice or isinstance(tree, exp.Paren))) for part in tree.iter_expressions()]


def message_of(frame: Frame, error: str) -> Tree:
    """An error's message in full, from values that do not depend on any message."""
    tree = frame.lets.get(error) or trees.reference(error, "varchar")
    if trees.called(tree) != "coalesce":
        return tree
    return trees.call("coalesce", *(_expanded(frame, part) for part in tree.expressions))


def _expanded(frame: Frame, tree: Tree) -> Tree:
    name = trees.referenced_name(tree)
    return message_of(frame, name) if name else tree
