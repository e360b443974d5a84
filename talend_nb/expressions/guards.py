"""Turns an expression that may throw into a value and a failure.

Errors cannot rest on DuckDB's own: it prunes what is unused, and computes both sides of an AND.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.decimals import has_room
from talend_nb.expressions.scope import Scope, Value
from talend_nb.expressions.trees import Tree, fill
from talend_nb.expressions.types import type_of
from talend_nb.language.model.values import Code
from talend_nb.runtime.types.schema import kind, sql_type
from talend_nb.secrets import MASK

NULL_IN_NULL_OUT = frozenset(
    {"upper", "lower", "ucase", "lcase", "ltrim", "rtrim", "length", "len", "reverse", "md5", "strip_accents",
     "replace", "contains", "starts_with", "ends_with", "prefix", "suffix", "year", "month", "day", "quarter",
     "java_upper", "java_trim"}
)  # fmt: skip
"""Functions that never throw, and give null for null."""

_TOTAL_CALLS = NULL_IN_NULL_OUT | {"concat", "concat_ws", "coalesce", "ifnull", "typeof", "hash"}
_TOTAL_NODES = (
    exp.Literal, exp.Null, exp.Boolean, exp.Paren, exp.Is, exp.DPipe, exp.Trim, exp.Like, exp.ILike, exp.TryCast,
    exp.DataType, exp.DataTypeParam, exp.Case, exp.If, exp.Not, exp.And, exp.Or,
)  # fmt: skip
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Between, exp.In)
_SHOWN_VALUES = 8
UNKNOWN_CAUSE = "a value is out of range, or is not what the expression expects"


@dataclass
class FailureContext:
    """An expression's text and the values that it reads, for the message when it fails on a row."""

    code: Code
    values: Mapping[str, Value] = field(default_factory=dict)

    def message(self, scope: Scope, *cause: Tree) -> Tree:
        """Reads: line 7: a // b fails on row 3 of orders, where a = 5, b = 0."""
        shown = " ".join(self.code.text.split())
        line = f"line {self.code.span.line}: " if self.code.span.text else ""
        pieces = [trees.text(f"{line}{shown[:200]}{'...' * (len(shown) > 200)} fails"), *scope.binder.row_words()]
        for index, (name, value) in enumerate(list(self.values.items())[:_SHOWN_VALUES]):
            pieces += [trees.text(f"{', ' if index else ', where '}{name} = "), shown_value(value)]
        return as_message(*pieces, *([trees.text(": "), *cause] if cause else ()))


def as_message(*pieces: Tree) -> Tree:
    """The pieces as one text, marked as the wording of a failure."""
    tree = trees.call("concat", *pieces)
    tree.meta["message"] = True
    return tree


def shown_value(value: Value) -> Tree:
    if value.is_secret:
        return trees.text(MASK)
    if kind(value.type) == "text":
        return fill("""coalesce('"' || left($x, 80) || '"', 'null')""", x=value.tree)
    return fill("coalesce(CAST($x AS varchar), 'null')", x=value.tree)


def can_throw(tree: Tree) -> bool:
    if trees.known_type(tree):
        return False
    if isinstance(tree, exp.Neg):
        return not isinstance(tree.this, exp.Literal)
    parts = list(tree.iter_expressions())
    if isinstance(tree, _COMPARISONS):  # comparing text with a number casts the text
        total = len(
            {kind(type_of(part)) for part in parts if not isinstance(part, exp.Literal | exp.Null)}
        ) <= 1 and all(kind(type_of(part)) == "number" for part in parts if any(other.is_number for other in parts))
    elif isinstance(tree, exp.And | exp.Or | exp.Not):
        total = all(
            isinstance(part.unnest(), exp.Predicate | exp.Connector) or type_of(part) == "boolean" for part in parts
        )
    elif isinstance(tree, exp.Add | exp.Sub | exp.Mul):
        return any(map(can_throw, parts)) or not has_room(tree)
    else:
        total = isinstance(tree, _TOTAL_NODES) or trees.called(tree) in _TOTAL_CALLS
    return not total or any(map(can_throw, parts))


def guarded(tree: Tree, type: str, scope: Scope, failure_context: FailureContext) -> Tree:
    """A tree with the same value that is null where this one throws. The binder is told of those rows."""
    binder, label = scope.binder, scope.label
    if not binder.per_row or not can_throw(tree):
        return tree
    if any(trees.called(node) == "error" for node in tree.walk()):  # TRY refuses it, and it is meant to end the job
        return trees.typed(trees.only_when(binder.active(scope.when), _short_circuited(tree)), type)
    if tree.key == "cast" and not can_throw(tree.this) and kind(type) in ("number", "moment", "boolean"):
        attempt = exp.TryCast(this=tree.this.copy(), to=tree.args["to"].copy(), safe=True)
        return checked(
            attempt, tree.this, type, scope, failure_context.message(scope, trees.text(f"it does not fit {type}"))
        )
    active = binder.active(scope.when)
    # TRY gives null for a failure. Inside a struct, that can be told from a null result.
    attempt_tree = trees.only_when(active, fill("TRY({'v': $x})", x=_short_circuited(tree)))
    outcome = binder.bind(attempt_tree, f"STRUCT(v {sql_type(type)})", f"{label} attempt")
    failed = trees.all_of(active, fill("$x IS NULL", x=outcome))
    assert failed
    binder.fail(failed, failure_context.message(scope, *_causes(tree)), label)
    return trees.typed(fill("struct_extract($x, 'v')", x=outcome), type)


def checked(attempt: Tree, source: Tree, type: str, scope: Scope, message: Tree) -> Tree:
    """The value of a conversion that gives null when it fails."""
    value = scope.binder.bind(attempt, type, scope.label)
    fail_where(fill("$source IS NOT NULL AND $value IS NULL", source=source, value=value), scope, message)
    return value


def fail_where(condition: Tree, scope: Scope, message: Tree) -> None:
    scope.binder.fail(trees.all_of(scope.binder.active(scope.when), condition) or condition, message, scope.label)


def _causes(tree: Tree) -> list[Tree]:
    """DuckDB keeps its reason to itself under TRY, so the commonest is looked for."""
    divisors = [node.expression for node in tree.find_all(exp.IntDiv, exp.Mod)]
    divisors += [node.meta["divisor"] for node in tree.walk() if "divisor" in node.meta]
    zero = [fill("$x = 0", x=divisor) for divisor in divisors if not can_throw(divisor) and not divisor.is_number]
    other = trees.text(UNKNOWN_CAUSE)
    if condition := zero and trees.any_of(*zero):
        return [fill("CASE WHEN $zero THEN 'division by zero' ELSE $other END", zero=condition, other=other)]
    return [other]


def _short_circuited(tree: Tree, looped: bool = False) -> Tree:
    """`d <> 0 AND n // d > 0` must not divide by zero. Only CASE keeps DuckDB from trying."""

    def lazily(node: Tree) -> Tree | None:
        if not isinstance(node, exp.And | exp.Or):
            return None
        untyped = looped or bool(node.find_ancestor(exp.Lambda, exp.Comprehension))  # as a loop's variable is
        if not untyped and not can_throw(node.expression):
            return None
        decisive = "false" if isinstance(node, exp.And) else "true"
        operands = [_short_circuited(operand.copy(), untyped) for operand in node.flatten()]
        rest = (trees.all_of if isinstance(node, exp.And) else trees.any_of)(*operands)
        tests = [exp.If(this=fill(f"$x IS {decisive}", x=operand), true=fill(decisive)) for operand in operands[:-1]]
        return exp.Case(ifs=tests, default=rest)

    return trees.replace(tree, lazily)
