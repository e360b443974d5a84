import sqlite3
from contextlib import closing

from tests.browser.jupyter import write_notebook

JOB = """%%tjob sales
rows = tDBInput()
"""


def test_a_connection_is_made_and_a_table_chosen_and_its_schema_written_into_the_job(server, folder):
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("""
            CREATE TABLE customers (id INT PRIMARY KEY, name TEXT NOT NULL, credit DECIMAL(10,2));
            CREATE TABLE orders (id INT);
            CREATE VIEW big_orders AS SELECT id FROM orders;
            INSERT INTO customers VALUES (1, 'Ada', 9.5);
        """)
    with server.open(write_notebook(folder / "tables.ipynb", "%load_ext talend_nb", JOB)) as notebook:
        notebook.run_all()
        editor = notebook.editor(1)
        editor.click("rows", click_count=2)
        editor.button("New connection").click()
        editor.choose("sqlite")
        path = editor.form("rows").get_by_label("path", exact=True)
        path.fill("shop.db")
        path.press("Enter")
        notebook.holds(1, 'connection db = sqlite(path="shop.db")')
        editor.form("rows").get_by_role("button", name="Choose a table").click()
        editor.choose("customers")
        notebook.holds(1, 'table="customers"')
        editor.tab("Schema")
        editor.button("Use the inferred schema").click()
        notebook.holds(1, "    id: bigint key\n    name: varchar not null\n    credit: decimal(10,2)")
        notebook.holds(1, 'table="customers", schema=rows_schema)')
