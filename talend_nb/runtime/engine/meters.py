"""tFlowMeter's step. The recorder reports the counts."""

from __future__ import annotations

from dataclasses import dataclass

from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless


@dataclass(frozen=True, kw_only=True)
class Meter(Harmless):
    """Asks for its component's count to be reported when the pass ends."""

    label: str
    reference: str | None = None
    thresholds: str | None = None

    def act(self, pass_: Pass) -> None:
        pass_.session.meters[self.node] = self
