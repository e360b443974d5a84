"""A job while it is imported: what its components know of each other, and what they declare."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from talend_nb.importer.studio.columns import Fields
from talend_nb.importer.studio.items import Process, TalendColumn, TalendNode, Wire, attribute, children
from talend_nb.importer.studio.java import PathMap
from talend_nb.importer.studio.workspace import Item, Workspace
from talend_nb.language.model.job import ConnectionDeclaration, JobStatement, Schema, Trigger
from talend_nb.language.model.values import Input, Name, Value

Declaration = Schema | ConnectionDeclaration
_RESERVED = ("context", "job", "global", "var", "true", "false", "null")


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text).strip("_") if not re.fullmatch(r"[^\W\d]\w*", text) else text
    return name if re.match(r"[^\W\d]", name) and name.casefold() not in _RESERVED else f"_{name}"


def unused(name: str, taken: set[str]) -> str:
    """The name, or else it with a number. It is then taken too."""
    found, number = name, 1
    while found.casefold() in taken:
        found = f"{name}_{(number := number + 1)}"
    taken.add(found.casefold())
    return found


def values_in(text: Value, values: Mapping[str, set[str | None]]) -> set[str]:
    """All that an option's text comes to in a job's contexts. What cannot be told is a question mark."""
    if text is None or (isinstance(text, str) and "${" not in text):
        return {text or ""}
    variable = re.fullmatch(r"\$\{context\.(\w+)\}", str(text))
    return {value or "" for value in values[variable[1]]} if variable and variable[1] in values else {"?"}


class Repository(Protocol):
    """Where the repository's items, and other jobs, are found once they are imported."""

    workspace: Workspace
    paths: PathMap

    def shared(self, user: Item, item: Item, kind: type[JobStatement]) -> tuple[str, Sequence[JobStatement]]:
        """The path of a file that holds an item's statements of one kind, and those. None, if nothing is shared."""

    def child(self, user: Item, item: Item) -> str:
        """What a tRunJob calls the job."""

    def process(self, item: Item) -> Process: ...


@dataclass(frozen=True)
class Feed:
    """Rows that a component can read. `link` is Talend's name for them."""

    ref: Input
    fields: Fields
    link: str = ""

    @property
    def named(self) -> Input:
        """For a component whose expressions name them."""
        return replace(self.ref, alias=identifier(self.link)) if self.link else self.ref


@dataclass
class JobDraft:
    item: Item
    process: Process
    repository: Repository
    variables: dict[str, str] = field(default_factory=dict)
    """The types of the context's."""
    values: dict[str, set[str | None]] = field(default_factory=dict)
    """Their texts, in all contexts."""
    nodes: dict[str, TalendNode] = field(default_factory=dict)
    wires: list[Wire] = field(default_factory=list)
    feeds: dict[Wire, Feed] = field(default_factory=dict)
    uses: dict[str, None] = field(default_factory=dict)
    declarations: list[JobStatement] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)
    """Those that Talend has no link for. They fire before its own."""
    starts: dict[str, str] = field(default_factory=dict)
    ends: dict[str, str] = field(default_factory=dict)
    """For a component that became several, those that its triggers lead to and leave from."""
    loops: dict[str, str] = field(default_factory=dict)
    """Likewise for its Iterate triggers; empty where they fire just once."""
    taken: set[str] = field(default_factory=set)
    stops_at_failure: bool = False
    secrets: dict[str, str] = field(default_factory=dict)
    """For each password that was written out, the context variable that takes its place."""

    def __post_init__(self) -> None:
        self._into: defaultdict[str, list[Wire]] = defaultdict(list)
        self._out_of: defaultdict[str, list[Wire]] = defaultdict(list)
        for wire in self.wires:
            self._into[wire.target].append(wire)
            self._out_of[wire.source].append(wire)
        self.taken |= {name.casefold() for name in self.nodes}

    def into(self, name: str, *roles: str) -> list[Wire]:
        found = (wire for wire in self._into[name] if not roles or wire.role in roles)
        return sorted(found, key=lambda wire: wire.merge_order)

    def out_of(self, name: str, *roles: str) -> list[Wire]:
        return [wire for wire in self._out_of[name] if not roles or wire.role in roles]

    def head(self, name: str, *roles: str) -> str:
        """The component at the start of the links of these roles that lead to this one."""
        seen = {name}
        while (wires := self.into(name, *roles)) and wires[0].source not in seen:
            seen.add(name := wires[0].source)
        return name

    def is_within(self, name: str, loop: str) -> bool:
        """Whether the rounds of a loop lead to a component."""
        pending, seen = [wire.target for wire in self.out_of(loop, "Iterate")], set()
        while pending and name not in seen:
            if (one := pending.pop()) not in seen:
                seen.add(one)
                pending += [
                    *(wire.target for wire in self.out_of(one)),
                    *(w.source for w in self.into(one, "main", "lookup")),
                ]
        return name in seen

    def tail(self, name: str) -> str:
        """A component at the end of the rows that leave this one."""
        seen = {name}
        while (wires := self.out_of(name, "main", "lookup")) and wires[0].target not in seen:
            seen.add(name := wires[0].target)
        return name

    def columns_of(self, wire: Wire) -> tuple[TalendColumn, ...]:
        tables = self.nodes[wire.source].tables
        by_connector = [table for table in tables if table.connector == wire.connector]
        by_name = [table for table in by_connector or tables if table.name == wire.table]
        flows = [table for table in tables if table.connector == "FLOW"]
        return next((table.columns for table in by_name or by_connector or flows or tables), ())

    def is_unset(self, name: str, column: str) -> bool:
        """Whether the component that feeds this one surely leaves a column null."""
        source = self.nodes[(wire := self.into(name, "main")[0]).source]
        if source.type == "tFixedFlowInput" and source.text("USE_SINGLEMODE") == "true":
            rows = source.parameters["VALUES"].rows if "VALUES" in source.parameters else ()
            given = [row.get("VALUE", "") for row in rows if row.get("SCHEMA_COLUMN") == column]
        elif source.type == "tMap" and source.data is not None:
            tables = (one for one in children(source.data, "outputTables") if attribute(one, "name") == wire.name)
            entries = (entry for table in tables for entry in children(table, "mapperTableEntries"))
            given = [attribute(entry, "expression") for entry in entries if attribute(entry, "name") == column]
        else:
            return source.type == "tWriteJSONField"
        return all(java.strip() in ("", "null") for java in given)

    def password(self, key: str, name: str) -> str:
        """A context variable that is read from the environment. One `key` always gives the same."""
        if key not in self.secrets:
            self.secrets[key] = name = unused(identifier(name), {one.casefold() for one in self.variables})
            self.variables[name] = "password"
        return f"context.{self.secrets[key]}"

    def values_of(self, text: Value) -> set[str]:
        return values_in(text, self.values)

    def declare(self, declaration: Declaration, origin: str = "") -> Name:
        """Gives the name of a like one in the repository's item with the id `origin`, or in this job; else adds it."""
        item = self.repository.workspace.find(self.item, "metadata", origin) if origin else None
        path, shared = self.repository.shared(self.item, item, type(declaration)) if item else ("", ())
        for one in (*shared, *self.declarations):
            if isinstance(one, Declaration) and replace(declaration, name=one.name) == one:
                self.uses |= {path: None} if one in shared else {}
                self.taken.add(one.name.casefold())
                return Name(one.name)
        self.taken |= {one.name.casefold() for one in shared if isinstance(one, Declaration)}
        self.declarations.append(declaration := replace(declaration, name=unused(declaration.name, self.taken)))
        return Name(declaration.name)
