"""The notebook that loads a context from a file, and the script that it exports."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT, python, tjob, write

NOTEBOOK = ROOT / "notebooks" / "context_load.ipynb"


def test_the_notebook_runs():
    shutil.copytree(ROOT / "notebooks" / "data" / "config", "data/config")
    book = NotebookClient(nbformat.read(NOTEBOOK, 4), timeout=120, resources={"metadata": {"path": "."}}).execute()
    assert [line[:6] for line in "".join(o.text for o in book.cells[-1].outputs).splitlines()] == [
        "exit 0",
        "exit 4",
        "exit 4",
    ]


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "job.py"
    assert tjob("export", NOTEBOOK, path).returncode == 0
    return path


def test_a_good_file_is_loaded(script):
    write("data/config/Default.General.cfg", "tmpDir=/tmp\n")
    result = python(script)
    assert (result.returncode, result.stdout) == (0, "ContextLoadExample: tmpDir: /tmp\n")


def test_a_missing_file_dies_with_code_4(script):
    Path("data/config").mkdir(parents=True)
    result = python(script)
    assert (result.returncode, result.stdout) == (4, "")
    assert "Context file not found: data/config/Default.General.cfg" in result.stderr


@pytest.mark.parametrize("content", ["", "tmpDir=\n", 'tmpDir=""\n', "tmpDir=null\n"])
def test_a_missing_value_dies_with_code_4(script, content):
    write("data/config/Default.General.cfg", content)
    result = python(script)
    assert (result.returncode, result.stdout) == (4, "")
    assert "Context variable tmpDir is not set" in result.stderr
