"""A Binder for SQL that must stand alone, and yet uses values more than once."""

from __future__ import annotations

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.scope import Binder, Inline
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import sql_type


class Nested(Inline):
    """Its values become columns of nested SELECTs. Inside a loop, `outer` is the binder of the code around it."""

    def __init__(self, outer: Binder | None = None):
        super().__init__(outer)
        self.depth: int = getattr(outer, "depth", 0) + 1
        self.per_row = bool(outer and outer.per_row)
        self.trees: list[Tree] = []
        self._known: dict[str, str] = {}
        self._levels: dict[str, int] = {}
        self._lets: dict[str, str] = {}

    def column(self, name: str, type: str) -> Tree:
        """The brackets keep it from being taken for a column of the rows outside."""
        return trees.typed(exp.Paren(this=exp.column(name, quoted=True)), type)

    def bind(self, tree: Tree, type: str, label: str) -> Tree:
        text = trees.to_sql(tree if isinstance(tree, exp.Cast) or type == "null" else trees.cast(tree, sql_type(type)))
        if text not in self._known or trees.called(tree) in ("random", "uuid"):
            self._known[text] = name = f"value {self.depth}.{len(self._lets) + 1}"
            self._levels[name] = 1 + max(
                (self._levels.get(one.name, 0) for one in tree.find_all(exp.Column)), default=0
            )
            self._lets[name] = text
            self.trees.append(tree)
        return self.column(self._known[text], type)

    def select(self, columns: dict[str, Tree], source: str = "(SELECT 1)") -> str:
        for level in range(1, max(self._levels.values(), default=0) + 1):
            lets = (f"{text} AS {sql.name(name)}" for name, text in self._lets.items() if self._levels[name] == level)
            source = f"(SELECT *, {', '.join(lets)} FROM {source})"
        listed = ", ".join(f"{trees.to_sql(tree)} AS {sql.name(name)}" for name, tree in columns.items())
        return f"SELECT {listed} FROM {source}"

    def whole(self, tree: Tree) -> Tree:
        tree = super().whole(tree)
        return verbatim(f"({self.select({'value': tree})})", []) if self._lets else tree


def verbatim(text: str, parts: list[Tree]) -> Tree:
    """SQL as it is, in a node that still shows which columns the parts of it use."""
    columns = {node for part in parts for node in part.find_all(exp.Column)}
    return exp.Var(this=text, expressions=[column.copy() for column in sorted(columns, key=lambda column: column.name)])
