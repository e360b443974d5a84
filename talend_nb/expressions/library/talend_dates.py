"""TalendDate."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from talend_nb.errors import DefinitionError, suggest
from talend_nb.expressions.java.conversions import either
from talend_nb.expressions.java.terms import Term, blank, constant
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library import dates
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class
from talend_nb.runtime.types.date_patterns import date_pattern

talend = Class("TalendDate", static=True)

_MILLISECONDS = {"dd": 86_400_000, "HH": 3_600_000, "mm": 60_000, "ss": 1000, "SSS": 1}
_TO_SATURDAY = "6 - dayofweek($d)"
_PARTS = {
    "YEAR": "year($d)", "MONTH": "month($d) - 1", "HOUR": "hour($d) % 12", "MINUTE": "minute($d)",
    "SECOND": "second($d)", "DAY_OF_WEEK": "dayofweek($d) + 1", "DAY_OF_MONTH": "day($d)",
    "DAY_OF_YEAR": "dayofyear($d)", "WEEK_OF_MONTH": f"(day($d) + {_TO_SATURDAY} + 6) // 7",
    "DAY_OF_WEEK_IN_MONTH": "(day($d) + 6) // 7",
    "WEEK_OF_YEAR": f"(dayofyear(CAST($d AS date) + CAST({_TO_SATURDAY} AS int)) + 6) // 7",
    "TIMEZONE": """least(timezone(make_timestamptz(year($d), 1, 1, 0, 0, 0)),
        timezone(make_timestamptz(year($d), 7, 1, 0, 0, 0))) // 3600""",
}  # fmt: skip
_ORACLE = (
    ("Y", "y"), ("RR", "yy"), ("MONTH", "MMMM"), ("MON", "MMM"), ("WW", "w"), ("W", "F"), ("[AP](M|.M.)", "a"),
    ("DDD", "D"), ("DD", "d"), ("HH(?!24)", "hh"), ("HH24", "HH"), ("MS", "sss"), ("MI", "mm"), ("SS", "ss"),
)  # fmt: skip


def _by_unit(work: Work, unit: Term, templates: Mapping[str, str], type: str, **parts: Term) -> Term:
    """Talend takes a unit in any case, except where that tells months from minutes, and a few more."""

    def matches(known: str) -> str:
        return f"$unit = '{known.strip('=')}'" if known[0] == "=" else f"lower($unit) = '{known.lower()}'"

    if unit.constant is None:
        tests = " OR ".join(map(matches, templates))
        work.fail(f"NOT ({tests})", "RuntimeException: Can't support the dateType:", unit, unit=unit)
        cases = " ".join(f"WHEN {matches(known)} THEN {sql}" for known, sql in templates.items())
        return work.sql(f"CASE {cases} END", type, unit=unit, **parts)
    for known, sql in templates.items():
        if f"={unit.constant}" == known or unit.constant.lower() == known.lower():
            return work.sql(sql, type, **parts)
    units = ", ".join(known.strip("=") for known in templates)
    raise DefinitionError(f'"{unit.constant}" is not a unit here', hint=f"The units are: {units}.")


def _unless_null(work: Work, value: Term, otherwise: Term, compute: Callable[[], Term]) -> Term:
    if not value.nullable:
        return compute()
    present = work.hold(evaluate(work, "x != null", x=value))
    with work.under(present):
        return either(work, present, compute(), otherwise)


def _require_english(language: Term) -> None:
    if fixed(language, "the language").lower() not in ("en", "us", "en_us"):
        raise DefinitionError("names of months and days are supported only in English")


def _has_words(pattern: Term) -> bool:
    return pattern.constant is None or any(
        re.match("MMM|[EaGwWYz]", letters) for letters in date_pattern(pattern.constant).fields
    )


talend.java("Date getCurrentDate()", "new Date()", "The start of the run")


@talend("String getDate(String pattern)", "The start of the run as text, in a pattern such as `CCYY-MM-DD hh:mm:ss`")
def _get_date(work: Work, pattern: Term) -> Term:
    for old, new in (("CC", "yy"), ("YY", "yy"), ("DD", "dd"), ("hh", "HH")):
        known = pattern.constant
        pattern = (
            work.sql(f"replace($p, '{old}', '{new}')", "String", p=pattern)
            if known is None
            else constant(known.replace(old, new))
        )
    return dates.written(work, work.hold(pattern), dates.now(work))


