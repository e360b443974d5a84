"""One job's text, from its item."""

from __future__ import annotations

import html
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from talend_nb.components import registry
from talend_nb.components.options import options_of
from talend_nb.importer import contexts
from talend_nb.importer.components.databases.jdbc import as_vendors
from talend_nb.importer.dispatch import imported
from talend_nb.importer.implicit import ImplicitComponents
from talend_nb.importer.job_graph import active_graph, in_running_order, triggers_of
from talend_nb.importer.joblets import joblet_importer
from talend_nb.importer.studio.draft import JobDraft, Repository, identifier
from talend_nb.importer.studio.part import Part
from talend_nb.importer.studio.secrets import scrubbed
from talend_nb.importer.studio.settings import options_from
from talend_nb.importer.studio.workspace import Item
from talend_nb.language.model import job as model
from talend_nb.language.model.values import Code, Option, Value
from talend_nb.language.printer import print_job, print_statement
from talend_nb.runtime.engine.plan import DEFAULT_CONTEXT

_KEY = re.compile(r'\(\((?:Boolean|Integer)\) ?globalMap\.get\("(t[A-Z][A-Za-z]*_\d+)_(EXISTS|NB_LINE)"\)\)')
"""The usual conditions of a RunIf, which have a shorter spelling here."""
_COMMENT_WIDTH = 118
_SCALE = 1.25
"""Our components take more room than Studio's icons."""
_STEP = 170
_OWN = ("path", "label", "schema", "connection", "job", "table", "directory", "enabled")
"""The options that stay with their component, even where all of its type have the same."""


class JobRepository(Repository, Protocol):
    def context_group(self, user: Item, id: str) -> tuple[str, dict[str, contexts.ContextVariable]]:
        """The path of a shared file, and its variables."""

    def joblet(self, user: Item, item: Item, statements: Sequence[model.JobStatement]) -> str:
        """Keeps a joblet's statements in a shared file, and gives its path. It is empty if nothing is shared."""

    def routines(self, user: Item, text: str) -> tuple[list[str], list[model.Routine]]:
        """The shared files with the routines that some text calls, and those of them that are in none."""


class JobTranslator:
    """Translates the components of a job or a joblet."""

    def __init__(self, item: Item, repository: JobRepository, outer: tuple[Item, ...] = ()):
        """`outer` has the job and the joblets that a joblet is used in."""
        self.repository = repository
        self.outer = (*outer, item)
        self.joblet_texts: list[str] = []
        process = repository.process(item)
        process = replace(process, nodes=as_vendors(process.nodes))
        self.settings = contexts.settings_of(process.contexts, repository.paths)
        nodes, wires = active_graph(process)
        self.draft = JobDraft(item, process, repository, nodes=nodes, wires=wires)
        self.draft.variables = {name: str(one.field.type) for name, one in self.settings.items()}
        self.draft.values = {name: set(one.texts.values()) for name, one in self.settings.items()}
        self.subjobs = [
            [imported(node, self.draft, joblet_importer(node, self)) for node in group]
            for group in in_running_order(self.draft)
        ]
        self.parts = {part.node.name: part for parts in self.subjobs for part in parts}

    def joblet(self, item: Item) -> JobTranslator:
        return JobTranslator(item, self.repository, self.outer)

    def adopt(self, inner: JobTranslator, joblet: model.Joblet) -> None:
        """Makes a joblet known here, with what it declares. Its variables are this job's too."""
        statements = [*map(model.Use, inner.draft.uses), *inner.draft.declarations, joblet]
        if path := self.repository.joblet(self.draft.item, inner.draft.item, statements):
            self.draft.uses[path] = None
        else:
            self.draft.declarations += [one for one in statements if one not in self.draft.declarations]
        self.settings = inner.settings | self.settings
        self.draft.secrets |= {f"{joblet.name} {key}": name for key, name in inner.draft.secrets.items()}
        self.joblet_texts += [*inner.joblet_texts, print_statement(joblet)]

    def triggers(self) -> list[model.Trigger]:
        draft, found = self.draft, []
        places = {part.node.name: place for place, parts in enumerate(self.subjobs) for part in parts}
        for wire in sorted(triggers_of(draft), key=lambda wire: places[wire.source]):
            kind, source = identifier(wire.role), draft.ends.get(wire.source, wire.source)
            if kind == "Iterate":
                source = draft.loops.get(wire.source, wire.source) or wire.source
                kind = kind if draft.loops.get(wire.source, source) else "OnComponentOk"
            written = wire.parameters["CONDITION"].value if "CONDITION" in wire.parameters else ""
            java = _KEY.sub(self._key, self.parts[wire.source].expression(written)) if kind == "RunIf" else None
            condition = None if java is None else Code(java or "false")
            target = draft.starts.get(wire.target, wire.target)
            found.append(model.Trigger(kind, identifier(source), identifier(target), condition))
        return list(dict.fromkeys([*draft.triggers, *found]))

    def _key(self, read: re.Match[str]) -> str:
        return f"{read[1]}.{read[2]}" if read[1] in self.parts else read[0]

    def layout(self) -> model.Layout:
        """What was added to a component stands in line with it, and all that is to its right makes room."""
        parts = list(self.parts.values())
        left, top = (min((part.node.place[axis] for part in parts), default=0) for axis in (0, 1))
        added: dict[float, int] = {}
        for part in parts:
            added[part.node.place[0]] = max(added.get(part.node.place[0], 0), len(part.statements) - 1)
        positions = []
        for part in parts:
            x, y = part.node.place
            room = _STEP * sum(count for other, count in added.items() if other < x)
            x, y = round((x - left) * _SCALE) + room, round((y - top) * _SCALE)
            positions += [model.Position(one.name, x + _STEP * at, y) for at, one in enumerate(part.statements)]
        return model.Layout(tuple(positions))


