"""The `.item` file of a job or a joblet, as plain data. Elements go by their local names, whatever their namespace."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from talend_nb.errors import JobError

Element = Any
Row = Mapping[str, str]

LARGEST_ITEM = 200 << 20
_FORBIDDEN_REFERENCE = re.compile(rb"&#(?:x0*([0-8bcef]|1[0-9a-f])|0*([0-8]|1[124-9]|2\d|3[01]));", re.IGNORECASE)
_STAND_IN = 0xF0000
"""Where control characters hide while the parser works: Studio writes references to them, which XML 1.0 forbids."""
_RESTORED = {_STAND_IN + code: code for code in range(32)}


def parse_xml(content: bytes, origin: str) -> Element:
    from lxml import etree

    def hidden(reference: re.Match[bytes]) -> bytes:
        return b"&#%d;" % (_STAND_IN + (int(reference[1], 16) if reference[1] else int(reference[2])))

    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True)
    try:
        return etree.fromstring(_FORBIDDEN_REFERENCE.sub(hidden, content), parser)
    except etree.XMLSyntaxError as error:
        raise JobError(f"{origin} is not well-formed XML: {error.msg}") from None


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def children(element: Element, name: str) -> list[Element]:
    return element.findall(f"{{*}}{name}")


def attribute(element: Element, name: str, default: str = "") -> str:
    value: str = element.get(name, default)
    return value if value.isascii() else value.translate(_RESTORED)


def is_set(element: Element, name: str) -> bool:
    return bool(element.get(name) == "true")


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,9}", text) else default


@dataclass(frozen=True)
class TalendParameter:
    """A setting. `kind` is its sort of field, such as CHECK or PASSWORD, and a TABLE has `rows`."""

    value: str
    kind: str = "TEXT"
    shown: bool = True
    rows: tuple[Row, ...] = ()


Parameters = Mapping[str, TalendParameter]


def parameters_of(element: Element) -> dict[str, TalendParameter]:
    return {
        attribute(one, "name"): TalendParameter(
            attribute(one, "value"), attribute(one, "field"), one.get("show") != "false", tuple(_rows(one))
        )
        for one in children(element, "elementParameter")
    }


def _rows(table: Element) -> Iterator[Row]:
    """The cells of a table are saved one after another, so a row ends where a column comes again."""
    row: dict[str, str] = {}
    for cell in children(table, "elementValue"):
        if (column := attribute(cell, "elementRef")) in row:
            yield row
            row = {}
        value = attribute(cell, "value")
        if is_set(cell, "hexValue") and re.fullmatch(r"(?:[0-9a-fA-F]{2})*", value):
            value = bytes.fromhex(value).decode(errors="replace")
        row[column] = value
    if row:
        yield row


@dataclass(frozen=True)
class TalendColumn:
    """`type` is Java's, such as Integer. `pattern` and `default` are Java text."""

    name: str
    type: str = "String"
    nullable: bool = True
    key: bool = False
    pattern: str = ""
    length: int = -1
    precision: int = -1
    default: str = ""
    db_name: str = ""
    db_type: str = ""


def _column(element: Element) -> TalendColumn:
    return TalendColumn(
        attribute(element, "name"),
        attribute(element, "type", "id_String").removeprefix("id_"),
        is_set(element, "nullable"),
        is_set(element, "key"),
        attribute(element, "pattern"),
        whole_number(element.get("length"), -1),
        whole_number(element.get("precision"), -1),
        attribute(element, "defaultValue"),
        attribute(element, "originalDbColumnName"),
        attribute(element, "sourceType").upper(),
    )


@dataclass(frozen=True)
class TalendTable:
    """The columns that leave by one connector. A tMap's are told apart by `name`."""

    connector: str
    name: str
    columns: tuple[TalendColumn, ...]


@dataclass(frozen=True)
class TalendNode:
    name: str
    type: str
    parameters: Parameters
    tables: tuple[TalendTable, ...] = ()
    place: tuple[int, int] = (0, 0)
    data: Element = field(default=None, compare=False)
    """What a mapper keeps beside its settings."""

    def text(self, name: str) -> str:
        return self.parameters[name].value if name in self.parameters else ""

    @property
    def active(self) -> bool:
        return self.text("ACTIVATE") != "false"


