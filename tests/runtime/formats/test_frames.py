"""pandas' own types, and its index."""

import pandas as pd
import pytest

from tests.support import job, read


def written(frame):
    job('a = tDataFrameInput(name="df")\nb = tFileOutputDelimited(a, path="b.csv")').run(inputs={"df": frame})
    return read("b.csv").splitlines()


MONTHS = pd.PeriodIndex(["2024-02", None], freq="M")


@pytest.mark.parametrize(
    "values",
    [
        MONTHS,
        MONTHS.asfreq("Q"),
        MONTHS.astype(object),
        pd.Categorical(MONTHS),
        pd.cut([1, 9], [0, 5]),
        pd.IntervalIndex.from_breaks([0, 1, 2], closed="left"),
        pd.Categorical([10, 20]),
        pd.arrays.SparseArray([0, 3]),
        pd.Series([1.5, 2.5], dtype="float16"),
    ],
)
def test_values_are_what_pandas_writes(values):
    frame = pd.DataFrame({"n": [1, 2], "v": values})
    assert written(frame) == frame.to_csv(index=False).splitlines()


def test_durations():
    assert written(pd.DataFrame({"v": pd.to_timedelta(["36h", "-90min"])})) == ["v", "36:00:00", "-01:30:00"]


FRAME = pd.DataFrame({"k": ["a", "b"], "v": [1, 2]})


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (FRAME[FRAME.v > 1], ["k,v", "b,2"]),
        (FRAME.sort_values("v", ascending=False), ["k,v", "b,2", "a,1"]),
        (FRAME.set_index("k", drop=False), ["k,v", "a,1", "b,2"]),
        (FRAME.set_index("v"), ["v,k", "1,a", "2,b"]),
        (FRAME.set_axis(["x", "y"])[:1], ["index,k,v", "x,a,1"]),
        (FRAME.set_axis(MONTHS)[:1], ["index,k,v", "2024-02,a,1"]),
        (FRAME[:1].set_axis(pd.to_datetime(["2024-03-25"])), ["index,k,v", "2024-03-25 00:00:00,a,1"]),
        (FRAME[:1].set_axis(pd.MultiIndex.from_tuples([("x", 7)])), ["level_0,level_1,k,v", "x,7,a,1"]),
    ],
)
def test_an_index_that_holds_data_gives_columns(frame, expected):
    assert written(frame) == expected
