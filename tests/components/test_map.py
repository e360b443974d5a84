from decimal import Decimal

import pytest

from talend_nb import DataError, JobError, Settings
from tests.support import TINY, errors, job, read, rows, write

SOURCES = """
o = tFileInputDelimited(path="o.csv")
c = tFileInputDelimited(path="c.csv")
"""


@pytest.fixture(autouse=True)
def _files():
    write("o.csv", "id,cust,n,d\n1,10,6,2\n2,20,5,0\n3,99,8,4\n4,,9,3\n5,10,1,1\n")
    write("c.csv", "id,name\n10,Ada\n20,Blaise\n10,Ada II\n,Nobody\n")


def mapped(body, ref="m.out", sources=SOURCES):
    text = sources + "m = tMap(o):\n" + "\n".join(f"    {line}" for line in body.split("|"))
    found = rows(text, ref)
    assert rows(text, ref, settings=TINY) == found
    return found


def test_duplicate_keys_with_differing_rows_fail_and_name_the_ways_out():
    with pytest.raises(DataError, match=r'(?s)differing rows for id = 10.*match="first".*match="last".*match="all"'):
        mapped("lookup c:|    id = o.cust|output out:|    c.name")


def test_equal_duplicates_and_null_keys_are_no_conflict():
    write("c.csv", "id,name\n10,Ada\n10,Ada\n,A\n,B\n")
    assert mapped("lookup c:|    id = o.cust|output out:|    c.name") == [("Ada",), (None,), (None,), (None,), ("Ada",)]


def test_all_matches_come_in_lookup_order():
    found = mapped('lookup c(match="all", join="inner"):|    id = o.cust|output out:|    o.id|    c.name')
    assert found == [(1, "Ada"), (1, "Ada II"), (2, "Blaise"), (5, "Ada"), (5, "Ada II")]


def test_a_lookup_with_no_key_takes_one_row_unless_all_are_asked_for():
    assert len(mapped('lookup c(match="all")|output out:|    o.id|    c.name')) == 20
    with pytest.raises(DataError, match='(?s)the lookup c has no key, and more than one row.*match="all"'):
        mapped("lookup c|output out:|    o.id|    c.name")
    write("c.csv", "id,name\n1,Ada\n")
    assert mapped("lookup c|output out:|    c.name") == [("Ada",)] * 5


def test_a_cross_join_with_a_filter_loses_no_row():
    assert mapped('lookup c(match="all"):|    where c.id = o.cust + 10|output out:|    c.name') == [
        ("Blaise",), (None,), (None,), (None,), ("Blaise",),
    ]  # fmt: skip


def test_a_date_range_with_an_open_end_gives_one_row_for_each():
    write("o.csv", "day\n2024-01-15\n2024-06-01\n2023-01-01\n")
    write("c.csv", "since,until,rate\n2024-01-01,2024-03-31,1\n2024-01-01,,2\n")
    on = "on o.day >= c.since and (c.until is null or o.day <= c.until)"
    assert mapped(f'lookup c(match="first"):|    {on}|output out:|    c.rate') == [(1,), (2,), (None,)]
    with pytest.raises(DataError, match="row 1 of o.*differing rows of c match"):
        mapped(f"lookup c:|    {on}|output out:|    c.rate")


def test_keys_of_unlike_types_name_the_cast():
    write("c.csv", "id,name\n010,Ada\n10,Bob\n")
    text = SOURCES + "m = tMap(o):\n    lookup c:\n        {}\n    output out:\n        c.name"
    assert "CAST(o.cust AS varchar)" in errors(text.format("id = o.cust"))
    assert "unlike types" in errors(text.format("on c.id = o.cust"))


def test_decimal_keys_are_equal_whatever_their_scale():
    write("o.csv", "k\n1.0\n")
    write("c.csv", "k,v\n1.00,x\n")
    assert mapped("lookup c:|    k = o.k|output out:|    c.v") == [("x",)]


def test_a_lookup_can_come_from_the_main_flow_itself():
    sources = SOURCES + "t = tAggregateRow(o):\n    by cust\n    total = sum(n)\n"
    found = mapped("lookup t:|    cust = o.cust|output out:|    t.total", sources=sources)
    assert found == [(7,), (5,), (8,), (None,), (7,)]
    assert mapped("lookup o as before:|    id = o.id - 1|output out:|    before.n") == [(None,), (6,), (5,), (8,), (9,)]


