"""How quickly the editor answers in real JupyterLab under Chromium: python benchmarks/editor.py

Each time is taken inside the page, from the input event or the cell's execution to the frame that shows the result.
"""

from __future__ import annotations

import statistics
import sys
from pathlib import Path

import duckdb

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.harness import flags, row
from tests.browser.jupyter import Notebook, serving, write_notebook

SUBJOB = """
in{0} = tFileInputDelimited(path="names.csv")
kept{0} = tFilterRow(in{0}):
    where id > {0}
map{0} = tMap(kept{0}):
    output out:
        kept{0}.id
        name = upper(kept{0}.name)
sorted{0} = tSortRow(map{0}):
    by name
save{0} = tFileOutputDelimited(sorted{0}, path="out/{0}.csv")
"""
LOOKUP = """%%tjob big
# The cell previews its first result by itself, so that one is another.
fixed = tFixedFlowInput():
    x = 1
log = tLogRow(fixed)
orders = tFileInputDelimited(path="orders.csv")
names = tFileInputDelimited(path="names.csv")
enrich = tMap(orders):
    lookup names:
        id = orders.customer
    output out:
        orders.*
        names.name
"""
STOPWATCH = """([event, condition]) => {
    window.lap = new Promise((resolve) => {
        const watch = (start) => {
            const root = document.querySelector(".tj-root.tj-live");
            const cy = root?.querySelector(".custom-widget")._cyreg.cy;
            if (!root || !new Function("root", "cy", `return ${condition}`)(root, cy))
                return requestAnimationFrame(() => watch(start));
            // What was asked for in this frame has been painted when the next task runs.
            setTimeout(() => resolve(performance.now() - start));
        };
        if (event) addEventListener(event, ({ timeStamp }) => watch(timeStamp), { capture: true, once: true });
        else watch(performance.now());
    });
}"""


def job_of(components: int) -> str:
    return "%%tjob many" + "".join(SUBJOB.format(index) for index in range(components // 5))


def gestures(notebook: Notebook, rounds: int) -> list[float]:
    editor, times = notebook.execute(1, job_of(50)), []
    for index in range(min(10, rounds * 3)):
        editor.click(f"save{index}")
        editor.rows(f"save{index}")
        notebook.page.evaluate(STOPWATCH, ["keydown", f"cy.$id('save{index}').empty()"])
        notebook.page.keyboard.press("Delete")
        times.append(notebook.page.evaluate("lap"))
    return times


def first_rows(notebook: Notebook, rounds: int) -> list[float]:
    times = []
    for _ in range(rounds):
        editor = notebook.execute(1, LOOKUP)
        editor.rows("log")
        place = editor.at("enrich")
        notebook.page.evaluate(STOPWATCH, ["pointerup", """root.querySelector('table[data-ref="enrich.out"] td')"""])
        notebook.page.mouse.click(*place)
        times.append(notebook.page.evaluate("lap"))
    return times


def drawing(notebook: Notebook, rounds: int) -> list[float]:
    times = []
    for _ in range(rounds):
        notebook.execute(1, "%%tjob many")
        notebook.page.evaluate(STOPWATCH, [None, "cy.$('.component').length === 300"])
        notebook.execute(1, job_of(300))
        times.append(notebook.page.evaluate("lap"))
    return times


def main() -> None:
    given = flags(__doc__, 10_000_000)
    cases = {
        "gesture to updated canvas, 50 components": (gestures, 100),
        f"first rows, {given.rows:,} rows behind a lookup": (first_rows, 300),
        "300 components drawn": (drawing, 1000),
    }
    with serving() as server:
        folder = server.folder()
        duckdb.sql("SELECT range AS id, 'name ' || range AS name FROM range(10000)").to_csv(str(folder / "names.csv"))
        orders = f"SELECT range AS id, range % 10000 AS customer, range % 997 AS amount FROM range({given.rows})"
        duckdb.sql(orders).to_csv(str(folder / "orders.csv"))
        with server.open(write_notebook(folder / "speed.ipynb", "%load_ext talend_nb", "")) as notebook:
            notebook.run_all()
            for title, (case, aim) in cases.items():
                if given.only in title:
                    times = case(notebook, given.rounds)
                    figures = {"ms": statistics.median(times), "Worst": max(times), "Aim": aim}
                    row({"Case": title, **{name: f"{figure:.0f}" for name, figure in figures.items()}})


if __name__ == "__main__":
    main()
