"""A secret reaches no message, log, preview or export, and masking changes no data."""

import sqlite3
from pathlib import Path

import pytest

from talend_nb import JobError
from talend_nb.secrets import places, scrubbed
from tests.support import errors, job, python, read, write

SECRET = "Zq7hunter'K9 x/é"
PLAIN = "Zq7hunterK9x"
CONTEXT = "context:\n    pw: password = `env('PW')`\n"
ROWS = 'src = tFileInputDelimited(path="in.csv"):\n    id: int\n    pw: password\n'


@pytest.fixture(autouse=True)
def _given(monkeypatch):
    monkeypatch.setenv("PW", SECRET)
    write("in.csv", f"id,pw\n1,{SECRET}\n2,{SECRET}\n")


def all_said(text, capsys):
    """What a check and a run of the job say, and all that they leave on disk."""
    said = errors(text)
    try:
        said += str(job(text).run().messages)
    except JobError as error:
        said += f"{error} {error.args}"
    kept = [path.read_bytes().decode(errors="replace") for path in Path(".tjob").rglob("*") if path.is_file()]
    return said + "".join(capsys.readouterr()) + "".join(kept)


@pytest.mark.parametrize(
    "step",
    [
        "tAggregateRow(src):\n    p = first(pw)\n    n = count(pw)",
        "tAggregateRow(src):\n    p = list(pw)\n    q = upper(max(pw))\n    r = histogram(pw)",
        "tAggregateRow(src):\n    by k = lower(pw)\n    r = arg_max(pw, id)",
        "tMap(src):\n    var:\n        l = [pw]\n    output o:\n        a = Var.l[1]\n        b = {'x': pw}\n"
        "        c = encode(pw)\n        d = lag(pw) over ()\n        e: json = to_json(pw)",
        "tSQL(src):\n    SELECT pw AS other, upper(pw), [pw] AS l FROM src",
        "tSQL(src):\n    WITH a AS (SELECT reverse(pw) AS r FROM src) SELECT reverse(r) AS back FROM a",
        "tSQL(src):\n    SELECT 'x' AS v UNION ALL SELECT pw FROM src",
        "tSQL(src):\n    SELECT to_json(s) AS whole FROM src AS s",
        "tSQL(src):\n    SELECT pw::int AS n FROM src",
        'tExtractDelimitedFields(src, column="pw", separator="/"):\n    a: varchar\n    b: varchar',
        'tExtractDelimitedFields(src, column="pw", separator="/"):\n    a: int\n    b: varchar',
        'tNormalize(src, column="pw", separator=" ")',
        'tDenormalize(src, column="pw")',
        "tConvertType(src):\n    pw: int",
        'tPythonRow(src, columns=["x: varchar"]):\n    df["x"] = df["pw"].str.lower()',
        'tPythonRow(src):\n    int(df["pw"][0])',
    ],
)
def test_what_is_made_from_a_password_column_is_one_too(step, capsys):
    text = f"{ROWS}made = {step}\nshow = tLogRow(made)"
    assert errors(text) == ""
    assert "hunter" not in all_said(text, capsys).lower()


def test_masking_leaves_counts_and_data_alone():
    text = (
        f"{ROWS}g = tAggregateRow(src):\n    n = count(pw)\n    all = list(pw)\no = tFileOutputJSON(g, path='o.json')"
    )
    assert job(text).preview("g").to_dict("records") == [{"n": 2, "all": "********"}]
    job(text).run()
    assert read("o.json").count("hunter") == 2
    counted = f"{ROWS}q = tSQL(src):\n    SELECT count(*) AS n, max(id) AS top FROM src"
    assert job(counted).preview("q").to_dict("records") == [{"n": 2, "top": 2}]


@pytest.mark.parametrize(
    "text",
    [
        CONTEXT
        + '    url = "pwd=${context.pw}"\n    more = `upper(context.url)`\nw = tWarn(message="${context.more}")',
        CONTEXT + '    url = "u;${context.pw}"\nx = tFixedFlowInput():\n    v = context.url\nl = tLogRow(x)',
        CONTEXT + 'a = tFileInputDelimited(path="no/${context.pw}.csv")',
        CONTEXT + "a = tFileInputDelimited(path=`'no/' || upper(context.pw)`):\n    id: int",
        CONTEXT + "w = tWarn(message=`url_encode(context.pw)`)",
        f'connection c = postgres(database="d", pasword="{PLAIN}")\nq = tDBInput(connection=c, table="t")',
        f'connection c = postgres(database="d",\n    kennung="{PLAIN}")',
        f'connection c = postgres("{PLAIN}")',
        f'context:\n    pw: pasword = "{PLAIN}"',
        f'm = tSendMail(host="127.0.0.1", passwrd="{PLAIN}")',
        f'f = tFileFetch(url="http://127.0.0.1:9/a?pwd={PLAIN}", path="a", retries=0)',
        f'w = tSystem(command=["sh", "-c", "echo $PGPASSWORD"], environment=["PGPASSWORD={PLAIN}"])',
        f'context:\n    api_token = "{PLAIN}"\nd = tContextDump()\nl = tLogRow(d)',
        f'context:\n    dsn = "Server=x;Pwd={PLAIN};"\nw = tDie(message="${{context.dsn}}")',
    ],
)
def test_no_message_has_a_secret(text, capsys):
    said = all_said(text, capsys)
    assert said
    assert "hunter" not in said.lower()


