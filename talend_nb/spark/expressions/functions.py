"""The table of the functions that a job may use on Spark. The tests compare every one with DuckDB's.

A native function is Spark's own SQL, for the types of arguments in its row. A delegated one is computed by DuckDB on
the executors, as is a native one with other arguments. What DuckDB defines in plain SQL is taken from that definition.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree, fill
from talend_nb.expressions.types import type_of
from talend_nb.runtime.java.macros import definitions
from talend_nb.runtime.spark.sql import literal
from talend_nb.runtime.types.schema import FLOATS, decimal_digits, sql_type
from talend_nb.spark.expressions.operators import in_common_type
from talend_nb.spark.expressions.terms import WHOLE, NotNative, SparkTerm, Translator, combined, native_type

Rule = Callable[[Translator, Sequence[Tree], str], SparkTerm | None]
"""Takes the arguments and the type of the result. None passes the call on to the next rule."""
NATIVE: defaultdict[str, list[Rule]] = defaultdict(list)

DELEGATED = {
    "Text": "chr ucase lcase reverse lpad rpad repeat split_part string_split str_split translate unicode ascii "
    "strip_accents printf format sha1 sha256 concat_ws char_length character_length nfc_normalize",
    "Bytes": "encode decode hex unhex base64 from_base64 octet_length",
    "Regular expressions": "regexp_matches regexp_full_match regexp_replace regexp_extract regexp_extract_all "
    "string_split_regex regexp_split_to_array",
    "Numbers": "round_even trunc sign pow power exp ln log log10 log2 cbrt sin cos tan asin acos atan atan2 sinh cosh "
    "tanh isinf isfinite signbit xor mod degrees radians",
    "Dates": "strftime strptime try_strptime date_trunc date_part date_diff datediff date_add make_date make_timestamp "
    "make_timestamptz last_day dayname monthname week isodow epoch epoch_ms timezone to_years to_months to_days "
    "to_hours to_minutes to_seconds to_milliseconds datepart datetrunc date_sub datesub dayofmonth weekday weekofyear "
    "isoyear yearweek millisecond microsecond to_timestamp to_weeks",
    "Lists": "len list_value list_extract list_transform list_filter list_reduce list_reverse list_contains "
    "list_position list_slice list_max list_aggregate array_to_string range",
    "Other": "error hash typeof",
}  # fmt: skip
"""Besides these, so are the helpers that Java compiles to, whose names start with `java_` or `python_`."""

_KINDS: dict[str, Callable[[str], bool]] = {
    "text": lambda type: type == "varchar",
    "int": lambda type: type in WHOLE[:3],
    "long": lambda type: type in WHOLE,
    "real": lambda type: type in FLOATS,
    "double": lambda type: type == "double",
    "decimal": lambda type: bool(decimal_digits(type)),
    "moment": lambda type: type in ("date", "timestamp"),
    "timestamp": lambda type: type == "timestamp",
}
_SPACES = literal(" \u00a0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000")
_CONTROLS = literal("".join(map(chr, range(33))))
_NEWER = r"[\u019b\u0264\u1c89\u1c8a\ua7cb-\ua7cf\ua7d2-\ua7d5\ua7da-\ua7dc\U00010d50-\U00010d85\U00016ea0-\U00016ed3]"
"""Letters that have another case in Spark's version of Unicode, and not yet in DuckDB's."""
_MOST = 2**31 - 1


def _rule(names: str) -> Callable[[Rule], Rule]:
    def add(rule: Rule) -> Rule:
        for name in names.split():
            NATIVE[name].append(rule)
        return rule

    return add


def native(names: str, kinds: str, template: str) -> None:
    """Adds a row. In the template, {0} is the first argument."""
    wanted = [_KINDS[kind] for kind in kinds.split()]

    @_rule(names)
    def rule(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm | None:
        types = [sql_type(type) for argument in arguments if (type := type_of(argument)) != "null"]
        if not len(arguments) == len(types) == len(wanted) or not all(map(lambda fits, t: fits(t), wanted, types)):
            return None
        terms = [work.term(argument) for argument in arguments]
        terms = [work.held(t) if template.count(f"{{{n}}}") > 1 else t for n, t in enumerate(terms)]
        sql = template.format(*terms)
        sql = f"({sql})" if result in ("varchar", "boolean") else f"CAST({sql} AS {native_type(result)})"
        return combined(sql, result, terms)


def derived(name: str, parameters: str, body: str) -> None:
    """Adds a function by its definition in DuckDB's SQL, which is translated like any other expression."""
    names = parameters.split(", ")
    template = re.sub(rf"\b({'|'.join(names)})\b", r"$\1", body)
    _rule(name)(lambda work, given, result: work.term(fill(template, **dict(zip(names, given, strict=True))), result))


