import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workdir(tmp_path, monkeypatch):
    """Every test works, and logs its runs, in a folder of its own."""
    for name in [name for name in os.environ if name.startswith("TJOB_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path
