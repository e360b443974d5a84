"""Python that users wrote, compiled so that its errors name a line of the job's text."""

from __future__ import annotations

import traceback
from functools import lru_cache
from types import CodeType

_SOURCE = "<job>"


@lru_cache(maxsize=64)
def compiled(source: str, line: int) -> CodeType:
    """Its lines are numbered as in the job's text."""
    return compile("\n" * (line - 1) + source, _SOURCE, "exec")


def described(error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _SOURCE]
    return f"{f'line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"
