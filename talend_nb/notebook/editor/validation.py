"""Validates what is being typed, on a working copy: its mistakes, and an expression's result on a few rows."""

from __future__ import annotations

import re
import threading
from dataclasses import replace

from talend_nb.errors import JobError, Stopped
from talend_nb.language.model.job import port_ref
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Option, Section
from talend_nb.language.printer import print_name
from talend_nb.notebook.editor.commands.mapping import MapperTable, expression_code
from talend_nb.notebook.editor.commands.settings import set_body
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.lineage import uses
from talend_nb.notebook.editor.scene import problem
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.formats.console import text_rows
from talend_nb.runtime.log.run import Run

_ROWS = 5
_MOST_SHOWN = 4
_TIMEOUT = 2.0
_RESULT = "result"


def try_body(work: WorkingCopy, node: str, text: str) -> Json:
    set_body(work, node, text)
    errors = work.copy().compiled().errors
    return {"errors": [problem(error) for error in errors if work.local(error.node) == node]}


def try_expression(work: WorkingCopy, node: str, table: str, expression: str, column: str | None = None) -> Json:
    """The expression of a `column` of a tMap's table, or else of a condition, beside the values that it reads."""
    found, java = MapperTable(work, node, table), work.is_java(work.known(node))
    setting = re.match(r"\s*global\.[^=]+=(?!=)", expression) if column is None and found.kind == "lookup" else None
    code = expression_code(expression[setting.end() :] if setting else expression, java)
    read = [f"{owner}.{print_name(name)}" for owner, name in uses(code.text, found.inputs, java)][:_MOST_SHOWN]
    declared = next((one.field for one in found.columns() if one.field.name == column), Field(_RESULT))
    result = Field(_RESULT, declared.type, declared.pattern, value=code)
    lines = (*(Field(f"read {index}", value=Code(text)) for index, text in enumerate(read)), result)
    port = found.name if found.kind == "output" else _RESULT
    work.set_entries(found.vertex, _cut_down(found, column, lines))
    preview = work.preview(port_ref(node, port))
    kept = preview.columns[: len(lines)]
    if column is None and not setting and kept[-1].type != "boolean":
        raise JobError(f"a condition must be true or false, and this is {kept[-1].type}", hint="Compare it.")
    timers: list[threading.Timer] = []

    def limit(run: Run) -> None:
        timers.append(threading.Timer(_TIMEOUT, run.stop))
        timers[-1].start()

    try:
        rows = text_rows(preview.rows(_ROWS, limit).select(range(len(kept))), kept)
    except Stopped:
        rows = []
    finally:
        for timer in timers:
            timer.cancel()
    return {"names": [*read, _RESULT], "type": kept[-1].type, "rows": rows}


def _cut_down(found: MapperTable, column: str | None, lines: tuple[Entry, ...]) -> list[Entry]:
    """The tMap with only what comes before the expression, so that no other mistake is in the way."""
    if found.kind == "output":
        return [_only_routing(entry, found, column, lines) for entry in found.vertex.entries]
    before: list[Entry] = []
    for entry in found.vertex.entries if found.kind != "main" else ():
        if isinstance(entry, Section) and entry is found.section and found.kind == "lookup":
            keys = tuple(line for line in entry.entries if not isinstance(line, Clause) or line.keyword == "set")
            options = (Option("match", "first"), *(option for option in entry.options if option.name == "reload"))
            before += [] if column else [Section("lookup", entry.subject, options, keys)]
            break
        if isinstance(entry, Section) and entry is found.section:
            at = found.find(column or "")
            before.append(replace(entry, entries=entry.entries[:at]))
        elif not isinstance(entry, Section) or entry.keyword == "lookup":
            before.append(entry)
    return [*before, Section("output", Input(_RESULT), entries=lines)]


def _only_routing(entry: Entry, found: MapperTable, column: str | None, lines: tuple[Entry, ...]) -> Entry:
    if not isinstance(entry, Section) or entry.keyword != "output":
        return entry
    wheres = tuple(line for line in entry.entries if isinstance(line, Clause) and line.keyword == "where")
    if entry is found.section:
        return replace(entry, entries=(*(wheres if column else ()), *lines))
    return replace(entry, entries=(*wheres, Field(_RESULT, "int")))
