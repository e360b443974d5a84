"""Writes a test from what a component takes in and gives out now."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pyarrow as pa

from talend_nb.compiler.graph import Graph
from talend_nb.compiler.preview import Preview
from talend_nb.compiler.testing.run import CaseResult, try_case
from talend_nb.compiler.testing.tables import plain
from talend_nb.errors import Document, JobError, suggest
from talend_nb.language.model.job import Test, port_ref
from talend_nb.language.model.values import Field
from talend_nb.language.parser import parse
from talend_nb.language.printer import block, print_entry
from talend_nb.planner.frame import Names
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.formats.console import text_rows
from talend_nb.runtime.types.schema import Column

_LOOKUP_FACTOR = 10


def capture(graph: Graph, node: str, environment: Environment, rows: int, name: str | None) -> str:
    if node not in graph.vertices:
        raise JobError(f'there is no component "{node}"', hint=suggest(node, graph.vertices, "components"))
    vertex = graph.vertices[node]
    if not vertex.links or not vertex.ports:
        raise JobError(f"{node} {'gives' if vertex.links else 'takes'} no rows, so there is nothing to capture")
    name = name or Names(test.name for test in graph.model.all(Test)).new(f"{node}_rows").replace(" ", "_")
    lines = [f"context {environment.context}"] if environment.context else []
    for ref, link in {link.ref: link for link in vertex.links}.items():
        source = Preview(graph, f"{link.source}.{link.port}", environment)
        declared = [print_entry(Field(column.name, column.type, column.pattern)) for column in source.columns]
        given = _csv(source.rows(rows * _LOOKUP_FACTOR if link.role == "lookup" else rows), source.columns)
        lines.append(block(f"given {ref}", [*declared, block("rows", [given])]))
    # Two runs show which columns, such as those from a clock, cannot be expected.
    first, second = (_result(block(f"test {name}", lines), graph, node, environment) for _ in range(2))
    for port, (found, columns) in first.rows.items():
        steady = [n for n, c in enumerate(columns) if not c.is_secret and _same(found, second.rows[port][0], n, c)]
        if steady:
            lines.append(block(f"expect {port_ref(*port)}", [_csv(found.select(steady), [columns[n] for n in steady])]))
    return block(f"test {name}", lines)


def _result(text: str, graph: Graph, node: str, environment: Environment) -> CaseResult:
    model, errors = parse(Document("the new test", text))
    if errors:
        raise errors[0]
    vertex, linked = graph.vertices[node], {link.port for link in graph.links if link.source == node}
    ports = [(node, port) for port, rejects in vertex.ports.items() if not rejects or port in linked]
    result = try_case(model.all(Test)[0].cases[0], graph, environment, ports)
    if result.error:
        raise result.error
    return result


def _same(first: pa.Table, second: pa.Table, place: int, column: Column) -> bool:
    return text_rows(first.select([place]), [column]) == text_rows(second.select([place]), [column])


def _csv(rows: pa.Table, columns: Sequence[Column]) -> str:
    def field(text: str | None) -> str:
        needs_quotes = text is not None and re.search(r'[,;|\t"\r\n]|\A(\s|#|rows:|\Z)|\s\Z', text)
        return '"' + (text or "").replace('"', '""') + '"' if needs_quotes else text or ""

    table = [[column.name for column in columns], *text_rows(rows, list(map(plain, columns)))]
    return "\n".join(",".join(map(field, row)) or '""' for row in table)
