"""Checks a job's triggers, and finds the order in which its subjobs can run."""

from __future__ import annotations

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING

from talend_nb.errors import Collector, DefinitionError, Span, suggest
from talend_nb.expressions.scope import find_name
from talend_nb.language.model.job import Trigger

if TYPE_CHECKING:
    from talend_nb.compiler.graph import Graph


def sound_triggers(graph: Graph, problems: Collector) -> list[Trigger]:
    """Those that join two subjobs and close no circle, with their components' names as those are defined."""
    leader = {vertex.node.name: group[0].node.name for group in graph.subjobs() for vertex in group}
    found: dict[tuple[object, ...], Trigger] = {}
    for written in graph.model.all(Trigger):
        with problems.attempt():
            source, target = (
                _name(graph, written.source, written.source_span),
                _name(graph, written.target, written.target_span),
            )
            trigger = replace(written, source=source, target=target)
            _check(graph, trigger, leader)
            whole = trigger.kind in ("OnSubjobOk", "OnSubjobError")
            key = (trigger.kind, leader[source] if whole else source, leader[target], trigger.condition)
            if found.setdefault(key, trigger) is not trigger:
                hint = f"Remove one, or the subjob of {target} would run twice."
                raise DefinitionError("an earlier trigger already joins these subjobs in this way", trigger.span, hint)
    triggers = list(found.values())
    while cycle := _cycle(triggers, leader):
        steps = set(pairwise(cycle))
        closing = next(t for t in reversed(triggers) if (leader[t.source], leader[t.target]) in steps)
        triggers.remove(closing)
        message = f"triggers go round in a circle: {' -> '.join(cycle)}"
        problems.errors.append(DefinitionError(message, closing.span, "To repeat a subjob, use tLoop."))
    return triggers


def _name(graph: Graph, name: str, span: Span) -> str:
    if (found := find_name(name, graph.vertices)) is None:
        raise DefinitionError(f'there is no component "{name}"', span, suggest(name, graph.vertices, "components"))
    return found


def _check(graph: Graph, trigger: Trigger, leader: dict[str, str]) -> None:
    source, target = graph.vertices[trigger.source], graph.vertices[trigger.target]
    if leader[trigger.source] == leader[trigger.target]:
        message = f"{trigger.source} and {trigger.target} are in one subjob, which cannot trigger itself"
        raise DefinitionError(message, trigger.span, "Components that pass rows to each other run together.")
    if trigger.kind == "Iterate" and source.component and not source.component.iterates:
        hint = "Iterate starts at tFileList, tFlowToIterate, tForeach, tLoop or tDBInput."
        raise DefinitionError(f"{source.node.type} does not iterate", trigger.source_span, hint)
    if target.component and target.component.phase != "main":
        message = f"{target.node.type} starts by itself, and cannot be triggered"
        raise DefinitionError(message, trigger.target_span)


def _cycle(triggers: list[Trigger], leader: dict[str, str]) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for trigger in triggers:
        sorter.add(leader[trigger.target], leader[trigger.source])
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
