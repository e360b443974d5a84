"""Imported components that only prepare or ask a server, run against our own."""

from urllib.parse import urlsplit

import pytest

from tests.importer.studio import Item, q
from tests.importer.test_control import printed
from tests.runtime.databases.conftest import mysql_port, postgres_port  # noqa: F401
from tests.runtime.databases.test_imported import server  # noqa: F401
from tests.runtime.services.conftest import isolated, tls  # noqa: F401
from tests.runtime.services.test_directory import BASE, port  # noqa: F401
from tests.runtime.services.test_stores import PASSWORD, ftp  # noqa: F401
from tests.support import read, write


def test_a_table_is_made_with_its_key(server):  # noqa: F811
    item, kind = Item(), {"Mysql": "MYSQL", "Postgresql": "POSTGRE"}[server.vendor]
    settings = {"DBTYPE": kind, "TABLE": q("t"), "TABLEACTION": "CREATE_IF_NOT_EXIST"}
    item.add("tCreateTable", "id:Integer!* price:BigDecimal(2)", **settings, **server.login)
    item.run()
    server.sql("INSERT INTO t (id, price) VALUES (1, 1.5)")
    item.run()
    assert [(id, str(price)) for id, price in server.sql("SELECT * FROM t")] == [(1, "1.50")]
    with pytest.raises(Exception, match="(?i)duplicate"):
        server.sql("INSERT INTO t (id) VALUES (1)")


def test_a_file_is_looked_for_on_an_ftp_server(ftp, monkeypatch, capsys):  # noqa: F811
    monkeypatch.setenv("FTP_PASSWORD", PASSWORD)
    write("up/a.csv", "a")
    item = Item()
    login = {"HOST": q("127.0.0.1"), "PORT": urlsplit(ftp).port, "USER": q("u"), "PASS": "0f3a", "REMOTEDIR": q("/in")}
    last = item.add("tFTPPut", LOCALDIR=q("up"), FILES=[{"FILEMASK": q("a.csv")}], **login)
    for name in ("a.csv", "b.csv"):
        test = item.add("tFTPFileExist", "", last, "SUBJOB_OK", FILENAME=q(name), **login)
        last = item.say(f'(String)globalMap.get("{test}_FILENAME") + "=" + globalMap.get("{test}_EXISTS")', test)
    assert printed(item, capsys) == ["a.csv=true", "b.csv=false"]


def test_a_search_logs_in_as_its_connection_says(port, monkeypatch):  # noqa: F811
    monkeypatch.setenv("LDAP_PASSWORD", "right")
    item = Item()
    login = {"AUTHENTIFICATION": True, "USER": q(f"cn=admin,{BASE}"), "PASSWD": "0f3a"}
    opened = item.add("tLDAPConnection", HOST=q("127.0.0.1"), PORT=port, BASEDN=q(BASE), PROTOCOL="LDAP", **login)
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": opened, "DIE_ON_ERROR": True}
    search = item.add("tLDAPInput", "uid", opened, "SUBJOB_OK", FILTER=q("(objectClass=*)"), **shared)
    item.save(search)
    item.add("tLDAPClose", "", search, "SUBJOB_OK", CONNECTION=opened)
    item.run()
    assert sorted(read("out.csv").splitlines()) == ["", "", "u0", "u1", "u2"]  # without a login, 4 are the limit
