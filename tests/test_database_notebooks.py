import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from talend_nb import JobError, load
from tests.runtime.databases.conftest import on_server
from tests.runtime.databases.servers import PASSWORD, mariadb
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


def test_the_workbook_goes_to_mysql_by_its_context(monkeypatch):
    airlines = pd.read_csv(ROOT / "notebooks/data/airlines.csv").set_axis(["code", "name"], axis=1)
    Path("out").mkdir()
    airlines.to_excel("out/airlines.xlsx", index=False)
    loading = load(shutil.copy(ROOT / "notebooks" / "load_workbook.ipynb", "."))
    with mariadb() as server:
        db = on_server("mysql", server.port)
        [(name,)] = db.sql("SELECT DATABASE()")
        monkeypatch.setenv("DW_URL", f"mysql+pymysql://etl:{PASSWORD}@127.0.0.1:{server.port}/{name}")
        loading.run(context="mysql")
        with pytest.raises(JobError, match="Duplicate"):
            loading.run(context="mysql", params={"letters": 1})
        assert dict(db.sql("SELECT code, name FROM airlines")) == dict(
            zip(airlines.code, airlines.name.str.upper(), strict=True)
        )
    query = "SELECT context, processing_state, rows_affected FROM job_log ORDER BY start_time"
    assert tjob("log", query, "--csv").stdout.splitlines()[1:] == ["mysql,COMPLETED,16", "mysql,FAILED,0"]


def test_two_files_are_joined_by_sql():
    execute("join_tables.ipynb")
    expected = pd.read_csv("data/flights.csv").merge(pd.read_csv("data/airlines.csv")).name.value_counts()
    joined = load(shutil.copy(ROOT / "notebooks" / "join_tables.ipynb", ".")).relation("joined")
    assert dict(joined.fetchall()) == expected.to_dict()
