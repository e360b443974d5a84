"""A Plan: everything needed to run a job, as frozen data. Steps pass rows to each other as named flows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from talend_nb.runtime.schema import Column

if TYPE_CHECKING:
    import pyarrow as pa

    from talend_nb.runtime.passes import Pass
    from talend_nb.runtime.pump import Worker

DEFAULT_CONTEXT = "Default"

Batches = Mapping[str, "pa.Table"]
"""One batch for each flow that a step puts out."""
Task = Callable[["Worker"], Batches]
"""The work on one batch that any thread may do."""


class Template(str):
    """An option's text with `${context.x}` holes. A step's fields are filled in just before it runs."""


class Formula(str):
    """An option's value as a SQL expression. A step's fields are computed just before it runs."""


@dataclass(frozen=True)
class Step(ABC):
    node: str
    """The component that errors are charged to."""

    def needs(self) -> tuple[str, ...]:
        """The flows that must be complete first. The pass keeps their rows."""
        return ()


@dataclass(frozen=True)
class Source(Step):
    """Starts flows. It gives at least one batch, even if that is empty, so that later steps learn the types."""

    @abstractmethod
    def tasks(self, job: Pass) -> Iterator[Task]:
        """One task for each batch, in order."""

    def gives(self) -> tuple[str, ...]:
        return (self.node,)


@dataclass(frozen=True)
class SerialSource(Source):
    """A source of one flow whose batches are made one after another."""

    @abstractmethod
    def batches(self, job: Pass) -> Iterator[pa.Table]: ...

    def tasks(self, job: Pass) -> Iterator[Task]:
        for batch in self.batches(job):
            yield ready({self.gives()[0]: batch})


def ready(batches: Batches) -> Task:
    return lambda worker: batches


@dataclass(frozen=True)
class Transform(Step):
    """Turns each batch of a flow into batches of other flows, on any thread."""

    input: str

    @abstractmethod
    def gives(self) -> tuple[str, ...]: ...

    @abstractmethod
    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        """Yields at least once. Work that depends on earlier batches goes inside `worker.turn`."""

    def multiplies(self) -> bool:
        """Whether `apply` may yield more than once."""
        return False

    def apply_to_all(self, job: Pass) -> Iterator[Task] | None:
        """Tasks that do the step on its whole input at once, if that beats batches. The pass then keeps the input."""
        return None


class Writer(ABC):
    """An open sink."""

    def encode(self, batch: pa.Table) -> object:
        """The part of writing that any thread may do, in any order."""
        return batch

    @abstractmethod
    def write(self, encoded: Any) -> None:
        """Called for one batch at a time, in input order."""

    def close(self) -> None:  # noqa: B027
        """Called after the last batch of a pass that succeeded, before the pass commits."""


@dataclass(frozen=True)
class Sink(Step):
    input: str

    @abstractmethod
    def open(self, job: Pass) -> Writer:
        """Clean-up belongs in `job.cleanup`, and changes to targets in `job.commit`."""

    def stores(self) -> bool:
        """Whether its rows count as rows affected."""
        return True


@dataclass(frozen=True)
class Subjob:
    """The steps of the components that are joined by data links."""

    name: str
    steps: tuple[Step, ...]
    ports: Mapping[str, str] = field(default_factory=dict)
    """For each port, the flow whose row count is its own. Fused components have no flows of their own."""
    totals: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each key such as `save.NB_LINE`, the ports whose counts it adds up."""


@dataclass(frozen=True)
class Variable:
    """A context variable, with its text in each context that sets it."""

    column: Column
    values: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    name: str
    subjobs: tuple[Subjob, ...]
    variables: tuple[Variable, ...] = ()
    contexts: tuple[str, ...] = (DEFAULT_CONTEXT,)
    default_context: str = DEFAULT_CONTEXT
