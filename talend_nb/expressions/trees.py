"""Building, parsing and printing sqlglot trees in DuckDB's dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import Any

from sqlglot import exp
from sqlglot.errors import ErrorLevel, UnsupportedError

from talend_nb.errors import DefinitionError
from talend_nb.expressions.dialect import DIALECT
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import carrier, sql_type

Tree = exp.Expr

SIGNS: dict[type[Tree], str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=", exp.EQ: "=", exp.NEQ: "<>"}
_ATOMS = (exp.Column, exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Anonymous, exp.Cast, exp.Case, exp.Struct)
_COLLATIONS = {"nocase": "lower", "noaccent": "strip_accents", "nfc": "nfc_normalize"}
_WHOLE_OR_NOTHING = "Compute it in a tSQL, which runs a query just as it is written."


def to_sql(tree: Tree) -> str:
    try:
        return DIALECT.generate(tree, comments=False, normalize_functions=False, unsupported_level=ErrorLevel.RAISE)
    except UnsupportedError as error:
        raise DefinitionError(f"a part of this expression cannot be used: {error}", hint=_WHOLE_OR_NOTHING) from None


def parts(node: Tree, *names: str) -> list[Any]:
    """The named arguments of a node that is to be rebuilt. Any other would be lost, and so is an error."""
    if any(value and name not in names for name, value in node.args.items()):
        raise DefinitionError(f"this form of {node.key.upper()} cannot be used here", hint=_WHOLE_OR_NOTHING)
    return [node.args.get(name) for name in names]


@lru_cache(maxsize=2048)
def _parsed(text: str) -> Tree:
    [tree] = DIALECT.parse(text)
    assert tree
    return tree


def fill(template: str, **given: Tree) -> Tree:
    """The tree of our own SQL, with what is given in place of `$name`."""
    return replace(
        _parsed(template), lambda node: atom(given[node.name]) if isinstance(node, exp.Placeholder) else None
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


def collated(tree: Tree, collation: str | None) -> Tree:
    return exp.Paren(this=exp.Collate(this=atom(tree), expression=exp.var(collation))) if collation else tree


def sort_key(order: Sequence[Tree]) -> Tree:
    """Bytes that compare as the items of an ORDER BY do, collations included."""
    arguments = []
    for key in order:
        way = f"{'DESC' if key.args.get('desc') else 'ASC'} NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"
        arguments += [_collation_applied(key.this), text(way)]
    return call("create_sort_key", *arguments)


def _collation_applied(tree: Tree) -> Tree:
    """As DuckDB applies one for a comparison, which it does not for a sort key."""
    if not isinstance(node := tree.unnest(), exp.Collate):
        return tree
    names, tree = node.expression.name.lower().replace('"', "").split("."), node.this
    functions = [_COLLATIONS[name] for name in reversed(names) if name in _COLLATIONS]
    languages = [name for name in names if name not in (*_COLLATIONS, "binary", "c", "posix")]
    for function in (*functions, *(f"icu_collate_{name.removeprefix('icu_')}" for name in languages)):
        tree = call(function, tree)
    return tree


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


def conjuncts(tree: Tree) -> Iterator[Tree]:
    """The reverse of `all_of`."""
    tree = tree.unnest()
    for part in tree.flatten() if isinstance(tree, exp.And) else [tree]:
        yield from conjuncts(part) if isinstance(part, exp.And) else [part]


def negated(condition: Tree | None) -> Tree:
    return exp.false() if condition is None else fill("NOT $x", x=condition)


def only_when(condition: Tree | None, value: Tree) -> Tree:
    return value if condition is None else exp.Case(ifs=[exp.If(this=condition.copy(), true=value.copy())])
