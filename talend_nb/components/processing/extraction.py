"""Components that cut one column into several, or pack several into one."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, ClassVar, Literal

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import require_distinct
from talend_nb.components.files.paths import JsonPaths, XmlPaths
from talend_nb.components.inputs import declared_fields, declared_queries
from talend_nb.components.options import option
from talend_nb.components.processing.conversion import converted, fields_of
from talend_nb.components.processing.replace import option_tree
from talend_nb.components.processing.spreading import split_tree
from talend_nb.components.rejects import Rejecting, with_columns
from talend_nb.components.spelling import ReadsValues
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_text
from talend_nb.expressions.guards import FailureContext, fail_where
from talend_nb.expressions.parsing import placed
from talend_nb.expressions.scope import Scope, Value
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import type_of
from talend_nb.language.model.values import Code, Field
from talend_nb.planner.frame import Flow
from talend_nb.planner.rows import Rows
from talend_nb.runtime.connectors.extract import FAULT, Extract, ExtractMatches, piece_name
from talend_nb.runtime.formats.json.read import ExtractJson
from talend_nb.runtime.formats.json.write import object_sql
from talend_nb.runtime.formats.lines import regex_of, widths_of
from talend_nb.runtime.formats.xml import records as xml_records
from talend_nb.runtime.formats.xml.read import ExtractXml
from talend_nb.runtime.java.regex import regex
from talend_nb.runtime.types.schema import Column, kind
from talend_nb.runtime.types.spelling import stated_spelling


@dataclass(frozen=True, kw_only=True)
class _Extracting(ReadsValues, Rejecting):
    """The lines declare the new columns, which are added to those of the input."""

    icon = "extract"
    own_options: ClassVar[tuple[str, ...]] = ("schema", "on_error", "decimal_separator", "thousands_separator", "dates")

    column: str = option("The column to extract the new columns from", fixed=True)
    schema: str | None = option("Name of a schema with the new columns", None, kind="schema")

    def fields(self, site: Site) -> list[Field]:
        declared_fields(site)
        fields = [replace(field, value=None) for field in fields_of(site, self.schema)]
        require_distinct(((Column(field.name), field.name_span) for field in fields), site.problems)
        site.problems.raise_any()
        return fields

    def reject(self, site: Site, scope: Scope, source: Value, condition: Tree, cause: Tree) -> None:
        failure_context = FailureContext(Code(self.column, span=site.span_of("column")), {"its value": source})
        fail_where(trees.fill("$x IS TRUE", x=condition), scope, failure_context.message(scope, cause))

    def parse(self, site: Site, step: type[Extract], **given: Any) -> Ports:
        """For work that is done in Python, and may give several rows for one."""
        fields, (name, source) = self.fields(site), site.column(self.column, "column")
        if kind(source.type) not in ("text", "json"):
            raise DefinitionError(f'"{name}" is {source.type}, not text', site.span_of("column"))
        names = tuple(field.name for field in fields)
        given |= {"input": site.wiring.tap(site.input), "output": site.wiring.names.new(f"{site.name} rows")}
        made = self.as_step(step, node=site.name, column=name, names=names, **given)
        flow = site.wiring.start(made, [*site.input.columns, Column(FAULT), *(Column(piece_name(n)) for n in names)])
        rows, scope = site.work(flow)
        table, count = flow.table, len(site.input.columns)
        self.reject(site, scope, table[name], trees.fill("$x IS NOT NULL", x=table[FAULT].tree), table[FAULT].tree)
        input = replace(flow, columns=flow.columns[:count], trees=flow.trees[:count])
        return self.finish(site, rows, scope, input, [(field, table[piece_name(field.name)].tree) for field in fields])

    def finish(self, site: Site, rows: Rows, scope: Scope, input: Flow, pieces: Sequence[tuple[Field, Tree]]) -> Ports:
        changes, source = [], site.column(self.column, "column")[1]
        scope = replace(
            scope, spelling=stated_spelling(self.spelling, self.dates, self.decimal_separator, self.thousands_separator)
        )
        for field, piece in pieces:
            with site.problems.attempt():
                column, value = converted(Value(piece, "varchar").made_from([source]), field, scope)
                changes.append((column, value.tree))
        return self.sort_out(site, rows, input, with_columns(input, changes))


@dataclass(frozen=True, kw_only=True)
class _Cutting(_Extracting):
    @abstractmethod
    def cut(self, source: Value, names: list[str], rows: Rows) -> tuple[list[Tree], Tree, str]:
        """The text of each new column, the condition under which the value cannot be cut, and why that is."""

    def trimmed(self, text: Tree) -> Tree:
        return trees.call("java_trim" if self.spelling == "java" else "trim", text)

    def build(self, site: Site) -> Ports:
        fields, (_, source) = self.fields(site), site.column(self.column, "column")
        if written := next((entry.value for entry in site.entries if isinstance(entry, Field) and entry.value), None):
            raise DefinitionError("these columns take the pieces in order, and no value", written.span)
        rows, scope = site.work()
        pieces, uncut, reason = self.cut(source, [field.name for field in fields], rows)
        self.reject(site, scope, source, uncut, trees.text(reason))
        return self.finish(site, rows, scope, site.input, list(zip(fields, pieces, strict=True)))


@dataclass(frozen=True, kw_only=True)
class ExtractDelimitedFields(_Cutting):
    """Cut a column at a separator, into the columns that the lines declare. Missing pieces are null."""

    talend_name = "tExtractDelimitedFields"
    example = """
        people = tFixedFlowInput():
            entry = 'Ada;1815'
        parts = tExtractDelimitedFields(people, column="entry", separator=";"):
            name: varchar
            born: int
    """

    separator: str = option("The text between pieces", ";", kind="separator")
    regex: bool = option("Read the separator as a regular expression", False, fixed=True)
    ragged: Literal["reject", "exact", "pad"] = option(
        "For too few or too many pieces: reject allows too few, exact makes both a bad row, pad drops extra ones and"
        " fills missing ones with empty text",
        "reject",
    )
    trim: bool = option("Remove spaces from both ends of each piece", False, fixed=True)

    def cut(self, source: Value, names: list[str], rows: Rows) -> tuple[list[Tree], Tree, str]:
        items = rows.bind(split_tree(source, self.separator, self.regex), "varchar[]", f"{rows.node} pieces")
        pieces = [trees.fill(f"list_extract($x, {place})", x=items) for place in range(1, len(names) + 1)]
        pieces = [self.trimmed(piece) if self.trim else piece for piece in pieces]
        if self.ragged != "reject":
            uneven = f"coalesce(len($x), 1) <> {len(names)}" if self.ragged == "exact" else "false"
            filled = [trees.fill("coalesce($x, '')", x=piece) for piece in pieces]
            return filled, trees.fill(uneven, x=items), f"it does not have {len(names)} pieces"
        extra = trees.fill(f"array_to_string(list_slice($x, {len(names) + 1}, -1), '') <> ''", x=items)
        return pieces, extra, f"it has more than {len(names)} pieces"


@dataclass(frozen=True, kw_only=True)
class ExtractRegexFields(_Cutting):
    """Cut a column by the groups of a regular expression, in RE2's syntax. A value that does not match is a bad row."""

    talend_name = "tExtractRegexFields"
    step_types = (ExtractMatches,)
    own_options = ("every_match", "no_match")
    example = r"""
        people = tFixedFlowInput():
            email = 'ada@example.org'
        parts = tExtractRegexFields(people, column="email", regex="(.+)@(.+)"):
            user: varchar
            domain: varchar
    """

    regex: str = option('A regular expression with a group for each new column, such as "(.+)@(.+)"', fixed=True)
    every_match: bool = option(
        "Give a row for every match, not only the first, and none for a null. The regex is then in Java's syntax",
        False,
        fixed=True,
    )
    no_match: Literal["reject", "drop"] = option(
        "With every_match, for a value with no match: reject makes a bad row, drop leaves the row out", "reject"
    )

    def build(self, site: Site) -> Ports:
        with placed(Code(self.regex, span=site.span_of("regex"))):
            (regex if self.every_match else regex_of)(self.regex)
        return self.parse(site, ExtractMatches, no_match=self.no_match) if self.every_match else super().build(site)

    def cut(self, source: Value, names: list[str], rows: Rows) -> tuple[list[Tree], Tree, str]:
        if (groups := regex_of(self.regex).groups) != len(names):
            raise DefinitionError(f"there are {groups} groups for {len(names)} columns")
        text, pattern, keys = as_text(source), option_tree(self.regex), [f"g{n}" for n in range(groups)]
        found = trees.call("regexp_extract", text, pattern, trees.call("list_value", *map(trees.text, keys)))
        with placed(Code("")):
            found = rows.bind(found, type_of(found), f"{rows.node} groups")
        pieces = [trees.call("struct_extract", found, trees.text(key)) for key in keys]
        return pieces, trees.negated(trees.call("regexp_matches", text, pattern)), "it does not match"


