"""Java that runs once, as an action."""

from __future__ import annotations

import re
from dataclasses import is_dataclass, replace

from sqlglot import exp

from talend_nb.components.base import Site
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.java.names import PRINTED, TRUE
from talend_nb.expressions.java.program import STATE, WRITTEN, Program, loaded, stored
from talend_nb.expressions.java.statements import FAILURE, Statements
from talend_nb.expressions.java.syntax import Syntax, parse_statements
from talend_nb.expressions.java.terms import Term, blank
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.nested import Nested
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.scope import Scope
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Code
from talend_nb.runtime.steps.actions.code import JavaStatement, Script
from talend_nb.runtime.steps.stateful import Effects, Write
from talend_nb.runtime.types.schema import Column


def script(site: Site, code: Code | None) -> Script:
    """Each statement is a query. Variables lie in the job's state between them, where later components find them."""
    if code is None:
        return Script(site.name)
    lines = []
    with placed(code):
        for node in parse_statements(code).children:
            lines += _line(site, node, site.scope.after(site.name))
    return Script(site.name, tuple(lines))


def _line(site: Site, node: Syntax, scope: Scope) -> list[JavaStatement]:
    binder = Nested()
    work = Work(replace(scope, binder=binder))
    program = Program(work, site.declare_global)
    helpers = {name: value for name, value in scope.locals.get(site.name, {}).items() if value.is_helper}
    program.values |= helpers
    Statements(work, program, keeps_exceptions=True).statement(node)
    columns: dict[str, Tree] = {}
    writes = []

    def column(name: str, value: Term) -> str:
        columns[name := f"{name} {len(columns) + 1}"] = trees.cast(value.tree, value.sql)
        return name

    for key, value in program.entries(STATE).items():
        written = program.values[WRITTEN + key]
        writes.append(Write(key, column(key, value), None if written == TRUE else column("set", written)))
    for name, value in program.values.items():
        if " " not in name:
            _declare(site, name, value := value if value.is_helper else stored(work, value))
            writes += [] if value.is_helper else [Write(scope.key(site.name, name), column(name, value))]
    printed = {channel: column(channel, text) for channel, text in program.entries(PRINTED).items()}
    failure = None if program.values[FAILURE] == blank("String") else column("failure", program.values[FAILURE])
    return [JavaStatement(binder.select(columns), Effects(tuple(writes), printed), failure)] if columns else []


def _declare(site: Site, name: str, value: Term) -> None:
    if value.is_helper and not _is_fixed(value.constant):
        hint = "Use it in the statement that makes it, or put both inside { }."
        raise DefinitionError(f"{name} is made from values that are not written out, and so cannot be kept", hint=hint)
    if not value.is_helper:
        site.job.known[site.name][name] = Column(name, value.sql)
        reading = loaded(trees.state(site.scope.key(site.name, name), value.sql), value)
        steady = value.type == "String" and not _is_assigned(name, site)  # so that it can serve as a pattern or a key
        value = replace(reading, constant=value.constant if steady else None)
    site.scope.locals.setdefault(site.name, {})[name] = value


def _is_assigned(name: str, site: Site) -> bool:
    """Whether any code in the job may change the variable after its declaration."""
    uses = re.findall(
        rf"(?:\+\+|--)\s*{re.escape(name)}\b|\b{re.escape(name)}\s*(?:\+\+|--|[-+*/%&|^<>]*=(?!=))",
        site.node.span.document.text,
    )
    return len(uses) > 1


def _is_fixed(value: object) -> bool:
    """Whether a helper object holds nothing that only its own query can compute."""
    if isinstance(value, Term):
        return not value.tree.find(exp.Column)
    parts = value if isinstance(value, tuple) else vars(value).values() if is_dataclass(value) else ()
    return all(map(_is_fixed, parts))
