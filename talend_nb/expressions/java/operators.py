"""Java's operators on values that have been computed."""

from __future__ import annotations

import operator
from dataclasses import replace

from talend_nb.errors import DefinitionError
from talend_nb.expressions.java import decimals
from talend_nb.expressions.java.conversions import assigned, cast, joined, promoted
from talend_nb.expressions.java.terms import BOXES, Term, constant, sql_type_of
from talend_nb.expressions.java.work import Work

_WIDER = {"int": "bigint", "long": "hugeint"}
_BITS = {"int": 32, "long": 64}
_BITWISE = {"&": "$a & $b", "|": "$a | $b", "^": "xor($a, $b)"}
_LOGICAL = {"&": "$a AND $b", "|": "$a OR $b", "^": "$a <> $b"}
_FOLDED = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDERS = ("<", "<=", ">", ">=")
_METHODS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}


def unary(work: Work, sign: str, value: Term) -> Term:
    if sign == "!":
        value = assigned(work, value, "boolean")
        facts = {not outcome: present for outcome, present in value.present_if.items()}
        return replace(work.sql("NOT $x", "boolean", x=value), present_if=facts)
    if not value.is_number or (sign == "~" and promoted(value) not in _BITS):
        raise DefinitionError(f"{sign} cannot be used on {value.type}")
    value = cast(work, value, type := promoted(value))
    if sign == "+":
        return value
    if sign == "~":
        return binary(work, "^", value, constant(-1))
    if type in _BITS:
        return binary(work, "-", constant(0, type), value)
    return work.sql("-$x", type, x=value) if value.constant is None else constant(-float(value.constant), type)


def binary(work: Work, sign: str, left: Term, right: Term) -> Term:
    if sign == "+" and "String" in (left.type, right.type):
        return joined(work, [left, right])
    if sign in ("==", "!="):
        same = equal(work, left, right)
        return same if sign == "==" else unary(work, "!", same)
    if sign in _LOGICAL and left.primitive == right.primitive == "boolean":
        return work.sql(_LOGICAL[sign], "boolean", a=cast(work, left, "boolean"), b=cast(work, right, "boolean"))
    numbers = left.is_number and right.is_number
    if not numbers or (sign not in (*_ORDERS, *_METHODS, "%") and promoted(left, right) not in _BITS):
        hint = f"Write a.compareTo(b) {sign} 0." if sign in _ORDERS and left.type == right.type else None
        if "BigDecimal" in (left.type, right.type) and sign in _METHODS:
            hint = f"Write a.{_METHODS[sign]}(b), with new BigDecimal(b) for another kind of number."
        raise DefinitionError(f"{sign} cannot be used on {left.type} and {right.type}", hint=hint)
    if sign in ("<<", ">>", ">>>"):
        return _shifted(work, sign, cast(work, left, promoted(left)), cast(work, right, promoted(right)))
    type = promoted(left, right)
    left, right = cast(work, left, type), cast(work, right, type)
    if sign in _ORDERS:
        return _compared(work, sign, left, right)
    if type not in _BITS:
        return work.sql(f"$a {sign} $b", type, a=left, b=right)
    return _whole(work, sign, left, right, type)


def _whole(work: Work, sign: str, left: Term, right: Term, type: str) -> Term:
    if sign in _FOLDED and left.constant is not None and right.constant is not None:
        half = 2 ** (_BITS[type] - 1)
        return constant((_FOLDED[sign](left.constant, right.constant) + half) % (2 * half) - half, type)
    if sign in _BITWISE:
        return work.sql(_BITWISE[sign], type, a=left, b=right)
    divisor = "$b"
    if sign in "/%":
        sign = sign.replace("/", "//")
        if right.constant not in (None, 0, -1):
            return work.sql(f"$a {sign} $b", type, a=left, b=right)
        right, divisor = work.hold(right), "nullif($b, 0)"
        work.fail("$b = 0", "ArithmeticException: division by zero", b=right)
    return work.sql(f"java_{type}(CAST($a AS {_WIDER[type]}) {sign} {divisor})", type, a=left, b=right)


def _shifted(work: Work, sign: str, value: Term, distance: Term) -> Term:
    type, wide = value.type, f"CAST($a AS {_WIDER[value.type]})"
    steps = f"CAST($b & {_BITS[type] - 1} AS {sql_type_of(type)})"
    template = {
        "<<": f"{wide} * (CAST(1 AS {_WIDER[type]}) << {steps})",
        ">>": f"CAST($a >> {steps} AS {_WIDER[type]})",
        ">>>": f"({wide} & {2 ** _BITS[type] - 1}) >> {steps}",
    }[sign]
    return work.sql(f"java_{type}({template})", type, a=value, b=distance)


def _compared(work: Work, sign: str, left: Term, right: Term) -> Term:
    """To DuckDB, NaN is the largest number and equals itself."""
    name, larger = ("b", right) if "<" in sign or (sign == "=" and left.constant is None) else ("a", left)
    may_be_nan = left.type in ("float", "double") and (larger.constant is None or larger.constant != larger.constant)
    return work.sql(f"$a {sign} $b" + f" AND NOT isnan(${name})" * may_be_nan, "boolean", a=left, b=right)


def equal(work: Work, left: Term, right: Term) -> Term:
    """Java's ==, except that objects are compared by value."""
    if "null" in (left.type, right.type):
        value = right if left.type == "null" else left
        if value.is_helper:
            return constant(False)
        return replace(work.sql("$x IS NULL", "boolean", x=value), present_if={False: frozenset({value.tree})})
    if left.type in BOXES or right.type in BOXES:
        if left.is_number and right.is_number and not left.primitive == right.primitive == "char":
            type = promoted(left, right)
            return _compared(work, "=", cast(work, left, type), cast(work, right, type))
        if left.primitive == right.primitive:
            return work.sql("$a = $b", "boolean", a=work.required(left), b=work.required(right))
    if left.type != right.type and "Object" not in (left.type, right.type):
        hint = 'Java writes text in double quotes: "a".' if "char" in (left.type, right.type) else None
        raise DefinitionError(f"{left.type} and {right.type} cannot be compared", hint=hint)
    return equals(work, left, right)


def equals(work: Work, left: Term, right: Term) -> Term:
    """What Objects.equals gives."""
    if "Object" in (left.type, right.type):
        left, right = cast(work, left, "Object"), cast(work, right, "Object")
    if left.is_helper or right.is_helper:
        raise DefinitionError(f"{left.type} and {right.type} cannot be compared")
    if left.primitive != right.primitive:
        return work.sql("$a IS NULL AND $b IS NULL", "boolean", a=left, b=right)
    if left.type == "BigDecimal":
        left, right = decimals.printed(work, left), decimals.printed(work, right)
    template = "$a IS NOT DISTINCT FROM $b"
    if left.primitive in ("float", "double"):
        template += " AND ($a = 0 AND signbit($a) <> signbit($b)) IS NOT TRUE"
    return work.sql(template, "boolean", a=left, b=right)
