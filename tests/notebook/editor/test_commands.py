import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import JobError
from tests.notebook.editor.editing import edit, editor_of, link_between
from tests.support import rows, write

JOB = """\
# Sources
orders = tFileInputDelimited(path="orders.csv")  # all orders.id
customers = tFileInputDelimited(path="customers.csv")

# The join
enrich = tMap(orders):
    lookup customers(join="inner"):
        id = orders.customer_id  # the key
    var:
        net = orders.amount * (1 - orders.discount)
    output big:
        where Var.net >= 100
        orders.id
        Var.net
        note = 'orders.id ' || customers.name
    output rest(catch="filter"):
        orders.*

best = tSQL(enrich.big):
    SELECT max(net) AS top FROM enrich

save = tFileOutputDelimited(enrich.rest, path="out/rest.csv")
done = tWarn(message="read ${orders.NB_LINE}")

RunIf orders -> done when orders.NB_LINE > 0
"""


@pytest.fixture
def editor():
    return editor_of(JOB)


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def test_renaming_follows_references_but_not_texts_or_comments(editor):
    expected = changed(
        JOB.replace("orders", "sales"), "sales.csv", "orders.csv", "all sales", "all orders", "'sales", "'orders"
    )
    assert edit(editor, "rename", node="orders", name="sales") == expected
    assert editor.job.check() == []


def test_renaming_leaves_a_query_its_table_name(editor):
    assert "tSQL(joined.big as enrich)" in edit(editor, "rename", node="enrich", name="joined")
    assert editor.job.check() == []


def test_renaming_reaches_tests_stores_and_the_layout():
    editor = editor_of("""
        a = tFileInputDelimited(path="customers.csv")
        keep = tHashOutput(a)
        again = tHashInput(link=keep)
        OnSubjobOk a -> again
        test t:
            expect keep = "customers.csv"
        layout:
            keep = 5, 500
    """)
    before = editor.job.text
    assert edit(editor, "rename", node="keep", name="kept") == before.replace("keep", "kept")


def test_a_component_that_is_set_into_a_link_changes_no_expression(editor):
    text = edit(editor, "add", type="tUniqRow", link=link_between(editor, "orders", "enrich"), at=[5, 5])
    assert text == changed(
        JOB, "customers = ", "uniq1 = tUniqRow(orders)\ncustomers = ", "tMap(orders)", "tMap(uniq1.unique as orders)"
    )
    assert rows(editor.job, "enrich.big") == rows(JOB, "enrich.big")


def test_a_new_input_takes_the_name_that_the_expressions_use(editor):
    edit(editor, "delete", links=[link_between(editor, "orders", "enrich")])
    edit(editor, "add_reader", path="orders.parquet")
    assert "enrich = tMap(orders2 as orders):" in edit(editor, "link", source="orders2", target="enrich")
    assert editor.job.model.node("orders2").type == "tFileInputParquet"


def test_deleting_takes_links_and_triggers_along_and_keeps_comments(editor):
    text = edit(editor, "delete", nodes=["customers", "done", "best"])
    assert text == changed(
        JOB.partition("done =")[0],
        *('customers = tFileInputDelimited(path="customers.csv")\n', ""),
        *('    lookup customers(join="inner"):\n        id = orders.customer_id  # the key\n', ""),
        *("best = tSQL(enrich.big):\n    SELECT max(net) AS top FROM enrich\n\n", ""),
    )


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("enrich.big", "orders", "takes no input"),
        ("save", "enrich", "circle"),
        ("customers", "save", "already has its input"),
        ("done", "best", "gives no rows"),
        ("save", "done", "a trigger already runs"),
    ],
)
def test_a_link_that_makes_no_sense_is_refused_with_a_reason(editor, source, target, reason):
    with pytest.raises(JobError, match=reason):
        edit(editor, "link", source=source, target=target)
    assert editor.job.text == JOB
    assert reason in editor.link_choices(source.partition(".")[0], target)["no_ports"]["message"]


def test_only_triggers_that_can_work_are_offered(editor):
    assert "Iterate" not in editor.link_choices("save", "done")["triggers"]
    assert editor.link_choices("done", "save")["triggers"] == []
    assert (
        edit(editor, "trigger", kind="OnSubjobError", source="save", target="done")
        == JOB + "OnSubjobError save -> done\n"
    )


def test_a_lookup_can_become_the_main_input(editor):
    text = edit(editor, "make_main", link=link_between(editor, "customers", "enrich"))
    assert 'tMap(customers):\n    lookup orders(join="inner"):\n        customer_id = customers.id\n' in text


