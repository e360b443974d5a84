"""Prints rows, in the three styles of Talend's tLogRow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Sink, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.formats.delimited.options import unescaped
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import USUAL, Printing
from talend_nb.runtime.values.convert import masked, to_text

Row = Sequence[str | None]


def text_rows(rows: pa.Table, columns: Sequence[Column], printing: Printing = USUAL) -> list[Row]:
    """Rows as they are shown to people."""
    texts = to_text(masked(rows, columns), [column.as_shown() for column in columns], printing)
    return list(zip(*(text.to_pylist() for text in texts), strict=True))


def boxed(names: Sequence[str], rows: Sequence[Row], title: str | None = None) -> str:
    cells = [list(names), *(["null" if cell is None else cell for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    widths[-1] += max(0, len(title or "") - (sum(widths) + len(widths) - 1))
    dashes = "+".join("-" * width for width in widths)
    header, *body = ("|" + "|".join(map(str.ljust, row, widths)) + "|" for row in cells)
    rule = f"|={dashes[1:-1]}=|" if len(dashes) > 1 else "|=|"
    heading = [f"|{title.center(len(dashes))}|", rule] if title else []
    return "\n".join([f".{dashes}.", *heading, header, rule, *body, f"'{dashes}'", ""])


@option_group
class PrintOptions:
    mode: Literal["basic", "table", "vertical"] = option(
        "basic prints a line for each row, table one table at the end, vertical a box for each row", "basic"
    )
    separator: str = option("The text between fields in basic mode", "|", kind="separator")
    header: bool = option("In basic mode, print the column names first", False)


@dataclass(frozen=True, kw_only=True)
class PrintRows(PrintOptions, Sink, Printing):
    columns: tuple[Column, ...]
    title: str | None = None

    def open(self, pass_: Pass) -> Writer:
        return _RowPrinter(self, pass_.session)

    def stores(self) -> bool:
        return False


class _RowPrinter(Writer):
    def __init__(self, sink: PrintRows, session: Session):
        self._sink = sink
        self._print = session.print
        self._names = [column.name for column in sink.columns]
        self._title = sink.title or sink.node
        self._count = 0
        self._held: list[Row] = []
        self._header_due = sink.header

    def encode(self, batch: pa.Table) -> list[Row]:
        return text_rows(batch, self._sink.columns, self._sink)

    def write(self, encoded: list[Row]) -> None:
        if self._sink.mode == "table":
            self._held += encoded
        elif self._sink.mode == "vertical":
            for number, row in enumerate(encoded, self._count + 1):
                self._print(
                    boxed(["key", "value"], list(zip(self._names, row, strict=True)), f"#{number}. {self._title}")
                )
        else:
            rows, self._header_due = [self._names] * self._header_due + encoded, False
            self._print(
                "".join(unescaped(self._sink.separator).join(cell or "" for cell in row) + "\n" for row in rows)
            )
        self._count += len(encoded)

    def close(self) -> None:
        if self._sink.mode == "table":
            self._print(boxed(self._names, self._held, self._title))
