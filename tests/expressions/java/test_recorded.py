"""Model-written expressions, with the values that Java 17 and Talend's routines gave for them in UTC."""

import json
import time
from collections import defaultdict
from pathlib import Path

import pytest

from talend_nb.errors import DefinitionError
from tests.expressions.java.support import described, outcomes, source, value_of

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()]
REFUSED_BUT_SOUND = {"bigdecimal-032", "TalendDate.parse-046"}


def context_lines(context):
    lines = ["context:"] * bool(context)
    for name, (type, text) in context.items():
        pattern = ' "yyyy-MM-dd HH:mm:ss.SSS"' * (type == "Date")
        lines.append(f"    {name}: {described(type, text)[0]}{pattern}" + f' = "{text}"' * (text is not None))
    return lines


@pytest.mark.skipif(time.timezone or time.daylight, reason="the values were recorded in UTC")
@pytest.mark.parametrize("group", sorted({case["group"] for case in CASES}))
def test_values_are_those_of_java(group):
    alike = defaultdict(list)
    for case in (case for case in CASES if case["group"] == group):
        types = [described(type, case["row"][name])[0] for name, type in case["columns"].items()]
        alike[case["expr"], str(types), str(case["columns"]), str(case.get("context"))].append(case)
    for (expression, *_), cases in alike.items():
        head = context_lines(cases[0].get("context", {})) + source(cases[0]["columns"], [case["row"] for case in cases])
        try:
            found = outcomes(head, expression, len(cases))
        except DefinitionError:
            assert all("throws" in case or case["id"] in REFUSED_BUT_SOUND for case in cases), expression
            continue
        for case, got in zip(cases, found, strict=True):
            if "throws" in case:
                assert isinstance(got, list), case
            else:
                want = value_of(case["type"], case["value"])
                assert type(got) is type(want), (case, got)
                assert got == want or (got != got and want != want), (case, got)
