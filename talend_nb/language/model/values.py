"""The pieces that statements are made of."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from talend_nb.errors import Document, Span

NOWHERE = Span(Document("", ""), 0, 0)


def place() -> Any:
    """A field for a Span. Models that are built in code have none."""
    return field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Located:
    span: Span = place()


@dataclass(frozen=True)
class Code(Located):
    """Text for another parser. Comments are blanked out, so offsets into `text` are offsets into `span`."""

    text: str

    def part(self, start: int, end: int | None = None) -> Code:
        """A stretch of it, without white space at either end."""
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return Code(text.strip(), span=self.span.part(start, start + len(text.strip())))


@dataclass(frozen=True)
class Name(Located):
    """A bare name as an option's value, such as that of a schema."""

    text: str


Value = str | int | Decimal | bool | None | Name | Code | tuple["Value", ...]
"""An option's value. Code is an expression in backticks."""


@dataclass(frozen=True)
class Option(Located):
    name: str
    value: Value
    value_span: Span = place()


@dataclass(frozen=True)
class Input(Located):
    """`node`, `node.port`, or either with `as alias`."""

    node: str
    port: str | None = None
    alias: str | None = None

    @property
    def ref(self) -> str:
        return f"{self.node}.{self.port}" if self.port else self.node


@dataclass(frozen=True)
class Field(Located):
    """`name: type "pattern" key not null = value`, of which a type or a value is required."""

    name: str
    type: str | None = None
    pattern: str | None = None
    key: bool = False
    nullable: bool = True
    value: Code | None = None
    name_span: Span = place()
    type_span: Span = place()


@dataclass(frozen=True)
class Clause(Located):
    """`where`, `on` or `by` and what follows. The keyword is empty for a line that is just an expression."""

    keyword: str
    code: Code


@dataclass(frozen=True)
class Section(Located):
    """`keyword subject(options):` and its indented lines, such as a tMap's `lookup` or `output`."""

    keyword: str
    subject: Input | None = None
    options: tuple[Option, ...] = ()
    entries: tuple[Entry, ...] = ()
    body: Code | None = field(default=None, compare=False, repr=False)
    header_span: Span = place()


Entry = Field | Clause | Section
