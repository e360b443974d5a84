"""`where` lines."""

from collections.abc import Iterable
from dataclasses import replace

from talend_nb.errors import Collector
from talend_nb.expressions import trees
from talend_nb.expressions.compile import compile_condition
from talend_nb.expressions.scope import Scope
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Clause
from talend_nb.planner.rows import Rows


def passes_all(clauses: Iterable[Clause], rows: Rows, scope: Scope, problems: Collector) -> Tree | None:
    """Whether a row is in the scope and passes every clause. Each sees only the rows that passed those above."""
    passed = scope.when
    for clause in clauses:
        with problems.attempt():
            test = compile_condition(clause.code, replace(scope, when=passed))
            passed = rows.flag(trees.all_of(passed, test), scope.label)
    return passed
