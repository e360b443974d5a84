"""Talend-style jobs in Jupyter, run by DuckDB.

Names are imported when first used, so that a `.pyz` export loads nothing but the runtime.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from talend_nb.errors import DataError, DefinitionError, JobError

if TYPE_CHECKING:
    from talend_nb.job import Job, load
    from talend_nb.results import runs
    from talend_nb.runtime.config.settings import Settings
    from talend_nb.runtime.log.run import Run
    from talend_nb.script import run_script

__version__ = "0.3.0"
__all__ = ["DataError", "DefinitionError", "Job", "JobError", "Run", "Settings", "load", "run_script", "runs"]

_MODULES = {
    "Job": "job",
    "load": "job",
    "run_script": "script",
    "runs": "results",
    "Run": "runtime.log.run",
    "Settings": "runtime.config.settings",
    "load_ipython_extension": "notebook.magics",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'talend_nb' has no attribute {name!r}")
    return getattr(import_module(f"talend_nb.{_MODULES[name]}"), name)
