"""`tjob import`: what it finds, writes, shares, withholds and reports."""

import json
import random
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from talend_nb import JobError, load
from talend_nb.cli import main
from talend_nb.importer.importing import import_jobs
from tests.importer.studio import Item, context, q, store, tag
from tests.support import read, write

ROUTINE = """package routines;
public class Money {
    private static final int CENTS = 100;
    /** In cents. */
    public static int cents(int amount) { return twice(amount) * CENTS / 2; }
    public static int twice(int amount) {
        return amount * 2;
    }
    public static String odd(String text) { return new java.util.HashMap<String, String>().get(text); }
}"""


def copying(source="in.csv", target="out.csv", **settings):
    item = Item()
    item.save(item.read(source, "id:Integer name", **settings), target)
    return item


def imported(source="shop", *flags):
    assert main(["import", source, "jobs", "--report", "report.json", *flags]) == 0
    return {job["source"]: job for job in json.loads(read("report.json"))["jobs"]}


def everything_written():
    return "".join(read(path) for path in [*Path("jobs").rglob("*.tjob"), Path("report.json")])


def test_only_the_newest_version_outside_the_recycle_bin_is_imported():
    for version in ("0.9", "0.10"):
        copying(target=f"{version}.csv").store("load", version, "shop/process/daily")
    copying().store("old", deleted=True)
    assert imported() == {
        "process/daily/load_0.10.item": {
            "source": "process/daily/load_0.10.item",
            "file": "daily/load.tjob",
            "status": "ready",
            "problems": [],
        }
    }
    assert "0.10.csv" in read("jobs/daily/load.tjob")


def test_an_export_zip_gives_what_its_folder_gives():
    copying().store()
    imported()
    from_folder = read("jobs/job.tjob")
    shutil.rmtree("jobs")
    assert list(imported(shutil.make_archive("export", "zip", ".", "shop"))) == ["shop/process/job_0.1.item"]
    assert read("jobs/job.tjob") == from_folder


def test_a_default_namespace_and_forbidden_characters_are_read(capsys):
    item = Item()
    item.say('"aCONTROLb".length()')
    xml = item.xml("ProcessType").replace("xmlns:talendfile", "xmlns").replace("CONTROL", "&#x1B;")
    assert main(["run", str(write("job.item", xml))]) == 0
    assert capsys.readouterr().out == "3\n"


def test_names_layout_notes_and_comments_come_along():
    item = copying(LABEL="<b>Orders</b> __FILENAME__", COMMENT="From the shop.")
    item.parts.append(tag("note", text="Runs at night.\nAsk first.", posX=150, posY=90))
    item.store(purpose="Copies the orders")
    imported()
    text = read("jobs/job.tjob")
    assert text.startswith("# Copies the orders\n")
    assert "# Runs at night.\n# Ask first.\n# From the shop.\ntFileInputDelimited_1 = " in text
    assert 'label="Orders in.csv"' in text
    assert text.endswith("layout:\n    tFileInputDelimited_1 = 0, 0\n    tFileOutputDelimited_1 = 200, 0\n")


def test_what_cannot_be_translated_stays_in_its_place_and_is_ranked(capsys):
    for label in ("one", "two"):
        item = Item()
        item.save(item.add("tMongoDBInput", "name", COLLECTION=q("people"), PASS="scrambled"))
        item.store(label)
    copying(RANDOM=True).store("three")
    store("shop/process/four_0.1.item", "<talendfile:ProcessType")
    jobs = {Path(source).name[:-9]: job for source, job in imported().items()}
    assert {name: job["status"] for name, job in jobs.items()} == dict.fromkeys(jobs, "partial") | {"four": "failed"}
    assert [(one["what"], one["where"]) for one in jobs["one"]["problems"]] == [
        ("tMongoDBInput", "tMongoDBInput_1, line 3")
    ]
    assert [one["what"] for one in jobs["three"]["problems"]] == ["tFileInputDelimited: RANDOM"]
    assert '    COLLECTION = "people"\n    PASS = (not imported)\n' in read("jobs/one.tjob")
    ranking = capsys.readouterr().out
    assert ranking.index("    2      2  tMongoDBInput") < ranking.index("tFileInputDelimited: RANDOM")
    job = load("jobs/one.tjob")
    assert [link.target for link in job.graph.links] == ["tFileOutputDelimited_1"]
    assert "Talend's tMongoDBInput could not be imported" in str(job.check()[0])


