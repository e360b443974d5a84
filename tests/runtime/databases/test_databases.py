"""One suite for every kind of database."""

import os
import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from talend_nb import JobError
from tests.support import TINY, errors, job, python, read, rows, tjob, wait_for, write

FRAME = 'src = tDataFrameInput(name="df")\n'
OLD = [(1, "one"), (2, "two")]
READ = 'src = tFileInputDelimited(path="in.csv"):\n    id: int key\n    name: varchar\n'


@pytest.fixture
def filled(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(5) NOT NULL)")
    db.sql("INSERT INTO t VALUES (1, 'one'), (2, 'two')")
    return db


def load(db, lines, options="", more="", **choices):
    write("in.csv", "id,name\n" + "".join(f"{line}\n" for line in lines))
    return db.job(f'{READ}load = tDBOutput(src, connection=db, table="t", {options})\n{more}', **choices)


def content(db):
    return db.sql("SELECT id, name FROM t ORDER BY id")


def test_values_and_names_survive_a_round_trip(db):
    texts = ["\ufeffé😀", "", None, 'a"b\\n,\r\n\\', "NULL", "\\N", "\\.", " x "]

    def padded(values, type=None):
        return pa.array(values + [None] * (len(texts) - len(values)), type)

    table = pa.table(
        {
            "id": list(range(len(texts))),
            'Name "x" `y` 5%s (€)': texts,
            "select": padded(
                [Decimal("12345678901234567890.0123456789"), Decimal("-0.1"), Decimal("1e-10")], pa.decimal128(38, 10)
            ),
            "at": padded([datetime(2024, 2, 29, 1, 2, 3, 456789), datetime(1900, 1, 1)]),
            "day": padded([date(2024, 2, 29)]),
            "clock": padded([time(1, 2, 3, 4)]),
            "ratio": padded([0.1 + 0.2, 1e300, 1e-7]),
            "flag": padded([True, False]),
        }
    )
    if db.kind == "sqlalchemy":
        table = table.rename_columns([name.replace("%s (€)", "") for name in table.column_names])
    for name, frame in [("Odd Table", table), ("bytes", table.append_column("raw", padded([b"\0\xff\\", b""])))]:
        text = f'{FRAME}load = tDBOutput(src, connection=db, table="{name}", table_action="create")'
        assert db.job(text, inputs={"df": frame}).run().rows_affected == len(texts)
        back = db.job(f'back = tDBInput(connection=db, table="{name}")').relation("back")
        assert back.columns == frame.column_names
        assert back.fetchall() == [tuple(row.values()) for row in frame.to_pylist()]


def test_an_instant_survives(db):
    frame = pa.table({"at": [instant := datetime(2024, 6, 1, 12, tzinfo=UTC)]})
    text = 'src = tDataFrameInput(name="df")\nload = tDBOutput(src, connection=db, table="t", table_action="create")'
    db.job(text, inputs={"df": frame}).run()
    back = db.job('schema s:\n    at: timestamptz\nback = tDBInput(connection=db, table="t", schema=s)')
    assert back.df("back")["at"].tolist() == [instant]


@pytest.mark.parametrize(
    ("action", "expected", "counts"),
    [
        ("update", [(1, "one"), (2, "b")], "0 1 0"),
        ("upsert", [(1, "one"), (2, "b"), (3, "d")], "1 2 0"),
        ("insert_ignore", [*OLD, (3, "c")], "1 0 0"),
        ("delete", [(1, "one")], "0 0 1"),
        ("replace", [(1, "one"), (2, "b"), (3, "d")], None),
    ],
)
def test_data_actions(filled, action, expected, counts):
    say = 'say = tWarn(message="${load.NB_LINE_INSERTED} ${load.NB_LINE_UPDATED} ${load.NB_LINE_DELETED}")'
    run = load(filled, ["2,b", "3,c", "3,d"], f'action="{action}"', f"{say}\nOnSubjobOk src -> say").run()
    assert content(filled) == expected
    assert counts in (None, run.messages[-1].text)


@pytest.mark.parametrize(
    "action", ["none", "create_if_missing", "drop_create", "drop_if_exists_and_create", "clear", "truncate"]
)
def test_table_actions_happen_only_if_the_load_succeeds(filled, action):
    with pytest.raises(JobError, match="cannot write to t"):
        load(filled, [f"{n},x" for n in [*range(3, 20), 3]], f'table_action="{action}"', settings=TINY).run()
    assert content(filled) == OLD
    load(filled, [], f'table_action="{action}"').run()
    assert content(filled) == (OLD if action in ("none", "create_if_missing") else [])


