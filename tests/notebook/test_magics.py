import base64
import gc
import os
import re
import subprocess
import sys
import threading
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import nbclient
import nbformat
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.utils.capture import capture_output
from ipywidgets.widgets import widget

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.support import python, read, wait_for, write

JOB = """\
context:
    least = 100
orders = tFileInputDelimited(path="orders.csv")
large = tFilterRow(orders):
    where amount >= context.least
save = tFileOutputDelimited(large, path="out/large.csv")
"""


def execute(shell, cell):
    with capture_output() as shown:
        result = shell.run_cell(cell)
    return result.error_in_exec, shown


def test_a_cell_binds_its_job_and_writes_nothing(shell):
    error, shown = execute(shell, f"%%tjob demo\n{JOB}")
    assert error is None
    assert list(shell.user_ns["demo"].df("large")["id"]) == [1, 3]
    assert not Path("out").exists()
    assert "application/vnd.jupyter.widget-view+json" in shown.outputs[0].data


def test_run_writes_and_counts_and_logs(shell):
    _, shown = execute(shell, f"%%tjob demo --run --context_param least=200\n{JOB}")
    assert read("out/large.csv").count("\n") == 2
    assert "large: tFilterRow <- orders (4 rows)" in shown.outputs[-1].data["text/plain"]
    log = shell.run_line_magic("tjob", "log SELECT job_name, processing_state, rows_affected FROM job_log")
    assert log.values.tolist() == [["demo", "COMPLETED", 1]]


@pytest.mark.parametrize("fault", ["amout >= 1", "CAST('x' || id AS int) > 1"])
def test_a_failure_under_run_raises_without_a_traceback(shell, fault):
    error, shown = execute(shell, f"%%tjob demo --run\n{JOB.replace('amount >= context.least', fault)}")
    assert isinstance(error, JobError)
    assert "demo, line" in shown.stdout
    assert "Traceback" not in shown.stdout + shown.stderr


def test_a_job_with_errors_is_drawn_with_them(shell):
    error, shown = execute(shell, f"%%tjob demo\n{JOB.replace('amount', 'amout')}")
    assert error is None
    assert 'demo, line 6: orders has no column "amout"' in shown.outputs[-1].data["text/plain"]


@pytest.mark.parametrize("cell", ["%%tjob blank", "%%tjob blank\n", "\n%%tjob blank\n\n"])
def test_an_empty_cell_is_an_empty_job(shell, cell):
    assert execute(shell, cell)[0] is None
    assert shell.user_ns["blank"].check() == []


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%tjob\nx", "NAME"),
        ("%%tjob a-b\nx", "cannot name a job"),
        ("%tjob exprot a b", 'Did you mean "export"?'),
        ("%tjob export nothing x.py", 'no job "nothing"'),
        ("%tjob load nothing.tjob", "cannot be read"),
    ],
)
def test_a_wrong_magic_line_is_explained(shell, cell, words):
    error, _ = execute(shell, cell)
    assert isinstance(error, JobError)
    assert words in str(error)


def test_export_writes_a_script_that_runs(shell):
    execute(shell, f"%%tjob demo\n{JOB}")
    execute(shell, '%tjob export demo "my job.py"')
    assert python("my job.py").returncode == 0
    assert read("out/large.csv").count("\n") == 3


