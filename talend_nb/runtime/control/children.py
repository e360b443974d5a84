"""Running another job."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace

from talend_nb.errors import JobError
from talend_nb.runtime.control.runner import perform
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Plan, Sink, Step
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.stores import BUFFER


@dataclass(frozen=True, kw_only=True)
class RunChild(Action):
    """Leaves the rows of the child's tBufferOutput in the store that has this component's name."""

    plan: Plan
    context: str | None = None
    """If None: the parent's, where the child has one of that name."""
    params: Mapping[str, object] = field(default_factory=dict)
    die: bool = True

    def act(self, pass_: Pass) -> None:
        parent = pass_.session
        context = self.context or (parent.state.context if parent.state.context in self.plan.contexts else None)
        environment = replace(
            parent.environment, context=context, params=self.params, parent_run_id=parent.run.run_id, resume=False
        )
        with closing(Session(self.plan, environment, parent)) as child:
            run = perform(child)
            parent.stores.clear(self.node)
            if not run.error and BUFFER in child.stores.spools:
                parent.stores.spools[self.node] = child.stores.spools.pop(BUFFER)
        parent.run.messages += run.messages
        parent.check_stop()
        parent.leave(
            self.node, CHILD_RETURN_CODE=run.exit_code, CHILD_EXCEPTION_STACKTRACE=run.error and str(run.error)
        )
        if run.error:
            where = f" at {run.error.node}" if run.error.node else ""
            error = type(run.error) if run.state == "STOPPED" else JobError
            failure = error(f"the job {self.plan.name} failed{where}: {run.error.message}", hint=run.error.hint)
            failure.exit_code = run.exit_code
            if self.die or run.state == "STOPPED":
                raise failure
            parent.skip(self.node, "action", failure.message)

    def harmless(self) -> bool:
        def only_shows(step: Step) -> bool:
            return isinstance(step, Sink) and not step.stores()

        return all(step.harmless() or only_shows(step) for subjob in self.plan.subjobs for step in subjob.steps)

    def writes(self) -> tuple[str, ...]:
        return (f"stored rows.{self.node}",)