def test_a_failed_load_makes_no_table_and_no_file(db):
    with pytest.raises(JobError, match="cannot write to t"):
        load(db, ["1,a", "1,b"], 'table_action="create"', 'copy = tFileOutputDelimited(src, path="out.csv")').run()
    assert not Path("out.csv").exists()
    with pytest.raises(JobError, match="has no table t"):
        load(db, ["1,a"]).run()


def test_rejects_carry_the_reason(filled):
    more = 'bad = tFileOutputDelimited(load.reject, path="bad.csv")\ngood = tFileOutputDelimited(load, path="good.csv")'
    loading = load(filled, ["3,c", "1,dup", "4,", "5,e", "5,f"], more=more)
    assert len(loading.preview("load")) == 5
    assert content(filled) == OLD
    loading.run()
    assert content(filled) == [*OLD, (3, "c"), (5, "e")]
    assert read("good.csv").split() == ["id,name", "3,c", "5,e"]
    bad = rows('r = tFileInputDelimited(path="bad.csv")', "r")
    assert [(row[0], str(row[2])[:2]) for row in bad] == [(1, "23"), (4, "23"), (5, "23")]
    assert "null" in bad[1][3].lower()


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("DECIMAL(5,2)", "1.005"),
        ("INT", "abc"),
        ("INT", "1.5"),
        ("DATE", "2024-01-01 10:00:00"),
        ("VARCHAR(3)", "abcd"),
    ],
)
def test_no_value_is_cut_or_rounded(db, type, value):
    db.sql(f"CREATE TABLE t (id INT, name {type})")
    write("in.csv", f"id,name\n1,{value}\n")
    loading = db.job('src = tFileInputDelimited(path="in.csv")\nload = tDBOutput(src, connection=db, table="t")')
    if type == "VARCHAR(3)" and db.kind in ("duckdb", "sqlite"):  # they have no lengths
        loading.run()
        assert content(db) == [(1, "abcd")]
    else:
        with pytest.raises(JobError, match="name|too long"):
            loading.run()
        assert content(db) == []


def test_computed_columns_have_types(filled):
    query = filled.job("q = tDBInput(connection=db):\n    SELECT count(*) AS n, sum(id * 1.25) AS total FROM t")
    assert rows(query, "q") == [(2, Decimal("3.75"))]


def test_the_schema_of_a_table(filled):
    filled.sql("CREATE VIEW a AS SELECT name FROM t")
    assert tjob("schema", write("lib.tjob", filled.line), "connection=db").stdout == "a\nt\n"
    result = tjob("schema", write("lib.tjob", filled.line), "connection=db", "table=t")
    key = "int key" if filled.kind == "sqlite" else "int key not null"
    assert result.stdout.replace("bigint", "int") == f"schema t:\n    id: {key}\n    name: varchar not null\n"


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize("count", [3, 50_000])
def test_a_query_that_fails_late_gives_no_rows(db, count):
    query = f"q = tDBInput(connection=db):\n    SELECT n, 1 / ({count} - n) AS x FROM generate_series(1, {{}}) n"
    assert [row[0] for row in rows(db.job(query.format(count - 1)), "q")] == list(range(1, count))
    with pytest.raises(JobError, match="division by zero"):
        rows(db.job(query.format(count)), "q")


def test_values_are_bound(filled):
    query = filled.job("""
        context:
            name = "x' OR '1'='1"
            table = "t"
        found = tDBInput(connection=db):
            SELECT id, name FROM ${context.table}  -- :context.nothing; it's a comment
            WHERE (name = :context.name OR name = '${context.name}') AND name NOT LIKE '%;:context.x';
    """)
    assert rows(query, "found") == []
    assert rows(query, "found", params={"name": "two"}) == [(2, "two")]
    with pytest.raises(JobError, match="not a name"):
        rows(query, "found", params={"table": "t WHERE 1=1"})


def test_a_preview_writes_nothing(filled):
    preview = filled.job(
        "schema s:\n    id: int\ngone = tDBInput(connection=db, schema=s):\n    DELETE FROM t RETURNING id"
    )
    with pytest.raises(JobError, match="refused the query"):
        preview.preview("gone")
    assert content(filled) == OLD


def test_one_connection_reads_and_writes_in_one_subjob(db):
    load(db, [f"{n},x" for n in range(50)], 'table_action="create"').run()
    copy = db.job(
        """
        src = tDBInput(connection=db, table="t")
        moved = tMap(src):
            output out:
                id = src.id + 100
                src.name
        load = tDBOutput(moved, connection=db, table="t")
        """,
        settings=TINY,
    )
    assert len(copy.preview("src", rows=2)) == 2
    copy.run()
    assert [row[0] for row in content(db)] == [*range(50), *range(100, 150)]


