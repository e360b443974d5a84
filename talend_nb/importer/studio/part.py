"""One Talend component, as the function that imports it sees it."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from talend_nb.importer.studio.columns import BLANKS, Fields, assignment, blank, fields_of, is_decimal, lax
from talend_nb.importer.studio.draft import Feed, JobDraft, identifier, unused
from talend_nb.importer.studio.items import TalendColumn, TalendNode, Wire
from talend_nb.importer.studio.java import Computed, operand, with_link, with_names
from talend_nb.importer.studio.secrets import is_secret, scrubbed, without_secrets
from talend_nb.importer.studio.settings import JOB_VALUES, TalendSettings
from talend_nb.language.model import job as model
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Name, Option, Value
from talend_nb.language.printer import print_body

Importer = Callable[["Part"], None]
IMPORTERS: dict[str, Importer] = {}
Reading = Callable[["Part"], str]
_KEYS: dict[tuple[str, str], Reading] = {}
_KEY = re.compile(r'(\(\(String\) ?)?globalMap\s*\.\s*get\s*\(\s*"(\w+?_\d+)_([A-Z_]+)"\s*\)(?(1)\))')
_PASS_THROUGH = (
    "tLogRow", "tFilterRow", "tReplicate", "tFlowMeter", "tUniqRow", "tSampleRow", "tWarn", "tSetGlobalVar",
    "tFileOutputDelimited", "tFileOutputExcel", "tSleep", "tFilterColumns", "tExtractRegexFields",
    "tExtractDelimitedFields",
)  # fmt: skip
"""The components that hand on each row at once, and change no column that it came with."""
_SAME_AS_TEXT = ("varchar", "password", "int", "bigint", "smallint")
"""The types whose text is the same in Java and in `${}`."""


def imports(*types: str) -> Callable[[Importer], Importer]:
    """Declares the function that imports Talend's components of these types. Its docstring tells users what differs."""

    def register(function: Importer) -> Importer:
        IMPORTERS.update(dict.fromkeys(types, function))
        return function

    return register


def key_of(type: str, key: str, reading: Reading) -> None:
    """Declares the function that gives Java for a key of Talend's component which ours lacks, or fills otherwise."""
    _KEYS[type, key] = reading


