"""Compiles Java statements. Each assignment makes a new SQL value, and branches are merged with CASE.

Code that is left early has `EXIT` set on the rows that left it. A loop is a recursive subquery.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sqlglot import exp

from talend_nb.errors import DefinitionError, JobError
from talend_nb.expressions import trees
from talend_nb.expressions.guards import FailureContext
from talend_nb.expressions.java import operators
from talend_nb.expressions.java.conversions import cast, joined
from talend_nb.expressions.java.expression import Expression, type_named, unsupported
from talend_nb.expressions.java.names import TRUE, JavaNames
from talend_nb.expressions.java.program import loaded, stored
from talend_nb.expressions.java.syntax import Syntax
from talend_nb.expressions.java.terms import SQL_TYPES, Term, blank, constant, term
from talend_nb.expressions.java.work import Work
from talend_nb.expressions.library.calls import evaluate, is_class
from talend_nb.expressions.nested import Nested, verbatim
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import sql_type

EXIT, THROWN, FAILURE, RESULT = "the exit", "the exception", "the failure", "the result"
RUNNING, BREAK, CONTINUE, RETURN, THROW = map(constant, range(5))
MOST_ROUNDS = 1_000_000
_DEEPEST_LOOP = 4
_KINDS_OF = {
    "IllegalArgumentException": ("NumberFormatException", "PatternSyntaxException"),
    "IndexOutOfBoundsException": ("StringIndexOutOfBoundsException", "ArrayIndexOutOfBoundsException"),
    "IOException": ("FileNotFoundException", "UnsupportedEncodingException"),
}


class Statements(Expression):
    """With `keeps_exceptions`, one that nothing catches ends up in FAILURE. Otherwise it is told to the binder."""

    def __init__(
        self,
        work: Work,
        names: JavaNames,
        keeps_exceptions: bool = False,
        returns: str | None = None,
        exits: Sequence[Term] = (),
    ):
        super().__init__(work, names)
        self._keeps = keeps_exceptions
        self._returns = returns
        self._exits = {exit.constant for exit in (*exits, *[RETURN] * bool(returns))}
        names.values |= {EXIT: RUNNING, THROWN: blank("String"), FAILURE: blank("String")}
        if returns:
            names.values[RESULT] = blank(returns)

    def block(self, nodes: Sequence[Syntax]) -> None:
        for node in nodes:
            self.unless_left(lambda node=node: self.statement(node), declares=node)  # type: ignore[misc]

    def unless_left(self, compile: Callable[[], object], declares: Syntax | None = None) -> None:
        exit = self.names.values[EXIT]
        if exit.constant == 0:
            compile()
            return
        running = self.work.hold(self.work.sql("$x = 0", "boolean", x=exit))
        start = dict(self.names.values)
        self.names.values[EXIT] = RUNNING
        with self.work.under(running):
            compile()
        self._merge(running, self.names.values, start, keep=bool(declares))

    def _merge(self, test: Term, first: dict[str, Term], second: dict[str, Term], keep: bool = False) -> None:
        """With `keep`, variables that only the first has stay, since no other rows will look at them."""
        self.names.merge(test, first, second)
        if keep:
            self.names.values = first | self.names.values

    def statement(self, node: Syntax) -> None:
        compile = getattr(self, f"_run_{node.kind.removesuffix('_statement')}", None)
        if compile is None:
            raise unsupported(node)
        try:
            compile(node)
        except JobError as error:
            error.span = error.span or node.span
            raise

    @contextmanager
    def _step(self, node: Syntax) -> Iterator[None]:
        """Code that does nothing on the rows where it throws."""
        work, start = self.work, dict(self.names.values)
        work.read = {}
        with work.apart():
            yield
            if not self._keeps:
                work.report(node.part)
            elif exception := work.take_exception():
                message = term(FailureContext(node.part, work.read).message(work.scope, exception.tree), "String")
                fine = work.hold(work.sql("$x IS NULL", "boolean", x=exception))
                self._merge(fine, self.names.values, start | {EXIT: THROW, THROWN: exception, FAILURE: message}, True)

    @contextmanager
    def _scope(self, *exits: Term) -> Iterator[None]:
        """Variables that are declared inside end with it."""
        outer, allowed = set(self.names.values), self._exits
        self._exits = allowed | {exit.constant for exit in exits}
        yield
        self._exits, values = allowed, self.names.values
        self.names.values = {name: value for name, value in values.items() if name in outer or " " in name}

    def _resume(self, exit: Term) -> None:
        if (now := self.names.values[EXIT]).constant is None:
            self.names.set(EXIT, self.work.sql(f"if($x = {exit.constant}, 0, $x)", "int", x=now))
        elif now == exit:
            self.names.values[EXIT] = RUNNING

    def _fork(self, test: Term, first: Callable[[], object], second: Callable[[], object]) -> None:
        start = dict(self.names.values)
        with self.work.under(test), self._scope():
            first()
        taken, self.names.values = self.names.values, start
        with self.work.under(test, False), self._scope():
            second()
        self._merge(test, taken, self.names.values)

    def _run_import_declaration(self, node: Syntax) -> None:
        pass

    def _run_block(self, node: Syntax) -> None:
        with self._scope():
            self.block(node.children)

    def _run_expression(self, node: Syntax) -> None:
        if node.children[0].kind == "switch_expression":
            self._run_switch_expression(node.children[0])
            return
        with self._step(node):
            self.value(node.children[0])

    def _run_local_variable_declaration(self, node: Syntax) -> None:
        for declarator in node.all("declarator"):
            type, name = type_named(node["type"]) + "[]" * bool(declarator.get("dimensions")), declarator["name"]
            given = declarator.get("value")
            if type not in (*SQL_TYPES, "var") and not is_class(type, self.work.scope):
                raise DefinitionError(f"the type {type} is not supported", node["type"].span, "tPython can do more.")
            if name.text in self.names.values:
                raise DefinitionError(f"{name.text} is already declared", name.span)
            with self._step(node):
                value = (self.value(given) if type == "var" else self.typed(given, type)) if given else blank(type)
                self.names.require_no_secret()
                self.names.set(name.text, value)

    def _run_if(self, node: Syntax) -> None:
        with self._step(node["condition"]):
            test, other = self.condition(node["condition"]), node.all("alternative")
        self.unless_left(
            lambda: self._fork(test, lambda: self.block(node.all("consequence")), lambda: self.block(other))
        )

    def _run_switch_expression(self, node: Syntax) -> None:
        work = self.work
        with self._step(node["condition"]):
            subject = work.hold(work.required(self.value(node["condition"])))
        groups = node["body"].children
        labels = [[part for part in group.children if part.kind == "switch_label"] for group in groups]
        hits = [
            trees.any_of(*(operators.equal(work, subject, self.value(v)).tree for one in own for v in one.children))
            for own in labels
        ]
        entered = trees.fill("false")
        with self._scope(BREAK):
            for group, own, hit in zip(groups, labels, hits, strict=True):
                default = [trees.negated(trees.any_of(*hits))] * any(not label.children for label in own)
                entered = trees.any_of(entered, hit, *default) or entered
                test, body = work.hold(term(trees.fill("$x IS TRUE", x=entered), "boolean")), group.children[len(own) :]
                self.unless_left(lambda test=test, body=body: self._case(test, body), group)  # type: ignore[misc]
                entered = trees.fill("false") if group.kind == "switch_rule" else test.tree
        self._resume(BREAK)

    def _case(self, test: Term, body: Sequence[Syntax]) -> None:
        start = dict(self.names.values)
        with self.work.under(test):
            self.block(body)
        self._merge(test, self.names.values, start, keep=True)

    def _leave(self, node: Syntax, exit: Term) -> None:
        if exit.constant not in self._exits or (node.children and exit is not RETURN):
            raise DefinitionError(f"{node.text.rstrip(';')} cannot be used here", node.span)
        self.names.values[EXIT] = exit

    def _run_break(self, node: Syntax) -> None:
        self._leave(node, BREAK)

    def _run_continue(self, node: Syntax) -> None:
        self._leave(node, CONTINUE)

    def _run_return(self, node: Syntax) -> None:
        with self._step(node):
            self._leave(node, RETURN)
            if self._returns and node.children:
                self.names.set(RESULT, self.typed(node.children[0], self._returns))

    def _run_throw(self, node: Syntax) -> None:
        thrown = node.children[0]
        with self._step(node):
            if thrown.kind == "object_creation_expression":
                text = joined(self.work, [constant(f"{type_named(thrown['type'])}: "), *self._arguments(thrown)[:1]])
            else:
                text = self.typed(thrown, "Exception")
            self.work.throw(None, text.tree)

    def _run_try(self, node: Syntax) -> None:
        names, keeps, self._keeps = self.names, self._keeps, True
        self._run_block(node["body"])
        thrown = names.values[THROWN]
        pending = self.work.hold(self.work.sql(f"$x = {THROW.constant}", "boolean", x=names.values[EXIT]))
        for clause in (part for part in node.children if part.kind == "catch_clause"):
            parameter = clause.children[0]
            caught = self.work.hold(self.work.sql(f"$p AND ({_catches(parameter)})", "boolean", p=pending, x=thrown))

            def handle(clause: Syntax = clause, name: str = parameter["name"].text) -> None:
                names.values |= {EXIT: RUNNING, FAILURE: blank("String"), name: replace(thrown, type="Exception")}
                self._run_block(clause["body"])

            self._fork(caught, handle, lambda: None)
            pending = self.work.sql("$p AND NOT $c", "boolean", p=pending, c=caught)
        for clause in (part for part in node.children if part.kind == "finally_clause"):
            exit, names.values[EXIT] = names.values[EXIT], RUNNING
            self.block(clause.children)
            if (later := names.values[EXIT]).constant != 0:
                exit = self.work.sql("if($b = 0, $a, $b)", "int", a=exit, b=later)
            names.set(EXIT, exit)
        self._keeps = keeps
        self._report_kept()

    def _report_kept(self) -> None:
        """Tells the binder of exceptions that have been kept, once nothing further out can catch them."""
        values, scope = self.names.values, self.work.scope
        if not self._keeps and values[FAILURE] != blank("String"):
            failed = trees.all_of(self.work.reached, trees.fill("$x IS NOT NULL", x=values[FAILURE].tree))
            scope.binder.fail(failed or exp.true(), values[FAILURE].tree, scope.label)
            values[FAILURE] = blank("String")

    def _run_while(self, node: Syntax) -> None:
        self._loop(node, lambda: self._break_unless(node["condition"]), lambda: None)

    def _run_do(self, node: Syntax) -> None:
        self._loop(node, lambda: None, lambda: self._break_unless(node["condition"]))

    def _run_for(self, node: Syntax) -> None:
        def compute(parts: list[Syntax]) -> None:
            for part in parts:
                if part.kind == "local_variable_declaration":
                    self.statement(part)
                else:
                    with self._step(part):
                        self.value(part)

        with self._scope():
            compute(node.all("init"))
            self._loop(node, lambda: self._break_unless(node.get("condition")), lambda: compute(node.all("update")))

    def _run_enhanced_for(self, node: Syntax) -> None:
        work, names, index = self.work, self.names, f"index at {node.node.start_byte}"
        with self._step(node["value"]):
            items = self.items(node["value"])

        def advance() -> None:
            place = names.set(index, work.sql("$i + 1", "int", i=names.values[index]))
            names.set(EXIT, work.sql(f"if($i <= len($l), 0, {BREAK.constant})", "int", i=place, l=items))
            names.set(node["name"].text, self.item(items, place))

        names.values[index] = constant(0)
        self._loop(node, advance, lambda: None)
        del names.values[index]

    def _break_unless(self, condition: Syntax | None) -> None:
        if condition:
            with self._step(condition):
                self.names.set(EXIT, evaluate(self.work, f"x ? 0 : {BREAK.constant}", x=self.condition(condition)))

    def _loop(self, node: Syntax, opening: Callable[[], None], closing: Callable[[], None]) -> None:
        def one_round() -> None:
            with self._scope(BREAK, CONTINUE):
                opening()
                self.block([node["body"]])
                self._resume(CONTINUE)
                self.unless_left(closing)

        keeps, self._keeps = self._keeps, True
        self.unless_left(lambda: _repeat(self.work, self.names, one_round, node))
        self._keeps = keeps
        self._resume(BREAK)
        self._report_kept()


def _catches(parameter: Syntax) -> str:
    """SQL that tests the exception `$x`."""
    caught = [type_named(type) for type in parameter.find("catch_type")[0].children]
    if {"Exception", "Throwable"} & {*caught}:
        return "true"
    tests = [f"starts_with($x, '{name}:')" for one in caught for name in (one, *_KINDS_OF.get(one, ()))]
    unchecked = "NOT regexp_matches($x, '^(Parse|IO|FileNotFound|UnsupportedEncoding|)Exception:')"
    return " OR ".join([*tests, *[unchecked] * ("RuntimeException" in caught)])


def _repeat(work: Work, names: JavaNames, one_round: Callable[[], None], node: Syntax) -> None:
    """The round is compiled again until it changes no value but those that go from round to round."""
    outer, start, first = work.scope, dict(names.values), {EXIT: RUNNING}
    while True:
        binder = Nested(outer.binder)
        if binder.depth > _DEEPEST_LOOP + 1:
            raise DefinitionError(f"loops can be nested {_DEEPEST_LOOP} deep at most", node.span)
        columns = {name: f"variable {binder.depth}.{number}" for number, name in enumerate((*first, "the round"))}
        names.values = start | {name: loaded(binder.column(columns[name], one.sql), one) for name, one in first.items()}
        names.values[EXIT] = RUNNING
        with work.elsewhere(replace(outer, binder=binder, when=None)):
            one_round()
            after = names.values
            following = {columns[name]: trees.cast(stored(work, after[name]).tree, first[name].sql) for name in first}
        changed = {name: value for name, value in after.items() if name not in first and start.get(name) != value}
        if not changed:
            break
        for name, like in changed.items():
            if like.is_helper:
                raise DefinitionError(f"{name} cannot be changed inside a loop", node.span)
            first[name] = stored(work, start.get(name) or names.before(name, like) or like)
    names.values = start | _last_round(work, binder, columns, first, following)
    endless = work.hold(work.sql("$x = 0", "boolean", x=names.values[EXIT]))
    message = constant(
        f"line {node.span.line}: the loop has not ended after {MOST_ROUNDS:,} rounds, which is the limit"
    )
    names.merge(endless, names.values | {EXIT: THROW, FAILURE: cast(work, message, "String")}, names.values)


def _last_round(
    work: Work, binder: Nested, columns: dict[str, str], first: dict[str, Term], following: dict[str, Tree]
) -> dict[str, Term]:
    """The variables when the loop has ended, from a recursive query. `following` gives one round's from the last."""
    rounds, exit, loop = (sql.name(name) for name in (columns["the round"], columns[EXIT], f"loop {binder.depth}"))
    skipped = trees.fill(f"if($x, 0, {BREAK.constant})", x=work.reached or TRUE.tree)
    opening = {columns[name]: trees.cast(skipped if name == EXIT else one.tree, one.sql) for name, one in first.items()}
    going = f"{exit} = 0 AND {rounds} < {MOST_ROUNDS}"
    step = binder.select(
        following | {columns["the round"]: trees.fill(f"{rounds} + 1")}, f"(FROM {loop} WHERE {going})"
    )
    fields = ", ".join(f"v{number} := {sql.name(columns[name])}" for number, name in enumerate(first))
    listed = ", ".join(f"{trees.to_sql(tree)} AS {sql.name(name)}" for name, tree in opening.items())
    query = (
        f"(WITH RECURSIVE {loop} AS (SELECT {listed}, 0 AS {rounds} UNION ALL {step}) "
        f"SELECT struct_pack({fields}) FROM {loop} WHERE NOT ({going}))"
    )
    type = f"STRUCT({', '.join(f'v{number} {sql_type(one.sql)}' for number, one in enumerate(first.values()))})"
    last = work.scope.binder.bind(
        verbatim(query, [*opening.values(), *following.values(), *binder.trees]), type, work.scope.label
    )
    return {
        name: loaded(trees.fill(f"struct_extract($x, 'v{number}')", x=last), one)
        for number, (name, one) in enumerate(first.items())
    }
