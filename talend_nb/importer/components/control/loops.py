"""Loops, kept rows and child jobs."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal

from talend_nb.errors import JobError
from talend_nb.importer.components.rows import by_column, computed
from talend_nb.importer.studio.columns import Fields, fields_of, lax
from talend_nb.importer.studio.draft import identifier
from talend_nb.importer.studio.items import Process
from talend_nb.importer.studio.java import literal_text
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import as_java
from talend_nb.language.model.values import Code, Field, Name


@imports("tForeach")
def foreach(part: Part) -> None:
    values = [part.expression(row.get("VALUE", "")) for row in part.rows("VALUES")]
    if any(re.fullmatch(r"-?[0-9.]+[fLd]?|true|false", java) for java in values):
        part.refuse("VALUES")
    part.write(values=tuple(part.as_text(java) or "" for java in values))


@imports("tLoop")
def loop(part: Part) -> None:
    part.ignore("FORLOOP INCREASE")
    if not part.flag("WHILELOOP"):
        part.write(start=part.number("FROM"), to=part.number("TO"), step=part.number("STEP"))
        return
    condition = part.java("CONDITION")
    counter = re.search(r"(\w+)\s*=", part.java("DECLARATION"))
    counting = re.fullmatch(r"int (\w+) ?= ?(-?\d+);\1 ?(<=?) ?([\w.]+);\1 ?\+\+", ";".join(map(part.java, _WHILE)))
    if counting:
        end = (
            int(counting[4]) - (counting[3] == "<")
            if counting[4].isdecimal()
            else Code(counting[4] + " - 1" * (counting[3] == "<"))
        )
        part.write(start=int(counting[2]), to=end)
    else:
        if (counter and re.search(rf"\b{counter[1]}\b", condition)) or "context" in part.java("ITERATION"):
            part.refuse("DECLARATION")
        part.write(condition=Code(condition))


_WHILE = ("DECLARATION", "CONDITION", "ITERATION")


@imports("tInfiniteLoop")
def infinite_loop(part: Part) -> None:
    """It becomes a tLoop, with a tSleep at the start of each round."""
    part.write(becomes="tLoop", condition=Code("true"))
    pause = part.number("WAIT_MS") or 0
    seconds = Decimal(pause) / 1000 if isinstance(pause, int) else Code(f"{as_java(pause)} / 1000.0")
    part.trigger("Iterate", part.name, part.add("pause", "tSleep", [], seconds=seconds))


@imports("tWaitForFile")
def wait_for_file(part: Part) -> None:
    """A file counts as updated when its size or its time changes, even if its content is the same."""
    event, settle = part.raw("ACTION_ON").removeprefix("file") or "created", part.number("INTERVAL_CHECK")
    if part.outputs:
        part.refuse("ROWS", "it gives rows")
    if isinstance(mask := part.text("FILEMASK"), str) and re.search(r"[\\[(|^+]", mask):
        part.refuse("FILEMASK")
    part.write(
        directory=part.text("DIRECTORY"),
        mask=None if mask == "*.*" else mask,
        recursive=part.flag("INCLUDE_SUBDIR"),
        case_sensitive=part.flag("CASE_SENSITIVE", True),
        event="any" if event == "all" else event,
        present=part.flag("INCLUDE_PRESENT"),
        seconds=part.number("WAIT"),
        settle=(Decimal(settle) / 1000 if isinstance(settle, int) else 1) if part.flag("WAIT_RELEASE") else None,
        max_looks=part.number("MAX_ITERATIONS"),
        once=part.raw("THEN") != "continue",
    )


@imports("tParallelize")
def parallelize(part: Part) -> None:
    """Its branches run one after another, and one that fails always cancels the rest."""
    part.ignore("DIE_ON_ERROR")
    part.write(becomes="tJava")


@imports("tFlowToIterate")
def flow_to_iterate(part: Part) -> None:
    """The first round starts once all rows have come. NB_LINE counts rows."""
    lines = []
    for row in () if part.flag("DEFAULT_MAP", True) else part.rows("MAP"):
        if not (key := literal_text(row.get("KEY", ""))):
            part.refuse("MAP")
        lines.append(Field(key or "key", value=Code(row.get("VALUE") or "null")))
    part.write(lines)


@imports("tIterateToFlow")
def iterate_to_flow(part: Part) -> None:
    part.write(computed(part, by_column(part, "MAPPING", "VALUE")))
    part.gives(tuple(map(lax, part.fields())))


def _by_place(part: Part, kept: Fields) -> None:
    names = {ours.name: theirs.name for ours, theirs in zip(part.fields(), kept, strict=False)}
    part.gives([replace(f, nullable=True) for f in kept], sources={f.name: "" for f in part.fields()} | names)


def _kept(part: Part, name: str) -> Fields:
    """The columns that a tHashOutput or a tBufferOutput has been given."""
    draft = part.draft
    feeds = (draft.feeds[wire].fields for wire in draft.into(name, "main") if wire in draft.feeds)
    return next(feeds, part.fields())


@imports("tHashOutput")
def hash_output(part: Part) -> None:
    part.allow("KEYS_MANAGEMENT", "KEEP_ALL")
    link = Name(identifier(part.raw("LIST"))) if part.flag("LINK_WITH") else None
    part.write(append=part.flag("APPEND", True) or bool(link), link=link)


@imports("tHashInput")
def hash_input(part: Part) -> None:
    part.ignore("LINK_WITH")
    part.write(source=Name(identifier(part.raw("LIST"))), clear=part.flag("RELEASE_CACHE"))
    _by_place(part, _kept(part, part.raw("LIST")))


@imports("tBufferOutput")
def buffer_output(part: Part) -> None:
    part.fit()
    part.write()


@imports("tBufferInput")
def buffer_input(part: Part) -> None:
    part.write()
    _by_place(part, _buffered(part.draft.process) or part.fields())


def _buffered(process: Process) -> Fields:
    outputs = (node for node in process.nodes if node.type == "tBufferOutput" and node.active and node.tables)
    return next((fields_of(node.tables[0].columns) for node in outputs), ())


def _parameters(part: Part, child: Process | None) -> list[Field]:
    """Those that the child has no variable for are left out."""
    variables = {one.name for group in child.contexts.values() for one in group} if child else None
    return [
        Field(name, value=Code(java))
        for row in part.rows("CONTEXTPARAMS")
        if (name := row.get("PARAM_NAME_COLUMN", "")) and (variables is None or name in variables)
        if (java := part.expression(row.get("PARAM_VALUE_COLUMN", "")))
    ]


@imports("tRunJob")
def run_job(part: Part) -> None:
    """The child always runs in the same process."""
    part.ignore("USE_INDEPENDENT_PROCESS PRINT_PARAMETER TRANSMIT_ORIGINAL_CONTEXT PROPAGATE_CHILD_RESULT")
    part.ignore("USE_CHILD_JVM_SETTING USE_CUSTOM_JVM_SETTING USE_EXTRA_CLASSPATH USE_BASE64")
    draft, version = part.draft, part.raw("PROCESS:PROCESS_TYPE_VERSION", "PROCESS_TYPE_VERSION")
    id, label = part.raw("PROCESS:PROCESS_TYPE_PROCESS", "PROCESS_TYPE_PROCESS"), part.raw("PROCESS")
    item = draft.repository.workspace.find(draft.item, "job", id, label, version)
    try:
        child = draft.repository.process(item) if item else None
    except JobError:
        child = None
    lines = _parameters(part, child)
    context = part.raw("PROCESS:PROCESS_TYPE_CONTEXT", "PROCESS_TYPE_CONTEXT") or "Default"
    chosen = identifier(context) if child and len(child.contexts) > 1 and context in child.contexts else None
    if part.inputs and part.outputs:
        part.refuse("ROWS", "both in and out")
    part.for_each_row()
    part.write(
        lines,
        job=draft.repository.child(draft.item, item) if item else label or id,
        context=part.text("DYNAMIC_CONTEXT") if part.flag("USE_DYNAMIC_CONTEXT") else chosen,
        transmit_context=part.flag("TRANSMIT_WHOLE_CONTEXT"),
        die_on_child_error=part.flag("DIE_ON_CHILD_ERROR", True),
    )
    if returned := _buffered(child) if child else part.fields():
        _by_place(part, returned)
