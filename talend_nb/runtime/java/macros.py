"""Java's operations in plain SQL. None of them throws.

Java counts a character beyond U+FFFF as two. `java_units` makes that so by putting U+FFFF after each of them.
"""

import re
from functools import cache

_WIDE = r"[\x{10000}-\x{10FFFF}]"
_BLANK = r"[\x00-\x20]"
_ASCII = "strlen(s) = length(s)"
_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_UTC = "current_setting('TimeZone') IN ('UTC', 'Etc/UTC')"
_FEW_DIGITS = [f"printf('%.{places}e', x)" for places in (5, 6, 7)]
_LONGER_IN_CAPITALS = [
    chr(code)
    for block in ((0xDF, 0x1F1), (0x390, 0x588), (0x1E96, 0x2000), (0xFB00, 0xFB18))
    for code in range(*block)
    if len(chr(code).upper()) > 1
]


def _float_text(bits: int) -> str:
    """Up to Java 18, a large whole number keeps digits beyond those that tell it from its neighbours."""
    dropped = f"CAST(greatest(0, floor((floor(log2(abs(CAST(x AS double)))) - {bits + 1}) * log10(2))) AS int)"
    shortest = "CAST(x AS varchar)" if bits > 24 else "java_float_digits(x)"
    return f"""CASE
        WHEN abs(x) >= 0.001 AND abs(x) < 10000000 OR x = 0 THEN {shortest}
        WHEN isnan(x) THEN 'NaN'
        ELSE if(x < 0, '-', '') || if(isinf(x), 'Infinity', java_scientific(CASE
            WHEN abs(x) >= {2**bits} AND abs(x) < 9.2e18
            THEN CAST(round(CAST(abs(x) AS hugeint), -{dropped}) AS varchar)
            ELSE ltrim({shortest}, '-') END)) END"""


def _whole(type: str, bits: int) -> str:
    top = 2 ** (bits - 1)
    return f"""CASE WHEN abs(x) < {top}e0 THEN CAST(trunc(x) AS {type}) WHEN isnan(x) THEN 0
        WHEN x > 0 THEN CAST({top - 1} AS {type}) WHEN x < 0 THEN CAST({-top} AS {type}) END"""


