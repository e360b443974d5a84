"""Finds the costly values of a frame that depend on one column alone, and so on nothing but its distinct values."""

from __future__ import annotations

import re
from collections.abc import Collection

from sqlglot import exp

from talend_nb.expressions import trees
from talend_nb.expressions.sql import VOLATILE
from talend_nb.expressions.trees import Tree
from talend_nb.planner.frame import Frame
from talend_nb.runtime.types.schema import TEXTS, arrow_type

_COSTLY = re.compile(
    r"upper|lower|[ul]case|[lr]trim|strip_accents|translate|md5|sha\d+|regexp_\w+|(try_)?strptime|strftime"
    r"|java_(trim|upper|lower|number)|python_\w+"
)
_FOR_EACH_ROW = re.compile("|".join([*VOLATILE, "error", r"python_user\w*"]))
_SOURCES = (*TEXTS, "date", "timestamp")


def per_value(frame: Frame, at_hand: Collection[str]) -> dict[str, str]:
    """Each such value with its column. `at_hand` are names that the frame's input has beside its own."""
    sources: dict[str, str] = {}
    costly: dict[str, str] = {}
    for name, tree in frame.lets.items():
        used = {one: trees.known_type(node) for node in tree.walk() if (one := trees.referenced_name(node))}
        origins = {sources.get(one, one) for one in used}
        if len(origins) != 1 or not _survives_arrow(frame.types.get(name, "")) or _calls(tree, _FOR_EACH_ROW):
            continue
        [origin] = origins
        is_given = origin not in frame.levels or origin in at_hand
        if is_given and used.get(origin, "varchar") in _SOURCES:
            sources[name] = origin
            if tree.find(exp.Trim) or _calls(tree, _COSTLY) or not costly.keys().isdisjoint(used):
                costly[name] = origin
    return costly


def _calls(tree: Tree, functions: re.Pattern[str]) -> bool:
    return any(functions.fullmatch(trees.called(node)) for node in tree.find_all(exp.Anonymous))


def _survives_arrow(type: str) -> bool:
    return arrow_type(re.sub(r"^STRUCT\(v (?!hugeint|uuid|json)(.*)\)$", r"\1", type)) is not None
