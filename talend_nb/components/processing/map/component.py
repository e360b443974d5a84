"""The tMap component."""

from collections.abc import Sequence
from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.conditions import passes_all
from talend_nb.components.processing.map.lookups import LookupOptions, announce_globals, look_up
from talend_nb.components.processing.map.outputs import OutputOptions, Outputs
from talend_nb.components.processing.map.variables import with_variables, written_by
from talend_nb.errors import DefinitionError
from talend_nb.expressions.scope import Scope
from talend_nb.language.model.job import Node
from talend_nb.language.model.values import Clause, Entry, Field, Input, Section


def _sections(entries: Sequence[Entry], keyword: str) -> list[Section]:
    return [entry for entry in entries if isinstance(entry, Section) and entry.keyword == keyword]


@dataclass(frozen=True, kw_only=True)
class Map(Component):
    """Join lookups, compute columns, and route rows to several outputs.

    For each row, in this order: the `where` lines drop it or let it in, the lookups are joined from top to bottom,
    the variables are computed, and it goes to every output whose `where` it passes.
    """

    talend_name = "tMap"
    family = "Processing"
    icon = "map"
    body = "lines"
    sections = {"lookup": LookupOptions, "var": None, "output": OutputOptions}
    keys = {}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        customers = tFileInputDelimited(path="customers.csv")
        enrich = tMap(orders):
            lookup customers(join="inner", match="last"):
                id = orders.customer_id
            var:
                gross = orders.amount * 1.2
            output big:
                where Var.gross >= 100
                orders.id
                name = upper(customers.name)
                gross: decimal(10,2) = Var.gross
            output small(catch="filter"):
                orders.id
            output unknown(catch="lookup"):
                orders.*
    """

    @classmethod
    def port_roles(cls, entries: Sequence[Entry]) -> dict[str, bool]:
        outputs = _sections(entries, "output")
        return {o.subject.node: any(option.name == "catch" for option in o.options) for o in outputs if o.subject}

    @classmethod
    def lookup_inputs(cls, entries: Sequence[Entry]) -> list[Input]:
        return [section.subject for section in _sections(entries, "lookup") if section.subject]

    @classmethod
    def announce(cls, entries: Sequence[Entry], scope: Scope) -> None:
        for section in _sections(entries, "lookup"):
            announce_globals(section, scope)

    @classmethod
    def row_writes(cls, node: Node, entries: Sequence[Entry], scope: Scope) -> set[str]:
        fields = (entry for section in _sections(entries, "var") for entry in section.entries)
        return {key for field in fields if isinstance(field, Field) for key in written_by(field, scope)}

    def build(self, site: Site) -> Ports:
        wheres = [entry for entry in site.entries if isinstance(entry, Clause) and entry.keyword == "where"]
        for entry in site.entries:
            if not isinstance(entry, Section) and entry not in wheres:
                site.unexpected(entry, 'put columns under "output out:"')
        if not _sections(site.entries, "output"):
            raise DefinitionError(
                "tMap needs an output", site.node.type_span, 'Add "output out:" with columns under it.'
            )
        outputs = Outputs(_sections(site.entries, "output"), site)
        rows, scope = site.work()
        if (admitted := passes_all(wheres, rows, scope, site.problems)) is not None:
            rows.keep(admitted, site.name)
        rows.catches = outputs.catch_errors
        joined, aliases = None, iter(site.lookups)
        for section in _sections(site.entries, "lookup"):
            if not section.subject:
                raise DefinitionError("a lookup needs an input", section.header_span, "For example: lookup customers:")
            table, joined = look_up(section, alias := next(aliases), site, rows, scope, joined)
            scope = scope.with_table(alias, table)
        return outputs.build(rows, with_variables(_sections(site.entries, "var"), site, rows, scope), joined)
