"""The order of events: which subjob runs when, how often, and what a failure does."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from talend_nb.errors import Died, JobError, Stopped
from talend_nb.runtime.control.order import Order
from talend_nb.runtime.engine.passes import Pass, blame
from talend_nb.runtime.engine.plan import Gatherer, LoopStep, Subjob, SubjobTrigger
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.log.events import PRIORITIES, Event

Work = Generator["Work", None, None]
"""Yields the work that it waits for. A chain of triggers may be longer than Python's stack allows."""


@dataclass(frozen=True)
class Turn:
    """A trigger being followed, with the round of its loop if it is an Iterate."""

    trigger: SubjobTrigger
    round: int = 0


class Control:
    def __init__(self, session: Session):
        self.session = session
        self.order = Order(session.plan)
        self.path: list[Turn] = []
        """The triggers that led to the subjob that is running."""
        self.failures: list[JobError] = []
        """Those that make the job fail."""
        self.troubled = False
        """Whether anything has failed, even if the job goes on."""
        self._continues = session.plan.on_failure == "continue"
        self._seen: JobError | None = None
        self._culprit = ""
        self._handled = False
        self._built: dict[str, Subjob] = {}

    def run(self) -> None:
        """Raises the job's first failure, once tPostjob has run."""
        self.session.state.load()
        self.run_roots(self.order.roots("prejob"))
        if self._continues or not self.failures:
            self.run_main()
        for root in self.order.roots("postjob"):
            self.run_roots([root])
        self.session.check_stop()
        if self.failures:
            for later in self.failures[1:]:
                self.session.warn(later.node or self.session.plan.name, f"failed as well: {later.message}")
            raise self.failures[0]

    def run_main(self) -> None:
        self.run_roots(self.order.roots("main"))

    def run_roots(self, roots: Sequence[Subjob], resumed: Sequence[Turn] = ()) -> None:
        """With `resumed`, the first root goes straight to the end of that path."""
        for root in roots:
            try:
                _drive(self._visit(root, resumed))
            except Stopped:
                raise
            except JobError as error:
                if self._continues and self._handled:
                    self.session.warn(error.node or root.name, f"failed, and the job goes on: {error.message}")
                else:
                    self.failures.append(error)
                if not self._continues:
                    return
            resumed = ()

    def run_pass(self, subjob: Subjob) -> None:
        subjob, environment = self.finished(subjob), self.session.environment
        if subjob.spark and environment.engine == "spark" and not environment.dry:
            from talend_nb.runtime.spark.passes import SparkPass

            SparkPass(self.session, subjob).run()
        else:
            Pass(self.session, subjob).run()

    def finished(self, subjob: Subjob) -> Subjob:
        if subjob.name not in self._built:
            try:
                self._built[subjob.name] = subjob.finished(self.session)
            except JobError as error:
                self.session.mark([error.node or subjob.name], "FAILED")
                raise
        return self._built[subjob.name]

    def rounds(self, loop: LoopStep, first: int) -> Iterator[Mapping[str, object]]:
        return loop.rounds(self.session, first)

    def follows(self, trigger: SubjobTrigger) -> bool:
        with blame(trigger.source):
            return trigger.condition is None or bool(self.session.state.compute(trigger.condition))

    def arriving(self) -> None:
        """Called when `path` has grown, before the subjob at its end runs."""

    def _visit(self, subjob: Subjob, resumed: Sequence[Turn] = ()) -> Work:
        after = self.order.after(subjob)
        try:
            if not resumed:
                self.session.check_stop()
                self.run_pass(subjob)
                self._catch()
            if resumed and resumed[0].trigger in after:
                after = after[after.index(resumed[0].trigger) :]
            else:
                yield self._inner(subjob, resumed)
                resumed = ()
            for trigger in after:
                if resumed or self.follows(trigger):
                    yield self._follow(Turn(trigger), resumed[1:])
                resumed = ()
        except Stopped:
            raise
        except JobError as error:
            self.session.check_stop()  # a library may have made this error of a signal
            yield self._fail(subjob, error)
            raise

    def _catch(self) -> None:
        """A catcher's failure has been reported, and fires no trigger of the subjob that it heard from."""
        try:
            self.session.run_catchers()
        except JobError as error:
            self._seen, self._culprit, self._handled, self.troubled = error, "", False, True
            raise

    def catch_after_failure(self) -> None:
        """A catcher that fails must not hide the failure that it was told of."""
        try:
            self.session.run_catchers()
        except Stopped:
            raise
        except JobError as second:
            self.session.warn(second.node or self.session.plan.name, f"failed as well: {second.message}")

    def _inner(self, subjob: Subjob, resumed: Sequence[Turn]) -> Work:
        """Runs what counts as part of the subjob: the bodies of its loops, and the inside of a joblet."""
        groups = self.order.inner(subjob)
        if resumed:
            groups = groups[next(n for n, group in enumerate(groups) if resumed[0].trigger in group) :]
        for triggers in groups:
            steps = self._built.get(subjob.name, subjob).steps
            loop = next((s for s in steps if isinstance(s, LoopStep) and s.node == triggers[0].source), None)
            yield self._repeat(loop, triggers, resumed)
            resumed = ()

    def _repeat(self, loop: LoopStep | None, triggers: Sequence[SubjobTrigger], resumed: Sequence[Turn]) -> Work:
        first = resumed[0].round if resumed else 0
        if resumed:
            yield self._round(triggers[triggers.index(resumed[0].trigger) :], first, resumed)
            first += 1
        if loop is None and not resumed:
            yield self._round(triggers, 0, ())
        elif loop:
            with blame(loop.node):
                for number, values in enumerate(self.rounds(loop, first), first):
                    self.session.check_stop()
                    self.session.state.update(values)
                    yield self._round(triggers, number, ())

    def _round(self, triggers: Sequence[SubjobTrigger], number: int, resumed: Sequence[Turn]) -> Work:
        for trigger in triggers:
            if gatherer := self.order.gatherer(trigger):
                self.gather(gatherer)
            elif resumed or self.follows(trigger):
                yield self._follow(Turn(trigger, number), resumed[1:])
            resumed = ()

    def gather(self, gatherer: Gatherer) -> None:
        with blame(gatherer.node):
            gatherer.gather(self.session)

    def _follow(self, turn: Turn, resumed: Sequence[Turn]) -> Work:
        self.path.append(turn)
        try:
            if not resumed:
                self.arriving()
            yield self._visit(self.order.subjob_of[turn.trigger.target], resumed)
        except JobError:
            if turn.trigger.kind not in ("Iterate", "Call"):
                self._culprit = ""  # error triggers earlier in a chain do not fire
            elif self._culprit:
                self._culprit = turn.trigger.source
            raise
        finally:
            self.path.pop()

    def _fail(self, subjob: Subjob, error: JobError) -> Work:
        """A failure in a loop's body is also one of the loop's subjob."""
        if error is not self._seen:
            self._seen, self._handled, self.troubled = error, False, True
            self._culprit = error.node if error.node in subjob.nodes else subjob.name
            self._report(error)
        culprit = self._culprit
        if not culprit:
            return
        self.session.state.set(f"{culprit}.ERROR_MESSAGE", self.session.state.redact(error.message))
        self.catch_after_failure()
        for trigger in self.order.on_error(subjob, culprit):
            try:
                if self.follows(trigger):
                    yield self._follow(Turn(trigger), ())
                    self._seen, self._culprit, self._handled = error, culprit, True
            except JobError as second:
                if not isinstance(second, Stopped):
                    self.session.warn(error.node or culprit, f"failed: {error.message}")
                raise

    def _report(self, error: JobError) -> None:
        event = Event(
            "failure", error.node or self._culprit, error.message, error.exit_code, PRIORITIES["fatal"], False
        )
        if isinstance(error, Died):
            event = replace(event, kind="death", code=error.code, priority=error.priority)
        self.session.emit(event)


def _drive(work: Work) -> None:
    stack: list[Work] = [work]
    error: BaseException | None = None
    while stack:
        try:
            stack.append(stack[-1].throw(error) if error else next(stack[-1]))
            error = None
        except BaseException as raised:
            stack.pop()
            error = None if isinstance(raised, StopIteration) else raised
    if error:
        raise error