def job_text(item: Item, repository: JobRepository) -> str:
    writer = JobTranslator(item, repository)
    draft, process, implicit = writer.draft, writer.draft.process, ImplicitComponents(writer.draft)
    nodes = [*implicit.first, *(node for part in writer.parts.values() for node in part.statements), *implicit.last]
    defaults, shortened = _shortened(nodes)
    notes = _notes_by_component(writer)
    blocks = [_nodes(shortened[node.name] for node in implicit.first)]
    for parts in writer.subjobs:
        blocks.append(_joined(_commented(part, notes[part.node.name], shortened) for part in parts))
    blocks += [_nodes(shortened[node.name] for node in implicit.last), _statements(writer.triggers())]
    files, routines = repository.routines(item, "\n".join([*blocks, *writer.joblet_texts]))
    used = "\n".join([*blocks, *writer.joblet_texts, _statements(draft.declarations)])
    writer.settings |= {name: contexts.password(name) for name in draft.secrets.values() if f"context.{name}" in used}
    variables = _contexts(writer)
    default = identifier(process.default_context)
    settings: dict[str, Value] = {"expressions": "java"}
    settings |= {} if draft.stops_at_failure else {"on_failure": "continue"}
    if default != DEFAULT_CONTEXT and process.default_context in process.contexts:
        settings["context"] = default
    settings |= {"JOB_TYPE": process.kind} if process.kind.lower() not in ("standard", "joblet") else {}
    options = model.JobSettings((*options_from(**settings), *implicit.refused))
    head = [*map(model.Use, [*draft.uses, *files]), options, *variables, *draft.declarations, *routines]
    about = comment("\n".join([item.about, *notes[""]]))
    ending = [_left_out(draft), print_statement(writer.layout()) if writer.parts else ""]
    return "\n\n".join(filter(None, [about, _statements([*head, *defaults]), *blocks, *ending])) + "\n"


def comment(text: str) -> str:
    wrapper = textwrap.TextWrapper(_COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = (piece for line in scrubbed(text).strip().splitlines() for piece in wrapper.wrap(line) or [""])
    return "\n".join(f"# {line}".rstrip() for line in lines)


def _statements(statements: Iterable[model.JobStatement]) -> str:
    return print_job(model.JobModel(tuple(statements))).rstrip("\n")


def _nodes(nodes: Iterable[model.Node]) -> str:
    return _joined(map(print_statement, nodes))


def _joined(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts))


def _commented(part: Part, notes: Sequence[str], shortened: dict[str, model.Node]) -> str:
    said = re.sub(r"<[^<>]*>", "", part.node.text("COMMENT"))
    remarks = comment("\n".join(filter(None, [*notes, html.unescape(said), *part.remarks])))
    return _joined([remarks, _nodes(shortened[node.name] for node in part.statements)])


def _notes_by_component(writer: JobTranslator) -> defaultdict[str, list[str]]:
    """Each note stands above the component that it was nearest to."""
    found = defaultdict(list)
    for note in writer.draft.process.notes:

        def distance(name: str, place: tuple[int, int] = note.place) -> int:
            return sum((a - b) ** 2 for a, b in zip(writer.parts[name].node.place, place, strict=True))

        found[min(writer.parts, key=distance, default="")].append(note.text)
    return found


def _left_out(draft: JobDraft) -> str:
    names = [node.name for node in draft.process.nodes if node.name not in draft.nodes]
    return comment(f"Left out, since they are deactivated or nothing feeds them: {', '.join(names)}") if names else ""


def _contexts(writer: JobTranslator) -> list[model.Context]:
    """A group of the repository is used if the job's copy of it is up to date."""
    draft, own = writer.draft, dict(writer.settings)
    for id in dict.fromkeys(one.group for one in writer.settings.values() if one.group not in ("", "built-in")):
        path, shared = writer.repository.context_group(draft.item, id)
        if path and shared and all(name in own and replace(own[name], group="") == one for name, one in shared.items()):
            draft.uses[path] = None
            own = {name: one for name, one in own.items() if name not in shared}
    found = contexts.statements_of(own.values(), draft.process.contexts, draft.process.default_context)
    return [one for one in found if one.variables or len(own) == len(writer.settings)]


def _shortened(nodes: Sequence[model.Node]) -> tuple[list[model.Defaults], dict[str, model.Node]]:
    """Our own defaults are left out, and what all components of a type agree on is said once."""
    by_type = defaultdict(list)
    for node in nodes:
        by_type[node.type].append(replace(node, options=tuple(_stated(node))))
    defaults, found = [], dict[str, model.Node]()
    for type, alike in by_type.items():
        counts = Counter(one for node in alike for one in node.options if one.name.islower() and one.name not in _OWN)
        common = tuple(one for one, count in counts.items() if count == len(alike) > 1)
        common = common if len(common) > 1 else ()
        defaults += [model.Defaults(type, common)] if common else []
        found |= {n.name: replace(n, options=tuple(one for one in n.options if one not in common)) for n in alike}
    return defaults, found


def _stated(node: model.Node) -> Iterator[Option]:
    specs = options_of(component) if (component := registry.find(node.type)) else {}
    for one in node.options:
        spec = specs.get(one.name)
        if not (spec and not spec.required and spec.default == one.value and type(spec.default) is type(one.value)):
            yield one