@dataclass(frozen=True, kw_only=True)
class ExtractPositionalFields(_Cutting):
    """Cut a column into pieces of fixed widths, and take their padding off."""

    talend_name = "tExtractPositionalFields"
    example = """
        parts = tFixedFlowInput():
            code = 'FR0042'
        cut = tExtractPositionalFields(parts, column="code", widths="2,*"):
            country: varchar
            number: int
    """

    widths: str = option(
        'Width of each piece in characters, such as "5,10,*"; * takes the rest', check=widths_of, fixed=True
    )
    trim: bool = option("Remove the spaces that pad each piece", True, fixed=True)
    long_lines: Literal["reject", "cut"] = option(
        "For a value longer than the widths: reject makes a bad row, cut ignores the rest", "reject"
    )
    empty_text: bool = option(
        "Read a blank piece as text instead of null. Pieces past the end stay null", False, fixed=True
    )

    def cut(self, source: Value, names: list[str], rows: Rows) -> tuple[list[Tree], Tree, str]:
        text, widths = as_text(source), widths_of(self.widths)
        if len(widths) != len(names):
            raise DefinitionError(f"there are {len(widths)} widths for {len(names)} columns")
        starts = list(accumulate((width or 0 for width in widths), initial=1))
        spans = [f"{start}, {width}" if width else str(start) for start, width in zip(starts, widths, strict=False)]
        pieces = []
        for start, span in zip(starts, spans, strict=False):
            piece = trees.fill(f"substr($x, {span})", x=text)
            kept = f"CASE WHEN length($x) >= {start - 1} THEN $piece END" if self.empty_text else "nullif($piece, '')"
            pieces.append(trees.fill(kept, x=text, piece=self.trimmed(piece) if self.trim else piece))
        long = f"length(rtrim($x)) >= {starts[-1]}" if widths[-1] and self.long_lines == "reject" else "false"
        return pieces, trees.fill(long, x=text), f"it is longer than {starts[-1] - 1} characters"


