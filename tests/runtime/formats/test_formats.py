"""JSON, XML and the line formats, and the options that all readers of files have."""

import gzip
import json
import random
import zipfile
from datetime import date
from decimal import Decimal
from xml.etree import ElementTree

import jsonpath
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import DataError, JobError
from talend_nb.runtime.formats.json.records import path_of
from tests.samples import write_samples
from tests.support import TINY, errors, job, read, rows, tjob, write


def loaded(kind, content, options="", body="", ref="a", path="a.txt"):
    if content is not None:
        write(path, content)
    text = f'a = tFileInput{kind}(path="{path}"{options and ", "}{options}){body}'
    found = rows(text, ref)
    assert rows(text, ref, settings=TINY) == found
    return found


def save(kind, table, options="", path="b.txt", body=""):
    text = f'a = tDataFrameInput(name="df")\nb = tFileOutput{kind}(a, path="{path}"{options and ", "}{options}){body}'
    job(text.replace("tFileOutputAdvanced", "tAdvancedFileOutput")).run(inputs={"df": pa.table(table)}, settings=TINY)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a,b\n1,x y\n2,\n\nTotal: 2\n,\nSource, somewhere\n\n", "footer=2"),
        ('a,b\n1,x y\n2,\nbad,"\n', "limit=2"),
        ("a,b\n1,  x y \n2,NA\n", 'trim=true, nulls=["NA", "-"]'),
        ("a::b\n1::x y\n2::\n", 'separator="::"'),
        ("a§b\n1§x y\n2§\n", 'separator="§"'),
        ("a,b\n'1','x y'\n2,\n", 'quote="\'"'),
    ],
)
def test_delimited_options(content, options):
    assert loaded("Delimited", content, options) == [(1, "x y"), (2, None)]


def test_quotes_as_data_and_long_separators_inside_quotes():
    assert loaded("Delimited", 'a,b\n"x,y"\n', 'quote=""') == [('"x', 'y"')]
    save("Delimited", {"a": ["x::y", "z:"], "b": [1, 2]}, 'separator="::"')
    assert loaded("Delimited", None, 'separator="::"', path="b.txt") == [("x::y", 1), ("z:", 2)]


def test_writing_options():
    options = r'separator=";", decimal_separator=",", quoting="all", null="NA", line_end="\r\n"'
    save("Delimited", {"a": [1.5, None], "b": ["x", "y"]}, options)
    assert read("b.txt") == '"a";"b"\r\n"1,5";"x"\r\n"NA";"y"\r\n'


def test_too_many_rejects_fail():
    options, body = 'on_error="skip", max_rejects={}', ":\n v: int"
    assert loaded("Delimited", "v\nx\n1\ny\n", options.format(2), body) == [(1,)]
    with pytest.raises(DataError, match=r"max_rejects=1.*line 4"):
        loaded("Delimited", None, options.format(1), body)


@pytest.mark.parametrize("path", ["b.csv.gz", "b.csv.zip"])
def test_packed_files_round_trip(path):
    save("Delimited", {"v": list(range(9))}, path=path)
    assert pd.read_csv(path).v.tolist() == [v for (v,) in loaded("Delimited", None, path=path)] == list(range(9))


def test_a_packed_file_that_is_cut_short_fails():
    with pytest.raises(DataError, match="cannot be unpacked"):
        loaded("Delimited", gzip.compress(b"v\n" + b"1\n" * 9999)[:-9], path="a.csv.gz")


def test_patterns_and_archives_are_read_in_name_order():
    write("in/2.csv", "B;a\nx;2,5\n")
    write("in/1.csv", "a,b\n1,y\n")
    with zipfile.ZipFile("in/3.zip", "w") as archive:
        archive.writestr("z.csv", "a,b\n\nbad,z\n")
    options, body = 'filename="file", on_error="skip"', ":\n a: decimal(3,1)\n b: varchar"
    assert loaded("Delimited", None, options, body, path="in/*") == [
        (1, "y", "in/1.csv"),
        (Decimal("2.5"), "x", "in/2.csv"),
    ]
    assert loaded("Delimited", None, options, body, "a.reject", "in/*")[0][3:5] == ("in/3.zip/z.csv", 3)
    with pytest.raises(DataError, match="no file matches"):
        loaded("Delimited", None, path="in/*.txt")


