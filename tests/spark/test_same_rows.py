"""One suite of expressions and jobs, on DuckDB and on a Spark cluster. It is one file, so that one cluster starts."""

import importlib.util
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from notebooks.webhdfs import NameNode
from talend_nb import Settings
from talend_nb.runtime.spark.stages import Delegate
from tests.expressions.java import test_against_jdk as java
from tests.expressions.java.support import source
from tests.samples import write_samples
from tests.spark.support import lines_of, outcome, same
from tests.support import job, read, tjob, wait_for, write

pytestmark = pytest.mark.usefixtures("cluster")

WHOLE = [0, 1, -1, 7, -13, 100, 46341, 2**31 - 1, -(2**31)]
FRACTIONS = [0.0, -0.0, 0.5, -2.5, 1.005, 3.5, 1e7, 2147483647.5, 1e-5, 2.0**63, 3e20, float("nan"), float("-inf")]
DAYS = [date(2024, 2, 29), date(2023, 12, 31), date(1969, 7, 20), date(1500, 3, 1), date(9000, 12, 31)]
TEXTS = ["", " ", "a", "12", "1.5", "2024", "a,b,,", "\ta b\xa0", "\u3000x\n", "a%", "a\\b", "TRUE", "29/02/2024"]
TEXTS += ["stra\xdfe İ ΟΣ ǆ ᾳ ﬁ", "bananas\U0001f600a", "\U0001f600", "\uffee", "e\u0301"]


def decimals(precision, scale, texts):
    return pa.decimal128(precision, scale), [Decimal(text) for text in texts.split()]


POOLS = {
    "a": (pa.int32(), WHOLE),
    "b": (pa.int32(), [0, 1, -1, 2, 3, -3, 12]),
    "y": (pa.int8(), [0, 5, 127, -128]),
    "n": (pa.int64(), [*WHOLE, 2**63 - 1, -(2**63), 2**53 + 1]),
    "x": (pa.float64(), FRACTIONS),
    "z": (pa.float64(), FRACTIONS[:5]),
    "f": (pa.float32(), FRACTIONS),
    "m": decimals(10, 2, "0 1.25 -0.05 99999999.99 -2.50 10"),
    "k": decimals(8, 4, "0 0.0005 -2.5 3.125 9.9995 -9999.9999"),
    "wide": decimals(18, 6, "0.1 123456789012.345678 -999999999999.999999 9007199254.740993"),
    "big": decimals(38, 10, f"0 1.5 -12345678901234.0123456789 {'9' * 28}.5"),
    "ok": (pa.bool_(), [True, False]),
    "d": (pa.date32(), DAYS),
    "e": (pa.date32(), DAYS),
    "ts": (pa.timestamp("us"), [datetime(2024, 3, 10, 2, 30, 9, 7), datetime(1969, 12, 31, 23, 59, 59, 999000)]),
    "s": (pa.string(), TEXTS),
    "t": (pa.string(), ["", "a", ",", "an", "%", "a\\b", "\U0001f600"]),
}
CONTEXT = """
context:
    number: int = 2147483000
    rate: decimal(5,3) = 1.055
    text = "it's"
    day: date = "2024-01-01"
    nothing: int
"""


def differences(text, expressions):
    """For each expression whose columns differ, a row on which they do."""
    want, got = (outcome(text, engine) for engine in ("duckdb", "spark"))
    assert not want.error, want.error
    assert not got.error, got.error
    want, got, found = want.files["all.parquet"], got.files["all.parquet"], {}
    assert got.schema.types == want.schema.types
    rows = pq.read_table("rows.parquet")
    for name in want.column_names:
        pairs = enumerate(zip(want[name].to_pylist(), got[name].to_pylist(), strict=True))
        if odd := next(((row, one, other) for row, (one, other) in pairs if repr(one) != repr(other)), None):
            expression = expressions[int(name[1:])]
            used = {c: rows[c][odd[0]].as_py() for c in rows.column_names if re.search(rf"\b{c}\b", expression)}
            found[f"{name} {expression}"] = f"{used}: {odd[1]!r} on DuckDB, {odd[2]!r} on Spark"[:400]
    return "\n".join(f"{expression}: {text}" for expression, text in found.items())


def mapping(lines):
    head = [CONTEXT, 'rows = tFileInputParquet(path="rows.parquet")', "m1 = tMap(rows):", "    output out:"]
    return "\n".join(
        [*head, *(f"        {line}" for line in lines), 'save = tFileOutputParquet(m1, path="out/all.parquet")']
    )


