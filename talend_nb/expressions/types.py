"""The types of declarations and of trees. DuckDB is the judge of both."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import duckdb
from sqlglot import exp

from talend_nb.errors import DefinitionError, JobError, Span, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Field
from talend_nb.runtime.duck.cursors import reason, scratch
from talend_nb.runtime.types.date_patterns import DatePattern, common_pattern, date_pattern
from talend_nb.runtime.types.schema import BIG_DECIMAL, FLOATS, MOMENTS, Column, exact_digits, kind, sql_type, type_name
from talend_nb.runtime.types.spelling import ISO_PATTERNS
from talend_nb.runtime.types.sql import ROW

EVERYDAY_TYPES = (
    "varchar", "int", "bigint", "decimal(18,2)", "double", "boolean", "date", "timestamp", "time", "timestamptz",
    "smallint", "float", "char", "password", "uuid", "blob", "json",
)  # fmt: skip
CHECK_THE_TYPES = "Check the types; CAST(x AS type) converts."
DOUBLE_DIGITS = 15
"""The digits that a double always keeps."""


@lru_cache(maxsize=512)
def _canonical(text: str) -> str | None:
    try:
        return type_name(scratch().connection.sqltype(text))
    except duckdb.Error:
        return None


def declared_type(text: str, span: Span) -> str:
    lowered = text.lower()
    if lowered in ("char", "password", BIG_DECIMAL):
        return lowered
    if re.search(r"\b(decimal|numeric|dec)\b(?!\s*\()", lowered):
        raise DefinitionError("decimal needs its digits", span, "Write decimal(10,2) for 10 digits, 2 after the point.")
    type = _canonical(text)
    if type is None or type == "null":
        raise DefinitionError(f'"{text}" is not a type', span, suggest(text, EVERYDAY_TYPES, "usual types"))
    return type


def declared_column(field: Field, dialect: str, type: str = "varchar", pattern: str | None = None) -> Column:
    """The column that a field declares. `type` and `pattern` are its value's, for a field that states no type."""
    if field.name.casefold() == ROW:
        raise DefinitionError(f"the name {ROW} is reserved", field.name_span)
    if field.type:
        stated = declared_type(field.type, field.type_span)
        type, pattern = stated, field.pattern or (pattern if stated == type else None)
    if field.pattern:
        if type not in (*MOMENTS, "time"):
            raise DefinitionError(f"only dates and times take a pattern, and {field.name} is {type}", field.span)
        try:
            type = _with_pattern(type, date_pattern(field.pattern), dialect)
        except JobError as error:
            start = field.span.text.find(field.pattern)
            error.span = field.span.part(start, start + len(field.pattern)) if start >= 0 else field.span
            raise
    return Column(field.name, "varchar" if type == "null" else type, pattern, field.key, field.nullable)


def _with_pattern(type: str, pattern: DatePattern, dialect: str) -> str:
    """The type that keeps all that the pattern reads. A job in Java takes its patterns as Talend does, slips too."""
    pattern.require_sql()
    if dialect == "java":
        return type
    if slip := pattern.slip(type):
        raise DefinitionError(f'the pattern "{pattern.text}" {slip[0]}', hint=slip[1])
    return "timestamptz" if pattern.has_offset else type  # without a zone, an hour comes twice each autumn


def type_of(tree: Tree) -> str:
    """Raises a DefinitionError, with no place, if DuckDB would not take the tree."""
    if type := trees.known_type(tree):
        return type
    return _result_type(_on_no_values(tree))


def collation_of(tree: Tree) -> str | None:
    """What COLLATE gives the tree's result, which only a table's definition shows."""
    if not tree.find(exp.Collate) or type_of(tree) != "varchar":
        return None
    try:
        scratch().rows(f"CREATE OR REPLACE TEMP TABLE collated(v) AS {_on_no_values(tree)} LIMIT 0")
    except duckdb.Error as error:
        raise DefinitionError(reason(error).partition("\n")[0]) from None
    [(definition,)] = scratch().rows("SELECT sql FROM duckdb_tables() WHERE temporary AND table_name = 'collated'")
    return definition.removesuffix(");").partition(" COLLATE ")[2] or None


def _on_no_values(tree: Tree) -> str:
    """A query for the tree, with a null of its type for each finished value."""
    inputs: dict[tuple[Tree, str], str] = {}

    def stand_in(node: Tree) -> Tree | None:
        if not (type := trees.known_type(node)):
            return None
        return exp.column(inputs.setdefault((node.copy(), type), f"_{len(inputs)}"))

    expression = trees.to_sql(trees.replace(tree, stand_in))
    nulls = ", ".join(f"NULL::{sql_type(type)} AS {name}" for (_, type), name in inputs.items())
    return f"SELECT {expression} FROM (SELECT {nulls or 1})"


@lru_cache(maxsize=8192)
def _result_type(query: str) -> str:
    try:
        [column] = scratch().columns(query)
    except duckdb.Error as error:
        message, _, rest = reason(error).partition("\n")
        message = re.sub(r"^Scalar Function with name (\S+) does not exist!", r"there is no function \1", message)
        message = message.replace(" You might need to add explicit type casts.", "")
        hint = re.search(r"Did you mean .*", rest)
        raise DefinitionError(message, hint=hint[0] if hint else CHECK_THE_TYPES) from None
    return column.type


def common_type(first: str, second: str) -> str | None:
    """A type that holds every value of both, or None if there is none that is safe to choose unasked."""
    if first == second:
        return first
    if kind(first) != kind(second) or BIG_DECIMAL in (first, second):
        return None
    if kind(first) == "text":
        return "password" if "password" in (first, second) else "varchar"
    if kind(first) == "moment" and "timestamptz" in (first, second):
        return None
    digits = [found for type in (first, second) if (found := exact_digits(type))]
    if len(digits) == 1:
        return "double" if digits[0][0] <= DOUBLE_DIGITS and not digits[0][1] else None
    if len(digits) == 2 and max(p - s for p, s in digits) + max(s for _, s in digits) > 38:
        return None
    if first in FLOATS and second in FLOATS:
        return "double"
    return type_of(trees.call("coalesce", trees.reference("a", first), trees.reference("b", second)))


def common_column(columns: Sequence[Column], clash: Callable[[str, int], JobError]) -> Column:
    """One for the values of all. `clash` makes the error, from the type so far and the index of one that differs."""
    typed = {index: column for index, column in enumerate(columns) if not column.untyped} or {0: columns[0]}
    first = next(iter(typed.values()))
    type = first.type
    for index, column in typed.items():
        if (common := common_type(type, column.type)) is None:
            raise clash(type, index)
        type = common
    patterns = [
        column.pattern or (ISO_PATTERNS["date"] if column.type == "date" != type else None) for column in typed.values()
    ]
    pattern = common_pattern(type, patterns) if type == first.type else None
    doubt = next((column.doubt for column in columns if column.doubt), None)
    secret = any(column.from_password for column in columns)
    return Column(columns[0].name, type, pattern, from_password=secret, doubt=doubt, untyped=first.untyped)
