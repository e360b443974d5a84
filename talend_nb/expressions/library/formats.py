"""String.format, DecimalFormat and locales."""

import re

from talend_nb.errors import DefinitionError
from talend_nb.expressions.java import decimals
from talend_nb.expressions.java.conversions import cast, joined, printed, text_of
from talend_nb.expressions.java.terms import Term, constant, helper
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class
from talend_nb.runtime.java.numbers import ROUNDINGS, SPECIFIER, decimal_pattern

_WHOLE = ("byte", "short", "int", "long")
_FRACTIONAL = ("float", "double", "BigDecimal")
_TAKES = {"d": _WHOLE, "x": ("int", "long"), "f": _FRACTIONAL, "e": _FRACTIONAL, "c": ("char",)}
_FLAGS = {"d": "-+ 0,(", "f": "-+ 0,(", "e": "-+ 0(", "x": "-0", "s": "-", "b": "-", "c": "-"}

string, locale = Class("String"), Class("Locale", static=True)
for _name in ("US", "ENGLISH", "ROOT"):
    locale.add(f"Locale {_name}", lambda work: helper("Locale", "en"), "English, the only locale")
locale.java("Locale getDefault()", "Locale.US", "English, the only locale")


@string(
    "static String format(String format, any... values)",
    "The values written into the format, which may use `%s %d %f %e %x %b %c %n %%` with flags, widths and places",
)
def formatted(work: Work, format: Term, *values: Term) -> Term:
    text, pieces, at, following, index = fixed(format, "the format"), [], 0, 0, 0
    for match in SPECIFIER.finditer(text):
        pieces.append(constant(text[at : match.start()]))
        at = match.end()
        if match[0] in ("%%", "%n"):
            pieces.append(constant("%" if match[0] == "%%" else "\n"))
            continue
        if match["index"]:
            index = int(match["index"])
        elif "<" not in match["flags"]:
            index = following = following + 1
        if not 1 <= index <= len(values):
            raise DefinitionError(f"there is no value for {match[0]}")
        pieces.append(_specified(work, match, values[index - 1]))
    return joined(work, [*pieces, constant(text[at:])])


string.add("static String format(Locale locale, String format, any... values)", lambda w, _, *rest: formatted(w, *rest))
string.add("String formatted(any... values)", formatted, "As String.format")


def _parsed(match: re.Match[str]) -> tuple[str, str, int, str | None]:
    """A specifier's kind, flags, width and places."""
    kind, flags = match["kind"].lower(), match["flags"].replace("<", "")
    width, places = int(match["width"] or 0), match["places"]
    clashes = ("-" in flags and "0" in flags) or (not width and re.search("[-0]", flags)) or (places and kind in "dxc")
    if kind not in _FLAGS or set(flags) - set(_FLAGS[kind]) or clashes or match["kind"] in "DF" or width > 10_000:
        raise DefinitionError(f"{match[0]} is not a supported format")
    return kind, flags, width, places


def _argument(work: Work, specifier: str, kind: str, value: Term) -> Term:
    """The value as a specifier of this kind takes it."""
    if value.type == "Object" and kind in "dfe":
        value = cast(work, value, "Long" if kind == "d" else "Double")
    if kind == "x" and value.primitive == "byte":
        value = evaluate(work, "x == null ? null : (Integer) (x & 255)" if value.nullable else "x & 255", x=value)
    if value.primitive not in _TAKES.get(kind, (value.primitive,)):
        raise DefinitionError(f"{specifier} cannot write a value of type {value.type}", hint="%s writes any value.")
    if kind == "b":
        return evaluate(work, "x != null && x" if value.primitive == "boolean" else "x != null", x=value)
    return value


def _specified(work: Work, match: re.Match[str], value: Term) -> Term:
    kind, flags, width, places = _parsed(match)
    value = _argument(work, match[0], kind, value)
    if kind in "dfex":
        text = _number(work, f"%{flags}{width or ''}{f'.{places}' if places else ''}{match['kind']}", value)
        if value.nullable:
            text = work.sql("coalesce($x, $null)", "String!", x=text, null=constant("null"[: int(places or 4)]))
    else:
        text = text_of(work, value)
        if places:
            text = work.sql(f"java_substring($x, 0, {places})", "String!", x=work.hold(text))
    if width:
        padding = f"repeat(' ', {width} - java_length($x))"
        text = work.sql(f"$x || {padding}" if "-" in flags else f"{padding} || $x", "String!", x=text)
    return work.sql("java_upper($x)", "String!", x=work.hold(text)) if match["kind"].isupper() else text


def _digits(work: Work, value: Term) -> Term:
    if value.type == "BigDecimal":
        return decimals.as_text(work, value)
    return work.sql(
        f"CAST(CAST($x AS {'bigint' if value.primitive in _WHOLE else 'double'}) AS varchar)", "String", x=value
    )


def _number(work: Work, specifier: str, value: Term) -> Term:
    if specifier[-1] in "xX":
        bits = "CAST($x AS bigint) & 4294967295" if value.primitive == "int" else "$x"
        return work.sql(f"printf('{specifier.lower()}', {bits})", "String", x=value)
    if re.fullmatch(r"%([-+]?\d*|,)d", specifier):
        return work.sql(f"printf('{specifier}', $x)", "String", x=value)
    text = work.hold(_digits(work, value))
    general = work.python("number_printf", "String", specifier, text)
    if plain := re.fullmatch(r"%(?:\.(1?\d))?f", specifier):  # DuckDB reads digits half up, as Java writes them
        rounded = f"CAST(CAST(ltrim($t, '-') AS decimal(38,{plain[1] or 6})) AS varchar)"
        usual = r"regexp_full_match($t, '-?[0-9]{1,17}(\.[0-9]{1,20})?')"
        template = f"CASE WHEN {usual} THEN if($t ^@ '-', '-', '') || {rounded} ELSE $general END"
        return work.sql(template, "String", t=text, general=general)
    return general


decimal_format = Class("DecimalFormat")


@decimal_format("DecimalFormat new(String pattern)", "A format such as `#,##0.00`, which rounds half to even")
def _decimal_format(work: Work, pattern: Term) -> Term:
    if pattern.constant is not None:
        decimal_pattern(pattern.constant)
    return helper("DecimalFormat", (pattern, ROUNDINGS.index("HALF_EVEN")))


@decimal_format("void setRoundingMode(RoundingMode mode)", "Makes it round another way")
def _rounding(work: Work, format: Term, mode: Term) -> Term:
    return helper("DecimalFormat", (format.constant[0], mode.constant))


@decimal_format("String format(any number)", "The number as text")
def _format_number(work: Work, format: Term, number: Term) -> Term:
    if number.primitive not in (*_WHOLE, *_FRACTIONAL):
        raise DefinitionError(f"a DecimalFormat cannot write a value of type {number.type}")
    (pattern, mode), digits = format.constant, _digits(work, work.required(number, "IllegalArgumentException"))
    text = work.python("number_format", "String", pattern, digits, number.primitive in ("float", "double"), mode)
    return work.checked(text, "IllegalArgumentException: the number cannot be written as", printed(work, pattern))