class Part(TalendSettings):
    """The function reads settings, and calls `write`. A box that is ticked and never read keeps the job from ready.

    Unless it calls `gives`, the component passes its input's columns on by its first port.
    """

    def __init__(self, node: TalendNode, draft: JobDraft):
        super().__init__(node.parameters, draft.repository.paths)
        self.node = node
        self.name = identifier(node.name)
        self.draft = draft
        self.inputs, self.lookups = (
            [draft.feeds[wire] for wire in draft.into(node.name, role) if wire in draft.feeds]
            for role in ("main", "lookup")
        )
        self.outputs = draft.out_of(node.name, "main", "lookup")
        self.statements: list[model.Node] = []
        self.remarks: list[str] = []
        """Comments to stand above it."""
        self._within: tuple[str, ...] = ()
        """The keys that it is being read for, which its settings may name again."""

    @property
    def input(self) -> Feed:
        return self.inputs[0] if self.inputs else Feed(Input(""), ())

    @property
    def row(self) -> dict[str, Field]:
        return {field.name: field for field in self.input.fields}

    @property
    def own(self) -> Input:
        """Its first port."""
        return Input(self.name)

    @property
    def label(self) -> str:
        """What Studio shows under it, if that is not just its name. A label may hold settings, and HTML."""

        def setting(found: re.Match[str]) -> str:
            return "" if is_secret(found[1]) else self.node.text(found[1]).strip('"')

        text = re.sub(r"__([A-Z][A-Z_]*?)__", setting, re.sub(r"<[^<>]*>", " ", self.node.text("LABEL")))
        text = " ".join(scrubbed(html.unescape(text)).replace("${", "").split())
        return "" if text == self.node.name or not text.isprintable() else text

    def columns(self, connector: str = "") -> tuple[TalendColumn, ...]:
        """Those of its own schema, or of one connector's."""
        tables = [table for table in self.node.tables if table.connector == (connector or "FLOW")]
        return next((table.columns for table in tables or (() if connector else self.node.tables)), ())

    def fields(self, connector: str = "") -> Fields:
        return fields_of(self.columns(connector))

    def wanted(self, wire: Wire) -> Fields:
        """The columns of a link that leaves it."""
        return fields_of(self.draft.columns_of(wire)) if self.node.tables else ()

    def links(self, connector: str) -> list[Wire]:
        return [wire for wire in self.outputs if wire.connector == connector]

    def hole(self, piece: Computed) -> str | None:
        owner, _, name = (piece.key or piece.java).partition(".")
        if not piece.key and owner == "context":
            return piece.java if self.draft.variables.get(name) in _SAME_AS_TEXT else None
        if not piece.key:
            seen = owner == self.input.link and name in self.row and self.row[name].type in _SAME_AS_TEXT
            return piece.java if seen else JOB_VALUES.get(piece.java)
        keyed = re.fullmatch(r"(\w+?_\d+)_([A-Z_]+)", piece.key)
        return f"{keyed[1]}.{keyed[2]}" if keyed and keyed[1] in self.draft.nodes else self._looped(piece)

    def _looped(self, piece: Computed) -> str | None:
        """A column of the row that a tFlowToIterate has reached."""
        (link, _, name), draft = piece.key.partition("."), self.draft
        for wire in (wire for wire in draft.wires if wire.name == link and piece.cast in ("String", "Integer", "Long")):
            loop = draft.nodes[wire.target]
            usual = loop.type == "tFlowToIterate" and loop.text("DEFAULT_MAP") != "false"
            if (
                usual
                and name in (c.name for c in draft.columns_of(wire))
                and draft.is_within(self.node.name, loop.name)
            ):
                return f"{identifier(loop.name)}.{name}"
        return None

    def schema(self, fields: Sequence[Field]) -> Name:
        """The name of a schema with these columns: the repository's, if that is where they come from."""
        return self.draft.declare(model.Schema(f"{self.name}_row", tuple(fields)), self.schema_origin)

    @property
    def schema_origin(self) -> str:
        for name, parameter in self.parameters.items():
            if name.endswith(":SCHEMA_TYPE") and parameter.value == "REPOSITORY":
                return self.raw(name.replace(":", ":REPOSITORY_")).partition(" - ")[0]
        return ""

    def code(self, name: str) -> str:
        """Java statements."""
        lines = self.paths.java(self._with_constants(self.raw(name))).expandtabs(4).splitlines()
        return textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")

    def write(
        self,
        lines: Iterable[Entry] | str = (),
        /,
        inputs: Sequence[Input] | None = None,
        becomes: str = "",
        **options: Value,
    ) -> None:
        """Adds the component itself. Options that are None, or have our default, are left out."""
        statement = _statement(self.name, becomes or self.node.type, inputs or (), lines, options)
        if inputs is None and self.inputs:
            texts = [statement.body.text if statement.body else "", *map(str, options.values())]
            named = any(f"{self.input.link}." in text for text in texts) or statement.type == "tFlowToIterate"
            statement = replace(statement, inputs=(self.input.named if named else self.input.ref,))
        self.statements.append(statement)

    def add(
        self, ending: str, type: str, inputs: Sequence[Input], lines: Iterable[Entry] | str = (), /, **options: Value
    ) -> str:
        """Adds a component that Talend has no need of, and gives its name."""
        name = unused(f"{self.name}_{ending}", self.draft.taken)
        self.statements.append(_statement(name, type, inputs, lines, options))
        return name

    def trigger(self, kind: str, source: str, target: str) -> None:
        self.draft.triggers.append(model.Trigger(kind, source, target))

    def fit(self, wanted: Fields | None = None, prints: bool = False) -> Fields:
        """Gives the input the columns of the component's own schema, which may have been changed since it was linked.

        If it `prints` them, their date patterns count too.
        """
        wanted = self.fields() if wanted is None else wanted
        for field in wanted:
            if field.name in self.row and self.row[field.name].pattern and field.type != self.row[field.name].type:
                self.refuse("SCHEMA", f"{field.name} comes as a Date, which Talend would print in its machine's zone")
        if self.inputs and wanted:
            self.inputs[0] = self.fitted(self.input, wanted, "in", prints=prints)
        return self.input.fields

    def fitted(
        self,
        feed: Feed,
        wanted: Fields,
        ending: str,
        sources: Mapping[str, str] | None = None,
        prints: bool = False,
        exact: bool = False,
    ) -> Feed:
        """The rows with just these columns. Each comes from the Java in `sources`, or by its name, or is blank.

        Unless it is `exact`, a plain decimal will do for a bigdecimal.
        """
        have, lines, fields = {field.name: field for field in feed.fields}, [], []
        for field in wanted:
            java = (sources or {}).get(field.name, field.name if field.name in have else "")
            line, made = _fitted_column(field, java, have.get(java), prints, exact)
            lines.append(line)
            fields.append(made)
        if all(isinstance(line, Clause) for line in lines):
            if tuple(fields) == feed.fields:
                return feed
            name = self.add(ending, "tFilterColumns", [feed.ref], columns=tuple(field.name for field in fields))
        else:
            name = self.add(ending, "tFilterColumns", [feed.named if sources else feed.ref], lines)
        return Feed(Input(name), tuple(fields), feed.link)

    def gives(
        self,
        fields: Sequence[Field],
        connector: str = "",
        port: str | None = None,
        sources: Mapping[str, str] | None = None,
        node: str = "",
    ) -> None:
        """Says which columns leave by a port. Where a link has others, as `fitted` makes them, they are changed."""
        for wire in self.links(connector) if connector else self.outputs:
            if wire not in self.draft.feeds:
                feed = Feed(Input(node or self.name, port), tuple(fields), wire.name)
                wanted = self.wanted(wire) or feed.fields
                self.draft.feeds[wire] = self.fitted(feed, wanted, port or "out", sources)

    def rejects(self, fields: Sequence[Field], *added: Field, sources: Mapping[str, str] | None = None) -> None:
        """Says what leaves by the port `reject`: the fields, of which any may be null, and then its own."""
        own = added or (Field("errorMessage", "varchar"),)
        kept = [replace(f, nullable=True, value=None) for f in fields if all(f.name != one.name for one in own)]
        primitives = (f for f in self.fields("REJECT") if not f.nullable and any(f.name == one.name for one in kept))
        blanks = {f.name: f"{f.name} == null ? {BLANKS[str(f.type)]} : {f.name}" for f in primitives}
        self.gives((*kept, *own), "REJECT", "reject", {**blanks, **(sources or {})})

    def on_error(self, name: str = "DIE_ON_ERROR", default: bool = False) -> str:
        """Talend's rejects get nothing while a component dies on errors, whereas ours would get the bad rows."""
        dies = self.flag(name, default)
        if dies and self.links("REJECT"):
            self.refuse(name)
        return "fail" if dies or self.links("REJECT") else "skip"

    def gives_one_row(self) -> None:
        """For a component that makes no rows here. In Talend, one blank row leaves it when it has run."""
        for wire in self.outputs:
            fields = tuple(map(lax, self.wanted(wire))) or (Field("n", "int"),)
            name = self.add("row", "tFixedFlowInput", [], map(blank, fields))
            self.trigger("OnComponentOk", self.name, name)
            self.draft.feeds[wire] = Feed(Input(name), fields, wire.name)

    def expression(self, java: str) -> str:
        return super().expression(self._with_constants(java))

    def secret_variable(self, secret: str, what: str = "secret") -> str:
        """Java that stands for a password."""
        return self.draft.password(secret, f"{self.name}_{what}")

    def _with_constants(self, java: str) -> str:
        """Talend compiles these names into each job. Passwords are taken out."""
        item, java = self.draft.item, _KEY.sub(self._key, without_secrets(java, self.secret_variable))
        java = with_link(java, self._earlier_links, self.input.link) if self._earlier_links else java
        known = {"projectName": item.project.name.upper(), "jobVersion": ".".join(map(str, item.version))}
        return with_names(java, known) if "projectName" in java or "jobVersion" in java else java

    @cached_property
    def _earlier_links(self) -> dict[str, set[str]]:
        """Talend's code can read any link of its subjob. These have, in these columns, the values of its own input."""
        found, draft, columns = {}, self.draft, set(self.row)
        wires = draft.into(self.node.name, "main")
        while len(wires) == 1 and draft.nodes[wires[0].source].type in _PASS_THROUGH and wires[0].connector != "REJECT":
            if not (wires := draft.into(wires[0].source, "main")) or wires[0].name in found:
                break
            found[wires[0].name] = columns = columns & {column.name for column in draft.columns_of(wires[0])}
        return found

    def _key(self, read: re.Match[str]) -> str:
        node = self.draft.nodes.get(read[2])
        reading = _KEYS.get((node.type, read[3])) if node and read[0] not in self._within else None
        if not (node and reading):
            return read[0]
        owner = Part(node, self.draft)
        owner._within = (*self._within, read[0])
        java = operand(reading(owner))
        return f"({java})" if read[1] and re.search(r"\w\s*\Z", read.string[: read.start()]) else java

    def holder(self) -> Part:
        """The component whose connection it uses, which may be itself."""
        if not self.flag("USE_EXISTING_CONNECTION"):
            return self
        if (node := self.draft.nodes.get(self.raw("CONNECTION"))) is None:
            self.refuse("CONNECTION")
        return Part(node, self.draft) if node else self

    def for_each_row(self) -> None:
        """For a component of ours that takes no rows: a loop over them runs it, and it sees each by its link's name."""
        if self.inputs:
            loop = self.add("each", "tFlowToIterate", [self.input.named])
            self.trigger("Iterate", loop, self.name)
            self.draft.ends[self.node.name] = loop
            self.inputs = []


def _fitted_column(
    field: Field, java: str, source: Field | None, prints: bool, exact: bool
) -> tuple[Field | Clause, Field]:
    source = None if exact and source and source.type != field.type else source
    if source and not prints and _holds(field, source):
        field = replace(source, name=field.name)
    elif source and source.type == field.type:
        field = replace(field, nullable=source.nullable)
    return assignment(field if prints else lax(field), java, source)


def _holds(wanted: Field, source: Field) -> bool:
    """Whether a column can stand for another as it is."""
    alike = wanted.type == source.type or (wanted.type == "bigdecimal" and is_decimal(source))
    return alike and (wanted.nullable or not source.nullable)


def _statement(
    name: str, type: str, inputs: Sequence[Input], lines: Iterable[Entry] | str, options: Mapping[str, Value]
) -> model.Node:
    body = (Code(lines) if lines.strip() else None) if isinstance(lines, str) else print_body(lines)
    given = tuple(Option(key, value) for key, value in options.items() if value is not None and value != ())
    return model.Node(name, type, tuple(inputs), given, body)
