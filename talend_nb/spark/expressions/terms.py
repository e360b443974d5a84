"""Values in Spark's SQL, and what translating needs to make them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from talend_nb.expressions.trees import Tree
from talend_nb.runtime.spark.sql import spark_type

WHOLE = ("tinyint", "smallint", "int", "bigint")
"""Each widens to those after it."""


class NotNative(Exception):
    """Spark has no way to be sure of DuckDB's value for a tree."""


@dataclass(frozen=True)
class SparkTerm:
    """Its SQL never throws, since Spark has no TRY. `fails` holds on the rows where DuckDB's would."""

    sql: str
    type: str
    fails: str | None = None

    def __str__(self) -> str:
        return self.sql


class Translator(Protocol):
    def term(self, tree: Tree, type: str | None = None) -> SparkTerm:
        """The tree's value, cast to `type` if that is given."""

    def held(self, term: SparkTerm) -> SparkTerm:
        """The same value, to be written more than once."""


def native_type(type: str) -> str:
    if (found := spark_type(type)) is None:
        raise NotNative(type)
    return found


def combined(sql: str, type: str, parts: Iterable[SparkTerm] = (), fails: str | None = None) -> SparkTerm:
    """A value that fails where any of its parts does."""
    causes = list(dict.fromkeys(cause for cause in (*(part.fails for part in parts), fails) if cause))
    return SparkTerm(sql, type, f"({' OR '.join(causes)})" if causes else None)


def attempted(work: Translator, sql: str, type: str, *parts: SparkTerm) -> SparkTerm:
    """The value of SQL that gives null where DuckDB throws. The parts must be held."""
    value = work.held(SparkTerm(sql, type))
    given = (f"{part} IS NOT NULL" for part in parts if not re.match(r"CAST\([-\d']", part.sql) or "`" in part.sql)
    return combined(value.sql, type, parts, " AND ".join([f"{value} IS NULL", *given]))
