"""Writes a Plan as a Python script that builds it again and runs it."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any

from talend_nb import __version__
from talend_nb.compiler.export_secrets import ExportSecrets
from talend_nb.planner.frame import Names
from talend_nb.runtime.control.command_line import block
from talend_nb.runtime.engine.plan import Formula, Plan, Step, Template
from talend_nb.runtime.types.schema import Column

_WIDTH = 110
_CODE = ("sql", "query", "refusal", "unless", "source", "statements")
"""The fields that hold code, where a secret is in quotes."""
_INDENT = "    "
_INTRODUCTION = '''\
#!/usr/bin/env python3
"""The job {name}, exported by talend_nb {version}.

    python {file} [--context NAME] [--context_param NAME=VALUE ...] [--workdir DIR] [--resume]

Steps pass rows to each other as named flows, in batches that keep their order. A Statement's SQL runs on each batch;
a Query sees all rows. To change the job, edit its text and export it again.{secrets}
"""

if __name__ == "__main__":  # DuckDB starts while the rest is imported
    from talend_nb.runtime.control.startup import connect_ahead, tune_garbage_collection

    tune_garbage_collection()
    connect_ahead()
'''
_ON_SPARK = """

    spark-submit --master URL {file} [the same flags]

On Spark, Pipelines take the place of Statements and Queries. With --engine duckdb, it runs on this machine alone."""


def script(plan: Plan, file: str, titles: Mapping[str, str]) -> str:
    """`titles` has a line about each component, for the comments."""
    printer = _Printer(titles)
    steps = [part for one in _with_children(plan) for part in printer.plan(one, one is plan)]
    printer.imports["talend_nb.runtime.control.command_line"].add("main")
    imports = [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(printer.imports.items())]
    notes = _ON_SPARK.format(file=file) * (plan.engine == "spark") + "".join(printer.secrets.notes.values())
    texts = {"name": plan.name, "file": file, "secrets": notes}
    introduction = _INTRODUCTION.format(version=__version__, **{key: _inert(text) for key, text in texts.items()})
    ending = '\nif __name__ == "__main__":\n    raise SystemExit(main(PLAN))\n'
    return "\n\n".join([introduction + "\n" + "\n".join(imports), *printer.schemas, *steps, ending])


def _with_children(plan: Plan) -> Iterator[Plan]:
    """Each after those that it runs."""
    for subjob in plan.subjobs:
        for step in subjob.steps:
            if isinstance(child := getattr(step, "plan", None), Plan):
                yield from _with_children(child)
    yield plan


def _inert(text: str) -> str:
    """Text that cannot end the docstring or comment that it stands in."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).replace("\\", "/").replace('"', "'")


