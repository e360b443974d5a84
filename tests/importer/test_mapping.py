"""Imported tMaps, with the results that Talend's documented behaviour gives."""

from tests.importer.studio import Item, q
from tests.support import read, write

PAIR = "id:Integer name"


def lookup_job(outputs, keys, **lookup):
    item = Item()
    orders = item.rows("id:Integer code:Integer", "1;10\n2;20\n3;\n4;40")
    names = item.rows("code:Integer name rank:Integer!", "10;first;1\n10;last;2\n;nobody;3\n20;only;4")
    mapper = item.map(orders, outputs, [(names, "names", keys, lookup)])
    for name in outputs:
        item.save(mapper, f"{name}.csv", by=name)
    item.run()


def test_a_unique_match_takes_the_last_row_matches_nulls_and_blanks_primitives():
    out = ("id:Integer name rank:Integer!", {"id": "main.id", "name": "names.name ", "rank": "names.rank"}, {})
    lookup_job({"out": out}, {"code": "main.code"})
    assert read("out.csv") == "1;last;2\n2;only;4\n3;nobody;3\n4;;0\n"


def test_an_inner_join_sends_only_its_misses_to_the_reject():
    pair = {"id": "main.id", "name": "names.name"}
    outputs = {
        "small": (PAIR, pair, {"expressionFilter": "main.id < 2 // the first"}),
        "rest": (PAIR, pair, {"reject": True}),
        "missed": (PAIR, pair, {"rejectInnerJoin": True}),
    }
    lookup_job(outputs, {"code": "main.code"}, innerJoin=True, matchingMode="ALL_MATCHES")
    assert [read(f"{name}.csv") for name in outputs] == ["1;first\n1;last\n", "2;only\n3;nobody\n", "4;\n"]


def test_a_cross_join_loses_the_row_for_which_every_candidate_fails():
    out = (PAIR, {"id": "main.id", "name": "names.name"}, {})
    lookup_job({"out": out}, {}, matchingMode="ALL_ROWS", expressionFilter="names.rank == main.id * 2")
    assert read("out.csv") == "1;last\n2;only\n"


def test_variables_run_from_row_to_row_and_empty_expressions_are_blank():
    item = Item()
    numbers = item.rows("n:Integer!", "1\n2\n3")
    out = ("total:Integer half:Float none:Integer! text", {"total": "Var.sum;", "half": "main.n / 2f"}, {})
    item.save(item.map(numbers, {"out": out}, variables=[("sum:Integer!", "Var.sum + main.n")]), by="out")
    item.run()
    assert read("out.csv") == "1;0.5;0;\n3;1.0;0;\n6;1.5;0;\n"


def test_without_die_on_error_a_row_that_throws_is_lost():
    item = Item()
    out = ("n:Integer", {"n": "Integer.parseInt(main.text)"}, {})
    item.save(item.map(item.rows("text", "1\nx\n3"), {"out": out}, DIE_ON_ERROR=False), by="out")
    item.run()
    assert read("out.csv") == "1\n3\n"


def test_decimals_keep_their_scale_until_an_output_rounds_them():
    write("in.csv", "1.005\n2.50\n")
    item = Item()
    schema = "a:BigDecimal b:BigDecimal(2) c"
    out = (schema, {"a": "main.x.add(main.x)", "b": "main.x", "c": "main.x.toString()"}, {})
    item.save(item.map(item.read("in.csv", "x:BigDecimal(2)"), {"out": out}), by="out")
    item.run()
    assert read("out.csv") == "2.010;1.01;1.005\n5.00;2.50;2.50\n"


def test_decimal_keys_ignore_their_scale_only_if_the_job_says_so():
    for by_value, expected in ((True, "1.5;found\n"), (False, "1.5;\n")):
        item = Item()
        main, names = item.rows("x:BigDecimal", "1.5"), item.rows("x:BigDecimal name", "1.50;found")
        outputs = {"out": ("x:BigDecimal name", {"x": "main.x", "name": "names.name"}, {})}
        lookups = [(names, "names", {"x": "main.x"}, {})]
        item.save(item.map(main, outputs, lookups, CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL=by_value), by="out")
        item.run()
        assert read("out.csv") == expected


def test_a_long_ternary_may_break_after_its_colon():
    item = Item()
    java = f"main.n > 1 ? {q('many ' * 12)} :\n  /* else */ main.n > 0 ? {q('one # `1`')} :\n {q('none ' * 12)}"
    item.save(item.map(item.rows("n:Integer", "1"), {"out": ("word", {"word": java}, {})}), by="out")
    item.run()
    assert read("out.csv") == "one # `1`\n"
