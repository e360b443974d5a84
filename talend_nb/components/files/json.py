"""JSON files."""

from dataclasses import dataclass

from talend_nb.components.files.output import FileOutput
from talend_nb.components.files.paths import JsonPaths
from talend_nb.components.inputs import TextInput
from talend_nb.components.options import option
from talend_nb.components.spelling import Floats, floats_option
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.formats.json.read import ReadJson
from talend_nb.runtime.formats.json.write import WriteJson
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputJson(JsonPaths, TextInput):
    """Read JSON or JSON Lines.

    A column takes the member of its name, or what the JSONPath after its `=` finds in the row's item. A nested object
    gives columns such as `"address.city"`, and an array stays JSON text. With no `loop`, the top-level items are rows.
    """

    talend_name = "tFileInputJSON"
    icon = "braces-in"
    step_types = (ReadJson,)
    written_by = (WriteJson,)
    suffixes = SUFFIXES["json"]
    example = """
        orders = tFileInputJSON(path="orders.json", loop="$.orders[*]"):
            id: int
            city: varchar = "$.address.city"
    """

    encoding: str = encoding_option()


@dataclass(frozen=True, kw_only=True)
class FileOutputJson(FileOutput):
    """Write an array of JSON objects, or JSON Lines."""

    talend_name = "tFileOutputJSON"
    icon = "braces-out"
    step_types = (WriteJson,)
    example = """
        orders = tFileInputDelimited(path="orders.csv")
        save = tFileOutputJSON(orders, path="out/orders.jsonl")
    """

    lines: bool | None = option(
        "Write one object per line instead of an array. By default, for .jsonl and .ndjson", None
    )
    root: str | None = option('Wrap the array in an object: "orders" gives {"orders": [...]}', None)
    floats: Floats = floats_option()
    encoding: str = encoding_option()
    append: bool = option("Add to a file of JSON Lines instead of replacing it", False)
