import asyncio
import threading
from pathlib import Path

import pytest

from tests.services.support import failure, files_holding
from tests.support import job, python, rows, write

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


@pytest.fixture(params=["ftp", "sftp", "s3"])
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


def test_a_component_for_local_files_refuses_a_url(ftp):
    assert "local path" in failure(f'{CONTEXT}d = tFileDelete(path="{ftp}/a.csv")')
