"""Imported components that cut text into fields, pad it, or hold it against a list."""

import pytest

from tests.importer.studio import Item, q
from tests.support import read, write


def cut(type, schema, content, **settings):
    item = Item()
    made = item.add(type, schema, item.rows("id:Integer text", content), FIELD="text", **settings)
    shown = ", ".join(f'"" + row2.{column.partition(":")[0]}' for column in schema.split())
    line = {"line": f'String.join("|", {shown})'}
    item.save(item.map(made, {"out": ("line", line, {})}, link="row2"), by="out")
    item.run()
    return read("out.csv").split("\n")[:-1]


@pytest.mark.parametrize("separator", [r"\|", "[|,]"])
def test_delimited_fields_are_padded_and_cut_and_null_sources_dropped(separator):
    content = "1;a| 2 |c|d\n2;a\n3;\n4;a|x"
    settings = {"FIELDSEPARATOR": q(separator), "TRIM": True}
    assert cut("tExtractDelimitedFields", "id:Integer a n:Integer c", content, **settings) == ["1|a|2|c", "2|a|null|"]
    kept = cut("tExtractDelimitedFields", "id:Integer a n:Integer=9", content, IGNORE_SOURCE_NULL=False, **settings)
    assert kept == ["1|a|2", "2|a|9", "3||9"]


def test_a_regex_gives_a_row_for_each_match():
    content, pattern = "1;a1 b2\n2;none\n3;\n4;x4", q(r"(?<!x)([a-c])(\d)")
    found = cut("tExtractRegexFields", "id:Integer a n:Integer more", content, REGEX=pattern, DIE_ON_ERROR=True)
    assert found == ["1|a|1|", "1|b|2|"]


def test_positional_fields_past_the_end_are_null():
    found = cut("tExtractPositionalFields", "a n:Integer c", "1;a 12xyz\n2;a 12\n3;a", PATTERN=q("2,2,1,9"))
    assert found == ["a |12|x", "a |12|", "a|null|null"]
    formats = [
        {"COLUMN": name, "SIZE": 3, "PADDING_CHAR": "'*'", "ALIGN": side} for name, side in (("a", -1), ("b", 1))
    ]
    assert cut("tExtractPositionalFields", "a b", "1;*a**b*", ADVANCED_OPTION=True, FORMATS=formats) == ["*a|b*"]


def test_positional_files_are_read_and_written():
    write("in.txt", "head\n 1abcdefgh\n\n22a\n")
    item = Item()
    layout = {"FILENAME": q("in.txt"), "PATTERN": q("2,6"), "HEADER": 1, "TRIMALL": True}
    source = item.add("tFileInputPositional", "n:Integer name", **layout)
    formats = [
        {"SCHEMA_COLUMN": "n", "SIZE": 3, "PADDING_CHAR": "'0'", "ALIGN": "'R'", "KEEP": "'A'"},
        {"SCHEMA_COLUMN": "name", "SIZE": 4, "PADDING_CHAR": "'.'", "ALIGN": "'C'", "KEEP": "'M'"},
    ]
    item.add("tFileOutputPositional", after=source, FILENAME=q("out.txt"), FORMATS=formats, ROWSEPARATOR=q("\n"))
    item.run()
    assert read("out.txt") == "001bcde\n022.a..\n"


def test_lines_that_do_not_match_are_dropped():
    write("in.txt", "a=1\nnothing\nb=2\n")
    item = Item()
    item.save(item.add("tFileInputRegex", "key n:Integer", FILENAME=q("in.txt"), REGEX=q(r"^(\p{Alpha}+)=(\d+)$")))
    item.run()
    assert read("out.csv") == "a;1\nb;2\n"


def test_a_raw_file_holds_the_last_row():
    item = Item()
    item.add("tFileOutputRaw", after=item.rows("content n", 'a;1\n"b,;2\n;3'), FILENAME=q("out.txt"))
    item.run()
    assert read("out.txt") == '"b,'


def test_an_interval_gives_its_value():
    item = Item()
    values, bands = item.rows("n:Integer", "1\n5\n99"), item.rows("low:Integer high:Integer n", "0;5;few\n5;9;some")
    ends = {"LOOKUP_MIN": "low", "LOOKUP_MAX": "high", "LOOKUP_MIN_BOUNDS": True, "LOOKUP_MAX_BOUNDS": False}
    match = item.add("tIntervalMatch", "n:Integer LOOKUP", values, MAIN_COLUMN="n", LOOKUP_COLUMN="n", **ends)
    item.link(bands, match, style=8)
    item.save(match)
    item.run()
    assert read("out.csv") == "1;few\n5;some\n99;\n"


def test_a_list_replaces_parts_of_values():
    item = Item()
    values, names = item.rows("a b c", "New York, NY.;OHIO;Ohio\n;;x"), item.rows("old new", "New York;NY\nOhio;OH\n.;")
    ways = [{"SCHEMA_COLUMN": name, "REPLACE": name != "c", "CASE_INSENSITIVE": name == "b"} for name in "abc"]
    columns = {"LOOKUP_SEARCH_COLUMN": "old", "LOOKUP_REPLACEMENT_COLUMN": "new"}
    changed = item.add("tReplaceList", after=values, COLUMN_OPTIONS=ways, **columns)
    item.link(names, changed, style=8)
    item.save(changed)
    item.run()
    assert read("out.csv") == "NY, NY;OH;Ohio\n;;x\n"
