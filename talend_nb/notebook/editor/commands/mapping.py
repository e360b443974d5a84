"""The mapper's edits of a tMap. A table is `main`, `var`, `lookup:alias` or `output:name`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from talend_nb.compiler.graph import Vertex
from talend_nb.components.columns import STAR
from talend_nb.components.options import options_of
from talend_nb.errors import JobError
from talend_nb.expressions.scope import find_name
from talend_nb.language.bodies import CLAUSES, NAME, plain_name
from talend_nb.language.model.values import Clause, Code, Entry, Field, Input, Section
from talend_nb.language.outline import nesting, without_comments
from talend_nb.language.printer import print_name
from talend_nb.notebook.editor.commands import links
from talend_nb.notebook.editor.commands.renames import inputs_of, ports_named
from talend_nb.notebook.editor.commands.settings import Typed, with_options
from talend_nb.notebook.editor.commands.working_copy import WorkingCopy, refusal, require_plain, unused
from talend_nb.notebook.editor.lineage import Defined, defined_columns, mentions, sections, tables_of
from talend_nb.notebook.scene.shapes import Json
from talend_nb.runtime.types.schema import name_key


def tables(vertex: Vertex) -> dict[str, Section]:
    """The sections of a tMap, by their names as tables."""
    aliases = {link.span.start: link.alias for link in vertex.links}
    found = {}
    for section in (entry for entry in vertex.entries if isinstance(entry, Section)):
        subject = section.subject
        name = f":{aliases.get(subject.span.start, subject.alias or subject.node)}" if subject else ""
        key = section.keyword + name
        found[f"{key}:{section.span.start}" if key in found else key] = section
    return found


class MapperTable:
    """One table's lines, to change and then `save`."""

    def __init__(self, work: WorkingCopy, node: str, table: str):
        self.work, self.vertex = work, work.known(node)
        self.kind, _, self.name = table.partition(":")
        self.section = tables(self.vertex).get(table)
        if self.section is None and table not in ("main", "var"):
            raise JobError(f"{node} has no {self.kind} {self.name} any more")
        self.lines = list(self.section.entries if self.section else self.vertex.entries if table == "main" else ())
        self.inputs = tables_of(self.vertex, work.compiled())

    def columns(self) -> list[Defined]:
        return list(defined_columns(self.lines, self.inputs))

    def find(self, name: str) -> int | None:
        """The place of the line that makes this column and no other. A line such as `orders.*` is spelt out first."""
        found = next((one for one in self.columns() if find_name(name, [one.field.name])), None)
        if found is None:
            return None
        at = next(index for index, line in enumerate(self.lines) if line is found.entry)
        made = [one.field for one in defined_columns([found.entry], self.inputs)]
        if len(made) > 1 or (isinstance(found.entry, Clause) and STAR.fullmatch(found.entry.code.text)):
            self.lines[at : at + 1] = [self.line(Field(field.name, value=field.value)) for field in made]
        return at + made.index(found.field)

    def require(self, name: str) -> int:
        if (at := self.find(name)) is None:
            raise JobError(f'there is no column "{name}" here any more')
        return at

    def line(self, field: Field) -> Entry:
        """`id = orders.id` is written `orders.id`, where that is allowed."""
        path = field.value and re.fullmatch(rf"\w+\.({NAME})", field.value.text)
        if field.value and path and self.kind == "output" and not field.type and plain_name(path[1]) == field.name:
            return Clause("", Code(field.value.text), span=field.span)
        return field

    def put(self, name: str, expression: str) -> None:
        """Gives a column, which may be new, an expression."""
        if (at := self.find(name)) is None:
            last = max((i + 1 for i, line in enumerate(self.lines) if isinstance(line, Field)), default=0)
            self.lines.insert(
                last if self.kind == "lookup" else len(self.lines), self.line(Field(name, value=Code(expression)))
            )
        else:
            self.lines[at] = self.line(replace(self.field(at), value=Code(expression)))

    def field(self, at: int) -> Field:
        return replace(next(defined_columns([self.lines[at]], self.inputs)).field, span=self.lines[at].span)

    def save(self) -> None:
        vertex, entries = self.vertex, list(self.vertex.entries)
        if self.kind == "main":
            entries = self.lines
        elif self.section is None:
            outputs = sections(vertex, "output")
            entries.insert(
                entries.index(outputs[0]) if outputs else len(entries), Section("var", entries=tuple(self.lines))
            )
        else:
            at = next(index for index, entry in enumerate(entries) if entry is self.section)
            entries[at : at + 1] = [replace(self.section, entries=tuple(self.lines))] * bool(self.lines or self.name)
        self.work.set_entries(vertex, entries)
        if len(errors := self.work.vertex(vertex.node.name).errors) > len(vertex.errors):
            raise refusal(errors[0])


