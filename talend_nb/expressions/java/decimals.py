"""BigDecimal. It is a SQL decimal while its scale is known beforehand, and otherwise text that Python works on."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.decimals import unscaled
from talend_nb.expressions.java.terms import Term, constant, term
from talend_nb.expressions.java.work import Work
from talend_nb.runtime.java.numbers import ROUNDINGS
from talend_nb.runtime.types.schema import ANY_DECIMAL, decimal_digits

HALF_UP, UNNECESSARY = ROUNDINGS.index("HALF_UP"), ROUNDINGS.index("UNNECESSARY")

_TOO_LONG = "ArithmeticException: the result has more digits than a decimal can hold"
_INEXACT = "ArithmeticException: the result cannot be exact, so it needs a scale and a rounding mode"
_AWAY_FROM_ZERO = {
    "UP": "$r <> 0", "DOWN": "false", "CEILING": "$r <> 0 AND $s > 0", "FLOOR": "$r <> 0 AND $s < 0",
    "HALF_UP": "$r >= $d - $r", "HALF_DOWN": "$r > $d - $r", "UNNECESSARY": "false",
    "HALF_EVEN": "$r > $d - $r OR $r = $d - $r AND $q % 2 <> 0",
}  # fmt: skip


def digits(value: Term) -> tuple[int, int] | None:
    """How many digits a SQL decimal has before its point, and after."""
    found = decimal_digits(value.sql)
    return found and (found[0] - found[1], found[1])


def exact(work: Work, template: str, whole: int, scale: int, **parts: Term) -> Term:
    """The result of SQL that needs so many digits. Beyond DuckDB's 38, the rows that do need them fail."""
    sql = f"decimal({min(38, max(1, whole + scale))},{scale})"
    result = replace(work.sql(f"CAST({template} AS {sql})", "BigDecimal!", **parts), sql=sql)
    if whole + scale <= 38:
        return result
    return work.checked(replace(result, tree=trees.fill("TRY($x)", x=result.tree)), _TOO_LONG)


def literal(number: Decimal) -> Term:
    scale, text = -int(number.as_tuple().exponent), format(number or abs(number), "f")
    if scale < 0 or len(text) > 36:
        return term(trees.text(str(number)), "BigDecimal", nullable=False, endless=len(text) > 36)
    sql = f"decimal({max(1, number.adjusted() + 1) + scale},{scale})"
    return term(trees.cast(trees.text(text), sql), "BigDecimal", sql=sql, nullable=False)


def scale_of(work: Work, value: Term) -> Term:
    if not (size := digits(value)):
        return work.python("number_show", "int", value, "scale")
    return constant(size[1]) if value.scale is None else term(value.scale, "int")


def as_text(work: Work, value: Term) -> Term:
    """The same number, held as text."""
    if not (size := digits(value)):
        return value
    text = work.sql("CAST($x AS varchar)" if size[0] else "java_plain($x)", "BigDecimal", x=value)
    if value.scale is not None:
        shortened = f"rtrim(left($t, length($t) - {size[1]} + $scale), '.')"
        text = work.sql(shortened, "BigDecimal", t=text, scale=value.scale)
    return replace(text, nullable=value.nullable)


def printed(work: Work, value: Term, how: str = "text") -> Term:
    size, text = digits(value), work.hold(as_text(work, value))
    if size and (size[1] <= 6 or how == "plain"):
        return replace(text, type="String")
    usual = r"regexp_full_match($x, '-?[1-9][0-9]*(\.[0-9]+)?')"
    unusual = work.python("number_show", "String", text, how)
    return work.sql(f"CASE WHEN {usual} THEN $x ELSE $unusual END", "String", x=text, unusual=unusual)


def either(work: Work, condition: Term, first: Term, second: Term) -> Term:
    template, nullable = "CASE WHEN $c THEN $a ELSE $b END", first.nullable or second.nullable
    first, second = (
        replace(one, tree=exp.Null(), sql=other.sql) if isinstance(one.tree.this, exp.Null) else one
        for one, other in ((first, second), (second, first))
    )
    a, b = digits(first), digits(second)
    if not a or not b or max(a[0], b[0]) + max(a[1], b[1]) > 38:
        result = work.sql(template, "BigDecimal", c=condition, a=as_text(work, first), b=as_text(work, second))
        return replace(result, nullable=nullable, endless=first.endless or second.endless)
    result = exact(work, template, max(a[0], b[0]), max(a[1], b[1]), c=condition, a=first, b=second)
    scales = scale_of(work, first), scale_of(work, second)
    scale = work.sql(template, "int", c=condition, a=scales[0], b=scales[1])
    return replace(result, nullable=nullable, scale=None if scales[0] == scales[1] else work.hold(scale).tree)


def in_python(work: Work, operation: str, first: Term, second: Term, context: tuple[int, int] = (0, 0)) -> Term:
    result = work.python("number_apply", "BigDecimal", operation, as_text(work, first), as_text(work, second), *context)
    if operation in ("divide", "remainder"):
        work.fail("$x = 0", "ArithmeticException: division by zero", x=sign(work, second))
    endless = first.endless or second.endless or context[0] > 12
    return replace(work.checked(result, _INEXACT), endless=endless)


def combined(work: Work, operation: str, first: Term, second: Term) -> Term:
    """The sum, the difference or the product."""
    a, b = digits(first), digits(second)
    if not a or not b or a[1] + b[1] > 24:
        return in_python(work, operation, first, second)
    if operation == "multiply":
        whole, scale, scales = a[0] + b[0], a[1] + b[1], "$a + $b"
        wide = f"CAST($a AS decimal(38,{a[1]}))" if whole + scale > 18 else "$a"
        result = exact(work, f"{wide} * $b", whole, scale, a=first, b=second)
    else:
        whole, scale, scales = max(a[0], b[0]) + 1, max(a[1], b[1]), "greatest($a, $b)"
        result = exact(work, f"$a {'+' if operation == 'add' else '-'} $b", whole, scale, a=first, b=second)
    if first.scale is None and second.scale is None:
        return result
    return replace(result, scale=work.sql(scales, "int", a=scale_of(work, first), b=scale_of(work, second)).tree)


