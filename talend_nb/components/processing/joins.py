"""Components that are one lookup of a tMap."""

from dataclasses import dataclass, replace
from typing import Literal

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.components.processing.map.lookups import look_up
from talend_nb.components.rejects import with_columns
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_value
from talend_nb.expressions.scope import find_name
from talend_nb.language.model.values import Clause, Code, Entry, Field, Option, Section
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import kind


@dataclass(frozen=True, kw_only=True)
class _OneLookup(Component):
    family = "Processing"
    icon = "join"
    input_count = (2, 2)
    main_inputs = 1

    match: Literal["unique", "first", "last", "all"] = option(
        "If several rows match: unique fails if they differ, first or last takes that one, all gives a row for each",
        "unique",
    )

    def section(self, site: Site, entries: tuple[Entry, ...], **options: str | bool) -> Section:
        given = tuple(Option(name, value) for name, value in {"match": self.match, **options}.items())
        return Section("lookup", None, given, entries, header_span=site.node.header_span)

    def side(self, site: Site, name: str, option_name: str, lookup: bool) -> str:
        """SQL for a column that an option names."""
        alias, flow = next(iter((site.lookups if lookup else site.inputs).items()))
        return f"{sql.name(alias)}.{sql.name(site.column(name, option_name, flow)[0])}"


@dataclass(frozen=True, kw_only=True)
class _Joining(_OneLookup):
    ports = ("main", "reject")

    join: Literal["left", "inner"] = option(
        "For a row with no match: left keeps it with nulls, inner sends it to the reject port", "left"
    )
    take: tuple[str, ...] | None = option("The lookup's columns to add; by default all but its keys", None, fixed=True)

    def joined(self, site: Site, section: Section, keys: list[str], dialect: str) -> Ports:
        [(alias, lookup)] = site.lookups.items()
        rows, scope = site.work()
        table, found = look_up(section, alias, site, rows, replace(scope, dialect=dialect), None)
        rows.stop_on_error()
        if self.take is None:
            names = [name for name in table if not find_name(name, keys)]
        else:
            names = [site.column(name, "take", lookup)[0] for name in self.take]
        titles = {f"{alias}_{name}" if find_name(name, site.input.table) else name: table[name] for name in names}
        if clash := next((title for title in titles if find_name(title, site.input.table)), None):
            raise DefinitionError(f'there would be two columns "{clash}"', hint="Choose the lookup's with take=.")
        return {
            "main": rows.flow(with_columns(site.input, ((v.column(t), v.tree) for t, v in titles.items())), found),
            "reject": rows.passing(site.input, trees.negated(found), f"{site.name}.reject"),
        }


@dataclass(frozen=True, kw_only=True)
class Join(_Joining):
    """Add the columns of a second input, matched by key. Its lines are those of a tMap's lookup.

    A column whose name is taken gets the lookup's name in front, as in `customers_name`.
    """

    talend_name = "tJoin"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        customers = tFileInputDelimited(path="customers.csv")
        named = tJoin(orders, customers, join="inner"):
            id = orders.customer_id
        unknown = tLogRow(named.reject)
    """

    nulls_match: bool = option("Let a null key match a null key", False, fixed=True)

    def build(self, site: Site) -> Ports:
        if not site.entries:
            hint = f"Add a line such as: id = {next(iter(site.inputs))}.customer_id"
            raise DefinitionError("tJoin needs a key", site.node.type_span, hint)
        section = self.section(site, site.entries, join=self.join, nulls_match=self.nulls_match)
        return self.joined(site, section, [e.name for e in site.entries if isinstance(e, Field)], site.scope.dialect)


@dataclass(frozen=True, kw_only=True)
class IntervalMatch(_Joining):
    """Add the columns of the lookup's row whose range holds a value. A null end is open. Lines may add keys."""

    talend_name = "tIntervalMatch"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        bands = tFixedFlowInput():
            rows:
                least,below,band
                0,100,small
                100,,large
        banded = tIntervalMatch(orders, bands, column="amount", low="least", high="below")
    """

    column: str = option("The column whose value is looked up in the ranges", fixed=True)
    low: str = option("The lookup's column with the start of each range", fixed=True)
    high: str = option("The lookup's column with the end of each range", fixed=True)
    include_low: bool = option("Count a value equal to the start as inside the range", True, fixed=True)
    include_high: bool = option("Count a value equal to the end as inside the range", False, fixed=True)

    def build(self, site: Site) -> Ports:
        value = self.side(site, self.column, "column", lookup=False)
        low, high = self.side(site, self.low, "low", True), self.side(site, self.high, "high", True)
        test = f"{value} IS NOT NULL AND ({low} IS NULL OR {value} >{'=' * self.include_low} {low})"
        test += f" AND ({high} IS NULL OR {value} <{'=' * self.include_high} {high})"
        section = self.section(site, (*site.entries, Clause("on", Code(test))), join=self.join)
        keys = [self.low, self.high, *(entry.name for entry in site.entries if isinstance(entry, Field))]
        return self.joined(site, section, keys, "sql")


@dataclass(frozen=True, kw_only=True)
class ReplaceList(_OneLookup):
    """Replace the values of a column that a second input lists. Other values stay."""

    talend_name = "tReplaceList"
    icon = "replace"
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        names = tFixedFlowInput():
            rows:
                code,country
                fr,France
        spelt = tReplaceList(customers, names, column="country", search="code", replacement="country")
    """

    column: str = option("The column to change", fixed=True)
    search: str = option("The lookup's column with the values to replace", fixed=True)
    replacement: str = option("The lookup's column with the new values", fixed=True)

    def build(self, site: Site) -> Ports:
        [(alias, lookup)] = site.lookups.items()
        old, new = self.side(site, self.column, "column", False), self.side(site, self.replacement, "replacement", True)
        search = self.side(site, self.search, "search", lookup=True)
        key = Field(site.column(self.search, "search", lookup)[0], value=Code(old), span=site.span_of("search"))
        rows, scope = site.work()
        scope = replace(scope, dialect="sql")
        table, _ = look_up(self.section(site, (key,)), alias, site, rows, scope, None)
        name, before = site.column(self.column, "column")
        if kind(before.type) != kind(site.column(self.replacement, "replacement", lookup)[1].type):
            old, new = f"CAST({old} AS varchar)", f"CAST({new} AS varchar)"
        value = compile_value(Code(f"if({search} IS NULL, {old}, {new})"), scope.with_table(alias, table))
        rows.stop_on_error()
        return {
            "main": rows.flow(with_columns(site.input, [(value.column(name), rows.bind(value.tree, value.type, name))]))
        }
