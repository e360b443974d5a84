"""BigDecimal of any size and scale, held as text, and Java's ways of formatting numbers."""

from __future__ import annotations

import decimal
import re
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

from talend_nb.errors import DefinitionError

ROUNDINGS = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY")
"""In the order of Java's numbers for them."""
SPECIFIER = re.compile(
    r"%(?:(?P<index>\d+)\$)?(?P<flags>[-#+ 0,(<]*)(?P<width>\d+)?(?:\.(?P<places>\d+))?(?P<kind>.?)", re.DOTALL
)

_MOST_DIGITS = 2000
_AFFIX = r"(?:'[^']*'|[^#0,.;'E\u2030\xa4])*"
_PATTERN = re.compile(
    rf"(?P<before>{_AFFIX})(?P<whole>[#,]*[0,]*)(?P<point>\.(?P<places>0*#*))?(?P<after>{_AFFIX})"
    rf"(?:;(?P<minus>{_AFFIX})[#0,.]+(?P<minus_after>{_AFFIX}))?"
)


def _context(mode: int = 7, digits: int = _MOST_DIGITS) -> Context:
    traps = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow, *([decimal.Inexact] * (mode == 7))]
    return Context(digits, f"ROUND_{ROUNDINGS[mode % 7]}", Emin=-_MOST_DIGITS, Emax=_MOST_DIGITS, traps=traps)


_EXACT = _context()


def _text(number: Decimal) -> str:
    return str(number if number else number.copy_abs())


def _scaled(number: Decimal, scale: int, mode: int) -> Decimal:
    return number.quantize(Decimal((0, (1,), -scale)), context=_context(mode))


def sql_of_double(number: float) -> str:
    Fraction(number)  # raises unless it is finite
    return _text(Decimal(number))


def sql_apply(operation: str, first: str, second: str, digits: int, mode: int) -> str:
    """`operation` is a method of Python's decimal contexts. With no digits, it must be exact."""
    if operation == "remainder":  # Java's scale comes from a whole quotient that has shed its zeros
        a, b = Decimal(first), Decimal(second)
        whole, wanted = (
            _EXACT.divide_int(a, b).normalize(_EXACT),
            int(a.as_tuple().exponent) - int(b.as_tuple().exponent),
        )
        scale = -min(wanted, int(whole.as_tuple().exponent)) if whole else -wanted
        return _text(_EXACT.subtract(a, _EXACT.multiply(_scaled(whole, scale, 7), b)))
    return _text(getattr(_context(mode, digits) if digits else _EXACT, operation)(Decimal(first), Decimal(second)))


def sql_divide(first: str, second: str, scale: int, mode: int) -> str:
    sticky = Context(_MOST_DIGITS // 10, decimal.ROUND_05UP)  # so that rounding again is like rounding once
    return _text(_scaled(sticky.divide(Decimal(first), Decimal(second)), scale, mode))


def sql_set_scale(number: str, scale: int, mode: int) -> str:
    return _text(_scaled(Decimal(number), scale, mode))


def sql_show(number: str, how: str) -> str:
    value = Decimal(number)
    if how in ("scale", "precision"):
        return str(-int(value.as_tuple().exponent) if how == "scale" else len(value.as_tuple().digits))
    if how == "long":
        return str((int(_EXACT.create_decimal(value)) + 2**63) % 2**64 - 2**63)
    if how == "stripped":
        return _text(value.normalize(_EXACT))
    return format(_EXACT.create_decimal(_text(value)), "f") if how == "plain" else _text(value)


def sql_parse_whole(text: str, radix: int) -> str:
    if not re.fullmatch("[+-]?[0-9a-zA-Z]+", text) or radix < 2 or max(int(c, 36) for c in text.lstrip("+-")) >= radix:
        raise ValueError(text)
    return str(int(text, radix))


def sql_printf(specifier: str, number: str) -> str:
    """One of %d, %f and %e. Java rounds a double's shortest digits half up, not its exact value."""
    match, value = SPECIFIER.fullmatch(specifier), Decimal(number)
    assert match
    flags, width, places = match["flags"], int(match["width"] or 0), int(match["places"] or 6)
    size, negative = value.copy_abs(), value.is_signed() and not value.is_nan()
    if not value.is_finite():
        digits, flags = "NaN" if value.is_nan() else "Infinity", "-" * ("-" in flags) if value.is_nan() else flags
    elif match["kind"] in "eE":
        rounded = _context(4, places + 1).plus(size)
        power = rounded.adjusted() if rounded else 0
        digits = f"{rounded.scaleb(-power, _EXACT):.{places}f}{match['kind']}{power:+03}"
    else:
        digits = format(_scaled(size, 0 if match["kind"] == "d" else places, 4), ",f" if "," in flags else "f")
    before = ("(" if "(" in flags else "-") if negative else "+" if "+" in flags else " " * (" " in flags)
    after = ")" * (before == "(")
    if "0" in flags and value.is_finite():
        digits = digits.rjust(width - len(before + after), "0")
    return (str.ljust if "-" in flags else str.rjust)(before + digits + after, width)


@lru_cache(maxsize=64)
def decimal_pattern(pattern: str) -> re.Match[str]:
    match = _PATTERN.fullmatch(pattern)
    if not match or not (match["whole"] or match["places"]) or match["whole"].endswith(","):
        raise DefinitionError(f'the number pattern "{pattern}" is not supported', hint="Write it like #,##0.00.")
    return match


def sql_format(pattern: str, number: str, is_double: bool, mode: int) -> str:
    """DecimalFormat. It settles an apparent tie by a double's exact value."""
    match, value = decimal_pattern(pattern), Decimal(number)
    whole, places = match["whole"], match["places"] or ""
    if "%" in re.sub("'[^']*'", "", match["before"] + match["after"]):
        value = Decimal(repr(float(value) * 100)) if is_double else _EXACT.multiply(value, 100)
    if value.is_nan():
        return "NaN"
    affixes = "-" * value.is_signed() + match["before"], match["after"]
    if value.is_signed() and match["minus"] is not None and (match["minus"], match["minus_after"]) != match.group(1, 5):
        affixes = match["minus"], match["minus_after"]
    before, after = (re.sub("'([^']*)'", lambda quoted: quoted[1] or "'", affix) for affix in affixes)
    if value.is_infinite():
        return f"{before}\u221e{after}"
    if is_double and mode in (4, 5, 6) and -int(value.as_tuple().exponent) > len(places):
        value = Decimal(float(value))
    digits, _, fraction = format(_scaled(value, len(places), mode).copy_abs(), "f").partition(".")
    zeros = whole.count("0") or int(bool(whole and match["point"] and "0" not in places))
    least = places.count("0") or int(not whole)
    digits, fraction = digits.lstrip("0").zfill(zeros), fraction.rstrip("0").ljust(least, "0")
    if "," in whole:
        digits = re.sub(rf"(?<=\d)(?=(\d{{{len(whole.rpartition(',')[2])}}})+$)", ",", digits)
    point = "." * bool(fraction or match["point"] == ".")
    return f"{before}{digits or '0' * (not fraction)}{point}{fraction}{after}"


def double_text(number: float) -> str:
    """As `Double.toString` gives it."""
    exact = Decimal(repr(number)).normalize()
    if not exact.is_finite() or not exact or -3 <= exact.adjusted() < 7:
        return repr(number) if exact.is_finite() else str(exact)
    digits, _, power = f"{exact:E}".partition("E")
    return f"{digits if '.' in digits else f'{digits}.0'}E{int(power)}"
