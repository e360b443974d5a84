"""Random DuckDB expressions over the columns of TABLE. Operators stand without brackets, to try their precedence."""

import random
import re

TABLE = """
SELECT id::int AS id, k::int AS k, v::int AS v, x::double AS x, s, d::date AS d, b, l::int[] AS l, j::json AS j
FROM (VALUES
    (1, 2, 10, 0.5, 'b', '2024-01-31', true, [1, 2], '{"a": 1, "a.b": 2}'),
    (2, 1, NULL, -2.5, 'A', '2024-03-31', false, [], '{"a": {"b": 3}}'),
    (3, 2, NULL, 2.5, 'a', NULL, NULL, NULL, '[4, 5]'),
    (4, NULL, 3, NULL, 'B', '2023-12-31', true, [3, NULL], NULL),
    (5, 3, 10, 4, NULL, '2024-01-31', false, [2], '{"a": null}'),
    (6, 1, -4, 0.25, 'é%', '2024-02-29', true, [10, 3, 1], '{"0": 6}'),
    (7, 2, 3, 2.5, 'E', '2024-02-01', NULL, [NULL], '7'),
    (8, NULL, 0, -1, '', '2024-03-31', false, [0], '{}'),
    (9, 3, 2, 8, 'a', '2024-02-02', true, [2, 2], '{"a": "9"}')
) t(id, k, v, x, s, d, b, l, j)
"""

