"""Date patterns in Java's letters, as SQL that reads and writes them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from talend_nb.errors import DefinitionError
from talend_nb.runtime import sql

_TOKEN = re.compile(r"'(?P<quoted>(?:[^']|'')*)'|(?P<letters>([A-Za-z])\3*)|(?P<other>.)", re.DOTALL)
_NUMBERS = {"M": "m", "d": "d", "H": "H", "h": "I", "m": "M", "s": "S"}
_WORD = "[A-Za-z]+"
_OFFSET = r"Z|[+-]\d\d(?::?\d\d)?"
_FIXED = {
    "yyyy": ("%Y", r"\d{4}"), "yyy": ("%Y", r"\d{4}"), "y": ("%Y", r"\d{4}"), "yy": ("%y", r"\d\d"),
    "MMM": ("%b", _WORD), "MMMM": ("%B", _WORD), "a": ("%p", "[AaPp][Mm]"), "aa": ("%p", "[AaPp][Mm]"),
    "E": ("%a", _WORD), "EE": ("%a", _WORD), "EEE": ("%a", _WORD), "EEEE": ("%A", _WORD),
    "SSS": ("%g", r"\d{3}"), "SSSSSS": ("%f", r"\d{6}"), "DDD": ("%j", r"\d{3}"),
    "Z": ("%z", _OFFSET), "X": ("%z", _OFFSET), "XX": ("%z", _OFFSET), "XXX": ("%z", _OFFSET),
}  # fmt: skip
_MISTAKES = {"Y": "yyyy is the year; YYYY is the year of the week.", "D": "dd is the day of the month."}
_UNITS = {"M": "months", "d": "days", "H": "hours", "m": "minutes", "s": "seconds", "S": "milliseconds"}


@dataclass(frozen=True)
class DatePattern:
    format: str
    """In strftime's letters."""
    shape: str
    """A regular expression with a group for each field. strptime alone reads 1/2/24 as the year 24."""
    fields: tuple[str, ...]

    def read(self, text: str, lenient: bool = False) -> str:
        """SQL for the timestamp that the text spells, or NULL. A lenient reading rolls 30 February over."""
        exact = f"try_strptime({text}, {sql.literal(self.format)})"
        if lenient and "yyyy" in self.fields and all(f == "yyyy" or _rolls(f) for f in self.fields):
            exact = f"coalesce({exact}, {self._rolled(text)})"
        return f"CASE WHEN regexp_full_match({text}, {sql.literal(self.shape)}) THEN {exact} END"

    def write(self, moment: str) -> str:
        """SQL for the text of a moment."""
        if "%z" not in self.format:
            return f"strftime({moment}, {sql.literal(self.format)})"
        # DuckDB writes +01 or +05:30, whichever of Java's three spellings is asked for.
        zone = f"strftime({moment}, '%z')"
        hours, minutes = f"{zone}[:3]", f"coalesce(nullif({zone}[5:], ''), '00')"
        letters = next(field for field in self.fields if field[0] in "XZ")
        offset = {"X": hours, "XXX": f"{hours} || ':' || {minutes}"}.get(letters, f"{hours} || {minutes}")
        if letters != "Z":
            offset = f"CASE WHEN {zone} = '+00' THEN 'Z' ELSE {offset} END"
        sides = [f"strftime({moment}, {sql.literal(side)})" if side else "''" for side in self.format.split("%z")]
        return "(" + f" || {offset} || ".join(sides) + ")"

    def _rolled(self, text: str) -> str:
        def number(index: int) -> str:
            return f"CAST(regexp_extract({text}, {sql.literal(self.shape)}, {index + 1}) AS int)"

        moment = f"make_date({number(self.fields.index('yyyy'))}, 1, 1)"
        for letter, unit in _UNITS.items():
            for index, field in enumerate(self.fields):
                if field[0] == letter:
                    moment += f" + to_{unit}({number(index)} - {int(letter in 'Md')})"
        return moment


def _rolls(field: str) -> bool:
    return field == "SSS" or (field[0] in _UNITS and len(field) <= 2)


@lru_cache(maxsize=256)
def date_pattern(pattern: str) -> DatePattern:
    tokens = list(_TOKEN.finditer(pattern))
    format, shape, fields = "", "", []
    for index, token in enumerate(tokens):
        if letters := token["letters"]:
            packed = any(other["letters"] for other in tokens[max(0, index - 1) : index + 2] if other is not token)
            code, digits = _field(letters, packed, pattern)
            format, shape = format + code, f"{shape}({digits})"
            fields.append(letters)
        else:
            text = token["other"] or token["quoted"].replace("''", "'") or "'"
            format, shape = format + text.replace("%", "%%"), shape + re.escape(text)
    if not fields or "%" in pattern:
        raise DefinitionError(
            f'"{pattern}" is not a date pattern', hint="Use Java's letters, such as dd/MM/yyyy HH:mm."
        )
    return DatePattern(format, shape, tuple(fields))


def _field(letters: str, packed: bool, pattern: str) -> tuple[str, str]:
    if letters in _FIXED:
        return _FIXED[letters]
    if letters[0] in _NUMBERS and len(letters) <= 2:
        return "%" + "-" * (len(letters) == 1) + _NUMBERS[letters[0]], r"\d\d" if packed else r"\d\d?"
    hint = _MISTAKES.get(letters[0], "Put plain letters in single quotes, as in yyyy-MM-dd'T'HH:mm:ss.")
    raise DefinitionError(f'the date pattern "{pattern}" cannot use "{letters}"', hint=hint)
