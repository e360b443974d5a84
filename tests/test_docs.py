"""The examples in the README and the docs run, and the generated pages are current."""

import os
import re
import runpy
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from talend_nb.language.files import split_cell
from tests.samples import write_samples
from tests.support import ROOT, job, python, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block[1], id=f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}")
        for page in PAGES
        if page.name != "components.md"  # tests/components/test_examples.py runs those
        if page.name != "tutorial.md"  # its blocks are the cells of one notebook
        for text in [page.read_text(encoding="utf-8")]
        for block in re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
    ]


@pytest.mark.parametrize("text", blocks("tjob"))
def test_a_job_runs(text):
    write_samples()
    _, body = split_cell(text) or ("", text)
    example = job(body, inputs={"df": pd.DataFrame({"id": [1, 2]})})
    assert example.run().state == "COMPLETED"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(code):
    write_samples()
    result = python(write("example.py", code))
    assert result.returncode == 0, result.stderr


def untimed(output):
    return re.sub(r" in [\d.]+ s", "", output).rstrip().splitlines()


def test_the_tutorial_prints_what_it_shows(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    steps = re.findall(r"^```(tjob|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.M | re.S)
    cells = [nbformat.v4.new_code_cell(code) for _, code, _ in steps]
    book = NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()
    for (language, code, shown), cell in zip(steps, book.cells, strict=True):
        printed = "".join(one.get("text") or one.data["text/plain"] for one in cell.outputs)
        if language == "python":
            assert untimed(printed) == untimed(shown), code
        else:
            assert not re.search(r"line \d+|Note:", printed), printed
    assert sum(bool(shown) for _, _, shown in steps) == text.count("```text")


def test_the_list_of_differences_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "differences.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run make docs"


def test_the_component_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "generate.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["reference"](), "run python docs/generate.py"