ITEMS = ['{"id": 1, "sum": 12345678901234567.89, "zip": "10", "at": {"day": "2024-03-25"}, "l": [1]}', '{"ID": 2}']


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\n".join(ITEMS), ""),
        ("\ufeff" + "\r\n\r\n".join(ITEMS), ""),
        ("[\n" + ",\n".join(ITEMS) + "\n]", ""),
        ('{"data": {"rows": [' + ",".join(ITEMS) + "]}}", 'loop="$.data.rows[*]"'),
        ('{\n"data": {"rows": [' + ",".join(ITEMS) + "]}}", 'loop="data.rows"'),
    ],
)
def test_json(content, options):
    first = (1, Decimal("12345678901234567.89"), "10", date(2024, 3, 25), "[1]")
    assert loaded("JSON", content, options) == [first, (2, None, None, None, None)]
    assert loaded("JSON", content, options, ':\n n: int = "$.l[0]"\n at: varchar')[0] == (1, '{"day":"2024-03-25"}')


def test_bad_json_is_named():
    assert [row[3] for row in loaded("JSON", '{"a": 1}\n{"a": \n{"a": 3}', ref="a.reject")] == [2]
    with pytest.raises(DataError, match="line 3, column"):
        loaded("JSON", '[\n{"a": 1},\n{"a" 2}]')
    with pytest.raises(DataError, match=r"nothing at \$.Rows"):
        loaded("JSON", '{"rows": []}', 'loop="$.Rows[*]"', ":\n a: int")
    assert loaded("JSON", '{"rows": []}', 'loop="$.rows[*]"', ":\n a: int") == []
    with pytest.raises(DataError, match='Did you mean "amount"'):
        loaded("JSON", '[{"id": 1, "amount": 2}]', body=":\n id: int\n amout: int")
    with pytest.raises(DataError, match="nested too deeply"):
        loaded("JSON", '{"a":' * 5000 + "1" + "}" * 5000 + "\n")


def test_a_member_that_appears_late_is_not_dropped():
    write("a.jsonl", '{"a": 1}\n' * 50_000 + '{"a": 1, "late": 2}\n')
    with pytest.raises(DataError, match='"late" that the inferred schema lacks'):
        rows('a = tFileInputJSON(path="a.jsonl")', "a")


texts = st.lists(st.none() | st.text(alphabet="a<>&\"'\\\n\r\t é\U0001f600]", max_size=5), max_size=7)


@settings(max_examples=30)
@given(texts)
def test_json_and_xml_read_back_through_the_standard_library(values):
    table = {
        "Amount (€)": pa.array([Decimal("0.10")] * len(values), pa.decimal128(2, 2)),
        "s": pa.array(values, pa.string()),
    }
    expected = [{"Amount (€)": Decimal("0.10"), "s": value} for value in values]
    save("JSON", table, 'root="rows"')
    assert json.loads(read("b.txt"), parse_float=Decimal) == {"rows": expected}
    save("JSON", table, path="b.jsonl")
    assert [json.loads(line, parse_float=Decimal) for line in read("b.jsonl").split("\n")[:-1]] == expected
    save("XML", table, 'encoding="ISO-8859-1"')
    assert [(row.findtext("Amount"), row.findtext("s")) for row in ElementTree.parse("b.txt").getroot()] == [
        ("0.10", v) for v in values
    ]
    assert loaded("XML", None, body=":\n Amount: double\n s: varchar", path="b.txt") == [
        (0.1, value) for value in values
    ]


ORDERS = """<?xml version="1.0"?><!DOCTYPE shop [<!ENTITY c "Paris">]>
<shop xmlns="urn:x" xmlns:p="urn:p" day="2024-03-25"><!-- orders -->
<order p:id="1"><to><city>&c;</city></to><sum unit="EUR">1.50</sum></order>
<order p:id="2"><sum unit="USD"><![CDATA[2]]></sum></order>
</shop>"""


