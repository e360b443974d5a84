"""UN/EDIFACT interchanges."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from talend_nb.errors import DataError, JobError
from talend_nb.runtime.connectors.cells import CellReader, Cells, Record, record_chunks
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.formats.delimited.blocks import whole_text
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.system.extras import Libraries, library

_PLACE = re.compile(r"(?P<tag>[A-Z0-9]{3})(?:\[(?P<qualifier>\w+)\])?\.(?P<element>[1-9]\d*)(?:\.(?P<part>[1-9]\d*))?")
_ENDS_A_GROUP = ("UNS", "UNT")


@lru_cache(maxsize=1024)
def place_of(query: str) -> re.Match[str]:
    if not (match := _PLACE.fullmatch(query)):
        hint = "Write SEGMENT.element.component, perhaps with a qualifier: QTY[21].1.2"
        raise JobError(f'"{query}" is not a place in a message', hint=hint)
    return match


@dataclass(slots=True)
class _Segment:
    number: int
    tag: str
    elements: Sequence[Sequence[str]]

    def value(self, element: int, part: int) -> str | None:
        parts = self.elements[element - 1] if element <= len(self.elements) else ()
        return parts[part - 1] or None if part <= len(parts) else None

    def values(self) -> Iterator[tuple[str, str]]:
        for element, parts in enumerate(self.elements, 1):
            yield from ((f"{element}.{part}", text) for part, text in enumerate(parts, 1) if text)


@option_group
class EdifactOptions:
    loop: str | None = option("The tag of the segment that starts each row, such as LIN", None)
    encoding: str = encoding_option()


@dataclass(frozen=True, kw_only=True)
class ReadEdifact(EdifactOptions, CellReader):
    unit = "segment"
    sparse = True

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        segments = _segments(whole_text(file, self.encoding), file.name)
        if self.loop and not any(segment.tag == self.loop for segment in segments):
            tags = dict.fromkeys(segment.tag for segment in segments)
            raise DataError(f"{file.name} has no {self.loop} segment", hint=f"It has: {', '.join(tags)}.")
        rows = self._groups(segments) if self.loop or self.queries else _each_segment(segments)
        for cells in record_chunks(file.name, rows):
            # Outside a loop, one column holds codes, dates and amounts alike.
            cells.quoted = frozenset(() if self.loop else cells.names or ())
            yield cells

    def _groups(self, segments: Sequence[_Segment]) -> Iterator[Record]:
        """A row for each loop segment, with those that follow it. What it lacks comes from its message."""
        loop, envelope = self.loop or "UNH", list[_Segment]()
        rest, groups, current = list[_Segment](), list[list[_Segment]](), envelope
        for segment in segments:
            if segment.tag == "UNB":
                current = envelope = []
            elif segment.tag == loop:
                groups.append(current := [])
            elif segment.tag == "UNH" or (segment.tag in _ENDS_A_GROUP and loop != "UNH"):
                current = rest
            current.append(segment)
            if segment.tag == "UNT":
                yield from ((group[0].number, self._row(group, [*envelope, *rest])) for group in groups)
                rest, groups, current = [], [], []

    def _row(self, group: Sequence[_Segment], around: Sequence[_Segment]) -> dict[str, str | None] | Fault:
        row: dict[str, str | None] = {}
        for segment in () if self.queries else group:
            qualifier = f"[{segment.elements[0][0]}]" if segment is not group[0] and segment.elements else ""
            for place, text in segment.values():
                name = f"{segment.tag}{qualifier if qualifier[1:-1].isalnum() and len(qualifier) <= 5 else ''}.{place}"
                row[name] = f"{row[name]}|{text}" if name in row else text
        for name, query in self.queries.items():
            found = _find(group, place_of(query)) or _find(around, place_of(query))
            if len(set(found)) > 1:
                return Fault(f"{query} finds {len(found)} values; pick one by its qualifier, as in DTM[137].1.2", name)
            row[name] = found[0] if found else None
        return row

    def libraries(self) -> Libraries:
        return (*super().libraries(), ("pydifact", "edifact"))


def _find(segments: Sequence[_Segment], place: re.Match[str]) -> list[str | None]:
    tag, qualifier, element, part = place.groups()
    return [
        segment.value(int(element), int(part or 1))
        for segment in segments
        if segment.tag == tag and qualifier in (None, segment.value(1, 1))
    ]


def _each_segment(segments: Sequence[_Segment]) -> Iterator[Record]:
    message = None
    for segment in segments:
        message = segment.value(1, 1) if segment.tag == "UNH" else message
        yield segment.number, {"message": message, "tag": segment.tag, **dict(segment.values())}
        message = None if segment.tag == "UNT" else message


def _interchanges(text: str) -> list[str]:
    """Each may name its own marks. Senders wrap lines anywhere, so line ends are dropped unless they end segments."""
    text = text.strip()
    if re.match(r"UNA\W{5}[\r\n]\s*UN", text):
        return [text + text[8]]
    unwrapped = re.sub(r"(?<=[^?]')[ \t]+(?=[\r\n])|[\r\n]", "", text)
    return [part for part in re.split(r"(?=UNA\W{6}\s*UN[BH])", unwrapped) if part]


def _segments(text: str, origin: str) -> list[_Segment]:
    library("pydifact", "edifact")
    from pydifact.exceptions import EDISyntaxError
    from pydifact.parser import Parser

    try:
        with warnings.catch_warnings(action="ignore"):  # it has no directory to validate segments against
            parsed = [one for part in _interchanges(text) for one in Parser().parse(part) if one.tag != "UNA"]
    except (EDISyntaxError, ValueError, IndexError, RuntimeError) as error:
        raise DataError(f"{origin} is not EDIFACT: {error}") from None
    tags = [segment.tag for segment in parsed]
    if not tags.count("UNH") or tags.count("UNH") != tags.count("UNT"):
        raise DataError(f"{origin} is not EDIFACT, or is cut short: a message runs from UNH to UNT")
    return [
        _Segment(number, str(one.tag), [part if isinstance(part, list) else [part or ""] for part in one.elements])
        for number, one in enumerate(parsed, 1)
    ]
