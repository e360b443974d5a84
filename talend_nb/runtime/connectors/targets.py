"""The draft for what a sink names as its target: a local file, a folder of parts, or a file on a server."""

from __future__ import annotations

from typing import TYPE_CHECKING

from talend_nb.errors import JobError
from talend_nb.runtime.durability.drafts import Draft
from talend_nb.runtime.durability.uploads import Upload
from talend_nb.runtime.storage.remote import Place
from talend_nb.runtime.system.path_kinds import is_folder_of_parts, is_remote

if TYPE_CHECKING:
    from talend_nb.runtime.engine.passes import Pass


def draft_of(
    pass_: Pass, written: str, node: str, append: bool = False, edits: bool = False, guarded: bool = False
) -> Draft:
    """A draft of a local or a remote file. One that `edits` reads the old file as its `target`."""
    if is_folder_of_parts(written) and not edits:
        from talend_nb.runtime.connectors.folders import Swap

        return Swap.of(pass_, written, node, append)
    if not is_remote(written):
        return pass_.commit.draft(pass_.session.environment.path(written), node, append, guarded)
    if append and pass_.session.undo:
        hint = "Append to a local file, or write a new file each time."
        raise JobError("an append to a file on a server cannot be taken back to a checkpoint", hint=hint)
    place = Place(written, pass_.session.environment.logins)
    return pass_.commit.add(place.name_of(place.path), node, lambda: Upload(place, node, append, edits, pass_.cleanup))
