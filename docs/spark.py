"""Writes the support matrix, the last part of spark.md, from the tables that `check` refuses by."""

from collections.abc import Iterable
from pathlib import Path

from talend_nb.compiler.spark import OF_THE_RUN, OPTIONS, STEERING
from talend_nb.spark.expressions import aggregates, functions

PAGE = Path(__file__).with_name("spark.md")
MARK = "<!-- The rest is written by spark.py. -->"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def page() -> str:
    native = sorted(name for name in functions.NATIVE if not name.startswith(("java_", "struct_")))
    lines = [
        "| Component | Options |",
        "|---|---|",
        *(f"| {name} | {listed(options.split())} |" for name, options in OPTIONS.items()),
        "",
        f"A subjob stays on the driver if it has no rows, if its rows come from {', '.join(OF_THE_RUN)}, or if it has "
        f"one of {', '.join(STEERING)} and stores no rows.",
        "",
        "| Computed by | Functions |",
        "|---|---|",
        f"| Spark | {listed(native)} |",
        f"| Spark: aggregates | {listed(sorted(aggregates.AGGREGATES))} |",
        f"| Spark: window functions | {listed(sorted(aggregates.WINDOWS))} |",
        *(
            f"| DuckDB on the executors: {kind.lower()} | {listed(sorted(names.split()))} |"
            for kind, names in functions.DELEGATED.items()
        ),
    ]
    return "\n".join([PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK, "", *lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
