import csv
import io
import os
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import DataError, JobError, Settings
from talend_nb.runtime.formats.delimited.write import Style
from talend_nb.runtime.types import arrays
from tests.support import TINY, job, read, rows, tjob, wait_for, write

ENDLESS = """
a = tFixedFlowInput(repeat=100000000000):
    x = 1
f = tFilterRow(a):
    where x = 2
b = tFileOutputDelimited(f, path="out/b.csv")
"""


def saved(table, options=""):
    text = f'a = tDataFrameInput(name="df")\nb = tFileOutputDelimited(a, path="b.csv"{options})'
    job(text).run(inputs={"df": pa.table(table)}, settings=TINY)
    return Path("b.csv").read_bytes()


cells = st.one_of(st.none(), st.text(alphabet='a,;"\n\r é', max_size=4))


@settings(max_examples=60)
@given(st.lists(st.tuples(cells, cells), max_size=8))
def test_text_reads_back_through_pythons_csv_module_and_ours(table):
    content = saved({name: pa.array([row[i] for row in table], pa.string()) for i, name in enumerate("ab")})
    assert list(csv.reader(io.StringIO(content.decode(), newline="")))[1:] == [[a or "", b or ""] for a, b in table]
    back = rows('a = tFileInputDelimited(path="b.csv"):\n a: varchar\n b: varchar', "a")
    assert back == [("", None) if row == (None, None) else row for row in table]


def test_a_null_in_a_file_of_one_column_is_not_a_blank_line():
    assert saved({"v": [1, None, 3]}) == b'v\n1\n""\n3\n'
    assert rows('a = tFileInputDelimited(path="b.csv")', "a") == [(1,), (None,), (3,)]


def test_decimals_are_written_in_plain_digits():
    table = {
        "a": pa.array([Decimal("0.0001"), Decimal("99999999999999.9999")], pa.decimal128(18, 4)),
        "b": pa.array([Decimal("0.00000001"), Decimal(0)], pa.decimal128(8, 8)),
    }
    assert saved(table) == b"a,b\n0.0001,0.00000001\n99999999999999.9999,0.00000000\n"


def test_options():
    assert saved({"a": ["é;"], "b": [1.5]}, ', separator=";", header=0, encoding="latin-1"') == b'"\xe9;";1.5\n'
    assert saved({"a": [1], "b": [2.5]}, r', separator="\t"') == b"a\tb\n1\t2.5\n"
    with pytest.raises(DataError, match='latin-1 has no "€"'):
        saved({"a": ["€"]}, ', encoding="latin-1"')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_appending_writes_one_header(encoding):
    saved({"a": [1]}, f', append=true, encoding="{encoding}"')
    assert saved({"a": [2]}, f', append=true, encoding="{encoding}"') == "a\n1\n2\n".encode(encoding)


def test_appending_starts_a_new_line_and_refuses_other_columns():
    write("b.csv", "a\n1")
    assert saved({"a": [2]}, ", append=true") == b"a\n1\n2\n"
    with pytest.raises(DataError, match="other columns"):
        saved({"b": [2]}, ", append=true")


def test_a_failed_pass_leaves_every_target_as_it_was():
    write("a.csv", "v\n" + "1\n" * 50 + "0\n")
    before = dict.fromkeys(["x.csv", "y.csv", "z.parquet"], "v\n")
    for name, content in before.items():
        write(f"out/{name}", content)
    text = """
        a = tFileInputDelimited(path="a.csv")
        x = tFileOutputDelimited(a, path="out/x.csv")
        y = tFileOutputDelimited(a, path="out/y.csv", append=true)
        z = tFileOutputParquet(a, path="out/z.parquet")
        m = tMap(a):
            output out:
                q = 1 // v
    """
    with pytest.raises(DataError):
        job(text).run(settings=TINY)
    assert {path.name: read(path) for path in Path("out").iterdir()} == before


def test_a_commit_that_fails_halfway_is_undone(monkeypatch):
    write("x.csv", "old\n")
    write("y.csv", "v\n")
    real = os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: real(a, "no/such/folder" if str(b).endswith("z.csv") else b))
    sinks = (f'{n} = tFileOutputDelimited(a, path="{n}.csv", append={str(n == "y").lower()})' for n in "wxyz")
    with pytest.raises(JobError):
        job("a = tFixedFlowInput():\n v = 1\n" + "\n".join(sinks)).run()
    assert (sorted(os.listdir()), read("x.csv"), read("y.csv")) == ([".tjob", "x.csv", "y.csv"], "old\n", "v\n")


def test_an_output_may_be_the_input_and_keeps_its_permissions():
    write("a.csv", "v\n1\n2\n").chmod(0o600)
    text = 'a = tFileInputDelimited(path="a.csv")\nf = tFilterRow(a):\n where v > 1\n'
    job(text + 'b = tFileOutputDelimited(f, path="a.csv")').run()
    assert (read("a.csv"), os.stat("a.csv").st_mode & 0o777) == ("v\n2\n", 0o600)


