"""Global variables, and loading and listing the context."""

from dataclasses import dataclass, replace
from typing import Literal

from talend_nb.components.actions import OnceOrEachRow, computed_once
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions.scope import require_no_secret
from talend_nb.expressions.types import common_type, declared_column
from talend_nb.runtime.formats.delimited.options import codec_of
from talend_nb.runtime.steps.actions.values import DumpContext, LoadContext, LoadContextFile, Loading, SetValues
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class SetGlobalVar(OnceOrEachRow):
    """Set values that later components read as `global.name`.

    Each line is `name = expression`. With an input it sets them for each row. One that reads itself needs a type.
    """

    talend_name = "tSetGlobalVar"
    icon = "variable"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        add = tSetGlobalVar(orders):
            total: decimal(12,2) = coalesce(global.total, 0) + amount
        tell = tWarn(message="the total is ${global.total}")
        OnSubjobOk orders -> tell
    """

    def action(self, site: Site) -> SetValues:
        values = {}
        for field in site.assignments("since = current_date - 7"):
            with site.problems.attempt():
                earlier = site.job.globals.get(field.name)
                if field.type:
                    site.declare_global(declared_column(field, site.scope.dialect))
                column, formula = computed_once(field, site.scope)
                require_no_secret(column.type, field.name, field.name_span)
                if earlier:  # either may be the one that a reader finds
                    if (common := common_type(earlier.type, column.type)) is None:
                        message = f"global.{field.name} is {earlier.type} elsewhere, and {column.type} here"
                        raise DefinitionError(message, field.name_span, "State the same type in both places.")
                    column = replace(column, type=common)
                values[site.declare_global(column)] = str(formula)
        return SetValues(site.name, values=values)


@dataclass(frozen=True, kw_only=True)
class ContextLoad(Component):
    """Set context variables from rows of a key and a value, or from a file of `name=value` lines."""

    talend_name = "tContextLoad"
    family = "Control"
    icon = "variable"
    input_count = (0, 1)
    ports = ()
    keys = {"NB_LINE": "int", "KEY_NOT_INCONTEXT": "varchar", "KEY_NOT_LOADED": "varchar"}
    example = """
        context:
            limit: int = 1
        pairs = tFixedFlowInput():
            rows:
                key,value
                limit,100
        load = tContextLoad(pairs)
        tell = tWarn(message="the limit is ${context.limit}")
        OnSubjobOk load -> tell
    """

    path: str | None = option("A file of name=value lines to load, instead of an input", None, kind="path")
    separator: str = option("The text between a name and its value in the file", "=", fixed=True)
    encoding: str | None = option("The file's character encoding. By default, UTF-8", None, check=codec_of)
    on_missing: Literal["fail", "skip"] = option(
        "If the file does not exist: fail stops the job, skip loads nothing", "fail"
    )
    on_unknown: Literal["warn", "ignore", "fail"] = option(
        "For a name that is not a context variable: warn logs it, ignore does not, fail stops the job", "warn"
    )
    on_error: Literal["fail", "skip"] = option(
        "For a value of the wrong type: fail stops the job, skip leaves the variable as it was", "fail"
    )

    def build(self, site: Site) -> Ports:
        loading = Loading(on_unknown=self.on_unknown, on_error=self.on_error)
        if bool(site.inputs) == bool(self.path):
            raise DefinitionError("tContextLoad takes either an input or path=", site.node.type_span)
        if self.path:
            site.wiring.add(
                LoadContextFile(
                    site.name,
                    path=self.path,
                    separator=self.separator or "=",
                    encoding=self.encoding or "utf-8-sig",
                    on_missing=self.on_missing,
                    loading=loading,
                )
            )
        elif len(site.input.columns) < 2:
            raise DefinitionError("tContextLoad needs two columns: a key and a value", site.node.inputs[0].span)
        else:
            input = site.wiring.tap(site.input)
            site.wiring.add(LoadContext(site.name, input, columns=site.input.columns[:2], loading=loading))
        return {}


@dataclass(frozen=True, kw_only=True)
class ContextDump(Component):
    """Give a row of `key` and `value` for each context variable. Passwords are masked."""

    talend_name = "tContextDump"
    family = "Control"
    icon = "variable"
    input_count = (0, 0)
    example = """
        context:
            limit = 100
        values = tContextDump()
        show = tLogRow(values)
    """

    def build(self, site: Site) -> Ports:
        return {"main": site.wiring.start(DumpContext(site.name), (Column("key"), Column("value")))}
