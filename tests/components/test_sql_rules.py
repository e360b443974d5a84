"""Where plain DuckDB is no guide: ties, declared types, ranges, and queries that would write."""

import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from talend_nb import JobError
from talend_nb.runtime.duck.cursors import Cursor
from talend_nb.runtime.steps.statements import Statement
from tests.support import TINY, errors, job, rows, tjob, write

FRAME = 't = tDataFrameInput(name="t")\n'


def computed(line, **columns):
    text = f"{FRAME}m = tMap(t):\n  output o:\n    {line}"
    return [value for (value,) in rows(text, "m", inputs={"t": pa.table(columns)})]


def test_a_declared_type_rounds_halves_away_from_zero_and_a_cast_is_duckdbs():
    halves = [2.5, -2.5, 3.5, 0.49999999999999994]
    assert computed("r: int = x", x=halves) == [3, -3, 4, 0]
    assert computed("r = x::int", x=halves) == [2, -2, 4, 0]


def test_ties_in_a_large_window_go_by_input_order():
    count = 30_000
    given = {"id": range(count), "k": [n % 3 for n in range(count)], "v": [n % 2 for n in range(count)]}
    assert computed("r = arg_max(id, v) over (order by k)", **given) == [3] * count
    assert computed("r = any_value(id) over (order by k desc)", **given) == [2] * count


def test_a_clause_that_is_not_known_is_an_error():
    assert "cannot be used here" in errors(
        "t = tRowGenerator(rows=1):\n  i = n\nm = tMap(t):\n  output o:\n    r = sum(i) over w"
    )


def test_a_collation_belongs_where_values_are_compared():
    given = {"t": pa.table({"s": ["b", "A", "a", "B"]})}
    grouped = f"{FRAME}g = tAggregateRow(t):\n  by s collate nocase\n  n = count(*)"
    assert rows(grouped, "g", inputs=given) == [("b", 2), ("A", 2)]
    with pytest.raises(JobError, match="a column cannot keep a collation"):
        computed("r = s collate nocase", s=["a"])


def test_a_pivot_tells_a_null_from_the_text():
    given = {"t": pa.table({"k": ["null", None, "a", None], "v": [1, 2, 4, 8]})}
    for values in ("", """, values=["a", "'null'", "null"]"""):
        pivot = job(f"{FRAME}p = tPivot(t{values}):\n  on k\n  total = sum(v)", inputs=given)
        assert pivot.df("p").to_dict("records") == [{"a": 4, "'null'": 1, "null": 10}]


@pytest.mark.parametrize("match", ["first", "all"])
@pytest.mark.parametrize(
    "test",
    [
        "(l.low is null or t.v >= l.low) and (t.v < l.high or l.high is null)",
        "t.k = l.k and t.v between l.low and l.high",
        "l.k = t.k and l.low < t.v and (l.high is null or l.high >= t.v) and l.n <> t.n",
        "(l.low is null or l.low < t.v) and l.high > t.v + 1",
    ],
)
def test_ranges_match_as_they_do_in_duckdb(test, match):
    chance = random.Random(test)

    def some(count, top):
        return [chance.choice([None, *range(top)]) for _ in range(count)]

    t = pa.table({"n": range(60), "k": some(60, 3), "v": some(60, 9)})
    other = pa.table({"n": range(30), "k": some(30, 3), "low": some(30, 9), "high": pa.array(some(30, 9), pa.int8())})
    text = f'{FRAME}l = tDataFrameInput(name="l")\nm = tMap(t):\n  lookup l(match="{match}"):\n    on {test}\n'
    found = rows(text + "  output o:\n    t.n\n    other = l.n", "m", inputs={"t": t, "l": other}, settings=TINY)
    picked = "l.n" if match == "all" else "min(l.n)"
    query = f"SELECT t.n, {picked} FROM t LEFT JOIN other AS l ON {test} GROUP BY ALL ORDER BY ALL"
    assert found == duckdb.sql(query).fetchall()


@pytest.mark.parametrize(
    "query",
    [
        "WITH w AS (COPY (SELECT 1) TO 'keep.csv') SELECT * FROM w",
        "DESCRIBE WITH w AS (COPY (SELECT 1) TO 'keep.csv') SELECT * FROM w",
        "SELECT (WITH w AS (COPY (SELECT 1) TO 'keep.csv') SELECT count(*) FROM w)",
        "FROM query('WITH w AS (COPY (SELECT 1) TO ''keep.csv'') FROM w')",
        "FROM json_execute_serialized_sql(json_serialize_sql('WITH w AS (COPY (SELECT 1) TO ''keep.csv'') FROM w'))",
    ],
)
def test_looking_at_a_query_never_writes(query):
    write("keep.csv", "precious")
    duckdb.connect("d.duckdb").close()
    assert errors(f"q = tSQL():\n  {query}")
    assert errors(f'connection d = duckdb(path="d.duckdb")\nq = tDBInput(connection=d):\n  {query}')
    assert tjob("log", query).returncode == 1
    assert Path("keep.csv").read_text() == "precious"


@pytest.mark.parametrize("step", ["tUniqRow(t):\n  by 'v'", "tUniqRow(t):\n  by 1", "tAggregateRow(t):\n  by 'v' as w"])
def test_a_constant_is_no_key(step):
    assert "the same for every row" in errors(f"t = tFixedFlowInput():\n  v = 1\nlast = {step}")


def test_ranges_are_sorted_and_not_tried_one_by_one():
    text = "t = tFixedFlowInput():\n  v = 1\nl = tFixedFlowInput():\n  a = 1\n  b = 2\n  c = 3\n"
    banded = job(text + 'm = tIntervalMatch(t, l, column="v", low="a", high="b")\nout = tLogRow(m)')
    plan = banded.compile(banded.environment()).plan
    [step] = (step for step in plan.subjobs[0].steps if isinstance(step, Statement) and step.lookups)
    given = {step.input: ["__row", "v"], step.lookups[0]: ["l.a", "l.b", "l.c", "l row"]}
    tables = {name: pa.table({column: range(9) for column in columns}) for name, columns in given.items()}
    assert "IE_JOIN" in str(Cursor().rows(f"EXPLAIN (FORMAT json) {step.sql}", tables))
