"""Readers of formats whose values are text. A format only cuts its files into cells; typing them is done here."""

from __future__ import annotations

import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, ClassVar, Self, cast

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, suggest
from talend_nb.runtime.connectors.file_reader import FileReader, Progress, unexpected_column
from talend_nb.runtime.connectors.reader import MOST_COLUMNS, Fault, bind, distinct_names, parse_texts, too_wide
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Task
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import INTEGER_DIGITS, Column, decimal_digits, kind, name_key
from talend_nb.runtime.types.spelling import Spelling, stated_spelling
from talend_nb.runtime.values.inference import (
    Inferred,
    decimal_mark_of,
    infer,
    keeping_text,
    unclear_points,
    with_date_pattern,
)

CHUNK_ROWS = 20_000
_SAMPLED_FILES = 50
_MOST_NAMES = 2500
_GLANCE_ROWS = 5000
_CONTROLS = "".join(map(chr, range(33)))


@dataclass
class Cells:
    """Some rows of one file, as columns of text."""

    origin: str
    names: Sequence[str] | None
    """None if the file does not name its columns."""
    columns: Sequence[pa.Array]
    place_of: Callable[[int], int]
    """A row's number in the file, by its index here."""
    faults: Mapping[int, Fault] = field(default_factory=dict)
    quoted: frozenset[str] = frozenset()
    """The columns that the format itself marks as text, and that are therefore never taken for numbers."""
    notices: Sequence[str] = ()
    detected: Mapping[str, object] = field(default_factory=dict)
    """Options that were found from the file."""
    typed_in: Sequence[pa.Array] | None = None
    """Where the format has numbers of its own: the values that are text, and alone can tell a decimal mark."""
    length: int = 0
    """How many rows there are, if there is no column."""
    comma_likely: bool = False
    """Whether the file is of a kind that is used where the decimal mark is a comma."""

    @property
    def labels(self) -> list[str]:
        return distinct_names(self.names or [""] * len(self.columns))

    def rows(self, start: int, count: int) -> list[tuple[str | None, ...]]:
        return list(zip(*(column[start:][:count].to_pylist() for column in self.columns), strict=True))

    def sound(self) -> list[pa.Array]:
        """The columns without the rows that have faults."""
        if not self.faults or not self.columns:
            return list(self.columns)
        keep = pc.invert(arrays.marks(len(self.columns[0]), self.faults))
        return [column.filter(keep) for column in self.columns]


@dataclass(frozen=True)
class Reading:
    """How one file spells the job's columns."""

    columns: Sequence[Column]
    spelling: Spelling


