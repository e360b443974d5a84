"""Running expressions on typed rows, many to a job."""

import struct
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import job

TYPES = {
    "String": ("varchar", pa.string(), str),
    "Character": ("char", pa.string(), str),
    "Integer": ("int", pa.int32(), int),
    "int": ("int not null", pa.int32(), int),
    "Long": ("bigint", pa.int64(), int),
    "Double": ("double", pa.float64(), float),
    "Float": ("float", pa.float32(), lambda text: struct.unpack("f", struct.pack("f", float(text)))[0]),
    "Boolean": ("boolean", pa.bool_(), lambda text: text == "true"),
    "Date": ("timestamp", pa.timestamp("us"), datetime.fromisoformat),
}


def described(type, text):
    """The type in a job, the Arrow type, and the reader of a value's text."""
    if type != "BigDecimal":
        return TYPES[type]
    scale = len((text or "0.00").partition(".")[2])
    digits = max(18, len(text or ""))
    return f"decimal({digits},{scale})", pa.decimal128(digits, scale), Decimal


def value_of(type, text):
    return None if text is None else described(type, text)[2](text)


def source(columns, rows):
    """Writes the rows, which hold text, and gives the lines that read them as row1."""
    arrays, lines = {}, ['row1 = tFileInputParquet(path="rows.parquet"):', "    line: int"]
    for name, type in columns.items():
        declared, arrow, _ = described(type, rows[0][name])
        arrays[name] = pa.array([value_of(type, row[name]) for row in rows], arrow)
        lines.append(f"    {name}: {declared}")
    pq.write_table(pa.table({"line": pa.array(range(len(rows)), pa.int32()), **arrays}), "rows.parquet")
    return lines


def outcomes(head, expression, count):
    """For each row its value, or the class of its exception in a list. Mistakes in the job are raised."""
    lines = ["m = tMap(row1):", "    output out:", "        row1.line", f"        result = {expression}"]
    made = job(
        "\n".join(['job(expressions="java")', *head, *lines, '    output bad(catch="error"):', "        row1.line"])
    )
    found = dict(made.relation("m.out").fetchall())
    if len(found) < count:
        found |= {line: [message] for line, message in made.relation("m.bad").fetchall()}
    return [found[line] for line in range(count)]