@talend("String formatDate(String pattern, Date date)", "The date as text, in a pattern such as `dd/MM/yyyy`")
def _format(work: Work, pattern: Term, moment: Term) -> Term:
    if moment.zoned:
        hint = "Name the zone with TalendDate.formatDateInTimeZone."
        raise DefinitionError("a date does not keep the time zone that it was read in", hint=hint)
    return dates.written(work, pattern, moment)


@talend("String formatDateInTimeZone(String pattern, Date date, String zone)", "As formatDate, in a zone")
def _format_in_zone(work: Work, pattern: Term, moment: Term, zone: Term) -> Term:
    return dates.written(work, pattern, moment, dates.zone_named(zone))


talend.java("String formatDateInUTC(String pattern, Date date)", 'formatDateInTimeZone(pattern, date, "UTC")', "In UTC")


@talend("String formatDateLocale(String pattern, Date date, String language)", "As formatDate; names only in English")
def _format_locale(work: Work, pattern: Term, moment: Term, language: Term) -> Term:
    if _has_words(pattern):
        _require_english(language)
    return dates.written(work, pattern, moment)


@talend("Date parseDate(String pattern, String text, boolean lenient)")
@talend("Date parseDate(String pattern, String text)", "The date that the text starts with; 30 February rolls over")
def _parse(work: Work, pattern: Term, text: Term, lenient: Term | None = None, zone: str = "") -> Term:
    moment = dates.read(work, pattern, text, lenient or constant(True), constant(zone), talend=True)
    return replace(moment, zoned=any(letters[0] in "zZ" for letters in date_pattern(pattern.constant or "").fields))


@talend("Date parseDateInUTC(String pattern, String text, boolean lenient)")
@talend("Date parseDateInUTC(String pattern, String text)", "As parseDate, of a time in UTC")
def _parse_utc(work: Work, pattern: Term, text: Term, lenient: Term | None = None) -> Term:
    return _parse(work, pattern, text, lenient, "UTC")


@talend("Date parseDateLocale(String pattern, String text, String language)", "As parseDate; names only in English")
def _parse_locale(work: Work, pattern: Term, text: Term, language: Term) -> Term:
    if _has_words(pattern):
        _require_english(language)
    return dates.read(work, pattern, text, constant(True), talend=True)


@talend("boolean isDate(String? text, String pattern, boolean ignoreTimeZone)")
@talend("boolean isDate(String? text, String pattern)", "Whether the text is a real date in just that pattern")
def _is_date(work: Work, text: Term, pattern: Term, zoneless: Term | None = None) -> Term:
    return _unless_null(work, text, constant(False), lambda: dates.fits(work, pattern, text, bool(zoneless)))


@talend("boolean isDateStrict(String? text, String pattern)", "As isDate, with names in their exact case")
def _is_strict(work: Work, text: Term, pattern: Term) -> Term:
    text_of_pattern = fixed(pattern, "the pattern").replace("uuuu", "yyyy")
    if any(letters[:1] not in "yMdHmsS" or letters in ("S", "SS") for letters in date_pattern(text_of_pattern).fields):
        raise DefinitionError("isDateStrict supports only the letters y, M, d, H, m, s and SSS", hint="Use isDate.")
    same = "isDate(s, p)" + " && formatDate(p, parseDate(p, s)) == s" * ("MMM" in text_of_pattern)
    return evaluate(work, same, "TalendDate", s=text, p=constant(text_of_pattern))


talend.add(
    "int compareDate(Date? a, Date? b)",
    "coalesce(java_compare($a, $b), java_compare($a IS NOT NULL, $b IS NOT NULL))",
    "-1, 0 or 1, with null first. With a pattern, it compares their texts",
)


@talend("int compareDate(Date? a, Date? b, String pattern)")
def _compare(work: Work, first: Term, second: Term, pattern: Term) -> Term:
    a, b = (
        work.hold(_unless_null(work, one, blank("String"), lambda one=one: dates.written(work, pattern, one)))  # type: ignore[misc]
        for one in (first, second)
    )
    return work.sql("coalesce(java_compare($a, $b), java_compare($a IS NOT NULL, $b IS NOT NULL))", "int", a=a, b=b)


