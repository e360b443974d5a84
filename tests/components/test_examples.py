import re
from dataclasses import replace

import pandas as pd
import pytest

from talend_nb import load
from talend_nb.compiler.plan_source import plan_source
from talend_nb.components.registry import all_components
from talend_nb.runtime.config.purpose import Purpose
from tests.samples import write_samples
from tests.support import job, python

COMPONENTS = {component.talend_name: component for component in all_components().values()}


@pytest.mark.parametrize("name", COMPONENTS)
def test_the_example_runs_and_exports(name):
    write_samples()
    example = job(COMPONENTS[name].example, inputs={"df": pd.DataFrame({"id": [1, 2]})})
    assert name in example.text
    assert example.check() == []
    if COMPONENTS[name].family != "Services":  # tests/runtime/services runs those against its servers
        assert example.run().state == "COMPLETED"
    plan = example.compile(example.environment()).plan
    packed = {}
    exec(plan_source(plan).split("import main")[1].replace("raise SystemExit(main(", "PLAN = (("), packed)
    assert packed["PLAN"] == plan
    script = load(example.export("example.py"))
    exported = script.compile(script.environment(), Purpose.OFFLINE_CHECK).sound().plan
    if not re.search("password|token", example.text):  # those are left out
        assert replace(exported, timezone=None) == plan


@pytest.mark.parametrize("quotes", ["'''", '"""'])
def test_an_export_keeps_text_of_several_lines(quotes):
    job(f"say = tPython():\n    text = {quotes}a\\tb\n      c{quotes}\n    print(text)\n").export("say.py")
    assert python("say.py").stdout == "a\tb\n  c\n"
