"""Writes a lookup's condition so that DuckDB sorts the ranges, where it would try each against each row."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree, fill
from talend_nb.expressions.types import common_type, type_of

_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class _Test:
    """`own sign value`, where `own` is of the lookup and `value` of the rows. A null `own` passes an `open` one."""

    own: Tree
    sign: str
    value: Tree
    open: bool = False


def with_sorted_ranges(condition: Tree, columns: Collection[str]) -> Tree:
    """DuckDB's range join takes two plain inequalities. So open ends, and any keys, are folded into two sort keys."""
    parts = [(part, _test(part, columns)) for part in _conjuncts(condition)]
    ends = [next((test for _, test in parts if test and test.sign[0] == sign), None) for sign in "<>"]
    keys = [test for _, test in parts if test and test.sign == "=" and not test.open]
    low, high = ends
    if not low or not high or not (keys or low.open or high.open):
        return condition
    rest = [part for part, test in parts if not any(test is one for one in (low, high, *keys))]
    return trees.all_of(_compared(keys, low), _compared(keys, high), *rest) or condition


def _conjuncts(tree: Tree) -> Iterator[Tree]:
    for part in trees.conjuncts(tree):
        if isinstance(part, exp.Between) and not part.args.get("symmetric"):
            yield fill("$x >= $low", x=part.this, low=part.args["low"])
            yield fill("$x <= $high", x=part.this, high=part.args["high"])
        else:
            yield part


def _test(tree: Tree, columns: Collection[str]) -> _Test | None:
    if isinstance(tree, exp.Or):
        sides = [tree.this.unnest(), tree.expression.unnest()]
        for null, other in (sides, sides[::-1]):
            test = _test(other, columns)
            if test and null == fill("$x IS NULL", x=test.own):
                return _Test(test.own, test.sign, test.value, open=True)
    if type(tree) not in trees.SIGNS or isinstance(tree, exp.NEQ) or tree.find(exp.Collate):
        return None
    own, sign, value = tree.this.unnest(), trees.SIGNS[type(tree)], tree.expression.unnest()
    if trees.names_in(value).intersection(columns):
        own, sign, value = value, sign.translate(_MIRRORED), own
    owns, values = trees.names_in(own), trees.names_in(value)
    apart = owns and values and owns.issubset(columns) and values.isdisjoint(columns)
    return _Test(own, sign, value) if apart and common_type(type_of(own), type_of(value)) else None


def _compared(keys: list[_Test], end: _Test) -> Tree:
    """Both ends can hold only where the keys, which come first, are equal."""

    def sort_key(side: str, rank: str, needed: list[_Test]) -> Tree:
        def cast(test: _Test) -> Tree:
            return trees.cast(getattr(test, side), str(common_type(type_of(test.own), type_of(test.value))))

        key = trees.sort_key([exp.Ordered(this=x) for x in (*map(cast, keys), fill(rank, x=cast(end)), cast(end))])
        return trees.only_when(trees.all_of(*(fill("$x IS NOT NULL", x=getattr(one, side)) for one in needed)), key)

    # An open end lies beyond every value, even a null one; and a null value passes no other end.
    beyond = -1 if end.sign[0] == "<" else 1
    needed = keys if end.open else [*keys, end]
    own, value = (
        sort_key(side, f"CASE WHEN $x IS NULL THEN {beyond * far} ELSE 0 END", needed)
        for side, far in (("own", 2), ("value", 1))
    )
    return fill(f"$own {end.sign} $value", own=own, value=value)
