"""Exact arithmetic on decimals. DuckDB divides decimals as doubles, which would put rounding errors into money."""

from __future__ import annotations

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.runtime.types.schema import QUOTIENT_SCALE, decimal_digits, exact_digits


def divide(dividend: Tree, divisor: Tree, scale: int | None = None) -> Tree:
    """A decimal quotient, rounded half up, if one side is a decimal and the other is exact; else DuckDB's own."""
    types = type_of(dividend), type_of(divisor)
    top, bottom = map(exact_digits, types)
    if not top or not bottom or not any(map(decimal_digits, types)):
        return trees.fill("$a / $b", a=dividend, b=divisor)
    scale = max(QUOTIENT_SCALE, top[1]) if scale is None else scale
    shift = scale + 1 + bottom[1] - top[1]  # one digit more than is kept, for the last cast to round by
    whole = f"{unscaled('$a', top[1], max(shift, 0))} // ({unscaled('$b', bottom[1], max(-shift, 0))})"
    quotient = f"CAST(CAST({whole} AS decimal(38,0)) * 0.{'0' * scale}1 AS decimal(38,{scale}))"
    tree = exp.Paren(this=trees.fill(quotient, a=dividend, b=divisor))
    tree.meta["divisor"] = divisor.copy()
    return tree


def unscaled(value: str, scale: int, zeros: int) -> str:
    """The value's digits as an integer, followed by zeros."""
    digits = f"CAST({value} AS decimal(38,{scale})) * {10**scale}" if scale else value
    return f"CAST({digits} AS hugeint)" + (f" * {10**zeros}" if zeros else "")


def multiply(left: Tree, right: Tree) -> Tree:
    """DuckDB keeps a product of small decimals within 18 digits, so with 6 places each it overflows at a million."""
    first, second = (None if side.is_number else decimal_digits(type_of(side)) for side in (left, right))
    if first and second and max(first[0], second[0]) <= 18 < first[0] + second[0]:
        left = trees.cast(left, f"decimal(19,{first[1]})")
    return trees.fill("$a * $b", a=left, b=right)


def has_room(tree: exp.Binary) -> bool:
    """Whether a sum, difference or product is a decimal with the digits for whatever its two sides can hold."""
    result = decimal_digits(type_of(tree))
    sides = [digits for side in (tree.this, tree.expression) if (digits := exact_digits(type_of(side)))]
    if not result or len(sides) < 2:
        return False
    whole = [precision - scale for precision, scale in sides]
    return result[0] - result[1] >= (sum(whole) if isinstance(tree, exp.Mul) else max(whole) + 1)
