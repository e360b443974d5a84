"""The statements of a job."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar

from talend_nb.errors import Document, Span
from talend_nb.model.values import NOWHERE, Code, Field, Input, Located, Option, Value, place


@dataclass(frozen=True, kw_only=True)
class Statement(Located):
    """`span` covers it with its body, and `header_span` its first logical line."""

    header_span: Span = place()


@dataclass(frozen=True)
class Node(Statement):
    """A component. Its body stays text here, since only its type knows whether that is lines or code."""

    name: str
    type: str
    inputs: tuple[Input, ...] = ()
    options: tuple[Option, ...] = ()
    body: Code | None = None
    name_span: Span = place()
    type_span: Span = place()

    def option(self, name: str, default: Value = None) -> Value:
        return next((option.value for option in self.options if option.name == name), default)


@dataclass(frozen=True)
class Context(Statement):
    name: str | None
    variables: tuple[Field, ...]


@dataclass(frozen=True)
class Schema(Statement):
    name: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Settings(Statement):
    """`job(...)`."""

    options: tuple[Option, ...]


@dataclass(frozen=True)
class Defaults(Statement):
    type: str
    options: tuple[Option, ...]
    type_span: Span = place()


TRIGGER_KINDS = ("OnSubjobOk", "OnSubjobError", "OnComponentOk", "OnComponentError", "RunIf", "Iterate")


@dataclass(frozen=True)
class Trigger(Statement):
    """`OnSubjobOk source -> target`. Only a RunIf has a condition."""

    kind: str
    source: str
    target: str
    condition: Code | None = None
    checkpoint: bool = False
    source_span: Span = place()
    target_span: Span = place()


@dataclass(frozen=True)
class Position(Located):
    node: str
    x: int
    y: int


@dataclass(frozen=True)
class Layout(Statement):
    positions: tuple[Position, ...]


@dataclass(frozen=True)
class Link:
    """Rows flowing from a port into a component. `role` is `main` or `lookup`."""

    source: str
    port: str
    target: str
    alias: str
    role: str = "main"
    span: Span = place()

    @property
    def ref(self) -> str:
        return port_ref(self.source, self.port)


def port_ref(node: str, port: str) -> str:
    """How counts and previews name a port. The port `main` goes by its component's name."""
    return node if port == "main" else f"{node}.{port}"


S = TypeVar("S", bound=Statement)


@dataclass(frozen=True)
class JobModel:
    statements: tuple[Statement, ...]
    document: Document = field(default=NOWHERE.document, compare=False, repr=False)

    def all(self, kind: type[S]) -> list[S]:
        return [statement for statement in self.statements if isinstance(statement, kind)]

    def node(self, name: str) -> Node | None:
        return next((node for node in self.all(Node) if node.name == name), None)
