"""Finds the job that a tRunJob names."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from talend_nb.compiler.graph import Graph
from talend_nb.errors import DefinitionError, JobError, Problems
from talend_nb.language.files import Stored, read_jobs
from talend_nb.language.parser import parse_shared
from talend_nb.runtime.config.environment import Environment


def find_child(name: str, node: str, parent: Graph, environment: Environment) -> Graph:
    """A file, from the parent's folder; or a bare name: that of another cell, or else of a `.tjob` file beside it."""
    if parent.packed and node in parent.packed.children:
        return Graph.unpacked(parent.packed.children[node])
    if re.search(r"\.(tjob|ipynb(:\w+)?)\Z", name, re.IGNORECASE):
        return _only(read_jobs(parent.folder / Path(name).expanduser()), name)
    notebook = read_jobs(parent.path) if parent.path and parent.path.suffix.lower() == ".ipynb" else []
    if cells := [stored for stored in notebook if stored.document.name == name]:
        return _only(cells, name)
    job: Any = environment.inputs.get(name)
    if isinstance(graph := getattr(job, "graph", None), Graph):
        job.readable()
        return graph
    if (beside := parent.folder / f"{name}.tjob").is_file():
        return _only(read_jobs(beside), name)
    hint = f"Execute its %%tjob cell first, or save it as {name}.tjob in {parent.folder}."
    raise DefinitionError(f'there is no job "{name}"', hint=hint)


def _only(jobs: list[Stored], name: str) -> Graph:
    if len(jobs) > 1:
        raise JobError(f"{name} has several jobs", hint=f"Name one, as in {name}:{jobs[0].document.name}")
    model, errors = parse_shared(jobs[0].document)
    if errors:
        raise Problems(errors)
    return Graph(model, jobs[0].path)
