"""Steps that ask a server for rows, once or for each row of a flow."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, islice

import pyarrow as pa

from talend_nb.errors import DataError, JobError, NeedsRun, suggest
from talend_nb.runtime.connectors.file_reader import unexpected_column
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import parse_texts
from talend_nb.runtime.engine.passes import Pass
from talend_nb.runtime.engine.plan import Action, Batches, Source, Task, Transform, ready
from talend_nb.runtime.engine.pump import Worker
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.inference import Inferred

ERROR_COLUMNS = (Column("errorCode", "int"), Column("errorMessage"), Column("errorBody"))
_BATCH = 5000
_SPELLING = Spelling(".", iso_too=True)


class FailedCall(DataError):
    """A call that failed. It can leave by the error port."""

    def __init__(self, message: str, status: int | None = None, body: str | None = None, hint: str | None = None):
        super().__init__(message, hint=hint)
        self.status, self.body = status, body


Record = Mapping[str, str | None]


class Channel:
    """What the calls of one pass share, such as open connections."""

    def __init__(self, session: Session, cleanup: ExitStack):
        self.session, self.cleanup = session, cleanup
        self.kept: dict[object, object] = {}

    @staticmethod
    def of(pass_: Pass, node: str) -> Channel:
        return pass_.notes.setdefault((Channel, node), Channel(pass_.session, pass_.cleanup))


@dataclass(frozen=True)
class ServiceCall(Action):
    """It is an Action so that its fields are filled in for each row."""

    @abstractmethod
    def records(self, line: Channel) -> Iterator[Record]: ...

    @abstractmethod
    def infer(self, line: Channel) -> Inferred:
        """The columns of its records. This changes nothing on the server."""

    def act(self, pass_: Pass) -> None:
        for _ in self.records(Channel.of(pass_, self.node)):
            pass


@dataclass(frozen=True, kw_only=True)
class _Asking:
    node: str = field(kw_only=False)
    call: ServiceCall
    columns: tuple[Column, ...]
    on_error: str = "fail"
    """`reject` where the error port is linked; else `fail` or `skip`."""
    inferred: bool = False

    def gives(self) -> tuple[str, ...]:
        return (self.node, f"{self.node}.error")

    def harmless(self) -> bool:
        return self.call.harmless()

    def _ask(self, pass_: Pass) -> Iterator[Record | FailedCall]:
        if pass_.session.environment.dry and not self.harmless():
            raise NeedsRun(f"{self.node} needs a run: its call may change something on the server")
        try:
            yield from self._filled(pass_).records(Channel.of(pass_, self.node))
        except FailedCall as refusal:
            yield self._tolerated(refusal, pass_)

    def _filled(self, pass_: Pass) -> ServiceCall:
        return pass_.session.state.resolve(self.call)

    def _tolerated(self, refusal: FailedCall, pass_: Pass) -> FailedCall:
        if self.on_error == "fail":
            refusal.hint = refusal.hint or f'To go on, link {self.node}.error, or set on_error="skip".'
            raise refusal
        if self.on_error == "skip":
            pass_.session.skip(self.node, "row", f"skipped: {refusal.message}")
        return refusal

    def _batches(
        self, answers: Iterable[tuple[int, Record | FailedCall]], input: pa.Table, pass_: Pass
    ) -> Iterator[Batches]:
        """Each answer comes with the index of the input row that it belongs to."""
        rest, sizes = iter(answers), pass_.batch_sizes(_BATCH)
        yield self._batch(list(islice(rest, next(sizes))), input, pass_)
        while chunk := list(islice(rest, next(sizes))):
            yield self._batch(chunk, input, pass_)

    def _batch(self, answers: Sequence[tuple[int, Record | FailedCall]], input: pa.Table, pass_: Pass) -> Batches:
        refused = {index: one for index, (_, one) in enumerate(answers) if isinstance(one, FailedCall)}
        records = [{} if isinstance(one, FailedCall) else one for _, one in answers]
        names = sorted(set(chain.from_iterable(records)))
        self._check_names(records, names, pass_)
        texts = [arrays.texts(values) for values in _by_column(records, names, self.columns)]
        parsed = parse_texts(texts, self.columns, _SPELLING)
        bad = {
            index: refused.get(index)
            or self._tolerated(FailedCall(f"in the answer, {parsed.faults[index].reason}"), pass_)
            for index in sorted({*refused, *parsed.faults})
        }
        good, redact = [index for index in range(len(answers)) if index not in bad], pass_.session.state.redact
        details = [
            arrays.texts([str(one.status) if one.status else None for one in bad.values()]).cast(pa.int32()),
            arrays.texts([redact(one.message) for one in bad.values()]),
            arrays.texts([one.body and redact(one.body) for one in bad.values()]),
        ]

        def beside_input(indices: Iterable[int], columns: Sequence[Column], values: list[pa.Array]) -> pa.Table:
            kept = passed_on(input.column_names, columns)
            origins = arrays.integers([answers[index][0] for index in indices] if kept else [])
            taken = [input[name].take(origins) for name in kept]
            return pa.Table.from_arrays(taken + values, kept + [column.name for column in columns])

        main = beside_input(good, self.columns, parsed.rows.take(arrays.integers(good)).columns)
        return dict(zip(self.gives(), (main, beside_input(bad, ERROR_COLUMNS, details)), strict=True))

    def _check_names(self, records: Sequence[Record], names: Sequence[str], pass_: Pass) -> None:
        """A value may be absent from every answer. If all are, the columns are looked for in the wrong place."""
        wanted = {name_key(column.name): column.name for column in self.columns}
        seen = {name_key(name): name for name in names}
        unread = sorted(name for key, name in seen.items() if key not in wanted)
        for name in unread if self.inferred else ():
            if any(record.get(name) is not None for record in records):
                raise unexpected_column("the answer", name)
        if seen and not self.inferred and not pass_.notes.get((self.node, "checked")):
            pass_.notes[self.node, "checked"] = True
            for name in (name for key, name in wanted.items() if key not in seen):
                hint = suggest(name, unread, "other names") or ""
                if seen.keys().isdisjoint(wanted):
                    raise DataError(f'the answer has no "{name}"', hint=hint)
                pass_.session.warn(self.node, f'the first answers have no "{name}". {hint}'.strip())


def passed_on(names: Iterable[str], added: Sequence[Column]) -> list[str]:
    """The input's columns that stay. One of the answer takes the place of its namesake."""
    taken = {column.name.casefold() for column in added}
    return [name for name in names if name.casefold() not in taken]


