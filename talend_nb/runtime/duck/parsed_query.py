"""What a user's query does, by DuckDB's own parser: whether it only reads, and where its columns come from."""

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


def names_made_from(connection: duckdb.DuckDBPyConnection, query: str, sources: set[str]) -> set[str] | None:
    """These names of columns and tables, and all that it gives to values that come from them. None is any."""
    nodes, names = list(_nodes(connection, query)), set(sources)

    def reads(node: dict[str, Any]) -> bool:
        return any(
            (one.get("class") == "STAR" and one is not node) or str(one.get("column_names", [""])[-1]).lower() in names
            for one in _walk(node)
        )

    if computed_names(connection, query) is None and any(map(reads, nodes)):
        return None
    named = [node for node in nodes if node.get("alias") and node.get("function_name") not in ("count", "length")]
    while more := {node["alias"].lower() for node in named if _is_of(node, names) or reads(node)} - names:
        names |= more
    return names


def _is_of(node: dict[str, Any], tables: set[str]) -> bool:
    return str(node.get("table_name")).lower() in tables


def _acts(node: dict[str, Any]) -> bool:
    if "cte_map" in node:  # every kind of statement has one
        return node["type"] not in _READING_NODES
    return node.get("error") is True or str(node.get("function_name")).lower() in _ACTING_FUNCTIONS


def _nodes(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[dict[str, Any]]:
    [(serialized,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    return _walk(json.loads(serialized))


def _walk(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
