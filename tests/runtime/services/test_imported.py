"""Talend's components that talk to servers, imported and run against our own."""

import base64
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.runtime.services.support import files_holding
from tests.runtime.services.test_directory import port  # noqa: F401
from tests.runtime.services.test_mail import inbox  # noqa: F401
from tests.runtime.services.test_stores import PASSWORD, ftp, s3, s3_endpoint, sftp  # noqa: F401
from tests.support import read, write

ANSWERS = {"RESPONSE": "statusCode:Integer body:Document string", "FAULT": "errorCode:Integer errorMessage"}


@pytest.mark.parametrize(("path", "row"), [("a/b", "fine;\n"), ("gone", "no such thing;404\n")])
def test_rest_gives_a_row_for_any_status_and_joins_its_url_as_it_is(web, path, row):
    web.routes["/a/b"] = "fine"
    item = Item()
    item.context(path=path, n='"1"')
    url, body = f'"{web.url}/" + context.path', '"{\\"n\\": "\n + context.n + "}"'
    headers = [{"NAME": q("Content-Type"), "VALUE": q("application/json")}]
    item.save(item.add("tREST", "Body ERROR_CODE:Integer", URL=url, METHOD="POST", BODY=body, HEADERS=headers))
    item.run()
    assert read("out.csv") == row
    assert [(one.body, one.headers["Content-Type"]) for one in web.seen] == [('{"n": 1}', "application/json")]


def test_keys_in_a_url_a_header_and_a_body_come_from_the_environment(web, monkeypatch):
    web.routes["/"] = "fine"
    item = Item()
    headers = [{"NAME": q("AccountKey"), "VALUE": q("hush-2")}]
    url, body = q(f"{web.url}/?v=1&token=hush-1"), q('{"user": "ada", "password": "hush-3"}')
    item.add("tREST", "Body ERROR_CODE:Integer", URL=url, METHOD="POST", BODY=body, HEADERS=headers)
    assert item.blockers() == []
    assert {path.suffix for path in files_holding("hush")} == {".item"}
    for name, value in {"SECRET": "c", "ACCOUNTKEY": "b", "SECRET_2": "a"}.items():
        monkeypatch.setenv(f"TREST_1_{name}", value)
    item.run()
    [seen] = web.seen
    assert (seen.query["token"], seen.headers["AccountKey"]) == ("a", "b")
    assert seen.body == '{"user": "ada", "password": "c"}'


def test_a_rest_client_calls_for_each_row_and_sends_failures_to_its_error_link(web, monkeypatch):
    web.routes["/api/1"] = lambda request: f"{request.body} {request.query['q']}"
    monkeypatch.setenv("TRESTCLIENT_1_PASSWORD", "p")
    item = Item()
    item.context(base=f"{web.url}/api/")
    client = item.add(
        "tRESTClient", None, item.rows("id:Integer string", "1;one\n2;two"), tables=ANSWERS, URL="context.base",
        PATH='"/" + row1.id', METHOD="POST", CONTENT_TYPE="application/json", ACCEPT_TYPE="application/json",
        QUERY=[{"NAME": q("q"), "VALUE": q("a b")}], CONVERT_RESPONSE_TO_DOM=False, NEED_AUTH=True, AUTH_TYPE="BASIC",
        AUTH_USERNAME=q("u"), AUTH_PASSWORD="enc:system.encryption.key.v1:abc",
    )  # fmt: skip
    item.save(client, by="RESPONSE")
    item.save(client, "bad.csv", by="FAULT")
    item.run()
    assert (read("out.csv"), read("bad.csv")) == ("200;;one a b\n", "404;no such thing\n")
    assert web.seen[0].headers["Authorization"] == f"Basic {base64.b64encode(b'u:p').decode()}"


def test_a_rest_client_that_turns_json_into_a_document_is_not_ready():
    item = Item()
    settings = {"URL": q("http://127.0.0.1/"), "ACCEPT_TYPE": "application/json", "CONVERT_RESPONSE_TO_DOM": True}
    item.save(item.add("tRESTClient", "", tables=ANSWERS, **settings), by="RESPONSE")
    assert item.blockers() == ["tRESTClient: CONVERT_RESPONSE_TO_DOM"]


def test_a_request_and_a_fetch_go_on_after_a_bad_status_unless_they_die(web):
    web.routes["/f.txt"] = lambda request: f"{request.method} {request.body}"
    item = Item()
    item.save(item.add("tHttpRequest", "ResponseContent", URI=q(f"{web.url}/gone"), DIE_ON_ERROR=False))
    form = [{"COMMON_PARAMS_NAME": q("a"), "COMMON_PARAMS_VALUE": q("1")}]
    for name in ("gone", "f.txt"):
        item.add("tFileFetch", URI=q(f"{web.url}/{name}"), DIRECTORY=q("in"), COMMON_PARAMS=form, DIE_ON_ERROR=False)
    item.run()
    assert (read("out.csv"), [read(path) for path in Path("in").iterdir()]) == ("\n", ["POST a=1"])


def mailing(number, **settings):
    item = Item()
    item.add(
        "tSendMail", None, item.rows("name", "<Ada>"), SMTP_HOST=q("127.0.0.1"), SMTP_PORT=number, NEED_AUTH=False,
        FROM=q("a@example.org"), TO=q("b@example.org;c@example.org"), SUBJECT='"For " + row1.name', **settings,
    )  # fmt: skip
    return item


