"""LDAP directories."""

from dataclasses import dataclass

from talend_nb.components.base import Site
from talend_nb.components.services.base import Asking, escaping
from talend_nb.errors import DefinitionError
from talend_nb.runtime.services.calls import Login, ServiceCall
from talend_nb.runtime.services.directory import SearchDirectory, SearchOptions
from talend_nb.runtime.services.texts import DirectoryFilter, DirectoryName
from talend_nb.runtime.types.schema import Column


@dataclass(frozen=True, kw_only=True)
class LdapInput(SearchOptions, Asking, Login):
    """Read the entries of an LDAP directory: `dn`, and a column for each attribute.

    Unless they are declared, the columns are the attributes of the first entries, typed by the server's schema.
    """

    talend_name = "tLDAPInput"
    step_types = (SearchDirectory,)
    spellings = {"base_dn": "base", "bind_dn": "user", "username": "user"}
    example = """
        context:
            host: varchar
            port: int = 389
        people = tLDAPInput(host="${context.host}", port="${context.port}", base="dc=example,dc=org", filter="(uid=*)"):
            uid: varchar
            mail: varchar
    """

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
