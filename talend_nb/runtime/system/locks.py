"""Locks that the system releases when their process dies, and that leave no file behind otherwise."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def try_lock(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Yields whether the lock was had within the time."""
    lock = FileLock(path, timeout=seconds, thread_local=False)
    try:
        lock.acquire(poll_interval=0.005)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        # Removing it while it is held is safe: filelock retries when the file that it locked has lost its name.
        with suppress(OSError):
            os.unlink(path)
        lock.release()
