"""Trigger lines."""

from __future__ import annotations

import re
from typing import Any

from talend_nb.errors import DefinitionError, suggest
from talend_nb.language.lines import Line
from talend_nb.language.model.job import TRIGGER_KINDS, Trigger
from talend_nb.language.outline import OutlineItem

TRIGGER_EXAMPLE = "A trigger is written like this: OnSubjobOk a -> b, or RunIf a -> b when a.NB_LINE > 0"

_KINDS = {kind.lower().removeprefix("on"): kind for kind in TRIGGER_KINDS} | {"if": "RunIf"}
_TAIL = re.compile(
    r"(?P<first>checkpoint\b\s*)?(?:(?:when|if)\b(?P<condition>.*?)(?P<last>\scheckpoint)?)?", re.I | re.S
)


def read_trigger(line: Line, item: OutlineItem) -> Trigger:
    parts: list[Any] = line.tree.children
    word, source, target, tail = parts
    kind = _KINDS.get(word.lower().replace("_", "").removeprefix("on"))
    if kind is None:
        raise DefinitionError(
            f'there is no trigger "{word}"', line.span(word), suggest(word, TRIGGER_KINDS, "triggers")
        )
    rest = line.code.part(tail.start_pos if tail else len(line.code.text))
    match = _TAIL.fullmatch(rest.text)
    if not match:
        raise DefinitionError("this is not expected after a trigger", rest.span, TRIGGER_EXAMPLE)
    condition = None if match["condition"] is None else rest.part(*match.span("condition"))
    if condition and re.fullmatch("`[^`]*`", condition.text):
        condition = condition.part(1, -1)
    if kind == "RunIf" and not (condition and condition.text):
        raise DefinitionError("RunIf needs a condition", line.span(word), f"Write RunIf {source} -> {target} when ...")
    if kind != "RunIf" and condition:
        raise DefinitionError(f"{kind} takes no condition", rest.span, f"Write RunIf {source} -> {target} when ...")
    checkpoint = bool(match["first"] or match["last"])
    if checkpoint and kind.endswith("Error"):
        raise DefinitionError("a job cannot resume at an error trigger", rest.span, "Put the checkpoint on OnSubjobOk.")
    return Trigger(
        kind,
        str(source),
        str(target),
        condition,
        checkpoint,
        span=item.span,
        header_span=item.header.span,
        source_span=line.span(source),
        target_span=line.span(target),
    )
