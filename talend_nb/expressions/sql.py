"""The SQL front end: any DuckDB scalar expression, with the job's names in scope."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from sqlglot import exp

from talend_nb.errors import Collector, DefinitionError, Span
from talend_nb.expressions import aggregates, reachability, trees
from talend_nb.expressions.aggregates import Call
from talend_nb.expressions.decimals import divide, multiply
from talend_nb.expressions.guards import NULL_IN_NULL_OUT, FailureContext, guarded
from talend_nb.expressions.library.table import TALEND_CLASSES
from talend_nb.expressions.parsing import dotted, is_loop_variable, placed
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import collation_of, type_of
from talend_nb.language.model.values import Code
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import ANY_DECIMAL, BIG_DECIMAL, decimal_digits

CLOCKS = {
    **dict.fromkeys(("now", "current_timestamp", "get_current_timestamp", "transaction_timestamp"), "timestamptz"),
    **dict.fromkeys(("today", "current_date"), "date"),
    **dict.fromkeys(("localtimestamp", "current_localtimestamp"), "timestamp"),
    **dict.fromkeys(("localtime", "current_localtime", "current_time", "get_current_time"), "time"),
}
_CLOCK_NODES = (exp.CurrentTimestamp, exp.CurrentDate, exp.CurrentTime, exp.Localtime, exp.Localtimestamp)
VOLATILE = frozenset({"random", "uuid", "gen_random_uuid", "uuidv4", "uuidv7"})
_NOT_SCALAR = frozenset({"unnest", "unlist", "generate_subscripts", "regexp_split_to_table", "columns"})
_ORDERING = frozenset({"min", "max", "least", "greatest", "median", "quantile", "quantile_disc"})
_CALL_NUMBERS = count()
_SHORT_YEAR = re.compile(r"\s*\d\d?([-/])\d\d?\1\d\d?\b")


def clock_sql(type: str) -> str:
    """The run's start, so that every batch sees the same time."""
    moment = f"CAST({sql.variable('job.started')} AS timestamptz)"
    return moment if type == "timestamptz" else f"CAST(CAST({moment} AS timestamp) AS {type})"


