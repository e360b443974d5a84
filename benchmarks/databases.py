"""Loads and reads on real PostgreSQL and MariaDB servers, against pandas with SQLAlchemy.

Both sides are whole processes that go from a Parquet file to a table of the same types, or back. What each has written
is compared with the source, outside the timing.
"""

from __future__ import annotations

import shutil
import statistics
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pymysql
import sqlalchemy
from harness import flags, measure, python, scratch_folder, tjob

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.runtime.databases.servers import PASSWORD, mariadb, postgres

COLUMNS = """n AS id, 'name ' || n AS name, (n % 99991 / 100)::decimal(10,2) AS amount,
    DATE '2024-01-01' + (n % 365)::int AS day"""
DIGEST = "SELECT count(*), sum(ascii(md5(concat(id, name, amount, day))) * (id + 1)) FROM "
JOBS = {
    "load": """
rows = tFileInputParquet(path="rows.parquet")
load = tDBOutput(rows, connection=db, table="t", table_action="create")
""",
    "read": """
rows = tDBInput(connection=db, table="t")
save = tFileOutputParquet(rows, path="out/rows.parquet")
""",
}
PANDAS = {
    "load": "pd.read_parquet('rows.parquet').to_sql('t', url, index=False, dtype={'amount': sa.Numeric(10, 2)})",
    "read": "pd.read_sql('SELECT * FROM t', url, coerce_float=False).to_parquet('out/rows.parquet')",
}


def digest_of(file: str) -> object:
    return duckdb.sql(f"{DIGEST}'{file}'").fetchall()[0]


@dataclass(frozen=True)
class Server:
    kind: str
    driver: str
    port: int
    database: str

    @property
    def url(self) -> str:
        return f"{self.driver}://etl:{PASSWORD}@127.0.0.1:{self.port}/{self.database}"

    def sql(self, statement: str) -> object:
        with sqlalchemy.create_engine(self.url, poolclass=sqlalchemy.NullPool).begin() as connection:
            result = connection.execute(sqlalchemy.text(statement))
            return tuple(result.one()) if result.returns_rows else None

    def ours(self, case: str) -> list[str]:
        login = f'port={self.port}, database="{self.database}", user="etl", password="{PASSWORD}"'
        Path("job.tjob").write_text(f'connection db = {self.kind}(host="127.0.0.1", {login}){JOBS[case]}')
        return tjob("run", "job.tjob")

    def theirs(self, case: str) -> list[str]:
        return python(f"import pandas as pd, sqlalchemy as sa; url = '{self.url}'; {PANDAS[case]}")

    def run(self, case: str, side: Callable[[str], list[str]]) -> tuple[float, float]:
        """Seconds and peak megabytes."""
        if case == "load":
            self.sql("DROP TABLE IF EXISTS t")
        seconds, megabytes, _ = measure(side(case))
        written = self.sql(f"{DIGEST}t") if case == "load" else digest_of("out/rows.parquet")
        if written != digest_of("rows.parquet"):
            sys.exit(f"{self.kind}: {side.__name__} did not {case} the rows of the source")
        return seconds, megabytes or 0


def compare(server: Server, rows: int, rounds: int) -> None:
    shutil.copy("small.parquet", "rows.parquet")
    sides = {"pandas": server.theirs, "tjob": server.ours}
    small = {(case, name): server.run(case, side)[1] for case in JOBS for name, side in sides.items()}
    shutil.copy("large.parquet", "rows.parquet")
    for case in JOBS:
        runs = [{name: server.run(case, side) for name, side in sides.items()} for _ in range(rounds)]
        print(f"{server.kind}: {case}, with peak memory at {rows // 2:,} and {rows:,} rows")
        for name in sides:
            seconds = statistics.median(run[name][0] for run in runs)
            speed = statistics.median(run["pandas"][0] / run[name][0] for run in runs)
            memory = f"{small[case, name]:5.0f} MB {max(run[name][1] for run in runs):5.0f} MB"
            print(f"  {name:8}{seconds:8.2f} s {speed:5.1f}x as fast {memory}", flush=True)


def main() -> None:
    given = flags(__doc__, 1_000_000)
    with scratch_folder():
        for name, rows in [("small", given.rows // 2), ("large", given.rows)]:
            duckdb.sql(f"COPY (SELECT {COLUMNS} FROM range({rows}) t(n)) TO '{name}.parquet'")
        if given.only in "postgres":
            with postgres() as server:
                compare(Server("postgres", "postgresql+psycopg", server.port, "postgres"), given.rows, given.rounds)
        if given.only in "mysql":
            with mariadb() as server:
                with closing(pymysql.connect(host="127.0.0.1", port=server.port, user="etl", password=PASSWORD)) as own:
                    own.query("CREATE DATABASE bench")
                compare(Server("mysql", "mysql+pymysql", server.port, "bench"), given.rows, given.rounds)


if __name__ == "__main__":
    main()
