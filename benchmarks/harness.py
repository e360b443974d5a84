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
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

Contender = Sequence[str] | Callable[[], object]
"""A command, timed as a whole process, or a function, timed in this one. Either writes its results under out/."""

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
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run only the cases whose names hold this text")
    return parser.parse_args()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield Path(folder)


def measure(contender: Contender) -> tuple[float, float | None, dict[str, str]]:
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
    digests = {}
    for path in Path("out").iterdir():
        with path.open("rb") as file:
            digests[path.name] = hashlib.file_digest(file, "sha1").hexdigest()
    return seconds, megabytes, digests


def compare(title: str, contenders: Mapping[str, Contender], rounds: int, unlike: Collection[str] = ()) -> None:
    """The first contender is the yardstick. All must write its files, except those that are `unlike` by design."""
    runs: dict[str, list[tuple[float, float | None, dict[str, str]]]] = {name: [] for name in contenders}
    base = next(iter(contenders))
    for _ in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(measure(contender))
            if name not in unlike and runs[name][-1][2] != runs[base][0][2]:
                sys.exit(f"{title}: {name} wrote other files than {base} did")
    print(title)
    for name, own in runs.items():
        ratio = statistics.median(run[0] / other[0] for run, other in zip(own, runs[base], strict=True))
        peak = max(run[1] or 0 for run in own)
        memory = f"{peak:7.0f} MB" if peak else ""
        print(f"  {name:16}{statistics.median(run[0] for run in own):8.3f} s {ratio:7.2f}x {base}{memory}", flush=True)
