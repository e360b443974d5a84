"""XML files."""

from dataclasses import dataclass
from typing import Literal

from talend_nb.components.base import Ports, Site
from talend_nb.components.columns import computed_columns
from talend_nb.components.files.output import FileOutput
from talend_nb.components.files.paths import XmlPaths
from talend_nb.components.inputs import TextInput, declared_fields
from talend_nb.components.options import option
from talend_nb.components.spelling import PrintsValues, TextOutput
from talend_nb.errors import DefinitionError
from talend_nb.expressions.parsing import placed
from talend_nb.language.model.values import Code
from talend_nb.runtime.connectors.options import on_empty_option
from talend_nb.runtime.formats.delimited.options import codec_of, encoding_option
from talend_nb.runtime.formats.suffixes import SUFFIXES
from talend_nb.runtime.formats.xml.read import ReadXml
from talend_nb.runtime.formats.xml.records import path_of
from talend_nb.runtime.formats.xml.write import (
    WriteXml,
    WriteXmlTree,
    XmlOutputOptions,
    steps_of,
)


@dataclass(frozen=True, kw_only=True)
class FileInputXml(XmlPaths, TextInput):
    """Read XML.

    A column takes the attribute or child of its name, or what the XPath after its `=` finds from the row's element.
    Namespaces are ignored, and external entities are never read. With `spelling="java"`, the first
    of several values counts.
    """

    talend_name = "tFileInputXML"
    icon = "tags-in"
    step_types = (ReadXml,)
    suffixes = SUFFIXES["xml"]
    example = """
        orders = tFileInputXML(path="orders.xml", loop="/orders/order"):
            id: int
            city: varchar = "address/city"
            day: date = "../@day"
    """

    loop: str | None = option(
        'XPath of the elements that become rows, such as "/orders/order". By default, the root\'s children',
        None,
        check=path_of,
    )
    check_loop: bool = option("Fail if loop finds no rows but the file has other elements in their place", True)
    encoding: str | None = option(
        "The character encoding, to override the one that the file declares", None, check=codec_of
    )


@dataclass(frozen=True, kw_only=True)
class _XmlOutput(FileOutput):
    encoding: str = encoding_option()
    nulls: Literal["omit", "empty"] = option(
        "For a null value: omit leaves its element out, empty writes an element with no text", "omit"
    )
    on_empty: Literal["write", "delete"] = on_empty_option()


@dataclass(frozen=True, kw_only=True)
class FileOutputXml(XmlOutputOptions, TextOutput, _XmlOutput):
    """Write XML with an element for each row, and one in that for each value that is not null.

    In a column's name, `_` takes the place of what XML does not allow.
    """

    talend_name = "tFileOutputXML"
    icon = "tags-out"
    step_types = (WriteXml,)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputXML(orders, path="out/orders.xml", root="orders", row="order")
    """

    def build(self, site: Site) -> Ports:
        if self.tags and len(self.tags) != len(site.input.columns):
            raise DefinitionError(f"give a tag for each of the {len(site.input.columns)} columns", site.span_of("tags"))
        return super().build(site)


@dataclass(frozen=True, kw_only=True)
class AdvancedFileOutputXml(PrintsValues, _XmlOutput):
    """Write nested XML. Each line gives a path in double quotes, and the value that goes there.

    Each row makes one `loop` element. Rows share an element above it if they agree on all that element's values, so
    they are grouped. The tree is built in memory.
    """

    talend_name = "tAdvancedFileOutputXML"
    icon = "tags-out"
    step_types = (WriteXmlTree,)
    body = "lines"
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tAdvancedFileOutputXML(orders, path="out/orders.xml", loop="shop/customer/order"):
            "shop/customer/@id" = customer_id
            "shop/customer/order/@id" = id
            "shop/customer/order/amount" = amount
    """

    loop: str = option(
        'Path of the element that is written for each row, such as "shop/customer/order"', check=steps_of, fixed=True
    )
    groups: Literal["all", "runs"] = option(
        "Which rows with equal values share a parent element: all of them, or only runs of consecutive rows", "all"
    )

    def build(self, site: Site) -> Ports:
        fields, (root, *below) = declared_fields(site), steps_of(self.loop)
        if not below or below[-1].startswith("@") or not fields:
            hint = 'For example: loop="orders/order", with the line "orders/order/@id" = id'
            raise DefinitionError("this needs a loop element under the root, and lines", site.span_of("loop"), hint)
        for field in fields:
            with site.problems.attempt(), placed(Code(field.name, span=field.name_span)):
                if steps_of(field.name)[0] != root:
                    raise DefinitionError(f"this path does not start at the root, {root}")
        rows, scope = site.work()
        made = computed_columns(fields, scope, site.problems)
        rows.stop_on_error()
        flow = rows.flow((column, value.tree) for column, value in made)
        self.check_scales(site, flow.columns)
        if not site.job.previewing:
            site.wiring.add(self.step(site.name, site.wiring.tap(flow, f"{site.name} values"), flow.columns))
        return {"main": site.input}
