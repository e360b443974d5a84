"""The data that most parts read, and a way to time one job through each interface beside Polars and pandas."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from harness import Contender, compare, exact, python, tjob

TRIPS = """
trips = tFileInputDelimited(path="{file}"):
    id: bigint
    driver: int
    day: date "dd.MM.yyyy"
    km: int
    fare: decimal(8,2)
    remark: varchar
"""
POLARS = """
import polars as pl
c = pl.col
def read(file):
    return pl.scan_csv(file, schema_overrides={'fare': pl.Decimal(8, 2)})
def save(**outputs):
    sinks = [rows.sink_csv(f'out/{name}.csv', lazy=True) for name, rows in outputs.items()]
    pl.collect_all(sinks, engine='streaming', optimizations=pl.QueryOptFlags(predicate_pushdown=len(sinks) == 1))
"""
PANDAS = """
import pandas as pd
read = pd.read_csv
def save(**outputs):
    for name, rows in outputs.items():
        rows.to_csv(f'out/{name}.csv', index=False, float_format='%.2f')
"""
CELL = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_line_magic('load_ext', 'talend_nb')
shell.run_cell_magic('tjob', 'job --run', open('job.tjob').read())
"""
QUOTED_REMARK = "if(i % 3 = 0, 'late, \"again\" ', 'trip ')"


@dataclass(frozen=True)
class Case:
    """One job in each language. Each finds `trips` read, and the libraries write with `save`."""

    ours: str
    polars: str
    pandas: str | None = None
    file: str | None = "trips.csv"
    """None for a job that has another source."""

    def on(self, rows: int) -> Case:
        """With `{rows}` filled in."""
        texts = {name: getattr(self, name) for name in ("ours", "polars", "pandas")}
        return replace(self, **{name: text and text.replace("{rows}", str(rows)) for name, text in texts.items()})


def saving(**outputs: str) -> str:
    return "".join(f'\nsave_{name} = tFileOutputDelimited({o}, path="out/{name}.csv")' for name, o in outputs.items())


def copy(query: str, file: str) -> None:
    with duckdb.connect() as database:
        database.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{file}'")


def write_trips(rows: int, file: str = "trips.csv", remark: str = "'trip '", drivers: int = 50_000) -> None:
    """One driver in fifty is not in drivers.csv."""
    drivers = min(rows, drivers)
    query = f"""
        SELECT i AS id, (hash(i) % {drivers + drivers // 50})::int AS driver,
            strftime(DATE '2025-01-01' + (i % 700)::int, '%d.%m.%Y') AS day, (hash(i + 1) % 200)::int AS km,
            ((hash(i + 2) % 900) / 100)::decimal(8,2) AS fare, {remark} || md5(i::text)[:24] AS remark
        FROM range({rows}) AS t(i)"""
    copy(query, file)
    copy(f"SELECT i AS driver, 'city ' || i % 300 AS city FROM range({drivers}) AS t(i)", "drivers.csv")


def ours(case: Case) -> list[str]:
    Path("job.tjob").write_text(TRIPS.format(file=case.file) * bool(case.file) + case.ours)
    return tjob("run", "job.tjob")


def other_interfaces() -> dict[str, Contender]:
    """For the job in job.tjob."""
    subprocess.run(tjob("export", "job.tjob", "job.py"), check=True, capture_output=True)
    return {
        "A script": [sys.executable, "job.py"],
        "Python": python("import talend_nb; talend_nb.load('job.tjob').run()"),
        "A cell, with IPython's start": python(CELL),
    }


def time_case(
    title: str,
    case: Case,
    rounds: int,
    more: Callable[[], Mapping[str, Contender]] = dict,
    digest: Callable[[Path], object] = exact,
) -> None:
    reading = f"trips = read({case.file!r})\n" * bool(case.file)
    contenders = {"Polars": python(POLARS + reading + case.polars), "`tjob run`": ours(case)}
    if case.pandas:
        contenders["pandas"] = python(PANDAS + reading + case.pandas)
    compare(title, {**contenders, **more()}, rounds, digest=digest)


ROUTE = Case(
    """
drivers = tFileInputDelimited(path="drivers.csv")
m = tMap(trips):
    lookup drivers(join="inner"):
        driver = trips.driver
    output far:
        where km >= 100
        trips.id
        city = upper(drivers.city)
        day: date "yyyy-MM-dd" = trips.day
        total = fare * km
        remark
    output near(catch="filter"):
        trips.id
        remark
    output lost(catch="lookup"):
        trips.id"""
    + saving(far="m.far", near="m.near", lost="m.lost"),
    """
drivers = pl.scan_csv('drivers.csv').with_columns(c('city').str.to_uppercase())
rows = trips.join(drivers, on='driver', how='left', maintain_order='left').cache()
known = rows.filter(c('city').is_not_null())
save(far=known.filter(c('km') >= 100).select(
        'id', 'city', c('day').str.to_date('%d.%m.%Y'), (c('fare') * c('km')).alias('total'), 'remark'),
    near=known.filter(c('km') < 100).select('id', 'remark'),
    lost=rows.filter(c('city').is_null()).select('id'))
""",
    """
rows = trips.merge(pd.read_csv('drivers.csv'), on='driver', how='left')
known = rows[rows.city.notna()]
far = known[known.km >= 100]
far = far.assign(city=far.city.str.upper(), day=pd.to_datetime(far.day, format='%d.%m.%Y'), total=far.fare * far.km)
save(far=far[['id', 'city', 'day', 'total', 'remark']], near=known[known.km < 100][['id', 'remark']],
    lost=rows[rows.city.isna()][['id']])
""",
)
SORT = Case(
    "s = tSortRow(trips):\n    by km desc, fare" + saving(s="s"),
    "save(s=trips.sort('km', 'fare', descending=[True, False], maintain_order=True))",
    "save(s=trips.sort_values(['km', 'fare'], ascending=[False, True], kind='stable'))",
)
TOTALS = Case(
    "a = tAggregateRow(trips):\n    by driver\n    fare = sum(fare)" + saving(a="a"),
    "save(a=trips.group_by('driver', maintain_order=True).agg(c('fare').sum()))",
    "save(a=trips.groupby('driver', sort=False, as_index=False).fare.sum())",
)
