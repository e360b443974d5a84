"""A Plan: everything needed to run a job, as frozen data. Steps pass rows to each other as named flows."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from talend_nb.runtime.system.extras import Libraries, libraries_for
from talend_nb.runtime.types.schema import Column
from talend_nb.secrets import is_secret_name

if TYPE_CHECKING:
    import pyarrow as pa

    from talend_nb.runtime.engine.passes import Pass
    from talend_nb.runtime.engine.pump import Worker
    from talend_nb.runtime.engine.session import Session

DEFAULT_CONTEXT = "Default"

Batches = Mapping[str, "pa.Table"]
"""One batch for each flow that a step puts out."""
Task = Callable[["Worker"], Batches]
"""The work on one batch that any thread may do."""


class Template(str):
    """An option's text with `${context.x}` holes. A step's fields are filled in just before it runs."""

    def filled(self, hole: re.Match[str], text: str) -> str:
        """What stands in a hole for a value."""
        return quote(text, safe="") if self.in_login(hole) else text

    def in_login(self, hole: re.Match[str]) -> bool:
        """Whether it is in the user or the password of a server's URL."""
        before = re.fullmatch(r"(?i)[a-z][a-z0-9+.-]+://[^/]*", self[: hole.start()])
        return bool(before and re.match(r"[^/?]*@", self[hole.end() :]))


class Secret(str):
    """A password or the like that is written out in the job's text. It is never exported."""


class Wording(Template):
    """A Template for a message. A value that is not set reads `null`, so that the message is never lost."""


class Formula(str):
    """An option's value as a SQL expression. A step's fields are computed just before it runs."""


@dataclass(frozen=True)
class Step(ABC):
    node: str
    """The component that errors are charged to."""

    def needs(self) -> tuple[str, ...]:
        """The flows that must be complete first. The pass keeps their rows."""
        return ()

    def harmless(self) -> bool:
        """Whether it changes nothing outside the run, so that previews and tests may run it."""
        return True

    def reads(self) -> tuple[str, ...]:
        """The keys of the state that it reads, apart from those in its Templates and its SQL."""
        return ()

    def writes(self) -> tuple[str, ...]:
        """The keys that it may set, apart from its component's own. `context.*` stands for any of that owner."""
        return ()

    def libraries(self) -> Libraries:
        """The optional libraries that it needs. By default, those for the servers that its paths name."""
        paths = (getattr(self, name, None) for name in ("path", "destination", "directory", "uri"))
        return tuple(needed for path in paths if isinstance(path, str) for needed in libraries_for(path))


@dataclass(frozen=True)
class Action(Step):
    """Does something once in each pass, and has no rows. Its fields are filled in each time that it acts."""

    @abstractmethod
    def act(self, pass_: Pass) -> None: ...

    def harmless(self) -> bool:
        return False


@dataclass(frozen=True)
class Harmless(Action):
    """An action that touches only the run's own state and messages."""

    def harmless(self) -> bool:
        return True


@dataclass(frozen=True)
class Marker(Harmless):
    """A place for triggers to start from."""

    def act(self, pass_: Pass) -> None:
        pass


@dataclass(frozen=True)
class LoopStep(Step):
    """What Iterate triggers start from, once its subjob's pass has been committed. Its fields are not filled in."""

    @abstractmethod
    def rounds(self, session: Session, first: int) -> Iterator[Mapping[str, object]]:
        """The state to set for each round, counting from 0. A resumed run starts at a later one."""

    def rejoin(self, session: Session) -> None:
        """Called when a run is resumed inside one of its rounds."""

    def own(self, values: Mapping[str, object]) -> dict[str, object]:
        """The values, under its component's keys."""
        return {f"{self.node}.{key}": value for key, value in values.items()}


@dataclass(frozen=True)
class Unfinished(Step):
    """The one step of a subjob that could not be built yet. A Plan that has one is never exported."""

    finish: Callable[[Session], Subjob] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Source(Step):
    """Starts flows. It gives at least one batch, even if that is empty, so that later steps learn the types."""

    @abstractmethod
    def tasks(self, pass_: Pass) -> Iterator[Task]:
        """One task for each batch, in order."""

    def gives(self) -> tuple[str, ...]:
        return (self.node,)


@dataclass(frozen=True)
class SerialSource(Source):
    """A source of one flow whose batches are made one after another."""

    @abstractmethod
    def batches(self, pass_: Pass) -> Iterator[pa.Table]: ...

    def tasks(self, pass_: Pass) -> Iterator[Task]:
        for batch in self.batches(pass_):
            yield ready({self.gives()[0]: batch})


