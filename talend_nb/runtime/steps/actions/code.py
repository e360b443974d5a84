"""Java code that runs once, and users' Python code."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import StringIO
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Batches, Harmless, Sink, Transform, Writer
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.state import State
from talend_nb.runtime.steps.stateful import FILES, Effects
from talend_nb.runtime.system.user_code import compiled, described
from talend_nb.runtime.types import sql
from talend_nb.runtime.types.schema import Column, carrier, exact_digits
from talend_nb.runtime.values.convert import hiding


@dataclass(frozen=True)
class JavaStatement:
    """One statement of Java, as a query that gives one row."""

    sql: str
    effects: Effects
    failure: str | None = None


@dataclass(frozen=True)
class Script(Harmless):
    lines: tuple[JavaStatement, ...] = ()

    def harmless(self) -> bool:
        return not any(FILES in line.effects.printed for line in self.lines)

    def writes(self) -> tuple[str, ...]:
        return tuple(key for line in self.lines for key in line.effects.keys)

    def act(self, pass_: Pass) -> None:
        for line in self.lines:
            with pass_.session.cursor() as cursor:
                row = cursor.table(line.sql)
            line.effects.apply(row, self.node, pass_.session)
            if line.failure and (message := row[line.failure][0].as_py()):
                raise JobError(message)


@dataclass(frozen=True, kw_only=True)
class Afterwards(Sink):
    """Acts when all the rows of its input have passed."""

    action: Action

    def open(self, pass_: Pass) -> Writer:
        return _Waiting(pass_, self.action)

    def stores(self) -> bool:
        return False

    def harmless(self) -> bool:
        return self.action.harmless()

    def writes(self) -> tuple[str, ...]:
        return self.action.writes()


class _Waiting(Writer):
    def __init__(self, pass_: Pass, action: Action):
        self._pass, self._action = pass_, action

    def write(self, encoded: Any) -> None:
        pass

    def close(self) -> None:
        self._pass.act(self._action)


class _Context:
    """`context.name` in Python."""

    def __init__(self, session: Session):
        names = [variable.column.name for variable in session.plan.variables]
        vars(self).update(_state=session.state, _names=names)

    def _key(self, name: str) -> str:
        if name not in self._names:
            raise AttributeError(f'there is no context variable "{name}". {suggest(name, self._names) or ""}'.strip())
        return f"context.{name}"

    def __getattr__(self, name: str) -> Any:
        return self._state.get(self._key(name))

    def __setattr__(self, name: str, value: object) -> None:
        self._state.set(self._key(name), _plain(value))

    __getitem__, __setitem__ = __getattr__, __setattr__


class _Globals(MutableMapping[str, object]):
    """`globalMap` in Python. It also finds components' keys, as `node.KEY` or `node_KEY`."""

    def __init__(self, state: State):
        self._state = state

    def __getitem__(self, name: str) -> object:
        others = (key for key in self._state.values() if name in (key, key.replace(".", "_", 1)))
        key = f"global.{name}" if f"global.{name}" in self._state.values() else next(others, None)
        if key is None:
            raise KeyError(name)
        return self._state.get(key)

    def __setitem__(self, name: str, value: object) -> None:
        self._state.set(f"global.{name}", _plain(value))

    put = __setitem__

    def __delitem__(self, name: str) -> None:
        self[name] = None

    def __iter__(self) -> Iterator[str]:
        return (key.removeprefix("global.") for key in self._state.values() if key.startswith("global."))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _plain(value: Any) -> object:
    """A number of numpy's as one of Python's."""
    return value.item() if type(value).__module__ == "numpy" and not value.shape else value


@contextmanager
def _users_code(session: Session) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise JobError(session.state.redact(described(error))) from None


def _namespace(session: Session) -> dict[str, Any]:
    def show(*values: object, file: Any = None, **options: Any) -> None:
        text = StringIO()
        builtins.print(*values, file=file or text, **options)
        session.print(text.getvalue())

    job = SimpleNamespace(**{name: session.state.get(f"job.{name}") for name in ("name", "context", "run_id")})
    return {"context": _Context(session), "globalMap": _Globals(session.state), "job": job, "print": show}


