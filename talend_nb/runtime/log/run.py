"""What is known about one run. Another thread may watch it, and stop it, while it goes."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from talend_nb.errors import JobError
from talend_nb.runtime.system.stopping import StopFlag

RunState = Literal["RUNNING", "COMPLETED", "FAILED", "STOPPED"]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Message:
    level: int
    """One of the `logging` module's."""
    origin: str
    text: str
    moment: datetime = field(default_factory=datetime.now)


@dataclass(repr=False)
class Run:
    job_name: str
    context: str
    run_id: str = field(default_factory=lambda: os.urandom(8).hex())
    parent_run_id: str | None = None
    state: RunState = "RUNNING"
    start_time: datetime = field(default_factory=datetime.now)
    end_time: datetime | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """Rows by port: `orders`, `enrich.big`."""
    nodes: dict[str, RunState] = field(default_factory=dict)
    """The state of each component that has started."""
    progress: dict[str, float] = field(default_factory=dict)
    """The share of its input that each source has read, where it can tell."""
    rows_affected: int = 0
    """Rows that sinks wrote in passes that were committed."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many of each were left out, as the job's options allow: `row`, `file` and `action`."""
    messages: list[Message] = field(default_factory=list)
    error: JobError | None = None
    exit_code: int = 0
    stopping: StopFlag = field(default_factory=StopFlag)
    on_stop: list[Callable[[], None]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return ((self.end_time or datetime.now()) - self.start_time).total_seconds()

    def stop(self) -> None:
        """Asks the run to end soon. Targets that it has not committed stay as they were."""
        self.stopping.set()
        for interrupt in list(self.on_stop):
            interrupt()

    @property
    def omissions(self) -> list[str]:
        return [f"{counted(count, what)} skipped" for what, count in sorted(self.skipped.items(), reverse=True)]

    def __repr__(self) -> str:
        outcome = ", ".join([f"{counted(self.rows_affected, 'row')} written", *self.omissions])
        return f"{self.job_name} {self.state} in {self.seconds:.2f} s, {outcome}"
