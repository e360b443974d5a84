"""Imported components, with the results that Talend's documented behaviour gives."""

from pathlib import Path

import pytest

from talend_nb import JobError
from tests.importer.studio import Item, q
from tests.support import read, write


def through(type, schema, content, out=None, by="FLOW", tables=None, **settings):
    item = Item()
    item.save(item.add(type, out, item.rows(schema, content), tables=tables, **settings), by=by)
    item.run()
    return read("out.csv")


def test_a_delimited_file_is_read_by_position_with_talends_blanks_and_skips():
    write("in.csv", 'any;header\n\n1;"a;30/02/2024;1e7;extra\nx;bad;;\n;no id;;\n2\n'.encode("latin-1"))
    item = Item()
    item.save(item.read("in.csv", "id:Integer! name day:Date(dd/MM/yyyy) size:Double", HEADER=1, REMOVE_EMPTY_ROW=True))
    run = item.run()
    assert read("out.csv") == '1;"a;01/03/2024;1.0E7\n2;;;\n'
    assert sum("skipped" in message.text for message in run.messages) >= 1


def test_csv_options_quote_every_field_and_three_quote_marks_are_one():
    write("in.csv", '"a,""b""",\n')
    item, csv = Item(), {"CSV_OPTION": True, "TEXT_ENCLOSURE": '"""', "ESCAPE_CHAR": '"""', "FIELDSEPARATOR": q(",")}
    item.save(item.read("in.csv", "text n:Integer=7", **csv), INCLUDEHEADER=True, **csv)
    item.run()
    assert read("out.csv") == 'text,n\n"a,""b""","7"\n'


def test_a_missing_file_fails_only_a_reader_that_dies_on_errors():
    for dies in (False, True):
        item = Item()
        item.save(item.read("none.csv", "a", DIE_ON_ERROR=dies))
        if dies:
            with pytest.raises(JobError, match="none.csv"):
                item.run()
        else:
            assert item.run().state == "COMPLETED"


def test_rejects_have_talends_columns():
    write("in.csv", "1;a\nx;b\n")
    item = Item()
    source = item.read("in.csv", "id:Integer! name", tables={"REJECT": "id:Integer! name errorCode errorMessage"})
    item.save(source)
    item.save(source, "bad.csv", by="REJECT")
    item.run()
    assert read("out.csv") == "1;a\n"
    assert read("bad.csv").startswith("0;b;;")


def test_an_output_goes_by_its_own_schema():
    item = Item()
    item.save(
        item.rows("id:Integer day:Date(yyyy-MM-dd) note", "1;2024-01-31;x"), schema="day:Date(dd.MM.yy) id:Integer"
    )
    item.run()
    assert read("out.csv") == "31.01.24;1\n"


def test_a_filter_rejects_nulls_whatever_the_operator_and_says_why():
    conditions = [
        {"INPUT_COLUMN": "name", "FUNCTION": "", "OPERATOR": "!=", "RVALUE": q("b")},
        {"INPUT_COLUMN": "n", "FUNCTION": "", "OPERATOR": ">", "RVALUE": "1"},
    ]
    schema, tables = "name n:Integer", {"FILTER": "name n:Integer", "REJECT": "name n:Integer errorMessage"}
    settings = {"CONDITIONS": conditions, "LOGICAL_OP": "&&", "tables": tables}
    assert through("tFilterRow", schema, "a;2\n;2\nb;1", by="FILTER", **settings) == "a;2\n"
    assert through("tFilterRow", schema, "a;2\n;2\nb;1", by="REJECT", **settings) == (
        ';2;name.compareTo("b") != 0 failed\nb;1;name.compareTo("b") != 0 failed|n.compareTo(1) > 0 failed\n'
    )
    either = settings | {"LOGICAL_OP": "||", "USE_ADVANCED": True, "ADVANCED_COND": "// all\ninput_row.n == 0"}
    assert through("tFilterRow", schema, ";2\nb;1\nb;0", by="FILTER", **either) == ";2\nb;0\n"


