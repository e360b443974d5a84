"""Takes off what binary arithmetic adds to a formula's result: 1000.1-1000 is stored as 0.10000000000002274."""

from __future__ import annotations

from collections.abc import Sequence
from math import frexp, isfinite
from typing import Any

NOISY_DIGITS = 13
"""Noise fills all 15 digits, of which the last may happen to be zeros. A shorter number is what somebody meant."""

_USUAL_PLACES = 6


def without_noise(cells: Sequence[Any], places: int) -> list[Any]:
    """For a column of so many decimal places. What is truly between two of its values stays, and is a bad row."""
    return [round(cell, places) + 0.0 if _is_long(cell) and _is_near(cell, places) else cell for cell in cells]


def without_sure_noise(cells: Sequence[Any]) -> Sequence[Any]:
    """For a column whose places nobody stated. One long number that is no noise shows that its digits are meant."""
    places, computed = 0, False
    for number in filter(_is_long, cells):
        own = next((count for count in range(_USUAL_PLACES + 1) if _is_sure(number, count)), None)
        if own is None:
            return cells
        places, computed = max(places, own), computed or float(f"{number:.15g}") != number  # nobody can type a 16th
    return [round(cell, places) + 0.0 if _is_long(cell) else cell for cell in cells] if computed else cells


def _is_long(cell: object) -> bool:
    if type(cell) is not float or cell.is_integer() or not isfinite(cell):
        return False
    return len(f"{abs(cell):.14e}".partition("e")[0].rstrip("0")) - 1 >= NOISY_DIGITS


def _is_near(number: float, places: int) -> bool:
    """A difference keeps the error of its operands, which is under a millionth for amounts up to billions."""
    return abs(number - round(number, places)) <= min(max(1e-6, abs(number) * 1e-13), 10.0 ** -(places + 3))


def _is_sure(number: float, places: int) -> bool:
    if not (rounded := round(number, places)):  # what is left of equal numbers has few bits, unlike a tiny measurement
        bits = frexp(number)[0] * 2**12
        return abs(number) < 1e-8 and abs(bits - round(bits)) < 1e-10
    return abs(number - rounded) <= min(abs(number) * 1e-8, 1e-8 + abs(number) * 1e-14, 10.0 ** -(places + 4))
