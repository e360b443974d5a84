"""Imported components that read and write XML and JSON."""

import json
from pathlib import Path

import pytest
from lxml import etree

from tests.importer.studio import Item, q, tag
from tests.support import read, write

SHOP = {
    "name": "Café",
    "orders": [
        {"id": 1, "price": 1.50, "tags": ["a/b", "c"], "to": {"city": "Oslo", "zip": None}},
        {"id": 2, "price": 2e7, "tags": [], "n": 7},
    ],
}


def mapping(nodes="", **queries):
    return [{"SCHEMA_COLUMN": k, "QUERY": v and q(v), "NODECHECK": k == nodes} for k, v in queries.items()]


def rows_of(type, schema, path="in", **settings):
    item = Item()
    item.save(item.add(type, schema, FILENAME=q(path), **settings), ENCODING=q("UTF-8"))
    item.run()
    return read("out.csv").splitlines()


def test_xml_takes_the_first_match_and_blanks_primitives():
    write("in", '<a xmlns="urn:x" day="mon"><b><t>é</t><t>2</t><n>4</n></b><b><t/></b><b><n>x</n></b></a>')
    paths = mapping("whole", t="t", n="n", day="../@day", d="none", count="count(t)", whole="n")
    schema = 't n:Integer! day d="-" count whole'
    found = rows_of("tFileInputXML", schema, LOOP_QUERY=q("/a/b"), MAPPING=paths, ENCODING=q("UTF-8"))
    assert found == ['é;4;mon;-;2.0;<n xmlns="urn:x">4</n>', ";0;mon;-;1.0;"]


def test_xml_is_read_in_the_stated_encoding_and_may_have_no_rows():
    write("in", '<?xml version="1.0" encoding="UTF-8"?><a><b>é</b></a>')
    assert rows_of("tFileInputXML", "b", LOOP_QUERY=q("a/b"), MAPPING=mapping(b=".")) == ["Ã©"]
    assert rows_of("tFileInputXML", "b", LOOP_QUERY=q("/"), MAPPING=mapping(b="a/b")) == ["Ã©"]
    assert rows_of("tFileInputXML", "b", LOOP_QUERY=q("/a/c"), MAPPING=mapping(b=".")) == []
    assert rows_of("tFileInputXML", "b", "missing", LOOP_QUERY=q("/a/b"), MAPPING=mapping(b=".")) == []


def test_jsonpath_values_are_printed_as_java_prints_them():
    write("in", json.dumps(SHOP))
    paths = mapping(shop="$.name", price="price", tags="tags.[*]", to="to", none="none[*]", n="n", unread="")
    settings = {"READ_BY": "JSONPATH", "JSON_LOOP_QUERY": q("$.orders[*]"), "MAPPING_JSONPATH": paths}
    schema = "shop price tags to none n:Integer! unread"
    assert rows_of("tFileInputJSON", schema, USE_LOOP_AS_ROOT=False, **settings) == [
        r'Café;1.5;["a\/b","c"];{city=Oslo, zip=null};;0;',
        "Café;2.0E7;[];;;7;",
    ]
    assert rows_of("tFileInputJSON", "shop n", USE_LOOP_AS_ROOT=True, **settings) == [";", ";7"]


def test_json_is_read_by_xpath():
    def found(document, loop, schema, paths):
        write("in", json.dumps(document))
        return rows_of("tFileInputJSON", schema, READ_BY="XPATH", LOOP_QUERY=q(loop), MAPPINGXPATH=paths)

    paths = mapping("to", tag=".", id="../id", shop="../../name", to="../to")
    to = '{"to":{"city":"Oslo","zip":null}}'
    assert found(SHOP, "/orders/tags", "tag id:Integer shop to", paths) == [f"a/b;1;Café;{to}", f"c;1;Café;{to}"]
    assert found(SHOP["orders"], "/", "id tag", mapping(id="id", tag="tags")) == ["1;a/b", "2;"]
    assert found({"shop": SHOP}, "/shop/orders", "id name", mapping(id="id", name="/shop/name")) == ["1;Café", "2;Café"]


def test_extracting_json_drops_rows_with_nothing_and_rejects_broken_text():
    item = Item()
    source = item.rows("id:Integer body", '1;{"a":[{"n":1},{"n":2}]}\n2;\n3;{"a":[]}\n4;{')
    reject = {"REJECT": "id:Integer errorJSONField"}
    paths = {"READ_BY": "JSONPATH", "JSON_LOOP_QUERY": q("$.a[*]"), "MAPPING_4_JSONPATH": mapping(id="", n="n")}
    cut = item.add("tExtractJSONFields", "id:Integer n:Integer!", source, tables=reject, JSONFIELD="body", **paths)
    item.save(cut)
    item.save(cut, "bad.csv", by="REJECT")
    item.run()
    assert (read("out.csv"), read("bad.csv")) == ("1;1\n1;2\n", "4;{\n")


