"""What an expression can see, and where its work goes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from sqlglot import exp

from talend_nb.errors import DefinitionError, Span, Unusable, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.types.schema import Column, sql_type
from talend_nb.runtime.types.spelling import Spelling


@dataclass(frozen=True)
class Value:
    """A compiled expression. Its tree never throws; where it would, it is null and the Binder has been told."""

    tree: Tree
    type: str
    nullable: bool = True
    pattern: str | None = None
    collation: str | None = None
    """How it compares. The tree has none, since it would be lost wherever rows pass from one step to the next."""
    from_password: bool = False
    doubt: str | None = None
    untyped: bool = False
    """These three are those of the column that it is a copy of."""

    @staticmethod
    def of(column: Column, tree: Tree) -> Value:
        value = Value(tree, column.type, column.nullable, column.pattern)
        return replace(value, from_password=column.from_password, doubt=column.doubt, untyped=column.untyped)

    @property
    def is_secret(self) -> bool:
        return self.column("").is_secret

    def made_from(self, sources: Iterable[Value]) -> Value:
        """Whatever is made from a secret is one too."""
        if not any(source.is_secret for source in sources):
            return self
        secret = self.column("").as_secret()
        return replace(self, type=secret.type, from_password=secret.from_password)

    def require_order(self, name: str, span: Span | None = None) -> None:
        """As text, 9 comes after 10, and 25/03/24 after 01/04/24."""
        if self.doubt:
            hint = f"It stays text: {self.doubt} If the order of text is what you want, write CAST({name} AS varchar)."
            raise DefinitionError(f"{name} looks like numbers or dates, and would be ordered as text", span, hint)

    def require_varying(self, span: Span | None) -> None:
        """For a key. A name in single quotes is text, and a number is no column's position."""
        if self.tree.is_number or self.tree.is_string:
            raise DefinitionError("this is the same for every row", span, "Name a column, without quotes.")

    @property
    def collated(self) -> Tree:
        return trees.collated(self.tree, self.collation)

    def as_key(self) -> Value:
        """A plain value that is equal to others, and sorts among them, just as this one does."""
        if not self.collation:
            return self
        key = trees.sort_key([exp.Ordered(this=self.collated)])
        return Value(trees.only_when(trees.fill("$x IS NOT NULL", x=self.tree), key), "blob", self.nullable)

    def column(self, name: str) -> Column:
        column = Column(name, "varchar" if self.type == "null" else self.type, self.pattern)
        untyped = self.untyped or self.type == "null"
        return replace(column, from_password=self.from_password, doubt=self.doubt, untyped=untyped)


BROKEN = Value(exp.Null(), "null")
"""Stands for a value that has errors, so that its users are not blamed as well."""


CONDITION = "condition"
"""What is wanted of an expression that decides something, in place of a type. In Java, null then throws."""


class Binder(Protocol):
    """Takes the side results of compiling an expression."""

    per_row: bool
    """Whether failures are told row by row. If not, the SQL may simply throw."""

    def at(self, span: Span) -> None:
        """Is told the place of each expression before it is compiled."""

    def active(self, when: Tree | None) -> Tree | None:
        """The condition under which work that is asked for `when` really counts."""

    def bind(self, tree: Tree, type: str, label: str) -> Tree:
        """A reference to the tree's value, which is then computed once for each row."""

    def fail(self, condition: Tree, message: Tree, label: str) -> None:
        """Rows for which the condition holds fail with the message. Of a row's failures, the first told wins."""

    def window(self, tree: Tree, type: str, when: Tree | None, label: str) -> Tree:
        """A reference to a window function's value over all the rows for which `when` holds."""

    def row_words(self) -> list[Tree]:
        """The pieces of text that name the current row in a message."""

    def sequence(self, name: Tree, start: Tree, step: Tree, when: Tree | None) -> Tree:
        """A reference to the next number of a named sequence, drawn for the rows for which `when` holds."""

    def say(self, channel: str, text: Tree, when: Tree | None) -> None:
        """Prints the text, for the rows for which `when` holds."""

    def recall(self, key: str, type: str) -> Tree | None:
        """A value of the job's state as it is for each row, if the rows change it. Of a global, ask for `Object`."""


class Inline:
    """A Binder for an expression that must be a single piece of SQL, such as an option's value."""

    per_row = False

    def __init__(self, outer: Binder | None = None):
        """`outer` is the binder of the rows that the SQL will see, if there are any."""
        self._outer = outer
        self._failures: list[tuple[Tree, Tree]] = []

    def at(self, span: Span) -> None:
        if self._outer:
            self._outer.at(span)

    def active(self, when: Tree | None) -> Tree | None:
        return when

    def bind(self, tree: Tree, type: str, label: str) -> Tree:
        return tree

    def fail(self, condition: Tree, message: Tree, label: str) -> None:
        self._failures.append((condition, message))

    def window(self, tree: Tree, type: str, when: Tree | None, label: str) -> Tree:
        raise DefinitionError("a window function cannot be used here")

    def row_words(self) -> list[Tree]:
        return []

    def sequence(self, name: Tree, start: Tree, step: Tree, when: Tree | None) -> Tree:
        raise DefinitionError("a sequence cannot be used here", hint="Draw from it in a tMap, tJavaRow or tJava.")

    def say(self, channel: str, text: Tree, when: Tree | None) -> None:
        raise DefinitionError("a routine that prints cannot be used here", hint="Call it in a tMap, tJavaRow or tJava.")

    def recall(self, key: str, type: str) -> Tree | None:
        return self._outer.recall(key, type) if self._outer else None

    def whole(self, tree: Tree) -> Tree:
        """The tree, made to throw where it fails."""
        for condition, message in reversed(self._failures):
            tree = trees.fill("CASE WHEN $c THEN error($m) ELSE $v END", c=condition, m=message, v=tree)
        return tree