@pytest.mark.parametrize("name", ["native.txt", "delegated.txt"])
def test_sql_expressions(name):
    chance, expressions = random.Random(1), lines_of(name)
    columns = {c: pa.array(chance.choices([*pool, None], k=2000), type) for c, (type, pool) in POOLS.items()}
    pq.write_table(pa.table(columns), "rows.parquet")
    text = mapping(f"v{n} = try({{'v': {e}}})" for n, e in enumerate(expressions))  # null where it fails
    made = job(text)
    [subjob] = made.compile(made.environment(engine="spark")).sound().plan.subjobs
    stages = [stage for step in subjob.spark for stage in getattr(step, "stages", ())]
    delegated = [column for stage in stages if isinstance(stage, Delegate) for column in stage.columns]
    assert not (found := differences(text, expressions)), found
    assert not delegated if name == "native.txt" else len(delegated) >= len(expressions), "\n".join(delegated)


def test_letter_case_and_blanks_of_all_of_unicode():
    letters = [chr(code) for code in range(1, 0x1F000) if not 0xD800 <= code < 0xE000]
    pq.write_table(pa.table({"s": letters}), "rows.parquet")
    expressions = ["upper(s)", "lower(s)", "trim(s)", "StringHandling.UPCASE(s)", "StringHandling.TRIM(s)"]
    assert not (found := differences(mapping(f"v{n} = {e}" for n, e in enumerate(expressions)), expressions)), found


def test_java_expressions():
    """Those that are held against a real JDK elsewhere, but for blocks, which have loops."""
    expressions = [line for line in java.LINES if not line.startswith("{")]
    lines = ['job(expressions="java")', *source(java.COLUMNS, java.ROWS), "m = tJavaRow(row1):"]
    for number, expression in enumerate(expressions):
        put = f"output_row.v{number} ="
        lines.append(f'    try {{ {put} "" + ({expression}); }} catch (Exception e) {{ {put} "!" + e; }}')
    lines.append('save = tFileOutputParquet(m, path="out/all.parquet")')
    assert not (found := differences("\n".join(lines), expressions)), found


ORDERS = """\
id,customer,day,amount,tags
1,10,25/03/2024,120.00,"a, b"
2,20,26/03/2024,15.50,

3,99,27/03/2024,300.00,"two
lines"
4,,28/03/2024,80.25,"c,,a"
five,10,28/03/2024,1.00,x
6,30,30/02/2024,2.00,x
7,10,01/04/2024,,""
8,20,02/04/2024,1.005,x
9,10
10,20,02/04/2024,15.50,Émile
"""
READ = """
orders = tFileInputDelimited(path="orders.csv", on_error="skip"):
    id: int not null
    customer: int
    day: date "dd/MM/yyyy"
    amount: decimal(10,2)
    tags: varchar
customers = tFileInputDelimited(path="customers.csv")
"""


@pytest.fixture
def shop():
    write("orders.csv", ORDERS)
    write("customers.csv", "id,name,least\n10,Ada,0\n20,Blaise,0\n10,ada,100\n,Nobody,0\n30,Carl,5\n30,Carl,5\n")


def saved(*ports):
    return "".join(f'save{n} = tFileOutputDelimited({p}, path="out/{p}.csv")\n' for n, p in enumerate(ports))


def test_lookups(shop):
    text = """
once = tUniqRow(customers):
    by id
m = tMap(orders):
    lookup customers as early(match="first", join="inner", nulls_match=true):
        id = orders.customer
    lookup customers as late(match="last"):
        id = orders.customer
        where late.least > 0
    lookup once.unique as single:
        id = orders.customer
    lookup customers as band(match="last"):
        on orders.amount >= band.least and band.id is not null
    var:
        share = 100 // (orders.id - 2)
    output big:
        where orders.amount > 100
        orders.id
        names = concat(upper(early.name), '/', late.name, '/', single.name, '/', band.name)
        third = orders.amount / 3
        Var.share
    output small(catch="filter"):
        orders.*
        early.name
    output unknown(catch="lookup"):
        orders.id
    output bad(catch="error"):
        orders.id
bands = tFixedFlowInput():
    rows:
        low,high,band
        0,100,small
        100,,large
banded = tIntervalMatch(orders, bands, column="amount", low="low", high="high")
checked = tSchemaComplianceCheck(banded):
    tags: varchar(5)
meter = tFlowMeter(checked)
every = tJoin(orders, customers, match="all", join="inner"):
    id = orders.customer
"""
    result = same(
        READ + text + saved("m.big", "m.small", "m.unknown", "m.bad", "every", "every.reject", "checked.reject")
    )
    assert result.files["m.big.csv"] == b"id,names,third,share\n1,ADA/ada/Ada/Carl,40.0000000000,-100\n"
    assert b"fails on row 2 of orders, where orders.id = 2" in result.files["m.bad.csv"]
    assert "orders.csv, line 8" in result.messages[0][2]