def expression_code(text: str, java: bool) -> Code:
    """Refuses what would run on into the lines after it."""
    bare = without_comments(text, java).strip()
    if nesting(bare, java)[0]:
        raise JobError("the brackets of this expression do not pair up")
    if not bare or any(line.rstrip().endswith(":") for line in bare.splitlines()):
        raise JobError("this expression is not finished", hint="No line of it can end with a colon.")
    return Code(text.strip())


def add_output(work: WorkingCopy, node: str, name: str) -> None:
    vertex = work.known(node)
    _require_new_output(vertex, name)
    work.set_entries(vertex, [*vertex.entries, Section("output", Input(name))])


def _require_new_output(vertex: Vertex, name: str) -> None:
    require_plain(name)
    if find_name(name, vertex.ports):
        raise JobError(f'{vertex.node.name} already has an output "{name}"')


def remove_table(work: WorkingCopy, node: str, table: str) -> None:
    kind, _, name = table.partition(":")
    links.unlink(work, [one for one in work.graph.links if (one.source, one.port, kind) == (node, name, "output")])
    found = MapperTable(work, node, table)
    work.set_entries(found.vertex, [entry for entry in found.vertex.entries if entry is not found.section])


def rename_output(work: WorkingCopy, node: str, table: str, name: str) -> None:
    found = MapperTable(work, node, table)
    assert found.section
    assert found.section.subject
    if name.casefold() != found.name.casefold():
        _require_new_output(found.vertex, name)
    with work.step() as draft:
        draft.replace(found.section.subject.span, name)
        for port in (port for statement in work.model.statements for port in ports_named(statement)):
            if find_name(port.ref, [f"{node}.{found.name}"]):
                draft.replace(port.span, f"{node}.{name}")
        for link in (one for one in work.graph.links if (one.source, one.port) == (node, found.name)):
            given = next(one for one in inputs_of(work.vertex(link.target)) if one.span == link.span)
            alias = f" as {link.alias}" if given.alias or link.alias != node else ""
            draft.replace(link.span, f"{node}{f'.{name}' * bool(given.port)}{alias}")


def set_table_options(work: WorkingCopy, node: str, table: str, values: Mapping[str, Typed]) -> None:
    found = MapperTable(work, node, table)
    assert found.section
    assert found.vertex.component
    specs = options_of(found.vertex.component.sections[found.kind])
    changed = replace(found.section, options=with_options(found.section.options, specs, values, set()))
    work.set_entries(found.vertex, [changed if entry is found.section else entry for entry in found.vertex.entries])


def set_clause(work: WorkingCopy, node: str, table: str, keyword: str, index: int, expression: str) -> None:
    """Changes the table's `index`th `where` or `on` line, adds one after the last, or with no text removes it."""
    found = MapperTable(work, node, table)
    places = [at for at, line in enumerate(found.lines) if isinstance(line, Clause) and line.keyword == keyword]
    code = expression_code(expression, work.is_java(found.vertex)) if expression.strip() else None
    if keyword not in (*CLAUSES, "set"):
        raise JobError(f'there is no "{keyword}" line')
    if index < len(places):
        at = places[index]
        found.lines[at : at + 1] = [Clause(keyword, code, span=found.lines[at].span)] if code else []
    elif code:
        found.lines.insert(
            places[-1] + 1 if places else len(found.lines) * (found.kind == "lookup"), Clause(keyword, code)
        )
    found.save()


def drop_columns(
    work: WorkingCopy, node: str, table: str, columns: Sequence[Sequence[str]], onto: str | None = None
) -> None:
    """Input columns or variables that were dragged to a table, or `onto` one of its columns."""
    found = MapperTable(work, node, table)
    order = list(found.inputs)
    for owner, name in columns:
        if found.kind == "lookup" and owner in order and found.name in order[: order.index(owner) + 1]:
            raise JobError(f"{found.name} can be joined only to the tables above it")
        expression = f"{owner}.{print_name(name)}"
        if found.kind == "lookup":
            if not (key := onto or find_name(name, found.inputs.get(found.name, ()))):
                raise JobError(f"drop {name} on the column of {found.name} that it should equal")
            found.put(key, expression)
        else:
            taken = [one.field.name for one in found.columns()]
            preferred = f"{owner}_{name}" if find_name(name, taken) else name
            found.put(onto or (unused(preferred, taken) if find_name(preferred, taken) else preferred), expression)
        onto = None
    found.save()


