"""Stored procedures and functions."""

from __future__ import annotations

from talend_nb.importer.components.databases.connections import Server, named, server_of
from talend_nb.importer.studio.columns import blank, lax
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import joined
from talend_nb.language.model.values import Value


@imports(*named("SP"))
def procedure(part: Part) -> None:
    """Only MySQL and PostgreSQL give values back. On the others, a procedure that only takes some becomes a tDBRow."""
    server, name, is_function = server_of(part), part.text("SP_NAME"), part.flag("IS_FUNCTION")
    name = joined(server.schema, ".", name) if server.schema and not server.is_oracle and "." not in str(name) else name
    arguments = [(row.get("TYPE", "IN").lower(), row.get("COLUMN", "")) for row in part.rows("SP_ARGS")]
    modes = {mode for mode, _ in arguments}
    if modes - {"in", "out", "inout"}:
        part.refuse("SP_ARGS")
    if server.kind in ("mysql", "postgres"):
        _with_results(part, server, name, arguments, is_function)
        return
    if is_function or modes - {"in"} or not isinstance(name, str):
        part.refuse("SP_ARGS", "it gives values back")
    values = ", ".join(f":{part.input.link}.{column}" for _, column in arguments)
    call = f"EXEC {name} {values}".strip() if server.vendor == "MSSql" else f"CALL {name}({values})"
    part.write(call, becomes="tDBRow", connection=server.connection)


def _with_results(part: Part, server: Server, name: Value, arguments: list[tuple[str, str]], is_function: bool) -> None:
    selected = is_function or server.kind == "postgres"  # whose driver makes a SELECT of every call
    added = [lax(field) for field in part.fields() if field.name not in part.row]
    part.write(
        map(blank, added),
        becomes="tDBSP",
        connection=server.connection,
        function=name if selected else None,
        procedure=None if selected else name,
        parameters=tuple(column if mode == "in" else f"{mode} {column}" for mode, column in arguments),
        result=part.raw("RETURN") if is_function else None,
    )
    part.gives((*part.input.fields, *added))
