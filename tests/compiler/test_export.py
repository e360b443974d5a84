"""An exported script holds its job, and outlives upgrades."""

import ast
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talend_nb import JobError, load
from talend_nb.compiler.export import _literal
from tests.support import job, python, read, tjob, write

RELEASED = Path(__file__).with_name("released")
LIBRARY = """
context:
    db_password = "hunter2"
connection unused = postgres(database="d", password="hunter3")
joblet large(rows):
    kept = tFilterRow(rows):
        where n > 1
    output main = kept
"""
CHILD = 'context:\n    file = ""\nsrc = tFileInputDelimited(path="${context.file}")\nback = tBufferOutput(src)'
PARENT = """
use "lib/shared.tjob"
# password="hunter4"
first = tRunJob(job="child"):
    file = 'a.csv'
big = large(first)
wide = tPivot(big):
    on k
    total = sum(n)
out = tFileOutputDelimited(wide, path="out.csv")
second = tRunJob(job="child"):
    file = 'b.csv'
other = tFileOutputDelimited(second, path="other.csv")
test login:
    context:
        db_password = "hunter5"
    expect big:
        k,n
"""


@pytest.fixture
def script(monkeypatch):
    """In a folder that has nothing else of the job."""
    write("made/lib/shared.tjob", LIBRARY)
    write("made/child.tjob", CHILD)
    write("made/daily.tjob", PARENT)
    write("made/a.csv", "k,n\nx,1\ny,2\nz,3\n")
    write("made/b.csv", "day\n25/03/2024\n")
    load("made/daily.tjob").export("j.py", workdir="made")
    shutil.rmtree("made")
    write("a.csv", "k,n\nz,5\n")
    write("b.csv", "day\n01/02/2024\n")
    monkeypatch.setenv("TJOB_DB_PASSWORD", "x")
    return "j.py"


@pytest.mark.parametrize("start", [python, lambda script: tjob("run", script)])
def test_it_holds_children_shared_files_and_what_was_inferred(script, start):
    assert (result := start(script)).returncode == 0, result.stderr
    assert (read("out.csv"), read("other.csv")) == ("y,z\n,5\n", "day\n01/02/2024\n")
    assert "daily COMPLETED" in result.stderr
    assert "hunter" not in read(script)


def test_it_is_read_without_being_executed(script):
    write(script, read(script).replace("import talend_nb", "open('executed', 'w')"))
    Path("a.csv").unlink()
    assert tjob("check", script).stdout == "daily: no errors\n"
    assert "big = large(first)" in load(script).text
    assert not Path("executed").exists()


def test_it_imports_only_the_package_and_shows_its_sql(script):
    imports = [ast.unparse(n) for n in ast.walk(ast.parse(read(script))) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports == ["import talend_nb"]
    assert "\n# SELECT" in read(script)


def test_exporting_a_script_gives_the_same_job(script):
    load(script).export("again.py")
    assert load("again.py").graph.packed == load(script).graph.packed


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("print(1)", "holds no job"),
        ("JOB = open('x')", "holds no job"),
        ("JOB = " + "[" * 10_000, "holds no job"),
        ("JOB = {'format': 1}", "is not as it was exported"),
        ("JOB = {'format': 2}", "from a newer talend_nb"),
    ],
)
def test_other_python_is_refused(source, message):
    with pytest.raises(JobError, match=message):
        load(write("x.py", source))


def test_the_context_that_it_was_exported_with_is_its_default():
    text = 'job(context="a")\ncontext a:\n    n = 1\ncontext b:\n    n = 2\nw = tWarn(message="n is ${context.n}")'
    job(text).export("j.py", context="b")
    assert "n is 2" in python("j.py").stderr
    assert "n is 1" in python("j.py", "--context", "a").stderr


@given(st.text(st.sampled_from("a\"'\\\n\r\0é\u2028 {")))
def test_any_text_comes_back_as_it_was(text):
    assert ast.literal_eval(_literal({text: [text]})) == {text: [text]}


@pytest.mark.parametrize(
    "code",
    [
        'p = tPython():\n    print("x://u:%s@h".split(":")[2][::-1])',
        'p = tJava():\n    System.out.println(new StringBuilder("x://u:%s@h".substring(6)).reverse());',
        "p = tFixedFlowInput():\n    v = reverse('x://u:%s@h'[7:])\nshow = tLogRow(p)",
    ],
)
def test_code_takes_its_secret_from_the_environment(code, monkeypatch):
    job(code % "hunter2").export("j.py")
    assert "hunter" not in read("j.py")
    assert "TJOB_P_SECRET is not set" in python("j.py").stderr
    monkeypatch.setenv("TJOB_P_SECRET", "a'b\"c")
    assert "h@c\"b'a" in python("j.py").stdout