class SqlExpression:
    """Compiles the trees of one piece of text."""

    def __init__(self, code: Code, scope: Scope):
        self.code = code
        self.scope = scope
        self._read: dict[str, Value] = {}
        self._called: dict[int, Tree] = {}
        scope.binder.at(code.span)

    @property
    def failure_context(self) -> FailureContext:
        return FailureContext(self.code, self._read)

    def value(self, tree: Tree) -> Value:
        with placed(self.code):
            copied, counts = isinstance(tree, exp.Column), only_counts(tree)
            tree = self.resolve(tree).unnest()
            same = [
                value for value in self._read.values() if value.tree == tree or (copied and value.type == BIG_DECIMAL)
            ]
            value = same[0] if same else self.finish(tree)
            return replace(value, from_password=False) if counts else value

    def resolve(self, tree: Tree) -> Tree:
        """The tree with the scope's values in place of names."""
        problems = Collector()

        def substitute(node: Tree) -> Tree | None:
            if trees.known_type(node):
                return node.copy()
            with problems.attempt():
                return self._substitute(node, lambda part: trees.replace(part, substitute))
            return exp.Null()

        resolved = trees.replace(tree, substitute)
        problems.raise_any()
        return resolved

    def finish(self, tree: Tree) -> Value:
        """The value of a tree whose names have been resolved."""
        _require_whole_years(tree)
        doubt = self._doubt(tree)
        tree = self._lowered(tree)
        type, collation = type_of(tree), collation_of(tree)
        tree = trees.fill("decode(encode($x))", x=tree) if collation else tree  # which takes the collation off
        value = Value(guarded(tree, type, self.scope, self.failure_context), type, collation=collation, doubt=doubt)
        return value.made_from(self._read.values())

    def _doubt(self, tree: Tree) -> str | None:
        while _keeps_looks(tree):
            tree = next(tree.iter_expressions(), exp.Null())
        return next((value.doubt for value in self._read.values() if value.doubt and value.tree == tree), None)

    def argument(self, tree: Tree) -> Tree:
        """A reference to one argument of an aggregate or a window function."""
        value = self.finish(tree)
        return trees.collated(self.scope.binder.bind(value.tree, value.type, self.scope.label), value.collation)

    def _substitute(self, node: Tree, resolve: Callable[[Tree], Tree]) -> Tree | None:
        _require_scalar(node)
        if isinstance(node, _CLOCK_NODES) or (trees.called(node) in CLOCKS and not node.expressions):
            type = CLOCKS[trees.called(node) or re.sub("^current", "current_", node.key)]
            return trees.typed(trees.fill(clock_sql(type)), type)
        if trees.called(node) == "env" and not self.scope.binder.per_row:
            return self._environment_variable(node)
        if isinstance(node, exp.Anonymous) and (routine := find_name(node.name, self.scope.routines)):
            return self._routine_call(routine, node, resolve)
        if isinstance(node, exp.Column) and not is_loop_variable(node):
            return self._named(node.parts, ordered=_is_ordered(node))
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
            return self._method(node, resolve)
        return None

    def _named(self, parts: list[Tree], ordered: bool = False) -> Tree:
        if any(isinstance(part, exp.Star) for part in parts):
            raise DefinitionError("* stands alone on its line, in an output")
        first, spans = parts[0].name, [self._span(part) for part in parts]
        qualified = len(parts) > 1 and (self.scope.knows(first) or not self._is_column(first))
        value = self.scope.member(first, parts[1].name, *spans[:2]) if qualified else self.scope.bare(first, spans[0])
        self._read[name := ".".join(part.name for part in parts[: 1 + qualified])] = value
        if ordered:
            value.require_order(name, spans[-1])
        tree = trees.collated(trees.typed(trees.atom(value.tree), value.type), value.collation)
        if value.type == BIG_DECIMAL:
            tree = exp.Cast(this=tree, to=exp.DataType.build(ANY_DECIMAL))
        for part in parts[1 + qualified :]:
            tree = trees.call("struct_extract", tree, trees.text(part.name))
        return tree

    def _is_column(self, name: str) -> bool:
        return any(find_name(name, table) for table in self.scope.tables.values())

    def _method(self, node: Tree, resolve: Callable[[Tree], Tree]) -> Tree:
        """DuckDB's `name.upper()` is `upper(name)`."""
        receiver, function = node.this, node.expression
        if not isinstance(function, exp.Anonymous):
            raise DefinitionError("this call cannot be written after a dot", hint="Write function(value, ...).")
        parts = dotted(receiver)
        owners = [*TALEND_CLASSES, *(name.rpartition(".")[0] for name in self.scope.routines)]
        owner = len(parts) == 1 and not self._is_column(receiver.name) and find_name(receiver.name, owners)
        if owner:
            return self._routine_call(f"{owner}.{function.name}", function, resolve)
        return trees.call(function.name, self._named(parts), *map(resolve, function.expressions))

    def _routine_call(self, name: str, function: Tree, resolve: Callable[[Tree], Tree]) -> Tree:
        call = trees.call(name, *map(resolve, function.expressions))
        call.meta["routine"] = next(_CALL_NUMBERS)
        return call

    def _routine(self, node: Tree) -> Tree:
        """A routine tells its own failures, so it must know on which rows it is reached."""
        from talend_nb.expressions.java.work import Work
        from talend_nb.expressions.routines import call_from_sql

        if node.find_ancestor(exp.Lambda, exp.Comprehension):
            raise DefinitionError(f"{node.name} cannot be called inside a lambda")
        if node.meta["routine"] not in self._called:
            outer = self.scope
            try:
                for condition in reachability.conditions(node):
                    self.scope = self.scope.but(when=self.argument(condition))
                work = Work(self.scope)
                value = call_from_sql(work, node.name, list(map(self.finish, node.expressions)), self.code.span)
                work.read = self._read
                work.report(self.code)
            finally:
                self.scope = outer
            self._called[node.meta["routine"]] = trees.typed(trees.atom(value.tree), value.type)
        return self._called[node.meta["routine"]].copy()

    def _environment_variable(self, node: Tree) -> Tree:
        if not 1 <= len(node.expressions) <= 2 or not node.expressions[0].is_string:
            raise DefinitionError("env takes a name in single quotes, and perhaps a default", hint="env('DW_PASSWORD')")
        name = node.expressions[0].name
        missing = trees.call("error", trees.text(f"the environment variable {name} is not set"))
        fallback = self.resolve(node.expressions[1]) if len(node.expressions) > 1 else missing
        return trees.call("coalesce", trees.state(f"env.{name}", "varchar"), fallback)

    def _span(self, identifier: Tree) -> Span:
        start, end = identifier.meta.get("start"), identifier.meta.get("end")
        return self.code.span if start is None or end is None else self.code.span.part(start, end + 1)

    def _lowered(self, tree: Tree) -> Tree:
        """Takes out what cannot be computed in place: windows, random values, and inexact division."""

        def lower(node: Tree) -> Tree | None:
            if trees.known_type(node):
                return node.copy()
            if "routine" in node.meta:
                return self._routine(node)
            if isinstance(node, exp.Window):
                return self._window(node)
            if aggregates.is_aggregate(node, NULL_IN_NULL_OUT):
                name = trees.called(aggregates.core(node))
                raise DefinitionError(f"{name} needs many rows", hint=f"Use tAggregateRow, or {name}(...) over ().")
            if quantified := _quantified(node):
                return trees.fill(quantified[0], x=self._lowered(node.this), items=self._lowered(quantified[1]))
            if trees.called(node) in VOLATILE:  # TRY refuses these
                return self.scope.binder.bind(node.copy(), type_of(node), self.scope.label)
            if isinstance(node, exp.Div | exp.Mul) and not node.find_ancestor(exp.Lambda, exp.Comprehension):
                exactly = divide if isinstance(node, exp.Div) else multiply
                return trees.atom(exactly(self._lowered(node.this), self._lowered(node.expression)))
            return None

        return trees.replace(tree, lower)

    def _window(self, node: Tree) -> Tree:
        def over_all_rows(call: Tree) -> Tree:
            return self.scope.binder.window(call, type_of(call), self.scope.when, self.scope.label)

        return computed(Call.of(node).with_values(self.argument), over_all_rows)


