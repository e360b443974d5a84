"""SimpleDateFormat in English, for the patterns and the texts that SQL's own functions treat differently.

DuckDB calls these on threads of its own, so each is given the job's zone as `job_zone`.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from talend_nb.runtime.types.date_patterns import date_pattern

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
BY_POSITION = ("yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss")
"""Talend reads these two by position, whatever stands between the numbers."""
READABLE = "yMLdDHkKhmsSaEzZX"

_NUMBER = re.compile(r"-?\d+")
_OFFSETS = {1: r"([+-])(\d\d)()", 2: r"([+-])(\d\d)(\d\d)", 3: r"([+-])(\d\d):(\d\d)"}
_ZONES = {"GMT": 0, "UTC": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
_RANGES = {"H": (0, 23), "k": (1, 24), "K": (0, 11), "h": (1, 12), "m": (0, 59), "s": (0, 59), "S": (0, 999)}


@lru_cache(maxsize=64)
def _job_zone(name: str) -> tzinfo | None:
    """None is the machine's zone, which may have a name that only DuckDB knows."""
    try:
        return _zone(name)
    except (LookupError, ValueError):
        return None


def _zone(name: str) -> tzinfo | None:
    if offset := re.fullmatch(r"GMT([+-])(\d\d?):?(\d\d)?", name):
        return _offset(offset)
    return UTC if name == "UTC" else ZoneInfo(name) if name else None


def _offset(match: re.Match[str]) -> tzinfo:
    if int(match[3] or 0) > 59:
        raise ValueError(match[0])
    return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))


