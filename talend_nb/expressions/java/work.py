"""Gathers the SQL of some Java, and the ways in which it can throw."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.guards import FailureContext, fail_where
from talend_nb.expressions.java.terms import BOXES, Term, constant, sql_type_of, term, text_tree
from talend_nb.expressions.scope import Scope, Value
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Code
from talend_nb.runtime.types.schema import sql_type
from talend_nb.runtime.types.spelling import JOB_ZONE

Part = Term | Tree
_CHEAP = (exp.Column, exp.Literal, exp.Null, exp.Boolean)


def _filled(template: str, parts: dict[str, Part]) -> Tree:
    return trees.fill(template, **{name: p.tree if isinstance(p, Term) else p for name, p in parts.items()})


class Work:
    def __init__(self, scope: Scope):
        self.scope = scope
        self.when: Tree | None = None
        """The rows on which Java gets as far as the code being compiled."""
        self.present: frozenset[Tree] = frozenset()
        """Values that are known not to be null there."""
        self.read: dict[str, Value] = {}
        self._failures: list[tuple[Tree, Tree]] = []

    def sql(self, template: str, type: str, /, **parts: Part) -> Term:
        """A value of a Java type. One that ends in ! is never null."""
        held = {n: self.hold(p) if isinstance(p, Term) and template.count(f"${n}") > 1 else p for n, p in parts.items()}
        return term(_filled(template, held), type.rstrip("!"), nullable=type not in BOXES and "!" not in type)

    def hold(self, value: Term) -> Term:
        """The same value, computed once however often it is used."""
        inner = value.tree.this if isinstance(value.tree, exp.Cast | exp.Neg | exp.Paren) else value.tree
        if isinstance(inner, _CHEAP) or trees.called(inner) == "getvariable" or value.constant is not None:
            return value
        return replace(value, tree=self.scope.binder.bind(value.tree, sql_type(value.sql), self.scope.label))

    def fail(self, template: str, cause: str, shown: Term | None = None, /, **parts: Part) -> None:
        """Java throws where the condition holds. `cause` starts with the exception's class."""
        message = text_tree(cause)
        if shown and not self.has_secret:
            message = trees.fill("""concat($m, ' "', left($x, 80), '"')""", m=message, x=shown.tree)
        self.throw(_filled(template, parts), message)

    def throw(self, condition: Tree | None, message: Tree) -> None:
        self._failures.append((trees.all_of(self.when, condition) or exp.true(), message))

    def required(self, value: Term, exception: str = "NullPointerException") -> Term:
        """The value, for a use that throws if it is null."""
        if value.nullable and value.tree not in self.present:
            self.present |= {value.tree}
            value = self.hold(value)
            self.fail("$x IS NULL", f"{exception}: {value.source or 'a value'} is null", x=value)
        return replace(value, nullable=False)

    def checked(self, value: Term, cause: str, shown: Term | None = None) -> Term:
        """The value of SQL that gives null where Java throws."""
        value = self.hold(value)
        self.fail("$x IS NULL", cause, shown, x=value)
        return replace(value, nullable=False)

    def python(self, function: str, type: str, *arguments: Term | str | int) -> Term:
        """Calls a function of runtime/java, only on the rows that need it."""
        given = [(one if isinstance(one, Term) else constant(one)).tree for one in arguments]
        tree = trees.call(f"python_{function}", *given)
        if sql_type(sql := sql_type_of(type)) != "varchar":
            tree = trees.fill(f"TRY_CAST({'CAST($x AS json)' if type.endswith('[]') else '$x'} AS {sql})", x=tree)
        return term(trees.only_when(self.reached, tree), type)

    @property
    def zone(self) -> Term:
        """The job's time zone, for the functions on dates."""
        return self.sql(JOB_ZONE, "String!")

    @property
    def reached(self) -> Tree | None:
        return self.scope.binder.active(trees.all_of(self.scope.when, self.when))

    @property
    def unthrown(self) -> Tree | None:
        """The rows on which nothing has thrown so far."""
        thrown = trees.any_of(*(condition for condition, _ in self._failures))
        return trees.fill("$x IS NOT TRUE", x=thrown) if self._failures and thrown else None

    @property
    def has_secret(self) -> bool:
        return any(value.is_secret for value in self.read.values())

    @contextmanager
    def under(self, condition: Term, outcome: bool = True) -> Iterator[None]:
        """Compiles code that Java reaches only if a condition, which should be held, comes out this way."""
        before = self.when, self.present
        when = trees.all_of(self.when, condition.tree if outcome else trees.negated(condition.tree))
        self.when = self.hold(term(when, "boolean")).tree if self.when is not None and when is not None else when
        self.present |= condition.present_if.get(outcome, frozenset())
        try:
            yield
        finally:
            self.when, self.present = before

    @contextmanager
    def elsewhere(self, scope: Scope) -> Iterator[None]:
        """Compiles code whose SQL goes to another binder, such as a loop's body."""
        before = self.scope, self.when, self.present, self._failures
        self.scope, self.when, self._failures = scope, None, []
        try:
            yield
        finally:
            self.scope, self.when, self.present, self._failures = before

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Keeps earlier failures from those who take the failures of this code."""
        before, self._failures = self._failures, []
        try:
            yield
        finally:
            self._failures = before + self._failures

    def take_exception(self) -> Term | None:
        """The first exception thrown since the last call, null on rows with none; None if there can be none."""
        failures, self._failures = self._failures, []
        if not failures:
            return None
        tree = exp.Case(ifs=[exp.If(this=condition.copy(), true=cause.copy()) for condition, cause in failures])
        return term(self.scope.binder.bind(tree, "varchar", f"{self.scope.label} exception"), "String")

    def report(self, code: Code) -> None:
        """Makes rows fail where the code has thrown."""
        if exception := self.take_exception():
            message = FailureContext(code, self.read).message(self.scope, exception.tree)
            fail_where(trees.fill("$x IS NOT NULL", x=exception.tree), self.scope, message)


def fixed(value: Term, what: str) -> Any:
    """The value of an argument that must be known when the job is compiled."""
    if value.constant is None:
        raise DefinitionError(f"{what} must be written out here", hint="It cannot come from a column or a variable.")
    return value.constant
