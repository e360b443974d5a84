"""Made-up rows."""

from dataclasses import dataclass

from talend_nb.components.base import Component, Ports, Site
from talend_nb.components.inputs import declared_fields
from talend_nb.components.options import option
from talend_nb.components.rows.fixed_flow import computed_rows


@dataclass(frozen=True, kw_only=True)
class RowGenerator(Component):
    """Make rows from expressions, in which `n` is the row's number, from 1."""

    talend_name = "tRowGenerator"
    family = "Rows"
    icon = "dice"
    input_count = (0, 0)
    body = "lines"
    example = """
        people = tRowGenerator(rows=10):
            id = n
            score = round(random() * 100)
    """

    rows: int = option("How many rows to make", 100)

    def build(self, site: Site) -> Ports:
        return {"main": computed_rows(site, declared_fields(site), self.rows)}
