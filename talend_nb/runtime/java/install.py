"""Gives a DuckDB instance the macros and Python functions that a query names, the first time that one does."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from importlib import import_module
from inspect import Parameter, Signature
from typing import Any, get_type_hints

import duckdb
import pyarrow as pa

from talend_nb.errors import JobError
from talend_nb.runtime.java.macros import definitions
from talend_nb.runtime.types import arrays

_MODULES = {"regex": "regex", "date": "dates", "number": "numbers", "text": "texts", "user": "user", "file": "files"}
_SQL_TYPES = {str: "varchar", int: "bigint", float: "double", bool: "boolean", datetime: "timestamp"}
_installed: set[tuple[int, str]] = set()
_installing = threading.RLock()


@lru_cache(maxsize=1024)
def names_in(query: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"\b((?:java|python)_\w+)\(", query)))


def install(instance: duckdb.DuckDBPyConnection, query: str) -> None:
    for name in names_in(query):
        if (id(instance), name) not in _installed:
            with _installing:
                _install(instance, name)


def _install(instance: duckdb.DuckDBPyConnection, name: str) -> None:
    if (id(instance), name) in _installed:
        return
    if name in definitions():
        parameters, body = definitions()[name]
        install(instance, body)
        instance.execute(f"CREATE MACRO {name}({parameters}) AS {body}")
    elif function := _python_function(name):
        hints = get_type_hints(function)
        types: Any = [_SQL_TYPES.get(hint, "varchar[]") for key, hint in hints.items() if key != "return"]
        options: dict[str, Any] = {"return_type": "varchar", "type": "arrow", "null_handling": "special"}
        instance.create_function(name, _vectorised(function, len(types)), types, **options)
    _installed.add((id(instance), name))


def _python_function(name: str) -> Callable[..., str | None] | None:
    """`python_regex_split` is `sql_split` in regex.py."""
    family, _, rest = name.removeprefix("python_").partition("_")
    return (
        getattr(import_module(f"{__package__}.{_MODULES[family]}"), f"sql_{rest}", None) if family in _MODULES else None
    )


def _vectorised(function: Callable[..., str | None], count: int) -> Callable[..., pa.Array]:
    """Each function gives text. It gives null for a null argument, and where Java would throw."""

    def one(*arguments: object) -> str | None:
        try:
            return None if None in arguments else function(*arguments)
        except (ValueError, ArithmeticError, LookupError, JobError):
            return None

    def many(*columns: pa.ChunkedArray) -> pa.Array:
        return arrays.texts(list(map(one, *(column.to_pylist() for column in columns))))

    many.__signature__ = Signature([Parameter(f"_{n}", Parameter.POSITIONAL_ONLY) for n in range(count)])  # type: ignore[attr-defined]
    return many
