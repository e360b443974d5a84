"""The ELT components. Their inputs and map only put SQL together, so each output becomes one tDBRow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from talend_nb.importer.components.databases.connections import VENDORS, Server, server_of
from talend_nb.importer.components.databases.queries import query_in
from talend_nb.importer.studio.draft import Feed, identifier
from talend_nb.importer.studio.items import Element, Wire, attribute, children, is_set
from talend_nb.importer.studio.java import literal_text, quoted
from talend_nb.importer.studio.part import Part, imports
from talend_nb.language.model.values import Input

_VALUE = re.compile(r'(\bcontext\.\w+|\(\(\w+\) ?globalMap\.get\("[^"]*"\)\))')
_IMPLICIT = ("", "NO_JOIN", "LEFT_OUTER_JOIN_ORACLE", "RIGHT_OUTER_JOIN_ORACLE")
"""The joins that the WHERE clause makes."""


def _named(ending: str) -> list[str]:
    return [f"tELT{vendor}{ending}" for vendor in ("", *VENDORS)]


@imports(*_named("Input"), *_named("Map"))
def source(part: Part) -> None:
    """They become the SELECT in the statement of each output."""
    part.ignore(" ".join(part.parameters))
    draft, name = part.draft, part.node.name
    for wire in part.outputs:
        draft.feeds[wire] = Feed(Input(""), (), wire.name)
    mapper = name if part.node.type.endswith("Map") else next((wire.target for wire in part.outputs), name)
    wires = sorted(draft.out_of(mapper, "main"), key=lambda wire: wire.order)
    outputs = [identifier(wire.target) for wire in wires] or [identifier(mapper)]
    if outputs == [part.name]:
        part.remarks.append(f"A {part.node.type} that leads to no output.")
        part.write(inputs=[], becomes="tJava")
    draft.starts[name], draft.ends[name] = outputs[0], outputs[-1]
    for first, second in zip(outputs, outputs[1:] if mapper == name else (), strict=False):
        part.trigger("OnSubjobOk", first, second)


def _conditions(part: Part, table: Element, joining: bool | None) -> Iterator[str]:
    """Those of its join, or the others, or all."""
    join, owner = attribute(table, "joinType"), attribute(table, "alias") or attribute(table, "tableName")
    for entry in children(table, "DBMapperTableEntries"):
        sign, other = attribute(entry, "operator").strip(), attribute(entry, "expression").strip()
        if not (sign or other) or joining not in (None, is_set(entry, "join")):
            continue
        if not sign or not (other or "NULL" in sign):
            part.refuse("MAP", f"the condition on {attribute(entry, 'name')} is not whole")
        left, right = ("(+)" * (join == f"{side}_OUTER_JOIN_ORACLE") for side in ("RIGHT", "LEFT"))
        other = "" if "NULL" in sign else f"{other}{right}"
        yield f"{owner}.{attribute(entry, 'name')}{left} {sign} {other}".strip()


def _select(part: Part, mapper: Part, wire: Wire) -> str:
    data = mapper.node.data
    tables = children(data, "InputTables") if data is not None else []
    found = [one for one in children(data, "OutputTables") if attribute(one, "name") == wire.table] if tables else []
    if not found or any(
        not part.draft.nodes[one.source].type.endswith("Input") for one in part.draft.into(wire.source, "main")
    ):
        part.refuse("MAP", "it does not read only tables")
        return "SELECT"
    explicit = {attribute(table, "joinType") not in _IMPLICIT for table in tables[1:]}
    if len(explicit) > 1:
        part.refuse("MAP", "only some of its joins are explicit")
    values = [attribute(entry, "expression").strip() for entry in children(found[0], "DBMapperTableEntries")]
    if not all(values):
        part.refuse("MAP", "a column has no expression")
    lines = ["SELECT " + ",\n    ".join(values), *_from(part, tables, any(explicit))]
    tests = [one for table in tables for one in _conditions(part, table, False if any(explicit) else None)]
    return _by_stored_names(part, wire.source, tables, "\n".join(lines + _filters(found[0], tests)).replace('\\"', '"'))


def _from(part: Part, tables: Sequence[Element], explicit: bool) -> Iterator[str]:
    names = [f"{attribute(table, 'tableName')} {attribute(table, 'alias')}".strip() for table in tables]
    yield f"FROM {names[0] if explicit else ', '.join(names)}"
    for table, name in zip(tables[1:], names[1:], strict=True) if explicit else ():
        join = attribute(table, "joinType")
        on = "" if join == "CROSS_JOIN" else f" ON ({' AND '.join(_conditions(part, table, True))})"
        yield f"{join.replace('_', ' ')} {name}{on}"


def _filters(output: Element, tests: list[str]) -> list[str]:
    """WHERE, with the tests of the inputs first, and the clauses after it."""
    tests, chained, others = list(tests), list[str](), list[str]()
    for entry in children(output, "FilterEntries"):
        if text := attribute(entry, "expression").strip():
            is_other = attribute(entry, "filterKind") == "OTHER_FILTER"
            (others if is_other else chained if re.match(r"(?i)(and|or)\b", text) else tests).append(text)
    return ["WHERE " + "\n    AND ".join(tests)] * bool(tests or chained) + chained + others


def _by_stored_names(part: Part, mapper: str, tables: Sequence[Element], sql: str) -> str:
    """The map names a column by its label, which the database may not know."""
    columns = {wire.name: part.draft.columns_of(wire) for wire in part.draft.into(mapper, "main")}
    for table in tables:
        owner = attribute(table, "alias") or attribute(table, "tableName")
        names = {c.name: c.db_name or c.name for c in columns.get(attribute(table, "tableName"), ())}
        pattern = re.compile(rf"(?<![\w.])({re.escape(owner)}\.)(\w+)")
        sql = "".join(names.get(piece, piece) if n % 3 == 2 else piece for n, piece in enumerate(pattern.split(sql)))
    return sql


def _sql(part: Part, setting: str) -> str:
    """A setting's text, with its values as the map writes them."""
    text = part.text(setting)
    is_plain = text is None or (isinstance(text, str) and not re.search(r"\$\{(?!context\.)", text))
    if not is_plain and (text := literal_text(part.java(setting))) is None:
        part.refuse(setting)
    return re.sub(r"\$\{(context\.\w+)\}", r"\1", str(text or "")).strip()


