"""What a `test` block holds."""

from __future__ import annotations

from dataclasses import dataclass

from talend_nb.language.model.values import Code, Field, Input, Located


@dataclass(frozen=True)
class CaseTable(Located):
    """The rows that a port is given, or is expected to have: written out under a header line, or in a file."""

    port: Input
    rows: Code | None = None
    file: str | None = None
    fields: tuple[Field, ...] = ()
    ordered: bool = True


@dataclass(frozen=True)
class Case(Located):
    """A test, or one instance of it. Of two tables for one port, the later counts."""

    name: str
    given: tuple[CaseTable, ...] = ()
    expected: tuple[CaseTable, ...] = ()
    error: str | None = None
    """Text that the job's error must hold."""
    context: str | None = None
    values: tuple[Field, ...] = ()
    """For context variables."""
