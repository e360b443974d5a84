"""On which rows SQL gets as far as a part of an expression."""

from collections.abc import Iterator

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree, fill


def conditions(node: Tree) -> list[Tree]:
    """The tests, outermost first, that must all be true."""
    found: list[Tree] = []
    while node.parent:
        found[:0] = _guards(node, node.parent)
        node = node.parent
    return found


def branch_test(branch: Tree) -> Tree:
    """The condition of an IF or a WHEN. In `CASE x WHEN 1`, that is `x = 1`."""
    subject = branch.parent.this if isinstance(branch.parent, exp.Case) else None
    return branch.this if subject is None else fill("$a = $b", a=subject, b=branch.this)


def _guards(node: Tree, parent: Tree) -> Iterator[Tree]:
    if isinstance(parent, exp.Case) and node.arg_key != "this":
        yield from (fill("$x IS NOT TRUE", x=branch_test(branch)) for branch in parent.args["ifs"][: node.index])
    elif isinstance(parent, exp.If) and node.arg_key != "this":
        yield fill("$x IS TRUE" if node.arg_key == "true" else "$x IS NOT TRUE", x=branch_test(parent))
    elif isinstance(parent, exp.And | exp.Or) and node.arg_key == "expression":
        yield fill("$x IS NOT FALSE" if isinstance(parent, exp.And) else "$x IS NOT TRUE", x=parent.this)
    elif trees.called(parent) == "if" and node.index:
        yield fill("$x IS TRUE" if node.index == 1 else "$x IS NOT TRUE", x=parent.expressions[0])
    elif trees.called(parent) in ("coalesce", "ifnull"):
        yield from (fill("$x IS NULL", x=earlier) for earlier in parent.expressions[: node.index])
