"""`connection name = kind(...)`."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from talend_nb.compiler.graph import Graph
from talend_nb.components.options import configure, option
from talend_nb.errors import Collector, DefinitionError, suggest
from talend_nb.expressions.scope import Scope, find_name
from talend_nb.language.model.job import ConnectionDeclaration
from talend_nb.language.model.values import Name
from talend_nb.runtime.databases.connection import Connection
from talend_nb.runtime.engine.plan import Formula
from talend_nb.runtime.engine.state import HOLE


@dataclass(frozen=True, kw_only=True)
class _Any:
    link: str | None = option(
        'Any name, such as "second". Connections to one database get separate transactions if this differs',
        None,
        fixed=True,
    )


@dataclass(frozen=True, kw_only=True)
class _FileConnection(_Any):
    path: str = option('The database file, such as "shop.db"', kind="path")
    timeout: int = option("How many seconds to wait while another program has the file locked", 30)


@dataclass(frozen=True, kw_only=True)
class _Server(_Any):
    database: str = option('The name of the database on the server, such as "sales"')
    host: str = option('The name or address of the server, such as "db.example.org"', "localhost")
    port: int | None = option("The port of the server, if not 5432 for PostgreSQL or 3306 for MySQL", None)
    user: str | None = option("The user name to log in with", None)
    password: str | None = option(
        "The password. Write `env('DW_PASSWORD')` to keep it out of the job", None, kind="password"
    )
    timeout: int = option("How many seconds to wait for the server to answer", 30)


@dataclass(frozen=True, kw_only=True)
class _Url(_Any):
    url: str = option('Where the database is, as a SQLAlchemy URL such as "mssql+pyodbc://user@host/sales"')
    password: str | None = option("The password, if the URL has none", None, kind="password")


KINDS: dict[str, type] = {
    "duckdb": _FileConnection,
    "sqlite": _FileConnection,
    "postgres": _Server,
    "mysql": _Server,
    "sqlalchemy": _Url,
}
_SAME = {"postgresql": "postgres", "mariadb": "mysql", "url": "sqlalchemy"}


def settings_of(kind: str) -> type | None:
    """The class that declares the options of a kind of connection."""
    return KINDS.get(_SAME.get(kind.lower(), kind.lower()))


def declare_connections(graph: Graph, scope: Scope, problems: Collector) -> dict[str, Connection | None]:
    """By their own names and those of their tDBConnections. None for one that has errors."""
    found: dict[str, Connection | None] = {}
    seen = set()
    for one in graph.model.all(ConnectionDeclaration):
        found[one.name] = None
        with problems.attempt():
            if (place := (one.name.casefold(), id(one.span.document))) in seen:  # a job may override what it uses
                raise DefinitionError(f'there are two connections "{one.name}"', one.type_span)
            seen.add(place)
            found[one.name] = _connection(one, scope)
    for name, vertex in graph.vertices.items():
        if vertex.component and vertex.component.talend_name == "tDBConnection":
            value = next((one.value for one in reversed(vertex.options) if one.name == "connection"), None)
            if target := find_name(value.text if isinstance(value, Name) else str(value), found):
                found.setdefault(name, found[target])
    return found


def _connection(declared: ConnectionDeclaration, scope: Scope) -> Connection:
    kind = _SAME.get(declared.type.lower(), declared.type.lower())
    if kind not in KINDS:
        hint = f'{suggest(declared.type, KINDS, "kinds") or ""} Any other database is sqlalchemy(url="...").'
        raise DefinitionError(f'there is no kind of connection "{declared.type}"', declared.type_span, hint.strip())
    options: object = configure(KINDS[kind], declared.type, declared.options, scope, declared.type_span)
    connection = Connection(declared.name, kind, **vars(options))
    url = connection.url
    if url and not isinstance(url, Formula) and (inside := re.match(r"([^/]*://[^:/]*):(.*)(@[^@]*)$", url)):
        password = type(url)(inside[2]) if HOLE.search(inside[2]) else unquote(inside[2])
        return replace(connection, url=type(url)(inside[1] + inside[3]), password=connection.password or password)
    return connection
