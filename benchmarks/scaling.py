"""What ten times the rows cost in time and memory, and whether data of four times the memory limit gets through."""

import os
from pathlib import Path

from harness import flags, measure, row, scratch_folder
from jobs import ROUTE, SORT, TOTALS, Case, ours, saving, write_trips

SELF_JOIN = Case(
    """
again = tFileInputDelimited(path="trips.csv")
m = tMap(trips):
    lookup again(match="first"):
        id = trips.id + 1
    output o:
        trips.*
        next = again.remark"""
    + saving(x="m"),
    "",
)
_LEAST_ROWS = 8_000_000
"""A quarter of a smaller file is less than DuckDB needs to work at all."""


def tenfold(rows: int, rounds: int) -> None:
    cases, figures = {"A lookup and routing": ROUTE, "An aggregate": TOTALS, "A sort": SORT}, {}
    for size in (rows // 10, rows):
        write_trips(size)
        for name, case in cases.items():
            figures[name, size] = min(measure(ours(case))[:2] for _ in range(rounds))
    for name in cases:
        (few, small), (many, large) = figures[name, rows // 10], figures[name, rows]
        sizes = {
            f"{rows // 10:,} rows": f"{few:.2f} s, {small:.0f} MB",
            f"{rows:,} rows": f"{many:.2f} s, {large:.0f} MB",
        }
        row({"Case": name, **sizes, "Times as long": f"{many / few:.1f}"})


def past_memory(rows: int) -> None:
    write_trips(rows)
    limit = Path("trips.csv").stat().st_size // 4 // 10**6
    for name, case in {"A sort": SORT, "A join of the file with itself": SELF_JOIN}.items():
        free = measure(ours(case))
        limited = measure(["env", f"TJOB_MEMORY_LIMIT={limit}MB", *ours(case)])
        if free[2] != limited[2]:
            raise SystemExit(f"{name} wrote other files under a memory limit")
        cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes, _ in (free, limited))
        row(
            dict(zip((f"On {4 * limit} MB of text", "No limit", f"A limit of {limit} MB"), (name, *cells), strict=True))
        )


def main() -> None:
    given = flags(__doc__, rows=20_000_000)
    os.environ.pop("TJOB_MEMORY_LIMIT", None)
    with scratch_folder():
        if given.only in "tenfold":
            tenfold(given.rows, given.rounds)
        if given.only in "memory":
            past_memory(max(given.rows, _LEAST_ROWS))


if __name__ == "__main__":
    main()
