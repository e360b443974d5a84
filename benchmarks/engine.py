"""Typical jobs through each interface, beside hand-written Polars, as whole processes, on small and large inputs."""

import subprocess
import sys
from pathlib import Path

import duckdb
from harness import compare, flags, python, scratch_folder, tjob

TRIPS = """
trips = tFileInputDelimited(path="{file}"):
    id: bigint
    driver: int
    day: date "dd.MM.yyyy"
    km: int
    fare: decimal(8,2)
    remark: varchar
"""
SCAN = """
import polars as pl
c = pl.col
trips = pl.scan_csv('{file}', schema_overrides={{'fare': pl.Decimal(8, 2)}})
"""
ROUTE = (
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
        trips.id
far = tFileOutputDelimited(m.far, path="out/far.csv")
near = tFileOutputDelimited(m.near, path="out/near.csv")
lost = tFileOutputDelimited(m.lost, path="out/lost.csv")
""",
    """
drivers = pl.scan_csv('drivers.csv').with_columns(c('city').str.to_uppercase())
rows = trips.join(drivers, on='driver', how='left', maintain_order='left').cache()
known = rows.filter(c('city').is_not_null())
outputs = {
    'far': known.filter(c('km') >= 100).select(
        'id', 'city', c('day').str.to_date('%d.%m.%Y'), (c('fare') * c('km')).alias('total'), 'remark'),
    'near': known.filter(c('km') < 100).select('id', 'remark'),
    'lost': rows.filter(c('city').is_null()).select('id'),
}
pl.collect_all([rows.sink_csv(f'out/{name}.csv', lazy=True) for name, rows in outputs.items()], engine='streaming',
    optimizations=pl.QueryOptFlags(predicate_pushdown=False))
""",
)
SORT = (
    's = tSortRow(trips):\n    by km desc, fare\nw = tFileOutputDelimited(s, path="out/s.csv")',
    "trips.sort('km', 'fare', descending=[True, False], maintain_order=True).sink_csv('out/s.csv')",
)
TOTALS = (
    'a = tAggregateRow(trips):\n    by driver\n    fare = sum(fare)\nw = tFileOutputDelimited(a, path="out/a.csv")',
    "trips.group_by('driver', maintain_order=True).agg(c('fare').sum()).sink_csv('out/a.csv')",
)
CASES = {
    "lookup and routing": ("trips.csv", ROUTE),
    "the same with quoted text": ("quoted.csv", ROUTE),
    "sort": ("trips.csv", SORT),
    "aggregate": ("trips.csv", TOTALS),
}
CELL = """
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_line_magic('load_ext', 'talend_nb')
shell.run_cell_magic('tjob', 'job --run', open('job.tjob').read())
"""


def write_inputs(rows: int) -> None:
    for file, remark in (("trips.csv", "'trip '"), ("quoted.csv", "if(i % 3 = 0, 'late, \"again\" ', 'trip ')")):
        duckdb.sql(f"""
            COPY (SELECT i AS id, (hash(i) % 51000)::int AS driver,
                strftime(DATE '2025-01-01' + (i % 700)::int, '%d.%m.%Y') AS day, (hash(i + 1) % 200)::int AS km,
                ((hash(i + 2) % 900) / 100)::decimal(8,2) AS fare, {remark} || md5(i::text)[:24] AS remark
            FROM range({rows}) AS t(i)) TO '{file}'""")
    duckdb.sql(
        f"COPY (SELECT i AS driver, 'city ' || i % 300 AS city FROM range({min(rows, 50000)}) t(i)) TO 'drivers.csv'"
    )


def main() -> None:
    given = flags(__doc__, rows=5_000_000)
    for rows in (1000, given.rows):
        with scratch_folder():
            write_inputs(rows)
            for index, (name, (file, (ours, theirs))) in enumerate(CASES.items()):
                if given.only in name and (index == 0 or rows == given.rows):
                    Path("job.tjob").write_text(TRIPS.format(file=file) + ours)
                    contenders = {
                        "Polars": python(SCAN.format(file=file) + theirs),
                        "tjob run": tjob("run", "job.tjob"),
                    }
                    if index == 0:
                        subprocess.run(tjob("export", "job.tjob", "job.py"), check=True, capture_output=True)
                        contenders["script"] = [sys.executable, "job.py"]
                        contenders["Python"] = python("import talend_nb; talend_nb.load('job.tjob').run()")
                        contenders["cell"] = python(CELL)
                    compare(f"{name}, {rows:,} rows", contenders, given.rounds)


if __name__ == "__main__":
    main()
