"""Warning, dying and asserting."""

from dataclasses import dataclass

from talend_nb.components.actions import OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.options import option
from talend_nb.errors import JobError, suggest
from talend_nb.language.model.values import Code
from talend_nb.runtime.engine.plan import Template, Wording
from talend_nb.runtime.log.events import PRIORITIES
from talend_nb.runtime.steps.actions import messages

_PRIORITY = "How serious it is: trace, debug, info, warning, error or fatal, or 1 to 6"


def priority_of(text: str) -> int:
    known = {**PRIORITIES, "warn": PRIORITIES["warning"], **{str(number): number for number in PRIORITIES.values()}}
    if text.lower() not in known:
        raise JobError(f'there is no priority "{text}"', hint=suggest(text, PRIORITIES, "priorities"))
    return known[text.lower()]


def _worded(text: str) -> str:
    return Wording(text) if isinstance(text, Template) else text


@dataclass(frozen=True, kw_only=True)
class Warn(OnceOrEachRow):
    """Log a message, and go on. With an input, it logs one for each row."""

    talend_name = "tWarn"
    icon = "warning"
    keys = {"WARN_MESSAGES": "varchar", "WARN_CODE": "int", "WARN_PRIORITY": "int"}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        done = tWarn(message="read ${orders.NB_LINE} orders")
        OnSubjobOk orders -> done
    """

    message: str = option('The message to log, such as "read ${orders.NB_LINE} orders"', "this is a warning")
    code: int = option("A number of your choice, for the log", 42)
    priority: str = option(_PRIORITY, "warning", check=priority_of, fixed=True)

    def action(self, site: Site) -> messages.LogWarning:
        return messages.LogWarning(
            site.name, message=_worded(self.message), code=self.code, priority=priority_of(self.priority)
        )


@dataclass(frozen=True, kw_only=True)
class Die(OnceOrEachRow):
    """Fail the job with a message and an exit code. With an input, it does so on the first row, if there is one."""

    talend_name = "tDie"
    icon = "stop"
    keys = {"DIE_MESSAGE": "varchar", "DIE_MESSAGES": "varchar", "DIE_CODE": "int", "DIE_PRIORITY": "int"}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        empty = tDie(message="there are no orders", code=3)
        RunIf orders -> empty when orders.NB_LINE = 0
    """

    message: str = option("The error message that the job fails with", "the end is near")
    code: int = option("The job's exit code", 4)
    priority: str = option(_PRIORITY, "error", check=priority_of, fixed=True)

    def action(self, site: Site) -> messages.RaiseDeath:
        return messages.RaiseDeath(
            site.name, message=_worded(self.message), code=self.code, priority=priority_of(self.priority)
        )


@dataclass(frozen=True, kw_only=True)
class Assert(OnceOrEachRow):
    """Test a condition, and log a warning if it does not hold."""

    talend_name = "tAssert"
    icon = "check"
    keys = {"OK": "boolean"}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        some = tAssert(condition=`orders.NB_LINE > 0`, description="there are orders")
        OnSubjobOk orders -> some
    """

    condition: bool = option("An expression that should be true, such as `orders.NB_LINE > 0`")
    description: str | None = option("What is checked, in words for the log. By default, the condition", None)
    die: bool = option("Fail the job if the condition is false", False)

    def action(self, site: Site) -> messages.CheckAssertion:
        written = site.node.option("condition")
        description = self.description or (written.text if isinstance(written, Code) else str(written))
        return messages.CheckAssertion(site.name, holds=self.condition, description=_worded(description), die=self.die)
