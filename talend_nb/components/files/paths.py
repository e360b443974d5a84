"""Options of the components that find values in JSON or XML by paths."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from talend_nb.components.options import option
from talend_nb.runtime.formats.json import records as json_records
from talend_nb.runtime.formats.json.talend import check_loop, is_xpath
from talend_nb.runtime.formats.xml import records as xml_records


@dataclass(frozen=True, kw_only=True)
class XmlPaths:
    markup: tuple[str, ...] = option(
        "Columns that get the whole element their XPath finds, not just its text", (), fixed=True
    )

    def query_check(self) -> Callable[[str], object]:
        return xml_records.path_of


@dataclass(frozen=True, kw_only=True)
class JsonPaths(XmlPaths):
    loop: str | None = option(
        'JSONPath of the items that become rows, such as "$.orders[*]". If it starts with /, all paths are XPaths',
        None,
        check=check_loop,
    )
    root: Literal["item", "document"] = option(
        "With spelling=\"java\", what $ means in a column's path: the row's item, or the whole document", "item"
    )

    def query_check(self) -> Callable[[str], object]:
        return xml_records.path_of if is_xpath(self.loop) else json_records.path_of
