import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from talend_nb import load
from tests.browser.jupyter import until, write_notebook
from tests.samples import write_samples
from tests.support import read

BUILT = """\
%%tjob sales
orders = tFileInputDelimited(path="orders.csv")
customers = tFileInputDelimited(path="data/customers.csv")
enrich = tMap(orders):
    lookup customers(join="inner"):
        id = orders.customer_id
    output known:
        orders.id
        name = upper(customers.name)
    output unknown(catch="lookup"):
        orders.customer_id

good = tFileOutputDelimited(enrich.known, path="out/good.csv")
bad = tFileOutputDelimited(enrich.unknown, path="out/bad.csv")
"""
FILES = {"out/good.csv": "id,name\n1,ADA\n2,BLAISE\n4,ADA\n", "out/bad.csv": "customer_id\n99\n"}


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_job_is_built_with_the_mouse_and_lives_in_the_saved_notebook(server, folder, app):
    write_samples()
    path = write_notebook(folder / "build.ipynb", "%load_ext talend_nb", "%%tjob sales", "# the next cell")
    with server.open(path, app) as notebook:
        notebook.run_all()
        editor, keyboard = notebook.editor(1), notebook.page.keyboard
        expect(editor.root).to_contain_text("Start with a source")

        editor.drop("tFileInputDelimited", editor.spot(90, 70))
        editor.form("input1").get_by_role("button", name="Choose a file").click()
        editor.choose("orders.csv")
        assert len(editor.rows("orders")) == 4
        editor.drop("tFileInputDelimited", editor.spot(90, 190))
        editor.form("input1").get_by_role("button", name="Choose a file").click()
        editor.choose("data")
        editor.choose("customers.csv")
        editor.form("customers")

        notebook.page.mouse.click(*editor.spot(310, 70))
        keyboard.type("tMap\n")
        editor.at("map1")
        keyboard.press("F2")
        editor.answer("enrich")
        editor.link("orders", "enrich")
        editor.at("orders enrich")
        editor.link("customers", "enrich")
        editor.map("main", "customer_id", "lookup:customers", "id")
        editor.table("lookup:customers").get_by_label("join", exact=True).select_option("inner")
        editor.button("Output").click()
        editor.answer("known")
        editor.map("main", "id", "output:known")
        editor.map("lookup:customers", "name", "output:known")
        editor.entry("output:known", "name").locator(".tj-formula").click()
        keyboard.press("Control+a")
        keyboard.type("upper(customers.na")
        keyboard.press("Tab")
        keyboard.type(")")
        expect(editor.root.locator(".tj-outcome")).to_contain_text("BLAISE")
        keyboard.press("Enter")
        editor.button("Output").click()
        editor.answer("unknown")
        editor.table("output:unknown").get_by_role("button", name="join rejects").click()
        editor.table("output:unknown").get_by_role("button", name="join rejects", pressed=True).wait_for()
        editor.map("main", "customer_id", "output:unknown")

        for name, port, y in (("good", "known", 70), ("bad", "unknown", 190)):
            editor.drop("tFileOutputDelimited", editor.spot(540, y))
            editor.form("output1").get_by_label("path").fill(f"out/{name}.csv")
            keyboard.press("Enter")
            editor.link("enrich", name, port)
            editor.at(f"enrich {name}")

        editor.button("Run").click()
        expect(editor.root.locator(".tj-status")).to_contain_text("Completed")
        assert {name: read(name) for name in FILES} == FILES
        assert "1 row" in editor.links()["enrich bad"]
        places = editor.cy("cy.$('.component').map(node => [node.id(), node.position()]).sort()")

        counted = "bad: tFileOutputDelimited <- enrich (unknown, 1 row)"  # the picture follows a moment after the run
        until(lambda: counted in notebook.save().cells[1].outputs[-1].data["text/plain"])
        saved = notebook.save()
        assert saved.cells[1].source.partition("\nlayout:")[0] == BUILT
        assert [cell.source for cell in saved.cells[2:3]] == ["# the next cell"]
        shutil.rmtree("out")
        load(path).run()
        assert {name: read(name) for name in FILES} == FILES

        shutil.rmtree("out")
        notebook.restart()
        expect(editor.root).to_contain_text("The kernel has restarted")
        notebook.page.reload()
        notebook.wait_for_kernel()
        notebook.run_all()
        editor = notebook.editor(1)
        assert editor.cy("cy.$('.component').map(node => [node.id(), node.position()]).sort()") == places
        assert not Path("out").exists()
        editor.button("Run").click()
        until(lambda: all(Path(name).exists() for name in FILES))
        assert {name: read(name) for name in FILES} == FILES
