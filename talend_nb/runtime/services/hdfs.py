"""Logging in to HDFS once for a run."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from talend_nb.errors import JobError
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless
from talend_nb.runtime.storage.remote import Place
from talend_nb.runtime.system.path_kinds import is_hdfs


def check_uri(uri: str) -> None:
    if not is_hdfs(uri) or urlsplit(uri).path.strip("/"):
        hint = "Write webhdfs://namenode:9870, swebhdfs://namenode:9871 or hdfs://namenode:8020."
        raise JobError("this is not the address of a name node", hint=hint)


@dataclass(frozen=True, kw_only=True)
class ConnectToHdfs(Harmless):
    """Leaves a URI with no secret in it, under which later steps find the login."""

    uri: str
    user: str | None = None
    password: str | None = None
    token: str | None = None
    kerberos: bool = False
    ca_file: str | None = None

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
