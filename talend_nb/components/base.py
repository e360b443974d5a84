"""What a component is, and what it is given to build itself from."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from talend_nb.components.options import option
from talend_nb.errors import Collector, DefinitionError, JobError, Span, Unusable, suggest
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.language.model.job import Node, port_ref
from talend_nb.language.model.values import Clause, Entry, Field, Input
from talend_nb.planner.frame import Flow
from talend_nb.planner.rows import Rows
from talend_nb.planner.wiring import Wiring
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.engine.plan import Plan, Sink, Step, Writer
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.engine.state_keys import is_steady, read_by
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred

T = TypeVar("T")
Ports = Mapping[str, Flow]
ANY_NUMBER = 10_000


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, which is no error."""

    node: str
    text: str

    def __str__(self) -> str:
        return f"{self.node}: {self.text}"


class Child(Protocol):
    """Another job, which this one is to run."""

    variables: dict[str, Column]

    def compile(self, context: str | None, params: Mapping[str, object], site: Site) -> tuple[Plan, tuple[Column, ...]]:
        """Its Plan, and the columns of the rows that it returns."""


@dataclass(frozen=True)
class Surroundings:
    """What all the components of a job share while it is compiled."""

    environment: Environment
    state: State
    """The context's values, for looking at files."""
    schemas: Mapping[str, tuple[Column, ...] | None]
    """None for one that has errors."""
    notices: list[Notice]
    known: dict[str, dict[str, Column]]
    """The state that expressions can name, by owner. It grows: subjobs are built in the order in which they run."""
    inferred: dict[str, Inferred]
    """By component. What is here already is not inferred again."""
    foresee: Callable[[Any], Any]
    child: Callable[[str, str], Child]
    """Takes the name of the job, and that of the component that runs it."""
    look: Callable[[str, Writer], None]
    """Gives a watcher all rows of a component's first input, for one whose columns depend on those rows."""
    connections: Mapping[str, Connection | None] = field(default_factory=dict)
    """None for one that has errors."""
    stores: dict[str, tuple[str, tuple[Column, ...]]] = field(default_factory=dict)
    """For each component that keeps rows, its store and their columns."""
    written: dict[str | Path, list[Any]] = field(default_factory=dict)
    """The sinks of earlier subjobs, by their files. A workbook has one for each sheet."""
    broken: set[str] = field(default_factory=set)
    """The components of the subjobs that could not be built."""

    @property
    def previewing(self) -> bool:
        """Whether the subjob is built only for the rows of a port, and so needs no sinks."""
        return self.environment.purpose.is_partial

    @property
    def globals(self) -> dict[str, Column]:
        return self.known["global"]

    def settled(self, text: str) -> str | None:
        """An option's text, if the declared context is enough to work it out."""
        with suppress(JobError):
            if is_steady(read_by(text)):
                return self.state.resolve(text)
        return None

    def file(self, path: str) -> str | Path:
        """What all the spellings of one file have in common, as far as can be told before a run."""
        settled = self.settled(path)
        if settled and is_remote(settled):
            return settled
        return Path(os.path.abspath(self.environment.path(settled))) if settled else path

    def note_files(self, steps: Sequence[Step]) -> None:
        files: dict[str | Path, list[Sink]] = {}
        for step in steps:
            if isinstance(step, Sink) and isinstance(path := getattr(step, "path", None), str):
                files.setdefault(self.file(path), []).append(step)
        self.written.update(files)

    def files_for_others(self) -> dict[str | Path, list[Any]]:
        """Those of `written` whose paths mean the same in another job."""
        return {file: sinks for file, sinks in self.written.items() if isinstance(file, Path)}


