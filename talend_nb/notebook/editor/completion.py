"""What may be typed at a place in a job's text. It all comes from the components' declarations and the job."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from talend_nb.compiler.build import Compiled
from talend_nb.compiler.graph import Vertex
from talend_nb.components import registry
from talend_nb.components.options import OptionSpec, options_of
from talend_nb.errors import Document, JobError
from talend_nb.expressions.library.table import TALEND_CLASSES, library
from talend_nb.job import Job
from talend_nb.language.files import split_cell
from talend_nb.language.model.job import TRIGGER_KINDS, Context, Routine, Schema
from talend_nb.language.model.values import Field, Section
from talend_nb.language.outline import nesting
from talend_nb.language.printer import print_name
from talend_nb.runtime.duck.cursors import scratch

TYPES = (
    "varchar", "int", "bigint", "smallint", "decimal(10,2)", "double", "float", "boolean", "date", "timestamp",
    "timestamptz", "time", "char", "uuid", "blob", "password",
)  # fmt: skip
_STATEMENTS = ("context", "schema", "defaults", "job", "use", "joblet", "routine", "test", "layout", *TRIGGER_KINDS)
_FLAGS = ("--run", "--context", "--context_param", "--engine", "--master")


@dataclass(frozen=True)
class Word:
    text: str
    kind: str
    help: str = ""


def complete_cell(source: str, offset: int, inputs: Mapping[str, object]) -> tuple[str, list[Word]]:
    """The text before the cursor that is to be replaced, and the words that may replace it."""
    _, text = split_cell(source) or ("", source)
    inside = offset - (len(source) - len(text))
    if "\n" not in source[:offset].lstrip():
        fragment = re.split(r"\s", source[:offset])[-1]
        return fragment, [Word(flag, "keyword") for flag in _FLAGS if flag.startswith(fragment)]
    line = text[:inside].rpartition("\n")[2]
    if path := re.search(r"""\bpath\s*=\s*["']([^"'$]*)$""", line):
        names = sorted(glob.glob(glob.escape(path[1]) + "*"))[:200]
        return path[1], [Word(name + "/" * Path(name).is_dir(), "path") for name in names]
    typed = re.search(r'(?:[^\W\d]\w*\.(?:"[^"]*|\w*)|\w*)$', line)
    fragment = typed[0] if typed else ""
    words = _words(text, inside - len(fragment), inputs)
    wanted = fragment.casefold()
    return fragment, list({w.text: w for w in words if w.text.casefold().startswith(wanted)}.values())


def _words(text: str, start: int, inputs: Mapping[str, object]) -> Iterator[Word]:
    before = text[:start]
    heads = [head.start() for head in re.finditer(r"(?m)^[^\s#)]", before + "x")]
    statement, line = before[heads[-1] if heads else 0 :], before.rpartition("\n")[2]
    # The line that is being typed is rarely whole, so the job is read without it.
    end = start + len(text[start:].partition("\n")[0])
    job = Job(Document("job", text[: start - len(line)] + text[end:]), inputs=inputs)
    head = re.match(r"(?:(?P<name>\w+)\s*=|defaults\s)\s*(?P<type>\w+)\s*\(", statement)
    if re.search(r"(\$\{|`)[^}`]*$", line) and (line.count("`") % 2 or "${" in line):
        yield from _state(job)
    elif not statement:
        yield from (Word(keyword, "keyword") for keyword in _STATEMENTS)
    elif re.fullmatch(r"(\w+\s*=|defaults\s)\s*", statement):
        yield from _types(job)
    elif head and nesting(statement)[0] > 0 and not re.search(r"\)\s*:", statement):
        yield from _call(job, head["type"], head["name"], statement)
    elif re.fullmatch(r'\s+(\w+|"[^"]*")\s*:\s*', line):
        yield from (Word(name, "type") for name in TYPES)
    elif head and (vertex := job.graph.vertices.get(head["name"])) and vertex.component:
        yield from _body(job, vertex, line)
    elif "\n" not in statement:
        yield from (Word(name, "instance") for name in job.graph.vertices)


def _types(job: Job) -> Iterator[Word]:
    yield from (Word(name, "class", one.summary()) for name, one in sorted(registry.all_components().items()))
    yield from (Word(name, "class") for name in job.graph.joblets)


def _call(job: Job, type: str, name: str | None, statement: str) -> Iterator[Word]:
    """What may stand in a component's brackets."""
    if component := registry.find(type):
        yield from _arguments(options_of(component), statement, job)
        if component.input_count[1] and not re.search(r"=\s*[\"']?$", statement):
            yield from _ports(job, name)


def _body(job: Job, vertex: Vertex, line: str) -> Iterator[Word]:
    assert vertex.component
    sections = vertex.component.sections
    opening = re.match(r"\s+(\w+)\s+(?P<options>[^(=]*\()?", line)
    if opening and opening[1] in sections:
        if not opening["options"]:
            yield from _ports(job, vertex.node.name)
        elif owner := sections[opening[1]]:
            yield from _arguments(options_of(owner), line, job)
        return
    if not line.strip() and vertex.component.body == "lines":
        clauses = re.findall(r"(?m)^\s+(where|on|by) ", vertex.component.example)
        yield from (Word(keyword, "keyword") for keyword in (*sections, *clauses))
    compiled = None
    with suppress(JobError):
        compiled = job.compile(job.environment())
    yield from expression_words(job, compiled, vertex)
    yield from (word for word in functions(job.graph.dialect(vertex) == "java") if word.kind != "method")


def _arguments(specs: Mapping[str, OptionSpec], before: str, job: Job) -> Iterator[Word]:
    if not (valued := re.search(r"""(\w+)\s*=\s*(["']?)$""", before)):
        given = set(re.findall(r"[(,]\s*(\w+)\s*=", before))
        yield from (Word(f"{name}=", "param", spec.help) for name, spec in specs.items() if name not in given)
    elif spec := specs.get(valued[1]):
        quote = "" if valued[2] else '"'
        yield from (Word(f"{quote}{choice}{quote}", "value") for choice in spec.choices)
        if spec.kind == "boolean":
            yield from (Word(value, "keyword") for value in ("true", "false"))
        if spec.kind == "schema":
            yield from (Word(schema.name, "instance") for schema in job.graph.model.all(Schema))


def _ports(job: Job, but: str | None) -> Iterator[Word]:
    for name, vertex in job.graph.vertices.items():
        if name != but and vertex.ports:
            yield Word(name, "instance", vertex.node.type)
            yield from (Word(f"{name}.{port}", "instance") for port in vertex.ports if port != "main")


def _state(job: Job) -> Iterator[Word]:
    variables = {field.name: field.type for context in job.graph.model.all(Context) for field in context.variables}
    yield from (Word(f"context.{print_name(name)}", "variable", type or "") for name, type in variables.items())
    yield from (Word(f"job.{name}", "variable") for name in ("name", "context", "run_id"))
    for name, vertex in job.graph.vertices.items():
        for key, type in vertex.component.keys.items() if vertex.component else ():
            yield Word(f"{name}.{key}", "variable", type)


def expression_words(job: Job, compiled: Compiled | None, vertex: Vertex) -> Iterator[Word]:
    """The columns and variables that the component's expressions can name."""
    for link in vertex.links:
        flow = compiled.flows.get(link.ref) if compiled else None
        for column in flow.columns if flow else ():
            if len(vertex.links) == 1:
                yield Word(print_name(column.name), "column", column.type)
            yield Word(f"{link.alias}.{print_name(column.name)}", "column", column.type)
    for section in vertex.entries:
        if isinstance(section, Section) and section.keyword == "var":
            yield from (Word(f"Var.{print_name(f.name)}", "variable") for f in section.entries if isinstance(f, Field))
    yield from (Word(routine.name, "function", routine.help) for routine in job.graph.model.all(Routine))
    yield from _state(job)


@cache
def functions(java: bool) -> tuple[Word, ...]:
    """In Java, the methods of values are among them, by their bare names."""
    declared = [overloads[0] for members in library().values() for overloads in members.values()]
    words = [
        Word(f"{one.owner}.{one.name}" if one.static else one.name, kind, f"{one.signature} {one.help}")
        for one in declared
        for kind in ["constant" if one.parameters is None else "function" if one.static else "method"]
        if one.name != "new" and (java or (one.static and one.owner in TALEND_CLASSES))
    ]
    return (*(() if java else _sql_functions()), *{word.text: word for word in reversed(words)}.values())


def _sql_functions() -> tuple[Word, ...]:
    query = """
        SELECT function_name, first(parameters ORDER BY description IS NULL, len(parameters)), min(description)
        FROM duckdb_functions()
        WHERE function_type IN ('scalar', 'aggregate', 'macro', 'window') AND schema_name = 'main'
            AND regexp_full_match(function_name, '[a-z]\\w*') AND NOT starts_with(function_name, 'icu_')
        GROUP BY ALL ORDER BY 1"""
    found = [
        Word(name, "function", f"{name}({', '.join(given)}) {about or ''}")
        for name, given, about in scratch().rows(query)
    ]
    return (*found, *(Word(name, "function") for name in ("coalesce", "cast", "try_cast", "ifnull")))
