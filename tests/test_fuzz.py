"""Damaged job text and Java give a JobError or a sound job, never a traceback. TJOB_FUZZ multiplies the rounds."""

import json
import os
import random
import re
import textwrap

import pytest

from talend_nb import Job, JobError
from talend_nb.components.registry import all_components
from talend_nb.errors import Document
from talend_nb.runtime.config.environment import Environment
from talend_nb.runtime.config.purpose import Purpose
from tests.samples import write_samples
from tests.support import ROOT

ROUNDS = int(os.environ.get("TJOB_FUZZ", "1"))
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
ODD = [
    *"()[]{}\"'`:=,.#\\\t\n\0é\U0001f600",
    "\n    ",
    "${",
    "${x.y}",
    "-1",
    "1e999",
    "9" * 50,
    "null",
    " as ",
    "->",
    "*",
    "--",
]


def damaged(text, others, chance):
    tokens = TOKEN.findall(text)
    for _ in range(chance.randint(1, 3)):
        place, pool = (
            chance.randrange(len(tokens) + 1),
            chance.choice([ODD, tokens or ODD, TOKEN.findall(chance.choice(others))]),
        )
        tokens[place : place + chance.choice([0, 1, 1, 3])] = [chance.choice(pool)] * chance.choice([0, 1, 1, 1])
    return "".join(tokens)


def examine(text):
    """Gives whether the job is sound. Nothing is run, and no server is called."""
    job = Job(Document("fuzzed", text))
    try:
        compiled = job.compile(Environment(), Purpose.OFFLINE_CHECK)
        messages = list(map(str, compiled.errors))
        for ref in list(compiled.flows)[-1:] if not messages and "tRowGenerator(rows=9" not in text else ():
            if not re.search(r"tDB|tREST|tSOAP|tLDAP|tHDFS|://", text):
                job.preview(ref, rows=3)
    except JobError as error:
        messages = [str(error)]
    except Exception as error:
        pytest.fail(f"{error!r} for:\n{text}")
    return not messages


def test_job_text():
    write_samples()
    pages = "".join(page.read_text(encoding="utf-8") for page in sorted((ROOT / "docs").glob("*.md")))
    texts = [
        textwrap.dedent(one.example) for one in all_components().values() if one.__module__.startswith("talend_nb.")
    ]
    texts = sorted({*texts, *re.findall(r"^```tjob\n(.*?)^```", pages, re.M | re.S)})
    columns = ["id: int", "customer_id: int", "amount: decimal(10,2)", "discount: double", 'ordered: date "dd/MM/yyyy"']
    declared = "\n    ".join(['tFileInputDelimited(path="orders.csv"):', *columns]) + "\n"
    texts = [text.replace('tFileInputDelimited(path="orders.csv")\n', declared) for text in texts]
    chance = random.Random(ROUNDS)
    assert {examine(damaged(chance.choice(texts), texts, chance)) for _ in range(600 * ROUNDS)} == {True, False}


def test_java():
    lines = (ROOT / "tests/expressions/java/cases.jsonl").read_text(encoding="utf-8").splitlines()
    expressions = [re.sub(r"\b(row1|context)\.\w+", "row1.s", json.loads(line)["expr"]) for line in lines]
    forms = [
        "m = tMap(row1):\n    output o:\n        x = {}",
        'm = tJavaRow(row1):\n    try {{ for (int i=0; i<2; i++) output_row.x = "" + ({}); }} catch (Exception e) {{}}',
    ]
    start, chance = 'job(expressions="java")\nrow1 = tFixedFlowInput():\n    s = "12"\n', random.Random(ROUNDS)
    texts = (
        chance.choice(forms).format(damaged(chance.choice(expressions), expressions, chance))
        for _ in range(400 * ROUNDS)
    )
    assert {examine(start + text) for text in texts} == {True, False}


@pytest.mark.parametrize(
    "text",
    [
        "x = tFixedFlowInput():\n    a = " + "(" * 5000 + "1" + ")" * 5000,
        "x = tFixedFlowInput():\n    a = " + " + ".join(["1"] * 20000),
        "x = tFixedFlowInput():\n    a = " + "not " * 20000 + "true",
        "x = tFixedFlowInput():\n    a = " + "case when true then " * 3000 + "1" + " end" * 3000,
        'job(expressions="java")\nx = tFixedFlowInput():\n    a = ' + "true ? 1 : " * 5000 + "2",
        'job(expressions="java")\nx = tFixedFlowInput():\n    a = "a"' + ".trim()" * 5000,
        'job(expressions="java")\nx = tFixedFlowInput():\n    a = ' + "!" * 20000 + "true",
        "x = tJava():\n    " + "if (true) " * 5000 + ";",
        'x = tWarn(message="' + "${" * 100000 + '")',
        "x = tWarn(message=" + '"' * 200001 + ")",
        " " * 1_000_000 + "x",
        "x = tLogRow(" + "a, " * 5000 + ")",
        "x" * 6_000_000,
    ],
    ids=lambda text: f"{text[-24:]!r}, {len(text)} long",
)
@pytest.mark.timeout(60)
def test_extreme_text_is_answered(text):
    assert examine(text) in (True, False)
