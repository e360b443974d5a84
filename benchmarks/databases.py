"""Loads and reads on real PostgreSQL and MariaDB servers, against pandas with SQLAlchemy."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pymysql
from harness import compare, flags, python, scratch_folder, tjob

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.components.databases.servers import PASSWORD, mariadb, postgres

LOAD = """
rows = tFileInputParquet(path="rows.parquet")
load = tDBOutput(rows, connection=db, table="ours", table_action="drop_if_exists_and_create")
"""
READ = """
rows = tDBInput(connection=db, table="ours")
save = tFileOutputDelimited(rows, path="out/rows.csv")
"""


def measure(kind: str, driver: str, port: int, database: str, rounds: int) -> None:
    login = f'user="etl", password="{PASSWORD}"'
    line = f'connection db = {kind}(host="127.0.0.1", port={port}, database="{database}", {login})'
    Path("load.tjob").write_text(line + LOAD)
    Path("read.tjob").write_text(line + READ)
    start = f"import pandas as pd; url = '{driver}://etl:{PASSWORD}@127.0.0.1:{port}/{database}'; "
    load = "pd.read_parquet('rows.parquet').astype({'amount': float})"
    load += ".to_sql('theirs', url, if_exists='replace', index=False)"
    read = "pd.read_sql('SELECT * FROM ours', url).to_csv('out/rows.csv', index=False, float_format='%.2f')"
    compare(f"{kind}: load", {"to_sql": python(start + load), "tjob": tjob("run", "load.tjob")}, rounds)
    compare(f"{kind}: read", {"read_sql": python(start + read), "tjob": tjob("run", "read.tjob")}, rounds)


def main() -> None:
    given = flags(__doc__, 1_000_000)
    with scratch_folder():
        columns = "n AS id, 'name ' || n AS name, (n % 99991 / 100)::decimal(10,2) AS amount"
        columns += ", DATE '2024-01-01' + (n % 365)::int AS day"
        duckdb.sql(f"COPY (SELECT {columns} FROM range({given.rows}) t(n)) TO 'rows.parquet'")
        if given.only in "postgres":
            with postgres() as port:
                measure("postgres", "postgresql+psycopg", port, "postgres", given.rounds)
        if given.only in "mysql":
            with mariadb() as port:
                with closing(pymysql.connect(host="127.0.0.1", port=port, user="etl", password=PASSWORD)) as server:
                    server.query("CREATE DATABASE bench")
                measure("mysql", "mysql+pymysql", port, "bench", given.rounds)


if __name__ == "__main__":
    main()
