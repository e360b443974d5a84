"""The columns that folders such as `year=2023` give the rows of the files in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from talend_nb.runtime.connectors.reader import Parsed, parse_texts
from talend_nb.runtime.storage.data_sets import below, partition_of
from talend_nb.runtime.storage.input_files import InputFile
from talend_nb.runtime.types import arrays
from talend_nb.runtime.types.schema import Column, name_key
from talend_nb.runtime.types.spelling import Spelling
from talend_nb.runtime.values.convert import to_text
from talend_nb.runtime.values.inference import Inferred, infer

_SPELLING = Spelling(".", iso_too=True)


def with_partition_columns(found: Inferred, written: str, files: Sequence[InputFile]) -> Inferred:
    """Adds those that the files lack. A folder that the path spells out is the same for all rows, and gives none."""
    values: dict[str, dict[str | None, None]] = {}
    names = {name_key(column.name): column.name for column in found.columns}
    for file in files:
        for name, value in partition_of(below(written, file.name)).items():
            values.setdefault(names.setdefault(name_key(name), name), {})[value] = None
    own = {column.name for column in found.columns}
    added = (_column(name, arrays.texts(list(texts))) for name, texts in values.items() if name not in own)
    return replace(found, columns=(*found.columns, *added))


def _column(name: str, texts: pa.Array) -> Column:
    """Text, unless another type gives back each folder's own spelling: `1.1` and `1.10` are two folders."""
    [column] = infer([name], [texts], ".").columns
    [printed] = to_text(parse_texts([texts], [column], _SPELLING).rows, [column])
    return column if printed.equals(texts) else Column(name)


def with_partition(parsed: Parsed, values: Mapping[Column, str | None], columns: Sequence[Column]) -> Parsed:
    """A file's rows with all the columns. A folder's value that does not fit makes each a bad row."""
    count = len(parsed.rows)
    one = parse_texts([arrays.texts([text]) for text in values.values()], list(values), _SPELLING)
    filled = [pa.repeat(one.rows[c.name][0], count) if c in values else parsed.rows[c.name] for c in columns]
    faults = dict.fromkeys(range(count), one.faults[0]) if one.faults else {}
    return Parsed(pa.Table.from_arrays(filled, [column.name for column in columns]), faults | parsed.faults)