def test_a_mail(inbox):  # noqa: F811
    write("files/a.txt", "a")
    files = [{"FILE": q("files")}, {"FILE": q("gone.txt")}]
    settings = {"MESSAGE": '"Dear\n" + row1.name', "TEXT_SUBTYPE": "html", "IMPORTANCE": "High", "ATTACHMENTS": files}
    mailing(inbox.port, **settings, CHECK_ATTACHMENT=False, NEED_PERSONAL_NAME=True, PERSONAL_NAME=q("E, T")).run()
    [(recipients, mail)] = inbox
    assert (recipients, mail["Subject"]) == (["b@example.org", "c@example.org"], "For <Ada>")
    assert (mail["From"], mail["X-Priority"]) == ('"E, T" <a@example.org>', "1")
    assert mail.get_body().get_content().split() == ["Dear", "<Ada>"]
    assert [one.get_filename() for one in mail.iter_attachments()] == ["a.txt"]


def test_a_mail_that_cannot_be_sent_fails_the_job_only_if_it_dies(inbox):  # noqa: F811
    files = {"ATTACHMENTS": [{"FILE": q("gone.txt")}]}
    assert any("gone.txt" in one.text for one in mailing(inbox.port, **files, DIE_ON_ERROR=False).run().messages)
    with pytest.raises(JobError, match=r"gone\.txt"):
        mailing(inbox.port, **files, DIE_ON_ERROR=True).run()


@pytest.mark.parametrize("kind", ["ftp", "sftp"])
def test_files_go_to_a_server_and_come_back(kind, request, monkeypatch):
    monkeypatch.setenv("FTP_PASSWORD", PASSWORD)
    for name in ("up/a.csv", "up/b.csv", "up/c.txt", "down/a.csv"):
        write(name, name)
    number, item = urlsplit(request.getfixturevalue(kind)).port, Item()
    item.context(folder="in")
    last = item.add("tFTPConnection", HOST=q("127.0.0.1"), PORT=number, USER=q("u"), PASS="0f3a", SFTP=kind == "sftp")
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": last, "REMOTEDIR": "context.folder"}
    steps = {
        "tFTPPut": {"LOCALDIR": q("up"), "FILES": [{"FILEMASK": q("*.csv")}, {"FILEMASK": q("c.txt")}]},
        "tFTPRename": {"FILES": [{"FILEMASK": q("b.csv"), "NEWNAME": q("d.csv")}]},
        "tFTPDelete": {"FILES": [{"FILEMASK": q("*.txt")}]},
        "tFTPFileList": {},
    }
    for type, settings in steps.items():
        last = item.add(type, "", last, "SUBJOB_OK", **shared, **settings)
    listed = [{"FILEMASK": '((String)globalMap.get("tFTPFileList_1_CURRENT_FILE"))'}]
    ways = {"OVERWRITE": "never", "SFTPOVERWRITE": "overwrite"}
    get = item.add("tFTPGet", "", last, "ITERATE", LOCALDIR=q("down"), FILES=listed, **ways, **shared)
    paths = [{"SCHEMA_COLUMN": "path", "VALUE": '(String)globalMap.get("tFTPFileList_1_CURRENT_FILEPATH")'}]
    item.save(item.add("tFixedFlowInput", "path", get, "COMPONENT_OK", USE_SINGLEMODE=True, VALUES=paths), APPEND=True)
    item.add("tFTPClose", "", last, "SUBJOB_OK", CONNECTION="tFTPConnection_1")
    item.run()
    assert read("out.csv") == "in/a.csv\nin/d.csv\n"
    found = {path.name: read(path) for path in Path("down").iterdir()}
    assert found == {"a.csv": "down/a.csv" if kind == "ftp" else "up/a.csv", "d.csv": "up/b.csv"}


def test_objects_go_to_a_bucket_and_come_back(s3):  # noqa: F811
    write("a.csv", "a")
    item, bucket = Item(), q(s3.removeprefix("s3://"))
    last = item.add("tS3Connection", ACCESS_KEY=q("hush-1"), SECRET_KEY="hush-2")
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": last, "BUCKET": bucket, "DIE_ON_ERROR": True}
    exists = item.add("tS3BucketExist", "", last, "SUBJOB_OK", **shared)
    last = item.add("tS3Put", FILE=q("a.csv"), KEY=q("in/old"), **shared)
    item.link(exists, last, "RUN_IF", CONDITION='((Boolean)globalMap.get("tS3BucketExist_1_BUCKET_EXIST"))')
    for key in ("in/new/1", "in/other"):
        ends = {"FROM_BUCKET": bucket, "FROM_KEY": q("in/old"), "TO_BUCKET": bucket, "TO_KEY": q(key)}
        last = item.add("tS3Copy", "", last, "SUBJOB_OK", **ends, **shared)
    last = item.add("tS3Delete", "", last, "SUBJOB_OK", KEY=q("in/old"), **shared)
    prefix = [{"BUCKET_NAME": bucket, "OBJECT_PREFIX": q("in/ne")}]
    last = item.add("tS3List", "", last, "SUBJOB_OK", BUCKETS=prefix, **shared)
    key = '((String)globalMap.get("tS3List_1_CURRENT_KEY"))'
    item.add("tS3Get", "", last, "ITERATE", KEY=key, FILE=f'"down/" + {key}', **shared)
    assert "hush" not in item.outcome()[1]
    item.run()
    assert {path.as_posix(): read(path) for path in Path("down").rglob("*") if path.is_file()} == {"down/in/new/1": "a"}


def test_a_directory_search(port):  # noqa: F811
    item = Item()
    item.context(filter="(uid=u*)")
    server = {"HOST": q("127.0.0.1"), "PORT": port, "BASEDN": q("dc=example,dc=org"), "PROTOCOL": "LDAP"}
    item.save(
        item.add("tLDAPInput", "uid mail", FILTER="context.filter", MULTI_VALUE_SEPARATOR=q(","), LIMIT=2, **server)
    )
    item.run()
    assert read("out.csv") == "u0;a0@example.org,b0@example.org\nu1;a1@example.org,b1@example.org\n"
