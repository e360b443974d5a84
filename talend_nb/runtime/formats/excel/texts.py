"""A cell's value as text, which is then read as any text is."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from talend_nb.errors import JobError
from talend_nb.runtime.java.dates import sql_format
from talend_nb.runtime.types.zones import stated_zone

JAVA_DATE = "EEE MMM dd HH:mm:ss zzz yyyy"
_DAY_ZERO = datetime(1899, 12, 31)


def date_text_of(text: str) -> tuple[str, str]:
    name, _, pattern = text.partition(":")
    if not name or not pattern:
        raise JobError(f'"{text}" is not a column and a date pattern', hint='Write one such as "day:dd/MM/yyyy".')
    return name, pattern


def text_of(cell: Any) -> str | None:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        text = f"{cell:.15g}"  # all that a spreadsheet keeps of a number: its 0.1 + 0.2 is 0.3
        return format(Decimal(text), "f") if "e" in text and 1e-20 < abs(cell) < 1e30 else text
    if cell is None or cell == "":
        return None
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell < timedelta())}{hours:02}{str((datetime.min + rest).time())[2:]}"
    return str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, is read as its text


def java_text_of(cell: Any, pattern: str | None) -> str | None:
    """As Talend reads it. With no pattern, a date is in the form that `spelling.NATIVE_DATE` knows."""
    if type(cell) is float:
        return format(Decimal(repr(cell)).normalize(), "f")
    if isinstance(cell, date | time | timedelta):
        moment = _moment(cell)
        return (
            sql_format(pattern, moment, "", stated_zone() or "")
            if pattern
            else moment.isoformat(timespec="microseconds")
        )
    return None if hasattr(cell, "value") else text_of(cell)


def _moment(cell: date | time | timedelta) -> datetime:
    if isinstance(cell, timedelta):
        return _DAY_ZERO + cell
    if isinstance(cell, time):
        return datetime.combine(_DAY_ZERO, cell)
    return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
