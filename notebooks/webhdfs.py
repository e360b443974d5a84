"""A stand-in for a cluster: a WebHDFS server on loopback that keeps its files in a local folder.

It is written from Hadoop's "WebHDFS REST API" page, for the notebook and the tests. As on a cluster, the name node
redirects reads and writes to a data node on another port, and a rename that is not possible answers false.
"""

from __future__ import annotations

import json
import shutil
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

_PREFIX = "/webhdfs/v1"
_METHODS = {
    "GETFILESTATUS": "GET", "LISTSTATUS": "GET", "OPEN": "GET", "CREATE": "PUT", "MKDIRS": "PUT", "RENAME": "PUT",
    "APPEND": "POST", "DELETE": "DELETE",
}  # fmt: skip
_REDIRECTED = ("OPEN", "CREATE", "APPEND")


class Refused(Exception):
    """With the status, the name of Java's exception, and its message."""


class NameNode:
    """With a `token`, it asks for that delegation token."""

    def __init__(self, folder: str | Path, token: str | None = None):
        self.folder, self.token = Path(folder).absolute(), token
        self.folder.mkdir(parents=True, exist_ok=True)
        self.failing: set[str] = set()
        """Operations that are to fail from now on."""
        self.seen: Counter[str] = Counter()
        """Operations, users, and the connections to the name node."""
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), type("Node", (_Handler,), {"node": self})) for _ in "nd"]
        self.uri = f"webhdfs://127.0.0.1:{self.servers[0].server_port}"
        for server in self.servers:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self) -> NameNode:
        return self

    def __exit__(self, *_: object) -> None:
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def place(self, path: str) -> Path:
        if not path.startswith("/") or {".", ".."} & set(path.split("/")) or ":" in path:
            raise Refused(400, "IllegalArgumentException", f"Invalid path name {path}")
        return self.folder / path.lstrip("/")

    def do(self, op: str, path: str, query: dict[str, str], body: bytes) -> Any:
        place = self.place(path)
        if op in self.failing and op != "RENAME":
            raise Refused(403, "IOException", f"Could not complete {op} of {path}")
        if op in ("GETFILESTATUS", "LISTSTATUS", "OPEN", "APPEND") and not place.exists():
            raise Refused(404, "FileNotFoundException", f"File does not exist: {path}")
        if op in ("CREATE", "MKDIRS") and any(parent.is_file() for parent in place.parents):
            raise Refused(403, "ParentNotDirectoryException", f"{path} (is not a directory)")
        return getattr(self, f"_{op.lower()}")(place, query, body)

    def _getfilestatus(self, place: Path, *_: object) -> object:
        return {"FileStatus": _status(place, "")}

    def _liststatus(self, place: Path, *_: object) -> object:
        inside = [_status(one, one.name) for one in sorted(place.iterdir())] if place.is_dir() else [_status(place, "")]
        return {"FileStatuses": {"FileStatus": inside}}

    def _open(self, place: Path, query: dict[str, str], _: bytes) -> bytes:
        with place.open("rb") as file:
            file.seek(int(query.get("offset", 0)))
            return file.read(int(query.get("length", -1)))

    def _create(self, place: Path, query: dict[str, str], body: bytes) -> bytes:
        if place.is_dir() or (place.exists() and query.get("overwrite") != "true"):
            raise Refused(403, "FileAlreadyExistsException", f"{place.name} already exists")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(body)
        return b""

    def _append(self, place: Path, _: object, body: bytes) -> bytes:
        with place.open("ab") as file:
            file.write(body)
        return b""

    def _mkdirs(self, place: Path, *_: object) -> object:
        if place.is_file():
            raise Refused(403, "FileAlreadyExistsException", f"Path is not a directory: {place.name}")
        place.mkdir(parents=True, exist_ok=True)
        return {"boolean": True}

    def _rename(self, place: Path, query: dict[str, str], _: bytes) -> object:
        target = self.place(query["destination"])
        target = target / place.name if target.is_dir() else target
        possible = place.exists() and not target.exists() and target.parent.is_dir() and "RENAME" not in self.failing
        if possible:
            place.rename(target)
        return {"boolean": possible}

    def _delete(self, place: Path, query: dict[str, str], _: bytes) -> object:
        if place == self.folder or not place.exists():
            return {"boolean": False}
        if place.is_dir() and any(place.iterdir()) and query.get("recursive") != "true":
            raise Refused(403, "PathIsNotEmptyDirectoryException", f"{place.name} is non empty")
        shutil.rmtree(place) if place.is_dir() else place.unlink()
        return {"boolean": True}


def _status(place: Path, suffix: str) -> dict[str, object]:
    facts, is_file = place.stat(), place.is_file()
    return {
        "pathSuffix": suffix,
        "type": "FILE" if is_file else "DIRECTORY",
        "length": facts.st_size * is_file,
        "modificationTime": facts.st_mtime_ns // 1_000_000,
        "permission": "644" if is_file else "755",
    }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    node: NameNode

    def setup(self) -> None:
        super().setup()
        self.node.seen["connections"] += self.server is self.node.servers[0]

    def handle_one(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        node, query = self.node, dict(parse_qsl(url.query))
        op = query.get("op", "").upper()
        try:
            if not url.path.startswith(_PREFIX) or _METHODS.get(op) != self.command:
                raise Refused(400, "IllegalArgumentException", f'Invalid value for webhdfs parameter "op": {op}')
            if node.token and query.get("delegation") != node.token:
                raise Refused(401, "SecurityException", "Failed to obtain user group information")
            if op in _REDIRECTED and self.server is node.servers[0]:
                return self.answer(307, b"", Location=f"http://127.0.0.1:{node.servers[1].server_port}{self.path}")
            node.seen.update([op, f"user {query.get('user.name')}"])
            result = node.do(op, unquote(url.path.removeprefix(_PREFIX)) or "/", query, body)
        except Refused as refused:
            status, exception, message = refused.args
            return self.answer(status, {"RemoteException": {"exception": exception, "message": message}})
        return self.answer(201 if op == "CREATE" else 200, result)

    do_GET = do_PUT = do_POST = do_DELETE = handle_one

    def answer(self, status: int, content: object, **headers: str) -> None:
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass
