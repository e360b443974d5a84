"""What a user's query does, by DuckDB's own parser: whether it only reads, and which columns it only copies."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import duckdb

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_MIXING = ("SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "TABLE_FUNCTION", "PIVOT")
_RENAMING = ("replace_list", "rename_list", "column_name_alias", "aliases", "columns")
_ACTING_FUNCTIONS = {
    "json_execute_serialized_sql", "checkpoint", "force_checkpoint", "enable_logging", "enable_profiling",
    "add_grammar_extension", "remove_grammar_extension", "create_external_resource", "destroy_external_resource",
    "register_external_resource", "register_external_resource_type", "deregister_external_resource",
}  # fmt: skip


def only_reads(connection: duckdb.DuckDBPyConnection, query: str) -> bool:
    """Whether it is one query with no other statement at any depth. A COPY in a WITH still counts as a SELECT."""
    if [statement.type for statement in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
        return False
    return not any(map(_acts, _nodes(connection, query)))


def computed_names(connection: duckdb.DuckDBPyConnection, query: str) -> set[str] | None:
    """The names, in lower case, under which it may give more than a copy of an input's column. None is any."""
    names = set()
    for node in _nodes(connection, query):
        if node.get("type") in _MIXING or any(node.get(key) for key in _RENAMING):
            return None
        if "class" in node and (alias := node["alias"].lower()) != str(node.get("column_names", [""])[-1]).lower():
            names.add(alias)
    return names


def _acts(node: dict[str, Any]) -> bool:
    if "cte_map" in node:  # every kind of statement has one
        return node["type"] not in _READING_NODES
    return node.get("error") is True or str(node.get("function_name")).lower() in _ACTING_FUNCTIONS


def _nodes(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[dict[str, Any]]:
    [(serialized,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    pending = [json.loads(serialized)]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
