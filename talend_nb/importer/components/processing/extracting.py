"""Components that cut one column into several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from talend_nb.errors import JobError
from talend_nb.importer.components.files import path_queries, text, text_options
from talend_nb.importer.studio.draft import Feed
from talend_nb.importer.studio.java import literal_text, quoted, tidy
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Clause, Code, Field, Input
from talend_nb.runtime.java.regex import regex


def _write(
    part: Part, column: str, lines: Sequence[Field], sources: Mapping[str, str] | None = None, **options: Any
) -> None:
    new = {line.name: replace(line, value=None) for line in lines}
    if not lines:
        part.refuse("SCHEMA", "no new columns")
    part.write(lines, column=column, **options, **text_options.reading(part), on_error=part.on_error())
    part.rejects(part.input.fields, sources={"errorJSONField": column, "errorXMLField": column})
    part.gives(list((part.row | new).values()), sources=sources)


def _new_columns(part: Part) -> tuple[list[Field], dict[str, str]]:
    """Those that the input lacks, and Java for the ones that have a default. Text never takes it."""
    fields, defaults = [], dict[str, str]()
    for column, field in zip(part.columns(), part.fields(), strict=True):
        if field.name not in part.row:
            default = "" if field.type == "varchar" else tidy(column.default)
            fields.append(replace(field, nullable=field.nullable or bool(default)))
            defaults |= {field.name: f"{field.name} == null ? {default} : {field.name}"} if default else {}
    return fields, defaults


def _source(part: Part) -> str:
    """The column to cut. Rows in which it is null are dropped, or else it is taken for empty."""
    name, feed = part.raw("FIELD"), part.input
    if part.flag("IGNORE_SOURCE_NULL", True) and part.inputs:
        filled = part.add("filled", "tFilterRow", [feed.ref], [Clause("where", Code(f"{name} != null"))])
        part.inputs[0] = Feed(Input(filled), feed.fields, feed.link)
    return name


@imports("tExtractDelimitedFields")
def delimited_fields(part: Part) -> None:
    """A rejected row has only the columns that it came with."""
    column, (fields, defaults) = _source(part), _new_columns(part)
    options: dict[str, Any] = {"separator": part.text("FIELDSEPARATOR"), "regex": True}
    if (pattern := literal_text(part.java("FIELDSEPARATOR"))) is not None:
        try:
            found = regex(pattern)
            if found.literal:
                options = {"separator": part.as_separator(quoted(found.literal))}
            elif not found.sql or found.may_be_empty or found.has_end:
                part.refuse("FIELDSEPARATOR")
            else:
                options["separator"] = part.as_text(quoted(found.sql))
        except JobError:
            part.refuse("FIELDSEPARATOR")
    ragged = "exact" if part.flag("CHECK_FIELDS_NUM") else "pad"
    _write(part, column, fields, defaults, **options, ragged=ragged, trim=part.flag("TRIM"))


@imports("tExtractRegexFields")
def regex_fields(part: Part) -> None:
    """A rejected row has only the columns that it came with. A group that took no part is null, never an error."""
    fields, defaults = _new_columns(part)
    pattern = part.literal("REGEX")
    if not pattern.isprintable():
        pattern = "".join(c if c.isprintable() else f"\\x{{{ord(c):x}}}" for c in pattern)
    if part.flag("CHECK_FIELDS_NUM"):
        part.refuse("CHECK_FIELDS_NUM")
    fields = fields or [Field(f"{part.name}_match", "varchar")]  # it still repeats or drops rows
    no_match = None if part.links("REJECT") else "drop"
    _write(part, part.raw("FIELD"), fields, defaults, regex=pattern, every_match=True, no_match=no_match)


@imports("tExtractPositionalFields")
def positional_fields(part: Part) -> None:
    """A rejected row has only the columns that it came with."""
    column, (fields, sources) = _source(part), _new_columns(part)
    widths, trims = text.widths(part), part.flag("TRIM")
    if part.flag("ADVANCED_OPTION"):
        known = {field.name: field for field in fields}
        names = [row.get("COLUMN", "") for row in part.rows("FORMATS")]
        fields = [known.get(name, Field(f"{part.name}_{place}", "varchar")) for place, name in enumerate(names)]
    elif isinstance(widths, str) and "${" not in widths:
        widths, fields = ",".join(widths.split(",")[: len(fields)]), fields[: widths.count(",") + 1]
    if part.flag("CHECK_FIELDS_NUM"):
        part.refuse("CHECK_FIELDS_NUM")
    sources |= {**text.unpadded(part, fields, trims), column: ""}
    _write(part, column, fields, sources, widths=widths, trim=trims, long_lines="cut", empty_text=True)


@imports("tExtractJSONFields")
def json_fields(part: Part) -> None:
    """Text that is empty, or lacks what the loop names, gives no row and no error. A rejected row has only the columns
    that it came with. Read by XPath, a JSON null is null, never empty text.
    """
    found = path_queries.in_json(part, "MAPPING_4_JSONPATH", "MAPPING")
    _write(part, part.raw("JSONFIELD"), found.lines, found.defaults, **found.options, no_match="drop")


@imports("tExtractXMLField")
def xml_field(part: Part) -> None:
    """Paths match names in any namespace. A rejected row has only the columns that it came with."""
    found = path_queries.in_xml(part)
    if text_options.limit(part) is not None:
        part.refuse("LIMIT")
    _write(part, part.raw("XMLFIELD"), found.lines, found.defaults, **found.options, no_match="drop")
