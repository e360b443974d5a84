"""Adding, disabling and deleting components."""

from __future__ import annotations

from collections.abc import Sequence

from talend_nb.compiler.derive import reader_for
from talend_nb.components import registry
from talend_nb.components.joblets import joblet_use
from talend_nb.errors import JobError, suggest
from talend_nb.language.model.job import Node, Trigger
from talend_nb.notebook.editor import layout
from talend_nb.notebook.editor.commands import links as linking
from talend_nb.notebook.editor.commands import positions
from talend_nb.notebook.editor.commands.renames import usual_name
from talend_nb.notebook.editor.commands.settings import set_options
from talend_nb.notebook.editor.commands.working_copy import Bench, unused
from talend_nb.notebook.editor.scene import Json, link_id, trigger_id


def add(
    bench: Bench, type: str, at: Sequence[float] | None = None, source: str | None = None, link: str | None = None
) -> Json:
    """A new component: fed by the port `source`, or set into `link`, or on its own."""
    joblet = bench.graph.joblets.get(type)
    component = joblet_use(type, len(joblet.inputs), joblet.outputs) if joblet else registry.find(type)
    if component is None:
        raise JobError(f'there is no component type "{type}"', hint=suggest(type, registry.all_components()))
    name = unused(f"{usual_name(type)}1", bench.graph.vertices)
    split = bench.link(link) if link else None
    if split and not (component.input_count[1] and (component.ports or component.sections)):
        lacks = "gives no rows" if component.input_count[1] else "takes no input"
        raise JobError(f"{type} {lacks}, so it cannot stand on a link")
    source = split.ref if split else source
    feeder = bench.vertex(source.partition(".")[0]).node if source else None
    arranged = bool(layout.pinned(bench.graph))
    if feeder and arranged and at is None:
        at = layout.beside(layout.places(bench.graph), feeder.name)
    with bench.step() as draft:
        draft.add(Node(name, type), feeder if split else None)
    if source:
        linking.link(bench, source, name)
    if split:
        port = linking.first_port(bench, name)
        linking.repoint(bench, bench.link(link_id(split)), port)
    if at and (arranged or not split):  # on a link, a tidy job makes room by itself
        positions.move(bench, {name: at})
    return {"select": [name]}


def add_reader(bench: Bench, path: str) -> Json:
    """The component that usually reads such a file."""
    added = add(bench, reader_for(path))
    return set_options(bench, added["select"][0], {"path": path}) or added


def enable(bench: Bench, nodes: Sequence[str], enabled: bool) -> None:
    for name in nodes:
        set_options(bench, name, {"enabled": enabled})


def delete(bench: Bench, nodes: Sequence[str] = (), links: Sequence[str] = ()) -> None:
    """The links and triggers of a component go with it."""
    sound = {trigger.span.start for trigger in bench.graph.triggers if trigger_id(trigger) in links}
    gone = {bench.written(name).node.name.casefold() for name in nodes}
    with bench.step() as draft:
        draft.remove(
            *(
                trigger
                for trigger in bench.model.all(Trigger)
                if trigger.span.start in sound or gone & {trigger.source.casefold(), trigger.target.casefold()}
            )
        )
    cut = (one for one in bench.graph.links if link_id(one) in links or one.source in nodes)
    linking.unlink(bench, [one for one in cut if one.target not in nodes])
    with bench.step() as draft:
        draft.remove(*(bench.vertex(name).node for name in nodes))
    positions.forget(bench, nodes)