def _field(letters: str, moment: datetime) -> str:
    letter, size = letters[0], len(letters)
    if letter == "E" and moment.year < 1582:  # Java takes the date for one of the Julian calendar
        century = (moment.year - (moment.month < 3)) // 100
        return _DAYS[(moment.weekday() + century - century // 4 - 2) % 7][: 3 if size < 4 else None]
    if letter == "E" or (letter in "ML" and size > 2):
        return (_DAYS[moment.weekday()] if letter == "E" else MONTHS[moment.month - 1])[: 3 if size < 4 else None]
    if letter in "zZX":
        aware = moment if moment.tzinfo else moment.astimezone()
        offset = aware.strftime("%z")[:5]
        if letter == "X":
            return "Z" if offset == "+0000" else (offset[:3], offset, f"{offset[:3]}:{offset[3:]}")[size - 1]
        return offset if letter == "Z" else re.sub("^UTC(?=.)", "GMT", aware.tzname() or "")
    if letter in "aG":
        return "AD" if letter == "G" else "PM" if moment.hour >= 12 else "AM"
    day = moment.timetuple().tm_yday
    to_saturday = (5 - moment.weekday()) % 7  # weeks start on Sunday, and the first holds 1 January
    next_year = moment.month == 12 and moment.day + to_saturday > 31
    number = {
        "y": moment.year, "Y": moment.year + next_year, "M": moment.month, "L": moment.month, "d": moment.day, "D": day,
        "w": 1 if next_year else (day + to_saturday + 6) // 7, "W": (moment.day + to_saturday + 6) // 7,
        "F": (moment.day + 6) // 7, "u": moment.isoweekday(), "H": moment.hour, "k": moment.hour or 24,
        "K": moment.hour % 12, "h": moment.hour % 12 or 12, "m": moment.minute, "s": moment.second,
        "S": moment.microsecond // 1000,
    }[letter]  # fmt: skip
    return str(number % 100 if letters in ("yy", "YY") else number).zfill(size)


def sql_format(pattern: str, moment: datetime, zone: str, job_zone: str) -> str:
    moment = moment.replace(tzinfo=moment.tzinfo or _job_zone(job_zone))
    moment = moment.astimezone(_zone(zone)) if zone else moment
    return "".join(text or _field(letters, moment) for letters, text in date_pattern(pattern).tokens)


def _is_number(letters: str) -> bool:
    return bool(letters) and letters[0] not in "aEzZXG" and not (letters[0] in "ML" and len(letters) > 2)


def _word(text: str, words: tuple[str, ...]) -> tuple[int, int]:
    """The index of the word, or of its first three letters, that the text starts with; and its length."""
    for size in (None, 3):
        for index, word in enumerate(words):
            if text.lower().startswith(word[:size].lower()):
                return index, len(word[:size])
    raise ValueError(text)


def _read_zone(letters: str, text: str) -> tuple[tzinfo, int]:
    if match := re.match(_OFFSETS[len(letters)] if letters[0] == "X" else _OFFSETS[2], text):
        return _offset(match), match.end()
    if letters[0] == "X":
        return UTC, _word(text[:1].replace("z", ""), ("Z",))[1]
    if match := re.match(r"GMT([+-])(\d\d?):(\d\d)", text):
        return _offset(match), match.end()
    name = re.split("[^A-Z]", text.upper())[0]
    return timezone(timedelta(hours=_ZONES[name])), len(name)


def _read_fields(pattern: str, text: str, whole: bool) -> tuple[dict[str, int], tzinfo | None, bool]:
    """The numbers, the zone, and whether the century is left to be guessed."""
    fields: dict[str, int] = {}
    zone, short_year, at, parts = None, False, 0, date_pattern(pattern).tokens
    for (letters, literal), (following, _) in zip(parts, [*parts[1:], ("", "")], strict=True):
        letter = letters[:1].replace("L", "M")
        start = at if literal else len(text) - len(text[at:].lstrip(" \t"))
        if literal:
            size = len(literal)
            if not text.startswith(literal, at):
                raise ValueError(text)
        elif letter in "zZX":
            zone, size = _read_zone(letters, text[start:])
        elif not _is_number(letters):
            index, size = _word(text[start:], {"M": MONTHS, "E": _DAYS, "a": ("AM", "PM")}[letter])
            fields[letter] = index + (letter == "M")
        else:
            end = at + len(letters) if _is_number(following) else len(text)
            number = _NUMBER.match(text, start, end)
            if not number or end > len(text) or letter not in READABLE:
                raise ValueError(text)
            fields[letter], size = int(number[0]), len(number[0])
            short_year |= letter == "y" and len(letters) <= 2 and size == 2 and number[0].isdigit()
        at = start + size
    if whole and at < len(text):
        raise ValueError(text)
    return fields, zone, short_year


def _assembled(fields: dict[str, int], year: int, lenient: bool) -> datetime:
    month, day = fields.get("M", 1), fields.get("d", 1)
    if "D" in fields and not {"M", "d"} & fields.keys():
        day = fields["D"]
    hour = fields.get("a", 0) * 12 + (0 if fields.get("h") == 12 else fields.get("h", fields.get("K", 0)))
    hour = fields.get("H", 0 if fields.get("k") == 24 else fields.get("k", hour))
    moment = datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1) + timedelta(
        day - 1, fields.get("s", 0), 0, fields.get("S", 0), fields.get("m", 0), hour
    )
    if not lenient:
        actual = {"y": moment.year, "M": moment.month, "d": moment.day, "E": moment.weekday(), "a": moment.hour // 12}
        fits = all(low <= fields.get(letter, low) <= high for letter, (low, high) in _RANGES.items())
        if not fits or any((fields | {"y": year}).get(letter, value) != value for letter, value in actual.items()):
            raise ValueError(fields)
    return moment


def _parse(pattern: str, text: str, lenient: bool, whole: bool = False) -> datetime:
    fields, zone, short_year = _read_fields(pattern, text, whole)
    year = fields.get("y", 1970)
    if short_year:  # within 80 years before today and 20 after
        today = date.today()
        year = today.year - 80 + (year - today.year + 80) % 100
        if year == today.year - 80 and (fields.get("M", 1), fields.get("d", 1)) <= (today.month, today.day):
            year += 100
    return _assembled(fields, year, lenient).replace(tzinfo=zone)


def sql_parse(pattern: str, text: str, lenient: bool, zone: str, by_position: bool, job_zone: str) -> str:
    if by_position and pattern in BY_POSITION:
        spans = {field[1]: field.span() for field in re.finditer(r"(\w)\1+", pattern)}
        if len(text) < len(pattern) or not all(re.fullmatch(r"[+-]?\d+", text[a:b]) for a, b in spans.values()):
            raise ValueError(text)
        fields = {letter: int(text[start:end]) for letter, (start, end) in spans.items()}
        moment = _assembled(fields, fields["y"], lenient)
    else:
        moment = _parse(pattern, text, lenient)
    if moment.tzinfo or zone:
        moment = (
            moment.replace(tzinfo=moment.tzinfo or _zone(zone)).astimezone(_job_zone(job_zone)).replace(tzinfo=None)
        )
    return str(moment)


def sql_field(pattern: str, text: str, lenient: bool, job_zone: str) -> str:
    """As Talend reads a field of a file: the pattern must use it up."""
    if pattern not in BY_POSITION:
        _parse(pattern, text, lenient, whole=True)
    return sql_parse(pattern, text, lenient, "", True, job_zone)


def sql_fits(pattern: str, text: str, same_length_will_do: bool, job_zone: str) -> str:
    """Whether the text is what the pattern writes for the date that it reads from it."""
    date_pattern(pattern)
    with suppress(ValueError, ArithmeticError, LookupError):
        moment = _parse(pattern, text, not same_length_will_do)
        written = sql_format(pattern, moment.astimezone(_job_zone(job_zone)) if moment.tzinfo else moment, "", job_zone)
        return str(len(written) == len(text) if same_length_will_do else written.lower() == text.lower())
    return "false"