def test_extracting_xml_gives_a_row_for_each_element():
    item = Item()
    source = item.rows("id:Integer body", "1;<a><b n='1'/><b n='2'/></a>\n2;<a/>")
    paths = {"LOOP_QUERY": q("/a/b"), "MAPPING": mapping(id="", n="@n")}
    item.save(item.add("tExtractXMLField", "id:Integer n:Integer", source, XMLFIELD="body", **paths))
    item.run()
    assert read("out.csv") == "1;1\n1;2\n"


def saved(type, schema, content, **settings):
    item = Item()
    item.add(type, after=item.rows(schema, content), FILENAME=q("out"), **settings)
    item.run()
    return Path("out").exists() and Path("out").read_bytes()


def compact(document):
    return etree.tostring(etree.fromstring(document, etree.XMLParser(remove_blank_text=True)), encoding="unicode")


def test_flat_xml_has_attributes_labels_and_empty_elements():
    columns = [
        {"SCHEMA_COLUMN": "id", "AS_ATTRIBUTE": True, "SCHEMA_COLUMN_NAME": True, "LABEL": ""},
        {"SCHEMA_COLUMN": "name", "AS_ATTRIBUTE": False, "SCHEMA_COLUMN_NAME": False, "LABEL": q("Name")},
    ]
    settings = {"ROW_TAG": q("r"), "ROOT_TAGS": [{"TAG": q("a")}, {"TAG": q("b")}], "MAPPING": columns}
    assert not saved("tFileOutputXML", "id name _x", "", DELETE_EMPTYFILE=True, **settings)
    assert compact(saved("tFileOutputXML", "id name _x", '"1;é&;', DELETE_EMPTYFILE=True, **settings)) == (
        '<a><b><r id="&quot;1"><Name>é&amp;</Name><_x/></r></b></a>'
    )


def branch(order, path, column="", value="", sort="branch"):
    return {"PATH": path, "COLUMN": column, "VALUE": value, "ATTRIBUTE": sort, "ORDER": order}


def test_nested_xml_groups_neighbours_and_keeps_the_order_of_its_tree():
    tree = {
        "ROOT": [branch(1, "/a", sort="main"), branch(1, "v", value="1", sort="attri"), branch(6, "/a/end", "n")],
        "GROUP": [branch(2, "/a/g", sort="main"), branch(2, "k", "k", sort="attri")],
        "LOOP": [branch(3, "/a/g/r", sort="main"), branch(4, "/a/g/r/n", "n")],
    }
    assert compact(saved("tAdvancedFileOutputXML", "k n:BigDecimal(1)", "x;1\nx;\ny;3\nx;4", **tree)) == (
        '<a v="1"><g k="x"><r><n>1.0</n></r><r><n/></r></g><g k="y"><r><n>3.0</n></r></g>'
        '<g k="x"><r><n>4.0</n></r></g><end>1.0</end></a>'
    )


def test_json_keeps_nulls_and_date_patterns():
    content = saved("tFileOutputJSON", "a d:Date(dd/MM/yyyy) x:BigDecimal", ";01/03/2024;1.50", DATABLOCKNAME=q("data"))
    assert json.loads(content, parse_float=str) == {"data": [{"a": None, "d": "01/03/2024", "x": "1.50"}]}


@pytest.mark.parametrize("makes_one", [False, True])
def test_an_xml_map_reads_the_loop_of_a_document(makes_one):
    def node(path, *inside, **more):
        return tag("children", *inside, name=path.rpartition("/")[2], xpath=f"row1.doc:{path}", **more)

    tree = node("/shop", node("/shop/@city"), node("/shop/item", node("/shop/item/n", type="id_Integer"), loop=True))
    values = {"who": 'row1.who + " in " + [row1.doc:/shop/@city]', "twice": "[row1.doc:/shop/item/n] * 2"}
    entries = (tag("nodes", tag("children") * makes_one, name=k, expression=java) for k, java in values.items())
    test = {"activateExpressionFilter": True, "expressionFilter": "[row1.doc:/shop/item/n] > 1"}
    data = tag(
        "nodeData",
        tag("inputTrees", tag("nodes", name="who"), tag("nodes", tree, name="doc"), name="row1"),
        tag("outputTrees", *entries, name="out", **test),
    )
    item, items = Item(), "".join(f"<item><n>{n}</n></item>" for n in (1, 2, 3))
    rows = item.rows("who doc:Document", f"Ada;<shop city='Rome'>{items}</shop>\nBo;<shop/>")
    item.save(item.add("tXMLMap", "", rows, tables={"out": "who twice:Integer"}, data=data), by="out")
    if makes_one:
        assert item.blockers() == ["tMap: XML_OUTPUT"]
    else:
        item.run()
        assert read("out.csv") == "Ada in Rome;4\nAda in Rome;6\n"
