"""Files that are absurd in some way are refused, and the message names the limit."""

import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from talend_nb import DataError
from tests.support import rows, write

MEGABYTE = b"1\n" * (1 << 19)


def refused(kind, path, message, options="", body=""):
    with pytest.raises(DataError, match=f"{path}.*{message}"):
        rows(f'a = tFileInput{kind}(path="{path}"{options}){body}', "a")


def test_archives_that_expand_absurdly():
    write("a.gz", gzip.compress(MEGABYTE) * 4000)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive, archive.open("content.xml", "w") as member:
        member.writelines([MEGABYTE] * 501)
    write("a.xlsx", write("a.ods", Path("a.zip").read_bytes()).read_bytes())
    for kind, path in [("Delimited", "a.gz"), ("JSON", "a.zip"), ("Excel", "a.xlsx"), ("Excel", "a.ods")]:
        refused(kind, path, "200 times its size")


def test_a_very_repetitive_file_of_an_ordinary_size_is_read():
    write("a.gz", gzip.compress(b"v\n" + MEGABYTE) + gzip.compress(b"") * 30_000)
    assert rows('a = tFileInputDelimited(path="a.gz")\nb = tSQL(a):\n SELECT sum(v) FROM a', "b") == [(1 << 19,)]


def test_fields_that_are_absurdly_long():
    write("a.gz", gzip.compress(b"a,b\n1,") + gzip.compress(b"x" * (1 << 20)) * 130)
    refused("Delimited", "a.gz", "64 MB")
    write("b.gz", gzip.compress(b'a,b\n1,"') + gzip.compress(b"1,2\n" * (1 << 18)) * 70)
    refused("Delimited", "b.gz", "line 2: a quote is not closed within 64 MB")
    write("a.xml", f"<r><x><a>{'x' * 11_000_000}</a></x></r>")
    refused("XML", "a.xml", "10 MB")


def test_tables_that_are_absurdly_wide():
    write("a.csv", "a," * 17_000 + "a\n")
    refused("Delimited", "a.csv", "16,384 columns")
    write("a.jsonl", "".join(f'{{"k{n}": 1}}\n' for n in range(20_000)))
    refused("JSON", "a.jsonl", "2,500 different names")


def test_sheets_that_span_absurdly_many_cells():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save("a.xlsx")
    refused("Excel", "a.xlsx", "100,000,000 cells")
    pd.DataFrame({"a": [1]}).to_excel(small := io.BytesIO(), engine="odf")
    cell = b'<table:table-cell table:number-columns-repeated="16000" office:value-type="float" office:value="1"/>'
    more = b'<table:table-row table:number-rows-repeated="1000000">%s</table:table-row></table:table>' % cell
    with zipfile.ZipFile(small) as source, zipfile.ZipFile("a.ods", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</table:table>", more))
    refused("Excel", "a.ods", "100,000,000 cells")


@pytest.mark.parametrize("options", ["", ', spelling="java"'])
@pytest.mark.parametrize(("kind", "start", "end"), [("JSON", '{"a":', "}"), ("XML", "<a>", "</a>")])
def test_documents_that_are_absurdly_deep(kind, start, end, options):
    write("deep", start * 200 + "1" + end * 200)
    assert len(rows(f'a = tFileInput{kind}(path="deep")', "a")) == 1
    write("deep", start * 100_000 + "1" + end * 100_000)
    refused(kind, "deep", "nested too deeply", options, ":\n a: varchar")
