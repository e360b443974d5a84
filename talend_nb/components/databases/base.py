"""What the database components share: their connection, their vendor names and their SQL."""

from __future__ import annotations

import re
from typing import Any

from talend_nb.components.base import Site
from talend_nb.components.options import dynamic, option
from talend_nb.errors import DefinitionError, Span, Unusable, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.scope import find_name, require_no_secret
from talend_nb.runtime.databases.connection import Bound, Connection, Pasted, Query
from talend_nb.runtime.engine.plan import Formula
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.types import sql

FAMILY = "Databases"
_VENDORS = ("Mysql", "MySQL", "MariaDB", "Postgresql", "PostgreSQL", "SQLite", "DuckDB", "MSSql", "Oracle", "JDBC")
_PIECE = r"""
    (?P<text>{text}) | (?P<name_in_quotes>"[^"]*" | `[^`]*`) | \$(?P<tag>\w*)\$.*?\$(?P=tag)\$ | /\*.*?\*/
    | (?P<comment>--[^\n]* | ^[ \t]*\#[^\n]*) | (?P<end>;) | (?P<hole>\$\{{[^{{}}]*\}})
    | (?:(?<![:\w]):|(?<![\w.])(?=context\.))(?P<owner>[^\W\d]\w*)\.(?P<name>[^\W\d]\w*|"[^"]+")
"""
_HAS_BODY = re.compile(r"(?i)\s*(CREATE\s+(\w+\s+){0,3}?(TRIGGER|PROCEDURE|FUNCTION)|BEGIN|DECLARE)\b")


def vendor_names(ending: str) -> tuple[str, ...]:
    return tuple(f"t{vendor}{ending}" for vendor in _VENDORS)


def connection_option() -> Any:
    return option("Name of a connection that the job declares, or of a tDBConnection", kind="connection", fixed=True)


def schema_option() -> Any:
    return option('The database schema that holds the table, such as "sales", if not the default one', None)


def connection_of(site: Site, name: str) -> Connection:
    known = site.job.connections
    if (found := find_name(name, known)) is None:
        hint = suggest(name, known, "connections") or f'Declare it: connection {name} = sqlite(path="{name}.db")'
        raise DefinitionError(f'there is no connection "{name}"', site.span_of("connection"), hint)
    if (connection := known[found]) is None:
        raise Unusable(name)
    return connection


def note_writer(site: Site, connection: Connection) -> None:
    """Lets a later query wait for its turn to learn its columns."""
    site.job.written.setdefault(f"connection {connection.name}", [])


def query_option() -> Any:
    return option(
        "An `expression` that builds the SQL, instead of SQL under the component. Its values are pasted in unchecked",
        None,
    )


def statements_of(site: Site, connection: Connection, computed: str | None = None) -> tuple[Query, ...]:
    """The body, cut at semicolons, with the job's values apart from its text."""
    if computed and (site.node.body or not isinstance(computed, Formula)):
        hint = "Write SQL under the component, where :context.x is bound."
        raise DefinitionError("query= takes an `expression`, and then no body", site.span_of("query"), hint)
    if computed:
        return ((computed,),)
    if not (body := site.node.body):
        return ()
    text = r"'(?:[^'\\]|\\.|'')*'" if connection.kind == "mysql" else r"'(?:[^']|'')*'"
    statements: list[list[str | Bound | Pasted]] = [[]]
    done = 0
    for match in re.finditer(_PIECE.format(text=text), body.text, re.VERBOSE | re.DOTALL | re.MULTILINE):
        parts, span = statements[-1], body.span.part(*match.span())
        parts.append(body.text[done : match.start()])
        done = match.end()
        if match["owner"]:
            parts.append(_bound(match, span, site))
        elif match["text"] and HOLE.search(match[0]):
            parts.append(Bound(dynamic(match[0][1:-1].replace("''", "'"), span, site.scope)))
        elif match["hole"] or match["name_in_quotes"]:
            for place, piece in enumerate(re.split(r"(\$\{[^{}]*\})", match[0])):
                parts.append(Pasted(dynamic(piece, span, site.scope)) if place % 2 else piece)
        elif match["end"] and not _inside_a_body(parts):
            statements.append([])
        elif not match["comment"]:
            parts.append(match[0])
    statements[-1].append(body.text[done:])
    return tuple(query for parts in statements if (query := _joined(parts)))


def _bound(match: re.Match[str], span: Span, site: Site) -> Bound:
    value = site.scope.member(match["owner"], match["name"].strip('"'), span, span)
    require_no_secret(value.type, match[0], span)
    formula = trees.to_sql(value.tree)
    if match["owner"] == "global" and value.type == "varchar":  # a reloaded lookup's may have another type
        formula = sql.variable(*sql.variables_in(formula))
    return Bound(Formula(formula))


def _inside_a_body(parts: list[str | Bound | Pasted]) -> bool:
    """Whether a semicolon after these stands between the BEGIN and the END of a trigger or a routine."""
    text = "".join(part for part in parts if isinstance(part, str))
    begun = _HAS_BODY.match(text) and re.search(r"(?i)\bBEGIN\b", text)
    return bool(begun) and not re.search(r"(?i)(;\s*END|\$)\s*$", text)


def _joined(parts: list[str | Bound | Pasted]) -> Query:
    joined: list[str | Bound | Pasted] = [""]
    for part in parts:
        if isinstance(part, str):
            joined[-1] = f"{joined[-1]}{part}"
        else:
            joined += [part, ""]
    joined[0] = str(joined[0]).lstrip()
    joined[-1] = str(joined[-1]).rstrip()
    return tuple(part for part in joined if part != "")
