"""tPython and tPythonRow."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

from talend_nb.components.actions import Once
from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import schema_columns
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions.python import python_source
from talend_nb.language.bodies import fields
from talend_nb.language.model.values import Code
from talend_nb.runtime.engine.plan import Action
from talend_nb.runtime.steps.actions import code
from talend_nb.runtime.types.schema import Column

_TYPES = {bool: "boolean", int: "bigint", float: "double"}


def _source(site: Site) -> tuple[str, int, tuple[str, ...]]:
    """The code, its first line, and the keys that it assigns. Its globals are made known to later components."""
    if site.node.body is None:
        raise DefinitionError(f"{site.node.type} needs code", site.node.type_span, "End the line with a colon.")
    source, tree = python_source(site.node.body)
    keys = []
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                text = ast.unparse(target)
                keys += [f"context.{name}" for name in re.findall(r"\bcontext(?:\.|\[')(\w+)", text)]
                keys += [_global(site, name, statement.value) for name in re.findall(r"\bglobalMap\['([^']+)'\]", text)]
        elif isinstance(statement, ast.Call) and (
            put := re.match(r"globalMap\.put\('([^']+)',", ast.unparse(statement))
        ):
            keys.append(_global(site, put[1], statement.args[-1]))
    return source, site.node.body.span.line, tuple(dict.fromkeys(keys))


def _global(site: Site, name: str, value: ast.expr | None) -> str:
    """SQL sees a global as text, unless its value is plainly of another type."""
    kind = type(value.value).__name__ if isinstance(value, ast.Constant) else ""
    kind = (
        ast.unparse(value.func) if isinstance(value, ast.Call) else "bool" if isinstance(value, ast.Compare) else kind
    )
    known = {type.__name__: sql for type, sql in _TYPES.items()} | {"len": "bigint"}
    return site.declare_global(site.job.globals.get(name) or Column(name, known.get(kind, "varchar")))


@dataclass(frozen=True, kw_only=True)
class Python(Once):
    """Run Python once, with `context`, `globalMap` and `job` at hand.

    SQL reads a global as text, unless the code sets it to a literal, a comparison, or `int()`, `len()`, `float()` or
    `bool()` of something. A preview never runs it.
    """

    talend_name = "tPython"
    family = "Code"
    icon = "code"
    body = "verbatim"
    example = """
        context:
            folder = "."
        look = tPython():
            from pathlib import Path
            globalMap["files"] = len(list(Path(context.folder).glob("*.csv")))
        note = tWarn(message="${global.files} files")
        RunIf look -> note when global.files > 0
    """

    def action(self, site: Site) -> Action:
        source, line, keys = _source(site)
        return code.RunPython(site.name, source=source, line=line, sets=keys)


@dataclass(frozen=True, kw_only=True)
class PythonRow(Component):
    """Change rows in Python. They come in order, in batches, as the pandas frame `df`, which the code changes or sets.

    `pd`, `context`, `globalMap` and `job` are at hand, and other variables last from batch to batch. A preview never
    runs it.
    """

    talend_name = "tPythonRow"
    family = "Code"
    icon = "code"
    body = "verbatim"
    example = """
        customers = tFileInputDelimited(path="customers.csv")
        titled = tPythonRow(customers, columns=["initial: varchar"]):
            df["name"] = df["name"].str.title()
            df["initial"] = df["name"].str[0]
    """

    columns: tuple[str, ...] = option(
        'Columns that the code adds or changes the type of, such as ["score: double"]', (), fixed=True
    )
    schema: str | None = option(
        "Name of a schema with all output columns. By default, the input's", None, kind="schema"
    )
    whole: bool = option("Put all rows in df at once, as sorting and grouping need, not in batches", False, fixed=True)

    def build(self, site: Site) -> Ports:
        source, line, keys = _source(site)
        columns = {c.name: c for c in (site.schema(self.schema) if self.schema else site.input.columns)}
        place = site.span_of("columns")
        for text in self.columns:
            start = max(0, place.text.find(text))
            declared = fields(Code(text, span=place.part(start, start + len(text))), site.problems)
            columns |= {column.name: column for column in schema_columns(declared, site.scope.dialect, site.problems)}
        site.problems.raise_any()
        secrets = tuple(column for column in site.input.columns if column.is_secret)
        if any(column.name in source for column in secrets):  # what the code makes of them cannot be followed
            given = {column.name for column in site.input.columns}
            columns = {name: column if name in given else column.as_secret() for name, column in columns.items()}
        step = code.PythonRows(
            site.name,
            site.wiring.tap(site.input),
            output=site.name,
            source=source,
            columns=tuple(columns.values()),
            line=line,
            whole=self.whole,
            sets=keys,
            secrets=secrets,
        )
        return {"main": site.wiring.start(step, step.columns)}
