"""Runs the benchmarks, and prints their figures as Markdown tables: python -m benchmarks [PART ...] [--quick]

Each part is also a script of its own. All contenders in a case must write the same data, or the part fails.
"""

import argparse
import compileall
import subprocess
import sys
import time
from pathlib import Path

import talend_nb

HERE = Path(__file__).parent
_NO_PARTS = ("__main__", "harness", "jobs")


def main() -> int:
    parts = sorted(path.stem for path in HERE.glob("*.py") if path.stem not in _NO_PARTS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", metavar="PART", nargs="*", help=f"by default all: {', '.join(parts)}")
    parser.add_argument("--quick", action="store_true", help="fewer rows, and one round")
    parser.add_argument("--rounds", help="how often each contender runs")
    parser.add_argument("--rows", help="the size of the data, in place of each part's own")
    parser.add_argument("--only", help="run only the cases whose names hold this text")
    given = parser.parse_args()
    if unknown := set(given.parts).difference(parts):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(parts)}")
    compileall.compile_dir(Path(talend_nb.__file__).parent, quiet=1)  # as an installed package is
    passed_on = [f"--{name}={value}" for name in ("rounds", "rows", "only") if (value := getattr(given, name))]
    passed_on += ["--quick"] * given.quick
    failed = []
    for part in given.parts or parts:
        print(f"\n## {part}", flush=True)
        start = time.perf_counter()
        if subprocess.run([sys.executable, HERE / f"{part}.py", *passed_on]).returncode:
            failed.append(part)
        print(f"\n{part} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if failed:
        print(f"These parts failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    raise SystemExit(main())
