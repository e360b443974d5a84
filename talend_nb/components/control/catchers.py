"""Catching a job's own messages, timings and counts as rows."""

from dataclasses import dataclass
from typing import ClassVar

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, suggest
from talend_nb.runtime.control.catchers import PHASE, Catch, caught_columns
from talend_nb.runtime.control.recorder import TYPES
from talend_nb.runtime.engine.meters import Meter


@dataclass(frozen=True, kw_only=True)
class _Catcher(Component):
    family = "Logs"
    step_types = (Catch,)
    input_count = (0, 0)
    phase = PHASE
    table: ClassVar[str]

    def caught(self) -> dict[str, bool]:
        """For each kind of event that it can leave out, whether it takes it."""
        return {}

    def hears_of_skips(self, site: Site) -> bool:
        return False

    def build(self, site: Site) -> Ports:
        ignored = tuple(TYPES[kind] for kind, taken in self.caught().items() if not taken)
        step = self.as_step(Catch, node=site.name, table=self.table, ignored=ignored, skips=self.hears_of_skips(site))
        return {"main": site.wiring.start(step, caught_columns(self.table))}


@dataclass(frozen=True, kw_only=True)
class LogCatcher(_Catcher):
    """Give a row for each tWarn, tDie, failure and skip of the job. Its subjob starts by itself."""

    talend_name = "tLogCatcher"
    own_options = ("catch_java_exception", "catch_tdie", "catch_twarn", "catch_skipped")
    icon = "warning"
    table = "logcatcher"
    spellings = {"catch_exception": "catch_java_exception", "catch_die": "catch_tdie", "catch_warn": "catch_twarn"}
    example = """
        late = tWarn(message="the orders are late")
        caught = tLogCatcher()
        keep = tFileOutputDelimited(caught, path="out/messages.csv", append=true)
    """

    catch_java_exception: bool = option("Give a row for each component that fails", True, fixed=True)
    catch_tdie: bool = option("Give a row for each tDie", True, fixed=True)
    catch_twarn: bool = option("Give a row for each tWarn", True, fixed=True)
    catch_skipped: bool | None = option(
        "Report skipped rows and files. By default the same as catch_twarn, but false in a Java job", None, fixed=True
    )

    def caught(self) -> dict[str, bool]:
        return {"failure": self.catch_java_exception, "death": self.catch_tdie, "warning": self.catch_twarn}

    def hears_of_skips(self, site: Site) -> bool:
        """Talend's does not, and an imported job must write what it wrote there."""
        usually = self.catch_twarn and site.scope.dialect != "java"
        return usually if self.catch_skipped is None else self.catch_skipped


@dataclass(frozen=True, kw_only=True)
class StatCatcher(_Catcher):
    """Give a row when the job, or a component, begins or ends. Its subjob starts by itself."""

    talend_name = "tStatCatcher"
    icon = "clock"
    table = "statcatcher"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        stats = tStatCatcher()
        keep = tFileOutputDelimited(stats, path="out/stats.csv", append=true)
    """

    components: bool = option("Give rows for each component too, not only for the job", True, fixed=True)


@dataclass(frozen=True, kw_only=True)
class AssertCatcher(_Catcher):
    """Give a row for each tAssert, tDie and failure of the job. Its subjob starts by itself."""

    talend_name = "tAssertCatcher"
    own_options = ("catch_java_exception", "catch_tdie", "catch_tassert")
    icon = "check"
    table = "assertcatcher"
    example = """
        sums = tAssert(condition=`1 + 1 = 2`, description="sums work")
        verdicts = tAssertCatcher()
        show = tLogRow(verdicts)
    """

    catch_java_exception: bool = option("Give a row for each component that fails", True, fixed=True)
    catch_tdie: bool = option("Give a row for each tDie", True, fixed=True)
    catch_tassert: bool = option("Give a row for each tAssert", True, fixed=True)

    def caught(self) -> dict[str, bool]:
        return {"failure": self.catch_java_exception, "death": self.catch_tdie, "assertion": self.catch_tassert}


@dataclass(frozen=True, kw_only=True)
class FlowMeterCatcher(_Catcher):
    """Give a row for each tFlowMeter, when the subjob of that ends. Its own subjob starts by itself."""

    talend_name = "tFlowMeterCatcher"
    icon = "sigma"
    table = "flowmeter"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        meter = tFlowMeter(orders)
        counts = tFlowMeterCatcher()
        show = tLogRow(counts)
    """


@dataclass(frozen=True, kw_only=True)
class FlowMeter(Component):
    """Count the rows that pass, for tFlowMeterCatcher and the run log. Its `label`, or else its input, names them."""

    talend_name = "tFlowMeter"
    family = "Logs"
    icon = "sigma"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        meter = tFlowMeter(orders, label="all orders", reference=orders)
    """

    reference: str | None = option(
        "Another component, whose row count is logged for comparison", None, fixed=True, kind="component"
    )
    thresholds: str | None = option("Any text, which is copied to the log's thresholds column", None)

    def build(self, site: Site) -> Ports:
        counting = [name for name, keys in site.job.known.items() if "NB_LINE" in keys]
        reference = self.reference and site.scope.owners.get(self.reference, self.reference)
        if reference and reference not in counting:
            hint = suggest(reference, counting, "components")
            raise DefinitionError(f'no component "{reference}" counts rows', site.span_of("reference"), hint)
        label = self.label or next(iter(site.inputs))
        site.wiring.add(Meter(site.name, label=label, reference=reference, thresholds=self.thresholds))
        return {"main": site.input}
