"""Generated SQL gives what plain DuckDB gives, in every place that takes it. For a longer run, raise ROUNDS."""

import os
import random

import duckdb
import pytest

from talend_nb import JobError
from tests.expressions.generator import TABLE, generated
from tests.support import TINY, rows

ROUNDS, SEED = int(os.environ.get("ROUNDS", 40)), int(os.environ.get("SEED", 0))
SOURCE = f"t = tSQL():\n    {' '.join(TABLE.split())}\n"
MAP = "m = tMap(t):\n  output o:\n    id\n    r = {e}", "SELECT id, {e} FROM t ORDER BY id"
FILTER = "m = tFilterRow(t):\n  where {e}", "FROM t QUALIFY ({e}) IS TRUE OR count(*) OVER () = 0 ORDER BY id"
SORT = "m = tSortRow(t):\n  by {e} desc nulls first", "FROM t ORDER BY {e} DESC NULLS FIRST, id"
UNIQUE = (
    "m = tUniqRow(t):\n  by {e}",
    "SELECT * EXCLUDE e FROM (SELECT *, {e} AS e FROM t) QUALIFY row_number() OVER (PARTITION BY e ORDER BY id) = 1"
    " ORDER BY id",
)
GROUP = (
    "m = tAggregateRow(t):\n  by g = {e}\n  ids = list(id)",
    "SELECT first(e ORDER BY id), list(id ORDER BY id) FROM (SELECT id, {e} AS e FROM t) GROUP BY e ORDER BY min(id)",
)
TOTAL = "m = tAggregateRow(t):\n  by b\n  r = {e}", "SELECT b, {e} FROM t GROUP BY b ORDER BY min(id)"
VARIABLE = (
    "m = tMap(t):\n  var:\n    e = {e}\n  output o:\n    id\n    r = Var.e > 'a'",
    "SELECT id, e > 'a' FROM (SELECT id, {e} AS e FROM t) ORDER BY id",
)


def lookup(column):
    other = f"SELECT id AS n, {column} AS own FROM t"
    return (
        f'u = tSQL(t):\n  {other}\nm = tMap(t):\n  lookup u(match="all"):\n    own = {{e}}\n  output o:\n    id\n    n',
        f"SELECT id, n FROM (SELECT id, {{e}} AS e FROM t) LEFT JOIN ({other}) ON own = e ORDER BY id, n",
    )


PLACES = {
    "value in a map": ("any", MAP),
    "window in a map": ("window", MAP),
    "condition": ("bool", FILTER),
    "window in a condition": ("window", tuple(text.replace("{e}", "({e}) IS NULL") for text in FILTER)),
    "sort key": ("key", SORT),
    "window as a sort key": ("window", SORT),
    "unique key": ("key", UNIQUE),
    "window as a unique key": ("window", UNIQUE),
    "group key": ("key", GROUP),
    "window as a group key": ("window", GROUP),
    "aggregate": ("aggregate", TOTAL),
    "variable": ("collated", VARIABLE),
    "number as a lookup key": ("int", lookup("v")),
    "text as a lookup key": ("collated", lookup("s")),
}


@pytest.fixture(scope="module")
def plain():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"CREATE TABLE t AS {TABLE}")
        yield connection


@pytest.mark.parametrize("place", PLACES)
def test_generated_sql_means_what_it_does_in_duckdb(place, plain):
    (kind, (ours, theirs)), chance = PLACES[place], random.Random(f"{place} {SEED}")
    differing, compared = [], 0
    for _ in range(ROUNDS):
        expression = generated(kind, chance)
        try:
            expected = plain.sql(theirs.replace("{e}", expression)).fetchall()
        except duckdb.Error:
            continue
        try:
            found = rows(SOURCE + ours.replace("{e}", expression), "m", settings=TINY)
        except JobError as error:
            found = error.message
        compared += 1
        if str(found).replace("-0.0", "0.0") != str(expected).replace("-0.0", "0.0"):
            differing.append(f"{expression}\n  ours   {found}\n  DuckDB {expected}")
    assert not differing, "\n".join(sorted(differing, key=len))
    assert compared > ROUNDS // 2
