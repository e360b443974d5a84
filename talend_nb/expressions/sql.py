"""The SQL front end: any DuckDB scalar expression, with the job's names in scope."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, pairwise

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from talend_nb.errors import Collector, DefinitionError, JobError, Span, each
from talend_nb.expressions import aggregates, reach, trees
from talend_nb.expressions.decimals import divide, multiply
from talend_nb.expressions.guards import NULL_IN_NULL_OUT, Witness, guarded
from talend_nb.expressions.library.table import TALEND_CLASSES
from talend_nb.expressions.scope import Scope, Value, spelt
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.model.values import Code
from talend_nb.runtime import sql
from talend_nb.runtime.schema import ANY_DECIMAL, BIG_DECIMAL, decimal_digits

CLOCKS = {
    **dict.fromkeys(("now", "current_timestamp", "get_current_timestamp", "transaction_timestamp"), "timestamptz"),
    **dict.fromkeys(("today", "current_date"), "date"),
    **dict.fromkeys(("localtimestamp", "current_localtimestamp"), "timestamp"),
    **dict.fromkeys(("localtime", "current_localtime", "current_time", "get_current_time"), "time"),
}
_CLOCK_NODES = (exp.CurrentTimestamp, exp.CurrentDate, exp.CurrentTime, exp.Localtime, exp.Localtimestamp)
VOLATILE = frozenset({"random", "uuid", "gen_random_uuid", "uuidv4", "uuidv7"})
_NOT_SCALAR = frozenset({"unnest", "unlist", "generate_subscripts", "regexp_split_to_table", "columns"})
_CALL_NUMBERS = count()


def clock_sql(type: str) -> str:
    """The run's start, so that every batch sees the same time."""
    moment = f"CAST({sql.variable('job.started')} AS timestamptz)"
    return moment if type == "timestamptz" else f"CAST(CAST({moment} AS timestamp) AS {type})"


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
            found = trees.DIALECT.parser().parse_into(exp.Expr, _tokens(code.text), code.text)
        except SqlglotError as error:
            raise _syntax_error(code, error) from None
        if len(found) != 1 or found[0] is None:
            raise DefinitionError("one expression is expected here", code.span)
        return found[0]


def _tokens(text: str) -> list[Token]:
    """After a dot, as in DuckDB, a keyword is a name: `trips.from`."""
    tokens = trees.DIALECT.tokenize(text)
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


class SqlExpression:
    """Compiles the trees of one piece of text."""

    def __init__(self, code: Code, scope: Scope):
        self.code = code
        self.scope = scope
        self._read: dict[str, Value] = {}
        self._called: dict[int, Tree] = {}
        scope.binder.at(code.span)

    @property
    def witness(self) -> Witness:
        return Witness(self.code, self._read)

    def value(self, tree: Tree) -> Value:
        with placed(self.code):
            copied = isinstance(tree, exp.Column)
            tree = self.resolve(tree).unnest()
            same = [
                value for value in self._read.values() if value.tree == tree or (copied and value.type == BIG_DECIMAL)
            ]
            return same[0] if same else self.finish(tree)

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
        tree = self._lowered(tree)
        type = type_of(tree)
        secret = type == "varchar" and any(value.type == "password" for value in self._read.values())
        return Value(guarded(tree, type, self.scope, self.witness), "password" if secret else type)

    def argument(self, tree: Tree) -> Tree:
        """A reference to one argument of an aggregate or a window function."""
        value = self.finish(tree)
        return self.scope.binder.bind(value.tree, value.type, self.scope.label)

    def _substitute(self, node: Tree, resolve: Callable[[Tree], Tree]) -> Tree | None:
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
        if isinstance(node, _CLOCK_NODES) or (trees.called(node) in CLOCKS and not node.expressions):
            type = CLOCKS[trees.called(node) or re.sub("^current", "current_", node.key)]
            return trees.typed(trees.fill(clock_sql(type)), type)
        if trees.called(node) == "env" and not self.scope.binder.per_row:
            return self._environment_variable(node)
        if isinstance(node, exp.Anonymous) and (routine := spelt(node.name, self.scope.routines)):
            return self._routine_call(routine, node, resolve)
        if isinstance(node, exp.Column) and not _is_loop_variable(node):
            return self._named(node.parts)
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
            return self._method(node, resolve)
        return None

    def _named(self, parts: list[Tree]) -> Tree:
        if any(isinstance(part, exp.Star) for part in parts):
            raise DefinitionError("* stands alone on its line, in an output")
        first, spans = parts[0].name, [self._span(part) for part in parts]
        qualified = len(parts) > 1 and (self.scope.knows(first) or not self._is_column(first))
        value = self.scope.member(first, parts[1].name, *spans[:2]) if qualified else self.scope.bare(first, spans[0])
        self._read[".".join(part.name for part in parts[: 1 + qualified])] = value
        tree = trees.typed(trees.atom(value.tree), value.type)
        if value.type == BIG_DECIMAL:
            tree = exp.Cast(this=tree, to=exp.DataType.build(ANY_DECIMAL))
        for part in parts[1 + qualified :]:
            tree = trees.call("struct_extract", tree, trees.text(part.name))
        return tree

    def _is_column(self, name: str) -> bool:
        return any(spelt(name, table) for table in self.scope.tables.values())

    def _method(self, node: Tree, resolve: Callable[[Tree], Tree]) -> Tree:
        """DuckDB's `name.upper()` is `upper(name)`."""
        receiver, function = node.this, node.expression
        parts = list(receiver.flatten()) if isinstance(receiver, exp.Dot) else [receiver]
        named = all(isinstance(part, exp.Identifier) for part in parts) and not node.find_ancestor(exp.Lambda)
        owners = [*TALEND_CLASSES, *(name.rpartition(".")[0] for name in self.scope.routines)]
        owner = len(parts) == 1 and not self._is_column(receiver.name) and spelt(receiver.name, owners)
        if owner and isinstance(function, exp.Anonymous):
            return self._routine_call(f"{owner}.{function.name}", function, resolve)
        arguments = [self._named(parts) if named else resolve(receiver), *map(resolve, function.expressions)]
        if isinstance(function, exp.Anonymous):
            return trees.call(function.name, *arguments)
        raise DefinitionError("this call cannot be written after a dot", hint="Write function(value, ...).")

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
                for condition in reach.conditions(node):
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

        node = aggregates.map_arguments(node, self.argument)
        return exact_average(node, over_all_rows) or over_all_rows(node)


def exact_average(call: Tree, compute: Callable[[Tree], Tree]) -> Tree | None:
    """For `avg` of decimals: the sum over the count, since DuckDB's own is a double."""
    if trees.called(aggregates.core(call)) not in ("avg", "mean"):
        return None
    total = aggregates.renamed(call, "sum")
    if type_of(call) != "double" or not decimal_digits(type_of(total)):
        return None
    return divide(compute(total), compute(aggregates.renamed(call, "count")))


def _is_loop_variable(column: Tree) -> bool:
    """Whether it is the `x` of `[x + 1 for x in list]`."""
    loop = column.find_ancestor(exp.Comprehension)
    while loop and column.parts[0].name not in (loop.expression.name, loop.text("position")):  # type: ignore[attr-defined]
        loop = loop.find_ancestor(exp.Comprehension)
    return loop is not None
