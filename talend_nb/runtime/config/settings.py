"""How much of the machine a run uses."""

import os
from dataclasses import dataclass, field

from talend_nb.errors import JobError


def _threads() -> int:
    if given := os.environ.get("TJOB_THREADS"):
        if not given.isdecimal() or not int(given):
            raise JobError(f'TJOB_THREADS is "{given}"', hint="Set it to a whole number from 1.")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    """Only the batch sizes can touch a result: they decide the order in which doubles are summed."""

    threads: int = field(default_factory=_threads)
    memory_limit: str | None = field(default_factory=lambda: os.environ.get("TJOB_MEMORY_LIMIT"))
    """For each whole-table query, such as "2GB". Past it, the query spills to disk."""
    log_level: str | None = field(default_factory=lambda: os.environ.get("TJOB_LOG_LEVEL"))
    """From "trace" to "fatal", or "off". It wins over the context variable log4jLevel."""
    batch_bytes: int = 8 << 20
    batch_rows: int = 122_880
    spool_bytes: int = 64 << 20
    """Rows that wait for a later step move to disk past this size."""
    large_lookup_rows: int = 1_000_000
    """A larger lookup is joined once to the whole flow, not to each batch."""
