"""Imports jobs into a folder, or one job on the fly."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path, PurePosixPath

from talend_nb.compiler.build import compile_job, in_text_order
from talend_nb.compiler.graph import Graph
from talend_nb.errors import Document, JobError
from talend_nb.importer.jobs import job_text
from talend_nb.importer.report import ImportOutcome, ImportReport, Problem, problem_of
from talend_nb.importer.repository import FileRepository, InlineRepository
from talend_nb.importer.studio.java import PathMap
from talend_nb.importer.studio.workspace import Item, Workspace
from talend_nb.language.parser import parse
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.control.startup import tune_garbage_collection
from talend_nb.runtime.engine.passes import blame

_JOBS_FOR_A_PROCESS = 25
_WINDOWS_ROOT = re.compile(r'"([A-Za-z]:[/\\]+(?:[^"/\\\n]+[/\\]+){0,3})')


def translated(path: Path) -> dict[str, Document]:
    """The text of an item's job, and after it those of all that it runs, by the names that they are run by."""
    workspace, item = Workspace.around(path)
    repository, found = InlineRepository(workspace, PathMap()), dict[str, Document]()
    repository.child(item, item)
    while waiting := [name for name in repository.children if name not in found]:
        for name in waiting:
            found[name] = Document(name, job_text(repository.children[name], repository))
    return found


def import_jobs(
    source: Path, folder: Path, paths: Sequence[tuple[str, str]] = (), overwrite: bool = False
) -> ImportReport:
    """Writes each job as a `.tjob` file, and checks it without its data or servers."""
    if source.suffix.lower() == ".item":
        workspace, first = Workspace.around(source)
        wanted, top = [first], first.path.parent
    else:
        workspace, top = Workspace.at(source), PurePosixPath()
        wanted = [item for item in workspace.current if item.kind == "job"]
    if not wanted:
        raise JobError(f"there is no Talend job in {source}", hint="Jobs are the .item files under a folder process.")
    repository = FileRepository(
        workspace, PathMap(paths), lambda text: not _errors(Document("shared", text), Environment())
    )
    texts = dict(_texts(wanted, repository))
    if source.suffix.lower() != ".item":
        repository.store_all()
    files = {repository.place(item): text for item, text in texts.items() if isinstance(text, str)} | repository.files
    _write(files, folder, overwrite)
    report, written = ImportReport(folder), [item for item, text in texts.items() if isinstance(text, str)]
    checked = dict(zip(written, _check_all([folder / repository.place(item) for item in written]), strict=True))
    for item, text in texts.items():
        origin = os.path.relpath(item.path, top).replace(os.sep, "/")
        if isinstance(text, JobError):
            report.jobs.append(
                ImportOutcome(origin, None, (Problem("an item that cannot be read", origin, text.message),))
            )
        else:
            report.jobs.append(ImportOutcome(origin, str(repository.place(item)), checked[item]))
    for text in files.values():
        report.secrets.update(re.findall(r"""(?:`env\('|getenv\("(?=\w+_SECRET_\d))(\w+)""", text))
        roots = _WINDOWS_ROOT.findall(text) if os.name != "nt" else ()
        report.roots.update({re.sub(r"[/\\]+", "/", root).rstrip("/") for root in roots})
    return report


def _texts(wanted: Sequence[Item], repository: FileRepository) -> Iterator[tuple[Item, str | JobError]]:
    """Also of the children that are not among the wanted, such as older versions."""
    done: set[Item] = set()
    for item in wanted:
        repository.place(item)
    while waiting := [item for item in repository.places if item not in done]:
        for item in waiting:
            done.add(item)
            try:
                yield item, job_text(item, repository)
            except JobError as error:
                yield item, error


def _write(files: Mapping[PurePosixPath, str], folder: Path, overwrite: bool) -> None:
    with blame("import"):
        contents = {folder / path: text.encode() for path, text in files.items()}
        changed = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
        if changed and not overwrite:
            others = f", and so are {len(changed) - 1:,} more" * (len(changed) > 1)
            hint = "Nothing was written. Import into another folder, or replace them with --force."
            raise JobError(f"{changed[0]} is already there with other text{others}", hint=hint)
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _check_all(paths: Sequence[Path]) -> list[tuple[Problem, ...]]:
    """Checking is most of the work, so many jobs are shared out between processes."""
    workers = min(os.cpu_count() or 1, len(paths) // _JOBS_FOR_A_PROCESS)
    if workers < 2:
        return _check_some(paths)
    # Neighbours run the same children, so they are checked together.
    shares = [paths[start : start + _JOBS_FOR_A_PROCESS] for start in range(0, len(paths), _JOBS_FOR_A_PROCESS)]
    with ProcessPoolExecutor(workers, get_context("spawn"), initializer=tune_garbage_collection) as pool:
        return [problems for share in pool.map(_check_some, shares) for problems in share]


def _check_some(paths: Sequence[Path]) -> list[tuple[Problem, ...]]:
    environment = Environment(children={})
    return [_problems(path, environment) for path in paths]


def _problems(path: Path, environment: Environment) -> tuple[Problem, ...]:
    errors = _errors(Document(path.stem, path.read_text(encoding="utf-8")), environment, path)
    return tuple(dict.fromkeys(problem_of(error, path.stem) for error in errors))


def _errors(document: Document, environment: Environment, path: Path | None = None) -> list[JobError]:
    """It looks at no file and no server: a job that would need to is not ready."""
    model, errors = parse(document)
    try:
        return in_text_order([*errors, *compile_job(Graph(model, path), environment, Purpose.OFFLINE_CHECK).errors])
    except JobError as error:
        return in_text_order([*errors, error])
