"""The `output` sections of a tMap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from talend_nb.components.base import Ports, Site
from talend_nb.components.columns import Made, computed_columns
from talend_nb.components.conditions import passes_all
from talend_nb.components.options import configure, option
from talend_nb.errors import DefinitionError, suggest
from talend_nb.expressions import trees
from talend_nb.expressions.scope import Scope, Value, find_name
from talend_nb.expressions.trees import Tree
from talend_nb.language.model.values import Clause, Field, Section
from talend_nb.planner.rows import Rows

CATCHES = ("filter", "lookup", "error")
_MESSAGE = "errorMessage"


def _check_catch(value: str) -> None:
    if value not in CATCHES:
        raise DefinitionError(f'catch cannot be "{value}"', hint=suggest(value, CATCHES))


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    catch: tuple[str, ...] = option(
        'Rejected rows to send here: "filter" if no other output took them, "lookup" if an inner join found no '
        'match, a list of both, or "error" if an expression failed',
        (),
        check=_check_catch,
        fixed=True,
    )


class Outputs:
    """Works in Talend's order: plain outputs, then those that catch rejects, then those that catch errors."""

    def __init__(self, sections: Sequence[Section], site: Site):
        self._site = site
        self._outputs: dict[str, tuple[Section, tuple[str, ...]]] = {}
        self._made: dict[str, tuple[list[Made], Tree | None]] = {}
        for section in sections:
            with site.problems.attempt():
                self._add(section)

    @property
    def catch_errors(self) -> bool:
        return any("error" in catch for _, catch in self._outputs.values())

    def build(self, rows: Rows, scope: Scope, joined: Tree | None) -> Ports:
        """`joined` holds for the rows that no inner join rejected."""
        plain = [self._fill(name, rows, scope.but(when=joined)) for name in self._catching()]
        rejects = {"filter": trees.all_of(joined, trees.negated(trees.any_of(*plain))), "lookup": trees.negated(joined)}
        for name in self._catching("filter", "lookup"):
            caught = trees.any_of(*(rejects[kind] for kind in self._outputs[name][1]))
            self._fill(name, rows, scope.but(when=rows.flag(caught, f"{self._site.name}.{name} caught")))
        if self.catch_errors:
            self._divert_failures(rows, scope)
        rows.stop_on_error()
        return {
            name: rows.flow(((column, value.tree) for column, value in made), when, f"{self._site.name}.{name}")
            for name, (made, when) in self._made.items()
        }

    def _add(self, section: Section) -> None:
        if not section.subject or section.subject.port or section.subject.alias:
            raise DefinitionError("an output needs a plain name", section.header_span, "For example: output big:")
        if find_name(section.subject.node, self._outputs):
            raise DefinitionError(f'there are two outputs "{section.subject.node}"', section.subject.span)
        catch = configure(OutputOptions, "output", section.options, self._site.scope, section.header_span).catch
        if "error" in catch and len(set(catch)) > 1:
            raise DefinitionError("an output that catches errors can catch nothing else", section.header_span)
        self._outputs[section.subject.node] = section, catch

    def _catching(self, *kinds: str) -> list[str]:
        return [name for name, (_, catch) in self._outputs.items() if set(catch) & set(kinds) or catch == kinds == ()]

    def _fill(self, name: str, rows: Rows, scope: Scope) -> Tree | None:
        site, (section, catch) = self._site, self._outputs[name]
        wheres, lines = [], list[Field | Clause]()
        for entry in section.entries:
            if isinstance(entry, Clause) and entry.keyword == "where":
                wheres.append(entry)
            elif isinstance(entry, Field) or (isinstance(entry, Clause) and not entry.keyword):
                lines.append(entry)
            else:
                site.unexpected(entry, "name = expression, orders.id, orders.*, or where amount > 0")
        if not lines and "error" not in catch:
            hint = f"Add a line such as {next(iter(scope.tables))}.*"
            site.problems.errors.append(DefinitionError(f"the output {name} has no columns", section.header_span, hint))
        scope = scope.but(label=f"{site.name}.{name}")
        when = passes_all(wheres, rows, scope, site.problems)
        self._made[name] = computed_columns(lines, replace(scope, when=when), site.problems), when
        return when

    def _divert_failures(self, rows: Rows, scope: Scope) -> None:
        """A row that failed anywhere is withdrawn from every other output."""
        error = rows.take_error() or rows.bind(trees.cast(exp.Null(), "varchar"), "varchar", f"{rows.node} error")
        failed, message = trees.fill("$x IS NOT NULL", x=error), Value(error, "varchar")
        self._made = {
            name: (made, trees.all_of(when, trees.negated(failed))) for name, (made, when) in self._made.items()
        }
        rows.catches = False
        for name in self._catching("error"):
            self._fill(name, rows, scope.with_table("error", {_MESSAGE: message}).but(when=failed))
            made = self._made[name][0]
            if not find_name(_MESSAGE, (column.name for column, _ in made)):
                made.append((message.column(_MESSAGE), message))
