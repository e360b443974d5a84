"""Lays values out as stages, each of which sees those before it.

Rows cross from Spark to DuckDB and back at most once, so what lies between two delegated values is delegated too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.trees import Tree
from talend_nb.runtime.spark.sql import spark_type
from talend_nb.runtime.spark.stages import Delegate, Select, Stage
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import carrier

_NAME = re.compile(r"""'(?:[^'\\]|\\.)*'|`((?:[^`]|``)*)`""")
_DEEPEST = 24
"""Spark plans a longer chain of values for minutes, so the rest of it is delegated."""


@dataclass(frozen=True)
class StagedValue:
    native: str | None
    """Spark's SQL, if it has any."""
    tree: Tree | None = None
    type: str = ""
    temporary: bool = False
    """Whether it is only a part of other values' native SQL."""

    @cached_property
    def native_inputs(self) -> set[str]:
        return {found.replace("``", "`") for found in _NAME.findall(self.native or "") if found}

    @cached_property
    def inputs(self) -> list[str]:
        return list(inputs_of(self.tree) if self.tree else self.native_inputs)


def is_input(node: Tree) -> bool:
    return isinstance(node, exp.Column) and trees.known_type(node) is not None


def inputs_of(tree: Tree) -> dict[str, str]:
    """The columns that it reads, with their types."""
    return {node.name: trees.known_type(node) or "" for node in tree.walk() if is_input(node)}


def exact_sql(tree: Tree) -> str:
    """Spark has no hugeint and one unit of time, so such columns come as other types."""

    def restored(node: Tree) -> Tree | None:
        type = trees.known_type(node) or ""
        return trees.cast(node, type) if is_input(node) and re.search("(?i)hugeint|timestamp_", type) else None

    return trees.to_sql(trees.replace(tree, restored))


def layered(values: Mapping[str, StagedValue], spare_name: str) -> Iterator[Stage]:
    """`values` are in an order in which each follows its inputs."""
    delegated = _delegated(values)
    native = _without_unused({name: value for name, value in values.items() if name not in delegated})
    after = set(delegated)
    for name, value in native.items():
        after.update([name] if not after.isdisjoint(value.native_inputs) else ())
    yield from _selects({name: value for name, value in native.items() if name not in after})
    if delegated:
        yield _delegate(delegated, spare_name)
    yield from _selects({name: value for name, value in native.items() if name in after})


def _delegated(values: Mapping[str, StagedValue]) -> dict[str, StagedValue]:
    """Those that Spark cannot compute, and all that lie between two of them."""
    deep = _layers({name: value.native_inputs for name, value in values.items()})[_DEEPEST:]
    late = {name for name, value in values.items() if value.native is None}
    late.update(name for layer in deep for name in layer if values[name].tree)
    early = set(late)
    for name, value in values.items():
        if value.tree and not late.isdisjoint(value.inputs):
            late.add(name)
    for name, value in reversed(list(values.items())):
        early.update(value.inputs if name in early else ())
    return {name: value for name, value in values.items() if name in late and name in early}


def _without_unused(values: dict[str, StagedValue]) -> dict[str, StagedValue]:
    used: set[str] = set()
    for name, value in reversed(list(values.items())):
        if not value.temporary or name in used:
            used |= {name, *value.native_inputs}
    return {name: value for name, value in values.items() if name in used}


def _layers(inputs: Mapping[str, Iterable[str]]) -> list[list[str]]:
    depths: dict[str, int] = {}
    for name, read in inputs.items():
        depths[name] = max((depths[one] + 1 for one in read if one in depths), default=0)
    return [[name for name in depths if depths[name] == depth] for depth in sorted(set(depths.values()))]


def _selects(values: Mapping[str, StagedValue]) -> Iterator[Select]:
    for layer in _layers({name: value.native_inputs for name, value in values.items()}):
        yield Select({name: values[name].native or "" for name in layer})


def _delegate(values: Mapping[str, StagedValue], name: str) -> Delegate:
    queries = []
    for number, layer in enumerate(_layers({name: value.inputs for name, value in values.items()})):
        listed = ",\n    ".join(f"{_carried(values[one])} AS {sql.name(one)}" for one in layer)
        queries.append(f"SELECT *,\n    {listed}\nFROM _{number}")
    steps = ", ".join(f"_{number} AS (\n{query}\n)" for number, query in enumerate(queries, 1))
    query = f"WITH {steps}\nSELECT {', '.join(map(sql.name, values))} FROM _{len(queries)}"
    inputs = dict.fromkeys(one for value in values.values() for one in value.inputs if one not in values)
    return Delegate(name, query, tuple(inputs), {one: str(spark_type(value.type)) for one, value in values.items()})


def _carried(value: StagedValue) -> str:
    assert value.tree
    return f"CAST({exact_sql(value.tree)} AS {carrier(value.type).replace('HUGEINT', 'DECIMAL(38,0)')})"
