"""What all readers of files share: patterns, archives, missing files, a limit, and the file's name as a column."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.partitions import with_partition
from talend_nb.runtime.connectors.reader import Parsed, Reader
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Batches, Task
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.storage.data_sets import partition_of, steps_of
from talend_nb.runtime.storage.input_files import InputFile, input_files
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.values.inference import Inferred


@dataclass(frozen=True, kw_only=True)
class FileReader(Reader):
    path: str
    on_missing: str = "fail"
    binding: str = "name"
    filename: str | None = None
    inferred: bool = False
    """Whether its columns were inferred. A file with more is then an error, since nobody chose to leave those out."""
    partition: tuple[FileReader, Mapping[Column, str | None]] | None = None
    """While one file is read: the reader of all the columns, and the values of those that its folders give."""

    @abstractmethod
    def infer(self, files: Sequence[InputFile]) -> Inferred:
        """The files' columns, for a job that declares none."""

    @abstractmethod
    def read(self, file: InputFile, pass_: Pass, progress: Progress) -> Iterator[Task]: ...

    def names_in(self, file: InputFile) -> Sequence[str] | None:
        """The names of a file's own columns, if it has names for them."""
        return None

    def tasks(self, pass_: Pass) -> Iterator[Task]:
        yield from self.tasks_on(self.files(pass_), pass_)

    def files(self, pass_: Pass) -> list[InputFile]:
        files = input_files(self.path, pass_.session.environment, missing_ok=self.on_missing == "skip")
        if not files:
            pass_.session.skip(self.node, "file", f"skipped {self.path}, which does not exist")
        for file in files if len(files) > 1 else ():
            if writer := pass_.commit.writer_of(file.path):
                hint = "Its rows would be read again in every run. Write it to another folder, or narrow the pattern."
                raise DataError(f"{self.path} also matches {file.name}, which {writer} writes", hint=hint)
        return files

    def tasks_on(self, files: Sequence[InputFile], pass_: Pass) -> Iterator[Task]:
        started = False
        for index, file in enumerate(files if self.limit != 0 else ()):
            for task in self._reader_of(file).read(file, pass_, Progress(pass_, self.node, index, len(files))):
                started = True
                yield partial(self._finished, task, file.name)
                if self.is_full(pass_):
                    return
        if not started:
            yield partial(self._finished, self.nothing(), "")

    def _reader_of(self, file: InputFile) -> FileReader:
        """Leaves to folders such as year=2023 the columns that the file lacks."""
        folders = {name_key(name): value for name, value in partition_of(steps_of(file.name)).items()}
        given = {column: folders[name_key(column.name)] for column in self.columns if name_key(column.name) in folders}
        if not given:
            return self
        names = self.names_in(file)
        if not self.inferred and (names is None or self.binding == "position"):
            return self
        inside = set(map(name_key, names or ()))
        given = {column: value for column, value in given.items() if name_key(column.name) not in inside}
        own = tuple(column for column in self.columns if column not in given)
        own = own or tuple(map(Column, names or ()))[:1]  # without a column, there would be no rows
        return replace(self, columns=own, partition=(self, given)) if own and given else self

    def sort_out(
        self, parsed: Parsed, origin: str, line_of: Callable[[int], int], worker: Worker, unit: str = "line"
    ) -> Batches:
        if not self.partition:
            return super().sort_out(parsed, origin, line_of, worker, unit)
        whole, values = self.partition
        return whole.sort_out(with_partition(parsed, values, whole.columns), origin, line_of, worker, unit)

    def _finished(self, task: Task, name: str, worker: Worker) -> Batches:
        if self.limit is None:
            batches = dict(task(worker))
        else:
            with worker.turn("limit"):  # what lies past the limit must not even fail
                batches = dict((self.nothing() if self.is_full(worker.pass_) else task)(worker))
        if self.filename:
            rows = batches[self.node]
            batches[self.node] = rows.append_column(self.filename, pa.repeat(arrays.text(name), len(rows)))
        return batches


def unexpected_column(origin: str, name: str) -> DataError:
    hint = "Declare the columns that the job is to read."
    return DataError(f'{origin} has a column "{name}" that the inferred schema lacks', hint=hint)


@dataclass(frozen=True)
class Progress:
    pass_: Pass
    node: str
    index: int
    files: int

    def __call__(self, share: float) -> None:
        """Tells how much of the current file has been read."""
        self.pass_.session.run.progress[self.node] = (self.index + share) / self.files
