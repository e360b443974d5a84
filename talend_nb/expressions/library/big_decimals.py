"""BigDecimal, RoundingMode and MathContext."""

import re
from dataclasses import replace
from decimal import Decimal
from functools import partial

from talend_nb.errors import DefinitionError
from talend_nb.expressions.java import decimals
from talend_nb.expressions.java.conversions import cast, printed
from talend_nb.expressions.java.decimals import HALF_UP, UNNECESSARY, as_text, digits, literal
from talend_nb.expressions.java.terms import Term, constant, helper
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class
from talend_nb.runtime.java.numbers import ROUNDINGS

big, modes, contexts = Class("BigDecimal"), Class("RoundingMode", static=True), Class("MathContext", static=True)


def _helper(type: str, value: object, work: Work) -> Term:
    return helper(type, value)


for _number, _name in enumerate(ROUNDINGS):
    big.java(f"static int ROUND_{_name}", str(_number), f"As RoundingMode.{_name}")
    modes.add(f"RoundingMode {_name}", partial(_helper, "RoundingMode", _number), "A way to round")
for _name, _number in (("DECIMAL32", 7), ("DECIMAL64", 16), ("DECIMAL128", 34), ("UNLIMITED", 0)):
    _context = partial(_helper, "MathContext", (_number, ROUNDINGS.index("HALF_EVEN")))
    contexts.add(f"MathContext {_name}", _context, f"{_number or 'Any number of'} digits")
for _name, _number in (("ZERO", 0), ("ONE", 1), ("TEN", 10)):
    big.java(f"static BigDecimal {_name}", f"new BigDecimal({_number})", str(_number))


def _mode(mode: Term | None, default: int = UNNECESSARY) -> int:
    if mode and fixed(mode, "the rounding mode") not in range(len(ROUNDINGS)):
        raise DefinitionError(f"there is no rounding mode {mode.constant}")
    return mode.constant if mode else default


@contexts("MathContext new(int digits, RoundingMode mode)")
@contexts("MathContext new(int digits)", "So many significant digits")
def _new_context(work: Work, count: Term, mode: Term | None = None) -> Term:
    return helper("MathContext", (fixed(count, "the number of digits"), _mode(mode, HALF_UP)))


@big("static BigDecimal valueOf(long number)", "The number as it prints; with a scale, divided by that power of 10")
@big("BigDecimal new(long number)")
@big("BigDecimal new(int number)", "The exact number; that of a double has all its binary digits")
def _of_whole(work: Work, number: Term) -> Term:
    if number.constant is not None:
        return literal(Decimal(number.constant))
    return decimals.exact(work, "$x", 10 if number.type == "int" else 19, 0, x=number)


@big("BigDecimal new(double number)")
def _of_double(work: Work, number: Term) -> Term:
    if number.constant is not None and abs(number.constant) < float("inf"):
        return literal(Decimal(number.constant))
    text = work.python("number_of_double", "BigDecimal", number)
    return replace(work.checked(text, "NumberFormatException: Infinite or NaN"), endless=True)


@big("BigDecimal new(String text)")
def _of_text(work: Work, text: Term) -> Term:
    if re.fullmatch(r"[+-]?\d+(\.\d+)?", text.constant or ""):
        return literal(Decimal(text.constant))
    number = work.sql("CASE WHEN java_is_decimal($s) THEN $s END", "BigDecimal", s=text)
    return work.checked(number, "NumberFormatException: this is no BigDecimal:", text)


@big("static BigDecimal valueOf(double number)")
def _as_printed(work: Work, number: Term) -> Term:
    if number.constant is not None and (not number.constant or 1e-3 <= abs(number.constant) < 1e7):
        return literal(Decimal(repr(float(number.constant))))
    return _of_text(work, work.hold(printed(work, number)))


def _moved(sign: int, work: Work, number: Term, places: Term) -> Term:
    size, shift = digits(number), sign * (places.constant or 0)
    if size and places.constant is not None and number.scale is None and abs(shift) < 18 and sum(size) < 20:
        product = decimals.combined(work, "multiply", number, literal(Decimal(f"{Decimal(10) ** shift:f}")))
        return decimals.rescaled(work, product, constant(max(0, size[1] - shift)), HALF_UP)
    power = evaluate(work, f'new BigDecimal("1E" + {sign} * n)', n=places)
    return evaluate(work, "x.setScale(Math.max(0, x.scale()))", x=decimals.in_python(work, "multiply", number, power))


big.add("BigDecimal movePointLeft(int places)", partial(_moved, -1), "Divided by a power of 10")
big.add("BigDecimal movePointRight(int places)", partial(_moved, 1), "Multiplied by a power of 10")


@big("static BigDecimal valueOf(long number, int scale)")
def _scaled(work: Work, number: Term, scale: Term) -> Term:
    if scale.constant is not None and scale.constant >= 0:
        return _moved(-1, work, _of_whole(work, number), scale)
    return evaluate(work, 'new BigDecimal(n + "E" + -scale)', n=number, scale=scale)


