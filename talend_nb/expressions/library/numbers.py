"""Math, and the classes of numbers and of Boolean."""

import math
from dataclasses import replace
from functools import partial

from talend_nb.expressions import trees
from talend_nb.expressions.java.conversions import cast
from talend_nb.expressions.java.terms import BOXES, NUMBERS, Term, constant, sql_type_of
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.table import Class

_NOT_A_NUMBER = "NumberFormatException: For input string:"
_LIMITS = {
    "byte": (-128, 127), "short": (-32768, 32767), "int": (-(2**31), 2**31 - 1), "long": (-(2**63), 2**63 - 1),
    "float": (2.0**-149, 3.4028234663852886e38), "double": (5e-324, 1.7976931348623157e308),
}  # fmt: skip


def _parsed(type: str, work: Work, text: Term, radix: Term | None = None) -> Term:
    sql = sql_type_of(type)
    if type in ("float", "double"):
        text, template = work.required(text), f"TRY_CAST(java_number($s) AS {sql})"
        return work.checked(work.sql(template, type, s=text), _NOT_A_NUMBER, text)
    text = work.required(text, "NumberFormatException")
    digits = work.python("number_parse_whole", "String", text, radix) if radix else text
    number = work.sql(f"CASE WHEN java_is_whole($s) THEN TRY_CAST($s AS {sql}) END", type, s=digits)
    return work.checked(number, _NOT_A_NUMBER, text)


def _value(value: object, type: str, work: Work) -> Term:
    return constant(value, type)


def _converted(type: str, work: Work, value: Term) -> Term:
    return cast(work, value, type)


for _type in NUMBERS:
    _box, _parse = Class(BOXES[_type]), f"parse{_type.title()}"
    _box.add(f"static {_type} {_parse}(String? text)", partial(_parsed, _type), "The number that the text spells")
    for _name in ("valueOf", "new"):
        _box.java(f"static {_box.name} {_name}({_type} number)", "number", "The number as an object")
        _box.java(f"static {_box.name} {_name}(String? text)", f"{_parse}(text)")
    _box.java(f"static String toString({_type} number)", '"" + number', "As text")
    _box.java("String toString()", '"" + it')
    for _name, _limit in zip(("MIN_VALUE", "MAX_VALUE"), _LIMITS[_type], strict=True):
        _box.add(f"static {_type} {_name}", partial(_value, _limit, _type), f"{_limit}")
    for _target in NUMBERS:
        _box.add(f"{_target} {_target}Value()", partial(_converted, _target), f"As a cast to {_target}")
    _order = "-1, 0 or 1, as the first is smaller, equal or larger"
    if _type in ("float", "double"):
        _sql = "if($a = 0 AND $b = 0, java_compare(signbit($b), signbit($a)), java_compare($a, $b))"
        for _name, _test in (("isNaN", "isnan"), ("isInfinite", "isinf"), ("isFinite", "isfinite")):
            _box.add(f"static boolean {_name}({_type} number)", f"{_test}($number)", f"Whether it is {_name[2:]}")
            _box.add(f"boolean {_name}()", f"{_test}($this)")
        for _name, _limit in (("NaN", math.nan), ("POSITIVE_INFINITY", math.inf), ("NEGATIVE_INFINITY", -math.inf)):
            _box.add(f"static {_type} {_name}", partial(_value, _limit, _type), "That value")
    else:
        _sql = "java_compare($a, $b)" if _type in ("int", "long") else "CAST($a AS int) - $b"
        _box.add(f"static {_type} {_parse}(String? text, int radix)", partial(_parsed, _type))
        _box.java(f"static {_box.name} valueOf(String? text, int radix)", f"{_parse}(text, radix)")
    _box.add(f"static int compare({_type} a, {_type} b)", _sql, _order)
    _box.java(f"int compareTo({_box.name} other)", "compare(it, other)", _order)
    if _type not in ("byte", "short"):
        for _name, _java in (("max", "Math.max(a, b)"), ("min", "Math.min(a, b)"), ("sum", "a + b")):
            _box.java(f"static {_type} {_name}({_type} a, {_type} b)", _java, f"As `{_java}`")
    if _type in ("int", "long"):
        _bits = "CAST($number AS bigint) & 4294967295" if _type == "int" else "$number"
        for _name, _letter in (("Hex", "x"), ("Octal", "o"), ("Binary", "b")):
            _sql = f"printf('%{_letter}', CAST(CAST({_bits} AS hugeint) & {2**64 - 1} AS ubigint))"
            _box.add(f"static String to{_name}String({_type} number)", _sql, f"Its bits in {_name.lower()} digits")
        _box.add(f"static int signum({_type} number)", "CAST(sign($number) AS int)", "-1, 0 or 1")
Class("Float").java("Float new(double number)", "(float) number")

boolean = Class("Boolean")
boolean.add("static boolean parseBoolean(String? text)", "(lower($text) = 'true') IS TRUE", 'Whether it is "true"')
for _name in ("valueOf", "new"):
    boolean.java(f"static Boolean {_name}(boolean value)", "value", "The value as an object")
    boolean.java(f"static Boolean {_name}(String? text)", "parseBoolean(text)")