def test_moving_touches_no_line_of_logic_and_then_nothing_shifts(editor):
    assert edit(editor, "move", positions={"save": [700.2, 300]}) == JOB + "\nlayout:\n    save = 700, 300\n"
    before = {node["name"]: (node["x"], node["y"]) for node in editor.scene()["nodes"]}
    edit(editor, "add", type="tUniqRow", link=link_between(editor, "orders", "enrich"), at=[80, -90])
    assert {node["name"]: (node["x"], node["y"]) for node in editor.scene()["nodes"]} == {**before, "uniq1": (80, -90)}
    assert "layout" not in edit(editor, "tidy")


def test_pasted_components_get_new_names_and_stay_linked_to_each_other(editor):
    edit(editor, "paste", **editor.copy(["customers", "enrich", "orders"]))
    assert editor.job.text.startswith(JOB)
    assert rows(editor.job, "enrich2.big") == rows(JOB, "enrich.big")
    assert [link.source for link in editor.job.graph.vertices["enrich2"].links] == ["orders2", "customers2"]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ({"separator": ";", "append": True}, ', separator=";", append=true'),
        ({"separator": ","}, ""),
        ({"label": 'a "b" # it\'s'}, ', label="a ""b"" # it\'s"'),
        ({"encoding": "`'UTF-' || 8`"}, ", encoding=`'UTF-' || 8`"),
    ],
)
def test_options_are_written_as_values(editor, values, written):
    assert edit(editor, "set_options", node="save", values=values) == changed(JOB, 'rest.csv"', f'rest.csv"{written}')


def test_the_inferred_schema_is_written_out_and_can_be_named(editor):
    text = edit(editor, "infer_schema", node="orders")
    assert '"orders.csv"):  # all orders.id\n    id: bigint\n' in text
    assert '    ordered: date "dd/MM/yyyy"\n' in text
    text = edit(editor, "name_schema", node="orders", name="order")
    assert text.startswith("schema order:\n    id: bigint\n")
    assert '# Sources\norders = tFileInputDelimited(path="orders.csv", schema=order)  # all' in text
    changed_id = edit(editor, "change_field", node="orders", column="id", changes={"type": "int", "key": True})
    assert changed_id == text.replace("    id: bigint", "    id: int key")


def test_a_derived_schema_takes_over_the_reading_options():
    write("eu.csv", "a;b\n1,5;x\n")
    editor = editor_of('eu = tFileInputDelimited(path="eu.csv", encoding="latin-1")\n')
    schema, _, reader = edit(editor, "name_schema", node="eu", name="eu_file").partition("\n\n")
    assert all(option in schema for option in ('separator=";"', 'encoding="latin-1"', 'decimal_separator=","'))
    assert reader == 'eu = tFileInputDelimited(path="eu.csv", schema=eu_file)\n'
    assert editor.rows("eu")["rows"] == [("1.5", "x")]


def test_changing_an_inferred_column_declares_them_all(editor):
    edit(editor, "set_options", node="customers", values={"filename": "file"})
    edit(editor, "raise_field", node="customers", column="name")
    assert "    name: varchar\n    id: bigint\n\n" in edit(editor, "remove_field", node="customers", column="country")
    assert rows(editor.job, "customers")[0] == ("Ada", 10, "customers.csv")


@pytest.mark.parametrize(
    ("command", "values", "pairs"),
    [
        ("remove_column", {"table": "output:rest", "column": "amount"}, ("orders.*", "orders.* exclude (amount)")),
        (
            "drop_columns",
            {"table": "output:rest", "columns": [["customers", "id"]]},
            ("orders.*", "orders.*\n        customers_id = customers.id"),
        ),
        (
            "drop_columns",
            {"table": "lookup:customers", "columns": [["orders", "id"]], "onto": "id"},
            ("orders.customer_id", "orders.id"),
        ),
        (
            "map_by_name",
            {"table": "output:rest"},
            ("orders.*", "orders.*\n        customers.name\n        customers.country"),
        ),
        (
            "set_column",
            {"table": "output:big", "column": "id", "changes": {"type": "int"}},
            ("        orders.id", "        id: int = orders.id"),
        ),
        (
            "set_column",
            {"table": "var", "column": "net", "changes": {"name": "due"}},
            ("net = o", "due = o", "Var.net >", "Var.due >", "  Var.net", "  net = Var.due"),
        ),
        (
            "set_clause",
            {"table": "output:big", "keyword": "where", "index": 0, "expression": ""},
            ("        where Var.net >= 100\n", ""),
        ),
        (
            "set_clause",
            {"table": "main", "keyword": "where", "index": 0, "expression": "id > 1"},
            ("tMap(orders):", "tMap(orders):\n    where id > 1"),
        ),
        ("set_table_options", {"table": "lookup:customers", "values": {"join": "left"}}, ('(join="inner")', "")),
        (
            "rename_output",
            {"table": "output:rest", "name": "small"},
            ("output rest", "output small", "enrich.rest", "enrich.small"),
        ),
        (
            "move_column",
            {"table": "output:big", "column": "net", "before": "id"},
            ("orders.id\n        Var.net", "Var.net\n        orders.id"),
        ),
    ],
)
def test_the_mapper_changes_only_its_lines(editor, command, values, pairs):
    assert edit(editor, command, node="enrich", **values) == changed(JOB, *pairs)
    assert editor.job.check() == []


