"""Spark's fixed cost and its cost for each row, beside DuckDB's; and where a cluster would catch up."""

import hashlib
import os
import re
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

from harness import flags, measure, row, scratch_folder
from jobs import ROUTE, TOTALS, Case, ours, write_trips

CASES = {"A lookup, and three routed outputs": ROUTE, "An aggregate": TOTALS}
ENGINES = ("duckdb", "spark")
CLUSTERS = (4, 16, 64)
"""As multiples of this machine's cores."""


@dataclass(frozen=True)
class Cost:
    fixed: float
    per_row: float


def in_parts(case: Case) -> Case:
    """One file would be written by one task."""
    return replace(case, ours=re.sub(r'(path="out/\w+\.csv)"', r'\1/", header=false', case.ours))


def end_to_end(folder: Path) -> object:
    digest = hashlib.sha1()
    for part in sorted(folder.glob("part-*")):
        digest.update(part.read_bytes())
    return digest.hexdigest()


def seconds(case: Case, rounds: int) -> dict[str, float]:
    command = ours(in_parts(case))
    runs = [(one, measure([*command, "--engine", one], end_to_end)) for _ in range(rounds) for one in ENGINES]
    if any(run[2] != runs[0][1][2] for _, run in runs):
        raise SystemExit("the engines wrote different rows")
    return {one: statistics.median(run[0] for engine, run in runs if engine == one) for one in ENGINES}


def fitted(times: dict[int, float]) -> Cost:
    line = statistics.linear_regression(list(times), list(times.values()))
    return Cost(line.intercept, line.slope)


def catches_up(alone: Cost, spark: Cost, times_the_cores: int, row_bytes: float) -> str:
    """If Spark's work on rows divides perfectly among the cores, and its fixed cost stays."""
    gain = alone.per_row - spark.per_row / times_the_cores
    if gain <= 0:
        return "never"
    rows = max(0, spark.fixed - alone.fixed) / gain
    return f"{rows / 1e6:,.0f} million rows, {rows * row_bytes / 1e9:,.1f} GB"


def main() -> None:
    given = flags(__doc__, rows=8_000_000)
    cases = {name: case for name, case in CASES.items() if given.only in name}
    sizes, times = (given.rows // 4, given.rows), {}
    with scratch_folder():
        for size in sizes:
            write_trips(size)
            row_bytes = Path("trips.csv").stat().st_size / size
            times |= {(name, size): seconds(case, given.rounds) for name, case in cases.items()}
    costs = {(name, one): fitted({n: times[name, n][one] for n in sizes}) for name in cases for one in ENGINES}
    for (name, engine), cost in costs.items():
        measured = {f"{size:,} rows": f"{times[name, size][engine]:.1f} s" for size in sizes}
        derived = {"Fixed": f"{cost.fixed:.1f} s", "For each million rows": f"{cost.per_row * 1e6:.2f} s"}
        row({"Job and engine": f"{name}: `{engine}`", **measured, **derived})
    cores = len(os.sched_getaffinity(0))
    for name in cases:
        alone, spark = (costs[name, one] for one in ENGINES)
        ends = {f"{k * cores} cores": catches_up(alone, spark, k, row_bytes) for k in CLUSTERS}
        row({f"Spark catches up with {cores} cores, if it has": name, **ends})


if __name__ == "__main__":
    main()