RULES = {
    "int": """id | k | v | 1 | 2 | -3 || <int> + <int> | <int> - <int> | <int> * <int> | <int> // 2 | <int> % 3
        | (<int>) | -(<int>) | abs(<int>) | <int> & 6 | <int> >> 1 | coalesce(<int>, <int>) | nullif(<int>, <int>)
        | if(<bool>, <int>, <int>) | CASE WHEN <bool> THEN <int> ELSE <int> END | CASE <int> WHEN 2 THEN <int> END
        | length(<text>) | position('a' IN <text>) | len(<list>) | (<list>)[<int>] | CAST(<double> AS int) | x::int
        | extract(<part> FROM <date>) | date_diff('day', <date>, <date>) | {'a': <int>}.a | greatest(<int>, <int>)
        | try_cast(<text> AS int) | list_sum(<list>)::int""",
    "double": """x | 1.5e0 || <double> + <int> | <int> / 4 | <double> * <double> | <double> / 2 | v ** 2 | -x ^ 2
        | round(<double>) | floor(<double>) | (<double>) | <double> - <double> | @x""",
    "text": """s | 'a' | 'B' || <text> ¦¦ <text> | upper(<text>) | (<text>).lower()
        | s.replace('a', <text>).upper() | trim(<text>) | s[1:1] | (<text>)
        | trim(<side> 'a' FROM <text>) | substring(<text> FROM <int> FOR 2) | overlay(<text> PLACING 'x' FROM 1 FOR 1)
        | overlay(<text> PLACING <text> FROM 2) | (<int>)::varchar | concat(<text>, <int>) | coalesce(<text>, <text>)
        | strftime(<date>, '%d %b') | (j ->> <path>) | CASE WHEN <bool> THEN <text> END | left(<text>, 1)""",
    "collated": "s COLLATE <collation> || (<text>) COLLATE <collation> | upper(s COLLATE <collation>) | <text>",
    "date": """d | DATE '2024-02-01' || <date> + k | (<date> + INTERVAL (k) MONTH)::date | last_day(<date>)
        | (<date> - INTERVAL '1 day' * 2)::date | date_trunc('week', <date>)::date
        | (<date> + INTERVAL 2 WEEK)::date""",
    "list": """l | [1, 2] | [v, NULL] || [<int>, <int>] | list_transform(<list>, lambda e: (e + <int>).abs())
        | (<list>)[2:]
        | list_filter(<list>, lambda e: e > 1 AND e < <int>) | [e * 2 FOR e IN <list> IF e > 1 OR e < 0]
        | list_sort(<list>) | list_concat(<list>, <list>)""",
    "bool": """b | true | k = 2 || <int> <sign> <int> | <double> <sign> <int> | <collated> <sign> <text> | (<bool>)
        | <date> <sign> <date> | <bool> AND <bool> | <bool> OR <bool> | NOT <bool> | <any> IS <not> NULL | <int> NOTNULL
        | <bool> IS <not> TRUE | <bool> IS <not> FALSE | <int> IS <not> DISTINCT FROM <int> | (<bool>) = (<bool>)
        | <int> <not> BETWEEN <int> AND <int> | <int> <not> IN (<int>, <int>) | <int> <not> IN [<int>, NULL]
        | <int> IN l | <int> <sign> <quantifier>(<list>) | <text> <not> LIKE 'a%' | <text> <not> ILIKE 'A_'
        | <text> LIKE '%$%' ESCAPE '$' | <text> <not> SIMILAR TO '[ab]' | <text> GLOB 'a*' | <text> ~ 'a'
        | <text> ^@ 'a' | (<int>, <int>) <sign> (<int>, <int>) | <collated> IN ('a', 'e') | <list> && <list>""",
    "any": "<int> | <double> | <text> | <date> | <bool> | <list>",
    "key": "k | s | d | b || <int> | <collated> | <date> | <bool>",
    "sign": "= | <> | < | <= | > | >=",
    "not": " | NOT",
    "quantifier": "ANY | SOME | ALL",
    "side": "LEADING | TRAILING | BOTH",
    "part": "year | dow | isodow | doy | week | quarter",
    "path": "'a' | 'a.b' | '$.a.b' | 0 | '0' | '$[#-1]' | '/a'",
    "collation": "nocase | noaccent | nocase.noaccent | de",
    "way": " | ASC | DESC | DESC NULLS FIRST | NULLS FIRST | ASC NULLS LAST",
    "order": "<key> <way> | <key> <way>, <key> <way>",
    "inner": " | | ORDER BY <order>",
    "filter": " | | FILTER (WHERE <bool>)",
    "distinct": " | | DISTINCT",
    "reducing": """count(*) | count(<distinct> <any>) | count(DISTINCT <collated>) | sum(<distinct> <int>) | avg(<int>)
        | min(<int>) | max(<date>) | lower(strip_accents(max(<collated>))) | median(<int>) | bool_or(<bool>)
        | quantile_disc(<int>, 0.25) | count_if(<bool>) | bit_xor(<int>) | any_value(<any> <inner>)
        | list(<any> <inner>) | string_agg(<text>, ',' <inner>) | arg_max(<any>, <key> <inner>)
        | min_by(<any>, <key> <inner>) | arg_max_null(<int>, <key>) | string_agg(DISTINCT s, '-' ORDER BY s <way>)
        | list(DISTINCT k ORDER BY k <way>)""",
    "aggregate": """<reducing> <filter> | <reducing> <filter> | <reducing> | first(<any> <inner>) <filter>
        | last(<any>) | last(<any> ORDER BY <order>, id)
        | percentile_cont(0.25) WITHIN GROUP (ORDER BY <int> <way>) <filter>
        | percentile_disc(0.5) WITHIN GROUP (ORDER BY <int> <way>) | mode() WITHIN GROUP (ORDER BY <key> <way>)
        | mode(v + <int>) | max(<int>) - min(<int>) | min(<collated>) = 'a' | max(<int>) = ANY (list(<int>))""",
    "nulls": " | IGNORE NULLS | RESPECT NULLS",
    "ranking": """row_number(<inner>) | rank(<inner>) | dense_rank() | percent_rank(<inner>) | cume_dist(<inner>)
        | ntile(2 <inner>) | lag(<any> <inner> <nulls>) | lead(<int>, 2, 0 <inner> <nulls>)
        | first_value(<any> <inner> <nulls>) | last_value(<any> <inner> <nulls>) | last(<any> <nulls>)
        | nth_value(<any>, 2 <inner> <nulls>)""",
    "start": "UNBOUNDED PRECEDING | 1 PRECEDING | CURRENT ROW | id % 3 PRECEDING",
    "end": "UNBOUNDED FOLLOWING | 1 FOLLOWING | CURRENT ROW",
    "exclude": " | | EXCLUDE CURRENT ROW | EXCLUDE GROUP | EXCLUDE TIES | EXCLUDE NO OTHERS",
    "frame": """ | ORDER BY <order> | ORDER BY <order> ROWS <start> | ORDER BY <order> ROWS <bounds> | ROWS <bounds>
        | ORDER BY <order> GROUPS <bounds> | ORDER BY k <way> RANGE <bounds>
        | ORDER BY d RANGE BETWEEN INTERVAL 2 DAYS PRECEDING AND CURRENT ROW""",
    "bounds": "BETWEEN <start> AND <end> <exclude>",
    "partition": " | PARTITION BY <key>",
    "window": """<ranking> OVER (<partition> <frame>) | <ranking> OVER (<partition> <frame>)
        | <reducing> <filter> OVER (<partition> <frame>) | v - avg(<int>) OVER (<partition> <frame>)
        | lag(<collated>) OVER (<partition> <frame>) = 'a'""",
}
"""The choices of each kind, apart by `|`. Those after `||` nest, and are left out past some depth."""

_COLUMN = re.compile(r"\b(id|[kvxsdblj])\b")


def generated(kind, chance: random.Random, depth=3):
    flat, _, nesting = RULES[kind].partition("||")
    choices = (nesting if nesting and chance.random() < depth * 0.28 else flat).split("|")
    deeper = depth - bool(nesting)
    text = re.sub(r"<(\w+)>", lambda hole: generated(hole[1], chance, deeper), chance.choice(choices))
    if kind == "key" and not _COLUMN.search(re.sub("'.*?'", "", text)):  # DuckDB drops a constant, and its ties
        return generated(kind, chance, depth)
    return " ".join(text.replace("¦", "|").split())
