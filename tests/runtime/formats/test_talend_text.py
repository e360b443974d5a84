"""The options with which text is read and written as Talend does it."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from talend_nb import JobError
from tests.support import TINY, errors, job, read, rows, write

STATED = 'separator=";", header=0, blank_rows="skip_empty", empty_text=true, spelling="java", dates="lenient"'
PLAIN = 'quote="", ragged="pad"'
CSV = 'ragged="pad_null", bad_quotes="forgive"'


def reader(options, columns):
    body = "".join(f"\n c{place}: {type}" for place, type in enumerate(columns))
    return f'defaults tFileInputDelimited({STATED})\na = tFileInputDelimited(path="a.csv", {options}):{body}\n'


def loaded(content, options, columns=("varchar", "varchar"), ref="a"):
    write("a.csv", content)
    text = reader(options, columns) + "b = tLogRow(a.reject)"
    found = rows(text, ref)
    assert rows(text, ref, settings=TINY) == found
    return found


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b;c\nd\n\n;;\n \n;\n", PLAIN, [("a", "b"), ("d", ""), ("", ""), (" ", ""), ("", "")]),
        (";;\n;;\n", PLAIN, [("", ""), ("", "")]),
        ("a\nb\nc;d;e\n", PLAIN, [("a", ""), ("b", ""), ("c", "d")]),
        ('sep=,\n"a;b"', PLAIN, [("sep=,", ""), ('"a', 'b"')]),
        ("\ntitle\n\na;b\n", PLAIN + ", skip=2", [("a", "b")]),
        ("a;b\n", PLAIN + ", skip=5", []),
        ("a;b\n\nc;d\n", PLAIN + ', blank_rows="keep"', [("a", "b"), ("", ""), ("c", "d")]),
        ("a;b\nc;d\n;\n\n", PLAIN + ", footer=1", [("a", "b"), ("c", "d")]),
        ("a;b\r\nc;d\r\n\r\n", PLAIN + ', footer=1, blank_rows="keep"', [("a", "b"), ("c", "d")]),
        ("a;b\nb@@c;\r@@@@d", PLAIN + ', line_end="@@"', [("a", "b\nb"), ("c", "\r"), ("d", "")]),
        ("a;b\nb\r\nc;d\r\n", PLAIN + r', line_end="\r\n"', [("a", "b\nb"), ("c", "d")]),
        ("a::b::c\nd:e\n", PLAIN + ', separator="::"', [("a", "b"), ("d:e", "")]),
        ("\x01 a\xa0\t; b \n", PLAIN + ', trim_columns="c0"', [("a\xa0", " b ")]),
        ("é;€\n".encode("utf-16"), PLAIN + ', encoding="ISO-8859-15"', [("é", "€")]),
        ("\ufeffé;€\n".encode(), PLAIN + ', encoding="ISO-8859-15"', [("é", "€")]),
        (b"\xe9;b\n", PLAIN + ', encoding_errors="replace"', [("\ufffd", "b")]),
        ('a\n"";\n\n""\nb;c;d\n', CSV, [("a", None), ("", ""), ("", None), ("b", "c")]),
        ("a;b\n\nc;d\n", CSV + ', blank_rows="keep"', [("a", "b"), ("", None), ("c", "d")]),
        ('"a"x"y;b"c\n"d""\n;"e;f\n', CSV, [("a", 'b"c'), ('d"\n;', "f")]),
        ('a;b\nc;"d\ne;f\n', CSV, [("a", "b"), ("c", "d\ne;f\n")]),
        ('"h\nh";i\na;b\n', CSV + ", skip=1", [("a", "b")]),
        ('"a\\"\\\\\\n";b\\;c\n"d";e\n', CSV + ', escape="backslash"', [('a"\\\n', "b;c"), ("d", "e")]),
        ('"a|b";c\n|d;e|', CSV + ', line_end="|"', [("a|b", "c\n"), ("d", "e")]),
        ("a;b;\nc\n;\nd;e\n", 'ragged="exact"', [("", ""), ("d", "e")]),
    ],
)
def test_rows_are_cut_as_stated(content, options, expected):
    assert loaded(content, options) == expected


BAD = object()


@pytest.mark.parametrize(
    ("type", "cases"),
    [
        ("int", {"010": 10, "+1": 1, " 1": BAD, "1.0": BAD, "1,000": BAD, " ": BAD, "": None, "3000000000": BAD}),
        ("int not null", {"": BAD, "1": 1}),
        ("int = 7", {"": 7, "x": BAD, "1": 1}),
        ('varchar = "x"', {"": "x", " ": " "}),
        ("boolean", {"TRUE": True, "1": True, "yes": False, " true": False, "": None}),
        ("char", {"abc": "a", " ": " ", "": None}),
        ("double", {" 1.5 ": 1.5, "1e2d": 100, "inf": BAD, "nan": BAD, "-1e999": float("-inf"), "(1)": BAD, "1": 1}),
        ("float", {"1.5f": 1.5, "1e60": float("inf"), "Infinity": float("inf"), "1 000": BAD}),
        ("decimal(6,2)", {"1e2": 100, ".5": Decimal("0.5"), " 1": BAD, "1.005": BAD, "-0": 0}),
        ("bigdecimal", {"1.50": "1.50", "+01.5": "1.5", "1e2": "100", "-0.0": "0.0", "1 ": BAD}),
        (
            'timestamp "dd/MM/yyyy"',
            {" 30/02/2023 ": datetime(2023, 3, 2), "1/2/24": datetime(24, 2, 1), "01/02/2024 x": BAD, " ": None},
        ),
        ('timestamp "yyyy-MM-dd"', {"2024/02/01 x": datetime(2024, 2, 1), "2024-2-1": BAD}),
    ],
)
def test_values_are_read_as_java_reads_them(type, cases):
    def check(cases):
        found = loaded("".join(f"{text};{text}\n" for text in cases), PLAIN, ("varchar", type))
        assert dict(found) == {text: value for text, value in cases.items() if value is not BAD}

    check(cases)
    for text, value in cases.items():  # alone, a value may take the quick way
        check({text: value})


def test_stated_separators_of_numbers():
    options = PLAIN + ', thousands_separator=".", decimal_separator=","'
    assert loaded("1.2.3;1.000,5\n;\n", options, ("int", "double = 1.5")) == [(123, 1000.5), (None, 1.5)]


def test_pieces_of_a_column_take_the_same_spelling():
    text = """
        a = tFixedFlowInput():
            v = 'yes;1.000,5;30/02/2023'
        b = tExtractDelimitedFields(a, column="v", spelling="java", dates="lenient", thousands_separator=".",
                decimal_separator=","):
            ok: boolean
            n: double
            day: timestamp "dd/MM/yyyy"
    """
    assert rows(text, "b")[0][1:] == (False, 1000.5, datetime(2023, 3, 2))


def copied(content, columns, options, between=""):
    write("a.csv", content)
    sink = f'o = tFileOutputDelimited({"b" if between else "a"}, path="o.csv", separator=";", {options})'
    job(reader(CSV, columns) + between + "\n" + sink).run()
    return Path("o.csv").read_bytes().decode("latin-1") if Path("o.csv").exists() else None


@pytest.mark.parametrize(
    ("content", "columns", "options", "expected"),
    [
        ('1;a"b\n\n;\n', ("int", "varchar"), 'quoting="fields"', 'c0;c1\n"1";"a""b"\n"";""\n'),
        ('a"\\b\n', ("varchar",), 'quoting="fields", escape="backslash"', 'c0\n"a\\"\\\\b"\n'),
        ('"a;b";\n', ("varchar", "int"), 'quoting="none"', "c0;c1\na;b;\n"),
        ("100;1e7\n1e-4;0.1\n", ("double", "float"), 'floats="java"', "c0;c1\n100.0;1.0E7\n1.0E-4;0.1\n"),
        (
            "-1234567;1e7;1234.5\n",
            ("int", "double", "bigdecimal"),
            'floats="java_plain", thousands_separator=".", decimal_separator=","',
            "c0;c1;c2\n-1.234.567;10.000.000;1.234,5\n",
        ),
        ("1.5;1.005\n1.50;2\n", ("bigdecimal",) * 2, 'scales="c1:2"', "c0;c1\n1.5;1.01\n1.50;2.00\n"),
        ("é€Ж\n", ("varchar",), 'encoding="ISO-8859-1", encoding_errors="replace"', "c0\né??\n"),
        ("", ("int",), 'on_empty="delete"', None),
    ],
)
def test_rows_are_written_as_stated(content, columns, options, expected):
    assert copied(content, columns, options) == expected


def test_what_becomes_of_an_existing_file():
    write("o.csv", "other")
    with pytest.raises(JobError, match="already exists"):
        copied("1\n", ["int"], 'on_exists="fail"')
    assert copied("1\n", ["int"], "append=true, check_append=false") == "other1\n"
    assert copied("", ["int"], 'append=true, check_append=false, on_empty="delete"') == "other1\n"
    assert copied("", ["int"], 'on_empty="delete"') is None
    copied("1\n", ["int"], 'append=true, line_end="|"')
    assert copied("2\n", ["int"], 'append=true, line_end="|"') == "c0|1|2|"


def test_rows_are_split_over_files():
    copied("1\n2\n3\n4\n", ["int"], "split_every=2")
    assert {path.name: read(path) for path in Path().glob("o*")} == {"o0.csv": "c0\n1\n2\n", "o1.csv": "c0\n3\n4\n"}


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("b = tSortRow(a):\n by c0", "\n-1\n9.50\n10.0\n"),
        ("b = tFilterRow(a):\n where c0 > 9.6", "10.0\n"),
        ("b = tAggregateRow(a):\n t: bigdecimal = sum(c0)", "18.5\n"),
        ("b = tMap(a):\n output o:\n  n: decimal(4,1) = c0", "10.0\n9.5\n\n-1.0\n"),
        (
            'b = tMap(a, expressions="java"):\n output o:\n  n: bigdecimal = a.c0 == null ? null : a.c0.add(a.c0)',
            "20.0\n19.00\n\n-2\n",
        ),
        ('b = tMap(a, expressions="java"):\n output o:\n  n: bigdecimal = a.c0', "10.0\n9.50\n\n-1\n"),
    ],
)
def test_a_bigdecimal_is_a_number_that_keeps_its_scale(between, expected):
    assert copied("10.0\n9.50\n;\n-1\n", ["bigdecimal"], 'header=false, quoting="none"', between) == expected


def test_options_that_name_columns_are_checked():
    assert "c9" in str(errors(reader('trim_columns="c9"', ["int"])))
    assert "c9" in str(errors(reader(PLAIN, ["int"]) + 'b = tLogRow(a, scales="c9:2")'))