def test_a_query_waits_for_the_table_that_the_job_makes(db):
    more = 'back = tDBInput(connection=db, table="t")\nsave = tFileOutputDelimited(back, path="out.csv")'
    load(db, ["1,a"], 'table_action="create"', more).run()
    assert read("out.csv").split() == ["id,name", "1,a"]


def test_a_dimension_keeps_its_history(db):
    options = 'key="id", type2="city", version="v", active="live", surrogate="sk"'
    text = f'src = tFileInputDelimited(path="in.csv")\ndim = tDBSCD(src, connection=db, table="d", {options})'
    for lines in ["1,Ann,Oslo\n2,Bob,\n", "1,Anna,Rome\n2,Bob,\n1,Anna,\n", "1,Anna,\n"]:
        write("in.csv", f"id,name,city\n{lines}")
        db.job(text).run()
    assert db.sql(
        "SELECT sk, id, name, city, v, live, scd_end IS NULL FROM d WHERE scd_start IS NOT NULL ORDER BY sk"
    ) == [
        (1, 1, "Anna", "Oslo", 1, False, False),
        (2, 2, "Bob", None, 1, True, True),
        (3, 1, "Anna", "Rome", 2, False, False),
        (4, 1, "Anna", None, 3, True, True),
    ]


@pytest.mark.parametrize("db", ["postgres", "mysql"], indirect=True)
def test_a_lost_connection_commits_nothing(filled):
    end = {"postgres": "SELECT pg_terminate_backend(pg_backend_pid())", "mysql": "KILL CONNECTION_ID()"}[filled.kind]
    more = f"end = tDBRow(load, connection=db):\n    {end}"
    with pytest.raises(JobError, match="refused the statement"):
        load(filled, ["3,c"], 'table_action="drop_create", on_error="skip"', more).run()
    assert content(filled) == OLD


def test_a_query_is_iterated_over(filled):
    looping = filled.job("""
        each = tDBInput(connection=db):
            SELECT id, name FROM t ORDER BY id
        one = tDBInput(connection=db):
            SELECT name FROM t WHERE id = :each.id
        save = tFileOutputDelimited(one, path="${each.CURRENT_ITERATION}-${each.name}.csv")
        Iterate each -> one
    """)
    assert (rows(looping, "each"), rows(looping, "one")) == (OLD, [("one",)])
    looping.run()
    assert [read(name) for name in ("1-one.csv", "2-two.csv")] == ["name\none\n", "name\ntwo\n"]


def test_a_statement_for_each_row(filled):
    write("in.csv", "id,name\n1,o'k\n")
    filled.job(
        f"{READ}set = tMysqlRow(src, connection=db):\n    UPDATE t SET name = :src.name WHERE id = :src.id"
    ).run()
    assert content(filled) == [(1, "o'k"), (2, "two")]


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("tDBCommit(connection=begin)", [(2, "two"), (3, "c")]),
        ("tDBRollback(connection=db)", OLD),
        ('tWarn(message="x")', None),
    ],
)
def test_a_transaction_spans_subjobs(filled, ending, expected):
    more = f"""
begin = tDBConnection(connection=db)
drop = tDBRow(connection=begin):
    DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 9
end = {ending}
OnSubjobOk begin -> src
OnSubjobOk src -> drop
OnSubjobOk drop -> end
"""
    if expected:
        load(filled, ["3,c"], more=more).run()
    else:
        with pytest.raises(JobError, match="never committed"):
            load(filled, ["3,c"], more=more).run()
    assert content(filled) == (expected or OLD)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_resumed_run_loads_what_was_not_committed(filled):
    more = """
begin = tDBConnection(connection=db)
gate = tFileInputDelimited(path="gate.csv"):
    x: int
end = tDBCommit(connection=db)
OnSubjobOk begin -> src
OnSubjobOk src -> gate checkpoint
OnSubjobOk gate -> end
"""
    write("job.tjob", load(filled, ["3,c"], more=more).text)
    assert "gate.csv" in tjob("run", "job.tjob").stderr
    write("gate.csv", "x\n1\n")
    result = tjob("run", "job.tjob", "--resume")
    assert content(filled) == [*OLD, (3, "c")], result.stderr


@pytest.mark.parametrize(
    ("db", "statements", "resumes"),
    [
        ("sqlite", "UPDATE t SET id = id + 10", False),
        ("sqlite", "UPDATE t SET id = id + 10; UPDATE gate SET id = 0", True),
        ("mysql", "UPDATE t SET id = id + 10; CREATE TABLE IF NOT EXISTS u (id INT); UPDATE gate SET id = 0", False),
    ],
    indirect=["db"],
)
def test_a_statement_is_never_committed_twice_by_a_resume(filled, statements, resumes):
    changing = filled.job(f"""
        begin = tWarn(message="begin")
        change = tDBRow(connection=db):
            {statements}
        gate = tDBRow(connection=db):
            DELETE FROM gate
        OnSubjobOk begin -> change checkpoint
        OnSubjobOk change -> gate
    """)
    with pytest.raises(JobError, match="gate"):
        changing.run()
    filled.sql("CREATE TABLE gate (id INT)")
    with nullcontext() if resumes else pytest.raises(JobError, match="the statements of change were committed"):
        changing.run(resume=True)
    assert content(filled) == [(11, "one"), (12, "two")]


