"""A subjob's files and tables change together."""

import os

import pytest

from talend_nb import JobError
from tests.runtime.databases.conftest import on_server
from tests.support import read, write

TEXT = """
    rows = tRowGenerator(rows=2):
        n = n
    load = tDBOutput(rows, connection=db, table="t")
    save = tFileOutputDelimited(rows, path="out/a.csv")
"""


def test_a_file_that_cannot_be_put_in_place_leaves_the_table_alone(db):
    db.sql("CREATE TABLE t (n int)")
    with pytest.raises(JobError):
        db.job(TEXT + '    spoil = tPythonRow(rows):\n        import os; os.mkdir("out/a.csv")').run()
    assert db.sql("SELECT count(*) FROM t") == [(0,)]


@pytest.mark.parametrize("kind", ["postgres", "sqlalchemy"])
def test_deferred_constraints_are_checked_before_anything_is_committed(kind, postgres_port):
    first, second = on_server(kind, postgres_port), on_server(kind, postgres_port)
    first.sql("CREATE TABLE t (n int)")
    second.sql("CREATE TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (1)")
    write("out/a.csv", "old")
    more = f'    {second.line.replace(" db ", " other ")}    more = tDBOutput(rows, connection=other, table="t")'
    with pytest.raises(JobError, match="cannot commit to other"):
        first.job(TEXT + more).run()
    assert (first.sql("SELECT count(*) FROM t"), read("out/a.csv"), os.listdir("out")) == ([(0,)], "old", ["a.csv"])
