"""The rows of one port, for paging, sorting and filtering. The first come at once, and the rest when asked for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count as counter

import duckdb
import pyarrow as pa

from talend_nb.compiler.preview import Preview
from talend_nb.errors import Stopped
from talend_nb.notebook.editor.profiles import profile
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.duck.cursors import connect
from talend_nb.runtime.engine.passes import Pass, blame
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.log.run import Run
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import carried_select, kind, sql_type
from talend_nb.runtime.types.spelling import write_sql
from talend_nb.runtime.values.convert import masked

SAMPLE = 1000
_LONGEST_CELL = 2000
_MEMORY = "1GB"
"""Past this, the rows spill to disk."""
_versions = counter()


class Grid:
    """Its tables call their columns c0, c1 and so on, so that no name of the user's hides `rowid`."""

    def __init__(self, preview: Preview):
        self.preview = preview
        self.feed = preview
        """What works the rows out. It may start from the rows of other grids."""
        self.total: int | None = None
        """Known once all the rows have been read."""
        self._database: duckdb.DuckDBPyConnection | None = None
        self._table: str | None = None
        self._profiles: dict[str, list[Json]] = {}
        self._sampling, self._loading = threading.Lock(), threading.Lock()
        self._interrupts: list[Callable[[], object]] = []
        self._stops = 0
        self._version = next(_versions)

    def page(self, start: int, size: int, sort: str | None = None, descending: bool = False, search: str = "") -> Json:
        columns = self.preview.columns
        table = self._whole() if sort is not None or search or start + size > SAMPLE else self._sample()
        texts = [write_sql(f"c{index}", column) for index, column in enumerate(columns)]
        found = " OR ".join(f"contains(lower({text}), lower($search))" for text in texts)
        source, bound = (f"{table} WHERE {found}", {"search": search}) if search else (table, {})
        way = "DESC" if descending else "ASC"
        order = "".join(f"c{index} {way} NULLS LAST, " for index, c in enumerate(columns) if c.name == sort) + "rowid"
        shown = ", ".join(
            f"left({text}, {_LONGEST_CELL}) || if(length({text}) > {_LONGEST_CELL}, '…', '')" for text in texts
        )
        with self._cursor() as cursor:
            chosen = f"SELECT * FROM {source} ORDER BY {order} LIMIT {int(size)} OFFSET {int(start)}"
            rows = cursor.execute(f"SELECT {shown} FROM ({chosen})", bound).fetchall()
            count = cursor.execute(f"SELECT count(*) FROM {source}", bound).fetchall()[0][0] if search else self.total
        about = [{"name": c.name, "type": c.type, "kind": kind(c.type), "pattern": c.pattern} for c in columns]
        return {"ref": self.preview.ref, "columns": about, "rows": rows, "count": count, "version": self._version}

    def profiles(self, exact: bool) -> Json:
        """The figures of each column: from the first rows, unless they must be `exact` or all rows are at hand."""
        table = self._whole() if exact else self._sample()
        if table not in self._profiles:
            stops, found = self._stops, []
            for index, column in enumerate(self.preview.columns):
                self._check(stops)
                with self._cursor() as cursor:
                    found.append(profile(cursor, table, f"c{index}", column))
            self._profiles[table] = found
        whole = table == "whole" or (self.total is not None and self.total <= SAMPLE)
        return {"columns": self._profiles[table], "exact": whole, "rows": self.total if whole else SAMPLE}

    def as_source(self) -> CachedRows:
        preview = self.preview
        return CachedRows(preview.node, output=f"{preview.ref} kept", columns=preview.columns, read=self._batches)

    def _batches(self, size: int) -> Iterator[pa.Table]:
        columns = self.preview.columns
        named = ", ".join(f"c{index} AS {sql.name(column.name)}" for index, column in enumerate(columns))
        query = f"SELECT {carried_select(columns)} FROM (SELECT {named} FROM {self._whole()})"
        with self._cursor() as cursor, cursor.sql(query).to_arrow_reader(size) as reader:
            yield arrays.empty(reader.schema)
            yield from (pa.Table.from_batches([batch]) for batch in reader)

    def stop(self) -> None:
        """Gives up the work in hand, which nobody is waiting for any more."""
        self._stops += 1
        for interrupt in list(self._interrupts):
            interrupt()

    def _check(self, stops: int) -> None:
        if stops != self._stops:
            raise Stopped("the preview was stopped")

    @contextmanager
    def _stoppable(self, stops: int) -> Iterator[Callable[[Run], None]]:
        runs: list[Run] = []

        def started(run: Run) -> None:
            runs.append(run)
            self._interrupts.append(run.stop)
            self._check(stops)

        try:
            yield started
        finally:
            for run in runs:
                self._interrupts.remove(run.stop)

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        assert self._database
        with blame(self.preview.node), closing(self._database.cursor()) as cursor:
            yield cursor

    def _sample(self) -> str:
        stops = self._stops
        with self._sampling:
            if self._table is None:
                with self._stoppable(stops) as started:
                    rows = self.feed.rows(SAMPLE + 1, started)
                self._database = connect(memory_limit=_MEMORY)
                with self._cursor() as cursor:
                    _PageLoader(cursor, "sample", self.preview).write(rows.slice(0, SAMPLE))
                self._table, self.total = "sample", len(rows) if len(rows) <= SAMPLE else None
            return self._table

    def _whole(self) -> str:
        stops = self._stops
        self._sample()
        with self._loading:
            if self.total is None:
                with self._cursor() as cursor, self._stoppable(stops) as started:
                    loader = _PageLoader(cursor, "whole", self.preview)
                    self.feed.stream(loader, started)
                self._table, self.total = "whole", loader.count
            self.feed = self.preview  # or the grids that it read would never be let go
        return self._sample()


@dataclass(frozen=True, kw_only=True)
class CachedRows(FixedRows):
    """All the rows of a grid, as the source of a preview further down."""

    read: Callable[[int], Iterator[pa.Table]]

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        return self.read(pass_.settings.batch_rows)


class _PageLoader(Writer):
    def __init__(self, cursor: duckdb.DuckDBPyConnection, table: str, preview: Preview):
        self.count = 0
        self._cursor, self._table, self._columns = cursor, table, preview.columns
        declared = ", ".join(f"c{index} {sql_type(column.type)}" for index, column in enumerate(self._columns))
        cursor.execute(f"CREATE OR REPLACE TABLE {table} ({declared})")

    def write(self, encoded: pa.Table) -> None:
        self._cursor.from_arrow(masked(encoded, self._columns)).insert_into(self._table)
        self.count += len(encoded)
