"""Writing the run log.

A client that opens a DuckDB file locks others out, so a run never depends on that file. It appends JSON lines to a
journal of its own and holds a lock while it lives. When it ends, it folds all finished journals into the database if
that is free; if not, a later run does.
"""

from __future__ import annotations

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import duckdb

from talend_nb.errors import JobError
from talend_nb.runtime.log import tables
from talend_nb.runtime.log.file import open_to_write
from talend_nb.runtime.log.run import Run
from talend_nb.runtime.system.locks import try_lock

logger = logging.getLogger("talend_nb")


def log_path(workdir: Path) -> Path:
    return Path(os.environ.get("TJOB_LOG") or workdir / ".tjob" / "log.duckdb").expanduser().absolute()


def journal_folder(log: Path) -> Path:
    return log.with_name(log.name + ".journal")


class Journal:
    """A log that cannot be written gives a warning, and never fails the job."""

    def __init__(self, log: Path, run: Run):
        self._log = log
        self._run = run
        self._file: TextIO | None = None
        self._held = ExitStack()

    def __enter__(self) -> Journal:
        with self._warning():
            path = journal_folder(self._log) / f"{self._run.run_id}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            self._held.enter_context(try_lock(path.with_suffix(".lock"), seconds=1))
            self._file = self._held.enter_context(path.open("a", encoding="utf-8"))
        self._write_record()
        return self

    def __exit__(self, *exception: object) -> None:
        self._write_record()
        with self._warning():
            self._held.close()
            if self._file and not self._run.parent_run_id:  # a parent folds once for all its children
                fold(self._log)

    def write(self, table: str, row: Mapping[str, object], key: str | None = None) -> None:
        """A row takes the place of an earlier one of its table that has the same key."""
        with self._warning():
            if self._file:
                line = {"format": tables.FORMAT, "table": table, "key": key, "row": row}
                self._file.write(json.dumps(line, default=str) + "\n")
                self._file.flush()

    def _write_record(self) -> None:
        run = self._run
        remarks = [str(run.error or ""), ", ".join(run.omissions)]
        record = {
            "run_id": run.run_id,
            "parent_run_id": run.parent_run_id,
            "job_name": run.job_name,
            "context": run.context,
            "processing_state": run.state,
            "start_time": run.start_time,
            "end_time": run.end_time,
            "rows_affected": run.rows_affected,
            "error_msg": "\n".join(filter(None, remarks)) or None,
            "exit_code": run.exit_code if run.end_time else None,
        }
        self.write("job_log", record, run.run_id)

    @contextmanager
    def _warning(self) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.Error, JobError) as error:
            logger.warning("The run log %s cannot be written: %s", self._log, error)
            self._file = None


@dataclass(frozen=True)
class Journals:
    records: tables.Records
    paths: list[Path]

    @property
    def runs(self) -> list[str]:
        return [path.stem for path in self.paths]


def read_journals(log: Path, running_too: bool) -> Journals:
    records: defaultdict[str, list[Mapping[str, object]]] = defaultdict(list)
    paths = []
    for path in sorted(journal_folder(log).glob("*.jsonl")):
        with try_lock(path.with_suffix(".lock")) as ended:
            pass
        if not ended and not running_too:
            continue
        paths.append(path)
        latest = {}
        for number, line in enumerate(_lines(path)):
            tables.require_format(line["format"])
            latest[line["table"], line.get("key") or number] = line["row"]
        for (table, _), row in latest.items():
            if ended and row.get("processing_state") == "RUNNING":
                row.update(processing_state="CRASHED", error_msg="The process ended before the run did.")
            elif ended and row.get("state") == "RUNNING":
                row.update(state="CRASHED")
            records[table].append(row)
    return Journals(records, paths)


def _lines(path: Path) -> list[dict[str, Any]]:
    try:
        whole_lines = path.read_bytes().split(b"\n")[:-1]  # a killed run may leave half a line
    except FileNotFoundError:  # folded meanwhile
        return []
    lines = []
    for line in whole_lines:
        with suppress(ValueError):  # a power cut may leave garbage, which must not hold up every later run
            lines.append(json.loads(line))
    return lines


def fold(log: Path) -> None:
    """Moves the journals of runs that have ended into the database, unless someone has that open."""
    with writing(log, seconds=0) as database:
        if database:
            fold_into(database, log)


@contextmanager
def writing(log: Path, seconds: float) -> Iterator[duckdb.DuckDBPyConnection | None]:
    """The database, or None if someone has it open."""
    with database_turn(log, seconds) as free, ExitStack() as stack:
        if free and not log.exists():
            _create(log)
        yield open_to_write(log, stack) if free else None


def fold_into(database: duckdb.DuckDBPyConnection, log: Path) -> None:
    journals = read_journals(log, running_too=False)
    tables.check(database)
    database.begin()
    tables.insert(database, journals.records, tables.known_runs(database, journals.runs))
    database.commit()
    for path in journals.paths:
        with suppress(OSError):
            path.unlink()


@contextmanager
def database_turn(log: Path, seconds: float) -> Iterator[bool]:
    """Keeps our own readers and folders out of each other's way, also within one process."""
    with try_lock(journal_folder(log) / "database.lock", seconds) as free:
        yield free


def _create(log: Path) -> None:
    draft = journal_folder(log) / "new.duckdb"
    for leftover in (draft, draft.with_name(draft.name + ".wal")):
        leftover.unlink(missing_ok=True)
    # DuckDB 1.x clients can open only the old storage format.
    with closing(duckdb.connect(draft, config={"storage_compatibility_version": "v1.0.0"})) as database:
        tables.create(database)
    os.replace(draft, log)
