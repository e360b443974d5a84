"""How a Plan's triggers join its subjobs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from talend_nb.runtime.engine.plan import Gatherer, Plan, Subjob, SubjobTrigger

ERROR_KINDS = ("OnComponentError", "OnSubjobError")
RANKS = {"Call": 0, "Iterate": 0, "OnComponentOk": 1, "RunIf": 1, "OnSubjobOk": 2, **dict.fromkeys(ERROR_KINDS, 3)}
"""The triggers that leave one subjob fire in this order, and those of one rank in the order of the text."""


class Order:
    def __init__(self, plan: Plan):
        self._plan = plan
        self.subjob_of = {node: subjob for subjob in plan.subjobs for node in subjob.nodes}
        self.triggers = [t for t in plan.triggers if t.source in self.subjob_of and t.target in self.subjob_of]
        self._leaving: defaultdict[str, list[SubjobTrigger]] = defaultdict(list)
        for trigger in sorted(self.triggers, key=lambda trigger: RANKS[trigger.kind]):
            self._leaving[self.subjob_of[trigger.source].name].append(trigger)
        self._gatherers = {s.node: s for subjob in plan.subjobs for s in subjob.steps if isinstance(s, Gatherer)}

    def roots(self, phase: str) -> list[Subjob]:
        triggered = {self.subjob_of[t.target].name for t in self._plan.triggers if t.target in self.subjob_of}
        return [subjob for subjob in self._plan.subjobs if subjob.phase == phase and subjob.name not in triggered]

    def leaving(self, subjob: Subjob) -> list[SubjobTrigger]:
        return self._leaving[subjob.name]

    def inner(self, subjob: Subjob) -> list[list[SubjobTrigger]]:
        """The triggers that lead to its own parts, grouped by the component that they leave."""
        groups = defaultdict(list)
        for trigger in self.leaving(subjob):
            if RANKS[trigger.kind] == 0:
                groups[trigger.source].append(trigger)
        return list(groups.values())

    def after(self, subjob: Subjob) -> list[SubjobTrigger]:
        """Those that fire when it has succeeded."""
        flowing = self.gatherers(subjob) if self.inner(subjob) else []
        return flowing + [trigger for trigger in self.leaving(subjob) if RANKS[trigger.kind] in (1, 2)]

    def on_error(self, subjob: Subjob, node: str) -> list[SubjobTrigger]:
        own = [t for t in self.leaving(subjob) if t.kind == "OnComponentError" and t.source == node]
        return own + [trigger for trigger in self.leaving(subjob) if trigger.kind == "OnSubjobError"]

    def gatherer(self, trigger: SubjobTrigger) -> Gatherer | None:
        return self._gatherers.get(trigger.target) if trigger.kind == "Iterate" else None

    def gatherers(self, subjob: Subjob) -> list[SubjobTrigger]:
        """A tIterateToFlow's rows flow when the outermost of its loops has ended, as if by these triggers."""
        if not self._gatherers or any(t.kind == "Iterate" and t.target in subjob.nodes for t in self.triggers):
            return []
        found, pending = {}, [subjob]
        while pending:
            for trigger in self.leaving(pending.pop(0)):
                if self.gatherer(trigger):
                    found[trigger.target] = SubjobTrigger("OnSubjobOk", subjob.name, trigger.target)
                elif trigger.kind == "Iterate":
                    pending.append(self.subjob_of[trigger.target])
        return list(found.values())

    def reached(self, subjobs: Iterable[Subjob]) -> list[Subjob]:
        """The subjobs and all that they may trigger, in the order in which each could first run."""
        found: dict[str, Subjob] = {}
        pending = list(subjobs)[::-1]
        while pending:
            if (subjob := pending.pop()).name not in found:
                found[subjob.name] = subjob
                leaving = self.leaving(subjob)
                ranked = sorted(leaving, key=lambda t: 0.5 if self.gatherer(t) else RANKS[t.kind])
                pending += [self.subjob_of[trigger.target] for trigger in reversed(ranked)]
        return list(found.values())

    def leading_to(self, names: Iterable[str]) -> set[str]:
        """The names of the subjobs, and of all that trigger them."""
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [
                    self.subjob_of[t.source].name for t in self.triggers if self.subjob_of[t.target].name == name
                ]
        return found
