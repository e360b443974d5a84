"""Setting, loading and listing the job's values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from talend_nb.errors import DataError, JobError, suggest
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Harmless, SerialSource, Sink, Variable, Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.formats.delimited.options import unescaped
from talend_nb.runtime.storage.input_files import existing_file
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.convert import to_text
from talend_nb.secrets import MASK, scrubbed

Pairs = Iterable[tuple[str | None, str | None]]


@dataclass(frozen=True, kw_only=True)
class SetValues(Harmless):
    values: Mapping[str, str] = field(default_factory=dict)
    """SQL by key. Each is computed after those before it have been set."""

    def act(self, pass_: Pass) -> None:
        for key, expression in self.values.items():
            pass_.session.state.set(key, pass_.session.state.compute(expression))

    def writes(self) -> tuple[str, ...]:
        return tuple(self.values)


def read_context_file(path: Path, written: str, separator: str = "=", encoding: str = "utf-8-sig") -> dict[str, str]:
    """Lines of `name=value`. Blank lines, and those that start with # or !, are passed over."""
    try:
        lines = existing_file(path, written).read_text(encoding=encoding).split("\n")
    except UnicodeDecodeError:
        raise DataError(f"{written} is not {encoding.removesuffix('-sig')} text") from None
    values = {}
    for number, line in enumerate(lines, 1):
        name, found, value = line.partition(separator)
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            if not found:  # the line itself is not shown: it may hold a password
                raise DataError(
                    f'{written}, line {number}: there is no "{separator}"', hint=f"Write name{separator}value."
                )
            values[name.strip()] = value.lstrip() if name != name.rstrip() else value
    return values


@dataclass(frozen=True, kw_only=True)
class Loading:
    on_unknown: str = "warn"
    on_error: str = "fail"

    def load(self, node: str, pairs: Pairs, session: Session) -> None:
        known = [variable.column.name for variable in session.plan.variables]
        loaded, unknown = [], []
        for key, value in pairs:
            name = (key or "").strip()
            if name in known:
                try:
                    session.state.set(f"context.{name}", value)
                    loaded.append(name)
                except JobError as error:
                    if self.on_error == "fail":
                        raise
                    session.skip(node, "row", f"{error.message}; it keeps its value")
            elif name and not name.startswith(("#", "!")):
                unknown.append(name)
        for name in unknown:
            problem, hint = f'there is no context variable "{name}"', suggest(name, known, "variables")
            if self.on_unknown == "fail":
                raise DataError(problem, hint=hint)
            if self.on_unknown == "warn":
                session.warn(node, f"{problem}. {hint or ''}".strip())
        missing = ",".join(name for name in known if name not in loaded)
        session.leave(node, NB_LINE=len(loaded + unknown), KEY_NOT_INCONTEXT=",".join(unknown), KEY_NOT_LOADED=missing)


@dataclass(frozen=True, kw_only=True)
class LoadContextFile(Harmless):
    path: str
    separator: str = "="
    encoding: str = "utf-8-sig"
    on_missing: str = "fail"
    loading: Loading = Loading()

    def act(self, pass_: Pass) -> None:
        path, values = pass_.session.environment.path(self.path), {}
        if self.on_missing == "fail" or path.exists():
            values = read_context_file(path, self.path, unescaped(self.separator), self.encoding)
        else:
            pass_.session.skip(self.node, "file", f"skipped {self.path}, which does not exist")
        self.loading.load(self.node, values.items(), pass_.session)

    def writes(self) -> tuple[str, ...]:
        return ("context.*",)


@dataclass(frozen=True, kw_only=True)
class LoadContext(Sink):
    columns: tuple[Column, ...]
    """The key's and the value's."""
    loading: Loading = Loading()

    def open(self, pass_: Pass) -> Writer:
        return _Loader(self, pass_.session)

    def stores(self) -> bool:
        return False

    def harmless(self) -> bool:
        return True

    def writes(self) -> tuple[str, ...]:
        return ("context.*",)


class _Loader(Writer):
    def __init__(self, sink: LoadContext, session: Session):
        self._sink = sink
        self._session = session
        self._pairs: list[tuple[str | None, str | None]] = []

    def write(self, encoded: pa.Table) -> None:
        keys, values = to_text(encoded.select([0, 1]), self._sink.columns)
        self._pairs += zip(keys.to_pylist(), values.to_pylist(), strict=True)

    def close(self) -> None:
        self._sink.loading.load(self._sink.node, self._pairs, self._session)


@dataclass(frozen=True)
class DumpContext(SerialSource):
    def batches(self, pass_: Pass) -> Iterator[pa.Table]:
        state, variables = pass_.session.state, pass_.session.plan.variables

        def shown(variable: Variable) -> str | None:
            key = f"context.{variable.column.name}"
            return MASK if variable.is_secret else None if state.get(key) is None else scrubbed(state.text(key))

        texts = arrays.texts([one.column.name for one in variables]), arrays.texts(list(map(shown, variables)))
        yield pa.Table.from_arrays(list(texts), ["key", "value"])

    def reads(self) -> tuple[str, ...]:
        return ("context.*",)
