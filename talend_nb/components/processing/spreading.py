"""Components that make several rows of one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import Made, computed_columns, require_distinct
from talend_nb.components.options import option
from talend_nb.components.processing.replace import option_tree
from talend_nb.components.rejects import with_columns
from talend_nb.errors import DefinitionError, Span
from talend_nb.expressions import trees
from talend_nb.expressions.compile import as_common, as_text
from talend_nb.expressions.scope import Scope, Value
from talend_nb.expressions.trees import Tree
from talend_nb.expressions.types import common_column
from talend_nb.language.model.values import Clause, Field, Section
from talend_nb.planner.rows import Rows
from talend_nb.runtime.formats.delimited.options import unescaped
from talend_nb.runtime.types.schema import Column, type_name


def separator_tree(separator: str) -> Tree:
    """A separator that is written out reads its escapes. A computed one is taken as it comes."""
    return option_tree(unescaped(separator) if type(separator) is str else separator)


def split_tree(value: Value, separator: str, regex: bool) -> Tree:
    """The list of a value's pieces."""
    mark = option_tree(separator) if regex else separator_tree(separator)
    return trees.call("string_split_regex" if regex else "string_split", as_text(value), mark)


@dataclass(frozen=True, kw_only=True)
class Normalize(Component):
    """Give a row for each item of a column that holds a list. A row with no item stays, with null."""

    talend_name = "tNormalize"
    family = "Processing"
    icon = "split"
    example = """
        posts = tFixedFlowInput():
            id = 1
            tags = 'etl, sql'
        tagged = tNormalize(posts, column="tags", trim=true)
    """

    column: str = option('The column to split: a list, or text such as "a,b,c"', fixed=True)
    separator: str = option("The text between items", ",", kind="separator")
    regex: bool = option("Read the separator as a regular expression", False, fixed=True)
    trim: bool = option("Remove spaces from both ends of each item", False, fixed=True)
    drop_empty: bool = option("Leave out empty items", False, fixed=True)
    drop_trailing: bool = option(
        'Leave out empty items at the end, as in "a,b,,". A row with only empty items is dropped', False, fixed=True
    )

    def build(self, site: Site) -> Ports:
        rows, _ = site.work()
        name, value = site.column(self.column, "column")
        type = value.type.removesuffix("[]") if value.type.endswith("[]") else "varchar"
        items = value.tree if value.type.endswith("[]") else split_tree(value, self.separator, self.regex)
        kept = None
        if self.drop_trailing and type == "varchar":
            items = rows.bind(items, "varchar[]", f"{site.name} items")
            places = "list_transform($items, lambda item, place: if(item = '', 0, place))"
            items = trees.fill(f"list_slice($items, 1, list_max({places}))", items=items)
            kept = rows.flag(trees.fill("len($items) IS DISTINCT FROM 0", items=items), site.name)
        if self.trim and type == "varchar":
            items = trees.fill("list_transform($items, lambda item: trim(item))", items=items)
        if self.drop_empty and type == "varchar":
            items = trees.fill("list_filter($items, lambda item: item <> '')", items=items)
        items = trees.fill("coalesce(nullif($items, []), [NULL])", items=items)
        item = Value(items, type_name(type)).made_from([value]).column(name)
        return {"main": rows.flow(with_columns(site.input, [(item, rows.unnest(items, item.type, name))]), kept)}


def _in_turn(rows: Rows, scope: Scope, variants: Sequence[Sequence[Made]], span: Span) -> list[tuple[Column, Tree]]:
    """Repeats each row, once with each variant's values. A column that a variant lacks is null."""
    choices: dict[str, dict[int, Made]] = {}
    for index, made in enumerate(variants):
        for column, value in made:
            choices.setdefault(column.name.casefold(), {})[index] = column, value
    merged = []
    for options in choices.values():
        column = _common([column for column, _ in options.values()], span)
        merged.append((column, {index: as_common(value, column, scope) for index, (_, value) in options.items()}))
    rows.stop_on_error()
    turn = rows.unnest(trees.fill(f"range({len(variants)})"), "bigint", f"{rows.node} turn")
    result = []
    for column, values in merged:
        cases = [exp.If(this=exp.Literal.number(i), true=trees.cast(tree, column.type)) for i, tree in values.items()]
        result.append(
            (column, rows.bind(exp.Case(this=turn.copy(), ifs=cases), column.type, f"{rows.node}.{column.name}"))
        )
    return result


