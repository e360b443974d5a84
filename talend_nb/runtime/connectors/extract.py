"""Cuts a document that a column holds into more columns, and perhaps more rows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import Columns, case_merged, columns_of
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.engine.plan import Batches, Transform
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.java.regex import matches
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import name_key

FAULT = "__fault"
TOO_DEEP = "nested too deeply: a few hundred levels are the limit"
_UNMATCHED: dict[str, list[Any]] = {"keep": [{}], "drop": [], "reject": [Fault("nothing in it matches")]}


def piece_name(name: str) -> str:
    return f"__piece {name}"


@dataclass(frozen=True)
class Parser:
    rows: Callable[[str], list[Any]]
    """What a document holds for each row, or a Fault."""
    columns: Callable[[list[Any]], Columns] = columns_of
    takes_blank: bool = False


@dataclass(frozen=True, kw_only=True)
class Extract(Transform):
    """Adds each of `names` as text, and FAULT. `no_match` says what becomes of a row in which nothing is found."""

    output: str
    column: str
    names: tuple[str, ...]
    loop: str | None = None
    queries: Mapping[str, str] = field(default_factory=dict)
    markup: tuple[str, ...] = ()
    spelling: str = "usual"
    no_match: str = "keep"

    @abstractmethod
    def parser(self) -> Parser: ...

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        try:
            yield {self.output: self._extracted(batch)}
        except RecursionError:
            raise DataError(f'a value of "{self.column}" is {TOO_DEEP}') from None

    def _extracted(self, batch: pa.Table) -> pa.Table:
        parser, origins, rows = self.parser(), [], []
        for index, document in enumerate(batch[self.column].to_pylist()):
            found = parser.rows(document) if document is not None and (document.strip() or parser.takes_blank) else []
            found = found or (_UNMATCHED[self.no_match] if document is not None or self.no_match == "keep" else [])
            origins += [index] * len(found)
            rows += found
        faults = [row.reason if isinstance(row, Fault) else None for row in rows]
        columns = case_merged(parser.columns([{} if isinstance(row, Fault) else row for row in rows]))
        by_key = {name_key(name): text for name, text in columns.items()}
        result = batch.take(arrays.integers(origins)).append_column(FAULT, arrays.texts(faults))
        for name in self.names:
            text = columns.get(name, by_key.get(name_key(name), pa.nulls(len(rows), pa.string())))
            result = result.append_column(piece_name(name), text)
        return result


@dataclass(frozen=True, kw_only=True)
class ExtractMatches(Extract):
    """A row for each match of one of Java's regular expressions. Columns past the last group are empty."""

    regex: str

    def parser(self) -> Parser:
        padding = ("",) * len(self.names)

        def rows(text: str) -> list[Any]:
            return [dict(zip(self.names, one.groups() + padding, strict=False)) for one in matches(text, self.regex)]

        return Parser(rows, takes_blank=True)
