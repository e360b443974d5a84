"""LDAP directories."""

from __future__ import annotations

from dataclasses import replace

from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.settings import unescaped

_SECURITY = {"LDAPS": "ssl", "TLS": "starttls"}


@imports("tLDAPInput")
def search(part: Part) -> None:
    """A search that the server cuts short fails the job. Referrals are not followed."""
    part.ignore("ISPAGING")
    server, columns = part.holder(), part.columns()
    if server.raw("REFERRALS") == "follow" and server is part:
        part.refuse("REFERRALS")
    if part.links("REJECT") or any(column.type in ("byte[]", "List") for column in columns):
        part.refuse("SCHEMA", "a reject link, bytes or a list")
    logs_in, limit = server.flag("AUTHENTIFICATION"), part.number("LIMIT")
    fields = [replace(f, name=c.db_name or c.name, nullable=True) for f, c in zip(part.fields(), columns, strict=True)]
    part.write(
        fields,
        host=server.text("HOST"),
        port=server.number("PORT"),
        security=_SECURITY.get(server.raw("PROTOCOL"), "none"),
        user=server.text("USER") if logs_in else None,
        password=server.secret("PASSWD", "LDAP_PASSWORD") if logs_in else None,
        base=unescaped(server.text("BASEDN")),
        filter=unescaped(part.text("FILTER")),
        separator=part.text("MULTI_VALUE_SEPARATOR"),
        on_error="fail" if part.flag("DIE_ON_ERROR") else "skip",
    )
    if limit and not isinstance(limit, int):
        part.refuse("LIMIT")
    first = part.add("first", "tSampleRow", [part.own], rows=f"1..{limit}") if limit else ""
    part.gives(fields, sources={c.name: f.name for f, c in zip(fields, columns, strict=True)}, node=first)


@imports("tLDAPConnection", "tLDAPClose")
def connection(part: Part) -> None:
    """Each search connects by itself, so these only pass their triggers on."""
    part.ignore("AUTHENTIFICATION")
    if part.raw("REFERRALS") == "follow":
        part.refuse("REFERRALS")
    part.write(becomes="tJava")
