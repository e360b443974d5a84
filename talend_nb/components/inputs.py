"""What the components that read rows share: a schema, declared or inferred, and a reject port."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import schema_columns
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, JobError
from talend_nb.model.values import Field
from talend_nb.runtime.connectors.reader import FileReader, Reader, existing_file, reject_columns
from talend_nb.runtime.inference import Inferred
from talend_nb.runtime.passes import blame
from talend_nb.runtime.schema import Column

R = TypeVar("R", bound=Reader)


def declared_schema(site: Site, schema: str | None) -> tuple[Column, ...]:
    """The columns of `schema=` or of the body; none if they are to be inferred."""
    fields = [entry for entry in site.entries if isinstance(entry, Field)]
    for entry in site.entries:
        if not isinstance(entry, Field):
            site.unexpected(entry, 'amount: decimal(10,2), or "Order Date": date "dd/MM/yyyy"')
    if schema and fields:
        raise DefinitionError("the columns are declared twice", site.span_of("schema"), "Keep schema= or the lines.")
    columns = site.schema(schema) if schema else schema_columns(fields, site.problems)
    site.problems.raise_any()
    return columns


@dataclass(frozen=True, kw_only=True)
class Input(Component):
    input_count = (0, 0)
    ports = ("main", "reject")
    body = "lines"

    schema: str | None = option(
        "A named schema. With none, and no columns below, types are inferred", None, kind="schema"
    )
    on_error: Literal["fail", "skip"] = option(
        "What a row that does not fit does, if the reject port is not linked", "fail"
    )

    @abstractmethod
    def step(self, **common: Any) -> Reader:
        """Its step, given the fields that all readers have."""

    @abstractmethod
    def infer(self, step: Any, site: Site) -> Inferred:
        """Looks at the data through its step, whose options have been filled in."""

    def settle(self, step: R, inferred: Inferred) -> R:
        """The step with all that was inferred fixed in it."""
        return replace(step, columns=inferred.columns)

    def build(self, site: Site) -> Ports:
        on_error = "reject" if "reject" in site.linked else self.on_error
        step = self.step(node=site.name, columns=declared_schema(site, self.schema), on_error=on_error)
        if not step.columns:
            with blame(site.name):
                inferred = self.infer(site.now(step), site)
            for notice in inferred.notices:
                site.notice(notice)
            step = self.settle(step, inferred)
        columns = tuple(replace(column, default=None) for column in step.columns)
        main = site.wiring.start(step, columns)
        return {"main": main, "reject": site.wiring.flow(site.name, step.gives()[1], reject_columns(columns))}


@dataclass(frozen=True, kw_only=True)
class FileInput(Input):
    family = "Files"

    path: str = option("The file to read", kind="path")
    on_missing: Literal["fail", "skip"] = option("What a missing file does; skip gives no rows", "fail")
    columns: Literal["name", "position"] = option("How declared columns find theirs in the file", "name")

    @abstractmethod
    def reader(self, **common: Any) -> FileReader: ...

    def step(self, **common: Any) -> Reader:
        return self.reader(path=self.path, on_missing=self.on_missing, binding=self.columns, **common)

    def infer(self, step: FileReader, site: Site) -> Inferred:
        path = site.job.environment.path(step.path)
        try:
            if self.on_missing == "skip" and not path.exists():
                hint = "Declare them, so that the job can do without the file."
                raise DefinitionError(f"the columns of {step.path} are not known, since it does not exist", hint=hint)
            return step.infer(existing_file(path, step.path))
        except JobError as error:
            error.span = site.span_of("path")
            raise
