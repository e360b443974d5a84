"""Calendar, which is a Date that its methods change."""

from dataclasses import replace

from talend_nb.errors import DefinitionError
from talend_nb.expressions.java.terms import Term
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.table import Class

calendar = Class("Calendar")

_FIELDS = {
    "YEAR": (1, "yyyy"), "MONTH": (2, "MM"), "WEEK_OF_YEAR": (3, "w"), "WEEK_OF_MONTH": (4, "W"), "DATE": (5, "dd"),
    "DAY_OF_MONTH": (5, "dd"), "DAY_OF_YEAR": (6, "D"), "DAY_OF_WEEK": (7, "u"), "HOUR": (10, "K"),
    "HOUR_OF_DAY": (11, "HH"), "MINUTE": (12, "mm"), "SECOND": (13, "ss"), "MILLISECOND": (14, "SSS"),
}  # fmt: skip
_LETTERS = dict(_FIELDS.values())
_STEPS = {"w": 'n * 7, "dd"', "W": 'n * 7, "dd"', "D": 'n, "dd"', "u": 'n, "dd"', "K": 'n, "HH"'}
_READINGS = {"MM": "d.getMonth()", "u": "d.getDay() + 1"}

for _name, (_number, _) in _FIELDS.items():
    calendar.java(f"static int {_name}", str(_number), "A field")
for _number, _name in enumerate(("SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"), 1):
    calendar.java(f"static int {_name}", str(_number), "A value of DAY_OF_WEEK")


def _letters(field: Term) -> str:
    if fixed(field, "the field") not in _LETTERS:
        raise DefinitionError(f"the field {field.source} is not supported")
    return _LETTERS[field.constant]


def _reading(letters: str) -> str:
    return _READINGS.get(letters, f'Integer.parseInt(TalendDate.formatDate("{letters}", d))')


def _of(moment: Term) -> Term:
    return replace(moment, type="Calendar", nullable=False)


@calendar("Date getTime()", "Its date")
def _date(work: Work, it: Term) -> Term:
    return replace(it, type="Date")


calendar.add(
    "static Calendar getInstance()", lambda work: _of(evaluate(work, "new Date()")), "One that shows new Date()"
)
calendar.add("void setTime(Date date)", lambda work, it, moment: _of(moment), "Moves it to a date")
calendar.java("long getTimeInMillis()", "it.getTime().getTime()", "The milliseconds since 1970 began")


@calendar("int get(int field)", "A field's value; months count from 0")
def _get(work: Work, it: Term, field: Term) -> Term:
    return evaluate(work, _reading(_letters(field)), d=_date(work, it))


@calendar("void add(int field, int count)", "Moves it by so many of a field")
def _add(work: Work, it: Term, field: Term, count: Term) -> Term:
    step = _STEPS.get(_letters(field), f'n, "{_letters(field)}"')
    return _of(evaluate(work, f"TalendDate.addDate(d, {step})", d=_date(work, it), n=count))


@calendar("void set(int field, int value)", "Sets the day of the month or of the year, or a field of the time")
def _set(work: Work, it: Term, field: Term, value: Term) -> Term:
    letters = _letters(field)
    if letters in ("yyyy", "MM", "w", "W", "u"):  # Java settles these only when the date is next asked for
        raise DefinitionError(f"{field.source} cannot be set", hint="Use add, or TalendDate.setDate.")
    if letters in ("HH", "mm"):
        return _of(evaluate(work, f'TalendDate.setDate(d, n, "{letters}")', d=_date(work, it), n=value))
    return _add(work, it, field, evaluate(work, f"n - {_reading(letters)}", d=_date(work, it), n=value))


@calendar("int getActualMaximum(int field)", "The number of days in its month, for DAY_OF_MONTH")
def _most(work: Work, it: Term, field: Term) -> Term:
    if _letters(field) != "dd":
        raise DefinitionError("getActualMaximum is supported only for DAY_OF_MONTH")
    return evaluate(work, "TalendDate.getLastDayOfMonth(d).getDate()", d=_date(work, it))


Class("GregorianCalendar").java("Calendar new()", "Calendar.getInstance()", "One that shows new Date()")
