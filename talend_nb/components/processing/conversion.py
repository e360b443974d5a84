"""Changing the types of columns, and checking that rows would fit a schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from talend_nb.components.base import Ports, Site
from talend_nb.components.options import option
from talend_nb.components.rejects import Rejecting, with_columns
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_declared, as_text, compile_condition, compile_value
from talend_nb.expressions.guards import FailureContext, fail_where
from talend_nb.expressions.scope import Scope, Value
from talend_nb.language.model.values import Clause, Code, Field
from talend_nb.runtime.types.schema import TEXTS, Column, exact_digits, kind


def fields_of(site: Site, schema: str | None) -> list[Field]:
    """The columns of a named schema, and then those of the body."""
    span = site.span_of("schema")
    named = [
        Field(c.name, c.type, c.pattern, c.key, c.nullable, span=span, name_span=span)
        for c in (site.schema(schema) if schema else ())
    ]
    fields = [*named, *(entry for entry in site.entries if isinstance(entry, Field))]
    if not fields and not site.entries:
        raise DefinitionError(f"{site.node.type} needs columns", site.node.type_span, "Add lines such as amount: int")
    return fields


def converted(value: Value, field: Field, scope: Scope) -> tuple[Column, Value]:
    """As a declaration converts, except that a number must keep its value, and a pattern also says how to write."""
    scope = scope.but(label=f"{scope.label}.{field.name}")
    named = replace(field, value=field.value or Code(field.name, span=field.span))
    if field.pattern and kind(value.type) == "moment" and (field.type or "").lower() in (*TEXTS, "string", "text"):
        return as_declared(replace(value, pattern=field.pattern), replace(named, pattern=None), scope)
    column, result = as_declared(value, named, scope)
    if kind(value.type) == "number" and exact_digits(column.type) and value.type != column.type:
        cause = trees.text(f"it does not fit {column.type}")
        message = FailureContext(Code(field.name, span=field.span), {"its value": value}).message(scope, cause)
        fail_where(trees.fill("($a <> $b) IS TRUE", a=value.tree, b=result.tree), scope, message)
    return column, result


def _each_converted(site: Site, schema: str | None, scope: Scope) -> Iterator[tuple[Field, Value, Column, Value]]:
    for field in fields_of(site, schema):
        with site.problems.attempt():
            value = compile_value(field.value, scope) if field.value else scope.bare(field.name, field.name_span)
            yield field, value, *converted(value, field, scope)


@dataclass(frozen=True, kw_only=True)
class ConvertType(Rejecting):
    """Give columns other types. Those that are not named stay as they are.

    Text is read as strictly as in a file. A number that would be rounded is a bad row: round it first if that is meant.
    """

    talend_name = "tConvertType"
    icon = "convert"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        whole = tConvertType(orders):
            amount: int
            ordered: varchar "yyyy-MM"
        other = tLogRow(whole.reject)
    """

    schema: str | None = option("Name of a schema with the columns and their new types", None, kind="schema")

    def build(self, site: Site) -> Ports:
        for entry in (entry for entry in site.entries if not isinstance(entry, Field)):
            site.unexpected(entry, "amount: decimal(10,2)")
        rows, scope = site.work()
        changes = [(column, value.tree) for *_, column, value in _each_converted(site, self.schema, scope)]
        return self.sort_out(site, rows, site.input, with_columns(site.input, changes))


@dataclass(frozen=True, kw_only=True)
class SchemaComplianceCheck(Rejecting):
    """Reject the rows that would not fit a schema, or that fail a `where` line. The others pass unchanged.

    Types, date patterns, `not null` and lengths such as `varchar(10)` are checked.
    """

    talend_name = "tSchemaComplianceCheck"
    icon = "check"
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        checked = tSchemaComplianceCheck(customers):
            name: varchar(4) not null
            where country in ('uk', 'fr')
        wrong = tLogRow(checked.reject)
    """

    schema: str | None = option("Name of the schema to check the rows against", None, kind="schema")

    def build(self, site: Site) -> Ports:
        rows, scope = site.work()
        for field, value, _, _ in _each_converted(site, self.schema, scope):
            if longest := re.fullmatch(r"(?i)(?:var)?char\s*\((\d+)\)", field.type or ""):
                cause = trees.text(f"it is longer than {longest[1]} characters")
                message = FailureContext(Code(field.name, span=field.span), {"its value": value}).message(scope, cause)
                fail_where(trees.fill(f"(length($x) > {longest[1]}) IS TRUE", x=as_text(value)), scope, message)
        for entry in site.entries:
            with site.problems.attempt():
                if isinstance(entry, Clause) and entry.keyword == "where":
                    failed = trees.negated(compile_condition(entry.code, scope))
                    fail_where(failed, scope, FailureContext(entry.code).message(scope))
                elif not isinstance(entry, Field):
                    site.unexpected(entry, "name: varchar(20) not null, or where amount > 0")
        return self.sort_out(site, rows, site.input, with_columns(site.input, ()))