def test_a_column_of_a_star_is_spelt_out_to_be_changed(editor):
    edit(editor, "set_column", node="enrich", table="output:rest", column="id", changes={"expression": "orders.id * 2"})
    assert rows(editor.job, "enrich.rest") == [(2 * row[0], *row[1:]) for row in rows(JOB, "enrich.rest")]


@pytest.mark.parametrize("expression", ["upper(", "1 +\nx:", "# nothing"])
def test_an_expression_that_would_swallow_other_lines_is_refused(editor, expression):
    with pytest.raises(JobError):
        edit(editor, "set_column", node="enrich", table="var", column="net", changes={"expression": expression})
    assert editor.job.text == JOB


@pytest.mark.parametrize("typed", ["007", "1.50", "a # b", 'say "hi"', '"12"', "`1 + 1`"])
def test_a_context_variable_gives_back_what_was_typed(editor, typed):
    edit(editor, "set_variable", name="v", context="Default", value=typed)
    assert editor.job.text.endswith(f"\n\n{JOB}")
    assert editor.variables()["variables"] == [{"name": "v", "type": None, "values": {"Default": typed}}]
    assert editor.job.check() == []


def test_a_context_is_added_and_given_its_own_value(editor):
    edit(editor, "set_variable", name="least", context="Default", value="5", type="int")
    edit(editor, "add_context", name="prod")
    text = edit(editor, "set_variable", name="least", context="prod", value="9")
    assert text == f"context:\n    least: int = 5\n\ncontext prod:\n    least = 9\n\n{JOB}"
    assert "least" not in edit(editor, "remove_variable", name="least")


def test_a_test_case_is_made_from_a_component(editor):
    assert edit(editor, "add_test", node="enrich").startswith(JOB + "\ntest ")
    assert [outcome.passed for outcome in editor.job.test()] == [True]


JOBLET = """\
joblet Large(rows):
    f = tFilterRow(rows):
        where amount > 50
    output kept = f.filter

orders = tFileInputDelimited(path="orders.csv")
good = Large(orders)
"""


def test_a_joblet_opens_and_is_edited_in_place():
    editor = editor_of(JOBLET)
    editor.enter(["good"])
    assert [node["name"] for node in editor.scene()["nodes"]] == ["rows", "f"]
    assert [row[0] for row in editor.rows("f.reject")["rows"]] == ["2"]
    edit(editor, "rename", node="f", name="check")
    edit(editor, "add", type="tSortRow", source="check.filter")
    edit(editor, "set_body", node="sort1", text="by amount")
    edit(editor, "expose", source="sort1", name="kept")
    lines = "    sort1 = tSortRow(check.filter):\n        by amount\n    output kept = sort1\n"
    assert editor.job.text == changed(JOBLET, "f = ", "check = ", "    output kept = f.filter\n", lines)
    assert [row[0] for row in rows(editor.job, "good.kept")] == [4, 1, 3]


def test_a_joblet_of_another_file_is_only_shown():
    library, _, rest = JOBLET.partition("\n\n")
    write("lib.tjob", library)
    editor = editor_of(f'use "lib.tjob"\n{rest}')
    editor.enter(["good"])
    assert len(editor.rows("f")["rows"]) == 3
    with pytest.raises(JobError, match="defined in lib.tjob"):
        edit(editor, "delete", nodes=["f"])


def shape(editor):
    scene = editor.scene()
    return {node["name"] for node in scene["nodes"]}, sorted((one["source"], one["target"]) for one in scene["links"])