def _merge(part: Part, table: str, select: str, names: dict[str, str]) -> str:
    def clause(box: str, setting: str, start: str = "WHERE") -> str:
        return f"\n{start} {_sql(part, setting)}" if part.flag(box) else ""

    keys = " AND ".join(f"target.{names[c.name]} = source.{names[c.name]}" for c in part.columns() if c.key)
    sql = f"MERGE INTO {table} target USING (\n{select}\n) source ON ({keys})"
    if part.flag("USE_MERGE_UPDATE"):
        changed = [names.get(name, name) for name in part.ticked("SCHEMA_UPDATE", "UPDATE")]
        sql += f"\nWHEN MATCHED THEN UPDATE SET {', '.join(f'target.{name} = source.{name}' for name in changed)}"
        sql += clause("USE_MERGE_UPDATE_WHERE", "MERGE_UPDATE_WHERE_STRING")
        sql += clause("USE_MERGE_UPDATE_DELETE_WHERE", "MERGE_UPDATE_DELETE_WHERE_STRING", "DELETE WHERE")
    if part.flag("USE_MERGE_INSERT"):
        added = [names.get(name, name) for name in part.ticked("SCHEMA_INSERT", "INSERT")]
        sql += f"\nWHEN NOT MATCHED THEN INSERT ({', '.join(added)})"
        sql += f"\nVALUES ({', '.join(f'source.{name}' for name in added)})"
        sql += clause("USE_MERGE_INSERT_WHERE", "MERGE_INSERT_WHERE_STRING")
    return sql


def _statement(part: Part, server: Server, table: str, select: str) -> str:
    names = {column.name: column.db_name or column.name for column in part.columns()}
    action, listed = part.raw("DATA_ACTION") or "INSERT", ", ".join(names.values())
    if action == "INSERT":
        return f"INSERT INTO {table} ({listed})\n{select}"
    if not server.is_oracle or action not in ("UPDATE", "DELETE", "MERGE"):
        part.refuse("DATA_ACTION")
    if action == "MERGE":
        return _merge(part, table, select, names)
    where = _sql(part, "WHERE_CLAUSE")
    if action == "UPDATE":
        return f"UPDATE {table} SET ({listed}) = (\n{select}\n)" + f"\nWHERE {where}" * bool(where)
    return f"DELETE FROM {table} WHERE EXISTS (\n{select}\n)" + f"\nAND {where}" * bool(where)


@imports(*_named("Output"))
def output(part: Part) -> None:
    """It becomes a tDBRow, without hints, and the statement is not printed. Only Oracle's can do more than insert."""
    part.ignore("USE_HINT_OPTIONS")
    draft, wires = part.draft, part.draft.into(part.node.name, "main")
    if not wires or not draft.nodes[wires[0].source].type.endswith("Map"):
        part.refuse("MAP", "no map leads to it")
        part.write("SELECT", inputs=[], becomes="tDBRow")
        return
    mapper = Part(draft.nodes[wires[0].source], draft)
    server, select = server_of(mapper), _select(part, mapper, wires[0])
    if len(mapper.outputs) > 1 and draft.out_of(mapper.node.name, "OnSubjobError", "OnComponentError"):
        part.refuse("MAP", "it has several outputs, and an error trigger")
    mapper.ignore("USE_HINT_OPTIONS")
    for option in mapper.leftovers():
        part.refuse(option.name, str(option.value).lower() if option.value is True else str(option.value))
    name = _sql(part, "DIFFERENT_TABLE_NAME") if part.flag("USE_DIFFERENT_TABLE") else wires[0].name.strip('"')
    part.ignore("IS_TABLE_NAME_VARIABLE")
    table = ".".join(filter(None, [_sql(part, "ELT_SCHEMA_NAME"), name]))
    first = {"CLEAR": f"DELETE FROM {table};\n", "TRUNCATE": f"TRUNCATE TABLE {table};\n"}
    part.allow("TABLE_ACTION", "NONE", *first)
    pieces = _VALUE.split(first.get(part.raw("TABLE_ACTION"), "") + _statement(part, server, table, select))
    body, query = query_in(part, " + ".join(piece if n % 2 else quoted(piece) for n, piece in enumerate(pieces)))
    if query and first.get(part.raw("TABLE_ACTION")):
        part.refuse("TABLE_ACTION")
    part.write(body, inputs=[], becomes="tDBRow", connection=server.connection, query=query)
