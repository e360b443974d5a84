"""How Talend's components that make or print rows are imported."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from talend_nb.importer.components.files.text_options import Options, printing, with_default
from talend_nb.importer.studio.columns import BLANKS, blank, lax
from talend_nb.importer.studio.java import listed, literal_text, tidy
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Code, Field, Section, Value
from talend_nb.language.printer import block, print_entry


@imports("tLogRow")
def log_row(part: Part) -> None:
    """The layout differs in details: a table's title is the label, and no line starts with the component's name."""
    part.ignore("BASIC_MODE PRINT_UNIQUE PRINT_LABEL PRINT_UNIQUE_LABEL PRINT_CONTENT_WITH_LOG4J")
    part.ignore("PRINT_UNIQUE_NAME PRINT_COLNAMES USE_FIXED_LENGTH")
    table, vertical = part.flag("TABLE_PRINT"), part.flag("VERTICAL")
    mode = "table" if table else "vertical" if vertical else None
    header, options = part.flag("PRINT_HEADER"), printing(part, floats="java_plain")
    basic: Options = {} if mode else {"separator": part.separator("FIELDSEPARATOR"), "header": header}
    part.write(mode=mode, **basic, **options)


def computed(part: Part, expressions: Sequence[str]) -> list[Field]:
    """A line for each of the component's columns. With no expression, one has its default or is blank."""
    fields, defaults = map(lax, part.fields()), (column.default for column in part.columns())
    javas = (part.expression(java) or tidy(default) for java, default in zip(expressions, defaults, strict=True))
    return [
        replace(field, value=Code(java)) if java else blank(field) for field, java in zip(fields, javas, strict=True)
    ]


def by_column(part: Part, table: str, cell: str) -> list[str]:
    found = {row.get("SCHEMA_COLUMN"): row.get(cell, "") for row in part.rows(table)}
    return [found.get(column.name, "") for column in part.columns()]


@imports("tRowGenerator")
def row_generator(part: Part) -> None:
    lines = computed(part, [_picked(tidy(java)) for java in by_column(part, "VALUES", "ARRAY")])
    part.write(lines, rows=part.number("NB_ROWS"))
    part.gives(tuple(map(lax, part.fields())))


def _picked(java: str) -> str:
    """A list with no bracket in it means one of its items, at random."""
    items = [java] if "(" in java or not java else listed(java)
    if len(items) > 1 and all(item.startswith('"') for item in items):
        return f"new String[]{{{', '.join(items)}}}[Numeric.random(0, {len(items) - 1})]"
    earlier = (f"Numeric.random(1, {len(items) - place}) == 1 ? {item} : " for place, item in enumerate(items[:-1]))
    return "".join(earlier) + items[-1]


@imports("tFixedFlowInput")
def fixed_flow(part: Part) -> None:
    part.ignore("USE_SINGLEMODE")
    fields, repeat = part.fields(), part.number("NB_ROWS")
    if part.flag("USE_INLINECONTENT"):
        _table(part, _inline(part), repeat)
    elif part.flag("USE_INTABLE"):
        rows = [[part.expression(row.get(field.name, "")) for field in fields] for row in part.rows("INTABLE")]
        texts = [[_constant(java, field) for java, field in zip(row, fields, strict=True)] for row in rows]
        if not any(cell is ... for row in texts for cell in row):
            _table(part, texts, repeat)
        else:
            part.write([Field("n", value=Code("1"))], repeat=repeat)
            variants = [Section("row", entries=tuple(computed(part, row))) for row in rows]
            loose = [replace(lax(field), nullable=True) for field in fields]
            part.gives(loose, node=part.add("rows", "tSplitRow", [part.own], variants))
    else:
        part.write(computed(part, by_column(part, "VALUES", "VALUE")) or [Field("n", value=Code("1"))], repeat=repeat)
    part.gives(tuple(map(lax, fields)))


def _constant(java: str, field: Field) -> object:
    """The text of a cell that is written out; None if it is empty, and else an Ellipsis."""
    if not java:
        return None
    if field.type == "varchar":
        text = literal_text(java)
        return ... if text is None or not text.isprintable() else text
    return java if field.type in BLANKS and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false", java) else ...


def _inline(part: Part) -> list[list[object]]:
    """It has no quoting. Blank lines are passed over, and an empty field is null."""
    ending, separator = part.literal("ROWSEPARATOR") or "\n", part.literal("FIELDSEPARATOR") or ";"
    content, count = part.raw("INLINECONTENT"), len(part.fields())
    lines = re.split(r"\r\n|\r|\n", content) if ending in ("\n", "\r\n") else content.split(ending)
    if not all(line.replace("\t", "").isprintable() for line in lines):
        part.refuse("INLINECONTENT")
    rows = ((line.split(separator) + [""] * count)[:count] for line in lines if line)
    return [[part.paths.text(cell) or None for cell in row] for row in rows]


def _table(part: Part, rows: Sequence[Sequence[object]], repeat: Value) -> None:
    fields = [with_default(column) for column in part.columns()]
    fields = [f if f.nullable or f.value else replace(f, value=Code(BLANKS[str(f.type)])) for f in fields]
    lines = [",".join(map(_cell, row)) or '""' for row in [[field.name for field in fields], *rows]]
    part.write("\n".join([*map(print_entry, fields), block("rows", lines)]), repeat=repeat)


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = str(value)
    return text if re.fullmatch(r'[^\s#",](?:[^",]*[^\s",])?', text) else '"' + text.replace('"', '""') + '"'
