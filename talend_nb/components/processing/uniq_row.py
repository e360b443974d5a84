"""Finding duplicates."""

from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import keys_by
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_value


@dataclass(frozen=True, kw_only=True)
class UniqRow(Component):
    """Split rows into the first of each key and the rest.

    With no `by` line, whole rows are compared. Case matters, and nulls are equal to each other.
    """

    talend_name = "tUniqRow"
    family = "Processing"
    icon = "unique"
    ports = ("unique", "duplicate")
    reject_ports = ("duplicate",)
    body = "lines"
    keys = {"NB_LINE": "int", "NB_UNIQUES": "int", "NB_DUPLICATES": "int"}
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        once = tUniqRow(customers):
            by lower(name)
        again = tLogRow(once.duplicate)
    """

    def build(self, site: Site) -> Ports:
        rows, scope = site.work()
        keys = [] if site.entries else list(site.input.trees)
        for code in keys_by(site.clauses("by", "by id, lower(email)")):
            with site.problems.attempt():
                value = compile_value(code, scope).as_key()
                value.require_varying(code.span)
                keys.append(rows.bind(value.tree, value.type, f"{site.name} key"))
        rows.stop_on_error()
        numbering = trees.fill("row_number() OVER ()")
        numbering.set("partition_by", [key.copy() for key in keys])
        first = trees.fill("$n = 1", n=rows.window(numbering, "bigint", None, f"{site.name} occurrence"))
        site.total("NB_UNIQUES", "unique")
        site.total("NB_DUPLICATES", "duplicate")
        return {
            "unique": rows.passing(site.input, first, f"{site.name}.unique"),
            "duplicate": rows.passing(site.input, trees.negated(first), f"{site.name}.duplicate"),
        }