def map_by_name(work: WorkingCopy, node: str, table: str) -> None:
    """Joins a lookup on the names that it shares with the tables above. Fills an output's columns that have no
    expression; if there are none, gives it every input column that it lacks."""
    found = MapperTable(work, node, table)
    owners = [owner for owner in found.inputs if owner != "Var"]
    filled = {name_key(one.field.name) for one in found.columns() if one.field.value}
    wanted = [one.field.name for one in found.columns() if not one.field.value]
    if found.kind == "lookup":
        owners, wanted = (
            list(takewhile(lambda owner: owner != found.name, owners)),
            list(found.inputs.get(found.name, ())),
        )
    elif wanted:
        owners.insert(0, "Var")
    offered: dict[str, tuple[str, str]] = {}
    for owner in owners:
        for name in found.inputs[owner]:
            offered.setdefault(name_key(name), (name, f"{owner}.{print_name(name)}"))
    if found.kind != "lookup" and not wanted:
        wanted = [name for name, _ in offered.values()]
    if not (wanted := [name for name in wanted if name_key(name) in offered.keys() - filled]):
        raise JobError("no column is left that can be matched by its name")
    for name in wanted:
        found.put(name, offered[name_key(name)][1])
    found.save()


def set_column(work: WorkingCopy, node: str, table: str, column: str | None, changes: Json) -> None:
    """Changes a column's `name`, `type` or `expression`. With no `column`, it makes a new one."""
    found = MapperTable(work, node, table)
    at = None if column is None else found.find(column)
    old = Field(column or "") if at is None else found.field(at)
    new = _changed_column(found, old, changes, work.is_java(found.vertex))
    if not new.value and found.kind == "lookup":
        return None if at is None else remove_column(work, node, table, old.name)
    if not new.value and (not new.type or found.kind == "var"):
        new = replace(new, value=Code("null")) if found.kind == "var" else replace(new, type="varchar")
    if at is None:
        found.put(new.name, "null")
        at = found.require(new.name)
    found.lines[at] = found.line(new)
    found.save()
    if found.kind == "var" and column and column != new.name:
        _rename_variable(work, work.vertex(node), column, new.name)
    return None


def _changed_column(found: MapperTable, old: Field, changes: Json, java: bool) -> Field:
    new = replace(old, name=changes.get("name", old.name).strip(), type=changes.get("type", old.type) or None)
    if "expression" in changes:
        text = changes["expression"].strip()
        new = replace(new, value=expression_code(text, java) if text else None)
    if not new.name:
        raise JobError("a column needs a name")
    if not find_name(new.name, [old.name]) and find_name(new.name, [one.field.name for one in found.columns()]):
        raise JobError(f'there is already a column "{new.name}"')
    return new


def _rename_variable(work: WorkingCopy, vertex: Vertex, old: str, new: str) -> None:
    body, java = vertex.node.body, work.is_java(vertex)
    assert body
    outputs = (line for section in sections(vertex, "output") for line in section.entries)
    short = {line.span.start for line in outputs if isinstance(line, Clause) and not line.keyword}
    with work.step() as draft:
        for found in mentions(without_comments(body.text, java), java):
            if find_name(found["first"], ["Var"]) and find_name(plain_name(found["second"] or ""), [old]):
                span = body.span.part(found.start(), found.end("second"))
                # The output column that was named after the variable keeps its name.
                name = f"{print_name(old)} = " * (span.start in short)
                draft.replace(span, f"{name}Var.{print_name(new)}")


def remove_column(work: WorkingCopy, node: str, table: str, column: str) -> None:
    found = MapperTable(work, node, table)
    line = next((one.entry for one in found.columns() if one.field.name == column), None)
    star = STAR.fullmatch(line.code.text) if isinstance(line, Clause) else None
    if isinstance(line, Clause) and star and len(list(defined_columns([line], found.inputs))) > 1:
        excluded = ", ".join(filter(None, [star["excluded"], print_name(column)]))
        code = Code(f"{line.code.text.partition('*')[0]}* exclude ({excluded})")
        found.lines = [replace(line, code=code) if one is line else one for one in found.lines]
    else:
        del found.lines[found.require(column)]
    found.save()


def move_column(work: WorkingCopy, node: str, table: str, column: str, before: str | None) -> None:
    found = MapperTable(work, node, table)
    at = found.require(column)
    line = found.lines.pop(at)
    place = found.require(before) if before else len(found.lines)
    found.lines.insert(place, line)
    found.save()
