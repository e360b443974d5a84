"""What happens in a run, as the session tells it to its listeners."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, get_args

EventKind = Literal["start", "end", "warning", "death", "failure", "assertion", "row", "file", "action"]
Skipped = Literal["row", "file", "action"]
SKIPPED = get_args(Skipped)

PRIORITIES = {"trace": 1, "debug": 2, "info": 3, "warning": 4, "error": 5, "fatal": 6}
"""Talend's numbers."""
_LEVELS = (5, logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR, logging.CRITICAL)


@dataclass(frozen=True)
class Event:
    """A component's start or end, a tWarn's warning, a tDie's death, any other failure, or a tAssert's result.

    The kinds in SKIPPED tell that rows, a file or an action were left out, and their `code` how many.
    """

    kind: EventKind
    node: str
    message: str = ""
    code: int = 0
    priority: int = PRIORITIES["info"]
    ok: bool = True
    """Whether the component ended well, or the assertion held."""
    moment: datetime = field(default_factory=datetime.now)

    @property
    def level(self) -> int:
        """Its priority, as the `logging` module counts."""
        return _LEVELS[self.priority - 1]
