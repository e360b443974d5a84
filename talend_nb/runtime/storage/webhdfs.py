"""fsspec's WebHDFS client, made to notice every failure."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import Any

from talend_nb.runtime.system.extras import library

_TIMEOUT = 60
_VERBS = {"RENAME": "rename", "MKDIRS": "make", "DELETE": "remove"}
_PORTS = {"webhdfs": 9870, "swebhdfs": 9871}


@lru_cache(maxsize=8)
def client(scheme: str, host: str, port: int | None, **login: Any) -> Any:
    """Those who log in alike share one, and so its open connections."""
    library("requests", "hdfs")
    from fsspec.implementations.webhdfs import WebHDFS

    class Checked(WebHDFS):
        def _call(self, op: str, method: str = "get", path: str | None = None, **more: Any) -> Any:
            answer = super()._call(op, method, path, **more)
            if op in _VERBS and not answer.json()["boolean"]:  # fsspec takes this for success
                raise OSError(f"HDFS refused to {_VERBS[op]} {path}")
            return answer

        def rmdir(self, path: str) -> None:
            self.rm(path)  # fsspec's does nothing

    store = Checked(host, port or _PORTS[scheme], use_https=scheme == "swebhdfs", skip_instance_cache=True, **login)
    request = partial(store.session.request, timeout=_TIMEOUT, verify=store.session.verify)

    def read(url: str) -> Any:
        """fsspec takes a data node's error for the content of the file."""
        (answer := request("GET", url)).raise_for_status()
        return answer

    store.session.request, store.session.get = request, read
    return store
