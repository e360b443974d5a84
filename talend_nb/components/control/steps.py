"""Starting, ending, waiting and timing."""

from dataclasses import dataclass

from talend_nb.components.actions import Once, OnceOrEachRow
from talend_nb.components.base import Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, suggest
from talend_nb.runtime.engine.plan import Marker
from talend_nb.runtime.steps.actions import system

_TIMED = """
    clock = tChronometerStart()
    pause = tSleep(seconds=0.01)
    took = tChronometerStop(start=clock)
    OnSubjobOk clock -> pause
    OnSubjobOk pause -> took
"""


@dataclass(frozen=True, kw_only=True)
class Prejob(Once):
    """Start what must run before all else, also when a run is resumed."""

    talend_name = "tPrejob"
    icon = "start"
    phase = "prejob"
    example = """
        work = tWarn(message="second")
        before = tPrejob()
        hello = tWarn(message="first")
        OnComponentOk before -> hello
    """

    def action(self, site: Site) -> Marker:
        return Marker(site.name)


@dataclass(frozen=True, kw_only=True)
class Postjob(Prejob):
    """Start what must run after all else, even if the job has failed."""

    talend_name = "tPostjob"
    icon = "finish"
    phase = "postjob"
    example = """
        after = tPostjob()
        goodbye = tWarn(message="last")
        OnComponentOk after -> goodbye
    """


@dataclass(frozen=True, kw_only=True)
class Sleep(OnceOrEachRow):
    """Wait. Previews and tests do not."""

    talend_name = "tSleep"
    icon = "clock"
    spellings = {"pause": "seconds"}
    example = _TIMED

    seconds: float = option("Seconds to wait, such as 0.5", 1.0)

    def action(self, site: Site) -> system.Pause:
        return system.Pause(site.name, seconds=self.seconds)


@dataclass(frozen=True, kw_only=True)
class ChronometerStart(Once):
    """Start a clock for tChronometerStop."""

    talend_name = "tChronometerStart"
    icon = "clock"
    keys = {"STARTTIME": "bigint"}
    example = _TIMED

    def action(self, site: Site) -> system.StartClock:
        return system.StartClock(site.name)


@dataclass(frozen=True, kw_only=True)
class ChronometerStop(Once):
    """Measure the milliseconds since a tChronometerStart, or since the job began."""

    talend_name = "tChronometerStop"
    icon = "clock"
    keys = {"STOPTIME": "bigint", "DURATION": "bigint"}
    spellings = {"since": "start"}
    example = _TIMED

    start: str | None = option(
        "The tChronometerStart to measure from. By default, the start of the job", None, kind="component", fixed=True
    )
    caption: str | None = option("Text to print with the duration", None)
    show: bool = option("Print the duration", True)

    def action(self, site: Site) -> system.StopClock:
        clocks = [name for name, keys in site.scope.state.items() if "STARTTIME" in keys]
        if self.start and self.start not in clocks:
            hint = suggest(self.start, clocks, "clocks")
            raise DefinitionError(f'there is no tChronometerStart "{self.start}"', site.span_of("start"), hint)
        start = self.start and site.scope.owners.get(self.start, self.start)
        return system.StopClock(site.name, start=start, caption=self.caption, show=self.show)
