"""Text files that are read line by line: whole lines, fixed widths, regular expressions; or as one value."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.cells import CellReader, Cells
from talend_nb.runtime.connectors.options import encoding_errors_option, option, option_group
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.connectors.stray_rows import doubt_end
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.formats.delimited.blocks import TextFile, open_text, text_lines, whole_text
from talend_nb.runtime.formats.delimited.options import encoding_option, unescaped
from talend_nb.runtime.formats.text_output import TextSink, TextWriter, joined
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, kind
from talend_nb.runtime.types.spelling import Printing
from talend_nb.runtime.values.convert import to_text
from talend_nb.runtime.values.inference import Inferred

Cut = tuple[list[pa.Array], dict[int, Fault]]
_PADS = {"left": "utf8_rpad", "right": "utf8_lpad", "center": "utf8_center"}


def widths_of(text: str) -> list[int | None]:
    """From "5,10,*", in which the star takes the rest of the line."""
    if not re.fullmatch(r"([1-9]\d{0,5},)*([1-9]\d{0,5}|\*)", plain := text.replace(" ", "")):
        raise JobError(f'"{text}" is not a list of widths', hint='Write one such as "5,10,*"; the star takes the rest.')
    return [None if width == "*" else int(width) for width in plain.split(",")]


def side_of(text: str, others: Sequence[str] = ()) -> str:
    if text not in (choices := (*_PADS, *others)):
        raise JobError(f'"{text}" is not one of {", ".join(choices)}')
    return text


def part_of(text: str) -> str:
    return side_of(text, ["all"])


def padding_of(text: str) -> str:
    if len(text) != 1:
        raise JobError(f'"{text}" is not one character')
    return text


def regex_of(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", text))  # Java's way of naming a group
    except (re.error, RecursionError, OverflowError) as error:
        raise JobError(f"this is not a regular expression: {error}") from None
    if not pattern.groups:
        raise JobError("the regular expression has no group", hint="Put brackets round each value to take.")
    return pattern


@dataclass(frozen=True, kw_only=True)
class _LineReader(CellReader, TextFile):
    sampled_chunks = 2

    header: int = 0

    @abstractmethod
    def cut(self, lines: list[str]) -> Cut: ...

    @abstractmethod
    def names(self, header: str | None) -> Sequence[str] | None:
        """The columns' names, given the last line of the header."""

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        header = None
        with open_text(file, self) as text:
            for first, lines in text_lines(text):
                header = lines[self.header - first] if 0 <= self.header - first < len(lines) else header
                skipped = max(0, self.header - first + 1)
                numbers: Sequence[int] = range(first + skipped, first + len(lines))
                filled = str.strip if self.blank_rows == "skip" else str
                if self.blank_rows != "keep" and not all(map(filled, lines)):
                    numbers = [number for number in numbers if filled(lines[number - first])]
                kept = [lines[number - first] for number in numbers]
                columns, faults = self.cut(self.restored(arrays.texts(kept)).to_pylist() if self.line_end else kept)
                progress(text.share())
                if first + len(lines) > self.header:
                    names = self.names(header) if self.inferred or not self.columns else self.declared_names(header)
                    cells = Cells(file.name, names, columns, numbers.__getitem__, faults)
                    if header and names and self.footer is None and text.at_end():
                        doubt_end(cells, whole=False, alone=self.reads_one_file)
                    yield cells

    def declared_names(self, header: str | None) -> Sequence[str] | None:
        """The names that declared columns are bound to; None binds them by position."""
        return None


@dataclass(frozen=True, kw_only=True)
class ReadLines(_LineReader):
    blank_rows: str = "keep"

    def infer(self, files: Sequence[InputFile]) -> Inferred:
        return Inferred((Column("line"),))

    def cut(self, lines: list[str]) -> Cut:
        return [arrays.texts(lines)], {}

    def names(self, header: str | None) -> Sequence[str]:
        return ["line"]


@option_group
class PositionalInputOptions:
    widths: str = option(
        'Width of each field in characters, such as "5,10,*"; * takes the rest of the line', check=widths_of
    )
    trim: bool = option("Remove the spaces that pad text values", True)
    long_lines: Literal["reject", "cut"] = option(
        "For a line longer than the widths: reject makes a bad row, cut ignores the rest", "reject"
    )
    empty_text: bool = option("Read a blank field of a text column as text instead of null", False)


@dataclass(frozen=True, kw_only=True)
class ReadPositional(PositionalInputOptions, _LineReader):
    def cut(self, lines: list[str]) -> Cut:
        text, widths = arrays.texts(lines), widths_of(self.widths)
        starts = list(accumulate((width or 0 for width in widths), initial=0))
        spans = [(start, width and start + width) for start, width in zip(starts, widths, strict=False)]
        pieces = self._cut_by_bytes(text, spans) or [pc.utf8_slice_codeunits(text, *span) for span in spans]
        checked = widths[-1] and self.long_lines == "reject"
        rest = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(text, starts[-1])) if checked else text[:0]
        long = pc.indices_nonzero(pc.binary_length(rest)).to_pylist()
        faults = {
            row: Fault(f"the line is longer than the {starts[-1]} characters of its fields", None, lines[row])
            for row in long
        }
        if self.spelling != "java" and arrays.holds_any(text, [b"\t"]):
            reason = "the line has a tab where its fields are to be filled with spaces"
            tabbed = (row for row, line in enumerate(lines) if "\t" in line.rstrip() and len(line) < starts[-1])
            faults |= {row: Fault(reason, None, lines[row]) for row in tabbed}
        if self.empty_text:
            return pieces, faults
        blank = [pc.equal(pc.utf8_trim_whitespace(piece), arrays.text("")) for piece in pieces]
        return [arrays.where(pc.invert(mask), piece) for mask, piece in zip(blank, pieces, strict=True)], faults

    def _cut_by_bytes(self, text: pa.Array, spans: Sequence[tuple[int, int | None]]) -> list[pa.Array]:
        """Many programs pad to a number of bytes. Then all lines have just that many, with accents or without."""
        size = spans[-1][1]
        if self.spelling == "java" or not size or arrays.length_range(text) != (size, size):
            return []
        shortest, longest = pc.min_max(pc.utf8_length(text)).as_py().values()
        if shortest != longest:
            with suppress(pa.ArrowInvalid):
                return [pc.binary_slice(text.cast(pa.binary()), *span).cast(pa.string()) for span in spans]
        return []

    def names(self, header: str | None) -> Sequence[str] | None:
        return None if header is None else [name[0].as_py() or "" for name in self.cut([header])[0]]


