"""Sorting."""

import re
from dataclasses import dataclass

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import keys_by
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_value
from talend_nb.runtime.types.schema import ANY_DECIMAL, BIG_DECIMAL

_KEY = re.compile(r"(?P<value>.+?)(?:\s+(?P<way>asc|desc))?(?:\s+nulls\s+(?P<nulls>first|last))?", re.I | re.S)
_EXAMPLE = "by day desc nulls last, id"


@dataclass(frozen=True, kw_only=True)
class SortRow(Component):
    """Sort rows by columns or expressions.

    Equal rows keep their order. As in Talend, null counts as the smallest value unless `nulls first` or `nulls last`
    says otherwise, and `Z` comes before `a`.
    """

    talend_name = "tSortRow"
    family = "Processing"
    icon = "sort"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        sorted = tSortRow(orders):
            by amount desc nulls last, id
    """

    def build(self, site: Site) -> Ports:
        if not site.entries:
            raise DefinitionError("tSortRow needs something to sort by", site.node.type_span, f"Add a line: {_EXAMPLE}")
        rows, scope = site.work()
        order = []
        for code in keys_by(site.clauses("by", _EXAMPLE)):
            with site.problems.attempt():
                key = _KEY.fullmatch(code.text.lower())
                assert key
                value = compile_value(code.part(0, len(code.text) - len(key[0]) + key.end("value")), scope).as_key()
                value.require_order(code.text[: key.end("value")], code.span)
                value.require_varying(code.span)
                descending = key["way"] == "desc"
                nulls_first = key["nulls"] == "first" if key["nulls"] else not descending
                tree = rows.bind(value.tree, value.type, f"{site.name} key")
                numbers = (trees.fill(f"TRY_CAST($x AS {type})", x=tree) for type in ("double", ANY_DECIMAL))
                for one in numbers if value.type == BIG_DECIMAL else [tree.copy()]:
                    order.append(exp.Ordered(this=one, desc=descending or None, nulls_first=nulls_first))
        rows.sort(order)
        return {"main": rows.passing(site.input)}