def sign(work: Work, value: Term) -> Term:
    if digits(value):
        return work.sql("CAST(sign($x) AS int)", "int", x=value)
    return work.sql("CASE WHEN regexp_matches($x, '^[^eE]*[1-9]') THEN if($x ^@ '-', -1, 1) ELSE 0 END", "int", x=value)


def compared(work: Work, first: Term, second: Term) -> Term:
    a, b = digits(first), digits(second)
    if a and b and max(a[0], b[0]) + max(a[1], b[1]) <= 38:
        return work.sql("java_compare($a, $b)", "int", a=work.hold(first), b=work.hold(second))
    return work.python("number_apply", "int", "compare", as_text(work, first), as_text(work, second), 0, 0)


def divided(work: Work, first: Term, second: Term, scale: Term, mode: int) -> Term:
    a, b, places = digits(first), digits(second), scale.constant
    work.fail("$x = 0", "ArithmeticException: division by zero", x=sign(work, second))
    if not a or not b or places is None or not 0 <= places <= 20 or a[0] + max(a[1], places + b[1]) > 37:
        quotient = work.python("number_divide", "BigDecimal", as_text(work, first), as_text(work, second), scale, mode)
        return _settled(work, work.checked(quotient, _INEXACT), places)
    shift = places + b[1] - a[1]
    if sum(b) - shift > 37:
        return divided(work, as_text(work, first), second, scale, mode)
    top, bottom = (
        work.hold(exact(work, unscaled("$x", size[1], max(zeros, 0)), 38, 0, x=value))
        for value, size, zeros in ((first, a, shift), (second, b, -shift))
    )
    whole, divisor = "CAST($top AS hugeint)", "nullif(CAST($bottom AS hugeint), 0)"
    parts = {"q": f"({whole} // {divisor})", "r": f"abs({whole} % {divisor})", "d": f"abs({divisor})"}
    rounded = f"$q + if({_AWAY_FROM_ZERO[ROUNDINGS[mode]]}, $s, 0)".replace("$s", "(sign($top) * sign($bottom))")
    for name, sql in parts.items():
        rounded = rounded.replace(f"${name}", sql)
    if mode == UNNECESSARY:
        work.fail(f"{parts['r']} <> 0", _INEXACT, top=top, bottom=bottom)
    point = f" * 0.{'1'.zfill(places)}" if places else ""
    return exact(work, f"CAST({rounded} AS decimal(38,0)){point}", a[0] + b[1] + 1, places, top=top, bottom=bottom)


def rescaled(work: Work, value: Term, scale: Term, mode: int) -> Term:
    size, places = digits(value), scale.constant
    if not size or places is None or not 0 <= places <= 30:
        text = work.hold(as_text(work, value))
        result = work.python("number_set_scale", "BigDecimal", text, scale, mode)
        if mode == HALF_UP and places is not None and 0 <= places <= 18:  # which is how DuckDB reads text
            usual = r"regexp_full_match($x, '-?[0-9]{1,19}(\.[0-9]{1,18})?')"
            result = work.sql(f"CASE WHEN {usual} THEN $x ELSE $other END", "BigDecimal", x=text, other=result)
        return _settled(work, work.checked(result, _INEXACT), places)
    if places >= size[1] or mode == HALF_UP:
        whole = size[0] + (places < size[1])
        return exact(work, "$x" if places >= size[1] else f"round($x, {places})", whole, places, x=value)
    return divided(work, value, literal(Decimal(1)), scale, mode)


def _settled(work: Work, text: Term, places: int | None) -> Term:
    return exact(work, "$x", 39, places, x=text) if places is not None and 0 <= places <= 30 else text


def rounded_to(work: Work, value: Term, type: str) -> Term:
    """In just this decimal type. Null stays null."""
    value = work.hold(for_column(work, value, type))
    result = work.hold(replace(work.sql(f"TRY_CAST($x AS {type})", "BigDecimal", x=value), sql=type))
    work.fail("$x IS NOT NULL AND $y IS NULL", f"ArithmeticException: it does not fit {type}", x=value, y=result)
    return result


def for_column(work: Work, value: Term, wanted: str | None) -> Term:
    """A SQL decimal. Only a declared type may round it."""
    if digits(value):
        return value
    declared = decimal_digits(wanted or "")
    if value.endless and not declared:
        hint = "Round it with setScale, or declare the column, such as decimal(18,2)."
        raise DefinitionError("this BigDecimal has more digits than a column can hold", hint=hint)
    value = work.hold(value)
    present = work.sql("$x IS NOT NULL", "boolean", x=value)
    with work.under(present):
        if declared:
            return replace(rescaled(work, value, constant(declared[1]), HALF_UP), nullable=True)
        rounded = work.python("number_set_scale", "BigDecimal", value, 18, UNNECESSARY)
        usual = r"regexp_full_match($x, '[+-]?[0-9]*\.?[0-9]{0,18}')"
        template = f"TRY_CAST(CASE WHEN {usual} THEN $x ELSE $rounded END AS {ANY_DECIMAL})"
        result = replace(work.sql(template, "BigDecimal", x=value, rounded=rounded), sql=ANY_DECIMAL)
        cause = f"ArithmeticException: declare the column's digits, since {ANY_DECIMAL} cannot hold"
        return replace(work.checked(result, cause, value), nullable=True)
