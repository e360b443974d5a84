"""Which of a job's components and links count, and in what order they run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from talend_nb.importer.studio.draft import JobDraft
from talend_nb.importer.studio.items import Process, TalendNode, Wire

_TURNS = {"tPrejob": 0, "tCreateTable": 3, "tPostjob": 4}
"""Subjobs that nothing triggers run in the order in which they were made, but for these. The others' turn is 2."""
_NEEDS_ROWS = """
    tMap tXMLMap tLogRow tFilterRow tFilterColumns tSortRow tUniqRow tUnite tReplicate tAggregateRow tJavaRow tJoin
    tConvertType tNormalize tDenormalize tReplace tSampleRow tSplitRow tFlowToIterate tContextLoad
    tSchemaComplianceCheck tFlowMeter tIntervalMatch tReplaceList tAggregateSortedRow
"""


def _needs_rows(node: TalendNode) -> bool:
    """Talend starts no subjob at such a component, so one that nothing feeds is never run."""
    writes = "Output" in node.type and not node.type.startswith("tELT")
    writes = writes or node.type.endswith("SCD")
    return writes or node.type.startswith(("tExtract", "tWrite")) or node.type in _NEEDS_ROWS.split()


def active_graph(process: Process) -> tuple[dict[str, TalendNode], list[Wire]]:
    """The components that run, and their links. Leaving one out can leave the next with nothing to do."""
    nodes, wires = {node.name: node for node in process.nodes}, [wire for wire in process.wires if wire.active]
    while len(kept := _running(nodes, wires)) < len(nodes):
        nodes = kept
    return nodes, _as_triggers(nodes, _between(nodes, wires))


def _between(nodes: dict[str, TalendNode], wires: list[Wire]) -> list[Wire]:
    return [wire for wire in wires if wire.source in nodes and wire.target in nodes]


def _running(nodes: dict[str, TalendNode], wires: list[Wire]) -> dict[str, TalendNode]:
    """A component that is deactivated in the middle of a chain still passes on what comes to it."""
    links = _between(nodes, wires)
    fed = {wire.target for wire in links if wire.role == "main"}
    led_to, left = {wire.target for wire in links}, {wire.source for wire in links}
    cut_off, passed = {wire.target for wire in wires} - led_to, led_to & left

    def runs(name: str, node: TalendNode) -> bool:
        return (name in fed or not _needs_rows(node)) and name not in cut_off if node.active else name in passed

    return {name: node for name, node in nodes.items() if runs(name, node)}


def _as_triggers(nodes: dict[str, TalendNode], wires: list[Wire]) -> list[Wire]:
    """People chain child jobs and statements by row links that have no columns. One row passes, so each runs once."""
    watched = {wire.source for wire in wires if wire.role.endswith("Error")}
    fed = {wire.target for wire in wires if wire.role == "main"}
    found = list(wires)
    pending = [name for name, node in nodes.items() if name not in fed | watched and _acts_once(node)]
    while pending:
        source = pending.pop()
        for place, wire in enumerate(found):
            if wire.source == source and wire.role == "main" and _acts_once(nodes[wire.target]):
                found[place] = replace(wire, role="OnComponentOk", order=-1)
                pending.append(wire.target)
    return found


def _acts_once(node: TalendNode) -> bool:
    is_statement = node.type.endswith(("Row", "Commit")) and "CONNECTION" in node.parameters
    is_child = node.type == "tRunJob" and node.text("PROPAGATE_CHILD_RESULT") != "true"
    return (is_statement or is_child) and not any(table.columns for table in node.tables if table.connector == "FLOW")


def in_running_order(draft: JobDraft) -> Iterator[list[TalendNode]]:
    """Each subjob's components, every one after those that feed it."""
    leader = {name: name for name in draft.nodes}

    def find(name: str) -> str:
        while leader[name] != name:
            leader[name] = name = leader[leader[name]]
        return name

    for wire in (wire for wire in draft.wires if wire.carries_rows):
        leader[find(wire.target)] = find(wire.source)
    groups = defaultdict(list)
    for name in draft.nodes:
        groups[find(name)].append(name)
    following = defaultdict(list)
    for wire in triggers_of(draft):
        following[find(wire.source)].append(find(wire.target))
    triggered = {target for targets in following.values() for target in targets}
    places = {name: place for place, name in enumerate(draft.nodes)}

    def turn(group: str) -> tuple[bool, int, int]:
        start = draft.head(draft.tail(groups[group][0]), "main")
        return (
            group in triggered,
            1 if deletes_old_output(draft, start) else _TURNS.get(draft.nodes[start].type, 2),
            places[start],
        )

    pending, seen = sorted(groups, key=turn, reverse=True), set()
    while pending:
        if (group := pending.pop()) not in seen:
            seen.add(group)
            yield _fed_first(draft, groups[group])
            pending += reversed(following[group])


def deletes_old_output(draft: JobDraft, name: str) -> bool:
    """Whether it is a tFileDelete, linked to nothing, of a file that the job writes and does not read.

    Talend promises no order for such a subjob. Before the writer it harms nothing; after it, the result is lost.
    """
    node = draft.nodes[name]
    if node.type != "tFileDelete" or draft.into(name) or draft.out_of(name):
        return False
    path = "".join(node.text("FILENAME").split())
    others = [
        one.type for one in draft.nodes.values() if one is not node and "".join(one.text("FILENAME").split()) == path
    ]
    return bool(others) and all("Output" in type for type in others)


def _fed_first(draft: JobDraft, names: list[str]) -> list[TalendNode]:
    done: dict[str, TalendNode] = {}
    pending, entered = list(reversed(names)), set()
    while pending:
        name = pending[-1]
        feeders = [*draft.into(name, "main"), *draft.into(name, "lookup")]
        waiting = [wire.source for wire in feeders if wire.source not in entered]
        entered.add(name)
        if waiting:
            pending.append(waiting[0])
        else:
            done.setdefault(pending.pop(), draft.nodes[name])
    return list(done.values())


def triggers_of(draft: JobDraft) -> list[Wire]:
    """In the order in which those of one component fire."""
    ranks = {"Iterate": 0, "OnComponentOk": 1, "RunIf": 1, "OnSubjobOk": 2}
    found = (wire for wire in draft.wires if not wire.carries_rows)
    return sorted(found, key=lambda wire: (ranks.get(wire.role, 3), wire.order))


def as_pass_through(node: TalendNode, has_rows: bool) -> TalendNode:
    """What stands for a deactivated component that passes rows or a trigger on."""
    kept = {name: one for name, one in node.parameters.items() if name == "UNIQUE_NAME"}
    return replace(node, type="tReplicate" if has_rows else "tJava", parameters=kept, tables=())
