"""Dates, times and durations, which a workbook stores as numbers of days and tells apart by their formats."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

LONGEST_DURATION = 20_000
"""In days. Past it, a number that shows as a time of day is a moment whose date is hidden."""

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]', re.IGNORECASE)
_LEAP_DAY = 60
_MILLISECONDS = 86_400_000


def shows_only_time(format: str) -> bool:
    letters = _LITERAL.sub("", format).lower()
    return bool(re.search(r"[hs]|\[m", letters)) and not re.search("[dy]", letters)


@dataclass(frozen=True)
class Calendar:
    from_1904: bool = False
    counts_back_from_1900: bool = False
    """Whether -1 is 30 December 1899, as XlsxWriter and xlwt have it. For LibreOffice and openpyxl it is the 29th."""

    def value(self, days: float, only_time: bool) -> date | time | timedelta | float:
        """A number that no date can have stays a number."""
        try:
            span = timedelta(milliseconds=round(days * _MILLISECONDS))
            if not span.days and (only_time or not self.from_1904):
                return (datetime.min + span).time()
            if only_time and days < LONGEST_DURATION:
                return span
            moment = self._day_zero(span.days) + span
        except (OverflowError, ValueError):
            return days
        return moment.date() if moment.time() == time() else moment

    def _day_zero(self, day: int) -> datetime:
        """Excel counts a 29 February 1900, which there never was."""
        if self.from_1904:
            return datetime(1904, 1, 1)
        before_leap_day = 0 < day < _LEAP_DAY or (day < 0 and self.counts_back_from_1900)
        return datetime(1899, 12, 31 if before_leap_day else 30)
