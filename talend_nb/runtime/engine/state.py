"""A job's named values: `context.x`, `global.x`, `node.KEY`, `job.name`."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from copy import copy
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

import duckdb

from talend_nb.errors import JobError, suggest
from talend_nb.runtime.duck.cursors import Cursor, reason
from talend_nb.runtime.engine.confined_paths import Confined
from talend_nb.runtime.engine.plan import (
    DEFAULT_CONTEXT,
    Action,
    Formula,
    LoopStep,
    Plan,
    Secret,
    Subjob,
    Template,
    Wording,
    parts_of,
)
from talend_nb.runtime.java.objects import EVERY_GLOBAL, packed
from talend_nb.runtime.types import arrays, sql
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.types.spelling import Spelling, spell, write_sql
from talend_nb.runtime.types.zones import in_zone
from talend_nb.runtime.values.convert import from_text, misfit
from talend_nb.secrets import Secrets, is_secret_name

T = TypeVar("T")
HOLE = re.compile(r"\$\{\s*([^{}]*?)\s*\}")
_OWN = ("context.", "job.", "sequence.")


class State:
    def __init__(self, plan: Plan, context: str | None = None, params: Mapping[str, object] | None = None):
        self.context = context or plan.default_context
        if self.context not in plan.contexts:
            hint = suggest(self.context, plan.contexts, "contexts")
            raise JobError(f'{plan.name} has no context "{self.context}"', hint=hint)
        self.secrets = Secrets()
        self._unsearched: Plan | None = plan
        self._variables = {f"context.{variable.column.name}": variable for variable in plan.variables}
        self._opening: set[str] = set()
        self._lock = threading.RLock()
        self._values: dict[str, object] = {
            "job.name": plan.name,
            "job.context": self.context,
            "job.started": datetime.now().astimezone().isoformat(),
        }
        for name, value in (params or {}).items():
            if f"context.{name}" not in self._variables:
                hint = suggest(name, (variable.column.name for variable in plan.variables), "variables")
                raise JobError(f'{plan.name} has no context variable "{name}"', hint=hint)
            with in_zone(plan.timezone):
                self.set(f"context.{name}", value)

    def get(self, key: str) -> object:
        """A value; null if nothing has set it. A context variable is worked out when first needed."""
        if key.startswith("env."):
            found = os.environ.get(name := key.removeprefix("env."))
            self.conceal([found] if is_secret_name(name.rstrip("_0123456789")) else ())
            return found
        if key == EVERY_GLOBAL:
            pairs = ((k, packed(v)) for k, v in list(self._values.items()) if v is not None and not k.startswith(_OWN))
            return json.dumps({k[7:] if k.startswith("global.") else k.replace(".", "_", 1): v for k, v in pairs})
        if key not in self._values and key in self._variables:
            with self._lock:
                self._work_out(key)
        return self._values.get(key)

    def _work_out(self, key: str) -> None:
        if key in self._opening:
            raise JobError(f"{key} is defined by way of itself")
        self._opening.add(key)
        try:
            values = self._variables[key].values
            if key not in self._values:  # another thread may have been first
                self.set(key, self.resolve(values.get(self.context, values.get(DEFAULT_CONTEXT))))
        finally:
            self._opening.discard(key)

    def peek(self, key: str) -> object:
        """Like `get`, but null for a value that cannot be worked out yet."""
        try:
            return self.get(key)
        except JobError:
            return None

    def set(self, key: str, value: object) -> None:
        """A context variable takes only a value that fits its type."""
        if key in self._variables:
            column = self._variables[key].column
            if self._variables[key].is_secret:
                self.conceal([value])
            elif isinstance(value, str):
                self.secrets.find_in(value)
            value = _typed(value, column)
        self._values[key] = value

    def update(self, values: Mapping[str, object]) -> None:
        for key, value in values.items():
            self.set(key, value)

    def conceal(self, values: Iterable[object]) -> None:
        self.secrets.add(values)

    def values(self) -> dict[str, object]:
        return dict(self._values)

    def restore(self, values: Mapping[str, object]) -> None:
        """Takes values that were once set, as they are."""
        self._values.update(values)

    def load(self) -> None:
        """Works out every context variable now, so that a bad one fails before anything is written."""
        for key in self._variables:
            self.get(key)

    def text(self, key: str) -> str:
        value = self.get(key)
        if value is None:
            if key.startswith("env."):
                raise JobError(f"the environment variable {key.removeprefix('env.')} is not set")
            hint = f"Give it one, such as with --context_param {key.removeprefix('context.')}=..."
            raise JobError(f"${{{key}}} has no value", hint=hint if key in self._variables else None)
        if key in self._variables and (column := self._variables[key].column).pattern:
            return str(self.compute(write_sql(sql.variable(key), column)))
        return spell(value)

    def compute(self, expression: str) -> object:
        with closing(Cursor(self.get)) as cursor:
            try:
                return cursor.table(f"SELECT {expression}").column(0)[0].as_py()
            except duckdb.Error as error:
                raise JobError(self.redact(reason(error))) from None

    def resolve(self, value: T) -> T:
        """The value with every Template filled and every Formula computed, also inside tuples, dicts and steps."""
        result: Any = value
        if not _is_dynamic(value):
            return value
        if isinstance(value, Wording):
            result = HOLE.sub(lambda hole: "null" if self.get(hole[1]) is None else self.text(hole[1]), value)
        elif isinstance(value, Template):
            result = HOLE.sub(lambda hole: value.filled(hole, self.text(hole[1])), value)
            self.secrets.find_in(result)
        elif isinstance(value, Formula):
            result = self.compute(value)
            read = (self._variables.get(key) for key in sql.variables_in(value))
            if isinstance(result, str) and any(variable and variable.is_secret for variable in read):
                self.conceal([result])
            self.secrets.find_in(str(result))
        elif isinstance(value, tuple):
            result = tuple(map(self.resolve, value))
        elif isinstance(value, dict):
            result = {key: self.resolve(item) for key, item in value.items()}
        else:
            parts = {field.name: getattr(result, field.name) for field in fields(result)}
            # An action inside a step is filled in each time that it acts.
            result = replace(
                result, **{k: self.resolve(part) for k, part in parts.items() if not isinstance(part, Action)}
            )
        if isinstance(value, Confined) and result is not None:
            value.check(result, self._from_rows(str(value), isinstance(value, Template)), partial(self._trying, value))
        return result

    def _from_rows(self, text: str, has_holes: bool) -> dict[str, str]:
        """The texts that an option reads, apart from the job's own settings."""
        keys = HOLE.findall(text) if has_holes else sql.variables_in(text)
        values = {key: self._values.get(key) for key in (list(self._values) if EVERY_GLOBAL in keys else keys)}
        return {key: value for key, value in values.items() if isinstance(value, str) and not key.startswith(_OWN)}

    def _trying(self, option: Any, key: str, value: str) -> str:
        """The option as it would be if the key had that value."""
        other = copy(self)
        other._values = self._values | {key: value}
        return other.resolve(Template(option) if isinstance(option, Template) else Formula(option)) or ""

    def redact(self, text: str) -> str:
        """For text that is shown or logged. Most runs never show any, so the job's secrets are looked for only now."""
        plan, self._unsearched = self._unsearched, None
        for key, variable in self._variables.items() if plan else ():
            if variable.is_secret:
                self.peek(key)
        for part in parts_of((plan.subjobs, plan.variables)) if plan else ():
            if isinstance(part, Secret):
                self.conceal([part])
            elif type(part) is str:
                self.secrets.find_in(part)
        return self.secrets.masked(text)


def _is_dynamic(value: object) -> bool:
    """Whether it may hold a Template or a Formula for this job. A child's Plan holds its own."""
    if isinstance(value, Template | Formula | tuple | dict):
        return True
    return is_dataclass(value) and not isinstance(value, type | Column | Plan | Subjob | LoopStep)


def _typed(value: object, column: Column) -> object:
    if not isinstance(value, str):
        column = replace(column, pattern=None)
    text = None if value is None else spell(value)
    converted = from_text(arrays.texts([text]), column, Spelling())
    if converted.bad is not None:
        hint = f"Give a value that fits, or declare another type for {column.name} under context:."
        raise JobError(f"context.{column.name} {misfit(text, column)}", hint=hint)
    return converted.values[0].as_py()
