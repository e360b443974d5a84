"""The rows that a pass leaves out. The first few of each component are logged one by one, and the rest as a total."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from talend_nb.runtime.engine.plan import Harmless
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.log.run import counted

if TYPE_CHECKING:
    from talend_nb.runtime.engine.passes import Pass

_DESCRIBED = 10


class SkippedRows:
    def __init__(self, session: Session):
        self._session = session
        self._totals: Counter[str] = Counter()

    def add(self, node: str, count: int, described: Callable[[int], str]) -> None:
        """Called in input order. `described` takes a row's rank among these."""
        for rank in range(min(count, _DESCRIBED - self._totals[node])):
            self._session.skip(node, "row", f"skipped {described(rank)}")
        self._totals[node] += count

    def finish(self) -> None:
        for node, total in self._totals.items():
            if (rest := total - _DESCRIBED) > 0:
                self._session.skip(node, "row", f"skipped {counted(rest, 'more row')}, {total:,} in all", rest)


@dataclass(frozen=True)
class ReportRejects(Harmless):
    """For a component whose bad rows SQL leaves out, so that only their count is known."""

    def act(self, pass_: Pass) -> None:
        session, port = pass_.session, f"{self.node}.reject"
        before = session.run.counts.get(port, 0)

        def report() -> None:
            if count := session.run.counts.get(port, 0) - before:
                session.skip(self.node, "row", f"skipped {counted(count, 'row')}; link {port} to see why", count)

        pass_.cleanup.callback(report)