def test_two_sinks_on_one_path_are_an_error():
    with pytest.raises(JobError, match="b and y both write"):
        job(ENDLESS + 'y = tFileOutputDelimited(a, path="./out/b.csv")').run()


def test_stop_ends_a_run_and_writes_nothing():
    endless = job(ENDLESS)
    run = endless.attempt(endless.environment(), lambda run: threading.Timer(0.5, run.stop).start())
    assert (run.state, list(Path().glob("out/*"))) == ("STOPPED", [])


@pytest.mark.parametrize(
    ("sign", "state"), [(signal.SIGINT, "STOPPED"), (signal.SIGTERM, "STOPPED"), (signal.SIGKILL, "CRASHED")]
)
def test_a_signal_leaves_a_whole_target_and_a_true_record(sign, state):
    write("out/b.csv", "old\n")
    write("j.tjob", ENDLESS)
    command = [sys.executable, "-m", "talend_nb", "run", "j.tjob"]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    try:
        wait_for(lambda: any(Path("out").glob("*draft")))
        with pytest.raises(JobError, match="another run is writing"):
            job(ENDLESS, name="second").run()
        process.send_signal(sign)
        assert b"Traceback" not in process.communicate()[1]
    finally:
        process.kill()
    assert read("out/b.csv") == "old\n"
    assert (
        tjob("log", "SELECT processing_state AS s FROM job_log WHERE job_name = 'j'", "--csv").stdout == f"s\n{state}\n"
    )
    job(ENDLESS.replace("100000000000", "1")).run()
    assert os.listdir("out") == ["b.csv"]


def test_parquet_has_the_same_bytes_however_it_was_batched():
    frame = pd.DataFrame({"n": range(5000), "s": [f"x{i % 9}" for i in range(5000)]})
    copy = job('a = tDataFrameInput(name="df")\nb = tFileOutputParquet(a, path="b.parquet")', inputs={"df": frame})
    copy.run()
    whole = Path("b.parquet").read_bytes()
    copy.run(settings=Settings(threads=4, batch_rows=77))
    assert Path("b.parquet").read_bytes() == whole
    assert duckdb.connect().sql("FROM 'b.parquet'").fetchall() == list(frame.itertuples(index=False))


@pytest.mark.parametrize("count", [0, 122_880, 250_000])
def test_parquet_holds_whole_and_partial_row_groups(count):
    source = f"a = tRowGenerator(rows={count}):\n id = n\n kind = 'k' || n % 3\n"
    job(source + 'b = tFileOutputParquet(a, path="b.parquet")').run()
    database = duckdb.connect()
    assert database.sql("FROM 'b.parquet'").fetchall() == [(n, f"k{n % 3}") for n in range(1, count + 1)]
    query = "SELECT DISTINCT path_in_schema FROM parquet_metadata('b.parquet') WHERE encodings LIKE '%DICT%'"
    assert database.sql(query).fetchall() == [("kind",)] * bool(count)


def test_a_declared_type_never_changes_a_typed_value():
    duckdb.connect().execute("COPY (FROM (VALUES (1.50, '7'), (2.00, '8'), (3.00, 'x')) t(n, s)) TO 'a.parquet'")
    text = 'a = tFileInputParquet(path="a.parquet", on_error="skip"):\n N: int\n s: int'
    assert rows(text, "a") == [(2, 8)]
    assert [(row[4], row[6]) for row in rows(text, "a.reject")] == [(1, "1.50"), (3, "x")]


def test_frames_keep_their_values():
    frame = pd.DataFrame(
        {
            "big": pd.array([2**62 + 1, None], "Int64"),
            "kind": pd.Categorical(["a", None]),
            "at": pd.to_datetime(["2024-01-01 10:00", None]),
            "none": [None, None],
        },
        index=pd.Index([5, 6], name="id"),
    )
    back = job('a = tDataFrameInput(name="df")').df("a", inputs={"df": frame})
    assert back.iloc[0].tolist()[:4] == [5, 2**62 + 1, "a", pd.Timestamp("2024-01-01 10:00")]
    assert back.iloc[1].isna().tolist() == [False, True, True, True, True]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.none() | st.text('a;"\n', max_size=2)] * 2), max_size=3),
    st.sampled_from(["minimal", "all", "fields", "none"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_arrow_writes_the_same_lines_as_we_do(table, quoting, line_end):
    style, texts = Style(";", quoting, line_end), [arrays.texts([row[place] for row in table]) for place in (0, 1)]
    assert style.block(texts, [False, False]).to_pybytes() == arrays.text_bytes(style.lines(texts)).to_pybytes()
