from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import product

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talend_nb.expressions.guards import can_throw
from talend_nb.expressions.trees import fill, reference
from tests.support import rows

ROW = "7 AS n, 'Héllo wörld' AS s, DATE '2024-03-31' AS d, 2.5::double AS x, NULL::int AS z, [3, 1, 2] AS l"
CASES = """\
n // 2 + n % 4 - -n ** 2
n / 2
2 ^ n
n << 2 | 1 & 3
NOT n > 1 IS NULL
z IS NOT NULL = false
n NOT IN (1, z) IS NULL
n NOT BETWEEN 1 AND 3 AND true
s NOT LIKE 'H%' OR s ILIKE 'h%'
s SIMILAR TO 'H.*'
s ~ 'H.*'
s GLOB 'H*'
s ^@ 'H'
s[2:4] || s[-1]
l[1] + len(l)
[v * n FOR v IN l IF v > 1]
list_transform(l, lambda v: v + n)
list_reduce(l, lambda a, b: a * b)
{'a': n}.a
MAP {'k': n}['k']
struct_pack(a := n, b := s)
'{"a": [1, 2]}'::json ->> '$.a[1]'
s.upper().lower()
trim(s, 'Hd') || trim(leading 'H' from s) || ltrim(s, 'H')
substring(s from 2 for 3) || substr(s, 0, 3) || substring(s, 3)
position('l' in s) + instr(s, 'w')
regexp_replace(s, 'l', 'L') || regexp_replace(s, 'l', 'L', 'g') || regexp_extract(s, '(\\w+)$', 1)
split_part(s, ' ', 2)
format('{} {:.1f}', n, x) || printf('%03d', n)
concat(z, s) || concat_ws('-', z, n)
greatest(n, z) + least(n, 3)
if(n > 1, 'a', 'b') || ifnull(z, 0) || nullif(s, 'x')
CASE n WHEN 7 THEN 'seven' END
round(x) + floor(x) + ceil(x) + log(100) + log(2, 8)
x::int + try_cast(s AS int) IS NULL
d + 1
d + INTERVAL 1 MONTH
d - INTERVAL (n) DAY
d + INTERVAL '2 hours 30 minutes'
date_diff('month', DATE '2024-01-31', d)
date_trunc('week', d)
extract(dow FROM d) + extract('year' FROM d) + dayofweek(d) + epoch(d)
strftime(d, '%-d %B %Y')
strptime('31/03/24', '%d/%m/%y')
make_date(2024, n, 1)
last_day(d)
CAST(d AS timestamp) AT TIME ZONE 'Asia/Tokyo' AT TIME ZONE 'UTC'
levenshtein(s, 'Hello') + jaro_winkler_similarity(s, 'Hello')
'it''s \\n' || E'a\\tb' || $$x'y$$
1_000 + 1e2
n IS DISTINCT FROM z
s COLLATE NOCASE = 'héllo wörld'
2 IN l
abs(-n) + @(-n)
""".splitlines()


@pytest.mark.parametrize("expression", CASES)
def test_an_expression_means_what_it_does_in_duckdb(expression):
    text = f"t = tSQL():\n  SELECT {ROW}\nm = tMap(t):\n  output o:\n    v = {expression}"
    assert rows(text, "m") == duckdb.connect().sql(f"SELECT {expression} FROM (SELECT {ROW})").fetchall()


decimals = st.decimals(-(10**12), 10**12, places=3)


@settings(max_examples=15)
@given(st.lists(st.tuples(decimals, decimals.filter(bool)), min_size=1, max_size=30))
def test_decimal_division_is_exact(pairs):
    frame = pa.table({name: pa.array([p[i] for p in pairs], pa.decimal128(18, 3)) for i, name in enumerate("ab")})
    found = rows('t = tDataFrameInput(name="df")\nm = tMap(t):\n  output o:\n    v = a / b', "m", inputs={"df": frame})
    with localcontext(prec=60):
        assert found == [((a / b).quantize(Decimal("1e-10"), ROUND_HALF_UP),) for a, b in pairs]


def test_operators_bind_as_they_do_in_duckdb():
    operators = ["+", "-", "*", "/", "//", "%", "**", "^"]
    chains = [
        f"{sign}n {a} 3 {b} {sign}2 {c} n" for a, b, c in product(operators, operators, "*/") for sign in ("", "-")
    ]
    chains += [f"n {a} 3 * 2 {a} 1" for a in ("<<", "&", "|", "||")]
    lines = "".join(f"\n    v{number} = {chain}" for number, chain in enumerate(chains))
    [found] = rows(f"t = tSQL():\n  SELECT {ROW}\nm = tMap(t):\n  output o:{lines}", "m")
    [expected] = duckdb.connect().sql(f"SELECT {', '.join(chains)} FROM (SELECT {ROW})").fetchall()
    assert dict(zip(chains, map(str, found), strict=True)) == dict(zip(chains, map(str, expected), strict=True))


EXTREMES = {"tinyint": "127", "int": "2147483647", "bigint": "9223372036854775807"} | {
    f"decimal({p},{s})": f"{'9' * (p - s) or 0}.{'9' * s}"
    for p, s in [(4, 0), (8, 2), (9, 9), (17, 2), (18, 2), (37, 1)]
}


@pytest.mark.parametrize("operator", "+-*")
def test_arithmetic_goes_unguarded_only_where_the_largest_values_fit(operator):
    unguarded = 0
    for first, second in product(EXTREMES, repeat=2):
        tree = fill(f"$a {operator} $b", a=reference("a", first), b=reference("b", second))
        if not can_throw(tree):
            a, b = Decimal(EXTREMES[first]), Decimal(EXTREMES[second]).copy_negate()
            b = b.copy_abs() if operator == "+" else b
            [(found,)] = duckdb.sql(f"SELECT '{a}'::{first} {operator} '{b}'::{second}").fetchall()
            with localcontext(prec=80):
                assert found == {"+": a + b, "-": a - b, "*": a * b}[operator]
            unguarded += 1
    assert 0 < unguarded < len(EXTREMES) ** 2
