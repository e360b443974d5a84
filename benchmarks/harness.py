"""What the benchmarks share: contenders take turns, their outputs are compared, and times are given as ratios."""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

Contender = Sequence[str] | Callable[[], object]
"""A command, timed as a whole process, or a function, timed in this one. Either writes its results under out/."""
Measured = tuple[float, float | None, dict[str, object]]

_headings: list[str] = []

# A process starts with its parent's peak memory, so commands are launched from a small one.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def tjob(*words: str) -> list[str]:
    return [sys.executable, "-m", "talend_nb", *words]


def flags(description: str | None, rows: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, help=f"default: {rows:,}")
    parser.add_argument("--rounds", type=int, help="default: 3")
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, and one round")
    parser.add_argument("--only", default="", help="run only the cases whose names hold this text")
    given = parser.parse_args()
    given.rows = given.rows or (rows // 10 if given.quick else rows)
    given.rounds = given.rounds or (1 if given.quick else 3)
    return given


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield Path(folder)


def exact(path: Path) -> object:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def measure(contender: Contender, digest: Callable[[Path], object] = exact) -> Measured:
    """Seconds, peak megabytes of a process, and a digest of each file under out/."""
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    start, megabytes = time.perf_counter(), None
    if callable(contender):
        contender()
        seconds = time.perf_counter() - start
    else:
        result = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *contender], capture_output=True, text=True)
        if result.returncode:
            sys.exit(result.stderr)
        seconds, megabytes = map(float, result.stdout.split())
    return seconds, megabytes, {path.name: digest(path) for path in Path("out").iterdir()}


def row(cells: Mapping[str, str]) -> None:
    """Prints a row of a Markdown table, and starts a new table if its headings are not those of the last row."""
    if list(cells) != _headings:
        _headings[:] = cells
        print(f"\n| {' | '.join(cells)} |\n|---|{'--:|' * (len(cells) - 1)}")
    print(f"| {' | '.join(cells.values())} |", flush=True)


def compare(
    title: str, contenders: Mapping[str, Contender], rounds: int, digest: Callable[[Path], object] = exact
) -> dict[str, float]:
    """Gives each one's seconds. The first is the yardstick, and all must write files with the digests of its own."""
    runs: dict[str, list[Measured]] = {name: [] for name in contenders}
    base = next(iter(contenders))
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(measure(contender, digest))
            if not runs[name][-1][2]:
                sys.exit(f"{title}: {name} wrote nothing")
            if runs[name][-1][2] != runs[base][0][2]:
                sys.exit(f"{title}: {name} wrote other files than {base} did")
    cells, seconds = {"Case": title}, {name: statistics.median(run[0] for run in own) for name, own in runs.items()}
    for name, own in runs.items():
        ratio = statistics.median(run[0] / other[0] for run, other in zip(own, runs[base], strict=True))
        peak = max(run[1] or 0 for run in own)
        cells[name] = f"{seconds[name]:.2f} s" + f", **{ratio:.2f}x**" * (name != base)
        cells[name] += f", {peak:.0f} MB" if peak else ""
    row(cells)
    return seconds
