"""The palette, the forms and the layout hold for every component, since they come from its declaration."""

import json
from itertools import combinations

import pytest

from talend_nb.components.registry import all_components
from tests.notebook.editing import edit, editor_of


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
