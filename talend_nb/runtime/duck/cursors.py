"""Cursors on in-memory DuckDB instances. Rows go in and come out as Arrow; the instances hold no data."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, Literal, Protocol

import duckdb
import pyarrow as pa

from talend_nb.runtime.java.install import install
from talend_nb.runtime.system import temporary
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column, type_name
from talend_nb.runtime.types.zones import stated_zone

Workload = Literal["batch", "whole", "user"]
"""`batch` runs our SQL on one thread, `whole` on all, and `user` runs a user's query on one.

`threads` is a setting of a whole instance, hence several. One thread gives the same row order and sums each time.
"""

_UNSAFE = "type_pushdown"  # turns TRY_CAST over a scan into a cast that throws or drops the row
_REORDERING = "join_order,build_side_probe_side"  # take a stream for 42 rows, and so build the hash table on it
_RANGE_JOINS = {"merge_join_threshold": 0, "nested_loop_join_threshold": 0}  # or so few rows get a quadratic join


class ArrowRows(Protocol):
    """Anything that can be scanned as Arrow, any number of times."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class _Stream:
    """Hides that rows are a pyarrow Table, for which DuckDB would import pyarrow.dataset and pandas."""

    rows: ArrowRows | None = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        assert self.rows is not None
        return self.rows.__arrow_c_stream__()


def connect(**config: Any) -> duckdb.DuckDBPyConnection:
    """A new instance that downloads nothing, spills outside the working directory and sees no Python variable."""
    spill = str(temporary.root() / os.urandom(8).hex())
    safe: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": spill,
    }
    return duckdb.connect(config={**safe, "disabled_optimizers": _UNSAFE, **config})


@cache
def _instance(threads: int, optimizers: str, memory: str | None, _process: int) -> duckdb.DuckDBPyConnection:
    limits = {"memory_limit": memory} if memory else {}
    return connect(threads=threads, disabled_optimizers=optimizers, **limits, **_RANGE_JOINS)


_opening = threading.Lock()


class Cursor:
    """For one thread at a time. `state` gives the values that the SQL reads with `sql.variable`."""

    def __init__(
        self,
        state: Callable[[str], object] = lambda key: None,
        purpose: Workload = "batch",
        threads: int = 1,
        memory_limit: str | None = None,
    ):
        optimizers = _UNSAFE if purpose == "user" else f"{_UNSAFE},{_REORDERING}"
        with _opening:
            instance = _instance(threads if purpose == "whole" else 1, optimizers, memory_limit, os.getpid())
            self.connection = instance.cursor()
        self._instance = instance
        self._state = state
        self._bound: dict[str, str] = {}
        self._zone: str | None = None
        # Registering a table and parsing a query cost more than running it on a small batch, so each is done once.
        self._streams: dict[bytes, _Stream] = {}
        self._relation = lru_cache(maxsize=64)(self.connection.sql)

    def table(self, query: str, tables: Mapping[str, ArrowRows] | None = None) -> pa.Table:
        with self._ready(query, tables):
            return self._relation(query).to_arrow_table()

    def stream(self, query: str, tables: Mapping[str, ArrowRows] | None, rows: int) -> Iterator[pa.Table]:
        """The result in batches, of which there is at least one. The cursor is busy until the last."""
        with self._ready(query, tables), self.connection.sql(query).to_arrow_reader(rows) as reader:
            first = next(reader, None)
            yield arrays.empty(reader.schema) if first is None else pa.Table.from_batches([first])
            for batch in reader:
                yield pa.Table.from_batches([batch])

    def rows(self, query: str, tables: Mapping[str, ArrowRows] | None = None) -> list[tuple[Any, ...]]:
        with self._ready(query, tables):
            return self.connection.execute(query).fetchall()

    def columns(self, query: str, tables: Mapping[str, ArrowRows] | None = None) -> tuple[Column, ...]:
        """What a query would return, without running it."""
        with self._ready(query, tables):
            result = self.connection.sql(query)
            return tuple(Column(name, type_name(type)) for name, type in zip(result.columns, result.types, strict=True))

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _ready(self, query: str, tables: Mapping[str, ArrowRows] | None) -> Iterator[None]:
        install(self._instance, query)
        if (zone := stated_zone()) != self._zone:
            self.connection.execute(f"SET SESSION TimeZone = {sql.literal(zone)}" if zone else "RESET SESSION TimeZone")
            self._zone = zone
        for key in sql.variables_in(query):
            value = self._state(key)
            if self._bound.get(key) != repr(value):
                self.connection.execute(f"SET VARIABLE {sql.name(key)} = ?", [value])
                self._bound[key] = repr(value)
        for name, rows in (tables or {}).items():
            known = _folded(name) in self._streams
            stream = self._streams.setdefault(_folded(name), _Stream())
            stream.rows = rows
            if not known:
                self.connection.register(name, stream)
        try:
            yield
        finally:
            for name in tables or ():
                self._streams[_folded(name)].rows = None


def _folded(name: str) -> bytes:
    """DuckDB ignores the case of ASCII letters only."""
    return name.encode().lower()


_local = threading.local()


def scratch() -> Cursor:
    """This thread's cursor for small questions that need no job state."""
    if getattr(_local, "process", None) != os.getpid():
        _local.cursor, _local.process = Cursor(), os.getpid()
    cursor: Cursor = _local.cursor
    return cursor


def job_zone() -> str:
    """The name of the zone that the job states, or else of the machine's."""
    return stated_zone() or str(scratch().rows("SELECT current_setting('TimeZone')")[0][0])


def reason(error: Exception) -> str:
    """DuckDB's message without its category and its echo of our generated SQL."""
    head, colon, rest = str(error).partition(" Error: ")
    text = rest if colon and len(head) < 30 else str(error)
    return text.split("\n\nLINE ")[0].strip()