def test_components_that_need_all_rows(shop):
    text = """
sorted = tSortRow(orders):
    by amount desc nulls first, tags
ranked = tMap(sorted):
    output out:
        sorted.id
        place = row_number() over ()
        ranks = rank() over (order by amount) * 10 + dense_rank() over (order by amount desc)
        earlier = lag(id) over (partition by customer) + lead(id, 2, 0) over (partition by customer)
        running = sum(amount) over (rows between unbounded preceding and current row)
        whole = concat(count(*) over (), min(tags) over (), max(day) over (), avg(id) over ())
totals = tAggregateRow(sorted):
    by customer
    counts = concat(count(*), count(amount), count(distinct amount), count_if(amount > 20), sum(id) filter (id > 1))
    total = sum(amount)
    mean = avg(amount)
    others = concat(avg(id), mean(id), median(id), round(stddev(id) + stddev_samp(id) + stddev_pop(id), 6))
    ends = concat(min(tags), max(day), bool_and(amount > 1), bool_or(amount > 100))
    early = first(amount)
    late = last(tags)
    some = any_value(amount)
    amounts = list(amount)
    ids = array_agg(id)
    joined = string_agg(tags, '|')
nothing = tFilterRow(orders):
    where id < 0
none = tAggregateRow(nothing):
    n = count(*)
tagged = tNormalize(orders, column="tags", trim=true, drop_empty=true, drop_trailing=true)
pairs = tFilterColumns(tagged, columns=["tags", "id"])
lists = tDenormalize(pairs, column="id", null="-")
some = tSampleRow(tagged, rows="2..4")
both = tUnite(some, nothing.reject, sorted)
whole = tConvertType(both):
    amount: int
    day: varchar "yyyy-MM"
"""
    result = same(READ + text + saved("ranked", "totals", "none", "lists", "whole", "whole.reject", "orders.reject"))
    assert result.files["none.csv"] == b"n\n"
    assert result.files["lists.csv"].startswith(b"tags,id\na,1;4\n")


def test_formats_and_control_flow(shop):
    write("before/all.csv", "id\n0")
    write("before/parts.csv.gz/part-00007.csv.gz", "stale")
    write("in/a.json", '{"items": [{"id": 1, "at": {"city": "Paris"}, "price": 1.50}, {"id": 2}]}')
    write("in/b.json", '{"items": []}')
    text = """
context:
    least: int = 1
json = tFileOutputJSON(orders, path="out/orders.json", root="orders")
parquet = tFileOutputParquet(orders, path="out/orders.parquet", compression="zstd")
latin = tFileOutputDelimited(orders, path="out/latin.zip", encoding="ISO-8859-1", separator=";", decimal_separator=",")
again = tFileInputParquet(path="out/orders.parquet", limit=3)
show = tLogRow(again, mode="table")
files = tFileList(directory="in")
items = tFileInputJSON(path="${files.CURRENT_FILEPATH}", loop="$.items[*]"):
    id: int
    city: varchar = "$.at.city"
next = tMap(items):
    output out:
        id = items.id + context.least * files.NB_FILE
add = tFileOutputDelimited(next, path="out/all.csv", append=true)
tell = tWarn(message="added ${add.NB_LINE}")
OnSubjobOk orders -> again
Iterate files -> items
OnComponentOk add -> tell
"""
    result = same(READ.replace("customers = ", "# ") + text, params={"least": 10})
    assert result.files["all.csv"] == b"id\n0\n11\n12\n"
    assert [text for _, origin, text in result.messages if origin == "tell"] == ["added 2", "added 0"]


