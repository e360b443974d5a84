import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from talend_nb import JobError
from tests.notebook.editor.editing import edit, editor_of
from tests.notebook.editor.test_commands import JOB
from tests.notebook.test_magics import execute
from tests.support import read, write

COUNT = 5000
READ = 'big = tFileInputDelimited(path="big.csv")\n'


@pytest.fixture
def big():
    table = [(index, index % 7, None if index % 10 == 0 else f"Name {index % 100}") for index in range(COUNT)]
    write("big.csv", "rowid,part,name\n" + "".join(f"{a},{b},{c or ''}\n" for a, b, c in table))
    return table


def test_sorted_pages_hold_every_row_once(big):
    editor = editor_of(READ)
    assert editor.rows("big")["count"] is None
    pages = [editor.rows("big", start, 500, sort="part", descending=True) for start in range(0, COUNT, 500)]
    assert [int(row[0]) for page in pages for row in page["rows"]] == [
        row[0] for row in sorted(big, key=lambda row: -row[1])
    ]
    assert pages[0]["count"] == COUNT


@pytest.mark.parametrize("search", ["name 42", "499", "' OR 1=1 --", "%"])
def test_the_filter_looks_at_the_whole_output(big, search):
    expected = [row[0] for row in big if any(search in str(value).lower() for value in row if value is not None)]
    page = editor_of(READ).rows("big", size=500, search=search)
    assert ([int(row[0]) for row in page["rows"]], page["count"]) == (expected, len(expected))


def test_figures_say_whether_they_are_exact(big):
    editor = editor_of(READ)
    first, whole = editor.profiles("big", exact=False), editor.profiles("big", exact=True)
    assert (first["exact"], first["rows"], first["columns"][0]["max"]) == (False, 1000, "999")
    assert (whole["exact"], whole["rows"]) == (True, COUNT)
    numbers, _, names = whole["columns"]
    assert (numbers["min"], numbers["max"], numbers["distinct"], sum(numbers["bins"])) == ("0", "4999", COUNT, COUNT)
    counts = Counter(row[2] for row in big)
    assert (names["nulls"], names["distinct"]) == (counts.pop(None), len(counts))


def test_every_type_is_shown_exactly_and_null_is_not_empty():
    editor = editor_of("""
        odd = tSQL():
            SELECT '' e, NULL::VARCHAR n, 12345678901234567890.10::DECIMAL(30,2) d, [1, 2] l, {'a': 1} s, 'a'::BLOB b,
                x::DOUBLE f, DATE '2020-01-01' + i::INT t, INTERVAL 1 DAY v, true y
            FROM (SELECT unnest(['nan', 'inf', '1e308', '-1e308', '1', '2', '3', '4']) x, unnest(range(8)) i)
    """)
    page = editor.rows("odd")
    assert page["rows"][0] == (
        "",
        None,
        "12345678901234567890.10",
        "[1, 2]",
        "{'a': 1}",
        "a",
        "nan",
        "2020-01-01",
        "1 day",
        "true",
    )
    assert page["columns"][2]["type"] == "decimal(30,2)"
    assert [sum(column.get("bins", [])) for column in editor.profiles("odd", True)["columns"][6:8]] == [6, 8]


def test_passwords_are_masked_in_rows_figures_and_searches():
    write("users.csv", "secret\nhunter2\n")
    editor = editor_of('users = tFileInputDelimited(path="users.csv"):\n    secret: password')
    assert "hunter2" not in str([editor.rows("users"), editor.profiles("users", True)])
    assert editor.rows("users", search="hunter")["count"] == 0


def test_an_edit_recomputes_only_what_is_downstream():
    editor = editor_of(JOB)

    def versions():
        return {ref: editor.rows(ref)["version"] for ref in ("orders", "customers", "enrich.big", "best")}

    before = versions()
    edit(editor, "move", positions={"best": [0, 400]})
    edit(editor, "add", type="tLogRow", source="best")
    assert versions() == before
    edit(editor, "set_options", node="customers", values={"limit": "1"})
    assert [ref for ref, version in versions().items() if version == before[ref]] == ["orders"]


def test_a_preview_starts_from_the_rows_that_are_already_at_hand():
    editor = editor_of("""
        dice = tSQL():
            SELECT range AS n, (random() * 1e9)::INT AS thrown, uuid() AS id FROM range(3000)
        kept = tFilterRow(dice):
            where n >= 0
    """)
    last = editor.rows("dice", start=2990)["rows"]
    edit(editor, "set_body", node="kept", text="where n >= 2990")
    assert editor.rows("kept")["rows"] == last
    edit(editor, "set_body", node="dice", text="SELECT 2990 AS n")
    assert editor.rows("kept")["rows"] == [("2990",)]


def test_rows_that_start_from_kept_ones_are_those_of_the_job():
    editor = editor_of(JOB)
    for ref in ("orders", "customers", "enrich.big", "enrich.rest", "best", "save"):
        assert editor.rows(ref)["rows"] == editor_of(JOB).rows(ref)["rows"]


def test_a_changed_file_is_noticed():
    write("n.csv", "a\n1\n")
    editor = editor_of('context:\n    d = "."\nn = tFileInputDelimited(path="${context.d}/n.csv")')
    for content, columns in [("a\n1\n", ["a"]), ("a\n2\n", ["a"]), ("b\nx\n", ["b"])]:
        write("n.csv", content)
        assert editor.rows("n")["rows"] == [(content[2],)]
        assert [column["name"] for column in editor.details("n")["schema"]["columns"]] == columns


