"""The expressions and blocks of expressions.txt, on seeded rows, as text: here and in a real JDK."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.expressions.java.support import outcomes, source
from tests.support import missing

LINES = [line for line in Path(__file__).with_name("expressions.txt").read_text().splitlines() if line[0] != "#"]
WHOLE = ["0", "1", "-1", "7", "-13", "1000", "46341", "2147483647", "-2147483648"]
FRACTIONS = ["0", "-0.0", "0.5", "-2.5", "1.005", "0.125", "1e7", "123456789.125", "1e-5", "3e20", "NaN", "-Infinity"]
POOLS = {
    ("a", "Integer"): WHOLE,
    ("b", "Integer"): ["0", "1", "-1", "2", "3", "5", "33"],
    ("n", "Long"): [*WHOLE, "9223372036854775807", "-9223372036854775808", "1234567890123"],
    ("x", "Double"): FRACTIONS,
    ("f", "Float"): FRACTIONS,
    ("ok", "Boolean"): ["true", "false"],
    ("m", "BigDecimal"): ["0.00", "1.25", "-0.05", "1234567.89", "-99.99", "10.00"],
    ("k", "BigDecimal"): ["0.0000", "0.0005", "-2.5000", "3.0000", "9.9995", "150.0000"],
    ("d", "Date"): [
        "2023-12-31 00:00:00.000", "2024-02-29 12:05:09.007", "2021-01-02 23:59:59.999", "1969-07-20 20:17:40.050",
    ],
    ("s", "String"): [
        "", " ", "12", "-0.50", "+7", "1e3", " 1.5d ", "ff", "a,b,,", ",a, b", "\tAnn Lee\xa0", "aab.c\n", "x\r\ny",
        "stra\xdfe \u0130 \u039f\u03a3", "12345678901", "TRUE", "bananas\U0001f600a", ".5", "NaN",
    ],
    ("t", "String"): ["", "a", ",", "an", "\xc9", "12", "true"],
    ("w", "String"): [
        "29/02/2024", "30/02/2023", "1/2/24", "01/13/1999 12:30 am", " 5/ 6/2020x", "20240131", "2024131", "1 sep 2020",
        "01 January 2020", "2024-03-15T14:05:09Z", "2024-03-15T14:05:09+02", "", "31/12/1899",
    ],
}  # fmt: skip
COLUMNS = dict(POOLS.keys())


def make_rows():
    chance = random.Random(4)
    rows = [{name: chance.choice(pool) for (name, _), pool in POOLS.items()} for _ in range(80)]
    return rows + [rows[index] | {name: None} for index, name in enumerate(COLUMNS)]


ROWS = make_rows()
PROGRAM = """
import java.math.*; import java.text.*; import java.util.*;
public class Main {
    static class Row { %s }
    static Object run(int line, Row row1) throws Exception { switch (line) { %s } return null; }
    %s
    public static void main(String[] arguments) throws Exception {
        Locale.setDefault(Locale.US);
        List<Row> rows = new ArrayList<>(); Row r;
        %s
        for (int line = 0; line < %d; line++) for (Row row : rows) {
            String text;
            try { text = "=" + run(line, row); } catch (Exception e) { text = "!" + e.getClass().getSimpleName(); }
            System.out.println(HexFormat.of().formatHex(text.getBytes("UTF-8")));
        }
    }
}
"""


def java_value(type, text):
    if text is None:
        return "null"
    maker = {"BigDecimal": "new BigDecimal", "Date": 'new SimpleDateFormat("yyyy-MM-dd HH:mm:ss.SSS").parse'}
    return f"{maker.get(type, f'{type}.valueOf')}({json.dumps(text)})"


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    if not shutil.which("javac"):
        missing("a JDK")
    bodies = [line if line[0] == "{" else f"{{ return {line}; }}" for line in LINES]
    filled = ("".join(f"r.{name} = {java_value(COLUMNS[name], text)};" for name, text in row.items()) for row in ROWS)
    path = tmp_path_factory.mktemp("java") / "Main.java"
    path.write_text(
        PROGRAM
        % (
            " ".join(f"{type} {name};" for name, type in COLUMNS.items()),
            " ".join(f"case {number}: return line{number}(row1);" for number in range(len(LINES))),
            "\n".join(f"static Object line{n}(Row row1) throws Exception {body}" for n, body in enumerate(bodies)),
            "\n".join(f"rows.add(r = new Row()); {fields}" for fields in filled),
            len(LINES),
        )
    )
    result = subprocess.run(["java", path], capture_output=True, text=True)
    assert not result.returncode, result.stderr
    texts = [bytes.fromhex(line).decode() for line in result.stdout.splitlines()]
    return [texts[start : start + len(ROWS)] for start in range(0, len(texts), len(ROWS))]


@pytest.mark.parametrize("number", range(len(LINES)))
def test_the_text_is_that_of_the_jdk(number, answers):
    line, head = LINES[number], source(COLUMNS, ROWS)
    expression = f'"" + ({line})'
    if line[0] == "{":
        parameters = [entry.strip() for entry in head[2:]]
        used = [entry for entry in parameters if f"row1.{entry.split(':')[0]}" in line]
        body = line.replace("row1.", "row1_").replace("return ", 'return "" + ')
        head += [f"routine Test.run({', '.join(f'row1_{entry}' for entry in used)}) -> varchar:", f"    {body}"]
        expression = f"Test.run({', '.join('row1.' + entry.split(':')[0] for entry in used)})"
    for row, got, want in zip(ROWS, outcomes(head, expression, len(ROWS)), answers[number], strict=True):
        shown = f"{line}\n{ {name: text for name, text in row.items() if f'row1.{name}' in line} }"
        if "??" in want or "?-?" in want or "?<>?" in want:  # Java has cut a character in two
            continue
        if isinstance(got, list):
            assert want[0] == "!", f"{shown}\n{got}\n{want}"
        else:
            assert f"={got}" == want, shown
