"""Logging in to HDFS once for a run."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from talend_nb.errors import JobError
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless
from talend_nb.runtime.storage.remote import Place
from talend_nb.runtime.system.path_kinds import is_hdfs


def check_uri(uri: str) -> None:
    if not is_hdfs(uri) or urlsplit(uri).path.strip("/"):
        hint = "Write webhdfs://namenode:9870, swebhdfs://namenode:9871 or hdfs://namenode:8020."
        raise JobError("this is not the address of a name node", hint=hint)


@option_group
class HdfsLogin:
    uri: str = option("The name node: webhdfs://host:9870, swebhdfs://host:9871 or hdfs://host:8020", check=check_uri)
    user: str | None = option("The HDFS user to act as", None)
    password: str | None = option("The password, for a gateway that asks for one, such as HttpFS", None)
    token: str | None = option("A delegation token for WebHDFS, in place of a user", None)
    kerberos: bool = option("Log in to WebHDFS with the ticket from kinit. Needs requests-kerberos", False)
    ca_file: str | None = option("A file of TLS certificates to trust instead of the usual ones", None, kind="path")


@dataclass(frozen=True, kw_only=True)
class ConnectToHdfs(HdfsLogin, Harmless):
    """Leaves a URI with no secret in it, under which later steps find the login."""

    def act(self, pass_: Pass) -> None:
        check_uri(self.uri)
        environment, (scheme, _, server) = pass_.session.environment, self.uri.rstrip("/").partition("://")
        if self.password and not self.user:
            raise JobError("a password needs a user")
        if self.user:
            login = ":".join(quote(part, safe="") for part in (self.user, self.password) if part)
            server = f"{login}@{server.rpartition('@')[2]}"
        pass_.session.state.conceal([self.password, self.token])
        place = Place(f"{scheme}://{server}/", environment.logins)
        trusted = self.ca_file and str(environment.path(self.ca_file))
        options = {"token": self.token, "kerberos": self.kerberos, "session_verify": trusted}
        place.keep_options({name: value for name, value in options.items() if value})
        with place.connect() as root:
            if not root.is_dir():
                raise JobError(f"{place.account} does not answer as a name node does")
        pass_.session.leave(self.node, URI=place.account)