class _Printer:
    def __init__(self, titles: Mapping[str, str]):
        self.imports: defaultdict[str, set[str]] = defaultdict(set)
        self.schemas: list[str] = []
        self.secrets = ExportSecrets()
        self._titles = titles
        self._names = Names(["plan", "main", "block"])
        self._known: dict[object, str] = {}
        self._node = self._field = ""

    def plan(self, plan: Plan, main: bool) -> Iterator[str]:
        for step in (step for subjob in plan.subjobs for step in (*subjob.steps, *subjob.spark)):
            if id(step) not in self._known:
                yield self.step(
                    step, self._titles.get(step.node, step.node) if main else f"{step.node}, in {plan.name}"
                )
        name = "PLAN" if main else self._name(f"{plan.name}_plan").upper()
        yield f"{name} = {self.value(plan, 0, _WIDTH)}"
        self._known[id(plan)] = name

    def step(self, step: Step, title: str) -> str:
        self._node = step.node
        text = self.value(step, 0, _WIDTH)
        self._known[id(step)] = name = self._name(f"{step.node}_{_verb(step)}")
        title = " ".join(_inert(title).split())
        return f"# {title}\n{name} = {text}"

    def value(self, value: Any, depth: int, used: int = 0) -> str:
        """Python for the value, on one line if that fits after `used` characters."""
        if isinstance(value, Step | Plan) and id(value) in self._known:
            return self._known[id(value)]
        value = self.secrets.safe(value, self._node, self._field in _CODE)
        if isinstance(value, Template | Formula):
            return f"{self._imported(type(value))}({self._string(str(value), depth)})"
        if isinstance(value, str):
            return self._string(value, depth)
        if isinstance(value, tuple) and len(value) > 2 and all(isinstance(item, Column) for item in value):
            return self._schema(value)
        if isinstance(value, tuple):
            return self._items("(", [("", item) for item in value], ")", depth, used, lone=",")
        if isinstance(value, Mapping):
            return self._items("{", [(f"{self.value(k, 0)}: ", v) for k, v in value.items()], "}", depth, used)
        if is_dataclass(value):
            return self._items(f"{self._imported(type(value))}(", _arguments(value), ")", depth, used)
        if value is None or isinstance(value, int | float):
            return repr(value)
        raise TypeError(f"a Plan cannot hold {value!r}")

    def _string(self, text: str, depth: int) -> str:
        """Text of several lines is written as an indented block, if that gives it back exactly."""
        indented = f"\n{textwrap.indent(text, _INDENT * (depth + 1))}\n{_INDENT * depth}"
        if "\n" in text and '"""' not in text and text.replace("\n", "").isprintable() and block(indented) == text:
            return f'{self._imported(block)}({"r" if chr(92) in text else ""}"""{indented}""")'
        shown = repr(text)
        return f'"{shown[1:-1]}"' if shown.startswith("'") and '"' not in text else shown

    def _schema(self, columns: tuple[Column, ...]) -> str:
        if columns not in self._known:
            self._known[columns] = name = self._name(f"{self._node}_columns").upper()
            self.schemas.append(f"{name} = {self._items('(', [('', c) for c in columns], ')', 0, _WIDTH)}")
        return self._known[columns]

    def _items(
        self, opening: str, items: Sequence[tuple[str, Any]], closing: str, depth: int, used: int, lone: str = ""
    ) -> str:
        margin = _INDENT * (depth + 1)
        parts, outer = [], self._field
        for label, item in items:
            self._field = label[:-1] if label.endswith("=") else outer
            parts.append(label + self.value(item, depth + 1, len(margin) + len(label)))
        self._field = outer
        line = f"{opening}{', '.join(parts)}{lone * (len(parts) == 1)}{closing}"
        if not parts or ("\n" not in line and used + len(line) < _WIDTH):
            return line
        return "\n".join([opening, *(f"{margin}{part}," for part in parts), _INDENT * depth + closing])

    def _imported(self, kind: Callable[..., object]) -> str:
        self.imports[kind.__module__].add(kind.__name__)
        return kind.__name__

    def _name(self, preferred: str) -> str:
        return self._names.new(re.sub(r"\W|^(?=\d)", "_", preferred, flags=re.ASCII)).replace(" ", "_")


def _verb(step: Step) -> str:
    return re.match("[A-Z][a-z]*", type(step).__name__)[0].lower()  # type: ignore[index]


def _arguments(value: Any) -> list[tuple[str, Any]]:
    """Those that differ from their defaults. A leading name goes without its label."""

    def default(field: Field[Any]) -> object:
        return field.default if field.default_factory is MISSING else field.default_factory()

    arguments = []
    for index, field in enumerate(fields(value)):
        item = getattr(value, field.name)
        bare = (index == 0 and field.name in ("node", "name", "column")) or (isinstance(value, Column) and index == 1)
        unused = isinstance(value, Column) and not field.compare  # what only the compiler asks of a column
        if not unused and (bare or item != default(field) or type(item) is not type(default(field))):
            arguments.append(("" if bare else f"{field.name}=", item))
    return arguments
