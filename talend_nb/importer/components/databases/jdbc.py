"""A JDBC component whose URL names a database that we know stands for that vendor's own."""

from __future__ import annotations

import re
from dataclasses import replace

from talend_nb.importer.studio.items import TalendNode, TalendParameter
from talend_nb.importer.studio.java import pieces_of, quoted, tidy

_SERVER = r"(?P<HOST>[^:/;,\\]+)(?::(?P<PORT>[^:/;,]+))?"
_PLAIN = rf"//{_SERVER}/(?P<DBNAME>[^?;]*)(?:[?;](?P<PROPERTIES>.*))?"
_URLS = {
    rf"(?:mysql|mariadb):{_PLAIN}": "Mysql",
    rf"postgresql:{_PLAIN}": "Postgresql",
    rf"jtds:sqlserver:{_PLAIN}": "MSSql",
    rf"sqlserver://{_SERVER};(?i:database(?:Name)?)=(?P<DBNAME>[^;]*)(?:;(?P<PROPERTIES>.*))?": "MSSql",
    rf"oracle:thin:@{_SERVER}:(?P<DBNAME>[^:/]+)": "Oracle",
    r"sqlite:(?P<DBNAME>[^?]+)": "SQLite",
}


def as_vendors(nodes: tuple[TalendNode, ...]) -> tuple[TalendNode, ...]:
    """Those that share a connection follow it. Since Studio 7 the settings are kept in another way, and not read."""
    own = {node.name: found for node in nodes if (found := _with_server(node))}

    def translated(node: TalendNode) -> TalendNode:
        if not node.type.startswith("tJDBC") or node.text("PROPERTIES").startswith("{"):
            return node
        shares = node.text("USE_EXISTING_CONNECTION") == "true" or "URL" not in node.parameters
        if not (found := own.get(node.text("CONNECTION") if shares else node.name)):
            return node
        vendor, settings = found
        parameters = {**node.parameters, **({} if shares else settings)}
        if parameters.pop("CLEAR_TABLE", TalendParameter("")).value == "true":
            parameters["TABLE_ACTION"] = TalendParameter("CLEAR")
        return replace(node, type=node.type.replace("JDBC", vendor), parameters=parameters)

    return tuple(map(translated, nodes))


def _with_server(node: TalendNode) -> tuple[str, dict[str, TalendParameter]] | None:
    """The vendor, and the settings that its component would have. A computed piece is a number between two nulls."""
    pieces = pieces_of(tidy(node.text("URL"))) if node.type.startswith("tJDBC") else []
    url = "".join(piece if isinstance(piece, str) else f"\0{place}\0" for place, piece in enumerate(pieces))

    def java(text: str) -> TalendParameter:
        parts = (
            getattr(pieces[int(one)], "java", "") if n % 2 else quoted(one)
            for n, one in enumerate(text.split("\0"))
            if one
        )
        return TalendParameter(" + ".join(parts) or '""')

    for pattern, vendor in _URLS.items():
        if found := re.fullmatch(f"jdbc:{pattern}", url):
            return vendor, {name: java(text or "") for name, text in found.groupdict().items()}
    return None