@pytest.mark.parametrize(
    ("function", "source", "result", "ignore_null", "expected"),
    [
        ("count", "n", "Integer", False, "3"),
        ("count", "n", "Integer", True, "2"),
        ("distinct", "n", "Integer", False, "3"),
        ("avg", "n", "Double", False, "2.0"),
        ("avg", "n", "Double", True, "3.0"),
        ("avg", "x", "Integer", True, "0"),
        ("sum", "x", "Double", True, "0.3"),
        ("sum", "n", "BigDecimal", True, "6"),
        ("last", "n", "Integer", False, ""),
        ("last", "n", "Integer", True, "5"),
        ("min", "n", "Long", True, ""),
        ("list", "n", "String", False, "1,5,null"),
    ],
)
def test_aggregates_treat_nulls_as_talend_does(function, source, result, ignore_null, expected):
    operation = {"OUTPUT_COLUMN": "result", "FUNCTION": function, "INPUT_COLUMN": source, "IGNORE_NULL": ignore_null}
    settings = {"GROUPBYS": [{"OUTPUT_COLUMN": "key", "INPUT_COLUMN": "group"}], "OPERATIONS": [operation]}
    rows = "group n:Integer x:Double", "a;1;0.1\na;5;0.2\na;;"
    assert through("tAggregateRow", *rows, f"result:{result} key", **settings) == f"{expected};a\n"


def test_an_alphabetic_sort_of_numbers_goes_by_their_text():
    criteria = [{"COLNAME": "n", "SORT": "alpha", "ORDER": "asc"}]
    assert through("tSortRow", "n:Integer k", "9;a\n;b\n10;c", CRITERIA=criteria) == "10;c\n9;a\n;b\n"


def test_unique_rows_ignore_case_unless_told():
    def keys(exact):
        return {"UNIQUE_KEY": [{"SCHEMA_COLUMN": "name", "KEY_ATTRIBUTE": True, "CASE_SENSITIVE": exact}]}

    assert through("tUniqRow", "name", "a\nA\na", by="UNIQUE", **keys(False)) == "a\n"
    assert through("tUniqRow", "name", "a\nA\na", by="UNIQUE", **keys(True)) == "a\nA\n"
    once = {"ONLY_ONCE_EACH_DUPLICATED_KEY": True, **keys(False)}
    assert through("tUniqRow", "name", "a\nA\na", by="DUPLICATE", **once) == "A\n"


def test_a_union_pairs_columns_by_place():
    item = Item()
    second, first = item.rows("b:Integer c extra", "2;y;!"), item.rows("id:Integer name", "1;x")
    both = item.add("tUnite", "id:Integer name")
    item.link(second, both, style=10, order=2)
    item.link(first, both, style=10, order=1)
    item.save(both)
    item.run()
    assert read("out.csv") == "1;x\n2;y\n"


def test_a_join_copies_by_place_and_takes_the_last_match():
    item = Item()
    main, names = item.rows("id:Integer name", "1;a\n2;b"), item.rows("id:Integer name", "1;x\n1;y")
    join = item.add(
        "tJoin",
        "n:Integer own other",
        main,
        tables={"REJECT": "id:Integer name"},
        USE_INNER_JOIN=True,
        USE_LOOKUP_COLS=True,
        LOOKUP_COLS=[{"OUTPUT_COLUMN": "other", "LOOKUP_COLUMN": "row2.name"}],
        JOIN_KEY=[{"INPUT_COLUMN": "id", "LOOKUP_COLUMN": "row2.id"}],
    )
    item.link(names, join, style=8)
    item.save(join)
    item.save(join, "rest.csv", by="REJECT")
    item.run()
    assert (read("out.csv"), read("rest.csv")) == ("1;a;y\n", "2;b\n")


def test_normalize_takes_a_regular_expression_and_may_drop_the_last_items():
    settings = {"NORMALIZE_COLUMN": "tags", "ITEMSEPARATOR": q("[,+]")}
    assert through("tNormalize", "id tags", "1;a+,b,\n2;", **settings) == "1;a\n1;\n1;b\n1;\n2;\n"
    settings["DISCARD_TRAILING_EMPTY_STR"] = True
    assert through("tNormalize", "id tags", "1;a+,b,\n2;\n3;,", **settings) == "1;a\n1;\n1;b\n2;\n"


def test_denormalize_writes_null_out():
    rules = [{"INPUT_COLUMN": "tag", "DELIMITER": q("|"), "MERGE": True}]
    assert through("tDenormalize", "id tag", "1;a\n1;\n1;a", DENORMALIZE_COLUMNS=rules) == "1;a|null\n"


def test_conversions_truncate_blank_and_drop():
    rows = "a b:Double c d", "1;2.9;TRUE;2024-02-30\n;;;\nx;1;false;\n2;1;1;"
    out = "a:Integer! b:Integer c:Boolean d:Date(yyyy-MM-dd)"
    assert through("tConvertType", *rows, out, AUTOCAST=True) == "1;2;true;2024-03-01\n0;;;\n"


