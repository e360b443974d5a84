import asyncio
import hashlib
import threading
import time
from pathlib import Path

import pytest

from tests.runtime.services.support import failure, files_holding
from tests.support import job, python, read, rows, tjob, write

PASSWORD = "hunter2/@:%41"
CONTEXT = f'context:\n    pw: password = "{PASSWORD}"\n'


@pytest.fixture
def ftp(tmp_path_factory):
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler
    from pyftpdlib.ioloop import IOLoop
    from pyftpdlib.servers import FTPServer

    users, over = DummyAuthorizer(), threading.Event()
    users.add_user("u", PASSWORD, str(tmp_path_factory.mktemp("ftp")), perm="elradfmw")
    handler = type("Handler", (FTPHandler,), {"authorizer": users, "auth_failed_timeout": 0})
    server = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop())

    def serve():
        while not over.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    (thread := threading.Thread(target=serve, daemon=True)).start()
    yield f"ftp://u:${{context.pw}}@127.0.0.1:{server.address[1]}"
    over.set()
    thread.join()


@pytest.fixture
def sftp(tmp_path_factory):
    import asyncssh

    class Door(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, user, password):
            return password == PASSWORD

        def public_key_auth_supported(self):
            return True

        def validate_public_key(self, user, key):
            allowed = Path.home() / ".ssh/authorized_keys"
            return allowed.exists() and key == asyncssh.read_public_key(allowed)

    async def start():
        def files(channel):
            return asyncssh.SFTPServer(channel, chroot=bytes(folder))

        return await asyncssh.create_server(
            Door, "127.0.0.1", 0, server_host_keys=[key], sftp_factory=files, gss_host=None
        )

    key, folder = asyncssh.generate_private_key("ssh-ed25519"), tmp_path_factory.mktemp("sftp")
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(start(), loop).result()
    write(Path.home() / ".ssh/known_hosts", f"[127.0.0.1]:{server.get_port()} {key.export_public_key().decode()}")
    yield f"sftp://u:${{context.pw}}@127.0.0.1:{server.get_port()}"
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture(scope="module")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_endpoint, isolated, monkeypatch, tmp_path):
    import fsspec.config
    import requests

    settings = {"ENDPOINT_URL": s3_endpoint, "ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy"}
    for name, value in {**settings, "DEFAULT_REGION": "us-east-1"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": s3_endpoint})
    bucket = tmp_path.name.replace("_", "-")
    requests.put(f"{s3_endpoint}/{bucket}").raise_for_status()
    return f"s3://{bucket}"


@pytest.fixture
def other(tmp_path_factory):
    """Stands for the file systems that fsspec opens by itself."""
    return f"local://{tmp_path_factory.mktemp('other').as_posix()}"


@pytest.fixture(params=["ftp", "sftp", "s3", "other"])
def root(request):
    return request.getfixturevalue(request.param)


def saving(path, content, kind="Delimited", options=""):
    write("in.csv", "id\n" + content)
    source = 'a = tFileInputDelimited(path="in.csv"):\n    id: int\n'
    return f'{CONTEXT}{source}b = tFileOutput{kind}(a, path="{path}"{options})'


def loaded(path, kind="Delimited", options=""):
    return rows(f'{CONTEXT}a = tFileInput{kind}(path="{path}"{options})', "a")


def test_formats_go_there_and_back(root):
    for kind, end in {"Delimited": "csv.zip", "Parquet": "parquet", "Excel": "xlsx", "JSON": "json.gz"}.items():
        job(saving(path := f"{root}/new/é [1].{end}", "1\n2\n", kind)).run()
        assert loaded(path, kind) == [(1,), (2,)]


def test_old_parts_of_a_split_go(root):
    for content in ("1\n2\n3\n", "9\n"):
        job(saving(f"{root}/d/o.csv", content, options=", split_every=1")).run()
    assert loaded(f"{root}/d/*") == [(9,)]


def test_replacing_appending_failing_and_patterns(root):
    for name, content, options in [("a", "9\n", ""), ("a", "1\n", ""), ("a", "2\n", ", append=true"), ("b", "3\n", "")]:
        job(saving(f"{root}/d/{name}.csv", content, options=options)).run()
    assert "line 3" in failure(saving(f"{root}/d/a.csv", "4\nx\n"))
    found = loaded(f"{root}/d/*", options=', filename="f"')
    name = root.replace("u:${context.pw}@", "")
    assert found == [(1, f"{name}/d/a.csv"), (2, f"{name}/d/a.csv"), (3, f"{name}/d/b.csv")]
    assert "no file matches" in failure(f'{CONTEXT}a = tFileInputDelimited(path="{root}/d/gone.csv")')
    assert files_holding("hunter2") == []


def test_an_unknown_or_changed_host_key_is_refused(sftp):
    import asyncssh

    known = Path.home() / ".ssh/known_hosts"
    other = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
    known.write_text(f"{known.read_text().split()[0]} {other}")
    assert "does not match" in failure(saving(f"{sftp}/a.csv", "1\n"))
    known.unlink()
    assert "known_hosts" in failure(saving(f"{sftp}/a.csv", "1\n"))


def test_a_password_in_a_url_is_shown_nowhere(ftp, monkeypatch):
    text = saving(ftp.replace("${context.pw}", "hunter3") + "/a.csv", "1\n").removeprefix(CONTEXT)
    message = failure(text)
    assert "530" in message
    assert "hunter" not in message
    job(text).export("job.py")
    assert files_holding("hunter") == []
    monkeypatch.setenv("TJOB_B_SECRET", PASSWORD)
    assert python("job.py").returncode == 0
    assert loaded(f"{ftp}/a.csv") == [(1,)]


def do(*lines):
    return job(CONTEXT + "\n".join(f"n{n} = {line}" for n, line in enumerate(lines))).run()


def listing(folder, options=""):
    text = f'l = tFileList(directory="{folder}", recursive=true{options})\nw = tWarn(message="${{l.CURRENT_FILE}}")'
    return [message.text for message in job(f"{CONTEXT}{text}\nIterate l -> w").run().messages]


def test_files_are_copied_moved_and_removed(root):
    write("up/a [1].csv", "id\n1\n22\n")
    write("up/deep/b.csv", "id\n3\n")
    do(
        f'tFileCopy(path="up", destination="{root}/in")',
        f'tFileCopy(path="{root}/in/up/a [1].csv", destination="{root}/done", rename="c.csv", move=true)',
        f'tFileTouch(path="{root}/done/ready")',
        f'tFileTouch(path="{root}/done/c.csv")',
        f'tFileCopy(path="{root}/in/up", destination="down", move=true)',
        f'tFileArchive(path="{root}/done", destination="{root}/done/all.zip")',
        f'tFileUnarchive(path="{root}/done/all.zip", destination="{root}/again")',
    )
    assert read("down/up/deep/b.csv") == "id\n3\n"
    assert listing(root) == ["c.csv", "ready", "all.zip", "c.csv", "ready"]
    assert listing(f"{root}/done/", ', order="size"') == ["ready", "c.csv", "all.zip"]
    assert loaded(f"{root}/again/c.csv") == [(1,), (22,)]
    [facts] = rows(f'{CONTEXT}p = tFileProperties(path="{root}/done/c.csv", md5=true)', "p")
    assert (facts[2], facts[4], facts[7]) == ("c.csv", 8, hashlib.md5(b"id\n1\n22\n").hexdigest())
    assert abs(facts[5] / 1000 - time.time()) < 600
    copy = f'{CONTEXT}c = tFileCopy(path="{root}/done/c.csv", move=true, destination="{root}/'
    assert "exists already" in failure(f'{copy}again", overwrite=false)')
    assert "itself" in failure(f'{copy}x/../done/")')
    assert "is a folder" in failure(f'{CONTEXT}d = tFileDelete(path="{root}/done")')
    if not root.startswith("local"):
        assert "not removed" in failure(f'{CONTEXT}d = tFileDelete(path="{root}/done/..", folder=true)')
    run = do(
        f'tFileDelete(path="{root}/done", folder=true)',
        f'tFileDelete(path="{root}/again/ready")',
        f'tFileExist(path="{root}/done")',
        f'tFileExist(path="{root}/again")',
        f'tFileRowCount(path="{root}/again/c.csv")',
        'tWarn(message="${n2.EXISTS} ${n3.EXISTS} ${n4.COUNT}")',
    )
    assert run.messages[-1].text == "false true 3"
    assert listing(root) == ["c.csv"]


def test_listed_paths_hold_no_password_and_can_be_read_after_a_resume(root):
    for name, content in [("a", "1\n"), ("b", "2\n")]:
        job(saving(f"{root}/in/{name}.csv", content)).run()
    text = f"""{CONTEXT}
l = tFileList(directory="{root}/in", mask="*.csv")
a = tFileInputDelimited(path="${{l.CURRENT_FILEPATH}}")
b = tFileOutputDelimited(a, path="all.csv", append=true)
gate = tFileRowCount(path="${{l.CURRENT_FILE}}")
Iterate l -> a checkpoint
OnSubjobOk a -> gate
"""
    path = write(Path.home() / "job.tjob", text)
    write("a.csv", "")
    assert "b.csv" in tjob("run", path).stderr
    write("b.csv", "")
    result = tjob("run", path, "--resume")
    assert read("all.csv").split() == ["id", "1", "2"], result.stderr
    assert files_holding("hunter2") == []


def test_a_link_on_a_server_is_removed_alone(sftp, tmp_path_factory):
    folder = max(tmp_path_factory.getbasetemp().glob("sftp[0-9]*"), key=lambda path: int(path.name[4:]))
    kept = write(folder / "kept/a.csv", "x")
    (folder / "link").symlink_to("kept")
    do(f'tFileDelete(path="{sftp}/link", folder=true)')
    assert list(folder.rglob("*")) == [kept.parent, kept]


def test_logging_in_with_a_key(sftp):
    import asyncssh

    url = sftp.replace(":${context.pw}", "")
    own = Path.home() / ".ssh/id_ed25519"
    asyncssh.generate_private_key("ssh-ed25519").write_private_key(own)
    assert url in failure(saving(f"{url}/a.csv", "1\n"))
    asyncssh.read_private_key(own).write_public_key(own.with_name("authorized_keys"))
    job(saving(f"{url}/a.csv", "1\n")).run()
    assert loaded(f"{url}/a.csv") == [(1,)]


def test_urls_that_name_no_file_system():
    assert "tFileFetch" in failure('d = tFileDelete(path="http://127.0.0.1:1/a.csv")')
    assert "not known" in failure('d = tFileDelete(path="nonesuch://a/b.csv")')


@pytest.mark.parametrize(("path", "destination"), [("in/a.csv", "in"), ("in", ""), ("in", "in/deep")])
def test_nothing_is_moved_onto_itself_by_another_name(path, destination):
    write("in/a.csv", "x")
    url = f"local://{Path.cwd().as_posix()}/{destination}"
    assert "itself" in failure(f'm = tFileCopy(path="{path}", destination="{url}/", move=true)')
    assert [(file.name, read(file)) for file in Path("in").rglob("*.*")] == [("a.csv", "x")]


def test_a_fetched_file_on_a_server_is_named_without_the_password(ftp, web):
    web.routes["/a.csv"] = "id\n1\n"
    text = f"""{CONTEXT}
get = tFileFetch(url="{web.url}/a.csv", directory="{ftp}/in")
a = tFileInputDelimited(path="${{get.PATH}}"):
    id: int
m = tMap(a):
    output out:
        a.id
        path = get.PATH
b = tFileOutputDelimited(m, path="out.csv")
OnSubjobOk get -> a
"""
    job(text).run()
    assert read("out.csv").split()[1] == f"1,{ftp.replace(':${context.pw}', '')}/in/a.csv"
