"""Exports a job: as a script that holds its text, or as a bundle that holds its Plan and the runtime."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from talend_nb import __version__
from talend_nb.compiler.build import Compiled, compile_job
from talend_nb.compiler.export_secrets import ExportSecrets, cannot_leave_out, require_none_in_rows
from talend_nb.compiler.graph import Graph
from talend_nb.compiler.joblets import flattened
from talend_nb.language import scripts
from talend_nb.language.model.job import JobSettings
from talend_nb.language.model.values import Option
from talend_nb.language.printer import print_statement
from talend_nb.language.scripts import PackedJob
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from talend_nb.runtime.duck.cursors import job_zone
from talend_nb.runtime.durability.commit import replacing
from talend_nb.runtime.engine.passes import blame

_WIDTH = 120
_HEAD = '''\
#!/usr/bin/env python3
"""The job {name}, exported by talend_nb {version}.

    {command} {file} [--context NAME] [--context_param NAME=VALUE ...] [--workdir DIR] [--resume]{secrets}
"""
'''
_SCRIPT = """
import talend_nb

# The job's text, with those that it uses and runs, and the columns that were inferred when it was exported.
{variable} = {data}
{comments}
if __name__ == "__main__":
    raise SystemExit(talend_nb.run_script({variable}))
"""
_ABOUT_THE_SQL = "\nThe SQL below is only for reading: the script compiles the job's text when it starts."


def export(compiled: Compiled, environment: Environment, path: Path) -> None:
    secrets = ExportSecrets(one.graph for one in _with_children(compiled))
    job = _with_settings(_packed(compiled, secrets), compiled, environment)
    clean = compile_job(Graph.unpacked(job), replace(environment, inferred=None), Purpose.EXPORT)
    if clean.errors:
        raise cannot_leave_out(str(clean.errors[0]))
    for one in _with_children(clean):
        require_none_in_rows(one.plan)
    command = "spark-submit --master URL" if environment.engine == "spark" else "python"
    texts = {"name": compiled.plan.name, "file": path.name, "secrets": "".join(secrets.notes.values())}
    inert = {key: _printable(text).replace("\\", "/").replace('"', "'") for key, text in texts.items()}
    head = _HEAD.format(version=__version__, command=command, **inert)
    with blame("export"):
        if path.suffix.lower() == ".pyz":
            from talend_nb.compiler.bundle import bundle

            bundle(head, clean.plan, path)
        else:
            data = _literal(json.loads(json.dumps(scripts.as_data(job, environment.engine))))
            text = head + _SCRIPT.format(variable=scripts.VARIABLE, data=data, comments=_sql_comments(clean))
            with replacing(path) as file:
                file.write(text.encode())


def _with_children(compiled: Compiled) -> Iterator[Compiled]:
    yield compiled
    for child in compiled.children.values():
        yield from _with_children(child)


def _packed(compiled: Compiled, secrets: ExportSecrets) -> PackedJob:
    """A column's doubt is left out, since it quotes the data."""
    inferred = {
        node: replace(found, columns=tuple(replace(column, doubt=None) for column in found.columns), notices=())
        for node, found in compiled.inferred.items()
    }
    children = {node: _packed(child, secrets) for node, child in compiled.children.items()}
    document, *uses = map(
        secrets.left_out_of, (compiled.graph.model.document, *(one.document for one in compiled.graph.used))
    )
    return PackedJob(document, tuple(uses), inferred, children)


def _with_settings(job: PackedJob, compiled: Compiled, environment: Environment) -> PackedJob:
    """The zone, and the context that it was exported with, are fixed by a last line."""
    plan, text = compiled.plan, job.document.text
    options = [] if plan.timezone else [Option("timezone", job_zone())]
    options += [Option("context", environment.context)] * (environment.context not in (None, plan.default_context))
    if options:
        text = f"{text.rstrip()}\n\n{print_statement(JobSettings(tuple(options)))}\n"
    return replace(job, document=replace(job.document, text=text))


def _sql_comments(compiled: Compiled) -> str:
    parts = []
    for one in _with_children(compiled):
        nodes = (vertex.node for vertex in flattened(one.graph).vertices.values())
        titles = {n.name: f"{n.name}: {n.type}, in {n.span.document.name}, line {n.span.line}" for n in nodes}
        for step in (step for subjob in one.plan.subjobs for step in subjob.steps):
            if isinstance(query := getattr(step, "sql", None), str):
                parts.append(f"\n{titles.get(step.node, step.node)}\n{query}")
    text = _printable("\n".join([_ABOUT_THE_SQL, *dict.fromkeys(parts)]) if parts else "")
    return "".join(f"# {line}\n" if line else "\n" for line in text.splitlines())


def _printable(text: str) -> str:
    """Text that cannot end the comment that it stands in."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _literal(value: object, margin: str = "", used: int = 0) -> str:
    """Python for what JSON has. Text of several lines keeps them."""
    if isinstance(value, str):
        if "\n" not in value:
            return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
        if _printable(value) == value and '"""' not in value and value[-1] not in '"\\':
            return f'{"r" if chr(92) in value else ""}"""{value}"""'
        escaped = "".join(c if c == "\n" else '\\"' if c == '"' else repr(c)[1:-1] for c in value)
        return f'"""{escaped}"""'
    if not isinstance(value, dict | list):
        return repr(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    pairs = [(f"{_literal(k)}: ", v) for k, v in value.items()] if isinstance(value, dict) else [("", v) for v in value]
    inner = margin + "    "
    items = [label + _literal(item, inner, len(label)) for label, item in pairs]
    line = f"{opening}{', '.join(items)}{closing}"
    if "\n" not in line and len(margin) + used + len(line) < _WIDTH:
        return line
    return "\n".join([opening, *(f"{inner}{item}," for item in items), margin + closing])
