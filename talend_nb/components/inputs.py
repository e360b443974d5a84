"""What the components that read rows share: a schema, declared or inferred, and a reject port."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import schema_columns
from talend_nb.components.options import option
from talend_nb.components.spelling import ReadsValues, require_columns
from talend_nb.errors import DefinitionError, JobError, NeedsRun
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.scope import find_name
from talend_nb.language.lines import literal
from talend_nb.language.model.values import Field
from talend_nb.runtime.connectors.file_reader import FileReader
from talend_nb.runtime.connectors.options import encoding_errors_option
from talend_nb.runtime.connectors.partitions import with_partition_columns
from talend_nb.runtime.connectors.reader import Reader, reject_columns
from talend_nb.runtime.engine.passes import blame
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.storage.input_files import input_files
from talend_nb.runtime.system.path_kinds import is_remote
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred


def declared_fields(site: Site) -> list[Field]:
    for entry in site.entries:
        if not isinstance(entry, Field):
            site.unexpected(entry, 'amount: decimal(10,2), or "Order Date": date "dd/MM/yyyy"')
    return [entry for entry in site.entries if isinstance(entry, Field)]


def declared_schema(site: Site, schema: str | None, queried: bool = False) -> tuple[Column, ...]:
    """The columns of `schema=` or of the body; none if they are to be inferred.

    Where they are `queried`, what follows `=` is no default: it says where the value is found.
    """
    fields = declared_fields(site)
    if schema and fields:
        raise DefinitionError("the columns are declared twice", site.span_of("schema"), "Keep schema= or the lines.")
    fields = [replace(field, type=field.type or "varchar", value=None) for field in fields] if queried else fields
    columns = site.schema(schema) if schema else schema_columns(fields, site.scope.dialect, site.problems)
    if queried and any(column.default is not None for column in columns):
        hint = "Write columns that have paths under the component itself."
        raise DefinitionError(f"in the schema {schema}, = gives a default and not a path", site.span_of("schema"), hint)
    site.problems.raise_any()
    return columns


def declared_queries(site: Site, check: Callable[[str], object]) -> dict[str, str]:
    """The paths of the columns that are written `name: type = "path"`."""
    queries = {}
    for field in site.entries:
        with site.problems.attempt():
            if isinstance(field, Field) and field.value:
                if not isinstance(query := literal(field.value), str):
                    raise DefinitionError("a path is written in quotes", field.value.span)
                with placed(field.value):
                    check(query)
                queries[field.name] = query
    site.problems.raise_any()
    return queries


@dataclass(frozen=True, kw_only=True)
class InputComponent(Component):
    input_count = (0, 0)
    own_options: ClassVar[tuple[str, ...]] = ("schema",)
    ports = ("main", "reject")
    body: ClassVar[Literal["none", "lines", "verbatim"]] = "lines"

    schema: str | None = option(
        "Name of a schema that lists the columns. With none, and no columns below, they are detected",
        None,
        kind="schema",
    )
    on_error: Literal["fail", "skip"] = option(
        "For a bad row, if the reject port is not linked: fail stops the job, skip drops the row", "fail"
    )
    max_rejects: int | None = option("Fail the job if more than this many rows are rejected or skipped", None)

    @abstractmethod
    def infer(self, step: Any, site: Site) -> Inferred:
        """Looks at the data through its step, whose options have been filled in."""

    def query_check(self) -> Callable[[str], object] | None:
        """For a format whose columns are found by paths."""
        return None

    def look(self, step: Any, site: Site) -> Inferred:
        try:
            with blame(site.name):
                return self.infer(site.now(step), site)
        except JobError as error:
            if error.node != site.name:
                hint = f"Declare the columns of {site.name}."
                kind = NeedsRun if isinstance(error, NeedsRun) else JobError
                error = kind(f"the columns of {site.name} are not known: {error.message}", hint=hint)
            error.awaits_data = True
            raise error from None

    def step(self, site: Site, **given: Any) -> Reader:
        return self.as_step(self.step_types[0], **given)

    def settle(self, step: Any, inferred: Inferred) -> Reader:
        """The step with all that was inferred fixed in it."""
        return replace(step, columns=inferred.columns)

    def added_columns(self, columns: tuple[Column, ...], site: Site) -> tuple[Column, ...]:
        return ()

    def build(self, site: Site) -> Ports:
        check = self.query_check()
        given: dict[str, Any] = {"queries": declared_queries(site, check)} if check else {}
        given["columns"] = declared_schema(site, self.schema, queried=bool(check))
        step = self.step(site, node=site.name, on_error="reject" if "reject" in site.linked else self.on_error, **given)
        if not step.columns:
            inferred = site.job.inferred[site.name] = site.job.inferred.get(site.name) or self.look(step, site)
            for notice in inferred.notices:
                site.notice(notice)
            step = self.settle(step, inferred)
        columns = tuple(replace(column, default=None, marks=None) for column in step.columns)
        main = site.wiring.start(step, columns + self.added_columns(columns, site))
        return {"main": main, "reject": site.wiring.flow(site.name, step.gives()[1], reject_columns(columns))}


@dataclass(frozen=True, kw_only=True)
class FileInput(InputComponent):
    family = "Files"
    own_options: ClassVar[tuple[str, ...]] = ("columns",)
    icon = "file-in"
    suffixes: ClassVar[tuple[str, ...]] = ()
    """The files that it is the usual reader of."""
    written_by: ClassVar[tuple[type, ...]] = ()
    """The sinks whose files it reads back with the same columns."""

    path: str = option(
        "The file to read, or a pattern such as sales/*.csv. A .gz or .zip file is unpacked", kind="path"
    )
    filename: str | None = option(
        "Add a column of this name that tells which file each row came from", None, fixed=True
    )
    limit: int | None = option("Stop after this many rows, counting rejected ones", None)
    on_missing: Literal["fail", "skip"] = option(
        "If the file does not exist: fail stops the job, skip gives no rows", "fail"
    )
    columns: Literal["name", "position"] = option(
        "Match the declared columns to the file's by name, or by position from the left", "name"
    )

    def step(self, site: Site, **given: Any) -> Reader:
        return super().step(site, binding=self.columns, **given)

    def build(self, site: Site) -> Ports:
        file = site.job.file(self.path)
        if (
            site.job.environment.purpose.is_test and file in site.job.written
        ):  # what is on disk is not what this test would write
            hint = f'Replace it: "given {site.name}:", with rows under it.'
            error = NeedsRun(f"{site.name} reads a file that this job writes, and a test writes nothing", hint=hint)
            error.awaits_data = True
            raise error
        if site.job.previewing and file in site.job.written:
            writer = site.job.written[file][0]
            path = site.now(self.path)
            if is_remote(path) or not site.job.environment.path(path).exists():
                raise NeedsRun(f"{writer.node} needs a run: it writes the file that {site.name} reads")
            site.notice(f"these rows are from the file as {writer.node} last wrote it")
        return super().build(site)

    def look(self, step: Any, site: Site) -> Inferred:
        """A file that the job writes earlier has the columns of its writer, whatever is on disk now."""
        sinks = site.job.written.get(site.job.file(self.path), [])
        writer = self.writer_among([sink for sink in sinks if isinstance(sink, self.written_by)])
        if writer and getattr(writer, "header", True) == (getattr(self, "header", None) != 0):
            columns = tuple(Column(c.name, c.type, c.pattern) for c in writer.columns)
            return Inferred(columns, getattr(writer, "decimal_separator", None) or ".")
        return super().look(step, site)

    def writer_among(self, sinks: list[Any]) -> Any:
        """The one whose rows it reads back, if it is sure to find their columns."""
        return sinks[0] if sinks else None

    def infer(self, step: FileReader, site: Site) -> Inferred:
        try:
            files = input_files(step.path, site.job.environment.read_only(), missing_ok=self.on_missing == "skip")
            if not files:
                hint = "Declare them, so that the job can do without the file."
                raise DefinitionError(f"the columns of {step.path} are not known, since it does not exist", hint=hint)
            return with_partition_columns(step.infer(files), step.path, files)
        except JobError as error:
            error.span = site.span_of("path")
            raise

    def settle(self, step: Any, inferred: Inferred) -> Reader:
        return replace(step, columns=inferred.columns, inferred=True)

    def added_columns(self, columns: tuple[Column, ...], site: Site) -> tuple[Column, ...]:
        if self.filename and find_name(self.filename, (column.name for column in columns)):
            raise DefinitionError(f'there is already a column "{self.filename}"', site.span_of("filename"))
        return (Column(self.filename),) if self.filename else ()


@dataclass(frozen=True, kw_only=True)
class TextInput(ReadsValues, FileInput):
    """A reader of a format whose values are text."""

    trim: bool = option("Remove spaces from both ends of every text value", False)
    trim_columns: tuple[str, ...] = option('Trim only these columns, such as ["name", "city"]', (), fixed=True)
    nulls: tuple[str, ...] = option('Values to read as null, such as ["NA", "-"]', ())

    def settle(self, step: Any, inferred: Inferred) -> Reader:
        return super().settle(replace(step, decimal_separator=inferred.decimal_mark), inferred)

    def added_columns(self, columns: tuple[Column, ...], site: Site) -> tuple[Column, ...]:
        require_columns(site, "trim_columns", self.trim_columns, columns, "column")
        return super().added_columns(columns, site)


def blank_rows_option(default: str = "skip") -> Any:
    return option(
        "skip ignores rows that look blank, skip_empty only lines with no characters; keep reads all", default
    )


BlankRows = Literal["skip", "skip_empty", "keep"]


@dataclass(frozen=True, kw_only=True)
class LinesInput(TextInput):
    """A reader of a format that has a row on each line."""

    footer: int | None = option("Number of lines to ignore at the end of the file, such as 1 for a totals row", None)
    encoding: str = encoding_option()
    encoding_errors: Literal["fail", "replace"] = encoding_errors_option()
    line_end: str | None = option(
        'The text that ends a row, such as "|". By default, any line break', None, kind="separator"
    )
    blank_rows: BlankRows = blank_rows_option()
