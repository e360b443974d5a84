"""How the rows that were found differ from those that were expected."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import pyarrow as pa

from talend_nb.compiler.testing.tables import Texts, converted
from talend_nb.errors import DefinitionError, suggest
from talend_nb.runtime.types.schema import FLOATS, Column, name_key
from talend_nb.runtime.values.convert import to_text
from talend_nb.secrets import MASK

Row = tuple[str | None, ...]
_Line = tuple[str, int, Row]

_MOST_LINES = 30
_MOST_ALIGNED = 2000
_WIDEST = 60


def difference(ref: str, expected: Texts, found: pa.Table, columns: Sequence[Column], ordered: bool) -> str:
    """Empty if they agree. Only the expected columns count, and by value: 1.5 is 1.50."""
    places = {name_key(column.name): place for place, column in enumerate(columns)}
    for name in expected.names:
        if name_key(name) not in places:
            hint = suggest(name, (column.name for column in columns), "columns")
            raise DefinitionError(f'{ref} has no column "{name}"', expected.span, hint)
    picked = [places[name_key(name)] for name in expected.names] or list(range(len(columns)))
    columns = [columns[place] for place in picked]
    wanted = list(zip(*map(_expected_cells, expected.columns, columns), strict=True))
    actual = list(zip(*map(_cells, found.select(picked).columns, columns), strict=True))
    if len(columns) == 1:  # a null alone on its line can be written only as ""
        wanted, actual = ([(cell or None,) for (cell,) in rows] for rows in (wanted, actual))
    if wanted == actual or (not ordered and Counter(wanted) == Counter(actual)):
        return ""
    if len(wanted) != len(actual):
        title = f"{ref} has {len(actual):,} row{'s' * (len(actual) != 1)}, and should have {len(wanted):,}"
    elif Counter(wanted) == Counter(actual):
        title = f'{ref} has the right rows in another order; to allow that, write "expect {ref} in any order"'
    else:
        title = f"{ref} has other values"
    return "\n".join([title, *_laid_out(columns, list((_in_order if ordered else _in_any_order)(wanted, actual)))])


def _cells(values: pa.Array, column: Column) -> list[str | None]:
    if column.type in FLOATS:  # the last digits depend on the order of sums
        digits = 12 if column.type == "double" else 6
        return [None if value is None else f"{value + 0:.{digits}g}" for value in values.to_pylist()]
    return to_text(pa.Table.from_arrays([values], ["v"]), [Column("v", column.type)])[0].to_pylist()


def _expected_cells(text: pa.Array, column: Column) -> list[str | None]:
    """A value that does not fit the column stays as it was written, and so differs."""
    typed = converted(text, column)
    bad = [False] * len(text) if typed.bad is None else typed.bad.to_pylist()
    cells = zip(bad, text.to_pylist(), _cells(typed.values, column), strict=True)
    return [written if is_bad else cell for is_bad, written, cell in cells]


def _in_order(wanted: list[Row], actual: list[Row]) -> Iterator[_Line]:
    same = next(
        (n for n, (a, b) in enumerate(zip(wanted, actual, strict=False)) if a != b), min(len(wanted), len(actual))
    )
    left, right = wanted[same : same + _MOST_ALIGNED], actual[same : same + _MOST_ALIGNED]
    for change, a, a_end, b, b_end in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        for step in range(max(a_end - a, b_end - b)) if change != "equal" else ():
            if a + step < a_end:
                yield "- expected", same + a + step + 1, left[a + step]
            if b + step < b_end:
                yield "+ found", same + b + step + 1, right[b + step]


def _in_any_order(wanted: list[Row], actual: list[Row]) -> Iterator[_Line]:
    for mark, rows, others in (("- expected", wanted, Counter(actual)), ("+ found", actual, Counter(wanted))):
        for number, row in enumerate(rows, 1):
            others[row] -= 1
            if others[row] < 0:
                yield mark, number, row


def _laid_out(columns: Sequence[Column], lines: list[_Line]) -> Iterator[str]:
    table = [["", "row", *(column.name for column in columns)]]
    table += [[mark, str(number), *map(_shown, row, columns)] for mark, number, row in lines[:_MOST_LINES]]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    yield from ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    if len(lines) > _MOST_LINES:
        yield "... and more"


def _shown(cell: str | None, column: Column) -> str:
    if cell is None or column.is_secret:
        return "null" if cell is None else MASK
    clear = cell and cell == cell.strip() and cell.isprintable() and cell != "null"
    text = cell if clear else repr(cell)
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST // 2]}...{text[-_WIDEST // 2 :]}"