@dataclass(frozen=True, kw_only=True)
class _Parsing(XmlPaths, _Extracting):
    no_match: Literal["keep", "drop"] = option(
        "If nothing is found in a row: keep passes it on with nulls, drop leaves it out", "keep"
    )

    def build(self, site: Site) -> Ports:
        return self.parse(site, self.step_types[0], queries=declared_queries(site, self.query_check()))


@dataclass(frozen=True, kw_only=True)
class ExtractJsonFields(JsonPaths, _Parsing):
    """Read the JSON that a column holds, as tFileInputJSON reads a file."""

    talend_name = "tExtractJSONFields"
    step_types = (ExtractJson,)
    example = """
        replies = tFixedFlowInput():
            body = '{"items": [{"sku": "a", "price": {"net": 1.5}}]}'
        items = tExtractJSONFields(replies, column="body", loop="$.items[*]"):
            sku: varchar
            net: decimal(6,2) = "$.price.net"
    """


@dataclass(frozen=True, kw_only=True)
class ExtractXmlField(_Parsing):
    """Read the XML that a column holds, as tFileInputXML reads a file."""

    talend_name = "tExtractXMLField"
    step_types = (ExtractXml,)
    example = """
        replies = tFixedFlowInput():
            body = '<items><item sku="a"><net>1.5</net></item></items>'
        items = tExtractXMLField(replies, column="body", loop="/items/item"):
            sku: varchar = "@sku"
            net: decimal(6,2)
    """

    loop: str | None = option(
        'XPath of the elements that become rows, such as "/items/item". By default, the root',
        None,
        check=xml_records.path_of,
    )


@dataclass(frozen=True, kw_only=True)
class WriteJsonField(Component):
    """Add a column that holds the row, or some of its columns, as a JSON object."""

    talend_name = "tWriteJSONField"
    family = "Processing"
    icon = "braces-out"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        bodies = tWriteJSONField(orders, column="body", columns=["id", "amount"])
    """

    column: str = option("The name of the new column", "json", fixed=True)
    columns: tuple[str, ...] = option("The columns to put in the JSON object. By default, all", (), fixed=True)

    def build(self, site: Site) -> Ports:
        table = dict(site.column(name, "columns") for name in self.columns) or site.input.table
        parts = {f"v{place}": value.tree for place, value in enumerate(table.values())}
        tree = trees.fill(
            object_sql([v.column(name) for name, v in table.items()], [f"${key}" for key in parts]), **parts
        )
        rows, _ = site.work()
        type = Value(tree, "varchar").made_from(table.values()).type
        return {
            "main": rows.flow(
                with_columns(site.input, [(Column(self.column, type), rows.bind(tree, type, self.column))])
            )
        }