_MACROS = {
    "int(x)": "CAST(((x + 2147483648) & 4294967295) - 2147483648 AS int)",
    "long(x)": f"CAST(((x + {2**63}) & {2**64 - 1}) - {2**63} AS bigint)",
    "to_int(x)": _whole("int", 32),
    "to_long(x)": _whole("bigint", 64),
    "to_float(x)": "coalesce(TRY_CAST(x AS float), CAST(sign(x) AS float) * CAST('inf' AS float))",
    "to_char(x)": "CASE WHEN (x & 65535) BETWEEN 55296 AND 57343 THEN '?' ELSE chr(CAST(x & 65535 AS int)) END",
    "round(x)": "CASE WHEN x - floor(x) >= 0.5 THEN floor(x) + 1 ELSE floor(x) END",
    "compare(a, b)": "CASE WHEN a < b THEN -1 WHEN a > b THEN 1 WHEN a = b THEN 0 END",
    "scientific(t)": """list_transform(
        [{'digits': replace(split_part(t, 'e', 1), '.', ''),
          'power': coalesce(TRY_CAST(split_part(t, 'e', 2) AS int), 0) + length(regexp_extract(t, '^[0-9]*')) - 1}],
        lambda n: regexp_replace(rpad(trim(n.digits, '0'), greatest(2, length(trim(n.digits, '0')))::int, '0'),
            '^.', '\\0.') || 'E' || (n.power - length(n.digits) + length(ltrim(n.digits, '0'))))[1]""",
    # DuckDB prints some floats with more digits than they need.
    "float_digits(x)": f"""CASE WHEN strlen(CAST(x AS varchar)) <= 7 THEN CAST(x AS varchar) ELSE CAST(CAST(CASE
        {" ".join(f"WHEN TRY_CAST({digits} AS float) = x THEN {digits}" for digits in _FEW_DIGITS)}
        ELSE printf('%.8e', x) END AS double) AS varchar) END""",
    "double_text(x)": _float_text(53),
    "float_text(x)": _float_text(24),
    "plain(x)": r"regexp_replace(CAST(x AS varchar), '^(-?)\.', '\10.')",
    "grouped(digits)": r"ltrim(reverse(regexp_replace(reverse(digits), '([0-9]{3})', '\1,', 'g')), ',')",
    "is_whole(s)": "regexp_full_match(s, '[+-]?[0-9]+')",
    "is_decimal(s)": f"regexp_full_match(s, '{_DECIMAL}')",
    "number(s)": f"""CASE WHEN java_is_decimal(s) THEN s ELSE regexp_extract(s,
        '^{_BLANK}*(?:({_DECIMAL})[fFdD]?|([+-]?(?:NaN|Infinity))){_BLANK}*$').regexp_replace(
        '[\\x00-\\x20]|[fFdD]{_BLANK}*$', '', 'g') END""",
    "units(s)": f"CASE WHEN {_ASCII} THEN s ELSE regexp_replace(s, '{_WIDE}', '\\0' || chr(65535), 'g') END",
    "from_units(u)": f"""regexp_replace(u, '^\\x{{FFFF}}|{_WIDE}$', '?', 'g').replace(chr(65535), '')""",
    "length(s)": f"CAST(CASE WHEN {_ASCII} THEN strlen(s) ELSE length(java_units(s)) END AS int)",
    "substring(s, start, size)": f"""CASE WHEN start < 0 OR size < 0 THEN NULL
        WHEN {_ASCII} OR NOT regexp_matches(s, '{_WIDE}') THEN substring(s, start + 1::bigint, size)
        ELSE java_from_units(substring(java_units(s), start + 1::bigint, size)) END""",
    "index(s, part)": f"""CAST(CASE WHEN {_ASCII} THEN strpos(s, part)
        ELSE strpos(java_units(s), java_units(part)) END - 1 AS int)""",
    "last_index(s, part)": """CASE WHEN NOT contains(s, part) THEN -1 WHEN part = '' THEN java_length(s)
        WHEN strlen(s) = length(s) AND NOT contains(s, chr(13))
        THEN CAST(strlen(s) - strlen(part) + 1 - strpos(reverse(s), reverse(part)) AS int)
        ELSE java_length(left(s, list_max(
            list_filter(range(length(s)), lambda i: starts_with(s[i + 1:], part))))) END""",
    "trim(s)": f"""CASE WHEN s >= '!' AND unicode(s[-1]) > 32 THEN s
        ELSE regexp_replace(s, '^{_BLANK}+|{_BLANK}+$', '', 'g') END""",
    "upper(s)": f"""CASE WHEN {_ASCII} OR NOT regexp_matches(s, '[{"".join(_LONGER_IN_CAPITALS)}]') THEN upper(s)
        ELSE array_to_string(list_transform(string_split(s, ''), lambda c: coalesce(
            string_split('{" ".join(c.upper() for c in _LONGER_IN_CAPITALS)}', ' ')[
                strpos('{"".join(_LONGER_IN_CAPITALS)}', c)], upper(c))), '') END""",
    "lower(s)": rf"""CASE WHEN {_ASCII} THEN lower(s) ELSE lower(regexp_replace(
        replace(s, chr(304), 'i' || chr(775)), '(\pL)\x{{3A3}}(\PL|$)', '\1' || chr(962) || '\2', 'g')) END""",
    "without_empty_end(parts)": """CASE WHEN parts[-1] <> '' OR len(parts) = 1 THEN parts
        ELSE parts[:coalesce(list_max(list_transform(parts, lambda part, i: if(part = '', 0, i))), 0)] END""",
    "millis(d)": f"CASE WHEN {_UTC} THEN epoch_ms(d) ELSE epoch_ms(CAST(d AS timestamptz)) END",
    "date(ms)": f"""CASE WHEN ms NOT BETWEEN -9e15 AND 9e15 THEN NULL WHEN {_UTC} THEN epoch_ms(ms)
        ELSE CAST(make_timestamptz(ms * 1000) AS timestamp) END""",
    "later(d, ms)": f"""CASE WHEN {_UTC} THEN d + to_milliseconds(ms)
        ELSE CAST(CAST(d AS timestamptz) + to_milliseconds(ms) AS timestamp) END""",
    # An Object is a letter for its class, then its value as DuckDB prints it. See objects.py.
    "object(v)": """CASE WHEN typeof(v) LIKE '%INT%' THEN 'L' WHEN typeof(v) IN ('DOUBLE', 'FLOAT') THEN 'D'
        WHEN typeof(v) LIKE 'DECIMAL%' THEN 'N' WHEN typeof(v) = 'BOOLEAN' THEN 'B'
        WHEN typeof(v) = 'DATE' OR typeof(v) LIKE 'TIMESTAMP%' THEN 'T' ELSE 'S' END || CAST(v AS varchar)""",
}


@cache
def definitions() -> dict[str, tuple[str, str]]:
    """The parameters and the body of each macro."""
    heads = ((re.split("[()]", head), body) for head, body in _MACROS.items())
    return {f"java_{name}": (parameters, body) for (name, parameters, _), body in heads}