def _in_range(work: Work, moment: Term, count: Term, result: Term) -> Term:
    if count.constant is not None and abs(count.constant) < 10_000:
        return replace(result, nullable=moment.nullable)
    result = work.hold(work.sql("TRY($x)", "Date", x=result))
    work.fail("$d IS NOT NULL AND $x IS NULL", "ArithmeticException: the date is out of range", d=moment, x=result)
    return replace(result, nullable=moment.nullable)


@talend("Date? addDate(Date? date, int count, String unit)", "Later by so many of `yyyy MM dd HH mm ss SSS`")
def _add(work: Work, moment: Term, count: Term, unit: Term) -> Term:
    templates = {"yyyy": "$d + to_years($n)", "=MM": "$d + to_months($n)", "dd": "$d + to_days($n)"}
    for name in ("=HH", "=mm", "ss", "SSS"):
        templates[name] = f"java_later($d, CAST($n AS bigint) * {_MILLISECONDS[name.strip('=')]})"
    return _in_range(work, moment, count, _by_unit(work, unit, templates, "Date", d=moment, n=count))


talend.java(
    "String? addDate(String? text, String pattern, int count, String unit)",
    "text == null ? null : formatDate(pattern, addDate(new SimpleDateFormat(pattern).parse(text), count, unit))",
)


@talend("Date? setDate(Date? date, int value, String unit)", "With another `yyyy`, `MM`, `dd`, `HH` or `mm`")
def _set(work: Work, moment: Term, value: Term, unit: Term) -> Term:
    days = "to_days(day($d) - 1)"
    templates = {
        "yyyy": f"$d - {days} + to_years($n - year($d)) + {days}",
        "=MM": f"$d - {days} + to_months($n - month($d)) + {days}",
        "dd": "$d + to_days($n - day($d))",
        "HH": "$d + to_hours($n - hour($d))",
        "=mm": "$d + to_minutes($n - minute($d))",
    }
    return _in_range(work, moment, value, _by_unit(work, unit, templates, "Date", d=moment, n=value))


def _or_1970(work: Work, moment: Term) -> Term:
    return work.hold(work.sql("coalesce($d, java_date(0))", "Date!", d=moment)) if moment.nullable else moment


_MONTHS = "((year($a) - year($b)) * 12 + month($a) - month($b))"


def _difference(work: Work, first: Term, second: Term, unit: Term, ignore: Term) -> Term:
    elapsed = "java_millis($a) - java_millis($b)"
    if ignore.constant is not False:
        elapsed = f"if($ignore, epoch_ms($a) - epoch_ms($b), {elapsed})"
    templates = {"yyyy": "year($a) - year($b)", "=MM": _MONTHS}
    templates |= {"=" * (name == "mm") + name: f"({elapsed}) // {size}" for name, size in _MILLISECONDS.items()}
    return _by_unit(work, unit, templates, "long", a=_or_1970(work, first), b=_or_1970(work, second), ignore=ignore)


_HELP = "a minus b in days, or in `yyyy MM dd HH mm ss SSS`. Years and months count calendar changes; null is 1970"
talend.java("long diffDate(Date? a, Date? b)", 'diffDate(a, b, "dd")', _HELP)
talend.java("long diffDate(Date? a, Date? b, String unit)", "diffDate(a, b, unit, false)")
talend.add("long diffDate(Date? a, Date? b, String unit, boolean ignoreDST)", _difference)
talend.java("long diffDateIgnoreDST(Date? a, Date? b)", 'diffDate(a, b, "dd", true)', "As diffDate, by the wall clock")
talend.java("long diffDateIgnoreDST(Date? a, Date? b, String unit)", "diffDate(a, b, unit, true)")


@talend("int diffDateFloor(Date? a, Date? b, String unit)", "a minus b in full `yyyy` or `MM`, as for an age")
def _full_units(work: Work, first: Term, second: Term, unit: Term) -> Term:
    ends = {"a": _or_1970(work, first), "b": _or_1970(work, second)}
    late, early = (work.hold(work.sql(f"{pick}($a, $b)", "Date", **ends)) for pick in ("greatest", "least"))
    full = work.sql(f"{_MONTHS} - CAST($b + to_months({_MONTHS}) > $a AS int)", "long", a=late, b=early)
    months = work.sql("CAST($n * java_compare($a, $b) AS int)", "int", n=full, **ends)
    return _by_unit(work, unit, {"yyyy": "$n // 12", "=MM": "$n"}, "int", n=months)


