import socket
from pathlib import Path

import pytest

from talend_nb import JobError
from talend_nb.components.registry import find
from tests.support import job


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def example(name):
    return job(find(name).example)


def failure(text, **choices):
    with pytest.raises(JobError) as caught:
        job(text).run(**choices)
    return str(caught.value)


def files_holding(secret):
    return [path for path in Path().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
