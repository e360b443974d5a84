"""A job as an exported script holds it: plain data, which is read without executing the script."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from talend_nb.errors import Document, JobError
from talend_nb.runtime.values.inference import Inferred

FORMAT = 1
VARIABLE = "JOB"


@dataclass(frozen=True)
class PackedJob:
    """A job with all that it would otherwise look for in other files, or find from its data."""

    document: Document
    uses: tuple[Document, ...]
    """The texts whose shared statements it has, in order, also those that it uses by way of others."""
    inferred: Mapping[str, Inferred]
    children: Mapping[str, PackedJob]
    """By the component that runs each."""


def as_data(job: PackedJob, engine: str) -> dict[str, Any]:
    """Each text stands once, and is referred to by its place in the list."""
    places: dict[Document, int] = {}

    def one(job: PackedJob) -> dict[str, Any]:
        text, *uses = (places.setdefault(document, len(places)) for document in (job.document, *job.uses))
        inferred = {node: found.as_data() for node, found in job.inferred.items()}
        children = {node: one(child) for node, child in job.children.items()}
        parts = {"uses": uses, "inferred": inferred, "children": children}
        return {"text": text, **{name: part for name, part in parts.items() if part}}

    top = one(job)
    texts = [{"name": one.name, "first_line": one.first_line, "text": f"\n{one.text}"} for one in places]
    return {"format": FORMAT, "engine": engine, "texts": texts, "job": top}


def from_data(data: Any) -> tuple[PackedJob, str]:
    """The job and its engine."""

    def one(job: Any) -> PackedJob:
        return PackedJob(
            texts[job["text"]],
            tuple(texts[place] for place in job.get("uses", ())),
            {node: Inferred.from_data(found) for node, found in job.get("inferred", {}).items()},
            {node: one(child) for node, child in job.get("children", {}).items()},
        )

    try:
        if data["format"] > FORMAT:
            raise JobError(f"the script has format {data['format']}, from a newer talend_nb", hint="Upgrade it.")
        texts = [Document(str(t["name"]), t["text"].removeprefix("\n"), int(t["first_line"])) for t in data["texts"]]
        return one(data["job"]), data["engine"]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise JobError(f"the script's {VARIABLE} is not as it was exported", hint="Export the job again.") from None


def read_script(source: str, name: str) -> tuple[PackedJob, str]:
    try:
        assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
        [value] = (node.value for node in assignments if ast.unparse(node.targets[0]) == VARIABLE)
        data = ast.literal_eval(value)
    except (SyntaxError, TypeError, ValueError, RecursionError, MemoryError):
        hint = "Only a script that talend_nb 0.3 or later has exported does. Export the job again from its text."
        raise JobError(f"{name} holds no job", hint=hint) from None
    return from_data(data)