def _combined(operation: str, work: Work, first: Term, second: Term, context: Term | None = None) -> Term:
    if context or operation in ("divide", "remainder"):
        return decimals.in_python(work, operation, first, second, context.constant if context else (0, 0))
    return decimals.combined(work, operation, first, second)


for _name, _help in {
    "add": "The sum", "subtract": "The difference", "multiply": "The product",
    "divide": "The quotient, which throws if it has no end and is not rounded", "remainder": "The remainder",
}.items():  # fmt: skip
    big.add(f"BigDecimal {_name}(BigDecimal other)", partial(_combined, _name), _help)
    if _name != "remainder":
        big.add(f"BigDecimal {_name}(BigDecimal other, MathContext context)", partial(_combined, _name))


def _divide(work: Work, first: Term, second: Term, *rest: Term) -> Term:
    scale = rest[0] if len(rest) == 2 else decimals.scale_of(work, first)
    return decimals.divided(work, first, second, scale, _mode(rest[-1]))


@big("BigDecimal setScale(int scale)", "With so many places; it throws if that needs rounding and no mode is given")
def _set_scale(work: Work, number: Term, scale: Term, mode: Term | None = None) -> Term:
    return decimals.rescaled(work, number, scale, _mode(mode))


for _type in ("RoundingMode", "int"):
    big.add(f"BigDecimal divide(BigDecimal other, int scale, {_type} mode)", _divide)
    big.add(f"BigDecimal divide(BigDecimal other, {_type} mode)", _divide)
    big.add(f"BigDecimal setScale(int scale, {_type} mode)", _set_scale)


@big("BigDecimal round(MathContext context)", "With so many significant digits")
def _round(work: Work, number: Term, context: Term) -> Term:
    return decimals.in_python(work, "multiply", replace(number, endless=False), literal(Decimal(1)), context.constant)


@big("BigDecimal pow(int power)", "Multiplied by itself")
def _power(work: Work, number: Term, power: Term) -> Term:
    if power.constant == 2:
        return decimals.combined(work, "multiply", number, number)
    work.fail("$n < 0", "ArithmeticException: the power is negative", n=power)
    base = work.hold(evaluate(work, "n == 0 ? BigDecimal.ONE : x", x=number, n=power))
    result = decimals.in_python(work, "power", base, _of_whole(work, power))
    return evaluate(work, "r.setScale(x.scale() * n)", r=result, x=number, n=power)


@big("BigDecimal negate()", "With the other sign")
def _negate(work: Work, number: Term) -> Term:
    if digits(number):
        return replace(number, tree=work.sql("-$x", "BigDecimal", x=number).tree)
    return decimals.in_python(work, "multiply", number, literal(Decimal(-1)))


big.java("BigDecimal abs()", "it.signum() < 0 ? it.negate() : it", "Without its sign")
big.java("BigDecimal max(BigDecimal other)", "it.compareTo(other) >= 0 ? it : other", "The larger")
big.java("BigDecimal min(BigDecimal other)", "it.compareTo(other) <= 0 ? it : other", "The smaller")
big.add("int signum()", decimals.sign, "-1, 0 or 1")
big.add("int compareTo(BigDecimal other)", decimals.compared, "-1, 0 or 1. Unlike equals, it takes 2.0 for 2.00")
big.add("int scale()", decimals.scale_of, "The number of places")
big.add(
    "int precision()", lambda w, x: w.python("number_show", "int", as_text(w, x), "precision"), "The number of digits"
)
big.add("String toPlainString()", lambda work, x: decimals.printed(work, x, "plain"), "As text with no exponent")
big.java("int intValue()", "(int) it.longValue()", "Without its places")
big.java("short shortValue()", "(short) it.longValue()", "Without its places")
big.java("int intValueExact()", "Math.toIntExact(it.setScale(0).longValue())", "As an int, which throws if it is none")


@big("BigDecimal stripTrailingZeros()", "Without zeros at its end")
def _stripped(work: Work, number: Term) -> Term:
    text = work.python("number_show", "BigDecimal", as_text(work, number), "stripped")
    return replace(text, nullable=False, endless=number.endless)


@big("long longValue()", "Without its places")
def _long(work: Work, number: Term) -> Term:
    if digits(number):
        return work.sql("java_long(CAST(trunc($x) AS hugeint))", "long", x=number)
    return work.python("number_show", "long", number, "long")


@big("double doubleValue()", "The nearest double")
def _double(work: Work, number: Term) -> Term:
    by_text, size = "TRY_CAST(CAST($x AS varchar) AS double)", digits(number)
    if size and size[1] <= 15:  # DuckDB divides two doubles, which is right while both are exact
        by_text = f"CASE WHEN abs($x) < {10 ** (15 - size[1])} THEN CAST($x AS double) ELSE {by_text} END"
    return work.sql(by_text, "double", x=number)


@big("float floatValue()", "The nearest float")
def _float(work: Work, number: Term) -> Term:
    return cast(work, work.sql("TRY_CAST(CAST($x AS varchar) AS float)", "float", x=number), "float")


for _type in ("int", "long", "double", "String"):
    big.java(f"BigDecimal new({_type} number, MathContext context)", "new BigDecimal(number).round(context)")
