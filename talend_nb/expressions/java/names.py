"""What the names in Java code stand for, as far as the code has run."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from talend_nb.errors import DefinitionError, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.java.conversions import assigned, cast, either, joined
from talend_nb.expressions.java.syntax import Syntax, name_of
from talend_nb.expressions.java.terms import VOID, Term, constant, from_value, term
from talend_nb.expressions.java.work import Work, fixed
from talend_nb.expressions.library.calls import evaluate
from talend_nb.expressions.library.formats import formatted
from talend_nb.expressions.scope import Scope, find_name
from talend_nb.runtime.java.objects import EVERY_GLOBAL
from talend_nb.runtime.types.sql import variable

T = TypeVar("T")
_JOB_VALUES = {"jobName": "name", "contextStr": "context", "pid": "run_id", "rootPid": "run_id", "fatherPid": "run_id"}


def global_key(scope: Scope, name: str) -> str:
    """The key of the job's state that `globalMap.get(name)` reads."""
    if name not in scope.state.get("global", ()):
        for owner, keys in scope.state.items():
            if owner not in ("context", "job") and name.startswith(owner) and name[len(owner) + 1 :] in keys:
                return scope.key(owner, name[len(owner) + 1 :])
    return f"global.{name}"


def _key_to_read(scope: Scope, name: str) -> str:
    """A key that Talend's component may set, and that ours does not, would be null without a word."""
    key, parts = global_key(scope, name), re.fullmatch(r"(t[A-Z]\w*?_\d+)_([A-Z_]+)", name)
    if parts and key.startswith("global.") and parts[1] in scope.state and name not in scope.state["global"]:
        error = DefinitionError(
            f'{parts[1]} has no key "{parts[2]}"', hint=suggest(parts[2], scope.state[parts[1]], "keys")
        )
        raise error.about(f"{parts[1].rpartition('_')[0]}: {parts[2]}")
    return key