@dataclass(frozen=True, kw_only=True)
class RunPython(Action):
    source: str
    line: int = 1
    sets: tuple[str, ...] = ()
    """The keys that it is seen to assign."""

    def reads(self) -> tuple[str, ...]:
        return ("context.*", "global.*")

    def writes(self) -> tuple[str, ...]:
        return self.sets

    def act(self, pass_: Pass) -> None:
        with _users_code(pass_.session):
            exec(compiled(self.source, self.line), _namespace(pass_.session))


@dataclass(frozen=True, kw_only=True)
class PythonRows(Transform):
    """Runs the code on each batch in turn, as the frame `df`. Its other variables last from batch to batch."""

    output: str
    source: str
    columns: tuple[Column, ...]
    line: int = 1
    whole: bool = False
    sets: tuple[str, ...] = ()
    secrets: tuple[Column, ...] = ()
    """Those of its input's columns."""

    def gives(self) -> tuple[str, ...]:
        return (self.output,)

    def harmless(self) -> bool:
        return False

    def writes(self) -> tuple[str, ...]:
        return self.sets

    def apply_to_all(self, pass_: Pass) -> Iterator[Any] | None:
        return self._all_at_once(pass_) if self.whole else None

    def _all_at_once(self, pass_: Pass) -> Iterator[Any]:
        rows = pa.concat_tables(pass_.kept[self.input].batches()).drop_columns(sql.ROW)
        yield lambda worker: next(self.apply(rows, worker))

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        import pandas as pd

        pass_ = worker.pass_
        with worker.turn(id(self)):
            names = pass_.notes.setdefault(id(self), _namespace(pass_.session) | {"pd": pd})
            exact = {pa.int8(): pd.Int8Dtype(), pa.int16(): pd.Int16Dtype(), pa.int32(): pd.Int32Dtype()}
            exact |= {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
            names["df"] = batch.to_pandas(types_mapper=exact.get)
            if len(batch):
                with hiding(batch, self.secrets), _users_code(pass_.session):
                    exec(compiled(self.source, self.line), names)
            frame = names["df"] if len(batch) else pd.DataFrame(columns=[column.name for column in self.columns])
        if not isinstance(frame, pd.DataFrame):
            raise DataError(f"df must stay a data frame, and is now a {type(frame).__name__}")
        yield {self.output: self._declared(frame, batch.column_names, pass_.session)}

    def _declared(self, frame: Any, given: list[str], session: Session) -> pa.Table:
        names = [column.name for column in self.columns]
        if missing := [name for name in names if name not in frame.columns]:
            raise DataError(f'df has no column "{missing[0]}"', hint="List the columns that it gives, with schema=.")
        if extra := [name for name in frame.columns if name not in (*names, *given)]:
            raise DataError(f'the column "{extra[0]}" of df is not declared', hint=f'Add columns=["{extra[0]}: type"].')
        rows = pa.Table.from_pandas(frame[names], preserve_index=False)
        casts, checks = [], []
        for column in self.columns:
            name, type = sql.name(column.name), carrier(column.type)
            casts.append(f"CAST({name} AS {type}) AS {name}")
            whole = (exact_digits(column.type) or (0, 1))[1] == 0 and pa.types.is_floating(rows[column.name].type)
            misfit = (
                f"{name} IS NOT NULL AND TRY_CAST({name} AS {type}) IS NULL" + f" OR {name} <> trunc({name})" * whole
            )
            checks.append(f"any_value(coalesce(CAST({name} AS varchar), 'null')) FILTER ({misfit}"
                          f"{f' OR {name} IS NULL' * (not column.nullable)})")  # fmt: skip
        with session.cursor() as cursor:
            [misfits] = cursor.rows(f"SELECT {', '.join(checks)} FROM df", {"df": rows})
            for column, value in zip(self.columns, misfits, strict=True):
                if value is not None:
                    raise DataError(
                        f'the column {column.name} of df holds "{value[:80]}", which does not fit {column.type}'
                    )
            return cursor.table(f"SELECT {', '.join(casts)} FROM df", {"df": rows})
