"""Picking rows or columns, or passing all on."""

import re
from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.columns import computed_columns, require_distinct
from talend_nb.components.options import option
from talend_nb.errors import DefinitionError
from talend_nb.expressions import trees
from talend_nb.language.model.values import Clause, Field


@dataclass(frozen=True, kw_only=True)
class Replicate(Component):
    """Pass the rows on, to as many components as read it. Any port can do that; this one is for the picture."""

    talend_name = "tReplicate"
    family = "Processing"
    icon = "replicate"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        copies = tReplicate(orders)
        show = tLogRow(copies)
        save = tFileOutputParquet(copies, path="out/orders.parquet")
    """

    def build(self, site: Site) -> Ports:
        return {"main": site.input}


@dataclass(frozen=True, kw_only=True)
class FilterColumns(Component):
    """Keep, drop, rename or reorder columns. List them in an option, or on lines as in a tMap's output."""

    talend_name = "tFilterColumns"
    family = "Processing"
    icon = "columns"
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        slim = tFilterColumns(orders):
            id
            total = amount
    """

    columns: tuple[str, ...] = option('The columns to keep, in order, such as ["id", "amount"]', (), fixed=True)
    exclude: tuple[str, ...] = option("The columns to drop", (), fixed=True)

    def build(self, site: Site) -> Ports:
        rows, scope = site.work()
        lines = [
            entry
            for entry in site.entries
            if isinstance(entry, Field) or (isinstance(entry, Clause) and not entry.keyword)
        ]
        for entry in (entry for entry in site.entries if entry not in lines):
            site.unexpected(entry, "id, or total = amount")
        every = {column.name: (column, tree) for column, tree in zip(site.input.columns, site.input.trees, strict=True)}
        kept = [every[site.column(name, "columns")[0]] for name in self.columns] or (
            [] if lines else list(every.values())
        )
        kept += [(column, value.tree) for column, value in computed_columns(lines, scope, site.problems)]
        dropped = {site.column(name, "exclude")[0] for name in self.exclude}
        kept = [(column, tree) for column, tree in kept if column.name not in dropped]
        if not kept and not site.problems.errors:
            raise DefinitionError("no column is left")
        require_distinct(((column, site.span_of("columns")) for column, _ in kept), site.problems)
        rows.stop_on_error()
        return {"main": rows.flow(kept)}


def _ranges(text: str) -> list[tuple[int, int]]:
    found = [re.fullmatch(r"\s*(\d{1,18})\s*(?:\.\.\s*(\d{1,18})?\s*)?", part) for part in text.split(",")]
    ranges = [(int(m[1]), int(m[2] or (10**18 if ".." in m[0] else m[1]))) for m in found if m]
    if len(ranges) < len(found) or any(not 1 <= first <= last for first, last in ranges):
        raise DefinitionError(f'"{text}" is not a list of positions', hint='Write one such as "1,5,10..20,100..".')
    return ranges


@dataclass(frozen=True, kw_only=True)
class SampleRow(Component):
    """Keep the rows at the given positions."""

    talend_name = "tSampleRow"
    family = "Processing"
    icon = "sample"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        some = tSampleRow(orders, rows="1,3..4")
    """

    rows: str = option('Row numbers and ranges to keep, from 1, such as "1,5,10..20,100.."', check=_ranges, fixed=True)

    def build(self, site: Site) -> Ports:
        rows, _ = site.work()
        tests = " OR ".join(f"$n BETWEEN {first} AND {last}" for first, last in _ranges(self.rows))
        return {"main": rows.passing(site.input, trees.fill(tests, n=rows.position()))}