def test_xml():
    expected = [(1, "Paris", Decimal("1.5"), "EUR"), (2, None, 2, "USD")]
    assert loaded("XML", ORDERS) == loaded("XML", ORDERS, 'loop="//x:order"') == expected
    body = ':\n id: int = "@p:id"\n day: date = "../@day"\n n: int = "count(*)"'
    assert loaded("XML", ORDERS, 'loop="/shop/order"', body) == [(1, date(2024, 3, 25), 2), (2, date(2024, 3, 25), 1)]
    assert loaded("XML", ORDERS, "", ":\n sum: int", "a.reject")[0][3] == 3
    with pytest.raises(DataError, match='Did you mean "/shop/order"'):
        loaded("XML", ORDERS, 'loop="/shop/ordr"')
    with pytest.raises(DataError, match="finds 2 values"):
        loaded("XML", ORDERS, 'loop="/shop"', ':\n sum = "order/sum"')


@pytest.mark.parametrize("loop", ["/r/a", "//a"])
def test_xml_entities_reach_nothing_and_cannot_explode(loop):
    secret = write("secret.txt", "hunter2").absolute()
    bomb = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">', bomb):
        with pytest.raises(DataError, match="this is not XML") as raised:
            loaded("XML", f"<!DOCTYPE r [{entities}]><r><a><v>&e9;</v></a></r>", f'loop="{loop}"')
        assert "hunter2" not in str(raised.value)


def test_nested_xml_groups_rows():
    body = ':\n "shop/customer/@id" = c\n "shop/customer/order/sum" = n'
    save("AdvancedXML", {"c": ["a", "<b>", "a"], "n": [1, 2, 3]}, 'loop="shop/customer/order"', body=body)
    found = {c.get("id"): [o.findtext("sum") for o in c] for c in ElementTree.parse("b.txt").getroot()}
    assert found == {"a": ["1", "3"], "<b>": ["2"]}


def test_fixed_widths():
    save("Positional", {"id": [1, 22], "name": ["é", None]}, 'widths="3,4", header=true')
    assert read("b.txt") == " idname\n  1é   \n 22    \n"
    assert pd.read_fwf("b.txt", widths=[3, 4]).id.tolist() == [1, 22]
    assert loaded("Positional", None, 'widths="3,4", header=1', path="b.txt") == [(1, "é"), (22, None)]
    with pytest.raises(DataError, match="line 3: the line is longer"):
        loaded("Positional", "1a\n\n2bc\n", 'widths="1,1"')
    with pytest.raises(DataError, match="needs 2 characters"):
        save("Positional", {"id": [22]}, 'widths="1"')


def test_lines():
    assert loaded("FullRow", 'x\r\n12\n\n"a', "header=1") == [("12",), ("",), ('"a',)]
    assert loaded("Raw", "12\r\n") == [("12\r\n",)]
    assert loaded("Raw", "2024-01-31") == [("2024-01-31",)]
    regex = r'regex="(?<n>\d+) (?<w>\w+)", on_error="skip"'
    assert loaded("Regex", "1 a\nnone\n2 b\n", regex, ":\n w: varchar\n n: int") == [("a", 1), ("b", 2)]
    assert loaded("Regex", None, regex, ref="a.reject")[0][4] == 2