def test_paths_are_mapped_in_settings_contexts_and_code():
    write("data/in.csv", "1;a\n")
    item = copying("c:\\Users\\Ada\\in.csv", FILENAME='"c:\\\\Users\\\\Ada\\\\in.csv"')
    item.save(item.read("", "id name", FILENAME='context.folder + "in.csv"'), "C:/Users/Adam/no.csv", ACTIVATE=False)
    item.context(folder="C:/Users/Ada/")
    item.store()
    imported("shop", "--map-path", "C:/Users/Ada=data")
    load("jobs/job.tjob").run()
    assert read("out.csv") == "1;a\n"
    assert 'folder = "data/"' in read("jobs/job.tjob")


def test_no_password_is_imported(capsys):
    item = Item()
    item.context(dw_Login="etl", dw_Password=("Password", "hush1"), api_token="hush2", url="ftp://me:hush3@host/")
    server = {"HOST": q("db"), "PORT": q("5432"), "DBNAME": q("sales"), "QUERY": q("select 1")}
    item.add("tPostgresqlInput", "n:Integer", USER=q("etl"), PASS=q("hush4"), **server)
    item.add("tMysqlInput", "n:Integer", USER="context.dw_Login", PASS="hush5", **server)
    blob = json.dumps({"login": {"password": {"storedValue": "hush6"}, "user": {"storedValue": "ada"}}})
    item.add("tSalesforceInput", "n", PROPERTIES=blob, HEADERS=[{"NAME": q("Authorization"), "VALUE": q("hush7")}])
    item.store()
    imported()
    text = everything_written()
    assert "hush" not in text + (console := capsys.readouterr().out)
    assert "password=`env('SALES_PASSWORD')`" in text
    assert 'password="${context.dw_Password}"' in text
    assert "login.user = ada" in text
    assert "API_TOKEN, DW_PASSWORD, SALES_PASSWORD, URL" in console


def test_the_repository_becomes_shared_files(capsys):
    namespace = 'xmlns:TalendMetadata="metadata"'
    store("shop/context/places_0.1.item", context("Default", {"folder": "data"}, element="ContextType"), id="_places")
    table = tag("ownedElement", tag("feature", label="id", talendType="id_Integer"), label="metadata")
    store("shop/metadata/orders_0.1.item", f"<XMI {namespace}><TalendMetadata:File/>{table}</XMI>", id="_orders")
    server = '<TalendMetadata:DatabaseConnection ProductId="SQLITE" FileFieldName="shop.db"/>'
    store("shop/metadata/local_0.1.item", f"<XMI {namespace}>{server}</XMI>", id="_local")
    store("shop/code/routines/Money_0.1.item", ROUTINE)
    for label, folder in (("fresh", "data"), ("stale", "older")):
        item = Item()
        item.context(group="_places", folder=folder)
        origin = {"SCHEMA__SCHEMA_TYPE": "REPOSITORY", "SCHEMA__REPOSITORY_SCHEMA_TYPE": "_orders - metadata"}
        source = item.read("", "id:Integer", FILENAME='context.folder + "/in.csv"', **origin)
        mapper = item.map(source, {"out": ("cents:Integer", {"cents": "Money.cents(main.id)"}, {})})
        target = {"DBNAME": q("shop.db"), "TABLE": q("t"), "TABLE_ACTION": "CREATE"}
        item.add("tSQLiteOutput", None, mapper, "out", PROPERTY__REPOSITORY_PROPERTY_TYPE="_local", **target)
        item.store(label, folder="shop/process/daily")
    assert {job["status"] for job in imported().values()} == {"ready"}
    uses = [line[19:-6] for line in read("jobs/daily/fresh.tjob").splitlines() if line.startswith("use")]
    assert sorted(uses) == ["connections/local", "contexts/places", "routines/Money", "schemas/orders"]
    assert 'context:\n    folder = "older"' in read("jobs/daily/stale.tjob")
    assert "# routine Money.odd(" in read("jobs/repository/routines/Money.tjob")
    write("data/in.csv", "3\n")
    load("jobs/daily/fresh.tjob").run()
    assert sqlite3.connect("shop.db").execute("SELECT * FROM t").fetchall() == [(300,)]