def test_the_query_is_left_behind_without_its_values(filled):
    more = """
look = tDBInput(connection=db):
    SELECT id FROM t WHERE name = :job.name
drop = tDBRow(connection=db):
    DELETE FROM t WHERE name = :job.name
say = tWarn(message="${load.QUERY}; ${look.QUERY}; ${drop.QUERY}")
"""
    assert load(filled, ["3,c"], more=more).run().messages[-1].text.split("; ") == [
        "INSERT INTO t (id, name) VALUES (?, ?)",
        "SELECT id FROM t WHERE name = ?",
        "DELETE FROM t WHERE name = ?",
    ]


def test_a_killed_job_leaves_the_table_as_it_was(filled):
    more = """
wait = tPythonRow(load):
    import pathlib, time
    pathlib.Path("loaded").touch()
    time.sleep(60)
"""
    write("job.tjob", load(filled, ["3,c"], 'table_action="drop_create", on_error="skip"', more).text)
    with subprocess.Popen([sys.executable, "-m", "talend_nb", "run", "job.tjob"]) as process:
        try:
            wait_for(lambda: Path("loaded").exists() or process.poll() is not None)
        finally:
            process.kill()
    assert Path("loaded").exists()
    assert content(filled) == OLD


def test_an_export_runs_and_holds_no_password(filled):
    script = load(filled, ["3,c"]).export("load.py")
    assert "s3cret" not in script.read_text()
    result = python(script, env={**os.environ, "TJOB_DB_PASSWORD": "s3cret-pw"})
    assert result.returncode == 0, result.stderr
    assert content(filled) == [*OLD, (3, "c")]


def test_passwords_reach_no_message_or_export():
    use = "\nrun = tDBRow(connection=db):\n    SELECT 1"
    for declaration in ('postgres(password="s3cret", prot=1)', 'sqlalchemy(url="x://me:s3cret@h/d", prot=1)'):
        message = errors(f"connection db = {declaration}{use}")
        assert "prot" in message
        assert "s3cret" not in message
    indirect = job('context:\n    pw = "s3cret"\nconnection db = mysql(database="d", password="${context.pw}")' + use)
    assert "s3cret" not in indirect.export("x.py").read_text()


def test_mistakes_are_explained(monkeypatch):
    write("lib.tjob", 'connection local = sqlite(path="none.db")\nconnection dw = postgres(database="d")')
    assert 'Did you mean "local"' in errors('use "lib.tjob"\nt = tDBInput(connection=locl, table="t")')
    assert "none.db does not exist" in errors('use "lib.tjob"\nt = tDBInput(connection=local, table="t")')
    assert "nothing to roll back" in errors('use "lib.tjob"\nt = tDBRollback(connection=local)')
    assert not Path("none.db").exists()
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "talend_nb[postgres]" in errors('use "lib.tjob"\nt = tDBInput(connection=dw, table="t")')


def test_a_dimension_keeps_first_values_and_takes_its_moments_from_the_rows(db):
    write("in.csv", "id,born,city,scd_start\n1,x,Rome,2020-01-01 00:00:00\n1,y,Oslo,2021-01-01 00:00:00\n")
    text = """
        rows = tFileInputDelimited(path="in.csv")
        d = tDBSCD(rows, connection=db, table="d", key=["id"], type0=["born"], type2=["city"], start_from_input=true,
                   open_end="2500-01-01")
    """
    db.job(text).run()
    found = db.sql("SELECT born, city, scd_start, scd_end FROM d ORDER BY scd_start")
    assert [[str(value)[:4] for value in row] for row in found] == [
        ["x", "Rome", "2020", "2021"],
        ["x", "Oslo", "2021", "2500"],
    ]


def test_insert_ignore_with_no_key_goes_by_the_tables_own(db):
    db.sql("CREATE TABLE t (id int UNIQUE, name text)")
    write("in.csv", "id,name\n1,a\n1,b\n2,c\n")
    load = db.job("""
        rows = tFileInputDelimited(path="in.csv")
        t = tDBOutput(rows, connection=db, table="t", action="insert_ignore")
    """)
    if db.kind in ("duckdb", "sqlalchemy"):
        assert "needs a key" in str(load.check()[0])
    else:
        load.run()
        assert db.sql("SELECT * FROM t ORDER BY id") == [(1, "a"), (2, "c")]
