"""Adding, disabling and deleting components."""

from __future__ import annotations

from collections.abc import Sequence

from talend_nb.compiler.derive import reader_for
from talend_nb.components import registry
from talend_nb.components.joblets import joblet_use
from talend_nb.errors import JobError, suggest
from talend_nb.language.model.job import Node, Trigger
from talend_nb.notebook.editor.commands import links as linking
from talend_nb.notebook.editor.commands import positions
from talend_nb.notebook.editor.commands.renames import usual_name
from talend_nb.notebook.editor.commands.settings import set_options
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, unused
from talend_nb.notebook.editor.scene import link_id, pinned, places, trigger_id
from talend_nb.notebook.scene.layout import beside
from talend_nb.notebook.scene.shapes import Json


def add(
    work: WorkingCopy, type: str, at: Sequence[float] | None = None, source: str | None = None, link: str | None = None
) -> Json:
    """A new component: fed by the port `source`, or set into `link`, or on its own."""
    joblet = work.graph.joblets.get(type)
    component = joblet_use(type, len(joblet.inputs), joblet.outputs) if joblet else registry.find(type)
    if component is None:
        raise JobError(f'there is no component type "{type}"', hint=suggest(type, registry.all_components()))
    name = unused(f"{usual_name(type)}1", work.graph.vertices)
    split = work.link(link) if link else None
    if split and not (component.input_count[1] and (component.ports or component.sections)):
        lacks = "gives no rows" if component.input_count[1] else "takes no input"
        raise JobError(f"{type} {lacks}, so it cannot stand on a link")
    source = split.ref if split else source
    feeder = work.vertex(source.partition(".")[0]).node if source else None
    arranged = bool(pinned(work.graph))
    if feeder and arranged and at is None:
        at = beside(places(work.graph), feeder.name)
    with work.step() as draft:
        draft.add(Node(name, type), feeder if split else None)
    if source:
        linking.link(work, source, name)
    if split:
        port = linking.first_port(work, name)
        linking.repoint(work, work.link(link_id(split)), port)
    if at and (arranged or not split):  # on a link, a tidy job makes room by itself
        positions.move(work, {name: at})
    return {"select": [name]}


def add_reader(work: WorkingCopy, path: str) -> Json:
    """The component that usually reads such a file."""
    added = add(work, reader_for(path))
    return set_options(work, added["select"][0], {"path": path}) or added


def enable(work: WorkingCopy, nodes: Sequence[str], enabled: bool) -> None:
    for name in nodes:
        set_options(work, name, {"enabled": enabled})


def delete(work: WorkingCopy, nodes: Sequence[str] = (), links: Sequence[str] = ()) -> None:
    """The links and triggers of a component go with it."""
    sound = {trigger.span.start for trigger in work.graph.triggers if trigger_id(trigger) in links}
    gone = {work.written(name).node.name.casefold() for name in nodes}
    with work.step() as draft:
        draft.remove(
            *(
                trigger
                for trigger in work.model.all(Trigger)
                if trigger.span.start in sound or gone & {trigger.source.casefold(), trigger.target.casefold()}
            )
        )
    cut = (one for one in work.graph.links if link_id(one) in links or one.source in nodes)
    linking.unlink(work, [one for one in cut if one.target not in nodes])
    with work.step() as draft:
        draft.remove(*(work.vertex(name).node for name in nodes))
    positions.forget(work, nodes)
