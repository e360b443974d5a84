"""Parquet as other programs write it, and folders of partitions."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from talend_nb import JobError
from tests.support import TINY, job, python, read, rows, write


def save(path, options=None, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **(options or {}))


def loaded(path="a.parquet", options="", body="", ref="a", kind="Parquet"):
    text = f'a = tFileInput{kind}(path="{path}"{options and ", "}{options}){body}'
    found = rows(text, ref)
    assert rows(text, ref, settings=TINY) == found
    return found


def as_text(path="a.parquet"):
    job(f'a = tFileInputParquet(path="{path}")\nb = tFileOutputDelimited(a, path="b.csv")').run()
    return read("b.csv").splitlines()[1:]


INT96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}


def test_int96_timestamps_of_any_year():
    moments = [datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1), None, datetime(2024, 3, 25, 1, 2, 3, 4)]
    save("a.parquet", INT96, t=moments, nested=[[moment] for moment in moments])
    assert loaded() == [(moment, [moment]) for moment in moments]


def test_int96_nanoseconds_are_kept_or_refused():
    save("a.parquet", INT96, t=pa.array([1000, 1001], pa.timestamp("ns")))
    assert as_text() == ["1970-01-01 00:00:00.000001", "1970-01-01 00:00:00.000001001"]
    with pytest.raises(JobError, match="row 2"):
        loaded(body=":\n t: timestamp")


@pytest.mark.parametrize("path", ["ds/", "./ds/", "ds/**/*.parquet", "ds/*/*/*", "ds/year=*/*/*.parquet", "ds/**"])
def test_partition_folders_give_columns(path):
    table = {"year": [2023, 2024, None], "code": ["01", "a/b =%é", "7"], "v": [1, 2, 3]}
    pq.write_to_dataset(pa.table(table), "ds", partition_cols=["year", "code"])
    for other in ("_SUCCESS", "_temporary/0/a.parquet", "year=2023/code=01/.a.crc", "year=2023/_old/a.parquet"):
        write(f"ds/{other}", "no data")
    assert loaded(path) == [(1, 2023, "01"), (2, 2024, "a/b =%é"), (3, None, "7")]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["01", "12"], ["01", "12"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["2024-03-25", "__HIVE_DEFAULT_PARTITION__"], [date(2024, 3, 25), None]),
        (["2024-03-25 10%3A30%3A00"], [datetime(2024, 3, 25, 10, 30)]),
        (["false", "true"], [False, True]),
    ],
)
def test_a_partition_has_a_type_only_if_that_keeps_its_spelling(texts, values):
    for text in texts:
        save(f"ds/k={text}/a.parquet", v=[0])
    assert [value for _, value in loaded("ds/")] == values


def test_a_column_inside_the_files_wins_over_its_folder():
    save("ds/k=1/a.parquet", K=["001"], v=[5])
    assert loaded("ds/") == loaded("ds/", body=":\n k: varchar\n v: int") == [("001", 5)]


def test_declared_partition_columns():
    save("ds/k=1/a.parquet", v=[5, 6])
    save("ds/k=x/a.parquet", v=[7])
    assert loaded("ds/", body=":\n k: varchar") == [("1",), ("1",), ("x",)]
    assert loaded("ds/", "limit=2", ":\n k: int\n v: int") == loaded("ds/k=1/", body=":\n k: int\n v: int")
    assert loaded("ds/k=1/") == [(5,), (6,)]
    [reject] = loaded("ds/", body=":\n k: int\n v: int\nb = tLogRow(a.reject)", ref="a.reject")
    assert reject[:2] + reject[3:] == (None, 7, "ds/k=x/a.parquet", 1, "k", "x")


@pytest.mark.parametrize(
    ("kind", "options", "content"),
    [("Delimited", "", "v,w\n5,a\n"), ("Delimited", "header=0", "5,a\n"), ("JSON", "", '{"v": 5, "w": "a"}')],
)
def test_partitions_of_text_files(kind, options, content):
    write("ds/k=1/part-0", content)
    write("ds/k=2/part-0", content)
    assert loaded("ds/", options, kind=kind) == [(5, "a", 1), (5, "a", 2)]
    expected = [(5, "a")] * 2 if options else [(1, "5"), (2, "5")]
    assert loaded("ds/", options, ":\n k: int\n v: varchar", kind=kind) == expected


def test_outside_a_data_set_only_marks_are_passed_over():
    for name in ("_old.csv", "a.csv", "_SUCCESS"):
        write(f"in/{name}", "v\n1\n")
    assert len(loaded("in/*", kind="Delimited")) == 2
    write("in/other/a.csv", "v\n1\n")
    with pytest.raises(JobError, match="has a folder in it, other"):
        loaded("in/", kind="Delimited")


@pytest.mark.parametrize(
    "parts",
    [
        [pa.array([Decimal("1.5")]), pa.array([Decimal("1000.25")]), pa.array([2**63 - 1])],
        [pa.array([Decimal("1.5")], pa.decimal128(38, 2)), pa.array([Decimal("1e-10")], pa.decimal128(38, 10))],
        [pa.array([1], pa.int32()), pa.array([2**40])],
        [pa.array([-1]), pa.array([2**64 - 1], pa.uint64())],
        [pa.array([1]), pa.array([0.5], pa.float32()), pa.array([0.1])],
        [pa.nulls(1), pa.array([date(2024, 3, 25)])],
        [pa.array([datetime(2024, 3, 25)], pa.timestamp("ms")), pa.array([datetime(9999, 1, 1, 0, 0, 0, 1)])],
        [pa.array([[]]), pa.array([[1]], pa.list_(pa.int8())), pa.array([[1000]])],
        [pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())],
        [pa.array([1.5, None], pa.float16())],
        [pa.array([[1.5]], pa.list_(pa.float16(), 1)).cast(pa.list_(pa.float16()))],
        [pa.array([Decimal("1.25"), None], pa.decimal256(20, 2))],
        [pa.array([Decimal("100"), Decimal("1e-18"), Decimal(0), None], pa.decimal256(76, 38))],
    ],
)
def test_a_type_is_wide_enough_for_all_parts(parts):
    for number, part in enumerate(parts):
        save(f"ds/{number}.parquet", v=part)
    assert loaded("ds/") == [(value,) for part in parts for value in part.to_pylist()]


def test_a_number_beside_text_is_text():
    save("ds/1.parquet", v=[1])
    save("ds/2.parquet", v=["01"])
    assert loaded("ds/") == [("1",), ("01",)]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([[2**53 + 1], [0.5]], "0.parquet, row 1.*9007199254740993"),
        ([[Decimal(10**40)]], r"row 1.*does not fit decimal\(38,0\)"),
        ([[datetime(2024, 1, 1)], [datetime(2024, 1, 1, tzinfo=UTC)]], "0.parquet but timestamptz in ds/1.parquet"),
    ],
)
def test_what_no_type_holds_is_refused(parts, message):
    for number, part in enumerate(parts):
        save(f"ds/{number}.parquet", v=part)
    with pytest.raises(JobError, match=message):
        loaded("ds/")


def test_periods_that_pandas_wrote():
    pd.DataFrame({"m": pd.PeriodIndex(["2024-02"], freq="M")}).to_parquet("a.parquet")
    write("a.tjob", 'a = tFileInputParquet(path="a.parquet")\nb = tFileOutputDelimited(a, path="b.csv")\n')
    assert python("-m", "talend_nb", "run", "a.tjob").returncode == 0  # where pandas is not yet imported
    assert read("b.csv").split() == ["m", "2024-02"]


@pytest.mark.parametrize("nested", [False, True])
def test_long_text_is_read_and_written_in_small_batches(nested):
    text = pa.DictionaryArray.from_arrays(pa.array([0, 1] * 20_000), ["x" * 20_000, "y" * 20_000])
    save("a.parquet", {"store_schema": False}, v=pa.ListArray.from_arrays(range(40_001), text) if nested else text)
    write("a.tjob", 'a = tFileInputParquet(path="a.parquet")\nb = tFileOutputParquet(a, path="b.parquet")\n')
    code = "import pyarrow, talend_nb as t; t.Job.parse(open('a.tjob').read()).run(settings=t.Settings(threads=2)); "
    done = python("-c", code + "print(pyarrow.default_memory_pool().max_memory())")
    assert int(done.stdout) < 600e6, "the text is 800 MB"
    assert duckdb.sql("SELECT count(*) FROM 'b.parquet'").fetchall() == [(40_000,)]
    assert pq.read_metadata("b.parquet").num_row_groups == 12


def test_row_groups_of_long_text_do_not_depend_on_the_batches():
    frame = pa.table({"v": [letter * 5_000_000 for letter in "abcdefghijklmnopq"]})
    copy = job('a = tDataFrameInput(name="df")\nb = tFileOutputParquet(a, path="b.parquet")')
    copy.run(inputs={"df": frame})
    first = Path("b.parquet").read_bytes()
    copy.run(inputs={"df": frame}, settings=TINY)
    assert Path("b.parquet").read_bytes() == first
    assert pq.read_table("b.parquet") == frame
