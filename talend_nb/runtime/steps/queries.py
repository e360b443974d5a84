"""The steps that need all rows of their inputs. They can spill, and their results are sources again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import duckdb
import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.duck.cursors import Cursor, reason
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import SerialSource
from talend_nb.runtime.engine.spool import unnumbered
from talend_nb.runtime.log.journal import log_path
from talend_nb.runtime.log.reader import offer_log
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, carried_select, exact_select
from talend_nb.secrets import MASK


@dataclass(frozen=True)
class _Blocking(SerialSource):
    inputs: tuple[str, ...]
    output: str

    def needs(self) -> tuple[str, ...]:
        return self.inputs

    def gives(self) -> tuple[str, ...]:
        return (self.output,)


@dataclass(frozen=True)
class Shortcut:
    """A cheaper query that gives the same rows, and needs no refusal, `unless` another finds any."""

    unless: str
    sql: str


@dataclass(frozen=True)
class Query(_Blocking):
    """A generated query. It sees each input, with its rows numbered, under the flow's name."""

    sql: str
    refusal: str | None = None
    """A query that gives a message and a hint if the inputs cannot be used."""
    serial: bool = False
    """Whether it needs one thread to give the same result each time, as sums of doubles do."""
    shortcut: Shortcut | None = None

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        tables = {flow: pass_.kept[flow] for flow in self.inputs}
        few = sum(rows.count for rows in tables.values()) <= pass_.settings.batch_rows
        with pass_.session.cursor("batch" if self.serial or few else "whole") as cursor:
            if self.shortcut and not cursor.rows(self.shortcut.unless, tables):
                yield from cursor.stream(self.shortcut.sql, tables, pass_.settings.batch_rows)
                return
            for message, hint in cursor.rows(self.refusal, tables) if self.refusal else ():
                raise DataError(message, hint=hint)
            yield from cursor.stream(self.sql, tables, pass_.settings.batch_rows)


@dataclass(frozen=True)
class Concatenate(_Blocking):
    """The rows of each input in turn. The inputs have the same columns."""

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        for flow in self.inputs:
            yield from map(unnumbered, pass_.kept[flow].batches())


@dataclass(frozen=True)
class UserQuery(_Blocking):
    """A query as the user wrote it, on one thread so that its rows come in the same order each time."""

    sql: str
    columns: tuple[Column, ...]
    tables: Mapping[str, tuple[Column, ...]] = field(default_factory=dict)
    """The name and columns under which the query knows each input, in order."""

    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        with pass_.session.cursor("user") as cursor:
            look_in(cursor, str(pass_.session.environment.workdir))
            for flow, (name, columns) in zip(self.inputs, self.tables.items(), strict=True):
                cursor.rows(table_sql(name, columns, sql.name("input rows")), {"input rows": pass_.kept[flow]})
            offer_log(cursor.connection, self.sql, self.tables, log_path(pass_.session.environment.workdir))
            names = ", ".join(sql.name(column.name) for column in self.columns)
            query = f"SELECT {carried_select(self.columns)} FROM (\n{self.sql}\n) AS result({names})"
            with _without_values(any(column.is_secret for table in self.tables.values() for column in table)):
                yield from cursor.stream(query, None, pass_.settings.batch_rows)


@contextmanager
def _without_values(secret: bool) -> Iterator[None]:
    """DuckDB quotes the value that it fails on, which may be any part of a password."""
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if not secret:
            raise
        raise DataError(re.sub(r"(?s)[\"':].*", f"{MASK} (its input has passwords)", reason(error))) from None


def table_sql(name: str, columns: Sequence[Column], rows: str) -> str:
    return f"CREATE TEMP TABLE {sql.name(name)} AS SELECT {exact_select(columns)} FROM {rows}"


def look_in(cursor: Cursor, folder: str) -> None:
    """Makes the files that a query names resolve against the folder."""
    cursor.rows(f"SET file_search_path = {sql.literal(folder)}")
