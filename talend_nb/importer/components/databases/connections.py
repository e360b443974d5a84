"""Connections, from a component's settings or the repository's, and the components that hold their transactions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote

from talend_nb.importer.studio.draft import identifier
from talend_nb.importer.studio.items import TalendNode
from talend_nb.importer.studio.part import Part, imports
from talend_nb.importer.studio.secrets import from_environment
from talend_nb.importer.studio.settings import TalendSettings, joined, options_from
from talend_nb.language.model.job import ConnectionDeclaration
from talend_nb.language.model.values import Name, Option, Value

VENDORS = {
    "Mysql": "mysql", "AmazonMysql": "mysql", "AmazonAurora": "mysql", "Postgresql": "postgres",
    "PostgresPlus": "postgres", "Greenplum": "postgres", "SQLite": "sqlite", "MSSql": "mssql+pyodbc",
    "Oracle": "oracle+oracledb", "AmazonOracle": "oracle+oracledb", "DB2": "db2+ibm_db", "Teradata": "teradatasql",
    "Redshift": "redshift+redshift_connector",
}  # fmt: skip
"""Our kind of connection for each, or else the start of a SQLAlchemy URL."""
_NO_EFFECT = re.compile(
    r"(?i)noDatetimeStringSync|serverTimezone|useLegacyDatetimeCode|useJDBCCompliantTimezoneShift|enabledTLSProtocols"
    r"|allowPublicKeyRetrieval|rewriteBatchedStatements|useUnicode|characterEncoding|autoReconnect|allowMultiQueries"
    r"|useCursorFetch|defaultFetchSize|stringtype|useSSL=false|ssl=false|sslmode=(disable|prefer)|encrypt=false"
    r"|verifyServerCertificate|zeroDateTimeBehavior|connectTimeout|socketTimeout|loginTimeout|sendStringParametersAsUnicode"
)
"""JDBC properties that mean nothing to our drivers."""
_ODBC = {
    "integratedsecurity": "Trusted_Connection",
    "trustservercertificate": "TrustServerCertificate",
    "encrypt": "Encrypt",
}
_USUAL_PORTS = {"mysql": 3306, "postgres": 5432}


def named(ending: str) -> list[str]:
    return [f"t{vendor}{ending}" for vendor in VENDORS]


def vendor_of(type: str) -> str:
    return max((vendor for vendor in VENDORS if type.startswith((f"t{vendor}", f"tELT{vendor}"))), key=len, default="")


def declaration(vendor: str, settings: TalendSettings, values: Callable[[Value], set[str]]) -> ConnectionDeclaration:
    """`values` gives all that a text comes to in the job's contexts."""
    kind, database, user = VENDORS[vendor], settings.text("DBNAME"), settings.text("USER")
    plain = re.sub(
        r"\$\{context\.|(?i:_(database|sid|servicename|file))?\}", "", database if isinstance(database, str) else ""
    )
    name = identifier(re.split(r"[/\\]", plain)[-1].partition(".")[0] or vendor)
    if kind == "sqlite":
        return ConnectionDeclaration(name, kind, (Option("path", database or ""),))
    properties = _properties(values(settings.text("PROPERTIES")))
    if kind in _USUAL_PORTS:
        options = options_from(
            host=settings.text("HOST"), port=_port(settings, kind), database=database or "", user=user
        )
    else:
        options = options_from(url=_url(kind, settings, properties))
    if properties and not kind.startswith(("mssql", "oracle")):  # those drivers pass over what they do not know
        settings.refuse("PROPERTIES", ";".join(sorted(one.partition("=")[0] for one in properties)))
    options += options_from(password=_password(settings, name, values) if user else None)
    return ConnectionDeclaration(name, kind if kind in _USUAL_PORTS else "sqlalchemy", options)


def _properties(texts: set[str]) -> set[str]:
    """The JDBC properties that have an effect."""
    given = (one for text in texts for one in re.split("[;&]", text.replace(" ", "")))
    return {one for one in given if one and not _NO_EFFECT.match(one)}


def _port(settings: TalendSettings, kind: str) -> Value:
    if (port := settings.text("PORT")) == str(_USUAL_PORTS[kind]):
        return None
    return int(port) if isinstance(port, str) and port.isdecimal() else port


def _password(settings: TalendSettings, name: str, values: Callable[[Value], set[str]]) -> Value:
    """Studio scrambles even a reference to the context. Beside `context.dw_Login`, that is `context.dw_Password`."""
    if login := re.fullmatch(r"(context\.\w*?)_?(?i:login|user(?:name)?)", settings.java("USER")):
        for ending in ("_Password", "_password", "Password", "password", "_pass", "_pwd", "_PASSWORD"):
            if "?" not in values(hole := f"${{{login[1]}{ending}}}"):
                return hole
    return settings.secret("PASS", name, "PASSWORD") or (
        None if "PASS" in settings.parameters else from_environment(name, "PASSWORD")
    )


