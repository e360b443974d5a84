"""Turns trees into the stages that compute them on Spark, or refuses them."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.guards import UNKNOWN_CAUSE
from talend_nb.expressions.sql import VOLATILE
from talend_nb.expressions.trees import Tree, fill, to_sql
from talend_nb.expressions.types import type_of
from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.engine.plan import Formula
from talend_nb.runtime.spark.sql import literal, name, spark_type
from talend_nb.runtime.spark.stages import Stage
from talend_nb.runtime.types.schema import decimal_digits, kind, sql_type
from talend_nb.spark.expressions import functions, operators
from talend_nb.spark.expressions.casts import always_fits, cast
from talend_nb.spark.expressions.layers import StagedValue, exact_sql, inputs_of, is_input, layered
from talend_nb.spark.expressions.terms import WHOLE, NotNative, SparkTerm, native_type

HINT = "docs/spark.md lists what Spark runs. On DuckDB, the default engine, all of it runs."
_DEPENDS_ON_THE_RUN = re.compile(r"(?i)getvariable|current_|timestamptz|time ?zone|java_|python_|epoch|to_timestamp")
_PLAIN = re.compile(r"`(?:[^`]|``)*`|-?[\d.]+|'[^']*'|CAST\((?:`[^`]*`|-?[\d.]+|'[^']*'|NULL) AS [\w(,)]+\)")


class Refusal(DefinitionError):
    def __init__(self, what: str, word: str = ""):
        """`word` is what to point at, if the expression's text has it."""
        super().__init__(f"Spark cannot run {what}", hint=HINT)
        self.word = word


def require_type(type: str, whose: str = "") -> str:
    if (found := spark_type(type)) is None:
        raise Refusal(f"with the type {type}{whose}")
    return found


class Translation:
    """Gathers the stages of one pipeline. Unless it is `with_messages`, each message of a failure is left empty."""

    def __init__(self, with_messages: bool = False) -> None:
        self.constants: dict[str, Formula] = {}
        self._with_messages = with_messages
        self._done: list[Stage] = []
        self._values: dict[str, StagedValue] = {}
        self._held: dict[str, str] = {}
        self._may_hold = True
        self._count = 0

    def define(self, column: str, tree: Tree) -> None:
        """Adds a column with the tree's value."""
        tree = _untyped(tree)
        _require_supported(tree)
        type, sql = sql_type(type_of(tree)), None
        for one in (type, *inputs_of(tree).values()):
            require_type(one)
        with suppress(NotNative):
            sql = self._checked(self.term(tree))
        self._values[column] = StagedValue(sql, tree, type)

    def column(self, tree: Tree) -> str:
        """The name of a column with the tree's value."""
        if (column := trees.referenced_name(tree)) is None:
            self.define(column := self.new_name(), tree)
        return column

    def condition(self, tree: Tree) -> str:
        """SQL that stands alone, for a join. Spark finds its keys among the equalities."""
        tree = _untyped(tree).unnest()
        _require_supported(tree)
        self._may_hold = False
        try:
            return " AND ".join(self._checked(self.term(part, "boolean")) for part in trees.conjuncts(tree))
        except NotNative as error:
            message = f"{error} in the condition of a lookup"
            raise Refusal(f"{message}; compute the value in a component before it", str(error)) from None
        finally:
            self._may_hold = True

    def add_sql(self, column: str, sql: str) -> None:
        self._values[column] = StagedValue(sql)

    def then(self, stage: Stage) -> None:
        """Adds a stage after all that has been defined."""
        self._done = [*self.stages(), stage]
        self._values, self._held = {}, {}

    def stages(self) -> tuple[Stage, ...]:
        return (*self._done, *layered(self._values, self.new_name()))

    def new_name(self) -> str:
        self._count += 1
        return f"__{self._count}"

    def term(self, tree: Tree, type: str | None = None) -> SparkTerm:
        if tree.meta.get("message"):
            if self._with_messages:
                raise NotNative("a message")
            return SparkTerm("''", "varchar")
        if _is_constant(tree):
            return self._constant(tree, type or sql_type(type_of(tree)))
        value = self._computed(tree)
        return value if type in (None, value.type) else cast(self, value, type)

    def held(self, term: SparkTerm) -> SparkTerm:
        if not self._may_hold or _PLAIN.fullmatch(term.sql):
            return term
        if term.sql not in self._held:
            self._held[term.sql] = self.new_name()
            self._values[self._held[term.sql]] = StagedValue(term.sql, temporary=True)
        return replace(term, sql=name(self._held[term.sql]))

    def _computed(self, tree: Tree) -> SparkTerm:
        if is_input(tree):
            native_type(type := sql_type(type_of(tree)))
            return SparkTerm(name(tree.name), type)
        if rule := operators.NATIVE.get(tree.__class__):
            return rule(self, tree)
        function, arguments = functions.as_call(tree)
        for row in functions.NATIVE.get(function, ()):
            if value := row(self, arguments, sql_type(type_of(tree))):
                return value
        raise NotNative(function or tree.key)

    def _constant(self, tree: Tree, type: str) -> SparkTerm:
        """DuckDB works it out: now if it is a plain literal, and else when the pass starts."""
        target, inner = native_type(type), tree.unnest()
        if isinstance(inner, exp.Null):
            return SparkTerm(f"CAST(NULL AS {target})", type)
        if inner.is_string and type == "varchar":
            return SparkTerm(literal(inner.name), type)
        if isinstance(inner, exp.Boolean) and type == "boolean":
            return SparkTerm(to_sql(inner), type)
        if _is_exactly(inner, type):
            return SparkTerm(f"CAST({to_sql(inner)} AS {target})", type)
        if "<" in target or type in ("timestamp_ns", "blob"):
            raise NotNative(type)
        value = trees.cast(tree, type)
        text = fill("TRY(CAST($x AS varchar))", x=value)
        failed = fill("CASE WHEN TRY({'v': $x}) IS NULL THEN '' END", x=value)
        if not _DEPENDS_ON_THE_RUN.search(to_sql(value)):
            [(known, failure)] = scratch().rows(f"SELECT {to_sql(text)}, {to_sql(failed)}")
            if failure is not None or (kind(type) == "moment" and not re.match(r"\d{4}-[^(]*$", known or "0000-")):
                raise NotNative(to_sql(tree))
            return SparkTerm(f"CAST({'NULL' if known is None else literal(known)} AS {target})", type)
        own = sql_type(type_of(tree))
        is_state = isinstance(inner, exp.Cast) and trees.called(inner.this) == "getvariable"
        sure = is_state and (own == type or always_fits(own, type))
        return SparkTerm(
            f"CAST({self._given(text)} AS {target})", type, None if sure else f"{self._given(failed)} = ''"
        )

    def _given(self, tree: Tree) -> str:
        formula = Formula(to_sql(tree))
        column = next((known for known, same in self.constants.items() if same == formula), None) or self.new_name()
        self.constants[column] = formula
        return name(column)

    def _checked(self, term: SparkTerm) -> str:
        """Outside TRY, a failure ends the job, as it does in DuckDB."""
        return f"CASE WHEN {term.fails} THEN raise_error('{UNKNOWN_CAUSE}') ELSE {term} END" if term.fails else term.sql