@dataclass(frozen=True)
class Gatherer(SerialSource):
    """The target of an Iterate that takes a row from each round. Its subjob runs once, after the last."""

    @abstractmethod
    def gather(self, session: Session) -> None: ...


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

    def rebuilds(self, pass_: Pass) -> int:
        """How many lookup rows it indexes again for each batch. Batches grow to make up for that."""
        return 0

    def is_fused(self) -> bool:
        """Whether it is part of the SQL of a flow. Among themselves, such steps pass changing state as columns."""
        return False

    def multiplies(self) -> bool:
        """Whether `apply` may yield more than once."""
        return False

    def apply_to_all(self, pass_: Pass) -> Iterator[Task] | None:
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
    def open(self, pass_: Pass) -> Writer:
        """Clean-up belongs in `pass_.cleanup`, and changes to targets in `pass_.commit`."""

    def stores(self) -> bool:
        """Whether its rows count as rows affected."""
        return True

    def harmless(self) -> bool:
        return False


@dataclass(frozen=True)
class Subjob:
    """The steps of the components that are joined by data links."""

    name: str
    steps: tuple[Step, ...]
    ports: Mapping[str, str] = field(default_factory=dict)
    """For each port, the flow whose row count is its own. Fused components have no flows of their own."""
    totals: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each key such as `save.NB_LINE`, the ports whose counts it adds up."""
    phase: str = "main"
    """When it starts if nothing triggers it: `prejob`, `main` or `postjob`. In any other phase, it does not."""
    row_by_row: bool = False
    """Whether each row must go all the way before the next starts, as when a flow reads back the state that it sets."""
    links: tuple[tuple[str, str], ...] = ()
    """Each port that is read, with the component that reads it. The run log draws the job from these."""
    spark: tuple[Step, ...] = ()
    """The steps that move its rows on Spark, in order, if it was compiled for that engine."""

    def finished(self, session: Session) -> Subjob:
        return self.steps[0].finish(session) if self.steps and isinstance(self.steps[0], Unfinished) else self

    @cached_property
    def doers(self) -> Mapping[str, tuple[str, ...]]:
        """For each flow that a fused step reads, the components whose work that step does."""
        own = {step.node for step in self.steps if not (isinstance(step, Transform) and step.is_fused())}
        found = {}
        for step in self.steps:
            if isinstance(step, Transform) and step.is_fused():
                flows = {step.input, *step.gives()}
                owners = (port.partition(".")[0] for port, flow in self.ports.items() if flow in flows)
                found[step.input] = tuple(node for node in dict.fromkeys(owners) if node not in own)
        return found

    @cached_property
    def nodes(self) -> tuple[str, ...]:
        """Its components."""
        owners = [port.partition(".")[0] for port in self.ports]
        portless = [step.node for step in self.steps if not isinstance(step, Transform)]
        return tuple(dict.fromkeys([self.name, *owners, *portless]))


@dataclass(frozen=True)
class SubjobTrigger:
    """Joins the subjobs of two components. `kind` is as in a job's text, or `Call` for the way into a joblet."""

    kind: str
    source: str
    target: str
    condition: Formula | None = None
    checkpoint: bool = False


@dataclass(frozen=True)
class Variable:
    """A context variable, with its text in each context that sets it."""

    column: Column
    values: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def is_secret(self) -> bool:
        return self.column.type == "password" or (self.column.type == "varchar" and is_secret_name(self.column.name))


@dataclass(frozen=True)
class Plan:
    name: str
    subjobs: tuple[Subjob, ...]
    variables: tuple[Variable, ...] = ()
    contexts: tuple[str, ...] = (DEFAULT_CONTEXT,)
    default_context: str = DEFAULT_CONTEXT
    triggers: tuple[SubjobTrigger, ...] = ()
    on_failure: str = "stop"
    timezone: str | None = None
    """None is that of the job that runs it, or else the machine's."""
    engine: str = "duckdb"
    """The one that it was compiled for. Any Plan also runs on DuckDB."""


def parts_of(value: object) -> Iterator[object]:
    """The value and all that it holds, but for what is inside a column or a child's Plan."""
    yield value
    if isinstance(value, tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from parts_of(item)
    elif is_dataclass(value) and not isinstance(value, type | Column | Plan):
        for one in fields(value):
            yield from parts_of(getattr(value, one.name))
