import pandas as pd
import pytest

from talend_nb.components.registry import all_components
from tests.samples import write_samples
from tests.support import job

COMPONENTS = {component.talend_name: component for component in all_components().values()}


@pytest.mark.parametrize("name", COMPONENTS)
def test_the_example_runs_and_exports(name):
    write_samples()
    example = job(COMPONENTS[name].example, inputs={"df": pd.DataFrame({"id": [1, 2]})})
    assert name in example.text
    assert example.check() == []
    if COMPONENTS[name].family != "Services":  # tests/services runs those against its servers
        assert example.run().state == "COMPLETED"
    compile(example.export("example.py").read_text(), "example.py", "exec")