def in_duckdb(tree: Tree) -> tuple[str, tuple[str, ...]]:
    """DuckDB's SQL for the tree, on rows that come from Spark; and the columns that it reads."""
    tree = _untyped(tree)
    return exact_sql(tree), tuple(inputs_of(tree))


def _untyped(tree: Tree) -> Tree:
    """A copy in which only the references have a known type, so that DuckDB tells that of all else."""

    def reference(node: Tree) -> Tree | None:
        column = trees.referenced_name(node)
        if column is None:
            return None
        type = trees.known_type(node) or ""
        return trees.typed(exp.column(column, quoted=True), type)

    tree = trees.replace(tree, reference)
    for node in tree.walk():
        if not isinstance(node, exp.Column):
            node.meta.pop("known_type", None)
    return tree


def _is_constant(tree: Tree) -> bool:
    return not any(
        (isinstance(node, exp.Column | exp.Identifier) and not isinstance(node.parent, exp.PropertyEQ))
        or (isinstance(node, exp.Var) and not isinstance(node.parent, exp.Interval | exp.Extract))
        or trees.called(node) in (*VOLATILE, "error")
        or trees.called(node).startswith("python_user_")
        for node in tree.walk()
    )


def _is_exactly(node: Tree, type: str) -> bool:
    """Whether it is a number that has the same value in the type, whichever engine reads it."""
    number = re.fullmatch(r"-?(\d{1,9})(?:\.(\d{1,6}))?", to_sql(node)) if node.is_number else None
    if not number:
        return False
    whole, places = len(number[1].lstrip("0")), len(number[2] or "")
    if digits := decimal_digits(type):
        return places <= digits[1] and whole <= digits[0] - digits[1]
    return type == "double" or (type in WHOLE and not places and (type in WHOLE[2:] or whole <= 2))


def _require_supported(tree: Tree) -> None:
    """What is the same for every row needs no entry, since the driver works it out."""
    if tree.meta.get("message") or _is_constant(tree):
        return
    if function := trees.called(tree):
        if function.startswith("python_user_"):
            raise Refusal("a routine that is written in Python")
        if not functions.is_known(function):
            raise Refusal(f"the function {function}", function)
    elif isinstance(tree, exp.Var):
        raise Refusal("a loop")
    elif tree.__class__ not in (*operators.NATIVE, *operators.DELEGATED, *operators.LEAVES):
        raise Refusal(f"this kind of expression ({tree.key})")
    for part in tree.iter_expressions():
        if not (isinstance(part, exp.Var) and isinstance(tree, exp.Interval | exp.Extract)):
            _require_supported(part)
