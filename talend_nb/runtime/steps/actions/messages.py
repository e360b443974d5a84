"""Warnings, deaths and assertions."""

from __future__ import annotations

from dataclasses import dataclass

from talend_nb.errors import Died
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless
from talend_nb.runtime.log.events import PRIORITIES, Event


@dataclass(frozen=True, kw_only=True)
class Warn(Harmless):
    message: str | None
    code: int = 42
    priority: int = PRIORITIES["warning"]

    def act(self, job: Pass) -> None:
        message = self.message or ""
        job.session.leave(self.node, WARN_MESSAGES=message, WARN_CODE=self.code, WARN_PRIORITY=self.priority)
        job.session.emit(Event("warning", self.node, message, self.code, self.priority))


@dataclass(frozen=True, kw_only=True)
class Die(Harmless):
    message: str | None
    code: int = 4
    priority: int = PRIORITIES["error"]

    def act(self, job: Pass) -> None:
        message = self.message or ""
        job.session.leave(
            self.node, DIE_MESSAGE=message, DIE_MESSAGES=message, DIE_CODE=self.code, DIE_PRIORITY=self.priority
        )
        raise Died(message, self.code, self.priority)


@dataclass(frozen=True, kw_only=True)
class Assert(Harmless):
    holds: bool | None
    description: str | None
    die: bool = False

    def act(self, job: Pass) -> None:
        holds, description = bool(self.holds), self.description or ""
        job.session.leave(self.node, OK=holds)
        priority = PRIORITIES["debug" if holds else "warning"]
        job.session.emit(Event("assertion", self.node, description, priority=priority, ok=holds))
        if self.die and not holds:
            raise Died(f"this does not hold: {description}", 1, PRIORITIES["error"])
