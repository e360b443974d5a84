"""The benchmarks run, on very few rows, and notice a contender that writes something else."""

import pytest

from tests.support import ROOT, python


@pytest.mark.parametrize(
    ("part", "only"),
    [
        ("expressions", "all"),
        ("families", "tRunJob"),
        ("formats", "positional"),
        ("headline", "Java"),
        ("iteration", ""),
        ("run_log", ""),
        ("scaling", "tenfold"),
        ("services", ""),
        ("shapes", "dirty"),
    ],
)
def test_a_part_prints_its_table(part, only):
    rows = 40 if part == "iteration" else 1000
    result = python(ROOT / "benchmarks", part, "--quick", f"--rows={rows}", f"--only={only}")
    assert result.returncode == 0, result.stderr
    assert "\n|---|--:|" in result.stdout


def test_other_output_fails_a_case(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "benchmarks"))
    code = "from harness import *; compare('c', {n: python(f'open(\"out/x\", \"w\").write({n!r})') for n in 'ab'}, 1)"
    assert "b wrote other files than a did" in python("-c", code).stderr
