"""Warnings, deaths and assertions."""

from __future__ import annotations

from dataclasses import dataclass

from talend_nb.errors import Died
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless
from talend_nb.runtime.log.events import PRIORITIES, Event


@dataclass(frozen=True, kw_only=True)
class LogWarning(Harmless):
    message: str | None
    code: int = 42
    priority: int = PRIORITIES["warning"]

    def act(self, pass_: Pass) -> None:
        message = self.message or ""
        pass_.session.leave(self.node, WARN_MESSAGES=message, WARN_CODE=self.code, WARN_PRIORITY=self.priority)
        pass_.session.emit(Event("warning", self.node, message, self.code, self.priority))


@dataclass(frozen=True, kw_only=True)
class RaiseDeath(Harmless):
    message: str | None
    code: int = 4
    priority: int = PRIORITIES["error"]

    def act(self, pass_: Pass) -> None:
        message = self.message or ""
        pass_.session.leave(
            self.node, DIE_MESSAGE=message, DIE_MESSAGES=message, DIE_CODE=self.code, DIE_PRIORITY=self.priority
        )
        raise Died(message, self.code, self.priority)


@dataclass(frozen=True, kw_only=True)
class CheckAssertion(Harmless):
    holds: bool | None
    description: str | None
    die: bool = False

    def act(self, pass_: Pass) -> None:
        holds, description = bool(self.holds), self.description or ""
        pass_.session.leave(self.node, OK=holds)
        priority = PRIORITIES["debug" if holds else "warning"]
        pass_.session.emit(Event("assertion", self.node, description, priority=priority, ok=holds))
        if self.die and not holds:
            raise Died(f"this does not hold: {description}", 1, PRIORITIES["error"])
