"""What only PostgreSQL and MariaDB have: limits on columns, bulk paths, procedures, and a process to kill."""

import random
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from talend_nb import JobError, Settings
from tests.runtime.databases import servers
from tests.runtime.databases.conftest import on_server
from tests.support import TINY, errors, read, rows, tjob, wait_for, write

both = pytest.mark.parametrize("db", ["postgres", "mysql"], indirect=True)
mysql = pytest.mark.parametrize("db", ["mysql"], indirect=True)
TEXT = 'src = tFileInputDelimited(path="in.csv", separator=";"):\n    id: int\n    v: {}\n'
LOAD = 'load = tDBOutput(src, connection=db, table="t"{})\n'

EVERYWHERE = [
    ("TIME(0)", "time", "10:00:00", "10:00:00.6"),
    ("TIME(2)", "time", "10:00:00.12", "10:00:00.125"),
    ("TIME(4)", "varchar", "10:00:00.1234", "10:00:00.12345"),
    ("TIME(6)", "varchar", "10:00:00.123456", "10:00:00.1234567"),
    ("TIMESTAMP(1)", "timestamp", "2024-01-01 10:00:00.5", "2024-01-01 10:00:00.55"),
    ("TIMESTAMP(5)", "timestamp", "2024-01-01 10:00:00.12345", "2024-01-01 10:00:00.123456"),
    ("DECIMAL(60,2)", "varchar", "1" * 50 + ".25", "0.125"),
    ("DECIMAL(60,2)", "double", "1e20", "1e-7"),
    ("VARCHAR(3)", "varchar", "éa ", "abc "),
]
POSTGRES = [
    ("TIMESTAMPTZ(0)", "timestamptz", "2024-01-01 10:00:00+02", "2024-01-01 10:00:00.5+02"),
    ("TIMETZ(1)", "varchar", "10:00:00.5+02", "10:00:00.55+02"),
    ("INTERVAL(1)", "varchar", "1 day 00:00:01.5", "1 day 00:00:01.55"),
    ("MONEY", "decimal(10,3)", "1.25", "1.255"),
]
LIMITS = [
    *((kind, *case) for kind in ("postgres", "mysql", "sqlalchemy") for case in EVERYWHERE),
    *((kind, *case) for kind in ("postgres", "sqlalchemy") for case in POSTGRES),
    ("postgres", "NUMERIC(5,-2)", "int", "1200", "1234"),
    ("postgres", "NUMERIC(5,1)[]", "varchar", "{1.5}", "{1.5,2.25}"),
    ("mysql", "DOUBLE(8,2)", "double", "1.25", "1.255"),
    ("duckdb", "TIME", "varchar", "10:00:00.123456", "10:00:00.1234567"),
    ("duckdb", "TIMESTAMP_MS", "timestamp", "2024-01-01 10:00:00.123", "2024-01-01 10:00:00.1234"),
]


@pytest.mark.parametrize(("db", "column", "type", "fits", "too_fine"), LIMITS, indirect=["db"])
def test_a_value_finer_than_its_column_is_refused(db, column, type, fits, too_fine):
    db.sql(f"CREATE TABLE t (id INT, v {column})")
    write("in.csv", f"id;v\n1;{fits}\n2;{too_fine}\n")
    with pytest.raises(JobError, match='row 2: .*column "v"'):
        db.job(TEXT.format(type) + LOAD.format("")).run()
    db.job(TEXT.format(type) + LOAD.format(', on_error="skip"')).run()
    assert db.sql("SELECT id FROM t") == [(1,)]


