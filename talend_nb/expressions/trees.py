"""Building, parsing and printing sqlglot trees in DuckDB's dialect."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.parsers.duckdb import DuckDBParser

from talend_nb.runtime import sql
from talend_nb.runtime.schema import carrier, sql_type

Tree = exp.Expr

_SPECIAL_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")
_ATOMS = (exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Anonymous, exp.Cast, exp.Case, exp.Struct)


class Verbatim(DuckDB):
    """Leaves every call as it was written. sqlglot would otherwise swap functions for others that it deems equal."""

    class Parser(DuckDBParser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar = {name: DuckDBParser.FUNCTION_PARSERS[name] for name in _SPECIAL_SYNTAX}


DIALECT = Verbatim()


def to_sql(tree: Tree) -> str:
    return DIALECT.generate(tree, comments=False, normalize_functions=False)


@lru_cache(maxsize=2048)
def _parsed(text: str) -> Tree:
    [tree] = DIALECT.parse(text)
    assert tree
    return tree


def fill(template: str, **parts: Tree) -> Tree:
    """The tree of our own SQL, with the parts in place of `$name`."""
    return replace(
        _parsed(template), lambda node: atom(parts[node.name]) if isinstance(node, exp.Placeholder) else None
    )


def replace(tree: Tree, substitute: Callable[[Tree], Tree | None]) -> Tree:
    """A copy in which each outermost node that has a substitute is replaced by it."""
    return tree.transform(lambda node: node if (new := substitute(node)) is None else new)


def atom(tree: Tree) -> Tree:
    """A copy that can stand as an operand of anything."""
    return tree.copy() if isinstance(tree, _ATOMS) else exp.Paren(this=tree.copy())


def call(function: str, *arguments: Tree) -> Tree:
    return exp.Anonymous(this=function, expressions=[argument.copy() for argument in arguments])


def called(tree: Tree) -> str:
    """The name of the function that the node calls, in lower case; empty if it is no call."""
    return tree.name.lower() if isinstance(tree, exp.Anonymous) else ""


def text(value: str) -> Tree:
    return exp.Literal.string(value)


def cast(tree: Tree, type: str) -> Tree:
    return fill(f"CAST($x AS {sql_type(type)})", x=tree)


def typed(tree: Tree, type: str) -> Tree:
    """Marks a tree as a finished value: its type is known, and it cannot throw."""
    tree.meta["known_type"] = type
    return tree


def known_type(tree: Tree) -> str | None:
    type: str | None = tree.meta.get("known_type")
    return type


def reference(name: str, type: str) -> Tree:
    """A column of the rows being worked on."""
    column = exp.column(name, quoted=True)
    return typed(column if carrier(type) == sql_type(type) else cast(column, type), type)


def referenced_name(tree: Tree) -> str | None:
    """The column's name, if the tree is just a `reference`."""
    type = known_type(tree)
    inner = tree.this if isinstance(tree, exp.Cast) and type and carrier(type) != sql_type(type) else tree
    return inner.name if type and isinstance(inner, exp.Column) and known_type(inner) in (None, type) else None


def names_in(*trees: Tree | None) -> set[str]:
    """The columns that the trees refer to."""
    return {name for tree in trees if tree for node in tree.walk() if (name := referenced_name(node))}


def state(key: str, type: str) -> Tree:
    """A value of the job's state, such as `context.since`."""
    return typed(cast(fill(sql.variable(key)), type), type)


def all_of(*conditions: Tree | None) -> Tree | None:
    """None stands for a condition that always holds."""
    present = [condition for condition in conditions if condition is not None]
    return reduce(lambda a, b: fill("$a AND $b", a=a, b=b), present) if present else None


def any_of(*conditions: Tree | None) -> Tree | None:
    present = [condition for condition in conditions if condition is not None]
    if len(present) < len(conditions):
        return None
    return reduce(lambda a, b: fill("$a OR $b", a=a, b=b), present) if present else exp.false()


def negated(condition: Tree | None) -> Tree:
    return exp.false() if condition is None else fill("NOT $x", x=condition)


def only_when(condition: Tree | None, value: Tree) -> Tree:
    return value if condition is None else exp.Case(ifs=[exp.If(this=condition.copy(), true=value.copy())])
