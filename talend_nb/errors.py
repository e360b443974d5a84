"""Every error of ours: what went wrong, where, and the likely fix."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from talend_nb import secrets

_EXCERPT_WIDTH = 160
_LONGEST_LINE = 20_000


@dataclass(frozen=True)
class Document:
    """A job's text. A cell's text starts on line 2, under its magic."""

    name: str
    text: str = field(repr=False)
    first_line: int = 1

    @cached_property
    def passwords(self) -> set[str]:
        """The variables that are declared so, or are given as one."""
        found = re.findall(r"(?i)\b(\w+)\s*:\s*password\b|\b(?:password|token)\s*=\s*\W{1,3}context\.(\w+)", self.text)
        return {name for names in found for name in names if name}

    def shown_line(self, start: int) -> str:
        """The line that starts at an offset, with stars for its secrets."""
        line = self.text[start:].partition("\n")[0].rstrip().replace("\t", " ")
        statement = re.findall(r"(?m)^[^\s)#]\w*", self.text[max(0, start - 2000) : start + 12])[-1:]
        for first, end in secrets.places_in_line(line[:_LONGEST_LINE], self.passwords, statement == ["connection"]):
            line = line[:first] + "*" * (end - first) + line[end:]
        return line[:_LONGEST_LINE]


@dataclass(frozen=True)
class Span:
    """A stretch of a document, by character offsets."""

    document: Document
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.document.text.count("\n", 0, self.start) + self.document.first_line

    @property
    def column(self) -> int:
        return self.start - self.document.text.rfind("\n", 0, self.start)

    def part(self, start: int, end: int) -> Span:
        return Span(self.document, self.start + start, self.start + end)

    def excerpt(self) -> str:
        """The span's first line, with carets under the span. Passwords on it are hidden."""
        offset = self.column - 1
        line = self.document.shown_line(self.start - offset)
        hidden = max(0, offset - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
        line, offset = line[hidden : hidden + _EXCERPT_WIDTH], offset - hidden
        return f"{line}\n{' ' * offset}{'^' * max(1, min(self.end - self.start, len(line) - offset))}"


class JobError(Exception):
    """The base of every error of ours. `node` is the component at fault, where there is one."""

    exit_code = 1
    awaits_data = False
    """Whether it may go away once the earlier part of the job has run."""
    subject: str | None = None
    """The component type, option or call that is not known, where that is the error."""
    run: Any = None
    """The Run that it ended, when `Job.run` raises it."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None, node: str | None = None):
        super().__init__(message)
        self.message = message
        self.span = span
        self.hint = hint
        self.node = node

    def about(self, subject: str) -> Self:
        self.subject = subject
        return self

    def mask(self, masked: Callable[[str], str]) -> None:
        """Takes the secrets out of all that it says, and lets go of its cause, which has them too."""
        for error in {self, *each(self)}:
            error.message, error.hint = masked(error.message), error.hint and masked(error.hint)
            error.args, error.__cause__, error.__context__ = (error.message,), None, None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    def __str__(self) -> str:
        if self.span:
            text = f"{self.span.document.name}, line {self.span.line}: {self.message}\n{self.span.excerpt()}"
        else:
            text = f"{self.node}: {self.message}" if self.node else self.message
        return f"{text}\n{self.hint}" if self.hint else text

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback."""
        return str(self).splitlines()


class DefinitionError(JobError):
    """The job's text is wrong."""


class DataError(JobError):
    """A file or a row does not fit the job."""


class Stopped(JobError):
    """The user stopped the run."""

    exit_code = 130


class Died(JobError):
    """The job chose to fail, as with tDie."""

    def __init__(self, message: str, code: int = 4, priority: int = 5):
        super().__init__(message)
        self.code = code
        self.priority = priority
        # Systems keep one byte of an exit code, and 256 must not pass for success.
        self.exit_code = code if code is not None and 0 <= code < 256 else 1


class NeedsRun(JobError):
    """A preview or a test would need a component to do something outside the job."""


class Unusable(JobError):
    """Follows from another error, which is reported in its own place. This one is never shown."""


class Problems(DefinitionError):
    """Several errors, reported together."""

    def __init__(self, errors: Sequence[JobError]):
        first = errors[0]
        super().__init__(first.message, first.span, first.hint, first.node)
        self.errors = [one for error in errors for one in each(error)]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.errors))


def each(error: JobError) -> list[JobError]:
    return error.errors if isinstance(error, Problems) else [error]


class Collector:
    """Gathers errors, so that one mistake does not hide the next."""

    def __init__(self) -> None:
        self.errors: list[JobError] = []

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except JobError as error:
            self.errors += each(error)

    def raise_any(self) -> None:
        errors, self.errors = self.errors, []
        if errors:
            raise errors[0] if len(errors) == 1 else Problems(errors)


def suggest(name: str, known: Iterable[str], what: str = "choices") -> str | None:
    """A hint for a name that is not among the known ones."""
    from difflib import get_close_matches

    names = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    if not names:
        return None
    listed = list(names.values())
    return f"The {what} are: {', '.join(listed[:15])}{', ...' if len(listed) > 15 else ''}."
