"""tJava, tJavaRow and tJavaFlex."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Literal

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError, JobError
from talend_nb.expressions.scope import Scope
from talend_nb.language.model.job import Node
from talend_nb.language.model.values import Code, Entry, Section
from talend_nb.runtime.steps.actions.code import Afterwards

# The Java front end is imported where it is used, since every component is imported when any job is read.


def _written(code: Code | None, scope: Scope) -> set[str]:
    from talend_nb.expressions.java.program import written_keys
    from talend_nb.expressions.java.syntax import parse_statements

    with suppress(JobError):  # building the component reports it
        return written_keys(parse_statements(code), scope) if code else set()
    return set()


@dataclass(frozen=True, kw_only=True)
class Java(Component):
    """Run Java statements once: print, and set context variables, globals and local variables.

    A later RunIf, and any later Java, can read its local variables. Given an input, it runs before the first row and
    passes the rows on. See [Java](java.md).
    """

    talend_name = "tJava"
    family = "Code"
    icon = "code"
    body = "verbatim"
    input_count = (0, 1)
    keys = {}
    sees_row = True
    example = """
        context:
            limit = 3
        prepare = tJava():
            boolean strict = context.limit < 10;
            globalMap.put("label", jobName + " in " + contextStr);
            System.out.println("limit: " + context.limit);
        note = tWarn(message="${global.label} is strict")
        RunIf prepare -> note when strict
    """

    def build(self, site: Site) -> Ports:
        from talend_nb.components.code.scripts import script

        site.wiring.add(script(site, site.node.body))
        return {"main": site.input} if site.inputs else {}


@dataclass(frozen=True, kw_only=True)
class JavaRow(Component):
    """Run Java statements for each row, which read `input_row` and fill `output_row`.

    It may also print, and set context variables and globals; the result is that of running row by row. `continue`
    drops the row. See [Java](java.md).
    """

    talend_name = "tJavaRow"
    family = "Code"
    icon = "code"
    body: ClassVar[Literal["none", "lines", "verbatim"]] = "verbatim"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        labelled = tJavaRow(orders):
            String size = "small";
            if (input_row.amount != null && input_row.amount.intValue() >= 100) {
                size = "large";
            }
            output_row.label = size + " order " + input_row.id;
    """

    schema: str | None = option(
        "Name of a schema with the output columns. By default, the input's and those that the code assigns",
        None,
        kind="schema",
    )
    propagate: bool = option("Copy the input's value to each column that the code does not assign", True, fixed=True)

    @classmethod
    def row_writes(cls, node: Node, entries: Sequence[Entry], scope: Scope) -> set[str]:
        return _written(node.body, scope)

    def build(self, site: Site) -> Ports:
        return self._rows(site, site.node.body)

    def _rows(self, site: Site, code: Code | None) -> Ports:
        from talend_nb.components.code.rows import each_row

        site.wiring.memory.expected |= _written(code, site.scope.after(site.name))
        return {"main": each_row(site, code, site.schema(self.schema) if self.schema else None, self.propagate)}


def _parts(entries: Sequence[Entry]) -> dict[str, Code | None]:
    return {entry.keyword: entry.body for entry in entries if isinstance(entry, Section)}


@dataclass(frozen=True, kw_only=True)
class JavaFlex(JavaRow):
    """Run Java before the rows, for each row, and after them. The variables of `start` last from row to row.

    With no input it makes rows: `start` may open a loop that `end` closes, and each run of `main` gives a row.
    See [Java](java.md).
    """

    talend_name = "tJavaFlex"
    body = "lines"
    sections = dict.fromkeys(("start", "main", "end"))
    verbatim_sections = True
    input_count = (0, 1)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        counted = tJavaFlex(orders):
            start:
                int seen = 0;
            main:
                seen++;
                output_row.position = seen;
            end:
                System.out.println(seen + " orders");
    """

    @classmethod
    def row_writes(cls, node: Node, entries: Sequence[Entry], scope: Scope) -> set[str]:
        return _written(_parts(entries).get("main"), scope)

    def build(self, site: Site) -> Ports:
        from talend_nb.components.code.generator import generated
        from talend_nb.components.code.scripts import script

        parts = _parts(site.entries)
        for entry in site.entries:
            if not isinstance(entry, Section):
                site.unexpected(entry, 'put code under "start:", "main:" or "end:"')
            elif parts[entry.keyword] is not entry.body:
                raise DefinitionError(f"there are two sections {entry.keyword}", entry.header_span)
        if not site.inputs:
            return {"main": generated(site, parts, site.schema(self.schema) if self.schema else None)}
        site.wiring.add(script(site, parts.get("start")))
        ports = self._rows(site, parts.get("main"))
        if (ending := script(site, parts.get("end"))).lines:
            site.wiring.add(Afterwards(site.name, site.wiring.tap(ports["main"]), action=ending))
        return ports
