"""Date and SimpleDateFormat. A Date is a timestamp in the job's time zone."""

import re
from dataclasses import dataclass, replace
from zoneinfo import available_timezones

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java.terms import Term, constant, helper
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.table import Class
from talend_nb.expressions.sql import clock_sql
from talend_nb.runtime.java.dates import READABLE
from talend_nb.runtime.types.date_patterns import date_pattern

_WRITTEN_ALIKE = {
    "yyyy", "yy", "MMMM", "MMM", "MM", "M", "dd", "d", "HH", "H", "hh", "h", "mm", "m", "ss", "s", "SSS", "a", "aa",
    "EEEE", "EEE", "EE", "E", "DDD",
}  # fmt: skip
_READ_ALIKE = {"yyyy", "MMM", "MM", "M", "dd", "d", "HH", "H", "mm", "ss", "SSS"}
_LOCAL = constant("")


def _letters(pattern: Term) -> tuple[str, ...] | None:
    return None if pattern.constant is None else date_pattern(pattern.constant).fields


def written(work: Work, pattern: Term, moment: Term, zone: Term = _LOCAL) -> Term:
    letters = _letters(pattern)
    if letters and any(one.startswith("zzzz") for one in letters):
        raise DefinitionError("the long names of time zones are not supported", hint="Write z, Z or XXX.")
    if letters and zone.constant == "" and _WRITTEN_ALIKE.issuperset(letters) and "%" not in pattern.constant:
        format = date_pattern(pattern.constant).format
        return work.sql("strftime($d, $format)", "String!", d=moment, format=constant(format))
    text = work.python("date_format", "String", pattern, moment, zone, work.zone)
    return work.checked(text, "IllegalArgumentException: the date cannot be written as", pattern)


def _quickly(work: Work, pattern: Term, text: Term) -> Term | None:
    """The date, where the text is just what the pattern asks for."""
    letters = _letters(pattern)
    if letters and (odd := next((one for one in letters if one[0] not in READABLE), None)):
        raise DefinitionError(
            f'a date cannot be read with "{odd}"', hint="yyyy is the year, and dd the day of the month."
        )
    if not letters or "yyyy" not in letters or not _READ_ALIKE.issuperset(letters) or "%" in pattern.constant:
        return None
    if len({one[0] for one in letters}) < len(letters) or not pattern.constant.isprintable():
        return None
    format = date_pattern(pattern.constant).format
    found = work.hold(work.sql("try_strptime($s, $format)", "Date", s=text, format=constant(format)))
    if any(len(one) == 1 for one in letters) and re.search(r"([A-Za-z])(?!\1)[A-Za-z]", pattern.constant):
        return None
    template = "CASE WHEN strftime($d, $format) = $s AND isfinite($d) THEN $d END"
    return work.hold(work.sql(template, "Date", d=found, s=text, format=constant(format)))


def read(work: Work, pattern: Term, text: Term, lenient: Term, zone: Term = _LOCAL, talend: bool = False) -> Term:
    moment = work.python("date_parse", "Date", pattern, text, lenient, zone, talend, work.zone)
    if zone.constant == "" and (usual := _quickly(work, pattern, text)):
        moment = work.sql("CASE WHEN $d IS NULL THEN $other ELSE $d END", "Date", d=usual, other=moment)
    exception = "RuntimeException" if talend else "ParseException"
    return work.checked(moment, f"{exception}: Unparseable date:", text)


def fits(work: Work, pattern: Term, text: Term, loosely: bool) -> Term:
    result = work.python("date_fits", "boolean", pattern, text, loosely, work.zone)
    if usual := _quickly(work, pattern, text):
        result = work.sql("CASE WHEN $d IS NULL THEN $other ELSE true END", "boolean", d=usual, other=result)
    return work.checked(result, "IllegalArgumentException: this is no date pattern:", pattern)


