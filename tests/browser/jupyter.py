"""A real Jupyter server on loopback, and the gestures of a user in Chromium."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}
CY = "root.querySelector('.custom-widget')._cyreg.cy"

AT_REST = """element => new Promise(resolve => {
    const look = () => element.innerHTML + element.getBoundingClientRect().top;
    let last = look(), frames = 0;
    const watch = () => {
        const now = look();
        [last, frames] = [now, now === last ? frames + 1 : 0];
        frames < 20 ? requestAnimationFrame(watch) : resolve();
    };
    watch();
})"""


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def serving():
    """JupyterLab and Notebook 7 on one server, with settings of its own, and a browser."""
    with tempfile.TemporaryDirectory(prefix="tjob-jupyter-") as name, sync_playwright() as playwright:
        home = Path(name)
        (home / "root").mkdir()
        for plugin, values in SETTINGS.items():
            path = home / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
        search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, **folders, "IPYTHONDIR": str(home / "ipython"), "PATH": search}
        flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        flags += ["--JupyterNotebookApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
        with (home / "log").open("w") as log:
            command = [sys.executable, "-m", "jupyterlab", *flags]
            process = subprocess.Popen(command, cwd=home / "root", env=environment, stdout=log, stderr=log)
        try:
            announced = home / f"runtime/jpserver-{process.pid}.json"
            until(lambda: "is running at" in (home / "log").read_text() and announced.exists(), 90)
            browser = playwright.chromium.launch(executable_path=chromium())
            yield Server(home / "root", json.loads(announced.read_text()), browser)
        finally:
            process.terminate()
            process.wait(30)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, root, about, browser):
        self.root, self.url, self.token, self.browser = root, about["url"], about["token"], browser

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.root, prefix="work"))

    @contextmanager
    def open(self, path, app="lab", width=1280, height=1200, scale=1):
        context = self.browser.new_context(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page = context.new_page()
        page.set_default_timeout(20_000)
        notebook = Notebook(page, path)
        page.on("pageerror", lambda error: "talend_nb/" in (error.stack or "") and notebook.errors.append(error.stack))
        page.on("request", lambda request: notebook.requests.append(request.url))
        route = "notebooks" if app == "notebook" else f"lab/workspaces/{path.parent.name}/tree"
        page.goto(f"{self.url}{route}/{path.relative_to(self.root)}?token={self.token}")
        try:
            notebook.wait_for_kernel()
            if app == "lab":
                page.evaluate("jupyterapp.shell.collapseLeft()")
            yield notebook
            assert notebook.errors == []
            assert [url for url in notebook.requests if not url.startswith((self.url, "blob:", "data:"))] == []
        finally:
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
            context.close()


def write_notebook(path, *cells):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(source) for source in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
    return path


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path
        self.errors, self.requests = [], []

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=90_000)

    def run_all(self):
        self.command("notebook:run-all-cells")

    def source(self, index):
        return self.page.evaluate(f"jupyterapp.shell.currentWidget.model.cells.get({index}).sharedModel.getSource()")

    def execute(self, index, source):
        """Puts the source into a cell, executes that, and gives its editor."""
        self.page.evaluate(
            """async ([index, source]) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.model.cells.get(index).sharedModel.setSource(source);
                notebook.activeCellIndex = index;
                await jupyterapp.commands.execute("notebook:run-cell");
            }""",
            [index, source],
        )
        return self.editor(index)

    def holds(self, index, text):
        """Waits until a cell has the text."""
        with suppress(AssertionError):
            until(lambda: text in self.source(index), 15)
        assert text in self.source(index)

    def save(self):
        self.command("docmanager:save")
        return nbformat.read(self.path, 4)

    def restart(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def editor(self, cell):
        self.page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({cell}, 'center')")
        root = self.page.locator(f'.jp-Cell[data-windowed-list-index="{cell}"] .tj-root.tj-live')
        root.wait_for(timeout=60_000)
        root.evaluate("root => root.scrollIntoView({block: 'center'})")
        return Editor(self.page, root)


def middle(locator):
    locator.wait_for()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Editor:
    def __init__(self, page, root):
        self.page, self.root = page, root

    def cy(self, expression, argument=None):
        return self.root.evaluate(f"(root, it) => {{ const cy = {CY}; return {expression} }}", argument)

    def components(self):
        return self.cy("cy.$('.component').map(node => node.id()).sort()")

    def links(self):
        """The caption of each link, by its two ends."""
        return dict(self.cy("cy.edges().map(e => [`${e.data().source} ${e.data().target}`, e.data().caption])"))

    def at(self, name):
        """Where a component is on the screen; for two names, the link between them. It waits until that is at rest."""
        ends = name.split()
        find = "cy.$id(it[0])" if len(ends) == 1 else "cy.$id(it[0]).edgesTo(cy.$id(it[1]))"
        until(lambda: self.cy(f"{find}.length", ends))
        place = f"{find}.{'renderedPosition' if len(ends) == 1 else 'renderedMidpoint'}()"
        seen = []

        def at_rest():
            point = self.cy(place, ends)
            seen.append(self.spot(point["x"], point["y"]))
            return seen[-2:] == seen[-1:] * 2

        until(at_rest)
        return seen[-1]

    def spot(self, x, y):
        box = self.root.locator(".custom-widget").bounding_box()
        return box["x"] + x, box["y"] + y

    def click(self, name, **options):
        self.page.mouse.click(*self.at(name), **options)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.move(*end)
        self.page.mouse.up()

    def drop(self, type, place):
        """Finds a component in the palette, and drags it to a place on the screen."""
        count = len(self.components())
        self.root.get_by_label("Find a component").fill(type)
        self.drag(middle(self.root.locator(".tj-palette .tj-item").first), place)
        until(lambda: len(self.components()) > count)

    def link(self, source, target, choice=None, handle=".tj-handle:not(.tj-trigger)"):
        end = self.at(target)
        self.page.mouse.move(*self.at(source), steps=2)
        self.drag(middle(self.root.locator(handle)), end)
        if choice:
            self.choose(choice)

    def choose(self, label):
        self.root.get_by_role("menuitem").filter(has=self.page.get_by_text(label, exact=True)).click()

    def answer(self, text):
        """Types into the dialog that is open."""
        expect(self.root.locator(".tj-popup input")).to_be_focused()
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def form(self, node):
        form = self.root.locator(f'.tj-form[data-node="{node}"]')
        form.wait_for()
        return form

    def table(self, id):
        return self.root.locator(f'.tj-mapper [data-table="{id}"]')

    def entry(self, table, column):
        return self.table(table).locator(f'[data-column="{column}"]')

    def map(self, table, column, to, onto=None):
        """Drags a column of the mapper to a table, or onto one of its columns."""
        target = self.entry(to, onto) if onto else self.table(to).locator(".tj-landing")
        source = self.entry(table, column)
        target.wait_for()
        source.wait_for()
        # The last edit may still be moving things: the cell grows, and the panel is drawn anew.
        self.root.locator(".tj-mapper").evaluate(AT_REST)
        source.drag_to(target, steps=4)
        expect(self.entry(to, onto or column).locator(".tj-formula")).to_contain_text(f".{column}")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.root.get_by_role("tab", name=name).click()

    def rows(self, ref):
        table = self.root.locator(f'.tj-grid:not([aria-busy]) table[data-ref="{ref}"]')
        table.wait_for()
        cells = "table => [...table.tBodies[0].rows].map(row => [...row.cells].slice(1).map(cell => cell.textContent))"
        return table.evaluate(cells)

    def columns(self):
        names, types = (self.root.locator(f".tj-column .tj-{part}").all_inner_texts() for part in ("name", "type"))
        return dict(zip(names, types, strict=True))
