"""The palette, the forms and the layout hold for every component, since they come from its declaration."""

import json
from itertools import combinations

import pytest

from talend_nb import JobError
from talend_nb.components.registry import all_components
from tests.notebook.editor.editing import edit, editor_of


@pytest.mark.parametrize("type", sorted({component.talend_name for component in all_components().values()}))
def test_a_component_can_be_added_and_its_form_gives_back_what_it_shows(type):
    blank = editor_of("")
    [name] = blank.edit("add", {"type": type}, "")["select"]
    assert all(option["help"] for option in blank.details(name)["options"])

    editor = editor_of(all_components()[type].example)
    scene = editor.scene()
    for first, second in combinations(scene["nodes"], 2):
        assert abs(first["x"] - second["x"]) >= 90 or abs(first["y"] - second["y"]) >= 80
    at = {node["name"]: node["x"] for node in scene["nodes"]}
    assert all(at[link["source"]] < at[link["target"]] for link in scene["links"] if link["ref"])
    for node in (node["name"] for node in scene["nodes"] if node["type"] == type):
        details = json.loads(json.dumps(editor.details(node)))
        shown = {option["name"]: option["value"] for option in details["options"] if option["value"] is not None}
        edit(editor, "set_options", node=node, values=shown)
        if "body" in details:
            edit(editor, "set_body", node=node, text=details["body"]["text"])
        again = editor.details(node)
        assert again.get("body") == details.get("body")
        assert all(shown.get(one["name"]) in (one["value"], one["default"]) for one in again["options"])


def looked_at(editor):
    """The rows of each port, or why it has none, in the order of the text."""
    found = []
    for ref in (port["ref"] for node in editor.scene()["nodes"] for port in node["ports"]):
        try:
            page = editor.rows(ref)
            editor.profiles(ref, exact=True)
            editor.lineage(ref, page["columns"][0]["name"])
            found.append(([column["type"] for column in page["columns"]], len(page["rows"])))
        except JobError as error:
            found.append(type(error))
    return found


@pytest.mark.parametrize("example", sorted({c.example for c in all_components().values()}))
def test_every_example_works_as_before_with_new_names_and_its_schemas_written_out(example):
    editor = editor_of(example)
    errors, before = len(editor.job.check()), looked_at(editor)
    for node in editor.scene()["nodes"]:
        edit(editor, "rename", node=node["name"], name=(name := f"new_{node['name']}"))
        schema = editor.details(name)["schema"]
        if schema and schema["origin"] == "inferred" and schema["columns"]:
            edit(editor, "infer_schema", node=name)
    assert len(editor.job.check()) == errors, editor.job.text
    assert looked_at(editor) == before
