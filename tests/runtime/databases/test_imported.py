"""Talend's bulk, ELT, SCD and SP components, imported and run against our own servers."""

import pytest

from tests.importer.studio import Item, q, tag
from tests.runtime.databases.conftest import on_server
from tests.runtime.databases.servers import PASSWORD
from tests.support import read


@pytest.fixture(params=["Mysql", "Postgresql"])
def server(request, monkeypatch):
    kind = "mysql" if request.param == "Mysql" else "postgres"
    target = on_server(kind, port := request.getfixturevalue(f"{kind}_port"))
    name = target.sql("SELECT database()" if kind == "mysql" else "SELECT current_database()")[0][0]
    monkeypatch.setenv(f"{name.upper()}_PASSWORD", PASSWORD)
    target.vendor = request.param
    target.login = {"HOST": q("127.0.0.1"), "PORT": q(str(port)), "DBNAME": q(name), "USER": q("etl"), "PASS": "0f"}
    return target


@pytest.mark.parametrize("server", ["Mysql"], indirect=True)
@pytest.mark.parametrize(("action", "name"), [("INSERT_IGNORE", "old"), ("REPLACE", "last")])
def test_mysql_goes_by_the_tables_own_keys(server, action, name):
    server.sql("CREATE TABLE t (id int, code int UNIQUE, name text)")
    server.sql("INSERT INTO t VALUES (1, 7, 'old')")
    item = Item()
    rows = item.rows("id:Integer* code:Integer name", "2;7;new\n2;8;other\n3;7;last")
    item.add("tMysqlOutput", None, rows, TABLE=q("t"), DATA_ACTION=action, **server.login)
    item.run()
    assert server.sql("SELECT code, name FROM t ORDER BY 1") == [(7, name), (8, "other")]


def test_a_bulk_load(server):
    item = Item()
    settings = {"TABLE": q("t"), "TABLE_ACTION": "CREATE", "FILENAME": q("C:/load.txt"), "CREATE": True}
    item.add(
        f"t{server.vendor}OutputBulkExec", None, item.rows("id:Integer* name", "1;a\n2;"), **settings, **server.login
    )
    item.run()
    assert server.sql("SELECT * FROM t ORDER BY 1") == [(1, "a"), (2, None)]


def test_additional_columns_hold_sql(server):
    server.sql("CREATE TABLE t (id int, name text, two int)")
    added = [
        {"NAME": q("two"), "SQL": q("1 + 1"), "POS": "BEFORE", "REFCOL": "id"},
        {"NAME": q("name"), "SQL": q("upper(?)"), "POS": "REPLACE", "REFCOL": "name"},
    ]
    item = Item()
    item.add(
        f"t{server.vendor}Output",
        None,
        item.rows("id:Integer name", "1;o'b"),
        TABLE=q("t"),
        ADD_COLS=added,
        **server.login,
    )
    item.run()
    assert server.sql("SELECT * FROM t") == [(1, "O'B", 2)]


def test_a_dimension_with_starts_from_its_input_and_a_fixed_end(server):
    item, given = Item(), "id:Integer born name city day:Date(yyyy-MM-dd)"
    rows = item.rows(given, "1;x;a;Rome;2020-01-01\n1;y;b;Oslo;2021-01-01\n1;z;b;Oslo;2022-01-01")
    item.add(
        f"t{server.vendor}SCD", "sk:Integer id:Integer born name city since:Date till:Date v:Integer", rows,
        TABLE=q("d"), TABLE_ACTION="CREATE_IF_NOT_EXISTS", SURROGATE_KEY="sk", SK_CREATION="TABLE_MAX",
        SOURCE_KEYS=[{"NAME": "id"}],
        USE_L0=True, L0_FIELDS=[{"NAME": "born"}], USE_L1=True, L1_FIELDS=[{"NAME": "name"}], USE_L2=True,
        L2_FIELDS=[{"NAME": "city"}], L2_STARTDATE_FIELD="since", L2_STARTDATE_VALUE="INPUT_FIELD",
        L2_STARTDATE_INPUT_FIELD="day", L2_ENDDATE_FIELD="till", L2_ENDDATE_VALUE="FIXED_VALUE",
        L2_ENDDATE_FIXED_VALUE=q("2500"), USE_L2_VERSION=True, L2_VERSION_FIELD="v", **server.login,
    )  # fmt: skip
    item.run()
    found = server.sql("SELECT sk, born, name, city, since, till, v FROM d ORDER BY sk")
    assert [" ".join(map(str, row)) for row in found] == [
        "1 x b Rome 2020-01-01 00:00:00 2021-01-01 00:00:00 1",
        "2 x b Oslo 2021-01-01 00:00:00 2500-01-01 12:00:00 2",
    ]


