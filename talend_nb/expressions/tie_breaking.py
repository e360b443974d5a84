"""Breaks the ties of aggregates and window functions by the rows' order, and changes nothing else about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.aggregates import Call, Over
from talend_nb.expressions.trees import Tree

_GREATEST = frozenset({"arg_max", "argmax", "max_by", "arg_max_null"})
_LEAST = frozenset({"arg_min", "argmin", "min_by", "arg_min_null"})
_BY_POSITION = frozenset({"row_number", "lag", "lead", "ntile"})
_BY_PEERS = frozenset({"rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist", "fill"})
_ORDER_MATTERS = _BY_POSITION | {
    "first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg", "mode",
    "arg_min_nulls_last", "arg_max_nulls_last", "first_value", "last_value", "nth_value", *_GREATEST, *_LEAST,
}  # fmt: skip


def in_input_order(tree: Tree, row: Tree) -> Tree:
    """`row` numbers the rows. It joins a window's ORDER BY only where that does not change which rows are peers."""
    call, last = Call.of(tree), exp.Ordered(this=row)
    over = call.over or Over()
    keys = [*over.order, last]
    if call.name in _BY_POSITION and not call.order:  # then the frame does not count
        return replace(call, over=replace(over, order=keys, frame=None)).tree()
    slides = _counts_rows(over) and not _excludes_peers(over) and (bool(call.order) or call.name not in _BY_PEERS)
    if slides:
        call = replace(call, over=replace(over, order=keys))
    if call.name not in _ORDER_MATTERS or not (call.arguments or call.order):
        return call.tree()
    if call.distinct:  # DuckDB lets these be ordered by their argument alone
        return replace(call, order=call.order or [exp.Ordered(this=call.arguments[0])]).tree()
    order = [*call.order, *keys]
    return (_by_sort_key(call, order) or (call if slides and not call.order else replace(call, order=order))).tree()


def leaves_ties(tree: Tree) -> bool:
    """Whether DuckDB's order among equal rows can still show, so that only one thread gives the same each time."""
    call = Call.of(tree)
    unbroken = call.over is not None and _counts_rows(call.over) and _excludes_peers(call.over)
    return unbroken or call.name == "fill" or any(one.find(exp.Collate) for one in call.arguments)


def _counts_rows(over: Over) -> bool:
    """Whether the frame depends on each row's position. One of all rows does not."""
    frame = {key: str(value).upper() for key, value in over.frame.args.items()} if over.frame else {}
    return frame.get("kind") == "ROWS" and not frame.get("start") == frame.get("end") == "UNBOUNDED"


def _excludes_peers(over: Over) -> bool:
    return over.frame is not None and over.frame.text("exclude").upper() in ("GROUP", "TIES")


def _by_sort_key(call: Call, order: Sequence[Tree]) -> Call | None:
    """A call that picks one row, with the order inside its key. With ORDER BY, DuckDB sorts each frame anew."""
    if call.name == "any_value" and call.over:
        return replace(call, name="arg_min", arguments=[*call.arguments, trees.sort_key(order)], order=())
    if call.name not in _GREATEST | _LEAST or len(call.arguments) < 2:
        return None
    value, by, *count = call.arguments
    if call.name in _GREATEST:
        order = [exp.Ordered(this=k.this.copy(), **{way: not k.args.get(way) for way in _WAYS}) for k in order]
    key = trees.only_when(trees.fill("$x IS NOT NULL", x=by), trees.sort_key([exp.Ordered(this=by.copy()), *order]))
    return replace(call, arguments=[value, key, *count], order=())


_WAYS = ("desc", "nulls_first")
