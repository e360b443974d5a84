"""tMap against a row-by-row reference that shares no code with it."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb import DataError, Job, Settings

small = st.one_of(st.none(), st.integers(0, 3))
tables = st.lists(st.tuples(small, small), max_size=7)
lookups = st.fixed_dictionaries(
    {
        "rows": tables,
        "join": st.sampled_from(["left", "inner"]),
        "match": st.sampled_from(["first", "last", "all", "all", "unique"]),
        "nulls_match": st.booleans(),
        "key": st.sampled_from(["main", "previous", None]),
        "on": st.booleans(),
        "where": st.booleans(),
    }
).filter(lambda lookup: lookup["key"] or lookup["on"])
engines = st.builds(
    Settings,
    threads=st.sampled_from([1, 2, 4]),
    batch_rows=st.sampled_from([1, 3, 1000]),
    spool_bytes=st.sampled_from([0, 1 << 20]),
    large_lookup_rows=st.sampled_from([0, 1000, 1000]),
)
OUTPUTS = ["big", "odd", "rest", "lost", "bad"]


class Refused(Exception):
    pass


def text_of(specs):
    lines = [f'{name} = tDataFrameInput(name="{name}")' for name in ["a", *(f"l{i}" for i in range(len(specs)))]]
    lines.append("m = tMap(a):")
    for i, spec in enumerate(specs):
        options = f'join="{spec["join"]}", match="{spec["match"]}", nulls_match={str(spec["nulls_match"]).lower()}'
        lines.append(f"    lookup l{i}({options}):")
        if spec["key"]:
            lines.append(f"        k = {f'l{i - 1}.v' if spec['key'] == 'previous' and i else 'a.k'}")
        lines += [f"        on l{i}.v >= a.v"] * spec["on"] + [f"        where l{i}.v <> 1"] * spec["where"]
    columns = ["a.*", *(f"v{i} = l{i}.v" for i in range(len(specs))), "Var.q"]
    heads = {
        "big": ["output big:", "    where Var.q > 3"],
        "odd": ["output odd:", "    where a.k = 1", "    inverse = 6 // (a.v - 1)"],
        "rest": ['output rest(catch="filter"):'],
        "lost": ['output lost(catch="lookup"):'],
        "bad": ['output bad(catch="error"):', "    errorMessage = 'failed'"],
    }
    lines += ["    var:", "        q = 6 // a.v"]
    for head in heads.values():
        lines += [f"    {line}" for line in [*head, *(f"    {column}" for column in columns)]]
    return "\n".join(lines)


def candidates(spec, key, value):
    rows = [
        (k, v)
        for k, v in spec["rows"]
        if (not spec["key"] or (k == key and (k is not None or spec["nulls_match"])))
        and (not spec["on"] or (v is not None and value is not None and v >= value))
    ]
    if spec["match"] == "unique" and len(set(rows)) > 1:
        raise Refused
    return rows if spec["match"] == "all" else rows[-1:] if spec["match"] == "last" else rows[:1]


def joined(specs, k, v, found=()):
    """Each combination of lookup values for one row, and whether an inner join rejected it."""
    if len(found) == len(specs):
        yield found, False
        return
    spec = specs[len(found)]
    for match in candidates(spec, found[-1] if spec["key"] == "previous" and found else k, v) or [None]:
        if match and (not spec["where"] or match[1] not in (None, 1)):
            yield from joined(specs, k, v, (*found, match[1]))
        elif spec["join"] == "inner":
            yield found + (None,) * (len(specs) - len(found)), True
        else:
            yield from joined(specs, k, v, (*found, None))


def reference(main, specs):
    for spec in specs:
        for k, _ in [] if spec["on"] else spec["rows"]:
            candidates(spec, k, None)
    out = {name: [] for name in OUTPUTS}
    for k, v in main:
        for found, rejected in joined(specs, k, v):
            row = (k, v, *found, 6 // v if v else None)
            if v == 0 or (k == 1 and v == 1 and not rejected):
                out["bad"].append(("failed", *row))
            elif rejected:
                out["lost"].append(row)
            else:
                big = row[-1] is not None and row[-1] > 3
                out["big"] += [row] * big
                out["odd"] += [(v and 6 // (v - 1), *row)] if k == 1 else []
                out["rest"] += [row] * (not big and k != 1)
    return out


def frame(rows):
    return pa.table({name: pa.array([row[i] for row in rows], pa.int32()) for i, name in enumerate("kv")})


@settings(max_examples=120)
@given(tables, st.lists(lookups, min_size=1, max_size=3), engines)
def test_it_equals_the_reference(main, specs, engine):
    specs = [{**spec, "match": "last"} if spec["on"] and spec["match"] == "unique" else spec for spec in specs]
    inputs = {"a": frame(main), **{f"l{i}": frame(spec["rows"]) for i, spec in enumerate(specs)}}
    sinks = "".join(f'\nsave_{name} = tFileOutputParquet(m.{name}, path="{name}.parquet")' for name in OUTPUTS)
    job = Job.parse(text_of(specs) + sinks, inputs=inputs, settings=engine)
    try:
        expected = reference(main, specs)
    except Refused:
        with pytest.raises(DataError, match="differing rows"):
            job.run()
        return
    run = job.run()
    for name in OUTPUTS:
        assert [tuple(row.values()) for row in pq.read_table(f"{name}.parquet").to_pylist()] == expected[name], name
        assert run.counts[f"m.{name}"] == len(expected[name])
