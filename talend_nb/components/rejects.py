"""Components in which a row can fail, and then leaves by a reject port."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.planner.frame import Flow
from talend_nb.planner.rows import Rows
from talend_nb.runtime.engine.skips import ReportRejects
from talend_nb.runtime.types.schema import Column

MESSAGE = Column("errorMessage")


def with_columns(flow: Flow, changes: Iterable[tuple[Column, Tree]]) -> list[tuple[Column, Tree]]:
    """The flow's columns, with each change in the place of the column of its name, or else at the end."""
    pairs = [*zip(flow.columns, flow.trees, strict=True), *changes]
    return list({column.name.casefold(): (column, tree) for column, tree in pairs}.values())


@dataclass(frozen=True, kw_only=True)
class Rejecting(Component):
    family = "Processing"
    ports = ("main", "reject")
    body = "lines"

    on_error: Literal["fail", "skip"] = option(
        "For a bad row, if the reject port is not linked: fail stops the job, skip drops the row", "fail"
    )

    def sort_out(self, site: Site, rows: Rows, input: Flow, columns: Iterable[tuple[Column, Tree]]) -> Ports:
        """Rejected rows keep the columns that they came with, and gain errorMessage."""
        if "reject" not in site.linked and self.on_error == "fail":
            rows.stop_on_error()
        elif "reject" not in site.linked:
            site.wiring.add(ReportRejects(site.name))
        error = rows.take_error() or rows.bind(trees.cast(exp.Null(), "varchar"), "varchar", f"{site.name} error")
        fine = trees.fill("$x IS NULL", x=error)
        return {
            "main": rows.flow(columns, fine),
            "reject": rows.flow(with_columns(input, [(MESSAGE, error)]), trees.negated(fine), f"{site.name}.reject"),
        }
