"""The steps of a subjob on Spark. Every row has a number in the column ROW, which stands for the order of its flow."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import pyarrow as pa

from talend_nb.runtime.duck.cursors import Cursor
from talend_nb.runtime.engine.passes import blame
from talend_nb.runtime.engine.plan import Step
from talend_nb.runtime.spark.executors import arrow_schema, for_spark
from talend_nb.runtime.spark.sql import name
from talend_nb.runtime.steps.statements import Output
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.sql import ROW, variables_in

if TYPE_CHECKING:
    from talend_nb.runtime.spark.passes import SparkPass

Rows = Any
"""A DataFrame, of a classic session or of Spark Connect."""
_BROADCAST_VALUES = 1_000_000


class Stage(ABC):
    keeps_rows: ClassVar[bool] = True
    """Whether it gives each row once, under the same number."""

    @abstractmethod
    def apply(self, rows: Rows, pass_: SparkPass) -> Rows: ...

    def leaves_in_order(self, given_in_order: bool, pass_: SparkPass) -> bool:
        """Whether its partitions, end to end, are sure to be in the order of ROW. A shuffle undoes that."""
        return given_in_order


@dataclass(frozen=True)
class Pipeline(Step):
    """Takes a flow through some stages, and deals the result out to other flows."""

    input: str
    stages: tuple[Stage, ...] = ()
    outputs: Mapping[str, Output] = field(default_factory=dict)
    errors: Mapping[str, str] = field(default_factory=dict)
    """For each component that can fail on a row, the column that is then not null."""
    hint: str | None = None
    constants: Mapping[str, str | None] = field(default_factory=dict)
    """Columns of text that are the same for every row."""
    numbered: bool = False
    """Whether its outputs need rows numbered 1, 2, 3, and not merely in order."""
    messages: Mapping[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)
    """For each of `errors`, DuckDB's SQL for the full message and the columns that it reads. Only one row needs it."""

    def needs(self) -> tuple[str, ...]:
        return tuple(stage.lookup for stage in self.stages if isinstance(stage, JoinStage))


def _listed(columns: Mapping[str, str]) -> list[str]:
    return [f"{expression} AS {name(column)}" for column, expression in columns.items()]


@dataclass(frozen=True)
class Select(Stage):
    """Adds columns, in Spark's SQL."""

    columns: Mapping[str, str]

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        return rows.selectExpr("*", *_listed(self.columns))

    def leaves_in_order(self, given_in_order: bool, pass_: SparkPass) -> bool:
        return given_in_order and not any(" OVER (" in sql for sql in self.columns.values())


@dataclass(frozen=True)
class Delegate(Stage):
    """Adds columns that DuckDB computes on the executors, since Spark's own functions would give other values."""

    name: str
    """A spare one, for the columns to come back under."""
    sql: str
    """A query of the table _0 that gives a row for each of its rows."""
    inputs: tuple[str, ...]
    columns: Mapping[str, str]
    """With their types in Spark."""

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        from pyspark.sql.functions import arrow_udf, col

        state = {key: pass_.session.state.get(key) for key in variables_in(self.sql)}
        query, task_config, names = self.sql, pass_.task_config, list(self.inputs or (ROW,))

        declared = ", ".join(f"_{place} {type}" for place, type in enumerate(self.columns.values()))
        schema = arrow_schema(declared)

        def in_duckdb(*columns: pa.Array) -> pa.Array:
            with blame(""), task_config.applied(), closing(Cursor(state.get)) as cursor:
                result = cursor.table(query, {"_0": pa.Table.from_arrays(list(columns), names)})
            values = map(for_spark, map(arrays.flat, result.columns), schema.types)
            return pa.StructArray.from_arrays(list(values), schema.names)

        in_duckdb.__annotations__ = {"columns": pa.Array, "return": pa.Array}
        # Spark would call a deterministic function again for each of its columns that a later stage reads.
        function = arrow_udf(in_duckdb, f"STRUCT<{declared}>").asNondeterministic()
        rows = rows.withColumn(self.name, function(*(col(name(one)) for one in names)))
        parts = {column: f"{self.name}._{place}" for place, column in enumerate(self.columns)}
        return rows.selectExpr("*", *_listed(parts))


@dataclass(frozen=True)
class Where(Stage):
    keeps_rows = False

    condition: str

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        return rows.where(self.condition)


@dataclass(frozen=True)
class JoinStage(Stage):
    """A left join. Unless a later stage deals with them, no row has several matches."""

    lookup: str
    condition: str

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        from pyspark.sql.functions import expr

        lookup = pass_.flows[self.lookup].rows.drop(ROW)
        return rows.join(lookup.hint("broadcast") if self._is_small(pass_) else lookup, expr(self.condition), "left")

    def leaves_in_order(self, given_in_order: bool, pass_: SparkPass) -> bool:
        return given_in_order and self._is_small(pass_)

    def _is_small(self, pass_: SparkPass) -> bool:
        """Spark cannot tell the size of what Python has read, and would shuffle both sides."""
        lookup, allowed = pass_.flows[self.lookup], pass_.spark.conf.get("spark.sql.autoBroadcastJoinThreshold")
        return lookup.count * len(lookup.rows.columns) <= _BROADCAST_VALUES and not allowed.startswith("-")


@dataclass(frozen=True)
class Group(Stage):
    """A group takes the number of its first row. No rows give no groups."""

    keeps_rows = False

    keys: Mapping[str, str]
    calls: Mapping[str, str]

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        from pyspark.sql.functions import expr

        groups = rows.groupBy(*map(expr, _listed(self.keys)))
        return groups.agg(*map(expr, _listed({**self.calls, ROW: f"min({ROW})"}))).where(f"{ROW} IS NOT NULL")

    def leaves_in_order(self, given_in_order: bool, pass_: SparkPass) -> bool:
        return False


@dataclass(frozen=True)
class Explode(Stage):
    """Gives each row once for every item of a list."""

    keeps_rows = False

    items: str
    column: str
    position: str

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        return rows.selectExpr("*", f"posexplode({self.items}) AS ({name(self.position)}, {name(self.column)})")


@dataclass(frozen=True)
class Sort(Stage):
    """Numbers the rows anew. Each key is a column's name, whether it descends, and whether nulls come first."""

    keeps_rows = False

    keys: tuple[tuple[str, bool, bool], ...]
    columns: tuple[str, ...]
    """Those to keep."""

    def apply(self, rows: Rows, pass_: SparkPass) -> Rows:
        from pyspark.sql.functions import col

        order = [
            getattr(col(name(key)), f"{'desc' if down else 'asc'}_nulls_{'first' if first else 'last'}")()
            for key, down, first in self.keys
        ]
        rows = rows.select(*map(name, dict.fromkeys([*self.columns, *(key for key, _, _ in self.keys)])))
        # The numbers depend on where Spark cuts the ranges, so they must be made once.
        numbers = f"monotonically_increasing_id() AS {ROW}"
        return pass_.cached(rows.orderBy(*order).selectExpr(*map(name, self.columns), numbers))

    def leaves_in_order(self, given_in_order: bool, pass_: SparkPass) -> bool:
        return True