def test_the_static_picture_has_the_graph_and_rows_as_text(shell):
    write("odd.csv", "<b>x</b>\n<script>alert(1)</script>\n")
    _, shown = execute(shell, '%%tjob demo\nodd = tFileInputDelimited(path="odd.csv", label="<i>&")')
    html = shown.outputs[-1].data["text/html"]
    image = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', html)[1]))
    assert list(image.itertext()) == ["<i>&", "tFileInputDelimited"]
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<b>x" not in html


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("x = tSort", "tSortRow"),
        ("x = tLogRow(la", "large"),
        ("x = tLogRow(large.r", "large.reject"),
        ("x = tLogRow(large, mo", "mode="),
        ("x = tLogRow(large, mode=", '"table"'),
        ('x = tFileInputDelimited(path="cus', "customers.csv"),
        ('x = tFileInputDelimited(path="${con', "context.least"),
        ("x = tSortRow(large):\n    by disc", "discount"),
        ("x = tSortRow(large):\n    by regexp_rep", "regexp_replace"),
        ("x = tMap(large):\n    lookup orders(jo", "join="),
        ("x = tMap(large):\n    lookup orders:\n        id = 1\n    output o:\n        y = orders.am", "orders.amount"),
        ("x = tSortRow(large):\n    by StringHandling.UP", "StringHandling.UPCASE"),
        ("OnSubjobO", "OnSubjobOk"),
        ("OnSubjobOk orders -> sa", "save"),
        ("schema s:\n    id: big", "bigint"),
    ],
)
def test_tab_completes(shell, typed, expected):
    cell = f"%%tjob demo\n{JOB}{typed}"
    with provisionalcompleter():
        found = list(shell.Completer.completions(cell, len(cell)))
    [match] = [one for one in found if one.text == expected]
    assert expected.startswith(cell[match.start :])
    assert "print" not in [one.text for one in found]


def test_loading_the_extension_imports_nothing_heavy():
    code = "import sys, IPython; IPython.InteractiveShell.instance().run_cell('%load_ext talend_nb').raise_error();"
    result = python("-c", code + "print({'duckdb', 'pandas', 'pyarrow', 'sqlglot', 'ipywidgets'} & set(sys.modules))")
    assert result.stdout.strip() == "set()"


def test_a_terminal_gets_text(workdir, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(workdir / ".ipython"))
    command = [sys.executable, "-m", "IPython", "--ext", "talend_nb", "-c", f"%%tjob demo --run\n{JOB}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "demo COMPLETED" in result.stdout


def test_run_all_stops_at_a_failed_run():
    cells = ["%load_ext talend_nb", f"%%tjob good --run\n{JOB}", f"%%tjob bad --run\n{JOB}x = tNone()", "print(1)"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="tNone"):
        nbclient.NotebookClient(notebook).execute()
    assert "good COMPLETED" in notebook.cells[1].outputs[-1].data["text/plain"]
    assert notebook.cells[3].outputs == []


def test_a_thousand_executions_leak_nothing(shell):
    def held():
        gc.collect()
        connections = sum(isinstance(one, duckdb.DuckDBPyConnection) for one in gc.get_objects())
        return len(widget._instances), threading.active_count(), connections, len(os.listdir("/dev/fd"))

    def repeat(times):
        for number in range(times):
            line = "%%tjob demo --run" if number % 50 == 0 else "%%tjob demo"
            assert execute(shell, f"{line}\n{JOB.replace('100', str(number))}")[0] is None

    repeat(50)
    before = held()
    repeat(1000)
    wait_for(lambda: all(now <= earlier + 2 for now, earlier in zip(held(), before, strict=True)))


def test_an_item_goes_into_the_cell_with_its_flags_and_room_for_what_was_added(shell):
    item = Item()
    item.context("prod", folder="x")
    split = item.add("tExtractDelimitedFields", "a b", item.rows("line", "1,2"), FIELD="line", FIELDSEPARATOR=q(","))
    item.add("tLogRow", after=split)
    assert execute(shell, f"%tjob load {item.store()} --context prod")[0] is None
    assert shell.rl_next_input.startswith("%%tjob job --context prod\n")
    places = [(int(x), int(y)) for x, y in re.findall(r"= (\d+), (\d+)\n", shell.rl_next_input)]
    assert len(places) > 3
    assert all(y == 0 and x - before >= 170 for (before, _), (x, y) in pairwise(places))


def test_an_exported_script_is_loaded_and_cannot_be_edited(shell):
    execute(shell, f"%%tjob demo\n{JOB}")
    execute(shell, "%tjob export demo demo.py")
    del shell.user_ns["demo"]
    assert execute(shell, "%tjob load demo.py --run")[0] is None
    assert shell.user_ns["demo"].text.startswith(JOB)
    assert read("out/large.csv").count("\n") == 3
    [*_, view] = shell.magics_manager.magics["cell"]["tjob"].__self__.cells.views.values()
    with pytest.raises(JobError, match="cannot be edited"):
        view.editor.stored_in.write("")
