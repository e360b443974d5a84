"""`use`: the statements that a job takes from other files."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from talend_nb.errors import Collector, DefinitionError, Document, JobError
from talend_nb.language.files import read_jobs
from talend_nb.language.model.job import Defaults, Joblet, JobModel, JobSettings, JobStatement, Use
from talend_nb.language.parser import parse_shared

_DEEPEST = 32


def stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        return (facts := path.stat()).st_mtime_ns, facts.st_size
    return None


class Library:
    """Every kind of statement is shared unless its class says `shared = False`. A file is read once."""

    def __init__(self, problems: Collector):
        self.stamps: dict[Path, tuple[int, int] | None] = {}
        """Tells whether a file has changed since it was read."""
        self.models: list[JobModel] = []
        """Of the texts that are used, in the order of their statements."""
        self._problems = problems

    def joined(self, model: JobModel, folder: Path, packed: Sequence[Document] | None = None) -> JobModel:
        """With `packed`, those texts stand for the files."""
        used = self._used(model, folder, 0) if packed is None else self._taken([self._parsed(one) for one in packed])
        return replace(model, shared=(*model.shared, *used))

    def _used(self, model: JobModel, folder: Path, depth: int) -> list[JobStatement]:
        found = []
        for use in model.all(Use):
            with self._problems.attempt():
                found += self._read(use, folder / Path(use.path).expanduser(), depth)
        return found

    def _read(self, use: Use, path: Path, depth: int) -> list[JobStatement]:
        if depth >= _DEEPEST:
            raise DefinitionError(f"files use each other more than {_DEEPEST} deep, which is the limit", use.span)
        if "\0" in use.path or (path := path.resolve()) in self.stamps:
            return []
        self.stamps[path] = stamp(path)
        try:
            stored = read_jobs(path)
        except JobError as error:
            hint = error.hint or "The path starts at the folder of the file that uses it."
            raise DefinitionError(error.message, use.span, hint) from None
        found = []
        for one in stored:
            model = self._parsed(one.document if one.in_notebook else replace(one.document, name=path.name))
            found += [*self._used(model, path.parent, depth + 1), *self._taken([model])]
        return found

    def _parsed(self, document: Document) -> JobModel:
        model, errors = parse_shared(document)
        self._problems.errors += errors
        return model

    def _taken(self, models: list[JobModel]) -> list[JobStatement]:
        self.models += models
        shared = ((one, model) for model in models for one in model.statements if one.shared)
        return [with_its_defaults(one, model) if isinstance(one, Joblet) else one for one, model in shared]


def with_its_defaults(joblet: Joblet, model: JobModel) -> Joblet:
    """The joblet with the dialect and the defaults of the file that defines it, wherever it is used."""
    return replace(joblet, defaults=(*model.all(JobSettings), *model.all(Defaults)))
