"""XML files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from talend_nb.importer.components.files import path_queries, text_options
from talend_nb.importer.studio.items import whole_number
from talend_nb.importer.studio.java import literal_text, quoted
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Code, Field, Value


@imports("tFileInputXML")
def xml_input(part: Part) -> None:
    """Paths match names in any namespace. A file that is not well formed always fails the job."""
    found = path_queries.in_xml(part)
    part.write(
        found.lines,
        path=part.text("FILENAME"),
        **found.options,
        check_loop=False,
        limit=text_options.limit(part),
        encoding=part.encoding(),
        **text_options.reading(part),
        **text_options.failing(part),
    )
    text_options.has_rows(part, found.fields, found.defaults)


@imports("tFileOutputXML")
def xml_output(part: Part) -> None:
    """The file is indented, and has escapes in the place of CDATA sections and of what its encoding lacks."""
    printing, names = text_options.printing(part), [field.name for field in part.input.fields]
    rows, tags = {row.get("SCHEMA_COLUMN"): row for row in part.rows("MAPPING")}, []
    for name in names:
        row = rows.get(name, {})
        tag = literal_text(row.get("LABEL", "")) if row.get("SCHEMA_COLUMN_NAME") == "false" else name
        if not tag:
            part.refuse("MAPPING")
        tags.append("@" * (row.get("AS_ATTRIBUTE") == "true") + (tag or name))
    roots: list[Value] = [piece for row in part.rows("ROOT_TAGS") for piece in ("/", part.as_text(row.get("TAG", "")))]
    part.write(
        path=text_options.target(part),
        root=joined(*roots[1:]) or None,
        row=part.text("ROW_TAG"),
        tags=() if tags == names else tuple(tags),
        nulls="empty",
        on_empty=text_options.on_empty(part),
        encoding=part.encoding(),
        **printing,
    )


@dataclass(frozen=True)
class Branch:
    """A node of the tree that Studio draws. `table` is ROOT, GROUP or LOOP."""

    table: str
    path: str
    column: str
    text: str


def tree_of(part: Part) -> Iterator[Branch]:
    """In the order of the document. An attribute is saved by its name alone, after its element."""
    rows = [(table, row) for table in ("ROOT", "GROUP", "LOOP") for row in part.rows(table)]
    element, order, placed = "", 0, []
    for table, row in rows:
        path, sort = row.get("PATH", "").strip("/"), row.get("ATTRIBUTE")
        if sort == "ns":
            part.refuse(table, "a namespace")
            continue
        if sort == "attri":
            path = f"{element}/@{path.rpartition('/')[2]}"
        else:
            element, order = path, whole_number(row.get("ORDER"))
        placed.append((order, Branch(table, path, row.get("COLUMN", "").rpartition(":")[2], row.get("VALUE", ""))))
    return (branch for _, branch in sorted(placed, key=lambda pair: pair[0]))


def _lines(part: Part, tree: list[Branch], loop: str, empties: bool) -> Iterator[Field]:
    documents = [column.name for column in part.columns() if column.type == "Document"]
    for branch in tree:
        below_root = branch.path.split("/")[:2] == loop.split("/")[:2]
        if branch.column in documents or (branch.column and branch.table == "ROOT" and below_root):
            part.refuse(branch.table)
        is_leaf = "@" not in branch.path and not any(other.path.startswith(f"{branch.path}/") for other in tree)
        if branch.column or branch.text or (empties and is_leaf):
            java = f"{part.input.link}.{branch.column}" if branch.column else quoted(branch.text)
            yield Field(branch.path, value=Code(java))


@imports("tAdvancedFileOutputXML")
def advanced_xml_output(part: Part) -> None:
    """White space between elements is our own, and a file with no rows still has its root element."""
    part.ignore("DTD_VALID XSL_VALID PRETTY_COMPACT ADD_DOCUMENT_AS_NODE")
    printing, tree = text_options.printing(part), list(tree_of(part))
    loop = next((branch.path for branch in tree if branch.table == "LOOP"), "")
    lines = list(_lines(part, tree, loop, empties := part.flag("CREATE_EMPTY_ELEMENT", True)))
    places = dict(scale.split(":") for scale in printing["scales"])
    printing["scales"] = tuple(f"{one.path}:{places[one.column]}" for one in tree if one.column in places)
    part.write(
        lines,
        path=text_options.target(part),
        loop=loop or None,
        groups="runs",
        nulls="empty" if empties else None,
        on_empty=text_options.on_empty(part),
        encoding=part.encoding(),
        **printing,
    )
