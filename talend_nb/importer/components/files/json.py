"""JSON files."""

from __future__ import annotations

from talend_nb.importer.components.files import path_queries, text_options
from talend_nb.importer.studio.part import Part, imports


@imports("tFileInputJSON")
def json_input(part: Part) -> None:
    """A file that is not strict JSON always fails the job. Read by XPath, a JSON null is null, never empty text."""
    found = path_queries.in_json(part, "MAPPING_JSONPATH", "MAPPINGXPATH")
    part.write(
        found.lines,
        path=part.text("FILENAME"),
        **found.options,
        encoding=part.encoding("UTF-8"),
        **text_options.reading(part),
        **text_options.failing(part),
    )
    text_options.has_rows(part, found.fields, found.defaults)


@imports("tFileOutputJSON")
def json_output(part: Part) -> None:
    """Members come in the order of the schema, with a row on each line, in UTF-8 on every system."""
    floats = text_options.printing(part)["floats"]
    root = None if part.flag("GENERATE_JSON_ARRAY") else part.text("DATABLOCKNAME")
    part.write(path=text_options.target(part), lines=False, root=root, floats=floats)