def test_a_changed_data_frame_is_noticed(shell):
    shell.user_ns["df"] = pd.DataFrame({"a": [1]})
    execute(shell, '%%tjob demo\nframe = tDataFrameInput(name="df")')
    editor = editor_in(shell)
    execute(shell, "df.loc[0, 'a'] = 2")
    assert editor.rows("frame")["rows"] == [("2",)]


def test_a_half_built_job_previews_what_it_can():
    editor = editor_of(JOB.replace("max(net)", "max(nett)") + "what = tMap(\n")
    assert {error["node"] for error in editor.findings()["errors"]} == {"best", "what"}
    assert len(editor.rows("save")["rows"]) == 2


def test_a_column_is_traced_to_its_sources():
    editor = editor_of(JOB)
    assert editor.lineage("best", "top")["origins"] == ["orders.amount", "orders.discount"]
    assert editor.lineage("enrich.big", "note")["nodes"] == {"enrich": ["note"], "customers": ["name"]}
    assert editor.lineage("save", "ordered")["origins"] == ["orders.ordered"]


@pytest.mark.parametrize(
    ("table", "column", "expression", "first"),
    [
        ("output:rest", "id", "customers.name || orders.id", ("Blaise", "2", "Blaise2")),
        ("output:big", None, "Var.net < 100", ("108.0000", "false")),
        ("var", "net", "orders.id + 1", ("1", "2")),
        ("lookup:customers", "id", "orders.customer_id", ("10", "10")),
        ("lookup:customers", None, "customers.country = 'uk'", ("uk", "true")),
        ("main", None, "amount > 1", ("120.00", "true")),
    ],
)
def test_an_expression_is_tried_on_the_rows_that_reach_it(table, column, expression, first):
    editor = editor_of(JOB)
    assert editor.try_expression(node="enrich", table=table, column=column, expression=expression)["rows"][0] == first
    with pytest.raises(JobError, match='no column "amout"'):
        editor.try_expression(node="enrich", table=table, column=column, expression="orders.amout")
    assert editor.job.text == JOB


def test_what_a_reader_detected_is_told():
    write("eu.csv", "a;b\n1;2\n")
    assert editor_of('eu = tFileInputDelimited(path="eu.csv")').details("eu")["detected"]["separator"] == ";"


def test_an_edit_starts_from_what_was_typed():
    editor = editor_of(JOB)
    typed = f"# typed\n{JOB}"
    assert editor.edit("enable", {"nodes": ["best"], "enabled": False}, typed)["text"].startswith("# typed\n")
    assert [edit(editor, "undo"), edit(editor, "undo")] == [typed, JOB]


def editor_in(shell):
    [view] = shell.magics_manager.registry["JobMagics"].cells.views.values()
    return view.editor


def test_without_access_to_the_cell_edits_go_in_at_the_next_execution(shell):
    execute(shell, f"%%tjob demo\n{JOB}")
    edited = editor_in(shell).edit("delete", {"nodes": ["best"]})["text"]
    assert editor_in(shell).scene()["held"]
    assert not hasattr(shell, "rl_next_input")
    execute(shell, f"%%tjob demo\n{JOB}")
    assert shell.rl_next_input == f"%%tjob demo\n{edited}"
    assert shell.user_ns["demo"].text == edited


def test_held_edits_never_overwrite_typing(shell):
    execute(shell, f"%%tjob demo\n{JOB}")
    edited = editor_in(shell).edit("delete", {"nodes": ["best"]})["text"]
    _, shown = execute(shell, f"%%tjob demo\n{JOB}# typed\n")
    assert not hasattr(shell, "rl_next_input")
    assert shell.user_ns["demo"].text.endswith("# typed\n")
    assert edited in shown.stdout


def test_a_loaded_file_is_edited_in_place_and_changes_to_it_are_kept(shell):
    stored = "\ufeff%%tjob x\r\n" + JOB.replace("\n", "\r\n")
    write("my-job.tjob", stored)
    execute(shell, "%tjob load my-job.tjob")
    write("my-job.tjob", stored + "# saved elsewhere\r\n")
    editor_in(shell).edit("add", {"type": "tPrejob"})
    assert read("my-job.tjob") == stored + "# saved elsewhere\r\nprejob1 = tPrejob()\r\n"
    assert "prejob1" in shell.user_ns["my_job"].text


def test_a_run_is_stopped_and_resumed_in_the_chosen_context():
    editor = editor_of("""
        context:
            out = "a"
        context other:
            out = "b"
        first = tWarn(message="first")
        wait = tFileRowCount(path="later.csv")
        last = tFileTouch(path="${context.out}")
        nap = tSleep(seconds=60, enabled=false)
        OnSubjobOk first -> wait checkpoint
        OnSubjobOk wait -> last
    """)
    states = []
    editor.publish = lambda name, value: name == "progress" and states.append(value)
    editor.choose_context("other")
    editor.start()
    assert (states[-1]["state"], states[-1]["error"]["node"], editor.findings()["resume"]) == ("FAILED", "wait", "wait")
    write("later.csv", "x\n")
    editor.start(resume=True)
    assert (states[-1]["state"], Path("b").exists(), "first" in states[-1]["nodes"]) == ("COMPLETED", True, False)

    edit(editor, "enable", nodes=["nap"], enabled=True)
    napping = threading.Event()
    editor.publish = lambda name, value: (states.append(value), value.get("nodes", {}).get("nap") and napping.set())
    (thread := threading.Thread(target=editor.start)).start()
    assert napping.wait(30)
    editor.stop()
    thread.join(30)
    assert states[-1]["state"] == "STOPPED"