def zone_named(name: Term) -> Term:
    known = name.constant
    if (
        known is not None
        and not re.fullmatch(r"UTC|GMT[+-]\d\d?(:?\d\d)?", known)
        and known not in available_timezones()
    ):
        raise DefinitionError(f'there is no time zone "{known}"', hint="Write it like Europe/Paris, UTC or GMT+2.")
    return name


date = Class("Date")


@date("Date new()", "The start of the run; or so many milliseconds after 1970 began; or a day, from 1900 and month 0")
def now(work: Work) -> Term:
    """Rows all see the start of the run, as in SQL. Code that runs once sees the clock, so that it can time things."""
    moment = clock_sql("timestamp") if work.scope.binder.per_row else "CAST(get_current_timestamp() AS timestamp)"
    return work.sql("date_trunc('millisecond', $x)", "Date!", x=trees.fill(moment))


_FAR = {"$ms NOT BETWEEN -9e15 AND 9e15": "ArithmeticException: the date is out of range"}
date.add("Date new(long ms)", "java_date($ms)", throws=_FAR)
date.java(
    "Date new(int year, int month, int day)",
    'TalendDate.setDate(TalendDate.addDate(TalendDate.parseDate("yyyy", "1900"), year * 12 + month, "MM"), day, "dd")',
)
date.add("long getTime()", "java_millis($this)", "The milliseconds since 1970 began")
date.add("boolean after(Date other)", "$this > $other", "Whether it is later")
date.add("boolean before(Date other)", "$this < $other", "Whether it is earlier")
date.add("int compareTo(Date other)", "java_compare($this, $other)", "-1, 0 or 1, as it is earlier, equal or later")
for _name, _sql, _help in (
    ("Year", "year($this) - 1900", "The years since 1900"),
    ("Month", "month($this) - 1", "The month, from 0"),
    ("Date", "day($this)", "The day of the month"),
    ("Day", "dayofweek($this)", "The day of the week; Sunday is 0"),
    ("Hours", "hour($this)", "The hour"),
    ("Minutes", "minute($this)", "The minute"),
    ("Seconds", "second($this)", "The second"),
):
    date.add(f"int get{_name}()", f"CAST({_sql} AS int)", _help)
Class("System", static=True).java("long currentTimeMillis()", "new Date().getTime()", "As new Date().getTime()")


@dataclass(frozen=True)
class _Format:
    pattern: Term
    lenient: Term
    zone: Term


formats = Class("SimpleDateFormat")


@formats("SimpleDateFormat new(String pattern, Locale locale)")
@formats("SimpleDateFormat new(String pattern)", "A format such as `dd/MM/yyyy HH:mm`, in English")
def _format(work: Work, pattern: Term, locale: Term | None = None) -> Term:
    _letters(pattern)
    return helper("SimpleDateFormat", _Format(pattern, constant(True), _LOCAL))


@formats("String format(Date date)", "The date as text")
def _write(work: Work, format: Term, moment: Term) -> Term:
    return written(work, format.constant.pattern, moment, format.constant.zone)


@formats("Date parse(String text)", "The date that the text starts with; 30 February rolls over into March")
def _read(work: Work, format: Term, text: Term) -> Term:
    return read(work, format.constant.pattern, text, format.constant.lenient, format.constant.zone)


@formats("void setLenient(boolean lenient)", "With false, 30 February is not a date")
def _set_lenient(work: Work, format: Term, lenient: Term) -> Term:
    return helper(format.type, replace(format.constant, lenient=lenient))


@formats("void setTimeZone(TimeZone zone)", "Makes it read and write in that zone")
def _set_zone(work: Work, format: Term, zone: Term) -> Term:
    return helper(format.type, replace(format.constant, zone=constant(zone.constant)))


@Class("TimeZone")("static TimeZone getTimeZone(String name)", "A zone such as `Europe/Paris`")
def _zone(work: Work, name: Term) -> Term:
    return helper("TimeZone", fixed(zone_named(name), "the zone"))