def _regex_of(macro: str, form: str = "{}") -> str:
    """The regular expression in a macro of DuckDB's, for a row's template."""
    [call] = (node for node in fill(definitions()[macro][1]).walk() if trees.called(node).startswith("regexp_"))
    return literal(form.format(call.expressions[1].name)).replace("{", "{{").replace("}", "}}")


def _cased(whole: str, letter: str, is_plain: str = "true") -> str:
    """Text in another case: all at once if that is sure to be right, else letter by letter."""
    one = f"if(c RLIKE '{_NEWER}', c, {letter})"
    each = f"array_join(transform(regexp_extract_all({{0}}, '(?s).', 0), c -> {one}), '')"
    return f"if(octet_length({{0}}) = length({{0}}) OR {is_plain} AND NOT {{0}} RLIKE '{_NEWER}', {whole}, {each})"


# Where Spark gives several capitals for one letter, as SS for ß, DuckDB gives one.
_SINGLE = {"ß": "ẞ", "ᾳ": "ᾼ", "ῃ": "ῌ", "ῳ": "ῼ"} | {
    chr(code + step): chr(code + step + 8) for code in (0x1F80, 0x1F90, 0x1FA0) for step in range(8)
}
_CAPITAL = f"if(length(upper(c)) = 1, upper(c), translate(c, '{''.join(_SINGLE)}', '{''.join(_SINGLE.values())}'))"
_SMALL = "lower(translate({}, '\u0130\u03a3', 'i\u03c3'))"

native("length len", "text", "length({0})")
native("strlen", "text", "octet_length({0})")
native("upper", "text", _cased("upper({0})", _CAPITAL, "length(upper({0})) = length({0})"))
native("lower", "text", _cased(_SMALL.format("{0}"), _SMALL.format("c")))
for _name, _side in (("trim", "BOTH"), ("ltrim", "LEADING"), ("rtrim", "TRAILING")):
    native(_name, "text", f"trim({_side} {_SPACES} FROM {{0}})")
    native(_name, "text text", f"trim({_side} {{1}} FROM {{0}})")
native("replace", "text text text", "replace({0}, {1}, {2})")
native("contains", "text text", "contains({0}, {1})")
native("starts_with prefix", "text text", "startswith({0}, {1})")
native("ends_with suffix", "text text", "endswith({0}, {1})")
native("strpos instr", "text text", "if({1} = '' AND {0} IS NOT NULL, 1, instr({0}, {1}))")
native("left", "text int", "left({0}, if({1} < 0, length({0}) + {1}, {1}))")
native("right", "text int", "right({0}, if({1} < 0, length({0}) + {1}, {1}))")
native("md5", "text", "md5({0})")

native("abs", "real", "abs({0})")
native("abs", "decimal", "abs({0})")
native("sqrt", "double", "sqrt({0})")
native("isnan", "real", "if({0} IS NULL, NULL, isnan({0}))")
native("floor", "decimal", "floor({0})")
native("ceil ceiling", "decimal", "ceil({0})")
native("random", "", "rand()")

for _name in ("year", "quarter", "month", "day", "dayofyear"):
    native(_name, "moment", f"{_name}({{0}})")
native("dayofweek", "moment", "dayofweek({0}) - 1")
for _name in ("hour", "minute", "second"):
    native(_name, "timestamp", f"{_name}({{0}})")

derived("nullif", "a, b", "CASE WHEN a = b THEN NULL ELSE a END")
derived("if", "c, a, b", "CASE WHEN c THEN a ELSE b END")
derived("java_compare", *definitions()["java_compare"])

