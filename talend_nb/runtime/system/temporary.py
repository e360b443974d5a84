"""Temporary folders. A process keeps all of its own in one that is private, which the next removes if it is killed."""

import atexit
import os
import shutil
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from talend_nb.runtime.system.locks import try_lock

_LOCK, _CLAIMED = "lock", "claimed"
_homes: dict[int, Path] = {}
_making = threading.Lock()


def folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=root())


def root() -> Path:
    with _making:
        made = _homes.get(process := os.getpid())
        if made is None or not made.exists():  # systems clear out old temporary files under a kernel that stays up
            made = _homes[process] = _claim()
            _remove_abandoned(made)
        return made


def _claim() -> Path:
    made, held, process = Path(tempfile.mkdtemp(prefix="tjob-")), ExitStack(), os.getpid()
    held.callback(shutil.rmtree, made, ignore_errors=True)
    held.enter_context(try_lock(made / _LOCK))
    (made / _CLAIMED).touch()  # only from now on does a free lock mean that the process has died
    atexit.register(lambda: held.close() if os.getpid() == process else None)
    return made


def _remove_abandoned(own: Path) -> None:
    for other in own.parent.glob("tjob-*"):
        with suppress(OSError):
            if other != own and other.lstat().st_uid == own.stat().st_uid and (other / _CLAIMED).exists():
                with try_lock(other / _LOCK) as abandoned:
                    pass
                if abandoned:
                    shutil.rmtree(other)