TRIGGERS = {
    "SUBJOB_OK": "OnSubjobOk", "SUBJOB_ERROR": "OnSubjobError", "COMPONENT_OK": "OnComponentOk",
    "COMPONENT_ERROR": "OnComponentError", "RUN_IF": "RunIf", "ITERATE": "Iterate",
    "PARALLELIZE": "OnComponentOk", "SYNCHRONIZE": "OnSubjobOk",
}  # fmt: skip
_TRIGGER_STYLES = {
    1: "SUBJOB_OK",
    3: "COMPONENT_OK",
    4: "SUBJOB_ERROR",
    5: "COMPONENT_ERROR",
    6: "RUN_IF",
    7: "ITERATE",
}
_ROW_STYLES = {0: "main", 8: "lookup", 9: "main", 10: "main", 11: "lookup"}


@dataclass(frozen=True, eq=False)
class Wire:
    """A link. Its `role` is `main` or `lookup` for rows, one of our kinds of trigger, or else Talend's connector."""

    name: str
    source: str
    target: str
    connector: str
    role: str
    table: str = ""
    """The name of the source's Table."""
    order: int = 0
    merge_order: int = 0
    active: bool = True
    parameters: Parameters = field(default_factory=dict)

    @property
    def carries_rows(self) -> bool:
        return self.role in ("main", "lookup")


def _wire(element: Element) -> Wire:
    connector, style = attribute(element, "connectorName"), whole_number(element.get("lineStyle"))
    trigger = TRIGGERS.get(connector) or TRIGGERS.get(_TRIGGER_STYLES.get(style, ""))
    parameters = parameters_of(element)
    return Wire(
        attribute(element, "label"),
        attribute(element, "source"),
        attribute(element, "target"),
        connector,
        trigger or _ROW_STYLES.get(style, connector),
        attribute(element, "metaname"),
        whole_number(element.get("outputId")),
        whole_number(element.get("mergeOrder")),
        "ACTIVATE" not in parameters or parameters["ACTIVATE"].value != "false",
        parameters,
    )


@dataclass(frozen=True)
class TalendVariable:
    """`group` is the id of the repository's context that it was copied from."""

    name: str
    type: str
    value: str
    group: str = ""


Contexts = Mapping[str, tuple[TalendVariable, ...]]


def contexts_of(elements: list[Element]) -> dict[str, tuple[TalendVariable, ...]]:
    return {
        attribute(context, "name"): tuple(
            TalendVariable(
                attribute(one, "name"),
                attribute(one, "type", "id_String").removeprefix("id_"),
                attribute(one, "value"),
                attribute(one, "repositoryContextId"),
            )
            for one in children(context, "contextParameter")
        )
        for context in elements
    }


@dataclass(frozen=True)
class Note:
    text: str
    place: tuple[int, int]


@dataclass(frozen=True)
class Process:
    nodes: tuple[TalendNode, ...]
    wires: tuple[Wire, ...]
    contexts: Contexts
    default_context: str
    parameters: Parameters
    notes: tuple[Note, ...] = ()
    kind: str = "Standard"


def _place(element: Element) -> tuple[int, int]:
    return whole_number(element.get("posX")), whole_number(element.get("posY"))


def _node(element: Element) -> TalendNode:
    parameters, type = parameters_of(element), attribute(element, "componentName")
    tables = tuple(
        TalendTable(
            attribute(one, "connector", "FLOW"), attribute(one, "name"), tuple(map(_column, children(one, "column")))
        )
        for one in children(element, "metadata")
    )
    name = parameters["UNIQUE_NAME"].value if "UNIQUE_NAME" in parameters else type
    return TalendNode(name, type, parameters, tables, _place(element), next(iter(children(element, "nodeData")), None))


def process_in(root: Element) -> Element | None:
    """A job's element is the root, or else stands under an XMI root beside a signature."""
    return next((one for one in (root, *root) if name_of(one) in ("ProcessType", "JobletProcess")), None)


def read_process(content: bytes, origin: str) -> Process:
    if (root := process_in(parse_xml(content, origin))) is None:
        raise JobError(f"{origin} is not a Talend job", hint="Jobs are the .item files in a project's folder process.")
    return Process(
        tuple(map(_node, [*children(root, "jobletNodes"), *children(root, "node")])),
        tuple(map(_wire, children(root, "connection"))),
        contexts_of(children(root, "context")),
        attribute(root, "defaultContext", "Default"),
        {name: one for holder in children(root, "parameters") for name, one in parameters_of(holder).items()},
        tuple(Note(attribute(one, "text"), _place(one)) for one in children(root, "note")),
        attribute(root, "jobType") or "Standard",
    )
