"""Files of named values: Java properties and LDIF."""

from __future__ import annotations

import base64
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from talend_nb.errors import DataError
from talend_nb.runtime.connectors.cells import CellReader, Cells, Record, record_chunks, whole_characters
from talend_nb.runtime.connectors.options import option, option_group
from talend_nb.runtime.connectors.reader import Fault
from talend_nb.runtime.formats.delimited.blocks import TextFile, open_text, text_lines, whole_text
from talend_nb.runtime.formats.delimited.options import encoding_option
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.system.extras import Libraries, library
from talend_nb.runtime.types.schema import Column
from talend_nb.runtime.values.inference import Inferred


@dataclass(frozen=True, kw_only=True)
class ReadProperties(CellReader):
    unit = "entry"

    encoding: str = "UTF-8"

    def infer(self, files: Sequence[InputFile]) -> Inferred:
        return Inferred((Column("key"), Column("value")))

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        javaproperties = library("javaproperties", "properties")
        try:
            pairs = javaproperties.loads(whole_text(file, self.encoding), object_pairs_hook=list)
        except javaproperties.InvalidUEscapeError as error:
            raise DataError(
                f"{file.name}: {error}", hint="In a properties file, a backslash is written twice."
            ) from None
        columns = [whole_characters(file.name, [pair[side] for pair in pairs]) for side in (0, 1)]
        yield Cells(file.name, None, columns, lambda row: row + 1)

    def libraries(self) -> Libraries:
        return (*super().libraries(), ("javaproperties", "properties"))


def directory_row(dn: str, attributes: Mapping[str, Sequence[str | bytes]], separator: str) -> dict[str, str | None]:
    """A directory's entry as a row. The values of one attribute are joined, and binary ones given in Base64."""
    row: dict[str, str | None] = {"dn": dn}
    spelt: dict[str, str] = {}
    for name, values in attributes.items():
        name = spelt.setdefault(name.casefold(), name)
        texts = [value if isinstance(value, str) else base64.b64encode(value).decode() for value in values]
        row[name] = separator.join([earlier, *texts] if (earlier := row.get(name)) else texts)
    return row


@option_group
class LdifOptions:
    separator: str = option("The text to put between an attribute's values, if it has several", "|")
    encoding: str = encoding_option()


@dataclass(frozen=True, kw_only=True)
class ReadLdif(LdifOptions, CellReader):
    sparse = True

    def chunks(self, file: InputFile, progress: Callable[[float], None]) -> Iterator[Cells]:
        with open_text(file, TextFile(encoding=self.encoding)) as text:
            lines = chain.from_iterable(run for _, run in text_lines(text))
            for cells in record_chunks(file.name, self._entries(lines)):
                progress(text.share())
                yield cells

    def _entries(self, lines: Iterator[str]) -> Iterator[Record]:
        """Each entry is parsed by itself, so that a bad one is a bad row with a line number."""
        parser = library("ldif", "ldif").LDIFParser
        entry: list[str] = []
        for number, line in enumerate(chain(lines, [""]), 1):
            if line.strip():
                entry.append(line)
            elif entry:
                for row in self._parsed("\n".join(entry) + "\n", parser):
                    yield number - len(entry), row
                entry = []

    def _parsed(self, block: str, parser: Callable[[IO[bytes]], Any]) -> list[dict[str, str | None] | Fault]:
        if ":<" in block and re.search(r"(?m)^[\w;-]+:<", block):
            return [Fault("a value refers to a URL, which is never opened", value=block)]
        if "changetype:" in block.lower() and re.search(r"(?mi)^changetype: *(?!add\b)\w", block):
            return [Fault("this describes a change, not an entry", value=block)]
        if "result: 0 " in block and re.match(r"(#.*\n)*search: \d+\nresult: 0 ", block):
            return []  # how ldapsearch ends a search that succeeded
        if "::" in block and re.search(r"(?m)^[\w;-]+::.*[^A-Za-z0-9+/= \n]", block.replace("\n ", "")):
            return [Fault("a value after :: is not Base64", value=block)]
        try:
            found = list(parser(io.BytesIO(block.encode())).parse())
        except ValueError as error:
            return [Fault(f"this is not an LDIF entry: {error}", value=block)]
        return [directory_row(dn, attributes, self.separator) for dn, attributes in found if dn is not None]

    def libraries(self) -> Libraries:
        return (*super().libraries(), ("ldif", "ldif"))
