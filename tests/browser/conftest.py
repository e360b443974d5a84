import pytest

from tests.browser.jupyter import chromium, serving
from tests.support import missing


@pytest.fixture(scope="session")
def server():
    if not chromium():
        missing("Chromium")
    with serving() as running:
        yield running


@pytest.fixture
def folder(server, monkeypatch):
    """The folder of the test's notebook, which is the test's working directory too."""
    path = server.folder()
    monkeypatch.chdir(path)
    return path