def _common(columns: Sequence[Column], span: Span) -> Column:
    def clash(type: str, index: int) -> DefinitionError:
        message = f'"{columns[0].name}" would be both {type} and {columns[index].type}, and no type holds both exactly'
        return DefinitionError(message, span, "Make them alike first, such as with tConvertType.")

    return common_column(columns, clash)


@dataclass(frozen=True, kw_only=True)
class SplitRow(Component):
    """Give several rows for each row: one for every `row:` section, whose lines are those of a tMap's output."""

    talend_name = "tSplitRow"
    family = "Processing"
    icon = "split"
    body = "lines"
    sections = {"row": None}
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        postings = tSplitRow(orders):
            row:
                id
                account = 'sales'
                value = amount
            row:
                id
                account = 'discounts'
                value = -amount * discount
    """

    def build(self, site: Site) -> Ports:
        rows, scope = site.work()
        variants = []
        for entry in site.entries:
            lines = entry.entries if isinstance(entry, Section) else ()
            columns = [one for one in lines if isinstance(one, Field) or (isinstance(one, Clause) and not one.keyword)]
            if not lines or len(columns) < len(lines):
                site.unexpected(entry, '"row:" with columns under it')
            variants.append(computed_columns(columns, scope, site.problems))
        if not variants:
            raise DefinitionError("tSplitRow needs rows", site.node.type_span, 'Add "row:" with columns under it.')
        return {"main": rows.flow(_in_turn(rows, scope, variants, site.node.name_span))}


@dataclass(frozen=True, kw_only=True)
class Unpivot(Component):
    """Turn columns into rows: one for each, with the column's name and its value."""

    talend_name = "tUnpivot"
    aliases = ("tUnpivotRow",)
    family = "Processing"
    icon = "pivot"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        long = tUnpivot(orders, columns=["amount", "discount"], name="measure")
    """

    columns: tuple[str, ...] = option("The columns to turn into rows; by default all that are not kept", (), fixed=True)
    keep: tuple[str, ...] = option("The columns to repeat on each row; by default all others", (), fixed=True)
    name: str = option("Name of the new column that holds the old columns' names", "name", fixed=True)
    value: str = option("Name of the new column that holds their values", "value", fixed=True)
    drop_nulls: bool = option("Leave out the rows whose value is null", False, fixed=True)

    def build(self, site: Site) -> Ports:
        table = site.input.table
        turned = [site.column(name, "columns")[0] for name in self.columns]
        kept = [site.column(name, "keep")[0] for name in self.keep]
        turned = turned or ([name for name in table if name not in kept] if kept else [])
        if not turned:
            raise DefinitionError(
                "there is no column to turn into rows", site.node.type_span, "State columns= or keep=."
            )
        rows, scope = site.work()
        variants = [
            [(Column(self.name), Value(trees.text(name), "varchar")), (table[name].column(self.value), table[name])]
            for name in turned
        ]
        columns = [(table[name].column(name), table[name].tree) for name in kept or table if name not in turned]
        columns += _in_turn(rows, scope, variants, site.span_of("columns"))
        names = [*(column for column, _ in columns[:-2]), Column(self.name), Column(self.value)]
        require_distinct(((column, site.span_of("name")) for column in names), site.problems)
        present = trees.fill("$x IS NOT NULL", x=columns[-1][1]) if self.drop_nulls else None
        return {"main": rows.flow(columns, present)}
