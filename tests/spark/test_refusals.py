"""What is decided before Spark starts. Nothing here needs Java."""

import re
import runpy

import pytest

from talend_nb import JobError
from talend_nb.compiler.spark import OF_THE_RUN, OPTIONS, STEERING
from talend_nb.components.options import options_of
from talend_nb.components.registry import find
from talend_nb.spark.expressions import aggregates, functions
from tests.samples import write_samples
from tests.spark.support import lines_of
from tests.support import ROOT, job, python, read, tjob, write

ORDERS = 'orders = tFileInputDelimited(path="orders.csv")\n'


def mapped(line, options=""):
    return f"m = tMap(orders{options}):\n    output out:\n        a = id + 1\n        {line}\n        z = upper('a')"


REFUSED = [
    (mapped("b = 1 + levenshtein(id::varchar, 'a')"), "the function levenshtein", "levenshtein"),
    (mapped("where bit_count(id) > 1"), "the function bit_count", "bit_count"),
    (mapped("b = id::utinyint"), "the type utinyint", "id::utinyint"),
    (mapped("b = ntile(2) over ()"), "the window function ntile", "ntile"),
    (mapped("b = sum(id) over (order by id range 1 preceding)"), "this frame", "range"),
    (mapped("b = Numeric.sequence('s', 1, 1)"), "a sequence", "Numeric.sequence('s', 1, 1)"),
    ("t = tAggregateRow(orders):\n    n = count(*)\n    m = 1 + mode(id)\n    k = min(id)", "aggregate mode", "mode"),
    ("t = tAggregateRow(orders):\n    m = first(id order by amount)", "first with ORDER BY", "first"),
    (
        "t = tJoin(orders, orders as o, match='last'):\n    on regexp_matches(o.id::varchar, orders.id::varchar)",
        "regexp_matches in the condition of a lookup",
        "regexp_matches",
    ),
    (
        'again = tFileInputDelimited(path="orders.csv")\nm = tMap(orders):\n    lookup again(reload="each_key"):\n'
        "        id = orders.id\n    output out:\n        again.id",
        "tMap with reload=",
        'reload="each_key"',
    ),
    ("q = tSQL(orders):\n    FROM orders", "tSQL", "tSQL"),
    ('s = tFileOutputDelimited(orders, path="a.csv", split_every=2)', "with split_every=", "split_every=2"),
    ('s = tFileOutputParquet(orders, path="sftp://127.0.0.1/a")', "cannot use sftp://", '"sftp://127.0.0.1/a"'),
    (
        'routine R.f(n: bigint) -> int (language="python"):\n    return n\n' + mapped("b = R.f(id)"),
        "written in Python",
        "R.f(id)",
    ),
    ("r = tJavaRow(orders):\n    System.out.println(input_row.id);", "Spark cannot run", None),
]


@pytest.mark.parametrize(("text", "message", "place"), REFUSED, ids=[message for _, message, _ in REFUSED])
def test_what_is_not_in_the_tables_is_refused_at_its_place(text, message, place):
    write_samples()
    component = re.findall(r"(?m)^(\w+) = t", text)[-1]
    made = job(f"{ORDERS}{text}\nshow = tLogRow({component})")
    assert made.check() == []
    error = made.check(engine="spark")[0]
    assert message in error.message
    assert error.span.text == (place or error.span.text)
    with pytest.raises(JobError, match=message):
        made.run(engine="spark")


def test_previews_and_the_run_itself_need_no_spark():
    write_samples()
    write("settings.csv", "key,value\nleast,5\n")
    text = """
        context:
            least: int = 0
        pairs = tFileInputDelimited(path="settings.csv")
        load = tContextLoad(pairs)
        tell = tWarn(message="least is ${context.least}")
        caught = tLogCatcher()
        log = tFileOutputDelimited(caught, path="log.csv", append=true)
        OnSubjobOk pairs -> tell
    """
    code = f"""if True:
        import sys, textwrap, talend_nb
        made = talend_nb.Job.parse(textwrap.dedent({text!r}))
        made.run()
        assert not [name for name in sys.modules if "spark" in name]
        made.run(engine="spark")
        refused = talend_nb.Job.parse({ORDERS + mapped("b = bit_count(id)")!r}, engine="spark")
        assert refused.check() and len(refused.preview("m")) == 4
        assert "pyspark" not in sys.modules
    """
    result = python("-c", code)
    assert result.returncode == 0, result.stderr
    assert read("log.csv").count("least is 5") == 2


def test_an_exported_script_knows_its_engines():
    write_samples()
    write("j.tjob", ORDERS + 'save = tFileOutputDelimited(orders, path="out.csv")')
    assert "no .pyz" in tjob("export", "j.tjob", "j.pyz", "--engine", "spark").stderr
    tjob("export", "j.tjob", "plain.pyz")
    assert "does not run on Spark" in python("plain.pyz", "--engine", "spark").stderr
    tjob("export", "j.tjob", "both.py", "--engine", "spark")
    assert python("both.py", "--engine", "duckdb").returncode == 0
    assert read("out.csv") == read("orders.csv")


def test_every_entry_of_the_tables_is_real_and_is_tried():
    suite = "\n".join([*lines_of("native.txt"), *lines_of("delegated.txt"), *lines_of("test_same_rows.py")])
    names = {*functions.NATIVE, *" ".join(functions.DELEGATED.values()).split(), *aggregates.AGGREGATES}
    names = {name for name in {*names, *aggregates.WINDOWS} if not name.startswith(("java_", "struct_extract"))}
    assert [name for name in sorted(names) if not re.search(rf"\b{name}\(", suite)] == []
    assert [name for name in OPTIONS if f"{name}(" not in suite] == []
    assert all(map(find, (*OF_THE_RUN, *STEERING)))
    for name, known in OPTIONS.items():
        owners = [find(name), *filter(None, find(name).sections.values())]
        assert set(known.split()) <= {option for owner in owners for option in options_of(owner)}


def test_the_support_matrix_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "spark.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run python docs/spark.py"
