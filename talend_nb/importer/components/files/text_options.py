"""What the importers of all readers and writers of text share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from talend_nb.importer.studio.columns import Fields, field_of
from talend_nb.importer.studio.items import TalendColumn
from talend_nb.importer.studio.java import literal_text, tidy
from talend_nb.importer.studio.part import Part
from talend_nb.language.model.values import Code, Field, Value
from talend_nb.language.printer import print_value
from talend_nb.runtime.connectors.reader import REJECT_COLUMNS
from talend_nb.runtime.types.schema import FLOATS

Options = dict[str, Any]
_ANY_BYTE = ("ISO-8859-15", "ISO-8859-1")


def with_default(column: TalendColumn) -> Field:
    """A default that is no plain value is kept as Java, which a schema refuses."""
    field, java = field_of(column), tidy(column.default)
    if java in ("", "null"):
        return field
    text = {"BigDecimal.ZERO": "0", "BigDecimal.ONE": "1"}.get(java) or literal_text(java)
    if text is None and column.type != "String":
        text = java.strip("()").rstrip("fFdDlL") if java not in ("true", "false") else java
    plain = text is not None and text.isprintable()
    return replace(field, value=Code(print_value(text if plain else Code(java))))


def declared(part: Part, fields: Sequence[Field] | None = None) -> tuple[Fields, Options]:
    """The lines that declare a reader's columns, or else the option that names the repository's schema."""
    fields = tuple(map(with_default, part.columns()) if fields is None else fields)
    if not fields:
        part.refuse("SCHEMA", "no columns")
    return ((), {"schema": part.schema(fields)}) if fields and part.schema_origin else (fields, {})


def has_rows(part: Part, fields: Sequence[Field] | None = None, sources: Mapping[str, str] | None = None) -> None:
    """Says what leaves a reader."""
    fields = part.fields() if fields is None else fields
    part.rejects(fields, *(Field(column.name, column.type) for column in REJECT_COLUMNS))
    part.gives(fields, sources=sources)


def marks(part: Part) -> Options:
    if not part.flag("ADVANCED_SEPARATOR"):
        return {}
    thousands, point = (
        text if len(text := part.raw(name)) == 1 else part.literal(name)
        for name in ("THOUSANDS_SEPARATOR", "DECIMAL_SEPARATOR")
    )
    return {"thousands_separator": thousands or None, "decimal_separator": point}


def reading(part: Part) -> Options:
    """How text becomes values."""
    strict = part.flag("CHECK_DATE") | part.flag("CHECK_FIELDS_NUM")
    lenient = not strict and any(field.pattern for field in part.fields())
    return {"spelling": "java", "dates": "lenient" if lenient else None, **marks(part)}


def trimming(part: Part) -> Options:
    every, some = part.flag("TRIMALL"), part.ticked("TRIMSELECT", "TRIM")
    known = {column.name for column in part.columns()}
    return {"trim": every, "trim_columns": () if every else tuple(name for name in some if name in known)}


def failing(part: Part) -> Options:
    """Unless it dies on errors, a reader takes a missing file for an empty one."""
    return {"on_error": part.on_error(), "on_missing": "fail" if part.flag("DIE_ON_ERROR") else "skip"}


def decoding(part: Part) -> Options:
    encoding = part.encoding()
    return {"encoding": encoding, "encoding_errors": None if encoding in _ANY_BYTE else "replace"}


def limit(part: Part) -> Value:
    found = part.number("LIMIT")
    return None if isinstance(found, int) and found < 0 else found


def scales(part: Part) -> tuple[str, ...]:
    return tuple(f"{c.name}:{c.precision}" for c in part.columns() if c.type == "BigDecimal" and c.precision >= 0)


def on_empty(part: Part) -> Value:
    return "delete" if part.flag("DELETE_EMPTYFILE") else None


def printing(part: Part, floats: str = "java") -> Options:
    """How values become text. It gives the input the component's own columns first."""
    fields, grouped = part.fit(prints=True), marks(part)
    floating = any(field.type in FLOATS for field in fields)
    return {"floats": ("java_plain" if grouped else floats) if floating else None, "scales": scales(part), **grouped}


def target(part: Part) -> Value:
    """The path of a file that is written. Our writers always make its folder."""
    part.ignore("CREATE FLUSHONROW ROW_MODE")
    return part.text("FILENAME")
