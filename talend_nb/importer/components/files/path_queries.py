"""Columns that are found by paths, in a file or in another column."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from talend_nb.importer.components.files.text_options import Options
from talend_nb.importer.studio.columns import BLANKS
from talend_nb.importer.studio.java import literal_text, tidy
from talend_nb.importer.studio.part import Part
from talend_nb.language.model.values import Code, Field, Value
from talend_nb.language.printer import print_value


@dataclass
class Queried:
    options: Options
    lines: list[Field] = field(default_factory=list)
    defaults: dict[str, str] = field(default_factory=dict)
    """Java for the columns that have a value even when their path finds none."""

    @property
    def fields(self) -> list[Field]:
        return [replace(line, value=None) for line in self.lines]


def _queried(part: Part, table: str, options: Options, paths: Mapping[str, str] | None = None) -> Queried:
    """A column with no path is not read. `paths` replaces those of the table."""
    rows, found, markup = {row.get("SCHEMA_COLUMN"): row for row in part.rows(table)}, Queried(options), []
    for column, wanted in zip(part.columns(), part.fields(), strict=True):
        row, name = rows.get(column.name, {}), column.name
        if not (java := row.get("QUERY", "").strip()):
            continue
        query = (paths or {}).get(name) or literal_text(java)
        if not query or not query.isprintable() or row.get("ISARRAY") == "true":
            part.refuse(table)
            query = name
        found.lines.append(replace(wanted, nullable=True, value=Code(print_value(query))))
        markup += [name] * (row.get("NODECHECK") == "true" or column.type == "Document")
        default = tidy(column.default) or ("null" if wanted.nullable else BLANKS[str(wanted.type)])
        if default != "null":
            found.defaults[name] = f"{name} == null ? {default} : {name}"
    if not found.lines:
        part.refuse(table, "no paths")
    found.options["markup"] = tuple(markup)
    return found


def _from_the_top(part: Part) -> Value:
    """A loop starts at the document, whether or not it says so."""
    loop = part.text("LOOP_QUERY")
    if isinstance(loop, str) and not loop.startswith(("/", "(", "${")):
        return "/" if loop == "." else f"/{loop}"
    return loop


def in_xml(part: Part) -> Queried:
    """Our rows are elements, so the paths of a loop on the document itself start from there."""
    part.ignore("IGNORE_NS IGNORE_DTD")
    loop, paths = _from_the_top(part), {}
    for row in part.rows("MAPPING") if loop == "/" else ():
        query = literal_text(row.get("QUERY", "")) or ""
        if re.match(r"[\w-]+\((?!/)", query):
            part.refuse("MAPPING")
        absolute = query if re.match(r"/|[\w-]+\(", query) else f"/{query}"
        paths[row.get("SCHEMA_COLUMN", "")] = "/*" if query in (".", "/") else query and absolute
    return _queried(part, "MAPPING", {"loop": "/*" if loop == "/" else loop}, paths)


def in_json(part: Part, by_jsonpath: str, by_xpath: str) -> Queried:
    """The names are those of the component's two tables of paths."""
    part.ignore("SPLIT_LIST USE_NASHORN")
    root, way = None if part.flag("USE_LOOP_AS_ROOT", True) else "document", part.raw("READ_BY")
    if way == "JSONPATH":
        return _queried(part, by_jsonpath, {"loop": part.text("JSON_LOOP_QUERY"), "root": root})
    if way not in ("", "XPATH") or not part.flag("READBYXPATH", True):
        part.refuse("READ_BY")
    if not isinstance(loop := _from_the_top(part), str) or not loop.startswith("/"):
        part.refuse("LOOP_QUERY")
    return _queried(part, by_xpath, {"loop": loop})
