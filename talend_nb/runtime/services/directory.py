"""Searching an LDAP directory."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.formats.entries import directory_row
from talend_nb.runtime.services.calls import Channel, FailedCall, Login, Record, ServiceCall
from talend_nb.runtime.services.mail import is_local
from talend_nb.runtime.system.extras import Libraries, library
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred

_PAGED = "1.2.840.113556.1.4.319"
_TYPES = {"1.3.6.1.4.1.1466.115.121.1.27": "bigint", "1.3.6.1.4.1.1466.115.121.1.7": "boolean"}
_SAMPLE = 1000


@option_group
class SearchOptions:
    host: str = option("The LDAP server, such as ldap.example.org")
    base: str = option("The entry to search under, such as dc=example,dc=org")
    filter: str = option('Which entries to read, such as "(uid=*)". Values from ${...} are escaped', "(objectClass=*)")
    scope: Literal["subtree", "one", "base"] = option(
        "Where to search: subtree is all levels under base, one its direct children, base only that entry", "subtree"
    )
    separator: str = option("The text to put between an attribute's values, if it has several", "|")
    port: int | None = option("The server's port; by default 389, or 636 with ssl", None)
    security: Literal["starttls", "ssl", "none"] | None = option(
        "ssl encrypts from the start, starttls after connecting, none not at all. By default ssl on port 636, none "
        "for localhost, otherwise starttls",
        None,
    )
    page_size: int = option("Number of entries to fetch at a time", 500)


@dataclass(frozen=True, kw_only=True)
class SearchDirectory(SearchOptions, Login, ServiceCall):
    names: tuple[str, ...] = ()

    def harmless(self) -> bool:
        return True

    def records(self, line: Channel) -> Iterator[Record]:
        with self._connected(line) as connection:
            for entry in self._entries(connection, [name for name in self.names if name.lower() != "dn"] or ["*"]):
                line.session.check_stop()
                values = {name: list(map(_decoded, raw or ())) for name, raw in entry["raw_attributes"].items()}
                yield directory_row(
                    entry["dn"], {name: found for name, found in values.items() if found}, self.separator
                )

    def infer(self, line: Channel) -> Inferred:
        """The attributes that the first entries have, typed as the server's schema says."""
        with self._connected(line, schema=True) as connection:
            entries = islice(self._entries(connection, ["*"]), _SAMPLE)
            names = dict.fromkeys(name for entry in entries for name in entry["raw_attributes"])
            known = connection.server.schema.attribute_types if connection.server.schema else {}

        def column(name: str) -> Column:
            if name.lower() == "userpassword":
                return Column(name, "password")
            single = name in known and known[name].single_value
            return Column(name, _TYPES.get(known[name].syntax, "varchar") if single else "varchar")

        return Inferred((Column("dn"), *map(column, names)), ".")

    def _entries(self, connection: Any, attributes: list[str]) -> Iterator[Any]:
        scope = {"subtree": "SUBTREE", "one": "LEVEL", "base": "BASE"}[self.scope]
        filter, cookie = self.filter if self.filter.startswith("(") else f"({self.filter})", None
        while True:
            connection.search(
                self.base, filter, scope, attributes=attributes, paged_size=self.page_size or None, paged_cookie=cookie
            )
            result = connection.result
            if result["result"]:  # a size limit too, since the rows would be incomplete
                raise _refusal(f"the search under {self.base}", result)
            yield from (entry for entry in connection.response if entry["type"] == "searchResEntry")
            if not (cookie := result.get("controls", {}).get(_PAGED, {}).get("value", {}).get("cookie")):
                return

    @contextmanager
    def _connected(self, line: Channel, schema: bool = False) -> Iterator[Any]:
        ldap = library("ldap3", "ldap")
        errors = ldap.core.exceptions.LDAPException
        line.session.state.conceal([self.password])
        if self.user and not self.password:
            raise JobError(f"{self.user} has no password", hint="Give password=, or leave out user=.")
        security = self.security or ("ssl" if self.port == 636 else "none" if is_local(self.host) else "starttls")
        trusted = self.ca_file and str(line.session.environment.path(self.ca_file))
        try:
            server = ldap.Server(
                self.host,
                self.port or (636 if security == "ssl" else 389),
                use_ssl=security == "ssl",
                tls=_tls(ldap, trusted or None),
                get_info=ldap.SCHEMA if schema else ldap.NONE,
                connect_timeout=self.timeout,
            )
            wait = max(1, round(self.timeout))
            # A referral would take the password to another server.
            connection = ldap.Connection(
                server, self.user, self.password, read_only=True, auto_referrals=False, receive_timeout=wait
            )
            try:
                connection.open(read_server_info=False)
                if security == "starttls" and not connection.start_tls(read_server_info=False):
                    raise _refusal("starting TLS", connection.result)
                if not connection.bind():
                    raise _refusal(f"logging in as {self.user or 'nobody'}", connection.result)
                yield connection
            finally:
                with suppress(errors):
                    connection.unbind()
        except errors as error:
            hint = 'To connect without encryption, set security="none".' if "startTLS" in str(error) else None
            raise FailedCall(f"{self.host}: {error}", hint=hint) from None

    def libraries(self) -> Libraries:
        return (("ldap3", "ldap"),)


def _tls(ldap: Any, trusted: str | None) -> Any:
    """Python checks the server's name. From Python 3.12 on, ldap3's own check refuses every IP address."""
    import ssl

    def wrap_socket(connection: Any, do_handshake: bool) -> None:
        context = ssl.create_default_context(cafile=trusted)
        connection.socket = context.wrap_socket(connection.socket, server_hostname=connection.server.host)

    tls = ldap.Tls(validate=ssl.CERT_REQUIRED, ca_certs_file=trusted)
    tls.wrap_socket = wrap_socket
    return tls


def _refusal(what: str, result: Any) -> FailedCall:
    return FailedCall(f"{what} failed: {result['description']} {result['message']}".strip(), result["result"])


def _decoded(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value