@dataclass(frozen=True, kw_only=True)
class TextReader(FileReader):
    unit: ClassVar[str] = "line"
    """What the file's rows are counted in."""
    sparse: ClassVar[bool] = False
    """Whether rows name their own values, so that a column can be absent from some or all."""
    native_dates: ClassVar[bool] = False
    """Whether the format has dates of its own, which come as ISO text whatever pattern is declared."""

    decimal_separator: str | None = None
    dates: str = "strict"
    thousands_separator: str | None = None
    spelling: str = "usual"
    trim: bool = False
    trim_columns: tuple[str, ...] = ()
    nulls: tuple[str, ...] = ()

    @property
    def _stated(self) -> Spelling:
        return stated_spelling(self.spelling, self.dates, self.decimal_separator, self.thousands_separator)

    @property
    def has_decimal_comma(self) -> bool:
        return self._stated.decimal_mark == ","

    @abstractmethod
    def sample(self, file: InputFile) -> Iterable[Cells]:
        """Enough of the file to infer types from."""

    @property
    def reads_one_file(self) -> bool:
        return not re.search(r"(?i)[*?]|/$|\.zip$", self.path)

    def first_rows(self, file: InputFile) -> Iterable[Cells]:
        """Enough of the file to tell its decimal mark."""
        return islice(self.sample(file), 1)

    def tasks_on(self, files: Sequence[InputFile], pass_: Pass) -> Iterator[Task]:
        return FileReader.tasks_on(self.settled(files) if len(files) > 1 else self, files, pass_)

    def settled(self, files: Sequence[InputFile]) -> Self:
        """With the decimal mark of the first file that tells one, so that 1.500 means the same in all."""
        fractions = any(kind(column.type) == "number" and column.type not in INTEGER_DIGITS for column in self.columns)
        for file in files if fractions and not self.inferred and not self._stated.decimal_mark else ():
            with suppress(DataError):  # reading the file reports that
                for cells in (reader := cast(Self, self._reader_of(file))).first_rows(file):
                    if cells.typed_in is not None:
                        return self
                    if mark := decimal_mark_of(list(reader._numbers(cells).values())):
                        return replace(self, decimal_separator=mark)
        return self

    def _numbers(self, cells: Cells) -> dict[str, pa.Array]:
        pairs = zip(self.columns, self._bound(cells), strict=True)
        return {column.name: text[:_GLANCE_ROWS] for column, text in pairs if kind(column.type) == "number"}

    def names_in(self, file: InputFile) -> Sequence[str] | None:
        return [name for cells in self.sample(file) for name in cells.names or ()] or None

    def infer(self, files: Sequence[InputFile]) -> Inferred:
        samples = [cells for file in files[:_SAMPLED_FILES] for cells in self.sample(file)]
        values = self._by_name(samples)
        voters = None if samples[0].typed_in is None else [text for cells in samples for text in cells.typed_in or ()]
        mark = "," if self.has_decimal_comma else self.decimal_separator or ("." if self.thousands_separator else None)
        texts = [pa.concat_arrays(parts) for parts in values.values()]
        found = infer(list(values), texts, mark, voters, samples[0].comma_likely)
        quoted = (name for cells in samples for name in cells.quoted)
        columns = keeping_text(found.columns, quoted, has_dates=not self.sparse)
        notices = (*dict.fromkeys(notice for cells in samples for notice in cells.notices), *found.notices)
        numbers = (text for column in columns if kind(column.type) == "number" for text in values[column.name])
        grouped = found.decimal_mark == "." and any(arrays.holds_any(text, [b","]) for text in numbers)
        detected = {**samples[0].detected, **({"decimal_separator": "."} if grouped else {})}
        return Inferred(columns, found.decimal_mark, notices, detected)

    def _by_name(self, samples: Sequence[Cells]) -> dict[str, list[pa.Array]]:
        """The sampled texts of each column. There is at least one column."""
        names: dict[str, str] = {}
        values: dict[str, list[pa.Array]] = {}
        for cells in samples:
            if len(cells.columns) > MOST_COLUMNS:
                raise too_wide(cells.origin)
            for name, text in zip(cells.labels, cells.sound(), strict=True):
                values.setdefault(names.setdefault(name_key(name), name), []).append(self._cleaned(text, name))
        for cells in (cells for cells in samples if cells.faults and not values):
            row = min(cells.faults)
            raise DataError(f"{cells.origin}, {self.unit} {cells.place_of(row)}: {cells.faults[row].reason}")
        if not values:
            raise DataError(f"{self.path} is empty", hint="Declare its columns, so that the job can do without.")
        return values

    def reading(self, sample: Cells) -> Reading:
        """What the job does not state about the spelling of numbers and dates is found from the first rows."""
        spelling = replace(self._stated, iso_too=self.native_dates)
        if spelling.java:
            return Reading(self.columns, spelling)
        if not (spelling.decimal_mark or self.inferred) and sample.typed_in is None:
            numbers = self._numbers(sample)
            spelling = replace(spelling, decimal_mark=decimal_mark_of(list(numbers.values())))
            for column in () if spelling.decimal_mark else (c for c in self.columns if c.name in numbers):
                name, places = column.name, (decimal_digits(column.type) or (0, 0))[1]
                if value := unclear_points(numbers[name], sample.comma_likely and places < 3):
                    message = f'{sample.origin}: "{value}" in the column "{name}" could be thousands or a fraction'
                    raise DataError(message, hint='State decimal_separator="," or ".".')
        pairs = zip(self.columns, self._bound(sample), strict=True)
        return Reading([with_date_pattern(column, text[:_GLANCE_ROWS]) for column, text in pairs], spelling)

    def typed(self, cells: Cells, reading: Reading, worker: Worker) -> Batches:
        parsed = parse_texts(self._bound(cells), reading.columns, reading.spelling)
        secret = any(column.type == "password" for column in self.columns)
        parsed.faults |= {row: replace(fault, value=None) if secret else fault for row, fault in cells.faults.items()}
        return self.sort_out(parsed, cells.origin, cells.place_of, worker, self.unit)

    def _bound(self, cells: Cells) -> list[pa.Array]:
        """The text of each of the job's columns."""
        length = len(cells.columns[0]) if cells.columns else cells.length
        places: Sequence[int | None]
        if cells.names is None or self.binding == "position":
            places = bind(self.columns, [""] * len(cells.columns), cells.origin, "position")
        elif self.sparse:
            known = {name_key(name): place for place, name in enumerate(cells.labels)}
            places = [known.get(name_key(column.name)) for column in self.columns]
        else:
            places = bind(self.columns, cells.names, cells.origin)
        for place in sorted(set(range(len(cells.columns))).difference(places)) if self.inferred else ():
            if cells.columns[place].null_count < length:
                raise unexpected_column(cells.origin, cells.labels[place])
        return [
            pa.nulls(length, pa.string()) if place is None else self._cleaned(cells.columns[place], column.name)
            for place, column in zip(places, self.columns, strict=True)
        ]

    def _cleaned(self, text: pa.Array, name: str) -> pa.Array:
        if self.trim or name in self.trim_columns:
            text = pc.ascii_trim(text, _CONTROLS) if self.spelling == "java" else pc.utf8_trim_whitespace(text)
        return arrays.where(pc.invert(pc.is_in(text, arrays.texts(self.nulls))), text) if self.nulls else text