def test_a_procedure_gives_its_out_parameter(server):
    server.sql(
        "CREATE PROCEDURE twice(IN n int, OUT m int) SET m = 2 * n"
        if server.kind == "mysql"
        else "CREATE FUNCTION twice(n int, OUT m int) AS 'SELECT 2 * n' LANGUAGE sql"
    )
    item, arguments = Item(), [{"COLUMN": "n", "TYPE": "IN"}, {"COLUMN": "m", "TYPE": "OUT"}]
    rows = item.rows("n:Integer", "4")
    item.save(
        item.add(
            f"t{server.vendor}SP", "n:Integer m:Integer", rows, SP_NAME=q("twice"), SP_ARGS=arguments, **server.login
        )
    )
    item.run()
    assert read("out.csv") == "4;8\n"


def elt(vendor, join, login, action="INSERT"):
    def entry(name, expression=None, **more):
        return tag("DBMapperTableEntries", name=name, expression=expression, **more)

    def output(name, *filters):
        return tag("OutputTables", entry("name", "c.name"), entry("total", "sum(sales.amount)"), *filters, name=name)

    group = tag("FilterEntries", expression="GROUP BY c.name", filterKind="OTHER_FILTER")
    data = tag(
        "nodeData",
        tag("InputTables", entry("amount", "context.least", operator=">"), name="sales", tableName="sales"),
        tag(
            "InputTables",
            entry("id", "sales.id", operator="=", join=True),
            tableName="customers",
            alias="c",
            joinType=join,
        ),
        output("every", group),
        output("some", tag("FilterEntries", expression="c.name IS NULL"), group),
    )
    item = Item()
    item.context(least=("Integer", "1"))
    mapper = item.add(f"tELT{vendor}Map", "", item.say('"first"'), "SUBJOB_OK", data=data, **login)
    for table in ("sales", "customers"):
        item.link(item.add(f"tELT{vendor}Input", ""), mapper, "TABLE", table, style=9)
    for name in ("every", "some"):
        item.link(
            mapper, item.add(f"tELT{vendor}Output", "name* total", DATA_ACTION=action), name, f"t_{name}", style=9
        )
    return item


def test_elt_components_become_statements(server):
    for statement in (
        "CREATE TABLE sales (id int, amount int)",
        "INSERT INTO sales VALUES (1, 1), (1, 2), (1, 3), (2, 9)",
        "CREATE TABLE customers AS SELECT 1 AS id, 'Ada' AS name",
        *(f"CREATE TABLE t_{name} (name text, total int)" for name in ("every", "some")),
    ):
        server.sql(statement)
    elt(server.vendor, "LEFT_OUTER_JOIN", server.login).run()
    assert server.sql("SELECT * FROM t_every ORDER BY total") == [("Ada", 5), (None, 9)]
    assert server.sql("SELECT * FROM t_some") == [(None, 9)]


def test_oracles_own_outer_join_and_delete():
    outcome, text = elt("Oracle", "RIGHT_OUTER_JOIN_ORACLE", {"DBNAME": q("x")}, "DELETE").outcome()
    assert outcome.status == "ready"
    assert (
        "DELETE FROM t_every WHERE EXISTS ( SELECT c.name, sum(sales.amount) FROM sales, customers c "
        "WHERE sales.amount > :context.least AND c.id(+) = sales.id GROUP BY c.name )"
    ) in " ".join(text.split())