def test_windows_see_the_whole_flow_in_input_order():
    columns = "i = row_number() over ()|    p = lag(n) over ()|    t = sum(n) over ()|    l = last_value(id) over ()"
    running = "r = sum(n) over (partition by cust rows unbounded preceding)"
    assert mapped(f"output out:|    {columns}|    {running}") == [
        (1, None, 29, 5, 6), (2, 6, 29, 5, 5), (3, 5, 29, 5, 8), (4, 8, 29, 5, 9), (5, 9, 29, 5, 7),
    ]  # fmt: skip


def test_a_window_in_an_output_sees_the_rows_that_pass_its_filter():
    assert mapped("output out:|    where n > 5|    id|    i = row_number() over ()") == [(1, 1), (3, 2), (4, 3)]
    assert mapped("output out:|    where rank() over (order by n desc) <= 2|    id") == [(3,), (4,)]


def test_windows_can_build_on_each_other():
    body = "var:|    i = row_number() over ()|output out:|    t = max(Var.i * 2) over ()|    m = avg(n * 1.0) over ()"
    assert mapped(body) == [(10, Decimal("5.8"))] * 5


def test_now_is_one_value_for_the_run():
    assert len(set(mapped_once("output out:|    t = now()::varchar|    d = current_date"))) == 1


def mapped_once(body):
    return rows(SOURCES + "m = tMap(o):\n    " + body.replace("|", "\n    "), "m.out", settings=TINY)


def test_random_values_are_not_shared_between_columns():
    found = mapped_once("var:|    r = random()|output out:|    a = Var.r|    b = Var.r * 1|    c = random()")
    assert all(a == b != c for a, b, c in found)


def test_an_unused_variable_still_fails_the_job():
    with pytest.raises(DataError, match="n // d fails on row 2 of o, where n = 5, d = 0: division by zero"):
        mapped("var:|    q = n // d|output out:|    id")


def test_a_later_filter_does_not_hide_a_failure():
    text = (
        SOURCES + "m = tMap(o):\n    output out:\n        id\n        q = n // d\nf = tFilterRow(m):\n    where id = 1"
    )
    with pytest.raises(DataError, match="row 2"):
        rows(text, "f")


def test_a_guard_protects_what_follows_it():
    assert mapped("output out:|    where d <> 0 and n // d > 2|    id") == [(1,), (4,)]
    assert mapped("output out:|    where d = 0 or n // d > 2|    id") == [(1,), (2,), (4,)]
    assert mapped("output out:|    where d <> 0|    q = n // d") == [(3,), (2,), (3,), (1,)]


def test_lookup_rows_that_nobody_matches_cannot_fail():
    write("c.csv", "id,text\n10,7\n55,seven\n")
    assert mapped("lookup c:|    id = o.cust|output out:|    x = c.text::int")[0] == (7,)


def test_the_earliest_failing_row_is_reported_on_any_number_of_threads():
    write("o.csv", "n,d\n" + "1,1\n" * 200 + "7,0\n" + "8,0\n" * 200)
    for threads in (1, 4):
        with pytest.raises(DataError, match="row 201 of o, where n = 7"):
            rows(
                SOURCES + "m = tMap(o):\n  output out:\n    q = n // d", "m", settings=Settings(threads, batch_bytes=40)
            )


def test_a_failed_row_goes_only_to_the_error_output():
    body = 'output out:|    id|output other:|    q = n // d|output bad(catch="error"):|    id'
    assert mapped(body) == [(1,), (3,), (4,), (5,)]
    [(id, message)] = mapped(body, "m.bad")
    assert id == 2
    assert "division by zero" in message


def test_a_null_result_is_not_a_failure():
    assert mapped('output out:|    x = cust + 1|output bad(catch="error"):|    id', "m.bad") == []


def test_an_output_can_catch_both_kinds_of_reject():
    lookup = 'lookup c(join="inner", match="first"):|    id = o.cust'
    assert mapped(f'{lookup}|output a:|    where n > 5|    o.id|output out(catch=["filter", "lookup"]):|    o.id') == [
        (2,), (3,), (4,), (5,),
    ]  # fmt: skip


def test_the_main_filter_drops_rows_before_anything_else():
    assert mapped('where d <> 0|var:|  q = n // d|output a:|  where false|  id|output out(catch="filter"):|  id') == [
        (1,), (3,), (4,), (5,),
    ]  # fmt: skip


