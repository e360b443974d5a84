import shutil
import sqlite3
from contextlib import closing

import nbformat
import pandas as pd
from nbclient import NotebookClient

from talend_nb import load
from tests.support import ROOT, tjob


def execute(name):
    shutil.copytree(ROOT / "notebooks" / "data", "data")
    NotebookClient(nbformat.read(ROOT / "notebooks" / name, 4)).execute()


def test_the_workbook_loads_once_and_fails_once():
    execute("load_workbook.ipynb")
    query = "SELECT processing_state, rows_affected, error_msg LIKE '%UNIQUE%' FROM job_log ORDER BY start_time"
    assert tjob("log", query, "--csv").stdout.splitlines()[-2:] == ["COMPLETED,16,", "FAILED,0,true"]
    with closing(sqlite3.connect("out/warehouse.db")) as warehouse:
        codes = [code for (code,) in warehouse.execute("SELECT code FROM airlines ORDER BY code")]
    assert codes == sorted(pd.read_csv("data/airlines.csv").carrier)


def test_two_files_are_joined_by_sql():
    execute("join_tables.ipynb")
    expected = pd.read_csv("data/flights.csv").merge(pd.read_csv("data/airlines.csv")).name.value_counts()
    joined = load(shutil.copy(ROOT / "notebooks" / "join_tables.ipynb", ".")).relation("joined")
    assert dict(joined.fetchall()) == expected.to_dict()
