"""JSON files."""

from __future__ import annotations

from talend_nb.importer.components.files import paths, spelling
from talend_nb.importer.studio.part import Part, imports


@imports("tFileInputJSON")
def json_input(part: Part) -> None:
    """A file that is not strict JSON always fails the job. Read by XPath, a JSON null is null, never empty text."""
    found = paths.in_json(part, "MAPPING_JSONPATH", "MAPPINGXPATH")
    part.write(
        found.lines,
        path=part.text("FILENAME"),
        **found.options,
        encoding=part.encoding("UTF-8"),
        **spelling.reading(part),
        **spelling.failing(part),
    )
    spelling.has_rows(part, found.fields, found.defaults)


@imports("tFileOutputJSON")
def json_output(part: Part) -> None:
    """Members come in the order of the schema, with a row on each line, in UTF-8 on every system."""
    floats = spelling.printing(part)["floats"]
    root = None if part.flag("GENERATE_JSON_ARRAY") else part.text("DATABLOCKNAME")
    part.write(path=spelling.target(part), lines=False, root=root, floats=floats)