class JavaNames:
    """For an expression, which can change only its local variables. `sealed` code sees nothing else."""

    SERVICES = ("globalMap", "context", "System.out", "System.err", "log")

    def __init__(self, work: Work, values: dict[str, Term] | None = None, in_class: str = "", sealed: bool = False):
        self.work = work
        self.values = values or {}
        self.in_class = in_class
        """The class of methods that are called without one."""
        self._sealed = sealed

    def is_value(self, name: str) -> bool:
        return name in self.values

    def bare(self, node: Syntax) -> Term:
        name, scope = node.text, self.work.scope
        if name in self.values:
            return self.values[name]
        if not self._sealed:
            if owner := scope.declarer(name):
                return self.local(owner, name)
            if name in _JOB_VALUES:
                return replace(term(trees.state(f"job.{_JOB_VALUES[name]}", "varchar"), "String"), nullable=False)
            if any(find_name(name, table) for table in scope.tables.values()):
                self.work.read[name] = value = scope.bare(name, node.span)
                return from_value(value)
        columns = [f"{owner}.{column}" for owner, table in scope.tables.items() for column in table]
        variables = [f"context.{variable}" for variable in scope.state.get("context", ())]
        known = [one for one in self.values if one.isidentifier()]
        raise DefinitionError(
            f'"{name}" is not known here', node.span, suggest(name, [*known, *columns, *variables], "names")
        )

    def local(self, owner: str, name: str) -> Term:
        """A variable that a tJava has declared."""
        local: Term = self.work.scope.locals[owner][name]
        if local.is_helper or local.constant is not None:
            return local
        tree = self.work.scope.binder.recall(self.work.scope.key(owner, name), local.sql)
        return local if tree is None else replace(local, tree=tree)

    def member(self, owner: Syntax, field: Syntax) -> Term:
        scope = self.work.scope
        if own := self.values.get(f"{owner.text}.{field.text}"):
            return own
        known = next(iter(scope.tables), owner.text) if owner.text == "input_row" else owner.text
        value = scope.member(owner.text if scope.knows(owner.text) else known, name_of(field), owner.span, field.span)
        self.work.read[f"{owner.text}.{field.text}"] = value
        return from_value(value)

    def assign(self, target: Syntax, value: Term) -> Term:
        if target.kind == "field_access" and f".{self.work.scope.label}".endswith(f".{target.text}"):
            known = self.before(target.text, value)  # the column being computed, which takes the final value anyway
            return self.set(target.text, assigned(self.work, value, known.type) if known else value)
        if target.text not in self.values:
            hint = "Write == to compare. tJava and tJavaRow can set variables."
            raise DefinitionError("an expression cannot assign to this", target.span, hint)
        return self.set(target.text, assigned(self.work, value, self.values[target.text].type))

    def set(self, name: str, value: Term) -> Term:
        self.values[name] = value = value if value.is_helper else self.work.hold(replace(value, present_if={}))
        return value

    def require_no_secret(self) -> None:
        """Called before a value is kept."""

    def before(self, name: str, like: Term) -> Term | None:
        """What an entry of `values` is until something sets it; None for a local variable."""
        owner, _, field = name.partition(".")
        value = self.work.scope.tables.get(owner, {}).get(field)
        return from_value(value) if value else None

    def branch(self, test: Term, compile: Callable[[], T], outcome: bool = True) -> T:
        """Compiles code that runs only if the test comes out this way."""
        start = dict(self.values)
        with self.work.under(test, outcome):
            result = compile()
        self.merge(test, *((self.values, start) if outcome else (start, self.values)))
        return result

    def merge(self, test: Term, first: dict[str, Term], second: dict[str, Term]) -> None:
        """Takes the first values where the test holds, and the second elsewhere."""
        self.values = {}
        for name, like in (first | second).items():
            one, other = first.get(name) or self.before(name, like), second.get(name) or self.before(name, like)
            if one and other:
                if one is other or (one == other and not one.is_helper):
                    self.values[name] = one
                else:
                    self.set(name, either(self.work, test, one, other))

    def global_value(self, key: str) -> Term:
        tree = self.work.scope.binder.recall(key, "Object")
        return term(trees.fill(f"java_object({variable(key)})") if tree is None else tree, "Object")

    def any_global(self, key: Term) -> Term:
        """What a computed key finds."""
        self.work.scope.binder.recall(EVERY_GLOBAL, "varchar")
        pointer = "'/' || replace(replace($key, '~', '~0'), '/', '~1')"
        found = f"json_extract_string(CAST({variable(EVERY_GLOBAL)} AS varchar), {pointer})"
        return self.work.sql(found, "Object", key=evaluate(self.work, '"" + x', x=key))

    def service(self, owner: str, name: Syntax, arguments: Sequence[Term]) -> Term:
        """A call on globalMap, the context or the console."""
        call, work = (owner, name.text, len(arguments)), self.work
        if call in (("globalMap", "get", 1), ("globalMap", "containsKey", 1), ("globalMap", "getOrDefault", 2)):
            key = arguments[0].constant
            value = (
                self.any_global(arguments[0]) if key is None else self.global_value(_key_to_read(work.scope, str(key)))
            )
            text = {"get": "x", "containsKey": "x != null", "getOrDefault": "x == null ? other : x"}[name.text]
            return evaluate(work, text, x=value, other=cast(work, arguments[-1], "Object"))
        if owner == "context" and name.text.startswith("get") and len(arguments) == (name.text == "getProperty"):
            key = fixed(arguments[0], "the name") if arguments else name.text[3:]
            self.work.read[f"context.{key}"] = found = work.scope.member(owner, key, name.span, name.span)
            return evaluate(work, 'x == null ? null : "" + x' if arguments else "x", x=from_value(found))
        raise DefinitionError(
            f"{owner}.{name.text} cannot be used here", name.span, "tJava and tJavaRow can print and put."
        )

    def stateful_call(self, name: str, arguments: Sequence[Term]) -> Term | None:
        """A routine that only statements can call, if this is one."""
        return None


TRUE, FALSE = constant(True), constant(False)


PRINTED = "printed "
"""How the entries of `values` start that hold what has been printed."""


class PrintingNames(JavaNames):
    """For statements, which can print."""

    def before(self, name: str, like: Term) -> Term | None:
        return constant("") if name.startswith(PRINTED) else super().before(name, like)

    def service(self, owner: str, name: Syntax, arguments: Sequence[Term]) -> Term:
        work, method = self.work, name.text
        if owner.startswith("System.") and method in ("print", "println", "printf", "format") and arguments:
            text = formatted(work, *arguments) if "f" in method else joined(work, arguments[:1])
            return self.print(owner[-3:], text, "\n" * (method == "println"))
        if owner.startswith("System.") and method in ("println", "flush"):
            return self.print(owner[-3:], constant(""), "\n" * (method == "println"))
        return super().service(owner, name, arguments)

    def print(self, channel: str, value: Term, end: str = "") -> Term:
        before = self.values.get(PRINTED + channel, constant(""))
        self.set(PRINTED + channel, joined(self.work, [before, value, constant(end)]))
        return VOID

    def entries(self, kind: str) -> dict[str, Term]:
        return {name.removeprefix(kind): value for name, value in self.values.items() if name.startswith(kind)}
