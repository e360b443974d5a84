import duckdb
from playwright.sync_api import expect

from tests.browser.jupyter import write_notebook
from tests.support import job, read, tjob, write

JOB = """first = tFixedFlowInput(repeat=3):
  n = 1
save = tFileOutputDelimited(first, path="first.csv", append=true, header=false)
late = tFileInputDelimited(path="late.csv"):
  n: int
copy = tFileOutputDelimited(late, path="copy.csv")
OnSubjobOk first -> late checkpoint
"""


def test_the_console_follows_runs_and_resumes_a_failed_one(server, folder):
    cell = f"%load_ext talend_nb\nimport talend_nb\nnightly = talend_nb.Job.parse({JOB!r}, 'nightly')\n%tjob monitor"
    with server.open(write_notebook(folder / "monitor.ipynb", cell)) as notebook:
        notebook.run_all()
        console = notebook.page.locator(".tm-root")
        expect(console).to_contain_text("No job has run yet", timeout=60_000)
        job("w = tWarn()", name="other").run()
        nightly = job(JOB, name="nightly")
        nightly.attempt(nightly.environment())
        expect(console.locator(".tm-run .tm-state")).to_have_text(["FAILED", "COMPLETED"])
        console.get_by_label("Job").select_option("nightly")
        expect(console.locator(".tm-run")).to_have_count(1)
        console.locator(".tm-run").click()
        expect(console.locator(".tm-box.tm-FAILED .tm-name")).to_have_text("late")
        expect(console.locator(".tm-bar")).to_have_count(4)
        write("late.csv", "n\n7\n")
        console.get_by_role("button", name="Resume").click()
        expect(console.locator(".tm-run .tm-state")).to_have_text(["COMPLETED", "FAILED"])
        assert (read("first.csv").split(), read("copy.csv").split()) == (["1"] * 3, ["n", "7"])


def test_the_page_stands_alone_marks_unusual_runs_and_keeps_text_as_text(server, folder):
    markup = "</script><b>bold</b>"
    job(f'w = tWarn(message="{markup}")', name="noisy").run()
    with duckdb.connect(".tjob/log.duckdb") as log:
        log.execute(
            """INSERT INTO job_log SELECT n, NULL, 'daily', 'Default', 'COMPLETED', DATE '2020-01-01' + n::INT AS day,
            day + to_seconds(if(n = 5, 600, 60 + n)), 1000 + n, NULL, 0 FROM range(20) AS days(n)"""
        )
    assert tjob("log", "--html", "runs.html").returncode == 0
    with server.browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((folder / "runs.html").as_uri())
        expect(page.locator(".tm-run:has(.tm-odd)")).to_contain_text("2020-01-06")
        page.get_by_role("tab", name="Trends").click()
        expect(page.locator("circle.tm-odd")).to_have_count(1)
        page.get_by_role("tab", name="Errors").click()
        page.get_by_role("button", name="Week").click()
        expect(page.locator("td")).to_contain_text(["noisy", "tWarn", "1", markup])