@dataclass(frozen=True, kw_only=True)
class ReadRegex(_LineReader):
    regex: str

    def cut(self, lines: list[str]) -> Cut:
        pattern = regex_of(self.regex)
        matches, nothing = list(map(pattern.search, lines)), (None,) * pattern.groups
        misses = (row for row, match in enumerate(matches) if match is None)
        faults = {row: Fault("the line does not match the regular expression", None, lines[row]) for row in misses}
        columns = list(zip(*(match.groups() if match else nothing for match in matches), strict=True))
        return [arrays.texts(column) for column in columns or [()] * pattern.groups], faults

    def names(self, header: str | None) -> Sequence[str] | None:
        pattern = regex_of(self.regex)
        named = {number: name for name, number in pattern.groupindex.items()}
        return [named.get(number, "") for number in range(1, pattern.groups + 1)] if named else None

    def declared_names(self, header: str | None) -> Sequence[str] | None:
        return self.names(header)


@dataclass(frozen=True, kw_only=True)
class ReadRaw(CellReader):
    encoding: str = "UTF-8"

    def infer(self, files: Sequence[InputFile]) -> Inferred:
        return Inferred((Column("content"),))

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        names = None if self.columns else ["content"]
        content = arrays.texts([whole_text(file, self.encoding)])
        yield Cells(file.name, names, [content], lambda row: 1)


@option_group
class PositionalOutputOptions:
    widths: str = option('Width of each field in characters, such as "5,10,*"; * is any width', check=widths_of)
    align: tuple[str, ...] = option(
        "left, right or center: one for all fields, or a list with one for each", (), check=side_of
    )
    padding: tuple[str, ...] = option(
        'The fill character, such as "0": one for all fields, or one for each', (), check=padding_of
    )
    keep: tuple[str, ...] = option(
        "The part to keep of a value that is too long: all, left, right or center. By default, the job fails",
        (),
        check=part_of,
    )
    header: bool = option("Start a new file with the column names", False)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    append: bool = option("Add to the file instead of replacing it", False)
    line_end: str = option(r'The text that ends a row, such as "\r\n" for Windows', r"\n", kind="separator")


@dataclass(frozen=True, kw_only=True)
class WritePositional(PositionalOutputOptions, TextSink, Printing):
    def open(self, pass_: Pass) -> Writer:
        return _PositionalWriter(self, pass_)


class _PositionalWriter(TextWriter):
    def __init__(self, sink: WritePositional, pass_: Pass):
        self._sink, self._widths = sink, widths_of(sink.widths)
        count = len(sink.columns)
        if len(self._widths) != count:
            raise JobError(f"there are {len(self._widths)} widths for {count} columns")
        lists = [
            given * count if len(given) == 1 else given or ("",) * count
            for given in (sink.align, sink.padding, sink.keep)
        ]
        if any(len(given) != count for given in lists):
            raise JobError(f"align, padding and keep each take one value, or one for each of the {count} columns")
        self._ways = list(zip(*lists, strict=True))
        super().__init__(sink, pass_, line_end=unescaped(sink.line_end))
        if sink.header and not self.draft.appending:
            self.write(self._lines([arrays.texts([column.name]) for column in sink.columns]))

    def encode(self, batch: pa.Table) -> pa.Buffer:
        return self._lines(to_text(batch, self._sink.columns, self._sink))

    def _lines(self, texts: Sequence[pa.Array]) -> pa.Buffer:
        fields = []
        for column, width, ways, text in zip(self._sink.columns, self._widths, self._ways, texts, strict=True):
            side, padding, keep = ways
            text = text.fill_null(arrays.text(""))
            if arrays.holds_any(text, [b"\n", b"\r"]):
                raise DataError(f'a value of "{column.name}" has a line break, which would split its row')
            longest = pc.max(pc.utf8_length(text)).as_py() or 0
            if width and longest > width and keep:
                text = arrays.texts([_kept(value, width, keep) for value in text.to_pylist()])
            elif width and longest > width:
                hint = f"Widen it, or cut the values with left({column.name}, {width})."
                raise DataError(f'"{column.name}" needs {longest} characters, and has {width}', hint=hint)
            pad = getattr(pc, _PADS[side or ("right" if kind(column.type) == "number" else "left")])
            fields.append(pad(text, width or 0, padding or " "))
        return arrays.text_bytes(joined([*fields, unescaped(self._sink.line_end)]))


def _kept(value: str, width: int, part: str) -> str:
    extra = max(0, len(value) - width)
    return value if part == "all" else value[{"left": 0, "center": extra // 2, "right": extra}[part] :][:width]
