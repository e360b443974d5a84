"""How a function is declared. Checks, completion and docs/functions.md all come from these declarations."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

TALEND_CLASSES = (
    "StringHandling", "TalendDate", "TalendString", "Numeric", "Mathematical", "Relational", "DataOperation",
    "TalendDataGenerator",
)  # fmt: skip
_MODULES = (
    "strings", "patterns", "formats", "numbers", "big_decimals", "dates", "calendars", "utilities", "binary", "files",
    "commons", "talend_text", "talend_dates", "talend_numbers",
)  # fmt: skip
_SIGNATURE = re.compile(r"(?P<static>static )?(?P<result>\S+) (?P<name>\w+)(?:\((?P<parameters>.*)\))?")
_classes: dict[str, dict[str, list[Function]]] = {}


@dataclass(frozen=True)
class Parameter:
    type: str
    """`any` takes each value as it is."""
    name: str
    nullable: bool
    repeats: bool

    def __str__(self) -> str:
        return f"{self.type.replace('any', 'Object')}{'?' * self.nullable}{'...' * self.repeats} {self.name}"


@dataclass(frozen=True)
class JavaBody:
    """A body that is a Java expression of the parameters."""

    text: str


@dataclass(frozen=True)
class Function:
    owner: str
    name: str
    parameters: tuple[Parameter, ...] | None
    """None for a field."""
    result: str
    nullable: bool
    static: bool
    body: str | JavaBody | Callable[..., Any]
    """SQL of `$this` and the parameters; or Java; or a function of the Work and the values, `this` first."""
    help: str
    throws: Mapping[str, str]
    """For a SQL body: conditions, each with its exception."""

    @property
    def signature(self) -> str:
        if self.parameters is None:
            return f"{self.owner}.{self.name}" if self.static else f".{self.name}"
        listed = ", ".join(map(str, self.parameters))
        start = f"new {self.owner}" if self.name == "new" else f"{self.owner * self.static}.{self.name}"
        return f"{start}({listed})"


class Class:
    """Declares the functions of one class.

    A signature is written as in Java, with `?` after the types that may be null; a null for any other throws.
    Overloads are tried in the order of their declaration, and one with no help shares that of the one before.
    """

    def __init__(self, name: str, static: bool = False):
        self.name = name
        self._static = static
        self._functions = _classes.setdefault(name, {})

    def add(self, signature: str, body: Any, help: str = "", throws: Mapping[str, str] | None = None) -> None:
        match = _SIGNATURE.fullmatch(signature)
        assert match, signature
        pairs = (one.split() for one in (match["parameters"] or "").split(",") if one)
        parameters = tuple(Parameter(t.rstrip("?."), name, "?" in t or "any" in t, "..." in t) for t, name in pairs)
        overloads = self._functions.setdefault(match["name"], [])
        overloads.append(
            Function(
                self.name,
                match["name"],
                None if match["parameters"] is None else parameters,
                match["result"].rstrip("?"),
                "?" in match["result"],
                self._static or bool(match["static"]) or match["name"] == "new",
                body,
                help or overloads[-1].help,
                throws or {},
            )
        )

    def java(self, signature: str, text: str, help: str = "") -> None:
        self.add(signature, JavaBody(text), help)

    def __call__(self, signature: str, help: str = "") -> Callable[[F], F]:
        def declare(body: F) -> F:
            self.add(signature, body, help)
            return body

        return declare


@cache
def library() -> Mapping[str, Mapping[str, list[Function]]]:
    """By class and name, each function's overloads."""
    for module in _MODULES:
        import_module(f"{__package__}.{module}")
    return _classes
