"""The statements of a job."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

from talend_nb.errors import Document, Span
from talend_nb.language.model.cases import Case
from talend_nb.language.model.values import NOWHERE, Code, Field, Input, Located, Option, Value, place


@dataclass(frozen=True, kw_only=True)
class JobStatement(Located):
    """`span` covers it with its body, and `header_span` its first logical line."""

    shared: ClassVar[bool] = True
    """Whether the jobs that `use` its file have it too."""

    header_span: Span = place()


@dataclass(frozen=True)
class Node(JobStatement):
    """A component. Its body stays text here, since only its type knows whether that is lines or code."""

    shared = False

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
class Context(JobStatement):
    name: str | None
    variables: tuple[Field, ...]


@dataclass(frozen=True)
class Schema(JobStatement):
    name: str
    fields: tuple[Field, ...]
    options: tuple[Option, ...] = ()


@dataclass(frozen=True)
class ConnectionDeclaration(JobStatement):
    name: str
    type: str
    options: tuple[Option, ...] = ()
    type_span: Span = place()


@dataclass(frozen=True)
class Routine(JobStatement):
    """A function of the user's own. `help` is its comment."""

    name: str
    parameters: tuple[Field, ...]
    result: Field
    options: tuple[Option, ...]
    body: Code
    help: str = ""


@dataclass(frozen=True)
class JobSettings(JobStatement):
    """`job(...)`."""

    shared = False

    options: tuple[Option, ...]


@dataclass(frozen=True)
class Defaults(JobStatement):
    shared = False

    type: str
    options: tuple[Option, ...]
    type_span: Span = place()


TRIGGER_KINDS = ("OnSubjobOk", "OnSubjobError", "OnComponentOk", "OnComponentError", "RunIf", "Iterate")


@dataclass(frozen=True)
class Trigger(JobStatement):
    """`OnSubjobOk source -> target`. Only a RunIf has a condition."""

    shared = False

    kind: str
    source: str
    target: str
    condition: Code | None = None
    checkpoint: bool = False
    source_span: Span = place()
    target_span: Span = place()


@dataclass(frozen=True)
class Use(JobStatement):
    shared = False

    path: str


@dataclass(frozen=True)
class Joblet(JobStatement):
    name: str
    inputs: tuple[str, ...] = ()
    statements: tuple[JobStatement, ...] = ()
    body: Code | None = field(default=None, compare=False, repr=False)
    defaults: tuple[JobStatement, ...] | None = field(default=None, compare=False, repr=False)
    """The settings and defaults of its file, once it has left that."""

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.statements if isinstance(one, JobletOutput))


@dataclass(frozen=True)
class JobletOutput(JobStatement):
    """`output name = component.port`, in a joblet."""

    name: str
    source: Input


@dataclass(frozen=True)
class Test(JobStatement):
    __test__ = False
    shared = False

    name: str
    body: Code | None = None
    cases: tuple[Case, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Position(Located):
    node: str
    x: int
    y: int


@dataclass(frozen=True)
class Layout(JobStatement):
    shared = False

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


S = TypeVar("S", bound=JobStatement)


@dataclass(frozen=True)
class JobModel:
    statements: tuple[JobStatement, ...]
    document: Document = field(default=NOWHERE.document, compare=False, repr=False)
    shared: tuple[JobStatement, ...] = ()
    """Those of other files. Only the model of a Graph has them."""

    def all(self, kind: type[S]) -> list[S]:
        return [statement for statement in (*self.shared, *self.statements) if isinstance(statement, kind)]

    def node(self, name: str) -> Node | None:
        return next((node for node in self.all(Node) if node.name == name), None)