def _by_column(
    records: Sequence[Record], names: Sequence[str], columns: Sequence[Column]
) -> Iterator[list[str | None]]:
    """Of several spellings of a name in one record, the column's own counts, or else the first."""
    spelt: dict[str, list[str]] = {}
    for name in names:
        spelt.setdefault(name_key(name), []).append(name)
    for column in columns:
        values: list[str | None] = [None] * len(records)
        for name in sorted(spelt.get(name_key(column.name), ()), key=lambda name: name != column.name)[::-1]:
            values = [record.get(name, value) for record, value in zip(records, values, strict=True)]
        yield values


@dataclass(frozen=True, kw_only=True)
class AskOnce(_Asking, Source):
    def tasks(self, pass_: Pass) -> Iterator[Task]:
        return map(ready, self._batches(((0, one) for one in self._ask(pass_)), pa.Table.from_arrays([], []), pass_))


@dataclass(frozen=True, kw_only=True)
class AskForEachRow(_Asking, Transform):
    """The call sees the current row's values as the state `alias.column`."""

    alias: str
    secrets: tuple[str, ...] = ()

    def multiplies(self) -> bool:
        return True

    def _filled(self, pass_: Pass) -> ServiceCall:
        try:
            return super()._filled(pass_)
        except JobError as error:
            if f"${{{self.alias}." not in error.message:
                raise
            # It is this row's value that cannot be used, and the next row's may be fine.
            raise FailedCall(error.message.replace(f"{self.alias}.", "")) from None

    def apply(self, batch: pa.Table, worker: Worker) -> Iterator[Batches]:
        pass_ = worker.pass_

        def answers() -> Iterator[tuple[int, Record | FailedCall]]:
            for index, row in enumerate(batch.to_pylist()):
                pass_.session.check_stop()
                pass_.session.state.conceal(row[name] for name in self.secrets)
                pass_.session.state.update({f"{self.alias}.{name}": value for name, value in row.items()})
                yield from ((index, one) for one in self._ask(pass_))

        with worker.turn(id(self)):
            yield from self._batches(answers(), batch, pass_)


@option_group
class Login:
    user: str | None = option("The user name to log in with", None)
    password: str | None = option('The password, best taken from the context: "${context.password}"', None)
    timeout: float = option("Seconds to wait for the server", 60.0)
    ca_file: str | None = option("A file of TLS certificates to trust instead of the usual ones", None, kind="path")