@mysql
def test_values_of_every_length_are_read(db):
    draw = random.Random(8)
    lengths = [0, 250, 251, 65_535, 65_536, 2_000_000, *(draw.randrange(300) for _ in range(2000))]
    expected = [(n, None if n % 7 == 6 else "x" * size, draw.randbytes(size % 300)) for n, size in enumerate(lengths)]
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, a LONGTEXT, b BLOB)")
    with closing(db.connect()) as connection:
        connection.cursor().executemany("INSERT INTO t VALUES (%s, %s, %s)", expected)
    for settings in (Settings(), Settings(batch_rows=300)):
        query = db.job("q = tDBInput(connection=db):\n    SELECT a, b, id FROM t ORDER BY id", settings=settings)
        assert rows(query, "q") == [(a, b, n) for n, a, b in expected]
    huge = db.job("q = tDBInput(connection=db):\n    SELECT repeat('y', 16777216) AS a, seq FROM seq_1_to_2")
    assert rows(huge, "q") == [("y" * 16_777_216, n) for n in (1, 2)]


@mysql
def test_an_error_among_the_rows_is_raised(db):
    query = "SELECT (SELECT 1 FROM seq_1_to_2 b WHERE a.seq > 50000 OR b.seq = 1) AS x FROM seq_1_to_60000 a"
    with pytest.raises(JobError, match="more than 1 row"):
        rows(db.job(f"q = tDBInput(connection=db):\n    {query}"), "q")


@mysql
def test_a_server_that_forbids_load_data_gets_inserts(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(5))")
    write("in.csv", "id;v\n" + "".join(f"{n};é'\\{n % 10}\n" for n in [*range(20), 3]))
    db.sql("SET GLOBAL local_infile = 0")
    try:
        with pytest.raises(JobError, match="Duplicate"):
            db.job(TEXT.format("varchar") + LOAD.format(""), settings=TINY).run()
        assert db.sql("SELECT * FROM t") == []
        db.job(TEXT.format("varchar") + LOAD.format(', on_error="skip"'), settings=TINY).run()
    finally:
        db.sql("SET GLOBAL local_infile = 1")
    assert db.sql("SELECT * FROM t ORDER BY id") == [(n, f"é'\\{n % 10}") for n in range(20)]


