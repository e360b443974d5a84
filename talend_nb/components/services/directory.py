"""LDAP directories."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.base import Site
from talend_nb.components.options import option
from talend_nb.components.services.base import Asking, Login, escaping
from talend_nb.errors import DefinitionError
from talend_nb.runtime.services.calls import ServiceCall
from talend_nb.runtime.services.directory import SearchDirectory
from talend_nb.runtime.services.texts import DirectoryFilter, DirectoryName
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class LdapInput(Asking, Login):
    """Read the entries of an LDAP directory: `dn`, and a column for each attribute.

    Unless they are declared, the columns are the attributes of the first entries, typed by the server's schema.
    """

    talend_name = "tLDAPInput"
    spellings = {"base_dn": "base", "bind_dn": "user", "username": "user"}
    example = """
        context:
            host: varchar
            port: int = 389
        people = tLDAPInput(host="${context.host}", port="${context.port}", base="dc=example,dc=org", filter="(uid=*)"):
            uid: varchar
            mail: varchar
    """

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

    def call(self, site: Site, columns: tuple[Column, ...]) -> ServiceCall:
        if site.inputs and not columns:
            raise DefinitionError("columns are inferred only where there is no input", hint="Declare them.")
        return self.as_step(
            SearchDirectory,
            node=site.name,
            password=self.password,
            base=escaping(self.base, DirectoryName),
            filter=escaping(self.filter, DirectoryFilter),
            names=tuple(column.name for column in columns),
        )
