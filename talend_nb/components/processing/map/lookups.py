"""The `lookup` sections of a tMap."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, cast

from sqlglot import exp

from talend_nb.components.base import Site
from talend_nb.components.conditions import passes_all
from talend_nb.components.options import configure, option
from talend_nb.errors import DefinitionError, JobError, Span
from talend_nb.expressions import trees
from talend_nb.expressions.compile import boolean, compile_field, compile_value
from talend_nb.expressions.guards import FailureContext, fail_where
from talend_nb.expressions.java.terms import or_blank
from talend_nb.expressions.scope import Inline, Scope, Table, Value, find_name
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import common_type, declared_column, type_of
from talend_nb.language.bodies import line
from talend_nb.language.model.values import Clause, Code, Field, Section
from talend_nb.planner.lookups import MATCH_HINT, Lookup
from talend_nb.planner.rows import Joined, Rows
from talend_nb.runtime.types.schema import Column, exact_digits

_EXAMPLE = "id = orders.customer_id, on orders.day >= rates.since, or where customers.active"


@dataclass(frozen=True, kw_only=True)
class LookupOptions:
    join: Literal["left", "inner"] = option(
        'For a row with no match: left keeps it with nulls, inner sends it only to outputs with catch="lookup"', "left"
    )
    match: Literal["unique", "first", "last", "all"] | None = option(
        "If several rows match: unique fails if they differ, first or last takes that one, all gives a row for each."
        " By default unique; with no key, a second lookup row fails",
        None,
    )
    nulls_match: bool = option("Let a null key match a null key", False, fixed=True)
    reload: Literal["each_row", "each_key"] | None = option(
        "Load the lookup again for each_row, or for each_key: each new value of its set lines. By default it is "
        "loaded once",
        None,
    )
    keep_unmatched: bool = option(
        "In a left lookup with no key, keep a row even if no lookup row passes the where line. Talend drops it",
        True,
        fixed=True,
    )


def look_up(
    section: Section, alias: str, site: Site, rows: Rows, scope: Scope, alive: Tree | None
) -> tuple[Table, Tree | None]:
    """Joins one lookup to the rows that are `alive`. Gives its columns, and the rows that are still alive after it."""
    options = configure(LookupOptions, "lookup", section.options, site.scope, section.header_span)
    fields, ons, wheres, sets = _lines(section, site)
    match = options.match or ("unique" if fields or ons else "all")
    is_cross = match == "all" and not fields and not ons and options.join == "left"
    if is_cross and options.keep_unmatched:
        ons, wheres = wheres, []  # Talend skips the failing rows of a cross join
    scope = scope.but(when=alive, label=alias)
    lookup = rows.lookup(site.lookups[alias], alias, match, options.nulls_match)
    lookup.one_row = match == "all" and not options.match and not sets  # a row's own load is its match
    lookup.reload = options.reload
    _set_globals(sets, lookup, site, scope)
    joined = _join(fields, ons, lookup, site, rows, scope, alive, match, options.nulls_match)
    table, found = lookup.table, joined.found
    if wheres:
        inside = scope.with_table(alias, table).but(when=found)
        found = passes_all(wheres, rows, inside, site.problems) or found
        if is_cross:
            rows.keep(trees.fill("$a OR NOT $b", a=found, b=joined.found), f"{alias} passed")
        table = {name: _blanked(value, found, rows, f"{alias}.{name}") for name, value in table.items()}
    if scope.dialect == "java":
        required = {column.name for column in site.lookups[alias].columns if not column.nullable}
        table = {name: or_blank(value) if name in required else value for name, value in table.items()}
    return table, rows.flag(found, f"{alias} found") if options.join == "inner" else alive


def _set_globals(sets: list[Clause], lookup: Lookup, site: Site, scope: Scope) -> None:
    for clause in sets:
        with site.problems.attempt():
            if not lookup.reload:
                hint = f'Write lookup {lookup.alias}(reload="each_row"): or reload="each_key".'
                raise DefinitionError("this lookup is loaded once, so no row can set a value for it", clause.span, hint)
            column, value = compile_field(_setting(clause), scope)
            lookup.sets[site.declare_global(column)] = value


def _join(
    fields: list[Field],
    ons: list[Clause],
    lookup: Lookup,
    site: Site,
    rows: Rows,
    scope: Scope,
    alive: Tree | None,
    match: str,
    nulls_match: bool,
) -> Joined:
    """Joins by the keys and the `on` lines."""
    alias, keys, on = lookup.alias, [], None
    for field in fields:
        with site.problems.attempt():
            keys.append(_key(field, lookup, scope))
    for name, value in keys:
        if value.collation:  # the lookup's rows are told apart without it, so it is part of the condition
            own = replace(lookup.table[name], collation=value.collation).as_key().tree
            test = "$a IS NOT DISTINCT FROM $b" if nulls_match else "$a = $b"
            on = trees.all_of(on, trees.fill(test, a=own, b=rows.bind(value.as_key().tree, "blob", f"{alias} key")))
    for clause in ons:
        with site.problems.attempt():
            on = trees.all_of(on, _join_condition(clause.code, scope.with_table(alias, lookup.table)))
    joined = rows.join(lookup, [key for key in keys if not key[1].collation], on, alive)
    if joined.count is not None and match == "unique":
        cause = trees.text(f"differing rows of {alias} match. {MATCH_HINT}")
        failure_context = FailureContext(
            ons[0].code if ons else fields[0].value or Code(alias), {f"{alias}.{name}": value for name, value in keys}
        )
        fail_where(trees.fill("($n > 1) IS TRUE", n=joined.count), scope, failure_context.message(scope, cause))
    return joined


def _lines(section: Section, site: Site) -> tuple[list[Field], list[Clause], list[Clause], list[Clause]]:
    fields, clauses = [], {"on": list[Clause](), "where": list[Clause](), "set": list[Clause]()}
    for entry in section.entries:
        if isinstance(entry, Field) and entry.value and not entry.type:
            fields.append(entry)
        elif isinstance(entry, Clause) and entry.keyword in clauses:
            clauses[entry.keyword].append(entry)
        else:
            site.unexpected(entry, _EXAMPLE)
    return fields, clauses["on"], clauses["where"], clauses["set"]


def _setting(clause: Clause) -> Field:
    field = line(clause.code.part(len("global.")))
    if not isinstance(field, Field) or not field.value:
        raise DefinitionError("this line sets no value", clause.span, "For example: set global.id = orders.customer_id")
    return field


def announce_globals(section: Section, scope: Scope) -> None:
    """The components that feed a lookup are built before it, and read its values as text unless they have a type."""
    known = cast(dict[str, Column], scope.state["global"])
    for entry in section.entries:
        if isinstance(entry, Clause) and entry.keyword == "set":
            with suppress(JobError):  # building the tMap reports that
                field = _setting(entry)
                if field.type or not find_name(field.name, known):
                    known[field.name] = declared_column(field, scope.dialect) if field.type else Column(field.name)


def _key(field: Field, lookup: Lookup, scope: Scope) -> tuple[str, Value]:
    assert field.value
    own = Scope(scope.binder, tables={lookup.alias: lookup.table})
    column = own.member(lookup.alias, field.name, field.name_span, field.name_span)
    value = compile_value(field.value, scope)
    _require_alike(column.type, value.type, f"{lookup.alias}.{field.name}", field.value.text, field.span)
    return find_name(field.name, lookup.table) or field.name, value


def _join_condition(code: Code, scope: Scope) -> Tree:
    binder = Inline(scope.binder)
    tree = boolean(compile_value(code, replace(scope, binder=binder, when=None)), code)
    for equality in tree.find_all(exp.EQ, exp.NullSafeEQ):
        if all(trees.names_in(side) for side in equality.iter_expressions()):
            _require_alike(type_of(equality.this), type_of(equality.expression), "one side", "...", code.span)
    return binder.whole(tree)


def _require_alike(first: str, second: str, first_name: str, second_text: str, span: Span) -> None:
    """Comparing unlike types casts one of them, so that 1220 would match both '1220' and '01220'."""
    if second != "null" and not (exact_digits(first) and exact_digits(second)) and not common_type(first, second):
        message = f"these keys are of unlike types: {first_name} is {first}, and the other is {second}"
        raise DefinitionError(message, span, f"Say how they compare, such as with CAST({second_text} AS {first}).")


def _blanked(value: Value, found: Tree, rows: Rows, label: str) -> Value:
    return replace(value, tree=rows.bind(trees.only_when(found, value.tree), value.type, label))