_UNITS = f"regexp_replace({{0}}, {_regex_of('java_units')}, '$0\\uffff')"
native("java_int", "long", "shiftright(shiftleft(CAST({0} AS BIGINT), 32), 32)")
native("java_trim", "text", f"trim(BOTH {_CONTROLS} FROM {{0}})")
native("java_upper", "text", _cased("upper({0})", "upper(c)"))
native("java_length", "text", f"if(octet_length({{0}}) = length({{0}}), length({{0}}), length({_UNITS}))")
native("java_is_whole", "text", "{0} RLIKE " + _regex_of("java_is_whole", r"\A{}\z"))


@_rule("substring substr")
def _substring(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm | None:
    """The two engines part ways at a start below 1, and at a negative length."""
    text, *bounds = arguments
    if not bounds or not all(bound.is_int and 0 < bound.to_py() < _MOST // 2 for bound in bounds):
        return None
    value = work.term(text, "varchar")
    return combined(f"substring({value}, {', '.join(bound.name for bound in bounds)})", result, [value])


@_rule("round")
def _round(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm | None:
    """Only where the result is sure to have room."""
    value, places = work.term(arguments[0]), arguments[1] if len(arguments) > 1 else exp.Literal.number(0)
    have, want = decimal_digits(value.type), decimal_digits(result)
    if not (have and want and places.is_int and places.to_py() == want[1] < have[1] and want[0] >= have[0]):
        return None
    return combined(f"CAST(round({value}, {want[1]}) AS {native_type(result)})", result, [value])


@_rule("concat")
def _concat(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm | None:
    parts = [work.term(argument, "varchar") for argument in arguments]
    return combined(f"concat_ws('', {', '.join(map(str, parts))})", result, parts) if result == "varchar" else None


@_rule("coalesce ifnull")
def _coalesce(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm:
    parts = [work.term(argument, result) for argument in arguments]
    fails = None
    if any(part.fails for part in parts):
        parts = [work.held(part) for part in parts]
        branches = (f"WHEN {p.fails} THEN true " * bool(p.fails) + f"WHEN {p} IS NOT NULL THEN false" for p in parts)
        fails = f"CASE {' '.join(branches)} END"
    return SparkTerm(f"coalesce({', '.join(map(str, parts))})", result, fails)


@_rule("try")
def _try(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm:
    value = work.term(arguments[0])
    return SparkTerm(f"CASE WHEN {value.fails} THEN NULL ELSE {value} END" if value.fails else value.sql, value.type)


def _extreme(name: str, work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm | None:
    parts = in_common_type(work, arguments)
    plain = len(parts) > 1 and parts[0].type == result and result not in FLOATS  # which of 0.0 and -0.0 differs
    return combined(f"{name}({', '.join(map(str, parts))})", result, parts) if plain else None


for _name in ("least", "greatest"):
    NATIVE[_name].append(partial(_extreme, _name))


@_rule("struct_extract")
def _outcome(work: Translator, arguments: Sequence[Tree], result: str) -> SparkTerm:
    if arguments[1] != trees.text("v"):
        raise NotNative("a struct")
    value = work.term(arguments[0])
    return combined(f"{value}.v", result, [value])


def as_call(node: Tree) -> tuple[str, list[Tree]]:
    """The name and the arguments of a call, also of one that has a syntax of its own."""

    def given(*keys: str) -> list[Tree]:
        return [node.args[key] for key in keys if node.args.get(key) is not None]

    if isinstance(node, exp.Trim):
        side = {"LEADING": "l", "TRAILING": "r"}.get(str(node.args.get("position")).upper(), "")
        return f"{side}trim", given("this", "expression")
    if isinstance(node, exp.Substring):
        return "substring", given("this", "start", "length")
    if isinstance(node, exp.StrPosition):
        return "strpos", given("this", "substr", "position")
    return trees.called(node), node.expressions


_KNOWN = frozenset(NATIVE) | {name for names in DELEGATED.values() for name in names.split()}


def is_known(name: str) -> bool:
    """A job's own routines in Python are not: they may use what only the driver has."""
    return name in _KNOWN or (name.startswith(("java_", "python_")) and not name.startswith("python_user_"))
