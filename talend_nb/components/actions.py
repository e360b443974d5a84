"""What the components that act, and make no rows, share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.expressions import trees
from talend_nb.expressions.compile import boolean, compile_field, compile_formula
from talend_nb.expressions.scope import Inline, Scope, Value
from talend_nb.language.model.values import Code, Field
from talend_nb.runtime.engine.plan import Action, Formula
from talend_nb.runtime.steps.each_row import EachRow
from talend_nb.runtime.types.schema import Column


def row_owner(node: str) -> str:
    return f"{node} row"


def with_row(scope: Scope, node: str, alias: str, columns: Sequence[Column]) -> Scope:
    """The scope of a component that acts for each row: the columns are read from the state."""
    row = {
        c.name: Value(trees.state(f"{row_owner(node)}.{c.name}", c.type), c.type, c.nullable, c.pattern)
        for c in columns
    }
    return scope.with_table(alias, row)


def computed_once(field: Field, scope: Scope) -> tuple[Column, Formula]:
    """The value of `name: type = expression`, outside any flow."""
    binder = Inline()
    column, value = compile_field(field, replace(scope, binder=binder))
    return column, Formula(trees.to_sql(binder.whole(value.tree)))


def compile_test(code: Code, scope: Scope) -> Formula:
    """A condition that is computed once."""
    formula, type = compile_formula(code, scope, "boolean" if scope.dialect == "java" else None)
    boolean(Value(exp.Null(), type), code)
    return formula


@dataclass(frozen=True, kw_only=True)
class Once(Component):
    """Acts once each time that it is triggered."""

    family = "Control"
    input_count = (0, 0)
    ports: ClassVar[tuple[str, ...]] = ()
    keys = {}

    @abstractmethod
    def action(self, site: Site) -> Action: ...

    def build(self, site: Site) -> Ports:
        site.wiring.add(self.action(site))
        return {}


@dataclass(frozen=True, kw_only=True)
class OnceOrEachRow(Once):
    """Given an input, it acts for each row and passes the rows on. Its options and `site.scope` then see the row."""

    input_count = (0, 1)
    ports = ("main",)
    sees_row = True

    def build(self, site: Site) -> Ports:
        if not site.inputs:
            return super().build(site)
        input, alias = site.wiring.tap(site.input), row_owner(site.name)
        secrets = tuple(column.name for column in site.input.columns if column.is_secret)
        step = EachRow(site.name, input, output=site.name, alias=alias, action=self.action(site), secrets=secrets)
        return {"main": site.wiring.start(step, site.input.columns)}
