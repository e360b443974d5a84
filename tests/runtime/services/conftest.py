"""Servers on loopback. Nothing here can reach another host, or the settings of whoever runs the tests."""

import json
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith(("AWS_", "SSH_")) or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query = dict(parse_qsl(url.query))
        request = SimpleNamespace(method=self.command, path=url.path, query=query, headers=self.headers, body=body)
        self.server.seen.append(request)
        route = self.server.routes.get(url.path, self.server.routes.get("*", (404, "no such thing", {})))
        reply = route(request) if callable(route) else route
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A certificate for 127.0.0.1, from an authority that nobody trusts yet."""
    authority, folder = trustme.CA(), tmp_path_factory.mktemp("tls")
    certificate, context = authority.issue_cert("127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    return SimpleNamespace(context=context, folder=folder, option=f'ca_file="{folder}/ca.pem"')


def web_server(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.routes, server.seen, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.context.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web():
    yield from web_server()


@pytest.fixture
def other_web():
    yield from web_server()


@pytest.fixture
def secure_web(tls):
    yield from web_server(tls)
