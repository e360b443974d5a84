"""Finds components: every one in this package, and those that other packages announce."""

from __future__ import annotations

import pkgutil
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from talend_nb import components
from talend_nb.components.base import Component

ENTRY_POINTS = "talend_nb.components"


def _declared(base: Any) -> Iterator[type[Component]]:
    for subclass in base.__subclasses__():
        if "talend_name" in vars(subclass) and subclass.listed:
            yield subclass
        yield from _declared(subclass)


def _by_name() -> dict[str, type[Component]]:
    return {name: found for found in _declared(Component) for name in found.names()}


@cache
def _built_in() -> dict[str, type[Component]]:
    for module in pkgutil.walk_packages(components.__path__, f"{components.__name__}."):
        import_module(module.name)
    return _by_name()


@cache
def load_plugins() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        entry.load()


def all_components() -> dict[str, type[Component]]:
    """By name and by alias."""
    _built_in()
    load_plugins()
    return _by_name()


@cache
def _modules() -> dict[str, str]:
    """The module of each of our components, read from the source: importing them all takes longer than a small job."""
    package = Path(components.__file__).parent
    return {
        name: ".".join((components.__name__, *path.relative_to(package).with_suffix("").parts))
        for path in package.rglob("*.py")
        for name in re.findall(r'talend_name = "(\w+)"', path.read_text(encoding="utf-8"))
    }


@cache
def _from_its_module(name: str) -> type[Component] | None:
    import_module(_modules()[name])
    return _by_name().get(name)


def find(name: str) -> type[Component] | None:
    """Only an alias, or a name that is not ours, makes it look everywhere."""
    return (
        (_from_its_module(name) if name in _modules() else None) or _built_in().get(name) or all_components().get(name)
    )
