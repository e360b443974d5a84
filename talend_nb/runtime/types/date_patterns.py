"""Date patterns in Java's letters: their fields, and SQL that reads and writes them.

Columns and Java's expressions share this. `java/dates.py` takes the same fields for what SQL cannot do as Java does.
"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from talend_nb.errors import DefinitionError
from talend_nb.runtime.types import sql

_TOKEN = re.compile(r"''|'(?P<quoted>(?:[^']|'')*)'|(?P<letters>([A-Za-z])\3*)|.", re.DOTALL)
_LETTERS = "yMLdDHkKhmsSaEzZXGYwWFu"
_NUMBERS = {"M": "m", "d": "d", "H": "H", "h": "I", "m": "M", "s": "S"}
_WORD = "[A-Za-z]+"
_OFFSET = r"Z|[+-]\d\d(?::?\d\d)?"
_FIELDS = {
    "yyyy": ("%Y", r"\d{4}"), "yyy": ("%Y", r"\d{4}"), "y": ("%Y", r"\d{4}"), "yy": ("%y", r"\d\d"),
    "MMM": ("%b", _WORD), "MMMM": ("%B", _WORD), "a": ("%p", "[AaPp][Mm]"), "aa": ("%p", "[AaPp][Mm]"),
    "E": ("%a", _WORD), "EE": ("%a", _WORD), "EEE": ("%a", _WORD), "EEEE": ("%A", _WORD),
    "SSS": ("%g", r"\d{3}"), "SSSSSS": ("%f", r"\d{6}"), "DDD": ("%j", r"\d{3}"),
    "Z": ("%z", _OFFSET), "X": ("%z", _OFFSET), "XX": ("%z", _OFFSET), "XXX": ("%z", _OFFSET),
    **{letter: (f"%-{code}", "") for letter, code in _NUMBERS.items()},
    **{letter * 2: (f"%{code}", "") for letter, code in _NUMBERS.items()},
}  # fmt: skip
"""Those that SQL has: each with strftime's code and, unless it is one or two digits, its regular expression."""
_QUOTE_HINT = "Put plain letters in single quotes, as in yyyy-MM-dd'T'HH:mm:ss."
_MISTAKES = {
    "Y": "yyyy is the year; YYYY is the year of the week.",
    "S": "ss is the second, and SSS its thousandths.",
    "D": "dd is the day of the month.",
}
_UNITS = {"M": "months", "d": "days", "H": "hours", "m": "minutes", "s": "seconds", "S": "milliseconds"}
_DAY = frozenset({"century", "y", "M", "d"})
_CLOCK = frozenset({"H", "m", "s", "S", "microseconds"})
_KEPT = {"yy": {"y"}, "y": {"century", "y"}, "D": {"M", "d"}, "h": {"H"}, "SSSSSS": {"S", "microseconds"}}


