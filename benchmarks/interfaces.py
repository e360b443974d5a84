"""One job through the command line, an exported script, Python and a cell, on few rows and many; and %load_ext."""

import statistics
import subprocess

from harness import flags, python, row, scratch_folder
from jobs import ROUTE, other_interfaces, time_case, write_trips

LOAD_EXT = """
import time
from IPython.core.interactiveshell import InteractiveShell
shell, start = InteractiveShell.instance(), time.perf_counter()
shell.run_line_magic('load_ext', 'talend_nb')
print(time.perf_counter() - start)
"""


def main() -> None:
    given = flags(__doc__, rows=5_000_000)
    with scratch_folder():
        for rows in (1000, given.rows):
            write_trips(rows)
            rounds = given.rounds * (3 if rows == 1000 else 1)
            time_case(f"A lookup and routing, {rows:,} rows", ROUTE, rounds, other_interfaces)
        times = [float(subprocess.check_output(python(LOAD_EXT)).split()[-1]) for _ in range(3 * given.rounds)]
        row({"Case": "`%load_ext talend_nb`", "ms": f"{1000 * statistics.median(times):.0f}"})


if __name__ == "__main__":
    main()
