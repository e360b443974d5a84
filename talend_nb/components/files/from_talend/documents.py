"""Workbooks, XML and JSON."""

from __future__ import annotations

from dataclasses import replace

from talend_nb.components.files.from_talend import spelling
from talend_nb.language.printer import print_value
from talend_nb.model.values import Code, Field
from talend_nb.studio.java import literal_text
from talend_nb.studio.part import Part, imports


def _queried(part: Part, table: str) -> list[Field]:
    queries = {row.get("SCHEMA_COLUMN"): row for row in part.rows(table)}
    fields = []
    for field in part.fields():
        row = queries.get(field.name, {})
        query = literal_text(row.get("QUERY", ""))
        if not query or row.get("NODECHECK") == "true":
            part.refuse(table)
        fields.append(field if not query or query == field.name else replace(field, value=Code(print_value(query))))
    return fields


@imports("tFileInputXML")
def xml_input(part: Part) -> None:
    part.ignore("IGNORE_NS IGNORE_DTD")
    part.write(
        _queried(part, "MAPPING"),
        path=part.text("FILENAME"),
        loop=part.text("LOOP_QUERY"),
        limit=spelling.limit(part),
        **spelling.reading(part),
        **spelling.failing(part),
    )
    spelling.has_rows(part)


@imports("tFileInputJSON")
def json_input(part: Part) -> None:
    part.ignore("USE_LOOP_AS_ROOT")
    if part.raw("READ_BY") != "JSONPATH":
        part.refuse("READ_BY")
    part.write(
        _queried(part, "MAPPING_JSONPATH"),
        path=part.text("FILENAME"),
        loop=part.text("JSON_LOOP_QUERY"),
        encoding=part.encoding("UTF-8"),
        **spelling.reading(part),
        **spelling.failing(part),
    )
    spelling.has_rows(part)


@imports("tFileOutputJSON")
def json_output(part: Part) -> None:
    floats = spelling.printing(part)["floats"]
    root = None if part.flag("GENERATE_JSON_ARRAY") else part.text("DATABLOCKNAME")
    part.write(path=spelling.target(part), lines=False, root=root, floats=floats)


@imports("tFileOutputXML")
def xml_output(part: Part) -> None:
    printing, roots = spelling.printing(part), part.rows("ROOT_TAGS")
    if len(roots) > 1:
        part.refuse("ROOT_TAGS")
    if any(
        row.get("AS_ATTRIBUTE") == "true" or row.get("SCHEMA_COLUMN_NAME") == "false" for row in part.rows("MAPPING")
    ):
        part.refuse("MAPPING")
    part.write(
        path=spelling.target(part),
        root=part.as_text(roots[0].get("TAG", "")) if roots else None,
        row=part.text("ROW_TAG"),
        encoding=part.encoding(),
        **printing,
    )


@imports("tAdvancedFileOutputXML")
def advanced_xml_output(part: Part) -> None:
    part.ignore("CREATE_EMPTY_ELEMENT DELETE_EMPTYFILE DTD_VALID")
    printing, lines = spelling.printing(part), []
    if part.rows("GROUP"):
        part.refuse("GROUP")
    for row in (*part.rows("ROOT"), *part.rows("LOOP")):
        if row.get("ATTRIBUTE") not in ("main", "branch") or row.get("VALUE"):
            part.refuse("LOOP")
        elif row.get("COLUMN"):
            lines.append(Field(row.get("PATH", "").strip("/"), value=Code(f"{part.input.link}.{row['COLUMN']}")))
    loop = next((row.get("PATH", "").strip("/") for row in part.rows("LOOP")), None)
    part.write(lines, path=spelling.target(part), loop=loop, encoding=part.encoding(), **printing)
