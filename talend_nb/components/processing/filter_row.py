"""Filtering."""

from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.conditions import passes_all
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees


@dataclass(frozen=True, kw_only=True)
class FilterRow(Component):
    """Split rows by a condition.

    Rows that pass every `where` line leave by `filter`. The others, and those for which it is null, leave by `reject`.
    """

    talend_name = "tFilterRow"
    family = "Processing"
    icon = "filter"
    ports = ("filter", "reject")
    body = "lines"
    keys = {"NB_LINE": "int", "NB_LINE_OK": "int", "NB_LINE_REJECT": "int"}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        large = tFilterRow(orders):
            where amount >= 100
        small = tLogRow(large.reject)
    """

    def build(self, site: Site) -> Ports:
        if not site.entries:
            raise DefinitionError("tFilterRow needs a condition", site.node.type_span, "Add a line: where amount > 0")
        rows, scope = site.work()
        kept = passes_all(site.clauses("where", "where amount > 0"), rows, scope, site.problems)
        rows.stop_on_error()
        site.total("NB_LINE_OK", "filter")
        site.total("NB_LINE_REJECT", "reject")
        return {
            "filter": rows.passing(site.input, kept, f"{site.name}.filter"),
            "reject": rows.passing(site.input, trees.negated(kept), f"{site.name}.reject"),
        }