@settings(max_examples=60)
@given(st.data(), st.sampled_from([JOB, JOB.replace("\n", "\r\n"), ""]))
def test_any_gestures_give_the_graph_that_they_drew_and_can_be_undone(data, text):
    editor, texts = editor_of(text), [text]
    for step in range(data.draw(st.integers(1, 10))):
        (nodes, links), scene = shape(editor), editor.scene()
        kinds = ["add", *["delete", "rename", "link", "link", "trigger", "move", "enable"] * bool(nodes)]
        command = data.draw(st.sampled_from([*kinds, *["cut", "insert"] * bool(links)]))
        first, second = (data.draw(st.sampled_from(sorted(nodes) or [None])) for _ in "12")
        link = data.draw(st.sampled_from(scene["links"] or [None]))
        try:
            if command == "add":
                type = data.draw(st.sampled_from(["tMap", "tUnite", "tFixedFlowInput", "tLogRow"]))
                nodes |= set(editor.edit("add", {"type": type}, editor.job.text)["select"])
            elif command == "delete":
                edit(editor, "delete", nodes=[first])
                nodes, links = nodes - {first}, [one for one in links if first not in one]
            elif command == "rename":
                edit(editor, "rename", node=first, name=(new := f"n{step}"))
                nodes = nodes - {first} | {new}
                links = [tuple(new if end == first else end for end in one) for one in links]
            elif command in ("link", "trigger"):
                edit(
                    editor,
                    command,
                    source=first,
                    target=second,
                    **({"kind": "OnSubjobOk"} if command == "trigger" else {}),
                )
                links.append((first, second))
            elif command == "cut":
                edit(editor, "delete", links=[link["id"]])
                links.remove((link["source"], link["target"]))
            elif command == "insert":
                [new] = editor.edit("add", {"type": "tMap", "link": link["id"]}, editor.job.text)["select"]
                links.remove((link["source"], link["target"]))
                nodes, links = nodes | {new}, [*links, (link["source"], new), (new, link["target"])]
            elif command == "move":
                edit(editor, "move", positions={first: [step, step]})
            else:
                edit(editor, "enable", nodes=[first], enabled=data.draw(st.booleans()))
        except JobError:
            assert editor.job.text == texts[-1]
            assert command in ("link", "trigger") or (command == "insert" and link["kind"] == "trigger")
        reopened = editor_of(editor.job.text)
        assert reopened.job.syntax_errors == []
        assert shape(reopened) == (nodes, sorted(links))
        assert all(line in editor.job.text for line in text.splitlines() if line.startswith("#"))
        texts += [editor.job.text] * (editor.job.text != texts[-1])
    assert [edit(editor, "undo") for _ in texts[1:]] == texts[-2::-1]
    assert [edit(editor, "redo") for _ in texts[1:]] == texts[1:]


def shown(options):
    return {option["name"]: option["value"] for option in options if option["value"] is not None}


def test_a_form_tells_empty_text_from_an_option_that_is_not_set():
    editor = editor_of('orders = tFileInputDelimited(path="orders.csv")\n')
    assert 'path="orders.csv", quote="")' in edit(editor, "set_options", node="orders", values={"quote": '""'})
    assert shown(editor.details("orders")["options"])["quote"] == '""'
    assert "quote" not in edit(editor, "set_options", node="orders", values={"quote": ""})


def test_a_form_takes_out_an_option_that_does_not_exist():
    editor = editor_of("wait = tSleep(pause=1, RANDOM=true)\n")
    assert editor.details("wait")["unknown"] == ["RANDOM"]
    assert edit(editor, "set_options", node="wait", values={"RANDOM": None}) == "wait = tSleep(pause=1)\n"


def test_a_connection_is_made_and_set_in_the_form_of_its_component():
    editor = editor_of("one = tDBInput():\n    SELECT 1 AS n\nbegin = tDBConnection()\n")
    edit(editor, "add_connection", node="one", kind="sqlite")
    edit(editor, "set_connection", node="one", values={"path": ":memory:", "timeout": "5"})
    assert editor.job.text.startswith('connection db = sqlite(path=":memory:", timeout=5)\n\none = tDBInput(')
    details = editor.details("one")
    assert shown(details["connection"]["options"]) == {"path": ":memory:", "timeout": "5"}
    assert details["names"]["connection"] == ["db", "begin"]
    assert editor.rows("one")["rows"] == [("1",)]


def test_the_mapper_keeps_what_reloads_a_lookup():
    editor = editor_of("""
        orders = tFileInputDelimited(path="orders.csv")
        rates = tFixedFlowInput():
            rate = global.customer * 10
        m = tMap(orders):
            lookup rates(reload="each_key"):
                set global.customer: int = orders.customer_id
            output out:
                orders.customer_id
    """)
    edit(editor, "set_table_options", node="m", table="lookup:rates", values={"match": "first"})
    edit(editor, "drop_columns", node="m", table="output:out", columns=[["rates", "rate"]])
    edit(editor, "rename", node="orders", name="sales")
    found = editor.job.df("m")
    assert list(found["rate"]) == [10 * customer for customer in found["customer_id"]]


def test_a_link_that_passes_over_another_arches_higher():
    editor = editor_of("""
        a = tFileInputDelimited(path="orders.csv")
        b = tReplicate(a)
        c = tReplicate(b)
        all = tUnite(c, a, b)
    """)
    bends = {link["source"]: link["bend"] for link in editor.scene()["links"] if link["target"] == "all"}
    assert bends["a"] > bends["b"] > bends["c"] == 0
