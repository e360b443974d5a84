"""Jobs of awkward shapes, beside Polars. --rows is the size of the large lookup; the others follow from it."""

from dataclasses import replace
from pathlib import Path

from harness import compare, flags, python, scratch_folder, tjob
from jobs import ROUTE, SORT, Case, copy, saving, time_case, write_trips

DIRTY = Case(
    'bad = tFilterColumns(trips.reject, columns=["id"])' + saving(good="trips", bad="bad"),
    """
rows = pl.scan_csv('trips.csv', infer_schema=False).with_columns(c('km').str.strip_chars().cast(int, strict=False))
save(good=rows.cache().filter(c('km').is_not_null()), bad=rows.cache().filter(c('km').is_null()).select('id'))
""",
)
STEP = """
m{n} = tMap({before}):
    output o:
        {before}.* exclude (km)
        km = (km + {n}) % 1000
f{n} = tFilterRow(m{n}):
    where km <> {n}"""
CHAIN = Case(
    "".join(STEP.format(n=n, before=f"f{n - 1}" if n else "trips") for n in range(50)) + saving(x="f49"),
    """
for n in range(50):
    trips = trips.select(pl.exclude('km'), km=(c('km') + n) % 1000).filter(c('km') != n)
save(x=trips)
""",
)
WIDE = 'a = tFileInputDelimited(path="wide.csv")\nx = tMap(a):\n    output o:\n        a.*\n        n = c0 + c3'


def dirty(rows: int, rounds: int) -> None:
    write_trips(rows)
    spoilt = "CASE id % 100 WHEN 0 THEN 'n/a' WHEN 1 THEN ' ' || km ELSE km::text END AS km"
    copy(f"SELECT * REPLACE ({spoilt}) FROM read_csv('trips.csv', types={{day: 'text', fare: 'text'}})", "dirty.csv")
    Path("dirty.csv").replace("trips.csv")
    time_case(f"One row in 100 bad and one padded, {rows:,} rows", DIRTY, rounds)


def wide(rows: int, rounds: int) -> None:
    kinds = ("(hash(i + {0}) % 9999)::int", "'t' || hash(i + {0}) % 999", "DATE '2025-01-01' + ((i + {0}) % 900)::int")
    copy(
        f"SELECT {', '.join(f'{kinds[n % 3].format(n)} AS c{n}' for n in range(300))} FROM range({rows}) t(i)",
        "wide.csv",
    )
    Path("job.tjob").write_text(WIDE + saving(x="x"))
    theirs = "import polars as pl; pl.scan_csv('wide.csv', try_parse_dates=True)"
    theirs += ".with_columns(n=pl.col('c0') + pl.col('c3')).sink_csv('out/x.csv')"
    compare(f"300 columns, {rows:,} rows", {"Polars": python(theirs), "`tjob run`": tjob("run", "job.tjob")}, rounds)


def lookup(rows: int, rounds: int) -> None:
    write_trips(rows // 4)
    copy(f"SELECT i AS driver, 'city ' || i % 300 AS city FROM range({rows}) t(i) ORDER BY hash(i)", "drivers.csv")
    spread = f"(hash(id) % {rows + rows // 50})::int AS driver"
    copy(f"SELECT * REPLACE ({spread}) FROM read_csv('trips.csv', all_varchar=true)", "spread.csv")
    case = replace(ROUTE, pandas=None, file="spread.csv")
    time_case(f"A lookup of {rows:,} rows, for {rows // 4:,}", case, rounds)


def sort(rows: int, rounds: int) -> None:
    write_trips(rows)
    time_case(f"A sort of {rows:,} rows", replace(SORT, pandas=None), rounds)


def chain(rows: int, rounds: int) -> None:
    write_trips(rows)
    time_case(f"A chain of 100 components, {rows:,} rows", CHAIN, rounds)


def main() -> None:
    given = flags(__doc__, rows=20_000_000)
    for shape, share in ((dirty, 4), (wide, 100), (lookup, 1), (sort, 1), (chain, 10)):
        if given.only in shape.__name__:
            with scratch_folder():
                shape(given.rows // share, given.rounds)


if __name__ == "__main__":
    main()
