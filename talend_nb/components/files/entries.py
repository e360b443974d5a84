"""Properties, LDIF and EDIFACT files."""

from collections.abc import Callable
from dataclasses import dataclass

from talend_nb.components.inputs import TextInput
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.formats.edifact import EdifactOptions, ReadEdifact, place_of
from talend_nb.runtime.formats.entries import LdifOptions, ReadLdif, ReadProperties
from talend_nb.runtime.formats.suffixes import SUFFIXES


@dataclass(frozen=True, kw_only=True)
class FileInputProperties(TextInput):
    """Read a Java properties file as the columns `key` and `value`."""

    talend_name = "tFileInputProperties"
    step_types = (ReadProperties,)
    suffixes = SUFFIXES["properties"]
    example = 'settings = tFileInputProperties(path="shop.properties")'

    encoding: str = encoding_option()


@dataclass(frozen=True, kw_only=True)
class FileInputLdif(LdifOptions, TextInput):
    """Read the entries of an LDIF file: `dn`, and a column for each attribute. Binary values come as Base64."""

    talend_name = "tFileInputLDIF"
    step_types = (ReadLdif,)
    suffixes = SUFFIXES["ldif"]
    example = 'people = tFileInputLDIF(path="people.ldif")'


@dataclass(frozen=True, kw_only=True)
class FileInputEdifact(EdifactOptions, TextInput):
    """Read a UN/EDIFACT interchange.

    With `loop`, a row is one such segment and those that follow it. A column's place is `SEGMENT.element.component`,
    perhaps with a qualifier; what the row lacks is taken from the rest of its message. With no loop and no places,
    each segment is a row.
    """

    talend_name = "tFileInputEDIFACT"
    step_types = (ReadEdifact,)
    suffixes = SUFFIXES["edifact"]
    example = """
        items = tFileInputEDIFACT(path="order.edi", loop="LIN"):
            order: varchar = "BGM.2"
            article: varchar = "LIN.3.1"
            quantity: int = "QTY[21].1.2"
    """

    def query_check(self) -> Callable[[str], object]:
        return place_of