def test_odd_names_and_types_and_no_rows():
    """Nested JSON gives names with dots, and pandas has long written times in nanoseconds."""
    times = {unit: pa.array([1_000_000, 7000, None], pa.timestamp(unit)) for unit in ("ms", "ns")}
    pq.write_table(pa.table({"a.b": [-0.0, 0.0, 1.0], "c`d": [[1], [], None], **times}), "odd.parquet")
    write("before/none.csv", "stale")
    text = """
odd = tFileInputParquet(path="odd.parquet")
copy = tFileOutputParquet(odd, path="out/odd.parquet")
totals = tAggregateRow(odd, exact=true):
    by "a.b"
    sum = sum("a.b" + 0.1)
    late = max(ns + interval 1 day)
    early = min(ms)
nothing = tFilterRow(odd):
    where ns > '2000-01-01'
none = tFileOutputDelimited(nothing, path="out/none.csv", on_empty="delete")
"""
    result = same(text + saved("totals"))
    assert sorted(result.files) == ["odd.parquet", "totals.csv"]
    assert result.files["totals.csv"].splitlines()[1].startswith(b"-0.0,0.2,1970-01-02 00:00:00.001,")
    pq.write_table(pa.table({"ns": pa.array([1], pa.timestamp("ns"))}), "odd.parquet")
    assert "has nanoseconds" in outcome('odd = tFileInputParquet(path="odd.parquet")\n' + saved("odd"), "spark").error


FAILURES = {
    "already exists": 'out = tFileOutputDelimited(orders, path="orders.csv", on_exists="fail")',
    "orders.csv, line 8": 'strict = tFileInputDelimited(path="orders.csv"):\n    id: int\nout = tReplicate(strict)',
    "differing rows for id = 10": "out = tJoin(orders, customers):\n    id = orders.customer",
    "fails on row 4 of orders, where orders.id = 4": """
kept = tFilterRow(orders as orders):
    where orders.id > 1
out = tMap(kept as orders):
    output out:
        a = cast(orders.tags as varchar) || 1 // (orders.id - 10)
        b = 1 // (orders.id - 4)""",
    "no such order": "out = tFilterRow(orders):\n    where if(id = 3, error('no such order'), true)",
    'ascii has no "É"': 'out = tFileOutputDelimited(orders, path="out/ascii/", encoding="ascii")',
}


@pytest.mark.parametrize("message", FAILURES)
def test_a_failure_has_the_same_message_and_leaves_the_targets(shop, message):
    write("before/out.csv", "as it was")
    result = same(
        READ.replace("customers = ", "customers = " if "customers" in FAILURES[message] else "# ")
        + FAILURES[message]
        + "\n"
        + saved("out"),
        fails=message,
    )
    assert result.files == {"out.csv": b"as it was"}


def test_large_files_are_read_in_pieces_and_written_as_parts(cluster):
    """One file cannot be cut, since a quote in it is never closed."""
    notes = ["plain", '"two\nlines"', '"say ""hi"", twice\n\n"', '5" nail', "é"]
    lines = [f"{n if n % 9001 else 'x'};{n % 977},5;{notes[n % 5]}\r\n" for n in range(60_000)]
    write("in/a.csv", "id;amount;note\r\n" + "".join(lines))
    others = [f"n{n}|{n}|1,5\n" if n != 50_000 else '"open\n' for n in range(60_000)]
    write("in/b.csv", "note|id|amount\n" + "".join(others))
    text = """
        rows = tFileInputDelimited(path="in/*.csv", filename="file"):
            id: int
            amount: decimal(5,1)
            note: varchar
        sizes = tFixedFlowInput():
            size = 1.5
        joined = tJoin(rows, sizes):
            size = rows.amount
        parts = tFileOutputParquet(joined, path="parts.parquet/")
        bad = tFileOutputDelimited(rows.reject, path="out/bad.csv")
        again = tFileInputParquet(path="parts.parquet/")
        save = tFileOutputJSON(again, path="out/all.jsonl")
        last = tFileInputJSON(path="out/all.jsonl")
        totals = tAggregateRow(last):
            by file
            total = sum(amount * id)
        sums = tFileOutputDelimited(totals, path="out/totals.csv")
        OnSubjobOk rows -> again
        OnSubjobOk again -> last
    """
    result = same(text, settings=Settings(batch_bytes=100_000))
    assert (result.counts["rows"], result.counts["rows.reject"]) == (119_992, 8)
    assert sorted(os.listdir("parts.parquet"))[:2] == ["_SUCCESS", "part-00000.parquet"]
    assert cluster.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # with the driver


SMALL = """
context:
    least: int = 0
orders = tFileInputDelimited(path="orders.csv")
totals = tAggregateRow(orders):
    by month = strftime(ordered, '%Y-%m')
    large = count_if(amount > context.least)
save = tFileOutputDelimited(totals, path="out.csv")
"""