def computed(call: Call, compute: Callable[[Tree], Tree]) -> Tree:
    """The value of an aggregate or a window function. `avg` of decimals is their sum over their count, and exact."""
    tree = call.tree()
    if call.name in ("avg", "mean") and type_of(tree) == "double":
        total = replace(call, name="sum").tree()
        if decimal_digits(type_of(total)):
            return divide(compute(total), compute(replace(call, name="count").tree()))
    return trees.collated(compute(tree), collation_of(tree))


def only_counts(tree: Tree) -> bool:
    """Such a value tells nothing of a password that is worth hiding."""
    return trees.called(aggregates.core(tree)) in ("count", "length", "len", "row_number")


def _require_scalar(node: Tree) -> None:
    """Refuses the SQL that has no place in an expression."""
    if isinstance(node, exp.Query | exp.Table):
        hint = "Use a lookup, a window function such as max(x) over (), or tSQL."
        raise DefinitionError("an expression cannot hold a subquery", hint=hint)
    if isinstance(node, exp.Alias):
        raise DefinitionError("an expression cannot name itself", hint="Write name = expression.")
    if isinstance(node, exp.Placeholder | exp.Parameter):
        raise DefinitionError("an expression takes no parameters", hint="Write context.name, without ${ }.")
    if isinstance(node, exp.EQ | exp.NEQ) and any(isinstance(side, exp.Null) for side in node.iter_expressions()):
        wanted = "is null" if isinstance(node, exp.EQ) else "is not null"
        raise DefinitionError("a comparison with null is never true", hint=f'Write "x {wanted}".')
    if trees.called(node) in _NOT_SCALAR or (
        isinstance(node, exp.Star) and trees.called(node.parent or node) != "count"
    ):
        raise DefinitionError("an expression must give one value for each row", hint="Use tSQL for more.")


def _require_whole_years(tree: Tree) -> None:
    """DuckDB reads '01/04/24' as a day in the year 1."""
    for text in tree.find_all(exp.Literal):
        user = text.parent
        if text.is_string and _SHORT_YEAR.match(text.name) and isinstance(user, exp.Cast | exp.Predicate):
            others = [user] if isinstance(user, exp.Cast) else user.iter_expressions()
            if any(type_of(other).startswith(("date", "timestamp")) for other in others):
                raise DefinitionError(f"'{text.name}' can be read as several dates", hint="Write it as '2024-04-01'.")


def _keeps_looks(node: Tree) -> bool:
    """Whether text that looks like numbers or dates still does after it."""
    return isinstance(node, exp.Paren | exp.Trim) or trees.called(node) in ("nullif", "coalesce", "ifnull", "trim")


def _is_ordered(node: Tree) -> bool:
    """Whether it is asked which of its values is the greater."""
    while node.parent and (_keeps_looks(node.parent) or isinstance(node.parent, exp.Distinct | exp.Order)):
        node = node.parent
    if isinstance(node.parent, exp.Ordered | exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between):
        return True
    name = trees.called(node.parent or node)
    return name in _ORDERING or (node.index == 1 and bool(re.fullmatch(r"arg_?m(in|ax).*|m(in|ax)_by", name)))


def _quantified(node: Tree) -> tuple[str, Tree] | None:
    """For `x = ANY (items)` and its like: the same without DuckDB's subquery, which TRY refuses; and the items."""
    right = node.args.get("expression")
    if type(node) not in trees.SIGNS or right is None:
        return None
    word = right.key if isinstance(right, exp.Any | exp.All) else trees.called(right)
    if word not in ("any", "some", "all") or len(items := list(right.iter_expressions())) != 1:
        return None
    tests = f"list_transform(coalesce($items, []), lambda __item: $x {trees.SIGNS[type(node)]} __item)"
    joined, none = ("AND", "true") if word == "all" else ("OR", "false")
    return f"list_reduce({tests}, lambda a, b: a {joined} b, {none})", items[0]
