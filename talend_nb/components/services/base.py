"""What the components that talk to servers share."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from talend_nb.components.actions import row_owner
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.inputs import declared_schema
from talend_nb.components.options import option
from talend_nb.errors import JobError, NeedsRun
from talend_nb.runtime.engine.passes import blame
from talend_nb.runtime.engine.plan import Plan, Secret, Template
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.services.calls import ERROR_COLUMNS, AskForEachRow, AskOnce, Channel, ServiceCall, passed_on
from talend_nb.runtime.services.http import Client, WebOptions
from talend_nb.runtime.services.texts import Address
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred
from talend_nb.secrets import is_secret_parameter

FAMILY = "Services"


def with_secrets(items: tuple[str, ...]) -> tuple[str, ...]:
    """Headers or parameters, with those marked whose names tell of a secret."""
    return tuple(
        Secret(item) if type(item) is str and is_secret_parameter(re.split("[:=]", item)[0]) else item for item in items
    )


def escaping(value: Any, kind: type[Template]) -> Any:
    """Text whose values are escaped. One that is the whole text is taken as it is."""
    return kind(value) if isinstance(value, Template) and not HOLE.fullmatch(value) else value


@dataclass(frozen=True, kw_only=True)
class Web(WebOptions):
    def client(self, url: str) -> Client:
        return Client(
            url=escaping(url, Address),
            user=self.user,
            password=self.password,
            token=self.token,
            headers=with_secrets(self.headers),
            timeout=self.timeout,
            retries=self.retries,
            ca_file=self.ca_file,
        )


@dataclass(frozen=True, kw_only=True)
class Asking(Component):
    """Asks once, or for each row of an input, whose columns then come before those of the answer."""

    family = FAMILY
    own_options: ClassVar[tuple[str, ...]] = ("schema", "on_error")
    icon = "cloud"
    input_count = (0, 1)
    ports = ("main", "error")
    reject_ports = ("error",)
    body = "lines"
    sees_row = True
    gives_rows_alone = True
    check_query: ClassVar[Callable[[str], object] | None] = None

    schema: str | None = option("Name of a schema with the columns of the response", None, kind="schema")
    on_error: Literal["fail", "skip"] = option(
        "For a failed call, if the error port is not linked: fail stops the job, skip goes on", "fail"
    )

    @abstractmethod
    def call(self, site: Site, columns: tuple[Column, ...]) -> ServiceCall:
        """`columns` are those that are declared."""

    def undeclared(self, site: Site, call: ServiceCall) -> tuple[Column, ...]:
        inferred = site.job.inferred[site.name] = site.job.inferred.get(site.name) or self._look(site, call)
        for notice in inferred.notices:
            site.notice(notice)
        return inferred.columns

    def to_look_at(self, call: ServiceCall) -> ServiceCall:
        """The call without what inferring its columns does not need."""
        return call

    def _look(self, site: Site, call: ServiceCall) -> Inferred:
        environment = replace(site.job.environment.read_only(), context=None, params={})
        with closing(Session(Plan(site.name, ()), environment)) as session, ExitStack() as cleanup:
            session.state.secrets = site.job.state.secrets
            try:
                with blame(site.name):
                    return site.now(self.to_look_at(call)).infer(Channel(session, cleanup))
            except JobError as error:
                kind = NeedsRun if isinstance(error, NeedsRun) else JobError
                message = session.state.redact(f"the columns of {site.name} are not known: {error.message}")
                unknown = kind(message, hint=error.hint or f"Declare the columns of {site.name}.")
                unknown.awaits_data = True
                raise unknown from None

    def build(self, site: Site) -> Ports:
        declared = declared_schema(site, self.schema, queried=bool(type(self).check_query))
        call = self.call(site, declared)
        columns = declared or self.undeclared(site, call)
        on_error = "reject" if "error" in site.linked else self.on_error
        given: dict[str, Any] = {"call": call, "columns": columns, "on_error": on_error, "inferred": not declared}
        before = site.input.columns if site.inputs else ()
        step: AskOnce | AskForEachRow
        if site.inputs:
            secrets = tuple(column.name for column in before if column.is_secret)
            input, alias = site.wiring.tap(site.input), row_owner(site.name)
            step = AskForEachRow(node=site.name, input=input, alias=alias, secrets=secrets, **given)
        else:
            step = AskOnce(node=site.name, **given)

        def after_input(added: tuple[Column, ...]) -> tuple[Column, ...]:
            kept = passed_on((column.name for column in before), added)
            return (*(c for c in before if c.name in kept), *(replace(c, default=None) for c in added))

        main = site.wiring.start(step, after_input(columns))
        return {"main": main, "error": site.wiring.flow(site.name, step.gives()[1], after_input(ERROR_COLUMNS))}
