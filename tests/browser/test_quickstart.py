import csv
import shutil

import nbformat
from playwright.sync_api import expect

from tests.support import ROOT


def test_the_quickstart_runs_and_shows_the_rows_of_what_is_clicked(server, folder):
    shutil.copytree(ROOT / "notebooks", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("out", ".*"))
    cells = nbformat.read("quickstart.ipynb", 4).cells
    index = next(index for index, cell in enumerate(cells) if cell.source.startswith("%%tjob"))
    with open("data/airlines.csv") as file:
        header, *airlines = csv.reader(file)
    with open("data/flights.csv") as file:
        lost = sum(flight["arr_delay"] in ("", "NA") for flight in csv.DictReader(file))

    with server.open(folder / "quickstart.ipynb") as notebook:
        notebook.run_all()
        editor = notebook.editor(index)
        expect(editor.root.locator(".tj-status")).to_contain_text("Completed")
        assert f"{lost} rows" in editor.links()["enrich lost"]
        assert editor.at("flights")[0] < editor.at("enrich")[0] < editor.at("save")[0]

        editor.click("airlines")
        assert editor.rows("airlines") == airlines
        assert editor.columns() == dict.fromkeys(header, "varchar")
        editor.click("enrich lost")
        assert len(editor.rows("enrich.never_arrived")) == lost
        editor.tab("SQL")
        expect(editor.root.locator(".tj-sql")).to_contain_text("JOIN")

        snapshot = notebook.page.locator('[class^="tj-snapshot"] img')
        expect(snapshot).to_be_hidden()
        assert not [out for cell in notebook.save().cells for out in cell.get("outputs", []) if "ename" in out]
        notebook.restart()
        notebook.page.reload()
        notebook.wait_for_kernel()
        expect(snapshot).to_be_visible()