@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_a_database_does_not_echo_a_password(on_error, capsys):
    with sqlite3.connect("x.db") as database:
        database.execute("CREATE TABLE t (id int, pw int)")
    text = (
        f'connection c = sqlite(path="x.db")\n{ROWS}o = tDBOutput(src, connection=c, table="t", on_error="{on_error}")'
    )
    said = all_said(text, capsys)
    assert 'holds "********"' in said
    assert "hunter" not in said


@pytest.mark.parametrize(
    "text",
    [
        'w = tSystem(command=["true"], environment=["LANG=C", "PGPASSWORD=%s"])',
        'w = tSystem(command=["mysql", "-u", "etl", "-p%s"])',
        'w = tSystem(command="curl -u etl:%s http://127.0.0.1:9")',
        'w = tSystem(command=["load", "--password", "%s"])',
        'w = tSystem(command=["curl", "-H", "Authorization: Bearer %s"])',
        'f = tFileFetch(url="http://127.0.0.1:9/a?x=1&pwd=%s", path="a")',
        "f = tFileFetch(url=`'http://127.0.0.1:9/a?sig=%s&d=' || job.name`, path=\"a\")",
        'connection c = sqlalchemy(url="mssql:///?odbc=Uid=a;Pwd=%s")\nr = tDBRow(connection=c):\n    SELECT 1',
        'connection c = sqlalchemy(url="postgresql://h/d?password=%s")\nr = tDBRow(connection=c):\n    SELECT 1',
        "connection c = sqlite(path=\"x\")\nr = tDBRow(connection=c):\n    CREATE USER a PASSWORD '%s'",
        'context:\n    dsn = "host=h user=u password=%s"\nw = tWarn(message="x")',
        'context:\n    k = "%s"\nf = tFileFetch(url="http://127.0.0.1:9", path="a", token="${context.k}")',
        'context:\n    k = "%s"\nf = tFileCopy(path="sftp://u:${context.k}@127.0.0.1/a", destination="a")',
        'z = tFileUnarchive(path="a.zip", directory="d", password="%s")',
        'p = tPython():\n    password = "%s"',
        'r = tRESTClient(url="http://127.0.0.1:9", method="POST", body=\'{"password": "%s"}\'):\n    id: int',
    ],
)
def test_an_export_leaves_out_what_is_written(text):
    script = read(job(text % PLAIN).export("j.py"))
    assert "hunter" not in script
    assert "Set TJOB_" in script


def test_the_script_takes_it_from_the_environment(monkeypatch):
    command = '["sh", "-c", "echo $DB_PASSWORD $LANG > seen"]'
    job(f'w = tSystem(command={command}, environment=["DB_PASSWORD={PLAIN}", "LANG=C"])').export("j.py")
    monkeypatch.setenv("TJOB_W_SECRET", "other")
    assert python("j.py").returncode == 0
    assert read("seen") == "other C\n"


@pytest.mark.parametrize(
    "text",
    [
        "https://shop.example:8443?mail=ann@example.org",
        "https://shop.example:8443/a@b",
        "https://x.example/?keyword=shoes&author=ann",
        "UPDATE t SET token=s.token",
        "token_url=https://x.example",
        "key: value",
        "PGPASSWORD=${context.pw}",
        "--password-file x",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert scrubbed(text) == text


def test_a_long_text_is_searched_in_linear_time():
    for piece in ("a=b;", "a=b ", "token", "?key", "x://a:", "mysql ", "user ", '"pwd', "a b;"):
        assert len(places(piece * 20_000 + " pwd")) <= 1


@pytest.mark.parametrize("url", ["https://shop.example:8443?mail=ann@example.org", "ftp://ann:open@example.org/a"])
def test_a_checkpoint_masks_no_data(url):
    text = (
        f"g = tSetGlobalVar():\n    url = '{url}'\nsrc = tFileInputDelimited(path='late.csv'):\n    id: int\n"
        "m = tMap(src):\n    output o:\n        url = global.url\no = tFileOutputDelimited(m, path='out.csv')\n"
        "OnSubjobOk g -> src checkpoint"
    )
    with pytest.raises(JobError, match="late.csv"):
        job(text).run()
    write("late.csv", "id\n1\n")
    job(text).run(resume=True)
    assert read("out.csv") == f"url\n{url}\n"


def test_a_password_in_the_wrong_place_is_not_repeated(capsys):
    write("in.csv", f"1,{PLAIN}\n2,other\n")
    assert PLAIN not in all_said(ROWS, capsys)
    assert PLAIN not in errors(f'connection c = postgres(host="h", user="u", database="d", password=`{PLAIN}`)')
