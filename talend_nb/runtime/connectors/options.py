"""Declaring options. A connector's stand in a group beside its step, which the step and the component inherit."""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


def option(
    help: str,
    default: Any = MISSING,
    *,
    kind: str | None = None,
    check: Callable[[Any], object] | None = None,
    fixed: bool = False,
) -> Any:
    """Declares an option. With no default it is required.

    `kind` tells forms more than the annotation does: `path`, `separator`, `schema`. `check` raises a JobError for a
    bad value. Unless it is `fixed`, the value may be a Template or a Formula, which only the runtime can read.
    """
    return field(default=default, metadata={"help": help, "kind": kind, "check": check, "fixed": fixed})


@dataclass_transform(kw_only_default=True, frozen_default=True)
def option_group(group: type[T]) -> type[T]:
    """A dataclass that is only inherited. It has no methods made for it, which would slow every job's start."""
    return dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)(group)


def encoding_errors_option() -> Any:
    return option(
        "For a character that does not fit the encoding: fail stops the job, replace puts in a placeholder", "fail"
    )


def on_empty_option() -> Any:
    return option(
        "If there are no rows: write still makes the file, delete leaves none (unless appending to one)", "write"
    )
