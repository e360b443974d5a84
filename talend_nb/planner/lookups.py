"""Lookups: the query that prepares one, and its join to each batch."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.guards import NULL_IN_NULL_OUT, as_message, shown_value
from talend_nb.expressions.scope import Value
from talend_nb.expressions.trees import Tree, to_sql
from talend_nb.planner.frame import ROW_NUMBER, Flow, Frame
from talend_nb.planner.layout import indent, select
from talend_nb.planner.ranges import with_sorted_ranges
from talend_nb.runtime.steps.queries import Query, Shortcut
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import carrier
from talend_nb.runtime.types.sql import ROW

MATCH_HINT = 'Choose with match="first" or match="last", or keep every match with match="all".'
_KEY_HINT = 'Add a key under it, such as id = orders.customer_id. To pair all rows with all, state match="all".'


@dataclass(eq=False)
class Lookup:
    """A flow made ready to be joined. Its columns take names of the frame that it is joined to."""

    node: str
    alias: str
    flow: Flow
    name: str
    """The flow that its preparation gives."""
    match: str
    nulls_match: bool
    table: dict[str, Value] = field(default_factory=dict)
    position: Tree = field(default_factory=exp.Null)
    keys: list[str] = field(default_factory=list)
    """Names in `table`."""
    has_condition: bool = False
    one_row: bool = False
    """Whether a second row is an error, since nothing says which rows belong together."""
    values: dict[str, Tree] = field(default_factory=dict)
    """What it offers, as trees over the columns of its input."""
    used: set[str] = field(default_factory=set)
    reload: str | None = None
    sets: dict[str, Value] = field(default_factory=dict)
    """The keys of the state that a row sets before it is reloaded."""

    def enter(self, frame: Frame) -> None:
        for column in self.flow.columns:
            name = frame.names.new(f"{self.alias}.{column.name}")
            self.values[name] = trees.reference(column.name, carrier(column.type))
            self.table[column.name] = Value.of(replace(column, nullable=True), trees.reference(name, column.type))
        name = frame.names.new(f"{self.alias} row")
        self.values[name], self.position = ROW_NUMBER, trees.reference(name, "bigint")

    @property
    def key_names(self) -> list[str]:
        return [name for key in self.keys for name in trees.names_in(self.table[key].tree)]

    @property
    def offered(self) -> list[str]:
        """The columns that its preparation gives."""
        return [name for name in self.values if name in self.used or name in self.key_names] or list(self.values)[-1:]

    @property
    def found(self) -> Tree:
        """Whether a joined row has a match."""
        marker = self.table[self.keys[0]].tree if self.keys and not self.nulls_match else self.position
        return trees.fill("$x IS NOT NULL", x=marker)

    def condition_sql(self, condition: Tree) -> str:
        return to_sql(with_sorted_ranges(condition, self.values))

    def preparation(self, input: str) -> Query:
        """Of rows that share a key it keeps only those that can match."""
        keys, every = list(map(sql.name, self.keys)), [sql.name(column.name) for column in self.flow.columns]
        present = [] if self.nulls_match else [f"{key} IS NOT NULL" for key in keys]
        source = f"FROM {sql.name(input)}"
        tests, refusal = list(present), None
        if self.match == "unique" or (self.match != "all" and not self.has_condition):
            group = ", ".join(every if self.has_condition else keys) or "()"
            tests.append(
                f"{ROW} IN (SELECT {'max' if self.match == 'last' else 'min'}({ROW}) {source} GROUP BY {group})"
            )
        if self.match == "unique" and not self.has_condition:
            refusal = self._refusal(source + _where(present), ", ".join(keys) or "()", ", ".join(every))
        if self.one_row:
            refusal = f"SELECT {to_sql(self.complaint)}, {sql.literal(self.hint)} {source} HAVING count(*) > 1"
        columns = {name: to_sql(self.values[name]) for name in self.offered}
        query = Query(self.node, (input,), self.name, select(columns, source + _where(tests)), refusal)
        if not keys or tests == present:
            return query
        repeat = f"SELECT 1 {source}{_where(present)}\nGROUP BY {', '.join(keys)} HAVING count(*) > 1 LIMIT 1"
        return replace(query, shortcut=Shortcut(unless=repeat, sql=select(columns, source + _where(present))))

    @property
    def hint(self) -> str:
        return _KEY_HINT if self.one_row else MATCH_HINT

    @property
    def complaint(self) -> Tree:
        """The message for a row of its input whose key other rows have too."""
        if self.one_row:
            return as_message(trees.text(f"the lookup {self.alias} has no key, and more than one row"))
        pieces = [trees.text(f"the lookup {self.alias} has differing rows")]
        for index, key in enumerate(self.keys):
            shown = shown_value(Value(trees.reference(key, self.table[key].type), self.table[key].type))
            pieces += [trees.text(f"{',' if index else ' for'} {key} = "), shown]
        return as_message(*pieces)

    def _refusal(self, source: str, keys: str, every: str) -> str:
        return "\n".join(
            [
                f"SELECT {to_sql(self.complaint)},",
                f"    {sql.literal(MATCH_HINT)}",
                source,
                f"GROUP BY {keys} HAVING min(row({every})) IS DISTINCT FROM max(row({every}))",
                f"ORDER BY min({ROW}) LIMIT 1",
            ]
        )


def _where(tests: Sequence[str]) -> str:
    return "\nWHERE " + "\n    AND ".join(tests) if tests else ""


@dataclass(eq=False)
class LookupJoin:
    """A left join that gives each row one match at most."""

    lookup: Lookup
    condition: Tree
    level: int
    count: str | None = None
    """The name of the number of matches, where a condition decides them and one has to be picked."""
    key: str | None = None
    """The column of the rows that it matches on, if one plain column is all that it matches on."""
    when: Tree | None = None
    """The rows that look anything up, where `key` is given."""

    @property
    def offers(self) -> Collection[str]:
        return [*self.lookup.values, *([self.count] if self.count else [])]

    def adopt(self, name: str, tree: Tree, frame: Frame) -> bool:
        """Moves a tree into the lookup's preparation, if it needs only the lookup and is null for a miss."""
        names, values = trees.names_in(tree), self.lookup.values
        if not names or not names <= values.keys() or not _null_for_null(tree):
            return False
        values[name] = trees.replace(
            tree, lambda node: values[node.name].copy() if isinstance(node, exp.Column) else None
        )
        frame.levels[name] = self.level
        return True

    def with_pick(self, source: str, rows: str) -> str:
        """The rows, each with the position of the match that it takes, where one has to be picked.

        They are read once: DuckDB would keep rows that are read twice, and then has only a quadratic range join.
        """
        if not self.count:
            return source
        position = to_sql(self.lookup.position)
        pick = f"{'max' if self.lookup.match == 'last' else 'min'}({position}) AS {self._pick}"
        count = f"count({position}) AS {sql.name(self.count)}"
        query = f"SELECT {rows}.*, {pick}, {count}\nFROM {source}\n{self._on_condition}\nGROUP BY ALL"
        return f"(\n{indent(query)}\n) AS {rows}"

    @property
    def clause(self) -> str:
        picked = f"LEFT JOIN {sql.name(self.lookup.name)} ON {to_sql(self.lookup.position)} = {self._pick}"
        return picked if self.count else self._on_condition

    @property
    def _pick(self) -> str:
        return sql.name(f"{self.lookup.name} pick")

    @property
    def _on_condition(self) -> str:
        return f"LEFT JOIN {sql.name(self.lookup.name)} ON {self.lookup.condition_sql(self.condition)}"

    @property
    def reads(self) -> set[str]:
        return trees.names_in(self.condition, self.lookup.position if self.count else None)


def _null_for_null(tree: Tree) -> bool:
    return all(
        isinstance(node, exp.Column | exp.Identifier | exp.Literal | exp.Trim | exp.Paren)
        or trees.called(node) in NULL_IN_NULL_OUT
        for node in tree.walk()
    )
