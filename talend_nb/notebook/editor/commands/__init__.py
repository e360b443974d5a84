"""The edits that the browser can ask for by name. Each changes the text of a WorkingCopy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from talend_nb.errors import JobError
from talend_nb.notebook.editor.commands import (
    clipboard,
    connections,
    contexts,
    links,
    mapping,
    nodes,
    positions,
    renames,
    reuse,
    settings,
)
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy
from talend_nb.notebook.editor.scene import places
from talend_nb.notebook.scene.shapes import Json

_ALL: tuple[Callable[..., Json | None], ...] = (
    *(
        nodes.add,
        nodes.add_reader,
        reuse.add_test,
        reuse.expose,
        nodes.delete,
        nodes.enable,
        renames.rename,
        clipboard.paste,
        positions.move,
        positions.tidy,
    ),
    *(links.link, links.switch_port, links.make_main, links.trigger, links.change_trigger),
    *(settings.set_options, settings.set_body, settings.infer_schema, settings.name_schema),
    *(settings.change_field, settings.remove_field, settings.raise_field),
    *(connections.add_connection, connections.set_connection),
    *(contexts.add_context, contexts.set_variable, contexts.remove_variable),
    *(mapping.add_output, mapping.remove_table, mapping.rename_output, mapping.set_table_options, mapping.set_clause),
    *(mapping.drop_columns, mapping.map_by_name, mapping.set_column, mapping.remove_column, mapping.move_column),
)
COMMANDS = {command.__name__: command for command in _ALL}


def apply(work: WorkingCopy, command: str, values: Mapping[str, Any]) -> Json:
    """Raises a JobError, which says why, if the edit makes no sense. The working copy is then of no use."""
    if command not in COMMANDS:
        raise JobError(f'there is no edit "{command}"')
    before = places(work.graph)
    result = COMMANDS[command](work, **values) or {}
    positions.hold(work, before)
    return result
