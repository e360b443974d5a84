"""One notebook serves all these tests. Each starts by putting its job into the cell, as typing would."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.jupyter import middle, until, write_notebook
from tests.samples import write_samples
from tests.support import read, write

JOB = """\
%%tjob demo
# kept 😀
orders = tFileInputDelimited(path="orders.csv")
large = tFilterRow(orders):
    where amount >= 100
save = tFileOutputDelimited(large, path="out/large.csv")
done = tWarn(message="done")
"""


@pytest.fixture(scope="module")
def opened(server):
    path = write_notebook(server.folder() / "demo.ipynb", "%load_ext talend_nb", JOB, "# the next cell")
    with server.open(path) as notebook:
        notebook.run_all()
        notebook.editor(1)
        yield notebook


@pytest.fixture
def notebook(opened, monkeypatch):
    monkeypatch.chdir(opened.path.parent)
    write_samples()
    return opened


@pytest.fixture
def editor(notebook):
    editor = notebook.execute(1, JOB)
    editor.rows("save")
    return editor


@pytest.fixture
def press(notebook):
    return notebook.page.keyboard.press


def test_typing_in_the_cell_and_editing_on_the_canvas_take_turns(notebook, editor, press):
    notebook.page.locator(".jp-Cell .cm-content", has_text="%%tjob").click()
    press("Control+End")
    notebook.page.keyboard.insert_text("show = tLogRow(large.reject)\n")
    editor.click("large show")
    assert [row[0] for row in editor.rows("large.reject")] == ["2", "4"]
    editor.click("orders")
    press("F2")
    editor.answer("sales")
    typed = JOB + "show = tLogRow(large.reject)\n"
    notebook.holds(1, typed.replace("orders =", "sales =").replace("(orders)", "(sales)"))
    press("Control+z")
    notebook.holds(1, typed)
    press("Control+y")
    notebook.holds(1, "sales =")


def test_keys_on_the_canvas_never_reach_the_notebook(notebook, editor, press):
    editor.click("done")
    for key in ("d", "d", "Escape", "x", "Escape", "Delete"):
        press(key)
    notebook.holds(1, JOB.replace('done = tWarn(message="done")\n', ""))
    until(lambda: "done" not in notebook.source(1))
    assert notebook.source(2) == "# the next cell"
    press("Control+s")
    until(lambda: "tWarn" not in read(notebook.path).partition('"source"')[2].partition("%%tjob")[2])


def test_components_are_moved_together_and_tidied(notebook, editor):
    (left, top), (right, _) = editor.at("orders"), editor.at("large")
    notebook.page.keyboard.down("Shift")
    editor.drag((left - 50, top - 35), (right + 50, top + 65))
    notebook.page.keyboard.up("Shift")
    editor.drag((left, top), (left, top + 44))
    notebook.holds(1, "layout:")
    assert re.fullmatch(re.escape(JOB) + r"\nlayout:\n    orders = 0, (\d+)\n    large = 170, \1\n", notebook.source(1))
    editor.button("Tidy the layout").click()
    until(lambda: notebook.source(1) == JOB)


def test_a_component_is_dropped_on_a_link_and_given_a_key(notebook, editor):
    editor.drop("tSortRow", editor.at("large save"))
    editor.form("sort1").get_by_role("button", name="amount").click()
    notebook.holds(1, "sort1 = tSortRow(large.filter):\n    by amount\n")
    notebook.holds(1, "tFileOutputDelimited(sort1, path")
    body = editor.form("sort1").get_by_label("Body")
    expect(body).to_have_value("by amount")
    body.press("End")
    body.press_sequentially(" desc\nby idd")
    expect(editor.form("sort1")).to_contain_text('no column "idd"')
    body.press("Backspace")
    body.press("Control+Enter")
    notebook.holds(1, "    by amount desc\n    by id\n")
    until(lambda: [row[0] for row in editor.rows("sort1")] == ["3", "1"])


def test_links_triggers_and_refusals(notebook, editor):
    editor.link("save", "orders")
    expect(editor.root.get_by_role("alert")).to_contain_text("takes no input")
    editor.link("orders", "done", "RunIf", handle=".tj-handle.tj-trigger")
    editor.answer("save.NB_LINE > 0")
    notebook.holds(1, JOB + "RunIf orders -> done when save.NB_LINE > 0\n")
    editor.click("large save", button="right")
    editor.choose("Take the rows of reject")
    notebook.holds(1, "tFileOutputDelimited(large.reject, ")
    assert editor.cy("cy.edges().map(edge => edge.data('kind')).sort()") == ["main", "reject", "trigger"]


def test_the_keyboard_alone_copies_links_and_disables(notebook, editor, press):
    editor.root.focus()
    for key in ("ArrowRight", "ArrowRight", "Control+c"):
        press(key)
    expect(editor.root).to_contain_text("Copied 1 component")
    press("Control+v")
    notebook.holds(1, "large2 = tFilterRow(orders):\n    where amount >= 100\n")
    editor.at("large2")
    press(">")
    editor.answer("done")
    expect(editor.root.get_by_role("menuitem").first).to_be_focused()
    press("Enter")
    notebook.holds(1, "tWarn(large2.filter, ")
    press("Control+/")
    notebook.holds(1, "large2 = tFilterRow(orders, enabled=false)")


def test_a_faulty_component_wears_its_message(notebook):
    editor = notebook.execute(1, JOB.replace("amount", "amout"))
    until(lambda: editor.cy("cy.$id('large').data('mark')") == "FAULTY")
    notebook.page.mouse.move(*editor.at("large"), steps=3)
    expect(editor.root.locator(".tj-tip")).to_contain_text('Did you mean "amount"?')
    editor.click("orders")
    assert len(editor.rows("orders")) == 4


def test_the_schema_editor(notebook, editor, press):
    editor.click("orders")
    editor.tab("Schema")
    editor.button("Use the inferred schema").click()
    notebook.holds(1, "    id: bigint\n")
    editor.form("orders").get_by_label("type of id", exact=True).fill("smallint")
    press("Enter")
    editor.button("Remove discount").click()
    until(lambda: "discount" not in notebook.source(1))
    assert "    id: smallint\n" in notebook.source(1)
    until(lambda: editor.columns().get("id") == "smallint")


def test_the_grid_pages_sorts_filters_and_keeps_markup_as_text(notebook, editor):
    markup = "<img src=x onerror=window.hit=1><script>window.hit=1</script>"
    write("many.csv", f'n,{markup}\n0,""\n1,\n' + "".join(f"{n},{markup}\n" for n in range(2, 3000)))
    editor = notebook.execute(
        1, f'%%tjob demo\nmany = tFileInputDelimited(path="many.csv", label="{markup}")\nlog = tLogRow(many)'
    )
    assert editor.rows("log")[:3] == [["0", "empty"], ["1", "null"], ["2", markup]]
    expect(editor.root).to_contain_text("Figures are from the first 1,000 rows")
    editor.button("Next page").click()
    expect(editor.root).to_contain_text("51–100 of 3,000 rows")
    expect(editor.root).not_to_contain_text("Figures are from")
    expect(editor.root.locator(".tj-figures").first).to_contain_text("3,000 distinct")
    for way in ("ascending", "descending"):
        editor.button("n").click()
        expect(editor.root.locator(".tj-column").first).to_have_attribute("aria-sort", way)
    assert editor.rows("log")[0][0] == "2999"
    editor.root.get_by_label("Filter rows").fill("1234")
    until(lambda: [row[0] for row in editor.rows("log")] == ["1234"])
    editor.root.locator("td").first.click()
    expect(editor.root).to_contain_text("n comes from many.n")
    assert editor.cy("cy.$('.traced').length") == 3
    assert notebook.page.evaluate("window.hit") is None


def test_a_run_is_stopped_and_a_job_exported_from_the_toolbar(notebook):
    contexts = "context:\n    nap = 0\ncontext slow:\n    nap = 60\n"
    editor = notebook.execute(1, f"{JOB}{contexts}wait = tSleep(seconds=`context.nap`)\n")
    editor.root.get_by_label("Context").select_option("slow")
    editor.button("Run").click()
    until(lambda: editor.cy("cy.$id('wait').data('mark')") == "RUNNING")
    expect(editor.root.get_by_role("progressbar")).to_be_visible()
    assert editor.links()["large save"] == "filter\n2 rows"
    editor.button("Stop").click()
    expect(editor.root.locator(".tj-status")).to_contain_text("Stopped")
    editor.button("Export").click()
    editor.answer("job.py")
    until(Path("job.py").exists)


def test_a_joblet_opens_on_the_canvas(notebook):
    joblet = "joblet Large(rows):\n    f = tFilterRow(rows):\n        where amount > 50\n    output kept = f\n"
    editor = notebook.execute(1, f"{JOB}{joblet}good = Large(orders)\n")
    editor.click("good", click_count=2)
    editor.click("f")
    assert (editor.components(), len(editor.rows("f.filter"))) == (["f", "rows"], 3)
    editor.button("demo").click()
    editor.at("good")


def test_a_file_is_edited_like_a_cell(notebook, press):
    text = JOB.partition("\n")[2]
    write("job.tjob", text)
    editor = notebook.execute(1, "%tjob load job.tjob")
    editor.click("done")
    press("Delete")
    until(lambda: read("job.tjob") == text.replace('done = tWarn(message="done")\n', ""))
    assert notebook.source(1) == "%tjob load job.tjob"


def test_edits_that_cannot_reach_the_cell_are_held_and_offered(notebook, press):
    source = f"get_ipython().run_cell_magic('tjob', 'demo', {JOB.partition(chr(10))[2]!r})"
    editor = notebook.execute(1, source)
    editor.click("done")
    press("Delete")
    expect(editor.button("Copy the text")).to_be_visible()
    assert notebook.source(1) == source


def test_a_context_variable_is_added(notebook, editor, press):
    editor.tab("Variables")
    editor.button("Variable").click()
    editor.answer("least")
    editor.root.get_by_label("least in Default").fill("100")
    press("Enter")
    notebook.holds(1, "context:\n    least = 100\n")


def test_the_mapper_makes_variables_conditions_and_outputs(notebook, press):
    editor = notebook.execute(1, JOB + "m = tMap(orders)\n")
    editor.click("m", click_count=2)
    editor.map("main", "amount", "var")
    editor.button("Output").click()
    editor.answer("out")
    editor.table("output:out").get_by_role("button", name="Map by name").click()
    editor.entry("output:out", "discount").wait_for()
    editor.entry("var", "amount").locator(".tj-grab").drag_to(editor.entry("output:out", "discount"))
    editor.table("output:out").get_by_role("button", name="Add a condition").click()
    notebook.page.keyboard.type("orders.idd > 1")
    expect(editor.root.locator(".tj-outcome")).to_contain_text('Did you mean "id"?')
    editor.root.get_by_label("Expression").fill("orders.id > 1")
    press("Enter")
    notebook.holds(1, "    var:\n        amount = orders.amount\n    output out:\n        where orders.id > 1\n")
    notebook.holds(1, "        orders.amount\n        discount = Var.amount\n")
    expect(editor.root.locator(".tj-lines path")).to_have_count(7)


def test_a_cell_that_runs_shows_its_progress_and_is_stopped_by_an_interrupt(notebook, editor):
    source = JOB.replace("demo", "demo --run") + "wait = tSleep(seconds=60)\n"
    notebook.page.evaluate(
        """(source) => {
            jupyterapp.shell.currentWidget.model.cells.get(1).sharedModel.setSource(source);
            jupyterapp.commands.execute("notebook:run-cell");
        }""",
        source,
    )
    expect(editor.root.get_by_role("progressbar")).to_be_visible()
    until(lambda: editor.links()["large save"] == "filter\n2 rows")
    notebook.command("notebook:interrupt-kernel")
    expect(editor.root.locator(".tj-status")).to_contain_text("Stopped")
    expect(notebook.page.locator(".jp-RenderedText", has_text="the run was stopped")).not_to_contain_text("Traceback")


def test_tab_completes_in_the_cell(notebook, editor, press):
    notebook.page.locator(".jp-Cell .cm-content", has_text="%%tjob").click()
    press("Control+End")
    notebook.page.keyboard.insert_text("x = tLogRow(large.rej")
    press("Tab")
    notebook.page.locator(".jp-Completer-item", has_text="large.reject").wait_for()
    press("Enter")
    notebook.holds(1, "x = tLogRow(large.reject")


def test_a_drag_outlasts_an_answer_that_arrives_during_it(notebook):
    editor = notebook.execute(1, JOB + "m = tMap(orders):\n    output out:\n        orders.id\n")
    editor.click("m", click_count=2)
    start, end = middle(editor.entry("main", "amount")), middle(editor.table("output:out").locator(".tj-landing"))
    mouse, cell = notebook.page.mouse, "jupyterapp.shell.currentWidget.model.cells.get(1).sharedModel"
    mouse.move(*start)
    mouse.down()
    notebook.page.evaluate(f"{cell}.setSource({cell}.getSource().replace('100', '1oo'))")
    until(lambda: editor.cy("cy.$id('large').data('mark')") == "FAULTY")
    mouse.move(*end, steps=6)
    mouse.move(*end)
    mouse.up()
    notebook.holds(1, "        orders.id\n        orders.amount\n")


def test_full_screen(notebook, editor):
    editor.button("Full screen").click()
    until(lambda: editor.root.bounding_box()["height"] == notebook.page.viewport_size["height"])
    editor.click("orders")
    assert len(editor.rows("orders")) == 4
    editor.button("Full screen").click()
    until(lambda: notebook.page.evaluate("document.fullscreenElement") is None)


def test_the_canvas_follows_the_theme(notebook, editor):
    def brightness():
        return int(re.search(r"\d+", editor.cy("cy.$id('orders').style('color')"))[0])

    assert brightness() < 100
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    until(lambda: brightness() > 200)
    notebook.command("apputils:change-theme", theme="JupyterLab Light")
    until(lambda: brightness() < 100)