def test_compliance_rejects_nulls_and_long_text():
    tables = {"REJECT": "id:Integer code errorCode errorMessage"}
    checked = ("tSchemaComplianceCheck", "id:Integer code", "1;abc\n2;abcd\n3;", "id:Integer code(3)!")
    assert through(*checked, tables=tables, CHECK_ALL=True) == "1;abc\n"
    assert [line.partition(";;")[0] for line in through(*checked, by="REJECT", tables=tables).splitlines()] == [
        "2;abcd",
        "3",
    ]


def test_replace_takes_whole_word_for_the_whole_field():
    rule = {"INPUT_COLUMN": "name", "SEARCH_PATTERN": q("a."), "REPLACE_STRING": q("$"), "CASE_SENSITIVE": False}
    assert through("tReplace", "name", "A.\na. b\nab", SUBSTITUTIONS=[rule | {"WHOLE_WORD": True}]) == "$\na. b\nab\n"
    assert through("tReplace", "name", "A.\na. b\nab", SUBSTITUTIONS=[rule | {"WHOLE_WORD": False}]) == "$\n$ b\nab\n"


def test_a_java_row_leaves_blank_what_it_does_not_assign():
    code = "\t\toutput_row.twice = input_row.n * 2;\r\n// done"
    assert through("tJavaRow", "n:Integer", "2", "n:Integer twice:Integer! other:Integer!", CODE=code) == ";4;0\n"


def test_rows_written_in_the_job():
    item = Item()
    table = [{"name": q("# a, b"), "n": "1"}, {"name": q("x") + " + 1", "n": ""}]
    item.save(item.add("tFixedFlowInput", "name n:Integer!", USE_INTABLE=True, INTABLE=table, NB_ROWS=1), "a.csv")
    item.save(item.add("tFixedFlowInput", "name n:Integer!", USE_INTABLE=True, INTABLE=table[:1], NB_ROWS=2), "b.csv")
    values = [
        {"SCHEMA_COLUMN": "n", "ARRAY": 'Numeric.sequence("s",1,1)'},
        {"SCHEMA_COLUMN": "side", "ARRAY": '"l","r"'},
    ]
    item.save(item.add("tRowGenerator", "n:Integer side", VALUES=values, NB_ROWS=q("60")), "c.csv")
    item.run()
    assert (read("a.csv"), read("b.csv")) == ("# a, b;1\nx1;0\n", "# a, b;1\n" * 2)
    numbers, sides = zip(*(line.split(";") for line in read("c.csv").split()), strict=True)
    assert (numbers[-1], set(sides)) == ("60", {"l", "r"})


def test_a_lone_delete_comes_before_the_writer_of_its_file():
    item = Item()
    item.save(item.rows("a", "new"))
    item.add("tFileDelete", FILENAME=q("out.csv"), FAILON=True)
    assert any("was not there" in message.text for message in item.run().messages)
    assert Path("out.csv").exists()


def test_a_java_row_that_reads_a_link_further_up_is_not_ready():
    item = Item()
    shown = item.add("tJavaRow", after=item.rows("n:Integer", "1"), CODE="output_row.n = 2;")
    item.save(item.add("tJavaRow", after=shown, CODE="row3.n = row1.n;"))
    assert item.blockers() == ["tJavaRow: CODE"]


def test_code_reads_an_earlier_link_whose_rows_came_unchanged():
    item = Item()
    saved = item.save(item.rows("n:Integer", "1\n2"), "first.csv")
    item.save(item.add("tJavaRow", "n:Integer", saved, CODE="output_row.n = row1.n * 10;"))
    name = '(String) globalMap.get("tFileOutputDelimited_1_FILE_NAME")'
    again = item.add("tFileInputDelimited", "n", saved, "SUBJOB_OK", FILENAME=name, FIELDSEPARATOR=q(";"))
    item.save(again, "again.csv")
    item.run()
    assert (read("out.csv"), read("again.csv")) == ("10\n20\n", "1\n2\n")


def test_columns_are_picked_by_name_and_a_new_one_is_blank():
    assert through("tFilterColumns", "id:Integer name size", "1;a;big", "size n:Integer! id:Integer") == "big;0;1\n"


def test_a_sample_counts_rows_from_one():
    assert through("tSampleRow", "letter", "a\nb\nc\nd\ne", RANGE=q("1,3..4")) == "a\nc\nd\n"


def test_a_row_is_split_into_one_for_each_mapping():
    mappings = [{"id": "row1.id", "phone": "row1.home"}, {"id": "row1.id * 10", "phone": '"+" + row1.work'}]
    found = through("tSplitRow", "id:Integer home work", "1;a;b\n2;;d", "id:Integer phone", COL_MAPPING=mappings)
    assert found == "1;a\n10;+b\n2;\n20;+d\n"
