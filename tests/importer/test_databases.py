"""Imported database components, on SQLite; and the connections of the others, as text."""

import sqlite3

import pytest

from tests.importer.studio import Item, q
from tests.support import read

LOCAL = {"DBNAME": q("shop.db")}


def sql(script="", query="SELECT * FROM t"):
    with sqlite3.connect("shop.db") as database:
        database.executescript(script)
        return database.execute(query).fetchall()


def test_values_in_a_query_are_bound_and_its_columns_go_by_place():
    sql("CREATE TABLE t (n, name, price); INSERT INTO t VALUES (1.9, ' O''Neil ', 0.1), (5, 'other', 1)")
    item = Item()
    item.context(table="t", who="O'Neil", most=("Integer", "2"))
    query = '"select n, name, price\n  from " + context.table + " -- all\n'
    query += """  where name like '%" + context.who + "%' and n < " + context.most"""
    item.save(item.add("tSQLiteInput", "id:Integer who cost:Float", QUERY=query, TRIM_ALL_COLUMN=True, **LOCAL))
    assert "like '%${context.who}%' and n < :context.most" in item.outcome()[1]
    item.run()
    assert read("out.csv") == "1;O'Neil;0.1\n"


def test_a_query_that_java_puts_together_stays_java():
    sql("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    item = Item()
    item.context(test="n > 1")
    item.save(item.add("tSQLiteInput", "n:Integer", QUERY='"select `n` from t where " + context.test', **LOCAL))
    item.run()
    assert read("out.csv") == "2\n"


def test_an_output_uses_the_tables_names_rounds_and_goes_on_after_a_refused_row():
    sql("CREATE TABLE t (id INTEGER PRIMARY KEY, price DECIMAL(5,2) NOT NULL)")
    item = Item()
    rows = item.rows("id:Integer price:BigDecimal", "1;1.005\n2;\n1;3\n3;2.5")
    item.add("tSQLiteOutput", None, rows, TABLE=q("t"), DATA_ACTION="INSERT", **LOCAL)
    item.run()
    assert sql() == [(1, 1.01), (3, 2.5)]


def test_a_statement_that_is_refused_stops_the_job_only_if_it_dies_on_errors():
    item = Item()
    drop = item.add("tSQLiteRow", QUERY=q("DROP TABLE t"), **LOCAL)
    make = item.add("tSQLiteRow", "", drop, QUERY=q("CREATE TABLE t (n)"), DIE_ON_ERROR=True, **LOCAL)
    rows = item.rows("n:Integer", "1\n2")
    item.link(make, rows, "SUBJOB_OK")
    item.add("tSQLiteRow", None, rows, QUERY='"INSERT INTO t VALUES (" + row2.n + ")"', **LOCAL)
    assert any("no such table" in message.text for message in item.run().messages)
    assert sql() == [(1,), (2,)]


@pytest.mark.parametrize(("ending", "kept"), [("Commit", [(1, "new")]), ("Rollback", [(1, "old")])])
def test_a_connection_holds_its_transaction(ending, kept):
    sql("CREATE TABLE t (id, name); INSERT INTO t VALUES (1, 'old')")
    item = Item()
    begin = item.add("tSQLiteConnection", **LOCAL)
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": begin}
    rows = item.rows("id:Integer* name", "1;new")
    item.link(begin, rows, "SUBJOB_OK")
    item.add("tSQLiteOutput", None, rows, TABLE=q("t"), DATA_ACTION="UPDATE_OR_INSERT", DBNAME=q(""), **shared)
    item.add(f"tSQLite{ending}", "", rows, "SUBJOB_OK", CONNECTION=begin, CLOSE=True)
    item.run()
    assert sql() == kept


def test_a_component_with_its_own_connection_stays_out_of_a_held_transaction():
    item = Item()
    rows = item.rows("n:Integer", "1")
    item.link(item.add("tSQLiteConnection", **LOCAL), rows, "SUBJOB_OK")
    item.add("tSQLiteOutput", None, rows, TABLE=q("t"), TABLE_ACTION="CREATE", **LOCAL)
    item.run()
    assert sql() == [(1,)]


def test_a_lookup_is_loaded_again_for_each_row():
    sql("CREATE TABLE t (id, name); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    item = Item()
    names = item.add(
        "tSQLiteInput", "name", QUERY='"select name from t where id = " + (Integer)globalMap.get("id")', **LOCAL
    )
    lookups = [(names, "names", {}, {"lookupMode": "RELOAD", "matchingMode": "ALL_ROWS"})]
    mapper = item.map(item.rows("id:Integer", "2\n1"), {"out": ("name", {"name": "names.name"}, {})}, lookups)
    pair = '<globalMapKeysValues name="&quot;id&quot;" expression="main.id"/>'
    item.parts = [part.replace('lookupMode="RELOAD">', f'lookupMode="RELOAD">{pair}') for part in item.parts]
    item.save(mapper, by="out")
    item.run()
    assert read("out.csv") == "b\na\n"


@pytest.mark.parametrize(
    ("type", "settings", "expected"),
    [
        ("tOracleInput", {"CONNECTION_TYPE": "ORACLE_SERVICE_NAME"}, "oracle+oracledb://etl@db:1/?service_name=dw"),
        ("tMSSqlInput", {"PROPERTIES": q("instance=A;integratedSecurity=true")}, "mssql+pyodbc://etl@db\\A/dw?"),
        ("tMysqlInput", {"PROPERTIES": q("noDatetimeStringSync=true")}, 'mysql(host="db", port=1, database="dw"'),
        ("tMysqlInput", {"PROPERTIES": q("requireSSL=true")}, 'PROPERTIES="requireSSL"'),
    ],
)
def test_servers(type, settings, expected):
    item = Item()
    server = {"HOST": q("db"), "PORT": q("1"), "DBNAME": q("dw"), "USER": q("etl"), "QUERY": q("select 1")}
    item.add(type, "n", **server, **settings)
    outcome, text = item.outcome()
    assert expected in text
    assert (outcome.status == "ready") == ("PROPERTIES" not in expected)


def test_jdbc_components_are_those_of_the_database_that_their_url_names():
    sql("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    item = Item()
    item.context(file="shop")
    begin = item.add("tJDBCConnection", URL='"jdbc:sqlite:" + context.file + ".db"', DRIVER_CLASS=q("org.sqlite.JDBC"))
    rows = item.rows("n:Integer", "2")
    item.link(begin, rows, "SUBJOB_OK")
    item.add("tJDBCOutput", None, rows, TABLE=q("t"), CLEAR_TABLE=True, USE_EXISTING_CONNECTION=True, CONNECTION=begin)
    item.add("tJDBCCommit", "", rows, "SUBJOB_OK", CONNECTION=begin)
    item.run()
    assert sql() == [(2,)]
    item.add("tJDBCRow", URL=q("jdbc:other://host/db"), QUERY=q("SELECT 1"))
    assert item.blockers() == ["tJDBCRow"]


def test_a_connection_is_closed_after_its_work():
    sql("CREATE TABLE t (n)")
    item = Item()
    opened = item.add("tSQLiteConnection", AUTO_COMMIT=True, **LOCAL)
    shared = {"USE_EXISTING_CONNECTION": True, "CONNECTION": opened}
    insert = item.add("tSQLiteRow", "", opened, "SUBJOB_OK", QUERY=q("insert into t values (1)"), **shared)
    item.add("tSQLiteClose", "", insert, "SUBJOB_OK", CONNECTION=opened)
    assert "tSQLiteClose_1 = tDBClose(" in item.outcome()[1]
    item.run()
    assert sql() == [(1,)]


def test_closing_oracles_connection_commits():
    item = Item()
    opened = item.add("tOracleConnection", HOST=q("127.0.0.1"), DBNAME=q("shop"), AUTO_COMMIT=False)
    item.add("tOracleClose", "", opened, "SUBJOB_OK", CONNECTION=opened)
    outcome, text = item.outcome()
    assert not outcome.problems
    assert "tOracleClose_1 = tDBCommit(" in text