@pytest.mark.parametrize("kind", ["postgres", "mysql"])
def test_killing_the_server_during_a_load_loses_and_doubles_nothing(kind):
    wait = """
wait = tPythonRow(load):
    import pathlib, time
    while not pathlib.Path("killed").exists():
        pathlib.Path("loading").touch()
        time.sleep(0.01)
"""
    duckdb.sql("COPY (SELECT n AS id, 'x' AS v FROM range(1, 400001) t(n)) TO 'in.parquet'")
    with (servers.postgres if kind == "postgres" else servers.mariadb)() as server:
        db = on_server(kind, server.port)
        db.sql("CREATE TABLE t (id INT, v TEXT)")
        db.sql("INSERT INTO t VALUES (0, 'old')")
        loading = 'src = tFileInputParquet(path="in.parquet")\n' + LOAD.format(', on_error="skip"')
        write("job.tjob", db.job(loading + wait).text)
        command = [sys.executable, "-m", "talend_nb", "run", "job.tjob"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                wait_for(lambda: Path("loading").exists() or process.poll() is not None)
                server.kill()
            finally:
                write("killed", "")
            message = process.communicate()[1]
        assert "cannot write to t" in message
        assert "Traceback" not in message
        server.start()
        assert db.sql("SELECT * FROM t") == [(0, "old")]
        assert tjob("run", "job.tjob").returncode == 0
        assert db.sql("SELECT count(*), count(DISTINCT id) FROM t") == [(400_001, 400_001)]


@pytest.fixture
def routines(db):
    db.sql("CREATE TABLE calls (id INT PRIMARY KEY)")
    head = "CREATE PROCEDURE price(IN n INT, INOUT total DECIMAL(20,2), OUT note TEXT, OUT seen TIMESTAMP(3))"
    steps = ["total := total * n", "note := concat('é', n)", "seen := '2024-02-29 01:02:03.456'"]
    gross = "CREATE FUNCTION gross(net DECIMAL(10,2), unit TEXT) RETURNS TEXT RETURN concat(net * 2, unit)"
    if db.kind == "postgres":
        db.sql(f"{head} LANGUAGE plpgsql AS $$ BEGIN INSERT INTO calls VALUES (n); {'; '.join(steps)}; END $$")
    else:
        db.sql(f"{head} BEGIN SELECT 1; INSERT INTO calls VALUES (n); SET {', '.join(steps)}; END")
    db.sql(gross)
    return db


@both
def test_a_procedure_for_each_row(routines):
    text = f"""{TEXT.format("decimal(20,2)")}
call = tDBSP(src, connection=db, procedure="price", parameters=["id", "inout v", "out note", "OUT seen"]):
    note: varchar
    seen: timestamp
save = tFileOutputParquet(call, path="out.parquet")
"""
    write("in.csv", "id;v\n2;12345678901234567.89\n3;\n")
    with pytest.raises(JobError, match="needs a run"):
        routines.job(text).preview("call")
    routines.job(text).run()
    seen = datetime(2024, 2, 29, 1, 2, 3, 456000)
    found = rows('p = tFileInputParquet(path="out.parquet")', "p")
    assert found == [(2, Decimal("24691357802469135.78"), "é2", seen), (3, None, "é3", seen)]
    write("in.csv", "id;v\n4;1\n2;1\n")
    with pytest.raises(JobError, match="(?i)refused the call of price: duplicate"):
        routines.job(text).run()
    assert routines.sql("SELECT id FROM calls ORDER BY id") == [(2,), (3,)]


@both
def test_a_function_with_no_input(routines):
    text = """
context:
    unit = "'); --"
call = tMysqlSP(connection=db, function="gross", parameters=["net", "unit"], result="text"):
    net = 1.25
    unit = context.unit
    text: varchar
save = tFileOutputDelimited(call, path="out.csv")
"""
    routines.job(text).run()
    assert read("out.csv") == "net,unit,text\n1.25,'); --,2.50'); --\n"
    with pytest.raises(JobError, match='in what gross gave, column "text"'):
        routines.job(text.replace("text: varchar", "text: int")).run()
    assert 'no column "nett"' in errors(routines.job(text.replace('["net"', '["nett"')).text)


@both
def test_a_procedure_with_nothing(db):
    db.sql("CREATE TABLE t (id INT)")
    db.sql(
        f"CREATE PROCEDURE tick() {'LANGUAGE sql AS $$ %s $$' if db.kind == 'postgres' else '%s'}"
        % "INSERT INTO t VALUES (1)"
    )
    db.job('call = tDBSP(connection=db, procedure="tick")').run()
    assert db.sql("SELECT id FROM t") == [(1,)]


@both
def test_a_session_has_the_zone_of_the_job(db):
    """This MariaDB has no zone tables, and one of the two rows is of another season than today."""
    mine = db.kind == "mysql"
    db.sql(f"CREATE TABLE t (id int, v {'TIMESTAMP NULL' if mine else 'timestamptz'})")
    write("in.csv", "id;v\n1;2024-01-31 23:30:00+00\n2;2024-06-30 23:30:00+00\n")
    zone = 'job(timezone="Europe/Berlin")\n'
    db.job(zone + TEXT.format("timestamptz") + LOAD.format("")).run()
    seconds = "UNIX_TIMESTAMP(v)" if mine else "extract(epoch FROM v)"
    assert db.sql(f"SELECT {seconds} FROM t ORDER BY id") == [(1706743800,), (1719790200,)]
    back = db.job(
        f"{zone}q = tDBInput(connection=db):\n    SELECT {'v' if mine else 'v::timestamp'} FROM t ORDER BY id"
    )
    assert rows(back, "q") == [(datetime(2024, 2, 1, 0, 30),), (datetime(2024, 7, 1, 1, 30),)]


@mysql
def test_a_check_writes_no_file_on_the_server(db):
    target = Path("out.txt").absolute()
    assert "writes a file" in errors(f"{db.line}q = tDBInput(connection=db):\n    SELECT 1 INTO OUTFILE '{target}'")
