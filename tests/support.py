"""Helpers that go through the public interface."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from talend_nb import Job, JobError, Settings

ROOT = Path(__file__).parents[1]
TINY = Settings(threads=3, batch_bytes=32, batch_rows=3, spool_bytes=256)
"""Many batches on several threads, with spools on disk, for a handful of rows."""


def job(text, **choices):
    return Job.parse(textwrap.dedent(text).lstrip("\n"), **choices)


def rows(text, ref, **choices):
    """All rows of a port, as tuples."""
    return (text if isinstance(text, Job) else job(text)).relation(ref, **choices).fetchall()


def errors(text):
    """What a user reads about a job's mistakes."""
    try:
        return "\n\n".join(map(str, job(text).check()))
    except JobError as error:
        return str(error)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return Path(path).read_bytes().decode()


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


def tjob(*arguments, **options):
    return python("-m", "talend_nb", *arguments, **options)


def missing(what):
    """Skips a test for want of a program, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