@pytest.mark.parametrize(
    "text",
    [
        'r = tSystem(command="sh w.sh --password=hunter2;cd&ef")',
        'context:\n    db_password = "hunter2"\nw = tWarn(message="it is hunter2")',
        'p = tPython():\n    url = f"x://u:hunter2@h/{1}"',
        "t = tFixedFlowInput():\n    rows:\n        url\n        ftp://u:hunter2@h/a",
        "t = tFixedFlowInput():\n    id: int\n    pw: password\n    rows:\n        id,pw\n        1,hunter2",
    ],
)
def test_a_secret_that_cannot_be_left_out_stops_the_export(text):
    with pytest.raises(JobError, match="cannot leave it out") as failure:
        job(text).export("j.py")
    assert "hunter" not in str(failure.value)
    assert not Path("j.py").exists()


@pytest.mark.parametrize("sample", sorted(RELEASED.glob("*.txt")), ids=lambda path: path.stem)
def test_the_script_of_each_release_runs(sample, monkeypatch):
    write("a.csv", "k,n\nz,5\n")
    write("b.csv", "day\n01/02/2024\n")
    monkeypatch.setenv("TJOB_DB_PASSWORD", "x")
    assert python(shutil.copy(sample, "j.py")).returncode == 0
    assert (read("out.csv"), read("other.csv")) == ("y,z\n,5\n", "day\n01/02/2024\n")


@pytest.mark.parametrize(
    "text",
    [
        'r = tSystem(command=["sh", "-c", "PGPASSWORD=$OWN sh w.sh x"])',
        'g = tSetGlobalVar():\n    t = uuid()::varchar\nf = tFileFetch(url="http://h", path="a", token="${global.t}")'
        "\nOnSubjobOk g -> f",
        "context:\n    token: password = `env('SHOP_TOKEN', '')`\nw = tWarn(message='x')",
        "t = tFixedFlowInput():\n    pass = 'yes'\n    v = 'https://x.example/?key=home'",
        'r = tRESTClient(url="http://h", method="POST", query=["key=name"])',
        'p = tPython():\n    t = "x"\n    u = f"http://h/?token={t}", "http://h/?api_key={}".format(t)',
    ],
)
def test_a_job_without_secrets_is_exported_as_it_is(text):
    assert load(job(text).export("j.py")).text.startswith(text)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('r = tSystem(command=["sh", "-c", "PGPASSWORD=%s sh w.sh x"])', "hunter2"),
        ("r = tSystem(command=\"echo --password '%s' x\")", "correct horse hunter"),
        (
            'r = tRESTClient(url="http://h", method="POST", content=\'{"password": "%s", "a": 1}\')',
            'a\\"hunter',
        ),
        (
            'r = tRESTClient(url="http://h", method="POST", content="<a><password>%s</password></a>")',
            "hunter2",
        ),
    ],
)
def test_just_the_secret_is_cut_out(text, secret):
    assert load(job(text % secret).export("j.py")).text.startswith(text % "${env.TJOB_R_SECRET}")


@pytest.mark.parametrize(
    "text",
    [
        'context:\n    a = "%s"\n    b = "${context.a}"\n'
        'r = tRESTClient(url="http://h", method="PUT", token="${context.b}")',
        "context:\n    token = `env('T', '%s')`\nw = tWarn(message='x')",
        'w = tWarn(message="x", label="password=%s")',
        'p = tPython():\n    password: str = "%s"',
        'p = tPython():\n    globalMap["password"] = "%s"',
        'p = tPython():\n    headers = {"Authorization": "Bearer %s"}',
        'p = tJava():\n    globalMap.put("password", "%s");',
    ],
)
def test_other_places_of_a_secret(text):
    assert "hunter" not in read(job(text % "hunter2").export("j.py"))


def test_a_child_s_other_password_has_a_variable_of_its_own():
    write("child.tjob", 'context:\n    db_password = "child22"\nw = tWarn(message="x")')
    job('context:\n    db_password = "parent11"\nk = tRunJob(job="child")').export("j.py")
    assert "Set TJOB_DB_PASSWORD_2 to the value of context.db_password, in child." in read("j.py")


@pytest.mark.parametrize("password", ["x", "test"])
def test_a_password_that_is_part_of_our_words_leaves_the_tests_whole(password):
    tests = "t = tFixedFlowInput():\n    n = 1\ntest one:\n    expect t:\n        n\n        1\n"
    assert tests in load(job(f'context:\n    token = "{password}"\n{tests}').export("j.py")).text