Table = Mapping[str, Value]


@dataclass(frozen=True)
class Scope:
    binder: Binder
    state: Mapping[str, Mapping[str, Column]] = field(default_factory=dict)
    """Values that are the same for every row, by owner and name: `context`, `job`, and components' keys."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Columns, by the name of their input. `Var` holds a tMap's variables."""
    dialect: str = "sql"
    when: Tree | None = None
    """The rows for which the expression counts. It cannot fail on others."""
    label: str = "value"
    """What to call the expression's parts in the generated SQL."""
    spelling: Spelling = field(default_factory=Spelling)
    """How text is read where a declaration converts it."""
    owners: Mapping[str, str] = field(default_factory=dict)
    """The runtime's names for owners that go by another here, as the components inside a joblet do."""
    routines: Mapping[str, Any] = field(default_factory=dict)
    """The job's own routines by their full names, each a list of overloads."""
    calling: tuple[Any, ...] = ()
    """The routines whose bodies are being compiled."""
    locals: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The variables that each tJava has declared, as Java terms, in the order in which they run."""
    unfinished: set[str] = field(default_factory=set)
    """The owners whose rows a loop would have made keys of, had it been built."""

    def declarer(self, name: str) -> str | None:
        """The last component to have declared a variable."""
        return next((owner for owner in reversed(self.locals) if name in self.locals[owner]), None)

    def after(self, node: str) -> Scope:
        """The scope just after a component has run."""
        own = self.locals.setdefault(node, {})
        return replace(self, locals={**{k: v for k, v in self.locals.items() if k != node}, node: own})

    def key(self, owner: str, name: str) -> str:
        """The runtime's key for a value of `state`."""
        return f"{self.owners.get(owner, owner)}.{name}"

    def but(self, *, when: Tree | None = None, label: str | None = None) -> Scope:
        """A scope for fewer rows, or under another label."""
        return replace(self, when=trees.all_of(self.when, when), label=label or self.label)

    def with_table(self, name: str, table: Table) -> Scope:
        return replace(self, tables={**self.tables, name: table})

    def knows(self, owner: str) -> bool:
        return bool(find_name(owner, self.tables) or find_name(owner, self.state))

    def member(self, owner: str, name: str, owner_span: Span, span: Span) -> Value:
        """The value of `owner.name`."""
        table_name, state_name = find_name(owner, self.tables), find_name(owner, self.state)
        table, state = self.tables.get(table_name or "", {}), self.state.get(state_name or "", {})
        if found := find_name(name, table):
            if table[found] is BROKEN:
                raise Unusable(name)
            return table[found]
        if found := find_name(name, state):
            column = state[found]
            if self.binder.per_row:
                require_no_secret(column.type, f"{owner}.{name}", span)
            tree = self._state_value(self.key(state_name or owner, found), column.type)
            return Value.of(column, tree)
        if state_name and not table_name and self.owners.get(state_name, state_name) in self.unfinished:
            raise Unusable(name)
        if not table_name and not state_name:
            hint = suggest(
                owner, [*self.tables, *(known for known in ("context", "job") if known in self.state)], "names"
            )
            raise DefinitionError(f'"{owner}" is not known here', owner_span, hint)
        what = "variable" if owner.casefold() in ("var", "context") else "column" if table_name else "key"
        raise DefinitionError(f'{owner} has no {what} "{name}"', span, suggest(name, table or state, f"{what}s"))

    def _state_value(self, key: str, type: str) -> Tree:
        packed = key.startswith("global.")
        if (tree := self.binder.recall(key, "Object" if packed else type)) is None:
            return trees.state(key, type)
        return trees.fill(f"TRY_CAST(substring($x, 2) AS {sql_type(type)})", x=tree) if packed else tree

    def bare(self, name: str, span: Span) -> Value:
        """The value of a column that is named without its input."""
        tables = {owner: table for owner, table in self.tables.items() if owner != "Var"}
        owners = {owner: table[found] for owner, table in tables.items() if (found := find_name(name, table))}
        if len(owners) > 1:
            hint = f"Write {' or '.join(f'{owner}.{span.text}' for owner in owners)}."
            raise DefinitionError(f'more than one input has a column "{name}"', span, hint)
        if owners:
            return next(iter(owners.values()))
        if (declarer := self.declarer(name)) and name in self.state.get(declarer, ()):
            return self.member(declarer, name, span, span)
        hint_text = suggest(name, (column for table in tables.values() for column in table), "columns")
        for owner, known in (("Var", self.tables.get("Var", {})), ("context", self.state.get("context", {}))):
            if found := find_name(name, known):
                hint_text = f'Did you mean "{owner}.{found}"?'
        if span.text.startswith('"') and not (hint_text or "").startswith("Did"):
            hint_text = f"Double quotes name a column. Text takes single quotes: '{name}'."
        subject = f"{next(iter(tables))} has" if len(tables) == 1 else "there is"
        raise DefinitionError(f'{subject} no column "{name}"', span, hint_text)


def find_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one means. As in SQL, case does not matter."""
    if isinstance(known, Mapping) and name in known:
        return name
    return next((other for other in known if other.casefold() == name.casefold()), None)


def require_no_secret(type: str, name: str, span: Span) -> None:
    if type == "password":
        raise DefinitionError(f"{name} is a password", span, "It can be used only in options, so that no row holds it.")
