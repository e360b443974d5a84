import pytest
from IPython.core.interactiveshell import InteractiveShell

from tests.samples import write_samples


@pytest.fixture
def shell(workdir, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(workdir / ".ipython"))
    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext talend_nb").raise_error()
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.fixture(autouse=True)
def samples(workdir):
    write_samples()
