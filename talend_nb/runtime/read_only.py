"""Tells a DuckDB query that only reads from one that may write, by DuckDB's own parser."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import duckdb

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_ACTING_FUNCTIONS = {
    "json_execute_serialized_sql", "checkpoint", "force_checkpoint", "enable_logging", "enable_profiling",
    "add_grammar_extension", "remove_grammar_extension", "create_external_resource", "destroy_external_resource",
    "register_external_resource", "register_external_resource_type", "deregister_external_resource",
}  # fmt: skip


def only_reads(connection: duckdb.DuckDBPyConnection, query: str) -> bool:
    """Whether it is one query with no other statement at any depth. A COPY in a WITH still counts as a SELECT."""
    if [statement.type for statement in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
        return False
    [(serialized,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    return not any(map(_acts, _nodes(json.loads(serialized))))


def _acts(node: dict[str, Any]) -> bool:
    if "cte_map" in node:  # every kind of statement has one
        return node["type"] not in _READING_NODES
    return node.get("error") is True or str(node.get("function_name")).lower() in _ACTING_FUNCTIONS


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
