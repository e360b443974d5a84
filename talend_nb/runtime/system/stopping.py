"""How a run learns that it is to stop: from another thread, or from Ctrl-C or SIGTERM.

A signal sets the run's flag before it raises KeyboardInterrupt, since a library may turn that into any error, or none.
"""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_ECHO_SECONDS = 2
"""`timeout` and process managers send a signal twice, and the second must not break off the clearing up."""


class StopFlag:
    """Like an Event, but a signal handler may set it while its own thread is using it."""

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.RLock())
        self._set = False

    def set(self) -> None:
        self._set = True
        with self._changed:
            self._changed.notify_all()

    def is_set(self) -> bool:
        return self._set

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(self.is_set, seconds)


@dataclass
class _Listener:
    flags: list[StopFlag] = field(default_factory=list)
    received: int | None = None
    raised_at: float = float("-inf")
    holding: bool = False
    over: bool = False
    """Whether the outermost run has ended, so that nothing is left to stop."""
    answered: bool = False
    """Whether it ended as STOPPED."""

    def __call__(self, number: int, frame: object) -> None:
        self.received = number
        for flag in self.flags:
            flag.set()
        if not self.holding and not self.over and time.monotonic() - self.raised_at > _ECHO_SECONDS:
            self.raised_at = time.monotonic()
            raise KeyboardInterrupt


_main_thread = threading.local()
"""Only that thread has a listener, since only it gets signals."""


def _listener() -> _Listener | None:
    return getattr(_main_thread, "listener", None)


@contextmanager
def listening(pass_on: bool = True) -> Iterator[None]:
    """Takes the signals for one run, from before it is compiled, unless the program has handlers of its own.

    With `pass_on`, the program still gets a SIGTERM that would have killed it, and a Ctrl-C that came too late.
    """
    if _listener() or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    before = {number: one for number, one in before.items() if one in (signal.SIG_DFL, signal.default_int_handler)}
    _main_thread.listener = listener = _Listener()
    try:
        for number in before:
            signal.signal(number, listener)
        yield
    except Exception:
        if listener.received and not listener.over:
            raise KeyboardInterrupt from None
        raise
    finally:
        listener.over, _main_thread.listener = True, None
        for number, handler in before.items():
            signal.signal(number, handler)
        got = listener.received if pass_on else None
        if got and (not listener.answered or before[signal.Signals(got)] == signal.SIG_DFL):
            signal.raise_signal(got)


@contextmanager
def attached(flag: StopFlag) -> Iterator[None]:
    """Signals set the flag, as does one that has come already. They are `held`."""
    listener = _listener() or _Listener()
    with held():
        listener.flags.append(flag)
        listener.over = False
        if listener.received:
            flag.set()
        try:
            yield
        finally:
            listener.flags.pop()
            listener.over = not listener.flags


def answered() -> None:
    """Tells that a run has ended as STOPPED."""
    if listener := _listener():
        listener.answered = True


@contextmanager
def held(holding: bool = True) -> Iterator[None]:
    """Within it a signal only sets the flag. `held(False)` lifts that for a part."""
    listener = _listener() or _Listener()
    before = listener.holding
    try:
        listener.holding = holding
        yield
    finally:
        listener.holding = before
