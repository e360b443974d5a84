"""Running one job on both engines."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from tests.support import job


@dataclass
class Result:
    files: dict
    printed: str
    counts: dict
    rows_affected: int
    messages: list
    error: str | None


def outcome(text, engine, **choices):
    """All that a user can see of a run. Its files go under out/, which starts as a copy of before/."""
    shutil.rmtree("out", ignore_errors=True)
    if Path("before").exists():
        shutil.copytree("before", "out")
    made, printed = job(text), []
    run = made.attempt(replace(made.environment(engine=engine, **choices), output=printed.append))
    files = {
        path.relative_to("out").as_posix(): pq.read_table(path) if path.suffix == ".parquet" else path.read_bytes()
        for path in sorted(Path("out").rglob("*"))
        if path.is_file()
    }
    messages = [(message.level, message.origin, message.text) for message in run.messages]
    counts, messages = ({}, []) if run.error else (run.counts, messages)  # each engine has got more or less far
    return Result(files, "".join(printed), counts, run.rows_affected, messages, run.error and str(run.error))


def same(text, fails=None, **choices):
    """The result, which both engines must give to the byte."""
    want = outcome(text, "duckdb", **choices)
    assert fails in (want.error or "") if fails else want.error is None, want.error
    got = outcome(text, "spark", **choices)
    assert got.error == want.error
    assert got.files.keys() == want.files.keys()
    for name, content in want.files.items():
        assert got.files[name] == content, name
    assert got == want
    return got


def lines_of(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]