def test_properties_ldif_and_edifact():
    write_samples()
    assert loaded("Properties", None, path="shop.properties") == [("url", "http://h/p?user=admin"), ("name", "Café")]
    assert loaded("LDIF", None, path="people.ldif") == [("cn=Ada,dc=example", "Ada", "a@example.org|b@example.org")]
    assert (
        "never opened" in loaded("LDIF", "dn: cn=a\nphoto:< file:///a\n\ndn: cn=b\ncn:: w6k=\n", ref="a.reject")[0][2]
    )
    body = ':\n day: date "yyyyMMdd" = "DTM[137].1.2"\n item = "LIN.3"'
    body += '\n n: int = "QTY[21].1.2"\n price: decimal(5,2) = "PRI.1.2"'
    day = date(2024, 3, 25)
    assert loaded("EDIFACT", None, 'loop="LIN"', body, path="order.edi") == [
        (day, "40+1", 5, Decimal("1.5")),
        (day, "402", 7, None),
    ]
    assert [row[1] for row in loaded("EDIFACT", None, path="order.edi")][:3] == ["UNB", "UNH", "BGM"]
    with pytest.raises(DataError, match="cut short"):
        loaded("EDIFACT", read("order.edi").partition("UNS")[0])


@pytest.mark.parametrize("kind", ["Delimited", "Excel", "JSON", "XML", "LDIF", "EDIFACT", "Properties", "Parquet"])
@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(
            [
                b"{",
                b"[",
                b'"a"',
                b":",
                b"1",
                b"\n",
                b"<a>",
                b"</a>",
                b"dn: a=b",
                b"UNH+1'",
                b"UNT'",
                b"?",
                b"\\u",
                b"\xff",
                b"PK",
            ]
        ),
        max_size=8,
    )
)
def test_any_bytes_give_rows_or_a_message(kind, pieces):
    write("a.txt", b"".join(pieces))
    try:
        assert isinstance(rows(f'a = tFileInput{kind}(path="a.txt")', "a"), list)
    except JobError as error:
        message = str(error)
    else:
        message = "a.txt"
    assert "a.txt" in message


@pytest.mark.parametrize(
    ("file", "kind", "options"),
    [
        ("odd.csv", "Delimited", []),
        ("orders.xlsx", "Excel", []),
        ("orders.parquet", "Parquet", []),
        ("orders.json", "JSON", ["loop=$.orders[*]"]),
        ("orders.xml", "XML", []),
        ("people.ldif", "LDIF", []),
        ("order.edi", "EDIFACT", ["loop=LIN"]),
        ("shop.properties", "Properties", []),
        ("stock.txt", "Positional", ["widths=4,6,*", "--component", "tFileInputPositional"]),
    ],
)
def test_a_derived_schema_reads_its_file(file, kind, options):
    write_samples()
    write("odd.csv", "Report\n\nOrder Date;Amount (€)\n25.03.2024;1.000,50\n")
    write("lib.tjob", tjob("schema", file, *options, "--name", "derived").stdout)
    stated = "".join(f', {key}="{value}"' for key, _, value in (option.partition("=") for option in options[:1]))
    found = rows(f'use "lib.tjob"\na = tFileInput{kind}(path="{file}", schema=derived)', "a")
    assert found == rows(f'a = tFileInput{kind}(path="{file}"{stated})', "a") != []
    assert file != "odd.csv" or 'separator=";", header=3' in read("lib.tjob")


def test_schemas_build_on_each_other():
    write("a.csv", "1|x|2\n")
    base = 'schema base(separator="|", header=0):\n a: int\n b: varchar\n'
    text = base + 'schema wide(extends=base):\n c: int\n a: varchar\nschema slim(extends=wide, exclude="c")\n'
    assert rows(text + 'a = tFileInputDelimited(path="a.csv", schema=wide)', "a") == [("1", "x", 2)]
    write("a.csv", "b|a\nx|1\n")
    assert rows(text + 'a = tFileInputDelimited(path="a.csv", schema=slim, header=1)', "a") == [("1", "x")]
    assert "circle" in errors("schema a(extends=b)\nschema b(extends=a)")
    assert 'Did you mean "separator"' in errors('schema a(seperator=";"):\n x: int')


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("item", [{"t": "},{" * 40}, {"t": [{"é": 1}, {"é": "]"}] * 9}], ids=["text", "nested"])
def test_a_long_json_array_is_cut_only_between_items(item, indent):
    content = json.dumps([{"n": n, **item} for n in range(12_000)], indent=indent, ensure_ascii=False)
    text = 'a = tFileInputJSON(path="a.json"):\n n: int'
    write("a.json", content)
    assert rows(text, "a") == [(n,) for n in range(12_000)]
    write("a.json", content[:-1])
    with pytest.raises(DataError, match="this is not JSON"):
        rows(text, "a")


