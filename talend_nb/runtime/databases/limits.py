"""Finds the values that a server would round or cut without a word, though they fit their column's type."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Context, Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.runtime.duck.cursors import scratch
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column

_EXACT = Context(prec=2000)


@dataclass(frozen=True)
class Slot:
    """A table's column. Its type is empty if any value will do."""

    column: Column
    places: int | None = None
    """The digits that it keeps after the point, of a number or of a second."""
    length: int | None = None
    """Servers refuse longer text, unless all that is too much is spaces."""
    sent: str | None = None
    """SQL on `v`, for what the server must be given to store that value."""

    def to_send(self, values: pa.ChunkedArray) -> pa.ChunkedArray:
        return values if self.sent is None else computed(self.sent, values)

    def spoilt(self, values: pa.Array) -> dict[int, str]:
        """The reason for each row whose value would change."""
        name = self.column.name
        if self.length and pa.types.is_string(values.type):
            long = pc.indices_nonzero(pc.greater(pc.utf8_length(values), arrays.integer(self.length)))
            return dict.fromkeys(
                long.to_pylist(), f'the text is too long for column "{name}", which keeps {self.length} characters'
            )
        if self.places is None or (self.places >= 6 and pa.types.is_temporal(values.type)):
            return {}
        if self.places >= getattr(values.type, "scale", 99):
            return {}
        texts = arrays.flat(computed("v::varchar", values))
        pattern = rf"\.\d{{{self.places}}}\d*[1-9]|^[-+ .\d]+[eE][-+]?\d" if self.places >= 0 else r"\d"
        suspects = pc.indices_nonzero(pc.match_substring_regex(texts, pattern))
        return {
            row: f'column "{name}" keeps {self.places} digits after the point, and would round {text}'
            for row, text in zip(suspects.to_pylist(), texts.take(suspects).to_pylist(), strict=True)
            if not _is_number_within(text, self.places)
        }


def computed(expression: str, values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """SQL on `v`, for each value."""
    return scratch().table(f"SELECT {expression} FROM rows", {"rows": pa.Table.from_arrays([values], ["v"])}).column(0)


def _is_number_within(text: str, places: int) -> bool:
    try:
        return (scaled := Decimal(text).scaleb(places, _EXACT)) == scaled.to_integral_value()
    except InvalidOperation:
        return False