def test_a_cell_uses_the_session_that_is_running(cluster, shell):
    write_samples()
    tracker = cluster.sparkContext.statusTracker()
    before = max(tracker.getJobIdsForGroup(), default=-1)
    shell.run_cell_magic("tjob", "j --run --engine spark", SMALL)
    assert read("out.csv") == "month,large\n2024-03,4\n"
    assert max(tracker.getJobIdsForGroup()) > before
    assert cluster.conf.get("spark.sql.ansi.enabled") == "false"


def test_the_command_line_reaches_spark_connect(cluster):
    write_samples()
    address = f"sc://127.0.0.1:{cluster.conf.get('spark.connect.grpc.binding.port')}"
    result = tjob("run", write("j.tjob", SMALL), "--engine", "spark", "--master", address)
    assert result.stderr.startswith("j COMPLETED"), result.stderr
    assert read("out.csv") == "month,large\n2024-03,4\n"
    assert (
        "j,COMPLETED,1" in tjob("log", "SELECT job_name, processing_state, rows_affected FROM job_log", "--csv").stdout
    )


def test_spark_submit_runs_an_exported_script():
    write_samples()
    assert tjob("export", write("j.tjob", SMALL), "j.py", "--engine", "spark").returncode == 0
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    environment["SPARK_HOME"] = importlib.util.find_spec("pyspark").submodule_search_locations[0]
    settings = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1", "spark.eventLog.enabled=true"]
    settings += [f"spark.eventLog.dir={os.getcwd()}", "spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1"]
    command = [f"{environment['SPARK_HOME']}/bin/spark-submit", "--master", "local[1]"]
    command += [word for setting in settings for word in ("--conf", setting)]
    result = subprocess.run([*command, "j.py", "--context_param", "least=100"], env=environment, capture_output=True)
    assert result.returncode == 0, result.stdout[-2000:]
    assert read("out.csv") == "month,large\n2024-03,2\n"
    assert any("local-" in name for name in os.listdir())  # Spark's log of the application


def test_executors_read_and_write_hdfs():
    rows = "".join(f"{n},caf\xe9 {n % 7}\n" for n in range(70_000))
    write("hdfs/in/part-0", f"id,name\n{rows}".encode("latin-1"))
    write("hdfs/out/parts/part-00009", "stale")
    with NameNode("hdfs", token="opensesame") as server:
        made = job(f"""
            hdfs = tHDFSConnection(uri="{server.uri}", token="opensesame")
            rows = tHDFSInput(connection=hdfs, path="/in", encoding="ISO-8859-1"):
                id: int
                name: varchar
            parts = tHDFSOutput(rows, connection=hdfs, path="/out/parts/", header=false)
            names = tAggregateRow(rows):
                by name
            one = tHDFSOutput(names, connection=hdfs, path="/out/names.csv")
        """)
        made.run(engine="spark", settings=Settings(batch_bytes=50_000))
    assert "".join(map(read, sorted(Path("hdfs/out/parts").iterdir()))) == rows
    assert read("hdfs/out/names.csv").splitlines() == ["name", *(f"caf\xe9 {n}" for n in range(7))]
    assert sorted(os.listdir("hdfs/out")) == ["names.csv", "parts"]


def test_stop_cancels_the_work_and_writes_nothing(cluster):
    """It comes last, since an executor may take a while to notice."""
    made = job("""
        rows = tFixedFlowInput(repeat=150000):
            n = random()
        pairs = tJoin(rows, rows as other, match="last"):
            on other.n * rows.n > 2
        save = tFileOutputDelimited(pairs, path="out.csv")
    """)
    runs, tracker = [], cluster.sparkContext.statusTracker()
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(made.attempt, made.environment(engine="spark"), runs.append)
        wait_for(lambda: ending.done() or (runs and runs[0].counts.get("rows") and tracker.getActiveJobsIds()))
        runs[0].stop()
        assert ending.result().state == "STOPPED"
    wait_for(lambda: not tracker.getActiveJobsIds())
    assert os.listdir() == [".tjob"]


def test_partition_folders(cluster):
    for year in (2023, 2024):
        write(f"ds/year={year}/part-0.csv", "v\n1\n2\n")
    text = 'a = tFileInputDelimited(path="ds/")\nb = tFileOutputDelimited(a, path="out/b.csv")'
    assert same(text).files["b.csv"].split() == [b"v,year", b"1,2023", b"2,2023", b"1,2024", b"2,2024"]