@pytest.mark.parametrize(
    ("reader", "content", "expected"),
    [
        ("tFileInputJSON", '[\n{"n": 1},\n{"n": 2}\n]\n', [(1,), (2,)]),
        ("tFileInputFullRow", "", []),
        ("tFileInputProperties", "", []),
        ("tFileInputEDIFACT", "UNH+1' \nUNT+2' \n", [("1", "UNH", "1"), ("1", "UNT", "2")]),
    ],
)
def test_files_as_editors_and_exports_leave_them(reader, content, expected):
    write("a.jsonl", content)
    assert rows(f'a = {reader}(path="a.jsonl")', "a") == expected


@pytest.mark.parametrize("path", ["$", "$.a", "$.a.b", "$[*]", "$.a[*]", "$.a.b[*]"])
def test_simple_json_paths_find_what_the_library_finds(path):
    chance = random.Random(7)

    def value(depth):
        kind = chance.randrange(4 if depth else 2)
        if kind < 2:
            return chance.choice([None, 0, "", "ab", False])
        members = {key: value(depth - 1) for key in chance.sample("abc", chance.randrange(4))}
        return members if kind == 2 else list(members.values())

    for document in (one for one in (value(3) for _ in range(2000)) if isinstance(one, dict | list)):
        assert path_of(path)(document) == jsonpath.findall(path, document), document


DOTTED = '[{"a.b": 1}, {"a": {"b": 2}}, {"a.b": 3, "a": {"b": 4}, "c": 5}]'


def test_a_dotted_name_beside_a_nested_one():
    with pytest.raises(DataError, match=r'record 3: "a.b" is both'):
        loaded("JSON", DOTTED)
    both = """:\n flat: int = "$['a.b']"\n nested: int = "$.a.b\""""
    assert loaded("JSON", DOTTED, body=both) == [(1, None), (None, 2), (3, 4)]
    assert loaded("JSON", DOTTED, body=":\n c: int") == [(None,), (None,), (5,)]
    with pytest.raises(JobError, match=r'"a.b" is both'):
        rows(f"a = tFixedFlowInput():\n j = '{DOTTED}'\nb = tExtractJSONFields(a, column=j):\n \"a.b\": int", "b")


PREFIXED = """<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:p="urn:p" xmlns:q="urn:q" xml:lang="en">
<i xsi:type="p:A" type="x" p:id="1" q:id="2"><v xsi:nil="1"/></i><i xsi:type="B" q:id="3"><v>4</v></i></r>"""


@pytest.mark.parametrize(
    ("loop", "path", "expected"),
    [
        ("/r/i", "@xsi:type", ["p:A", "B"]),
        ("/r/i", "attribute::xsi:type", ["p:A", "B"]),
        ("/r/i", "@type", ["x", None]),
        ("/r/i", "@p:id", ["1", None]),
        ("/r/i", "@q:*", ["2", "3"]),
        ("/r/i", "v", [None, "4"]),
        ("/r/i", "v/@xsi:nil", ["1", None]),
        ("/r/i", "../@xml:lang", ["en", "en"]),
        ("/r/i[@xsi:type='p:A']", "@q:id", ["2"]),
        ("//i[@xsi:type='B']", "concat(@id, '@a:b', @other:id)", ["3@a:b3"]),
    ],
)
def test_prefixed_attributes(loop, path, expected):
    assert loaded("XML", PREFIXED, f'loop="{loop}"', f':\n c: varchar = "{path}"') == [(one,) for one in expected]


def test_xml_names_that_come_out_alike_keep_their_values():
    content = '<r xmlns:p="urn:p"><i id="1" p:id="2"><a.b>3</a.b><a b="4">5</a></i></r>'
    assert loaded("XML", content) == [(1, 2, 3, 5, 4)]
