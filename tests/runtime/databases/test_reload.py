"""Lookups that are loaded again for each row or key."""

import pytest

from talend_nb import JobError
from tests.notebook.editor.editing import edit, editor_of
from tests.support import TINY, errors, job, python, read, rows, tjob, write

ORDERS = 'orders = tFileInputDelimited(path="in.csv"):\n    id: int\n    who: int\n'
JOB = f"""{ORDERS}
people = tDBInput(connection=db):
    SELECT n, name FROM people WHERE id = :global.who ORDER BY n
named = tMap(orders):
    lookup people({{}}):
        set global.who: int = orders.who
        {{}}
    output out:
        orders.id
        people.name
save = tFileOutputDelimited(named, path="out.csv")
"""
sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
def people(db):
    db.sql("CREATE TABLE people (id INT, n INT, name VARCHAR(9))")
    db.sql("INSERT INTO people VALUES (1, 1, 'Ann'), (2, 2, 'Bob'), (2, 3, 'Bo')")
    write("in.csv", "id,who\n1,2\n2,1\n3,9\n4,2\n5,\n")
    return db


@pytest.mark.parametrize(("reload", "loaded"), [("each_row", 5), ("each_key", 3)])
def test_each_row_gets_its_own_load(people, reload, loaded):
    text = JOB.format(f'reload="{reload}"', "")
    expected = [(1, "Bob"), (1, "Bo"), (2, "Ann"), (3, None), (4, "Bob"), (4, "Bo"), (5, None)]
    assert rows(people.job(text), "named") == expected
    assert rows(people.job(text.replace("who: int =", "who =")), "named") == expected
    assert rows(people.job(text), "people") == []
    run = people.job(text, settings=TINY).run()
    assert read("out.csv").split()[1:] == [f"{id},{name or ''}" for id, name in expected]
    assert run.counts["people"] == loaded


@sqlite
@pytest.mark.parametrize(
    ("options", "line", "expected"),
    [
        ('match="last", join="inner"', "", [(1, "Bo"), (2, "Ann"), (4, "Bo")]),
        ('join="inner"', "n = orders.id - 1", [(2, "Ann"), (4, "Bo")]),
        ('match="first", join="inner"', "on people.n >= orders.id - 1", [(1, "Bob"), (2, "Ann"), (4, "Bo")]),
        ('match="last", join="inner"', "on people.n > orders.id", [(1, "Bo")]),
        ('match="all", join="inner"', "where people.n = 2", [(1, "Bob"), (4, "Bob")]),
        ('match="unique"', "", None),
        ('match="unique"', "on people.n > 0", None),
    ],
)
def test_it_matches_as_any_lookup_does(people, options, line, expected):
    mapping = people.job(JOB.format(f'reload="each_key", {options}', line))
    if expected:
        assert rows(mapping, "named") == expected
    else:
        with pytest.raises(JobError, match="differing rows"):
            rows(mapping, "named")


@pytest.mark.parametrize("reload", ["each_row", "each_key"])
def test_a_row_finds_what_the_row_before_inserted_and_a_failure_undoes_all(people, reload):
    text = f"""{ORDERS}
known = tDBInput(connection=db):
    SELECT id FROM people WHERE id = :global.who
check = tMap(orders):
    lookup known(reload="{reload}", join="inner", match="first"):
        set global.who: int = orders.who
    output new(catch="lookup"):
        id = orders.who
        n = orders.id + CAST(if(orders.id = 0, 'x', '0') AS int)
add = tDBOutput(check.new, connection=db, table="people")
"""
    write("in.csv", "id,who\n1,7\n2,7\n3,8\n0,9\n")
    with pytest.raises(JobError, match="x"):
        people.job(text, settings=TINY).run()
    assert people.sql("SELECT id FROM people WHERE id > 2") == []
    write("in.csv", "id,who\n1,7\n2,7\n3,1\n4,8\n5,7\n6,8\n")
    people.job(text, settings=TINY).run()
    assert people.sql("SELECT id, n FROM people WHERE id > 2 ORDER BY id") == [(7, 1), (8, 4)]


@sqlite
def test_no_rows_and_an_export(people):
    mapping = people.job(JOB.format('reload="each_row", match="first"', ""))
    assert python(mapping.export("job.py")).returncode == 0
    assert read("out.csv").split() == ["id,name", "1,Bob", "2,Ann", "3,", "4,Bob", "5,"]
    write("in.csv", "id,who\n")
    assert rows(mapping, "named") == []


@sqlite
def test_a_job_test_replaces_what_is_reloaded(people):
    tested = (
        JOB.format('reload="each_row", match="last"', "")
        + """
test replaced:
    given people:
        n,name
        1,X
    expect named:
        id,name
        1,X
        2,X
        3,X
        4,X
        5,X
"""
    )
    result = tjob("test", write("job.tjob", people.job(tested).text))
    assert result.returncode == 0, result.stdout + result.stderr


def test_files_chained_lookups_and_java():
    write("in.csv", "id,who\n1,1\n2,2\n3,1\n")
    write("kinds.csv", "who,kind\n1,a\n")
    write("a.csv", "n,label\n1,one\n3,three\n")
    text = f"""{ORDERS}
kinds = tFileInputDelimited(path="kinds.csv")
labels = tFileInputDelimited(path="${{global.kind}}.csv"):
    n: int
    label: varchar
own = tFilterRow(labels, expressions="java"):
    where n == (Integer) globalMap.get("id")
named = tMap(orders):
    lookup kinds(join="inner"):
        who = orders.who
    lookup own(reload="each_row"):
        set global.kind = kinds.kind
        set global.id = orders.id
    output out:
        label = upper(own.label)
        current = global.id + 1
"""
    assert rows(job(text), "named") == [("ONE", 2), ("THREE", 4)]
    [error] = job(text + "show = tLogRow(labels)").check()
    assert "line 11: named reloads a lookup whose rows also go elsewhere, to show" in str(error)
    editor = editor_of(text)
    tried = editor.try_expression(node="named", table="lookup:own", expression="global.id = orders.id + 1")
    assert tried["rows"] == [("1", "2"), ("3", "4")]
    changed = edit(
        editor, "set_clause", node="named", table="lookup:own", keyword="set", index=1, expression="global.id = 3"
    )
    assert rows(changed, "named") == [("THREE", 4), ("THREE", 4)]
    assert "is loaded once" in errors(text.replace('reload="each_row"', ""))