def _url(scheme: str, settings: TalendSettings, properties: set[str]) -> Value:
    """Takes out of `properties` those that it has used."""
    user, host, port, database = (settings.text(name) for name in ("USER", "HOST", "PORT", "DBNAME"))
    user = quote(user, safe="") if isinstance(user, str) and "${" not in user else user
    ending: tuple[Value, ...] = (database,)
    if scheme.startswith("oracle") and (way := settings.raw("CONNECTION_TYPE")) not in ("", "ORACLE_SID"):
        ending = ("?service_name=", database)
        if way != "ORACLE_SERVICE_NAME":
            settings.refuse("CONNECTION_TYPE")
    elif scheme.startswith("mssql"):
        query = {"driver": "ODBC+Driver+18+for+SQL+Server", "Encrypt": "no"}
        for one in sorted(properties):
            key, _, value = one.lower().partition("=")
            if key in _ODBC:
                query[_ODBC[key]] = "yes" if value == "true" else "no"
            elif key in ("instance", "instancename"):
                host, port = joined(host, "\\", one.partition("=")[2]), None
            else:
                continue
            properties.remove(one)
        ending = (database, "?" + "&".join(f"{key}={value}" for key, value in query.items()))
    return joined(
        f"{scheme}://", user, "@" if user else "", host or "localhost", ":" if port else "", port, "/", *ending
    )


@dataclass(frozen=True)
class Server:
    """The database that a component works on."""

    connection: Name
    vendor: str
    schema: Value

    @property
    def kind(self) -> str:
        return VENDORS.get(self.vendor, "")

    @property
    def is_oracle(self) -> bool:
        return "Oracle" in self.vendor


def _holder(part: Part, name: str) -> TalendNode | None:
    return part.draft.nodes.get(name) or next((one for one in part.draft.process.nodes if one.name == name), None)


def _declared(part: Part, node: TalendNode, vendor: str) -> Name:
    settings = part if node is part.node else Part(node, part.draft)
    declared = declaration(vendor, settings, part.draft.values_of)
    if _holds_transaction(node) and any(
        _connects_alike(part, node, other, declared) for other in part.draft.nodes.values()
    ):
        declared = replace(
            declared, name=f"{declared.name}_held", options=(*declared.options, Option("link", node.name))
        )
    return part.draft.declare(declared, node.text("PROPERTY:REPOSITORY_PROPERTY_TYPE"))


def _holds_transaction(node: TalendNode) -> bool:
    return node.type.endswith("Connection") and node.text("AUTO_COMMIT") != "true"


def _connects_alike(part: Part, holder: TalendNode, other: TalendNode, declared: ConnectionDeclaration) -> bool:
    """Whether Talend would open a second connection with the same settings, which must stay out of the transaction."""
    opens = other is not holder and "DBNAME" in other.parameters and other.text("USE_EXISTING_CONNECTION") != "true"
    vendor = vendor_of(other.type) if opens else ""
    return bool(vendor) and declaration(vendor, Part(other, part.draft), part.draft.values_of) == declared


def server_of(part: Part, vendor: str = "", holder_setting: str = "CONNECTION") -> Server:
    part.ignore("USE_LOG_FILE SHARE_IDENTITY_SETTING DISABLE_CBC_PROTECTION")
    vendor, node = vendor or vendor_of(part.node.type), part.node
    if part.flag("USE_EXISTING_CONNECTION", "DBNAME" not in part.parameters):
        holder = _holder(part, part.raw(holder_setting))
        if holder is None or not vendor_of(holder.type):
            part.refuse(holder_setting)
            return Server(Name("unknown"), vendor, None)
        node, vendor = holder, vendor_of(holder.type)
    elif not vendor:
        part.refuse("URL", "a JDBC driver")
        return Server(Name("unknown"), vendor, None)
    schema = Part(node, part.draft).text("SCHEMA_DB", "DB_SCHEMA", "TABLESCHEMA")
    used = VENDORS[vendor] not in ("mysql", "sqlite") and part.draft.values_of(schema) != {""}
    return Server(_declared(part, node, vendor), vendor, schema if used else None)


@imports(*named("Connection"))
def connection(part: Part) -> None:
    """A job that ends with uncommitted work fails. SQL Server, Oracle and the like go through SQLAlchemy."""
    part.write(becomes="tDBConnection", connection=server_of(part).connection, auto_commit=part.flag("AUTO_COMMIT"))


@imports(*named("Commit"), *named("Rollback"))
def commit(part: Part) -> None:
    """One that is given rows acts once, after the last."""
    is_commit = part.node.type.endswith("Commit")
    if part.inputs and (part.outputs or not is_commit):
        part.refuse("ROWS", "for each row")
    if part.inputs:  # Talend commits after each row
        part.trigger("OnComponentOk", part.input.ref.node, part.name)
        part.inputs = []
    part.write(
        becomes="tDBCommit" if is_commit else "tDBRollback",
        connection=server_of(part).connection,
        close=part.flag("CLOSE", True),
    )


@imports(*named("Close"))
def close(part: Part) -> None:
    """Oracle's driver commits when it is closed, so there it becomes tDBCommit."""
    server = server_of(part)
    part.write(becomes="tDBCommit" if server.is_oracle else "tDBClose", connection=server.connection)