def test_declared_types_round_numbers_and_read_text_strictly():
    assert mapped("output out:|    x: decimal(3,1) = 1.25|    y: int = ' 7'|    z: int")[0] == (Decimal("1.3"), 7, None)
    for line in ("x: int = '1.5'", "x: decimal(2,1) = 100", "x: date \"dd/MM/yyyy\" = '30/02/2024'"):
        with pytest.raises(DataError, match="does not fit"):
            mapped(f"output out:|    {line}")
    with pytest.raises(DataError, match="row 4.*declared not null"):
        mapped("output out:|    cust: int not null = o.cust")


def test_stars_and_quoted_names():
    write("o.csv", 'id,Amount (€),"a ""b""",note\n1,2.50,x,y\n')
    text = SOURCES + 'm = tMap(o as r):\n  output out:\n    r.* exclude (note, ID)\n    "é = 2" = r."Amount (€)" * 2'
    assert job(text).df("m").to_dict("records") == [{"Amount (€)": Decimal("2.5"), 'a "b"': "x", "é = 2": 5}]


def test_a_large_fan_out_streams():
    write("o.csv", "k\n" + "1\n" * 300)
    write("c.csv", "k,v\n" + "".join(f"1,{i}\n" for i in range(300)))
    text = SOURCES + 'm = tMap(o):\n  lookup c(match="all"):\n    k = o.k\n  output out:\n    c.v'
    assert (
        job(text).df("m", settings=Settings(threads=2, batch_rows=5000, batch_bytes=200)).v.tolist()
        == list(range(300)) * 300
    )


def test_a_chain_of_a_hundred_components():
    links = "".join(f"m{i + 1} = tMap(m{i}):\n  output out:\n    n = n + 1\n" for i in range(100))
    assert rows(SOURCES + "m0 = tMap(o):\n  output out:\n    n\n" + links, "m100")[0] == (106,)


def test_a_product_of_inferred_decimals_has_room():
    write("o.csv", "p,q\n2000.000001,3000.000002\n")
    assert mapped("output out:|    x = p * q") == [(Decimal("2000.000001") * Decimal("3000.000002"),)]


def test_a_keyword_after_a_dot_is_a_column():
    write("o.csv", "select,from\n1,2\n")
    assert mapped("output out:|    o.select|    x = o.from + 1") == [(1, 3)]


def test_the_error_function_ends_the_job_only_for_rows_that_reach_it():
    column = "x = case when d = 0 then error('no divisor') else d end"
    assert mapped(f"output out:|    where id < 2|    {column}") == [(2,)]
    with pytest.raises(DataError, match="no divisor"):
        mapped(f"output out:|    {column}")


def test_a_failure_on_a_row_points_at_its_expression():
    with pytest.raises(DataError) as raised:
        mapped("output out:|    id|    q = n // d")
    assert (raised.value.line, raised.value.span.text) == (6, "q = n // d")


@pytest.mark.parametrize("dialect", ["sql", "java"])
def test_values_that_repeat_are_computed_as_any_others(dialect):
    given = [(f" k{n % 7} " if n % 5 else None, f"u{n}", f"{n % 28 + 1:02}/01/2024") for n in range(9000)]
    write("a.csv", "few,many,day\n" + "".join(f"{few or ''},{many},{day}\n" for few, many, day in given))
    few = (
        "upper(coalesce(trim(few), 'none'))"
        if dialect == "sql"
        else 'a.few == null ? "NONE" : a.few.trim().toUpperCase()'
    )
    many = "upper(many)" if dialect == "sql" else "a.many.toUpperCase()"
    text = f"""
        a = tFileInputDelimited(path="a.csv")
        m = tMap(a, expressions="{dialect}"):
            output o:
                few = {few}
                many = {many}
                day: date "d.M.yyyy" = a.day
        w = tFileOutputDelimited(m, path="o.csv", header=false)
    """
    job(text).run()
    expected = [f"{(few or 'none').strip().upper()},{many.upper()},{int(day[:2])}.1.2024" for few, many, day in given]
    assert read("o.csv").splitlines() == expected


def test_a_missed_lookup_in_arithmetic_is_null_in_sql_and_fails_in_java():
    text = """
        a = tFixedFlowInput():
            k: int = 1
        b = tFixedFlowInput():
            k: int = 2
            n: int = 5
        m = tMap(a, expressions="{}"):
            lookup b:
                k = a.k
            output o:
                twice = b.n * 2
    """
    assert rows(text.format("sql"), "m") == [(None,)]
    with pytest.raises(JobError, match=r"b.n \* 2 fails on row 1 of a"):
        rows(text.format("java"), "m")
