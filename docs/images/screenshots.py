"""Takes the pictures of the editor in real JupyterLab: python -m docs.images.screenshots [FOLDER]"""

import shutil
import sys
from pathlib import Path

import nbformat

from tests.browser.jupyter import serving, write_notebook

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def main(out: Path) -> None:
    cells = nbformat.read(NOTEBOOKS / "quickstart.ipynb", 4).cells
    job = next(cell.source for cell in cells if cell.source.startswith("%%tjob"))
    with serving() as server:
        folder = server.folder()
        shutil.copytree(NOTEBOOKS / "data", folder / "data")
        path = write_notebook(folder / "delays.ipynb", "%load_ext talend_nb", job)
        with server.open(path, width=1380, scale=2) as notebook:
            notebook.run_all()
            editor = notebook.editor(1)

            def shoot(name: str) -> None:
                notebook.page.mouse.move(0, 0)
                notebook.page.wait_for_timeout(700)
                editor.root.screenshot(path=out / f"{name}.png")

            editor.rows("show")
            editor.root.locator("summary", has_text="Processing").click()
            editor.click("ranked")
            editor.rows("ranked")
            shoot("editor")

            notebook.command("apputils:change-theme", theme="JupyterLab Dark")
            notebook.page.locator("#jupyterlab-splash").wait_for(state="detached")
            editor.click("enrich", click_count=2)
            editor.entry("output:arrived", "late").locator(".tj-formula").click()
            editor.root.locator(".tj-outcome table").wait_for()
            editor.entry("lookup:airlines", "name").scroll_into_view_if_needed()
            shoot("mapper")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
