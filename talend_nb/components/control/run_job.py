"""Child jobs."""

from dataclasses import dataclass

from talend_nb.components.actions import computed_once
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, JobError, each, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.scope import find_name
from talend_nb.runtime.control.children import RunChild
from talend_nb.runtime.engine.plan import Formula
from talend_nb.runtime.engine.stores import Recall
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class RunJob(Component):
    """Run another job, and give the rows of its tBufferOutput, if it has one.

    Each line is `name = expression`, and sets a context variable of that job.
    """

    talend_name = "tRunJob"
    family = "Reuse"
    icon = "job"
    input_count = (0, 0)
    body = "lines"
    keys = {"NB_LINE": "int", "CHILD_RETURN_CODE": "int", "CHILD_EXCEPTION_STACKTRACE": "varchar"}
    spellings = {**dict.fromkeys(("path", "name", "child"), "job"), "transmit_whole_context": "transmit_context"}
    example = """
        big = tRunJob(job="big_orders.tjob"):
            least = 100
        show = tLogRow(big)
    """

    job: str = option(
        "The job to run: another cell's job by name, or a file such as \"load.tjob\", relative to this job's folder",
        kind="path",
        fixed=True,
    )
    context: str | None = option(
        'The context to run it in, such as "Prod". By default this job\'s, if it has one so named, or else its own '
        "default",
        None,
    )
    transmit_context: bool = option("Pass this job's context values to the child's variables of the same names", False)
    die_on_child_error: bool = option("Fail this job if the child job fails", True)

    def build(self, site: Site) -> Ports:
        try:
            child = site.job.child(self.job, site.name)
            params = self._params(child.variables, site)
            plan, columns = child.compile(self.context, params, site)
        except JobError as error:
            for one in each(error):
                one.span = one.span or site.span_of("job")
            raise
        site.wiring.add(
            RunChild(site.name, plan=plan, context=self.context, params=params, die=self.die_on_child_error)
        )
        if columns:
            return {"main": site.wiring.start(Recall(site.name, store=site.name, columns=columns, clear=True), columns)}
        if site.linked:
            raise DefinitionError(f"{plan.name} returns no rows", site.span_of("job"), "Give it a tBufferOutput.")
        site.total("NB_LINE")
        return {}

    def _params(self, variables: dict[str, Column], site: Site) -> dict[str, Formula]:
        params = {
            name: Formula(trees.to_sql(trees.state(f"context.{name}", column.type)))
            for name, column in site.scope.state["context"].items()
            if self.transmit_context and name in variables
        }
        for field in site.assignments("file = files.CURRENT_FILEPATH", required=False):
            with site.problems.attempt():
                if (name := find_name(field.name, variables)) is None:
                    hint = suggest(field.name, variables, "variables")
                    raise DefinitionError(f'{self.job} has no context variable "{field.name}"', field.name_span, hint)
                params[name] = computed_once(field, site.scope)[1]
                if variables[name].type == "password" and not sql.variables_in(params[name]):
                    hint = "Pass a password variable of this job, or env('NAME')."
                    raise DefinitionError(f"{name} is a password, and would be exported", field.name_span, hint)
        site.problems.raise_any()
        return params