@dataclass(frozen=True)
class Site:
    """One component's place in the job."""

    node: Node
    entries: tuple[Entry, ...]
    inputs: Mapping[str, Flow]
    """By alias, in order."""
    lookups: Mapping[str, Flow]
    linked: frozenset[str]
    """Its ports that something reads."""
    scope: Scope
    """The job's values, without any row."""
    wiring: Wiring
    job: Surroundings
    problems: Collector
    loops: bool = False
    """Whether an Iterate starts at it."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def input(self) -> Flow:
        return next(iter(self.inputs.values()))

    def work(self, flow: Flow | None = None) -> tuple[Rows, Scope]:
        """Starts row-wise work on the first input, or on a flow that the component made. The scope has the input."""
        rows = Rows(flow or self.input, self.name)
        tables = {} if flow else {next(iter(self.inputs)): self.input.table}
        return rows, replace(self.scope, binder=rows, tables=tables, label=self.name)

    def total(self, key: str, *ports: str) -> None:
        """Makes `name.KEY` the number of rows that left by the ports."""
        self.wiring.totals[f"{self.name}.{key}"] = tuple(port_ref(self.name, port) for port in ports)

    def declare_global(self, column: Column) -> str:
        """Lets what runs later read `global.name`, and gives the key to set."""
        return self.declare("global", column)

    def declare(self, owner: str, column: Column) -> str:
        known = self.job.known.setdefault(owner, {})
        name = find_name(column.name, known) or column.name
        known[name] = Column(name, column.type, column.pattern)
        return f"{owner}.{name}"

    def notice(self, text: str) -> None:
        self.job.notices.append(Notice(self.name, text))

    def now(self, value: T) -> T:
        """An option's value, or a step, as it would be when this component first runs."""
        return self.job.foresee(value)

    def column(self, name: str, option_name: str, flow: Flow | None = None) -> tuple[str, Value]:
        """The true name and the value of a column that an option names."""
        table = (flow or self.input).table
        if (found := find_name(name, table)) is None:
            hint = suggest(name, table, "columns")
            raise DefinitionError(f'there is no column "{name}"', self.span_of(option_name), hint)
        return found, table[found]

    def span_of(self, option_name: str) -> Span:
        return next((o.value_span for o in self.node.options if o.name == option_name), self.node.type_span)

    def schema(self, name: str) -> tuple[Column, ...]:
        if name not in self.job.schemas:
            hint = suggest(name, self.job.schemas, "schemas") or f'Declare it with "schema {name}:".'
            raise DefinitionError(f'there is no schema "{name}"', self.span_of("schema"), hint)
        if (columns := self.job.schemas[name]) is None:
            raise Unusable(name)
        return columns

    def clauses(self, keyword: str, example: str) -> Iterator[Clause]:
        """The lines of a body that has only this kind."""
        for entry in self.entries:
            if isinstance(entry, Clause) and entry.keyword == keyword:
                yield entry
            else:
                self.unexpected(entry, example)

    def assignments(self, example: str, required: bool = True) -> list[Field]:
        """The lines of a body that has only `name = expression`."""
        if required and not self.entries:
            raise DefinitionError(
                f"{self.node.type} needs lines under it", self.node.type_span, f"For example: {example}"
            )
        for entry in self.entries:
            if not isinstance(entry, Field):
                self.unexpected(entry, example)
        return [entry for entry in self.entries if isinstance(entry, Field)]

    def unexpected(self, entry: Entry, example: str) -> None:
        error = DefinitionError(f"{self.node.type} cannot use this line here", entry.span, f"For example: {example}")
        self.problems.errors.append(error)