for _name in ("TRUE", "FALSE"):
    boolean.java(f"static Boolean {_name}", _name.lower(), "That value")
boolean.java("boolean booleanValue()", "it", "The value")
boolean.java("static String toString(boolean value)", '"" + value', "As text")
boolean.java("String toString()", '"" + it')
boolean.add("static int compare(boolean a, boolean b)", "java_compare($a, $b)", "-1, 0 or 1; false is the smaller")
boolean.java("int compareTo(Boolean other)", "compare(it, other)", "-1, 0 or 1; false is the smaller")

maths = Class("Math", static=True)
for _name, _number in (("PI", math.pi), ("E", math.e)):
    maths.add(f"double {_name}", partial(_value, _number, "double"), f"{_number}")
for _type in ("int", "long"):
    _pair, _wide = f"({_type} a, {_type} b)", "bigint" if _type == "int" else "hugeint"
    maths.add(f"{_type} abs({_type} a)", f"java_{_type}(abs(CAST($a AS {_wide})))", "Without its sign")
    maths.add(f"{_type} max{_pair}", "greatest($a, $b)", "The larger")
    maths.add(f"{_type} min{_pair}", "least($a, $b)", "The smaller")
    maths.java(f"{_type} floorDiv{_pair}", "a / b - (a % b != 0 && (a ^ b) < 0 ? 1 : 0)", "The quotient, rounded down")
    maths.java(f"{_type} floorMod{_pair}", "a - floorDiv(a, b) * b", "The remainder, with the sign of b")
    for _name, _sign in (("add", "+"), ("subtract", "-"), ("multiply", "*")):
        _sql = f"TRY_CAST(CAST($a AS {_wide}) {_sign} $b AS {sql_type_of(_type)})"
        _overflow = {f"{_sql} IS NULL": "ArithmeticException: overflow"}
        maths.add(f"{_type} {_name}Exact{_pair}", _sql, f"a {_sign} b, which throws if too large", _overflow)
_overflow = {"TRY_CAST($a AS int) IS NULL": "ArithmeticException: overflow"}
maths.add("int toIntExact(long a)", "TRY_CAST($a AS int)", "As an int, which throws if too large", _overflow)
for _type, _whole in (("float", "int"), ("double", "long")):
    maths.add(f"{_type} abs({_type} a)", "abs($a)")
    maths.add(f"{_type} max({_type} a, {_type} b)", "if($a > $b OR $a = $b AND signbit($b), $a, $b)")
    maths.add(
        f"{_type} min({_type} a, {_type} b)",
        "if(isnan($a) OR $a < $b AND NOT isnan($b) OR $a = $b AND signbit($a), $a, $b)",
    )
    maths.add(f"{_type} signum({_type} a)", f"if($a = 0 OR isnan($a), $a, CAST(sign($a) AS {_type}))", "-1, 0 or 1")


def _round(whole: str, work: Work, value: Term) -> Term:
    return cast(work, work.sql("java_round(CAST($a AS double))", "double", a=value), whole)


maths.add("int round(float a)", partial(_round, "int"), "The nearest whole number; a half goes up")
maths.add("long round(double a)", partial(_round, "long"))
maths.add(
    "double rint(double a)",
    "if(abs($a - trunc($a)) = 0.5, 2 * round($a / 2), round($a))",
    "The nearest whole number; a half goes to the even one",
)
for _name, _help in {
    "floor": "Rounded down", "ceil": "Rounded up", "sqrt": "The square root", "cbrt": "The cube root",
    "exp": "e to the power", "log10": "The logarithm to base 10", "sin": "The sine", "cos": "The cosine",
    "tan": "The tangent", "asin": "The arc sine", "acos": "The arc cosine", "atan": "The arc tangent",
    "sinh": "The hyperbolic sine", "cosh": "The hyperbolic cosine", "tanh": "The hyperbolic tangent",
}.items():  # fmt: skip
    maths.add(f"double {_name}(double a)", f"{_name}($a)", _help)
maths.add("double log(double a)", "ln($a)", "The natural logarithm")
maths.add("double atan2(double y, double x)", "atan2($y, $x)", "The angle of a point")
maths.add(
    "double pow(double a, double b)",
    "if(abs($a) = 1 AND NOT isfinite($b), CAST('nan' AS double), pow($a, $b))",
    "a to the power b",
)
maths.java("double toRadians(double degrees)", "degrees * 0.017453292519943295", "In radians")
maths.java("double toDegrees(double radians)", "radians * 57.29577951308232", "In degrees")


@maths("double random()", "A random number from 0 up to 1")
def random(work: Work) -> Term:
    drawn = work.scope.binder.bind(trees.call("random"), "double", f"{work.scope.label} random")
    return replace(work.sql("$x", "double", x=drawn), tree=drawn)


Class("Integer").add(
    "static String toString(int number, int radix)",
    "if($number < 0, '-', '') || lower(to_base(abs(CAST($number AS bigint)), if($radix BETWEEN 2 AND 36, $radix, 10)))",
    "In another base",
)
