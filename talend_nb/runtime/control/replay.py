"""Running only what one subjob depends on, without changing anything outside the run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from talend_nb.errors import JobError, NeedsRun
from talend_nb.runtime.control.control_flow import Control
from talend_nb.runtime.control.order import Order
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Gatherer, LoopStep, Plan, Sink, Subjob, SubjobTrigger, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.state_keys import overlap, read_by, supplied
from talend_nb.runtime.steps.each_row import EachRow


class _Reached(Exception):
    pass


def dependencies(plan: Plan, keys: Iterable[str], targets: Iterable[str] = (), on_way: Iterable[str] = ()) -> set[str]:
    """The subjobs that must run for the keys to have their values, and for the `targets` to run as they would.

    The triggers that lead to the subjobs `on_way` are taken for granted.
    """
    order, wanted, needed = Order(plan), set(keys), set(targets)
    granted = set(on_way)
    while True:
        before = len(wanted), len(needed)
        for subjob in plan.subjobs:
            if overlap((f"{node}.*" for node in subjob.nodes), wanted) or any(
                supplied(s, wanted) for s in subjob.steps
            ):
                needed.add(subjob.name)
        wanted |= {key for subjob in plan.subjobs if subjob.name in needed for key in read_by(subjob)}
        leading = order.leading_to(needed)
        for trigger in order.triggers:
            target = order.subjob_of[trigger.target].name
            if target in leading and target not in granted:
                wanted |= read_by(trigger.condition)
                if trigger.kind == "Iterate":
                    needed.add(order.subjob_of[trigger.source].name)
        if before == (len(wanted), len(needed)):
            break
    for subjob in plan.subjobs:
        if subjob.name in needed:
            require_harmless(subjob, wanted)
    return needed


def require_harmless(subjob: Subjob, wanted: set[str]) -> None:
    """A step that is not harmless can be left out if no row and no wanted value comes from it."""
    for step in subjob.steps:
        keys = supplied(step, wanted - subjob.totals.keys())
        if not step.harmless() and (keys or not isinstance(step, Sink | Action | EachRow)):
            what = min(keys) if keys else "its rows"
            raise NeedsRun(f"{step.node} needs a run: {what} cannot be had without doing what it does", node=step.node)


class _Selective(Control):
    """Goes through the triggers as a run does, but passes over the subjobs that are not needed."""

    def __init__(self, session: Session, needed: set[str], on_way: set[str]):
        super().__init__(session)
        self.needed = needed
        self.on_way = on_way
        self._leading = self.order.leading_to(needed)

    def run(self) -> None:
        for variable in self.session.plan.variables:  # as in a run, they take their values before anything is loaded
            self.session.state.peek(f"context.{variable.column.name}")
        self.run_roots([root for phase in ("prejob", "main", "postjob") for root in self.order.roots(phase)])
        if self.failures:
            raise self.failures[0]

    def run_pass(self, subjob: Subjob) -> None:
        if subjob.name in self.needed:
            super().run_pass(subjob)

    def follows(self, trigger: SubjobTrigger) -> bool:
        target = self.order.subjob_of[trigger.target].name
        return target in self.on_way or (target in self._leading and super().follows(trigger))

    def gather(self, gatherer: Gatherer) -> None:
        if self.order.subjob_of[gatherer.node].name in self.needed:
            super().gather(gatherer)

    def rounds(self, loop: LoopStep, first: int) -> Iterator[Mapping[str, object]]:
        needed = self.order.subjob_of[loop.node].name in self.needed
        return super().rounds(loop, first) if needed else iter([{}])


class _UpToLast(_Selective):
    def run_pass(self, subjob: Subjob) -> None:
        if subjob is self.session.plan.subjobs[-1]:
            raise _Reached
        super().run_pass(subjob)

    def gather(self, gatherer: Gatherer) -> None:
        if gatherer.node in self.session.plan.subjobs[-1].nodes:
            Control.gather(self, gatherer)
        else:
            super().gather(gatherer)

    def rounds(self, loop: LoopStep, first: int) -> Iterator[Mapping[str, object]]:
        yield from super().rounds(loop, first)
        bodies = (t for t in self.order.triggers if t.source == loop.node and t.kind == "Iterate")
        around = any(self.order.subjob_of[trigger.target].name in self.on_way for trigger in bodies)
        nested = any(turn.trigger.kind == "Iterate" for turn in self.path)  # a later outer round may have some
        if around and not nested and not self.order.gatherers(self.order.subjob_of[loop.node]):
            raise JobError(f"{loop.node} has nothing to iterate over, so there is no first round", node=loop.node)


def needed_before_last(plan: Plan, keys: Iterable[str]) -> set[str]:
    """The earlier subjobs that give the keys the values that the plan's last subjob would first see."""
    *earlier, last = plan.subjobs
    order = Order(plan)
    # Every round counts for a subjob that gathers them.
    gathers = any(isinstance(step, Gatherer) for step in last.steps)
    on_way = set() if gathers else order.leading_to([last.name])
    outline = replace(plan, subjobs=(*earlier, Subjob(last.name, (), dict.fromkeys(last.nodes, ""))))
    # Its own keys have no values yet.
    keys = [key for key in keys if key.partition(".")[0] not in last.nodes]
    return dependencies(outline, keys, [last.name] if gathers else [], on_way) - {last.name}


def replay(session: Session, keys: Iterable[str]) -> None:
    """Brings a dry session to where the plan's last subjob would first run."""
    plan, keys = session.plan, set(keys)
    require_harmless(plan.subjobs[-1], keys)
    needed = needed_before_last(plan, keys)
    if not session.environment.calls_python:
        running = [plan.subjobs[-1], *(subjob for subjob in plan.subjobs if subjob.name in needed)]
        for step in (step for subjob in running for step in subjob.steps if "python_user_routine(" in repr(step)):
            raise NeedsRun(f"{step.node} needs a run: it calls a routine that is written in Python", node=step.node)
    if needed:
        with suppress(_Reached):
            _UpToLast(session, needed, Order(plan).leading_to([plan.subjobs[-1].name])).run()


class Watching(_Selective):
    """Runs the subjobs that have watchers, in all their rounds, and what they depend on; or the whole job."""

    def __init__(self, session: Session, watchers: Mapping[str, Mapping[str, Writer]], whole: bool):
        everything = [subjob.name for subjob in session.plan.subjobs]
        super().__init__(session, dependencies(session.plan, (), everything if whole else watchers), set())
        self._watchers = watchers

    def run_pass(self, subjob: Subjob) -> None:
        if subjob.name in self.needed:
            Pass(self.session, self.finished(subjob), self._watchers.get(subjob.name)).run()
