"""Waiting, timing, and running other programs."""

from __future__ import annotations

import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass

from talend_nb.errors import JobError
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Harmless
from talend_nb.runtime.engine.session import Session

_SHOWN_ERROR = 2000


@dataclass(frozen=True, kw_only=True)
class Pause(Harmless):
    seconds: float | None

    def act(self, pass_: Pass) -> None:
        if not pass_.session.environment.dry:
            pass_.session.run.stopping.wait(max(0, self.seconds or 0))
            pass_.session.check_stop()


def _milliseconds() -> int:
    return time.time_ns() // 1_000_000


@dataclass(frozen=True)
class StartClock(Harmless):
    def act(self, pass_: Pass) -> None:
        pass_.session.leave(self.node, STARTTIME=_milliseconds())


@dataclass(frozen=True, kw_only=True)
class StopClock(Harmless):
    start: str | None = None
    caption: str | None = None
    show: bool = True

    def act(self, pass_: Pass) -> None:
        session, now = pass_.session, _milliseconds()
        began = (
            session.state.get(f"{self.start}.STARTTIME") if self.start else session.run.start_time.timestamp() * 1000
        )
        if not isinstance(began, int | float):
            raise JobError(f"{self.start} has not started", hint="Trigger it earlier in the job.")
        session.leave(self.node, STOPTIME=now, DURATION=now - int(began))
        if self.show:
            session.print(
                f"[ {self.node} ] {f'{self.caption} ' if self.caption else ''}{now - int(began)} milliseconds\n"
            )

    def reads(self) -> tuple[str, ...]:
        return (f"{self.start}.STARTTIME",) if self.start else ()


@dataclass(frozen=True, kw_only=True)
class RunCommand(Action):
    """No shell is involved, so a value is always exactly one argument."""

    arguments: tuple[str, ...]
    directory: str = "."
    variables: tuple[str, ...] = ()
    encoding: str = "UTF-8"
    timeout: float | None = None
    show: bool = True
    on_error: str = "fail"

    def act(self, pass_: Pass) -> None:
        session = pass_.session
        if any(word is None or "\0" in word for word in (*self.arguments, *self.variables)):
            raise JobError("an argument of the command is null, or holds a zero byte")
        environment = {**os.environ, **dict(pair.partition("=")[::2] for pair in self.variables)}
        with subprocess.Popen(
            self.arguments,
            cwd=session.environment.path(self.directory),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding=self.encoding,
            errors="replace",
        ) as process:
            try:
                output, errors = self._wait(process, session)
            finally:
                process.kill()
        code = process.returncode
        session.leave(self.node, EXIT_VALUE=code, OUTPUT=output.rstrip("\n"), ERROROUTPUT=errors.rstrip("\n"))
        if self.show:
            session.print(output)
        complaint = session.state.redact(errors).strip()[-_SHOWN_ERROR:]
        if code and self.on_error == "fail":
            hint = f'To go on and test {self.node}.EXIT_VALUE, set on_error="ignore".'
            raise JobError(f"{self.arguments[0]} ended with code {code}{': ' * bool(complaint)}{complaint}", hint=hint)
        if complaint and self.show:
            session.warn(self.node, complaint)

    def _wait(self, process: subprocess.Popen[str], session: Session) -> tuple[str, str]:
        began = time.monotonic()
        while self.timeout is None or time.monotonic() - began < self.timeout:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=0.1)
            session.check_stop()
        raise JobError(f"{self.arguments[0]} did not end within {self.timeout:g} seconds")