@dataclass(frozen=True)
class DatePattern:
    text: str
    tokens: tuple[tuple[str, str], ...]
    """Pairs of a field's letters and plain text, of which one is empty."""

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return tuple(letters for letters, _ in self.tokens if letters)

    @property
    def has_offset(self) -> bool:
        return any(field[0] in "XZz" for field in self.fields)

    def require_sql(self) -> None:
        """Raises an error unless SQL has all its fields."""
        if not self.fields or "%" in self.text:
            hint = "Use Java's letters, such as dd/MM/yyyy HH:mm."
            raise DefinitionError(f'"{self.text}" is not a date pattern', hint=hint)
        for field in self.fields:
            if field not in _FIELDS:
                raise _unusable(self.text, field)

    @cached_property
    def format(self) -> str:
        """In strftime's letters."""
        self.require_sql()
        return "".join(_FIELDS[letters][0] if letters else text for letters, text in self.tokens)

    @cached_property
    def shape(self) -> str:
        """A regular expression with a group for each field. strptime alone reads 1/2/24 as the year 24."""
        self.require_sql()
        shape, tokens = "", self.tokens
        for index, (letters, text) in enumerate(tokens):
            packed = sum(bool(near) for near, _ in tokens[max(0, index - 1) : index + 2]) > 1
            digits = r"\d\d" if packed else r"\d\d?"
            shape += f"({_FIELDS[letters][1] or digits})" if letters else re.escape(text)
        return shape

    @cached_property
    def parts(self) -> frozenset[str]:
        """What it keeps of a moment."""
        kept = (_KEPT.get(field) or _KEPT.get(field[0]) or {field[0]} for field in self.fields)
        return frozenset().union(*kept) & (_DAY | _CLOCK)

    def keeps(self, type: str, other: str | None) -> bool:
        """Whether it cuts no value of the type that was read with the other pattern, or with none."""
        whole = _DAY if type == "date" else _CLOCK if type == "time" else _DAY | _CLOCK
        return self.parts >= (date_pattern(other).parts if other else whole)

    def slip(self, type: str) -> tuple[str, str] | None:
        """What it would get wrong in a column of the type, and the fix."""
        letters = "".join(field[0] for field in self.fields)
        if re.search("(?<![Hh])m(?![sS])", letters) and self.parts & _DAY and "M" not in letters:
            return "has the minute where the month belongs", "The month is MM."
        if re.search("[Hh]M", letters) and "m" not in letters and (letters.count("M") > 1 or type == "time"):
            return "has the month where the minute belongs", "The minute is mm."
        if re.search("[Hh]s", letters) and "m" not in letters:
            return "has the second where the minute belongs", "The minute is mm."
        if type == "date" and (self.parts & _CLOCK or self.has_offset):
            return (
                "has a time, which a date does not keep",
                "Declare a timestamp, and take its day with CAST(x AS date).",
            )
        if type == "time" and (self.parts & _DAY or self.has_offset):
            return "has a day or an offset, which a time does not keep", "Declare a timestamp."
        if "h" in letters and "a" not in letters:
            return "cannot tell morning from afternoon", "HH counts 24 hours; hh counts 12, and needs a for AM or PM."
        return None

    def read(self, text: str, lenient: bool = False) -> str:
        """SQL for the timestamp that the text spells, or NULL. A lenient reading rolls 30 February over."""
        plain = rf"regexp_replace({text}, '(\d ?|[Mm] ?)Z', '\1+00')" if self.has_offset else text
        exact = f"try_strptime({plain}, {sql.literal(self.format)})"
        if lenient and "yyyy" in self.fields and all(f == "yyyy" or _rolls(f) for f in self.fields):
            exact = f"coalesce({exact}, {self._rolled(text)})"
        return f"CASE WHEN regexp_full_match({text}, {sql.literal(self.shape)}) THEN {exact} END"

    def write(self, moment: str) -> str:
        """SQL for the text of a moment. One that has no zone is in the job's."""
        if not self.has_offset:
            return f"strftime({moment}, {sql.literal(self.format)})"
        # DuckDB writes +01 or +05:30, whichever of Java's three spellings is asked for.
        moment = f"CAST({moment} AS timestamptz)"
        zone = f"strftime({moment}, '%z')"
        hours, minutes = f"{zone}[:3]", f"coalesce(nullif({zone}[5:6], ''), '00')"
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


def _unusable(pattern: str, field: str) -> DefinitionError:
    hint = _MISTAKES.get(field[0], _QUOTE_HINT)
    return DefinitionError(f'the date pattern "{pattern}" cannot use "{field}"', hint=hint)


@lru_cache(maxsize=256)
def date_pattern(pattern: str) -> DatePattern:
    tokens = []
    for token in _TOKEN.finditer(pattern):
        letters = token["letters"] or ""
        if token[0] == "'" or letters[:1] not in _LETTERS or letters.startswith("XXXX"):
            raise _unusable(pattern, token[0])
        tokens.append((letters, "" if letters else (token["quoted"] or token[0]).replace("''", "'")))
    return DatePattern(pattern, tuple(tokens))


def common_pattern(type: str, patterns: list[str | None]) -> str | None:
    """For values that came with these patterns: the first one, unless it would cut some of them."""
    first = patterns[0]
    return first if first and all(date_pattern(first).keeps(type, other) for other in patterns) else None
