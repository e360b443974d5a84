"""Runs one test case. Nothing is written, printed or logged."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from talend_nb.compiler.build import Aim, Compiled, Port, compile_job
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.compiler.preview import locate
from talend_nb.compiler.testing.diff import difference
from talend_nb.compiler.testing.tables import Texts, converted, plain, read_texts
from talend_nb.components.columns import schema_columns
from talend_nb.errors import Collector, DataError, DefinitionError, JobError, NeedsRun, each, suggest
from talend_nb.language.lines import literal
from talend_nb.language.model.cases import Case, CaseTable
from talend_nb.language.model.job import port_ref
from talend_nb.language.model.values import Code, Field, Name
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.control.replay import Watching
from talend_nb.runtime.control.runner import OutputCollector as RowCollector
from talend_nb.runtime.engine.plan import Writer
from talend_nb.runtime.engine.session import Session
from talend_nb.runtime.engine.stores import no_rows
from talend_nb.runtime.formats.fixed import FixedRows
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.values.convert import misfit, to_text
from talend_nb.runtime.values.inference import infer


@dataclass(frozen=True)
class Outcome:
    """`failed` means that the job did something else, and `broken` that the test could not be run."""

    job: str
    name: str
    state: Literal["passed", "failed", "broken"]
    report: str = ""
    seconds: float = 0

    @property
    def passed(self) -> bool:
        return self.state == "passed"

    def __str__(self) -> str:
        return "\n".join(
            [
                f"{self.state.upper():6} {self.job}: {self.name}",
                *(f"    {line}".rstrip() for line in self.report.splitlines()),
            ]
        )


@dataclass(frozen=True)
class CaseResult:
    rows: Mapping[Port, tuple[pa.Table, Sequence[Column]]]
    error: JobError | None


def run_case(case: Case, graph: Graph, environment: Environment) -> Outcome:
    began, name = time.perf_counter(), graph.model.document.name
    try:
        if not case.expected and case.error is None:
            raise DefinitionError("this test expects nothing", case.span, 'Add "expect component:" with rows under it.')
        flat, folders = flattened(graph), (environment.workdir, graph.folder)
        expected = {flat.port(table.port): table for table in case.expected}
        result = try_case(case, graph, environment, list(expected))
        found = [_wrong_ending(case, result.error)]
        for port, table in expected.items() if not result.error else ():
            found.append(difference(table.port.ref, read_texts(table, folders), *result.rows[port], table.ordered))
        report = "\n\n".join(filter(None, found))
        return Outcome(name, case.name, "failed" if report else "passed", report, time.perf_counter() - began)
    except JobError as error:
        return Outcome(name, case.name, "broken", str(error), time.perf_counter() - began)


def _wrong_ending(case: Case, error: JobError | None) -> str:
    if case.error is None:
        return f"The job failed:\n{error}" if error else ""
    if error is None:
        return f'The job did not fail, though "{case.error}" was expected.' if case.error else "The job did not fail."
    return "" if case.error in error.message else f'"{case.error}" was expected, but the error is:\n{error}'


def try_case(case: Case, graph: Graph, environment: Environment, ports: Sequence[Port]) -> CaseResult:
    """Runs what the ports depend on; or, if an error is expected, the whole job."""
    whole = case.error is not None
    purpose = Purpose.JOB_TEST if whole else Purpose.COMPONENT_TEST
    params = {**environment.params, **{field.name: _value(field) for field in case.values}}
    environment = replace(environment, context=case.context or environment.context, params=params, purpose=purpose)
    try:
        aim = Aim(ports, _stand_ins(case, graph, environment))
    except DataError as error:  # as the reader itself would have failed
        if not whole:
            raise
        return CaseResult({}, error)
    compiled = compile_job(graph, environment, purpose, aim)
    if compiled.errors and whole and all(e.awaits_data and not isinstance(e, NeedsRun) for e in compiled.errors):
        return CaseResult({}, compiled.errors[0])
    return _watched(compiled.sound(), environment, ports)


def _watched(compiled: Compiled, environment: Environment, ports: Sequence[Port]) -> CaseResult:
    plan, collectors = compiled.plan, {flow: RowCollector(None) for flow in ports}
    watchers: dict[str, dict[str, Writer]] = {}
    for port in ports:
        subjob = next(subjob for subjob in plan.subjobs if port[0] in subjob.nodes)
        flow, own = compiled.watched[port_ref(*port)], watchers.setdefault(subjob.name, {})
        collectors[port] = own.setdefault(flow, collectors[port])  # type: ignore[assignment]
    with closing(Session(plan, environment)) as session:
        try:
            Watching(session, watchers, not environment.purpose.is_partial).run()
        except JobError as error:
            error.mask(session.state.redact)
            locate(error, compiled.graph)
            if isinstance(error, NeedsRun):
                error.hint = (
                    error.hint or f'A test changes nothing. Replace it: "given {error.node}:", with rows under it.'
                )
            if isinstance(error, NeedsRun) or any(isinstance(one, DefinitionError) for one in each(error)):
                raise
            return CaseResult({}, error)
    rows = {}
    for port, collector in collectors.items():
        columns = compiled.flows[port_ref(*port)].columns
        rows[port] = pa.concat_tables(collector.batches or [no_rows(columns)], promote_options="permissive"), columns
    return CaseResult(rows, None)


def _value(field: Field) -> object:
    value = literal(field.value) if field.value else None
    if isinstance(value, Code | tuple):
        raise DefinitionError("a test gives a variable a plain value", field.span)
    return value.text if isinstance(value, Name) else value


def _stand_ins(case: Case, graph: Graph, environment: Environment) -> dict[str, dict[str, FixedRows]]:
    """They keep the columns of the ports that they replace, as far as those can be found."""
    flat, stand_ins = flattened(graph), dict[str, dict[str, FixedRows]]()
    given = {flat.port(table.port): table for table in case.given}
    for node in (vertex.node.name for group in flat.sequence for vertex in group):
        if any(name == node for name, _ in given):
            inferred: dict[str, object] = {}
            looking = replace(environment, inferred=inferred)  # type: ignore[arg-type]
            every = [(node, port) for port in flat.vertices[node].ports]
            flows = compile_job(graph, looking, Purpose.COMPONENT_TEST, Aim(every, stand_ins)).flows
            ports = {}
            for _, port in every:
                ref = port_ref(node, port)
                known = flows[ref].columns if ref in flows else ()
                if table := given.get((node, port)):
                    texts = read_texts(table, (environment.workdir, graph.folder))
                    ports[port] = _fixed(node, ref, table, texts, known, guessed=node in inferred)
                elif known:
                    ports[port] = FixedRows(node, output=ref, columns=tuple(map(plain, known)))
            stand_ins[node] = ports
    return stand_ins


def _fixed(node: str, ref: str, table: CaseTable, texts: Texts, known: Sequence[Column], guessed: bool) -> FixedRows:
    """Columns that are left out are null. Types that were only `guessed` from a file give way to the test's rows."""
    problems = Collector()
    stated = {name_key(column.name): column for column in schema_columns(table.fields, "java", problems)}
    problems.raise_any()
    usual = {name_key(column.name): column for column in known}
    columns = {key: replace(column, nullable=True) for key, column in (usual | stated).items()}
    values = {}
    for name, text in zip(texts.names, texts.columns, strict=True):
        key = name_key(name)
        if known and not guessed and key not in columns:
            hint = suggest(name, (column.name for column in known), "columns")
            raise DefinitionError(f'{ref} has no column "{name}"', table.span, hint)
        if key not in columns or (guessed and key not in stated and converted(text, columns[key]).bad is not None):
            [columns[key]] = infer([name], [text]).columns
        typed = converted(text, columns[key])
        if typed.bad is not None:
            row = arrays.first_true(typed.bad) or 0
            raise DataError(f'row {row + 1}: column "{name}" {misfit(text[row].as_py(), columns[key])}', table.span)
        if key in usual and not typed.values.null_count:
            columns[key] = replace(columns[key], nullable=usual[key].nullable)
        values[key] = to_text(pa.Table.from_arrays([typed.values], [name]), [columns[key]])[0].to_pylist()
    if not columns:
        raise DefinitionError(f"the columns of {ref} are not known", table.span, "Write a header line under it.")
    rows = zip(*(values.get(key, [None] * len(texts)) for key in columns), strict=True)
    return FixedRows(node, output=ref, columns=tuple(columns.values()), rows=tuple(rows))