@dataclass(frozen=True, kw_only=True)
class Component(ABC):
    """Subclasses are frozen, keyword-only dataclasses whose fields are options. Their docstring is their help."""

    talend_name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    family: ClassVar[str]
    icon: ClassVar[str]
    """The name of a drawing in `notebook/editor/icons.py`."""
    example: ClassVar[str]
    """A whole job that uses it, for the reference. The tests run it."""
    input_count: ClassVar[tuple[int, int]] = (1, 1)
    """The fewest and the most inputs."""
    main_inputs: ClassVar[int] = ANY_NUMBER
    """Inputs past this many are lookups."""
    ports: ClassVar[tuple[str, ...]] = ("main",)
    reject_ports: ClassVar[tuple[str, ...]] = ("reject",)
    body: ClassVar[Literal["none", "lines", "verbatim"]] = "none"
    sections: ClassVar[Mapping[str, type | None]] = {}
    """The keywords that open sections in its body, each with the dataclass of its options."""
    verbatim_sections: ClassVar[bool] = False
    keys: ClassVar[Mapping[str, str]] = {"NB_LINE": "int"}
    """The types of the values that it leaves behind as `name.KEY`. NB_LINE counts all its ports unless it says so."""
    spellings: ClassVar[Mapping[str, str]] = {}
    """Other names that are taken for its options."""
    listed: ClassVar[bool] = True
    """Whether it is in the palette and the reference."""
    needs_loop: ClassVar[bool] = False
    """Whether it takes a row from each round of an Iterate."""
    iterates: ClassVar[bool] = False
    """Whether Iterate triggers can start at it."""
    phase: ClassVar[str] = "main"
    """When its subjob starts: see `Subjob.phase`."""
    sees_row: ClassVar[bool] = False
    """Whether its options may name its input's columns, and it has ports only if it has an input."""
    gives_rows_alone: ClassVar[bool] = False
    """Whether, though it sees a row, it has its ports with no input too."""

    step_types: ClassVar[tuple[type, ...]] = ()
    """What it makes with `as_step`. Each of its options must be a field of one of them, or among `own_options`."""
    own_options: ClassVar[tuple[str, ...]] = ("label", "expressions", "enabled")
    """The options that it uses itself, and that `as_step` does not pass on. Those of its bases count too."""

    label: str | None = option("Text to show on the canvas instead of the name", None, fixed=True)
    expressions: Literal["sql", "java"] | None = option(
        "The language of this component's expressions, sql or java. By default, the job's", None
    )
    enabled: bool = option(
        "Set to false to leave out this component, and all that gets rows only from it", True, fixed=True
    )

    def __init_subclass__(cls) -> None:
        """Refuses an option that would never reach a step, or whose default is not the step's."""
        super().__init_subclass__()
        if not cls.step_types:
            return
        taken = [one for step in cls.step_types for one in fields(step)]
        for name, default in cls._passed_on().items():
            defaults = [one.default for one in taken if one.name == name]
            if not defaults:
                raise TypeError(f"no step of {cls.__name__} takes its option {name}, which is not in own_options")
            if default is not MISSING and any(other not in (MISSING, default) for other in defaults):
                raise TypeError(f"the option {name} of {cls.__name__} has another default than its step has")

    @classmethod
    def _passed_on(cls) -> dict[str, object]:
        """The defaults of the options that go to its steps. It also works before `@dataclass` has seen the class."""
        found, own = dict[str, object](), set[str]()
        for base in reversed(cls.__mro__):
            declared = vars(base).get("__dataclass_fields__") or vars(base)
            found |= {name: one.default for name, one in declared.items() if "help" in getattr(one, "metadata", ())}
            own.update(vars(base).get("own_options", ()))
        return {name: default for name, default in found.items() if name not in own}

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return (cls.talend_name, *cls.aliases)

    @classmethod
    def port_roles(cls, entries: Sequence[Entry]) -> dict[str, bool]:
        """Its ports in order, and for each whether it carries rejects."""
        return {port: port in cls.reject_ports for port in cls.ports}

    @classmethod
    def lookup_inputs(cls, entries: Sequence[Entry]) -> list[Input]:
        """The inputs that its body names."""
        return []

    @classmethod  # noqa: B027
    def announce(cls, entries: Sequence[Entry], scope: Scope) -> None:
        """Declares the values that it sets for the components that feed it, which are built first."""

    @classmethod
    def row_writes(cls, node: Node, entries: Sequence[Entry], scope: Scope) -> set[str]:
        """The keys that it sets for each row through `Wiring.memory`. Components before it may read them too."""
        return set()

    @classmethod
    def summary(cls) -> str:
        return re.sub(r"\s+", " ", (cls.__doc__ or "").split("\n\n")[0]).strip()

    def as_step(self, step: type[T], **given: Any) -> T:
        """A step with the given fields, and with each option that it has a field for."""
        if step not in self.step_types:
            raise TypeError(f"{step.__name__} is not among the step_types of {type(self).__name__}")
        names = self._passed_on().keys() & {one.name for one in fields(step)}  # type: ignore[arg-type]
        return step(**{name: getattr(self, name) for name in names} | given)

    @abstractmethod
    def build(self, site: Site) -> Ports:
        """Adds its steps or values, and gives the flow of each port."""


@dataclass(frozen=True, kw_only=True)
class OutputComponent(Component):
    """A component that writes its rows somewhere, and passes them on."""

    @abstractmethod
    def step(self, node: str, input: str, columns: tuple[Column, ...]) -> Sink: ...

    def build(self, site: Site) -> Ports:
        if not site.job.previewing:
            site.wiring.add(self.step(site.name, site.wiring.tap(site.input), site.input.columns))
        return {"main": site.input}
