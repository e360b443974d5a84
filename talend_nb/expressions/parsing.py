"""A SQL expression's text to its tree, and errors to their place in that text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from talend_nb.errors import DefinitionError, JobError, each
from talend_nb.expressions import trees
from talend_nb.expressions.dialect import DIALECT
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Code


@contextmanager
def placed(code: Code) -> Iterator[None]:
    """Gives errors that have no place that of the expression."""
    try:
        yield
    except JobError as error:
        for one in each(error):
            missing = re.match(r"there is no function (\w+)", one.message)
            found = missing and re.search(rf"\b{missing[1]}\b", code.text, re.IGNORECASE)
            one.span = one.span or (code.span.part(*found.span()) if found else code.span)
        raise
    except RecursionError:
        hint = "Split it over several variables or components."
        raise DefinitionError("this expression is too long or too deep", code.span, hint) from None


def parse(code: Code) -> Tree:
    with placed(code):
        try:
            found = DIALECT.parser().parse_into(exp.Expr, _tokens(code.text), code.text)
        except SqlglotError as error:
            raise _syntax_error(code, error) from None
        if len(found) != 1 or found[0] is None:
            raise DefinitionError("one expression is expected here", code.span)
        return _untangled(found[0])


def _tokens(text: str) -> list[Token]:
    """After a dot, as in DuckDB, a keyword is a name: `trips.from`."""
    tokens = DIALECT.tokenize(text)
    for before, token in pairwise(tokens):
        if before.token_type == TokenType.DOT and text[token.start : token.end + 1].isidentifier():
            token.token_type, token.text = TokenType.VAR, text[token.start : token.end + 1]
    return tokens


def _syntax_error(code: Code, error: SqlglotError) -> DefinitionError:
    if not isinstance(error, ParseError):
        return DefinitionError("a quote or comment in this expression is not closed", code.span)
    details = error.errors[0] if error.errors else {}
    lines = code.text.splitlines(keepends=True)
    end = sum(map(len, lines[: (details.get("line") or 1) - 1])) + (details.get("col") or len(code.text))
    span = code.span.part(max(0, end - len(details.get("highlight") or code.text)), end)
    expected = re.match(r"Expect(?:ing|ed) ([^\w\s]|[A-Z]+\b)", details.get("description") or "")
    hint = f'Expected "{expected[1]}".' if expected else "Look for a missing operand, operator or comma."
    return DefinitionError("this is not a SQL expression", span, hint)


def _untangled(tree: Tree) -> Tree:
    """sqlglot takes the names in `COLLATE nocase.noaccent` for a column, and none before `.upper()` for one."""
    root = exp.Paren(this=tree)
    for node in reversed(list(tree.find_all(exp.Collate, exp.Dot))):
        right = node.expression
        if isinstance(node, exp.Collate):
            node.set("expression", exp.var(right.name if right.is_string else trees.to_sql(right)))
        elif isinstance(right, exp.Anonymous) and not (dotted(node.this) and not is_loop_variable(node.this)):
            for name in [one for one in node.this.walk(prune=dotted) if _stands_for_a_column(one)]:
                parts = [part.copy() for part in reversed(dotted(name))]
                name.replace(exp.Column(**dict(zip(("this", "table", "db", "catalog"), parts, strict=False))))
            node.replace(exp.Anonymous(this=right.this, expressions=[node.this, *right.expressions]))
    return root.this.pop()


def _stands_for_a_column(node: Tree) -> bool:
    parent = node.parent
    labels = isinstance(parent, exp.Column | exp.Dot | exp.ColumnDef | exp.DataType) or (
        node.arg_key == "this" and isinstance(parent, exp.PropertyEQ | exp.Kwarg | exp.Anonymous)
    )
    return bool(dotted(node)) and not labels and not is_loop_variable(node)


def dotted(node: Tree) -> list[Tree]:
    """The names of `a` or `a.b.c`, where they are no column; none for anything else."""
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    return parts if all(isinstance(part, exp.Identifier) for part in parts) else []


def is_loop_variable(node: Tree) -> bool:
    """Whether it starts with the `x` of `[x + 1 for x in list]` or of `lambda x: x + 1`."""
    first = (node.parts if isinstance(node, exp.Column) else dotted(node))[0].name
    while loop := node.find_ancestor(exp.Comprehension, exp.Lambda):
        variables = loop.expressions or [loop.expression, loop.args.get("position")]
        if first in (variable.name for variable in variables if variable):
            return True
        node = loop
    return False
