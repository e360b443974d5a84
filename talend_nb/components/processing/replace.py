"""Search and replace."""

import re
from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.options import configure, option
from talend_nb.components.rejects import with_columns
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.scope import Value
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.language.model.values import Code, Section
from talend_nb.runtime.engine.plan import Formula, Template
from talend_nb.runtime.engine.state import HOLE
from talend_nb.runtime.types.schema import TEXTS

_EXAMPLE = 'replace(columns="status", search="old", by="new")'


def option_tree(text: str) -> Tree:
    """A text option as SQL, so that a context's value in it is bound."""
    if isinstance(text, Formula):
        return trees.fill(text)
    if not isinstance(text, Template):
        return trees.text(text)
    parts = enumerate(HOLE.split(text))
    return trees.call("concat", *(trees.state(part, "varchar") if odd % 2 else trees.text(part) for odd, part in parts))


@dataclass(frozen=True, kw_only=True)
class Rule:
    search: str = option("The text to find")
    by: str | None = option(
        r"The replacement. With regex, \1 or $1 is the first group. To replace by null, set whole=true", None
    )
    columns: tuple[str, ...] = option("The columns to change; by default all that hold text", (), fixed=True)
    regex: bool = option("Read search as a regular expression", False, fixed=True)
    whole: bool = option("Replace only if search matches the whole value", False, fixed=True)
    ignore_case: bool = option("Treat upper and lower case as the same", False, fixed=True)

    def applied(self, text: Tree) -> Tree:
        search, by = option_tree(self.search), option_tree(self.by or "")
        if not (self.regex or self.whole or self.ignore_case):
            return trees.call("replace", text, search, by)
        if not self.regex:
            search, by = trees.call("regexp_escape", search), trees.fill(r"replace($by, '\', '\\')", by=by)
        elif by.is_string:
            by = trees.text(re.sub(r"\$(\d)", r"\\\1", by.name))
        search = trees.fill("'^(?:' || $x || ')$'", x=search) if self.whole else search
        flags = "i" * self.ignore_case or "c"
        if self.by is None:
            return trees.only_when(trees.negated(trees.call("regexp_matches", text, search, trees.text(flags))), text)
        return trees.call("regexp_replace", text, search, by, trees.text(f"g{flags}"))


@dataclass(frozen=True, kw_only=True)
class Replace(Component):
    """Search and replace in columns of text. Each rule works on the result of the one above."""

    talend_name = "tReplace"
    family = "Processing"
    icon = "replace"
    body = "lines"
    sections = {"replace": Rule}
    example = r"""
        customers = tFileInputDelimited(path="customers.csv")
        tidy = tReplace(customers):
            replace(columns="country", search="UK", by="gb", whole=true, ignore_case=true)
            replace(search="\s+", by=" ", regex=true)
    """

    def build(self, site: Site) -> Ports:
        if not site.entries:
            raise DefinitionError("tReplace needs a rule", site.node.type_span, f"Add a line: {_EXAMPLE}")
        rows, scope = site.work()
        table = site.input.table
        for entry in site.entries:
            with site.problems.attempt():
                if not isinstance(entry, Section) or entry.entries or entry.subject:
                    site.unexpected(entry, _EXAMPLE)
                    continue
                rule = configure(Rule, "replace", entry.options, site.scope, entry.span)
                if rule.by is None and not rule.whole:
                    raise DefinitionError("this rule needs by=", entry.span, 'Write by="" to delete what is found.')
                texts = [name for name, value in table.items() if value.type in TEXTS]
                for name in [site.column(name, "")[0] for name in rule.columns] or texts:
                    if name not in texts:
                        raise DefinitionError(f'"{name}" is {table[name].type}, not text', entry.span)
                    with placed(Code("", span=entry.span)):
                        tree = rule.applied(table[name].tree)
                        type = "password" if table[name].type == "password" else type_of(tree)
                    table[name] = Value(rows.bind(tree, type, f"{scope.label}.{name}"), type)
        return {"main": rows.flow(with_columns(site.input, ((v.column(name), v.tree) for name, v in table.items())))}
