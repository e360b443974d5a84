"""Targets that are written to and never replaced: open descriptors, named pipes and devices."""

from __future__ import annotations

import errno
import os
import re
import select
import stat
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from talend_nb.errors import JobError
from talend_nb.runtime.durability.drafts import Draft, Final, stand_in
from talend_nb.runtime.durability.undo import UndoLog

_DESCRIPTORS = ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
_OUR_OWN = re.compile(r"\.journal/|[/.]tjob[-/]")
_MOST_LINKS = 40


def is_stream(path: Path) -> bool:
    with suppress(OSError):
        if stat.S_IFMT(path.stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            return True
    return _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """The one of this process that the path leads to. Opening it anew would start at the top of a redirected file."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in map(os.path.realpath, _DESCRIPTORS):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


class Stream:
    """It is opened at once, so that a mistake shows early. Only a named pipe waits, since its reader may come later."""

    def __init__(self, path: Path, cleanup: ExitStack, check_stop: Callable[[], None]):
        self._path, self._check_stop = path, check_stop
        self._handle: int | None = None
        self._sent = False
        cleanup.callback(self._close)
        if (number := _descriptor(path)) is not None:
            if not os.get_inheritable(number) and _OUR_OWN.search(os.path.realpath(path)):
                raise JobError(f"{path} was not open when the run started")
            self._handle = os.dup(number)
            os.write(self._handle, b"")  # fails if it is open only for reading
        elif not path.is_fifo():
            self._handle = os.open(path, os.O_WRONLY | getattr(os, "O_NOCTTY", 0))
        elif not os.access(path, os.W_OK):
            raise JobError(f"{path} is read-only")

    def send(self, content: Path | None) -> None:
        for printed in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError, AttributeError):  # it may be closed, or missing
                printed.flush()
        while (handle := self._open()) is None:
            self._check_stop()
            time.sleep(0.02)
        try:
            if content:
                self._copy(content, handle)
        except OSError as error:
            raise JobError(f"{self._path} cannot be written: {error.strerror}") from error
        self._sent = True
        self._close()

    def _copy(self, content: Path, handle: int) -> None:
        """A stop ends it only when the reader has stalled."""
        mode, room = os.fstat(handle).st_mode, None
        if hasattr(select, "poll") and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            (room := select.poll()).register(handle, select.POLLOUT)
        with content.open("rb") as file:
            while piece := file.read(select.PIPE_BUF if room else 1 << 20):
                while piece:
                    while room and not room.poll(1000):
                        self._check_stop()
                    piece = piece[os.write(handle, piece) :]

    def _open(self) -> int | None:
        """None while a named pipe has no reader."""
        if self._handle is None:
            try:
                self._handle = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
                os.set_blocking(self._handle, True)
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise
        return self._handle

    def _close(self) -> None:
        if not self._sent and self._path.is_fifo():
            with suppress(OSError):
                self._open()  # or a reader would wait for ever for a run that has failed
        if self._handle is not None:
            os.close(self._handle)
            self._handle = None


class StreamDraft(Draft):
    """The rows wait in a temporary file, so that a pass that fails sends none."""

    def __init__(self, path: Path, node: str, cleanup: ExitStack, check_stop: Callable[[], None]):
        self._name, self._stream = str(path), Stream(path, cleanup, check_stop)
        super().__init__(stand_in(cleanup), node, False, cleanup)

    def prepare(self, undo: UndoLog | None) -> Final:
        return Final(self._name, partial(self._stream.send, None if self.unwanted else Path(self.file.name)))
