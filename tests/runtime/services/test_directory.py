import os
import socket
import subprocess

import pytest

from talend_nb import JobError
from tests.runtime.services.support import example, failure, free_port
from tests.support import missing, rows, wait_for, write

BASE = "dc=example,dc=org"
PERSON = """dn: uid=u{0},dc=example,dc=org
objectClass: inetOrgPerson
objectClass: posixAccount
uid: u{0}
cn: Zoë {0}
sn: Z
mail: a{0}@example.org
mail: b{0}@example.org
uidNumber: {0}
gidNumber: 1
homeDirectory: /home
"""


@pytest.fixture(scope="module")
def port(tmp_path_factory, tls):
    if not os.path.exists("/usr/sbin/slapd"):
        missing("OpenLDAP")
    folder, port = tmp_path_factory.mktemp("ldap"), free_port()
    lines = [f"include /etc/ldap/schema/{name}.schema" for name in ("core", "cosine", "nis", "inetorgperson")]
    lines += [f"TLSCertificateFile {tls.folder}/cert.pem", f"TLSCertificateKeyFile {tls.folder}/key.pem"]
    lines += ["modulepath /usr/lib/ldap", "moduleload back_mdb", "database mdb", f'suffix "{BASE}"', "sizelimit 4"]
    lines += [f'rootdn "cn=admin,{BASE}"', "rootpw right", f"directory {folder}"]
    settings = write(folder / "slapd.conf", "\n".join(lines) + "\n")
    entries = [f"dn: {BASE}\nobjectClass: domain\ndc: example\n", *map(PERSON.format, range(3))]
    entries.append(f"dn: ou=x,{BASE}\nobjectClass: organizationalUnit\nou: x\n")
    subprocess.run(["/usr/sbin/slapadd", "-f", settings], input="\n".join(entries).encode(), check=True)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["/usr/sbin/slapd", "-d", "0", "-f", settings, "-h", f"ldap://127.0.0.1:{port}"]) as server:
        try:
            wait_for(listening)
            yield port
        finally:
            server.terminate()


def search(port, options):
    return f'p = tLDAPInput(host="127.0.0.1", port={port}, base="{BASE}", {options})'


def test_the_example(port):
    found = rows(example("tLDAPInput"), "people", params={"host": "127.0.0.1", "port": port})
    assert found == [(f"u{n}", f"a{n}@example.org|b{n}@example.org") for n in range(3)]


def test_all_pages_come_with_the_types_of_the_schema(port):
    text = search(port, f'filter="uid=*", page_size=2, user="cn=admin,{BASE}", password="right"')
    assert [("Zoë 2" in row, 2 in row) for row in rows(text, "p")] == [(False, False), (False, False), (True, True)]


def test_a_value_in_a_filter_stays_text(port):
    text = "context:\n    u: varchar\n" + search(port, 'filter="(uid=${context.u})"') + ":\n    uid: varchar\n"
    assert rows(text, "p", params={"u": "u1"}) == [("u1",)]
    assert rows(text, "p", params={"u": "*"}) == []


def test_a_cut_result_a_bad_login_and_an_unknown_certificate_fail(port):
    assert "sizeLimitExceeded" in failure(search(port, 'scope="subtree"'))
    assert "invalidCredentials" in failure(search(port, f'user="cn=admin,{BASE}", password="wrong"'))
    assert "certificate verify failed" in failure(search(port, 'security="starttls"'))


def test_starttls(port, tls):
    assert len(rows(search(port, f'filter="uid=*", security="starttls", {tls.option}'), "p")) == 3


@pytest.mark.parametrize(("host", "trusts"), [("127.0.0.1", False), ("localhost", True)])
def test_a_certificate_must_be_trusted_and_name_the_host(port, tls, host, trusts):
    text = search(port, 'security="starttls"' + f", {tls.option}" * trusts).replace("127.0.0.1", host)
    with pytest.raises(JobError, match="mismatch" if trusts else "certificate verify failed"):
        rows(text, "p")