@dataclass(frozen=True, kw_only=True)
class CellReader(TextReader):
    """A format that is cut into cells on one thread."""

    sampled_chunks: ClassVar[int | None] = 1

    queries: Mapping[str, str] = field(default_factory=dict)
    """The paths of the columns that are not found by name, in a format that has paths."""

    @abstractmethod
    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]: ...

    def sample(self, file: InputFile) -> Iterable[Cells]:
        return islice(self.chunks(file, lambda share: None), self.sampled_chunks)

    def read(self, file: InputFile, pass_: Pass, progress: Progress) -> Iterator[Task]:
        readings: dict[str, Reading] = {}
        seen: dict[str, str] = {}
        unfound = dict.fromkeys(self.queries if self.spelling != "java" else ())
        for cells in self.chunks(file, progress):
            if cells.origin not in readings:
                readings[cells.origin] = self.reading(cells)
            seen |= {name_key(name): name for name in cells.names or ()}
            for name, text in zip(cells.names or (), cells.columns, strict=False):
                if text.null_count < len(text):
                    unfound.pop(name, None)
            yield partial(self.typed, cells, readings[cells.origin])
        for name in unfound if readings else ():
            pass_.session.log(logging.WARNING, self.node, f'the path of "{name}" finds nothing in {file.name}')
        if self.sparse and seen and not self.inferred and self.binding == "name":
            self._report_absent(seen, file, pass_)

    def _report_absent(self, seen: Mapping[str, str], file: InputFile, pass_: Pass) -> None:
        """An optional value may be absent from a whole file. Beside a like name that nothing reads, it is a slip."""
        wanted = {name_key(column.name): column.name for column in self.columns}
        unread = [name for key, name in seen.items() if key not in wanted]
        for name in (name for key, name in wanted.items() if key not in seen):
            message, hint = f'no {self.unit} of {file.name} has "{name}"', suggest(name, unread, "other names") or ""
            if hint.startswith("Did") or seen.keys().isdisjoint(wanted):
                raise DataError(message, hint=hint)
            pass_.session.log(logging.WARNING, self.node, message)


Row = Mapping[str, str | None]
Record = tuple[int, Any]
"""A row's number in its file, and its values by name or else a Fault."""
Columns = Mapping[str, Sequence[str | None]]


def keys_of(rows: Sequence[Mapping[str, object]]) -> list[str]:
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    if len(keys) * min(len(rows), CHUNK_ROWS) > _MOST_NAMES * CHUNK_ROWS:
        message = f"{len(rows):,} records have over {_MOST_NAMES:,} different names, which is the limit"
        raise DataError(message, hint="If the names are data, loop over their values.")
    return keys


def columns_of(rows: Sequence[Row]) -> Columns:
    return {name: [row.get(name) for row in rows] for name in keys_of(rows)}


def record_chunks(
    origin: str, records: Iterable[Record], to_columns: Callable[[list[Any]], Columns] = columns_of
) -> Iterator[Cells]:
    """Cells from rows that name their own values."""
    rest = iter(records)
    while chunk := list(islice(rest, CHUNK_ROWS)):
        places, rows = (list(map(itemgetter(part), chunk)) for part in (0, 1))
        faults = {i: row for i, row in enumerate(rows) if type(row) is Fault} if Fault in map(type, rows) else {}
        try:
            columns = case_merged(to_columns([{} if type(row) is Fault else row for row in rows] if faults else rows))
        except DataError as error:
            raise DataError(f"{origin}: {error.message}", hint=error.hint) from None
        yield Cells(origin, list(columns), list(columns.values()), places.__getitem__, faults, length=len(rows))


def case_merged(columns: Columns) -> dict[str, pa.Array]:
    """`ID` in some rows and `id` in others are one column, unless a row has both."""
    merged: dict[str, pa.Array] = {}
    usual: dict[str, str] = {}
    for name, values in columns.items():
        text, first = whole_characters(name, values), usual.setdefault(name_key(name), name)
        if first in merged and not pc.and_(pc.is_valid(text), pc.is_valid(merged[first])).true_count:
            merged[first] = pc.coalesce(merged[first], text)
        else:
            merged[name] = text
    return merged


def whole_characters(name: str, values: Sequence[str | None]) -> pa.Array:
    """An escape such as \\ud83d gives half a character, where some program cut an emoji in two."""
    try:
        name.encode()
        return arrays.texts(values)
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])[1:-1]
        raise DataError(f"{name!a} holds {half}, which is only half of a character") from None