talend.add("Date? getFirstDayOfMonth(Date? date)", "$date - to_days(day($date) - 1)", "The first day, at the same time")
talend.add(
    "Date? getLastDayOfMonth(Date? date)",
    "$date + to_days(day(last_day($date)) - day($date))",
    "The last day, at the same time",
)


@talend(
    "int getPartOfDate(String part, Date? date)",
    f"One of {', '.join(f'`{part}`' for part in _PARTS)}. Months count from 0 and hours up to 11; anything else is 0",
)
def _part(work: Work, part: Term, moment: Term) -> Term:
    cases = " ".join(f"WHEN '{name}' THEN {sql}" for name, sql in _PARTS.items())
    sql = f"CASE $part {cases} END" if part.constant is None else _PARTS.get(part.constant, "0")
    return work.sql(f"CAST(coalesce({sql}, 0) AS int)", "int", d=moment, part=part)


talend.java(
    "Date getRandomDate(String first, String last)",
    'new Date(parseDate("yyyy-MM-dd", first).getTime() + (long) (Math.random() * '
    '(parseDate("yyyy-MM-dd", last).getTime() - parseDate("yyyy-MM-dd", first).getTime())))',
    "A random moment between two days, each written `yyyy-MM-dd`",
)


def _from_oracle(format: Term) -> Term:
    text = fixed(format, "the format")
    for old, new in _ORACLE:
        text = re.sub(old, new, text)
    return constant(text)


@talend("String? TO_CHAR(Date? date, String format)", "As formatDate, with letters such as `YYYY-MM-DD HH24:MI:SS`")
def _to_char(work: Work, moment: Term, format: Term) -> Term:
    pattern = _from_oracle(constant("MM/DD/YYYY HH24:MI:SS") if format.constant == "" else format)
    text = '"" + d.getTime()' if format.constant == "J" else "new SimpleDateFormat(p).format(d)"
    return evaluate(work, f"d == null ? null : {text}", d=moment, p=pattern)


@talend("Date? TO_DATE(String? text, String format)")
@talend("Date? TO_DATE(String? text)", "As parseDate, with the letters of TO_CHAR; null for empty text")
def _to_date(work: Work, text: Term, format: Term | None = None) -> Term:
    pattern = _from_oracle(format) if format and format.constant != "" else constant("MM/dd/yyyy HH:mm:ss.SSS")
    moment = "new Date(Long.parseLong(s))" if pattern.constant == "J" else "new SimpleDateFormat(p).parse(s)"
    return evaluate(work, f's == null || s == "" ? null : {moment}', s=text, p=pattern)


_ORACLE_UNITS = {
    **dict.fromkeys(("Y", "YY", "YYY", "YYYY"), 'n, "yyyy"'), **dict.fromkeys(("MM", "MON", "MONTH"), 'n, "MM"'),
    **dict.fromkeys(("D", "DD", "DDD", "DAY", "DY"), 'n * 24, "HH"'),
    **dict.fromkeys(("HH", "HH12", "HH24"), 'n, "HH"'),
    "MI": 'n, "mm"', "SS": 'n, "ss"', "MS": 'n, "SSS"', "US": 'n / 1000, "SSS"', "NS": 'n / 1000000, "SSS"',
}  # fmt: skip


@talend("Date? ADD_TO_DATE(Date? date, String unit, int count)", "As addDate, with `YYYY MM DD HH MI SS MS`")
def _add_to_date(work: Work, moment: Term, unit: Term, count: Term) -> Term:
    if fixed(unit, "the unit") not in _ORACLE_UNITS:
        raise DefinitionError(
            f'"{unit.constant}" is not a unit here', hint=suggest(unit.constant, _ORACLE_UNITS, "units")
        )
    return evaluate(work, f"TalendDate.addDate(d, {_ORACLE_UNITS[unit.constant]})", d=moment, n=count)
