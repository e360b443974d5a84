"""What all readers share: binding columns, and rejecting, skipping or failing on a row that does not fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, suggest
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Source, Task, ready
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.types.spelling import Spelling, expectation
from talend_nb.runtime.types.sql import ROW
from talend_nb.runtime.values.convert import from_text, misfit
from talend_nb.secrets import MASK

REJECT_COLUMNS = (
    Column("errorMessage"),
    Column("errorFile"),
    Column("errorLine", "bigint"),
    Column("errorColumn"),
    Column("errorValue"),
)
MOST_COLUMNS = 16_384
"""As many as a sheet has."""
_BY_POSITION = 'To bind columns by their order, set columns="position".'


def too_wide(origin: str) -> DataError:
    return DataError(f"{origin} has over {MOST_COLUMNS:,} columns, which is the limit")


def reject_columns(columns: Sequence[Column]) -> tuple[Column, ...]:
    """The columns of a reject port. A file of earlier rejects has the same names, which give way."""
    taken = {column.name.casefold() for column in REJECT_COLUMNS}
    kept = (Column(c.name, c.type, c.pattern) for c in columns if c.name.casefold() not in taken)
    return (*kept, *REJECT_COLUMNS)


@dataclass(frozen=True)
class Fault:
    reason: str
    column: str | None = None
    value: str | None = None


@dataclass
class Parsed:
    """A batch with its bad rows still in it. `faults` has the first fault of each, by index."""

    rows: pa.Table
    faults: dict[int, Fault]


def parse_texts(texts: Sequence[pa.Array], columns: Sequence[Column], spelling: Spelling) -> Parsed:
    values, faults = [], dict[int, Fault]()
    for text, column in zip(texts, columns, strict=True):
        converted = from_text(text, column, spelling)
        values.append(converted.values)
        if converted.bad is not None:
            found = zip(
                pc.indices_nonzero(converted.bad).to_pylist(), text.filter(converted.bad).to_pylist(), strict=True
            )
            reason = cache(partial(misfit, column=column, spelling=spelling))
            for index, raw in found:
                if index not in faults:
                    shown = MASK if column.type == "password" else raw
                    faults[index] = Fault(f'column "{column.name}" {reason(raw)}', column.name, shown)
    return Parsed(pa.Table.from_arrays(values, [column.name for column in columns]), faults)


@dataclass(frozen=True, kw_only=True)
class Reader(Source):
    """A source of the flows `node` and `node.reject`."""

    columns: tuple[Column, ...]
    on_error: str = "fail"
    """`reject` where that port is linked; else `fail` or `skip`."""
    limit: int | None = None
    max_rejects: int | None = None

    def is_full(self, pass_: Pass) -> bool:
        """Whether as many rows have been read as the limit allows."""
        return self.limit is not None and pass_.notes.get((id(self), "rows"), 0) >= self.limit

    def gives(self) -> tuple[str, ...]:
        return (self.node, f"{self.node}.reject")

    def sort_out(
        self, parsed: Parsed, origin: str, line_of: Callable[[int], int], worker: Worker, unit: str = "line"
    ) -> Batches:
        """Splits a batch into good rows and rejects. `line_of` gives the place of a row in its file."""
        notes = worker.pass_.notes
        if self.limit is not None:
            room = self.limit - notes.get((id(self), "rows"), 0)
            parsed = Parsed(parsed.rows.slice(0, room), {row: f for row, f in parsed.faults.items() if row < room})
            notes[id(self), "rows"] = self.limit - room + len(parsed.rows)
        places = sorted(parsed.faults)
        faults = [parsed.faults[index] for index in places]

        def described(rank: int) -> str:
            return f"{origin}, {unit} {line_of(places[rank])}: {faults[rank].reason}"

        if faults:
            self.judge(len(faults), described, worker, faults[0].column)
        good = parsed.rows
        if faults:
            good = good.filter(pc.invert(arrays.marks(len(good), places)))
        names = [column.name for column in reject_columns(self.columns)]
        rejected = parsed.rows.select(names[: -len(REJECT_COLUMNS)]).take(arrays.integers(places))
        details = [
            arrays.texts([fault.reason for fault in faults]),
            arrays.texts([origin] * len(faults)),
            arrays.integers([line_of(index) for index in places]),
            arrays.texts([fault.column for fault in faults]),
            arrays.texts([fault.value for fault in faults]),
        ]
        return dict(zip(self.gives(), (good, pa.Table.from_arrays(rejected.columns + details, names)), strict=True))

    def judge(self, count: int, described: Callable[[int], str], worker: Worker, column: str | None) -> None:
        """Fails on some bad rows, or logs them, as the options say.

        `described` takes a row's rank among them. `column` is the one at fault in the first.
        """
        if self.on_error == "fail":
            raise DataError(described(0), hint=self._way_out(column))
        before = worker.advance("bad rows", count)
        if self.max_rejects is not None and before <= self.max_rejects < before + count:
            last = described(self.max_rejects - before)
            raise DataError(f"more rows are bad than max_rejects={self.max_rejects} allows. The last was {last}")
        if self.on_error == "skip":
            with worker.turn("skipped rows"):
                worker.pass_.skipped.add(self.node, count, described)

    def _way_out(self, culprit: str | None) -> str:
        """Where a guess was wrong, it has the columns to paste. All are listed, since only declared ones are read."""
        keep = f"Link {self.node}.reject to set such rows aside"
        guessed = any(column.marks is not None for column in self.columns)
        if not guessed or culprit not in [column.name for column in self.columns]:
            return f"{keep}, or declare a type that fits." if culprit else f"{keep}."
        columns = (Column(c.name) if c.name == culprit else c for c in self.columns)
        return f"{keep}. To keep them as they are, put this under {self.node}:\n" + "\n".join(
            map(_declaration, columns)
        )

    def nothing(self) -> Task:
        """The one task of a source with no rows."""

        def no_rows(columns: Sequence[Column]) -> pa.Table:
            return parse_texts([arrays.texts([])] * len(columns), columns, Spelling()).rows

        return ready(dict(zip(self.gives(), map(no_rows, (self.columns, reject_columns(self.columns))), strict=True)))


def _declaration(column: Column) -> str:
    name = column.name if column.name.isidentifier() else sql.name(column.name)
    return f"    {name}: {expectation(column)}"


def bind(columns: Sequence[Column], names: Sequence[str], origin: str, binding: str = "name") -> list[int]:
    """The place of each column among a source's: by position, or by name whatever its case and spacing."""
    if binding == "position":
        if len(columns) > len(names):
            raise DataError(f"{origin} has {len(names)} columns where {len(columns)} are declared")
        return list(range(len(columns)))
    places = []
    keys = {name_key(name): place for place, name in enumerate(distinct_names(names))}
    exact = {name: place for place, name in reversed(list(enumerate(names)))}
    for column in columns:
        place = exact.get(column.name, keys.get(name_key(column.name)))
        if place is None:
            shown = () if any(one.is_secret for one in columns) else names  # which may be a row of data
            hint = f"{suggest(column.name, shown, 'columns') or ''} {_BY_POSITION}".strip()
            raise DataError(f'{origin} has no column "{column.name}"', hint=hint)
        places.append(place)
    left_out = [names[place] for place in set(range(len(names))).difference(places)]
    if twins := {names[place] for place in places}.intersection(left_out).difference([""]):
        raise DataError(f'{origin} has more than one column "{min(twins)}"', hint=_BY_POSITION)
    return places


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names that DuckDB can tell apart: a blank one becomes `column3`, and a repeated one `name_2`."""
    given = [" ".join(name.replace("\0", " ").split()) or f"column{place}" for place, name in enumerate(names, 1)]
    taken, seen, result = {name.casefold() for name in given}, {ROW}, []
    for name in given:
        if name.casefold() in seen:
            name = next(other for n in count(2) if (other := f"{name}_{n}").casefold() not in taken)
            taken.add(name.casefold())
        seen.add(name.casefold())
        result.append(name)
    return result