def test_a_joblet_is_shared_by_the_jobs_that_use_it():
    joblet = Item()
    rows = joblet.add("INPUT", "n:Integer", element="jobletNodes")
    mapper = joblet.map(rows, {"out": ("n:Integer", {"n": "main.n * 2"}, {})})
    joblet.add("OUTPUT", None, mapper, "out", element="jobletNodes")
    store("shop/joblets/Doubler_0.1.item", joblet.xml("talendfile:JobletProcess"))
    item = Item()
    item.save(item.add("Doubler", "n:Integer", item.rows("n:Integer", "21")))
    item.run()
    assert read("out.csv") == "42\n"
    Path("out.csv").unlink()
    imported()
    assert 'use "repository/joblets/Doubler.tjob"' in read("jobs/job.tjob")
    load("jobs/job.tjob").run()
    assert read("out.csv") == "42\n"


def test_files_that_were_edited_are_not_replaced_unasked(capsys):
    copying().store()
    imported(), imported()
    write("jobs/job.tjob", "# mine")
    assert main(["import", "shop", "jobs"]) == 1
    assert ("--force" in capsys.readouterr().err, read("jobs/job.tjob")) == (True, "# mine")
    imported("shop", "--force")
    assert "tFileInputDelimited" in read("jobs/job.tjob")


@pytest.mark.parametrize(
    ("source", "words"), [("none", "does not exist"), (".", "no Talend job"), ("a.txt", "zip file")]
)
def test_what_is_no_workspace_gets_a_message(source, words):
    write("a.txt", "text")
    with pytest.raises(JobError, match=words):
        import_jobs(Path(source), Path("jobs"))


def test_a_damaged_item_gives_a_report_and_never_a_traceback():
    item = Item()
    item.context(n=("Integer", "1"))
    source = item.read("in.csv", "id:Integer day:Date(dd/MM/yyyy)", HEADER="context.n", LIMIT="5")
    out = ("id:Integer", {"id": "main.id + 1"}, {"expressionFilter": "main.id > 0"})
    mapper = item.map(source, {"out": out}, [(item.rows("id:Integer", "1"), "other", {"id": "main.id"}, {})])
    unique = item.add("tUniqRow", None, mapper, "out", UNIQUE_KEY=[{"SCHEMA_COLUMN": "id", "KEY_ATTRIBUTE": True}])
    item.add("tMysqlOutput", None, item.add("tUnite", after=unique), DBNAME=q("d"), TABLE=q("t"))
    item.link(
        source,
        item.add("tSQLiteRow", DBNAME=q("d"), QUERY=q("delete from ") + " + context.n"),
        "RUN_IF",
        CONDITION="true",
    )
    pieces, chance = item.xml().split('"'), random.Random(7)
    odd = [
        "",
        "true",
        "-1",
        "&quot;",
        "a&#10;b",
        "${x}",
        "`",
        "(",
        "a:b",
        "tMap_1",
        "ITERATE",
        "8",
        "9" * 40,
        *pieces[1::2],
    ]
    for number in range(150):
        changed = list(pieces)
        for place in chance.sample(range(9, len(pieces), 2), 4):
            changed[place] = chance.choice(odd[:13] if chance.random() < 0.6 else odd)
        store(f"shop/process/job{number}_0.1.item", '"'.join(changed))
    assert {job["status"] for job in imported().values()} >= {"ready", "partial"}


def test_passwords_that_are_written_out_in_code_reach_no_file():
    item = Item()
    code = """
        String dbPassword = "hush-1"; // or password=hush-2
        globalMap.put("api_token", "hush-3");
        java.sql.DriverManager.getConnection("jdbc:x://h/d?user=u&password=hush-4", "u", "hush-5");
        System.out.println(Vault.open());
    """
    item.add("tJava", CODE=code)
    item.add("tSystem", COMMAND=q("mysqldump -u root -phush-6 shop"))
    item.add("tSetGlobalVar", VARIABLES=[{"KEY": q("password"), "VALUE": q("hush-7")}])
    item.add(
        "tUnknown", HEADERS=[{"NAME": q("AccountKey"), "VALUE": q("hush-8")}], URL=q("ftp://u:hush-9@h/?key=hush-0")
    )
    item.store()
    routine = (
        'package routines; class Vault { static String SECRET = "hush-a"; static String open() { return SECRET; } }'
    )
    store("shop/code/routines/Vault_0.1.item", routine)
    report = import_jobs(Path("shop"), Path("jobs"))
    texts = [report.as_json(), str(report), *(path.read_text() for path in Path("jobs").rglob("*.tjob"))]
    assert re.findall(".*hush.*", "".join(texts)) == []
    assert {"VAULT_SECRET_1", "TSYSTEM_1_SECRET"} <= report.secrets
